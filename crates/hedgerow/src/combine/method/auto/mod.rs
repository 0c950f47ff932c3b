//! The default method. `docs/auto.md` explains it, and says how its constants were chosen.
//!
//! 1. [`screen`] puts wild forecasts to sleep and sets wild outcomes aside.
//! 2. In the first rounds, [`doubt`] gives less of the prior to forecasts that are far from the rest.
//! 3. Six members each average the experts: MLpol, three [`accuracy`] rules, the mean and the median.
//! 4. BOA averages the members into the *base*.
//! 5. MLpol averages the base and two [`correction`]s of it.

mod accuracy;
mod correction;
mod doubt;
mod screen;

use super::blend::{average, awake, blend, present, slope_regrets};
use super::*;
use crate::Loss;
use crate::rule::{Boa, Context, MlPol, RegretRule};
use accuracy::Accuracy;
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

/// The members in order: MLpol, the accuracy rules, the mean, the median.
const MEMBERS: usize = 6;
const MEAN: usize = 4;
const MEDIAN: usize = 5;
/// The base, and the base with each correction.
const CANDIDATES: usize = 3;

pub(in crate::combine) struct Auto {
    pub loss: Loss,
    /// A prior that the user gave is honoured, so the median then sits out and no forecast is doubted.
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
    const VERSION: u32 = 1;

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
        let (blocks, accuracy_size) = (lanes.blocks, accuracy::State::extent().blocks(lanes));
        let State { screen, mlpol, accuracy, member_accuracy, boa, regression, tracker, top } =
            State::of(lanes, state);
        let Memo { screen: screen_memo, features, base: base_memo, members, candidates } =
            Memo::of(lanes, memo);
        let screen = Screen::load(lanes, screen);
        let (middle, mut mean) = screen.check_forecasts(lanes, context, forecasts, screen_memo);

        let experts = lanes.field(forecasts);
        let ([tempered], scratch) = fields_mut(context.scratch, blocks);
        let doubts =
            self.even_prior && doubt::temper(lanes, (experts, middle.median()), screen.rounds, tempered);
        let awake = awake(lanes, experts, lanes.field(if doubts { tempered } else { context.prior }));
        if doubts {
            mean = average(lanes, experts, awake, &mut []);
        }
        let (kept, _) = fields_mut::<MEAN>(scratch, if context.explain { blocks } else { 0 });
        let mut blends = [mean; MEMBERS];
        blends[0] = blend(
            lanes,
            experts,
            awake,
            fetching(context.upcoming, 0, MLPOL.scores(lanes, mlpol, awake, &mut [])),
            kept[0],
        );
        for (index, rule) in BY_ACCURACY.iter().enumerate() {
            let scores = rule.scores(lanes, &accuracy[index * accuracy_size..], awake);
            blends[index + 1] = average(lanes, experts, scores, kept[index + 1]);
        }
        let mut values = [lanes.splat(f64::NAN); MEMBERS];
        for member in 0..MEDIAN {
            values[member] = blends[member].forecast;
        }
        if self.even_prior {
            values[MEDIAN] = middle.median();
        }
        // An expert that has never been wrong is simply followed.
        let flawless = screen.rounds.simd_ge(3.0) & Accuracy::has_flawless(lanes, accuracy, awake);
        for member in (0..MEMBERS).filter(|&member| member != 1) {
            values[member] = lanes.or(!flawless, values[member], f64::NAN);
        }
        lanes.pack(&values, members);

        let [mut scratch, mut shares] = [[[0.0; LANES]; MEMBERS]; 2];
        let (over, members) = (lanes.over(MEMBERS), lanes.over(MEMBERS).field(members));
        let mut trust = [[0.0; LANES]; MEMBERS];
        over.store(MEMBER_ACCURACY.scores(over, member_accuracy, present(over, members)), &mut trust);
        let trust = over.field(&trust);
        let base = blend(over, members, trust, BOA.scores(over, boa, trust, &mut scratch), &mut shares);
        base_memo[0] = base.forecast.to_array();

        // Experts that agree are taken at their word, and a corrected probability could reach 0 or 1.
        let correct =
            mean.low.simd_lt(mean.high) & !flawless & Mask::splat(lanes.simd, self.loss != Loss::Log);
        // A regression aims at the middle of the outcomes, which is no use to any other level.
        let central = lanes.load(&context.level).simd_eq(0.5);
        let regressed = base.forecast + Regression::predict(lanes, regression, base.forecast, features);
        let tracked = base.forecast + QuantileTracker::predict(lanes, &tracker[0], experts, base.forecast);
        let (low, high) = screen.seen(mean.low, mean.high);
        let regressed = lanes.or(correct & central, regressed.max(low).min(high), f64::NAN);
        lanes.pack(
            &[base.forecast, regressed, lanes.or(correct, tracked.max(low).min(high), f64::NAN)],
            candidates,
        );

        let (over, candidates) = (lanes.over(CANDIDATES), lanes.over(CANDIDATES).field(candidates));
        let present = present(over, candidates);
        let forecast =
            blend(over, candidates, present, MLPOL.scores(over, top, present, &mut []), &mut []).forecast;

        if context.explain {
            for (member, scores) in kept.iter().enumerate() {
                blends[member].add_weights(
                    lanes,
                    lanes.field(scores),
                    lanes.get(&shares, member) / base.total,
                    context.weights,
                );
            }
            mean.add_weights(lanes, awake, lanes.get(&shares, MEAN) / base.total, context.weights);
            middle.add_weights(lanes, forecasts, lanes.get(&shares, MEDIAN) / base.total, context.weights);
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
        let mut screen = Screen::load(lanes, State::of(lanes, &*state).screen);
        let verdict = screen.check_outcome(lanes, Memo::of(lanes, feedback.memo).screen, feedback.outcome);
        let skip = verdict.wild | verdict.stale;
        if (skip | verdict.restart).any_true() {
            (context.set_aside, context.restarted) =
                (verdict.wild.to_bitmask(), verdict.restart.to_bitmask());
        }
        let before = skip.any_true().then(|| state.to_vec());
        self.learn(lanes, context, state, feedback, verdict.delay);
        for (block, before) in state.iter_mut().zip(before.iter().flatten()) {
            *block = skip.select(lanes.load(before), lanes.load(block)).to_array();
        }
        if verdict.restart.any_true() {
            for block in &mut *state {
                *block = lanes.keep(!verdict.restart, lanes.load(block)).to_array();
            }
        }
        screen.store(lanes, State::of(lanes, state).screen);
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
        let accuracy_size = accuracy::State::extent().blocks(lanes);
        let State { mlpol, accuracy, member_accuracy, boa, regression, tracker, top, .. } =
            State::of(lanes, state);
        let Memo { features, base, members, candidates, .. } = Memo::of(lanes, feedback.memo);
        let base = lanes.load(&base[0]);

        // While a flawless expert is followed MLpol's own forecast is not kept, and the base stands in.
        let own = lanes.get(members, 0);
        let by_mlpol = Feedback { issued: own.is_nan().select(base, own), ..feedback };
        MLPOL.update(lanes, mlpol, Context::default(), slope_regrets(lanes, self.loss, by_mlpol));
        let excess = accuracy::excess_losses(lanes, self.loss, feedback, context.scratch);
        for (index, rule) in BY_ACCURACY.iter().enumerate() {
            rule.update(lanes, &mut accuracy[index * accuracy_size..], excess);
        }

        let mut scratch = [[0.0; LANES]; MEMBERS];
        let (over, by_base) =
            (lanes.over(MEMBERS), Feedback { forecasts: members, issued: base, ..feedback });
        MEMBER_ACCURACY.update(
            over,
            member_accuracy,
            accuracy::excess_losses(over, self.loss, by_base, &mut scratch),
        );
        BOA.update(over, boa, Context::default(), slope_regrets(over, self.loss, by_base));

        Regression::update(lanes, regression, features, base, feedback.outcome, delay);
        QuantileTracker::update(lanes, &mut tracker[0], lanes.get(candidates, 2), feedback, delay);
        let over = lanes.over(CANDIDATES);
        MLPOL.update(
            over,
            top,
            Context::default(),
            slope_regrets(over, self.loss, Feedback { forecasts: candidates, ..feedback }),
        );
    }
}
