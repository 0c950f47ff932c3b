//! One rule with its state, on plain slices: for the reductions that have losses and no forecasts.

use super::*;
use crate::debug::brief_debug;
use crate::store::{Conversion, v2};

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
    fn shape(&self) -> Shape {
        fn of<R: RegretRule>(_: &R) -> Shape {
            Shape::of(R::extent())
        }
        with_rule!(self, rule => of(rule))
    }

    fn parts(&self) -> v2::Parts {
        fn of<R: RegretRule>(_: &R) -> v2::Parts {
            v2::Parts::of(R::VERSION, R::extent())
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
    scratch: Buffer,
}

brief_debug!(RuleState, |own| weights: own.weights());

impl RuleState {
    /// A rule that has learned nothing, with an even prior.
    pub fn new(rule: AnyRule, experts: usize) -> Self {
        let shape = rule.shape();
        let blocks = Packing::Experts.blocks(experts);
        let mut state = Self {
            state: Buffer::new(shape.blocks(Packing::Experts, experts)),
            prior: Buffer::new(blocks),
            weights: Buffer::new(blocks),
            scratch: Buffer::new(blocks),
            set: InstructionSet::default(),
            rule,
            shape,
            experts,
        };
        state.prior.as_flattened_mut()[..experts].fill(1.0);
        state
    }

    pub fn saved(&self) -> v2::RuleState {
        let mut values = Vec::new();
        self.shape.store(&self.state, Place::alone(self.experts), self.experts, &mut values);
        v2::RuleState { parts: self.rule.parts(), values }
    }

    /// As [`Self::saved`], for experts that each have the state of the one in `sources`.
    pub fn picked(&self, sources: &[usize]) -> v2::RuleState {
        let saved = self.saved();
        v2::RuleState { values: self.shape.picked(&saved.values, self.experts, sources), ..saved }
    }

    pub fn continue_from(&mut self, saved: v2::RuleState) -> crate::Result<()> {
        let values = Conversion::new(saved.parts, self.rule.parts())?.apply(saved.values, self.experts)?;
        self.shape.load(&values, self.experts, &mut self.state, Place::alone(self.experts));
        Ok(())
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

    /// Plays a round for each row of `losses`, and learns from it.
    pub fn play(&mut self, losses: &[f64], played: &mut Played) {
        let memory = (&mut *self.state, &*self.prior, &mut *self.weights, &mut *self.scratch);
        with_rule!(&self.rule, rule => with_lanes!(self.set, Packing::Experts, self.experts, lanes => {
            play(rule, lanes, memory, losses, played);
        }));
    }

    /// The weights as [`Self::reweigh`] left them.
    pub fn weights(&self) -> &[f64] {
        &self.weights.as_flattened()[..self.experts]
    }

    /// Works out the current weights, which sum to one.
    pub fn reweigh(&mut self) {
        let (state, prior, weights, scratch) =
            (&*self.state, &*self.prior, &mut *self.weights, &mut *self.scratch);
        with_rule!(&self.rule, rule => with_lanes!(self.set, Packing::Experts, self.experts, lanes => {
            let prior = lanes.field(prior);
            let [total, _] = weigh(lanes, rule.scores(lanes, state, prior, scratch), prior, prior, weights);
            normalise(lanes, total, weights);
        }));
    }

    pub fn update(&mut self, regrets: &[f64]) {
        let (state, prior) = (&mut *self.state, &*self.prior);
        with_rule!(&self.rule, rule => with_lanes!(self.set, Packing::Experts, self.experts, lanes => {
            rule.update(lanes, state, Context { prior, scores: None }, lanes.row(regrets, 0.0));
        }));
    }
}

/// What [`RuleState::play`] adds to.
pub(crate) struct Played<'a> {
    /// Each loss is multiplied by this first.
    pub sign: f64,
    /// The learner's expected loss.
    pub loss: &'a mut f64,
    /// Each expert's loss.
    pub totals: &'a mut [Block],
    /// The weights of each round, if they are wanted.
    pub weights: Option<&'a mut Vec<f64>>,
}

#[inline(always)]
fn play<R: RegretRule, S: Simd>(
    rule: &R,
    lanes: Lanes<S>,
    (state, prior, scores, scratch): (&mut [Block], &[Block], &mut [Block], &mut [Block]),
    rows: &[f64],
    played: &mut Played,
) {
    let (awake, sign, mut loss) = (lanes.field(prior), played.sign, *played.loss);
    for start in (0..rows.len()).step_by(lanes.experts) {
        // Measured from the first expert's, equal losses give a regret of exactly 0.
        let (row, first) = (lanes.row(&rows[start..], rows[start]), rows[start] * sign);
        let leads = field!(|k| first - row(k) * sign);
        // The caller's next rows most likely follow these.
        let own = fetching(rows, rows.len() + start, rule.scores(lanes, state, awake, scratch));
        let [total, lead] = weigh(lanes, own, awake, leads, scores);
        let own_lead = lead / total;
        loss += first - own_lead[0];
        accumulate(lanes, played.totals, 1.0, field!(|k| row(k) * sign));
        // The next round then need not wait for this one's expected loss.
        let shift = if R::SHIFT_BLIND { lanes.splat(0.0) } else { own_lead };
        rule.update(
            lanes,
            state,
            Context { prior, scores: Some(scores) },
            field!(|k| lanes.keep(awake(k).simd_gt(0.0), leads(k) - shift)),
        );
        if let Some(weights) = &mut played.weights {
            normalise(lanes, total, scores);
            weights.extend_from_slice(&scores.as_flattened()[..lanes.experts]);
        }
    }
    *played.loss = loss;
}

/// Keeps `scores`, or the prior if they are all 0. Returns their sum, and the sum of `values` under them.
#[inline(always)]
fn weigh<S: Simd>(
    lanes: Lanes<S>,
    scores: impl Field<S>,
    prior: impl Field<S>,
    values: impl Field<S>,
    kept: &mut [Block],
) -> [Vector<S>; 2] {
    #[inline(always)]
    fn under<S: Simd>(
        lanes: Lanes<S>,
        scores: impl Field<S>,
        values: impl Field<S>,
        kept: &mut [Block],
    ) -> [Vector<S>; 2] {
        let kept = &mut kept[..lanes.blocks];
        lanes.sums(
            #[inline(always)]
            |k| {
                let score = scores(k);
                kept[k] = score.to_array();
                [score, score * values(k)]
            },
        )
    }
    let sums = under(lanes, scores, values, kept);
    if sums[0][0] == 0.0 { under(lanes, prior, values, kept) } else { sums }
}

#[inline(always)]
fn normalise<S: Simd>(lanes: Lanes<S>, total: Vector<S>, scores: &mut [Block]) {
    let inverse = 1.0 / total;
    for score in scores {
        *score = (lanes.load(score) * inverse).to_array();
    }
}
