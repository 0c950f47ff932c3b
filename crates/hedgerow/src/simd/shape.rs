//! Moves a learner's numbers between lanes and plain snapshots, whatever the rule.

use super::*;

/// Where one series lies in a set of blocks.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub packing: Packing,
    pub series: usize,
    /// The number of experts that the blocks have room for.
    pub experts: usize,
}

impl Place {
    pub fn alone(experts: usize) -> Self {
        Self { packing: Packing::Experts, series: 0, experts }
    }

    /// Whether a snapshot has a value for each block, in their order.
    fn is_plain(self, stored_experts: usize) -> bool {
        self.packing == Packing::Series && self.experts == stored_experts
    }

    /// Sets a value that belongs to the series.
    pub fn set(self, block: &mut Block, value: f64) {
        match self.packing {
            Packing::Experts => *block = [value; LANES],
            Packing::Series => block[self.series] = value,
        }
    }
}

impl<S: Simd> Lanes<S> {
    pub fn first_place(self) -> Place {
        Place { packing: self.packing, series: 0, experts: self.experts }
    }
}

/// A sequence of fields, as runs of equal width.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shape(Vec<(Width, usize)>);

impl Width {
    /// Rows, and values in a row.
    fn rows_and_length(self, experts: usize) -> (usize, usize) {
        match self {
            Self::One => (1, 1),
            Self::Fixed(count) => (1, count),
            Self::Experts => (1, experts),
            Self::Square => (experts, experts),
        }
    }
}

impl Shape {
    pub fn of(extent: impl Extent) -> Self {
        let mut runs: Vec<(Width, usize)> = Vec::with_capacity(16);
        extent.describe(&"", &mut |_, width| match runs.last_mut() {
            Some((last, count)) if *last == width => *count += 1,
            _ => runs.push((width, 1)),
        });
        Self(runs)
    }

    /// The length of a snapshot.
    pub fn values(&self, experts: usize) -> usize {
        self.blocks(Packing::Series, experts)
    }

    pub fn blocks(&self, packing: Packing, experts: usize) -> usize {
        let blocks = |(width, fields): &(Width, usize)| {
            let (rows, length) = width.rows_and_length(experts);
            fields * rows * packing.blocks(length)
        };
        self.0.iter().map(blocks).sum()
    }

    /// Calls `visit` with the width, first block and snapshot length of each stored row.
    #[inline(always)]
    fn rows(&self, place: Place, stored_experts: usize, mut visit: impl FnMut(Width, usize, usize)) {
        let mut block = 0;
        for &(width, fields) in &self.0 {
            let (rows, length) = width.rows_and_length(place.experts);
            let (stored_rows, stored_length) = width.rows_and_length(stored_experts);
            let blocks = place.packing.blocks(length);
            for _ in 0..fields {
                for row in 0..stored_rows {
                    visit(width, block + row * blocks, stored_length);
                }
                block += rows * blocks;
            }
        }
    }

    /// Reads a snapshot of the first `stored_experts` experts. An empty one leaves the blocks as they are.
    pub fn load(&self, mut snapshot: &[f64], stored_experts: usize, blocks: &mut [Block], place: Place) {
        if snapshot.is_empty() {
            return;
        }
        if place.is_plain(stored_experts) {
            return blocks
                .iter_mut()
                .zip(snapshot)
                .for_each(|(block, value)| block[place.series % LANES] = *value);
        }
        self.rows(place, stored_experts, |width, first, length| {
            let values;
            (values, snapshot) = snapshot.split_at(length);
            match (place.packing, width) {
                (Packing::Experts, Width::One) => blocks[first] = [values[0]; LANES],
                (Packing::Experts, _) => copy(values, blocks[first..].as_flattened_mut()),
                (Packing::Series, _) => {
                    blocks[first..]
                        .iter_mut()
                        .zip(values)
                        .for_each(|(block, value)| block[place.series] = *value);
                }
            }
        });
    }

    /// A snapshot in which each expert has the values of the one in `sources`. No field may be square.
    pub fn picked(&self, mut snapshot: &[f64], experts: usize, sources: &[usize]) -> Vec<f64> {
        let mut picked = Vec::new();
        self.rows(Place::alone(experts), experts, |width, _, length| {
            let values = snapshot.split_off(..length).unwrap_or_default();
            match width {
                Width::Experts => picked.extend(sources.iter().map(|&source| values[source])),
                _ => picked.extend_from_slice(values),
            }
        });
        picked
    }

    /// Replaces `snapshot` with that of the first `stored_experts` experts.
    pub fn store(&self, blocks: &[Block], place: Place, stored_experts: usize, snapshot: &mut Vec<f64>) {
        snapshot.clear();
        let length = self.values(stored_experts);
        snapshot.reserve_exact(length);
        if place.is_plain(stored_experts) {
            return snapshot.extend(blocks[..length].iter().map(|block| block[place.series % LANES]));
        }
        snapshot.resize(length, 0.0);
        let mut rest = &mut snapshot[..];
        self.rows(place, stored_experts, |width, first, length| {
            let values = rest.split_off_mut(..length).unwrap_or_default();
            match (place.packing, width) {
                (Packing::Experts, Width::One) => values[0] = blocks[first][0],
                (Packing::Experts, _) => copy(&blocks[first..].as_flattened()[..length], values),
                (Packing::Series, _) => values
                    .iter_mut()
                    .zip(&blocks[first..])
                    .for_each(|(own, block)| *own = block[place.series]),
            }
        });
    }
}

/// Copies `from` to the start of `to`. Most rows are so short that two overlapping moves beat a call of `memcpy`.
#[inline(always)]
fn copy(from: &[f64], to: &mut [f64]) {
    #[inline(always)]
    fn ends<const N: usize>(from: &[f64], to: &mut [f64]) {
        to[..N].copy_from_slice(&from[..N]);
        to[from.len() - N..from.len()].copy_from_slice(&from[from.len() - N..]);
    }
    match from.len() {
        2..4 => ends::<2>(from, to),
        4..8 => ends::<4>(from, to),
        8..=16 => ends::<8>(from, to),
        length => to[..length].copy_from_slice(from),
    }
}
