//! Matrix Market files, as NIST describes them.

use super::named_game::{NamedGame, check_size};
use crate::Result;
use crate::error::refuse;
use crate::text::quoted;
use hedgerow::LARGEST_VALUE;
use hedgerow::game::Game;

pub(super) fn parse(name: &str, text: &str) -> Result<NamedGame<'static>> {
    let mut lines =
        text.trim_start().split(if text.contains('\n') { '\n' } else { '\r' }).map(str::trim).zip(1usize..);
    let banner = lines.next().unwrap_or_default().0.to_lowercase();
    let [
        _,
        "matrix",
        format @ ("array" | "coordinate"),
        field @ ("real" | "double" | "integer" | "unsigned-integer" | "pattern"),
        symmetry @ ("general" | "symmetric" | "skew-symmetric"),
    ] = banner.split_whitespace().collect::<Vec<_>>()[..]
    else {
        refuse!(
            "{name}, line 1: {} is not a kind of matrix that can be a game; use real, integer or pattern entries",
            quoted(&banner)
        );
    };
    let (is_array, mirror) = (
        format == "array",
        [("symmetric", 1.0), ("skew-symmetric", -1.0)].iter().find(|own| own.0 == symmetry).map(|own| own.1),
    );
    let mut lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('%'));
    let (sizes, line) = lines.next().unwrap_or(("", 2));
    let (rows, columns, declared) = match sizes
        .split_whitespace()
        .map(str::parse)
        .collect::<std::result::Result<Vec<u64>, _>>()
        .as_deref()
    {
        Ok(&[rows, columns]) if is_array => (rows, columns, u128::from(rows) * u128::from(columns)),
        Ok(&[rows, columns, entries]) if !is_array => (rows, columns, entries.into()),
        _ => refuse!(
            "{name}, line {line}: this should give the rows, the columns and, for coordinates, the entries"
        ),
    };
    let (rows, columns) = check_size(name, rows, columns, declared)?;
    if mirror.is_some() && rows != columns {
        refuse!("{name}, line {line}: a {symmetry} matrix must be square; correct the sizes");
    }
    // An array goes column by column. If symmetric it starts each at the diagonal, and if skew, below it.
    let first_row = |column: usize| mirror.map_or(0, |mirror| column + usize::from(mirror < 0.0));
    let mut places = (0..columns).flat_map(|column| (first_row(column)..rows).map(move |row| (row, column)));
    let expected = if is_array {
        (0..columns).map(|column| rows.saturating_sub(first_row(column))).sum()
    } else {
        declared as usize
    };

    let (mut entries, mut values) = (Vec::new(), Vec::new());
    for (text, line) in lines {
        let mut words = text.split_ascii_whitespace();
        let mut index = |most: usize| {
            words
                .next()?
                .parse::<usize>()
                .ok()
                .filter(|index| (1..=most).contains(index))
                .map(|index| index - 1)
        };
        let place = if is_array { places.next() } else { index(rows).zip(index(columns)) };
        let Some((row, column)) = place.filter(|_| values.len() < expected) else {
            refuse!(
                "{name}, line {line}: {} lies outside the {rows} by {columns} matrix of {expected} entries that is declared; indices count from 1",
                quoted(text)
            );
        };
        let value = if field == "pattern" {
            Some(1.0)
        } else {
            words.next().and_then(|word| fast_float2::parse::<f64, _>(word).ok())
        };
        let Some(value) = value.filter(|value| value.abs() <= LARGEST_VALUE && words.next().is_none()) else {
            refuse!(
                "{name}, line {line}: {} does not give row {}, column {} one number within ±1e60; correct it",
                quoted(text),
                row + 1,
                column + 1
            );
        };
        if row == column && mirror == Some(-1.0) && value != 0.0 {
            refuse!(
                "{name}, line {line}: a skew-symmetric matrix has only zeros on its diagonal; correct it"
            );
        }
        values.push(value);
        entries.extend((!is_array || mirror.is_some()).then_some((row, column, value)));
        entries.extend(mirror.filter(|_| row != column).map(|mirror| (column, row, mirror * value)));
    }
    if values.len() < expected {
        refuse!("{name}: it declares {expected} entries and holds {}; the file is cut short", values.len());
    }
    Ok(match (is_array, mirror) {
        (false, _) => Game::sparse(rows, columns, entries)?,
        (true, None) => Game::dense_by_columns(rows, columns, values)?,
        (true, Some(_)) => {
            let mut payoffs = vec![0.0; rows * columns];
            entries.into_iter().for_each(|(row, column, value)| payoffs[row * columns + column] = value);
            Game::dense(rows, columns, payoffs)?
        }
    }
    .into())
}
