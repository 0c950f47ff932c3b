//! Reads Arrow arrays, which come from Parquet files and from data frames.

use super::frame::{Origin, Table, Want};
use super::interner::Interner;
use super::keys::{Keys, Text, Whole};
use super::number::{self, Decimal};
use super::pandas;
use crate::text::quoted;
use crate::{Error, Result};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, Float64Array, StringArray};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType, Field, Schema};
use hedgerow::LARGEST_VALUE;
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::Arc;

/// Cells that are moved from columns to rows at a time, to stay in cache.
const TILE: usize = 2 << 10;

fn holds_text(kind: &DataType) -> bool {
    match kind {
        DataType::Dictionary(_, values) => holds_text(values),
        _ => matches!(kind, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View),
    }
}

pub(super) fn holds_numbers(field: &Field) -> bool {
    let kind =
        if let DataType::Dictionary(_, values) = field.data_type() { values } else { field.data_type() };
    kind.is_numeric() && pandas::frequency(field).is_none()
}

/// What to read of a column, given what the job wants and what its type allows.
pub(super) fn suited(want: Want, schema: &Schema, column: usize) -> Want {
    let kind = schema.field(column).data_type();
    let numbers = holds_numbers(schema.field(column)) || *kind == DataType::Null;
    match want {
        Want::Guess | Want::Both if holds_text(kind) => Want::Both,
        Want::Guess if kind.is_nested() => Want::Skip,
        Want::Guess | Want::Both if !numbers => Want::Key,
        _ => want,
    }
}

/// Adds rows to `table`. There is an array for each column that is not skipped.
pub(super) fn append(
    table: &mut Table,
    (schema, wants): (&Schema, &[Want]),
    arrays: &[ArrayRef],
    rows: usize,
    first_line: usize,
) -> Result<()> {
    let (name, first_row) = (table.name(), table.rows);
    let columns =
        table.columns.iter_mut().zip(wants).enumerate().filter(|(_, (_, want))| **want != Want::Skip);
    let columns: Vec<_> = columns.zip(arrays).collect();
    let convert = |((index, (column, &want)), array): ((usize, (&mut super::Column, &Want)), &ArrayRef)| {
        let unreadable = || {
            let kind = array.data_type();
            Error::Input(format!(
                "{name}: column {} has the type {kind}, which cannot be read; convert it",
                quoted(&column.name)
            ))
        };
        column.typed.iter_mut().for_each(|typed| typed.chunks.push(array.clone()));
        let starts = pandas::frequency(schema.field(index)).map(|frequency| {
            pandas::period_starts(array, &frequency).ok_or_else(|| {
                Error::Input(format!(
                    "{name}: column {} holds periods of {}, which cannot be read; convert them with .to_timestamp()",
                    quoted(&column.name),
                    quoted(&frequency)
                ))
            })
        });
        let array = &starts.transpose()?.unwrap_or_else(|| array.clone());
        let keys = (column.keys.is_some() || holds_text(array.data_type()))
            .then(|| keys(array))
            .transpose()
            .map_err(|_| unreadable())?;
        let numbers = match (&keys, want.numbers()) {
            (_, false) => None,
            (Some(keys), _) if holds_text(array.data_type()) => {
                let cells = keys.map(|text| number::read(text, Some(Decimal::Point))).into_iter().enumerate();
                Some(
                    cells
                        .map(|(row, cell)| {
                            column.parse_errors.judge(
                                first_row + row,
                                &keys.get(row),
                                cell,
                                want == Want::Number,
                            )
                        })
                        .collect(),
                )
            }
            _ if array.data_type().is_temporal() => return Err(unreadable()),
            _ => Some(
                cast(array, &DataType::Float64)
                    .map_err(|_| unreadable())?
                    .as_primitive::<Float64Type>()
                    .clone(),
            ),
        };
        Ok((index, keys.filter(|_| column.keys.is_some()), numbers))
    };
    let threaded = rows * arrays.len() > 32 * TILE;
    let converted: Result<Vec<_>> = match threaded {
        true => columns.into_par_iter().map(convert).collect(),
        false => columns.into_iter().map(convert).collect(),
    };
    let mut numeric: Vec<(usize, Float64Array)> = Vec::new();
    for (column, keys, numbers) in converted? {
        keys.map_or(Ok(()), |keys| table.append_keys(column, keys))?;
        numeric.extend(numbers.map(|numbers| (column, numbers)));
    }

    let (stride, tile_rows) = (table.stride.max(1), (TILE / table.stride.max(1)).max(8));
    let fill = |(index, tile): (usize, &mut [f64])| {
        let (start, length) = (index * tile_rows, tile.len() / stride);
        // Four columns at a time fill half a cache line of each row.
        let (fours, rest) = numeric.as_chunks::<4>();
        for (four, slot) in fours.iter().zip((0..).step_by(4)) {
            let four = four.each_ref().map(|(_, array)| &array.values()[start..][..length]);
            for (offset, row) in (0..length).zip(tile.chunks_exact_mut(stride)) {
                row[slot..slot + 4].copy_from_slice(&four.map(|values| values[offset]));
            }
        }
        for ((_, array), slot) in rest.iter().zip(4 * fours.len()..) {
            tile.chunks_exact_mut(stride)
                .zip(&array.values()[start..])
                .for_each(|(row, &value)| row[slot] = value);
        }
        for (slot, (_, array)) in numeric.iter().enumerate() {
            if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
                let absent = (0..length).filter(|offset| nulls.is_null(start + offset));
                absent.for_each(|offset| tile[offset * stride + slot] = f64::NAN);
            }
        }
        let too_large = |any, value: &f64| any | (value.abs() > LARGEST_VALUE);
        !fearless_simd::dispatch!(fearless_simd::Level::new(), _ => tile.iter().fold(false, too_large))
    };
    if table.numbers.len() < (first_row + rows) * table.stride {
        table.numbers.resize((first_row + rows) * table.stride, 0.0);
    }
    let fresh = &mut table.numbers[first_row * table.stride..][..rows * table.stride];
    let in_range = match threaded {
        true => fresh.par_chunks_mut(tile_rows * stride).enumerate().map(fill).reduce(|| true, |a, b| a && b),
        false => fresh.chunks_mut(tile_rows * stride).enumerate().map(fill).fold(true, |a, b| a & b),
    };
    for (at, value) in fresh
        .iter_mut()
        .enumerate()
        .take_while(|_| !in_range)
        .filter(|(_, value)| value.abs() > LARGEST_VALUE)
    {
        let errors = &mut table.columns[numeric[at % stride].0].parse_errors;
        *value =
            errors.judge(first_row + at / stride, &format!("{value:e}"), super::Cell::Number(*value), true);
    }
    table.origins.push(Origin { row: first_row, file: 0, line: first_line + first_row });
    table.rows += rows;
    Ok(())
}

fn keys(array: &ArrayRef) -> std::result::Result<Keys, ArrowError> {
    fn interned<'a>(cells: impl Iterator<Item = Option<&'a str>>) -> Keys {
        let mut interner = Interner::default();
        for cell in cells.map(Option::unwrap_or_default) {
            let Ok(()) =
                interner.push::<std::convert::Infallible>(cell.as_bytes(), |_| Ok(Cow::Borrowed(cell)));
        }
        Keys::Text(interner.text)
    }
    Ok(match array.data_type() {
        DataType::Utf8 => interned(array.as_string::<i32>().iter()),
        DataType::LargeUtf8 => interned(array.as_string::<i64>().iter()),
        DataType::Utf8View => interned(array.as_string_view().iter()),
        DataType::Dictionary(_, values)
            if !array.as_any_dictionary().values().is_empty() && holds_text(values) =>
        {
            let dictionary = array.as_any_dictionary();
            let (values, mut text) = (keys(dictionary.values())?, Text::default());
            // Only the values that are used become entries. The last stands for null.
            let mut codes = vec![u32::MAX; values.len() + 1];
            for (row, key) in dictionary.normalized_keys().into_iter().enumerate() {
                let key = if array.is_null(row) { values.len() } else { key };
                if codes[key] == u32::MAX {
                    codes[key] =
                        text.add_entry(&if key < values.len() { values.get(key) } else { "".into() });
                }
                text.codes.push(codes[key]);
            }
            Keys::Text(text)
        }
        DataType::Dictionary(_, values) => keys(&cast(array, values)?)?,
        kind if Whole::holds(kind) => whole(array, kind)?,
        kind if kind.is_floating() => {
            let floats = cast(array, &DataType::Float64)?;
            let bits =
                floats.as_primitive::<Float64Type>().iter().map(|value| value.unwrap_or(f64::NAN).to_bits());
            let groups = super::Groups::of(bits);
            let spell = |&row: &u32| match (kind, floats.as_primitive::<Float64Type>().value(row as usize)) {
                (_, value) if value.is_nan() || floats.is_null(row as usize) => String::new(),
                (DataType::Float32, value) => (value as f32).to_string(),
                (_, value) => value.to_string(),
            };
            let mut text = Text::from_cells(groups.first_rows.iter().map(spell));
            (text.codes, text.numeric) = (groups.of_row, true);
            Keys::Text(text)
        }
        DataType::FixedSizeBinary(16) => {
            let spell = |bytes: Option<&[u8]>| Some(uuid::Uuid::from_slice(bytes?).ok()?.to_string());
            keys(
                &(Arc::new(array.as_fixed_size_binary().iter().map(spell).collect::<StringArray>())
                    as ArrayRef),
            )?
        }
        _ => {
            // Bytes that are text read as text, and anything else as Arrow shows it.
            let as_text = cast(array, &DataType::Utf8)
                .ok()
                .filter(|text| text.null_count() == array.logical_null_count());
            let shown = || {
                let formatter = ArrayFormatter::try_new(array, &FormatOptions::default())?;
                let cells = (0..array.len()).map(|row| formatter.value(row).try_to_string());
                Ok(Keys::Text(Text::from_cells(cells.collect::<std::result::Result<Vec<_>, _>>()?)))
            };
            as_text.map_or_else(shown, |text| keys(&text))?
        }
    })
}

fn whole(array: &ArrayRef, kind: &DataType) -> std::result::Result<Keys, ArrowError> {
    let integers = cast(array, &DataType::Int64)?;
    let integers = integers.as_primitive::<Int64Type>();
    let values = match integers.null_count() {
        0 => integers.values().to_vec(),
        _ => integers.iter().map(|value| value.unwrap_or(Whole::MISSING)).collect(),
    };
    Ok(Keys::Whole(Whole { values, kind: kind.clone() }))
}
