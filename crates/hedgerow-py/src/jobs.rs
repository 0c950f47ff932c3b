//! The jobs that give one answer.

use crate::bridge::{json, raise, run};
use crate::entrant::Factory;
use crate::frames::input;
use crate::keywords::{Keywords, options};
use hedgerow_jobs::concept::{ClassOptions, NamedClass, dimension as dimension_job, learn as learn_job};
use hedgerow_jobs::spelling::for_python;
use hedgerow_jobs::{Common, Report, Result, Summary, amend};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use std::path::PathBuf;

/// The page for a report's JSON.
#[pyfunction]
pub fn page(json: &str) -> String {
    Report::page(json)
}

/// A message with its options spelled as keywords.
#[pyfunction]
pub fn reworded(message: &str) -> String {
    for_python(message)
}

type Plot = Box<dyn Fn(&hedgerow::Monitor) -> Result<Report> + Send + Sync>;

/// A summary as JSON and as text, with a way to draw it.
#[pyclass(frozen, module = "hedgerow._native")]
pub struct Answer {
    #[pyo3(get)]
    json: String,
    #[pyo3(get)]
    text: String,
    plot: Option<Plot>,
}

impl Answer {
    pub fn of(summary: &impl Summary) -> PyResult<Self> {
        Ok(Self { json: json(summary)?, text: for_python(&summary.to_string()), plot: None })
    }

    pub fn plotted(
        self,
        plot: impl Fn(&hedgerow::Monitor) -> Result<Report> + Send + Sync + 'static,
    ) -> Self {
        Self { plot: Some(Box::new(plot)), ..self }
    }
}

#[pymethods]
impl Answer {
    fn report(&self, py: Python) -> PyResult<Option<String>> {
        self.plot
            .as_ref()
            .map(|plot| run(py, &Common::default(), false, plot).map(|report| report.to_json()))
            .transpose()
    }
}

#[pyfunction]
pub fn rank(py: Python, table: Bound<PyAny>, keywords: Keywords) -> PyResult<Answer> {
    let (options, table): (hedgerow_jobs::rank::Options, _) =
        (options(keywords)?, input(&table, "the table")?);
    let summary =
        run(py, &options.common, false, |monitor| hedgerow_jobs::rank::run(&table, &options, monitor))?;
    Ok(Answer::of(&summary)?.plotted(move |_| Ok(summary.report())))
}

fn class(class: &Bound<PyAny>, options: &ClassOptions) -> PyResult<NamedClass> {
    let Ok(matrix) = class.extract::<PyReadonlyArray2<f64>>() else {
        let input = input(class, "the class")?;
        return class.py().detach(|| NamedClass::read(&input, options)).map_err(raise);
    };
    let points = matrix.shape()[1];
    let place =
        |at: usize| format!("the class, row {}, column {} (counted from 0)", at / points, at % points);
    NamedClass::from_labels(matrix.as_slice()?, (matrix.shape()[0], points), place).map_err(raise)
}

#[pyfunction]
pub fn dimension(py: Python, table: Bound<PyAny>, keywords: Keywords) -> PyResult<Answer> {
    let mut options: dimension_job::Options = options(keywords)?;
    let file = table.extract::<PathBuf>().ok().map(hedgerow_jobs::Input::Path);
    options.check_files(file.as_ref()).map_err(raise)?;
    let class = class(&table, &options.class)?;
    let summary = run(py, &options.common, false, |monitor| {
        dimension_job::measure(&class, &options, options.common.report.is_some(), monitor)
    })?;
    (options.certificate, options.common.report) = (None, None);
    let plot = move |monitor: &_| {
        options
            .common
            .within_limits(monitor, || Ok(dimension_job::measure(&class, &options, true, monitor)?.report()))
    };
    Ok(Answer::of(&summary)?.plotted(plot))
}

#[pyfunction]
pub fn verify(py: Python, table: Bound<PyAny>, certificate: PathBuf, keywords: Keywords) -> PyResult<Answer> {
    let options: ClassOptions = options(keywords)?;
    let class = class(&table, &options)?;
    Answer::of(
        &py.detach(|| hedgerow_jobs::concept::verify::check(class, &certificate, &options)).map_err(raise)?,
    )
}

#[pyfunction]
pub fn learn(
    py: Python,
    table: Bound<PyAny>,
    stream: Option<Bound<PyAny>>,
    keywords: Keywords,
) -> PyResult<(Answer, Vec<f64>)> {
    let options: learn_job::Options = options(keywords)?;
    let stream = stream.map(|own| input(&own, "the stream")).transpose()?;
    let file = table.extract::<PathBuf>().ok().map(hedgerow_jobs::Input::Path);
    options.check_files(file.as_ref(), stream.as_ref()).map_err(raise)?;
    let (class, summary) = if let Some(stream) = stream {
        let class = class(&table, &options.class)?;
        let summary =
            run(py, &options.common, false, |monitor| learn_job::learn(&class, &stream, &options, monitor))?;
        (class, summary)
    } else {
        let advice = input(&table, "the table")?;
        run(py, &options.common, false, |monitor| learn_job::learn_from_advice(&advice, &options, monitor))?
    };
    let predictions = summary.predictions.clone();
    Ok((Answer::of(&summary)?.plotted(move |monitor| summary.report(&class, monitor)), predictions))
}

#[pyfunction]
pub fn hedge(py: Python, losses: Bound<PyAny>, keywords: Keywords) -> PyResult<Answer> {
    let (options, losses): (hedgerow_jobs::hedge::Options, _) =
        (options(keywords)?, input(&losses, "the losses")?);
    let summary = run(py, &options.common, false, |monitor| {
        hedgerow_jobs::hedge::run(&losses, &options, true, monitor)
    })?;
    Ok(Answer::of(&summary)?.plotted(move |_| Ok(summary.report())))
}

#[pyfunction]
pub fn simulate(py: Python, own: Option<Py<PyAny>>, keywords: Keywords) -> PyResult<Answer> {
    let (mut options, own): (hedgerow_jobs::simulate::Options, _) = (options(keywords)?, own.map(Factory));
    options.common.threads = own.as_ref().map(|_| 1).or(options.common.threads);
    let summary = run(py, &options.common, false, |monitor| {
        hedgerow_jobs::simulate::run(&options, own.as_ref().map(|own| own as _), monitor)
    })?;
    Ok(Answer::of(&summary)?.plotted(move |_| Ok(summary.report())))
}

#[pyfunction]
pub fn inspect(py: Python, path: PathBuf, series: Option<String>) -> PyResult<Answer> {
    let common = Common { json: true, ..Common::default() };
    let state = run(py, &common, false, |_| hedgerow_jobs::inspect::run(&path, series, &common))?;
    let (answer, has_report) =
        (Answer::of(&state)?, matches!(state, hedgerow_jobs::inspect::State::Combine(_)));
    Ok(if has_report { answer.plotted(move |_| state.report(&path)) } else { answer })
}

#[pyfunction]
pub fn undo(py: Python, path: PathBuf) -> PyResult<Answer> {
    Answer::of(&run(py, &Common::default(), false, |monitor| amend::undo(&path, monitor))?)
}

#[pyfunction]
pub fn retire(py: Python, path: PathBuf, series: Vec<String>, all_quiet: bool) -> PyResult<Answer> {
    Answer::of(&run(py, &Common::default(), false, |monitor| {
        amend::retire(&path, &series, all_quiet, monitor)
    })?)
}

#[pyfunction]
pub fn main(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| hedgerow_cli::main(arguments))
}
