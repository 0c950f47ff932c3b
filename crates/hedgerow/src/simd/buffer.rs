//! Aligned storage for blocks, and ways to cut it into named fields.

use super::{Block, LANES};

/// Zeroed blocks that start on a cache line.
#[derive(Debug, Default)]
pub(crate) struct Buffer {
    values: Vec<f64>,
    start: usize,
    blocks: usize,
}

impl Buffer {
    pub fn new(blocks: usize) -> Self {
        let mut buffer = Self::default();
        buffer.reset(blocks);
        buffer
    }

    /// Resizes and zeroes, keeping the allocation.
    pub fn reset(&mut self, blocks: usize) {
        self.values.clear();
        self.values.resize((blocks + 1) * LANES, 0.0);
        self.start = self.values.as_ptr().align_offset(size_of::<Block>()).min(LANES);
        self.blocks = blocks;
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.blocks);
        copy.copy_from_slice(self);
        copy
    }
}

impl std::ops::Deref for Buffer {
    type Target = [Block];
    #[inline(always)]
    fn deref(&self) -> &[Block] {
        let values = self.values.get(self.start..).unwrap_or_default();
        &values.as_chunks().0[..self.blocks]
    }
}

impl std::ops::DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Block] {
        let values = self.values.get_mut(self.start..).unwrap_or_default();
        &mut values.as_chunks_mut().0[..self.blocks]
    }
}

/// Cuts `count` blocks off the front.
#[inline(always)]
pub(crate) fn take<'a>(blocks: &mut &'a [Block], count: usize) -> &'a [Block] {
    let (front, rest) = blocks.split_at(count);
    *blocks = rest;
    front
}

#[inline(always)]
pub(crate) fn take_mut<'a>(blocks: &mut &'a mut [Block], count: usize) -> &'a mut [Block] {
    let (front, rest) = std::mem::take(blocks).split_at_mut(count);
    *blocks = rest;
    front
}

/// `N` fields of `width` blocks each, and what follows them.
#[inline(always)]
pub(crate) fn fields<const N: usize>(mut blocks: &[Block], width: usize) -> ([&[Block]; N], &[Block]) {
    let mut fields = [&blocks[..0]; N];
    for field in &mut fields {
        *field = take(&mut blocks, width);
    }
    (fields, blocks)
}

#[inline(always)]
pub(crate) fn fields_mut<const N: usize>(
    mut blocks: &mut [Block],
    width: usize,
) -> ([&mut [Block]; N], &mut [Block]) {
    let fields = std::array::from_fn(|_| take_mut(&mut blocks, width));
    (fields, blocks)
}
