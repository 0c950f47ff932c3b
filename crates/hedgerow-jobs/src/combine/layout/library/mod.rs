//! What forecasting libraries write. Each is known by its header, and fills in the options that a user would give.
//! statsforecast, mlforecast and neuralforecast need none: their names are the defaults.

mod autogluon;
mod darts;
mod fable;
mod modeltime;
mod prophet;
mod sktime;

use crate::combine::options::ColumnOptions;
use crate::table::Source;

pub(crate) use autogluon::NAME as AUTOGLUON;

/// A library's name, whether its tables name their model, and what knows its header.
type Library = (&'static str, bool, fn(&Source, &mut ColumnOptions) -> bool);

const LIBRARIES: [Library; 6] = [
    (AUTOGLUON, false, autogluon::recognise),
    ("Prophet", false, prophet::recognise),
    ("darts", false, darts::recognise),
    ("sktime", false, sktime::recognise),
    ("fable", true, fable::recognise),
    ("modeltime", true, modeltime::recognise),
];

/// Fills in the options that the user left open. Returns whether only the file's name says which model it holds.
pub(super) fn recognise(source: &Source, columns: &mut ColumnOptions) -> bool {
    let found = LIBRARIES.iter().find(|own| !columns.strict && own.2(source, columns));
    columns.given.layout = found.map(|own| own.0);
    found.is_some_and(|own| !own.1)
}

fn has(source: &Source, names: &[&str]) -> bool {
    names.iter().all(|name| source.heading.names.iter().any(|own| own == name))
}

/// Names these columns, unless the user has named others.
fn fill(option: &mut Vec<String>, names: impl IntoIterator<Item = impl Into<String>>) {
    if option.is_empty() {
        option.extend(names.into_iter().map(Into::into));
    }
}
