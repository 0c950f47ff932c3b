//! Hands outcomes to the rounds that wait for them.

use super::combiner_state::CombinerState;
use crate::combine::shared::{Change, Kind, Pools, SharedState, classes, points, quantiles};
use crate::combine::stage::intervals;
use crate::combine::timing::PendingRound;
use crate::panel::Event;
use crate::{Delay, Settings};

/// An outcome for rounds that may have been issued earlier.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// The time that it belongs to.
    pub time: i64,
    /// Its event, or zeros.
    pub event: Event,
    /// Its value.
    pub value: f64,
    /// The first cutoff at which it is known.
    pub due: i64,
}

impl Outcome {
    /// Finds a round's outcome among `items`, which are sorted by time and event. Where another class of its event came
    /// true, that one is returned, with the value 0.
    pub fn find<T>(items: &[T], of: impl Fn(&T) -> Self, time: i64, event: Event) -> Option<(&T, f64)> {
        let key = |item: &T| (of(item).time, of(item).event);
        if let Ok(at) = items.binary_search_by_key(&(time, event), key) {
            return Some((&items[at], of(&items[at]).value));
        }
        let first =
            (event[1] != 0).then(|| items.partition_point(|item| key(item) < (time, [event[0], 0])))?;
        let mut classes = items[first..].iter().take_while(|item| key(item) <= (time, [event[0], u64::MAX]));
        classes.find(|item| of(item).value == 1.0).map(|item| (item, 0.0))
    }
}

/// What became of a series' outcomes.
#[derive(Clone, Debug, Default)]
pub struct Arrivals {
    /// How many waiting rounds got their outcome.
    pub delivered: usize,
    /// How many rounds had this outcome already, or had it replaced before it was learned.
    pub known: usize,
    /// Outcomes that differ from what was learned: the time, the old value and the new.
    pub revised: Vec<(i64, f64, f64)>,
    /// The times of outcomes from a stretch in which rounds gave up waiting.
    pub too_late: Vec<i64>,
}

impl CombinerState {
    /// Hands a series' outcomes, sorted by time and event, to the rounds that wait for them. They are learned from when the
    /// next round is issued, if their delay has passed by then.
    pub fn observe(&mut self, series: &str, outcomes: &[Outcome]) -> Arrivals {
        let mut arrivals = Arrivals::default();
        let (Some(&number), Some(earliest)) = (self.series_numbers.get(series), outcomes.first()) else {
            return arrivals;
        };
        let find = |time: i64, event: Event| {
            Outcome::find(outcomes, |outcome| *outcome, time, event)
                .map(|(outcome, value)| Outcome { value, ..*outcome })
        };
        let known = |time, event| find(time, event).map(|outcome| (outcome.value, outcome.due));
        observe_cases(
            &self.settings,
            &self.experts,
            (&mut self.series[number].shared, &mut self.pools),
            known,
        );
        let by_cutoff = self.settings.delay == Delay::Cutoff;
        for kept in &mut self.series[number].tracks {
            for pending in &mut kept.model.pending {
                let Some(outcome) = find(pending.time, pending.event) else { continue };
                *if pending.outcome.is_nan() { &mut arrivals.delivered } else { &mut arrivals.known } += 1;
                if pending.outcome != outcome.value {
                    for (value, sign) in [(pending.outcome, -1.0), (outcome.value, 1.0)] {
                        kept.score.add(
                            (&self.settings, kept.level),
                            pending.reported,
                            pending.forecasts().iter().copied(),
                            value,
                            sign,
                        );
                    }
                }
                (pending.outcome, pending.due) = (outcome.value, outcome.due);
            }
            let waits = |key| kept.model.pending.binary_search_by_key(&key, PendingRound::identity).is_ok();
            let entries = &mut self.logs[kept.log as usize].entries;
            let oldest = entries.front().map_or(i64::MAX, |issued| issued.time);
            for issued in
                entries.iter_mut().rev().take_while(|issued| by_cutoff || issued.time >= earliest.time)
            {
                let Some(outcome) = find(issued.time, issued.identity().2) else { continue };
                if waits(issued.identity()) || issued.combined.is_nan() {
                    issued.outcome = outcome.value;
                } else if issued.outcome == outcome.value {
                    arrivals.known += 1;
                } else {
                    arrivals.revised.push((issued.time, issued.outcome, outcome.value));
                }
            }
            if let Some((first, last)) = kept.expired {
                let late = outcomes
                    .iter()
                    .map(|outcome| outcome.time)
                    .take_while(|&time| time <= last && time < oldest);
                arrivals.too_late.extend(late.filter(|&time| time >= first));
            }
        }
        arrivals.revised.sort_by_key(|revision| revision.0);
        arrivals.revised.dedup_by_key(|revision| revision.0);
        arrivals.too_late.sort_unstable();
        arrivals.too_late.dedup();
        arrivals
    }
}

/// Gives a series' pending cases their outcomes, and the times that those are due. The pools have them at once, since
/// other series may be forecast before this one is.
fn observe_cases(
    settings: &Settings,
    experts: &[String],
    (shared, common): (&mut SharedState, &mut Pools),
    find: impl Fn(i64, Event) -> Option<(f64, i64)>,
) {
    let (pools, delay) = (if settings.pools() { common } else { &mut shared.pools }, settings.delay);
    for model in &mut shared.models {
        for case in &mut model.history.pending {
            let (time, [event, _]) = (case.time, case.event);
            if model.key.kind == Kind::Classes {
                classes::observe(case, |class| find(time, [event, class]));
                continue;
            }
            let Some(found) = find(time, case.event).filter(|&found| found != (case.outcome, case.due))
            else {
                continue;
            };
            let replaces = (!case.outcome.is_nan()).then(|| case.usable_from(delay));
            let old = replaces.map(|due| Change { outcome: case.outcome, due, sign: -1.0, replaces });
            (case.outcome, case.due) = found;
            for change in old.into_iter().chain([Change {
                outcome: case.outcome,
                due: case.usable_from(delay),
                sign: 1.0,
                replaces,
            }]) {
                match model.key.kind {
                    Kind::Errors => {
                        let level = model.key.level.unwrap_or(settings.loss.level());
                        points::change(pools, (model.key, level), (experts, &model.experts), case, change);
                    }
                    Kind::Quantiles => quantiles::change(pools, delay, experts.len(), case, change),
                    Kind::Residuals => intervals::change(pools, experts.len(), case, change),
                    Kind::Widths | Kind::Classes => {}
                }
            }
        }
    }
}
