//! Matches over labels.

use super::result::Match;
use crate::allocate::Record;
use crate::concept::{Class, Learner, ShatteredTree, best_hypothesis, best_mistakes};
use crate::{Error, Monitor, Result};
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;

/// Picks points, and labels each after seeing the prediction.
pub trait Labeller<Point = u64> {
    /// The next point.
    fn point(&mut self) -> Point;

    /// Its label, given the learner's chance of saying 1.
    fn label(&mut self, prediction: f64) -> bool;

    /// The fewest mistakes that any one hypothesis has made so far.
    ///
    /// # Errors
    /// If the class cannot be listed.
    fn best_mistakes(&self) -> Result<u64>;

    /// How many of the rounds so far it was free to label either way, and how it chose; if it has such rounds.
    fn free_rounds(&self) -> Option<(u64, Labels)> {
        None
    }
}

/// How a label is chosen where both would fit some hypothesis.
#[derive(Clone, Debug)]
pub enum Labels {
    /// The one that the learner thinks less likely.
    Contrary,
    /// By the toss of a fair coin, from this seed.
    Coins(u64),
}

impl Labels {
    pub(super) fn choose(&self, prediction: f64, round: u64) -> bool {
        match *self {
            Self::Contrary => prediction < 0.5,
            Self::Coins(seed) => crate::allocate::draw(&[0.5; 2], seed, round) == 1,
        }
    }
}

impl Record {
    /// The record of a learner that made `mistakes` in `rounds` on which the best hypothesis made `best`.
    pub fn of_labels<Point>(learner: &dyn Learner<Point>, rounds: u64, mistakes: f64, best: u64) -> Self {
        let best_loss = best as f64;
        let bound = learner.mistake_bound(rounds, best).map(|bound| bound - best_loss);
        Self { rounds, loss: mistakes, best_loss, regret: mistakes - best_loss, bound }
    }
}

/// A learner against a labeller. The loss is the expected number of mistakes.
///
/// # Errors
/// If the learner fails, or the monitor asks to stop.
pub fn play_labels<Point>(
    learner: &mut dyn Learner<Point>,
    labeller: &mut dyn Labeller<Point>,
    rounds: u64,
    monitor: &Monitor,
) -> Result<Match> {
    let (mut loss, mut trace, mut deterministic) = (0.0, Vec::new(), true);
    for played in 1..=rounds {
        let point = labeller.point();
        let prediction = learner.predict(&point)?;
        if !(0.0..=1.0).contains(&prediction) {
            return Err(Error::Input(format!(
                "in round {played} the learner predicted {prediction}; it must give a chance from 0 to 1"
            )));
        }
        let label = labeller.label(prediction);
        learner.update(&point, label)?;
        loss += (prediction - f64::from(label)).abs();
        deterministic &= prediction.fract() == 0.0;
        // Finding the best hypothesis is costly, so it is done at fewer rounds than a trace may have.
        if played == rounds || played.is_multiple_of(rounds.div_ceil(50)) {
            trace.push(Record::of_labels(learner, played, loss, labeller.best_mistakes()?));
        }
        monitor.advance(1);
        monitor.check()?;
    }
    let forced = |(free, labels)| {
        if deterministic && matches!(labels, Labels::Contrary) { free as f64 } else { free as f64 / 2.0 }
    };
    Ok(Match { trace, lower_bound: labeller.free_rounds().map(forced) })
}

/// Walks down a shattered tree, so that both labels always fit. At a leaf it repeats the root.
#[derive(Debug)]
pub struct TreeWalk {
    tree: ShatteredTree,
    labels: Labels,
    /// Counted from 1, so that its bits are the labels so far.
    node: usize,
}

impl TreeWalk {
    /// The tree must be shattered, and at least one deep.
    pub fn new(tree: ShatteredTree, labels: Labels) -> Self {
        Self { tree, labels, node: 1 }
    }
}

impl Labeller for TreeWalk {
    fn point(&mut self) -> u64 {
        self.tree.points.get(self.node - 1).or(self.tree.points.first()).copied().unwrap_or(0)
    }

    fn label(&mut self, prediction: f64) -> bool {
        if self.node > self.tree.points.len() {
            return self.node >> self.node.ilog2().saturating_sub(1) & 1 == 1;
        }
        let label = self.labels.choose(prediction, self.node.ilog2().into());
        self.node = 2 * self.node + usize::from(label);
        label
    }

    fn best_mistakes(&self) -> Result<u64> {
        Ok(0)
    }

    fn free_rounds(&self) -> Option<(u64, Labels)> {
        Some((self.node.ilog2().into(), self.labels.clone()))
    }
}

/// Random points, labelled by one random hypothesis and then flipped with some chance.
#[derive(Debug)]
pub struct Noisy {
    class: Class,
    noise: f64,
    truth: u64,
    random: Xoshiro256PlusPlus,
    examples: Vec<(u64, bool)>,
}

impl Noisy {
    /// `noise` is the chance of a flip.
    pub fn new(class: &Class, noise: f64, seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self {
            class: class.clone(),
            noise,
            truth: random.random_range(0..class.shape().0.max(1)),
            random,
            examples: Vec::new(),
        }
    }
}

impl Noisy {
    /// The offline learner: it sees all the examples so far at once, and keeps the hypothesis that errs least on them.
    /// Returns how much more often that errs on a fresh example than the best one does.
    ///
    /// # Errors
    /// If the class cannot be listed.
    pub fn offline_excess(&self) -> Result<f64> {
        let ((_, chosen), points) = (best_hypothesis(&self.class, &self.examples)?, self.class.shape().1);
        let differs = |&point: &u64| self.class.label(chosen, point) != self.class.label(self.truth, point);
        let count = match self.class.is_thresholds() {
            true => chosen.abs_diff(self.truth),
            false => (0..points).filter(differs).count() as u64,
        };
        Ok((1.0 - 2.0 * self.noise) * count as f64 / points as f64)
    }
}

impl Labeller for Noisy {
    fn point(&mut self) -> u64 {
        let point = self.random.random_range(0..self.class.shape().1.max(1));
        self.examples.push((
            point,
            (self.class.label(self.truth, point) == Some(true)) != (self.random.random::<f64>() < self.noise),
        ));
        point
    }

    fn label(&mut self, _prediction: f64) -> bool {
        self.examples.last().is_some_and(|example| example.1)
    }

    fn best_mistakes(&self) -> Result<u64> {
        best_mistakes(&self.class, &self.examples)
    }
}
