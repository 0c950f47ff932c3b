//! Tables from Python.

use crate::bridge::raise;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{ArrayRef, Float64Array, RecordBatch, RecordBatchReader, StringArray};
use hedgerow_jobs::{Error, Input};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyString};
use std::sync::Arc;

/// Takes a path, anything with an Arrow stream, or a dict of float arrays and lists of text. A table may come
/// with the number of its first columns that are levels of an index.
pub fn input(table: &Bound<PyAny>, name: &str) -> PyResult<Input> {
    let (table, indexes) = &table.extract::<(Bound<PyAny>, usize)>().unwrap_or_else(|_| (table.clone(), 0));
    let indexes = *indexes;
    let unreadable = |error| raise(Error::Input(format!("{name}: {error}")));
    if let Ok(columns) = table.cast::<PyDict>() {
        let column = |(name, values): (Bound<PyAny>, Bound<PyAny>)| {
            let array: ArrayRef = match values.extract::<PyReadonlyArray1<f64>>() {
                Ok(numbers) => Arc::new(Float64Array::from(numbers.as_array().to_vec())),
                Err(_) => Arc::new(StringArray::from(values.extract::<Vec<Option<String>>>()?)),
            };
            Ok((name.to_string(), array))
        };
        let batch = RecordBatch::try_from_iter(columns.iter().map(column).collect::<PyResult<Vec<_>>>()?)
            .map_err(unreadable)?;
        return Ok(Input::Frame { name: name.into(), schema: batch.schema(), batches: vec![batch], indexes });
    }
    if !table.hasattr("__arrow_c_stream__")? {
        return table.extract().map(Input::Path);
    }
    let capsule = table.call_method0("__arrow_c_stream__")?;
    let stream = capsule
        .cast::<PyCapsule>()?
        .pointer_checked(Some(c"arrow_array_stream"))?
        .cast::<FFI_ArrowArrayStream>();
    // SAFETY: by Arrow's PyCapsule protocol, a capsule of this name holds a valid stream. It is moved out, and an
    // empty one is left for the capsule to drop.
    #[allow(unsafe_code)]
    let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr()) }.map_err(unreadable)?;
    Ok(Input::Frame {
        name: name.into(),
        schema: reader.schema(),
        batches: reader.collect::<Result<_, _>>().map_err(unreadable)?,
        indexes,
    })
}

/// For a column of `str` that mostly repeats the cell above: the first row of each run, and each row's run.
/// Converting only those rows is several times as quick as converting all.
#[pyfunction]
pub fn runs<'py>(cells: PyReadonlyArray1<'py, Py<PyAny>>) -> Option<[Bound<'py, PyArray1<u32>>; 2]> {
    let (py, cells) = (cells.py(), cells.as_array());
    let (mut firsts, mut of_row, mut latest) = (Vec::new(), Vec::with_capacity(cells.len()), None);
    for (cell, row) in cells.iter().zip(0..) {
        let text = Some(cell.bind(py).cast_exact::<PyString>().ok()?.to_str().ok()?);
        if std::mem::replace(&mut latest, text) != text {
            firsts.push(row);
        }
        if firsts.len() > 1000 + row as usize / 2 {
            return None;
        }
        of_row.push(firsts.len() as u32 - 1);
    }
    Some([firsts, of_row].map(|own| PyArray1::from_vec(py, own)))
}
