//! `combine_arrays`: the core on NumPy's own memory.

use crate::bridge::{Keywords, json, options, percent, raise, run};
use hedgerow::Settings;
use hedgerow::combine::{Panel, Request, Track};
use hedgerow::score::Junk;
use hedgerow_jobs::Common;
use hedgerow_jobs::combine::{LearningOptions, Scorer};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

#[derive(Default, clap::Args)]
struct Options {
    #[command(flatten)]
    learning: LearningOptions,
    #[command(flatten)]
    common: Common,
}

/// The arguments of a replay, which is run again for whatever is asked of it.
#[pyclass(frozen, module = "hedgerow._native")]
pub struct Replayed {
    forecasts: Py<PyArray3<f64>>,
    outcomes: Py<PyArray2<f64>>,
    experts: Vec<String>,
    settings: Settings,
    common: Common,
}

#[pyfunction]
pub fn replay(
    forecasts: Py<PyArray3<f64>>,
    outcomes: Py<PyArray2<f64>>,
    experts: Vec<String>,
    keywords: Keywords,
) -> PyResult<Replayed> {
    let Options { learning, common } = options(keywords)?;
    let settings = learning.settings(&Settings::default()).map_err(raise)?;
    Ok(Replayed { forecasts, outcomes, experts, settings, common })
}

impl Replayed {
    fn with_panel<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(Panel, &hedgerow::Monitor) -> hedgerow_jobs::Result<T> + Send,
    ) -> PyResult<T> {
        let (forecasts, outcomes) =
            (self.forecasts.bind(py).try_readonly()?, self.outcomes.bind(py).try_readonly()?);
        let (series, rounds, experts) = (outcomes.shape()[0], outcomes.shape()[1], &self.experts);
        if forecasts.shape() != [series, rounds, experts.len()] || forecasts.is_empty() {
            return Err(raise(hedgerow::Error::Input(
                "there must be an outcome for each round, a name for each expert, and at least one of each"
                    .into(),
            )));
        }
        let (values, outcomes) = (forecasts.as_slice()?, outcomes.as_slice()?);
        run(py, &self.common, values.len() < 3_000_000 && experts.len() < 200, |monitor| {
            let track = |own: usize| Track {
                rounds: own * rounds..(own + 1) * rounds,
                series: own as u32,
                ..Track::default()
            };
            let times: Vec<_> = (0..rounds as i64)
                .cycle()
                .take(if self.settings.pools() { outcomes.len() } else { 0 })
                .collect();
            let (columns, tracks): (Vec<_>, Vec<_>) =
                ((0..experts.len()).collect(), (0..series).map(track).collect());
            work(
                Panel {
                    experts,
                    columns: &columns,
                    values,
                    stride: experts.len(),
                    outcomes,
                    times: &times,
                    tracks: &tracks,
                    ..Panel::default()
                },
                monitor,
            )
        })
    }
}

#[pymethods]
impl Replayed {
    #[getter]
    fn levels(&self) -> Vec<f64> {
        self.settings.levels.iter().copied().map(percent).collect()
    }

    /// The forecasts or else the weights, and the bounds.
    fn values<'py>(&self, py: Python<'py>, weights: bool) -> PyResult<[Bound<'py, PyArray1<f64>>; 2]> {
        let request = Request { weights, ..Request::default() };
        let replay = self.with_panel(py, |panel, monitor| {
            Ok(hedgerow::combine::replay(
                &self.settings,
                &panel,
                Request { monitor: Some(monitor), ..request },
            )?)
        })?;
        Ok([if weights { replay.weights } else { replay.combined }, replay.bounds]
            .map(|values| values.into_pyarray(py)))
    }

    fn scores(&self, py: Python, combined: numpy::PyReadonlyArray1<f64>) -> PyResult<String> {
        let combined = combined.as_slice()?;
        let card = self.with_panel(py, |panel, monitor| {
            let combined = combined
                .get(..panel.outcomes.len())
                .ok_or(hedgerow::Error::Input("too few forecasts".into()))?;
            let junk = Junk::find(&panel, combined, self.settings.loss);
            let scorer = Scorer::new(&self.settings, panel, combined, &junk);
            Ok(scorer.scorecard(&scorer.compare(scorer.wanted(true), monitor)?, false))
        })?;
        json(&card)
    }
}
