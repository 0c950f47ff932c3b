//! The default rule for quantiles, in three passes: sum the experts' losses, combine each case, and calibrate its width.

mod case;
mod learner;
mod losses;
mod series;

pub(crate) use {case::extent as case_extent, learner::State, losses::Losses};

use super::by_series::{Common, Series, last_cutoff, restored_rounds, run_series};
use super::histogram::{self, Histogram};
use super::memory::{Change, Kind, Pools};
use super::others::{Others, Pooling};
use super::pool::{Statistic, Sums, sum_by_time};
use crate::combine::kernel::Gather;
use crate::combine::replay::Replay;
use crate::combine::timing::{PendingRound, due};
use crate::panel::Track;
use crate::simd::*;
use crate::{Delay, Result};
use case::{Case, LISTS};
use losses::Terms;
use series::{Passes, Work, is_nowcast, ratios, widths};

/// Rises whenever the parts of the state or of a case, or the pools' sums, change.
pub(crate) const VERSION: u32 = 1;
/// Times that the widths need to have half the say. Widening after a bad stretch tends to come too late.
const PATIENCE: [f64; 2] = [4.0, 12.0];

/// Replaces the forecasts of every series that has quantiles. Its point forecast counts as the level 0.5.
pub(crate) fn share(common: Common, others: &mut Others, replay: &mut Replay) -> Result<()> {
    let (panel, experts, mut columns) = (common.panel, common.panel.experts.len(), Vec::new());
    let gather = Gather::of_all(panel, Packing::Series, &mut columns);
    let passes =
        Passes { common, gather, by_name: common.by_name(), state_shape: Shape::of(State::extent()) };
    let has_levels = |tracks: &[Track]| experts > 0 && tracks.iter().any(|track| track.level.is_some());
    let run = |series: &mut [Series<Work>], pooling: &mut Pooling| {
        common.each_with(series, |own, scratch| passes.prepare(own, scratch))?;
        pool_losses(common, series, pooling);
        if pooling.exchange.as_ref().is_some_and(|exchange| exchange.is_first_pass()) {
            return Ok(());
        }
        let pools = &*pooling.pools;
        common.each_with(series, |own, scratch| passes.combine(pools, own, scratch))?;
        pool_widths(series, pooling);
        let pools = &*pooling.pools;
        common.each_with(series, |own, scratch| passes.calibrate(pools, own, scratch))
    };
    run_series(common, (others, replay), (Kind::Quantiles.into(), has_levels), run)
}

fn pool_losses(Common { panel, settings, .. }: Common, series: &[Series<Work>], pooling: &mut Pooling) {
    let statistic = Losses { experts: panel.experts.len() };
    pooling.fill(Kind::Quantiles.into(), &statistic, last_cutoff(series), |until, take| {
        let cases = series
            .iter()
            .flat_map(|own| own.timeline.cases.iter().zip(own.work.terms.chunks(statistic.size() / LANES)));
        let mut items = Vec::with_capacity(series.iter().map(|own| own.timeline.cases.len()).sum());
        cases
            .map(|(case, terms)| (due(settings.delay, panel, case.round), terms))
            .filter(|(due, terms)| *due <= until && terms[0][0] > 0)
            .for_each(|item| items.push(item));
        let add = |items: &[(i64, &[Terms])], sums: &mut Sums| {
            items.iter().for_each(|&(due, terms)| losses::add(sums.at(due), terms, 1.0))
        };
        sum_by_time(items, |item| item.0, statistic.size(), add, take);
    });
}

/// The statistic of the interval that begins at `level`.
pub(crate) fn width_histogram(level: f64) -> Histogram {
    Histogram { targets: vec![(1.0 - 2.0 * level, 1.0)], patience: PATIENCE }
}

fn pool_widths(series: &[Series<Work>], pooling: &mut Pooling) {
    let (mut levels, cutoff) = (Vec::new(), last_cutoff(series));
    for level in series.iter().flat_map(|own| own.tracks).filter_map(|track| track.level) {
        if level < 0.5
            && let Err(at) = levels.binary_search_by(|other: &f64| other.total_cmp(&level))
        {
            levels.insert(at, level);
        }
    }
    for level in levels {
        pooling.fill(widths(level), &width_histogram(level), cutoff, |until, take| {
            let ratios = series.iter().flat_map(|own| &own.work.ratios).filter(|ratio| ratio.0 == level);
            histogram::sum(ratios.map(|ratio| (ratio.1, ratio.2)), until, take);
        });
    }
}

/// Takes the outcome of a pending case into the pools, or out of them.
pub(crate) fn change(
    pools: &mut Pools,
    delay: Delay,
    experts: usize,
    pending: &PendingRound,
    change: Change,
) {
    if is_nowcast(delay, (pending.cutoff, pending.time)) {
        return;
    }
    let ((mut lists, forecasts), statistic) = (restored_rounds(pending, experts, LISTS), Losses { experts });
    let (case, mut terms) = (Case::of(&mut lists), vec![[0; LANES]; statistic.size() / LANES]);
    with_lanes!(InstructionSet::default(), Packing::Series, experts, lanes => {
        losses::terms(lanes, &case, &forecasts, change.outcome, &mut terms, &mut Vec::new());
    });
    if let Some(sums) = pools.changed(Kind::Quantiles.into(), &statistic, experts, change) {
        losses::add(sums, &terms, change.sign);
    }
    ratios(&case, change.outcome, |level, bin| {
        if let Some(sums) = pools.changed(widths(level), &width_histogram(level), experts, change) {
            histogram::add(sums, bin, change.sign);
        }
    });
}
