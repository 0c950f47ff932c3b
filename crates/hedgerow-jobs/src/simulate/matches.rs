//! Sets up a learner and an adversary by their names, and plays one run.

use super::options::{Opponent, Options};
use crate::Result;
use crate::concept::learn::Kind;
use crate::error::misuse;
use crate::text::{name_of, quoted};
use clap::ValueEnum;
use hedgerow::allocate::{Bandit, Hedge, HedgeSettings, Tuning};
use hedgerow::arena::*;
use hedgerow::concept::{Class, Learner, Wanted, dimensions};
use hedgerow::{Loss, Monitor, Rule};

/// A caller's own learner. Each run asks for a new one.
pub trait Entrant {
    /// For a match over actions.
    fn player(&self) -> Box<dyn Player>;

    /// For a match over labels.
    fn learner(&self) -> Box<dyn Learner>;
}

pub(super) struct Ring<'a> {
    pub options: &'a Options,
    pub learner: &'a str,
    pub entrant: Option<&'a dyn Entrant>,
    pub adversary: Opponent,
    pub class: Option<Class>,
    /// Found once for all runs.
    pub tree: Option<hedgerow::concept::ShatteredTree>,
    pub monitor: &'a Monitor,
}

impl Ring<'_> {
    fn mismatch<T>(&self) -> Result<T> {
        let class = if self.class.is_some() { "with" } else { "without" };
        misuse!(
            "the learner {} does not pair with the adversary {} {class} --class; --list shows what does",
            quoted(self.learner),
            name_of(self.adversary)
        )
    }

    pub fn play(&mut self, seed: u64) -> Result<Match> {
        use Opponent::*;
        let (rounds, monitor) = (self.options.rounds, self.monitor);
        let labels = if matches!(self.adversary, TreeCoins | BisectionCoins) {
            Labels::Coins(seed)
        } else {
            Labels::Contrary
        };
        if let Some(class) = self.class.clone() {
            let mut learner = match (self.entrant, Kind::from_str(self.learner, true)) {
                (Some(entrant), _) => entrant.learner(),
                (None, Ok(kind)) => kind.learner(&class, rounds, monitor)?,
                (None, Err(_)) => return self.mismatch(),
            };
            return Ok(play_labels(
                &mut *learner,
                &mut *self.labeller(&class, labels, seed)?,
                rounds,
                monitor,
            )?);
        }
        let mut adversary: Box<dyn Adversary> = match self.adversary {
            Bisection | BisectionCoins if rounds > 100_000 => misuse!(
                "exact bisection takes at most 100,000 rounds, since each adds a digit; lower --rounds"
            ),
            Bisection | BisectionCoins if ["erm", "leader"].contains(&self.learner) => {
                return Ok(play_labels(
                    &mut LowestThreshold::default(),
                    &mut hedgerow::arena::Bisection::new(labels),
                    rounds,
                    monitor,
                )?);
            }
            Bits if self.learner != "exp3" => {
                return Ok(play_bits(
                    &mut *self.player(seed)?,
                    self.options.loss.unwrap_or(Loss::Absolute),
                    rounds,
                    seed,
                    monitor,
                )?);
            }
            Spiteful => Box::new(hedgerow::arena::Spiteful),
            Coins => Box::new(hedgerow::arena::Coins::new(seed)),
            Stochastic => Box::new(hedgerow::arena::Switching::new(u64::MAX, seed)),
            Switching => Box::new(hedgerow::arena::Switching::new(rounds.div_ceil(5), seed)),
            _ => return self.mismatch(),
        };
        Ok(play_actions(&mut *self.player(seed)?, &mut *adversary, rounds, monitor)?)
    }

    fn player(&self, seed: u64) -> Result<Box<dyn Player>> {
        if let Some(entrant) = self.entrant {
            return Ok(entrant.player());
        }
        let actions = (0..self.options.experts.unwrap_or(10)).map(|action| action.to_string());
        let (rule, tuning) = match (self.learner, self.learner.parse()) {
            ("exp3", _) => return Ok(Box::new(Bandit::new(actions, (0.0, 1.0), seed)?)),
            ("rwm", _) => (Rule::Hedge, Tuning::RwmRounds(self.options.rounds)),
            ("erm", _) => (Rule::Leader, Tuning::Adaptive),
            (_, Ok(rule)) => (rule, Tuning::Adaptive),
            (_, Err(_)) => return self.mismatch(),
        };
        let tuning = self.options.rate.tuning().unwrap_or(tuning);
        Ok(Box::new(Hedge::new(
            actions,
            HedgeSettings { rule, tuning, range: Some((0.0, 1.0)), ..HedgeSettings::default() },
        )?))
    }

    fn labeller(&mut self, class: &Class, labels: Labels, seed: u64) -> Result<Box<dyn Labeller>> {
        use Opponent::*;
        Ok(match self.adversary {
            Stochastic => Box::new(Noisy::new(class, self.options.noise.unwrap_or(0.0), seed)),
            // Bisection is the shattered tree of thresholds, and needs no list of them.
            Bisection | BisectionCoins | Tree | TreeCoins if class.is_thresholds() => {
                Box::new(FiniteBisection::new(class.shape().1, labels))
            }
            Bisection | BisectionCoins => {
                misuse!("bisection needs --class thresholds:N; on another class, use --adversary tree")
            }
            Tree | TreeCoins => {
                if self.tree.is_none() {
                    self.tree = dimensions(class, Wanted::Littlestone, self.monitor)
                        .tree()?
                        .filter(|tree| tree.depth() > 0);
                }
                let Some(tree) = self.tree.clone() else {
                    misuse!(
                        "the class has one hypothesis, so no tree is shattered; use --adversary stochastic"
                    )
                };
                Box::new(TreeWalk::new(tree, labels))
            }
            _ => return self.mismatch(),
        })
    }
}
