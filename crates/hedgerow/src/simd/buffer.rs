//! Aligned storage for blocks.

use super::{Block, Blocks, LANES};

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

/// `N` fields of `width` blocks each, and what follows them.
#[inline(always)]
pub(crate) fn fields<const N: usize>(mut blocks: &[Block], width: usize) -> ([&[Block]; N], &[Block]) {
    let mut fields = [&blocks[..0]; N];
    for field in &mut fields {
        *field = blocks.cut(width);
    }
    (fields, blocks)
}

#[inline(always)]
pub(crate) fn fields_mut<const N: usize>(
    mut blocks: &mut [Block],
    width: usize,
) -> ([&mut [Block]; N], &mut [Block]) {
    let fields = std::array::from_fn(|_| blocks.cut(width));
    (fields, blocks)
}
