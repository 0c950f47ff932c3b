//! sktime's `predict_quantiles` and `predict_interval`, whose columns have a level of names for the series, one for the
//! quantile or coverage, and one for the end.

use crate::combine::options::ColumnOptions;
use crate::combine::schema::quantile_names::model_in;
use crate::table::Source;

pub(super) fn recognise(source: &Source, _: &mut ColumnOptions) -> bool {
    let tuples = source.heading.names.iter().filter(|name| name.starts_with('(') && model_in(name) != *name);
    let mut stems = tuples.map(|name| model_in(name));
    stems.next().is_some_and(|first| stems.all(|stem| stem == first))
}
