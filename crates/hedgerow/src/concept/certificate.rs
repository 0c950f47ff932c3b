//! Proofs of the bounds, and how they are drawn from a finished search.

use super::class::Listing;
use super::dimension::Dimensions;
use super::limit::{Limit, Stopped};
use super::littlestone::Search;
use super::matrix::ones_in;
use super::vc;
use crate::{Error, Monitor, Result};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

const MOST_POSITIONS: usize = 2_000_000;

/// A proof that the Littlestone dimension is at least its depth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShatteredTree {
    /// The point at each node, level by level. The children of node `i` are `2i + 1` for label 0 and `2i + 2` for 1.
    pub points: Vec<u64>,
    /// For each leaf, a hypothesis that gives the labels on the way to it.
    pub hypotheses: Vec<u64>,
}

/// A proof that the VC dimension is at least its size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShatteredSet {
    /// The points.
    pub points: Vec<u64>,
    /// For each labelling, a hypothesis that gives it. They count in binary, with the first point as the top bit.
    pub hypotheses: Vec<u64>,
}

/// A proof that the Littlestone dimension is at most the first position's `mistakes`: a way to learn with that many.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Strategy {
    /// The first is the whole class.
    pub positions: Vec<Position>,
}

/// A version space, and how to go on from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Position {
    /// The points and labels that its hypotheses agree with.
    pub labels: Vec<(u64, bool)>,
    /// How many more mistakes may be made.
    pub mistakes: i32,
    /// One for each point that leaves at least `2^mistakes` hypotheses on both sides. At any other, follow the majority.
    pub moves: Vec<Move>,
}

/// What to predict at a point.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Move {
    /// The point.
    pub point: u64,
    /// The prediction.
    pub predict: bool,
    /// The position to go on from if that was wrong. It allows fewer mistakes.
    pub if_wrong: usize,
}

impl ShatteredTree {
    /// The number of points on a path.
    pub fn depth(&self) -> i32 {
        self.hypotheses.len().checked_ilog2().map_or(-1, |depth| depth as i32)
    }
}

impl ShatteredSet {
    /// The tree that asks the same point throughout each level. This is why VC ≤ Littlestone.
    pub fn to_tree(&self) -> ShatteredTree {
        let level = |node: usize| self.points.get(node.ilog2() as usize).copied();
        ShatteredTree {
            points: (1..self.hypotheses.len()).filter_map(level).collect(),
            hypotheses: self.hypotheses.clone(),
        }
    }
}

fn unproven<T>(_: T) -> Error {
    Error::Interrupted
}

impl Dimensions {
    /// A tree of depth `littlestone.lower`, or `None` for the empty class.
    ///
    /// # Errors
    /// If the class is too large to list.
    pub fn tree(&self) -> Result<Option<ShatteredTree>> {
        self.tree_within(&Monitor::default())
    }

    /// What a search has proven is quick to write out, even after a stop. A closed form still needs its search.
    fn limit<'a>(&self, monitor: &'a Monitor) -> Limit<'a> {
        Limit { monitor: self.class.family.map(|_| monitor), ..Limit::default() }
    }

    /// As [`Self::tree`], but it can be stopped.
    ///
    /// # Errors
    /// As [`Self::tree`], or if the monitor asks to stop.
    pub fn tree_within(&self, monitor: &Monitor) -> Result<Option<ShatteredTree>> {
        let Listing { matrix, distinct } = self.class.list(monitor)?;
        if self.littlestone.lower == self.vc.lower && self.shattered.is_some() || distinct.is_empty() {
            return Ok(self.set_within(monitor)?.map(|set| set.to_tree()));
        }
        let search = Search { matrix, memory: &self.memory, limit: &self.limit(monitor) };
        let (mut points, mut level) = (Vec::new(), vec![distinct.clone()]);
        for depth in (1..=self.littlestone.lower).rev() {
            for hypotheses in std::mem::take(&mut level) {
                let point = search.root(&hypotheses, depth).map_err(unproven)?.ok_or(Error::Interrupted)?;
                points.push(point.into());
                level.extend(matrix.split(&hypotheses, point as usize));
            }
        }
        Ok(Some(ShatteredTree { points, hypotheses: level.iter().map(|leaf| leaf[0].into()).collect() }))
    }

    /// A set of size `vc.lower`, or `None` for the empty class.
    ///
    /// # Errors
    /// If the class is too large to list.
    pub fn set(&self) -> Result<Option<ShatteredSet>> {
        self.set_within(&Monitor::default())
    }

    /// As [`Self::set`], but it can be stopped.
    ///
    /// # Errors
    /// As [`Self::set`], or if the monitor asks to stop.
    pub fn set_within(&self, monitor: &Monitor) -> Result<Option<ShatteredSet>> {
        let Listing { matrix, distinct } = self.class.list(monitor)?;
        let mut points = match (&self.shattered, self.vc.lower) {
            (_, ..0) => return Ok(None),
            (_, 0) => Vec::new(),
            (Some(points), _) => points.clone(),
            (None, size) => vc::Search::new(matrix, distinct, size as usize)
                .run(&self.limit(monitor))
                .map_err(unproven)?
                .unwrap_or_default(),
        };
        points.sort_unstable();
        let mut hypotheses = vec![0; 1 << points.len()];
        for &hypothesis in distinct {
            hypotheses[matrix.pattern(hypothesis, &points)] = hypothesis.into();
        }
        Ok(Some(ShatteredSet { points: points.into_iter().map(u64::from).collect(), hypotheses }))
    }

    /// A strategy that errs at most `littlestone.upper` times.
    ///
    /// # Errors
    /// If the class is too large to list, the strategy has over two million positions, or the monitor asks to stop.
    pub fn strategy(&self, monitor: &Monitor) -> Result<Strategy> {
        let Listing { matrix, distinct } = self.class.list(monitor)?;
        let limit = Limit { monitor: Some(monitor), ..Limit::default() };
        let mut builder = Builder {
            search: Search { matrix, memory: &self.memory, limit: &limit },
            positions: Vec::new(),
            numbers: HashMap::default(),
        };
        match builder.add(distinct, Vec::new(), self.littlestone.upper) {
            Ok(_) => Ok(Strategy { positions: builder.positions }),
            Err(Stopped) if monitor.stopped() => Err(Error::Interrupted),
            Err(Stopped) => Err(Error::Input(
                "the strategy has over two million positions, which is the limit; leave out `strategy`"
                    .into(),
            )),
        }
    }
}

struct Builder<'a> {
    search: Search<'a>,
    positions: Vec<Position>,
    numbers: HashMap<(Vec<u64>, Option<u32>, i32), usize>,
}

impl Builder<'_> {
    fn add(
        &mut self,
        hypotheses: &[u32],
        labels: Vec<(u64, bool)>,
        mistakes: i32,
    ) -> std::result::Result<usize, Stopped> {
        let (matrix, number) = (self.search.matrix, self.positions.len());
        let disputed = matrix.disputed(hypotheses);
        let known =
            *self.numbers.entry((disputed.clone(), hypotheses.first().copied(), mistakes)).or_insert(number);
        if known != number {
            return Ok(known);
        }
        if number >= MOST_POSITIONS {
            return Err(Stopped);
        }
        self.search.limit.check()?;
        self.positions.push(Position { labels: labels.clone(), mistakes, moves: Vec::new() });
        for point in ones_in(&disputed).take_while(|_| hypotheses.len() >> (mistakes + 1) > 0) {
            let sides = matrix.split(hypotheses, point);
            let smaller = sides[1].len() < sides[0].len();
            if sides[usize::from(smaller)].len() >> mistakes > 0 {
                let wrong = smaller != self.search.at_least(&sides[usize::from(smaller)], mistakes)?;
                let if_wrong = self.add(
                    &sides[usize::from(wrong)],
                    [&labels[..], &[(point as u64, wrong)]].concat(),
                    mistakes - 1,
                )?;
                self.positions[number].moves.push(Move { point: point as u64, predict: !wrong, if_wrong });
            }
        }
        Ok(number)
    }
}
