//! The column names and values that carry a meaning in any job.

use crate::table::{Cell, Heading, Table, is_missing, read_cell};
use crate::text::folded;

/// What a time column is called, unless an option says otherwise.
pub(crate) const TIMES: [&str; 3] = ["time", "ds", "date"];

/// Names of whole numbers that mark the calendar or a backtest's windows.
pub(crate) const CALENDAR: [&str; 10] =
    ["year", "quarter", "month", "week", "day", "weekday", "hour", "fold", "holiday", "weekend"];

/// Whether a name is the one that pandas, R or Arrow gives a column with no name.
pub(crate) fn is_unnamed(name: &str) -> bool {
    let name = name.to_lowercase();
    name.is_empty() || ["unnamed:", "__index_level_", "..."].iter().any(|start| name.starts_with(start))
}

/// Whether a column of numbers counts rows, identifies something or marks the calendar, and so is no forecast or loss.
pub(crate) fn is_counter(table: &Table, column: usize) -> bool {
    const INDEXES: [&str; 20] = [
        "x",
        "x.1",
        "x.2",
        "index",
        "level_0",
        "id",
        "row",
        "rownames",
        "#",
        "no",
        "nr",
        "obs",
        "t",
        "step",
        "round",
        "period",
        "row_nr",
        "rowid",
        "rownumber",
        "no.",
    ];
    let values = table.present(column);
    if !values.clone().all(|value| value.fract() == 0.0) || values.clone().next().is_none() {
        return false;
    }
    let name = folded(&table.columns[column].name);
    let steps = || values.clone().zip(values.clone().skip(1)).map(|(value, next)| next - value);
    let starts_a_count = values.clone().next().is_some_and(|first| first == 0.0 || first == 1.0);
    // A forecast or an action may well be called x, t or no, so such a name needs values that count too.
    let counts = || match &*name {
        "id" | "index" | "level_0" => true,
        _ if name.starts_with('x') => starts_a_count && steps().all(|step| step > 0.0),
        _ => {
            steps().all(|step| step > 0.0)
                || steps().all(|step| step < 0.0)
                || steps().filter(|&step| step == 1.0).count() * 3 > table.rows * 2
        }
    };
    let named = INDEXES.contains(&&*name) && counts();
    let marks = ["_id", "_code", "_flag"].iter().any(|end| name.ends_with(end))
        || ["is_", "has_"].iter().any(|start| name.starts_with(start));
    named
        || marks
        || CALENDAR.contains(&&*name)
        || column == 0 && table.rows >= 20 && starts_a_count && steps().all(|step| step == 1.0)
}

/// Whether a column's first cells are numbers, some with a fraction, so that it holds no counter or id.
pub(crate) fn looks_measured(heading: &Heading, column: usize) -> bool {
    let texts = heading.sample.iter().filter_map(|row| row.get(column)).filter(|cell| !is_missing(cell));
    let mut cells = texts.map(|cell| read_cell(cell, None));
    cells.clone().all(|cell| matches!(cell, Cell::Number(_) | Cell::Ambiguous))
        && cells.any(|cell| matches!(cell, Cell::Number(value) if value.fract() != 0.0))
}
