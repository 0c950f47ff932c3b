//! Cutoffs for a table that says only how far ahead its rows were forecast.

use super::records::Records;
use crate::Result;
use crate::combine::options::{Horizon, Lead};
use crate::combine::schema::roles::Roles;
use crate::error::refuse;
use crate::table::{Groups, Row, Table, is_missing};
use crate::text::quoted;
use crate::time::MISSING;
use crate::time::calendar::{shifted, step_of, stepped};
use foldhash::HashSet;
use hedgerow::Clock;
use jiff::Span;

#[derive(Clone, Copy)]
enum Ahead {
    Steps(i32),
    Span(Span),
    Unknown,
}

/// Reads `7`, `h7` or `7d`.
fn ahead(cell: &str) -> Option<Ahead> {
    let number = cell.trim_start_matches(|letter: char| letter.is_alphabetic() || "_+= ".contains(letter));
    match (number.trim_end_matches(".0").parse(), cell.parse()) {
        _ if is_missing(cell) => Some(Ahead::Unknown),
        (Ok(steps @ -1_000_000..1_000_000), _) => Some(Ahead::Steps(steps)),
        (_, Ok(Horizon::Lead(Lead::Span(span)))) => Some(Ahead::Span(span)),
        _ => None,
    }
}

/// Gives each row its cutoff and horizon. `step` is the time between rounds as an earlier run saw it, and is updated.
pub(crate) fn set_cutoffs(
    records: &mut Records,
    table: &Table,
    roles: &Roles,
    lead: &Lead,
    step: &mut Option<i64>,
) -> Result<()> {
    let (times, clock) = (&records.times.values, records.times.clock);
    if roles.time.is_none() {
        refuse!(
            "{}: --fold, or this --horizon, needs a time column; name it with --time, or give the horizon in steps",
            table.name()
        );
    }
    let before = |row: usize, span: Span| match shifted(times[row], -span)
        .filter(|_| clock.is_some_and(Clock::is_calendar))
    {
        Some(cutoff) => Ok(cutoff),
        None => refuse!(
            "{}: a duration cannot be taken from this time; write the times as dates, or give --horizon in steps",
            table.place(Row(row))
        ),
    };
    let series = |row: usize| records.series.get(row).map_or(0, |&series| series as usize);
    match (lead, roles.horizon) {
        (Lead::Span(span), _) => {
            records.cutoffs = (0..table.rows).map(|row| before(row, *span)).collect::<Result<_>>()?;
            records.horizons = vec![1; table.rows];
        }
        (Lead::Window(_), _) => {
            let numbers = roles.window.map(|column| table.groups(column).of_row).unwrap_or_default();
            let windows = Groups::of((0..table.rows).map(|row| (series(row), numbers.get(row))));
            let mut first = vec![i64::MAX; windows.first_rows.len()];
            windows
                .of_row
                .iter()
                .zip(times)
                .for_each(|(&window, &time)| first[window as usize] = time.min(first[window as usize]));
            records.cutoffs = windows.of_row.iter().map(|&window| first[window as usize] - 1).collect();
        }
        (Lead::Column(_), None) => records.cutoffs = vec![MISSING; table.rows],
        (Lead::Column(_), Some(column)) => {
            let cells = table.keys(column).map(ahead);
            if let Some(row) = cells.iter().position(Option::is_none) {
                let text = quoted(&table.keys(column).get(row));
                refuse!(
                    "{}: {text} is no horizon; write whole steps, or a duration such as 36h",
                    table.cell(Row(row), column)
                );
            }
            let steps =
                |row: usize| if let Some(Ahead::Steps(steps)) = cells[row] { Some(steps) } else { None };
            // A count from 0 calls the first time that is not known 0.
            let first = (0..table.rows).filter_map(steps).min().unwrap_or(1).min(1);
            let mut members = vec![Vec::new(); records.series_count()];
            (0..table.rows).for_each(|row| members[series(row)].push(row));
            let grid = |rows: &Vec<usize>| {
                let mut grid: Vec<_> = rows.iter().map(|&row| times[row]).collect();
                grid.sort_unstable();
                grid.dedup();
                grid
            };
            let grids: Vec<_> = members.iter().map(grid).collect();
            *step = grids.iter().filter_map(|grid| step_of(grid.iter().copied())).chain(*step).min();
            let (mut cutoffs, mut horizons) = (vec![MISSING; table.rows], vec![1; table.rows]);
            for (rows, grid) in members.iter().zip(&grids) {
                let own = step_of(grid.iter().copied()).or(*step).unwrap_or(1);
                let counted = rows.iter().filter_map(|&row| Some((row, i64::from(steps(row)? + 1 - first))));
                // Horizons such as 1, 5 and 9 leave no gap of one step, but show its length by their own distance.
                let mut by_time: Vec<_> = counted.clone().map(|(row, steps)| (times[row], steps)).collect();
                by_time.sort_unstable();
                let rise = by_time.windows(2).find(|pair| pair[1].0 > pair[0].0 && pair[1].1 > pair[0].1);
                let unit =
                    rise.map_or(own, |pair| pair[1].0.saturating_sub(pair[0].0) / (pair[1].1 - pair[0].1));
                let by_step = |step: i64| {
                    move |(row, steps): (usize, i64)| stepped(times[row], step.max(1), -steps, clock)
                };
                let by_rank =
                    |(row, steps): (usize, i64)| match grid.partition_point(|&time| time < times[row]) as i64
                        - steps
                    {
                        rank @ 0.. => grid[rank as usize],
                        rank => stepped(grid[0], own, rank, clock),
                    };
                // Ranks skip weekends, and steps bridge times that nobody forecast. The right one gives fewer windows.
                let windows = |cutoff: &dyn Fn((usize, i64)) -> i64| {
                    counted.clone().map(cutoff).collect::<HashSet<_>>().len()
                };
                let ways: [&dyn Fn((usize, i64)) -> i64; 3] = [&by_rank, &by_step(own), &by_step(unit)];
                let cutoff = ways.into_iter().min_by_key(|way| windows(way)).unwrap_or(&by_rank);
                counted.for_each(|own| (cutoffs[own.0], horizons[own.0]) = (cutoff(own), own.1 as i32));
                for &row in rows {
                    if let Some(Ahead::Span(span)) = cells[row] {
                        cutoffs[row] = before(row, span)?;
                        horizons[row] =
                            ((times[row] - cutoffs[row]) as f64 / own as f64).round().max(1.0) as i32;
                    }
                }
            }
            (records.cutoffs, records.horizons) = (cutoffs, horizons);
        }
    }
    Ok(())
}
