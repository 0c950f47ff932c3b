//! Several files as one table.

use super::frame::{Column, Origin, Table};
use super::keys::Keys;
use super::limits::check_shape;
use super::typed::Typed;
use crate::Result;
use crate::text::folded;
use foldhash::HashMap;

impl Table {
    /// Adds a key that the file's path gives, unless a column has it.
    pub fn add_constant(&mut self, name: &str, value: &str) {
        if !self.columns.iter().any(|column| folded(&column.name) == folded(name)) {
            let keys = Some(Keys::constant(value, self.rows));
            self.columns.push(Column { name: name.into(), keys, ..Column::default() });
        }
    }
}

/// Each table's columns as columns of the whole, which gets those that it lacks.
fn match_columns(whole: &mut Table, tables: &[Table]) -> Vec<Vec<usize>> {
    let mut known = HashMap::default();
    let places = |table: &Table| {
        // Names that fold alike within one file are matched by their order.
        let mut repeats = HashMap::<String, usize>::default();
        let place = |column: &Column| {
            let repeat = repeats.entry(folded(&column.name)).and_modify(|count| *count += 1).or_default();
            let place =
                *known.entry((folded(&column.name), *repeat, column.model.clone())).or_insert_with(|| {
                    whole.columns.push(Column {
                        name: column.name.clone(),
                        group: column.group.clone(),
                        model: column.model.clone(),
                        is_index: column.is_index,
                        typed: column
                            .typed
                            .as_ref()
                            .map(|typed| Typed { field: typed.field.clone(), chunks: Vec::new() }),
                        ..Column::default()
                    });
                    whole.columns.len() - 1
                });
            if column.keys.is_some() {
                whole.columns[place].keys = Some(Keys::constant("", 0));
            }
            place
        };
        table.columns.iter().map(place).collect()
    };
    tables.iter().map(places).collect()
}

/// Puts tables one under another, matching columns by name. A column that a table lacks is empty in its rows.
/// Columns that few files have share slots, so that a file for each model takes no more room than its numbers.
pub(crate) fn stack(mut tables: Vec<Table>) -> Result<Table> {
    if tables.len() == 1 {
        return Ok(tables.remove(0));
    }
    let mut whole = Table::default();
    let places = match_columns(&mut whole, &tables);
    let numeric = |table: &Table, places: &[usize]| -> Vec<usize> {
        table
            .columns
            .iter()
            .zip(places)
            .filter(|(column, _)| column.slot.is_some())
            .map(|(_, &place)| place)
            .collect()
    };
    let mut counts = vec![0; whole.columns.len()];
    tables
        .iter()
        .zip(&places)
        .flat_map(|(table, places)| numeric(table, places))
        .for_each(|place| counts[place] += 1);
    let files = tables.len();
    let is_common = |place: usize| 2 * counts[place] >= files;
    let common = (0..counts.len()).filter(|&place| is_common(place)).zip(0..);
    let common = common.map(|(place, slot)| whole.columns[place].slot = Some(slot)).count();
    let rare = |(table, places): (&Table, &Vec<usize>)| {
        numeric(table, places).into_iter().filter(|&place| !is_common(place)).count()
    };
    whole.stride = common + tables.iter().zip(&places).map(rare).max().unwrap_or(0);

    let rows = tables.iter().map(|table| table.rows).sum();
    check_shape(&tables[0].name(), rows, whole.columns.len())?;
    whole.numbers.reserve_exact(rows * whole.stride);
    let keyed: Vec<_> = (0..counts.len()).filter(|&place| whole.columns[place].keys.is_some()).collect();
    for (mut table, places) in tables.into_iter().zip(places) {
        let (first_row, file, mut free) = (whole.rows, whole.files.len(), common..);
        whole.rows += table.rows;
        whole.files.append(&mut table.files);
        whole.remarks.append(&mut table.remarks);
        if table.original.is_some() {
            let origins = (0..table.rows).map(|row| Origin { row, ..table.origin(row) });
            table.origins = origins.collect();
            table.origins.dedup_by(|own, before| own.line - before.line == own.row - before.row);
        }
        whole.origins.extend(table.origins.iter().map(|origin| Origin {
            row: first_row + origin.row,
            file,
            ..*origin
        }));
        whole.numbers.resize(whole.rows * whole.stride, f64::NAN);
        for (index, &place) in places.iter().enumerate() {
            let own = &mut whole.columns[place];
            if table.columns[index].slot.is_some() {
                let slot = own.slot.filter(|_| is_common(place)).or_else(|| free.next()).unwrap_or_default();
                own.spans.extend((!is_common(place)).then_some((first_row..whole.rows, slot)));
                own.slot = Some(slot);
                let rows = whole.numbers[first_row * whole.stride..].chunks_exact_mut(whole.stride);
                rows.zip(table.values(index)).for_each(|(row, value)| row[slot] = value);
            }
            let column = std::mem::take(&mut table.columns[index]);
            own.parse_errors.append(column.parse_errors, first_row);
            if let Some((own, other)) =
                own.typed.as_mut().zip(column.typed).filter(|(own, other)| own.field == other.field)
            {
                own.chunks.extend(other.chunks);
            }
            column.keys.map_or(Ok(()), |keys| whole.append_keys(place, keys))?;
        }
        for &place in &keyed {
            let filled = whole.keys(place).len();
            if filled < whole.rows {
                whole.append_keys(place, Keys::constant("", whole.rows - filled))?;
            }
        }
    }
    for column in &mut whole.columns {
        column.typed.take_if(|typed| typed.len() < rows);
    }
    Ok(whole)
}
