//! A column for each end of an interval, as statsforecast writes them.

use super::merge::matrix;
use super::records::{Record, Records, agree};
use crate::Result;
use crate::combine::schema::vocabulary::{ending_of, interval_end, model_in};
use crate::error::refuse;
use crate::table::Table;
use crate::text::quoted;

/// Turns columns such as `A`, `A-lo-80` and `A-hi-80` into records at three levels, with `A` as the expert.
pub(super) fn split(records: Records, table: &Table) -> Result<Records> {
    let level_of = |name: &str| interval_end(name).map_or(0.0, |(_, level)| level);
    let mut models: Vec<_> = records.experts.iter().map(|name| model_in(name).to_owned()).collect();
    let mut levels: Vec<_> = records.experts.iter().map(|name| level_of(name)).collect();
    models.sort_unstable();
    models.dedup();
    levels.sort_unstable_by(f64::total_cmp);
    levels.dedup();
    let cell_of = |name: &String| {
        let level = levels.partition_point(|&level| level < level_of(name));
        level * models.len() + models.partition_point(|model| **model < *model_in(name))
    };
    let (cells, width): (Vec<_>, _) =
        (records.experts.iter().map(cell_of).collect(), levels.len() * models.len());
    let (mut values, (old, stride)) = (matrix(table, records.count, width)?, records.values(table));
    for (record, (row, old)) in values.chunks_exact_mut(width).zip(old.chunks_exact(stride)).enumerate() {
        // statsforecast spells one level as both 80 and 80.0.
        for ((&cell, &column), name) in cells.iter().zip(&records.columns).zip(&records.experts) {
            if !agree(&mut row[cell], old[column]) {
                refuse!(
                    "{}: {} and another column give different values for one end of an interval; delete one",
                    table.place(records.row(Record::at(record))),
                    quoted(name)
                );
            }
        }
    }
    let ending = |&level: &f64| if level == 0.0 { String::new() } else { ending_of(level) };
    let (count, each) = (records.count * levels.len(), levels.len());
    Ok(Records {
        endings: levels.iter().map(ending).collect(),
        levels: levels
            .iter()
            .map(|&level| if level == 0.0 { f64::NAN } else { level })
            .cycle()
            .take(count)
            .collect(),
        columns: (0..models.len()).collect(),
        own_values: Some((values, models.len())),
        experts: models,
        ..records.select((0..count).map(|record| Record::at(record / each)))
    })
}
