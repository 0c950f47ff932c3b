//! `combine` on tables.

use crate::bridge::{Keywords, json, options, run};
use crate::frames::input;
use crate::jobs::Page;
use clap::ValueEnum;
use hedgerow_jobs::Common;
use hedgerow_jobs::combine::{self as job, Columns};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pyclass(frozen, module = "hedgerow._native")]
pub struct Combined(pub job::Combined, pub Common);

/// The keys by name, with their text if the input was a file; the input row of each row; and the numbers by name.
type Table<'py> =
    (Vec<(String, Vec<String>)>, Bound<'py, PyArray1<u32>>, Vec<(String, Bound<'py, PyArray1<f64>>)>);

fn table(py: Python<'_>, Columns { keys, rows, numbers }: Columns) -> Table<'_> {
    (
        keys,
        rows.into_pyarray(py),
        numbers.into_iter().map(|(name, values)| (name, values.into_pyarray(py))).collect(),
    )
}

#[pyfunction]
pub fn combine(
    py: Python,
    tables: Vec<Bound<PyAny>>,
    outcomes: Option<Bound<PyAny>>,
    keywords: Keywords,
) -> PyResult<Combined> {
    let inputs = tables.iter().map(|table| input(table, "the frame")).collect::<PyResult<Vec<_>>>()?;
    let (outcomes, options) = (
        outcomes.map(|table| input(&table, "the outcomes")).transpose()?,
        options::<job::Options>(keywords)?,
    );
    let common = options.common.clone();
    let (combined, ()) =
        run(py, &common, false, |monitor| job::run(&inputs, outcomes, options, monitor, |_| Ok(())))?;
    Ok(Combined(combined, common))
}

#[pymethods]
impl Combined {
    fn is_wide(&self) -> bool {
        self.0.is_wide()
    }

    fn result_names(&self) -> Vec<String> {
        self.0.result_names()
    }

    fn warnings(&self, py: Python) -> PyResult<Vec<String>> {
        run(py, &self.1, false, |monitor| self.0.warnings(monitor))
    }

    fn scores<'py>(&self, py: Python<'py>, by: Vec<String>) -> PyResult<Table<'py>> {
        let unknown =
            |_| PyValueError::new_err("by must be \"series\", \"horizon\", a list of both, or \"all\"");
        let by: Vec<_> =
            by.iter().map(|key| ValueEnum::from_str(key, true).map_err(unknown)).collect::<PyResult<_>>()?;
        Ok(table(py, run(py, &self.1, false, |monitor| self.0.scores(&by, monitor))?))
    }

    fn forecasts<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        Ok(table(py, run(py, &self.1, true, |_| Ok(self.0.forecasts()))?))
    }

    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        Ok(table(py, run(py, &self.1, false, |monitor| self.0.weights(monitor))?))
    }

    fn summary(&self, py: Python) -> PyResult<(String, String)> {
        let summary = run(py, &self.1, false, |monitor| self.0.summary(true, monitor))?;
        Ok((json(&summary)?, summary.to_string()))
    }

    fn report(&self, py: Python) -> PyResult<Page> {
        run(py, &self.1, false, |monitor| self.0.report(monitor)).map(Page)
    }
}
