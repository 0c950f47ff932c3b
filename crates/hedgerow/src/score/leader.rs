//! The best model so far: in each series, the expert with the least loss over all horizons whose outcomes were known.
//!
//! An expert that sleeps is judged by its loss over the combination's on its own rounds. Ties keep the leader.

use super::job::Scoring;
use crate::panel::{ABSENT, Track};
use crate::simd::*;
use crate::{Delay, Loss};

/// A moment, a round and its track.
type Timed = (i64, u32, u32);

/// Works on whole rows of the panel, which saves gathering the experts.
#[derive(Default)]
pub(super) struct Leader {
    memory: Buffer,
    issued: Vec<Timed>,
    known: Vec<Timed>,
}

impl Leader {
    /// Writes the leader's forecasts for `tracks`, counting rounds from `first`. They are NaN until it has a record.
    pub fn follow(&mut self, scoring: &Scoring, tracks: &[&Track], first: usize, forecasts: &mut [f64]) {
        let (panel, Self { memory, issued, known }) = (&scoring.panel, self);
        let blocks = panel.stride.div_ceil(LANES);
        memory.reset(2 * blocks);
        // A loss of NaN keeps a column out for good.
        let own = memory[..blocks].as_flattened_mut();
        own.fill(f64::NAN);
        panel.columns.iter().filter(|&&column| column != ABSENT).for_each(|&column| own[column] = 0.0);
        for column in scoring.junk.of(tracks[0].series).map(|expert| panel.columns[expert]) {
            own.get_mut(column).into_iter().for_each(|own| *own = f64::NAN);
        }
        let moments = |track: &Track, round: usize| match scoring.delay {
            Delay::Horizon(horizon) => {
                let step = (round - track.rounds.start) as i64;
                (step, step + i64::from(horizon))
            }
            Delay::Cutoff => {
                (panel.cutoffs[round], panel.due[round].max(panel.cutoffs[round].saturating_add(1)))
            }
        };
        issued.clear();
        known.clear();
        // The usual case needs no sorting, and gets a loop of its own.
        let in_step = match (tracks, scoring.delay, scoring.loss) {
            ([Track { level: None, rounds, .. }], Delay::Horizon(horizon), Loss::Square) => {
                Some((horizon as usize, rounds.clone()))
            }
            _ => None,
        };
        for (track, number) in tracks.iter().zip(0..).filter(|_| in_step.is_none()) {
            for round in track.rounds.clone() {
                let (cutoff, due) = moments(track, round);
                issued.push((cutoff, round as u32, number));
                known.push((due, round as u32, number));
            }
        }
        issued.sort_by_key(|own| own.0);
        known.sort_by_key(|own| own.0);
        let ([losses, beside], _) = fields_mut(memory, blocks);
        let mut standing = Standing { scoring, losses, beside, leader: None, is_stale: false };
        with_lanes!(InstructionSet::default(), Packing::Experts, panel.stride, lanes => {
            if let Some((horizon, rounds)) = in_step {
                for round in rounds.clone() {
                    prefetch(panel.values, (round + 2 * LANES) * panel.stride);
                    if round >= rounds.start + horizon {
                        standing.learn(lanes, round - horizon, Loss::Square);
                    }
                    forecasts[round - first] = standing.forecast(lanes, round);
                }
            }
            let mut learned = 0;
            for &(cutoff, round, _) in &*issued {
                while let Some(&(_, round, track)) = known.get(learned).filter(|own| own.0 <= cutoff) {
                    standing.learn(lanes, round as usize, tracks[track as usize].level.map_or(scoring.loss, Loss::Pinball));
                    learned += 1;
                }
                forecasts[round as usize - first] = standing.forecast(lanes, round as usize);
            }
        });
    }
}

/// Each column's summed loss, and the combination's beside it on the same rounds.
struct Standing<'a> {
    scoring: &'a Scoring<'a>,
    losses: &'a mut [Block],
    beside: &'a mut [Block],
    leader: Option<usize>,
    is_stale: bool,
}

impl Standing<'_> {
    #[inline(always)]
    fn learn<S: Simd>(&mut self, lanes: Lanes<S>, round: usize, loss: Loss) {
        let (panel, combined) = (&self.scoring.panel, self.scoring.combined[round]);
        let outcome = panel.outcomes[round];
        if (outcome + combined).is_nan() {
            return;
        }
        // The least amount marks an expert as seen, even if the combination was exact.
        let combined = lanes.splat(loss.of(combined, outcome) + 1e-150);
        let row = &panel.values[panel.row_number(round) * panel.stride..];
        for (k, (total, beside)) in self.losses.iter_mut().zip(&mut *self.beside).enumerate() {
            // What lies beyond the row meets a total of NaN.
            let rest = &row[k * LANES..];
            let forecast = lanes.load(&rest.first_chunk().copied().unwrap_or_else(|| padded(rest)));
            // A custom loss must not be asked about that.
            let forecast = lanes.or(!lanes.load(total).is_nan(), forecast, f64::NAN);
            let own = loss.value(forecast, lanes.splat(outcome), lanes.splat(loss.level()));
            *total = (lanes.load(total) + lanes.keep(!forecast.is_nan(), own)).to_array();
            *beside = (lanes.load(beside) + lanes.keep(!forecast.is_nan(), combined)).to_array();
        }
        self.is_stale = true;
    }

    #[inline(always)]
    fn forecast<S: Simd>(&mut self, lanes: Lanes<S>, round: usize) -> f64 {
        if std::mem::take(&mut self.is_stale) && !self.losses.is_empty() {
            let mut is_overtaken = self.leader.is_none();
            let [loss, its_beside] = [&*self.losses, &*self.beside].map(
                #[inline(always)]
                |sums| sums.as_flattened()[self.leader.unwrap_or(0)],
            );
            for (other, beside) in self.losses.iter().zip(&*self.beside) {
                is_overtaken |=
                    (lanes.load(other) * its_beside).simd_lt(lanes.load(beside) * loss).any_true();
            }
            if is_overtaken {
                self.leader = self.best(&[]);
            }
        }
        let row = self.scoring.panel.row(round);
        match self.leader.map(
            #[inline(always)]
            |leader| row[leader],
        ) {
            Some(forecast) if forecast.is_nan() => self.best(row).map_or(f64::NAN, |column| row[column]),
            forecast => forecast.unwrap_or(f64::NAN),
        }
    }

    /// The best of those that do not sleep in `row`.
    fn best(&self, row: &[f64]) -> Option<usize> {
        let (losses, beside, mut best) =
            (self.losses.as_flattened(), self.beside.as_flattened(), (f64::INFINITY, ABSENT));
        for &column in self.scoring.panel.columns.iter().filter(|&&column| column != ABSENT) {
            let score = losses[column] / beside[column];
            let is_better = (score < best.0) & !row.get(column).is_some_and(|forecast| forecast.is_nan());
            best = std::hint::select_unpredictable(is_better, (score, column), best);
        }
        Some(best.1).filter(|&column| column != ABSENT)
    }
}
