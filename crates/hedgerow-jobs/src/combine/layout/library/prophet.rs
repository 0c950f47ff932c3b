//! Prophet's `cross_validation` and `predict`. Only `yhat` is a forecast: the other columns are its components, and an
//! interval whose level the table does not give.

use super::has;
use crate::combine::options::ColumnOptions;
use crate::table::Source;

pub(super) fn recognise(source: &Source, columns: &mut ColumnOptions) -> bool {
    let fits =
        has(source, &["ds", "yhat"]) && (has(source, &["yhat_lower"]) || has(source, &["additive_terms"]));
    if fits && has(source, &["additive_terms"]) {
        // A component comes with an interval, unless none was drawn.
        let is_component = |name: &&String| {
            let is_fixed = ["trend", "cap", "floor", "daily", "weekly", "yearly", "holidays"]
                .contains(&name.as_str())
                || name.ends_with("_terms");
            *name != "yhat" && (is_fixed || has(source, &[&format!("{name}_lower")]))
        };
        columns.given.unused.extend(source.heading.names.iter().filter(is_component).cloned());
    }
    fits
}
