//! Everything that the time loop does apart from learning and forecasting. None of it is vectorised.

use super::track_run::TrackRun;
use crate::combine::method::StepContext;
use crate::combine::replay::{Note, Screened};
use crate::combine::slots::expert_in;
use crate::combine::timing::{DueRound, PendingRound};
use crate::panel::{Panel, cell};
use crate::simd::*;
use crate::{Error, LARGEST_VALUE};

pub(crate) struct Recorder<'a, 'b> {
    pub panel: &'a Panel<'a>,
    pub runs: &'a mut [TrackRun<'b>],
    /// That of the first track.
    pub place: Place,
    pub round_shape: &'a Shape,
    pub notes: &'a mut Vec<Note>,
}

impl Recorder<'_, '_> {
    /// Fills in a round that an earlier run issued, and then its outcome.
    pub fn recall(&self, index: usize, round: &mut [Block]) {
        round.fill([f64::NAN; LANES]);
        for (series, run) in self.runs.iter().enumerate() {
            let (pending, place) = (&run.plan.carried[index], Place { series, ..self.place });
            self.round_shape.load(&pending.round, pending.slots as usize, round, place);
            place.set(&mut round[round.len() - 1], pending.outcome);
        }
    }

    /// Keeps whatever a plain replay has no use for, of a round that was just issued.
    pub fn record(&mut self, context: &StepContext, step: usize, round: &[Block]) {
        for series in 0..self.runs.len() {
            if step < self.runs[series].rounds.len() {
                self.record_track(context, step, round, Place { series, ..self.place });
            }
        }
    }

    fn record_track(&mut self, context: &StepContext, step: usize, round: &[Block], place: Place) {
        let run = &mut self.runs[place.series];
        let (panel, index, plan) = (self.panel, run.rounds.start + step, &run.plan);
        let (issued, (cutoff, time)) = (run.combined[step], panel.key(index));
        let slots = (0..plan.slots)
            .map(|slot| (expert_in(&plan.experts, slot), place.packing.index(place.series, slot)));
        if context.explain {
            let width = panel.experts.len() + 1;
            let weights = &mut run.weights[step * width..][..width];
            slots.clone().for_each(|(expert, at)| weights[expert] = context.weights.as_flattened()[at]);
            weights[width - 1] = context.offset[place.series] + 0.0;
            if issued.is_nan() {
                weights.fill(f64::NAN);
            }
        }
        for (expert, at) in slots.filter(|_| context.screened) {
            if round.as_flattened()[at].is_nan() && !cell(panel.row(index), panel.columns[expert]).is_nan() {
                self.notes.push(Note {
                    track: run.track,
                    round: Some(index),
                    time,
                    screened: Screened::Forecast(expert),
                });
            }
        }
        let Some(model) = run.model.as_mut().filter(|_| !issued.is_nan()) else { return };
        let (outcome, due) = (panel.outcomes[index], panel.due.get(index).copied().unwrap_or(time));
        if outcome.is_nan() || !plan.schedule.falls_due(panel, run.rounds.clone(), step) {
            let mut snapshot = Vec::new();
            self.round_shape.store(round, place, plan.slots, &mut snapshot);
            model.pending.push(PendingRound {
                number: model.rounds + step as u64,
                cutoff,
                time,
                event: panel.event(index),
                due,
                outcome,
                slots: plan.slots as u32,
                round: snapshot,
            });
        }
    }

    #[cold]
    pub fn note_screened(&mut self, context: &mut StepContext, source: DueRound, learned: u64) {
        let flags =
            [(&mut context.set_aside, Screened::Outcome), (&mut context.restarted, Screened::Restart)];
        for (bits, screened) in flags.map(|(bits, screened)| (std::mem::take(bits) & learned, screened)) {
            for (_, run) in self.runs.iter_mut().enumerate().filter(|(series, _)| bits >> series & 1 == 1) {
                let (round, time) = match source {
                    DueRound::Fresh(step) => {
                        (Some(run.rounds.start + step), self.panel.key(run.rounds.start + step).1)
                    }
                    DueRound::Carried(index) => {
                        run.plan.carried[index].outcome = f64::NAN;
                        (None, run.plan.carried[index].time)
                    }
                };
                self.notes.push(Note { track: run.track, round, time, screened });
            }
        }
    }

    #[cold]
    pub fn out_of_range(&self, step: usize) -> Error {
        let rounds = self.runs.iter().filter_map(|run| run.rounds.clone().nth(step));
        let mut forecasts =
            rounds.flat_map(|round| self.panel.forecasts(round).enumerate().map(move |found| (round, found)));
        let (round, (expert, value)) =
            forecasts.find(|(_, (_, value))| value.abs() > LARGEST_VALUE).unwrap_or_default();
        Error::Forecast { row: self.panel.row_number(round), expert, value }
    }
}
