//! One body of code for both packings: they differ only in how values are reduced over experts.

use super::*;

pub(crate) const LANE_NUMBERS: Block = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];

/// What the eight lanes of a vector hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packing {
    /// Eight experts of one series. A value that belongs to the series fills all lanes.
    Experts,
    /// One expert of eight series.
    Series,
}

impl Packing {
    /// Blocks needed for one value per expert.
    #[inline(always)]
    pub fn blocks(self, experts: usize) -> usize {
        match self {
            Self::Experts => experts.div_ceil(LANES),
            Self::Series => experts,
        }
    }

    /// The block of a field that holds `expert`.
    #[inline(always)]
    pub fn block_of(self, expert: usize) -> usize {
        self.index(0, expert) / LANES
    }

    /// Where a series' value for `expert` lies among the flattened blocks.
    #[inline(always)]
    pub fn index(self, series: usize, expert: usize) -> usize {
        match self {
            Self::Experts => expert,
            Self::Series => expert * LANES + series,
        }
    }
}

/// A value for each expert, worked out block by block where it is used. That fuses the steps of a round into few
/// passes. Make one with [`field!`](super::field).
pub(crate) trait Field<S: Simd>: Fn(usize) -> Vector<S> + Copy {}
impl<S: Simd, F: Fn(usize) -> Vector<S> + Copy> Field<S> for F {}

/// An instruction set, a packing and a number of experts. The packing is a constant once a kernel is inlined.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S> {
    pub simd: S,
    pub packing: Packing,
    pub experts: usize,
    /// Blocks in one field.
    pub blocks: usize,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn new(simd: S, packing: Packing, experts: usize) -> Self {
        Self { simd, packing, experts, blocks: packing.blocks(experts) }
    }

    /// The same lanes, for another number of experts.
    #[inline(always)]
    pub fn over(self, experts: usize) -> Self {
        Self::new(self.simd, self.packing, experts)
    }

    /// The field at the start of `blocks`.
    #[inline(always)]
    pub fn field(self, blocks: &[Block]) -> impl Field<S> {
        let blocks = &blocks[..self.blocks];
        field!(|k| self.load(&blocks[k]))
    }

    /// Works a field out once, for one that is costly and used twice.
    #[inline(always)]
    pub fn store(self, values: impl Field<S>, blocks: &mut [Block]) {
        for (k, block) in blocks[..self.blocks].iter_mut().enumerate() {
            *block = values(k).to_array();
        }
    }

    #[inline(always)]
    pub fn splat(self, value: f64) -> Vector<S> {
        Vector::splat(self.simd, value)
    }

    #[inline(always)]
    pub fn load(self, block: &Block) -> Vector<S> {
        Vector::load_array_ref(self.simd, block)
    }

    /// A vector from the value in each lane.
    #[inline(always)]
    pub fn gather(self, value: impl Fn(usize) -> f64) -> Vector<S> {
        self.load(&[value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)])
    }

    /// With experts in the lanes, the values at the start of `values`, and `filler` in spare lanes.
    /// It is quickest if more values follow.
    #[inline(always)]
    pub fn row(self, values: &[f64], filler: f64) -> impl Field<S> {
        let (whole, rest) = (values[..self.experts].as_chunks().0, &values[self.experts / LANES * LANES..]);
        let last = match rest.first_chunk() {
            Some(block) => self.load(block),
            None => self.load(&padded(rest)),
        };
        let last = self.or(self.load(&LANE_NUMBERS).simd_lt((self.experts % LANES) as f64), last, filler);
        field!(|k| if k < whole.len() { self.load(&whole[k]) } else { last })
    }

    /// `value` where `mask` holds, and 0 elsewhere.
    #[inline(always)]
    pub fn keep(self, mask: Mask<S>, value: Vector<S>) -> Vector<S> {
        mask.select(value, self.splat(0.0))
    }

    /// `value` where `mask` holds, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn or(self, mask: Mask<S>, value: Vector<S>, otherwise: f64) -> Vector<S> {
        mask.select(value, self.splat(otherwise))
    }

    /// The number of the expert in each lane of a block.
    #[inline(always)]
    pub fn experts_in(self, block: usize) -> Vector<S> {
        match self.packing {
            Packing::Experts => self.load(&LANE_NUMBERS) + (block * LANES) as f64,
            Packing::Series => self.splat(block as f64),
        }
    }

    /// Each series' value for one expert.
    #[inline(always)]
    pub fn get(self, blocks: &[Block], expert: usize) -> Vector<S> {
        match self.packing {
            Packing::Experts => self.splat(blocks.as_flattened()[expert]),
            Packing::Series => self.load(&blocks[expert]),
        }
    }

    /// Sets each series' value for one expert.
    #[inline(always)]
    pub fn set(self, blocks: &mut [Block], expert: usize, value: Vector<S>) {
        match self.packing {
            Packing::Experts => {
                let (block, own) =
                    (&mut blocks[expert / LANES], self.load(&LANE_NUMBERS).simd_eq((expert % LANES) as f64));
                *block = own.select(value, self.load(block)).to_array();
            }
            Packing::Series => blocks[expert] = value.to_array(),
        }
    }

    /// Lays up to eight per-series values out as experts. Spare lanes sleep.
    #[inline(always)]
    pub fn pack(self, values: &[Vector<S>], blocks: &mut [Block]) {
        let mut packed = self.splat(f64::NAN);
        for (expert, &value) in values.iter().enumerate() {
            match self.packing {
                Packing::Experts => packed = self.experts_in(0).simd_eq(expert as f64).select(value, packed),
                Packing::Series => blocks[expert] = value.to_array(),
            }
        }
        if self.packing == Packing::Experts {
            blocks[0] = packed.to_array();
        }
    }

    /// Sums over experts, with the same bits in both packings: expert `k` goes to part `k mod 8`, and the parts are
    /// added in one fixed tree. `terms` sees each block once, in no set order.
    #[inline(always)]
    pub fn sums<const N: usize>(self, mut terms: impl FnMut(usize) -> [Vector<S>; N]) -> [Vector<S>; N] {
        let (branches, stride) = if self.packing == Packing::Series { (2, LANES) } else { (1, 1) };
        // Adding −0 changes nothing, so the compiler drops it.
        let nothing = [self.splat(-0.0); N];
        let mut whole = nothing;
        for odd in 0..branches {
            let mut half = nothing;
            for twos in 0..branches {
                let mut quarter = nothing;
                for fours in 0..branches {
                    let (mut part, mut k) = (nothing, odd + 2 * twos + 4 * fours);
                    while k < self.blocks {
                        add_each(&mut part, terms(k));
                        k += stride;
                    }
                    add_each(&mut quarter, part);
                }
                add_each(&mut half, quarter);
            }
            add_each(&mut whole, half);
        }
        if self.packing == Packing::Experts {
            for sum in &mut whole {
                let (low, high) = self.simd.split_f64x8(*sum);
                let (low, high) = self.simd.split_f64x4(low + high);
                let pair = low + high;
                *sum = self.splat(pair[0] + pair[1]);
            }
        }
        whole
    }

    #[inline(always)]
    pub fn sum(self, values: impl Field<S>) -> Vector<S> {
        self.sums(
            #[inline(always)]
            |k| [values(k)],
        )[0]
    }

    /// Finishes a maximum that was taken block by block.
    #[inline(always)]
    pub fn greatest(self, value: Vector<S>) -> Vector<S> {
        match self.packing {
            Packing::Experts => self.splat(value.reduce_max()),
            Packing::Series => value,
        }
    }

    /// [`Self::greatest`], for a maximum that began at `start` and seldom rises. The processor guesses that it has
    /// not, and so need not wait for it.
    #[inline(always)]
    pub fn raised(self, start: Vector<S>, value: Vector<S>) -> Vector<S> {
        if self.packing == Packing::Experts && !value.simd_gt(start).any_true() {
            return start;
        }
        if self.packing == Packing::Experts {
            seldom();
        }
        self.greatest(value)
    }

    /// Finishes a minimum that was taken block by block.
    #[inline(always)]
    pub fn least(self, value: Vector<S>) -> Vector<S> {
        match self.packing {
            Packing::Experts => self.splat(value.reduce_min()),
            Packing::Series => value,
        }
    }

    /// Finishes a count that was taken block by block. Whole numbers add exactly in any order.
    #[inline(always)]
    pub fn count(self, value: Vector<S>) -> Vector<S> {
        match self.packing {
            Packing::Experts => self.splat(value.reduce_sum()),
            Packing::Series => value,
        }
    }
}

/// `total ← fade · total + amount`, which is returned too.
#[inline(always)]
pub(crate) fn add<S: Simd, Fade>(total: &mut Block, fade: Fade, amount: Vector<S>) -> Vector<S>
where
    Vector<S>: std::ops::Mul<Fade, Output = Vector<S>>,
{
    let sum = Vector::load_array_ref(amount.simd, total) * fade + amount;
    *total = sum.to_array();
    sum
}

#[inline(always)]
fn add_each<S: Simd, const N: usize>(totals: &mut [Vector<S>; N], amounts: [Vector<S>; N]) {
    for at in 0..N {
        totals[at] += amounts[at];
    }
}

#[cold]
pub(crate) fn padded(values: &[f64]) -> Block {
    let mut block = [0.0; LANES];
    block[..values.len()].copy_from_slice(values);
    block
}

/// Marks a branch as rare.
#[cold]
#[inline(always)]
pub(crate) fn seldom() {}
