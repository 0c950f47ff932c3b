//! The one driver: it runs each track, on vectors and threads, then lets tracks share, then runs the stages.

use super::kernel::{Batch, Engine, ModelState, Plan, TrackRun, Workspace, side_by_side};
use super::replay::{Note, Replay, Request, threads_for};
use super::shared::by_series::{Common, lines_up};
use super::shared::{Evidence, Exchange, Others, Pools, classes, points, quantiles};
use super::slots;
use super::stage::{intervals, uncross};
use super::timing::Schedule;
use crate::panel::{Panel, Track};
use crate::simd::LANES;
use crate::{Delay, Error, Result, Rule, Settings};
use rayon::prelude::*;

/// Tracks that one thread plans and sorts at a time.
const MOST_TRACKS_IN_A_TASK: usize = 512;

/// Forecasts every round of a panel from the outcomes known at the time, on the current rayon thread pool.
///
/// # Errors
/// If the settings are invalid, the panel fails [`Panel::check`], a value is out of range, or the monitor asks to stop.
pub fn replay(settings: &Settings, panel: &Panel, request: Request) -> Result<Replay> {
    panel.check()?;
    let others = Others { pools: &mut Pools::default(), states: None, remembers: false, exchange: None };
    Driver::new(settings, panel.experts)?.run(panel, None, others, request)
}

/// [`replay`] for some of a table's series. `told` is the whole table's evidence from the passes before `pass`, in order
/// of time, and this part's for that pass is returned. From pass 2 on, the forecasts have the bits of the whole.
///
/// # Errors
/// As [`replay`].
pub fn replay_part(
    settings: &Settings,
    panel: &Panel,
    pass: u8,
    told: &[Evidence],
) -> Result<(Replay, Vec<Evidence>)> {
    panel.check()?;
    let mut exchange = Exchange { told, passes: pass..pass.saturating_add(1), asked: Vec::new() };
    let others = Others {
        pools: &mut Pools::default(),
        states: None,
        remembers: false,
        exchange: Some(&mut exchange),
    };
    Ok((Driver::new(settings, panel.experts)?.run(panel, None, others, Request::default())?, exchange.asked))
}

pub(super) struct Driver {
    pub settings: Settings,
    pub engine: Engine,
    /// The same method under pinball loss, if it can take that.
    pub quantile_engine: Option<Engine>,
    /// Per expert, in any scale.
    pub prior: Vec<f64>,
}

/// A run of tracks for one thread.
struct Task<'a> {
    first_track: usize,
    tracks: &'a [Track],
    models: Option<&'a mut [ModelState]>,
    first_round: usize,
    combined: &'a mut [f64],
    weights: &'a mut [f64],
}

impl Driver {
    pub fn new(settings: &Settings, experts: &[String]) -> Result<Self> {
        let prior = experts.iter().map(|name| settings.prior_of(name)).collect();
        let (engine, quantile_engine) = Engine::pair(settings, experts.len())?;
        Ok(Self { engine, quantile_engine, settings: settings.clone(), prior })
    }

    /// `models`, one per track, are continued, and left ready for the next run if `others` ask for that. After an error they are spoiled.
    pub fn run(
        &self,
        panel: &Panel,
        models: Option<&mut [ModelState]>,
        others: Others,
        request: Request,
    ) -> Result<Replay> {
        self.check(panel)?;
        // Only rising times can say that an outcome came late.
        let has_due = panel.due.is_empty() || lines_up(self.settings.delay, panel);
        let panel = &Panel { due: if has_due { panel.due } else { &[] }, ..*panel };
        let (rounds, width) =
            (panel.outcomes.len(), if request.weights { panel.experts.len() + 1 } else { 0 });
        let mut replay =
            Replay { combined: vec![0.0; rounds], weights: vec![0.0; rounds * width], ..Replay::default() };

        let threads = threads_for(panel);
        let task_size = match panel.tracks.len().div_ceil(threads) {
            share if share <= LANES || threads == 1 => share.clamp(1, MOST_TRACKS_IN_A_TASK),
            share => (share / 8).next_multiple_of(LANES).clamp(LANES, MOST_TRACKS_IN_A_TASK),
        };
        let (mut combined, mut weights, mut first_round) =
            (&mut replay.combined[..], &mut replay.weights[..], 0);
        let mut model_chunks = models.map(|models| models.chunks_mut(task_size));
        let tasks = panel.tracks.chunks(task_size).enumerate().map(|(index, tracks)| {
            let length = tracks[tracks.len() - 1].rounds.end - first_round;
            first_round += length;
            Task {
                first_track: index * task_size,
                tracks,
                models: model_chunks.as_mut().and_then(Iterator::next),
                first_round: first_round - length,
                combined: cut(&mut combined, 0, length),
                weights: cut(&mut weights, 0, length * width),
            }
        });
        let remembers = others.remembers;
        let run =
            |workspace: &mut Workspace, task| self.run_task(panel, task, (request, remembers), workspace);
        let results: Result<Vec<_>> = if threads == 1 {
            let mut workspace = Workspace::default();
            tasks.map(|task| run(&mut workspace, task)).collect()
        } else {
            tasks
                .collect::<Vec<_>>()
                .into_par_iter()
                .with_max_len(1)
                .map_init(Workspace::default, run)
                .collect()
        };
        replay.notes = results?.concat();
        replay.notes.sort_by_key(|note| note.track);

        self.revise(panel, others, request, &mut replay)?;
        Ok(replay)
    }

    /// Lets the tracks share, and then runs the stages.
    fn revise(&self, panel: &Panel, mut others: Others, request: Request, replay: &mut Replay) -> Result<()> {
        let (settings, has_quantiles) =
            (&self.settings, panel.tracks.iter().any(|track| track.level.is_some()));
        if !settings.shares() && !settings.classes && settings.levels.is_empty() {
            uncross(panel, replay);
            return Ok(());
        }
        // Without times, each series counts its own rounds and learns alone.
        let (lined_up, mut steps) = (lines_up(settings.delay, panel), Vec::new());
        if !lined_up {
            steps.resize(panel.outcomes.len(), 0);
            panel.tracks.iter().for_each(|track| {
                steps[track.rounds.clone()].iter_mut().zip(0..).for_each(|(time, step)| *time = step)
            });
        }
        let times = [&steps[..], panel.times, panel.due]
            .into_iter()
            .find(|times| !times.is_empty())
            .unwrap_or_default();
        let (pooled, remembers) = (settings.pools() && lined_up, others.remembers);
        let common = Common {
            settings,
            prior: &self.prior,
            panel: &Panel { times, ..*panel },
            request,
            pooled,
            remembers,
        };
        if settings.classes {
            return classes::share(common, &mut others, replay);
        }
        if settings.shares() {
            points::share(common, &mut others, replay)?;
        }
        if has_quantiles && settings.rule == Rule::Auto {
            quantiles::share(common, &mut others, replay)?;
        } else if has_quantiles {
            uncross(common.panel, replay);
        } else if !settings.levels.is_empty() {
            intervals::add_intervals(common, &mut others, replay)?;
        }
        Ok(())
    }

    pub fn check(&self, panel: &Panel) -> Result<()> {
        let (has_limits, rounds) = (self.settings.has_limits(), panel.outcomes.len());
        if self.settings.delay == Delay::Cutoff
            && (panel.cutoffs.len() != rounds || panel.due.len() != rounds)
        {
            return Err(Error::Input("these settings need a cutoff for every round".into()));
        }
        if (self.settings.classes || !panel.events.is_empty())
            && (self.settings.delay != Delay::Cutoff || panel.events.len() != rounds)
        {
            return Err(Error::Input("events and classes need cutoffs, and an event for every round".into()));
        }
        let points_only = self.settings.classes || !self.settings.levels.is_empty();
        if points_only && panel.tracks.iter().any(|track| track.level.is_some()) {
            return Err(Error::Setting(
                "these forecasts have quantiles of their own; leave out `levels` and `classes`".into(),
            ));
        }
        if self.quantile_engine.is_none() && panel.tracks.iter().any(|track| track.level.is_some()) {
            return Err(Error::Setting(match self.settings.limits() {
                Some(_) => "quantiles take no `tuning` with a range; leave it out".into(),
                None => format!("{} cannot combine quantiles; choose another rule", self.settings.rule),
            }));
        }
        if self.settings.pool && !lines_up(self.settings.delay, panel) {
            return Err(Error::Input(
                "pooling lines series up by time, so it needs a time for every round, rising within each track".into(),
            ));
        }
        let is_too_large = |any, outcome: &f64| any | (outcome.abs() > crate::LARGEST_VALUE);
        if !self.settings.limits_outcomes() && !panel.outcomes.iter().fold(false, is_too_large) {
            return Ok(());
        }
        for (round, &outcome) in panel.outcomes.iter().enumerate() {
            let refuse = |what, value: f64, fault| {
                Error::Input(format!(
                    "the {what} {value:?} (row {}, counted from 0) {fault}",
                    panel.row_number(round)
                ))
            };
            self.settings.check_outcome(outcome).map_err(|fault| refuse("outcome", outcome, fault))?;
            // The kernels check the size of forecasts as they go.
            if has_limits {
                for forecast in panel.forecasts(round) {
                    self.settings
                        .check_forecast(forecast)
                        .map_err(|fault| refuse("forecast", forecast, fault))?;
                }
            }
        }
        Ok(())
    }

    fn run_task(
        &self,
        panel: &Panel,
        task: Task,
        (request, remembers): (Request, bool),
        workspace: &mut Workspace,
    ) -> Result<Vec<Note>> {
        let Task { first_track, tracks, models, mut first_round, mut combined, mut weights } = task;
        let width = if request.weights { panel.experts.len() + 1 } else { 0 };
        let mut models = models.into_iter().flatten();
        let mut runs = Vec::with_capacity(tracks.len());
        for (index, track) in tracks.iter().enumerate() {
            let (mut model, rounds) = (models.next(), track.rounds.clone());
            let skipped = rounds.start - std::mem::replace(&mut first_round, rounds.end);
            runs.push(TrackRun {
                track: first_track + index,
                is_quantile: track.level.is_some(),
                plan: self.plan(panel, track, model.as_deref_mut()),
                model,
                combined: cut(&mut combined, skipped, rounds.len()),
                weights: cut(&mut weights, skipped * width, rounds.len() * width),
                rounds,
            });
        }
        runs.sort_by(|a, b| (a.kind(), a.rounds.len()).cmp(&(b.kind(), b.rounds.len())));

        let mut notes = Vec::new();
        let mut batch = Batch {
            prior: &self.prior,
            level: self.settings.loss.level(),
            panel,
            request,
            remembers,
            notes: &mut notes,
        };
        // `==` would call memcmp, which is slow on the dangling pointers of empty vectors.
        for alike in runs.chunk_by_mut(|a, b| a.kind().cmp(&b.kind()).is_eq()) {
            let engine =
                self.quantile_engine.as_ref().filter(|_| alike[0].is_quantile).unwrap_or(&self.engine);
            for runs in alike.chunks_mut(LANES) {
                request.monitor.map_or(Ok(()), crate::Monitor::check)?;
                let together = side_by_side(runs.iter().map(|run| (run.rounds.len(), run.plan.slots)));
                for runs in runs.chunks_mut(if together { LANES } else { 1 }) {
                    batch.run(engine, runs, workspace)?;
                }
            }
        }
        Ok(notes)
    }

    fn plan(&self, panel: &Panel, track: &Track, model: Option<&mut ModelState>) -> Plan {
        let mut experts = model.as_ref().map(|model| model.experts.clone()).unwrap_or_default();
        let (schedule, carried) = match model {
            Some(model) => {
                Schedule::resume(self.settings.delay, panel, track, model.rounds, &mut model.pending)
            }
            None => (Schedule::new(self.settings.delay, panel, track), Vec::new()),
        };
        if !self.engine.own_slots {
            return Plan { schedule, carried, experts, slots: panel.experts.len() };
        }
        slots::admit(panel, track.rounds.clone(), &mut experts);
        Plan { schedule, carried, slots: experts.len(), experts }
    }
}

/// Skips `skipped` values and cuts the next `length` off the front.
fn cut<'a>(values: &mut &'a mut [f64], skipped: usize, length: usize) -> &'a mut [f64] {
    let (front, rest) = std::mem::take(values)[skipped..].split_at_mut(length);
    *values = rest;
    front
}
