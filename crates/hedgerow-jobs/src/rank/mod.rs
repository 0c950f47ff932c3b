//! `hedgerow rank`: from battles, win rates or scores to a ranking of the agents.

mod log;
mod matrix;
mod options;
mod report;
mod results;
mod summary;
mod table;
mod tasks;
mod text;

pub use options::Options;
pub use summary::Summary;

use crate::error::{misuse, refuse};
use crate::names::{Lookup, near_twins, split_list};
use crate::schema::contests::Log;
use crate::table::{HeaderKind, Source};
use crate::{Error, Input, Result};
use hedgerow::Monitor;
use hedgerow::rank::{self, Resampling};
use options::{Kind, Order};
use results::{Results, column_of};

/// Ranks the agents of a table, and writes the files that the options name.
pub fn run(input: &Input, options: &Options, monitor: &Monitor) -> Result<Summary> {
    options.common.check_files(input.path(), &[("--output", &options.output)])?;
    let source = Source::open(input, &options.read, HeaderKind::Matrix)?;
    let name = source.name.clone();
    let mut results = match log_in(&source, options)? {
        Some(log) => log::read(source, log, options, monitor)?,
        None => table::read(source, options, monitor)?,
    };
    results.warnings.extend(near_twins("agents", results.agents.iter().cloned()));
    let Results { kind, meetings, values, .. } = &results;
    if options.order == Some(Order::Rating) && matches!(kind, Kind::Margins | Kind::Scores) {
        misuse!("there are no battles to give a Bradley–Terry rating; leave out --order");
    }
    if options.order == Some(Order::Mean) && *kind != Kind::Scores {
        misuse!("there are no scores on tasks to take the mean of; leave out --order");
    }
    // A resample solves a game between all agents.
    let agents = results.agents.len();
    let count =
        options.resamples.map_or((90_000_000 / agents.max(1).pow(2)).clamp(100, 1000), |own| own as usize);
    let resampling = Resampling { count, seed: options.common.seed };
    let ranking = match kind {
        Kind::Battles | Kind::Counts => rank::by_battles(agents, meetings, resampling, monitor),
        Kind::Rates => rank::by_win_rates(agents, meetings, monitor),
        Kind::Margins => rank::by_margins(agents, values, monitor),
        Kind::Scores => rank::by_scores(agents, values, resampling, monitor),
    };
    let ranking = ranking.map_err(|error| match error {
        hedgerow::Error::Input(message) => Error::Input(format!("{name}: {message}")),
        other => other.into(),
    })?;
    let summary = Summary::new(results, &ranking, (options.order, count));
    let outputs =
        options.output.iter().map(|path| summary.sheet().write(path, monitor)).collect::<Result<_>>()?;
    options.common.finish(outputs, || Ok(summary.report()))?;
    Ok(summary)
}

/// The columns of the log, if the table is one.
fn log_in(source: &Source, options: &Options) -> Result<Option<Log>> {
    let named = |list: &[String], option: &str| -> Result<Vec<usize>> {
        let names = split_list(list, &Lookup::new(&source.heading.names));
        names.iter().map(|name| column_of(source, name, option)).collect()
    };
    let (sides, results) = (named(&options.sides, "--sides")?, named(&options.winner, "--winner")?);
    let is_said = options.kind == Some(Kind::Battles) || !sides.is_empty() || !results.is_empty();
    if !is_said && (options.kind.is_some() || options.agent.is_some() || options.score.is_some()) {
        return Ok(None);
    }
    let holds_text = |column| source.holds_text(column);
    let sides = sides
        .try_into()
        .ok()
        .or_else(|| Log::sides(&source.heading, holds_text).filter(|_| options.sides.is_empty()));
    let sides =
        sides.map(|own| if options.winner.is_empty() { Log::oriented(&source.heading, own) } else { own });
    let results = Some(results).filter(|own| (1..=2).contains(&own.len()));
    let results =
        results.or_else(|| Log::results(&source.heading, sides?).filter(|_| options.winner.is_empty()));
    let seems_a_log = is_said || sides.is_some_and(|own| own.into_iter().all(holds_text));
    match sides.zip(results).map(|(sides, results)| Log { sides, results }) {
        Some(log)
            if log.sides[0] == log.sides[1] || log.results.iter().any(|own| log.sides.contains(own)) =>
        {
            misuse!("--sides and --winner must name different columns")
        }
        Some(log) if is_said || log.is_plausible(holds_text) => Ok(Some(log)),
        None if seems_a_log && sides.is_some() => refuse!(
            "{}: the log has no plain result; name with --winner the column that says who won, or the two with each side's points",
            source.name
        ),
        _ if seems_a_log => refuse!(
            "{}: a log needs two columns of agents and a result; name those with --sides, and with --winner the column that says who won or the two with each side's points",
            source.name
        ),
        _ => Ok(None),
    }
}
