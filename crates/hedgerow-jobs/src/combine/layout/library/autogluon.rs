//! AutoGluon's `predict`: `item_id`, `timestamp`, `mean` and a column for each level, all from one origin.

use super::{fill, has};
use crate::combine::options::{ColumnOptions, Lead};
use crate::table::Source;

pub(crate) const NAME: &str = "AutoGluon";

pub(super) fn recognise(source: &Source, columns: &mut ColumnOptions) -> bool {
    let fits = has(source, &["item_id", "timestamp", "mean"]);
    if fits {
        fill(&mut columns.by, ["item_id"]);
        fill(&mut columns.time, ["timestamp"]);
        if has(source, &["target"]) {
            columns.target.get_or_insert("target".into());
        }
        columns.given.lead.get_or_insert(Lead::Window(None));
    }
    fits
}
