//! One body of code for both layouts: they differ only in how values are reduced over experts.

use super::*;

/// What the eight lanes of a vector hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Eight experts of one series. A value that belongs to the series fills all lanes.
    Experts,
    /// One expert of eight series.
    Series,
}

impl Layout {
    /// Blocks needed for one value per expert.
    #[inline(always)]
    pub fn blocks(self, experts: usize) -> usize {
        match self {
            Self::Experts => experts.div_ceil(LANES),
            Self::Series => experts,
        }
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

/// An instruction set and a layout. The layout is a constant once a kernel is inlined.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S> {
    pub simd: S,
    pub layout: Layout,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn new(simd: S, layout: Layout) -> Self {
        Self { simd, layout }
    }

    #[inline(always)]
    pub fn splat(self, value: f64) -> Vector<S> {
        Vector::splat(self.simd, value)
    }

    #[inline(always)]
    pub fn load(self, block: &Block) -> Vector<S> {
        Vector::load_array_ref(self.simd, block)
    }

    /// The first eight values, with zeros for any that are lacking.
    #[inline(always)]
    pub fn load_padded(self, values: &[f64]) -> Vector<S> {
        if let Some(block) = values.first_chunk() {
            return self.load(block);
        }
        // Built in registers: a vector load would stall on scalar stores.
        let (mut padded, lanes) = (self.splat(0.0), Self::new(self.simd, Layout::Experts).experts_in(0));
        for (lane, &value) in values.iter().enumerate() {
            padded = lanes.simd_eq(lane as f64).select(self.splat(value), padded);
        }
        padded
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
        match self.layout {
            Layout::Experts => self.load(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]) + (block * LANES) as f64,
            Layout::Series => self.splat(block as f64),
        }
    }

    /// Each series' value for one expert.
    #[inline(always)]
    pub fn get(self, blocks: &[Block], expert: usize) -> Vector<S> {
        match self.layout {
            Layout::Experts => self.splat(blocks.as_flattened()[expert]),
            Layout::Series => self.load(&blocks[expert]),
        }
    }

    /// Lays up to eight per-series values out as experts. Spare lanes sleep.
    #[inline(always)]
    pub fn pack(self, values: &[Vector<S>], blocks: &mut [Block]) {
        let mut packed = self.splat(f64::NAN);
        for (expert, &value) in values.iter().enumerate() {
            match self.layout {
                Layout::Experts => packed = self.experts_in(0).simd_eq(expert as f64).select(value, packed),
                Layout::Series => blocks[expert] = value.to_array(),
            }
        }
        if self.layout == Layout::Experts {
            blocks[0] = packed.to_array();
        }
    }

    #[inline(always)]
    pub fn sum(self) -> Sum<S> {
        Sum { lanes: self, parts: [self.splat(0.0); LANES] }
    }

    #[inline(always)]
    pub fn sum_of(self, blocks: &[Block]) -> Vector<S> {
        let mut sum = self.sum();
        for (k, block) in blocks.iter().enumerate() {
            sum.add(k, self.load(block));
        }
        sum.total()
    }

    /// Finishes a maximum that was taken block by block.
    #[inline(always)]
    pub fn greatest(self, value: Vector<S>) -> Vector<S> {
        match self.layout {
            Layout::Experts => self.splat(value.reduce_max()),
            Layout::Series => value,
        }
    }

    /// Finishes a minimum that was taken block by block.
    #[inline(always)]
    pub fn least(self, value: Vector<S>) -> Vector<S> {
        match self.layout {
            Layout::Experts => self.splat(value.reduce_min()),
            Layout::Series => value,
        }
    }

    /// Finishes a count that was taken block by block. Whole numbers add exactly in any order.
    #[inline(always)]
    pub fn count(self, value: Vector<S>) -> Vector<S> {
        match self.layout {
            Layout::Experts => self.splat(value.reduce_sum()),
            Layout::Series => value,
        }
    }
}

/// A sum over experts with the same bits in both layouts: expert `k` goes to part `k mod 8`, and the
/// parts are added in one fixed tree.
pub(crate) struct Sum<S: Simd> {
    lanes: Lanes<S>,
    parts: [Vector<S>; LANES],
}

impl<S: Simd> Sum<S> {
    #[inline(always)]
    pub fn add(&mut self, block: usize, value: Vector<S>) {
        match self.lanes.layout {
            Layout::Experts => self.parts[0] += value,
            Layout::Series => self.parts[block % LANES] += value,
        }
    }

    #[inline(always)]
    pub fn total(self) -> Vector<S> {
        let simd = self.lanes.simd;
        let p = self.parts;
        match self.lanes.layout {
            Layout::Experts => {
                let (low, high) = simd.split_f64x8(p[0]);
                let (low, high) = simd.split_f64x4(low + high);
                let pair = low + high;
                self.lanes.splat(pair[0] + pair[1])
            }
            Layout::Series => ((p[0] + p[4]) + (p[2] + p[6])) + ((p[1] + p[5]) + (p[3] + p[7])),
        }
    }
}
