//! `hedgerow simulate`: a learner against an adversary.

use crate::concept::learn::Kind;
use crate::concept::{ClassOptions, NamedClass};
use crate::error::misuse;
use crate::hedge::{RateOptions, regret_verdict};
use crate::report::Report;
use crate::text::{counted, grid, quoted, short};
use crate::{Common, Input, Result};
use clap::ValueEnum;
use hedgerow::allocate::{Bandit, Hedge, HedgeSettings, Record, Tuning};
use hedgerow::arena::*;
use hedgerow::concept::{Class, Wanted, dimensions};
use hedgerow::{Loss, Monitor, Rule};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;

/// What `--list` prints.
pub const PAIRINGS: &str = "\
Over actions (--experts N)
  learners     hedge (with any --tuning), rwm, leader (or erm), fixed-share, mlpol, mlprod, mlewa, boa, mean, exp3
  adversaries  spiteful         a loss of 1 for the heaviest action; defeats every learner that picks one
               coins            a fair coin for every loss
               stochastic       coins that favour one action
               switching        the favoured action changes four times
               bits             forecasting bits under --loss absolute or square (not for exp3)

Over labels (--class CLASS)
  learners     soa, halving, weighted-majority, agnostic
  adversaries  tree             walks a shattered tree, and contradicts each prediction
               tree-coins       the same, with labels from a fair coin
               stochastic       random points, labelled by one hypothesis; --noise flips some
               bisection        on --class thresholds:N, halves the thresholds that still fit
               bisection-coins  the same, with labels from a fair coin

Over all thresholds between 0 and 1 (no --class)
  learners     erm (or leader)
  adversaries  bisection, bisection-coins
";

/// [`PAIRINGS`] as data.
pub fn pairings() -> serde_json::Value {
    serde_json::json!({"games": [
        {"needs": "--experts", "learners": ["hedge", "rwm", "leader", "fixed-share", "mlpol", "mlprod", "mlewa", "boa", "mean", "exp3"],
         "adversaries": ["spiteful", "coins", "stochastic", "switching"]},
        {"needs": "--experts", "learners": ["hedge", "rwm", "leader", "fixed-share", "mlpol", "mlprod", "mlewa", "boa", "mean"], "adversaries": ["bits"]},
        {"needs": "--class", "learners": ["soa", "halving", "weighted-majority", "agnostic"],
         "adversaries": ["tree", "tree-coins", "stochastic", "bisection", "bisection-coins"]},
        {"needs": null, "learners": ["erm"], "adversaries": ["bisection", "bisection-coins"]},
    ]})
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum Opponent {
    Spiteful,
    Coins,
    Stochastic,
    Switching,
    Bits,
    Tree,
    TreeCoins,
    Bisection,
    BisectionCoins,
}

/// The options of `hedgerow simulate`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Show which learners pair with which adversaries
    #[arg(long)]
    pub list: bool,
    /// Who learns [default: hedge; soa with --class; erm against bisection]
    #[arg(long, value_name = "NAME")]
    learner: Option<String>,
    /// Who sets the losses or labels [default: spiteful; tree with --class]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    adversary: Option<Opponent>,
    /// Rounds in a run
    #[arg(long, value_name = "T", default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..=10_000_000_000))]
    rounds: u64,
    /// The number of actions or experts [default: 10]
    #[arg(long, value_name = "N", conflicts_with = "class", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    experts: Option<u32>,
    /// A class, as `hedgerow dimension` takes it
    #[arg(long)]
    class: Option<PathBuf>,
    /// Average over this many runs, each with its own seed
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// For the adversary bits: absolute or square [default: absolute]
    #[arg(long)]
    loss: Option<Loss>,
    /// For stochastic labels: the chance that one is flipped [default: 0]
    #[arg(long, value_name = "CHANCE", requires = "class")]
    noise: Option<f64>,
    #[command(flatten)]
    rate: RateOptions,
    #[command(flatten)]
    reading: ClassOptions,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub common: Common,
}

/// The average over the runs.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Summary {
    pub learner: String,
    adversary: Opponent,
    pub runs: u32,
    #[serde(flatten)]
    pub record: Record,
    /// The regret that the adversary is proven to force; for a random one, in expectation.
    pub lower_bound: Option<f64>,
    pub worst_regret: f64,
    #[serde(skip)]
    trace: Vec<Record>,
}

/// Plays the runs, and writes the report if one is wanted.
pub fn run(options: &Options, monitor: &Monitor) -> Result<Summary> {
    let input = options.class.clone().map(Input::Path);
    options.common.check_files(input.iter().filter_map(NamedClass::file), &[])?;
    let class =
        input.map(|input| NamedClass::read(&input, &options.reading)).transpose()?.map(|named| named.class);
    let adversary =
        options.adversary.unwrap_or(if class.is_some() { Opponent::Tree } else { Opponent::Spiteful });
    let bisects = matches!(adversary, Opponent::Bisection | Opponent::BisectionCoins);
    let default = if class.is_some() {
        "soa"
    } else if bisects {
        "erm"
    } else {
        "hedge"
    };
    let learner = options.learner.as_deref().unwrap_or(default).to_lowercase().replace('_', "-");
    let strays = [
        ("--loss", options.loss.is_some() && adversary != Opponent::Bits),
        ("--noise", options.noise.is_some() && adversary != Opponent::Stochastic),
        (
            "--tuning or --learning-rate",
            options.rate.tuning().is_some() && (class.is_some() || bisects || learner == "exp3"),
        ),
    ];
    if let Some((option, _)) = strays.iter().find(|(_, stray)| *stray) {
        misuse!("{option} means nothing to this learner and adversary; leave it out");
    }
    if !(0.0..=1.0).contains(&options.noise.unwrap_or(0.0)) {
        misuse!("--noise must be a chance from 0 to 1");
    }

    monitor.begin("playing", options.rounds.saturating_mul(options.runs.into()));
    let mut ring = Ring { options, learner: &learner, adversary, class, tree: None, monitor };
    let (mut total, mut worst_regret, share) = (Match::default(), f64::MIN, 1.0 / f64::from(options.runs));
    for run in 0..options.runs {
        let played =
            ring.play(options.common.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(run.into()))?;
        worst_regret = worst_regret.max(played.last().regret);
        total = if run == 0 { played } else { summed(total, &played) };
    }
    let mean = |record: &Record| Record {
        loss: record.loss * share,
        best_loss: record.best_loss * share,
        regret: record.regret * share,
        bound: record.bound.map(|bound| bound * share),
        ..*record
    };
    let (record, lower_bound, trace) = (
        mean(&total.last()),
        total.lower_bound.map(|bound| bound * share),
        total.trace.iter().map(mean).collect(),
    );
    let summary =
        Summary { learner, adversary, runs: options.runs, record, lower_bound, worst_regret, trace };
    options.common.finish(Vec::new(), || Ok(summary.report()), None)?;
    Ok(summary)
}

fn summed(mut total: Match, more: &Match) -> Match {
    let add = |a: Option<f64>, b: Option<f64>| Some(a? + b?);
    for (total, more) in total.trace.iter_mut().zip(&more.trace) {
        (total.loss, total.best_loss, total.regret) =
            (total.loss + more.loss, total.best_loss + more.best_loss, total.regret + more.regret);
        total.bound = add(total.bound, more.bound);
    }
    Match { lower_bound: add(total.lower_bound, more.lower_bound), ..total }
}

struct Ring<'a> {
    options: &'a Options,
    learner: &'a str,
    adversary: Opponent,
    class: Option<Class>,
    /// Found once for all runs.
    tree: Option<hedgerow::concept::ShatteredTree>,
    monitor: &'a Monitor,
}

impl Ring<'_> {
    fn mismatch<T>(&self) -> Result<T> {
        let class = if self.class.is_some() { "with" } else { "without" };
        misuse!(
            "the learner {} does not pair with the adversary {} {class} --class; --list shows what does",
            quoted(self.learner),
            name(self.adversary)
        )
    }

    fn play(&mut self, seed: u64) -> Result<Match> {
        use Opponent::*;
        let (rounds, monitor) = (self.options.rounds, self.monitor);
        let labels = if matches!(self.adversary, TreeCoins | BisectionCoins) {
            Labels::Coins(seed)
        } else {
            Labels::Contrary
        };
        if let Some(class) = self.class.clone() {
            let Ok(kind) = Kind::from_str(self.learner, true) else { return self.mismatch() };
            return Ok(play_labels(
                &mut *kind.learner(&class, rounds, monitor)?,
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
            HedgeSettings { rule, tuning, range: Some((0.0, 1.0)), gains: false },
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

fn name(adversary: Opponent) -> String {
    adversary.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

impl crate::Summary for Summary {
    fn warnings(&self) -> &[String] {
        &[]
    }
}

impl Summary {
    fn headline(&self) -> String {
        let runs = if self.runs > 1 {
            format!(", averaged over {}", counted(self.runs as usize, "run"))
        } else {
            String::new()
        };
        format!("{} against {}{runs}", self.learner, name(self.adversary))
    }

    fn rows(&self) -> Vec<Vec<String>> {
        let Record { loss, best_loss, regret, bound, .. } = self.record;
        let by_chance =
            matches!(self.adversary, Opponent::Coins | Opponent::TreeCoins | Opponent::BisectionCoins);
        let rows = [
            ("the learner's loss, or mistakes", Some(loss)),
            ("the best in hindsight", Some(best_loss)),
            ("regret", Some(regret)),
            ("the worst run's regret", Some(self.worst_regret).filter(|_| self.runs > 1)),
            (if self.learner == "exp3" { "upper bound, in expectation" } else { "upper bound" }, bound),
            (if by_chance { "lower bound, in expectation" } else { "lower bound" }, self.lower_bound),
        ];
        rows.into_iter().filter_map(|(name, value)| Some(vec![name.into(), short(value?)])).collect()
    }

    /// The figures.
    pub fn report(&self) -> Report {
        let mut report = Report::new("Simulation", regret_verdict(&self.record), self.headline());
        report.regret(&self.trace, false, self.lower_bound);
        report.table("", 1, [vec![vec![String::new(), "total".into()]], self.rows()].concat());
        report
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\n\n{}\n", self.headline(), regret_verdict(&self.record))?;
        grid(out, 1, &self.rows())
    }
}
