//! The bandit.

use super::common::{Reduced, by_name, known_name, names, reduced, refuse};
use crate::bridge::raise;
use hedgerow::allocate;
use numpy::{AllowTypeChange, PyArrayLike2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyType};
use std::path::PathBuf;

/// One draw: its `id`, the `arm` and its `index`, and the `probability` that the arm had.
#[pyclass(frozen, get_all, module = "hedgerow")]
pub struct Decision {
    id: u64,
    arm: Py<PyAny>,
    index: usize,
    probability: f64,
}

#[pymethods]
impl Decision {
    #[new]
    fn new(id: u64, arm: Py<PyAny>, index: usize, probability: f64) -> Self {
        Self { id, arm, index, probability }
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (u64, Py<PyAny>, usize, f64)) {
        (py.get_type::<Self>(), (self.id, self.arm.clone_ref(py), self.index, self.probability))
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!(
            "Decision(id={}, arm={}, probability={:?})",
            self.id,
            self.arm.bind(py).repr()?,
            self.probability
        ))
    }
}

/// Chooses among arms, given by their names or their number, and learns from the rewards of those chosen.
///
/// It needs no horizon, and each decision comes with the exact probability that it had. A reward that is late or never
/// comes makes no arm look better.
///
/// Args:
///     arms: Their names, or their number.
///     method: "auto" learns about as fast as Thompson sampling, and notices when rewards change. "exp3" learns more
///         slowly, and has a bound that holds against an adversary.
///     range: The least and the greatest reward.
///     experts: How many advisers there are. Each decision then needs their advice, and the method is EXP4.
///     seed: The seed of the draws.
///
/// >>> bandit = Bandit(["fast", "cheap"], range=(0, 100), seed=7)
/// >>> for _ in range(500):
/// ...     decision = bandit.choose()
/// ...     bandit.reward(decision.id, 90 if decision.arm == "fast" else 20)
/// >>> bandit.weights["fast"] > 0.9
/// True
#[pyclass(module = "hedgerow")]
pub struct Bandit {
    inner: allocate::Bandit,
    /// Arms that were only counted are given as numbers.
    counted: bool,
}

fn are_numbers(arms: &[String]) -> bool {
    arms.iter().enumerate().all(|(at, name)| name.parse() == Ok(at))
}

impl From<allocate::Bandit> for Bandit {
    fn from(inner: allocate::Bandit) -> Self {
        Self { counted: are_numbers(inner.arms()), inner }
    }
}

#[pymethods]
impl Bandit {
    #[new]
    #[pyo3(signature = (arms, *, method="auto", range=(0.0, 1.0), experts=None, seed=0))]
    fn new(
        arms: &Bound<PyAny>,
        method: &str,
        range: (f64, f64),
        experts: Option<usize>,
        seed: u64,
    ) -> PyResult<Self> {
        let arms = names(arms)?;
        let bandit = match (&*method.to_lowercase(), experts) {
            ("auto" | "exp3" | "exp4", Some(experts)) => {
                allocate::Bandit::with_experts(arms, experts, range, seed)
            }
            ("auto", None) => allocate::Bandit::new(arms, range, seed),
            ("exp3", None) => allocate::Bandit::exp3(arms, range, seed),
            _ => return refuse(format!("method= takes \"auto\" or \"exp3\", not {method:?}")),
        };
        bandit.map(Self::from).map_err(raise)
    }

    /// Draws an arm. For EXP4, `advice` has a row for each expert, with its probability for each arm.
    #[pyo3(signature = (advice=None))]
    fn choose(
        &mut self,
        py: Python,
        advice: Option<PyArrayLike2<f64, AllowTypeChange>>,
    ) -> PyResult<Decision> {
        let decision = match advice {
            Some(advice) if advice.shape()[1] != self.inner.active().count() => {
                return refuse("advice needs a column for each arm that is not retired".into());
            }
            Some(advice) => self.inner.choose_with(&advice.as_array().iter().copied().collect::<Vec<_>>()),
            None => self.inner.choose(),
        };
        let allocate::Decision { id, arm: index, probability } = decision.map_err(raise)?;
        let arm = if self.counted {
            index.into_pyobject(py)?.into_any()
        } else {
            self.inner.arms()[index].as_str().into_pyobject(py)?.into_any()
        };
        Ok(Decision { id, arm: arm.unbind(), index, probability })
    }

    /// Learns the reward of the decision with this id. Rewards may come late, out of order or never.
    fn reward(&mut self, id: u64, reward: f64) -> PyResult<()> {
        self.inner.reward(id, reward).map_err(raise)
    }

    /// Adds an arm, or brings back one that was retired. It starts with no record, and with as much weight as the best.
    fn add(&mut self, arm: &Bound<PyAny>) -> PyResult<()> {
        self.inner.add(&known_name(self.inner.arms(), arm)).map_err(raise)?;
        self.counted = are_numbers(self.inner.arms());
        Ok(())
    }

    /// Stops choosing an arm. The rewards of its earlier decisions may still come, and the others keep their `index`.
    fn retire(&mut self, arm: &Bound<PyAny>) -> PyResult<()> {
        self.inner.retire(&known_name(self.inner.arms(), arm)).map_err(raise)
    }

    /// "auto", "exp3" or "exp4".
    #[getter]
    fn method(&self) -> &'static str {
        self.inner.method()
    }

    /// The next decision's probability for each arm or, for EXP4, its weight on each expert by number.
    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (weights, arms) = (self.inner.weights(), self.inner.active());
        match (self.inner.has_experts(), self.counted) {
            (true, _) => weights.iter().enumerate().into_py_dict(py),
            (_, true) => arms.map(|arm| (arm, weights[arm])).into_py_dict(py),
            _ => by_name(py, arms.map(|arm| (&self.inner.arms()[arm], weights[arm]))),
        }
    }

    /// Writes a state file, atomically and durably.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.inner.save(path).map_err(raise)
    }

    /// Reads a state file.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        allocate::Bandit::load(path).map(Self::from).map_err(raise)
    }

    /// Reads the contents of a state file.
    #[staticmethod]
    fn from_bytes(state: &[u8]) -> PyResult<Self> {
        allocate::Bandit::from_bytes(state).map(Self::from).map_err(raise)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        reduced(py.get_type::<Self>(), &self.inner.to_bytes())
    }

    fn __repr__(&self) -> String {
        let (decisions, waiting) = self.inner.counts();
        format!(
            "<Bandit: {} arms, {decisions} decisions, {waiting} waiting for a reward>",
            self.inner.active().count()
        )
    }
}
