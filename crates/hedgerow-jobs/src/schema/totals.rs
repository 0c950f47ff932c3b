//! Tells a row or column of totals from data.

use crate::table::Table;

const WORDS: [&str; 14] = [
    "total", "totals", "subtotal", "grand", "sum", "average", "mean", "avg", "overall", "all", "summe",
    "gesamt", "totaal", "somme",
];

/// How far a total may be off, where values were rounded for show.
pub(crate) const ROUNDING: f64 = 0.02;

fn words(label: &str) -> impl DoubleEndedIterator<Item = bool> {
    let words = label.split([' ', ':']).filter(|word| !word.is_empty());
    words.map(|word| WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

/// Whether a label begins or ends as that of a total or an average does.
pub(crate) fn suggests_total(label: &str) -> bool {
    words(label).next() == Some(true) || words(label).next_back() == Some(true)
}

/// Whether a label says nothing else. `all` on its own is also a common name for a choice.
pub(crate) fn says_total(label: &str) -> bool {
    suggests_total(label) && words(label).all(|known| known) && !label.eq_ignore_ascii_case("all")
}

/// Whether the last of each line of values is the sum of the others, or that of each is their mean.
/// `leeway` is a share of the values' size.
pub(crate) fn end_in_totals<Line: DoubleEndedIterator<Item = f64>>(
    lines: impl Iterator<Item = Line>,
    leeway: f64,
) -> bool {
    let (mut sums, mut means) = (true, true);
    for mut line in lines {
        let Some(last) = line.next_back().filter(|last| !last.is_nan()) else { continue };
        let add =
            |(sum, size, count): (f64, f64, f64), value: f64| (sum + value, size + value.abs(), count + 1.0);
        let (sum, size, count) = line.filter(|value| !value.is_nan()).fold((0.0, 0.0, 0.0), add);
        sums &= (sum - last).abs() <= leeway * size;
        means &= (sum - last * count).abs() <= leeway * size;
    }
    sums || means
}

/// Takes from `columns` those that are named like totals, and total the others together with `outcome`.
pub(crate) fn take_total_columns(
    table: &Table,
    columns: &mut Vec<usize>,
    outcome: Option<usize>,
) -> Vec<usize> {
    let (mut totals, parts): (Vec<usize>, Vec<usize>) =
        columns.iter().partition(|&&column| suggests_total(&table.columns[column].name));
    let is_whole = columns.iter().all(|&column| table.is_whole(column));
    let parts: Vec<_> =
        outcome.iter().chain(&parts).filter_map(|&column| table.columns[column].slot).collect();
    // Good forecasts lie close to their mean, so there only an exact match tells.
    let leeway = if outcome.is_some() { 1e-9 } else { ROUNDING };
    totals.retain(|&column| {
        let Some(own) = table.columns[column].slot.filter(|_| parts.len() >= 2 && is_whole) else {
            return false;
        };
        let rows =
            (0..table.rows).map(|row| table.row(row)).filter(|row| !(row[own] + row[parts[0]]).is_nan());
        let lines = rows.map(|row| parts.iter().copied().chain([own]).map(|slot| row[slot]));
        // One row may match by chance, so it takes a name that says nothing else.
        let needed = usize::from(!says_total(&table.columns[column].name));
        lines.clone().nth(needed).is_some() && end_in_totals(lines, leeway)
    });
    columns.retain(|column| !totals.contains(column));
    totals
}

/// Whether the last row holds the exact sums of those above it, which needs no label to be believed.
pub(crate) fn ends_in_sums(table: &Table) -> bool {
    let Some(last) = table.rows.checked_sub(1).filter(|&above| above >= 3) else { return false };
    let filled: Vec<_> = (0..table.stride).filter(|&slot| !table.row(last)[slot].is_nan()).collect();
    let is_sum = |&slot: &usize| {
        let (values, total) = (
            (0..last).map(|row| table.row(row)[slot]).filter(|value| !value.is_nan()),
            table.row(last)[slot],
        );
        // With fewer than three terms, a match may be chance.
        values.clone().filter(|&value| value != 0.0).nth(2).is_some()
            && values.clone().all(|value| value.abs() < total.abs())
            && (values.sum::<f64>() / total - 1.0).abs() < 1e-5
    };
    // In a long table, this spares most real rows the summing.
    let stands_out = |&slot: &usize| {
        table.row(last)[slot].abs() > 1.5 * table.row(last - 1)[slot].abs() || table.rows < 10_000
    };
    filled.len() >= 2 && filled.iter().any(stands_out) && filled.iter().all(is_sum)
}
