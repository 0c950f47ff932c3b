//! Each record's cutoff and horizon.

use crate::Result;
use crate::combine::layout::records::{Record, Records};
use crate::combine::schema::roles::Roles;
use crate::error::refuse;
use crate::table::Table;
use crate::text::quoted;
use crate::time::MISSING;
use hedgerow::combine::state::Memory;

/// Checks the cutoffs, and gives one to each row that lacks it. Returns which rows those are, if there are any.
/// Such a row may have an outcome only if that `is_hidden` from learning.
pub(crate) fn settle(
    table: &Table,
    roles: &Roles,
    records: &mut Records,
    is_hidden: bool,
) -> Result<Vec<bool>> {
    records.cutoffs.resize(records.count, MISSING);
    let series = |record: usize| records.series.get(record).map_or(0, |&series| series as usize);
    let mut first_future = vec![i64::MAX; records.series_count()];
    for (record, (&time, &cutoff)) in records.times.values.iter().zip(&records.cutoffs).enumerate() {
        let row = records.row(Record::at(record));
        if cutoff == MISSING
            && !records.outcomes[record].is_nan()
            && !records.experts.is_empty()
            && !is_hidden
        {
            refuse!(
                "{}: the row has an outcome and no cutoff; fill in the cutoff, or give the outcome with --outcomes",
                table.place(row)
            );
        } else if cutoff == MISSING {
            first_future[series(record)] = first_future[series(record)].min(time);
        } else if let Some(column) = roles.cutoff.filter(|_| cutoff >= time && roles.output_type.is_none()) {
            refuse!(
                "{}: the cutoff {} is not before the row's time; it must be the last time that was known when the row was forecast",
                table.cell(row, column),
                quoted(&table.keys(column).get(row.0))
            );
        }
    }
    let any = first_future.iter().any(|&time| time != i64::MAX);
    let future = records.cutoffs.iter().take_while(|_| any).map(|&cutoff| cutoff == MISSING).collect();
    // A hub's forecasts are made before the outcome for their reference date is known.
    let hub_lag = roles.hub_lag();
    for (record, cutoff) in records.cutoffs.iter_mut().enumerate().filter(|_| any || hub_lag > 0) {
        *cutoff = if *cutoff == MISSING { first_future[series(record)] - 1 } else { *cutoff - hub_lag };
    }
    Ok(future)
}

/// A horizon is the rank of a time within its window. Counting days would be wrong for months. A run may repeat only a
/// part of a window, so what a state remembers of that counts too.
pub(crate) fn rank_horizons(records: &Records, own: &[Record], memory: &Memory, horizons: &mut [i32]) {
    let (times, cutoffs) = (&records.times.values, &records.cutoffs);
    for window in own.chunk_by(|&a, &b| cutoffs[a.index()] == cutoffs[b.index()]) {
        let (known, mut unknown) = (memory.window(cutoffs[window[0].index()]), 0);
        for levels in window.chunk_by(|&a, &b| times[a.index()] == times[b.index()]) {
            let rank = match known.binary_search_by_key(&times[levels[0].index()], |own| own.0) {
                Ok(at) => known[at].1,
                Err(earlier) => {
                    unknown += 1;
                    earlier as i32 + unknown
                }
            };
            levels.iter().for_each(|&record| horizons[record.index()] = rank);
        }
    }
}
