//! Learners for labels that some hypothesis fits.

use super::class::Class;
use super::limit::Limit;
use super::space::{Oracle, Space};
use crate::debug::brief_debug;
use crate::{Error, Monitor, Result};

/// Predicts labels one at a time.
pub trait Learner<Point: ?Sized = u64> {
    /// The probability of saying 1. A deterministic learner gives 0 or 1.
    ///
    /// # Errors
    /// If the point is not in the class, or a search was stopped.
    fn predict(&mut self, point: &Point) -> Result<f64>;

    /// Learns the point's true label.
    ///
    /// # Errors
    /// If the learner needs some hypothesis to fit all labels, and none does. It is then unchanged.
    fn update(&mut self, point: &Point, label: bool) -> Result<()>;

    /// The most mistakes that it is proven to make, in expectation, in `rounds` on which the best hypothesis
    /// makes `best`. `None` where no theorem applies.
    fn mistake_bound(&self, _rounds: u64, _best: u64) -> Option<f64> {
        None
    }

    /// The hypotheses that fit every label so far, if it keeps them.
    ///
    /// # Errors
    /// If a search was stopped.
    fn version_space(&self) -> Result<Option<VersionSpace>> {
        Ok(None)
    }
}

/// The hypotheses that fit every label so far.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VersionSpace {
    /// How many differ from each other.
    pub size: u64,
    /// The first eight.
    pub first: Vec<u64>,
    /// Their Littlestone dimension, if the learner works it out.
    pub dimension: Option<i32>,
}

impl VersionSpace {
    fn of(space: &Space, dimension: Option<i32>) -> Self {
        let first = match space {
            Space::Listed(hypotheses) => hypotheses.iter().take(8).map(|&own| own.into()).collect(),
            Space::Thresholds(range) => range.clone().take(8).collect(),
        };
        Self { size: space.size(), first, dimension }
    }
}

fn restrict(space: &mut Space, class: &Class, point: u64, label: bool) -> Result<()> {
    class.check_point(point)?;
    match space.consensus(class, point) {
        Some(agreed) if agreed != label => {
            return Err(Error::Input(
                "no hypothesis fits the labels so far; for labels with noise, use `learner` agnostic".into(),
            ));
        }
        Some(_) => {}
        None => space.clone_from(&space.split(class, point)?[usize::from(label)]),
    }
    Ok(())
}

/// The Standard Optimal Algorithm: it predicts the label whose side has the larger Littlestone dimension, and 1 on
/// a tie. It errs at most as often as the class's dimension, which no deterministic learner can beat (Littlestone 1988).
pub struct Soa<'a> {
    oracle: Oracle,
    space: Space,
    dimension: i32,
    limit: Limit<'a>,
}

brief_debug!(Soa<'_>, |own| dimension: own.dimension);

impl<'a> Soa<'a> {
    /// The monitor can stop this and later searches.
    ///
    /// # Errors
    /// If the class is empty or too large to list, or the monitor asks to stop.
    pub fn new(class: &Class, monitor: &'a Monitor) -> Result<Self> {
        let (oracle, space) = (Oracle::new(class), Space::whole(class)?);
        let limit = Limit { monitor: Some(monitor), threaded: true, ..Limit::default() };
        Ok(Self { dimension: oracle.dimension(&space, &limit)?, oracle, space, limit })
    }
}

impl Learner for Soa<'_> {
    fn predict(&mut self, &point: &u64) -> Result<f64> {
        let Self { oracle, space, limit, .. } = self;
        oracle.class.check_point(point)?;
        if let Some(label) = space.consensus(&oracle.class, point) {
            return Ok(label.into());
        }
        // Only the smaller side's dimension is needed in full.
        let [zeros, ones] = space.split(&oracle.class, point)?;
        Ok(f64::from(match zeros.size() <= ones.size() {
            true => oracle.at_least(&ones, oracle.dimension(&zeros, limit)?, limit)?,
            false => !oracle.at_least(&zeros, oracle.dimension(&ones, limit)? + 1, limit)?,
        }))
    }

    fn update(&mut self, &point: &u64, label: bool) -> Result<()> {
        restrict(&mut self.space, &self.oracle.class, point, label)
    }

    fn mistake_bound(&self, _rounds: u64, best: u64) -> Option<f64> {
        (best == 0).then_some(self.dimension.into())
    }

    fn version_space(&self) -> Result<Option<VersionSpace>> {
        Ok(Some(VersionSpace::of(&self.space, Some(self.oracle.dimension(&self.space, &self.limit)?))))
    }
}

/// Predicts with the majority of the hypotheses that fit so far, and 1 on a tie. It errs at most `⌊log₂ |C|⌋` times.
pub struct Halving {
    class: Class,
    space: Space,
}

brief_debug!(Halving, |own| class: own.class.shape());

impl Halving {
    /// A learner that has seen nothing.
    ///
    /// # Errors
    /// If the class is empty or too large to list.
    pub fn new(class: &Class) -> Result<Self> {
        Ok(Self { space: Space::whole(class)?, class: class.clone() })
    }
}

impl Learner for Halving {
    fn predict(&mut self, &point: &u64) -> Result<f64> {
        self.class.check_point(point)?;
        let [zeros, ones] = self.space.split(&self.class, point)?;
        Ok((ones.size() >= zeros.size()).into())
    }

    fn update(&mut self, &point: &u64, label: bool) -> Result<()> {
        restrict(&mut self.space, &self.class, point, label)
    }

    fn mistake_bound(&self, _rounds: u64, best: u64) -> Option<f64> {
        (best == 0).then(|| self.class.size().ilog2().into())
    }

    fn version_space(&self) -> Result<Option<VersionSpace>> {
        Ok(Some(VersionSpace::of(&self.space, None)))
    }
}
