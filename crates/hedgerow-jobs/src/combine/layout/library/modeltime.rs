//! `modeltime_forecast`: a row for each model and time, all from one origin, and rows of outcomes under the model `ACTUAL`.

use super::{fill, has};
use crate::combine::options::{ColumnOptions, Lead};
use crate::table::Source;

pub(super) fn recognise(source: &Source, columns: &mut ColumnOptions) -> bool {
    let fits = has(source, &[".model_desc", ".key", ".index", ".value"]);
    if fits {
        columns.model.get_or_insert(".model_desc".into());
        columns.value.get_or_insert(".value".into());
        columns.target.get_or_insert("ACTUAL".into());
        fill(&mut columns.time, [".index"]);
        columns.given.lead.get_or_insert(Lead::Window(None));
    }
    fits
}
