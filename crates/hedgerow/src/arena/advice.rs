//! Plain experts, who each say 0 or 1 in every round. They are a class whose points are the rounds.

use super::labels::{Labeller, Labels};
use crate::Result;
use crate::concept::{Class, best_mistakes};
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use std::cell::RefCell;

/// Asks about each round in turn, of experts who toss coins.
#[derive(Debug)]
pub struct Advice {
    experts: Class,
    labels: Labels,
    /// The chance that the first expert is wrong, if the labels follow it.
    noise: Option<f64>,
    random: Xoshiro256PlusPlus,
    examples: Vec<(u64, bool)>,
}

impl Advice {
    /// With `noise`, the labels are the first expert's, flipped with that chance. Without, `labels` chooses them.
    ///
    /// # Errors
    /// If the experts would give more than 4 billion answers.
    pub fn new(
        experts: usize,
        rounds: usize,
        (labels, noise): (Labels, Option<f64>),
        seed: u64,
    ) -> Result<Self> {
        let random = RefCell::new(Xoshiro256PlusPlus::seed_from_u64(seed));
        let experts = Class::from_fn(experts, rounds, |_, _| random.borrow_mut().random())?;
        Ok(Self { experts, labels, noise, random: random.into_inner(), examples: Vec::new() })
    }

    /// The experts, to make a learner with.
    pub fn class(&self) -> &Class {
        &self.experts
    }
}

impl Labeller for Advice {
    fn point(&mut self) -> u64 {
        self.examples.len() as u64
    }

    fn label(&mut self, prediction: f64) -> bool {
        let round = self.point();
        let label = match self.noise {
            Some(noise) => (self.experts.label(0, round) == Some(true)) != self.random.random_bool(noise),
            None => self.labels.choose(prediction, round),
        };
        self.examples.push((round, label));
        label
    }

    fn best_mistakes(&self) -> Result<u64> {
        best_mistakes(&self.experts, &self.examples)
    }
}
