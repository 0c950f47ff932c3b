//! darts' quantiles, such as `sales_q0.100`, which are named after the series and not after the model.

use crate::combine::options::ColumnOptions;
use crate::combine::schema::quantile_names::cut_number;
use crate::table::Source;

pub(super) fn recognise(source: &Source, _: &mut ColumnOptions) -> bool {
    let names = source.heading.names.iter().map(|name| cut_number(name));
    let mut stems =
        names.filter(|(stem, level)| stem.ends_with("_q") && level.starts_with("0.")).map(|own| own.0);
    stems.next().is_some_and(|first| stems.all(|stem| stem == first))
}
