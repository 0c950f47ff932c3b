//! Probabilities of classes, by a logarithmic pool: `p ∝ exp(sharpness · Σ weight · ln forecast)`. The weights' and the
//! sharpness's logarithms follow AdaGrad (Duchi, Hazan and Singer 2011) on the log loss, a step for each cutoff.

use super::by_series::{Common, Series, Stacks, gather_case, restored_rounds, run_series, saved_rounds};
use super::memory::Kind;
use super::others::{Others, Pooling};
use crate::combine::kernel::Gather;
use crate::combine::replay::Replay;
use crate::combine::timing::{DueRound, PendingRound, next_turn};
use crate::simd::*;
use crate::{Result, Rule};

/// Rises whenever the parts of the state or of a case change.
pub(crate) const VERSION: u32 = 1;
/// Each expert first moves this far towards the mean, and the mean that far towards even chances, so no zero is final.
const TOWARDS_MEAN: f64 = 0.1;
const TOWARDS_EVEN: f64 = 1e-6;
/// AdaGrad's rates, for the weights and for the sharpness.
const RATES: [f64; 2] = [0.5, 0.1];
/// The sharpness's logarithm stays within this of 0.
const SHARPEST: f64 = 2.0;

parts! {
    pub(crate) struct State {
        log_weights: Width::Experts,
        log_sharpness: Width::One,
        /// The summed squares of the slopes: in the weights, and in the sharpness.
        squares: Repeat(2, Width::One),
    }
}

/// The parts of each class of a saved case: the logarithms after the moves that remove zeros, its number, and 1 if it came true.
pub(crate) fn case_extent() -> impl Extent {
    Then(Then(Then((), "forecasts", Width::Experts), "class", Width::One), "truth", Width::One)
}

/// Replaces the forecasts of every series. Under the rule `mean` they are the experts' mean, and nothing is learned.
pub(crate) fn share(common: Common, others: &mut Others, replay: &mut Replay) -> Result<()> {
    let (experts, by_name, mut columns) = (common.panel.experts.len(), common.by_name(), Vec::new());
    let gather = Gather::of_all(common.panel, Packing::Series, &mut columns);
    let passes = |series: &mut [Series<Stacks>], _: &mut Pooling| {
        common.each(series, |own| run(common, &gather, &by_name, own))
    };
    run_series(common, (others, replay), (Kind::Classes.into(), |_| experts > 0), passes)
}

fn run(common: Common, gather: &Gather, by_name: &[usize], series: &mut Series<Stacks>) {
    let (Series { tracks, model, results, timeline, work: stacks, .. }, panel) = (series, common.panel);
    let (experts, shape) = (panel.experts.len(), Shape::of(State::extent()));
    stacks.rounds.extend(tracks.iter().flat_map(|track| results.issued(track)));
    let event = |round: usize| (panel.key(round), panel.event(round)[0]);
    for rounds in stacks.rounds.chunk_by(|&a, &b| event(a) == event(b)) {
        let start = stacks.spans.last().map_or(0, |span| span.end);
        stacks.spans.push(start..start + rounds.len());
    }
    let came_true = |rounds: &[usize]| {
        rounds.iter().copied().find(|&round| panel.outcomes[round] != 0.0).unwrap_or(rounds[0])
    };
    stacks.plan(common, timeline, model, came_true);
    let (mut state, mut buffer) = (Buffer::new(shape.blocks(Packing::Experts, experts)), Buffer::default());
    shape.load(&model.state, model.experts.len(), &mut state, Place::alone(experts));

    with_lanes!(common.request.instruction_set, Packing::Series, experts, lanes => {
        let state = State::of(Lanes::new(lanes.simd, Packing::Experts, experts), &mut *state);
        let (mut pool, mut turns) = (LogPool::new(lanes, state, common.prior, by_name), &timeline.turns[..]);
        for (step, span) in stacks.spans.iter().enumerate() {
            while let Some(turn) = next_turn(&mut turns, step).filter(|_| common.settings.rule != Rule::Mean) {
                let restored;
                let (logs, classes, truth) = match timeline.case_of(turn) {
                    DueRound::Fresh(old) => {
                        let rounds = &stacks.rounds[stacks.spans[old].clone()];
                        let logs = gather_case(lanes, gather, rounds, &mut buffer);
                        pool.prepare(logs, rounds.len());
                        (&*logs, rounds.len(), rounds.iter().position(|&round| panel.outcomes[round] == 1.0))
                    }
                    DueRound::Carried(index) => {
                        restored = restored_rounds(&model.history.pending[index], experts, 2);
                        let truth = &restored.0[restored.0.len() / 2..];
                        (&restored.1[..], truth.len(), truth.iter().position(|&truth| truth == 1.0))
                    }
                };
                if let Some(truth) = truth {
                    pool.learn(logs, classes, truth);
                }
            }
            pool.step();
            let rounds = &stacks.rounds[span.clone()];
            let logs = gather_case(lanes, gather, rounds, &mut buffer);
            pool.prepare(logs, rounds.len());
            if common.settings.rule != Rule::Mean {
                pool.predict(logs, rounds.len());
            }
            for (&round, &chance) in rounds.iter().zip(pool.chances.as_flattened()) {
                results.set(panel, round, chance, by_name, |expert| pool.weights.as_flattened()[expert]);
            }
            if common.remembers {
                let class = |at: usize| [panel.event(rounds[at])[1] as f64, f64::from(panel.outcomes[rounds[at]] == 1.0)];
                timeline.keep((common.settings.delay, panel), step, &mut model.history, || saved_rounds(logs, experts, rounds.len(), class));
            }
        }
    });
    if common.remembers {
        timeline.finish(common.settings.delay, &mut model.history);
        shape.store(&state, Place::alone(experts), experts, &mut model.state);
        model.experts = (0..experts as u32).collect();
    }
}

/// Marks the class of a pending case that came true, if `outcome_of` knows of one.
pub(crate) fn observe(pending: &mut PendingRound, outcome_of: impl Fn(u64) -> Option<(f64, i64)>) {
    let size = pending.slots as usize + 2;
    let found =
        pending.round.chunks(size).enumerate().find_map(|(at, row)| {
            Some((at, outcome_of(row[size - 2] as u64).filter(|found| found.0 == 1.0)?))
        });
    if let Some((class, (outcome, due))) = found {
        pending
            .round
            .chunks_mut(size)
            .enumerate()
            .for_each(|(at, row)| row[size - 1] = f64::from(at == class));
        (pending.outcome, pending.due) = (outcome, due);
    }
}

struct LogPool<'a, S: Simd> {
    /// With classes in the lanes.
    lanes: Lanes<S>,
    state: State<&'a mut [Block]>,
    prior: &'a [f64],
    by_name: &'a [usize],
    weights: Vec<Block>,
    sharpness: f64,
    /// For the latest case: the weighted mean of the logarithms, and the pool's probabilities.
    logs: Vec<Block>,
    chances: Vec<Block>,
    /// The slopes since the last step, NaN for an expert that was not awake; and how many cases they sum.
    slopes: Vec<f64>,
    sharpness_slope: f64,
    cases: f64,
}

impl<'a, S: Simd> LogPool<'a, S> {
    #[inline(always)]
    fn new(lanes: Lanes<S>, state: State<&'a mut [Block]>, prior: &'a [f64], by_name: &'a [usize]) -> Self {
        let (weights, slopes, logs, chances) =
            (state.log_weights.to_vec(), vec![f64::NAN; lanes.experts], Vec::new(), Vec::new());
        let mut pool = Self {
            lanes,
            state,
            prior,
            by_name,
            weights,
            sharpness: 1.0,
            logs,
            chances,
            slopes,
            sharpness_slope: 0.0,
            cases: 0.0,
        };
        pool.weigh();
        pool
    }

    #[inline(always)]
    fn weigh(&mut self) {
        for (weights, logs) in self.weights.iter_mut().zip(&*self.state.log_weights) {
            *weights = exp(self.lanes.load(logs)).to_array();
        }
        self.weights
            .as_flattened_mut()
            .iter_mut()
            .zip(self.prior)
            .for_each(|(weight, prior)| *weight *= prior);
        self.sharpness = exp(self.lanes.splat(self.state.log_sharpness[0][0]))[0];
    }

    /// For sums over a case's classes; and how many blocks each eight of them have.
    #[inline(always)]
    fn over(&self, classes: usize) -> (Lanes<S>, usize) {
        (Lanes::new(self.lanes.simd, Packing::Experts, classes), self.lanes.experts)
    }

    /// Which lanes of a group hold a class.
    #[inline(always)]
    fn used(lanes: Lanes<S>, classes: usize, group: usize) -> Mask<S> {
        lanes.load(&LANE_NUMBERS).simd_lt(classes as f64 - (group * LANES) as f64)
    }

    /// Turns the forecasts into logarithms, and leaves their mean in `chances`. Each expert's are made to sum to one, with
    /// 0 for a class that it left out. One that gives nothing but zeros sleeps.
    #[inline(always)]
    fn prepare(&mut self, case: &mut [Block], classes: usize) {
        let (lanes, (over, size), mut total) = (self.lanes, self.over(classes), 0.0);
        self.chances.clear();
        self.chances.resize(over.blocks, [0.0; LANES]);
        for &expert in self.by_name {
            let given = &*case;
            let sum = over.sum(field!(|group| lanes.keep(
                !lanes.load(&given[group * size + expert]).is_nan(),
                lanes.load(&given[group * size + expert])
            )))[0];
            total += if sum > 0.0 { self.prior[expert] } else { 0.0 };
            for (group, mean) in case.chunks_exact_mut(size).zip(&mut self.chances) {
                let chance =
                    lanes.keep(!lanes.load(&group[expert]).is_nan(), lanes.load(&group[expert])) / sum;
                add(mean, 1.0, lanes.keep(!chance.is_nan(), chance * self.prior[expert]));
                group[expert] = chance.to_array();
            }
        }
        for (group, mean) in case.chunks_exact_mut(size).zip(&mut self.chances) {
            *mean = if total > 0.0 {
                (lanes.load(mean) / total).to_array()
            } else {
                [1.0 / classes as f64; LANES]
            };
            let floor =
                (lanes.load(mean) * (1.0 - TOWARDS_EVEN) + TOWARDS_EVEN / classes as f64) * TOWARDS_MEAN;
            for block in &mut group[..lanes.experts] {
                *block = lanes
                    .or(
                        !lanes.load(block).is_nan(),
                        ln(lanes.load(block) * (1.0 - TOWARDS_MEAN) + floor),
                        f64::NAN,
                    )
                    .to_array();
            }
        }
    }

    #[inline(always)]
    fn predict(&mut self, case: &[Block], classes: usize) {
        let (lanes, (over, size), weights) = (self.lanes, self.over(classes), self.weights.as_flattened());
        let awake = || self.by_name.iter().copied().filter(|&expert| !case[expert][0].is_nan());
        let total = awake().map(|expert| weights[expert]).sum::<f64>().max(f64::MIN_POSITIVE);
        self.logs.clear();
        self.chances.clear();
        for (at, group) in case.chunks_exact(size).enumerate() {
            let (mut log, used) = (lanes.splat(0.0), Self::used(lanes, classes, at));
            for expert in awake() {
                log += lanes.load(&group[expert]) * (weights[expert] / total);
            }
            self.logs.push(lanes.keep(used, log).to_array());
            self.chances.push(lanes.keep(used, exp(log * self.sharpness)).to_array());
        }
        let total = over.sum(over.field(&self.chances));
        for chances in &mut self.chances {
            *chances = (lanes.load(chances) / total).to_array();
        }
    }

    /// Adds a case's slopes, under the present weights.
    #[inline(always)]
    fn learn(&mut self, case: &[Block], classes: usize, truth: usize) {
        let (lanes, (over, size)) = (self.lanes, self.over(classes));
        self.predict(case, classes);
        let (logs, chances, sharpness) = (over.field(&self.logs), over.field(&self.chances), self.sharpness);
        let used = field!(|group| Self::used(lanes, classes, group));
        let came_true = field!(|group| lanes.keep(
            lanes.load(&LANE_NUMBERS).simd_eq(truth as f64 - (group * LANES) as f64),
            lanes.splat(1.0)
        ));
        let errors = field!(|group| (came_true(group) - chances(group)) * sharpness);
        self.sharpness_slope +=
            over.sum(field!(|group| lanes.keep(used(group), errors(group) * logs(group))))[0];
        for (expert, slope) in
            self.slopes.iter_mut().enumerate().filter(|(expert, _)| !case[*expert][0].is_nan())
        {
            let own = field!(|group| lanes
                .keep(used(group), errors(group) * (lanes.load(&case[group * size + expert]) - logs(group))));
            *slope = if slope.is_nan() { 0.0 } else { *slope } + over.sum(own)[0];
        }
        self.cases += 1.0;
    }

    /// As a sum over √n, a cutoff that brings many outcomes counts for more than one that brings few.
    #[inline(always)]
    fn step(&mut self) {
        if self.cases == 0.0 {
            return;
        }
        let (state, cases) = (&mut self.state, std::mem::take(&mut self.cases));
        let slopes =
            || self.by_name.iter().map(|&expert| self.slopes[expert]).filter(|slope| !slope.is_nan());
        state.squares[0][0] +=
            slopes().map(|slope| slope * slope).sum::<f64>() / slopes().count().max(1) as f64 / cases;
        state.squares[1][0] += self.sharpness_slope * self.sharpness_slope / cases;
        let [weights, sharpness] = [0, 1].map(|at| RATES[at] / (cases * (1.0 + state.squares[at][0])).sqrt());
        for (log, slope) in state
            .log_weights
            .as_flattened_mut()
            .iter_mut()
            .zip(&mut self.slopes)
            .filter(|(_, slope)| !slope.is_nan())
        {
            *log = (*log + weights * std::mem::replace(slope, f64::NAN)).clamp(-100.0, 100.0);
        }
        let log_sharpness = &mut state.log_sharpness[0][0];
        *log_sharpness = (*log_sharpness + sharpness * std::mem::take(&mut self.sharpness_slope))
            .clamp(-SHARPEST, SHARPEST);
        self.weigh();
    }
}
