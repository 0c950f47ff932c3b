//! Bradley–Terry strengths by maximum likelihood: the odds that one agent beats another are e^(their difference).
//!
//! Newton's method, with conjugate gradients for its steps, takes time in proportion to the pairs that met.

use super::meeting::{Meeting, sources};
use crate::simd::dot;

pub(super) fn chance(lead: f64) -> f64 {
    1.0 / (1.0 + (-lead).exp())
}

/// The slope and the curvature of the log-likelihood of some wins and losses. Neither chance is taken as 1 less the other,
/// which would round to 0.
fn derivatives(lead: f64, [won, lost]: [f64; 2]) -> (f64, f64) {
    let odds = (-lead).min(700.0).exp();
    let (ahead, behind) = (1.0 / (1.0 + odds), odds / (1.0 + odds));
    (won * behind - lost * ahead, (won + lost) * ahead * behind)
}

/// Whether the likelihood has a maximum: every agent must have scored against every other, through some chain (Ford 1957).
pub(super) fn has_maximum(agents: usize, meetings: &[Meeting]) -> bool {
    [0, 1].into_iter().all(|turned| {
        let links = meetings.iter().flat_map(|own| {
            let scored = (0..2).filter(|&side| own.wins[side] + own.draws > 0.0);
            scored.map(move |side| [own.agents[side ^ turned], own.agents[1 ^ side ^ turned]])
        });
        sources(agents, links).iter().all(|&source| source == 0)
    })
}

/// Improves `strengths` until they fit, and centres them on 0. `anchors` is empty, or has each agent's wins and losses
/// against an imagined one of strength 0, which give the likelihood a maximum.
pub(super) fn fit(strengths: &mut [f64], meetings: &[Meeting], anchors: &[[f64; 2]]) {
    let (mut curvatures, count) = (vec![0.0; meetings.len()], strengths.len());
    for _ in 0..200 {
        let (mut slopes, mut own) = (vec![0.0; count], vec![0.0; count]);
        for (agent, &anchor) in anchors.iter().enumerate() {
            (slopes[agent], own[agent]) = derivatives(strengths[agent], anchor);
        }
        let mut diagonal = own.clone();
        for (meeting, curvature) in meetings.iter().zip(&mut curvatures) {
            let ([first, second], points) =
                (meeting.agents, meeting.wins.map(|own| own + meeting.draws / 2.0));
            let surprise;
            (surprise, *curvature) = derivatives(strengths[first] - strengths[second], points);
            (slopes[first], slopes[second]) = (slopes[first] + surprise, slopes[second] - surprise);
            (diagonal[first], diagonal[second]) =
                (diagonal[first] + *curvature, diagonal[second] + *curvature);
        }
        let times = |vector: &[f64]| {
            // The likelihood is flat where all strengths move together, so a touch of ridge keeps the steps finite.
            let ridge = |agent: usize| (own[agent] + 1e-12 * diagonal[agent]) * vector[agent];
            let mut product: Vec<_> = (0..count).map(ridge).collect();
            for (&Meeting { agents: [first, second], .. }, curvature) in meetings.iter().zip(&curvatures) {
                let pull = curvature * (vector[first] - vector[second]);
                (product[first], product[second]) = (product[first] + pull, product[second] - pull);
            }
            product
        };
        let mut step = conjugate_gradients(times, &diagonal, slopes);
        if anchors.is_empty() {
            centre(&mut step);
        }
        // Newton's step overshoots where it changes a pair's lead by much.
        let change = |own: &Meeting| (step[own.agents[0]] - step[own.agents[1]]).abs();
        let longest = meetings.iter().map(change).chain(step.iter().take(anchors.len()).map(|own| own.abs()));
        let longest = longest.fold(0.0, f64::max);
        strengths.iter_mut().zip(&step).for_each(|(strength, step)| *strength += step / longest.max(1.0));
        if longest < 1e-7 {
            break;
        }
    }
    centre(strengths);
}

fn centre(values: &mut [f64]) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
}

/// Solves `matrix · x = residual` to about four digits, given the matrix's product and its diagonal.
fn conjugate_gradients(
    times: impl Fn(&[f64]) -> Vec<f64>,
    diagonal: &[f64],
    mut residual: Vec<f64>,
) -> Vec<f64> {
    let scaled = |residual: &[f64]| {
        Vec::from_iter(residual.iter().zip(diagonal).map(|(own, by)| own / by.max(1e-300)))
    };
    let (mut solution, mut direction) = (vec![0.0; residual.len()], scaled(&residual));
    let mut size = dot(&residual, &direction);
    let enough = (size * 1e-8).max(1e-26 * diagonal.iter().sum::<f64>());
    for _ in 0..10 + 2 * residual.len() {
        if size <= enough {
            break;
        }
        let product = times(&direction);
        let length = size / dot(&direction, &product);
        if !(length > 0.0 && length.is_finite()) {
            break;
        }
        for at in 0..residual.len() {
            solution[at] += length * direction[at];
            residual[at] -= length * product[at];
        }
        let next = scaled(&residual);
        let before = std::mem::replace(&mut size, dot(&residual, &next));
        direction.iter_mut().zip(next).for_each(|(own, next)| *own = next + size / before * *own);
    }
    solution
}
