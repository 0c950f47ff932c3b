//! The oracles of one track.

use super::scored::Scored;
use super::{convex, linear, switching};
use crate::{Loss, Monitor, Result};

/// The oracles that cost more than a pass over the forecasts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Oracles {
    /// The best fixed weights that are non-negative and sum to one.
    pub convex: bool,
    /// The best fixed weights of any sign. Square loss only.
    pub linear: bool,
    /// The best sequence of experts with at most this many switches.
    pub switches: Option<usize>,
}

/// The summed losses of choices that are made for each track. An oracle that was not wanted has 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hindsight {
    /// Of the best expert.
    pub expert: f64,
    /// Of the best convex mix.
    pub convex: f64,
    /// Of the best linear mix.
    pub linear: f64,
    /// Of the best sequence of experts.
    pub switching: f64,
}

impl std::ops::AddAssign for Hindsight {
    fn add_assign(&mut self, other: Self) {
        self.expert += other.expert;
        self.convex += other.convex;
        self.linear += other.linear;
        self.switching += other.switching;
    }
}

impl Hindsight {
    /// `gram` has the sums of products of the experts' errors and then the outcome, if the loss is square.
    pub(crate) fn of(
        scored: Scored,
        wanted: Oracles,
        (best, loss): (usize, f64),
        gram: &[f64],
        monitor: &Monitor,
    ) -> Result<Self> {
        let (mut found, experts) = (Self { expert: loss, ..Self::default() }, scored.panel.experts.len());
        if wanted.convex {
            found.convex = loss.min(match scored.loss {
                Loss::Square => convex::quadratic_form(gram, &convex::square(gram, experts, best)),
                _ => {
                    let mut sample = convex::Sample::default();
                    sample.add(scored, 1.0);
                    sample.losses(&sample.best_mix(best, monitor)?).sum()
                }
            });
        }
        if wanted.linear && scored.loss == Loss::Square {
            found.linear = linear::least_squares(gram, experts, best);
        }
        if let Some(switches) = wanted.switches {
            found.switching =
                switching::best_sequence(scored, switches.min(scored.rounds().count()), monitor)?;
        }
        Ok(found)
    }
}
