//! Where each learner in a state stands now.

use super::combiner_state::CombinerState;
use super::track::TrackState;
use crate::combine::driver::Driver;
use crate::combine::replay::Request;
use crate::combine::shared::Others;
use crate::panel::{Panel, Track};
use crate::{Delay, Result};

/// One track of a [`CombinerState`].
#[derive(Clone, Debug)]
pub struct TrackSummary<'a> {
    /// The name of its series.
    pub series: &'a str,
    /// As in [`Track`].
    pub horizon: i32,
    /// As in [`Track`].
    pub level: Option<f64>,
    /// Rounds issued.
    pub rounds: u64,
    /// The time of the latest.
    pub last_time: Option<i64>,
    /// Rounds whose outcome has arrived.
    pub scored: u64,
    /// The combined forecast's summed loss over those.
    pub loss: f64,
    /// The plain mean's summed loss over those.
    pub mean_loss: f64,
    /// The times of the rounds that wait for an outcome.
    pub waiting: Vec<i64>,
    /// For each of [`CombinerState::experts`], the weight that it would get if the latest forecasts were made again now.
    pub weights: Vec<f64>,
    /// The offset that would be added.
    pub offset: f64,
}

/// A forecast that a state remembers.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Remembered<'a> {
    pub cutoff: i64,
    pub time: i64,
    pub combined: f64,
    /// NaN until it arrives.
    pub outcome: f64,
    /// As in [`Replay::bounds`](crate::combine::Replay::bounds), or empty.
    pub bounds: &'a [f64],
}

impl CombinerState {
    /// The recent forecasts of a series' track, oldest first.
    pub fn remembered(&self, series: &str, track: &Track) -> impl Iterator<Item = Remembered<'_>> {
        let kept = self
            .track_states(series)
            .iter()
            .find(|kept| (kept.horizon, kept.level) == (track.horizon, track.level));
        kept.into_iter().flat_map(|kept| &self.logs[kept.log as usize].entries).map(|issued| Remembered {
            cutoff: issued.cutoff,
            time: issued.time,
            combined: issued.combined,
            outcome: issued.outcome,
            bounds: issued.more.as_ref().map_or(&[], |more| &more.1),
        })
    }

    /// The tracks of one series, or of all.
    ///
    /// # Errors
    /// If the settings do not suit the number of experts.
    pub fn summaries(&self, only: Option<&str>) -> Result<Vec<TrackSummary<'_>>> {
        let chosen = self.series.iter().filter(|series| only.is_none_or(|name| name == series.name));
        let mut shared: Vec<_> = chosen.clone().map(|series| series.shared.clone()).collect();
        let mut states: Vec<(&str, &TrackState, u32)> = Vec::new();
        for (series, number) in chosen.zip(0..) {
            let first = states.len();
            states.extend(series.tracks.iter().map(|kept| (&*series.name, kept, number)));
            states[first..].sort_by_key(|(_, kept, _)| (kept.horizon, kept.level.map(f64::to_bits)));
        }
        let experts = self.experts();

        // One more round is played on copies of the models, after every outcome that has arrived.
        let mut values = vec![f64::NAN; states.len() * experts.len()];
        for ((_, TrackState { model, .. }, _), row) in
            states.iter().zip(values.chunks_mut(experts.len().max(1)))
        {
            if let Some(latest) = model.pending.last() {
                latest.lay_out(&model.experts, row);
            }
        }
        let track = |(index, &(_, kept, series)): (usize, &(&str, &TrackState, u32))| Track {
            rounds: index..index + 1,
            series,
            horizon: kept.horizon,
            level: kept.level,
        };
        let never = vec![i64::MAX; states.len()];
        let latest = vec![i64::MAX - 1; states.len()];
        // Each track has an event of its own, with one class.
        let events: Vec<_> =
            (0..states.len() as u64).map(|event| [event, 0]).take_while(|_| self.settings.classes).collect();
        let panel = Panel {
            experts,
            columns: &(0..experts.len()).collect::<Vec<_>>(),
            values: &values,
            stride: experts.len(),
            rows: &[],
            outcomes: &vec![f64::NAN; states.len()],
            times: &never,
            cutoffs: if self.settings().delay == Delay::Cutoff { &latest } else { &[] },
            events: &events,
            due: &never,
            tracks: &states.iter().enumerate().map(track).collect::<Vec<_>>(),
        };
        let mut models: Vec<_> = states.iter().map(|(_, kept, _)| kept.model.clone()).collect();
        let request = Request { weights: true, ..Request::default() };
        let next = Driver::new(self.settings(), experts)?.run(
            &panel,
            Some(&mut models),
            Others { pools: &mut self.pools.clone(), states: Some(&mut shared), exchange: None },
            request,
        )?;

        let summaries = states.into_iter().zip(next.weights.chunks(experts.len() + 1));
        Ok(summaries
            .map(|((series, kept, _), weights)| TrackSummary {
                series,
                horizon: kept.horizon,
                level: kept.level,
                rounds: kept.model.rounds,
                last_time: kept.last.map(|(_, time, _)| time),
                scored: kept.score.rounds as u64,
                loss: kept.score.combined,
                mean_loss: kept.score.mean,
                waiting: kept
                    .model
                    .pending
                    .iter()
                    .filter(|round| round.outcome.is_nan())
                    .map(|round| round.time)
                    .collect::<std::collections::BTreeSet<_>>()
                    .into_iter()
                    .collect(),
                weights: weights[..experts.len()].to_vec(),
                offset: if self.settings.classes { 0.0 } else { weights[experts.len()] },
            })
            .collect())
    }
}
