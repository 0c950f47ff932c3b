//! Lets series learn from each other.
//!
//! For each horizon and level, one BOA learner weighs every series' own forecast against the experts, with the same
//! weights for all series. Regrets are divided by each series' recent loss, so scales do not matter. An outcome
//! reaches the pool when its own series learns it, and counts for rounds issued from then on.

use crate::Loss;
use crate::combine::kernel::{ModelState, Plan};
use crate::combine::replay::{Replay, Screened};
use crate::combine::timing::{DueRound, ScheduleCursor};
use crate::panel::Panel;
use crate::rule::{AnyRule, Boa, RuleState};
use crate::simd::{LANES, prefetch};
use foldhash::HashSet;
use rayon::prelude::*;

/// How a series' recent loss fades. It also bounds one round's scaled regret.
const SCALE_MEMORY: f64 = 0.9;
/// The prior of a series' own forecast, where each expert has 1.
const OWN_PRIOR: f64 = 8.0;
/// How many series ahead a round is asked for from memory.
const LOOK_AHEAD: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub horizon: i32,
    pub level: Option<f64>,
    /// The latest issue time seen. Earlier rounds must not use the pool, which knows their future.
    pub clock: i64,
    /// In order of first appearance. The series' own forecast comes before them.
    pub experts: Vec<u32>,
    pub state: Vec<f64>,
}

impl Pool {
    fn rule(&self) -> RuleState {
        let mut prior = vec![1.0; self.experts.len() + 1];
        prior[0] = OWN_PRIOR;
        RuleState::new(AnyRule::Boa(Boa { discount: 1.0 }), &prior)
    }

    pub fn is_whole(&self, experts: usize) -> bool {
        self.experts.iter().all(|&expert| (expert as usize) < experts)
            && self.rule().snapshot().len() == self.state.len()
    }
}

/// Replaces the series' own forecasts in `replay` with pooled ones.
pub(crate) fn run(
    loss: Loss,
    panel: &Panel,
    plans: &[Plan],
    mut models: Option<&mut [ModelState]>,
    pools: &mut Vec<Pool>,
    replay: &mut Replay,
) {
    let mut scales = vec![[0.0; 2]; plans.len()];
    for (scale, model) in scales.iter_mut().zip(models.iter().flat_map(|models| models.iter())) {
        *scale = model.scale;
    }
    let mut pass = Pass {
        loss,
        panel,
        plans,
        own: replay.combined.clone(),
        screened: replay.notes.iter().filter_map(|note| Some((note.round?, note.screened))).collect(),
        replay,
        scales,
        cursors: vec![(ScheduleCursor::default(), 0); plans.len()],
        forecasts: vec![f64::NAN; panel.experts.len()],
    };
    let pool_of = |track: usize| (panel.tracks[track].horizon, panel.tracks[track].level);
    let mut tracks: Vec<_> = (0..plans.len()).collect();
    tracks.sort_by_key(|&track| (pool_of(track).0, pool_of(track).1.map(f64::to_bits)));
    for tracks in tracks.chunk_by(|&a, &b| pool_of(a) == pool_of(b)) {
        let (horizon, level) = pool_of(tracks[0]);
        let index = pools
            .iter()
            .position(|pool| (pool.horizon, pool.level) == (horizon, level))
            .unwrap_or_else(|| {
                pools.push(Pool { horizon, level, clock: i64::MIN, experts: Vec::new(), state: Vec::new() });
                pools.len() - 1
            });
        pass.run(&mut pools[index], tracks);
    }
    for (model, scale) in models.iter_mut().flat_map(|models| models.iter_mut()).zip(pass.scales) {
        model.scale = scale;
    }
}

struct Pass<'a> {
    loss: Loss,
    panel: &'a Panel<'a>,
    plans: &'a [Plan],
    replay: &'a mut Replay,
    own: Vec<f64>,
    screened: HashSet<(usize, Screened)>,
    scales: Vec<[f64; 2]>,
    /// Each track's place in its schedule, and its next step.
    cursors: Vec<(ScheduleCursor, usize)>,
    /// The round in hand, by expert.
    forecasts: Vec<f64>,
}

impl Pass<'_> {
    fn run(&mut self, pool: &mut Pool, tracks: &[usize]) {
        let panel = self.panel;
        let rounds = tracks
            .iter()
            .flat_map(|&track| panel.tracks[track].rounds.clone().map(move |round| (round, track)));
        let mut events: Vec<_> = rounds
            .filter(|&(round, _)| !self.own[round].is_nan())
            .map(|(round, track)| (panel.issue_time(round), round as u32, track as u32))
            .collect();
        events.par_sort_unstable();
        let mut rule = pool.rule();
        rule.restore(&pool.state, pool.experts.len() + 1);
        let mut joined = vec![false; panel.experts.len()];
        pool.experts.iter().for_each(|&expert| joined[expert as usize] = true);
        let mut regrets = Vec::new();

        for events in events.chunk_by(|a, b| a.0 == b.0) {
            let (now, known) = (events[0].0, pool.experts.len());
            regrets.clear();
            regrets.resize(known + 1, 0.0);
            let mut lessons = 0.0;
            for (at, &(_, round, track)) in events.iter().enumerate() {
                self.fetch(events, at);
                let (round, track) = (round as usize, track as usize);
                let step = round - panel.tracks[track].rounds.start;
                // Steps with no forecast were passed over, since a run that ends in one does not issue it.
                for step in std::mem::replace(&mut self.cursors[track].1, step + 1)..=step {
                    while let Some(source) = self.plans[track].schedule.next(&mut self.cursors[track].0, step)
                    {
                        lessons += f64::from(self.add_regrets(pool, track, source, &mut regrets));
                    }
                }
                if pool.experts.len() < joined.len() {
                    for (expert, forecast) in panel.forecasts(round).enumerate() {
                        if !forecast.is_nan() && !std::mem::replace(&mut joined[expert], true) {
                            pool.experts.push(expert as u32);
                        }
                    }
                }
            }
            if lessons > 0.0 {
                // As a sum over √n, a time with many series counts for more than one with few.
                regrets.iter_mut().for_each(|regret| *regret /= f64::sqrt(lessons));
                rule.update(&regrets);
            }
            if pool.experts.len() > known {
                pool.experts[known..].sort_by_key(|&expert| &panel.experts[expert as usize]);
                let snapshot = rule.snapshot();
                rule = pool.rule();
                rule.restore(&snapshot, known + 1);
            }
            if now >= pool.clock {
                pool.clock = now;
                let weights = rule.weights();
                for (at, event) in events.iter().enumerate() {
                    self.fetch(events, at);
                    self.issue(pool, weights, event.1 as usize);
                }
            }
        }
        pool.state = rule.snapshot();
    }

    /// The rounds of one time lie far apart, in their series. This asks for one that will be needed soon.
    fn fetch(&self, events: &[(i64, u32, u32)], at: usize) {
        let Some(round) = events.get(at + LOOK_AHEAD).map(|event| event.1 as usize) else { return };
        let row = self.panel.row(round);
        (0..=row.len().div_ceil(LANES).min(8)).for_each(|line| prefetch(row, line * LANES));
        for values in [&self.own, &self.replay.combined, self.panel.outcomes] {
            prefetch(values, round);
        }
    }

    /// Takes in hand the forecasts of a round that the screen let through.
    fn read(&mut self, round: usize) {
        for (expert, (kept, forecast)) in
            self.forecasts.iter_mut().zip(self.panel.forecasts(round)).enumerate()
        {
            let wild =
                !self.screened.is_empty() && self.screened.contains(&(round, Screened::Forecast(expert)));
            *kept = if wild { f64::NAN } else { forecast };
        }
    }

    /// Returns whether the round had anything to teach.
    fn add_regrets(&mut self, pool: &Pool, track: usize, source: DueRound, regrets: &mut [f64]) -> bool {
        let (own, issued, outcome) = match source {
            DueRound::Carried(index) => {
                let (plan, pending) = (&self.plans[track], &self.plans[track].carried[index]);
                pending.lay_out(&plan.experts, &mut self.forecasts);
                (pending.own_forecast(), pending.pooled, pending.outcome)
            }
            DueRound::Fresh(step) => {
                let round = self.panel.tracks[track].rounds.start + step;
                if [Screened::Outcome, Screened::Restart]
                    .iter()
                    .any(|&screened| self.screened.contains(&(round, screened)))
                {
                    return false;
                }
                self.read(round);
                (self.own[round], self.replay.combined[round], self.panel.outcomes[round])
            }
        };
        if (issued + outcome).is_nan() {
            return false;
        }
        let loss = pool.level.map_or(self.loss, Loss::Pinball);
        let slope = loss.slope(issued, outcome, loss.level());
        let forecasts =
            std::iter::once(own).chain(pool.experts.iter().map(|&expert| self.forecasts[expert as usize]));
        let round_regrets =
            forecasts.map(|forecast| if forecast.is_nan() { 0.0 } else { slope * (issued - forecast) });
        // The slope times the error is the loss, up to a constant factor, and needs no logarithm.
        let largest = round_regrets.clone().fold(0.0, |largest: f64, regret| largest.max(regret.abs()));
        let [loss, count] = &mut self.scales[track];
        *loss = *loss * SCALE_MEMORY + (slope * (issued - outcome)).abs();
        *count = *count * SCALE_MEMORY + 1.0;
        let scale = (*loss / *count).max(largest * (1.0 - SCALE_MEMORY));
        if scale > 0.0 {
            regrets.iter_mut().zip(round_regrets).for_each(|(total, regret)| *total += regret / scale);
        }
        scale > 0.0
    }

    fn issue(&mut self, pool: &Pool, shares: &[f64], round: usize) {
        self.read(round);
        let own = self.own[round];
        let awake = pool.experts.iter().zip(&shares[1..]).map(|(&expert, &share)| (expert as usize, share));
        let awake = awake.filter(|&(expert, _)| !self.forecasts[expert].is_nan());
        let (mut total, mut shift, mut low, mut high) = (shares[0], 0.0, own, own);
        for (expert, share) in awake.clone() {
            let forecast = self.forecasts[expert];
            (total, shift) = (total + share, shift + share * (forecast - own));
            (low, high) = (low.min(forecast), high.max(forecast));
        }
        if total == 0.0 {
            return;
        }
        self.replay.combined[round] = (own + shift / total).clamp(low, high);
        let width = self.forecasts.len() + 1;
        if let Some(weights) = self.replay.weights.get_mut(round * width..(round + 1) * width) {
            weights.iter_mut().for_each(|weight| *weight *= shares[0] / total);
            awake.for_each(|(expert, share)| weights[expert] += share / total);
        }
    }
}
