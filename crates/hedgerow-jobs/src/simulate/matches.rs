//! Sets up a learner and an adversary by their names, and plays one run.

use super::options::{Opponent, Options};
use crate::Result;
use crate::concept::NamedClass;
use crate::concept::learn::Kind;
use crate::concept::trace::{Round, Traced};
use crate::error::misuse;
use crate::text::{name_of, quoted};
use clap::ValueEnum;
use hedgerow::allocate::{Bandit, Hedge, HedgeSettings, Tuning};
use hedgerow::arena::*;
use hedgerow::concept::{Class, Learner, Wanted, WeightedMajority, dimensions};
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
    pub class: Option<&'a NamedClass>,
    /// For each run of ERM on a sample, the excess error rate of the hypothesis that it ends with.
    pub offline_excess: Vec<f64>,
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

    /// The rounds go into `trace`, if that is given.
    pub fn play(&mut self, seed: u64, trace: Option<&mut Vec<Round>>) -> Result<Match> {
        use Opponent::*;
        let (rounds, monitor) = (self.options.rounds, self.monitor);
        let labels = if matches!(self.adversary, TreeCoins | BisectionCoins | Coins) {
            Labels::Coins(seed)
        } else {
            Labels::Contrary
        };
        if let Some(named) = self.class {
            return self.play_class(named, (labels, seed), trace);
        }
        let mut adversary: Box<dyn Adversary> = match self.adversary {
            Bisection | BisectionCoins if rounds > 100_000 => misuse!(
                "exact bisection takes at most 100,000 rounds, since each adds a digit; lower --rounds"
            ),
            Bisection | BisectionCoins if ["erm", "leader"].contains(&self.learner) => {
                let (mut learner, mut labeller) =
                    (LowestThreshold::default(), hedgerow::arena::Bisection::new(labels));
                return Ok(play_labels(
                    &mut Traced::new(&mut learner, None, trace),
                    &mut labeller,
                    rounds,
                    monitor,
                )?);
            }
            Spiteful | Coins | Stochastic if self.learner == "weighted-majority" => {
                let noise = (self.adversary == Stochastic).then(|| self.options.noise.unwrap_or(0.0));
                let mut advice = Advice::new(self.experts(), rounds as usize, (labels, noise), seed)?;
                let mut learner = WeightedMajority::new(advice.class())?;
                return Ok(play_labels(
                    &mut Traced::new(&mut learner, None, trace),
                    &mut advice,
                    rounds,
                    monitor,
                )?);
            }
            Bits if self.learner != "exp3" => {
                let (mut player, loss) = (self.player(seed)?, self.options.loss.unwrap_or(Loss::Absolute));
                return Ok(play_bits(
                    &mut Traced::new(&mut *player, None, trace),
                    loss,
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
        Ok(play_actions(
            &mut Traced::new(&mut *self.player(seed)?, None, trace),
            &mut *adversary,
            rounds,
            monitor,
        )?)
    }

    fn play_class(
        &mut self,
        named: &NamedClass,
        (labels, seed): (Labels, u64),
        trace: Option<&mut Vec<Round>>,
    ) -> Result<Match> {
        let (class, rounds, monitor) = (&named.class, self.options.rounds, self.monitor);
        let mut own = match (self.entrant, Kind::from_str(self.learner, true)) {
            (Some(entrant), _) => entrant.learner(),
            (None, Ok(kind)) => kind.learner(class, rounds, monitor)?,
            (None, Err(_)) => return self.mismatch(),
        };
        let mut learner = Traced::new(&mut *own, Some(named), trace);
        if self.adversary != Opponent::Stochastic {
            return Ok(play_labels(&mut learner, &mut *self.labeller(class, labels)?, rounds, monitor)?);
        }
        let mut sample = Noisy::new(class, self.options.noise.unwrap_or(0.0), seed);
        let played = play_labels(&mut learner, &mut sample, rounds, monitor)?;
        if self.learner == "erm" {
            self.offline_excess.push(sample.offline_excess()?);
        }
        Ok(played)
    }

    fn experts(&self) -> usize {
        self.options.experts.unwrap_or(10) as usize
    }

    fn player(&self, seed: u64) -> Result<Box<dyn Player>> {
        if let Some(entrant) = self.entrant {
            return Ok(entrant.player());
        }
        let actions = (0..self.experts()).map(|action| action.to_string());
        let (rule, tuning) = match (self.learner, self.learner.parse()) {
            ("exp3", _) => return Ok(Box::new(Bandit::exp3(actions, (0.0, 1.0), seed)?)),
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

    fn labeller(&mut self, class: &Class, labels: Labels) -> Result<Box<dyn Labeller>> {
        use Opponent::*;
        Ok(match self.adversary {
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
                        .tree_within(self.monitor)?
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
