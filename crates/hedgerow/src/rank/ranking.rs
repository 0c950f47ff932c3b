//! What a ranking holds, and how it is resampled.

use super::clones::Clones;
use crate::game::{Select, Solution};
use crate::{Error, Monitor, Result};
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// The most agents in a ranking, since their game is held whole.
pub const MOST_AGENTS: usize = 2000;
/// The share of the resamples that an interval leaves out on each side.
const TAIL: f64 = 0.025;

/// How often to resample the data for intervals. With a count of 0 there are none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resampling {
    /// How often.
    pub count: usize,
    /// The seed of the draws.
    pub seed: u64,
}

impl Resampling {
    /// Each resample has a generator of its own, so the results do not depend on the threads.
    pub(super) fn run<T: Send>(
        self,
        monitor: &Monitor,
        resample: impl Fn(&mut Xoshiro256PlusPlus) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        monitor.begin("resampling", self.count as u64);
        let one = |number: usize| {
            monitor.advance(1);
            monitor.check()?;
            resample(&mut SeedableRng::seed_from_u64(self.seed.rotate_left(32) ^ number as u64))
        };
        (0..self.count).into_par_iter().map(one).collect()
    }
}

/// A number for each agent, with its resamples.
#[derive(Clone, Debug, Default)]
pub struct Estimate {
    /// Empty if the data gives no such number.
    pub values: Vec<f64>,
    /// For each agent, its value in each resample.
    resamples: Vec<Vec<f64>>,
}

impl Estimate {
    pub(super) fn new<'a>(values: Vec<f64>, resamples: impl Iterator<Item = &'a Vec<f64>> + Clone) -> Self {
        let resamples =
            (0..values.len()).map(|agent| resamples.clone().map(|own| own[agent]).collect()).collect();
        Self { values, resamples }
    }

    /// The middle 95% of an agent's resamples, widened to hold its value. `None` if there are none.
    pub fn interval(&self, agent: usize) -> Option<[f64; 2]> {
        let mut own = self.resamples.get(agent).filter(|own| !own.is_empty())?.clone();
        own.sort_unstable_by(f64::total_cmp);
        let (skipped, value) = ((TAIL * own.len() as f64) as usize, self.values[agent]);
        Some([own[skipped].min(value), own[own.len() - 1 - skipped].max(value)])
    }

    /// Whether one agent is ahead of another by more than `margin`, and stays so in 97.5% of any resamples.
    pub fn is_clearly_ahead(&self, agent: usize, other: usize, margin: f64) -> bool {
        let (own, others) = (&self.resamples[agent], &self.resamples[other]);
        let lapses = || own.iter().zip(others).filter(|(own, other)| *own - *other <= margin).count();
        self.values[agent] - self.values[other] > margin && lapses() as f64 <= TAIL * own.len() as f64
    }
}

/// Each agent's ratings.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Ranking {
    /// Bradley–Terry ratings as Elo points with a mean of 1,000: a lead of 400 gives odds of 10 to 1.
    pub ratings: Estimate,
    /// What each agent gets against the equilibrium: a win rate, a margin, or a scaled score on the tasks' mix.
    pub nash_ratings: Estimate,
    /// Each agent's probability in the equilibrium of greatest entropy.
    pub nash_weights: Vec<f64>,
    /// For scores: each agent's mean scaled score, and each task's probability in the equilibrium.
    pub mean_scores: Estimate,
    /// See [`Self::mean_scores`].
    pub task_weights: Vec<f64>,
    /// The groups of agents that counted as one in the equilibrium.
    pub clones: Vec<Vec<usize>>,
    /// Whether the equilibrium is that of greatest entropy, and not just any.
    pub is_unique: bool,
    /// For battles: how many imagined ones at the Bradley–Terry odds each pair got, beside its own, in the equilibrium.
    pub prior_battles: Option<f64>,
    /// Whether the ratings have no finite fit, so that each agent was given an imagined draw against an average one.
    pub is_anchored: bool,
    /// For battles: the lowest agent that each is linked to by a chain of them.
    pub groups: Vec<usize>,
}

impl Ranking {
    /// What follows from the equilibrium among groups of clones.
    pub(super) fn of(clones: &Clones, solution: &Solution) -> Self {
        let (nash_weights, is_unique) =
            (clones.spread(&solution.row_strategy), solution.select == Select::MaxEntropy);
        Self { nash_weights, clones: clones.several(), is_unique, ..Self::default() }
    }
}

pub(super) fn check_agents(agents: usize) -> Result<()> {
    match agents {
        2..=MOST_AGENTS => Ok(()),
        _ => Err(Error::Input(format!("a ranking takes from 2 to 2,000 agents, and there are {agents}"))),
    }
}
