//! Matches over actions, with losses from 0 to 1.

use super::result::Match;
use crate::allocate::{Bandit, Hedge, Record};
use crate::simd::dot;
use crate::{Error, Loss, Monitor, Result};
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;

/// Splits a stake among actions.
pub trait Player {
    /// The next round's allocation, which sums to one.
    fn allocation(&mut self) -> &[f64];

    /// Learns each action's loss.
    ///
    /// # Errors
    /// If it cannot take those losses.
    fn learn(&mut self, losses: &[f64]) -> Result<()>;

    /// The most regret that it is proven to have by now. `adaptive` says that the adversary reacts to it.
    fn regret_bound(&self, _adaptive: bool) -> Option<f64> {
        None
    }
}

/// Sets losses, having seen the allocation.
pub trait Adversary {
    /// Fills in each action's loss.
    fn set_losses(&mut self, allocation: &[f64], losses: &mut [f64]);

    /// Whether the losses depend on the allocations.
    fn is_adaptive(&self) -> bool {
        true
    }

    /// The regret that it is proven to force. `picks_one` says that the player always put everything on one action.
    fn lower_bound(&self, _actions: usize, _rounds: u64, _picks_one: bool) -> Option<f64> {
        None
    }
}

impl Player for Hedge {
    fn allocation(&mut self) -> &[f64] {
        self.weights()
    }

    fn learn(&mut self, losses: &[f64]) -> Result<()> {
        self.update(losses).map(drop)
    }

    fn regret_bound(&self, _adaptive: bool) -> Option<f64> {
        self.record().bound
    }
}

/// It sees only the loss of the arm that it draws. Its rewards must range from 0 to 1.
impl Player for Bandit {
    fn allocation(&mut self) -> &[f64] {
        self.weights()
    }

    fn learn(&mut self, losses: &[f64]) -> Result<()> {
        let decision = self.choose()?;
        self.reward(decision.id, 1.0 - losses[decision.arm])
    }

    fn regret_bound(&self, adaptive: bool) -> Option<f64> {
        (!adaptive && self.method() != "auto").then(|| self.regret_bound())
    }
}

/// Runs the rounds. `round` fills in the losses and returns the player's.
fn play(
    player: &mut dyn Player,
    adaptive: bool,
    rounds: u64,
    monitor: &Monitor,
    mut round: impl FnMut(&[f64], &mut [f64]) -> f64,
) -> Result<Vec<Record>> {
    let actions = player.allocation().len();
    let (mut losses, mut totals, mut loss, mut trace) =
        (vec![0.0; actions], vec![0.0; actions], 0.0, Vec::new());
    for played in 1..=rounds {
        let allocation = player.allocation();
        let (total, least) =
            allocation.iter().fold((0.0, 0.0), |(sum, least), &own| (sum + own, own.min(least)));
        if !(allocation.len() == actions && least >= 0.0 && (total - 1.0).abs() < 1e-6) {
            return Err(Error::Input(format!(
                "in round {played} the learner's {} weights sum to {total}; it needs {actions} that sum to 1, none negative",
                allocation.len()
            )));
        }
        loss += round(allocation, &mut losses);
        if let Some(wrong) = losses.iter().find(|loss| !(0.0..=1.0).contains(*loss)) {
            return Err(Error::Input(format!(
                "the adversary set a loss of {wrong}; losses must lie from 0 to 1"
            )));
        }
        player.learn(&losses)?;
        totals.iter_mut().zip(&losses).for_each(|(total, loss)| *total += loss);
        if Match::samples(played, rounds) {
            let best_loss = totals.iter().copied().fold(f64::MAX, f64::min);
            trace.push(Record {
                rounds: played,
                loss,
                best_loss,
                regret: loss - best_loss,
                bound: player.regret_bound(adaptive),
            });
        }
        if played % 256 == 0 || played == rounds {
            monitor.advance((played - 1) % 256 + 1);
            monitor.check()?;
        }
    }
    Ok(trace)
}

/// A player against an adversary. The player's loss is that of its allocation.
///
/// # Errors
/// If a loss is out of range, the player fails, or the monitor asks to stop.
pub fn play_actions(
    player: &mut dyn Player,
    adversary: &mut dyn Adversary,
    rounds: u64,
    monitor: &Monitor,
) -> Result<Match> {
    let mut picks_one = true;
    let trace = play(player, adversary.is_adaptive(), rounds, monitor, |allocation, losses| {
        picks_one = picks_one && allocation.contains(&1.0);
        adversary.set_losses(allocation, losses);
        dot(allocation, losses)
    })?;
    Ok(Match { trace, lower_bound: adversary.lower_bound(player.allocation().len(), rounds, picks_one) })
}

/// Forecasting bits. Each expert says a chance near its own place between 0 and 1, the player forecasts their
/// weighted average, and the bit is whichever is further from that. The loss is convex, so the player's bound holds.
///
/// # Errors
/// If the loss is not absolute or square, the player fails, or the monitor asks to stop.
pub fn play_bits(
    player: &mut dyn Player,
    loss: Loss,
    rounds: u64,
    seed: u64,
    monitor: &Monitor,
) -> Result<Match> {
    if !matches!(loss, Loss::Absolute | Loss::Square) {
        return Err(Error::Setting("bits are forecast under `loss` absolute or `loss` square".into()));
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let trace = play(player, true, rounds, monitor, |allocation, advice| {
        let last = (advice.len() - 1).max(1) as f64;
        advice.iter_mut().enumerate().for_each(|(expert, own)| {
            *own = (expert as f64 / last + random.random_range(-0.25..0.25)).clamp(0.0, 1.0)
        });
        let forecast = dot(allocation, advice);
        let bit = f64::from(forecast < 0.5);
        advice.iter_mut().for_each(|own| *own = loss.of(*own, bit));
        loss.of(forecast, bit)
    })?;
    Ok(Match { trace, lower_bound: None })
}
