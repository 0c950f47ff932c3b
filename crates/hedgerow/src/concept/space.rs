//! Version spaces, as learners hold them. Thresholds are never listed: theirs are ranges.

use super::class::Class;
use super::family::Family;
use super::limit::{Limit, Stopped};
use super::littlestone::{Memory, Search};
use crate::{Error, Result};
use std::ops::Range;

#[derive(Clone, Debug)]
pub(super) enum Space {
    Listed(Vec<u32>),
    Thresholds(Range<u64>),
}

impl Space {
    pub fn whole(class: &Class) -> Result<Self> {
        match class.family {
            _ if class.size() == 0 => Err(Error::Input(
                "the class has no hypotheses, so there is nothing to learn; add some".into(),
            )),
            Some(Family::Thresholds(points)) => Ok(Self::Thresholds(0..points + 1)),
            _ => Ok(Self::Listed(class.listing()?.distinct.clone())),
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Listed(hypotheses) => hypotheses.len() as u64,
            Self::Thresholds(range) => range.end - range.start,
        }
    }

    /// The label that all members give the point, if they agree.
    #[inline]
    pub fn consensus(&self, class: &Class, point: u64) -> Option<bool> {
        match self {
            Self::Listed(hypotheses) => {
                let matrix = &class.listing().ok()?.matrix;
                let mut labels = hypotheses.iter().map(|&hypothesis| matrix.get(hypothesis, point as usize));
                labels.next().filter(|&first| labels.all(|label| label == first))
            }
            Self::Thresholds(range) => {
                Some(point >= range.start).filter(|&first| first == (point + 1 >= range.end))
            }
        }
    }

    /// The members that label the point 0, and those that label it 1.
    pub fn split(&self, class: &Class, point: u64) -> Result<[Self; 2]> {
        Ok(match self {
            Self::Listed(hypotheses) => {
                class.listing()?.matrix.split(hypotheses, point as usize).map(Self::Listed)
            }
            Self::Thresholds(range) => {
                let cut = (point + 1).clamp(range.start, range.end);
                [cut..range.end, range.start..cut].map(Self::Thresholds)
            }
        })
    }
}

/// Answers questions about Littlestone dimensions, and remembers what it found.
pub(super) struct Oracle {
    pub class: Class,
    memory: Memory,
}

impl Oracle {
    pub fn new(class: &Class) -> Self {
        Self { class: class.clone(), memory: Memory::default() }
    }

    fn ask<T>(
        &self,
        limit: &Limit,
        question: impl FnOnce(Search) -> std::result::Result<T, Stopped>,
    ) -> Result<T> {
        question(Search { matrix: &self.class.listing()?.matrix, memory: &self.memory, limit })
            .map_err(|Stopped| Error::Interrupted)
    }

    pub fn at_least(&self, space: &Space, depth: i32, limit: &Limit) -> Result<bool> {
        match space {
            Space::Listed(hypotheses) => self.ask(limit, |search| search.at_least(hypotheses, depth)),
            Space::Thresholds(_) => Ok(self.dimension(space, limit)? >= depth),
        }
    }

    pub fn dimension(&self, space: &Space, limit: &Limit) -> Result<i32> {
        match space {
            Space::Listed(hypotheses) => self.ask(limit, |search| search.dimension(hypotheses)),
            Space::Thresholds(_) => Ok(space.size().checked_ilog2().map_or(-1, |log| log as i32)),
        }
    }
}

/// The fewest mistakes that any one hypothesis makes on these labelled points.
///
/// # Errors
/// If the class is empty or too large to list, or a point is not in it.
pub fn best_mistakes(class: &Class, examples: &[(u64, bool)]) -> Result<u64> {
    best_hypothesis(class, examples).map(|(mistakes, _)| mistakes)
}

/// That number, and the first hypothesis that makes it.
///
/// # Errors
/// As [`best_mistakes`].
pub fn best_hypothesis(class: &Class, examples: &[(u64, bool)]) -> Result<(u64, u64)> {
    let mut tallies = std::collections::BTreeMap::<u64, [u64; 2]>::new();
    for &(point, label) in examples {
        class.check_point(point)?;
        tallies.entry(point).or_default()[usize::from(label)] += 1;
    }
    let Space::Listed(hypotheses) = Space::whole(class)? else {
        // Raising the threshold past a point turns its label from 1 to 0.
        let mut mistakes = tallies.values().map(|tally| tally[0]).sum::<u64>();
        return Ok(tallies.iter().fold((mistakes, 0), |best, (point, tally)| {
            mistakes = mistakes + tally[1] - tally[0];
            best.min((mistakes, point + 1))
        }));
    };
    let (matrix, tallies) = (&class.listing()?.matrix, Vec::from_iter(tallies));
    let mistakes = |&hypothesis: &u32| {
        tallies
            .iter()
            .map(|(point, tally)| tally[usize::from(!matrix.get(hypothesis, *point as usize))])
            .sum()
    };
    Ok(hypotheses.iter().map(|own| (mistakes(own), u64::from(*own))).min().unwrap_or_default())
}
