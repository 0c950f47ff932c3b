//! What `solve` has to say.

use crate::report::{Axis, Figure, PALETTE, Report, Trace};
use crate::text::{grid, grouped, more, rounded};
use hedgerow::game::{Method, Solution, Status};
use serde::Serialize;
use std::fmt;

const MOST_SHOWN: usize = 20;

/// A name, a probability and a payoff.
type Strategy = (String, f64, f64);

/// A solution with the names of its strategies.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Summary {
    #[serde(flatten)]
    pub solution: Solution,
    pub method: Method,
    pub minimize: bool,
    pub row_labels: Labels,
    pub column_labels: Labels,
    pub warnings: Vec<String>,
}

/// One player's strategies. Those with no name are numbered from 1.
#[derive(Clone, Debug)]
pub struct Labels(Vec<String>, usize);

impl Labels {
    fn get(&self, at: usize) -> String {
        self.0.get(at).filter(|label| !label.is_empty()).cloned().unwrap_or_else(|| (at + 1).to_string())
    }
}

impl Serialize for Labels {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq((0..self.1).map(|at| self.get(at)))
    }
}

impl crate::Summary for Summary {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn stopped_early(&self) -> bool {
        self.solution.status != Status::Solved
    }
}

impl Summary {
    pub(super) fn new(
        solution: Solution,
        method: Method,
        minimize: bool,
        [rows, columns]: [Option<Vec<String>>; 2],
        warnings: Vec<String>,
    ) -> Self {
        let (row_labels, column_labels) = (
            Labels(rows.unwrap_or_default(), solution.row_strategy.len()),
            Labels(columns.unwrap_or_default(), solution.column_strategy.len()),
        );
        Self { solution, method, minimize, row_labels, column_labels, warnings }
    }

    fn verdict(&self) -> String {
        let Solution { value, lower, upper, status, .. } = self.solution;
        let digits = ((value.abs() / (upper - lower)).log10() + 2.0).clamp(3.0, 12.0) as i32;
        let between =
            format!("the value lies from {} to {}", rounded(lower, digits + 2), rounded(upper, digits + 2));
        match status {
            Status::Solved => format!(
                "The value is {}.",
                rounded(
                    if lower <= 0.0 && 0.0 <= upper && self.solution.gap < 1e-12 { 0.0 } else { value },
                    digits.max(3)
                )
            ),
            Status::Stopped => format!("Stopped early: {between}."),
            Status::Stalled => {
                format!("The gap stopped shrinking before it reached the tolerance: {between}.")
            }
        }
    }

    fn proof(&self) -> String {
        let Solution { lower, upper, gap, rounds, bound, .. } = self.solution;
        let played = rounds.zip(bound).map(|(rounds, bound)| {
            format!(
                " Hedge played {} rounds, after which theory allows a gap of {}.",
                grouped(rounds),
                rounded(bound, 3)
            )
        });
        format!(
            "The strategies prove that it lies from {lower:?} to {upper:?}: a gap of {} of the payoff range.{}",
            rounded(gap, 2),
            played.unwrap_or_default()
        )
    }

    /// For each player, a title and its strategies with their probabilities and payoffs: those in use, and then the best.
    fn players(&self) -> [(String, Vec<Strategy>); 2] {
        let solution = &self.solution;
        let rows = ("Row", &self.row_labels, &solution.row_strategy, &solution.row_payoffs, !self.minimize);
        let columns = (
            "Column",
            &self.column_labels,
            &solution.column_strategy,
            &solution.column_payoffs,
            self.minimize,
        );
        [rows, columns].map(|(player, labels, shares, payoffs, maximises)| {
            let (mut order, sign): (Vec<_>, _) =
                ((0..shares.len()).collect(), if maximises { 1.0 } else { -1.0 });
            // Rounding must not decide a tie, or the order of a table's rows would.
            let scale = payoffs.iter().fold(f64::MIN_POSITIVE, |largest, payoff| largest.max(payoff.abs()));
            let key =
                |at: usize| [shares[at], sign * payoffs[at] / scale].map(|own| -(own * 1e9).round() as i64);
            order.sort_by_key(|&at| (key(at), labels.0.get(at)));
            let used = shares.iter().filter(|&&share| share > 0.0).count();
            let title = format!(
                "{player} player, who {}: {} of {} strategies in use",
                if maximises { "maximises" } else { "minimises" },
                grouped(used),
                grouped(shares.len())
            );
            // Payoffs that differ from zero by rounding alone are shown as zero.
            let noise = 1e-13
                * payoffs
                    .iter()
                    .fold(0.0, |largest: f64, payoff| largest.max(payoff.abs()))
                    .max(solution.upper - solution.lower);
            (
                title,
                order
                    .iter()
                    .take(MOST_SHOWN)
                    .map(|&at| {
                        (
                            labels.get(at),
                            shares[at],
                            if payoffs[at].abs() < noise { 0.0 } else { payoffs[at] },
                        )
                    })
                    .collect(),
            )
        })
    }

    /// The figures.
    pub fn report(&self) -> Report {
        let mut report = Report::new("Zero-sum game", self.verdict(), self.proof());
        for ((title, strategies), colour) in self.players().into_iter().zip(PALETTE) {
            let bars: Vec<_> = strategies
                .iter()
                .filter(|own| own.1 > 0.0)
                .map(|own| (own.0.clone(), own.1, colour))
                .collect();
            report.figure(Figure::bars(
                &title,
                if bars.len() == MOST_SHOWN { "The likeliest are shown." } else { "" },
                "probability",
                &bars,
            ));
            report.table("", 1, rows(&strategies));
        }
        let history = &self.solution.history;
        let gaps = Axis::titled("gap ÷ payoff range").with("type", "log").with("exponentformat", "e");
        let mut figure = Figure::new(
            "The gap closing",
            "A gap of zero is drawn at 1e-17.",
            Axis::titled("milliseconds"),
            gaps,
        );
        let mut start = 0;
        for (steps, colour) in history.chunk_by(|a, b| a.stage == b.stage).zip(PALETTE.iter().cycle()) {
            let joined = &history[start.max(1) - 1..start + steps.len()];
            let line = Trace::line(
                steps[0].stage,
                joined.iter().map(|step| step.seconds * 1e3),
                joined.iter().map(|step| step.gap.max(1e-17)),
                colour,
            );
            figure.add(
                line.bold()
                    .with("showlegend", start > 0)
                    .with("mode", if joined.len() < 40 { "lines+markers" } else { "lines" }),
            );
            start += steps.len();
        }
        report.figure(figure);
        report
    }
}

fn rows(strategies: &[Strategy]) -> Vec<Vec<String>> {
    let rows = strategies
        .iter()
        .map(|(name, share, payoff)| vec![name.clone(), rounded(*share, 6), rounded(*payoff, 6)]);
    [["strategy", "probability", "payoff against the equilibrium"].map(String::from).to_vec()]
        .into_iter()
        .chain(rows)
        .collect()
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\n{}", self.verdict(), self.proof())?;
        for ((title, strategies), count) in
            self.players().into_iter().zip([self.row_labels.1, self.column_labels.1])
        {
            writeln!(out, "\n{title}")?;
            grid(out, 1, &rows(&strategies))?;
            more(out, count, MOST_SHOWN)?;
        }
        Ok(())
    }
}
