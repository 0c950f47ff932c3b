//! Summed losses as the scores that people read.

use crate::text::{counted, listed, percent, short};
use hedgerow::allocate::Record;
use hedgerow::combine::state::Tally;
use hedgerow::{Loss, Settings};
use serde::Serialize;

/// A summed loss as the score that [`measure`] names.
pub(crate) fn score(loss: Loss, total: f64, rounds: usize) -> f64 {
    let mean = total / rounds as f64;
    if loss == Loss::Square { mean.sqrt() } else { mean }
}

pub(crate) fn measure(loss: Loss) -> &'static str {
    match loss {
        Loss::Square => "RMSE",
        Loss::Absolute => "MAE",
        Loss::Percentage => "relative error",
        Loss::Pinball(_) => "pinball loss",
        Loss::Expectile(_) => "expectile loss",
        Loss::Log => "log loss",
        _ => "mean loss",
    }
}

/// How often a central interval held the outcome.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Covered {
    /// What it should hold, as a share.
    pub level: f64,
    /// What it held.
    pub share: f64,
}

/// How issued forecasts did, beside the plain mean of their experts.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct IssuedScores {
    pub rounds: usize,
    pub measure: &'static str,
    pub combined: f64,
    pub mean: f64,
    pub coverage: Vec<Covered>,
}

impl IssuedScores {
    /// Those of the point forecasts or, if there are none, of the quantiles.
    pub(crate) fn of(tally: &Tally, settings: &Settings) -> Option<Self> {
        let losses = [settings.loss, Loss::Pinball(0.5)];
        let (own, loss) = tally.scores.into_iter().zip(losses).find(|(own, _)| own.rounds > 0.0)?;
        let interval = |lower: &hedgerow::combine::state::Below| {
            let upper = tally.below.iter().find(|upper| (lower.level + upper.level - 1.0).abs() < 1e-9)?;
            let share = upper.outcomes / upper.forecasts - lower.outcomes / lower.forecasts;
            Some(Covered { level: ((upper.level - lower.level) * 1e9).round() / 1e9, share })
        };
        let rounds = own.rounds as usize;
        Some(Self {
            rounds,
            measure: measure(loss),
            combined: score(loss, own.combined, rounds),
            mean: score(loss, own.mean, rounds),
            coverage: tally.below.iter().rev().filter(|end| end.level < 0.5).filter_map(interval).collect(),
        })
    }

    /// The intervals to show, where a hub has many.
    pub(crate) fn main_coverage(&self) -> impl Iterator<Item = &Covered> {
        self.coverage.iter().filter(|own| self.coverage.len() <= 3 || [0.5, 0.8, 0.95].contains(&own.level))
    }
}

impl Covered {
    pub(crate) fn name(&self) -> String {
        format!("{}%", short(100.0 * self.level))
    }
}

impl std::fmt::Display for IssuedScores {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (combined, mean, rounds) =
            (short(self.combined), short(self.mean), counted(self.rounds, "round"));
        write!(out, "{} {combined}, against {mean} for all experts' mean, over {rounds}", self.measure)?;
        let held = listed(
            self.main_coverage()
                .map(|own| format!("the {} intervals held {}", own.name(), percent(own.share))),
        );
        if held.is_empty() { Ok(()) } else { write!(out, "; {held}") }
    }
}

/// Regret beside its bound, in a sentence.
pub(crate) fn regret_verdict(record: &Record) -> String {
    let bound = match record.bound {
        Some(bound) if record.regret <= bound => format!("within the proven bound of {}", short(bound)),
        Some(bound) => format!("and the bound on its expectation is {}", short(bound)),
        None => "and no theorem bounds it here".into(),
    };
    format!("Regret is {} after {}, {bound}.", short(record.regret), counted(record.rounds as usize, "round"))
}
