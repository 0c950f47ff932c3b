//! Learners for any labels. They weigh *cells*: the sets of hypotheses that agree on every point seen so far.

use super::class::Class;
use super::learners::Learner;
use super::limit::Limit;
use super::space::{Oracle, Space};
use crate::debug::brief_debug;
use crate::rule::exponential_weights;
use crate::{Error, Result};
use std::sync::atomic::AtomicI64;

/// Searches that the agnostic learner spends on the class's dimension before it settles for Halving's splits.
const AFFORDABLE_SEARCHES: i64 = 100_000;

#[derive(Clone)]
struct Cell {
    space: Space,
    /// At least its Littlestone dimension.
    budget: i32,
}

struct Cells {
    cells: Vec<Cell>,
    /// The logarithm of each cell's weight.
    exponents: Vec<f64>,
    /// Each cell's label, 0 or 1.
    labels: Vec<f64>,
    /// The point that the labels are for.
    point: Option<u64>,
}

impl Cells {
    fn new(space: Space, budget: i32) -> Self {
        Self { cells: vec![Cell { space, budget }], exponents: vec![0.0], labels: vec![0.0], point: None }
    }

    /// Splits the cells that disagree on the point. `share` gives each side's share of the weight, and may lower its budget.
    fn refine(
        &mut self,
        class: &Class,
        point: u64,
        share: impl Fn(&mut [Cell; 2]) -> Result<[f64; 2]>,
    ) -> Result<()> {
        class.check_point(point)?;
        if self.point == Some(point) {
            return Ok(());
        }
        self.point = None;
        for at in 0..self.cells.len() {
            let cell = &mut self.cells[at];
            if let Some(label) = cell.space.consensus(class, point) {
                self.labels[at] = label.into();
                continue;
            }
            let mut sides = cell.space.split(class, point)?.map(|space| Cell { space, budget: cell.budget });
            let (shares, [zeros, ones]) = (share(&mut sides)?, sides);
            *cell = zeros;
            self.cells.push(ones);
            self.labels[at] = 0.0;
            self.labels.push(1.0);
            self.exponents.push(self.exponents[at] + shares[1].ln());
            self.exponents[at] += shares[0].ln();
        }
        self.point = Some(point);
        Ok(())
    }

    /// The share of the weight that says 1.
    fn vote(&self) -> f64 {
        let (weights, _) = exponential_weights(&self.exponents);
        let add = |(ones, all), (weight, label)| (ones + weight * label, all + weight);
        let (ones, all) = weights.iter().zip(&self.labels).fold((0.0, 0.0), add);
        ones / all
    }

    fn penalise(&mut self, label: bool, rate: f64) {
        for (exponent, own) in self.exponents.iter_mut().zip(&self.labels) {
            *exponent -= rate * (own - f64::from(label)).abs();
        }
    }
}

/// Predicts with the weighted majority, and halves the weight of each hypothesis that errs.
/// It errs at most `(best + log₂ |C|) / log₂(4/3)` times (Littlestone and Warmuth 1994).
pub struct WeightedMajority {
    class: Class,
    cells: Cells,
}

brief_debug!(WeightedMajority, |own| class: own.class.shape());

impl WeightedMajority {
    /// A learner that has seen nothing.
    ///
    /// # Errors
    /// If the class is empty or too large to list.
    pub fn new(class: &Class) -> Result<Self> {
        Ok(Self { cells: Cells::new(Space::whole(class)?, 0), class: class.clone() })
    }

    fn refine(&mut self, point: u64) -> Result<()> {
        self.cells.refine(&self.class, point, |sides| {
            let sizes = sides.each_ref().map(|side| side.space.size() as f64);
            Ok(sizes.map(|size| size / (sizes[0] + sizes[1])))
        })
    }
}

impl Learner for WeightedMajority {
    fn predict(&mut self, &point: &u64) -> Result<f64> {
        // A tie goes to 1, even if rounding has tipped it.
        self.refine(point).map(|()| (self.cells.vote() >= 0.5 - 1e-12).into())
    }

    fn update(&mut self, &point: &u64, label: bool) -> Result<()> {
        self.refine(point).map(|()| self.cells.penalise(label, std::f64::consts::LN_2))
    }

    fn mistake_bound(&self, _rounds: u64, best: u64) -> Option<f64> {
        Some((best as f64 + (self.class.size() as f64).log2()) / (4.0f64 / 3.0).log2())
    }
}

/// Empirical risk minimisation, or following the leader: it predicts with a hypothesis that has erred least so far.
/// That suits independent samples. Against an adversary it has no bound but the size of the class.
pub struct Erm {
    class: Class,
    cells: Cells,
}

brief_debug!(Erm, |own| class: own.class.shape());

impl Erm {
    /// A learner that has seen nothing.
    ///
    /// # Errors
    /// If the class is empty or too large to list.
    pub fn new(class: &Class) -> Result<Self> {
        Ok(Self { cells: Cells::new(Space::whole(class)?, 0), class: class.clone() })
    }
}

impl Learner for Erm {
    fn predict(&mut self, &point: &u64) -> Result<f64> {
        self.cells.refine(&self.class, point, |_| Ok([1.0; 2]))?;
        let cells = self.cells.exponents.iter().zip(&self.cells.labels).rev();
        Ok(cells.max_by(|a, b| a.0.total_cmp(b.0)).map_or(0.0, |leader| *leader.1))
    }

    fn update(&mut self, point: &u64, label: bool) -> Result<()> {
        self.predict(point).map(|_| self.cells.penalise(label, 1.0))
    }

    /// Each mistake rules out the leader.
    fn mistake_bound(&self, _rounds: u64, best: u64) -> Option<f64> {
        (best == 0).then(|| self.class.size() as f64 - 1.0)
    }
}

/// Hedge over cells, with a prior that favours the side that an optimal learner would predict. In `T` rounds its
/// expected regret is at most `√(T·d·ln(eT/d) / 2)`, where `d` is the Littlestone dimension (after Ben-David, Pál and
/// Shalev-Shwartz 2009). Where that is costly to find, it favours the larger side, and `d` is `⌊log₂ |C|⌋`.
pub struct Agnostic {
    oracle: Oracle,
    cells: Cells,
    by_dimension: bool,
    rounds: u64,
    /// The share of a cell's weight that its less favoured side gets.
    doubt: f64,
    /// Minus the logarithm of the least prior weight that a hypothesis's cell can have.
    complexity: f64,
}

brief_debug!(Agnostic, |own| rounds: own.rounds);

impl Agnostic {
    /// A learner tuned for this many rounds.
    ///
    /// # Errors
    /// If the class is empty or too large to list.
    pub fn new(class: &Class, rounds: u64) -> Result<Self> {
        let (oracle, space, halvings) =
            (Oracle::new(class), Space::whole(class)?, class.size().max(1).ilog2() as i32);
        let dimension = match oracle.dimension(
            &space,
            &Limit { steps: Some(AtomicI64::new(AFFORDABLE_SEARCHES)), ..Limit::default() },
        ) {
            Err(Error::Interrupted) => halvings,
            found => found?,
        };
        let splits = rounds.min(class.shape().1).min(class.size() - 1).max(1) as f64;
        let mistakes = f64::from(dimension).min(splits);
        let complexity = if dimension == 0 { 0.0 } else { mistakes * (1.0 + (splits / mistakes).ln()) };
        let (by_dimension, doubt) = (dimension < halvings, (mistakes / splits).min(0.5));
        Ok(Self {
            oracle,
            cells: Cells::new(space, dimension),
            by_dimension,
            rounds: rounds.max(1),
            doubt,
            complexity,
        })
    }

    fn refine(&mut self, point: u64) -> Result<()> {
        self.cells.refine(&self.oracle.class, point, |sides| {
            // At most one side can have the whole budget, so one question settles which to favour.
            let smaller = usize::from(sides[1].space.size() < sides[0].space.size());
            let keeps = self.by_dimension
                && self.oracle.at_least(&sides[smaller].space, sides[smaller].budget, &Limit::default())?;
            let doubted = if keeps { 1 - smaller } else { smaller };
            sides[doubted].budget -= 1;
            Ok([0, 1].map(|side| if side == doubted { self.doubt } else { 1.0 - self.doubt }))
        })
    }
}

impl Learner for Agnostic {
    fn predict(&mut self, &point: &u64) -> Result<f64> {
        self.refine(point).map(|()| self.cells.vote())
    }

    fn update(&mut self, &point: &u64, label: bool) -> Result<()> {
        self.refine(point)
            .map(|()| self.cells.penalise(label, (8.0 * self.complexity / self.rounds as f64).sqrt()))
    }

    fn mistake_bound(&self, rounds: u64, best: u64) -> Option<f64> {
        (rounds <= self.rounds).then(|| best as f64 + (self.rounds as f64 * self.complexity / 2.0).sqrt())
    }
}
