//! What the numbers of a matrix are, as results.

use super::options::Kind;
use super::results::{Results, place, sorted};
use crate::Result;
use crate::error::refuse;
use crate::schema::contests::{Square, is_count, matching_columns, opposites};
use crate::schema::totals::{ROUNDING, end_in_totals, suggests_total};
use crate::text::{counted, listed, quoted};
use hedgerow::rank::{MOST_AGENTS, Meeting};

#[derive(Default)]
pub(super) struct Matrix {
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    pub values: Vec<f64>,
    /// Whether both sides' names came from the table.
    pub is_labelled: bool,
    /// For a list: which columns it came from, and whether its scores are named as errors.
    pub reading: Option<String>,
    pub are_errors: bool,
    pub warnings: Vec<String>,
}

impl Matrix {
    /// The matrix whose cells come from the places that `source` gives. Unless `turned`, it is a square between its rows.
    pub fn picked(&self, source: impl Fn(usize, usize) -> (usize, usize), turned: bool) -> Self {
        let (rows, columns) = ((if turned { &self.columns } else { &self.rows }).clone(), self.rows.clone());
        let places = (0..rows.len()).flat_map(|row| (0..columns.len()).map(move |column| (row, column)));
        let values = places
            .map(|(row, column)| source(row, column))
            .map(|at| self.values[at.0 * self.columns.len() + at.1]);
        Self {
            values: values.collect(),
            rows,
            columns,
            is_labelled: self.is_labelled,
            reading: self.reading.clone(),
            are_errors: self.are_errors,
            warnings: self.warnings.clone(),
        }
    }

    /// Drops a last row of sums or means, and a last column of the same name.
    pub fn drop_totals(&mut self) {
        let width = self.columns.len();
        let lines = (0..width).map(|column| self.values[column..].iter().step_by(width).copied());
        let is_named = self.reading.is_none() && self.rows.len() > 2 && width > 0;
        if is_named && suggests_total(&self.rows[self.rows.len() - 1]) && end_in_totals(lines, ROUNDING) {
            let label = self.rows.pop().unwrap_or_default();
            self.columns.pop_if(|last| *last == label);
            let kept = self.values.chunks(width).take(self.rows.len());
            self.values = kept.flat_map(|row| &row[..self.columns.len()]).copied().collect();
            self.warnings.push(format!("{} holds totals, and was left out", quoted(&label)));
        }
    }

    /// A count of winners against losers has no row for who never won, and no column for who never lost.
    pub fn completed(self, name: &str, kind: Option<Kind>) -> Result<Self> {
        let all = sorted(self.rows.iter().chain(&self.columns).map(String::as_str));
        let shared = (self.rows.len() + self.columns.len()).saturating_sub(all.len());
        let is_between_agents =
            2 * shared > self.rows.len().min(self.columns.len()) || kind.is_some() && shared > 0;
        let are_numbered = all.iter().all(|own| own.parse::<u64>().is_ok()) && kind.is_none();
        if !self.is_labelled
            || !is_between_agents
            || are_numbered
            || matching_columns(&self.rows, &self.columns).is_some()
        {
            return Ok(self);
        }
        let [rows, columns] =
            [&self.rows, &self.columns].map(|own| Vec::from_iter(own.iter().map(|own| place(&all, own))));
        let lone =
            listed((0..all.len()).filter(|at| rows.contains(at) != columns.contains(at)).map(|at| &all[at]));
        let are_counts = self.values.iter().all(|&own| own.is_nan() || is_count(own));
        if !kind.map_or(are_counts, |kind| kind == Kind::Counts) || all.len() > MOST_AGENTS {
            refuse!(
                "{name}: the rows and the columns name the same agents, but for {lone}; mend those, or set --kind scores"
            );
        }
        let mut values = vec![0.0; all.len() * all.len()];
        let places = rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)));
        places.zip(&self.values).for_each(|((row, column), &count)| values[row * all.len() + column] = count);
        let mut warnings = self.warnings;
        warnings.push(format!("with no row, an agent never won, and with no column it never lost: {lone}"));
        Ok(Self { rows: all.clone(), columns: all, values, warnings, ..self })
    }

    /// What a square holds, if it is results between agents.
    pub fn kind(&self) -> Option<Kind> {
        let pairs =
            || opposites(&self.values, self.rows.len()).filter(|[own, other]| !(own + other).is_nan());
        let [sums, gaps] =
            [1.0, -1.0].map(|sign| pairs().map(|[own, other]| (own + sign * other).abs()).sum::<f64>());
        let (are_counts, most) =
            (pairs().flatten().all(is_count), pairs().map(|[own, other]| own + other).fold(0.0, f64::max));
        let has_no_diagonal =
            self.values.iter().step_by(self.rows.len() + 1).all(|own| own.is_nan() || *own == 0.0);
        Some(match Square::of(&self.values, self.rows.len()) {
            _ if pairs().flatten().any(|own| own < 0.0) => {
                Some(Kind::Margins).filter(|_| sums < gaps / 3.0)?
            }
            Square::Constant(100.0) => Kind::Rates,
            Square::Constant(1.0) if !are_counts || !has_no_diagonal => Kind::Rates,
            _ if are_counts && (self.is_labelled || has_no_diagonal) => Kind::Counts,
            // Draws, and pairs that never met, leave sums below the whole.
            _ if self.is_labelled && (most <= 1.03 || (90.0..=103.0).contains(&most)) => Kind::Rates,
            _ => return None,
        })
    }

    pub fn between_agents(self, name: &str, kind: Kind, minimize: bool) -> Result<Results> {
        let (agents, size) = (sorted(self.rows.iter().map(String::as_str)), self.rows.len());
        let mut order: Vec<_> = (0..size).collect();
        order.sort_by_key(|&row| self.rows[row].trim());
        let cell = |own: usize, other: usize| {
            self.values
                [if minimize { order[other] * size + order[own] } else { order[own] * size + order[other] }]
        };
        let cells = || (0..size).flat_map(|own| (0..size).map(move |other| (own, other)));
        let whole =
            if cells().any(|(own, other)| own != other && cell(own, other) > 1.0) { 100.0 } else { 1.0 };
        let mut results =
            Results::new(kind, agents.clone(), "each row against each column".into(), self.warnings.clone());
        for (own, other) in cells() {
            let (won, lost) = (cell(own, other), cell(other, own));
            let fault = |what: &str| {
                refuse!("{name}: {} against {} {what}", quoted(&agents[own]), quoted(&agents[other]))
            };
            let or = |value: f64, otherwise: f64| if value.is_nan() { otherwise } else { value };
            let wins = match kind {
                Kind::Margins if own != other && won.is_nan() && lost.is_nan() => {
                    return fault("has no margin; fill it in");
                }
                Kind::Margins => {
                    results.values.push(if own == other { 0.0 } else { or(won, -lost) });
                    continue;
                }
                _ if own >= other || won.is_nan() && lost.is_nan() => continue,
                _ if won.min(lost) < 0.0 => {
                    return fault("has a negative result; mend it, or set --kind margins");
                }
                Kind::Rates => [or(won, whole - lost) / whole, or(lost, whole - won) / whole],
                _ => [or(won, 0.0), or(lost, 0.0)],
            };
            let total = wins[0] + wins[1];
            if kind == Kind::Rates && (total > 1.03 || wins[0].min(wins[1]) < 0.0) {
                return fault("and the reverse sum to more than all their battles; mend them, or set --kind");
            }
            let draws = if kind == Kind::Rates && total > 0.0 { (1.0 - total).max(0.0) } else { 0.0 };
            results.meetings.push(Meeting::new([own, other], wins, draws));
        }
        Ok(results)
    }

    pub fn scores(mut self, name: &str, minimize: bool) -> Result<Results> {
        let minimize = minimize || self.are_errors;
        let (width, sign) = (self.columns.len(), if minimize { -1.0 } else { 1.0 });
        let has_gap = |task: &usize| self.values[*task..].iter().step_by(width).any(|score| score.is_nan());
        let (gappy, mut tasks): (Vec<_>, Vec<_>) = (0..width).partition(has_gap);
        let lacks = |agent: &usize| self.values[agent * width..][..width].iter().any(|score| score.is_nan());
        let lacking = listed((0..self.rows.len()).filter(lacks).map(|agent| &self.rows[agent]));
        if 2 * tasks.len() < width {
            refuse!(
                "{name}: most tasks lack a score of some agent ({lacking}); fill those in, or drop the agents or the tasks"
            );
        } else if !gappy.is_empty() {
            let (count, names) =
                (counted(gappy.len(), "task"), listed(gappy.iter().map(|&task| &self.columns[task])));
            self.warnings.push(format!("left out {count} ({names}), for want of a score of {lacking}"));
        }
        let mut rows: Vec<_> = (0..self.rows.len()).collect();
        rows.sort_by_key(|&row| self.rows[row].trim());
        tasks.sort_by_key(|&task| &self.columns[task]);
        let values = rows.iter().flat_map(|row| tasks.iter().map(move |task| row * width + task));
        let values = values.map(|at| sign * self.values[at]).collect();
        let reading = self
            .reading
            .take()
            .unwrap_or_else(|| format!("tasks {}", listed(tasks.iter().map(|&task| &self.columns[task]))));
        let reading = format!("{reading}; {} is better", if minimize { "lower" } else { "higher" });
        let (agents, tasks) = (
            sorted(self.rows.iter().map(String::as_str)),
            tasks.iter().map(|&task| self.columns[task].clone()),
        );
        Ok(Results {
            values,
            tasks: tasks.collect(),
            ..Results::new(Kind::Scores, agents, reading, self.warnings)
        })
    }
}
