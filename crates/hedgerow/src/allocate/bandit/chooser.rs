//! The arms, the draws and the decisions that wait, under any policy.

use super::decision::{Decision, Pending};
use super::exp3::Exp3;
use super::maillard::{Arm, Maillard};
use crate::allocate::draw::draw;
use crate::allocate::names::{check_distinct, place_of};
use crate::rule::{check_range, log_experts};
use crate::{Error, Result};
use std::collections::BTreeMap;
use std::sync::OnceLock;

const MOST_PENDING: usize = 1_000_000;

#[derive(Clone, Debug)]
pub(super) enum Policy {
    Maillard(Maillard),
    Exp3(Exp3),
    Exp4(Exp3),
}

/// Chooses among arms and learns from the rewards of those chosen. It needs no horizon, and each decision comes with
/// the exact probability that it had. A reward that is late or never comes makes no arm look better.
///
/// ```
/// use hedgerow::allocate::Bandit;
///
/// let mut bandit = Bandit::new(["fast", "cheap"], (0.0, 1.0), 7)?;
/// for _ in 0..500 {
///     let decision = bandit.choose()?;
///     bandit.reward(decision.id, if decision.arm == 0 { 0.9 } else { 0.2 })?;
/// }
/// assert!(bandit.weights()[0] > 0.9);
/// # Ok::<(), hedgerow::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bandit {
    pub(super) arms: Vec<String>,
    pub(super) retired: Vec<bool>,
    pub(super) range: (f64, f64),
    pub(super) seed: u64,
    pub(super) decisions: u64,
    pub(super) pending: BTreeMap<u64, Pending>,
    pub(super) policy: Policy,
    /// Whether arms were added or retired.
    pub(super) has_changed: bool,
    weights: OnceLock<Vec<f64>>,
}

impl Bandit {
    /// The default, for rewards within `range`. It learns about as fast as Thompson sampling, and notices when rewards
    /// change. It has no bound against an adversary.
    ///
    /// # Errors
    /// If there are no arms, two have one name, or the range is empty or infinite.
    pub fn new(
        arms: impl IntoIterator<Item = impl Into<String>>,
        range: (f64, f64),
        seed: u64,
    ) -> Result<Self> {
        let arms = check_distinct("arm", arms)?;
        let policy = Policy::Maillard(Maillard { arms: vec![Arm::default(); arms.len()], delay: None });
        Self::open(arms, policy, range, seed)
    }

    /// EXP3, with the rate `√(ln K / tK)` for `K` arms. [`Self::regret_bound`] holds for any sequence of rewards.
    ///
    /// # Errors
    /// As [`Self::new`].
    pub fn exp3(
        arms: impl IntoIterator<Item = impl Into<String>>,
        range: (f64, f64),
        seed: u64,
    ) -> Result<Self> {
        let arms = check_distinct("arm", arms)?;
        let policy = Policy::Exp3(Exp3::new(vec![0.0; arms.len()]));
        Self::open(arms, policy, range, seed)
    }

    /// EXP4, which learns which of `experts` advisers to follow.
    ///
    /// # Errors
    /// As [`Self::new`], or if there are no experts.
    pub fn with_experts(
        arms: impl IntoIterator<Item = impl Into<String>>,
        experts: usize,
        range: (f64, f64),
        seed: u64,
    ) -> Result<Self> {
        if !(1..=10_000_000).contains(&experts) {
            return Err(Error::Setting("a bandit takes from 1 to 10 million experts".into()));
        }
        Self::open(check_distinct("arm", arms)?, Policy::Exp4(Exp3::new(vec![0.0; experts])), range, seed)
    }

    pub(super) fn open(arms: Vec<String>, policy: Policy, range: (f64, f64), seed: u64) -> Result<Self> {
        check_range(range)?;
        if arms.is_empty() {
            return Err(Error::Setting("a bandit needs at least one arm".into()));
        }
        let (retired, (decisions, pending, has_changed, weights)) =
            (vec![false; arms.len()], Default::default());
        Ok(Self { arms, retired, range, seed, decisions, pending, policy, has_changed, weights })
    }

    /// The arms' names. One that is retired keeps its place, so that the others keep their numbers.
    pub fn arms(&self) -> &[String] {
        &self.arms
    }

    /// The numbers of the arms that are not retired.
    pub fn active(&self) -> impl Iterator<Item = usize> {
        (0..self.arms.len()).filter(|&arm| !self.retired[arm])
    }

    /// `auto`, `exp3` or `exp4`.
    pub fn method(&self) -> &'static str {
        match self.policy {
            Policy::Maillard(_) => "auto",
            Policy::Exp3(_) => "exp3",
            Policy::Exp4(_) => "exp4",
        }
    }

    /// Whether this is EXP4.
    pub fn has_experts(&self) -> bool {
        matches!(self.policy, Policy::Exp4(_))
    }

    /// How many decisions were made, and how many of them wait for a reward.
    pub fn counts(&self) -> (u64, usize) {
        (self.decisions, self.pending.len())
    }

    /// The next decision's probability for each arm or, in EXP4, its weight on each expert.
    pub fn weights(&self) -> &[f64] {
        self.weights.get_or_init(|| match &self.policy {
            Policy::Maillard(own) => own.weights(&self.retired),
            Policy::Exp3(own) => own.weights(self.decisions + 1, self.active().count(), &self.retired),
            Policy::Exp4(own) => own.weights(self.decisions + 1, self.active().count(), &[]),
        })
    }

    /// Adds an arm, or brings back one that was retired, and returns its number. It starts with no record, and with as
    /// much weight as the best arm.
    ///
    /// # Errors
    /// If an arm that is in use has that name.
    pub fn add(&mut self, name: &str) -> Result<usize> {
        let arm = self.arms.iter().position(|own| own == name).unwrap_or(self.arms.len());
        if arm == self.arms.len() {
            self.arms.push(name.into());
            self.retired.push(true);
        }
        if !std::mem::take(&mut self.retired[arm]) {
            return Err(Error::Input(format!("there is an arm {name:?} already; give each its own name")));
        }
        match &mut self.policy {
            Policy::Maillard(own) => {
                own.arms.resize_with(self.arms.len(), Arm::default);
                own.arms[arm] = Arm { since: self.decisions, ..Arm::default() };
            }
            Policy::Exp3(own) => own.admit(arm, &self.retired),
            Policy::Exp4(_) => {}
        }
        (self.has_changed, self.weights) = (true, OnceLock::new());
        Ok(arm)
    }

    /// Stops choosing an arm. The rewards of its earlier decisions may still come.
    ///
    /// # Errors
    /// If no arm that is in use has that name, or it is the last.
    pub fn retire(&mut self, name: &str) -> Result<()> {
        let arm = place_of("arm", name, self.active().map(|arm| (arm, &*self.arms[arm])))?;
        (self.retired[arm], self.has_changed, self.weights) = (true, true, OnceLock::new());
        Ok(())
    }

    /// Draws an arm.
    ///
    /// # Errors
    /// If the bandit has experts, and so needs their advice.
    pub fn choose(&mut self) -> Result<Decision> {
        if self.has_experts() {
            return Err(Error::Input("this bandit has experts, so each decision needs their advice".into()));
        }
        let (id, weights) = (self.decisions, self.weights());
        let arm = draw(weights, self.seed, id);
        Ok(self.remember(Decision { id, arm, probability: weights[arm] }, Vec::new()))
    }

    /// Draws an arm, given each expert's probability for each arm that is not retired, expert by expert.
    ///
    /// # Errors
    /// If the advice has the wrong size or is not probabilities.
    pub fn choose_with(&mut self, advice: &[f64]) -> Result<Decision> {
        let (arms, experts) =
            (self.active().count(), if self.has_experts() { self.weights().len() } else { 0 });
        let sound = |own: &[f64]| {
            own.iter().all(|&chance| chance >= 0.0) && (own.iter().sum::<f64>() - 1.0).abs() < 1e-6
        };
        if experts == 0 || experts * arms != advice.len() || !advice.chunks(arms).all(sound) {
            return Err(Error::Input(format!(
                "advice needs, from each of the bandit's {experts} experts, {arms} probabilities that sum to 1"
            )));
        }
        let mut chances = vec![0.0; arms];
        for (own, weight) in advice.chunks(arms).zip(self.weights()) {
            chances.iter_mut().zip(own).for_each(|(chance, own)| *chance += weight * own);
        }
        let place = draw(&chances, self.seed, self.decisions);
        let arm = self.active().nth(place).unwrap_or(place);
        let decision = Decision { id: self.decisions, arm, probability: chances[place] };
        Ok(self.remember(decision, advice.chunks(arms).map(|own| own[place]).collect()))
    }

    fn remember(&mut self, decision: Decision, advice: Vec<f64>) -> Decision {
        (self.decisions, self.weights) = (self.decisions + 1, OnceLock::new());
        let pending = Pending { decision, advice };
        match &mut self.policy {
            Policy::Maillard(own) => own.choose(decision.arm, decision.id, &self.retired),
            Policy::Exp3(own) | Policy::Exp4(own) => own.choose(&pending),
        }
        self.pending.insert(decision.id, pending);
        if let Some((id, old)) =
            (self.pending.len() > MOST_PENDING).then(|| self.pending.pop_first()).flatten()
        {
            match &mut self.policy {
                Policy::Maillard(own) => own.settle(old.decision.arm, id + 1, self.decisions, &self.retired),
                Policy::Exp3(own) | Policy::Exp4(own) => own.learn(&old, 1.0, false),
            }
        }
        decision
    }

    /// Learns a decision's reward. Rewards may come late, out of order or never. Past a million decisions that wait,
    /// the oldest counts as the worst reward for good.
    ///
    /// # Errors
    /// If the reward is NaN or out of range, or no such decision waits. Nothing has changed then.
    pub fn reward(&mut self, id: u64, reward: f64) -> Result<()> {
        let (low, high) = self.range;
        if !(low..=high).contains(&reward) {
            return Err(Error::Input(format!(
                "the reward {reward:?} is outside the range {low} to {high}; correct it, or make the bandit with a wider range"
            )));
        }
        let Some(pending) = self.pending.remove(&id) else {
            return Err(Error::Input(format!(
                "decision {id} is not waiting for a reward: it has had one, was never made, or is too old"
            )));
        };
        let loss = (high - reward) / (high - low);
        match &mut self.policy {
            Policy::Maillard(own) => {
                own.reward((pending.decision.arm, id), 1.0 - loss, self.decisions, &self.retired)
            }
            Policy::Exp3(own) | Policy::Exp4(own) => own.learn(&pending, loss, self.pending.is_empty()),
        }
        self.weights = OnceLock::new();
        Ok(())
    }

    /// The most expected regret after the decisions so far. For EXP3 and EXP4, with `K` arms and `N` experts, it is
    /// `2√(TK ln N)` times the range, if each reward came before the next decision and none depended on the draws.
    /// For the default, or once arms have changed, only `T` times the range is sure.
    pub fn regret_bound(&self) -> f64 {
        let (decisions, width) = (self.decisions as f64, self.range.1 - self.range.0);
        match &self.policy {
            Policy::Exp3(own) | Policy::Exp4(own) if !self.has_changed => {
                2.0 * (decisions * self.arms.len() as f64 * log_experts(own.totals.len())).sqrt() * width
            }
            _ => decisions * width,
        }
    }
}
