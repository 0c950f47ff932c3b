//! The state of a combiner, as data.

use crate::Result;
use crate::error::{misuse, refuse};
use crate::measure::{IssuedScores, measure, score};
use crate::names::shown;
use crate::text::{listed, quoted};
use crate::time;
use hedgerow::combine::state::{CombinerState, Overview, Tally, TrackSummary};
use hedgerow::{Delay, Loss, Rule};
use serde::Serialize;
use serde_json::{Map, Value};

/// How many of the latest times count as recent.
const RECENT_TIMES: usize = 8;
/// A series is quiet once it has missed so many of its usual steps, and an expert once it has missed as many origins.
const MISSED: usize = 3;
pub(super) const MOST_SHOWN: usize = 5;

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

/// A series or an expert that has stopped.
#[derive(Clone, Debug, Serialize)]
pub struct Quiet {
    #[allow(missing_docs)]
    pub name: String,
    /// When it was last heard of, if that is known.
    pub last: Option<String>,
    /// The name that the state has for it.
    #[serde(skip)]
    pub(crate) key: String,
}

/// The scores of one time, over all series.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct TimeScores {
    pub time: String,
    #[serde(flatten)]
    pub scores: IssuedScores,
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
    /// The latest cutoff or, with none, the latest time.
    pub latest: Option<String>,
    /// Over the latest times that have outcomes, and over all.
    pub recent: Option<IssuedScores>,
    pub recent_times: usize,
    pub overall: Option<IssuedScores>,
    pub by_time: Vec<TimeScores>,
    /// Each expert's weight now, averaged over the learners of the series that are not quiet.
    pub weights: Map<String, Value>,
    pub quiet_experts: Vec<Quiet>,
    pub quiet_series: Vec<Quiet>,
    /// Series that are still forecast, but whose outcomes have stopped.
    pub quiet_outcomes: Vec<Quiet>,
    pub learners: Vec<Learner>,
    /// How many learners there are, of which the text needs only the first.
    #[serde(skip)]
    pub(super) learner_count: usize,
    /// The series that was picked.
    #[serde(skip)]
    pub(super) only: Option<String>,
}

/// The state's own names for series, given as people read them.
pub(crate) fn find_series(state: &CombinerState, names: &[String]) -> Result<Vec<String>> {
    let known: foldhash::HashMap<_, _> =
        state.series().filter(|_| !names.is_empty()).map(|name| (shown(name), name)).collect();
    let find = |wanted: &String| match known.get(wanted) {
        Some(&name) => Ok(name.to_owned()),
        None if state.series().all(str::is_empty) => {
            misuse!("the state has one series, with no name; name none")
        }
        None => refuse!(
            "the state has no series {}; name one of {}",
            quoted(wanted),
            listed(state.series().map(shown))
        ),
    };
    names.iter().map(find).collect()
}

impl Inspection {
    /// Looks at all series, or at one. Only a `full` one lists all learners.
    pub fn of(state: &mut CombinerState, series: Option<String>, full: bool) -> Result<Self> {
        let only = find_series(state, series.as_slice())?.pop();
        let Overview { tracks, by_time, earlier, heard, origins } = state.overview(only.as_deref())?;
        let (settings, names) = (state.settings(), state.series().collect::<Vec<_>>());
        let spell = |time| time::spell(time, state.clock());
        let spell_origin =
            |origin| time::spell_origin(origin, state.clock(), settings.delay == Delay::Cutoff);
        let by_name = |weights: &mut dyn Iterator<Item = f64>| {
            state.experts().iter().cloned().zip(weights.map(Value::from)).collect()
        };
        let learner = |track: &TrackSummary| {
            let loss = track.level.map_or(settings.loss, Loss::Pinball);
            let score = |total: f64| score(loss, total.max(0.0), track.score.rounds as usize).into();
            Learner {
                series: shown(names[track.series]),
                horizon: (settings.delay == Delay::Cutoff).then_some(track.horizon),
                quantile: track.level,
                rounds: track.rounds,
                last_time: track.last_time.map(spell),
                scored_rounds: track.score.rounds as u64,
                measure: measure(loss),
                scores: Map::from_iter([
                    ("combined".into(), score(track.score.combined)),
                    ("mean".into(), score(track.score.mean)),
                ]),
                waiting: track.waiting.iter().copied().map(spell).collect(),
                weights: by_name(&mut track.weights.iter().copied()),
                offset: track.offset,
            }
        };
        let quiet = |key: &str, last: Option<String>| Quiet { name: shown(key), last, key: key.into() };

        let latest = origins.last().copied().unwrap_or(i64::MIN);
        let is_behind = |origin: Option<i64>| {
            origins.iter().rev().nth(MISSED - 1).is_some_and(|&recent| origin < Some(recent))
        };
        let (mut quiet_series, mut quiet_outcomes) = (Vec::new(), Vec::new());
        let (mut totals, mut count) = (vec![0.0; state.experts().len()], 0.0);
        for own in tracks.chunk_by(|a, b| a.series == b.series) {
            let (name, last) = (names[own[0].series], own.iter().filter_map(|track| track.last_origin).max());
            let step = own.iter().map(|track| track.step).max().unwrap_or(0);
            // With one round there is no step to go by, so a series has all the origins that are remembered.
            let is_too_early = step == 0 && last >= origins.first().copied();
            // Series may have different steps, and the half allows for months of different lengths.
            if is_behind(last)
                && !is_too_early
                && last.is_none_or(|last| (latest as f64 - last as f64) > (MISSED as f64 - 0.5) * step as f64)
            {
                quiet_series.push(quiet(name, last.map(spell_origin)));
                continue;
            }
            let known = own.iter().filter_map(|track| track.last_outcome).max();
            let is_overdue = |&&time: &&i64| Some(time) > known && Some(time) < last;
            let allowed = MISSED + settings.delay.horizon().unwrap_or(1) as usize - 1;
            if own.iter().any(|track| track.waiting.iter().filter(is_overdue).count() >= allowed) {
                quiet_outcomes.push(quiet(name, known.map(spell)));
            }
            for track in own.iter().filter(|track| track.weights.iter().all(|weight| !weight.is_nan())) {
                totals.iter_mut().zip(&track.weights).for_each(|(total, weight)| *total += weight);
                count += 1.0;
            }
        }
        let quiet_experts = state.experts().iter().zip(heard).filter(|(_, heard)| is_behind(*heard));
        let scores = |tallies: &[(i64, Tally)], mut total: Tally| {
            tallies.iter().for_each(|(_, tally)| total.add(tally));
            IssuedScores::of(&total, settings)
        };
        let (recent_times, at_time) = (RECENT_TIMES.min(by_time.len()), |(time, tally): &(i64, Tally)| {
            Some(TimeScores { time: spell(*time), scores: IssuedScores::of(tally, settings)? })
        });
        let shown_learners = if full || only.is_some() { usize::MAX } else { MOST_SHOWN };
        Ok(Self {
            rule: settings.rule,
            loss: if tracks.iter().all(|track| track.level.is_some()) && !tracks.is_empty() {
                "pinball".into()
            } else {
                settings.loss.to_string()
            },
            horizon: settings.delay.horizon(),
            pool: settings.pools(),
            window: state.window(),
            series: names.len(),
            experts: state.experts().to_vec(),
            waiting: tracks.iter().map(|track| track.waiting.len()).sum(),
            latest: origins.last().copied().map(spell_origin),
            recent: scores(&by_time[by_time.len() - recent_times..], Tally::default()),
            recent_times,
            overall: scores(&by_time, earlier),
            by_time: by_time.iter().filter_map(at_time).collect(),
            weights: by_name(&mut totals.iter().map(|total| total / count)),
            quiet_experts: quiet_experts.map(|(name, heard)| quiet(name, heard.map(spell_origin))).collect(),
            quiet_series,
            quiet_outcomes,
            learners: tracks.iter().take(shown_learners).map(learner).collect(),
            learner_count: tracks.len(),
            only: series,
        })
    }
}
