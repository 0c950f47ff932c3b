//! Several files as one table.

use super::frame::{Column, Origin, Table};
use super::keys::Keys;
use super::limits::check_shape;
use crate::error::refuse;
use crate::text::{folded, inert};
use crate::{Error, Result};
use foldhash::HashMap;
use std::path::{Path, PathBuf};

/// The tables in a folder and the folders below it, by name.
pub(crate) fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let (name, mut files) = (inert(&folder.to_string_lossy()), Vec::new());
    let visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with(['.', '_', '~'])
    };
    for entry in
        walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible)
    {
        let entry = entry.map_err(|error| Error::file(&name, &error.into()))?;
        let file = entry.file_name().to_string_lossy().to_lowercase();
        if file.ends_with(".arrow") || file.ends_with(".feather") {
            refuse!(
                "{}: Arrow files cannot be read; save it as Parquet or CSV, or move it away",
                inert(&entry.path().to_string_lossy())
            );
        }
        let known = [".csv", ".tsv", ".parquet", ".xlsx"]
            .iter()
            .any(|ending| file.trim_end_matches(".gz").ends_with(ending));
        if known && entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    if files.is_empty() {
        refuse!("{name}: the folder holds no CSV, TSV, Parquet or Excel file; name another");
    }
    Ok(files)
}

impl Table {
    /// Adds a key that the file's path gives, unless a column has it.
    pub fn add_constant(&mut self, name: &str, value: &str) {
        if !self.columns.iter().any(|column| folded(&column.name) == folded(name)) {
            let keys = Some(Keys::constant(value, self.rows));
            self.columns.push(Column { name: name.into(), keys, ..Column::default() });
        }
    }
}

/// Puts tables one under another, matching columns by name. A column that a table lacks is empty in its rows.
pub(crate) fn stack(mut tables: Vec<Table>) -> Result<Table> {
    if tables.len() == 1 {
        return Ok(tables.remove(0));
    }
    let (mut whole, mut numbers) = (Table::default(), HashMap::default());
    let mut places: Vec<Vec<usize>> = Vec::new();
    for table in &tables {
        // Names that fold alike within one file are matched by their order.
        let mut repeats = HashMap::<String, usize>::default();
        let place = |column: &Column| {
            let repeat = repeats.entry(folded(&column.name)).and_modify(|count| *count += 1).or_default();
            let place = *numbers.entry((folded(&column.name), *repeat)).or_insert_with(|| {
                whole.columns.push(Column {
                    name: column.name.clone(),
                    group: column.group.clone(),
                    ..Column::default()
                });
                whole.columns.len() - 1
            });
            if column.slot.is_some() && whole.columns[place].slot.is_none() {
                whole.columns[place].slot = Some(whole.stride);
                whole.stride += 1;
            }
            if column.keys.is_some() {
                whole.columns[place].keys = Some(Keys::constant("", 0));
            }
            place
        };
        places.push(table.columns.iter().map(place).collect());
    }
    let rows = tables.iter().map(|table| table.rows).sum();
    check_shape(&tables[0].name(), rows, whole.columns.len())?;
    whole.numbers.reserve_exact(rows * whole.stride);
    for (mut table, places) in tables.into_iter().zip(places) {
        let (first_row, file) = (whole.rows, whole.files.len());
        whole.rows += table.rows;
        whole.files.append(&mut table.files);
        whole.remarks.append(&mut table.remarks);
        whole.origins.extend(table.origins.iter().map(|origin| Origin {
            row: first_row + origin.row,
            file,
            ..*origin
        }));
        whole.numbers.resize(whole.rows * whole.stride, f64::NAN);
        for (index, &place) in places.iter().enumerate() {
            if let Some(slot) = whole.columns[place].slot {
                let rows = whole.numbers[first_row * whole.stride..].chunks_exact_mut(whole.stride);
                rows.zip(table.values(index)).for_each(|(row, value)| row[slot] = value);
            }
            let column = std::mem::take(&mut table.columns[index]);
            whole.columns[place].parse_errors.append(column.parse_errors, first_row);
            column.keys.map_or(Ok(()), |keys| whole.append_keys(place, keys))?;
        }
        for place in 0..whole.columns.len() {
            if let Some(filled) =
                whole.columns[place].keys.as_ref().map(Keys::len).filter(|&filled| filled < whole.rows)
            {
                whole.append_keys(place, Keys::constant("", whole.rows - filled))?;
            }
        }
    }
    Ok(whole)
}
