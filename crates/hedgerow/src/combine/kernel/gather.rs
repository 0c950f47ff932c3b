//! Brings a panel's rounds into lanes. Vectors are built in registers, since a vector load stalls on scalar stores.

use super::track_run::TrackRun;
use crate::combine::slots::expert_in;
use crate::panel::{ABSENT, Panel, cell};
use crate::simd::*;
use std::ops::Range;

pub(crate) struct Gather<'a> {
    panel: &'a Panel<'a>,
    /// Each lane's rounds.
    rounds: [Range<usize>; LANES],
    /// For each block, the column in each lane.
    columns: &'a [[usize; LANES]],
    /// With experts in the lanes: they lie side by side. With series: all have the same columns, and all exist.
    regular: bool,
}

impl<'a> Gather<'a> {
    pub fn new(
        panel: &'a Panel<'a>,
        runs: &[TrackRun],
        place: Place,
        columns: &'a mut Vec<[usize; LANES]>,
    ) -> Self {
        columns.clear();
        columns.resize(place.packing.blocks(place.experts), [ABSENT; LANES]);
        for (series, run) in runs.iter().enumerate() {
            for slot in 0..run.plan.slots {
                let column = panel.columns[expert_in(&run.plan.experts, slot)];
                columns.as_flattened_mut()[place.packing.index(series, slot)] = column;
            }
        }
        let regular = match place.packing {
            Packing::Experts => {
                let columns = &columns.as_flattened()[..place.experts];
                columns[0] < panel.stride && columns.iter().zip(columns[0]..).all(|(&own, next)| own == next)
            }
            Packing::Series => {
                columns.iter().all(|block| block[0] < panel.stride && *block == [block[0]; LANES])
            }
        };
        let rounds: [_; LANES] =
            std::array::from_fn(|series| runs.get(series).map_or(0..0, |run| run.rounds.clone()));
        Self { panel, rounds, columns, regular }
    }

    /// Values that will be read after this step's: the next row, or a share of the tracks that follow these.
    /// It is a guess, for [`fetching`].
    #[inline(always)]
    pub fn upcoming(&self, packing: Packing, step: usize) -> &'a [f64] {
        let Panel { values, stride, .. } = *self.panel;
        let start = match packing {
            Packing::Experts => self.panel.row_number(self.rounds[0].start + step) + 1,
            Packing::Series => self.rounds[LANES - 1].end + step * LANES,
        };
        // A method fetches a line for each expert, and a row also holds the outcome.
        if packing == Packing::Series {
            prefetch(values, start * stride + stride.saturating_sub(1) * LANES);
        }
        values.get(start * stride..).unwrap_or_default()
    }

    /// Fills in a step's forecasts, and returns its outcomes and whether any forecast is too large.
    /// A lane whose track has ended gets NaN.
    #[inline(always)]
    pub fn read<S: Simd>(&self, lanes: Lanes<S>, step: usize, forecasts: &mut [Block]) -> (Vector<S>, bool) {
        let (panel, columns) = (self.panel, &self.columns[..lanes.blocks]);
        if lanes.packing == Packing::Experts {
            let round = self.rounds[0].start + step;
            let too_large = if self.regular {
                let row = &panel.values[panel.row_number(round) * panel.stride + columns[0][0]..];
                fill(lanes, lanes.row(row, f64::NAN), forecasts)
            } else {
                let row = panel.row(round);
                fill(
                    lanes,
                    field!(|k| lanes.gather(
                        #[inline(always)]
                        |lane| cell(row, columns[k][lane])
                    )),
                    forecasts,
                )
            };
            return (lanes.splat(panel.outcomes[round]), too_large);
        }
        // Lanes are sorted by length, so the first says whether all have this round.
        if self.regular && step < self.rounds[0].len() {
            let (mut rows, mut outcomes) = ([&[][..]; LANES], [0.0; LANES]);
            for lane in 0..LANES {
                let round = self.rounds[lane].start + step;
                (rows[lane], outcomes[lane]) = (panel.row(round), panel.outcomes[round]);
            }
            let values = field!(|k| lanes.gather(
                #[inline(always)]
                |lane| rows[lane][columns[k][0]]
            ));
            return (lanes.load(&outcomes), fill(lanes, values, forecasts));
        }
        let (mut rows, mut outcomes) = ([&[][..]; LANES], [f64::NAN; LANES]);
        for (lane, rounds) in self.rounds.iter().enumerate() {
            if step < rounds.len() {
                (rows[lane], outcomes[lane]) =
                    (panel.row(rounds.start + step), panel.outcomes[rounds.start + step]);
            }
        }
        let values = field!(|k| lanes.gather(
            #[inline(always)]
            |lane| cell(rows[lane], columns[k][lane])
        ));
        (lanes.load(&outcomes), fill(lanes, values, forecasts))
    }
}

/// Returns whether any value is too large.
#[inline(always)]
fn fill<S: Simd>(lanes: Lanes<S>, values: impl Field<S>, blocks: &mut [Block]) -> bool {
    let mut too_large = Mask::splat(lanes.simd, false);
    for (k, block) in blocks[..lanes.blocks].iter_mut().enumerate() {
        let value = values(k);
        too_large |= value.abs().simd_gt(crate::LARGEST_VALUE);
        *block = value.to_array();
    }
    too_large.any_true()
}
