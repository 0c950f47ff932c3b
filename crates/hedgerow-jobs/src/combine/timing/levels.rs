//! Experts whose quantiles are not whole: they lack some levels, or cross.

use crate::combine::layout::records::{Record, Records};
use crate::table::Table;

/// An expert's forecasts with several levels.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub all: usize,
    pub partial: usize,
    pub crossing: usize,
}

/// Counts the forecasts of one series. With `bench`, an expert sits out those that it gave in part if another gave them
/// whole, so that all levels average the same experts.
pub(super) fn check(
    table: &mut Table,
    records: &mut Records,
    own: &[Record],
    bench: bool,
    experts: &mut Vec<Counts>,
) {
    let mut own_values = records.own_values.take();
    let (values, stride) = match &mut own_values {
        Some((values, stride)) => (values, *stride),
        None => (&mut table.numbers, table.stride),
    };
    let mut given = vec![0; records.columns.len()];
    experts.resize(given.len(), Counts::default());
    for forecast in own.chunk_by(|&a, &b| records.identity(a) == records.identity(b)) {
        let quantiles =
            forecast.iter().map(|&record| record.index()).filter(|&record| !records.levels[record].is_nan());
        let Some((lowest, highest)) = quantiles.clone().next().zip(quantiles.clone().next_back()) else {
            continue;
        };
        let mut levels = 0;
        given.fill(0);
        for record in quantiles.clone() {
            let mut any = false;
            for (count, &column) in given.iter_mut().zip(&records.columns) {
                let present = !values[record * stride + column].is_nan();
                (*count, any) = (*count + usize::from(present), any | present);
            }
            levels += usize::from(any);
        }
        for ((counts, &column), &count) in experts.iter_mut().zip(&records.columns).zip(&given) {
            counts.all += usize::from(count > 1);
            counts.crossing +=
                usize::from(values[lowest * stride + column] > values[highest * stride + column]);
            if (1..levels).contains(&count) {
                counts.partial += 1;
                if bench && given.contains(&levels) {
                    quantiles.clone().for_each(|record| values[record * stride + column] = f64::NAN);
                }
            }
        }
    }
    records.own_values = own_values;
}
