//! `hedgerow simulate`: a learner against an adversary.

mod matches;
mod options;
mod pairings;
mod summary;

pub use matches::Entrant;
pub use options::Options;
pub use pairings::Pairings;
pub use summary::Summary;

use crate::concept::NamedClass;
use crate::error::misuse;
use crate::{Input, Result};
use hedgerow::Monitor;
use hedgerow::allocate::{Record, Tuning};
use hedgerow::arena::Match;
use matches::Ring;
use options::Opponent;

/// Plays the runs, and writes the report if one is wanted. An `entrant` takes the place of `--learner`.
pub fn run(options: &Options, entrant: Option<&dyn Entrant>, monitor: &Monitor) -> Result<Summary> {
    let input = options.class.clone().map(Input::Path);
    options.common.check_files(input.iter().filter_map(NamedClass::file), &[])?;
    let class =
        input.map(|input| NamedClass::read(&input, &options.reading)).transpose()?.map(|named| named.class);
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
        ("--noise", options.noise.is_some() && adversary != Opponent::Stochastic),
        (
            "--tuning or --learning-rate",
            options.rate.tuning().is_some_and(|tuning| {
                let is_rwm = matches!(tuning, Tuning::Rwm(_) | Tuning::RwmRounds(_) | Tuning::RwmLoss(_));
                entrant.is_some()
                    || class.is_some()
                    || bisects
                    || learner == "exp3"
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

    monitor.begin("playing", options.rounds.saturating_mul(options.runs.into()));
    let mut matches = Ring { options, learner: &learner, entrant, adversary, class, tree: None, monitor };
    let (mut total, mut worst_regret, share) = (Match::default(), f64::MIN, 1.0 / f64::from(options.runs));
    for run in 0..options.runs {
        let played =
            matches.play(options.common.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(run.into()))?;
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
    options.common.finish(Vec::new(), || Ok(summary.report()))?;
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
