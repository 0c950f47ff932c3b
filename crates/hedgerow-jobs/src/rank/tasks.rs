//! Tells tasks and scores from a leaderboard's other columns.

use crate::schema::totals::suggests_total;
use crate::table::Table;
use crate::text::folded;

const TASKS: [&str; 7] = ["task", "dataset", "benchmark", "game", "env", "environment", "problem"];
const REPEATS: [&str; 7] = ["seed", "run", "fold", "split", "iteration", "repeat", "trial"];
/// What describes an agent, and is no result of it.
const TRAITS: [&str; 9] =
    ["params", "parameters", "flops", "gflops", "size", "cost", "price", "year", "votes"];
const ERRORS: [&str; 13] = [
    "error",
    "err",
    "loss",
    "mse",
    "rmse",
    "mae",
    "mape",
    "smape",
    "mase",
    "crps",
    "wis",
    "wer",
    "perplexity",
];

fn has_word(name: &str, words: &[&str]) -> bool {
    folded(name).split(|own: char| !own.is_alphanumeric()).any(|word| words.contains(&word))
}

pub(super) fn names_tasks(name: &str) -> bool {
    has_word(name, &TASKS)
}

pub(super) fn names_repeats(name: &str) -> bool {
    has_word(name, &REPEATS)
}

/// Whether less is better.
pub(super) fn names_errors(name: &str) -> bool {
    has_word(name, &ERRORS) && !has_word(name, &["neg", "negative", "skill", "reduction"])
}

/// Whether a column holds places from 1 on, with or without ties.
fn holds_places(table: &Table, column: usize) -> bool {
    let mut values: Vec<_> = table.values(column).collect();
    values.sort_unstable_by(f64::total_cmp);
    let is_place = |at: usize| values[at] == at as f64 + 1.0 || at > 0 && values[at] == values[at - 1];
    values.len() > 3 && values.last() > Some(&2.0) && (0..values.len()).all(is_place)
}

/// Takes from a wide table's `columns` those that describe the agents, give their places, or average their scores.
pub(super) fn take_others(table: &Table, columns: &mut Vec<usize>) -> Vec<usize> {
    let name = |column: usize| &table.columns[column].name;
    // Among whole numbers, places may be scores, or come by chance.
    let has_fractions = columns.iter().any(|&own| table.values(own).any(|value| value.fract().abs() > 0.0));
    let is_other = |&column: &usize| {
        has_word(name(column), &TRAITS)
            || has_word(name(column), &["rank"])
            || has_fractions && holds_places(table, column)
    };
    let (mut others, rest): (Vec<_>, Vec<_>) = columns.iter().copied().partition(is_other);
    let (totals, tasks): (Vec<_>, Vec<_>) = rest.into_iter().partition(|&own| suggests_total(name(own)));
    if tasks.len() < 2 || 2 * others.len() > columns.len() {
        return Vec::new();
    }
    let lies_among_tasks = |&column: &usize| {
        table.values(column).enumerate().filter(|own| !own.1.is_nan()).all(|(row, value)| {
            let scores = || tasks.iter().map(|&task| table.number(row, task));
            scores().any(|score| score <= value) && scores().any(|score| score >= value)
        })
    };
    others.extend(totals.into_iter().filter(lies_among_tasks));
    columns.retain(|column| !others.contains(column));
    others
}
