//! The time loop, for one track with its experts in the lanes or for up to eight tracks side by side.

use super::learner::{Learner, Waiting, expert_in};
use super::method::{Desk, SCRATCH_FIELDS};
use super::panel::{Note, Panel, Request, Screened, cell};
use super::replay::Driver;
use super::schedule::{Cursor, Schedule, Source};
use crate::simd::*;
use crate::{Error, LARGEST_VALUE, Result};
use std::ops::Range;

/// Values to process between looks at the monitor.
const VALUES_PER_REPORT: usize = 1 << 19;

/// Eight tracks of this many values stay in a core's cache.
const MOST_VALUES_FETCHED_AHEAD: usize = 8000;

/// What was decided about a track before its run.
pub(super) struct Plan {
    pub schedule: Schedule,
    /// Rounds from earlier runs that this one learns. One that is set aside loses its outcome.
    pub carried: Vec<Waiting>,
    /// As [`Learner::experts`].
    pub experts: Vec<u32>,
    pub slots: usize,
}

/// A track with its plan, its memory and the place for its results.
pub(super) struct Lane<'a> {
    pub track: usize,
    pub is_quantile: bool,
    pub rounds: Range<usize>,
    pub plan: Plan,
    pub learner: Option<&'a mut Learner>,
    pub combined: &'a mut [f64],
    pub weights: &'a mut [f64],
}

impl Lane<'_> {
    /// Lanes of one kind can share a vector.
    pub fn kind(&self) -> (bool, &Schedule) {
        (self.is_quantile, &self.plan.schedule)
    }
}

/// Memory that one thread reuses from bundle to bundle.
#[derive(Clone, Default)]
pub(super) struct Workspace {
    blocks: Buffer,
    /// For each lane, the column of each slot.
    columns: Vec<usize>,
}

pub(super) struct Bundle<'a> {
    pub driver: &'a Driver,
    pub panel: &'a Panel<'a>,
    pub request: Request<'a>,
    pub notes: &'a mut Vec<Note>,
}

impl Bundle<'_> {
    /// Runs lanes of one kind.
    pub fn run(&mut self, lanes: &mut [Lane], workspace: &mut Workspace) -> Result<()> {
        match lanes {
            [_] => self.run_in::<1>(lanes, workspace),
            _ => self.run_in::<LANES>(lanes, workspace),
        }
    }

    fn run_in<const TRACKS: usize>(&mut self, lanes: &mut [Lane], workspace: &mut Workspace) -> Result<()> {
        let layout = if TRACKS == 1 { Layout::Experts } else { Layout::Series };
        let count = if TRACKS == 1 { 1 } else { lanes.len().min(LANES) };
        let lanes = &mut lanes[..count];
        let (panel, driver) = (self.panel, self.driver);
        let engine =
            driver.quantile_engine.as_ref().filter(|_| lanes[0].is_quantile).unwrap_or(&driver.engine);
        let slots = lanes.iter().map(|lane| lane.plan.slots).max().unwrap_or(0).max(1);
        let steps = lanes.iter().map(|lane| lane.rounds.len()).max().unwrap_or(0);
        let place = |series| Place { layout, series, experts: slots };
        let schedule = lanes[0].plan.schedule.clone();

        // Issued rounds wait in a ring, each followed by its outcome. Rounds are read in one step early:
        // a vector load stalls on scalar stores that are still in flight.
        let (blocks, state_size) = (layout.blocks(slots), engine.state_shape.blocks(layout, slots));
        let round_size = engine.round_shape.blocks(layout, slots);
        let ring_length = (schedule.longest_wait(steps) + 1).next_power_of_two();
        let ring_at = |step: usize| (step & (ring_length - 1)) * (round_size + 1)..;
        let Workspace { blocks: memory, columns } = workspace;
        memory.reset((3 + SCRATCH_FIELDS) * blocks + 2 * state_size + (ring_length + 1) * (round_size + 1));
        let ([prior, awake, weights], mut memory) = fields_mut(memory, blocks);
        let scratch = take_mut(&mut memory, SCRATCH_FIELDS * blocks);
        let ([state, saved_state], memory) = fields_mut(memory, state_size);
        let (spare_round, ring) = memory.split_at_mut(round_size + 1);
        for round in ring.chunks_exact_mut(round_size + 1) {
            round[..blocks].fill([f64::NAN; LANES]);
        }

        let mut level = [self.driver.settings.loss.level(); LANES];
        columns.clear();
        columns.resize(count * slots, super::ABSENT);
        for (series, lane) in lanes.iter().enumerate() {
            for slot in 0..lane.plan.slots {
                let expert = expert_in(&lane.plan.experts, slot);
                columns[series * slots + slot] = panel.columns[expert];
                prior.as_flattened_mut()[layout.index(series, slot)] = self.driver.prior[expert];
            }
            if let Some(own) = panel.tracks[lane.track].level {
                set_lane::<TRACKS>(&mut level, series, own);
            }
            if let Some(learner) = &lane.learner {
                engine.state_shape.load(&learner.state, learner.slots as usize, state, place(series));
            }
        }
        let adjacent = columns[0] < panel.stride
            && columns.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
        let alike = count == LANES && columns.chunks(slots).all(|own| own == &columns[..slots]);
        let read = |lanes: &[Lane], step: usize, round: &mut [Block]| {
            let (forecasts, rest) = round.split_at_mut(blocks);
            let outcome = &mut rest[round_size - blocks];
            // Lanes are sorted by length, so the first says whether all have this round.
            if alike && step < lanes[0].rounds.len() {
                let rounds: [usize; LANES] = std::array::from_fn(|series| lanes[series].rounds.start + step);
                let rows = rounds.map(|round| panel.row(round));
                *outcome = rounds.map(|round| panel.outcomes[round]);
                for (block, &column) in forecasts.iter_mut().zip(&columns[..slots]) {
                    *block = if column < panel.stride {
                        std::array::from_fn(|series| rows[series][column])
                    } else {
                        [f64::NAN; LANES]
                    };
                }
                return;
            }
            *outcome = [f64::NAN; LANES];
            for (series, lane) in lanes.iter().enumerate().filter(|(_, lane)| step < lane.rounds.len()) {
                let (row, columns) =
                    (panel.row(lane.rounds.start + step), &columns[series * slots..][..slots]);
                set_lane::<TRACKS>(outcome, series, panel.outcomes[lane.rounds.start + step]);
                if TRACKS > 1 {
                    forecasts
                        .iter_mut()
                        .zip(columns)
                        .for_each(|(block, &column)| block[series % LANES] = cell(row, column));
                } else if adjacent {
                    forecasts.as_flattened_mut()[..slots].copy_from_slice(&row[columns[0]..][..slots]);
                } else {
                    forecasts
                        .as_flattened_mut()
                        .iter_mut()
                        .zip(columns)
                        .for_each(|(to, &column)| *to = cell(row, column));
                }
            }
        };

        // Eight short tracks are eight streams that the processor cannot foresee. One sweep in order fetches them faster.
        if TRACKS > 1 && panel.rows.is_empty() && steps * panel.stride < MOST_VALUES_FETCHED_AHEAD {
            let tracks = lanes
                .iter()
                .map(|lane| &panel.values[lane.rounds.start * panel.stride..lane.rounds.end * panel.stride]);
            std::hint::black_box(
                tracks
                    .map(|values| values.iter().step_by(LANES).fold(0, |bits, value| bits ^ value.to_bits()))
                    .fold(0, |a, b| a ^ b),
            );
        }

        let mut desk = Desk {
            set: self.request.instruction_set,
            layout,
            experts: slots,
            prior,
            level,
            awake,
            scratch,
            explain: self.request.weights,
            weights,
            offset: [0.0; LANES],
            screened: false,
            set_aside: 0,
            restarted: 0,
        };
        let report_every = (VALUES_PER_REPORT / (state_size + blocks) / LANES).next_power_of_two();
        let mut cursor = Cursor::default();
        read(lanes, 0, &mut ring[ring_at(0)]);
        for step in 0..steps {
            while let Some(source) = schedule.next(&mut cursor, step) {
                let round = match source {
                    Source::Fresh(round) => &ring[ring_at(round)],
                    Source::Carried(index) => {
                        spare_round.fill([f64::NAN; LANES]);
                        for (series, lane) in lanes.iter().enumerate() {
                            let waiting = &lane.plan.carried[index];
                            engine.round_shape.load(
                                &waiting.round,
                                waiting.slots as usize,
                                spare_round,
                                place(series),
                            );
                            set_lane::<TRACKS>(&mut spare_round[round_size], series, waiting.outcome);
                        }
                        &*spare_round
                    }
                };
                let (issued, outcome) = (&round[round_size - 1], &round[round_size]);
                let mut idle = 0u64;
                for (series, lane) in lanes.iter().enumerate() {
                    let learns = step < lane.rounds.len()
                        && !(issued[series % LANES] + outcome[series % LANES]).is_nan();
                    idle |= u64::from(!learns) << series;
                }
                if idle == (1 << count) - 1 {
                    continue;
                }
                // Methods update every lane; the ones with nothing to learn are then put back.
                if idle != 0 {
                    saved_state.copy_from_slice(state);
                }
                engine.kernel.observe(&mut desk, state, &round[..round_size], outcome);
                for series in (0..count).filter(|_| idle != 0).filter(|series| idle >> series & 1 == 1) {
                    state
                        .iter_mut()
                        .zip(&*saved_state)
                        .for_each(|(block, saved)| block[series % LANES] = saved[series % LANES]);
                }
                if desk.set_aside | desk.restarted != 0 {
                    self.note_lesson(&mut desk, lanes, source, idle);
                }
            }

            if ring_length > 1 {
                read(lanes, step + 1, &mut ring[ring_at(step + 1)]);
            }
            let round = &mut ring[ring_at(step)][..round_size];
            if desk.explain {
                desk.weights.fill([0.0; LANES]);
            }
            if !engine.kernel.predict(&mut desk, state, round) {
                return Err(self.out_of_range(lanes, step));
            }
            for (series, lane) in lanes.iter_mut().enumerate() {
                if let Some(combined) = lane.combined.get_mut(step) {
                    *combined = round[round_size - 1][series % LANES];
                }
            }
            if desk.explain || desk.screened || lanes[0].learner.is_some() {
                for (series, lane) in
                    lanes.iter_mut().enumerate().filter(|(_, lane)| step < lane.rounds.len())
                {
                    self.record(&desk, lane, step, round, place(series));
                }
                desk.screened = false;
            }
            if ring_length == 1 {
                read(lanes, step + 1, ring);
            }
            if let Some(monitor) = self.request.monitor.filter(|_| (step + 1) & (report_every - 1) == 0) {
                monitor.advance((report_every * count) as u64);
                monitor.check()?;
            }
        }

        if let Some(monitor) = self.request.monitor {
            monitor.advance((steps % report_every * count) as u64);
        }
        for (series, lane) in lanes.iter_mut().enumerate() {
            if let Some(learner) = &mut lane.learner {
                engine.state_shape.store(state, place(series), lane.plan.slots, &mut learner.state);
                learner.slots = lane.plan.slots as u32;
                learner.experts.clone_from(&lane.plan.experts);
                learner.rounds += lane.rounds.len() as u64;
            }
        }
        Ok(())
    }

    /// Everything about an issued round that a plain replay has no use for.
    fn record(&mut self, desk: &Desk, lane: &mut Lane, step: usize, round: &[Block], place: Place) {
        let (panel, index, plan) = (self.panel, lane.rounds.start + step, &lane.plan);
        let (issued, (cutoff, time)) = (lane.combined[step], panel.key(index));
        let slots = (0..plan.slots)
            .map(|slot| (expert_in(&plan.experts, slot), place.layout.index(place.series, slot)));
        if desk.explain {
            let width = panel.experts.len() + 1;
            let weights = &mut lane.weights[step * width..][..width];
            slots.clone().for_each(|(expert, at)| weights[expert] = desk.weights.as_flattened()[at]);
            weights[width - 1] = desk.offset[place.series] + 0.0;
            if issued.is_nan() {
                weights.fill(f64::NAN);
            }
        }
        for (expert, at) in slots.filter(|_| desk.screened) {
            if round.as_flattened()[at].is_nan() && !cell(panel.row(index), panel.columns[expert]).is_nan() {
                self.notes.push(Note {
                    track: lane.track,
                    round: Some(index),
                    time,
                    screened: Screened::Forecast(expert),
                });
            }
        }
        let Some(learner) = lane.learner.as_mut().filter(|_| !issued.is_nan()) else { return };
        let (outcome, due) = (panel.outcomes[index], panel.due.get(index).copied().unwrap_or(time));
        let known = due <= panel.key(lane.rounds.end - 1).0;
        if outcome.is_nan() || !plan.schedule.falls_due(step, lane.rounds.len(), known) {
            let mut snapshot = Vec::new();
            self.driver.engine.round_shape.store(round, place, plan.slots, &mut snapshot);
            learner.waiting.push(Waiting {
                number: learner.rounds + step as u64,
                cutoff,
                time,
                due,
                outcome,
                pooled: issued,
                reported: issued,
                slots: plan.slots as u32,
                round: snapshot,
            });
        }
    }

    #[cold]
    fn note_lesson(&mut self, desk: &mut Desk, lanes: &mut [Lane], source: Source, idle: u64) {
        let flags = [(&mut desk.set_aside, Screened::Outcome), (&mut desk.restarted, Screened::Restart)];
        for (bits, screened) in flags.map(|(bits, screened)| (std::mem::take(bits) & !idle, screened)) {
            for (_, lane) in lanes.iter_mut().enumerate().filter(|(series, _)| bits >> series & 1 == 1) {
                let (round, time) = match source {
                    Source::Fresh(step) => {
                        (Some(lane.rounds.start + step), self.panel.key(lane.rounds.start + step).1)
                    }
                    Source::Carried(index) => {
                        lane.plan.carried[index].outcome = f64::NAN;
                        (None, lane.plan.carried[index].time)
                    }
                };
                self.notes.push(Note { track: lane.track, round, time, screened });
            }
        }
    }

    #[cold]
    fn out_of_range(&self, lanes: &[Lane], step: usize) -> Error {
        let rounds = lanes.iter().filter_map(|lane| lane.rounds.clone().nth(step));
        let mut forecasts =
            rounds.flat_map(|round| self.panel.forecasts(round).enumerate().map(move |found| (round, found)));
        let (round, (expert, value)) =
            forecasts.find(|(_, (_, value))| value.abs() > LARGEST_VALUE).unwrap_or_default();
        Error::Forecast { row: self.panel.row_number(round), expert, value }
    }
}

/// Sets a value that belongs to a series.
#[inline(always)]
fn set_lane<const TRACKS: usize>(block: &mut Block, series: usize, value: f64) {
    if TRACKS == 1 { *block = [value; LANES] } else { block[series % LANES] = value }
}
