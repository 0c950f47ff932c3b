//! The time loop. It is compiled for each method, packing and instruction set.

use super::gather::{Gather, NO_ROUND};
use super::record::Recorder;
use crate::combine::method::{Feedback, Method, StepContext, round_extent};
use crate::combine::timing::{DueRound, Schedule, ScheduleCursor};
use crate::panel::Panel;
use crate::simd::*;
use crate::store::v2::Parts;
use crate::{Monitor, Result};

/// Blocks to process between looks at the monitor.
const BLOCKS_PER_REPORT: usize = 1 << 16;

/// What a run of one track, or of up to eight side by side, works on.
pub(crate) struct Work<'a, 'b> {
    pub recorder: Recorder<'a, 'b>,
    pub gather: Gather<'a>,
    pub context: StepContext<'a>,
    pub schedule: &'a Schedule,
    pub monitor: Option<&'a Monitor>,
    pub state: &'a mut [Block],
    pub saved_state: &'a mut [Block],
    /// Issued rounds wait here. Each is the forecasts, the memo, the combined forecast and the outcome.
    /// Their number is a power of two.
    pub ring: &'a mut [Block],
    /// Room for one more round.
    pub spare: &'a mut [Block],
}

/// A method, with the instruction set and packing still to be chosen.
pub(crate) trait Kernel: Send + Sync {
    fn run(&self, set: InstructionSet, work: Work) -> Result<()>;

    /// The named parts of the state and of a round.
    fn parts(&self) -> [Parts; 2];
}

impl<M: Method> Kernel for M {
    fn parts(&self) -> [Parts; 2] {
        [Parts::of(M::VERSION, self.state_extent()), Parts::of(M::VERSION, round_extent(self))]
    }

    fn run(&self, set: InstructionSet, work: Work) -> Result<()> {
        let Place { packing, experts, .. } = work.recorder.place;
        match packing {
            Packing::Series => with_lanes!(set, Packing::Series, experts, lanes => play(self, lanes, work)),
            Packing::Experts => with_lanes!(set, Packing::Experts, experts, lanes => play(self, lanes, work)),
        }
    }
}

#[inline(always)]
fn play<M: Method, S: Simd>(method: &M, lanes: Lanes<S>, work: Work) -> Result<()> {
    let Work { mut recorder, gather, mut context, schedule, monitor, state, saved_state, ring, spare } = work;
    let (tracks, size) =
        (if lanes.packing == Packing::Experts { 1 } else { recorder.runs.len() }, spare.len());
    // A spare lane has no length. A track may have one of 0, and its state must still be kept.
    let (mut lengths, ring_mask) = ([-1.0; LANES], ring.len() / size - 1);
    let [mut starts, mut ends] = [[0; LANES]; 2];
    for (series, run) in recorder.runs.iter().enumerate() {
        (starts[series], ends[series]) = (run.rounds.start, run.rounds.end);
        Place { series, ..recorder.place }.set(&mut lengths, run.rounds.len() as f64);
    }
    let (lengths, level) = (lanes.load(&lengths), lanes.load(&context.level));
    let (steps, recorded) =
        (recorder.runs[tracks - 1].rounds.len(), context.explain || recorder.runs[0].model.is_some());
    let shortest = if tracks == LANES { ends[0] - starts[0] } else { 0 };
    let report_every = (BLOCKS_PER_REPORT / (state.len() + size)).next_power_of_two();
    let (mut cursor, mut latest) = (ScheduleCursor::default(), lanes.splat(0.0));

    for step in 0..steps {
        while let Some(source) = schedule.next(&mut cursor, step) {
            let round = match source {
                DueRound::Fresh(round) => &ring[(round & ring_mask) * size..][..size],
                DueRound::Carried(index) => {
                    seldom();
                    recorder.recall(index, spare);
                    &*spare
                }
            };
            let ([forecasts], [memo @ .., issued, outcome]) = fields(round, lanes.blocks) else { continue };
            // Each round waits for the one before it, so that one's forecast does not go through memory.
            let issued =
                if source == DueRound::Fresh(step.wrapping_sub(1)) { latest } else { lanes.load(issued) };
            let outcome = lanes.load(outcome);
            let learns = !(issued + outcome).is_nan() & lengths.simd_gt(step as f64);
            if !learns.any_true() {
                continue;
            }
            // Methods update every lane; the ones with nothing to learn are then put back.
            let some_idle = lanes.packing == Packing::Series && (!learns & lengths.simd_ge(0.0)).any_true();
            if some_idle {
                seldom();
                saved_state.copy_from_slice(state);
            }
            method.observe(lanes, &mut context, state, Feedback { forecasts, memo, issued, outcome, level });
            if some_idle {
                for (block, saved) in state.iter_mut().zip(&*saved_state) {
                    *block = learns.select(lanes.load(block), lanes.load(saved)).to_array();
                }
            }
            if context.set_aside | context.restarted != 0 {
                recorder.note_screened(&mut context, source, learns.to_bitmask());
            }
        }

        let round = &mut ring[(step & ring_mask) * size..][..size];
        let ([forecasts], [memo @ .., issued, outcome]) = fields_mut(round, lanes.blocks) else { continue };
        let round_in = std::convert::identity(
            #[inline(always)]
            |lane: usize| {
                if lanes.packing == Packing::Experts || step < shortest || starts[lane] + step < ends[lane] {
                    starts[lane] + step
                } else {
                    NO_ROUND
                }
            },
        );
        let (outcomes, too_large) = gather.read(lanes, (round_in, step < shortest), forecasts);
        if too_large {
            return Err(recorder.out_of_range(step));
        }
        context.upcoming = upcoming(gather.panel, lanes.packing, (starts[0], ends[LANES - 1]), step);
        if context.explain {
            context.weights.fill([0.0; LANES]);
        }
        latest = method.predict(lanes, &mut context, state, forecasts, memo);
        *issued = latest.to_array();
        *outcome = outcomes.to_array();
        for (run, &issued) in recorder.runs[..tracks].iter_mut().zip(&*issued) {
            if let Some(combined) = run.combined.get_mut(step) {
                // Adding zero turns −0 into 0; which of the two a minimum returns depends on the packing.
                *combined = issued + 0.0;
            }
        }
        if recorded || context.screened {
            seldom();
            recorder.record(&context, step, round);
            context.screened = false;
        }
        if let Some(monitor) = monitor.filter(|_| (step + 1) & (report_every - 1) == 0) {
            seldom();
            monitor.advance((report_every * tracks) as u64);
            monitor.check()?;
        }
    }
    if let Some(monitor) = monitor {
        monitor.advance((steps % report_every * tracks) as u64);
    }
    Ok(())
}

/// Values that will be read after this step's: the next row, or a share of the tracks that follow these.
/// It is a guess, for [`fetching`].
#[inline(always)]
fn upcoming<'a>(panel: &Panel<'a>, packing: Packing, (first, end): (usize, usize), step: usize) -> &'a [f64] {
    let Panel { values, stride, .. } = *panel;
    let start = match packing {
        Packing::Experts => panel.row_number(first + step) + 1,
        Packing::Series => end + step * LANES,
    };
    // A method fetches a line for each expert, and a row also holds the outcome.
    if packing == Packing::Series {
        prefetch(values, start * stride + stride.saturating_sub(1) * LANES);
    }
    values.get(start * stride..).unwrap_or_default()
}
