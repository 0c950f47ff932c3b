//! The learners that take one round at a time. Python calls them directly, since a wrapper would double a step's cost.

use crate::bridge::{options, percent, raise, run};
use hedgerow::Settings;
use hedgerow::allocate::{self, HedgeSettings};
use hedgerow::combine::Receipt;
use hedgerow::internal::Clock;
use hedgerow_jobs::{Common, Error};
use numpy::{
    AllowTypeChange, PyArray1, PyArray2, PyArrayLike1, PyArrayLike2, PyArrayMethods, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyUserWarning};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyFloat, PyType};
use std::path::PathBuf;

fn refuse<T>(message: String) -> PyResult<T> {
    Err(raise(Error::Input(message)))
}

/// Names for things that are only counted. They sort as they count.
fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|at| format!("{at:0width$}", width = count.saturating_sub(1).to_string().len())).collect()
}

fn names(given: &Bound<PyAny>) -> PyResult<Vec<String>> {
    given.extract().map(numbered).or_else(|_| given.try_iter()?.map(|name| Ok(name?.to_string())).collect())
}

fn by_name<'py>(
    py: Python<'py>,
    pairs: impl IntoIterator<Item = (impl AsRef<str>, f64)>,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    pairs.into_iter().try_for_each(|(name, value)| dict.set_item(name.as_ref(), value)).map(|()| dict)
}

type Reduced<'py> = (Bound<'py, PyAny>, (Bound<'py, PyBytes>,));

fn reduced<'py>(class: Bound<'py, PyType>, bytes: &[u8]) -> PyResult<Reduced<'py>> {
    Ok((class.getattr("from_bytes")?, (PyBytes::new(class.py(), bytes),)))
}

/// Combines forecasts as they are made, and learns from outcomes whenever they come.
///
/// It takes the learning options of `combine`. Its saved state is that of `hedgerow combine --state`.
///
/// >>> live = Combiner(rule="mlpol")
/// >>> live.predict({"arima": 10.0, "gbm": 14.0})
/// 12.0
/// >>> live.update(10.5)
/// >>> live.weights
/// {'arima': 1.0, 'gbm': 0.0}
#[pyclass(module = "hedgerow")]
pub struct Combiner(hedgerow::Combiner);

impl Combiner {
    fn time(&mut self, at: &Bound<PyAny>) -> PyResult<i64> {
        let (time, clock) = match at.extract::<i64>() {
            Ok(whole) if self.0.clock() == Some(Clock::Decimal) => {
                (whole.saturating_mul(Clock::unit(self.0.clock())), Clock::Decimal)
            }
            Ok(whole) => (whole, Clock::Integer),
            Err(_) if at.is_instance_of::<PyFloat>() => {
                ((at.extract::<f64>()? * 1e6).round() as i64, Clock::Decimal)
            }
            Err(_) => hedgerow_jobs::parse_date(&at.to_string()).map_err(raise)?,
        };
        self.0.use_clock(clock).map(|()| time).map_err(raise)
    }

    /// With no name, it turns to the series that has none, or else to the only one.
    fn select(&mut self, series: Option<&str>) -> PyResult<()> {
        match series {
            Some(name) => self.0.select_series(name),
            None if self.0.select_default_series() => {}
            None => return refuse("there are several series; say which one with series=".into()),
        }
        Ok(())
    }
}

#[pymethods]
impl Combiner {
    #[new]
    #[pyo3(signature = (**options))]
    fn new(options: Option<&Bound<PyDict>>) -> PyResult<Self> {
        let settings = self::options::<hedgerow_jobs::combine::LearningOptions>(options)?
            .settings(&Settings::default())
            .map_err(raise)?;
        hedgerow::Combiner::new(settings).map(Self).map_err(raise)
    }

    /// The combined forecast for a round, or NaN if no expert made one.
    ///
    /// `forecasts` maps names to numbers, or lists numbers in the order of `experts`. One that is left out, None or
    /// NaN sleeps. `at` names the round by a number or a date; without it, rounds are counted. `series` picks a learner,
    /// and is needed once there are several. New forecasts for a round that still waits replace the old. A time far
    /// beyond the latest is taken for a slip, unless `allow_jump`.
    #[pyo3(signature = (forecasts, at=None, series=None, *, allow_jump=false))]
    fn predict(
        &mut self,
        forecasts: &Bound<PyAny>,
        at: Option<&Bound<PyAny>>,
        series: Option<&str>,
        allow_jump: bool,
    ) -> PyResult<f64> {
        self.select(series)?;
        let time = match at {
            Some(at) => self.time(at)?,
            None if self.0.clock().is_some_and(|clock| clock != Clock::Integer) => {
                return refuse("earlier rounds were named by their time; name this one with at=".into());
            }
            None => self.0.last_time().map_or(1, |last| last.saturating_add(1)),
        };
        let converted = (!forecasts.is_instance_of::<PyDict>() && forecasts.hasattr("keys")?)
            .then(|| forecasts.py().get_type::<PyDict>().call1((forecasts,)))
            .transpose()?;
        if allow_jump {
            self.0.allow_jump();
        }
        let combined = if let Ok(named) = converted.as_ref().unwrap_or(forecasts).cast::<PyDict>() {
            let mut pairs = Vec::with_capacity(named.len());
            for (name, value) in named {
                let name = name.extract::<PyBackedStr>().or_else(|_| name.str()?.extract())?;
                pairs.push((name, value.extract::<Option<f64>>()?.unwrap_or(f64::NAN)));
            }
            self.0.predict(time, &pairs)
        } else {
            let values = forecasts
                .extract::<PyArrayLike1<f64, AllowTypeChange>>()
                .map_err(|_| PyTypeError::new_err("forecasts must be a dict or a list of numbers"))?;
            self.0.predict_in_order(time, &values.as_array().to_vec(), numbered)
        };
        Ok(combined.map_err(raise)?.unwrap_or(f64::NAN))
    }

    /// Gives the outcome of the round named `at`, or else of the latest. Outcomes may come late, out of order or never.
    /// One that is given again within eight rounds counts in place of the first.
    #[pyo3(signature = (outcome, at=None, series=None))]
    fn update(
        &mut self,
        py: Python,
        outcome: f64,
        at: Option<&Bound<PyAny>>,
        series: Option<&str>,
    ) -> PyResult<()> {
        let time = at.map(|at| self.time(at)).transpose()?;
        // The round that was just forecast needs no series.
        if series.is_some() || time.is_some_and(|time| Some(time) != self.0.last_time()) {
            self.select(series)?;
        }
        let Some(time) = time.or_else(|| self.0.last_time()) else {
            return refuse("no round has been forecast yet; call predict first".into());
        };
        let warning = match self.0.observe(time, outcome).map_err(raise)? {
            Receipt::Accepted => return Ok(()),
            Receipt::Revised(_) => c"another outcome was learned for this round too long ago to be replaced; to use this one, replay the history",
            Receipt::Unknown => c"no round at that time is waiting for an outcome, so nothing was learned; check at=",
        };
        PyErr::warn(py, &py.get_type::<PyUserWarning>(), warning, 1)
    }

    /// The weight that each expert would get if the latest forecasts were made again now.
    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        by_name(py, self.0.weights())
    }

    /// For each `level`, the interval around the latest forecast. There are none until the series has an error to go by.
    #[getter]
    fn intervals<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.0.intervals().map(|(level, [lower, upper])| (percent(level), (lower, upper))).into_py_dict(py)
    }

    /// Every expert seen so far.
    #[getter]
    fn experts(&self) -> Vec<String> {
        self.0.experts().to_vec()
    }

    /// Writes a state file, atomically and durably.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(raise)
    }

    /// Reads a state file.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        hedgerow::Combiner::load(path).map(Self).map_err(raise)
    }

    /// Reads the contents of a state file.
    #[staticmethod]
    fn from_bytes(state: &[u8]) -> PyResult<Self> {
        hedgerow::Combiner::from_bytes(state).map(Self).map_err(raise)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        reduced(py.get_type::<Self>(), &self.0.to_bytes())
    }

    fn __repr__(&self) -> String {
        format!(
            "<Combiner: rule {}, {} loss, {} experts>",
            self.0.settings().rule,
            self.0.settings().loss,
            self.0.experts().len()
        )
    }
}

/// Splits a stake among actions, given by their names or their number.
///
/// It takes `rule`, `tuning`, `learning_rate`, `range` and `gains`, as `hedgerow hedge` does.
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
    #[pyo3(signature = (actions, **options))]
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

    /// Draws an action from the next allocation. The draw depends only on the seed and the round.
    #[pyo3(signature = (seed=0))]
    fn sample(&mut self, seed: u64) -> String {
        let round = self.0.record().rounds;
        let action = allocate::draw(self.0.weights(), seed, round);
        self.0.actions()[action].clone()
    }

    /// The next round's allocation.
    #[getter]
    fn weights<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let weights = self.0.weights().to_vec();
        by_name(py, self.0.actions().iter().zip(weights))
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
/// This is EXP3 or, with a number of `experts` whose advice each decision gets, EXP4. It needs no horizon.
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

impl From<allocate::Bandit> for Bandit {
    fn from(inner: allocate::Bandit) -> Self {
        Self { counted: inner.arms() == numbered(inner.arms().len()), inner }
    }
}

#[pymethods]
impl Bandit {
    #[new]
    #[pyo3(signature = (arms, *, range=(0.0, 1.0), experts=None, seed=0))]
    fn new(arms: &Bound<PyAny>, range: (f64, f64), experts: Option<usize>, seed: u64) -> PyResult<Self> {
        let arms = names(arms)?;
        let bandit = match experts {
            Some(experts) => allocate::Bandit::with_experts(arms, experts, range, seed),
            None => allocate::Bandit::new(arms, range, seed),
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
            Some(advice) if advice.shape()[1] != self.inner.arms().len() => {
                return refuse("advice needs a column for each arm".into());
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

    /// The next decision's probability for each arm or, for EXP4, its weight on each expert by number.
    #[getter]
    fn weights<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let weights = self.inner.weights().to_vec();
        if self.counted || self.inner.has_experts() {
            pyo3::types::IntoPyDict::into_py_dict(weights.into_iter().enumerate(), py)
        } else {
            by_name(py, self.inner.arms().iter().zip(weights))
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
            self.inner.arms().len()
        )
    }
}
