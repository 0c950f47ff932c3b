//! The rounds that count in a comparison.

use crate::Loss;
use crate::panel::{Panel, Track};

/// The scored rounds of one track.
#[derive(Clone, Copy)]
pub(crate) struct Scored<'a> {
    pub panel: &'a Panel<'a>,
    pub combined: &'a [f64],
    pub track: &'a Track,
    pub loss: Loss,
}

impl Scored<'_> {
    pub fn is_scored(&self, round: usize) -> bool {
        !(self.combined[round] + self.panel.outcomes[round]).is_nan()
    }

    /// Each round's outcome and forecasts, with the sleepers filled in.
    pub fn rounds(&self) -> impl Iterator<Item = (f64, impl Iterator<Item = f64>)> {
        self.track.rounds.clone().filter(move |&round| self.is_scored(round)).map(move |round| {
            let filled = move |forecast: f64| if forecast.is_nan() { self.combined[round] } else { forecast };
            (self.panel.outcomes[round], self.panel.forecasts(round).map(filled))
        })
    }
}
