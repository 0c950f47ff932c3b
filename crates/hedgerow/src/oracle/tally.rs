//! One pass over a track, eight rounds at a time, for everything that is a plain sum.

use super::scored::Scored;
use super::totals::{Totals, add};
use crate::loss::losses;
use crate::simd::*;

/// Vectors of rounds that are gathered before their products are summed.
const TILE: usize = 8;

#[derive(Default)]
pub(super) struct Tally {
    pub totals: Totals,
    /// Each expert's summed loss.
    pub experts: Vec<f64>,
    /// Sums of products of the experts' errors and then the outcome, as a full square; or empty.
    pub gram: Vec<f64>,
}

impl Tally {
    /// Tallies the rounds from `first` on, one for each of `means`.
    pub fn of(scored: Scored, first: usize, means: &mut [f64], with_gram: bool) -> Self {
        let experts = scored.panel.experts.len();
        let size = if with_gram { experts + 1 } else { 0 };
        let mut tally =
            Self { totals: Totals::default(), experts: vec![0.0; experts], gram: vec![0.0; size * size] };
        with_lanes!(InstructionSet::default(), Packing::Series, experts, lanes => tally.add(lanes, scored, first, means));
        for row in 0..size {
            for column in 0..row {
                tally.gram[column * size + row] = tally.gram[row * size + column];
            }
        }
        tally
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.totals += other.totals;
        add(&mut self.experts, &other.experts);
        add(&mut self.gram, &other.gram);
        self
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, lanes: Lanes<S>, scored: Scored, first: usize, means: &mut [f64]) {
        let (panel, experts) = (scored.panel, self.experts.len());
        let (size, level) = (experts + 1, lanes.splat(scored.loss.level()));
        let tile_length = if self.gram.is_empty() { 1 } else { TILE };
        let mut memory = Buffer::new((tile_length + 2) * size);
        let ([expert_losses, round_losses], tile) = fields_mut(&mut memory, size);
        let mut sums = [lanes.splat(0.0); 3];

        for (index, means) in means.chunks_mut(tile_length * LANES).enumerate() {
            let start = first + index * tile_length * LANES;
            let (mut outcomes, mut combined) = ([[f64::NAN; LANES]; TILE], [[f64::NAN; LANES]; TILE]);
            outcomes.as_flattened_mut()[..means.len()]
                .copy_from_slice(&panel.outcomes[start..][..means.len()]);
            combined.as_flattened_mut()[..means.len()]
                .copy_from_slice(&scored.combined[start..][..means.len()]);
            let vectors = means.len().div_ceil(LANES);
            for (vector, (blocks, means)) in
                tile.chunks_exact_mut(size).zip(means.chunks_mut(LANES)).enumerate()
            {
                let (outcome, combined) = (lanes.load(&outcomes[vector]), lanes.load(&combined[vector]));
                let counted = !(outcome + combined).is_nan();
                let forecasts = &mut blocks[..experts];
                // Spare lanes repeat the last round, and are not counted.
                let (mut rows, first) = ([&[][..]; LANES], start + vector * LANES);
                for (lane, row) in rows.iter_mut().enumerate() {
                    *row = panel.row(first + lane.min(means.len() - 1));
                }
                let values = field!(|k| match panel.columns[k] {
                    column if column < panel.stride => lanes.gather(
                        #[inline(always)]
                        |lane| rows[lane][column]
                    ),
                    _ => lanes.splat(f64::NAN),
                });
                lanes.store(values, forecasts);
                for line in 0..panel.stride.min(2 * experts) {
                    prefetch(panel.values, (first + 4 * LANES) * panel.stride + line * LANES);
                }
                let median = middle(lanes, forecasts).median();
                // Summed as distances from the median, the mean of experts that agree is exact.
                let [mut total, mut awake] = [lanes.splat(0.0); 2];
                for block in &mut *forecasts {
                    let (forecast, asleep) = (lanes.load(block), lanes.load(block).is_nan());
                    total += lanes.keep(!asleep, forecast - median);
                    awake += lanes.keep(!asleep, lanes.splat(1.0));
                    *block = asleep.select(combined, forecast).to_array();
                }
                let mean = lanes.or(counted, median + total / awake, f64::NAN);
                means.copy_from_slice(&mean.as_slice()[..means.len()]);

                let mut three = [[0.0; LANES]; 3];
                losses(
                    lanes,
                    scored.loss,
                    &[combined.to_array(), mean.to_array(), median.to_array()],
                    outcome,
                    level,
                    &mut three,
                );
                for (sum, loss) in sums.iter_mut().zip(&three) {
                    *sum += lanes.keep(counted, lanes.load(loss));
                }
                losses(lanes, scored.loss, forecasts, outcome, level, round_losses);
                for ((total, loss), block) in expert_losses.iter_mut().zip(&*round_losses).zip(forecasts) {
                    *total = (lanes.load(total) + lanes.keep(counted, lanes.load(loss))).to_array();
                    *block = lanes.keep(counted, lanes.load(block) - outcome).to_array();
                }
                blocks[experts] = lanes.keep(counted, outcome).to_array();
                self.totals.rounds += counted.to_bitmask().count_ones() as usize;
            }
            tile[vectors * size..].fill([0.0; LANES]);
            for (row, totals) in self.gram.chunks_exact_mut(size).enumerate() {
                let mut own = [lanes.splat(0.0); TILE];
                for (vector, own) in own.iter_mut().enumerate() {
                    *own = lanes.load(&tile[vector * size + row]);
                }
                let mut others = [&tile[..0]; TILE];
                for (vector, others) in others.iter_mut().enumerate() {
                    *others = &tile[vector * size..][..=row];
                }
                for (column, total) in totals[..=row].iter_mut().enumerate() {
                    let mut products = [lanes.splat(0.0); 2];
                    for vector in 0..TILE {
                        products[vector % 2] += own[vector] * lanes.load(&others[vector][column]);
                    }
                    *total += (products[0] + products[1]).reduce_sum();
                }
            }
        }
        (self.totals.combined, self.totals.mean, self.totals.median) =
            (sums[0].reduce_sum(), sums[1].reduce_sum(), sums[2].reduce_sum());
        for (total, block) in self.experts.iter_mut().zip(&*expert_losses) {
            *total = lanes.load(block).reduce_sum();
        }
    }
}
