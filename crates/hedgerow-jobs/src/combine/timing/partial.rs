//! Experts that give only some of a forecast's levels.

use crate::combine::layout::records::{Record, Records};
use crate::table::Table;

/// Counts, for each expert, the forecasts of one series that it gave in part. With `bench`, it sits those out if some
/// expert gave them whole, so that all levels average the same experts.
pub(super) fn find(
    table: &mut Table,
    records: &mut Records,
    own: &[Record],
    bench: bool,
    partial: &mut Vec<usize>,
) {
    let mut own_values = records.own_values.take();
    let (values, stride) = match &mut own_values {
        Some((values, stride)) => (values, *stride),
        None => (&mut table.numbers, table.stride),
    };
    let mut counts = vec![0; records.columns.len()];
    partial.resize(counts.len(), 0);
    for forecast in own.chunk_by(|&a, &b| records.identity(a) == records.identity(b)) {
        let quantiles =
            forecast.iter().map(|&record| record.index()).filter(|&record| !records.levels[record].is_nan());
        let mut levels = 0;
        counts.fill(0);
        for record in quantiles.clone() {
            let mut any = false;
            for (count, &column) in counts.iter_mut().zip(&records.columns) {
                let present = !values[record * stride + column].is_nan();
                (*count, any) = (*count + usize::from(present), any | present);
            }
            levels += usize::from(any);
        }
        for expert in (0..counts.len()).filter(|&expert| (1..levels).contains(&counts[expert])) {
            partial[expert] += 1;
            if bench && counts.contains(&levels) {
                quantiles
                    .clone()
                    .for_each(|record| values[record * stride + records.columns[expert]] = f64::NAN);
            }
        }
    }
    records.own_values = own_values;
}
