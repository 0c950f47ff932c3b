//! Hedging one round at a time.

use super::common::{Reduced, by_name, known_name, names, reduced, refuse};
use crate::bridge::{raise, run};
use crate::keywords::options;
use hedgerow::allocate::{self, HedgeSettings};
use hedgerow_jobs::Common;
use numpy::{
    AllowTypeChange, PyArray1, PyArray2, PyArrayLike1, PyArrayLike2, PyArrayMethods, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;

/// Splits a stake among actions, given by their names or their number.
///
/// Args:
///     actions: Their names, or their number.
///     rule, tuning, learning_rate, range, gains: As in `hedge`.
///
/// >>> hedge = Hedge(["north", "south"], tuning="rwm:0.5")
/// >>> hedge.update({"north": 0, "south": 1})
/// 0.5
/// >>> round(hedge.weights["north"], 3), hedge.regret <= hedge.bound
/// (0.667, True)
#[pyclass(module = "hedgerow")]
pub struct Hedge(allocate::Hedge);

#[pymethods]
impl Hedge {
    #[new]
    #[pyo3(signature = (actions, **options), text_signature = "(actions, *, rule=None, tuning=None, learning_rate=None, range=None, gains=False)")]
    fn new(actions: &Bound<PyAny>, options: Option<&Bound<PyDict>>) -> PyResult<Self> {
        let settings = self::options::<hedgerow_jobs::hedge::LearningOptions>(options)?
            .settings(HedgeSettings::default())
            .map_err(raise)?;
        allocate::Hedge::new(names(actions)?, settings).map(Self).map_err(raise)
    }

    /// Plays one round, given each action's loss or gain by name or in order. Returns that of the allocation.
    fn update(&mut self, losses: &Bound<PyAny>) -> PyResult<f64> {
        let values = if losses.is_instance_of::<PyDict>() || losses.hasattr("keys")? {
            let named = |name: &String| {
                losses
                    .get_item(name)
                    .or_else(|_| refuse(format!("{name:?} has no value; every action needs one")))?
                    .extract()
            };
            let values = self.0.actions().iter().map(named).collect::<PyResult<Vec<f64>>>()?;
            if losses.len()? > values.len() {
                return refuse(format!(
                    "there are more values than the {} actions; give one for each",
                    values.len()
                ));
            }
            values
        } else {
            losses.extract::<PyArrayLike1<f64, AllowTypeChange>>()?.as_array().to_vec()
        };
        self.0.update(&values).map_err(raise)
    }

    /// Plays a round for each row of `losses`. With `weights`, it returns the allocation that each round played.
    #[pyo3(signature = (losses, weights=false))]
    fn play<'py>(
        &mut self,
        py: Python<'py>,
        losses: PyArrayLike2<'py, f64, AllowTypeChange>,
        weights: bool,
    ) -> PyResult<Option<Bound<'py, PyArray2<f64>>>> {
        let (shape, view) = ([losses.shape()[0], losses.shape()[1]], losses.as_array());
        if shape[1] != self.0.actions().len() {
            return refuse(format!(
                "each round needs {} values, one for each action, not {}",
                self.0.actions().len(),
                shape[1]
            ));
        }
        let rows = view.as_standard_layout();
        let (values, mut played) =
            (rows.as_slice().unwrap_or_default(), Vec::with_capacity(if weights { rows.len() } else { 0 }));
        // It plays on a copy, so that an error or Ctrl-C leaves it as it was.
        let mut hedge = self.0.clone();
        run(py, &Common::default(), values.len() < 3_000_000, |monitor| {
            Ok(hedge.play(values, weights.then_some(&mut played), monitor)?)
        })?;
        self.0 = hedge;
        weights.then(|| PyArray1::from_vec(py, played).reshape(shape)).transpose()
    }

    /// Adds an action. It takes over the record of the heaviest one, and so starts with as much weight. From then on
    /// there is no bound.
    fn add(&mut self, action: &Bound<PyAny>) -> PyResult<()> {
        self.0.add(&action.to_string()).map_err(raise)
    }

    /// Drops an action. Regret is then against the best of the others, and there is no bound.
    fn retire(&mut self, action: &Bound<PyAny>) -> PyResult<()> {
        self.0.retire(&known_name(self.0.actions(), action)).map_err(raise)
    }

    /// Draws an action from the next allocation. The draw depends only on the seed and the round.
    #[pyo3(signature = (seed=0))]
    fn sample(&self, seed: u64) -> String {
        let round = self.0.record().rounds;
        let action = allocate::draw(self.0.weights(), seed, round);
        self.0.actions()[action].clone()
    }

    /// The next round's allocation.
    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        by_name(py, self.0.actions().iter().zip(self.0.weights().iter().copied()))
    }

    /// The total loss of the allocations. A gain counts as a negative loss.
    #[getter]
    fn loss(&self) -> f64 {
        self.0.record().loss
    }

    /// The best action's total loss.
    #[getter]
    fn best_loss(&self) -> f64 {
        self.0.record().best_loss
    }

    /// `loss - best_loss`
    #[getter]
    fn regret(&self) -> f64 {
        self.0.record().regret
    }

    /// The most regret that theory allows, or None where no theorem applies.
    #[getter]
    fn bound(&self) -> Option<f64> {
        self.0.record().bound
    }

    /// Writes a state file, atomically and durably.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(raise)
    }

    /// Reads a state file.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        allocate::Hedge::load(path).map(Self).map_err(raise)
    }

    /// Reads the contents of a state file.
    #[staticmethod]
    fn from_bytes(state: &[u8]) -> PyResult<Self> {
        allocate::Hedge::from_bytes(state).map(Self).map_err(raise)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        reduced(py.get_type::<Self>(), &self.0.to_bytes())
    }

    fn __repr__(&self) -> String {
        let (settings, record) = (self.0.settings(), self.0.record());
        format!(
            "<Hedge: {} actions, rule {}, tuning {}, {} rounds>",
            self.0.actions().len(),
            settings.rule,
            settings.tuning,
            record.rounds
        )
    }
}
