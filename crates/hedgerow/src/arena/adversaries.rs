//! Adversaries over actions.

use super::actions::Adversary;
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;

/// Gives the heaviest action a loss of 1, and the others 0. It defeats every player that picks one action.
#[derive(Debug)]
pub struct Spiteful;

impl Adversary for Spiteful {
    fn set_losses(&mut self, allocation: &[f64], losses: &mut [f64]) {
        let heaviest = (0..allocation.len()).rev().max_by(|&a, &b| allocation[a].total_cmp(&allocation[b]));
        losses.iter_mut().enumerate().for_each(|(action, loss)| *loss = f64::from(Some(action) == heaviest));
    }

    fn lower_bound(&self, actions: usize, rounds: u64, picks_one: bool) -> Option<f64> {
        picks_one.then_some((rounds - rounds / actions as u64) as f64)
    }
}

/// Tosses a fair coin for every loss. Every player then loses half the rounds, while some action is lucky.
#[derive(Debug)]
pub struct Coins(Xoshiro256PlusPlus);

impl Coins {
    /// With its own seed.
    pub fn new(seed: u64) -> Self {
        Self(SeedableRng::seed_from_u64(seed))
    }
}

impl Adversary for Coins {
    fn set_losses(&mut self, _allocation: &[f64], losses: &mut [f64]) {
        losses.fill_with(|| self.0.random::<bool>().into());
    }

    fn is_adaptive(&self) -> bool {
        false
    }

    /// Half the rounds, less the expected least of that many binomials.
    fn lower_bound(&self, actions: usize, rounds: u64, _picks_one: bool) -> Option<f64> {
        // Counts over 12 standard deviations from the middle have no weight to speak of.
        let first = (rounds / 2).saturating_sub((6.0 * (rounds as f64).sqrt()) as u64 + 1);
        let chance = |previous: &mut f64, count: u64| {
            Some(std::mem::replace(previous, *previous * (rounds - count) as f64 / (count + 1) as f64))
        };
        let chances: Vec<_> = (first..=rounds - first).scan(1.0, chance).collect();
        let (total, mut below, mut least) = (chances.iter().sum::<f64>(), 0.0, first as f64);
        for chance in chances {
            below += chance / total;
            least += (1.0 - below).max(0.0).powi(actions as i32);
        }
        Some((rounds as f64 / 2.0 - least).max(0.0))
    }
}

/// Losses are coins that favour one action, which changes every so often.
#[derive(Debug)]
pub struct Switching {
    random: Xoshiro256PlusPlus,
    period: u64,
    round: u64,
}

impl Switching {
    /// The favoured action loses 30% of the time and the others 50%. It moves on every `period` rounds;
    /// with `u64::MAX`, losses are simply stochastic.
    pub fn new(period: u64, seed: u64) -> Self {
        Self { random: SeedableRng::seed_from_u64(seed), period: period.max(1), round: 0 }
    }
}

impl Adversary for Switching {
    fn set_losses(&mut self, _allocation: &[f64], losses: &mut [f64]) {
        let favoured = (self.round / self.period) as usize % losses.len();
        losses.iter_mut().enumerate().for_each(|(action, loss)| {
            *loss = self.random.random_bool(if action == favoured { 0.3 } else { 0.5 }).into()
        });
        self.round += 1;
    }

    fn is_adaptive(&self) -> bool {
        false
    }
}
