//! Tables of results between agents: logs of battles, lists of scores, and square matrices.

use crate::table::Heading;
use crate::text::folded;

/// What the two sides are called, at the start or the end of a name that is otherwise the same.
const SIDES: [[&str; 2]; 9] = [
    ["a", "b"],
    ["left", "right"],
    ["home", "away"],
    ["home", "visitor"],
    ["white", "black"],
    ["1", "2"],
    ["x", "y"],
    ["first", "second"],
    ["winner", "loser"],
];
const RESULTS: [&str; 6] = ["winner", "result", "outcome", "score", "preference", "ftr"];
/// The stems of a pair of columns that hold each side's points, or a 1 for the winner.
const POINTS: [&str; 6] = ["score", "goal", "points", "pts", "winner", "wins"];
const SCORES: [&str; 6] = ["score", "value", "reward", "return", "accuracy", "result"];

/// A wider table is a matrix.
const MOST_COLUMNS: usize = 200;

/// The columns of a log of battles.
pub(crate) struct Log {
    pub sides: [usize; 2],
    /// One that says who won, two with each side's points, or none if the first side is the winner.
    pub results: Vec<usize>,
}

impl Log {
    /// The columns of agents. `holds_text` picks names over ids, where a log has both.
    pub fn sides(heading: &Heading, holds_text: impl Fn(usize) -> bool) -> Option<[usize; 2]> {
        let names = folded_names(heading);
        let names_agents = |stem: &str| {
            stem.is_empty()
                || ["model", "team", "player", "agent", "name"].iter().any(|word| stem.contains(word))
        };
        let sides = pairs(&names).filter(|(stem, _)| !are_points(stem));
        sides.min_by_key(|(stem, [first, _])| (!holds_text(*first), !names_agents(stem))).map(|own| own.1)
    }

    /// Where the table is a log that no option describes.
    pub fn recognise(heading: &Heading, holds_text: impl Fn(usize) -> bool + Copy) -> Option<Self> {
        let sides = Self::sides(heading, holds_text)?;
        Some(Self { sides, results: Self::results(heading, sides)? })
            .filter(|log| log.is_plausible(holds_text))
    }

    /// The sides in the order in which a result that no option names speaks of them.
    pub fn oriented(heading: &Heading, [first, second]: [usize; 2]) -> [usize; 2] {
        let names = folded_names(heading);
        let mut known = pairs(&names).map(|own| own.1);
        match known.find(|own| *own == [first, second] || *own == [second, first]) {
            Some(known) => known,
            None if names[first].contains("winner") => [first, second],
            None if names[second].contains("winner") || second < first => [second, first],
            None => [first, second],
        }
    }

    pub fn results(heading: &Heading, sides: [usize; 2]) -> Option<Vec<usize>> {
        let names = folded_names(heading);
        let named = first_named(&names, &RESULTS);
        Some(match (named, pairs(&names).find(|(stem, _)| are_points(stem))) {
            _ if names[sides[0]].contains("winner") => Vec::new(),
            (Some(column), _) if names[column] == "winner" => vec![column],
            (_, Some((stem, [first, second]))) => {
                // Points that are not named for the sides go by the order of the columns.
                let word = names[first].replacen(stem, "", 1);
                let is_named = names[sides[0]].starts_with(&word) || names[sides[0]].ends_with(&word);
                let is_named = is_named && pairs(&names).any(|own| own.1 == sides);
                if is_named || (first < second) == (sides[0] < sides[1]) {
                    vec![first, second]
                } else {
                    vec![second, first]
                }
            }
            (column, None) => vec![column?],
        })
    }

    /// Columns of numbers may be tasks or strategies that happen to be named in pairs. A log has little else, or has text.
    pub fn is_plausible(&self, holds_text: impl Fn(usize) -> bool) -> bool {
        let columns = || self.sides.iter().chain(&self.results).copied();
        columns().any(&holds_text) || self.results.len() == 1 && !(0..self.sides[0]).any(holds_text)
    }
}

pub(crate) fn folded_names(heading: &Heading) -> Vec<String> {
    heading.names.iter().map(|name| folded(name)).collect()
}

/// The column of the earliest of `words` that is a name.
fn first_named(names: &[String], words: &[&str]) -> Option<usize> {
    words.iter().find_map(|word| names.iter().position(|name| name == word))
}

fn are_points(stem: &str) -> bool {
    POINTS.iter().any(|word| stem.contains(word))
}

/// The pairs of columns whose names differ only in their side, each with the rest of the name.
fn pairs(names: &[String]) -> impl Iterator<Item = (&str, [usize; 2])> {
    let names = if names.len() > MOST_COLUMNS { &[] } else { names };
    SIDES.into_iter().flat_map(move |[first, second]| {
        names.iter().enumerate().filter_map(move |(at, name)| {
            let ends = name.strip_suffix(first).map(|stem| (stem, format!("{stem}{second}")));
            let starts = name.strip_prefix(first).map(|stem| (stem, format!("{second}{stem}")));
            let found = |(stem, twin)| Some((stem, [at, names.iter().position(|name| *name == twin)?]));
            ends.and_then(found).or_else(|| starts.and_then(found))
        })
    })
}

/// In a list with a row for each agent and task, the column of scores.
pub(crate) fn score_column(heading: &Heading) -> Option<usize> {
    first_named(&folded_names(heading), &SCORES)
}

/// What a square matrix between the same agents holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Square {
    /// Opposite cells have this sum. It is 0 for margins.
    Constant(f64),
    /// Whole numbers, or halves, that are not negative.
    Counts,
    Other,
}

impl Square {
    /// Goes by the cells off the diagonal. Some may be NaN.
    pub fn of(values: &[f64], size: usize) -> Self {
        let cells = || opposites(values, size).flatten().filter(|value| !value.is_nan());
        let mut sums: Vec<_> =
            opposites(values, size).map(|[own, other]| own + other).filter(|sum| !sum.is_nan()).collect();
        sums.sort_unstable_by(f64::total_cmp);
        // Published rates are rounded.
        let leeway = 0.03 * cells().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        match sums.get(sums.len() / 2).filter(|_| sums[sums.len() - 1] - sums[0] <= leeway) {
            Some(&sum) => Self::Constant(
                [0.0, 1.0, 100.0]
                    .into_iter()
                    .find(|round| (round - sum).abs() <= leeway / 2.0)
                    .unwrap_or(sum),
            ),
            None if cells().all(is_count) => Self::Counts,
            None => Self::Other,
        }
    }
}

pub(crate) fn is_count(value: f64) -> bool {
    value >= 0.0 && (2.0 * value).fract() == 0.0
}

/// Each cell below the diagonal, with the one opposite.
pub(crate) fn opposites(values: &[f64], size: usize) -> impl Iterator<Item = [f64; 2]> + Clone {
    let below = (0..size).flat_map(|row| (0..row).map(move |column| (row, column)));
    below.map(move |(row, column)| [values[row * size + column], values[column * size + row]])
}

/// For each row's name, the column that has it too, if both sides have the same names.
pub(crate) fn matching_columns(rows: &[String], columns: &[String]) -> Option<Vec<usize>> {
    let mut places: foldhash::HashMap<_, _> = columns.iter().map(|name| folded(name)).zip(0..).collect();
    let is_square = rows.len() == columns.len();
    rows.iter().map(|name| places.remove(&folded(name)).filter(|_| is_square)).collect()
}
