//! Finds which sides of a matrix have labels.

use crate::Result;
use crate::error::refuse;
use crate::schema::vocabulary::is_unnamed;
use crate::table::{Cell, Source, read_cell};
use crate::text::{folded, quoted};

/// Which sides of a matrix have labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Labels {
    /// Every cell is a value
    None,
    /// The first column labels the rows
    Rows,
    /// The first row labels the columns
    Columns,
    /// Both
    Both,
}

fn number(cell: &str) -> Option<f64> {
    match read_cell(cell, None) {
        Cell::Number(value) => Some(value),
        Cell::Truth(truth) => Some(truth.into()),
        Cell::Ambiguous => Some(0.5),
        Cell::Missing | Cell::Text => None,
    }
}

fn mostly_text<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let vote = |cell: &str| match read_cell(cell, None) {
        // A fraction is a value, though not one that can be read.
        Cell::Text
            if cell
                .split_once('/')
                .is_some_and(|(above, below)| number(above).and(number(below)).is_some()) =>
        {
            -1
        }
        Cell::Text => 1,
        Cell::Missing => 0,
        _ => -1,
    };
    cells.map(vote).sum::<i32>() > 0
}

/// Whether the cells are whole numbers that rise in equal steps, as numbered strategies do.
fn counts<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let numbers: Option<Vec<i64>> = cells.map(|cell| cell.parse().ok()).collect();
    numbers.is_some_and(|numbers| {
        numbers.windows(2).all(|pair| {
            pair[0] < pair[1] && pair[1].checked_sub(pair[0]) == numbers[1].checked_sub(numbers[0])
        })
    })
}

/// Finds the labels from the first rows. `is_value` says which numbers the matrix may hold.
pub(super) fn detect(source: &Source, first: usize, is_value: fn(f64) -> bool) -> Result<Labels> {
    let (top, rows) = (&source.heading.names[first..], &source.heading.sample);
    let corner = top.first().map_or("", String::as_str);
    let is_index = is_unnamed(corner)
        || ["index", "id", "name", "row", "player", "strategy", "agent", "hypothesis"]
            .contains(&&*folded(corner));
    if top.len() == 3 && ["payoff", "value"].contains(&&*folded(&top[2])) {
        refuse!(
            "{}: this looks like a list of cells; pivot it to a matrix, or set --labels if it is one",
            source.name
        );
    }
    if source.is_typed() {
        return Ok(if source.holds_text(first) || is_index || source.heading.indexes.contains(&first) {
            Labels::Both
        } else {
            Labels::Columns
        });
    }
    let across = || top.iter().skip(1).map(String::as_str);
    let down = || rows.iter().map(|row| row.get(first).map_or("", String::as_str));
    let foreign = |cell: &str| number(cell).is_some_and(|value| !is_value(value));
    let rows_named = mostly_text(down()) || down().filter(|cell| foreign(cell)).count() * 2 > rows.len();
    let ambiguous = |what: &str| {
        refuse!(
            "{}: {what}; say which sides have labels with --labels none, rows, columns or both",
            source.name
        )
    };

    if mostly_text(top.iter().map(String::as_str))
        && (top.len() == 1 || across().any(|cell| number(cell).is_none()))
    {
        return Ok(if top.len() > 1 && (rows_named || is_index) { Labels::Both } else { Labels::Columns });
    }
    let mirrored = top.len() > 2 && !rows.is_empty() && across().zip(down()).all(|(a, b)| a == b);
    let numbered = counts(across()) && top.len() > 2;
    if is_index && !corner.is_empty() || corner.is_empty() && rows_named {
        return Ok(Labels::Both);
    }
    if corner.is_empty() {
        let blank_diagonal = rows
            .first()
            .and_then(|row| row.get(first + 1))
            .is_some_and(|cell| read_cell(cell, None) == Cell::Missing);
        return match (counts(across()) && counts(down()), blank_diagonal) {
            (true, _) if !blank_diagonal || mirrored => Ok(Labels::Both),
            _ if mirrored && !blank_diagonal => Ok(Labels::Both),
            (_, true) => Ok(Labels::None),
            _ => ambiguous(
                "row 1, column 1 is empty, which could be the corner of the labels or a missing value",
            ),
        };
    }
    if read_cell(corner, None) == Cell::Text {
        return match (rows_named || rows.is_empty(), numbered) {
            (true, _) if across().any(foreign) => Ok(Labels::Both),
            (true, false) => Ok(Labels::Rows),
            (true, true) if !rows.is_empty() && starts_a_count(&top[1]) && top[2] != "1" => {
                ambiguous("the first row could be labels or values")
            }
            (true, true) => Ok(Labels::Rows),
            (false, _) if mirrored || numbered && counts(down()) => Ok(Labels::Both),
            (false, _) => ambiguous(&format!(
                "{} in row 1, column 1 is not a number, and the cells beside it could be labels or values",
                quoted(corner)
            )),
        };
    }
    let is_year = |cell: &String| cell.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
    if top.len() > 1 && top.iter().all(is_year) && !rows.is_empty() && !rows.iter().flatten().any(is_year) {
        return ambiguous("the first row could be years or values");
    }
    // pandas numbers its columns from 0.
    if counts(top.iter().map(String::as_str)) && starts_a_count(corner) && !rows.is_empty() {
        if top.iter().any(|cell| foreign(cell)) {
            return Ok(Labels::Columns);
        }
        if corner == "0" && top.get(1).is_some_and(|next| next == "1") {
            let (cells, is_square) = (|| rows.iter().flatten(), rows.len() + 1 == top.len());
            let has_mark = |cell: &String| cell.contains(['.', ',', 'e']);
            // It writes every cell of a column of floats with a mark, and never the column's number.
            let is_uniform = |row: &Vec<String>| row.iter().map(has_mark).eq(rows[0].iter().map(has_mark));
            // A square is more often typed, unless whole numbers have a mark below that they lack on top.
            let is_written = !is_square || cells().any(|cell| cell.ends_with(".0"));
            if cells().any(has_mark) && rows.iter().all(is_uniform) && is_written {
                return Ok(Labels::Columns);
            }
            let has_others = cells().any(|cell| !starts_a_count(cell));
            if is_value(2.0) && cells().any(has_mark)
                || !is_square && (top.len() > 2 || has_others && is_value(2.0))
            {
                return ambiguous("the first row counts from 0, so it could be labels or values");
            }
        }
    }
    Ok(Labels::None)
}

fn starts_a_count(cell: &str) -> bool {
    cell == "0" || cell == "1"
}
