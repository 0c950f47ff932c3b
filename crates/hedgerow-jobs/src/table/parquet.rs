//! Reads Parquet files, a row group at a time, with its columns shared among threads.

use super::arrow;
use super::frame::{Table, Want};
use super::limits::{TOO_PACKED, check_shape, may_unpack};
use crate::error::refuse;
use crate::{Error, Result};
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use bytes::Bytes;
use hedgerow::Monitor;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use rayon::prelude::*;
use std::sync::Arc;

/// Where the bytes are. Each thread opens a file for itself, since handles that are cloned share a position.
pub(super) enum Store {
    File(std::path::PathBuf),
    Memory(Bytes),
}

/// Compiles `$body` for each kind of store.
macro_rules! with_reader {
    ($store:expr, $reader:ident => $body:expr) => {
        match $store {
            Store::File(path) => std::fs::File::open(path).map_err(Into::into).and_then(|$reader| $body),
            Store::Memory(bytes) => Ok(bytes.clone()).and_then(|$reader| $body),
        }
    };
}

pub(super) struct ParquetFile {
    store: Store,
    metadata: ArrowReaderMetadata,
    /// The types as the file gives them.
    pub stored: SchemaRef,
    rows: usize,
}

fn damaged(name: &str, error: impl std::fmt::Display) -> Error {
    Error::Input(format!("{name}: the Parquet file cannot be read ({error}); write it again"))
}

impl ParquetFile {
    pub fn open(name: &str, size: u64, store: Store) -> Result<Self> {
        let size = if let Store::Memory(bytes) = &store { bytes.len() as u64 } else { size };
        let plain =
            with_reader!(&store, reader => ArrowReaderMetadata::load(&reader, ArrowReaderOptions::new()))
                .map_err(|error| damaged(name, error))?;
        let groups = plain.metadata().row_groups().iter();
        let total = |(rows, bytes): (u64, u64), group: &parquet::file::metadata::RowGroupMetaData| {
            let unpacked = group.columns().iter().map(|column| column.uncompressed_size() as u64);
            (rows.saturating_add(group.num_rows() as u64), unpacked.fold(bytes, u64::saturating_add))
        };
        let ((rows, unpacked), fields) = (groups.fold((0, 0), total), plain.schema().fields());
        check_shape(name, rows as usize, fields.len())?;
        // As text, a cell would take two bytes at the least.
        if !may_unpack(size, unpacked.max(2 * rows * fields.len() as u64)) {
            refuse!("{name}: {TOO_PACKED}");
        }
        let is_int96 = |field: &Field| {
            let mut columns = plain.parquet_schema().columns().iter();
            columns.any(|column| {
                column.physical_type() == parquet::basic::Type::INT96 && column.name() == field.name()
            })
        };
        // Text is stored as a dictionary, and reading it as one spares a lookup for each row.
        let field = |field: &Arc<Field>| match field.data_type() {
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
                Field::new_dictionary(field.name(), DataType::Int32, DataType::Utf8, field.is_nullable())
            }
            // Spark's old timestamps reach beyond what nanoseconds can count.
            DataType::Timestamp(TimeUnit::Nanosecond, zone) if is_int96(field) => {
                Field::clone(field).with_data_type(DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))
            }
            _ => Field::clone(field),
        };
        let schema = Schema::new_with_metadata(
            fields.iter().map(field).collect::<Vec<_>>(),
            plain.schema().metadata().clone(),
        );
        let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
        let stored = plain.schema().clone();
        let metadata = ArrowReaderMetadata::try_new(plain.metadata().clone(), options).unwrap_or(plain);
        Ok(Self { store, metadata, stored, rows: rows as usize })
    }

    pub fn schema(&self) -> &SchemaRef {
        self.metadata.schema()
    }

    pub fn read(&self, table: &mut Table, wants: &[Want], monitor: &Monitor) -> Result<()> {
        let name = table.name();
        let wanted: Vec<_> = (0..wants.len()).filter(|&column| wants[column] != Want::Skip).collect();
        let threaded = self.rows * wanted.len() > 100_000;
        table.numbers = vec![0.0; self.rows * table.stride];
        for (index, group) in
            self.metadata.metadata().row_groups().iter().enumerate().filter(|(_, group)| group.num_rows() > 0)
        {
            let rows = group.num_rows() as usize;
            let decode = |columns: &[usize]| {
                let mask = ProjectionMask::roots(self.metadata.parquet_schema(), columns.iter().copied());
                let reader = with_reader!(&self.store, reader => {
                    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(reader, self.metadata.clone());
                    builder.with_row_groups(vec![index]).with_projection(mask).with_batch_size(rows).build()
                });
                let batch = reader
                    .map_err(|error| damaged(&name, error))?
                    .next()
                    .transpose()
                    .map_err(|error| damaged(&name, error))?;
                let batch = batch
                    .filter(|batch| batch.num_rows() == rows)
                    .ok_or_else(|| damaged(&name, "rows are missing"))?;
                Ok(batch.columns().to_vec())
            };
            let arrays = match threaded {
                true => wanted
                    .par_chunks(wanted.len().div_ceil(16))
                    .map(decode)
                    .collect::<Result<Vec<_>>>()?
                    .concat(),
                false => decode(&wanted)?,
            };
            arrow::append(table, (self.schema(), wants), &arrays, rows, 1)?;
            monitor.advance(group.compressed_size() as u64);
            monitor.check()?;
        }
        Ok(())
    }
}
