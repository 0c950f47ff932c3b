//! The default rule for quantiles, in three passes: sum the experts' losses, combine each case, and calibrate its width.

mod case;
mod learner;
mod losses;

pub(crate) use {case::Case, learner::State, losses::Losses};

use super::by_series::{Common, Series, Stacks, gather_rounds, last_cutoff, run_series};
use super::histogram::{self, Histogram};
use super::memory::{Change, Key, Kind, Pools};
use super::others::{Others, Pooling};
use super::pool::{Statistic, Sums, sum_by_time};
use crate::combine::kernel::Gather;
use crate::combine::replay::Replay;
use crate::combine::timing::{DueRound, PendingRound, due, next_turn};
use crate::panel::Track;
use crate::simd::*;
use crate::{Delay, Result};
use learner::{Learner, Lists};

/// Rises whenever the parts of the state or of a case, or the pools' sums, change.
pub(crate) const VERSION: u32 = 1;
/// Times that the widths need to have half the say. Widening after a bad stretch tends to come too late.
const PATIENCE: [f64; 2] = [4.0, 12.0];

#[derive(Default)]
struct Work {
    stacks: Stacks,
    levels: Vec<f64>,
    /// The rounds of point forecasts that are part of a case, in rising order; and when the others were issued.
    points: Vec<usize>,
    lone_points: Vec<i64>,
    /// For each case: its terms, which experts borrow their shape, and whether it may be negative.
    terms: Vec<Block>,
    borrowers: Vec<bool>,
    signed: Vec<bool>,
    /// For each interval with an outcome: its lower level, when that is due, and its ratio's bin.
    ratios: Vec<(f64, i64, u8)>,
    /// For each case, the weights to show, if they are wanted.
    weights: Vec<f64>,
}

fn is_nowcast(delay: Delay, (cutoff, time): (i64, i64)) -> bool {
    delay == Delay::Cutoff && time <= cutoff
}

fn issued_at(delay: Delay, (cutoff, time): (i64, i64)) -> i64 {
    if delay == Delay::Cutoff { cutoff } else { time }
}

/// Replaces the forecasts of every series that has quantiles. Its point forecast counts as the level 0.5.
pub(crate) fn share(common: Common, others: &mut Others, replay: &mut Replay) -> Result<()> {
    let (panel, by_name, mut columns) = (common.panel, common.by_name(), Vec::new());
    let experts = panel.experts.len();
    let place = Place { packing: Packing::Series, series: 0, experts };
    let gather = Gather::new(panel, [(&[][..], experts); LANES].into_iter(), place, &mut columns);
    let has_levels = |tracks: &[Track]| experts > 0 && tracks.iter().any(|track| track.level.is_some());
    let passes = |series: &mut [Series<Work>], pooling: &mut Pooling| {
        common.each(series, |own| prepare(common, &gather, own))?;
        let (cutoff, statistic) = (last_cutoff(series), Losses { experts });
        pooling.fill(Kind::Quantiles.into(), &statistic, cutoff, |until, take| {
            let cases = series.iter().flat_map(|own| {
                own.timeline.cases.iter().zip(own.work.terms.chunks(statistic.size() / LANES))
            });
            let items = cases
                .map(|(case, terms)| (due(common.settings.delay, panel, case.round), terms.as_flattened()));
            let add = |items: &[(i64, &[f64])], sums: &mut Sums| {
                for &(due, terms) in items {
                    sums.at(due).iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
                }
            };
            sum_by_time(
                items.filter(|(due, terms)| *due <= until && terms[0] > 0.0).collect(),
                |item| item.0,
                statistic.size(),
                add,
                take,
            );
        });
        common.each(series, {
            let pools = &*pooling.pools;
            |own| combine(common, &by_name, pools, own)
        })?;

        let mut levels: Vec<_> = series
            .iter()
            .flat_map(|own| own.tracks)
            .filter_map(|track| track.level)
            .filter(|&level| level < 0.5)
            .collect();
        levels.sort_unstable_by(f64::total_cmp);
        levels.dedup();
        for level in levels {
            pooling.fill(
                widths(level),
                &Histogram { targets: &[(1.0 - 2.0 * level, 1.0)], patience: PATIENCE },
                cutoff,
                |until, take| {
                    let ratios =
                        series.iter().flat_map(|own| &own.work.ratios).filter(|ratio| ratio.0 == level);
                    histogram::sum(ratios.map(|ratio| (ratio.1, ratio.2)), until, take);
                },
            );
        }
        let pools = &*pooling.pools;
        common.each(series, |own| calibrate(common, &by_name, pools, own))
    };
    run_series(common, (others, replay), (Kind::Quantiles.into(), has_levels), passes)
}

fn widths(level: f64) -> Key {
    Key { kind: Kind::Widths, level: Some(level) }
}

/// Finds the rounds that are levels of one forecast, by going through a horizon's tracks side by side.
fn stack(Common { panel, settings, .. }: Common, series: &mut Series<Work>) {
    let (Work { stacks, levels, points, lone_points, .. }, results) = (&mut series.work, &series.results);
    for tracks in series.tracks.chunk_by(|a, b| a.horizon == b.horizon) {
        let mut tracks: Vec<_> = tracks
            .iter()
            .map(|track| (track.level.unwrap_or(0.5), track.level.is_some(), track.rounds.clone()))
            .collect();
        tracks.sort_by(|a, b| a.0.total_cmp(&b.0));
        while let Some(next) =
            tracks.iter().filter(|track| !track.2.is_empty()).map(|track| panel.identity(track.2.start)).min()
        {
            let (start, mut point) = (levels.len(), None);
            for (level, is_quantile, rounds) in
                tracks.iter_mut().filter(|track| !track.2.is_empty() && panel.identity(track.2.start) == next)
            {
                if let Some(round) =
                    rounds.next().filter(|round| !results.combined[round - results.first_round].is_nan())
                {
                    stacks.rounds.push(round);
                    levels.push(*level);
                    point = if *is_quantile { point } else { Some(round) };
                }
            }
            if levels.len() > start + usize::from(point.is_some()) {
                stacks.spans.push(start..levels.len());
                points.extend(point);
            } else {
                lone_points.extend(point.map(|round| issued_at(settings.delay, panel.key(round))));
            }
        }
    }
    points.sort_unstable();
    lone_points.sort_unstable();
}

fn prepare(common: Common, gather: &Gather, series: &mut Series<Work>) {
    let (panel, experts) = (common.panel, common.panel.experts.len());
    stack(common, series);
    let (Work { stacks, levels, terms, borrowers, .. }, term_size) =
        (&mut series.work, Losses { experts }.size() / LANES);
    stacks.plan(common, &mut series.timeline, series.model, experts + case::LEVEL, |rounds| rounds[0]);
    terms.resize(stacks.spans.len() * term_size, [0.0; LANES]);
    borrowers.resize(stacks.spans.len() * experts, false);
    let (mut lists, mut scratch) = (Lists::default(), Buffer::new(experts));
    with_lanes!(common.request.instruction_set, Packing::Series, experts, lanes => {
        for (at, (terms, borrowers)) in terms.chunks_mut(term_size).zip(borrowers.chunks_mut(experts)).enumerate() {
            let (levels, (rounds, case)) = (&levels[stacks.spans[at].clone()], stacks.get_mut(at));
            for (group, rounds) in case.chunks_exact_mut(experts + case::LEVEL).zip(rounds.chunks(LANES)) {
                let group = Case::of(lanes, group);
                gather_rounds(lanes, gather, rounds, group.forecasts);
                group.level[0] = [f64::NAN; LANES];
            }
            case::write(case, experts, case::LEVEL, levels);
            learner::prepare(lanes, case, borrowers, &mut lists, &mut scratch);
            if !panel.outcomes[rounds[0]].is_nan() && !is_nowcast(common.settings.delay, panel.key(rounds[0])) {
                losses::terms(lanes, case, panel.outcomes[rounds[0]], terms, &mut lists.pair);
            }
        }
    });
}

/// Calls `visit` with each interval's lower level, and the bin of the factor that would have made it hold the outcome.
#[inline(always)]
fn ratios(
    case: &[Block],
    experts: usize,
    outcome: f64,
    [levels, values]: &mut [Vec<f64>; 2],
    mut visit: impl FnMut(f64, u8),
) {
    case::read(case, experts, case::LEVEL, levels);
    case::read(case, experts, case::INNER, values);
    let centre = case::centre(levels, values).unwrap_or(f64::NAN);
    case::intervals(levels, |level, ends| {
        let reach = (values[ends[usize::from(outcome > centre)]] - centre).abs();
        visit(level, histogram::bin((outcome - centre).abs() / (reach + 1e-300)));
    });
}

fn combine(common: Common, by_name: &[usize], pools: &Pools, series: &mut Series<Work>) {
    let (Series { model, timeline, work, results, points_issued, .. }, panel, delay) =
        (series, common.panel, common.settings.delay);
    let (experts, shapes) = (panel.experts.len(), [Shape::of(State::extent()), Shape::of(Case::extent())]);
    let (mut state, term_size) =
        (Buffer::new(shapes[0].blocks(Packing::Experts, experts)), Losses { experts }.size() / LANES);
    shapes[0].load(&model.state, model.experts.len(), &mut state, Place::alone(experts));
    let (mut lists, mut turns, mut carried_terms) =
        (Lists::default(), &timeline.turns[..], vec![[0.0; LANES]; term_size]);
    with_lanes!(common.request.instruction_set, Packing::Series, experts, lanes => {
        let (state, weights) = (State::of(Lanes::new(lanes.simd, Packing::Experts, experts), &mut *state), vec![[0.0; LANES]; term_size / 2]);
        let (prior, even_prior) = (common.prior, common.settings.prior.is_empty());
        let mut learner = Learner { lanes, state, prior, even_prior, by_name, weights: [weights.clone(), weights], trust: 0.0, awake: Default::default() };
        let earlier_points = points_issued.saturating_sub((work.points.len() + work.lone_points.len()) as u64) as f64;
        let (earlier_lone, mut lone_share, mut latest) = ((earlier_points - learner.state.points[0][0]).max(0.0), 0.0, None);
        learner.state.points[0][0] += work.points.len() as f64;
        for (step, own) in timeline.cases.iter().enumerate() {
            while let Some(turn) = next_turn(&mut turns, step) {
                let restored;
                let (case, terms, outcome, key) = match timeline.case_of(turn) {
                    DueRound::Fresh(old) => {
                        let (rounds, case) = work.stacks.get(old);
                        (case, &work.terms[old * term_size..][..term_size], panel.outcomes[rounds[0]], panel.key(rounds[0]))
                    }
                    DueRound::Carried(index) => {
                        let pending = &model.history.pending[index];
                        restored = Stacks::restored((pending.slots, &pending.round), &shapes[1], experts);
                        losses::terms(lanes, &restored, pending.outcome, &mut carried_terms, &mut lists.pair);
                        (&restored[..], &carried_terms[..], pending.outcome, (pending.cutoff, pending.time))
                    }
                };
                if !is_nowcast(delay, key) {
                    learner.learn((case, terms), outcome, turn.new_time, &mut lists);
                }
            }
            if step == 0 || timeline.cases[step - 1].cutoff != own.cutoff {
                learner.weigh(pools.get(Kind::Quantiles.into()).map_or(&[], |pool| pool.digest_at(own.cutoff)));
            }
            let ((rounds, case), key) = (work.stacks.get_mut(step), panel.key(own.round));
            let (nowcast, borrowers) = (is_nowcast(delay, key), &work.borrowers[step * experts..][..experts]);
            work.signed.push(learner.predict(case, borrowers, nowcast, &mut lists));
            if latest.replace(issued_at(delay, key)) != latest {
                let lone = earlier_lone + work.lone_points.partition_point(|&other| Some(other) < latest) as f64;
                lone_share = lone / (lone + (model.history.issued + step as u64) as f64).max(1.0);
            }
            // The learner of points knows more, as far as earlier forecasts or these experts came without intervals.
            let borrowing = borrowers.iter().filter(|borrows| **borrows).count() as f64;
            if !nowcast && lone_share + borrowing > 0.0 && let Some(at) = rounds.iter().position(|round| work.points.binary_search(round).is_ok()) {
                let awake = panel.forecasts(rounds[at]).filter(|forecast| !forecast.is_nan()).count() as f64;
                let (share, point) = (lone_share.max(learner.trust * borrowing / awake), results.combined[rounds[at] - results.first_round]);
                case::read(case, experts, case::INNER, &mut lists.pair[0]);
                let shift = share * (point - lists.pair[0][at]);
                lists.pair[0].iter_mut().for_each(|value| *value += shift);
                case::write(case, experts, case::INNER, &lists.pair[0]);
            }
            if !nowcast && !panel.outcomes[own.round].is_nan() {
                let due = due(delay, panel, own.round);
                ratios(case, experts, panel.outcomes[own.round], &mut lists.pair, |level, bin| work.ratios.push((level, due, bin)));
            }
            if common.request.weights {
                work.weights.resize((step + 1) * experts, 0.0);
                for awake in &learner.awake {
                    let is_awake = |pair: &&(usize, f64)| case.iter().skip(pair.0).step_by(experts + case::LEVEL).flatten().any(|value| !value.is_nan());
                    let total: f64 = awake.iter().filter(is_awake).map(|pair| pair.1).sum();
                    awake.iter().for_each(|&(expert, weight)| work.weights[step * experts + expert] += weight / total);
                }
            }
        }
    });
    if common.remembers {
        for step in 0..timeline.cases.len() {
            timeline.keep((delay, panel), step, &mut model.history, || {
                work.stacks.saved(step, &shapes[1], experts)
            });
        }
        timeline.finish(delay, &mut model.history);
        shapes[0].store(&state, Place::alone(experts), experts, &mut model.state);
        model.experts = (0..experts as u32).collect();
    }
}

fn calibrate(common: Common, by_name: &[usize], pools: &Pools, series: &mut Series<Work>) {
    let (panel, experts, work) = (common.panel, common.panel.experts.len(), &series.work);
    let (mut values, mut factors) = (Vec::new(), Vec::<(f64, f64)>::new());
    for (step, own) in series.timeline.cases.iter().enumerate() {
        let ((rounds, case), levels) = (work.stacks.get(step), &work.levels[work.stacks.spans[step].clone()]);
        case::read(case, experts, case::INNER, &mut values);
        if step > 0 && series.timeline.cases[step - 1].cutoff != own.cutoff {
            factors.clear();
        }
        if let Some(centre) =
            case::centre(levels, &values).filter(|_| !is_nowcast(common.settings.delay, panel.key(own.round)))
        {
            case::intervals(levels, |level, ends| {
                let factor =
                    factors.iter().find(|known| known.0 == level).map(|known| known.1).unwrap_or_else(|| {
                        let digest =
                            pools.get(widths(level)).and_then(|pool| pool.digest_at(own.cutoff).first());
                        factors.push((level, digest.copied().unwrap_or(1.0)));
                        factors[factors.len() - 1].1
                    });
                ends.into_iter().for_each(|end| values[end] += (values[end] - centre) * (factor - 1.0));
            });
        }
        values.sort_unstable_by(f64::total_cmp);
        for (&round, &value) in rounds.iter().zip(&values) {
            let value = if work.signed[step] { value } else { value.max(0.0) };
            series.results.set(panel, round, value, by_name, |expert| work.weights[step * experts + expert]);
        }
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
    let case = Stacks::restored((pending.slots, &pending.round), &Shape::of(Case::extent()), experts);
    let (statistic, mut lists) = (Losses { experts }, Default::default());
    let mut terms = vec![[0.0; LANES]; statistic.size() / LANES];
    with_lanes!(InstructionSet::default(), Packing::Series, experts, lanes => losses::terms(lanes, &case, change.outcome, &mut terms, &mut lists));
    if let Some(sums) = pools.changed(Kind::Quantiles.into(), &statistic, experts, change) {
        sums.iter_mut().zip(terms.as_flattened()).for_each(|(sum, term)| *sum += change.sign * term);
    }
    ratios(&case, experts, change.outcome, &mut lists, |level, bin| {
        if let Some(sums) =
            pools.changed(widths(level), &Histogram { targets: &[], patience: PATIENCE }, experts, change)
        {
            histogram::add(sums, bin, change.sign);
        }
    });
}
