//! A learner that is written in Python, for `simulate`.

use crate::bridge::call_back;
use hedgerow::Result;
use hedgerow::arena::Player;
use hedgerow::concept::Learner;
use hedgerow_jobs::simulate::Entrant;
use numpy::{AllowTypeChange, PyArray1, PyArrayLike1};
use pyo3::prelude::*;

/// A function that gives the learner for the next run.
pub struct Factory(pub Py<PyAny>);

/// The learner, and its latest weights.
struct Own(Py<PyAny>, Vec<f64>);

impl Factory {
    fn next(&self) -> Box<Own> {
        Box::new(Own(call_back(|py| self.0.call0(py)), Vec::new()))
    }
}

impl Entrant for Factory {
    fn player(&self) -> Box<dyn Player> {
        self.next()
    }

    fn learner(&self) -> Box<dyn Learner> {
        self.next()
    }
}

impl Player for Own {
    fn allocation(&mut self) -> &[f64] {
        // It is asked once a round, so that one that draws at random does not draw twice.
        if self.1.is_empty() {
            self.1 = call_back(|py| {
                let weights = self.0.bind(py).call_method0("weights")?;
                Ok(weights.extract::<PyArrayLike1<f64, AllowTypeChange>>()?.as_array().to_vec())
            });
        }
        &self.1
    }

    fn learn(&mut self, losses: &[f64]) -> Result<()> {
        self.1.clear();
        call_back(|py| self.0.call_method1(py, "update", (PyArray1::from_slice(py, losses),)).map(drop));
        Ok(())
    }
}

impl Learner for Own {
    fn predict(&mut self, point: &u64) -> Result<f64> {
        Ok(call_back(|py| self.0.call_method1(py, "predict", (point,))?.extract(py)))
    }

    fn update(&mut self, point: &u64, label: bool) -> Result<()> {
        call_back(|py| self.0.call_method1(py, "update", (point, label)).map(drop));
        Ok(())
    }
}
