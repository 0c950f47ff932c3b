//! A column for each quantile or end of an interval, as statsforecast and others write them.

use super::merge::matrix;
use super::records::{Record, Records, agree};
use crate::Result;
use crate::combine::schema::quantile_names::Part;
use crate::error::refuse;
use crate::table::Table;
use crate::text::quoted;

/// Turns columns such as `A`, `A-lo-80` and `A-hi-80` into records at three levels, with `A` as the expert.
/// `parts` says what each of the records' columns holds.
pub(super) fn split(records: Records, table: &Table, parts: &[Part]) -> Result<Records> {
    let mut models: Vec<_> = parts.iter().map(|part| part.model.clone()).collect();
    let mut levels: Vec<_> = parts.iter().collect();
    models.sort_unstable();
    models.dedup();
    levels.sort_by(|a, b| a.level.total_cmp(&b.level));
    levels.dedup_by_key(|part| part.level);
    let cell_of = |part: &Part| {
        let level = levels.partition_point(|other| other.level < part.level);
        level * models.len() + models.partition_point(|model| *model < part.model)
    };
    let (cells, width): (Vec<_>, _) = (parts.iter().map(cell_of).collect(), levels.len() * models.len());
    let (mut values, (old, stride)) = (matrix(table, records.count, width)?, records.values(table));
    for (record, (row, old)) in values.chunks_exact_mut(width).zip(old.chunks_exact(stride)).enumerate() {
        for ((&cell, &column), Part { model, ending, .. }) in cells.iter().zip(&records.columns).zip(parts) {
            if !agree(&mut row[cell], old[column]) {
                refuse!(
                    "{}: {} and another column give different values for one end of an interval; delete one",
                    table.place(records.row(Record::at(record))),
                    quoted(&format!("{model}{ending}"))
                );
            }
        }
    }
    let (count, each) = (records.count * levels.len(), levels.len());
    let level = |part: &&Part| if part.level == 0.0 { f64::NAN } else { part.level };
    Ok(Records {
        endings: levels.iter().map(|part| part.ending.clone()).collect(),
        levels: levels.iter().map(level).cycle().take(count).collect(),
        columns: (0..models.len()).collect(),
        own_values: Some((values, models.len())),
        experts: models,
        ..records.select((0..count).map(|record| Record::at(record / each)))
    })
}
