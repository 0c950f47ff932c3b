//! What is scored, and how much is wanted of it.

use super::junk::Junk;
use crate::oracle::{Oracles, Scored};
use crate::panel::{Panel, Track};
use crate::{Delay, Loss, Settings};

/// Which boards are kept, beside those for everything and for each horizon.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// No more.
    #[default]
    None,
    /// One for each series.
    Series,
    /// One for each horizon of each series.
    SeriesAndHorizon,
}

/// What costs more than a pass over the forecasts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// The best fixed weights for all series together.
    pub mix: bool,
    /// The choices that are made for each track.
    pub oracles: Oracles,
    /// Boards for each series.
    pub detail: Detail,
}

/// A replay to be scored.
#[derive(Clone, Copy, Debug)]
pub struct Scoring<'a> {
    /// The forecasts and outcomes. It may hold only some of its series' tracks.
    pub panel: Panel<'a>,
    /// The combined forecast of each round.
    pub combined: &'a [f64],
    /// The loss of point forecasts. A track with a level has pinball loss.
    pub loss: Loss,
    /// When outcomes became known.
    pub delay: Delay,
    /// The columns of the panel's values that hold baselines.
    pub baselines: &'a [usize],
    /// What the simple alternatives leave out.
    pub junk: &'a Junk,
    /// The naive forecast behind MASE and RMSSE repeats the outcome from this many times before.
    pub season: usize,
    /// What is wanted.
    pub wanted: Wanted,
}

impl<'a> Scoring<'a> {
    /// With no baselines or oracles. [`Junk::default`] leaves no expert out of the simple alternatives.
    pub fn new(settings: &Settings, panel: Panel<'a>, combined: &'a [f64], junk: &'a Junk) -> Self {
        let (loss, delay, wanted) = (settings.loss, settings.delay, Wanted::default());
        Self { panel, combined, loss, delay, baselines: &[], junk, season: 1, wanted }
    }

    pub(super) fn scored(&'a self, track: &'a Track) -> Scored<'a> {
        let loss = track.level.map_or(self.loss, Loss::Pinball);
        Scored { panel: &self.panel, combined: self.combined, track, loss }
    }

    /// Whether the products of the experts' errors are needed under this loss.
    pub(super) fn needs_gram(&self, loss: Loss) -> bool {
        let Wanted { mix, oracles, .. } = self.wanted;
        loss == Loss::Square && (mix || oracles.convex || oracles.linear)
    }
}
