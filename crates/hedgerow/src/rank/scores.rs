//! Ranks by a full matrix: of scores on tasks, or of margins between agents.

use super::clones::{Clones, NEAR};
use super::nash::{against, equilibrium, merged};
use super::ranking::{Estimate, Ranking, Resampling, check_agents};
use crate::game::Select;
use crate::simd::extremes;
use crate::{Error, Monitor, Result};
use rand::prelude::*;

/// With fewer tasks, even winning them all is within chance.
const FEWEST_TASKS_TO_RESAMPLE: usize = 6;

fn range_of(agents: usize, values: &[f64]) -> Result<f64> {
    check_agents(agents)?;
    match extremes(values).filter(|_| !values.is_empty() && values.len().is_multiple_of(agents)) {
        Some((low, high)) => Ok(high - low),
        None => {
            Err(Error::Input(format!("each of the {agents} agents needs a full row of numbers within ±1e60")))
        }
    }
}

/// Ranks agents by what each row gains against each column. Only the part that the column loses counts.
///
/// # Errors
/// If there are too few or too many agents, the matrix is not square and full, or the monitor asks to stop.
pub fn by_margins(agents: usize, gains: &[f64], monitor: &Monitor) -> Result<Ranking> {
    let near = NEAR * range_of(agents, gains)?;
    if gains.len() != agents * agents {
        return Err(Error::Input("margins need a row and a column for each agent".into()));
    }
    let margin = |own: usize, other: usize| (gains[own * agents + other] - gains[other * agents + own]) / 2.0;
    // One agent that loses hugely must not make all the others look alike.
    let typical = |own: usize| (0..agents).map(|other| margin(own, other).abs()).sum::<f64>() / agents as f64;
    let scales: Vec<_> = (0..agents).map(|own| near.min(4.0 * NEAR * typical(own))).collect();
    let clones = Clones::find(agents, |first, second| {
        (0..agents).all(|other| (margin(first, other) - margin(second, other)).abs() <= scales[first])
    });
    let game = merged(&clones.groups, margin);
    let solution = equilibrium(&game, clones.groups.len(), Select::MaxEntropy, monitor)?;
    let nash = clones.each(&against(&game, &solution.row_strategy));
    Ok(Ranking { nash_ratings: Estimate::new(nash, [].iter()), ..Ranking::of(&clones, &solution) })
}

/// Ranks agents by their scores, given row by row with a column for each task. Higher is better.
///
/// Each task is scaled so that its worst agent has 0 and its best 1. One that ties them all gets no weight. The intervals
/// come from resampling the tasks, if there are at least six.
///
/// # Errors
/// If there are too few or too many agents, a score is missing, no task tells agents apart, or the monitor asks to stop.
pub fn by_scores(
    agents: usize,
    scores: &[f64],
    resampling: Resampling,
    monitor: &Monitor,
) -> Result<Ranking> {
    range_of(agents, scores)?;
    let width = scores.len() / agents;
    let scaled = |task: usize| {
        let own = Vec::from_iter(scores[task..].iter().step_by(width).copied());
        let (low, high) = extremes(&own).filter(|(low, high)| low < high)?;
        Some((task, Vec::from_iter(own.iter().map(|score| (score - low) / (high - low)))))
    };
    let (places, tasks): (Vec<_>, Vec<_>) = (0..width).filter_map(scaled).unzip();
    if tasks.is_empty() {
        return Err(Error::Input("every task gives all agents the same score, so none can be ranked".into()));
    }
    let is_near = |first: f64, second: f64| (first - second).abs() <= NEAR;
    let clones =
        Clones::find(agents, |first, second| tasks.iter().all(|own| is_near(own[first], own[second])));
    let alike =
        Clones::find(tasks.len(), |a, b| tasks[a].iter().zip(&tasks[b]).all(|(&a, &b)| is_near(a, b)));
    let matrix = |rows: &mut dyn Iterator<Item = usize>, chosen: &[usize]| {
        Vec::from_iter(
            rows.flat_map(|agent| chosen.iter().map(move |&task| (task, agent))).map(|at| tasks[at.0][at.1]),
        )
    };
    let means = |chosen: &[usize]| {
        against(&matrix(&mut (0..agents), chosen), &vec![1.0 / chosen.len() as f64; chosen.len()])
    };

    let distinct = Vec::from_iter(alike.groups.iter().map(|group| group[0]));
    let game = matrix(&mut clones.groups.iter().map(|group| group[0]), &distinct);
    let solution = equilibrium(&game, distinct.len(), Select::MaxEntropy, monitor)?;
    let resampling = if tasks.len() < FEWEST_TASKS_TO_RESAMPLE { Resampling::default() } else { resampling };
    let resamples = resampling.run(monitor, |random| {
        let drawn = Vec::from_iter((0..tasks.len()).map(|_| random.random_range(0..tasks.len())));
        let game = matrix(&mut (0..agents), &drawn);
        Ok([means(&drawn), equilibrium(&game, drawn.len(), Select::Any, &Monitor::default())?.row_payoffs])
    })?;
    let mut task_weights = vec![0.0; width];
    places
        .iter()
        .zip(alike.spread(&solution.column_strategy))
        .for_each(|(&task, weight)| task_weights[task] = weight);
    Ok(Ranking {
        mean_scores: Estimate::new(
            means(&Vec::from_iter(0..tasks.len())),
            resamples.iter().map(|own| &own[0]),
        ),
        nash_ratings: Estimate::new(clones.each(&solution.row_payoffs), resamples.iter().map(|own| &own[1])),
        task_weights,
        ..Ranking::of(&clones, &solution)
    })
}
