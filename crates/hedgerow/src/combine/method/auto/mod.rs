//! A track's own learner under the default rule. `docs/auto.md` explains it, and says how its constants were chosen.
//!
//! 1. [`screen`] puts wild forecasts to sleep and sets wild outcomes aside.
//! 2. In the first rounds, [`doubt`] gives less of the prior to forecasts that are far from the rest.
//! 3. Five members each average the experts: MLpol, three [`accuracy`] rules and the mean.
//! 4. BOA averages the members into the *base*.
//! 5. MLpol averages the base and two [`correction`]s of it.

mod correction;
mod doubt;
mod screen;

use super::accuracy::{self, Accuracy};
use super::blend::{Blend, average, awake, blend, present, slope_regrets};
use super::*;
use crate::Loss;
use crate::rule::{Boa, Context, MlPol, RegretRule};
use correction::{FEATURES, QuantileTracker, Regression};
use screen::Screen;

const MLPOL: MlPol = MlPol { discount: 1.0 };
const BOA: Boa = Boa { discount: 1.0 };
/// A long memory can afford to be decisive; a short one cannot.
const BY_ACCURACY: [Accuracy; 3] = [
    Accuracy { discount: 0.98, squarings: 3 },
    Accuracy { discount: 0.9, squarings: 2 },
    Accuracy { discount: 0.7, squarings: 1 },
];
/// BOA's prior over the members, which at once holds down those that are far worse than the rest.
const MEMBER_ACCURACY: Accuracy = Accuracy { discount: 0.98, squarings: 0 };

/// The members in order: MLpol, the accuracy rules, the mean.
const MEMBERS: usize = 5;
const MEAN: usize = 4;
/// The base, and the base with each correction.
const CANDIDATES: usize = 3;

pub(in crate::combine) struct Auto {
    pub loss: Loss,
    /// A prior that the user gave is honoured, so no forecast is then doubted.
    pub even_prior: bool,
}

parts! {
    struct State {
        screen: screen::State::extent(),
        mlpol: MlPol::extent(),
        accuracy: Repeat(BY_ACCURACY.len(), accuracy::State::extent()),
        member_accuracy: Over(MEMBERS, accuracy::State::extent()),
        boa: Over(MEMBERS, Boa::extent()),
        regression: correction::State::extent(),
        tracker: Width::One,
        usual_range: Width::One,
        usual_error: Width::One,
        top: Over(CANDIDATES, MlPol::extent()),
    }
}

parts! {
    struct Memo {
        screen: screen::Memo::extent(),
        features: Repeat(FEATURES, Width::One),
        base: Width::One,
        members: Width::Fixed(MEMBERS),
        candidates: Width::Fixed(CANDIDATES),
    }
}

impl Method for Auto {
    const VERSION: u32 = 2;

    fn state_extent(&self) -> impl Extent {
        State::extent()
    }

    fn memo_extent(&self) -> impl Extent {
        Memo::extent()
    }

    #[inline(always)]
    fn predict<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &[Block],
        forecasts: &mut [Block],
        memo: &mut [Block],
    ) -> Vector<S> {
        let State { screen, accuracy, member_accuracy, boa, .. } = State::of(lanes, state);
        let (screen, own) = (Screen::load(lanes, screen), Memo::of(lanes, &mut *memo));
        let mean =
            outlined!(lanes => screen.check_forecasts(lanes, context, accuracy, forecasts, own.screen));

        let ([tempered], scratch) = fields_mut(context.scratch, lanes.blocks);
        let doubts = self.even_prior
            && outlined!(lanes => doubt::temper(lanes, forecasts, !mean.forecast.is_nan(), screen.rounds, tempered));
        let (forecasts, prior) = (&*forecasts, if doubts { &*tempered } else { context.prior });
        let (mut kept, _) = fields_mut::<MEAN>(scratch, if context.explain { lanes.blocks } else { 0 });
        let (blends, flawless) = outlined!(lanes => {
            let (experts, kept) = ((forecasts, prior), &mut kept);
            let (blends, flawless) = members(lanes, state, experts, (!doubts).then_some(mean), kept, context.upcoming);
            // An expert that has never been wrong is simply followed.
            let (flawless, mut values) = (flawless & screen.rounds.simd_ge(3.0), [lanes.splat(0.0); MEMBERS]);
            for member in 0..MEMBERS {
                let forecast = blends[member].forecast;
                values[member] = if member == 1 { forecast } else { lanes.or(!flawless, forecast, f64::NAN) };
            }
            lanes.pack(&values, own.members);
            (blends, flawless)
        });

        let mut shares = [[0.0; LANES]; MEMBERS];
        let base = outlined!(lanes => {
            let [mut scratch, mut trust] = [[[0.0; LANES]; MEMBERS]; 2];
            let (over, members) = (lanes.over(MEMBERS), lanes.over(MEMBERS).field(own.members));
            over.store(MEMBER_ACCURACY.scores(over, member_accuracy, present(over, members)), &mut trust);
            let trust = over.field(&trust);
            blend(over, members, trust, BOA.scores(over, boa, trust, &mut scratch), &mut shares)
        });
        own.base[0] = base.forecast.to_array();

        // Experts that agree are taken at their word, and a corrected probability could reach 0 or 1.
        let Blend { low, high, .. } = blends[MEAN];
        let allowed = low.simd_lt(high) & !flawless & Mask::splat(lanes.simd, self.loss != Loss::Log);
        // A regression aims at the middle of the outcomes, which is no use to any other level.
        let allowed = [allowed & lanes.load(&context.level).simd_eq(0.5), allowed];
        let forecast = outlined!(lanes => corrected(lanes, (state, memo), forecasts, base.forecast, (low, high), allowed));

        if context.explain {
            for (member, scores) in kept.iter().enumerate() {
                blends[member].add_weights(
                    lanes,
                    lanes.field(scores),
                    lanes.get(&shares, member) / base.total,
                    context.weights,
                );
            }
            let awake = awake(lanes, lanes.field(forecasts), lanes.field(prior));
            blends[MEAN].add_weights(lanes, awake, lanes.get(&shares, MEAN) / base.total, context.weights);
            context.offset = (forecast - base.forecast).to_array();
        }
        forecast
    }

    #[inline(always)]
    fn observe<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &mut [Block],
        feedback: Feedback<S>,
    ) {
        let (memo, screen_size) =
            (Memo::of(lanes, feedback.memo).screen, screen::State::extent().blocks(lanes));
        let own = State::of(lanes, &mut *state).screen;
        let verdict = outlined!(lanes => screen::check_outcome(lanes, own, memo, feedback));
        let unusual = (verdict.skip | verdict.restart | verdict.vindicated).any_true();
        let (before, restored) = match unusual {
            true => (
                state[screen_size..].to_vec(),
                screen::restored(lanes, memo, feedback.forecasts, verdict.vindicated),
            ),
            false => Default::default(),
        };
        let forecasts = if unusual { &restored } else { feedback.forecasts };
        self.learn(lanes, context, state, Feedback { forecasts, ..feedback }, verdict.delay);
        if !unusual {
            return;
        }
        seldom();
        (context.set_aside, context.restarted) = (verdict.wild.to_bitmask(), verdict.restart.to_bitmask());
        for (block, before) in state[screen_size..].iter_mut().zip(&before) {
            *block = verdict.skip.select(lanes.load(before), lanes.load(block)).to_array();
        }
        let restarts = Screen::load(lanes, state).restarts + lanes.keep(verdict.restart, lanes.splat(1.0));
        for block in &mut *state {
            *block = lanes.keep(!verdict.restart, lanes.load(block)).to_array();
        }
        screen::State::of(lanes, state).restarts[0] = restarts.to_array();
    }
}

impl Auto {
    #[inline(always)]
    fn learn<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &mut [Block],
        feedback: Feedback<S>,
        delay: Vector<S>,
    ) {
        let State {
            mlpol,
            accuracy,
            member_accuracy,
            boa,
            regression,
            tracker,
            usual_range,
            usual_error,
            top,
            ..
        } = State::of(lanes, state);
        let Memo { screen, features, base, members, candidates } = Memo::of(lanes, feedback.memo);
        let screen = screen::Memo::of(lanes, screen);
        let (low, high, base) =
            (lanes.load(&screen.low[0]), lanes.load(&screen.high[0]), lanes.load(&base[0]));
        let rounding = rounding(low, high);
        let rate = (1.0 / (lanes.load(&screen.rounds[0]) + delay)).max(0.02);
        for (usual, value) in [
            (&mut usual_range[0], high - low),
            (&mut usual_error[0], (judging(feedback, base, rounding).outcome - base).abs()),
        ] {
            let old = lanes.load(usual);
            *usual = (old + (value - old) * lanes.or(old.simd_gt(0.0), rate, 1.0)).to_array();
        }

        // While a flawless expert is followed MLpol's own forecast is not kept, and the base stands in.
        let own = lanes.get(members, 0);
        let by_mlpol = judging(feedback, own.is_nan().select(base, own), rounding);
        outlined!(lanes => {
            let (regrets, experts) = (slope_regrets(lanes, self.loss, by_mlpol), lanes.field(feedback.forecasts));
            let regrets = field!(|k| lanes.keep((experts(k) - by_mlpol.issued).abs().simd_gt(rounding), regrets(k)));
            MLPOL.update(lanes, mlpol, Context::default(), regrets);
            MlPol::drop_rounding(lanes, mlpol);
            let excess = accuracy::excess_losses(lanes, self.loss, feedback, context.scratch);
            for (index, rule) in BY_ACCURACY.iter().enumerate() {
                rule.update(lanes, &mut accuracy[index * accuracy::State::extent().blocks(lanes)..], excess);
            }
        });

        outlined!(lanes => {
            let (over, [mut scratch, mut tied]) = (lanes.over(MEMBERS), [[[0.0; LANES]; MEMBERS]; 2]);
            let forecasts = tie(over, members, (base, rounding), &mut tied);
            let by_base = Feedback { forecasts, ..judging(feedback, base, rounding) };
            let excess = accuracy::excess_losses(over, self.loss, by_base, &mut scratch);
            MEMBER_ACCURACY.update(over, member_accuracy, excess);
            BOA.update(over, boa, Context::default(), slope_regrets(over, self.loss, by_base));
        });

        outlined!(lanes => {
            Regression::update(lanes, regression, features, base, judging(feedback, base, rounding).outcome, delay);
            let by_tracker = judging(feedback, lanes.get(candidates, 2), rounding);
            QuantileTracker::update(lanes, &mut tracker[0], by_tracker, delay);
            let (over, mut tied) = (lanes.over(CANDIDATES), [[0.0; LANES]; CANDIDATES]);
            let forecasts = tie(over, candidates, (feedback.issued, rounding), &mut tied);
            let by_top = Feedback { forecasts, ..judging(feedback, feedback.issued, rounding) };
            MLPOL.update(over, top, Context::default(), slope_regrets(over, self.loss, by_top));
            MlPol::drop_rounding(over, top);
        });
    }
}

/// Each member's average, and whether an expert has never been wrong. The `mean` is worked out unless it is given.
#[inline(always)]
fn members<S: Simd>(
    lanes: Lanes<S>,
    state: &[Block],
    (forecasts, prior): (&[Block], &[Block]),
    mean: Option<Blend<S>>,
    kept: &mut [&mut [Block]; MEAN],
    upcoming: &[f64],
) -> ([Blend<S>; MEMBERS], Mask<S>) {
    let (State { mlpol, accuracy, .. }, experts) = (State::of(lanes, state), lanes.field(forecasts));
    let (awake, accuracy_size) =
        (awake(lanes, experts, lanes.field(prior)), accuracy::State::extent().blocks(lanes));
    let mut blends =
        [if let Some(mean) = mean { mean } else { average(lanes, experts, awake, &mut []) }; MEMBERS];
    let scores = MLPOL.scores(lanes, mlpol, MEMBER_ACCURACY.scores(lanes, accuracy, awake), &mut []);
    blends[0] = blend(lanes, experts, awake, fetching(upcoming, 0, scores), kept[0]);
    for (index, rule) in BY_ACCURACY.iter().enumerate() {
        let scores = rule.scores(lanes, &accuracy[index * accuracy_size..], awake);
        blends[index + 1] = average(lanes, experts, scores, kept[index + 1]);
    }
    (blends, Accuracy::has_flawless(lanes, accuracy, awake))
}

/// Averages the base with each correction that is `allowed`. The experts range from `low` to `high`.
#[inline(always)]
fn corrected<S: Simd>(
    lanes: Lanes<S>,
    (state, memo): (&[Block], &mut [Block]),
    forecasts: &[Block],
    base: Vector<S>,
    (low, high): (Vector<S>, Vector<S>),
    allowed: [Mask<S>; 2],
) -> Vector<S> {
    let State { screen, regression, tracker, usual_range, usual_error, top, .. } = State::of(lanes, state);
    let Memo { features, candidates, .. } = Memo::of(lanes, memo);
    let regressed = base + Regression::predict(lanes, regression, base, features);
    let tracked = base + QuantileTracker::predict(lanes, &tracker[0], lanes.field(forecasts), base);
    let reach = correction::reach(high - low, lanes.load(&usual_range[0]), lanes.load(&usual_error[0]));
    let (low, high) = Screen::load(lanes, screen).seen(low, high);
    let (low, high) = (low.max(base - reach), high.min(base + reach));
    let regressed = lanes.or(allowed[0], regressed.max(low).min(high), f64::NAN);
    lanes.pack(&[base, regressed, lanes.or(allowed[1], tracked.max(low).min(high), f64::NAN)], candidates);

    let (over, candidates) = (lanes.over(CANDIDATES), lanes.over(CANDIDATES).field(candidates));
    let present = present(over, candidates);
    blend(over, candidates, present, MLPOL.scores(over, top, present, &mut []), &mut []).forecast
}

/// The feedback for one of the averages. If that ties the outcome, rounding must not decide the side that it fell on.
#[inline(always)]
fn judging<S: Simd>(feedback: Feedback<S>, issued: Vector<S>, rounding: Vector<S>) -> Feedback<S> {
    let outcome = (issued - feedback.outcome).abs().simd_le(rounding).select(issued, feedback.outcome);
    Feedback { issued, outcome, ..feedback }
}

/// Members that are within rounding of their average are made equal to it.
#[inline(always)]
fn tie<'a, S: Simd>(
    lanes: Lanes<S>,
    members: &[Block],
    (average, rounding): (Vector<S>, Vector<S>),
    tied: &'a mut [Block],
) -> &'a [Block] {
    let members = lanes.field(members);
    lanes.store(field!(|k| (members(k) - average).abs().simd_le(rounding).select(average, members(k))), tied);
    &tied[..lanes.blocks]
}
