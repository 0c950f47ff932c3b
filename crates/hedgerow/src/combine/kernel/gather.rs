//! Brings a panel's rounds into lanes. Vectors are built in registers, since a vector load stalls on scalar stores.

use crate::combine::slots::expert_in;
use crate::panel::{ABSENT, Panel, cell};
use crate::simd::*;

/// In place of a round, for a lane that has none.
pub(crate) const NO_ROUND: usize = usize::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Gather<'a> {
    pub panel: &'a Panel<'a>,
    /// For each block, the column in each lane.
    pub columns: &'a [[usize; LANES]],
    /// With experts in the lanes: they lie side by side. With series: all have the same columns, and all exist.
    regular: bool,
}

impl<'a> Gather<'a> {
    /// `slots` has, for each series, the expert in each slot and the number of slots.
    pub fn new<'b>(
        panel: &'a Panel<'a>,
        slots: impl Iterator<Item = (&'b [u32], usize)>,
        place: Place,
        columns: &'a mut Vec<[usize; LANES]>,
    ) -> Self {
        columns.clear();
        columns.resize(place.packing.blocks(place.experts), [ABSENT; LANES]);
        for (series, (experts, slots)) in slots.enumerate() {
            for slot in 0..slots {
                columns.as_flattened_mut()[place.packing.index(series, slot)] =
                    panel.columns[expert_in(experts, slot)];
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
        Self { panel, columns, regular }
    }

    /// For all of the panel's experts, in their order.
    pub fn of_all(panel: &'a Panel<'a>, packing: Packing, columns: &'a mut Vec<[usize; LANES]>) -> Self {
        let (experts, series) = (panel.experts.len(), if packing == Packing::Series { LANES } else { 1 });
        Self::new(
            panel,
            std::iter::repeat_n((&[][..], experts), series),
            Place { packing, series: 0, experts },
            columns,
        )
    }

    /// Fills in the forecasts of each lane's round, and returns their outcomes and whether any forecast is too large.
    /// `all` says that every lane has a round. One that has none gets NaN.
    #[inline(always)]
    pub fn read<S: Simd>(
        &self,
        lanes: Lanes<S>,
        (round_in, all): (impl Fn(usize) -> usize, bool),
        forecasts: &mut [Block],
    ) -> (Vector<S>, bool) {
        let (panel, columns) = (self.panel, &self.columns[..lanes.blocks]);
        if lanes.packing == Packing::Experts {
            let round = round_in(0);
            let too_large = if self.regular {
                let row = &panel.values[panel.row_number(round) * panel.stride + columns[0][0]..];
                fill(lanes, lanes.row(row, f64::NAN), forecasts)
            } else {
                let row = panel.row(round);
                let values = field!(|k| lanes.gather(
                    #[inline(always)]
                    |lane| cell(row, columns[k][lane])
                ));
                fill(lanes, values, forecasts)
            };
            return (lanes.splat(panel.outcomes[round]), too_large);
        }
        if self.regular && all {
            let (mut rows, mut outcomes) = ([&[][..]; LANES], [0.0; LANES]);
            for lane in 0..LANES {
                (rows[lane], outcomes[lane]) = (panel.row(round_in(lane)), panel.outcomes[round_in(lane)]);
            }
            let values = field!(|k| lanes.gather(
                #[inline(always)]
                |lane| rows[lane][columns[k][0]]
            ));
            return (lanes.load(&outcomes), fill(lanes, values, forecasts));
        }
        let (mut rows, mut outcomes) = ([&[][..]; LANES], [f64::NAN; LANES]);
        for lane in 0..LANES {
            if round_in(lane) != NO_ROUND {
                (rows[lane], outcomes[lane]) = (panel.row(round_in(lane)), panel.outcomes[round_in(lane)]);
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
