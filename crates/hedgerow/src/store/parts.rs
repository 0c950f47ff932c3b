//! Matches the saved parts of a state with today's, by name.

use super::envelope::damaged;
use super::v2::{self, Part, Parts};
use crate::simd::{Extent, Width};
use crate::{Error, Result};

impl Parts {
    pub fn of(version: u32, extent: impl Extent) -> Self {
        let mut parts = Vec::new();
        extent.describe(&"", &mut |name, width| {
            let width = match width {
                Width::One => v2::Width::Fixed(1),
                Width::Fixed(count) => v2::Width::Fixed(count as u8),
                Width::Experts => v2::Width::Experts,
                Width::Square => v2::Width::Square,
            };
            parts.push(Part { name: name.to_string(), width });
        });
        Self { version, parts }
    }
}

fn length(parts: &[Part], experts: usize) -> usize {
    let one = |part: &Part| match part.width {
        v2::Width::Fixed(count) => usize::from(count),
        v2::Width::Experts => experts,
        v2::Width::Square => experts * experts,
    };
    parts.iter().map(one).sum()
}

/// Brings saved numbers into today's order. A part, or the end of one, that was not saved starts as zeros, as in a
/// new learner.
pub(crate) struct Conversion {
    saved: Vec<Part>,
    current: Vec<Part>,
    /// For each current part, its place among the saved ones; `None` if all are where they were.
    places: Option<Vec<Option<usize>>>,
    /// The latest number of experts, and the length of its saved numbers.
    latest: std::cell::Cell<(usize, usize)>,
}

impl Conversion {
    pub fn new(saved: Parts, current: Parts) -> Result<Self> {
        if saved.version > current.version {
            return Err(Error::State(
                "the state's rule is newer than this hedgerow's; upgrade hedgerow".into(),
            ));
        }
        let (saved, current) = (saved.parts, current.parts);
        let place = |part: &Part| saved.iter().position(|other| other.name == part.name);
        let places = (saved != current).then(|| current.iter().map(place).collect());
        Ok(Self { latest: (0, length(&saved, 0)).into(), saved, current, places })
    }

    /// [`Self::apply`] for the numbers of one round or more, one after another.
    pub fn apply_to_each(&self, values: Vec<f64>, experts: usize) -> Result<Vec<f64>> {
        let size = length(&self.saved, experts);
        if values.len() <= size || size == 0 {
            return self.apply(values, experts);
        }
        Ok(values
            .chunks(size)
            .map(|one| self.apply(one.into(), experts))
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    pub fn apply(&self, values: Vec<f64>, experts: usize) -> Result<Vec<f64>> {
        if self.latest.get().0 != experts {
            self.latest.set((experts, length(&self.saved, experts)));
        }
        if values.len() != self.latest.get().1 {
            return Err(damaged());
        }
        let Some(places) = &self.places else { return Ok(values) };
        let mut arranged = Vec::with_capacity(length(&self.current, experts));
        for (part, place) in self.current.iter().zip(places) {
            let end = arranged.len() + length(std::slice::from_ref(part), experts);
            if let Some(place) = *place {
                arranged.extend(
                    &values[length(&self.saved[..place], experts)..length(&self.saved[..=place], experts)],
                );
            }
            arranged.resize(end, 0.0);
        }
        Ok(arranged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Then;

    #[test]
    fn parts_are_found_by_name_and_a_newer_rule_is_refused() {
        let old = || Then(Then((), "totals", Width::Experts), "gap", Width::One);
        let new = Then(Then(Then((), "gap", Width::One), "rates", Width::Experts), "totals", Width::Experts);
        let conversion = Conversion::new(Parts::of(1, old()), Parts::of(2, new)).unwrap();
        assert_eq!(conversion.apply(vec![1.0, 2.0, 3.0], 2).unwrap(), [3.0, 0.0, 0.0, 1.0, 2.0]);
        assert!(conversion.apply(vec![1.0, 2.0, 3.0], 3).is_err());
        assert!(Conversion::new(Parts::of(2, old()), Parts::of(1, old())).is_err());
    }
}
