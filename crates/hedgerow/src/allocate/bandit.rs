//! EXP3 and EXP4: Hedge on estimated losses, when only the action taken shows its reward
//! (Auer, Cesa-Bianchi, Freund and Schapire 2002, in the loss form of Bubeck and Cesa-Bianchi 2012).

use super::draw::draw;
use super::range::check_range;
use crate::rule::{AnyRule, Hedge, Rate, RuleState, log_experts};
use crate::store::{self, Kind, Sections, v2};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const MOST_PENDING: usize = 1_000_000;

/// One draw of an arm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// What to give [`Bandit::reward`].
    pub id: u64,
    /// The arm to play.
    pub arm: usize,
    /// The chance that it had.
    pub probability: f64,
}

/// Chooses among arms and learns from the rewards of those chosen. It needs no horizon: its rate is
/// `√(ln N / tK)`, for `K` arms and `N` experts, which in EXP3 are the arms. If each reward comes before the next
/// decision and rewards do not depend on the draws, the expected regret is at most `2√(TK ln N)` times their range.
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
    arms: Vec<String>,
    /// For EXP4.
    experts: Option<usize>,
    range: (f64, f64),
    seed: u64,
    decisions: u64,
    /// Each with the chance that every expert gave its arm.
    pending: BTreeMap<u64, (Decision, Vec<f64>)>,
    rule: RuleState,
    log_experts: f64,
    regrets: Vec<f64>,
}

impl Bandit {
    /// EXP3, for rewards within `range`.
    ///
    /// # Errors
    /// If there are no arms, or the range is empty or infinite.
    pub fn new(
        arms: impl IntoIterator<Item = impl Into<String>>,
        range: (f64, f64),
        seed: u64,
    ) -> Result<Self> {
        Self::open(arms.into_iter().map(Into::into).collect(), None, range, seed)
    }

    /// EXP4, which learns which of `experts` advisers to follow.
    ///
    /// # Errors
    /// As [`Bandit::new`], or if there are no experts.
    pub fn with_experts(
        arms: impl IntoIterator<Item = impl Into<String>>,
        experts: usize,
        range: (f64, f64),
        seed: u64,
    ) -> Result<Self> {
        Self::open(arms.into_iter().map(Into::into).collect(), Some(experts), range, seed)
    }

    fn open(arms: Vec<String>, advisers: Option<usize>, range: (f64, f64), seed: u64) -> Result<Self> {
        check_range(range)?;
        let experts = advisers.unwrap_or(arms.len());
        if arms.is_empty() || !(1..=10_000_000).contains(&experts) {
            return Err(Error::Setting(
                "a bandit needs at least one arm, and from 1 to 10 million experts".into(),
            ));
        }
        let log_experts = log_experts(experts);
        let rule = AnyRule::Hedge(Hedge { rate: Rate::Fixed(1.0), log_experts, discount: 1.0 });
        let mut bandit = Self {
            arms,
            experts: advisers,
            range,
            seed,
            decisions: 0,
            pending: BTreeMap::new(),
            rule: RuleState::new(rule, &vec![1.0; experts]),
            log_experts,
            regrets: vec![0.0; experts],
        };
        bandit.reweigh();
        Ok(bandit)
    }

    /// The arms' names.
    pub fn arms(&self) -> &[String] {
        &self.arms
    }

    /// Whether this is EXP4.
    pub fn has_experts(&self) -> bool {
        self.experts.is_some()
    }

    /// How many decisions were made, and how many of them wait for a reward.
    pub fn counts(&self) -> (u64, usize) {
        (self.decisions, self.pending.len())
    }

    /// The next decision's probability for each arm or, in EXP4, its weight on each expert.
    pub fn weights(&self) -> &[f64] {
        self.rule.weights()
    }

    fn reweigh(&mut self) {
        self.rule
            .set_rate((self.log_experts / ((self.decisions + 1) as f64 * self.arms.len() as f64)).sqrt());
        self.rule.reweigh();
    }

    /// Draws an arm.
    ///
    /// # Errors
    /// If the bandit has experts, and so needs their advice.
    pub fn choose(&mut self) -> Result<Decision> {
        if self.experts.is_some() {
            return Err(Error::Input("this bandit has experts, so each decision needs their advice".into()));
        }
        let (id, seed) = (self.decisions, self.seed);
        let weights = self.weights();
        let arm = draw(weights, seed, id);
        let decision = Decision { id, arm, probability: weights[arm] };
        Ok(self.remember(decision, Vec::new()))
    }

    /// Draws an arm, given each expert's probability for each arm, expert by expert.
    ///
    /// # Errors
    /// If the advice has the wrong size or is not probabilities.
    pub fn choose_with(&mut self, advice: &[f64]) -> Result<Decision> {
        let (arms, id, seed) = (self.arms.len(), self.decisions, self.seed);
        let sound = |own: &[f64]| {
            own.iter().all(|&chance| chance >= 0.0) && (own.iter().sum::<f64>() - 1.0).abs() < 1e-6
        };
        if self.experts.map(|experts| experts * arms) != Some(advice.len()) || !advice.chunks(arms).all(sound)
        {
            let experts = self.experts.unwrap_or(0);
            return Err(Error::Input(format!(
                "advice needs, from each of the bandit's {experts} experts, {arms} probabilities that sum to 1"
            )));
        }
        let mut chances = vec![0.0; arms];
        for (own, weight) in advice.chunks(arms).zip(self.weights()) {
            chances.iter_mut().zip(own).for_each(|(chance, own)| *chance += weight * own);
        }
        let arm = draw(&chances, seed, id);
        Ok(self.remember(
            Decision { id, arm, probability: chances[arm] },
            advice.chunks(arms).map(|own| own[arm]).collect(),
        ))
    }

    fn remember(&mut self, decision: Decision, advice: Vec<f64>) -> Decision {
        self.decisions += 1;
        self.pending.insert(decision.id, (decision, advice));
        if self.pending.len() > MOST_PENDING {
            self.pending.pop_first();
        }
        self.reweigh();
        decision
    }

    /// Learns a decision's reward. Rewards may come late, out of order or never; past a million decisions that wait,
    /// the oldest is forgotten.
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
        let Some((decision, advice)) = self.pending.remove(&id) else {
            return Err(Error::Input(format!(
                "decision {id} is not waiting for a reward: it has had one, was never made, or is too old"
            )));
        };
        // Dividing by the chance at the time of the draw is what makes the estimate unbiased.
        let estimate = (high - reward) / (high - low) / decision.probability.max(1e-200);
        self.regrets.fill(0.0);
        match self.experts {
            None => self.regrets[decision.arm] = -estimate,
            Some(_) => {
                self.regrets.iter_mut().zip(advice).for_each(|(regret, chance)| *regret = -estimate * chance)
            }
        }
        self.rule.update(&self.regrets);
        self.reweigh();
        Ok(())
    }

    /// The bound on expected regret after the decisions so far, under the assumptions given for [`Bandit`].
    pub fn regret_bound(&self) -> f64 {
        2.0 * (self.decisions as f64 * self.arms.len() as f64 * self.log_experts).sqrt()
            * (self.range.1 - self.range.0)
    }

    /// The bandit in the state format.
    pub fn to_bytes(&self) -> Vec<u8> {
        let pending = self.pending.values().map(|&(Decision { id, arm, probability }, ref advice)| {
            v2::Decision { id, arm: arm as u64, probability, advice: advice.into() }
        });
        let Self { range, seed, decisions, .. } = *self;
        let (arms, experts) = (self.arms().into(), self.experts.map(|experts| experts as u64));
        let saved = v2::Bandit {
            arms,
            experts,
            range,
            seed,
            decisions,
            pending: pending.collect(),
            state: self.rule.saved(),
        };
        store::seal(Kind::Bandit, [&store::encode(&saved, Vec::new())[..]])
    }

    /// Reads what [`Bandit::to_bytes`] wrote.
    ///
    /// # Errors
    /// If the bytes are damaged, foreign or from a newer version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(Sections::of(bytes)?)
    }

    #[doc(hidden)]
    pub fn read(state: Sections) -> Result<Self> {
        let saved = store::read_bandit(state)?;
        if saved.pending.iter().any(|decision| decision.arm >= saved.arms.len() as u64) {
            return Err(store::damaged());
        }
        let experts = saved.experts.map(|experts| experts as usize);
        let mut bandit = Self::open(saved.arms.into_owned(), experts, saved.range, saved.seed)
            .map_err(|_| store::damaged())?;
        let pending = saved.pending.into_iter().map(|v2::Decision { id, arm, probability, advice }| {
            (id, (Decision { id, arm: arm as usize, probability }, advice.into_owned()))
        });
        (bandit.decisions, bandit.pending) = (saved.decisions, pending.collect());
        bandit.rule.continue_from(saved.state)?;
        bandit.reweigh();
        Ok(bandit)
    }

    /// Writes a state file, atomically and durably.
    ///
    /// # Errors
    /// If the file cannot be written; an old one is then untouched.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        store::save(path.as_ref(), &self.to_bytes())
    }

    /// Reads a state file.
    ///
    /// # Errors
    /// If the file is missing, damaged, foreign or from a newer version.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        store::load(path.as_ref(), Self::read)
    }
}
