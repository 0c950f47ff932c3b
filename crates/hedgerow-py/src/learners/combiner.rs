//! Combining one round at a time.

use super::common::{by_name, numbered, refuse};
use crate::bridge::{guarded, percent, raise};
use crate::custom::{Custom, Loss, Rule};
use hedgerow::combine::Receipt;
use hedgerow::combine::state::CombinerState;
use hedgerow::{Clock, Settings};
use hedgerow_jobs::combine::LearningOptions;
use numpy::{AllowTypeChange, PyArrayLike1};
use pyo3::exceptions::{PyTypeError, PyUserWarning};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{IntoPyDict, PyDict, PyFloat};
use std::path::PathBuf;

/// Combines forecasts as they are made, and learns from outcomes whenever they come.
///
/// Call `predict` with the experts' forecasts, and `update` with the outcome. Its saved state is that of
/// `combine(state=…)`.
///
/// Args:
///     horizon: A round learns only from those that lie at least this many rounds back. By default 1.
///     level: The coverages, such as [80, 95], of the intervals that `intervals` then holds.
///     rule, loss, pool, no_pool, prior, no_gradient, learning_rate, tuning, range, share, penalty, discount: As in `combine`.
///
/// >>> live = Combiner(rule="mlpol")
/// >>> live.predict({"arima": 10.0, "gbm": 14.0})
/// 12.0
/// >>> live.update(10.5)
/// >>> live.weights
/// {'arima': 1.0, 'gbm': 0.0}
#[pyclass(module = "hedgerow")]
pub struct Combiner(hedgerow::Combiner, Custom, Health);

/// An exception in a custom loss or rule leaves a round half learned.
#[derive(PartialEq)]
enum Health {
    Sound,
    Spoiled,
}

type Reduced<'py> = (Bound<'py, PyAny>, (Vec<u8>, Option<Py<Rule>>, Option<Py<Loss>>));

impl Combiner {
    fn check(&self) -> PyResult<()> {
        match self.2 {
            Health::Sound => Ok(()),
            Health::Spoiled => refuse(
                "its loss or rule raised an exception, so this Combiner cannot go on; make or load another"
                    .into(),
            ),
        }
    }

    fn read<'a, T>(&'a self, work: impl FnOnce(&'a hedgerow::Combiner) -> T) -> PyResult<T> {
        self.check().and_then(|()| guarded(|| work(&self.0)))
    }

    fn change<T>(
        &mut self,
        work: impl FnOnce(&mut hedgerow::Combiner) -> hedgerow::Result<T>,
    ) -> PyResult<T> {
        self.check()?;
        guarded(|| work(&mut self.0)).inspect_err(|_| self.2 = Health::Spoiled)?.map_err(raise)
    }

    fn open(
        custom: Custom,
        read: impl FnOnce(Settings) -> hedgerow::Result<CombinerState>,
    ) -> PyResult<Self> {
        let mut learning = LearningOptions::default();
        custom.apply(&mut learning, &mut Default::default());
        let combiner = guarded(|| read(learning.custom()).and_then(hedgerow::Combiner::from_state))?;
        Ok(Self(combiner.map_err(raise)?, custom, Health::Sound))
    }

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
        self.change(|own| own.use_clock(clock)).map(|()| time)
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
    #[pyo3(
        signature = (**options),
        text_signature = "(*, rule=None, loss=None, horizon=None, level=None, pool=None, no_pool=False, prior=None, \
                          no_gradient=False, learning_rate=None, tuning=None, range=None, share=None, penalty=None, discount=None)"
    )]
    fn new(options: Option<&Bound<PyDict>>) -> PyResult<Self> {
        let (mut learning, custom) = Custom::split::<LearningOptions>(options)?;
        custom.apply(&mut learning, &mut Default::default());
        let settings = learning.settings(&Settings::default()).map_err(raise)?;
        Self::open(custom, |_| CombinerState::new(settings))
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
            self.change(|own| own.predict(time, &pairs))
        } else {
            let values = forecasts
                .extract::<PyArrayLike1<f64, AllowTypeChange>>()
                .map_err(|_| PyTypeError::new_err("forecasts must be a dict or a list of numbers"))?;
            self.change(|own| own.predict_in_order(time, &values.as_array().to_vec(), numbered))
        };
        Ok(combined?.unwrap_or(f64::NAN))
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
        let warning = match self.change(|own| own.observe(time, outcome))? {
            Receipt::Accepted => return Ok(()),
            Receipt::Revised(_) => c"another outcome was learned for this round too long ago to be replaced; to use this one, replay the history",
            Receipt::Unknown => c"no round at that time is waiting for an outcome, so nothing was learned; check at=",
        };
        PyErr::warn(py, &py.get_type::<PyUserWarning>(), warning, 1)
    }

    /// The weight that each expert would get if the latest forecasts were made again now.
    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        by_name(py, self.read(hedgerow::Combiner::weights)?)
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
        self.read(|own| own.save(path))?.map_err(raise)
    }

    /// Reads a state file. One that was made with your own `rule` or `loss` needs that again.
    #[staticmethod]
    #[pyo3(signature = (path, rule=None, loss=None))]
    fn load(path: PathBuf, rule: Option<Py<Rule>>, loss: Option<Py<Loss>>) -> PyResult<Self> {
        Self::open(Custom { loss, rule }, |given| CombinerState::load_with(path, given))
    }

    /// Reads the contents of a state file.
    #[staticmethod]
    #[pyo3(signature = (state, rule=None, loss=None))]
    fn from_bytes(state: &[u8], rule: Option<Py<Rule>>, loss: Option<Py<Loss>>) -> PyResult<Self> {
        Self::open(Custom { loss, rule }, |given| CombinerState::from_bytes_with(state, given))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        let (state, Custom { loss, rule }) = (self.read(hedgerow::Combiner::to_bytes)?, &self.1);
        let (rule, loss) =
            (rule.as_ref().map(|own| own.clone_ref(py)), loss.as_ref().map(|own| own.clone_ref(py)));
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (state, rule, loss)))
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
