//! A column as Arrow gave it, kept so that Parquet gets its values and type back.

use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};

#[derive(Clone, Debug)]
pub(crate) struct Typed {
    pub(super) field: FieldRef,
    pub(super) chunks: Vec<ArrayRef>,
}

impl Typed {
    /// `None` where the table's own numbers or keys already have the type.
    pub(super) fn new(field: &FieldRef, as_key: bool) -> Option<Self> {
        let is_kept = match field.data_type() {
            DataType::Float64 => !as_key,
            DataType::Utf8 => as_key,
            kind => as_key && super::keys::Whole::holds(kind),
        };
        (!is_kept || field.extension_type_name().is_some())
            .then(|| Self { field: field.clone(), chunks: Vec::new() })
    }

    pub(super) fn len(&self) -> usize {
        self.chunks.iter().map(Array::len).sum()
    }

    /// The chunks as one array.
    pub(super) fn joined(&self) -> Result<ArrayRef, ArrowError> {
        match &self.chunks[..] {
            [] => Ok(arrow_array::new_empty_array(self.field.data_type())),
            chunks => arrow_select::concat::concat(&chunks.iter().map(AsRef::as_ref).collect::<Vec<_>>()),
        }
    }

    pub(super) fn retained(self, kept: &[u32]) -> Option<Self> {
        let array = pick(&self.joined().ok()?, kept.iter().copied()).ok()?;
        Some(Self { chunks: vec![array], ..self })
    }

    pub(super) fn named(&self, name: &str) -> Field {
        Field::clone(&self.field).with_name(name)
    }
}

pub(super) fn pick(array: &ArrayRef, rows: impl Iterator<Item = u32>) -> Result<ArrayRef, ArrowError> {
    arrow_select::take::take(array, &UInt32Array::from_iter_values(rows), None)
}
