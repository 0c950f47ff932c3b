//! Reads a log of battles.

use super::options::{Kind, Options};
use super::results::{Results, place, sorted};
use crate::Result;
use crate::error::refuse;
use crate::schema::contests::{Log, folded_names};
use crate::table::{Cell, Row, Source, Table, Want, is_missing, read_cell};
use crate::text::{counted, folded, listed, quoted};
use hedgerow::Monitor;
use hedgerow::rank::Meeting;

/// The first side's points: 1, ½ or 0. `None` for a battle with no result.
type Points = Option<f64>;

/// The first side's wins, losses and draws.
type Outcome = Option<[f64; 3]>;

/// A part of a point is a draw for as much as it can be.
fn battle_of(points: f64) -> [f64; 3] {
    let lead = 2.0 * points - 1.0;
    [lead.max(0.0), (-lead).max(0.0), 1.0 - lead.abs()]
}

pub(super) fn read(source: Source, log: Log, options: &Options, monitor: &Monitor) -> Result<Results> {
    // A row may sum up a pair's battles.
    let header = folded_names(&source.heading);
    let are_counts = log.results.len() == 2 && log.results.iter().all(|&own| header[own].contains("wins"));
    let draws = header.iter().position(|name| are_counts && ["ties", "draws"].contains(&&**name));
    let want = |column: usize| match () {
        () if Some(column) == draws => Want::Number,
        () if log.results.len() == 2 && log.results.contains(&column) => Want::Number,
        () if log.sides.contains(&column) || log.results.contains(&column) => Want::Key,
        () => Want::Skip,
    };
    let wants = (0..source.heading.names.len()).map(want).collect();
    let table = source.read(wants, monitor)?;
    let sides = log.sides.map(|column| table.keys(column).as_text());
    let names = sorted(sides.iter().flat_map(|own| own.entries()));
    let numbers = log.sides.map(|column| table.keys(column).map(|name| place(&names, name)));
    let battle = |row: usize| [numbers[0][row], numbers[1][row]];
    let points = match log.results[..] {
        [column] => verdicts(&table, (&log, column), |row| battle(row).map(|agent| &*names[agent]))?,
        _ => {
            let mut columns = log.results.iter().chain(&draws);
            columns.try_for_each(|&column| table.check_numbers(column, ", or leave it empty"))?;
            Vec::new()
        }
    };
    let outcome = |row: usize| -> Outcome {
        match log.results[..] {
            [] => Some(battle_of(1.0)),
            [_] => points[row].map(battle_of),
            [first, second, ..] => {
                let [own, other] = [first, second].map(|column| table.number(row, column));
                let (order, drawn) =
                    (own.partial_cmp(&other)?, draws.map_or(0.0, |at| table.number(row, at)));
                Some(if are_counts {
                    [own, other, drawn.max(0.0)]
                } else {
                    battle_of(f64::from(order as i8 + 1) / 2.0)
                })
            }
        }
    };

    let (mut pairs, mut skipped) = (foldhash::HashMap::<[usize; 2], [f64; 3]>::default(), [0; 2]);
    for row in 0..table.rows {
        let agents = battle(row);
        match outcome(row) {
            None => skipped[0] += usize::from(agents.iter().any(|&agent| !names[agent].is_empty())),
            Some(_) if agents.iter().any(|&agent| names[agent].is_empty()) => {
                refuse!("{}: a side has no name; fill it in, or delete the row", table.place(Row(row)))
            }
            Some(_) if agents[0] == agents[1] => skipped[1] += 1,
            Some(counts) if counts.iter().any(|&count| count < 0.0) => {
                refuse!("{}: a count of wins is negative; correct it", table.place(Row(row)))
            }
            Some([won, lost, drawn]) => {
                // In whole millionths, sums are exact.
                let counts = if options.minimize { [lost, won, drawn] } else { [won, lost, drawn] };
                let sums = pairs.entry(agents).or_default();
                sums.iter_mut()
                    .zip(counts)
                    .for_each(|(sum, count)| *sum += (count * 1e6 + 0.5) as u64 as f64);
            }
        }
    }
    let mut has_battled = vec![false; names.len()];
    pairs.keys().flatten().for_each(|&agent| has_battled[agent] = true);
    let agents = Vec::from_iter(names.iter().zip(has_battled).filter(|own| own.1).map(|own| own.0.clone()));
    let places = Vec::from_iter(names.iter().map(|name| place(&agents, name)));
    let meeting = |(pair, [won, lost, drawn]): ([usize; 2], [f64; 3])| {
        Meeting::new(pair.map(|agent| places[agent]), [won / 1e6, lost / 1e6], drawn / 1e6)
    };
    // The summary adds up fractions of battles, so their order must not be the hash map's.
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_unstable_by_key(|own| own.0);
    let meetings = pairs.into_iter().map(meeting).collect();
    let columns = |columns: &[usize]| listed(columns.iter().map(|&column| &table.columns[column].name));
    let result = if log.results.is_empty() {
        "the first wins".into()
    } else {
        format!("result {}", columns(&log.results))
    };
    let left_out =
        skipped.into_iter().zip(["with no result", "of an agent against itself"]).filter(|own| own.0 > 0);
    let left_out = left_out.map(|(count, why)| format!("left out {} {why}", counted(count, "battle")));
    let warnings = table.remarks.iter().cloned().chain(left_out).collect();
    Ok(Results {
        meetings,
        ..Results::new(Kind::Battles, agents, format!("sides {}; {result}", columns(&log.sides)), warnings)
    })
}

/// Reads a column that names the winner, or its side, or gives the first side's points.
fn verdicts<'a>(
    table: &Table,
    (log, column): (&Log, usize),
    agents: impl Fn(usize) -> [&'a str; 2],
) -> Result<Vec<Points>> {
    let (cells, sides) =
        (table.keys(column).as_text(), log.sides.map(|side| folded(&table.columns[side].name)));
    let cell = |row: usize| cells.entry(cells.codes[row] as usize).trim();
    let by_name = |row: usize| {
        agents(row).iter().position(|name| *name == cell(row) || folded(name) == folded(cell(row)))
    };
    let is_winner = folded(&table.columns[column].name) == "winner";
    let is_signed = cells.entries().any(|cell| cell.parse() == Ok(-1.0));
    let read = |cell: &str| match cell.parse::<f64>() {
        Ok(sign) if is_signed && !is_winner && sign.abs() <= 1.0 => Some(Some((sign + 1.0) / 2.0)),
        _ => by_word(&folded(cell), &sides, !is_winner),
    };
    let words: Vec<_> = cells.entries().map(read).collect();
    let are_text = Vec::from_iter(cells.entries().map(|cell| cell.trim().parse::<f64>().is_err()));
    let word = |row: usize| words[cells.codes[row] as usize];
    // Agents may well be called a, b, 0 or 1, so one reading must do for the whole column.
    let names_all =
        (0..table.rows).all(|row| matches!(word(row), Some(None | Some(0.5))) || by_name(row).is_some());
    let points = |row: usize| {
        let named = || by_name(row).map(|side| Some(1.0 - side as f64));
        let is_text = are_text[cells.codes[row] as usize];
        let is_name = names_all && (is_winner || is_text) || is_text && word(row) == Some(Some(0.5));
        let found = if is_name { named().or(word(row)) } else { word(row).or_else(named) };
        let Some(points) = found else {
            refuse!(
                "{}: {} does not say who won; write the winner's name, {}, {} or tie (or the first side's points, in a column named score)",
                table.cell(Row(row), column),
                quoted(cell(row)),
                quoted(&table.columns[log.sides[0]].name),
                quoted(&table.columns[log.sides[1]].name)
            );
        };
        Ok(points)
    };
    (0..table.rows).map(points).collect()
}

/// A number `may_be_points`, but under the name `winner` it could be the side's number too.
fn by_word(cell: &str, sides: &[String; 2], may_be_points: bool) -> Option<Points> {
    let is_side = |side: usize| {
        let (own, other) = (&sides[side], &sides[1 - side]);
        let is_its_word =
            own.split('_').any(|word| word == cell) && !other.split('_').any(|word| word == cell);
        let is_initial = cell.len() == 1 && own.starts_with(cell) && !other.starts_with(cell);
        own == cell || (is_its_word || is_initial) && cell.parse::<f64>().is_err()
    };
    let is_draw = ["tie", "draw", "both", "neither", "equal"].iter().any(|word| cell.starts_with(word));
    Some(Some(match cell {
        _ if is_side(0) => 1.0,
        _ if is_side(1) => 0.0,
        _ if is_draw => 0.5,
        "1/2-1/2" | "½-½" | "0.5-0.5" | "d" => 0.5,
        "1-0" | "win" => 1.0,
        "0-1" | "loss" => 0.0,
        _ if is_missing(cell) || cell == "*" => return Some(None),
        _ => match read_cell(cell, None) {
            Cell::Number(points) if may_be_points && (0.0..=1.0).contains(&points) => points,
            _ => return None,
        },
    }))
}
