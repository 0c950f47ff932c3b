//! Takes the cases of one series, or of up to eight side by side, through their [`Gate`].

use super::by_series::{Common, Results};
use super::gate::{self, Gate};
use super::memory::SeriesModel;
use super::pool::Pool;
use super::screened::Sleepers;
use crate::Loss;
use crate::combine::kernel::{Gather, NO_ROUND};
use crate::combine::timing::{DueRound, Timeline, Turn};
use crate::simd::*;
use std::sync::LazyLock;

/// A series' tracks of one level, on their way through a run.
pub(super) struct SeriesRun<'a> {
    pub timeline: &'a Timeline,
    pub model: &'a mut SeriesModel,
    /// How many slots the model's state has.
    pub known_slots: usize,
    pub pool: &'a Pool,
    pub sleepers: Sleepers<'a>,
}

/// Of the gate's state, and of a case.
static SHAPES: LazyLock<[Shape; 2]> =
    LazyLock::new(|| [Shape::of(gate::State::extent()), Shape::of(gate::Case::extent())]);

/// Memory that one thread reuses from series to series.
#[derive(Default)]
pub(super) struct SeriesLoop {
    columns: Vec<[usize; LANES]>,
    blocks: Buffer,
}

impl SeriesLoop {
    /// Runs series of one level.
    pub fn run(&mut self, common: Common, runs: &mut [SeriesRun], results: &mut Results) {
        let packing = if runs.len() == 1 { Packing::Experts } else { Packing::Series };
        let slots = runs.iter().map(|run| run.model.experts.len()).max().unwrap_or(0).max(1);
        let (place, [state_shape, case_shape]) = (Place { packing, series: 0, experts: slots }, &*SHAPES);
        let (blocks, state_size) = (packing.blocks(slots), state_shape.blocks(packing, slots));
        let case_size = case_shape.blocks(packing, slots) + 1;
        let ring_length =
            runs.iter().map(|run| run.timeline.longest_wait).max().unwrap_or(0).next_power_of_two();
        self.blocks.reset(4 * blocks + state_size + (ring_length + 1) * case_size);
        let ([prior, factors, weights, scratch], mut ring) = fields_mut(&mut self.blocks, blocks);
        let (state, spare) = (ring.cut(state_size), ring.cut(case_size));

        for (series, run) in runs.iter().enumerate() {
            state_shape.load(&run.model.state, run.known_slots, state, Place { series, ..place });
            for (slot, &expert) in run.model.experts.iter().enumerate() {
                prior.as_flattened_mut()[packing.index(series, slot)] = common.prior[expert as usize];
            }
        }
        factors.fill([1.0; LANES]);
        let experts = runs.iter().map(|run| (&run.model.experts[..], run.model.experts.len()));
        let gather = Gather::new(common.panel, experts, place, &mut self.columns);
        let weights = if results.weights.is_empty() { &mut [] } else { weights };
        let work = Work {
            common,
            case_shape,
            gather,
            place,
            prior,
            factors,
            weights,
            scratch,
            state: &mut *state,
            spare,
            ring,
        };
        match packing {
            Packing::Series => {
                with_lanes!(common.request.instruction_set, Packing::Series, slots, lanes => play(lanes, work, runs, results))
            }
            Packing::Experts => {
                with_lanes!(common.request.instruction_set, Packing::Experts, slots, lanes => play(lanes, work, runs, results))
            }
        }
        for (series, run) in runs.iter_mut().enumerate() {
            if common.remembers {
                state_shape.store(
                    state,
                    Place { series, ..place },
                    run.model.experts.len(),
                    &mut run.model.state,
                );
            }
            run.timeline.finish(common.settings.delay, &mut run.model.history);
        }
    }
}

struct Work<'a> {
    common: Common<'a>,
    case_shape: &'a Shape,
    gather: Gather<'a>,
    /// That of the first series.
    place: Place,
    prior: &'a [Block],
    /// The pool's.
    factors: &'a mut [Block],
    weights: &'a mut [Block],
    scratch: &'a mut [Block],
    state: &'a mut [Block],
    /// Issued cases wait in the ring, each followed by its outcome. Their number is a power of two.
    ring: &'a mut [Block],
    spare: &'a mut [Block],
}

#[inline(always)]
fn play<S: Simd>(lanes: Lanes<S>, work: Work, runs: &mut [SeriesRun], results: &mut Results) {
    let Work { common, case_shape, gather, place, prior, factors, weights, scratch, state, ring, spare } =
        work;
    let (size, ring_mask) = (spare.len(), ring.len() / spare.len() - 1);
    let runs = if lanes.packing == Packing::Experts { &mut runs[..1] } else { runs };
    let loss = runs[0].model.key.level.map_or(common.settings.loss, Loss::Pinball);
    let mut gate = Gate::new(lanes, (loss, common.settings.prior.is_empty()), prior, state);
    let (mut turns, mut cases) = ([&[][..]; LANES], [&[][..]; LANES]);
    runs.iter()
        .enumerate()
        .for_each(|(lane, run)| (turns[lane], cases[lane]) = (&run.timeline.turns, &run.timeline.cases));
    // Series with the same turns, as in most tables, follow those of the first.
    let in_step = runs.iter().all(|run| run.timeline.has_turns_of(runs[0].timeline));
    let (leaders, everyone) = if in_step { (1, u64::MAX) } else { (runs.len(), 0) };
    let (shortest, longest) =
        cases.iter().fold((usize::MAX, 0), |(least, most), own| (own.len().min(least), own.len().max(most)));
    let (mut next_digest, any_screened) =
        ([i64::MIN; LANES], runs.iter().any(|run| !run.sleepers.0.is_empty()));
    let mut digests = [0; LANES];
    let recorded = common.remembers || !weights.is_empty();

    for step in 0..longest {
        let mut learned = false;
        // The lanes that are due to learn the same case as the first such lane learn it together.
        while let Some(first) =
            (0..leaders).find(|&lane| turns[lane].first().is_some_and(|turn| turn.step as usize == step))
        {
            let (due, mut learns, mut new_time) = (runs[first].timeline.case_of(turns[first][0]), 0, 0);
            for lane in first..leaders {
                let is_next =
                    |turn: &&Turn| turn.step as usize == step && runs[lane].timeline.case_of(**turn) == due;
                if let Some(turn) = turns[lane].first().filter(is_next) {
                    learns |= 1 << lane | everyone;
                    new_time |= if turn.new_time { 1 << lane | everyone } else { 0 };
                    turns[lane] = &turns[lane][1..];
                }
            }
            let case = match due {
                DueRound::Fresh(old) => &ring[(old & ring_mask) * size..][..size],
                DueRound::Carried(index) => recall(case_shape, runs, (index, learns), place, spare),
            };
            let masks = (Mask::from_bitmask(lanes.simd, learns), Mask::from_bitmask(lanes.simd, new_time));
            gate.learn(case, lanes.load(&case[size - 1]), masks);
            learned = true;
        }
        if learned {
            gate.end_learning();
        }

        let (mut rounds, mut own) = ([NO_ROUND; LANES], [f64::NAN; LANES]);
        for lane in 0..runs.len() {
            let Some(case) = cases[lane].get(step) else { continue };
            (rounds[lane], own[lane]) = (case.round, results.combined[case.round - results.first_round]);
            if case.cutoff >= next_digest[lane] && next_digest[lane] < i64::MAX {
                next_digest[lane] = read_digest(
                    &runs[lane],
                    (case.cutoff, &mut digests[lane]),
                    Place { series: lane, packing: lanes.packing, ..place },
                    factors,
                );
            }
        }
        let case = &mut ring[(step & ring_mask) * size..][..size];
        let round_in = std::convert::identity(
            #[inline(always)]
            |lane: usize| rounds[lane],
        );
        case[size - 1] = gather.read(lanes, (round_in, step < shortest), case).0.to_array();
        for (series, run) in
            runs.iter().enumerate().take_while(|_| any_screened).filter(|&(lane, _)| rounds[lane] != NO_ROUND)
        {
            run.sleepers.apply(&gather, Place { series, ..place }, rounds[series], case);
        }
        for &round in rounds.iter().take(runs.len()).filter(|_| lanes.packing == Packing::Series) {
            prefetch(common.panel.values, round.wrapping_add(4).wrapping_mul(common.panel.stride));
        }
        let own = if lanes.packing == Packing::Experts { lanes.splat(own[0]) } else { lanes.load(&own) };
        let [combined, own_share] = gate.predict(case, own, factors, [weights, scratch]);
        for (round, combined) in
            rounds[..runs.len()].iter().zip(combined.to_array()).filter(|(round, _)| **round != NO_ROUND)
        {
            results.combined[round - results.first_round] = combined;
        }
        if recorded {
            seldom();
            record((common, case_shape), runs, (step, case), (place, weights, own_share.to_array()), results);
        }
    }
}

/// Fills in a case that an earlier run issued, and then its outcome, for the series whose bits are set.
#[cold]
fn recall<'a>(
    shape: &Shape,
    runs: &[SeriesRun],
    (index, bits): (usize, u64),
    place: Place,
    case: &'a mut [Block],
) -> &'a [Block] {
    case.fill([f64::NAN; LANES]);
    for (series, run) in runs.iter().enumerate().filter(|(series, _)| bits >> series & 1 == 1) {
        let (pending, place) = (&run.model.history.pending[index], Place { series, ..place });
        shape.load(&pending.round, pending.slots as usize, case, place);
        place.set(&mut case[case.len() - 1], pending.outcome);
    }
    case
}

/// Takes a series' factors from the digest that `cutoff` may use, where the one after those `known` is made by then.
/// Returns the cutoff from which there is a newer one.
#[inline(always)]
fn read_digest(
    run: &SeriesRun,
    (cutoff, known): (i64, &mut usize),
    place: Place,
    factors: &mut [Block],
) -> i64 {
    let digests = &run.pool.digests;
    *known = if digests.get(*known + 1).is_none_or(|next| next.0 > cutoff) && *known > 0 {
        *known + 1
    } else {
        run.pool.known_at(cutoff)
    };
    if let Some((_, digest)) = digests[..*known].last() {
        for (slot, &expert) in run.model.experts.iter().enumerate() {
            factors.as_flattened_mut()[place.packing.index(place.series, slot)] =
                *digest.get(1 + expert as usize).unwrap_or(&digest[0]);
        }
    }
    digests.get(*known).map_or(i64::MAX, |digest| digest.0)
}

/// Keeps the weights of the case that was just issued, and the case itself if a later run is to learn it.
fn record(
    (common, shape): (Common, &Shape),
    runs: &mut [SeriesRun],
    (step, case): (usize, &[Block]),
    (place, weights, own_shares): (Place, &[Block], Block),
    results: &mut Results,
) {
    let width = common.panel.experts.len() + 1;
    for (series, run) in runs.iter_mut().enumerate().filter(|(_, run)| step < run.timeline.cases.len()) {
        let (at, slots) = (run.timeline.cases[step].round - results.first_round, run.model.experts.len());
        if let Some(row) = results.weights.get_mut(at * width..(at + 1) * width) {
            row.iter_mut().for_each(|weight| *weight = *weight * own_shares[series] + 0.0);
            for (slot, &expert) in run.model.experts.iter().enumerate() {
                row[expert as usize] += weights.as_flattened()[place.packing.index(series, slot)];
            }
        }
        if common.remembers {
            run.timeline.keep((common.settings.delay, common.panel), step, &mut run.model.history, || {
                let mut values = Vec::new();
                shape.store(case, Place { series, ..place }, slots, &mut values);
                (slots as u32, values)
            });
        }
    }
}
