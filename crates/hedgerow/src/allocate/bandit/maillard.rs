//! The default bandit: an arm's weight is exp(−evidence that it is worse than the best), which is Maillard sampling
//! (Bian and Jun 2022; Qin, Jun and Zhang 2023). `docs/hedge.md` gives the rest.

use super::record::{Record, divergence};
use std::collections::VecDeque;

/// The evidence counts so many times. At 1 there is a theorem, and more regret.
const BOLDNESS: f64 = 1.8;
/// The share of decisions that is spread evenly, so that a change in any arm is seen.
const EVEN_SHARE: f64 = 0.01;
/// An arm is held back once its decisions outnumber its rewards by this factor.
const MOST_CREDIT: f64 = 4.0;
/// A reward is overdue after twice the longest recent delay, and so many decisions more.
const GRACE: f64 = 8.0;
/// With each decision the longest delay shrinks by this much.
const DELAY_FADE: f64 = 1.0 / 16.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Arm {
    pub record: Record,
    /// The decisions that are not in the record, with any reward that has come. They enter it in order, since good
    /// rewards often come sooner than bad ones.
    pub waiting: VecDeque<(u64, Option<f64>)>,
    /// Overdue decisions before this one are not in the record.
    pub since: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Maillard {
    pub arms: Vec<Arm>,
    /// The longest recent delay, in decisions, once a reward has come. One reward can about double it.
    pub delay: Option<f64>,
}

impl Maillard {
    pub fn weights(&self, retired: &[bool]) -> Vec<f64> {
        let arms = || self.arms.iter().zip(retired);
        let credit = |arm: &Arm| {
            let known = arm.record.count as f64 + 1.0;
            (MOST_CREDIT * known / (known + arm.waiting.len() as f64)).min(1.0)
        };
        let active = || arms().filter(|(_, retired)| !**retired).map(|(arm, _)| arm);
        // An arm that is held back may be lucky, so it must not push the others out.
        let most = active().map(credit).fold(0.0, f64::max);
        let means = active().filter(|arm| arm.record.count > 0 && credit(arm) == most);
        let best = means.map(|arm| arm.record.mean(arm.record.dispersion())).fold(0.0, f64::max);
        let weight = |(arm, &retired): (&Arm, &bool)| {
            let (count, dispersion) = (arm.record.count as f64, arm.record.dispersion());
            let mean = arm.record.mean(dispersion);
            let evidence =
                if mean < best { BOLDNESS * count * divergence(mean, best) / dispersion } else { 0.0 };
            if retired { 0.0 } else { (-evidence).exp().max(arm.record.promise) * credit(arm).powi(2) }
        };
        let mut weights: Vec<_> = arms().map(weight).collect();
        let (scale, even) =
            ((1.0 - EVEN_SHARE) / weights.iter().sum::<f64>(), EVEN_SHARE / active().count() as f64);
        weights.iter_mut().zip(retired).filter(|own| !own.1).for_each(|(own, _)| *own = *own * scale + even);
        weights
    }

    /// Notes a decision. Rewards that are now overdue count as the worst until they come.
    pub fn choose(&mut self, arm: usize, id: u64, retired: &[bool]) {
        self.arms[arm].waiting.push_back((id, None));
        let Some(delay) = &mut self.delay else { return };
        *delay = (*delay - DELAY_FADE).max(0.0);
        let overdue_before = id.saturating_sub((2.0 * *delay + GRACE) as u64);
        (0..self.arms.len()).for_each(|arm| self.settle(arm, overdue_before, id + 1, retired));
    }

    pub fn reward(&mut self, (arm, id): (usize, u64), reward: f64, decisions: u64, retired: &[bool]) {
        // One straggler must not make every lost reward hold up its arm for as long.
        let late = (decisions - 1 - id) as f64;
        self.delay = Some(self.delay.map_or(late, |delay| late.clamp(delay, 2.0 * delay + GRACE)));
        let own = &mut self.arms[arm];
        match own.waiting.binary_search_by_key(&id, |own| own.0) {
            Ok(at) => own.waiting[at].1 = Some(reward),
            Err(_) if id >= own.since => own.record.amend(reward),
            Err(_) => {}
        }
        self.settle(arm, 0, decisions, retired);
    }

    /// Records an arm's oldest decisions, as far as they have their rewards or are overdue.
    pub fn settle(&mut self, arm: usize, overdue_before: u64, decisions: u64, retired: &[bool]) {
        while let Some(&(id, reward)) = self.arms[arm].waiting.front()
            && (reward.is_some() || id < overdue_before)
        {
            self.arms[arm].waiting.pop_front();
            self.arms[arm].record.add(reward.unwrap_or(0.0));
            if !retired[arm] && self.arms[arm].record.has_changed() {
                self.forget(decisions);
            }
        }
    }

    /// What changed one arm may have changed any, so all records are forgotten.
    fn forget(&mut self, decisions: u64) {
        for arm in &mut self.arms {
            (arm.record, arm.since) = (Record::default(), arm.waiting.front().map_or(decisions, |own| own.0));
        }
    }
}
