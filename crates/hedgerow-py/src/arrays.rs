//! `combine_arrays`: the core on NumPy's own memory.

use crate::bridge::{json, percent, raise, run};
use crate::custom::Custom;
use crate::keywords::Keywords;
use hedgerow::combine::{Layout, Panel, Request};
use hedgerow::score::Junk;
use hedgerow::{Monitor, Settings};
use hedgerow_jobs::combine::{LearningOptions, Scorer};
use hedgerow_jobs::{Common, Result};
use numpy::{
    IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use rayon::prelude::*;

#[derive(Default, clap::Args)]
struct Options {
    #[command(flatten)]
    learning: LearningOptions,
    #[command(flatten)]
    common: Common,
}

/// The forecasts, the outcomes and the experts' names.
type Arrays<'py> = (PyReadonlyArray3<'py, f64>, PyReadonlyArray2<'py, f64>, Vec<String>);

fn with_panel<T: Send>(
    py: Python,
    ((forecasts, outcomes, experts), keywords): (Arrays, Keywords),
    work: impl FnOnce(&Settings, Panel, &Monitor) -> Result<T> + Send,
) -> PyResult<T> {
    let (Options { mut learning, mut common }, custom) = Custom::split(keywords)?;
    custom.apply(&mut learning, &mut common);
    let settings = learning.settings(&Settings::default()).map_err(raise)?;
    let (series, rounds) = (outcomes.shape()[0], outcomes.shape()[1]);
    let (values, outcomes) = (forecasts.as_slice()?, outcomes.as_slice()?);
    let brief = values.len() < 3_000_000 && experts.len() < 200 && !custom.is_used();
    run(py, &common, brief, |monitor| {
        let layout = Layout::new(experts, std::iter::repeat_n(rounds, series));
        let times: Vec<_> =
            (0..rounds as i64).cycle().take(if settings.pools() { outcomes.len() } else { 0 }).collect();
        work(&settings, Panel { times: &times, ..Panel::new(&layout, values, outcomes)? }, monitor)
    })
}

/// Gives the forecasts or else the `weights`, the bounds, the levels, and a `copy` of the experts' forecasts if wanted.
#[pyfunction]
pub fn replay<'py>(
    py: Python<'py>,
    arrays: Arrays,
    keywords: Keywords,
    weights: bool,
    copy: bool,
) -> PyResult<[Bound<'py, PyArray1<f64>>; 4]> {
    let lists = with_panel(py, (arrays, keywords), |settings, panel, monitor| {
        let request = Request { weights, monitor: Some(monitor), ..Request::default() };
        let (replay, values) = (|| hedgerow::combine::replay(settings, &panel, request), panel.values);
        // One series leaves the other cores free for the copy.
        let (replay, copied) = match copy {
            true if values.len() > 100_000 => rayon::join(replay, || values.par_iter().copied().collect()),
            _ => (replay(), if copy { values.to_vec() } else { Vec::new() }),
        };
        let (replay, levels) = (replay?, settings.levels.iter().copied().map(percent).collect());
        Ok([if weights { replay.weights } else { replay.combined }, replay.bounds, levels, copied])
    })?;
    Ok(lists.map(|values| values.into_pyarray(py)))
}

#[pyfunction]
pub fn score(
    py: Python,
    arrays: Arrays,
    keywords: Keywords,
    combined: PyReadonlyArray1<f64>,
) -> PyResult<String> {
    let combined = combined.as_slice()?;
    json(&with_panel(py, (arrays, keywords), |settings, panel, monitor| {
        let junk = Junk::find(&panel, combined, settings.loss);
        let scorer = Scorer::new(settings, panel, combined, &junk);
        Ok(scorer.scorecard(&scorer.compare(scorer.wanted(true), monitor)?, false))
    })?)
}
