//! Decides whether a version space has a Littlestone dimension of at least `d`.
//!
//! It has if some point splits it into two sides that each have at least `d − 1`, and so at least `2^(d−1)` members.
//! The smaller side is tried first, since it is the likelier to fail.

use super::limit::{Limit, Stopped};
use super::matrix::{Matrix, ones_in};
use super::pack::{Pack, Part, Words, balanced, places};
use crate::monitor::lock;
use crate::simd::*;
use foldhash::HashMap;
use rayon::prelude::*;
use std::sync::Mutex;

/// Below this depth a search costs less than remembering it.
const SHALLOWEST_REMEMBERED: i32 = 5;
const SHARDS: usize = 64;
/// A shard that outgrows its share of 1 GB starts again.
const WORDS_IN_A_SHARD: usize = (1 << 27) / SHARDS;

#[derive(Clone, Copy)]
struct Known {
    at_least: i32,
    at_most: i32,
    /// The root of a tree of depth `at_least`.
    point: u32,
}

/// Bounds on version spaces, which are named exactly, with no trust in a hash: by their members or, where points are
/// far fewer, by one member and the disputed points. For a version space is all the hypotheses that agree with any one
/// member wherever the members all agree.
pub(super) struct Memory(Vec<Mutex<HashMap<Box<[u64]>, Known>>>);

impl Default for Memory {
    fn default() -> Self {
        Self((0..SHARDS).map(|_| Mutex::default()).collect())
    }
}

impl Memory {
    fn shard(&self, key: &[u64]) -> std::sync::MutexGuard<'_, HashMap<Box<[u64]>, Known>> {
        lock(&self.0[key[key.len() - 1] as usize % SHARDS])
    }

    fn record(&self, key: &[u64], depth: i32, root: Option<u32>) {
        let mut shard = self.shard(key);
        if shard.len() * (key.len() + 8) > WORDS_IN_A_SHARD {
            shard.clear();
        }
        let known = shard.entry(key.into()).or_insert(Known { at_least: 0, at_most: i32::MAX, point: 0 });
        match root {
            Some(point) if depth > known.at_least => (known.at_least, known.point) = (depth, point),
            Some(_) => {}
            None => known.at_most = known.at_most.min(depth - 1),
        }
    }
}

/// Scratch space for one depth.
#[derive(Default)]
struct Frame {
    counts: Vec<Words>,
    candidates: Vec<u8>,
    disputed: Vec<u8>,
    key: Vec<u64>,
    sides: [Vec<Part>; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub matrix: &'a Matrix,
    pub memory: &'a Memory,
    pub limit: &'a Limit<'a>,
}

/// A version space in a pack.
#[derive(Clone, Copy)]
struct Node<'a> {
    pack: &'a Pack,
    set: &'a [Part],
    size: u64,
    /// The counts of its parent and the other side, if the difference is the quicker way to its own.
    rest: Option<(&'a [Words], &'a [Part])>,
    /// For each block, falling: at least the smaller side of each of its points. Empty if that is not known.
    reach: &'a [u64],
}

fn frames(depth: i32) -> Vec<Frame> {
    (0..depth).map(|_| Frame::default()).collect()
}

impl Search<'_> {
    /// `hypotheses` is a version space, in the order of [`Matrix::distinct`].
    pub fn at_least(&self, hypotheses: &[u32], depth: i32) -> Result<bool, Stopped> {
        match depth {
            ..0 => Ok(true),
            _ if hypotheses.len() >> depth == 0 => Ok(false),
            0 | 1 => Ok(true),
            _ => Ok(self.root(hypotheses, depth)?.is_some()),
        }
    }

    pub fn dimension(&self, hypotheses: &[u32]) -> Result<i32, Stopped> {
        let mut depth = -1;
        while self.at_least(hypotheses, depth + 1)? {
            depth += 1;
        }
        Ok(depth)
    }

    /// The point at the root of a shattered tree of this depth, which is at least 1.
    pub fn root(&self, hypotheses: &[u32], depth: i32) -> Result<Option<u32>, Stopped> {
        let (pack, set, reach) = self.pack(hypotheses);
        let threaded = self.limit.threaded && hypotheses.len() * pack.points.len() > 50_000;
        self.search(
            Node { pack: &pack, set: &set, size: hypotheses.len() as u64, rest: None, reach: &reach },
            depth,
            &mut frames(depth),
            threaded,
        )
    }

    /// Also returns the set of all, and its reach.
    fn pack(&self, hypotheses: &[u32]) -> (Pack, Vec<Part>, Vec<u64>) {
        // In that order, the few points that can split a large side come in the first blocks.
        let ranked = self.matrix.sparse().filter(|_| self.is_named_by_members());
        let points = match ranked {
            Some(sparse) => sparse.evenest_first(hypotheses, 1),
            None => ones_in(&self.matrix.disputed(hypotheses)).map(|point| point as u32).collect(),
        };
        let (pack, set) = Pack::new(self.matrix, &[hypotheses], points);
        let reach = |block| {
            let ones = vectorised!(simd => pack.count(simd, block, &set)[0]);
            ones.min(hypotheses.len() as u64 - ones)
        };
        let reach = (0..ranked.map_or(0, |_| pack.blocks())).map(reach).collect();
        (pack, set, reach)
    }

    /// How [`Memory`] names a version space. Naming by points needs all of them counted.
    fn is_named_by_members(&self) -> bool {
        self.matrix.hypotheses <= 4 * self.matrix.points
    }

    fn search(
        &self,
        node: Node,
        depth: i32,
        frames: &mut [Frame],
        threaded: bool,
    ) -> Result<Option<u32>, Stopped> {
        let (Node { pack, set, size, rest, reach }, least) = (node, 1 << (depth - 1));
        if depth <= 2 {
            // Hypotheses differ, so any side with two of them has a dimension of at least 1.
            return Ok(vectorised!(simd => {
                for block in 0..pack.blocks() {
                    let mask = balanced(pack.count(simd, block, set), size, least);
                    if mask != 0 {
                        return Some(pack.points[block * LANES + mask.trailing_zeros() as usize]);
                    }
                }
                None
            }));
        }
        let Some((Frame { counts, candidates, disputed, key, sides }, deeper)) = frames.split_first_mut()
        else {
            return Ok(None);
        };
        let blocks =
            if reach.is_empty() { pack.blocks() } else { reach.partition_point(|&reach| reach >= least) };
        counts.resize(blocks, [0; LANES]);
        candidates.resize(blocks, 0);
        disputed.resize(blocks, 0);
        vectorised!(simd => for block in 0..blocks {
            let own = match rest {
                Some((whole, other)) if block < whole.len() => fearless_simd::u64x8::load_array_ref(simd, &whole[block]) - pack.count(simd, block, other),
                _ => pack.count(simd, block, set),
            };
            (counts[block], candidates[block], disputed[block]) = (own.to_array(), balanced(own, size, least), balanced(own, size, 1));
        });
        if candidates.iter().all(|&mask| mask == 0) {
            return Ok(None);
        }
        if depth >= SHALLOWEST_REMEMBERED {
            self.limit.check()?;
            let by_members = self.is_named_by_members();
            key.clear();
            key.resize(if by_members { self.matrix.hypotheses.div_ceil(64) } else { self.matrix.words }, 0);
            let mut mark = |number: u32| key[number as usize / 64] |= 1 << (number % 64);
            match by_members {
                true => pack.members(set).for_each(mark),
                false => places(disputed).for_each(|place| mark(pack.points[place])),
            }
            let member = pack.members(set).next().filter(|_| !by_members);
            key.push(member.map_or(size, u64::from));
            match self.memory.shard(key).get(&key[..]) {
                Some(known) if known.at_least >= depth => return Ok(Some(known.point)),
                Some(known) if known.at_most < depth => return Ok(None),
                _ => {}
            }
        }

        let splits = |place: usize, [side, other]: &mut [Vec<Part>; 2], deeper: &mut [Frame]| {
            let ones = counts.as_flattened()[place];
            side.clear();
            for label in [2 * ones <= size, 2 * ones > size] {
                std::mem::swap(side, other);
                side.clear();
                pack.select(set, place, label, side);
                let rest =
                    (!other.is_empty() && other.len() < side.len()).then_some((&counts[..], &other[..]));
                if !self.holds(
                    Node { pack, set: side, size: if label { ones } else { size - ones }, rest, reach },
                    depth - 1,
                    deeper,
                )? {
                    return Ok(None);
                }
            }
            Ok(Some(pack.points[place]))
        };
        // The most even split is the likeliest to succeed.
        let evenest =
            places(candidates).min_by_key(|&place| (2 * counts.as_flattened()[place]).abs_diff(size));
        let mut others = places(candidates).filter(|&place| Some(place) != evenest);
        let root = match evenest.map(|place| splits(place, sides, deeper)).transpose()?.flatten() {
            Some(point) => Some(point),
            None if threaded => {
                let scratch = || (Default::default(), self::frames(depth));
                let tried = others
                    .par_bridge()
                    .map_init(scratch, |(sides, frames), place| splits(place, sides, frames));
                tried.find_map_any(Result::transpose).transpose()?
            }
            None => others.find_map(|place| splits(place, sides, deeper).transpose()).transpose()?,
        };
        if depth >= SHALLOWEST_REMEMBERED {
            self.memory.record(key, depth, root);
        }
        Ok(root)
    }

    /// Packs a side afresh if it has become thin, and much searching lies below it.
    fn holds(&self, node: Node, depth: i32, frames: &mut [Frame]) -> Result<bool, Stopped> {
        let (work, fresh) =
            (node.set.len() * node.pack.blocks(), node.size.div_ceil(64) as usize * self.matrix.words);
        if depth >= 4
            && node.set.len() as u64 >= 4 * node.size.div_ceil(64)
            && work << (depth - 3) > 400 * fresh
        {
            let (pack, set, reach) = self.pack(&node.pack.members(node.set).collect::<Vec<_>>());
            return Ok(self
                .search(
                    Node { pack: &pack, set: &set, size: node.size, rest: None, reach: &reach },
                    depth,
                    frames,
                    false,
                )?
                .is_some());
        }
        Ok(self.search(node, depth, frames, false)?.is_some())
    }
}
