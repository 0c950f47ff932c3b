//! `combine` on one part of a table, for Spark. Evidence travels as columns, with a row for each sum that is not 0.

use crate::bridge::run;
use crate::combine::{Combined, options};
use crate::frames::input;
use crate::keywords::Keywords;
use hedgerow::Clock;
use hedgerow::combine::part::{Evidence, Key, PoolKind};
use hedgerow_jobs::combine as job;
use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;

/// Whether times are decimal, the pool's kind and level, the time, the place among its sums, and the sum.
const COLUMNS: usize = 6;

/// `whole` has the pass; the rows that the passes before returned, summed over all parts and sorted; and the models of
/// a long table.
#[pyfunction]
pub fn combine_part<'py>(
    py: Python<'py>,
    table: Bound<PyAny>,
    whole: (u8, PyReadonlyArray2<i64>, Vec<String>),
    keywords: Keywords,
) -> PyResult<(Combined, Bound<'py, PyArray2<i64>>)> {
    let (input, (options, custom)) = (input(&table, "the frame")?, options(keywords)?);
    let (step, told, models) = whole;
    let one = |rows: &[[i64; COLUMNS]]| {
        let [_, kind, level, time, last, _] = rows[rows.len() - 1];
        let mut sums = vec![0.0; last as usize + 1];
        rows.iter().for_each(|&[.., at, sum]| sums[at as usize] = sum as f64);
        Evidence {
            key: Key {
                kind: PoolKind::ALL[kind as usize],
                level: (level != 0).then(|| f64::from_bits(level as u64)),
            },
            time,
            sums,
        }
    };
    let told: Vec<_> = told.as_slice()?.as_chunks().0.chunk_by(|a, b| a[..4] == b[..4]).map(one).collect();
    let common = options.common.clone();
    let (combined, evidence, clock) = run(py, &common, !custom.is_used(), |monitor| {
        job::run_part(input, options, models, (step, &told), monitor)
    })?;
    let mut rows = Vec::new();
    for Evidence { key, time, sums } in evidence {
        let (clock, level) =
            (i64::from(clock == Some(Clock::Decimal)), key.level.unwrap_or(0.0).to_bits() as i64);
        let sums = (0..).zip(sums).filter(|(_, sum)| *sum != 0.0);
        rows.extend(sums.flat_map(|(at, sum)| [clock, key.kind as i64, level, time, at, sum as i64]));
    }
    let count = rows.len() / COLUMNS;
    Ok((Combined(combined, common, custom), rows.into_pyarray(py).reshape([count, COLUMNS])?))
}
