//! The forecasts that the screen put to sleep, which sleep in what is shared too.

use crate::combine::kernel::Gather;
use crate::combine::replay::{Note, Screened};
use crate::panel::Panel;
use crate::simd::*;

/// Sorted pairs of a round and a column.
#[derive(Clone, Copy)]
pub(super) struct Sleepers<'a>(pub &'a [(usize, usize)]);

pub(super) fn list(panel: &Panel, notes: &[Note]) -> Vec<(usize, usize)> {
    let forecast = |note: &Note| match note.screened {
        Screened::Forecast(expert) => Some((note.round?, panel.columns[expert])),
        _ => None,
    };
    let mut screened: Vec<_> = notes.iter().filter_map(forecast).collect();
    screened.sort_unstable();
    screened
}

impl Sleepers<'_> {
    pub fn within(self, rounds: std::ops::Range<usize>) -> Self {
        let [start, end] =
            [rounds.start, rounds.end].map(|round| self.0.partition_point(|pair| pair.0 < round));
        Self(&self.0[start..end])
    }

    /// Takes them out of a round that was just gathered.
    #[inline(always)]
    pub fn apply(self, gather: &Gather, place: Place, round: usize, forecasts: &mut [Block]) {
        if self.0.is_empty() {
            return;
        }
        for &(_, wild) in self.within(round..round + 1).0 {
            let lanes = (0..place.experts).map(|slot| place.packing.index(place.series, slot));
            lanes
                .filter(|&at| gather.columns.as_flattened()[at] == wild)
                .for_each(|at| forecasts.as_flattened_mut()[at] = f64::NAN);
        }
    }
}
