//! Looks for a shattered set of a given size.
//!
//! The points chosen so far cut the hypotheses into cells. With `r` points still to choose, a candidate must leave
//! `2^(r−1)` hypotheses on each side of every cell. Small cells are the strictest, so they are tested first.

use super::limit::{Limit, Stopped};
use super::matrix::Matrix;
use super::pack::{Pack, Part, balanced, count_ones, places};
use crate::simd::*;
use fearless_simd::u64x8;
use foldhash::HashSet;
use rayon::prelude::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A search for one size. It can be stopped and taken up again.
pub(super) struct Search {
    size: usize,
    /// The class on the candidates alone, weakest first, and what they are called in the whole class.
    matrix: Matrix,
    names: Vec<u32>,
    hypotheses: Vec<u32>,
    /// Whether each candidate has been ruled out as the first point.
    refuted: Vec<AtomicBool>,
}

#[derive(Clone, Copy)]
struct Cell {
    size: u64,
    start: usize,
    end: usize,
}

/// The cells and candidates after some points were chosen.
#[derive(Default)]
struct Frame {
    cells: Vec<Cell>,
    parts: Vec<Part>,
    /// A byte for each block of the pack.
    candidates: Vec<u8>,
}

/// The points that leave at least `least` hypotheses on each side, the least even first. Of points that split the
/// class alike, one is kept.
fn useful_points(matrix: &Matrix, hypotheses: &[u32], least: u64) -> Vec<u32> {
    // In a sparse class, counting the ones first spares packing most points.
    let points = match matrix.sparse() {
        Some(sparse) => sparse.evenest_first(hypotheses, least as u32),
        None => (0..matrix.points as u32).collect(),
    };
    let (pack, set) = Pack::new(matrix, &[hypotheses], points);
    let (mut seen, mut points) = (HashSet::default(), Vec::new());
    for block in 0..pack.blocks() {
        let (counts, words) =
            (vectorised!(simd => pack.count(simd, block, &set).to_array()), pack.block(block));
        for (lane, count) in counts.into_iter().enumerate() {
            let (smaller, flip) =
                (count.min(hypotheses.len() as u64 - count), (words[0][lane] & 1).wrapping_neg());
            if smaller >= least
                && seen.insert(
                    set.iter().map(|part| (words[part.word][lane] ^ flip) & part.bits).collect::<Vec<_>>(),
                )
            {
                points.push((smaller, pack.points[block * LANES + lane]));
            }
        }
    }
    points.sort_unstable();
    points.into_iter().map(|(_, point)| point).collect()
}

/// A large shattered set among the most evenly split points of a sparse class, found with little work. There nearly
/// every point is a candidate for a small set, so a full search would spend its time on setting up.
pub(super) fn head_start(matrix: &Matrix, hypotheses: &[u32]) -> Option<Vec<u32>> {
    let mut names = matrix.sparse()?.evenest_first(hypotheses, 1);
    names.truncate(64);
    let part = matrix.restricted(hypotheses, &names);
    let (hypotheses, limit) = (part.distinct(), Limit { steps: Some(500.into()), ..Limit::default() });
    let sizes = 2..=hypotheses.len().ilog2() as usize;
    let largest =
        sizes.map_while(|size| Search::new(&part, &hypotheses, size).run(&limit).ok().flatten()).last()?;
    Some(largest.into_iter().map(|place| names[place as usize]).collect())
}

impl Search {
    /// `size` is at least 1.
    pub fn new(matrix: &Matrix, hypotheses: &[u32], size: usize) -> Self {
        let mut names = useful_points(matrix, hypotheses, 1 << (size - 1));
        let mut matrix = matrix.restricted(hypotheses, &names);
        // Hypotheses that agree on the candidates count once, which may rule more candidates out.
        let mut hypotheses = matrix.distinct();
        for _ in 0..3 {
            let kept = useful_points(&matrix, &hypotheses, 1 << (size - 1));
            if kept.len() * 20 >= names.len() * 19 {
                break;
            }
            (matrix, names) = (
                matrix.restricted(&hypotheses, &kept),
                kept.iter().map(|&place| names[place as usize]).collect(),
            );
            hypotheses = matrix.distinct();
        }
        Self {
            size,
            refuted: names.iter().map(|_| AtomicBool::new(false)).collect(),
            matrix,
            names,
            hypotheses,
        }
    }

    pub fn run(&self, limit: &Limit) -> Result<Option<Vec<u32>>, Stopped> {
        let count = self.names.len();
        let (pack, parts) = Pack::new(&self.matrix, &[&self.hypotheses], (0..count as u32).collect());
        let cells = vec![Cell { size: self.hypotheses.len() as u64, start: 0, end: parts.len() }];
        let root = Frame { cells, parts, candidates: every(count) };
        let found = AtomicBool::new(false);
        let attempt = |place: usize, most_steps: usize| {
            let mut walk =
                Walk { search: self, limit, found: &found, chosen: Vec::new(), steps: 0, most_steps };
            let mut frames: Vec<_> = (0..self.size).map(|_| Frame::default()).collect();
            let succeeded = limit.check().and_then(|()| walk.choose(&pack, &root, place, &mut frames));
            self.refuted[place].store(succeeded == Ok(false), Relaxed);
            found.fetch_or(succeeded == Ok(true), Relaxed);
            match succeeded {
                Ok(true) => Some(Ok(walk.chosen.iter().map(|&point| self.names[point as usize]).collect())),
                Err(Stopped) if !found.load(Relaxed) => Some(Err(Stopped)),
                _ => None,
            }
        };
        // A short dive with every candidate at hand finds the sets that need points of all kinds.
        if let Some(Ok(set)) = (count > 0).then(|| attempt(0, 256)).flatten() {
            return Ok(Some(set));
        }
        let attempt = |place| attempt(place, usize::MAX);
        // A first point is followed only by stronger ones, so the strongest sets are tried first.
        let mut firsts = (0..count).rev().filter(|&place| !self.refuted[place].load(Relaxed));
        if limit.threaded && count * self.hypotheses.len() > 5000 {
            firsts.par_bridge().find_map_any(attempt)
        } else {
            firsts.find_map(attempt)
        }
        .transpose()
    }

    fn shatters(&self, points: &[u32]) -> bool {
        let mut seen = vec![false; 1 << points.len()];
        for &hypothesis in &self.hypotheses {
            seen[self.matrix.pattern(hypothesis, points)] = true;
        }
        !seen.contains(&false)
    }
}

fn every(count: usize) -> Vec<u8> {
    (0..count).step_by(LANES).map(|first| u8::MAX >> LANES.saturating_sub(count - first)).collect()
}

struct Walk<'a> {
    search: &'a Search,
    limit: &'a Limit<'a>,
    found: &'a AtomicBool,
    chosen: Vec<u32>,
    steps: usize,
    most_steps: usize,
}

impl Walk<'_> {
    /// Whether choosing the candidate at `place` leads to a shattered set, which is then in `chosen`.
    fn choose(
        &mut self,
        pack: &Pack,
        parent: &Frame,
        place: usize,
        frames: &mut [Frame],
    ) -> Result<bool, Stopped> {
        let remaining = self.search.size - self.chosen.len() - 1;
        let Some((frame, deeper)) = frames.split_first_mut() else { return Ok(false) };
        if remaining > 0
            && !vectorised!(simd => narrow(simd, pack, parent, place, remaining, &mut frame.candidates))
        {
            return Ok(false);
        }
        self.chosen.push(pack.points[place]);
        self.steps += 1;
        if self.steps.is_multiple_of(256)
            && (self.steps >= self.most_steps || self.found.load(Relaxed) || self.limit.check().is_err())
        {
            return Err(Stopped);
        }
        let succeeded = match remaining {
            0 => self.search.shatters(&self.chosen),
            _ => {
                self.split(pack, parent, place, frame);
                match self.repacked(pack, frame, remaining) {
                    Some((pack, frame)) => self.extend(&pack, &frame, deeper)?,
                    None => self.extend(pack, frame, deeper)?,
                }
            }
        };
        self.chosen.truncate(self.chosen.len() - usize::from(!succeeded));
        Ok(succeeded)
    }

    fn extend(&mut self, pack: &Pack, frame: &Frame, frames: &mut [Frame]) -> Result<bool, Stopped> {
        let count: u32 = frame.candidates.iter().map(|mask| mask.count_ones()).sum();
        for place in
            places(&frame.candidates).take(count as usize + 1 - (self.search.size - self.chosen.len()))
        {
            if self.choose(pack, frame, place, frames)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn split(&self, pack: &Pack, parent: &Frame, place: usize, frame: &mut Frame) {
        frame.cells.clear();
        frame.parts.clear();
        let total = self.search.hypotheses.len() as u64;
        vectorised!(_ => for cell in &parent.cells {
            for label in [false, true] {
                let start = frame.parts.len();
                pack.select(&parent.parts[cell.start..cell.end], place, label, &mut frame.parts);
                let size = frame.parts[start..].iter().map(|part| u64::from(part.bits.count_ones())).sum();
                // In a sparse class one cell holds nearly everything, costs the most and rules out the least.
                // It is dropped, and a full set is checked against the whole class.
                if size > 1000 && size * 5 > total * 4 {
                    frame.parts.truncate(start);
                } else {
                    frame.cells.push(Cell { size, start, end: frame.parts.len() });
                }
            }
        });
        frame.cells.sort_unstable_by_key(|cell| cell.size);
    }

    /// The same cells and candidates in a pack of their own, if the search below would repay making it.
    fn repacked(&self, pack: &Pack, frame: &Frame, remaining: usize) -> Option<(Pack, Frame)> {
        let count = frame.candidates.iter().map(|mask| mask.count_ones() as usize).sum::<usize>();
        if remaining < 3 || count < 12 {
            return None;
        }
        let words: usize = frame.cells.iter().map(|cell| cell.size.div_ceil(64) as usize).sum();
        let (old, new) = (
            frame.parts.len() * frame.candidates.iter().filter(|&&mask| mask != 0).count(),
            words * count.div_ceil(LANES),
        );
        let visits = count * if remaining > 3 { count / 4 } else { 1 };
        if old < 2 * new || (old - new) * visits < 600 * words * self.search.matrix.words.min(count) {
            return None;
        }
        let groups: Vec<Vec<_>> = frame
            .cells
            .iter()
            .map(|cell| pack.members(&frame.parts[cell.start..cell.end]).collect())
            .collect();
        let (fresh, parts) = Pack::new(
            &self.search.matrix,
            &groups,
            places(&frame.candidates).map(|place| pack.points[place]).collect(),
        );
        let mut end = 0;
        let cell = |&Cell { size, .. }: &Cell| {
            end += size.div_ceil(64) as usize;
            Cell { size, start: end - size.div_ceil(64) as usize, end }
        };
        Some((
            fresh,
            Frame { cells: frame.cells.iter().map(cell).collect(), parts, candidates: every(count) },
        ))
    }
}

/// Finds the candidates after `place` that suit both halves of every cell, and says whether enough are left.
/// The halves are never stored, since most choices fail within a cell or two.
#[inline(always)]
fn narrow<S: Simd>(
    simd: S,
    pack: &Pack,
    parent: &Frame,
    place: usize,
    remaining: usize,
    candidates: &mut Vec<u8>,
) -> bool {
    let (first, lane, least) = (place / LANES, place % LANES, 1 << (remaining - 1));
    candidates.clear();
    candidates.resize(parent.candidates.len(), 0);
    candidates[first..].copy_from_slice(&parent.candidates[first..]);
    candidates[first] &= 0xfe << lane;
    let own = pack.block(first);
    for cell in &parent.cells {
        let (parts, mut left) = (&parent.parts[cell.start..cell.end], 0);
        let mut size = 0;
        for part in parts {
            size += u64::from((part.bits & own[part.word][lane]).count_ones());
        }
        for (block, mask) in candidates.iter_mut().enumerate().skip(first) {
            if *mask == 0 {
                continue;
            }
            let (words, [mut all, mut both]) = (pack.block(block), [u64x8::splat(simd, 0); 2]);
            for part in parts {
                all += count_ones(simd, &words[part.word], part.bits);
                both += count_ones(simd, &words[part.word], part.bits & own[part.word][lane]);
            }
            *mask &= balanced(both, size, least) & balanced(all - both, cell.size - size, least);
            left += mask.count_ones() as usize;
        }
        if left < remaining {
            return false;
        }
    }
    true
}
