//! Writes Parquet, a column on each thread.

use super::sheet::{Cells, Sheet};
use crate::table::keys::{Keys, Text};
use crate::table::typed::pick;
use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema};
use hedgerow::Monitor;
use rayon::prelude::*;
use std::io::{self, Write};
use std::sync::Arc;

const CELLS_IN_A_ROW_GROUP: usize = 1 << 19;

impl Sheet<'_> {
    pub(super) fn write_parquet(&self, out: &mut (dyn Write + Send), monitor: &Monitor) -> io::Result<()> {
        use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowLeafColumn, ArrowWriter, compute_leaves};
        use parquet::file::properties::{EnabledStatistics, WriterProperties};
        // Parquet has dates only in days. Without this, one in milliseconds would be written as a bare number.
        let has_date64 = self.columns.iter().any(|(_, cells)| {
            matches!(cells, Cells::Keys(keys) if matches!(&**keys, Keys::Whole(whole) if whole.kind == DataType::Date64))
        });
        let mut properties = WriterProperties::builder()
            .set_coerce_types(has_date64)
            .set_compression(parquet::basic::Compression::SNAPPY);
        for (name, _) in self.columns.iter().filter(|(_, cells)| matches!(cells, Cells::Numbers(_))) {
            // Forecasts neither repeat nor pack.
            properties = (properties.set_column_dictionary_enabled(name.as_str().into(), false))
                .set_column_statistics_enabled(name.as_str().into(), EnabledStatistics::None)
                .set_column_compression(name.as_str().into(), parquet::basic::Compression::UNCOMPRESSED);
        }
        let mut types: Vec<_> = self.columns.iter().map(|(_, cells)| Stored::of(cells)).collect();
        for &(column, typed) in &self.typed {
            types[column] = Stored::Typed(
                typed.named(&self.columns[column].0),
                typed.joined().map_err(io::Error::other)?,
            );
        }
        let batch = |rows: std::ops::Range<usize>| {
            let array = |((name, cells), stored): (&(String, Cells), &Stored)| {
                let array = self.array(cells, stored, rows.clone())?;
                Ok(match stored {
                    Stored::Typed(field, _) => (field.clone(), array),
                    _ => (Field::new(name, array.data_type().clone(), true), array),
                })
            };
            let (fields, arrays): (Vec<_>, Vec<_>) =
                self.columns.par_iter().zip(&types).map(array).collect::<io::Result<_>>()?;
            RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays).map_err(io::Error::other)
        };
        let unwrapped = |error| match error {
            parquet::errors::ParquetError::External(inner) => {
                inner.downcast().map_or_else(io::Error::other, |error| *error)
            }
            other => io::Error::other(other),
        };
        let schema = batch(0..0)?.schema();
        let writer = ArrowWriter::try_new(out, schema.clone(), Some(properties.build()))
            .and_then(ArrowWriter::into_serialized_writer);
        let (mut writer, factory) = writer.map_err(unwrapped)?;
        let group_rows = CELLS_IN_A_ROW_GROUP.div_ceil(self.columns.len().clamp(1, 32));
        for (index, first) in (0..self.rows).step_by(group_rows).enumerate() {
            let batch = batch(first..self.rows.min(first + group_rows))?;
            let encode = |(leaf, mut writer): (&ArrowLeafColumn, ArrowColumnWriter)| {
                writer.write(leaf)?;
                writer.close()
            };
            let mut write_group = || {
                let mut leaves = Vec::new();
                for (field, array) in schema.fields().iter().zip(batch.columns()) {
                    leaves.extend(compute_leaves(field, array)?);
                }
                let writers = factory.create_column_writers(index)?;
                let chunks: parquet::errors::Result<Vec<_>> =
                    leaves.par_iter().zip(writers).map(encode).collect();
                let mut group = writer.next_row_group()?;
                chunks?.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
                group.close()
            };
            write_group().map_err(unwrapped)?;
            monitor.advance(group_rows as u64);
            monitor.check().map_err(io::Error::other)?;
        }
        writer.close().map(drop).map_err(unwrapped)
    }

    fn array(&self, cells: &Cells, stored: &Stored, rows: std::ops::Range<usize>) -> io::Result<ArrayRef> {
        let sources = rows.clone().map(|row| self.source_row(row));
        if let Stored::Typed(field, array) = stored {
            let picked = pick(array, sources.map(|row| row as u32));
            return picked
                .and_then(|array| arrow_cast::cast(&array, field.data_type()))
                .map_err(io::Error::other);
        }
        let text = match cells {
            Cells::Numbers(number) => {
                let values: Vec<_> = rows.map(number).collect();
                let gaps = values.iter().any(|value| value.is_nan());
                let present = gaps.then(|| values.iter().map(|value| !value.is_nan()).collect());
                return Ok(Arc::new(Float64Array::new(values.into(), present)));
            }
            Cells::Keys(keys) => match &**keys {
                Keys::Whole(whole) => return whole.to_array(sources).map_err(io::Error::other),
                Keys::Text(text) => text,
            },
        };
        let codes = sources.map(|row| text.codes[row] as usize);
        Ok(match stored {
            Stored::Integers(values) => Arc::new(codes.map(|code| values[code]).collect::<Int64Array>()),
            Stored::Floats(values) => Arc::new(codes.map(|code| values[code]).collect::<Float64Array>()),
            Stored::AsItIs | Stored::Typed(..) => Arc::new(
                codes
                    .map(|code| Some(text.entry(code)).filter(|entry| !entry.is_empty()))
                    .collect::<StringArray>(),
            ),
        })
    }
}

/// The type that a column gets in Parquet, with its entries in that type.
enum Stored {
    Integers(Vec<Option<i64>>),
    Floats(Vec<Option<f64>>),
    Typed(Field, ArrayRef),
    AsItIs,
}

impl Stored {
    fn of(cells: &Cells) -> Self {
        /// Only spellings that a number gives back, so that `06` stays text.
        fn exact<T: std::str::FromStr + ToString>(text: &Text) -> Option<Vec<Option<T>>> {
            let same = |entry: &str| {
                entry.parse().ok().filter(|value: &T| value.to_string() == entry.trim_end_matches(".0"))
            };
            text.entries()
                .map(|entry| if entry.is_empty() { Some(None) } else { same(entry).map(Some) })
                .collect()
        }
        match cells {
            Cells::Keys(keys) => match &**keys {
                Keys::Text(text) if text.numeric => exact(text)
                    .map(Self::Integers)
                    .or_else(|| exact(text).map(Self::Floats))
                    .unwrap_or(Self::AsItIs),
                _ => Self::AsItIs,
            },
            Cells::Numbers(_) => Self::AsItIs,
        }
    }
}
