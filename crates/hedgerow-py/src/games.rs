//! Games, which are often so small that the call costs more than the solve.

use crate::bridge::{raise, run};
use crate::frames::input;
use crate::jobs::Answer;
use crate::keywords::{Keywords, options};
use hedgerow::game::{Game, Solution, Status};
use hedgerow_jobs::solve as solve_job;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;

type Floats<'py> = Bound<'py, PyArray1<f64>>;

/// A solved game. Its arrays are not sent through JSON, which would take longer than solving.
#[pyclass(frozen, module = "hedgerow._native")]
pub struct Solved(solve_job::Summary);

#[pymethods]
impl Solved {
    /// The fields that nearly every caller reads.
    fn main_fields<'py>(
        &self,
        py: Python<'py>,
    ) -> (f64, f64, f64, f64, Bound<'py, PyString>, Floats<'py>, Floats<'py>) {
        let own = &self.0.solution;
        let [rows, columns] =
            [&own.row_strategy, &own.column_strategy].map(|own| PyArray1::from_slice(py, own));
        (own.value, own.lower, own.upper, own.gap, status(py, own), rows, columns)
    }

    fn payoffs<'py>(&self, py: Python<'py>) -> [Floats<'py>; 2] {
        [&self.0.solution.row_payoffs, &self.0.solution.column_payoffs]
            .map(|own| PyArray1::from_slice(py, own))
    }

    fn answer(this: Py<Self>) -> PyResult<Answer> {
        Ok(Answer::of(&this.get().0)?.plotted(move |_| Ok(this.get().0.report())))
    }
}

type Sparse<'py> =
    ((usize, usize), PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, f64>);

/// A way to make the game, which reads every payoff and so should not hold the GIL.
fn dense<'a>(
    matrix: &'a PyReadonlyArray2<f64>,
) -> PyResult<impl FnOnce() -> hedgerow::Result<Game<'a>> + Send> {
    let store = if matrix.is_c_contiguous() { Game::dense } else { Game::dense_by_columns };
    let (rows, columns, payoffs) = (matrix.shape()[0], matrix.shape()[1], matrix.as_slice()?);
    Ok(move || store(rows, columns, payoffs))
}

/// Solves with the default options, if the array needs no converting and is too small for threads or Ctrl-C to matter.
#[pyfunction]
pub fn solve_small(game: Bound<PyAny>) -> PyResult<Option<Solved>> {
    let is_fit =
        |matrix: &PyReadonlyArray2<f64>| matrix.as_slice().is_ok_and(|payoffs| payoffs.len() <= 1024);
    let Some(matrix) = game.extract().ok().filter(is_fit) else { return Ok(None) };
    let summary =
        solve_job::solve(dense(&matrix)?().map_err(raise)?.into(), &Default::default(), &Default::default());
    Ok(Some(Solved(summary.map_err(raise)?)))
}

#[pyfunction]
pub fn solve(py: Python, game: Bound<PyAny>, keywords: Keywords) -> PyResult<Solved> {
    let options: solve_job::Options = options(keywords)?;
    let summary = if let Ok(matrix) = game.extract::<PyReadonlyArray2<f64>>() {
        let (game, brief) = (dense(&matrix)?, matrix.len() < 100_000 && options.is_quick());
        run(py, &options.common, brief, |monitor| solve_job::solve(game()?.into(), &options, monitor))
    } else if let Ok(((rows, columns), down, across, payoffs)) = game.extract::<Sparse>() {
        let entries = down
            .as_slice()?
            .iter()
            .zip(across.as_slice()?)
            .zip(payoffs.as_slice()?)
            .map(|((&row, &column), &payoff)| (row, column, payoff));
        run(py, &options.common, false, |monitor| {
            solve_job::solve(Game::sparse(rows, columns, entries)?.into(), &options, monitor)
        })
    } else {
        let input = input(&game, "the game")?;
        run(py, &options.common, false, |monitor| solve_job::run(&input, &options, monitor))
    };
    summary.map(Solved)
}

/// Each game's numbers, and then its strategies and payoffs, end to end; each one's status; and the warnings.
type Batch<'py> = ([Floats<'py>; 5], Vec<Bound<'py, PyString>>, Vec<String>);

#[pyfunction]
pub fn solve_batch<'py>(
    py: Python<'py>,
    games: PyReadonlyArray3<f64>,
    keywords: Keywords,
) -> PyResult<Batch<'py>> {
    let (options, payoffs, shape): (solve_job::Options, _, _) =
        (options(keywords)?, games.as_slice()?, games.shape());
    let solved = run(py, &options.common, payoffs.len() < 100_000 && options.is_quick(), |monitor| {
        solve_job::solve_batch(payoffs, (shape[1], shape[2]), &options, monitor)
    })?;
    let mut lists: [Vec<f64>; 5] = Default::default();
    for own in solved.iter().map(|own| &own.solution) {
        let numbers = [own.value, own.lower, own.upper, own.gap];
        let parts =
            [&numbers[..], &own.row_strategy, &own.column_strategy, &own.row_payoffs, &own.column_payoffs];
        lists.iter_mut().zip(parts).for_each(|(list, part)| list.extend_from_slice(part));
    }
    let statuses = solved.iter().map(|own| status(py, &own.solution)).collect();
    let warnings = solved
        .iter()
        .enumerate()
        .flat_map(|(at, own)| own.warnings.iter().map(move |own| format!("game {at}: {own}")));
    Ok((lists.map(|list| PyArray1::from_vec(py, list)), statuses, warnings.collect()))
}

fn status<'py>(py: Python<'py>, solution: &Solution) -> Bound<'py, PyString> {
    match solution.status {
        Status::Solved => intern!(py, "solved"),
        Status::Stopped => intern!(py, "stopped"),
        Status::Stalled => intern!(py, "stalled"),
    }
    .clone()
}
