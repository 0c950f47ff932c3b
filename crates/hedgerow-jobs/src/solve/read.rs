//! Reads a game in any format.

use super::named_game::NamedGame;
use super::options::Options;
use super::{market, nfg, npy};
use crate::error::refuse;
use crate::schema::labelled::Labelled;
use crate::table::{HeaderKind, Source, Stream};
use crate::text::folded;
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
    let mut matrix = Labelled::read(source, options.labels, |_| true, &Monitor::default())?;
    let (rows, columns) = (matrix.table.rows, matrix.columns.len());
    if rows == 0 || columns == 0 {
        refuse!(
            "{}: the table has labels and no payoffs; add some, or set --labels none",
            matrix.table.name()
        );
    }
    let alike = |(rows, columns): (&Vec<String>, &Vec<String>)| {
        rows.iter().map(|name| folded(name)).eq(columns.iter().map(|name| folded(name)))
    };
    if rows == columns && matrix.row_labels.as_ref().zip(matrix.column_labels.as_ref()).is_none_or(alike) {
        fill_diagonal(&mut matrix.table.numbers, rows);
    }
    if let Some(at) = matrix.table.numbers.iter().position(|payoff| payoff.is_nan()) {
        refuse!(
            "{}: the payoff is missing or NaN; fill it in (win rates or margins may leave the whole diagonal blank, if \
             rows and columns have the same names in order, and opposite cells have one sum)",
            matrix.cell(at)
        );
    }
    Ok(NamedGame {
        game: Game::dense(rows, columns, matrix.table.numbers)?,
        labels: [matrix.row_labels, matrix.column_labels],
        warnings: matrix.table.remarks,
    })
}

/// In a table of head-to-head results, opposite cells have one sum, and an agent gets half of it against itself.
fn fill_diagonal(payoffs: &mut [f64], size: usize) {
    if !payoffs.iter().step_by(size + 1).all(|payoff| payoff.is_nan()) {
        return;
    }
    let mut sums: Vec<_> = (0..size)
        .flat_map(|row| (0..row).map(move |column| (row, column)))
        .map(|(row, column)| payoffs[row * size + column] + payoffs[column * size + row])
        .collect();
    sums.retain(|sum| !sum.is_nan());
    sums.sort_unstable_by(f64::total_cmp);
    // Published rates are rounded.
    let leeway = 0.03 * payoffs.iter().fold(0.0, |largest: f64, payoff| largest.max(payoff.abs()));
    if let Some(&sum) = sums.get(sums.len() / 2).filter(|_| sums[sums.len() - 1] - sums[0] <= leeway) {
        let sum =
            [0.0, 1.0, 100.0].into_iter().find(|round| (round - sum).abs() <= leeway / 2.0).unwrap_or(sum);
        payoffs.iter_mut().step_by(size + 1).for_each(|payoff| *payoff = sum / 2.0);
    }
}
