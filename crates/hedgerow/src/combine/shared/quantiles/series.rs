//! One series' way through the passes.

use super::case::{self, Case, LISTS};
use super::learner::{self, Learner, State};
use super::losses::{self, Losses, Terms};
use crate::Delay;
use crate::combine::kernel::Gather;
use crate::combine::shared::by_series::{Common, Series, Stacks, gather_case, restored_rounds};
use crate::combine::shared::histogram;
use crate::combine::shared::memory::{Key, Kind, Pools};
use crate::combine::shared::pool::Statistic;
use crate::combine::timing::{DueRound, due, next_turn};
use crate::simd::*;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Work {
    stacks: Stacks,
    /// Each [`Case`]'s lists.
    lists: Vec<f64>,
    /// The rounds of point forecasts that are part of a case, in rising order; and when the others were issued.
    points: Vec<usize>,
    lone_points: Vec<i64>,
    /// For each case: its terms, and which experts borrow their shape.
    pub terms: Vec<Terms>,
    borrowers: Vec<bool>,
    /// How many cases came before the first that may be negative, apart from nowcasts.
    unsigned: usize,
    /// For each interval with an outcome: its lower level, when that is due, and its ratio's bin.
    pub ratios: Vec<(f64, i64, u8)>,
    /// For each case, the weights to show, if they are wanted.
    weights: Vec<f64>,
}

/// What one thread reuses from series to series.
#[derive(Default)]
pub(super) struct Scratch {
    tracks: Vec<(f64, bool, Range<usize>)>,
    forecasts: Buffer,
    blocks: Buffer,
    pairs: Vec<[Block; 2]>,
    learner: learner::Scratch,
    factors: Vec<(f64, f64)>,
}

/// What is the same for every series.
pub(super) struct Passes<'a> {
    pub common: Common<'a>,
    pub gather: Gather<'a>,
    pub by_name: Vec<usize>,
    pub state_shape: Shape,
}

pub(super) fn is_nowcast(delay: Delay, (cutoff, time): (i64, i64)) -> bool {
    delay == Delay::Cutoff && time <= cutoff
}

fn issued_at(delay: Delay, (cutoff, time): (i64, i64)) -> i64 {
    if delay == Delay::Cutoff { cutoff } else { time }
}

pub(super) fn widths(level: f64) -> Key {
    Key { kind: Kind::Widths, level: Some(level) }
}

/// Calls `visit` with each interval's lower level, and the bin of the factor that would have made it hold the outcome.
#[inline(always)]
pub(super) fn ratios(case: &Case, outcome: f64, mut visit: impl FnMut(f64, u8)) {
    let centre = case::centre(case.levels, case.inner).unwrap_or(f64::NAN);
    case::intervals(case.levels, |level, ends| {
        let reach = (case.inner[ends[usize::from(outcome > centre)]] - centre).abs();
        visit(level, histogram::bin((outcome - centre).abs() / (reach + 1e-300)));
    });
}

#[inline(always)]
fn case_at<'a>(stacks: &'a Stacks, lists: &'a mut [f64], step: usize) -> (&'a [usize], Case<'a>) {
    let Range { start, end } = stacks.spans[step];
    (&stacks.rounds[start..end], Case::of(&mut lists[LISTS * start..LISTS * end]))
}

impl Passes<'_> {
    /// Finds the rounds that are levels of one forecast, by going through a horizon's tracks side by side.
    fn stack(&self, series: &mut Series<Work>, tracks: &mut Vec<(f64, bool, Range<usize>)>) {
        let (Work { stacks, lists, points, lone_points, .. }, results, panel) =
            (&mut series.work, &series.results, self.common.panel);
        stacks.rounds.reserve_exact(results.combined.len());
        lists.reserve_exact(LISTS * results.combined.len());
        for own in series.tracks.chunk_by(|a, b| a.horizon == b.horizon) {
            tracks.clear();
            tracks.extend(
                own.iter()
                    .map(|track| (track.level.unwrap_or(0.5), track.level.is_some(), track.rounds.clone())),
            );
            tracks.sort_by(|a, b| a.0.total_cmp(&b.0));
            while let Some(next) = tracks
                .iter()
                .filter(|track| !track.2.is_empty())
                .map(|track| panel.identity(track.2.start))
                .min()
            {
                let (start, mut point) = (stacks.rounds.len(), None);
                for (level, is_quantile, rounds) in tracks
                    .iter_mut()
                    .filter(|track| !track.2.is_empty() && panel.identity(track.2.start) == next)
                {
                    if let Some(round) =
                        rounds.next().filter(|round| !results.combined[round - results.first_round].is_nan())
                    {
                        stacks.rounds.push(round);
                        lists.push(*level);
                        point = if *is_quantile { point } else { Some(round) };
                    }
                }
                lists.resize(LISTS * stacks.rounds.len(), 0.0);
                if stacks.rounds.len() > start + usize::from(point.is_some()) {
                    stacks.spans.push(start..stacks.rounds.len());
                    points.extend(point);
                } else {
                    lone_points
                        .extend(point.map(|round| issued_at(self.common.settings.delay, panel.key(round))));
                }
            }
        }
        points.sort_unstable();
        lone_points.sort_unstable();
    }

    pub fn prepare(&self, series: &mut Series<Work>, scratch: &mut Scratch) {
        let (common, panel, experts) = (self.common, self.common.panel, self.by_name.len());
        self.stack(series, &mut scratch.tracks);
        let (Work { stacks, lists, terms, borrowers, .. }, term_size) =
            (&mut series.work, Losses { experts }.size() / LANES);
        stacks.plan(common, &mut series.timeline, series.model, |rounds| rounds[0]);
        terms.resize(stacks.spans.len() * term_size, [0; LANES]);
        borrowers.resize(stacks.spans.len() * experts, false);
        scratch.blocks.reset(experts);
        with_lanes!(common.request.instruction_set, Packing::Series, experts, lanes => {
            for (step, (terms, borrowers)) in terms.chunks_mut(term_size).zip(borrowers.chunks_mut(experts)).enumerate() {
                let (rounds, mut case) = case_at(stacks, lists, step);
                let (forecasts, outcome) = (gather_case(lanes, &self.gather, rounds, &mut scratch.forecasts), panel.outcomes[rounds[0]]);
                case.summarise(lanes, forecasts, borrowers, &mut scratch.blocks);
                if !outcome.is_nan() && !is_nowcast(common.settings.delay, panel.key(rounds[0])) {
                    case.lend(lanes, forecasts, borrowers);
                    losses::terms(lanes, &case, forecasts, outcome, terms, &mut scratch.pairs);
                }
            }
        });
    }

    pub fn combine(&self, pools: &Pools, series: &mut Series<Work>, scratch: &mut Scratch) {
        let (Series { model, timeline, work, results, points_issued, .. }, common) = (series, self.common);
        let (panel, delay, experts, pool) =
            (common.panel, common.settings.delay, self.by_name.len(), pools.get(Kind::Quantiles.into()));
        let (state, term_size, mut turns) =
            (&mut scratch.blocks, Losses { experts }.size() / LANES, &timeline.turns[..]);
        state.reset(self.state_shape.blocks(Packing::Experts, experts));
        self.state_shape.load(&model.state, model.experts.len(), state, Place::alone(experts));
        with_lanes!(common.request.instruction_set, Packing::Series, experts, lanes => {
            let state = State::of(Lanes::new(lanes.simd, Packing::Experts, experts), &mut **state);
            let (prior, even_prior, by_name) = (common.prior, common.settings.prior.is_empty(), &self.by_name[..]);
            let mut learner = Learner { lanes, state, prior, even_prior, by_name, trust: 0.0, digest: &[], scratch: &mut scratch.learner };
            let earlier_points = points_issued.saturating_sub((work.points.len() + work.lone_points.len()) as u64) as f64;
            let (earlier_lone, mut lone_share, mut latest) = ((earlier_points - learner.state.points[0][0]).max(0.0), 0.0, None);
            learner.state.points[0][0] += work.points.len() as f64;
            for (step, own) in timeline.cases.iter().enumerate() {
                while let Some(turn) = next_turn(&mut turns, step) {
                    let (mut restored, mut carried_terms);
                    let (case, terms, outcome, key) = match timeline.case_of(turn) {
                        DueRound::Fresh(old) => {
                            let (rounds, case) = case_at(&work.stacks, &mut work.lists, old);
                            (case, &work.terms[old * term_size..][..term_size], panel.outcomes[rounds[0]], panel.key(rounds[0]))
                        }
                        DueRound::Carried(index) => {
                            let pending = &model.history.pending[index];
                            (restored, carried_terms) = (restored_rounds(pending, experts, LISTS), vec![[0; LANES]; term_size]);
                            let case = Case::of(&mut restored.0);
                            losses::terms(lanes, &case, &restored.1, pending.outcome, &mut carried_terms, &mut scratch.pairs);
                            (case, &carried_terms[..], pending.outcome, (pending.cutoff, pending.time))
                        }
                    };
                    if !is_nowcast(delay, key) {
                        learner.learn(&case, terms, outcome, turn.new_time);
                    }
                }
                if step == 0 || timeline.cases[step - 1].cutoff != own.cutoff {
                    learner.weigh(pool.map_or(&[], |pool| pool.digest_at(own.cutoff)));
                }
                let ((rounds, mut case), key) = (case_at(&work.stacks, &mut work.lists, step), panel.key(own.round));
                let (nowcast, borrowers) = (is_nowcast(delay, key), &work.borrowers[step * experts..][..experts]);
                let forecasts = gather_case(lanes, &self.gather, rounds, &mut scratch.forecasts);
                case.lend(lanes, forecasts, borrowers);
                if !learner.predict(&mut case, forecasts, borrowers, nowcast) {
                    work.unsigned = step + 1;
                }
                if latest.replace(issued_at(delay, key)) != latest {
                    let lone = earlier_lone + work.lone_points.partition_point(|&other| Some(other) < latest) as f64;
                    lone_share = lone / (lone + (model.history.issued + step as u64) as f64).max(1.0);
                }
                // The learner of points knows more, as far as earlier forecasts or most experts came without intervals.
                let borrowing = borrowers.iter().filter(|borrows| **borrows).count() as f64;
                if !nowcast && lone_share + borrowing > 0.0 && let Some(at) = rounds.iter().position(|round| work.points.binary_search(round).is_ok()) {
                    let awake = panel.forecasts(rounds[at]).filter(|forecast| !forecast.is_nan()).count() as f64;
                    let shift = lone_share.max(2.0 * borrowing / awake - 1.0) * (results.combined[rounds[at] - results.first_round] - case.inner[at]);
                    case.inner.iter_mut().for_each(|value| *value += shift);
                }
                if !nowcast && !panel.outcomes[own.round].is_nan() {
                    let due = due(delay, panel, own.round);
                    ratios(&case, panel.outcomes[own.round], |level, bin| work.ratios.push((level, due, bin)));
                }
                if common.request.weights {
                    work.weights.resize((step + 1) * experts, 0.0);
                    for awake in &learner.scratch.awake {
                        let is_awake = |pair: &&(usize, f64)| forecasts.iter().skip(pair.0).step_by(experts).flatten().any(|value| !value.is_nan());
                        let total: f64 = awake.iter().filter(is_awake).map(|pair| pair.1).sum();
                        awake.iter().for_each(|&(expert, weight)| work.weights[step * experts + expert] += weight / total);
                    }
                }
                if common.remembers {
                    timeline.keep((delay, panel), step, &mut model.history, || case.saved(forecasts, experts));
                }
            }
        });
        if common.remembers {
            timeline.finish(delay, &mut model.history);
            self.state_shape.store(state, Place::alone(experts), experts, &mut model.state);
            model.experts = (0..experts as u32).collect();
        }
    }

    pub fn calibrate(&self, pools: &Pools, series: &mut Series<Work>, Scratch { factors, .. }: &mut Scratch) {
        let (panel, experts, work) = (self.common.panel, self.by_name.len(), &mut series.work);
        for (step, own) in series.timeline.cases.iter().enumerate() {
            let ((rounds, case), nowcast) = (
                case_at(&work.stacks, &mut work.lists, step),
                is_nowcast(self.common.settings.delay, panel.key(own.round)),
            );
            if step == 0 || series.timeline.cases[step - 1].cutoff != own.cutoff {
                factors.clear();
            }
            if let Some(centre) = case::centre(case.levels, case.inner).filter(|_| !nowcast) {
                case::intervals(case.levels, |level, ends| {
                    let factor = factors
                        .iter()
                        .find(|known| known.0 == level)
                        .map(|known| known.1)
                        .unwrap_or_else(|| {
                            let digest =
                                pools.get(widths(level)).and_then(|pool| pool.digest_at(own.cutoff).first());
                            factors.push((level, digest.copied().unwrap_or(1.0)));
                            factors[factors.len() - 1].1
                        });
                    ends.into_iter()
                        .for_each(|end| case.inner[end] += (case.inner[end] - centre) * (factor - 1.0));
                });
            }
            // A point forecast beside a median is no quantile, and must not trade places with one.
            let point = case.levels.windows(2).position(|pair| pair[0] == pair[1]);
            point.into_iter().for_each(|at| case.inner[..=at].rotate_right(1));
            case.inner[usize::from(point.is_some())..].sort_unstable_by(f64::total_cmp);
            point.into_iter().for_each(|at| case.inner[..=at].rotate_left(1));
            for (&round, &value) in rounds.iter().zip(&*case.inner) {
                let value = if step < work.unsigned && !nowcast { value.max(0.0) } else { value };
                series
                    .results
                    .set(panel, round, value, &self.by_name, |expert| work.weights[step * experts + expert]);
            }
        }
    }
}
