//! Losses and rules that are written in Python.

use crate::bridge::{call_back, unwind};
use crate::keywords::{Keywords, options};
use hedgerow::{CustomLoss, CustomRule};
use hedgerow_jobs::Common;
use hedgerow_jobs::combine::LearningOptions;
use numpy::{AllowTypeChange, PyArray1, PyArray2, PyArrayLike1, PyArrayLike2};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};
use pyo3::{PyTraverseError, PyVisit};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Two Python functions, and a loss's quantile or a rule's memory.
struct Functions([Py<PyAny>; 2], f64);

/// The core borrows a loss or rule for ever, so a slot is never freed. It is emptied, and used again.
#[derive(Default)]
struct Slot(Mutex<Option<Arc<Functions>>>);

static EMPTY_SLOTS: Mutex<Vec<&'static Slot>> = Mutex::new(Vec::new());

impl Slot {
    fn functions(&self) -> Arc<Functions> {
        lock(&self.0).clone().expect("whatever uses a loss or rule keeps it alive")
    }

    fn of_loss(&self, which: usize, forecast: f64, outcome: f64) -> f64 {
        call_back(|py| self.functions().0[which].call1(py, (forecast, outcome))?.extract(py))
    }
}

impl CustomLoss for Slot {
    fn value(&self, forecast: f64, outcome: f64) -> f64 {
        self.of_loss(0, forecast, outcome)
    }

    fn slope(&self, forecast: f64, outcome: f64) -> f64 {
        self.of_loss(1, forecast, outcome)
    }

    fn quantile(&self) -> f64 {
        self.functions().1
    }

    fn fail(&self, message: String) -> ! {
        unwind(PyValueError::new_err(message))
    }
}

impl CustomRule for Slot {
    fn memory(&self) -> usize {
        self.functions().1 as usize
    }

    fn weights(&self, state: &[Vec<f64>], weights: &mut [f64]) {
        call_back(|py| {
            let given = self.functions().0[0].bind(py).call1((PyArray2::from_vec2(py, state)?,))?;
            let own =
                given.extract::<PyArrayLike1<f64, AllowTypeChange>>().map(|own| own.as_array().to_vec());
            let is_sound = |own: &Vec<f64>| {
                own.len() == weights.len() && own.iter().all(|weight| weight.is_finite() && *weight >= 0.0)
            };
            let Some(own) = own.ok().filter(is_sound) else {
                return Err(PyValueError::new_err(format!(
                    "the rule's weights are {given}; it must return {} finite numbers, none negative",
                    weights.len()
                )));
            };
            weights.copy_from_slice(&own);
            Ok(())
        })
    }

    fn update(&self, state: &mut [Vec<f64>], regrets: &[f64]) {
        call_back(|py| {
            let old = PyArray2::from_vec2(py, state)?.into_any();
            let new = self.functions().0[1].bind(py).call1((&old, PyArray1::from_slice(py, regrets)))?;
            let new = if new.is_none() { old } else { new }.extract::<PyArrayLike2<f64, AllowTypeChange>>();
            let shape = (state.len(), regrets.len());
            let Some(new) = new.ok().filter(|new| new.as_array().dim() == shape) else {
                return Err(PyValueError::new_err(format!(
                    "the rule's update must return a state of shape {shape:?}, or change it in place"
                )));
            };
            state.iter_mut().zip(new.as_array().rows()).for_each(|(list, row)| *list = row.to_vec());
            Ok(())
        })
    }
}

struct Lease(&'static Slot);

impl Lease {
    fn new(functions: [Bound<PyAny>; 2], number: f64) -> PyResult<Self> {
        if !functions.iter().all(PyAnyMethods::is_callable) {
            return Err(PyTypeError::new_err("the first two arguments must be functions"));
        }
        let slot = lock(&EMPTY_SLOTS).pop().unwrap_or_else(|| Box::leak(Box::default()));
        *lock(&slot.0) = Some(Arc::new(Functions(functions.map(Bound::unbind), number)));
        Ok(Self(slot))
    }

    /// A function may well be a method of whatever holds this.
    fn traverse(&self, visit: &PyVisit) -> Result<(), PyTraverseError> {
        self.0.functions().0.iter().try_for_each(|function| visit.call(function))
    }

    fn function(&self, py: Python, which: usize) -> Py<PyAny> {
        self.0.functions().0[which].clone_ref(py)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let functions = lock(&self.0.0).take();
        lock(&EMPTY_SLOTS).push(self.0);
        drop(functions);
    }
}

type Reduced<'py, T> = (Bound<'py, PyType>, (Py<PyAny>, Py<PyAny>, T));

/// Your own loss, for `loss=`.
///
/// It works with every rule but ridge. The functions get plain floats, one pair at a time, so a run is far slower than
/// under a built-in loss. They must be finite wherever they are asked: the default rule corrects for bias, and so may
/// ask about a forecast beyond all the experts'. The rules' guarantees need a loss that is convex in the forecast.
///
/// Args:
///     value: The loss, as a function of (forecast, outcome). It must not be negative.
///     slope: Its derivative in the forecast, as a function of the same.
///     quantile: For a lopsided loss, the quantile of the outcomes near which it is least. The default rule aims its
///         corrections there.
///
/// >>> square = Loss(lambda f, y: (f - y) ** 2, lambda f, y: 2 * (f - y))
/// >>> combine({"y": [10, 11], "a": [10, 11], "b": [14, 15]}, rule="mlpol", loss=square).combined.tolist()
/// [12.0, 11.0]
#[pyclass(frozen, module = "hedgerow")]
pub struct Loss(Lease);

#[pymethods]
impl Loss {
    #[new]
    #[pyo3(signature = (value, slope, quantile=0.5))]
    fn new<'py>(value: Bound<'py, PyAny>, slope: Bound<'py, PyAny>, quantile: f64) -> PyResult<Self> {
        if !(quantile > 0.0 && quantile < 1.0) {
            return Err(PyValueError::new_err("quantile= must lie strictly between 0 and 1"));
        }
        Lease::new([value, slope], quantile).map(Self)
    }

    /// The loss of a forecast and an outcome.
    #[getter]
    fn value(&self, py: Python) -> Py<PyAny> {
        self.0.function(py, 0)
    }

    /// Its derivative in the forecast.
    #[getter]
    fn slope(&self, py: Python) -> Py<PyAny> {
        self.0.function(py, 1)
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        self.0.traverse(&visit)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py, f64> {
        (py.get_type::<Self>(), (self.value(py), self.slope(py), self.0.0.quantile()))
    }
}

/// Your own rule, for `rule=`. It turns the experts' regrets into weights.
///
/// hedgerow keeps its state, an array of shape (memory, experts) that starts as zeros, one for each series and horizon.
/// So it gets horizons, sleeping experts, priors, pooling, intervals and saved states as any rule does. Both functions
/// must depend on nothing but their arguments, since rounds may be played again.
///
/// Args:
///     weights: A function of the state that gives each expert's weight, in any scale and not negative. Experts that
///         sleep are then left out. If no weight is left, the prior is used.
///     update: A function of (state, regrets) that returns the next state, or changes it in place. An expert's regret is
///         how much less it lost than the combination, along the loss's tangent unless `no_gradient`. A sleeper's is 0.
///     memory: How many numbers the state has for each expert.
///
/// >>> matching = Rule(lambda state: state[0].clip(0), lambda state, regrets: state + regrets)
/// >>> combine({"y": [10, 11], "a": [10, 11], "b": [14, 15]}, rule=matching).combined.tolist()
/// [12.0, 11.0]
#[pyclass(frozen, module = "hedgerow")]
pub struct Rule(Lease);

#[pymethods]
impl Rule {
    #[new]
    #[pyo3(signature = (weights, update, memory=1))]
    fn new<'py>(weights: Bound<'py, PyAny>, update: Bound<'py, PyAny>, memory: i64) -> PyResult<Self> {
        if !(1..=10_000).contains(&memory) {
            return Err(PyValueError::new_err("memory= must be from 1 to 10,000"));
        }
        Lease::new([weights, update], memory as f64).map(Self)
    }

    /// The weights of a state.
    #[getter]
    fn weights(&self, py: Python) -> Py<PyAny> {
        self.0.function(py, 0)
    }

    /// The state after some regrets.
    #[getter]
    fn update(&self, py: Python) -> Py<PyAny> {
        self.0.function(py, 1)
    }

    /// How many numbers the state has for each expert.
    #[getter]
    fn memory(&self) -> usize {
        self.0.0.memory()
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        self.0.traverse(&visit)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py, usize> {
        (py.get_type::<Self>(), (self.weights(py), self.update(py), self.memory()))
    }
}

/// A call's own loss and rule. Whatever holds settings with them must hold this too.
#[derive(Default)]
pub struct Custom {
    pub loss: Option<Py<Loss>>,
    pub rule: Option<Py<Rule>>,
}

impl Custom {
    /// The options, and apart from them the custom loss and rule.
    pub fn split<T: clap::Args + 'static>(keywords: Keywords) -> PyResult<(T, Self)> {
        fn take<T: pyo3::PyClass>(keywords: &Bound<PyDict>, key: &str) -> PyResult<Option<Py<T>>> {
            let Some(own) = keywords.get_item(key)?.and_then(|own| own.cast_into::<T>().ok()) else {
                return Ok(None);
            };
            keywords.del_item(key).map(|()| Some(own.unbind()))
        }
        let Some(rest) = keywords.map(PyDictMethods::copy).transpose()? else {
            return Ok((options(None)?, Self::default()));
        };
        let custom = Self { loss: take(&rest, "loss")?, rule: take(&rest, "rule")? };
        Ok((options(Some(&rest))?, custom))
    }

    pub fn is_used(&self) -> bool {
        self.loss.is_some() || self.rule.is_some()
    }

    /// Puts them among the options. Threads would only wait for each other's turn in Python.
    pub fn apply(&self, learning: &mut LearningOptions, common: &mut Common) {
        learning.loss = self.loss.as_ref().map(|own| hedgerow::Loss::Custom(own.get().0.0)).or(learning.loss);
        learning.rule = self.rule.as_ref().map(|own| hedgerow::Rule::Custom(own.get().0.0)).or(learning.rule);
        common.threads = if self.is_used() { Some(1) } else { common.threads };
    }
}
