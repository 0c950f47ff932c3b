//! Reads a game in any format.

use super::named_game::NamedGame;
use super::options::Options;
use super::{market, nfg, npy};
use crate::error::refuse;
use crate::schema::contests::{Log, Square, is_count, matching_columns, opposites, score_column};
use crate::schema::labelled::Labelled;
use crate::table::{HeaderKind, Source, Stream};
use crate::{Input, Result};
use hedgerow::Monitor;
use hedgerow::game::Game;

/// Tells the formats apart by their first bytes. A time limit is for the solving, so reading has none.
pub fn read(input: &Input, options: &Options) -> Result<NamedGame<'static>> {
    let Some(path) = input.path() else {
        return from_table(Source::open(input, &options.read, HeaderKind::Matrix)?, options);
    };
    let mut stream = Stream::open(path)?;
    if stream.start().starts_with(b"\x93NUMPY") {
        return npy::read(&mut stream).map(Into::into);
    }
    let start = String::from_utf8_lossy(&stream.start()[..stream.start().len().min(80)])
        .replace(['\0', '\u{feff}', '\u{fffd}'], "")
        .to_lowercase();
    let parse = match start.split_whitespace().take(2).collect::<Vec<_>>()[..] {
        ["%%matrixmarket", ..] => market::parse,
        ["nfg", "1"] => nfg::parse,
        ["efg", "2"] => {
            refuse!("{}: this is a game tree; convert it to strategic form (.nfg) with Gambit", stream.name)
        }
        _ => return from_table(Source::from_stream(stream, &options.read, HeaderKind::Matrix)?, options),
    };
    stream.decode(options.read.encoding.as_deref())?;
    parse(&stream.name.clone(), &String::from_utf8_lossy(&stream.read_all()?))
}

fn from_table(source: Source, options: &Options) -> Result<NamedGame<'static>> {
    let is_log = Log::recognise(&source.heading, |column| source.holds_text(column)).is_some();
    let (name, has_scores) = (source.name.clone(), score_column(&source.heading).is_some());
    let not_a_matrix = |what: &str| {
        refuse!("{name}: {what}, and not a matrix; `hedgerow rank` takes it, or set --as-is if it is a game")
    };
    if is_log && !options.as_is {
        return not_a_matrix("this is a log of battles");
    }
    let mut matrix = Labelled::read(source, options.labels, |_| true, &Monitor::default())?;
    let (rows, columns) = (matrix.table.rows, matrix.columns.len());
    if rows == 0 || columns == 0 {
        refuse!("{name}: the table has labels and no payoffs; add some, or set --labels none");
    }
    let names: foldhash::HashSet<_> = matrix.row_labels.iter().flatten().collect();
    if !options.as_is && (1..rows).contains(&names.len()) && (has_scores || 2 * names.len() <= rows) {
        return not_a_matrix("the rows' names repeat, so this is a list");
    }
    let order = matrix.row_labels.as_ref().zip(matrix.column_labels.as_ref());
    let order = order.map(|(rows, columns)| matching_columns(rows, columns));
    if rows == columns && order.as_ref().is_none_or(|order| order.as_ref().is_some_and(|own| own.is_sorted()))
    {
        let remark = as_tournament(&mut matrix.table.numbers, rows, order.is_some() && !options.as_is);
        matrix
            .table
            .remarks
            .extend(remark.map(|remark| format!("{remark}; to take the numbers as payoffs, set --as-is")));
    }
    if let Some(at) = matrix.table.numbers.iter().position(|payoff| payoff.is_nan()) {
        refuse!(
            "{}: the payoff is missing or NaN; fill it in (win rates or margins may leave the whole diagonal blank, if \
             rows and columns have the same names in order, and opposite cells have one sum), or use `hedgerow rank` if \
             these agents never met, or --as-is if a 0 is a payoff and no count of wins",
            matrix.cell(at)
        );
    }
    Ok(NamedGame {
        game: Game::dense(rows, columns, matrix.table.numbers)?,
        labels: [matrix.row_labels, matrix.column_labels],
        warnings: matrix.table.remarks,
    })
}

/// In a table of results between agents, the diagonal is blank or 0, where it should be a draw. Only one whose sides
/// `are_named` alike may have its numbers changed, and then the change is returned.
fn as_tournament(payoffs: &mut [f64], size: usize, are_named: bool) -> Option<&'static str> {
    let diagonal = || payoffs.iter().step_by(size + 1);
    let is_blank = diagonal().all(|payoff| payoff.is_nan());
    if !(is_blank || are_named && diagonal().all(|&payoff| payoff == 0.0)) {
        return None;
    }
    // Distances, and games of hide and seek, have a diagonal of 0 too.
    let lines_are_flat = |[along, across]: [usize; 2]| {
        let cells =
            |line: usize| (0..size).filter(move |&at| at != line).map(move |at| line * along + at * across);
        (0..size).all(|line| cells(line).zip(cells(line).skip(1)).all(|(a, b)| payoffs[a] == payoffs[b]))
    };
    let is_game = opposites(payoffs, size).all(|[own, other]| own == other)
        || size > 2 && (lines_are_flat([size, 1]) || lines_are_flat([1, size]));
    let are_shares = |sum: f64| {
        let cells = || opposites(payoffs, size).flatten().filter(|own| !own.is_nan());
        cells().all(|own| own >= 0.0) && (sum == 1.0 || sum == 100.0 || size > 2 && cells().all(is_count))
    };
    let (draw, remark) = match Square::of(payoffs, size) {
        Square::Constant(sum) if is_blank || sum == 0.0 => (sum / 2.0, None),
        // Two cells always have some sum, and a win rate is not negative.
        Square::Constant(sum) if !is_game && are_shares(sum) => {
            (sum / 2.0, Some("these are results between agents, so the diagonal was taken as draws"))
        }
        Square::Counts if are_named && !is_game && size > 2 => {
            let counts = payoffs.to_vec();
            let rate = |at: usize| counts[at] / (counts[at] + counts[at % size * size + at / size]);
            payoffs.iter_mut().enumerate().for_each(|(at, payoff)| *payoff = rate(at));
            (0.5, Some("these are counts of wins, so they were turned into win rates"))
        }
        _ => return None,
    };
    payoffs.iter_mut().step_by(size + 1).for_each(|payoff| *payoff = draw);
    remark
}
