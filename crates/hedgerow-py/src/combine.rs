//! `combine` on tables.

use crate::bridge::{json, run};
use crate::custom::Custom;
use crate::frames::input;
use crate::keywords::Keywords;
use clap::ValueEnum;
use hedgerow::combine::state::CombinerState;
use hedgerow_jobs::combine::{self as job, Columns};
use hedgerow_jobs::spelling::for_python;
use hedgerow_jobs::{Common, Input};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pyclass(frozen, module = "hedgerow._native")]
pub struct Combined(
    pub job::Combined,
    pub Common,
    #[allow(dead_code, reason = "it is kept alive")] pub Custom,
);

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

pub fn options(keywords: Keywords) -> PyResult<(job::Options, Custom)> {
    let (mut options, custom) = Custom::split::<job::Options>(keywords)?;
    custom.apply(&mut options.learning, &mut options.common);
    Ok((options, custom))
}

type Tables<'py> = (Vec<Bound<'py, PyAny>>, Option<Bound<'py, PyAny>>);

fn inputs((tables, outcomes): Tables, name: &str) -> PyResult<(Vec<Input>, Option<Input>)> {
    let inputs = tables.iter().map(|table| input(table, name)).collect::<PyResult<_>>()?;
    Ok((inputs, outcomes.map(|table| input(&table, "the outcomes")).transpose()?))
}

#[pyfunction]
pub fn combine(py: Python, tables: Tables, keywords: Keywords) -> PyResult<Combined> {
    let ((inputs, outcomes), (options, custom)) = (inputs(tables, "the frame")?, options(keywords)?);
    let common = options.common.clone();
    let (combined, ()) =
        run(py, &common, false, |monitor| job::run(&inputs, outcomes, options, monitor, |_| Ok(())))?;
    Ok(Combined(combined, common, custom))
}

/// What that run learns, in the state format.
#[pyfunction]
pub fn learned(py: Python, tables: Tables, keywords: Keywords) -> PyResult<Vec<u8>> {
    let ((inputs, outcomes), (options, _custom)) = (inputs(tables, "the frame")?, options(keywords)?);
    let common = options.common.clone();
    run(py, &common, false, |monitor| Ok(job::learn(&inputs, outcomes, options, monitor)?.to_bytes()))
}

#[pyfunction]
pub fn predict(py: Python, tables: Tables, state: &[u8], keywords: Keywords) -> PyResult<Combined> {
    let ((inputs, _), (options, custom)) = (inputs(tables, "the future")?, options(keywords)?);
    let common = options.common.clone();
    let combined = run(py, &common, false, |monitor| {
        job::predict(
            &inputs,
            CombinerState::from_bytes_with(state, options.learning.custom())?,
            options,
            monitor,
        )
    })?;
    Ok(Combined(combined, common, custom))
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
            .map(|own| own.iter().map(|text| for_python(text)).collect())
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
        Ok((json(&summary)?, for_python(&summary.to_string())))
    }

    fn report(&self, py: Python) -> PyResult<String> {
        run(py, &self.1, false, |monitor| Ok(self.0.report(monitor)?.to_json()))
    }

    fn state(&self) -> Option<Vec<u8>> {
        self.0.state().map(CombinerState::to_bytes)
    }
}
