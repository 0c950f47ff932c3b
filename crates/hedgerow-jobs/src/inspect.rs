//! `hedgerow inspect`: what a state file holds.

use crate::Result;
use crate::combine::{measure, score};
use crate::error::{misuse, refuse};
use crate::names::shown;
use crate::text::{counted, grid, grouped, inert, listed, quoted, rounded, short};
use crate::time;
use hedgerow::allocate::{Bandit, Hedge};
use hedgerow::internal::{self, Kind};
use hedgerow::internal::{CombinerState, TrackSummary};
use hedgerow::{Delay, Loss, Rule};
use serde::Serialize;
use serde_json::{Map, Value};
use std::fmt;

const MOST_SHOWN: usize = 10;

/// One learner of a combiner's state.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Learner {
    pub series: String,
    pub horizon: Option<i32>,
    pub quantile: Option<f64>,
    pub rounds: u64,
    pub last_time: Option<String>,
    pub scored_rounds: u64,
    pub measure: &'static str,
    pub scores: Map<String, Value>,
    /// The times of the rounds that wait for an outcome.
    pub waiting: Vec<String>,
    /// What each expert would get if the latest forecasts were made again now.
    pub weights: Map<String, Value>,
    pub offset: f64,
}

/// The state of a combiner.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Inspection {
    pub rule: Rule,
    pub loss: String,
    pub horizon: Option<u32>,
    pub pool: bool,
    pub window: u32,
    pub series: usize,
    pub experts: Vec<String>,
    pub waiting: usize,
    pub learners: Vec<Learner>,
}

/// The state of a bandit.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct BanditState {
    pub decisions: u64,
    pub waiting: usize,
    pub arms: Vec<String>,
    pub weights: Vec<f64>,
}

/// Any state.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum State {
    Combine(Inspection),
    Hedge(crate::hedge::Summary),
    Bandit(BanditState),
}

/// Reads a state file of any kind.
pub fn run(path: &std::path::Path, series: Option<&str>) -> Result<State> {
    internal::load(path, |bytes| {
        Ok(match Kind::of(bytes)? {
            Kind::Combine => Inspection::of(&CombinerState::from_bytes(bytes)?, series).map(State::Combine),
            _ if series.is_some() => {
                Err(crate::Error::Usage("only a combiner's state has series; leave out --series".into()))
            }
            Kind::Hedge => Ok(State::Hedge(crate::hedge::Summary::of(&mut Hedge::from_bytes(bytes)?))),
            Kind::Bandit => {
                let mut bandit = Bandit::from_bytes(bytes)?;
                let ((decisions, waiting), arms) = (bandit.counts(), bandit.arms().to_vec());
                Ok(State::Bandit(BanditState {
                    decisions,
                    waiting,
                    arms,
                    weights: bandit.weights().to_vec(),
                }))
            }
        })
    })?
}

impl fmt::Display for State {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Combine(inspection) => inspection.fmt(out),
            Self::Hedge(summary) => summary.fmt(out),
            Self::Bandit(BanditState { decisions, waiting, arms, weights }) => {
                writeln!(
                    out,
                    "A bandit after {}, with {} waiting for a reward",
                    counted(*decisions as usize, "decision"),
                    grouped(waiting)
                )?;
                let weights = listed(weights.iter().map(|&weight| rounded(weight, 3)));
                grid(out, 2, &[vec!["arms".into(), listed(arms)], vec!["weights".into(), weights]])
            }
        }
    }
}

impl Inspection {
    /// Looks at all series, or at one.
    pub fn of(state: &CombinerState, series: Option<&str>) -> Result<Self> {
        let only =
            series.map(|wanted| state.series().find(|name| shown(name) == wanted).ok_or(wanted)).transpose();
        let only = match only {
            Ok(only) => only,
            Err(_) if state.series().all(str::is_empty) => {
                misuse!("the state has one series, with no name; leave out --series")
            }
            Err(wanted) => refuse!(
                "the state has no series {}; set --series to one of {}",
                quoted(wanted),
                listed(state.series().map(shown))
            ),
        };
        let settings = state.settings();
        let spell = |time| time::spell(time, state.clock());
        let learner = |track: TrackSummary| {
            let loss = track.level.map_or(settings.loss, Loss::Pinball);
            let score = |total: f64| score(loss, total.max(0.0), track.scored as usize).into();
            Learner {
                series: shown(track.series),
                horizon: (settings.delay == Delay::Cutoff).then_some(track.horizon),
                quantile: track.level,
                rounds: track.rounds,
                last_time: track.last_time.map(spell),
                scored_rounds: track.scored,
                measure: measure(loss),
                scores: Map::from_iter([
                    ("combined".into(), score(track.loss)),
                    ("mean".into(), score(track.mean_loss)),
                ]),
                waiting: track.waiting.iter().copied().map(spell).collect(),
                weights: state
                    .experts()
                    .iter()
                    .cloned()
                    .zip(track.weights.iter().map(|&weight| weight.into()))
                    .collect(),
                offset: track.offset,
            }
        };
        let learners: Vec<_> = state.summaries(only)?.into_iter().map(learner).collect();
        Ok(Self {
            rule: settings.rule,
            loss: settings.loss.to_string(),
            horizon: settings.delay.horizon(),
            pool: settings.pools(),
            window: state.window(),
            series: state.series().count(),
            experts: state.experts().to_vec(),
            waiting: learners.iter().map(|learner| learner.waiting.len()).sum(),
            learners,
        })
    }
}

impl crate::Summary for State {
    fn warnings(&self) -> &[String] {
        &[]
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let delay = self.horizon.map_or_else(|| "cutoffs".into(), |horizon| format!("horizon {horizon}"));
        let pooled = if self.pool && self.series > 1 { ", pooled" } else { "" };
        writeln!(out, "Rule {}{pooled}, {} loss, {delay}, window {}", self.rule, self.loss, self.window)?;
        writeln!(
            out,
            "{}, {}, {} waiting for an outcome",
            counted(self.series, "series"),
            counted(self.experts.len(), "expert"),
            counted(self.waiting, "round")
        )?;
        for learner in self.learners.iter().take(MOST_SHOWN) {
            let keys = [
                Some(inert(&learner.series)).filter(|name| !name.is_empty()),
                learner.horizon.map(|horizon| format!("horizon {horizon}")),
                learner.quantile.map(|level| format!("quantile {level}")),
                Some(counted(learner.rounds as usize, "round")),
                learner.last_time.as_ref().map(|time| format!("the latest at {time}")),
            ];
            writeln!(out, "\n{}", keys.into_iter().flatten().collect::<Vec<_>>().join(", "))?;
            let mut weights: Vec<_> =
                learner.weights.iter().filter_map(|(name, weight)| Some((name, weight.as_f64()?))).collect();
            weights.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            let mut rows = vec![vec![
                "weights".into(),
                listed(weights.iter().map(|(name, weight)| format!("{name} {}", rounded(*weight, 3)))),
            ]];
            rows.extend((learner.offset.abs() > 0.0).then(|| vec!["offset".into(), short(learner.offset)]));
            if let (Some(combined), Some(mean)) =
                (learner.scores["combined"].as_f64(), learner.scores["mean"].as_f64())
            {
                rows.push(vec![
                    learner.measure.into(),
                    format!(
                        "{}, against {} for the mean, over {}",
                        short(combined),
                        short(mean),
                        counted(learner.scored_rounds as usize, "round")
                    ),
                ]);
            }
            rows.extend(
                (!learner.waiting.is_empty()).then(|| vec!["waiting".into(), listed(&learner.waiting)]),
            );
            grid(out, 2, &rows)?;
        }
        match self.learners.len().saturating_sub(MOST_SHOWN) {
            0 => Ok(()),
            more => writeln!(
                out,
                "\nand {} more learners; --series picks one, and --json lists them all",
                grouped(more)
            ),
        }
    }
}
