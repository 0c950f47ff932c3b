//! One rule with its state, on plain slices: for the reductions that have losses and no forecasts.

use super::*;

/// Any of the rules, chosen at run time.
#[derive(Clone)]
pub(crate) enum AnyRule {
    Hedge(Hedge),
    FixedShare(FixedShare),
    MlPol(MlPol),
    MlProd(MlProd),
    MlEwa(MlEwa),
    Boa(Boa),
    Leader(Leader),
    Uniform(Uniform),
}

/// Compiles `$body` once for each rule.
macro_rules! with_rule {
    ($any:expr, $rule:ident => $body:expr) => {{
        use $crate::rule::AnyRule::*;
        match $any {
            Hedge($rule) => $body,
            FixedShare($rule) => $body,
            MlPol($rule) => $body,
            MlProd($rule) => $body,
            MlEwa($rule) => $body,
            Boa($rule) => $body,
            Leader($rule) => $body,
            Uniform($rule) => $body,
        }
    }};
}
pub(crate) use with_rule;

impl AnyRule {
    fn fields_and_scalars(&self) -> (usize, usize) {
        fn of<R: Rule>(_: &R) -> (usize, usize) {
            (R::FIELDS, R::SCALARS)
        }
        with_rule!(self, rule => of(rule))
    }
}

#[derive(Clone)]
pub(crate) struct RuleState {
    rule: AnyRule,
    shape: Shape,
    experts: usize,
    set: InstructionSet,
    state: Buffer,
    prior: Buffer,
    weights: Buffer,
    regrets: Buffer,
}

impl RuleState {
    /// A rule that has learned nothing. `prior` is positive, in any scale.
    pub fn new(rule: AnyRule, prior: &[f64]) -> Self {
        let (fields, scalars) = rule.fields_and_scalars();
        let shape = Shape::default().with(Width::Experts, fields).with(Width::One, scalars);
        let (experts, blocks) = (prior.len(), Layout::Experts.blocks(prior.len()));
        let mut learner = Self {
            state: Buffer::new(shape.blocks(Layout::Experts, experts)),
            prior: Buffer::new(blocks),
            weights: Buffer::new(blocks),
            regrets: Buffer::new(blocks),
            set: InstructionSet::default(),
            rule,
            shape,
            experts,
        };
        learner.prior.as_flattened_mut()[..experts].copy_from_slice(prior);
        learner
    }

    /// The state, without padding.
    pub fn snapshot(&self) -> Vec<f64> {
        let mut values = Vec::new();
        self.shape.store(&self.state, Place::alone(self.experts), self.experts, &mut values);
        values
    }

    /// Continues from a snapshot that was taken with the first `experts` experts.
    pub fn restore(&mut self, snapshot: &[f64], experts: usize) {
        self.shape.load(snapshot, experts, &mut self.state, Place::alone(self.experts));
    }

    /// Gives Hedge a new fixed rate. Its weights come from the totals, so the rate applies to the past as well.
    pub fn set_rate(&mut self, rate: f64) {
        if let AnyRule::Hedge(hedge) = &mut self.rule {
            hedge.rate = Rate::Fixed(rate);
        }
    }

    pub fn forget(&mut self) {
        self.state.fill([0.0; LANES]);
    }

    /// Plays the current weights against `losses` times `sign`, learns from them, and adds them to `totals`.
    /// Returns the expected loss and the weights that were played.
    #[inline]
    pub fn play(&mut self, losses: &[f64], sign: f64, totals: &mut [Block]) -> (f64, &[f64]) {
        let (state, prior, weights, regrets) =
            (&mut *self.state, &*self.prior, &mut *self.weights, &mut *self.regrets);
        // Hedge is blind to a shift of all regrets, so its next round need not wait for this one's expected loss.
        let shift_blind = matches!(self.rule, AnyRule::Hedge(_) | AnyRule::Leader(_));
        let expected = with_rule!(&self.rule, rule => with_lanes!(self.set, Layout::Experts, lanes => {
            rule.scores(lanes, state, prior, weights);
            normalise(lanes, prior, weights);
            let (first, mut expected) = (losses[0] * sign, lanes.sum());
            for (k, (regret, total)) in regrets.iter_mut().zip(totals).enumerate() {
                let loss = lanes.load_padded(&losses[k * LANES..]) * sign;
                *total = (lanes.load(total) + loss).to_array();
                expected.add(k, (loss - first) * lanes.load(&weights[k]));
                *regret = lanes.keep(lanes.load(&prior[k]).simd_gt(0.0), first - loss).to_array();
            }
            let expected = expected.total();
            if !shift_blind {
                for (regret, prior) in regrets.iter_mut().zip(prior) {
                    *regret = lanes.keep(lanes.load(prior).simd_gt(0.0), lanes.load(regret) + expected).to_array();
                }
            }
            rule.update(lanes, state, prior, regrets);
            expected[0] + first
        }));
        (expected, &self.weights.as_flattened()[..self.experts])
    }

    /// The current weights, which sum to one.
    pub fn weights(&mut self) -> &[f64] {
        let (state, prior, weights) = (&*self.state, &*self.prior, &mut *self.weights);
        with_rule!(&self.rule, rule => with_lanes!(self.set, Layout::Experts, lanes => {
            rule.scores(lanes, state, prior, weights);
            normalise(lanes, prior, weights);
        }));
        &self.weights.as_flattened()[..self.experts]
    }

    pub fn update(&mut self, regrets: &[f64]) {
        let (used, spare) = self.regrets.as_flattened_mut().split_at_mut(self.experts);
        used.copy_from_slice(regrets);
        spare.fill(0.0);
        let (state, prior, regrets) = (&mut *self.state, &*self.prior, &mut *self.regrets);
        with_rule!(&self.rule, rule => with_lanes!(self.set, Layout::Experts, lanes => {
            rule.update(lanes, state, prior, regrets);
        }));
    }
}

#[inline(always)]
fn normalise<S: Simd>(lanes: Lanes<S>, prior: &[Block], scores: &mut [Block]) {
    let mut total = lanes.sum_of(scores);
    if total[0] == 0.0 {
        scores.copy_from_slice(prior);
        total = lanes.sum_of(scores);
    }
    let inverse = 1.0 / total;
    for score in scores {
        *score = (lanes.load(score) * inverse).to_array();
    }
}
