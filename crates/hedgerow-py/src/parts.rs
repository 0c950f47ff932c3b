//! `combine` on one part of a table, for Spark. Evidence travels as columns, with a row for each sum that is not 0.

use crate::bridge::{Keywords, options, run};
use crate::combine::Combined;
use crate::frames::input;
use hedgerow::internal::Evidence;
use hedgerow_jobs::combine as job;
use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;

/// The kind of times, the pool, the time, the place among its sums, and the sum.
const COLUMNS: usize = 5;

#[pyfunction]
pub fn evidence<'py>(
    py: Python<'py>,
    table: Bound<PyAny>,
    keywords: Keywords,
) -> PyResult<Bound<'py, PyArray2<i64>>> {
    let (input, options) = (input(&table, "the frame")?, options::<job::Options>(keywords)?);
    let (evidence, clock) =
        run(py, &options.common, true, |monitor| job::evidence(input, &options, monitor))?;
    let mut rows = Vec::new();
    for Evidence { level, time, sums } in evidence {
        let (clock, pool) = (clock.map_or(0, |clock| clock as i64), level.unwrap_or(0.0).to_bits() as i64);
        rows.extend(
            (0..)
                .zip(sums)
                .filter(|(_, sum)| *sum != 0.0)
                .flat_map(|(at, sum)| [clock, pool, time, at, sum as i64]),
        );
    }
    let count = rows.len() / COLUMNS;
    rows.into_pyarray(py).reshape([count, COLUMNS])
}

/// `rows` are those of [`evidence`], summed over all parts and sorted.
#[pyfunction]
pub fn combine_part(
    py: Python,
    table: Bound<PyAny>,
    rows: PyReadonlyArray2<i64>,
    keywords: Keywords,
) -> PyResult<Combined> {
    let (input, options) = (input(&table, "the frame")?, options::<job::Options>(keywords)?);
    let one = |rows: &[[i64; COLUMNS]]| {
        let [_, pool, time, last, _] = rows[rows.len() - 1];
        let mut sums = vec![0.0; last as usize + 1];
        rows.iter().for_each(|&[.., at, sum]| sums[at as usize] = sum as f64);
        Evidence { level: (pool != 0).then(|| f64::from_bits(pool as u64)), time, sums }
    };
    let evidence: Vec<_> =
        rows.as_slice()?.as_chunks().0.chunk_by(|a, b| a[..3] == b[..3]).map(one).collect();
    let common = options.common.clone();
    let combined = run(py, &common, true, |monitor| job::run_part(input, options, &evidence, monitor))?;
    Ok(Combined(combined, common))
}
