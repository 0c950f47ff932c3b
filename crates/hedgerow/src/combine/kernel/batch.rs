//! Lays out one track with its experts in the lanes, or up to eight tracks side by side, and runs them.

use super::engine::Engine;
use super::gather::Gather;
use super::record::Recorder;
use super::time_loop::Work;
use super::track_run::TrackRun;
use crate::Result;
use crate::combine::method::{SCRATCH_FIELDS, StepContext};
use crate::combine::replay::{Note, Request};
use crate::combine::slots::expert_in;
use crate::panel::Panel;
use crate::simd::*;

/// Memory that one thread reuses from batch to batch.
#[derive(Clone, Default)]
pub(crate) struct Workspace {
    blocks: Buffer,
    columns: Vec<[usize; LANES]>,
}

/// Whether learners are faster side by side than each with its experts in the lanes, given each one's rounds and slots.
pub(crate) fn side_by_side(sizes: impl Iterator<Item = (usize, usize)>) -> bool {
    let add = |(filled, longest, most), (rounds, slots): (usize, usize)| {
        (filled + rounds, rounds.max(longest), slots.max(most))
    };
    let (filled, longest, most) = sizes.fold((0, 0, 0), add);
    filled >= 3 * longest && most <= 48
}

pub(crate) struct Batch<'a> {
    /// Per expert, in any scale.
    pub prior: &'a [f64],
    /// The level of the loss, for tracks that have none of their own.
    pub level: f64,
    pub panel: &'a Panel<'a>,
    pub request: Request<'a>,
    /// Whether the models are left ready for the next run.
    pub remembers: bool,
    pub notes: &'a mut Vec<Note>,
}

impl Batch<'_> {
    /// Runs tracks of one kind, which are sorted by length.
    pub fn run(&mut self, engine: &Engine, runs: &mut [TrackRun], workspace: &mut Workspace) -> Result<()> {
        let (panel, packing) = (self.panel, if runs.len() == 1 { Packing::Experts } else { Packing::Series });
        let slots = runs.iter().map(|run| run.plan.slots).max().unwrap_or(0).max(1);
        let place = |series| Place { packing, series, experts: slots };
        let schedule = runs[0].plan.schedule.clone();

        let (blocks, state_size) = (packing.blocks(slots), engine.state_shape.blocks(packing, slots));
        let round_size = engine.round_shape.blocks(packing, slots) + 1;
        let ring_length = schedule.longest_wait(runs[runs.len() - 1].rounds.len()).next_power_of_two();
        workspace
            .blocks
            .reset((2 + SCRATCH_FIELDS) * blocks + 2 * state_size + (ring_length + 1) * round_size);
        let ([prior, weights], mut memory) = fields_mut(&mut workspace.blocks, blocks);
        let scratch = memory.cut(SCRATCH_FIELDS * blocks);
        let ([state, saved_state], memory) = fields_mut(memory, state_size);
        let (spare, ring) = memory.split_at_mut(round_size);

        let mut level = [self.level; LANES];
        for (series, run) in runs.iter().enumerate() {
            for slot in 0..run.plan.slots {
                prior.as_flattened_mut()[packing.index(series, slot)] =
                    self.prior[expert_in(&run.plan.experts, slot)];
            }
            if let Some(own) = panel.tracks[run.track].level {
                place(series).set(&mut level, own);
            }
            if let Some(model) = &run.model {
                engine.state_shape.load(&model.state, model.slots as usize, state, place(series));
            }
        }
        runs.iter_mut().filter(|_| !self.remembers).for_each(|run| run.model = None);
        let work = Work {
            gather: Gather::new(
                panel,
                runs.iter().map(|run| (&run.plan.experts[..], run.plan.slots)),
                place(0),
                &mut workspace.columns,
            ),
            recorder: Recorder {
                panel,
                runs,
                place: place(0),
                round_shape: &engine.round_shape,
                notes: self.notes,
            },
            context: StepContext {
                prior,
                upcoming: &[],
                level,
                scratch,
                explain: self.request.weights,
                weights,
                offset: [0.0; LANES],
                screened: false,
                set_aside: 0,
                restarted: 0,
            },
            schedule: &schedule,
            monitor: self.request.monitor,
            state,
            saved_state,
            ring,
            spare,
        };
        engine.kernel.run(self.request.instruction_set, work)?;

        for (series, run) in runs.iter_mut().enumerate() {
            if let Some(model) = &mut run.model {
                engine.state_shape.store(state, place(series), run.plan.slots, &mut model.state);
                model.slots = run.plan.slots as u32;
                model.experts.clone_from(&run.plan.experts);
                model.rounds += run.rounds.len() as u64;
            }
        }
        Ok(())
    }
}
