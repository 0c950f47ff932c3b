//! Intervals around a point forecast, from its past errors alone. `docs/intervals.md` explains them.

use crate::combine::kernel::Gather;
use crate::combine::replay::Replay;
use crate::combine::shared::by_series::{Common, Series, gather_rounds, last_cutoff, run_series};
use crate::combine::shared::histogram::{self, Histogram};
use crate::combine::shared::{Change, Kind, Others, Pool, Pooling, Pools};
use crate::combine::timing::{DueRound, PendingRound, due, next_turn};
use crate::simd::*;
use crate::{Delay, Result};

/// Rises whenever the parts of the state or of a case, or the pool's sums, change.
pub(crate) const VERSION: u32 = 1;
/// Of the series' residuals, at each time that brings outcomes.
const FADE: f64 = 0.98;
/// A residual counts for at most this many usual ones.
const FARTHEST: f64 = 20.0;
/// The share of the experts' median distance from the forecast that is added to the scale.
const DISAGREEMENT: f64 = 0.5;
/// Times that the pool needs to have half the say.
const PATIENCE: [f64; 2] = [16.0; 2];
/// The step of a series' own factor, for each standard deviation of a miss.
const STEP: f64 = 0.03;
/// A step shows in the misses only so many steps later. Beyond this lag they shrink in proportion, or the factor overshoots.
const LONGEST_LAG: f64 = 4.0;
/// That factor stays within so many times 1.
const MOST_ADJUSTED: f64 = 100.0;

/// The step of the slope with which errors grow over a window, and the most that it may be.
const SLOPE_STEP: f64 = 0.5;
const STEEPEST: f64 = 4.0;
/// How many numbers come before those for each level, in the state and in a case.
const FIXED: usize = 4;

fn extent(fixed: [&'static str; FIXED], each_level: &'static str, levels: usize) -> impl Extent {
    let [a, b, c, d] = fixed;
    let fixed = Then(Then(Then(Then((), a, Width::One), b, Width::One), c, Width::One), d, Width::One);
    Then(fixed, each_level, Repeat(levels, Width::One))
}

/// The slope and the adjustments are kept less 1, so that they start as 0.
pub(crate) fn state_extent(levels: usize) -> impl Extent {
    extent(["residuals", "count", "negative", "slope"], "adjustments", levels)
}

/// The parts of a case: those of [`Issued`], and the interval's half width at each level.
pub(crate) fn case_extent(levels: usize) -> impl Extent {
    extent(["forecast", "scale", "distance", "growth"], "reaches", levels)
}

#[derive(Clone, Copy)]
struct Issued {
    forecast: f64,
    /// NaN until the series has a residual.
    scale: f64,
    /// Its horizon to the power of 3/8, less 1.
    distance: f64,
    /// How much larger errors are there than one step ahead.
    growth: f64,
}

fn distance(horizon: f64) -> f64 {
    let root = horizon.sqrt();
    root / root.sqrt().sqrt() - 1.0
}

impl Issued {
    fn of(PendingRound { round, .. }: &PendingRound) -> Self {
        Self { forecast: round[0], scale: round[1], distance: round[2], growth: round[3] }
    }

    fn bin(self, outcome: f64) -> Option<u8> {
        let ratio = (outcome - self.forecast).abs() / (self.scale + 1e-300);
        (!ratio.is_nan()).then(|| histogram::bin(ratio))
    }
}

#[derive(Clone, Copy)]
struct Target {
    level: f64,
    /// The factor on the scale until the pool knows better, for tails like Laplace's.
    start: f64,
    step: f64,
}

impl Target {
    fn at(level: f64) -> Self {
        Self { level, start: -0.75 * portable_ln(1.0 - level), step: STEP / (level * (1.0 - level)).sqrt() }
    }
}

/// The statistic of intervals with these coverages.
pub(crate) fn residual_histogram(levels: &[f64]) -> Histogram {
    let targets = levels.iter().map(|&level| (level, Target::at(level).start)).collect();
    Histogram { targets, patience: PATIENCE }
}

#[derive(Default)]
struct Work {
    issued: Vec<Issued>,
    /// The first case from which a bound may be negative.
    signed_from: usize,
}

/// Fills in the bounds of `replay`.
pub(crate) fn add_intervals(common: Common, others: &mut Others, replay: &mut Replay) -> Result<()> {
    let (panel, delay, mut columns) = (common.panel, common.settings.delay, Vec::new());
    let gather = Gather::of_all(panel, Packing::Series, &mut columns);
    let targets: Vec<_> = common.settings.levels.iter().map(|&level| Target::at(level)).collect();
    replay.bounds = vec![f64::NAN; replay.combined.len() * 2 * targets.len()];
    if others.exchange.as_ref().is_some_and(|exchange| exchange.is_first_pass()) {
        return Ok(());
    }
    let passes = |series: &mut [Series<Work>], pooling: &mut Pooling| {
        common.each_with(series, |own, scratch| scale(common, &gather, own, scratch))?;
        pooling.fill(
            Kind::Residuals.into(),
            &residual_histogram(&common.settings.levels),
            last_cutoff(series),
            |until, take| {
                let cases = series.iter().flat_map(|own| own.timeline.cases.iter().zip(&own.work.issued));
                let bins = cases.filter_map(|(case, issued)| {
                    Some((due(delay, panel, case.round), issued.bin(panel.outcomes[case.round])?))
                });
                histogram::sum(bins, until, take);
            },
        );
        let pool = pooling.pools.get(Kind::Residuals.into());
        common.each_with(series, |own, scratch| widen(common, &targets, pool, own, scratch))
    };
    run_series(common, (others, replay), (Kind::Residuals.into(), |_| true), passes)
}

/// Finds each case's scale, from the series' residuals so far and from how far the experts are from the forecast.
fn scale(
    common: Common,
    gather: &Gather,
    series: &mut Series<Work>,
    (forecasts, horizons): &mut (Buffer, Vec<(f64, f64)>),
) {
    let (Series { tracks, model, results, timeline, work, .. }, panel) = (series, common.panel);
    timeline.plan(
        common.settings.delay,
        panel,
        tracks.iter().flat_map(|track| results.issued(track)),
        &mut model.history,
    );
    model.state.resize(FIXED + common.settings.levels.len(), 0.0);
    let [mut residuals, mut count, negative, mut slope, ..] = model.state[..] else { return };
    horizons.clear();
    horizons.extend(
        tracks
            .iter()
            .map(|track| f64::from(track.horizon.max(1)))
            .map(|horizon| (horizon, distance(horizon))),
    );
    forecasts.reset(panel.experts.len());
    let mut turns = &timeline.turns[..];
    work.issued.reserve_exact(timeline.cases.len());
    work.signed_from = if negative > 0.0 { 0 } else { usize::MAX };
    with_lanes!(common.request.instruction_set, Packing::Series, panel.experts.len(), lanes => {
        for cases in timeline.cases.chunks(LANES) {
            let rounds: [_; LANES] = std::array::from_fn(|lane| cases[lane.min(cases.len() - 1)].round);
            let combined = rounds.map(|round| results.combined[round - results.first_round]);
            gather_rounds(lanes, gather, &rounds, forecasts);
            let mut negative = lanes.load(&combined).simd_lt(0.0);
            for block in &mut **forecasts {
                negative |= lanes.load(block).simd_lt(0.0);
                *block = (lanes.load(block) - lanes.load(&combined)).abs().to_array();
            }
            if negative.any_true() {
                work.signed_from = work.signed_from.min(work.issued.len() + negative.to_bitmask().trailing_zeros() as usize);
            }
            let distances = middle(lanes, forecasts).median().to_array();
            for lane in 0..cases.len() {
                work.issued.push(Issued { forecast: combined[lane], scale: DISAGREEMENT * distances[lane], distance: 0.0, growth: 1.0 });
            }
        }
    });
    let (has_windows, mut horizon) = (common.settings.delay == Delay::Cutoff, 0.0);
    for (step, case) in timeline.cases.iter().enumerate() {
        // The sums for the covariance of the residuals' sizes with how much a steeper slope would explain.
        let (usual, [mut learned, mut sizes, mut pulls, mut products]) =
            (if has_windows { residuals / count } else { 0.0 }, [0.0; 4]);
        while let Some(turn) = next_turn(&mut turns, step) {
            let (old, outcome) = match timeline.case_of(turn) {
                DueRound::Fresh(old) => (work.issued[old], panel.outcomes[timeline.cases[old].round]),
                DueRound::Carried(index) => {
                    (Issued::of(&model.history.pending[index]), model.history.pending[index].outcome)
                }
            };
            let (fade, residual) =
                (if turn.new_time { FADE } else { 1.0 }, (outcome - old.forecast).abs() / old.growth);
            if usual > 0.0 {
                let (size, pull) = ((residual / usual).min(3.0), old.distance / old.growth);
                (learned, sizes, pulls, products) =
                    (learned + 1.0, sizes + size, pulls + pull, products + size * pull);
            }
            let wild = residuals > 0.0 && count > 2.5 && residual * count > FARTHEST * residuals;
            (residuals, count) = (
                residuals * fade + if wild { FARTHEST * residuals / count } else { residual },
                count * fade + 1.0,
            );
            work.signed_from = work.signed_from.min(if outcome < 0.0 { step } else { usize::MAX });
        }
        if learned > 1.0 {
            slope = (slope + SLOPE_STEP * (products - sizes * pulls / learned) / learned)
                .clamp(-1.0, STEEPEST - 1.0);
        }
        let mut narrowest = f64::NAN;
        if has_windows {
            let (own, known) = horizons[tracks.partition_point(|track| track.rounds.end <= case.round)];
            // Rows beyond the horizons that were learned share the last one's track.
            let follows =
                step > 0 && timeline.cases[step - 1].cutoff == case.cutoff && panel.events.is_empty();
            (horizon, narrowest) =
                if follows { (own.max(horizon + 1.0), work.issued[step - 1].scale) } else { (own, f64::NAN) };
            work.issued[step].distance = if horizon == own { known } else { distance(horizon) };
        }
        let issued = &mut work.issued[step];
        issued.growth += (1.0 + slope) * issued.distance;
        issued.scale = (issued.scale + issued.growth * (residuals / count)).max(narrowest);
    }
    model.state[..FIXED].copy_from_slice(&[
        residuals,
        count,
        f64::from(work.signed_from < usize::MAX),
        slope,
    ]);
}

/// Multiplies each scale by the pool's factor, and by one that the series steps towards the coverage that was asked for.
fn widen(
    common: Common,
    targets: &[Target],
    pool: Option<&Pool>,
    series: &mut Series<Work>,
    reaches: &mut Vec<f64>,
) {
    let (Series { model, results, timeline, work, .. }, panel, count) = (series, common.panel, targets.len());
    reaches.resize(reaches.len().max(count * work.issued.len()), 0.0);
    // Two levels at a time stay in registers, and wait for each other's steps.
    for first in (0..count).step_by(2) {
        let levels = [first, (first + 1).min(count - 1)];
        let (targets, mut adjustments) =
            (levels.map(|level| targets[level]), levels.map(|level| model.state[FIXED + level]));
        let (mut factors, mut next_digest, mut turns) =
            (targets.map(|target| target.start), i64::MIN, &timeline.turns[..]);
        for (step, (case, issued)) in timeline.cases.iter().zip(&work.issued).enumerate() {
            let (mut learned, mut waited, mut misses) = (0.0, 0.0, [0.0; 2]);
            while let Some(turn) = next_turn(&mut turns, step) {
                let (residual, old, wait) = match timeline.case_of(turn) {
                    DueRound::Fresh(old) => (
                        panel.outcomes[timeline.cases[old].round] - work.issued[old].forecast,
                        &reaches[old * count..],
                        (step - old) as u64,
                    ),
                    DueRound::Carried(index) => {
                        let pending = &model.history.pending[index];
                        (
                            pending.outcome - Issued::of(pending).forecast,
                            &pending.round[FIXED..],
                            model.history.issued + step as u64 - pending.number,
                        )
                    }
                };
                learned += f64::from(!old[first].is_nan());
                waited += if old[first].is_nan() { 0.0 } else { wait as f64 };
                misses = [0, 1].map(|at| misses[at] + f64::from(residual.abs() > old[levels[at]]));
            }
            if learned > 0.0 {
                let each = 1.0 / learned;
                let lag = waited * each * each;
                let damping = if lag > LONGEST_LAG { LONGEST_LAG / lag } else { 1.0 };
                let stepped = |at: usize| {
                    adjustments[at]
                        + damping * targets[at].step * (misses[at] * each - (1.0 - targets[at].level))
                };
                adjustments =
                    [0, 1].map(|at| stepped(at).clamp(1.0 / MOST_ADJUSTED - 1.0, MOST_ADJUSTED - 1.0));
            }
            if let Some(pool) = pool.filter(|_| case.cutoff >= next_digest) {
                let known = pool.known_at(case.cutoff);
                if let Some((_, digest)) =
                    pool.digests[..known].last().filter(|digest| digest.1.len() == count)
                {
                    factors = levels.map(|level| digest[level]);
                }
                next_digest = pool.digests.get(known).map_or(i64::MAX, |digest| digest.0);
            }
            let (reaches, bounds) = (
                &mut reaches[step * count..][..count],
                &mut results.bounds[(case.round - results.first_round) * 2 * count..][..2 * count],
            );
            let (mut narrower, floor) = (
                if first > 0 { reaches[first - 1] } else { 0.0 },
                if step < work.signed_from { 0.0 } else { f64::MIN },
            );
            for (at, level) in levels.into_iter().enumerate() {
                // A NaN passes both comparisons.
                let reach = (adjustments[at] + 1.0) * (factors[at] * issued.scale);
                narrower = if reach < narrower { narrower } else { reach };
                let lower =
                    if issued.forecast - narrower < floor { floor } else { issued.forecast - narrower };
                (reaches[level], bounds[count - 1 - level], bounds[count + level]) =
                    (narrower, lower, issued.forecast + narrower);
            }
        }
        levels
            .into_iter()
            .zip(adjustments)
            .for_each(|(level, adjustment)| model.state[FIXED + level] = adjustment);
    }
    if common.remembers {
        for (step, (issued, reaches)) in work.issued.iter().zip(reaches.chunks(count)).enumerate() {
            let values =
                || (0, [&[issued.forecast, issued.scale, issued.distance, issued.growth], reaches].concat());
            timeline.keep((common.settings.delay, panel), step, &mut model.history, values);
        }
        timeline.finish(common.settings.delay, &mut model.history);
    }
}

/// Takes the outcome of a pending case into the pool, or out of it.
pub(crate) fn change(pools: &mut Pools, experts: usize, pending: &PendingRound, change: Change) {
    let statistic = residual_histogram(&[]);
    if let Some((bin, sums)) = Issued::of(pending).bin(change.outcome).zip(pools.changed(
        Kind::Residuals.into(),
        &statistic,
        experts,
        change,
    )) {
        histogram::add(sums, bin, change.sign);
    }
}
