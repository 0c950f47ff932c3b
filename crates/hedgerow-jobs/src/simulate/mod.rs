//! `hedgerow simulate`: a learner against an adversary.

mod matches;
mod offline;
mod options;
mod pairings;
mod summary;

pub use matches::Entrant;
pub use options::Options;
pub use pairings::Pairings;
pub use summary::Summary;

use crate::concept::{NamedClass, trace};
use crate::error::misuse;
use crate::{Input, Result};
use hedgerow::Monitor;
use hedgerow::allocate::{Record, Tuning};
use hedgerow::arena::Match;
use matches::Ring;
use offline::Offline;
use options::Opponent;

/// Plays the runs, and writes the report if one is wanted. An `entrant` takes the place of `--learner`.
pub fn run(options: &Options, entrant: Option<&dyn Entrant>, monitor: &Monitor) -> Result<Summary> {
    let input = options.class.clone().map(Input::Path);
    options.common.check_files(input.iter().filter_map(NamedClass::file), &[])?;
    let class = input.map(|input| NamedClass::read(&input, &options.reading)).transpose()?;
    let adversary =
        options.adversary.unwrap_or(if class.is_some() { Opponent::Tree } else { Opponent::Spiteful });
    let bisects = matches!(adversary, Opponent::Bisection | Opponent::BisectionCoins);
    let default = if entrant.is_some() {
        "custom"
    } else if class.is_some() {
        "soa"
    } else if bisects {
        "erm"
    } else {
        "hedge"
    };
    let learner = options.learner.as_deref().unwrap_or(default).to_lowercase().replace('_', "-");
    let strays = [
        ("--loss", options.loss.is_some() && adversary != Opponent::Bits),
        (
            "--noise",
            options.noise.is_some()
                && (adversary != Opponent::Stochastic || class.is_none() && learner != "weighted-majority"),
        ),
        (
            "--tuning or --learning-rate",
            options.rate.tuning().is_some_and(|tuning| {
                let is_rwm = matches!(tuning, Tuning::Rwm(_) | Tuning::RwmRounds(_) | Tuning::RwmLoss(_));
                entrant.is_some()
                    || class.is_some()
                    || bisects
                    || ["exp3", "weighted-majority"].contains(&&*learner)
                    || learner == "rwm" && !is_rwm
            }),
        ),
        ("--experts", options.experts.is_some() && bisects),
        ("--graph or --labels", options.reading.is_given() && class.is_none()),
    ];
    if let Some((option, _)) = strays.iter().find(|(_, stray)| *stray) {
        misuse!("{option} means nothing to this learner and adversary; leave it out");
    }
    if !(0.0..=1.0).contains(&options.noise.unwrap_or(0.0)) {
        misuse!("--noise must be a chance from 0 to 1");
    }

    if options.trace {
        trace::check_length(options.rounds)?;
        if options.rounds * u64::from(options.experts.unwrap_or(1)) > 10_000_000 {
            misuse!("--trace takes at most 10 million weights; lower --rounds or --experts");
        }
    }
    if options.noise > Some(0.5) && learner == "erm" {
        misuse!("beyond 0.5 the labels contradict their hypothesis; lower --noise");
    }

    let mut trace = Vec::new();
    monitor.begin("playing", options.rounds.saturating_mul(options.runs.into()));
    let mut matches = Ring {
        options,
        learner: &learner,
        entrant,
        adversary,
        class: class.as_ref(),
        offline_excess: Vec::new(),
        tree: None,
        monitor,
    };
    let (mut total, mut worst_regret, share) = (Match::default(), f64::MIN, 1.0 / f64::from(options.runs));
    for run in 0..options.runs {
        let seed = options.common.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(run.into());
        let played = matches.play(seed, (options.trace && run == 0).then_some(&mut trace))?;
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
    let (record, lower_bound, records) = (
        mean(&total.last()),
        total.lower_bound.map(|bound| bound * share),
        total.trace.iter().map(mean).collect(),
    );
    let offline = class.as_ref().filter(|_| !matches.offline_excess.is_empty());
    let offline = offline
        .map(|named| Offline::new(&named.class, options.rounds, &matches.offline_excess, monitor))
        .transpose()?;
    let summary = Summary {
        learner,
        adversary,
        runs: options.runs,
        record,
        lower_bound,
        worst_regret,
        offline,
        trace,
        records,
    };
    options.common.finish(Vec::new(), || Ok(summary.report()))?;
    Ok(summary)
}

fn summed(mut total: Match, more: &Match) -> Match {
    for (total, &more) in total.trace.iter_mut().zip(&more.trace) {
        *total = Record { rounds: more.rounds, ..total.plus(more) };
    }
    Match { lower_bound: total.lower_bound.zip(more.lower_bound).map(|(own, more)| own + more), ..total }
}
