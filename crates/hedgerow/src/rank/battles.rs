//! Ranks by battles: Bradley–Terry ratings, and Nash ratings on win rates that are drawn towards that fit.

use super::bradley_terry::{chance, fit, has_maximum};
use super::clones::{Clones, NEAR};
use super::meeting::{Meeting, sources, tidied};
use super::nash::{against, equilibrium, merged};
use super::ranking::{Estimate, Ranking, Resampling, check_agents};
use crate::game::Select;
use crate::{Monitor, Result};
use rand::prelude::*;
use rand_distr::Gamma;

/// Pairs' own records always count for something, however well the fit explains them.
const MOST_PRIOR_BATTLES: f64 = 30.0;
/// An imagined draw, as wins and losses. It is Jeffreys' prior for one opponent.
const ANCHOR: [f64; 2] = [0.5; 2];

/// Ranks agents by their battles. Several meetings of one pair are added up.
///
/// # Errors
/// If there are too few or too many agents, a meeting is unsound, or the monitor asks to stop.
pub fn by_battles(
    agents: usize,
    meetings: &[Meeting],
    resampling: Resampling,
    monitor: &Monitor,
) -> Result<Ranking> {
    rank(agents, meetings, Some(resampling), monitor)
}

/// Ranks agents by win rates whose counts are not known. Each meeting's wins and draws should sum to 1. The rates are taken
/// as exact, and there are no intervals.
///
/// # Errors
/// As [`by_battles`].
pub fn by_win_rates(agents: usize, meetings: &[Meeting], monitor: &Monitor) -> Result<Ranking> {
    rank(agents, meetings, None, monitor)
}

fn rank(
    agents: usize,
    meetings: &[Meeting],
    counted: Option<Resampling>,
    monitor: &Monitor,
) -> Result<Ranking> {
    check_agents(agents)?;
    let meetings = &tidied(agents, meetings)?;
    let (strengths, is_anchored) = strengths(agents, meetings);
    let (clones, distinct) = without_clones(agents, meetings)?;
    let count = clones.groups.len();
    let (own_strengths, _) = self::strengths(count, &distinct);
    let prior_battles = counted.map(|_| prior_battles(&own_strengths, &distinct));
    let prior = prior_battles.unwrap_or(0.0);

    // With the others' ratings from the fit without clones, a clone changes nothing for them.
    let all = margins(&clones.each(&own_strengths), meetings, prior);
    let game = merged(&clones.groups, |own, other| all[own * agents + other]);
    let solution = equilibrium(&game, count, Select::MaxEntropy, monitor)?;
    let nash = rates(clones.each(&against(&game, &solution.row_strategy)));

    let battles = meetings.iter().map(Meeting::battles).sum::<f64>().max(f64::MIN_POSITIVE);
    let resamples = counted.unwrap_or_default().run(monitor, |random| {
        // The Bayesian bootstrap (Rubin 1981) loses no pair, so every resample can be fitted.
        let mut draw = |count: f64| Gamma::new(count, 1.0).map_or(0.0, |gamma| gamma.sample(random));
        let drawn: Vec<_> = meetings
            .iter()
            .map(|own| Meeting::new(own.agents, own.wins.map(&mut draw), draw(own.draws)))
            .collect();
        // Without an anchor, one win in one battle would be a sure thing.
        let anchors: Vec<_> = (0..agents).map(|_| ANCHOR.map(|count| draw(count).max(1e-6))).collect();
        let mut own = strengths.clone();
        fit(&mut own, &drawn, &anchors);
        // An agent with a battle or two swings widely, and must not take all the others with it.
        let moved =
            |&Meeting { agents: [a, b], .. }: &Meeting| (own[a] - strengths[a] + own[b] - strengths[b]) / 2.0;
        let shift = meetings.iter().map(|pair| pair.battles() * moved(pair)).sum::<f64>() / battles;
        own.iter_mut().for_each(|strength| *strength -= shift);
        let game = margins(&own, &drawn, prior);
        let nash = equilibrium(&game, agents, Select::Any, &Monitor::default())?.row_payoffs;
        Ok([points(&own), rates(nash)])
    })?;
    let both_ways = meetings.iter().flat_map(|&Meeting { agents: [a, b], .. }| [[a, b], [b, a]]);
    Ok(Ranking {
        ratings: Estimate::new(points(&strengths), resamples.iter().map(|own| &own[0])),
        nash_ratings: Estimate::new(nash, resamples.iter().map(|own| &own[1])),
        prior_battles,
        is_anchored,
        groups: sources(agents, both_ways),
        ..Ranking::of(&clones, &solution)
    })
}

/// The fit, and whether it needed anchors.
fn strengths(agents: usize, meetings: &[Meeting]) -> (Vec<f64>, bool) {
    let (mut strengths, is_anchored) = (vec![0.0; agents], !has_maximum(agents, meetings));
    fit(&mut strengths, meetings, &vec![ANCHOR; if is_anchored { agents } else { 0 }]);
    (strengths, is_anchored)
}

fn rates(margins: Vec<f64>) -> Vec<f64> {
    margins.into_iter().map(|margin| 0.5 + margin).collect()
}

fn points(strengths: &[f64]) -> Vec<f64> {
    strengths.iter().map(|strength| 1000.0 + strength * (400.0 / std::f64::consts::LN_10)).collect()
}

/// The groups of clones, and the meetings of their first members under the groups' numbers.
fn without_clones(agents: usize, meetings: &[Meeting]) -> Result<(Clones, Vec<Meeting>)> {
    let mut cells = vec![[0.0, 0.5]; agents * agents];
    for own @ &Meeting { agents: [first, second], .. } in meetings {
        let rate = own.points() / own.battles();
        (cells[first * agents + second], cells[second * agents + first]) =
            ([own.battles(), rate], [own.battles(), 1.0 - rate]);
    }
    let clones = Clones::find(agents, |first, second| {
        (0..agents).all(|other| {
            let [[count, rate], [its_count, its_rate]] =
                [first, second].map(|own| cells[own * agents + other]);
            let has_its_count =
                other == first || other == second || (count - its_count).abs() <= 0.01 * count;
            has_its_count && (rate - its_rate).abs() <= NEAR
        })
    });
    let mut numbers = vec![None; agents];
    clones.groups.iter().enumerate().for_each(|(number, group)| numbers[group[0]] = Some(number));
    let renumbered =
        |own: &Meeting| Some(Meeting { agents: [numbers[own.agents[0]]?, numbers[own.agents[1]]?], ..*own });
    let distinct = tidied(clones.groups.len(), &Vec::from_iter(meetings.iter().filter_map(renumbered)))?;
    Ok((clones, distinct))
}

/// How many battles the fit is worth for a pair. The further the pairs stray from it, beyond what chance explains, the
/// fewer. This is the moment estimate for a beta-binomial.
fn prior_battles(strengths: &[f64], meetings: &[Meeting]) -> f64 {
    let (mut squares, mut repeats) = (0.0, 0.0);
    for own in meetings {
        let (battles, chance) = (own.battles(), chance(strengths[own.agents[0]] - strengths[own.agents[1]]));
        // Draws make a battle's points vary less.
        let most = chance * (1.0 - chance);
        let variance = (most - own.draws / (battles + 1.0) / 4.0).max(most / 4.0);
        squares += (own.points() - battles * chance).powi(2) / (battles * variance).max(1e-12);
        repeats += (battles - 1.0).max(0.0);
    }
    let excess = squares - meetings.len().saturating_sub(strengths.len() - 1) as f64;
    if excess > 1e-9 { (repeats / excess - 1.0).clamp(1.0, MOST_PRIOR_BATTLES) } else { MOST_PRIOR_BATTLES }
}

/// Each agent's win rate against each other, less one half. A pair that never met has that of the fit.
fn margins(strengths: &[f64], meetings: &[Meeting], prior: f64) -> Vec<f64> {
    let (count, odds) =
        (strengths.len(), Vec::from_iter(strengths.iter().map(|own| own.clamp(-300.0, 300.0).exp())));
    let fitted = |own: usize, other: usize| (odds[own] - odds[other]) / (odds[own] + odds[other]) / 2.0;
    let mut margins: Vec<_> =
        (0..count).flat_map(|own| (0..count).map(move |other| fitted(own, other))).collect();
    for own @ &Meeting { agents: [first, second], wins: [won, lost], .. } in meetings {
        let margin = ((won - lost) / 2.0 + prior * fitted(first, second)) / (own.battles() + prior);
        (margins[first * count + second], margins[second * count + first]) = (margin, -margin);
    }
    margins
}
