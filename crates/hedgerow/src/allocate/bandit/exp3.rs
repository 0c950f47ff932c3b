//! EXP3 and EXP4: Hedge on estimated losses, when only the action taken shows its reward
//! (Auer, Cesa-Bianchi, Freund and Schapire 2002, in the loss form of Bubeck and Cesa-Bianchi 2012).
//!
//! The papers have no rewards that wait. Here one counts as the worst until it comes; left out, it would count as the best.

use super::decision::Pending;
use crate::rule::{exponential_weights, log_experts};

/// In EXP3, the experts are the arms.
#[derive(Clone, Debug)]
pub(super) struct Exp3 {
    /// Minus each expert's estimated loss, from the rewards that have come.
    pub totals: Vec<f64>,
    /// The same from those that wait.
    provisional: Vec<f64>,
}

impl Exp3 {
    pub fn new(totals: Vec<f64>) -> Self {
        Self { provisional: vec![0.0; totals.len()], totals }
    }

    /// Each expert's weight in the decision with this number, counted from 1. Those that are `retired` get none.
    pub fn weights(&self, decision: u64, arms: usize, retired: &[bool]) -> Vec<f64> {
        let active = || (0..self.totals.len()).filter(|&expert| retired.get(expert) != Some(&true));
        let rate = (log_experts(active().count()) / (decision as f64 * arms as f64)).sqrt();
        let total = |expert: usize| self.totals[expert] + self.provisional[expert];
        let peak = active().map(total).fold(f64::MIN, f64::max);
        let exponents: Vec<_> = active().map(|expert| (total(expert) - peak) * rate).collect();
        let ((scores, sum), mut weights) = (exponential_weights(&exponents), vec![0.0; self.totals.len()]);
        let inverse = 1.0 / sum;
        active().zip(scores).for_each(|(expert, score)| weights[expert] = score * inverse);
        weights
    }

    pub fn choose(&mut self, pending: &Pending) {
        charge(&mut self.provisional, pending, 1.0);
    }

    /// `is_last` says that no other decision waits, so that rounding leaves nothing behind.
    pub fn learn(&mut self, pending: &Pending, loss: f64, is_last: bool) {
        if is_last {
            self.provisional.fill(0.0)
        } else {
            charge(&mut self.provisional, pending, -1.0)
        }
        charge(&mut self.totals, pending, loss);
    }

    /// Puts an arm level with the best of the others.
    pub fn admit(&mut self, arm: usize, retired: &[bool]) {
        let others = (0..self.totals.len()).filter(|&other| other != arm && !retired[other]);
        let best = others.map(|other| self.totals[other] + self.provisional[other]).fold(f64::MIN, f64::max);
        self.totals.resize(retired.len(), 0.0);
        self.provisional.resize(retired.len(), 0.0);
        self.totals[arm] = best - self.provisional[arm];
    }
}

fn charge(totals: &mut [f64], Pending { decision, advice }: &Pending, loss: f64) {
    // Dividing by the chance at the time of the draw is what makes the estimate unbiased.
    let estimate = loss / decision.probability.max(1e-200);
    if advice.is_empty() {
        totals[decision.arm] -= estimate;
    }
    totals.iter_mut().zip(advice).for_each(|(total, chance)| *total -= estimate * chance);
}
