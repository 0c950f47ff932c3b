//! The one driver: it runs each track, on vectors and threads, then lets tracks share, then runs the stages.

use super::kernel::{Batch, Engine, ModelState, Plan, TrackRun, Workspace, side_by_side};
use super::replay::{Note, Replay, Request, threads_for};
use super::shared::{Evidence, Others, lines_up, share};
use super::slots;
use super::stage::uncross;
use super::timing::Schedule;
use crate::loss::{check_forecast, check_outcome};
use crate::panel::{Panel, Track};
use crate::simd::LANES;
use crate::{Delay, Error, Loss, Result, Settings};
use rayon::prelude::*;

/// Tracks that one thread plans and sorts at a time.
const MOST_TRACKS_IN_A_TASK: usize = 512;

/// Forecasts every round of a panel from the outcomes known at the time, on the current rayon thread pool.
///
/// # Errors
/// If the settings are invalid, a value is out of range, or the monitor asks to stop.
///
/// # Panics
/// If the parts of the panel do not fit together as its fields describe.
pub fn replay(settings: &Settings, panel: &Panel, request: Request) -> Result<Replay> {
    Driver::new(settings, panel.experts)?.run(panel, None, Others::Nobody, request)
}

/// What the series in one part of a table add to the pools. The parts' sums are added up for [`replay_part`].
///
/// # Errors
/// As [`replay`].
pub fn evidence(settings: &Settings, panel: &Panel, request: Request) -> Result<Vec<Evidence>> {
    let mut evidence = Vec::new();
    Driver::new(settings, panel.experts)?.run(panel, None, Others::Asking(&mut evidence), request)?;
    Ok(evidence)
}

/// [`replay`] for some of a table's series, with the same bits. `evidence` is the whole table's, in order of time.
///
/// # Errors
/// As [`replay`].
pub fn replay_part(
    settings: &Settings,
    panel: &Panel,
    request: Request,
    evidence: &[Evidence],
) -> Result<Replay> {
    Driver::new(settings, panel.experts)?.run(panel, None, Others::Told(evidence), request)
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
        let quantile_engine =
            Engine::new(&Settings { loss: Loss::Pinball(0.5), ..settings.clone() }, experts.len()).ok();
        Ok(Self {
            engine: Engine::new(settings, experts.len())?,
            quantile_engine,
            settings: settings.clone(),
            prior,
        })
    }

    /// `models`, one per track, are continued and left ready for the next run. After an error they are spoiled.
    pub fn run(
        &self,
        panel: &Panel,
        mut models: Option<&mut [ModelState]>,
        others: Others,
        request: Request,
    ) -> Result<Replay> {
        self.check(panel)?;
        let (rounds, width) =
            (panel.outcomes.len(), if request.weights { panel.experts.len() + 1 } else { 0 });
        let mut replay =
            Replay { combined: vec![0.0; rounds], weights: vec![0.0; rounds * width], notes: Vec::new() };

        let threads = threads_for(panel);
        let task_size = match panel.tracks.len().div_ceil(threads) {
            share if share <= LANES || threads == 1 => share.clamp(1, MOST_TRACKS_IN_A_TASK),
            share => (share / 8).next_multiple_of(LANES).clamp(LANES, MOST_TRACKS_IN_A_TASK),
        };
        let (mut combined, mut weights, mut first_round) =
            (&mut replay.combined[..], &mut replay.weights[..], 0);
        let mut model_chunks = models.as_deref_mut().map(|models| models.chunks_mut(task_size));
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
        let run = |workspace: &mut Workspace, task| self.run_task(panel, task, request, workspace);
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

        if self.settings.shares() {
            share(&self.settings, &self.prior, panel, request, others, &mut replay)?;
        }
        uncross(panel, &mut replay);
        for (model, track) in models.into_iter().flatten().zip(panel.tracks) {
            let first = model.rounds - track.rounds.len() as u64;
            for pending in model.pending.iter_mut().rev().take_while(|pending| pending.number >= first) {
                let round = track.rounds.start + (pending.number - first) as usize;
                pending.reported = replay.combined[round];
            }
        }
        Ok(replay)
    }

    fn check(&self, panel: &Panel) -> Result<()> {
        let (loss, rounds) = (self.settings.loss, panel.outcomes.len());
        if self.settings.delay == Delay::Cutoff
            && (panel.cutoffs.len() != rounds || panel.due.len() != rounds)
        {
            return Err(Error::Input("these settings need a cutoff for every round".into()));
        }
        if self.quantile_engine.is_none() && panel.tracks.iter().any(|track| track.level.is_some()) {
            return Err(Error::Setting(format!(
                "{} cannot combine quantiles; choose another rule",
                self.settings.rule
            )));
        }
        if self.settings.pool && !lines_up(self.settings.delay, panel) {
            return Err(Error::Input(
                "pooling lines series up by time, so it needs a time for every round, rising within each track".into(),
            ));
        }
        for (round, &outcome) in panel.outcomes.iter().enumerate() {
            let refuse = |what, value: f64, fault| {
                Error::Input(format!(
                    "the {what} {value:?} (row {}, counted from 0) {fault}",
                    panel.row_number(round)
                ))
            };
            check_outcome(loss, outcome).map_err(|fault| refuse("outcome", outcome, fault))?;
            // The kernels check the size of forecasts as they go.
            if loss == Loss::Log {
                for forecast in panel.forecasts(round) {
                    check_forecast(loss, forecast).map_err(|fault| refuse("forecast", forecast, fault))?;
                }
            }
        }
        Ok(())
    }

    fn run_task(
        &self,
        panel: &Panel,
        task: Task,
        request: Request,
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
