//! The options that a state keeps, so that later runs need not repeat them.

use crate::Result;
use crate::combine::layout::events::Classes;
use crate::combine::options::{Horizon, Lead, Options};
use crate::combine::prepared::Prepared;
use crate::names::candidates;
use crate::text::{folded, name_of, quoted, short};
use clap::ValueEnum;
use hedgerow::combine::state::CombinerState;
use hedgerow::{Delay, Rule, Settings};
use std::ops::Bound::{Included, Unbounded};

/// What the label of a retired series begins with.
const RETIRED: &str = "retired ";
const LIST_BREAK: &str = "\u{1e}";

/// Fills in the column options that an earlier run saved.
pub(crate) fn recall(options: &mut Options, state: &CombinerState) -> Result<()> {
    let (columns, saved) = (&mut options.columns, |key: &str| state.labels().get(key).cloned());
    for (key, option) in
        [("target", &mut columns.target), ("quantile", &mut columns.quantile), ("class", &mut columns.class)]
    {
        match (&*option, saved(key)) {
            (Some(given), Some(saved)) if folded(given) != folded(&saved) => {
                return Err(conflict(&format!("--{key} {}", quoted(&saved))));
            }
            (_, saved) => *option = option.take().or(saved),
        }
    }
    for (key, option) in
        [("cutoff", &mut columns.cutoff), ("model", &mut columns.model), ("value", &mut columns.value)]
    {
        *option = option.take().or_else(|| saved(key));
    }
    for (key, list) in [
        ("by", &mut columns.by),
        ("event", &mut columns.event),
        ("time", &mut columns.time),
        ("outcome-time", &mut columns.outcome_time),
        ("classes", &mut columns.given.classes),
        ("unused", &mut columns.given.unused),
        ("experts", &mut columns.experts),
    ] {
        if let Some(saved) = saved(key).filter(|saved| list.is_empty() && !saved.is_empty()) {
            *list = saved.split(LIST_BREAK).map(str::to_owned).collect();
        }
    }
    // What was once left out stays out, unless --experts names it.
    let chosen = candidates(&columns.experts);
    for (key, list) in [("baseline", &mut columns.baseline), ("ignore", &mut columns.ignore)] {
        let names = saved(key).unwrap_or_default();
        let names =
            names.split(LIST_BREAK).filter(|name| !name.is_empty() && !chosen.contains(&folded(name)));
        let names: Vec<_> = names.map(str::to_owned).filter(|name| !list.contains(name)).collect();
        list.extend(names);
    }
    match (&columns.given.lead, saved("horizon")) {
        (Some(lead), Some(saved)) if lead.spelled().is_none_or(|given| folded(&given) != folded(&saved)) => {
            return Err(conflict(&format!("--horizon {}", quoted(&saved))));
        }
        (None, Some(saved)) => {
            if let Ok(Horizon::Lead(lead)) = saved.parse() {
                columns.given.lead = Some(lead);
            }
        }
        _ => {}
    }
    if let Some(name) = saved("fold").filter(|_| columns.given.lead.is_none()) {
        (columns.given.lead, columns.fold) = (Some(Lead::Window(Some(name.clone()))), Some(name));
    }
    columns.given.step = saved("step").and_then(|step| step.parse().ok());
    columns.given.recalled = saved("schema").is_some();
    columns.dates = columns.dates.or_else(|| ValueEnum::from_str(&saved("dates")?, true).ok());
    options.read.decimal =
        options.read.decimal.or_else(|| ValueEnum::from_str(&saved("decimal")?, true).ok());
    check_settings(&options.learning.settings(state.settings())?, state, false)
}

/// Notes until when some series' rounds were forecast, so that they are not taken for new ones.
pub(crate) fn note_retired(state: &mut CombinerState, series: impl Iterator<Item = String>) {
    let latest = state.latest_origin().unwrap_or(i64::MIN).to_string();
    state.labels_mut().extend(series.map(|name| (format!("{RETIRED}{name}"), latest.clone())));
}

/// The latest origin at the time when a series was retired, if it was.
pub(super) fn retired_at(state: &CombinerState, series: &str) -> Option<i64> {
    let labels = state.labels();
    // Most states have none, and this is asked for every track.
    labels
        .range::<str, _>((Included(RETIRED), Unbounded))
        .next()
        .filter(|label| label.0.starts_with(RETIRED))?;
    labels.get(&format!("{RETIRED}{series}"))?.parse().ok()
}

fn conflict(saved: &str) -> crate::Error {
    crate::Error::Input(format!(
        "the state was made with {saved}, and this run conflicts with that; keep to it, or start a new state file"
    ))
}

/// Whether this run turns pooling on for a state from before that was the default, whose series nobody asked to keep apart.
pub(super) fn starts_pooling(now: &Settings, state: &CombinerState) -> bool {
    now.pools()
        && state.settings().no_pool
        && state.settings().rule == Rule::Auto
        && !state.labels().contains_key("no-pool")
}

pub(super) fn check_settings(now: &Settings, state: &CombinerState, with_prior: bool) -> Result<()> {
    let saved = state.settings();
    let number = |option: &str, value: Option<f64>| {
        value.map_or_else(|| format!("no {option}"), |value| format!("{option} {value}"))
    };
    let prior: Vec<_> = saved.prior.iter().map(|(name, weight)| format!("{name}={weight}")).collect();
    let levels: Vec<_> = saved.levels.iter().map(|level| short(100.0 * level)).collect();
    let differences = [
        (now.classes != saved.classes, if saved.classes { "--class" } else { "no --class" }.into()),
        (now.levels != saved.levels && !saved.levels.is_empty(), format!("--level {}", levels.join(","))),
        (now.rule != saved.rule, format!("--rule {}", saved.rule)),
        (now.loss != saved.loss, format!("--loss {}", saved.loss)),
        (now.gradient != saved.gradient, "the gradient trick, not --no-gradient".into()),
        (now.learning_rate != saved.learning_rate, number("--learning-rate", saved.learning_rate)),
        (
            now.tuning != saved.tuning,
            saved.tuning.map_or("no --tuning".into(), |own| format!("--tuning {own}")),
        ),
        (
            now.range != saved.range,
            saved.range.map_or("no --range".into(), |(low, high)| format!("--range {low},{high}")),
        ),
        (now.share != saved.share, number("--share", saved.share)),
        (now.penalty != saved.penalty, number("--penalty", saved.penalty)),
        (now.discount != saved.discount, number("--discount", saved.discount)),
        (
            with_prior && now.prior != saved.prior,
            if prior.is_empty() {
                "no --prior".into()
            } else {
                format!("--prior {}", quoted(&prior.join(",")))
            },
        ),
        (
            now.pools() != saved.pools() && !starts_pooling(now, state),
            if saved.pools() { "series that learn from each other" } else { "series kept apart" }.into(),
        ),
        (
            now.delay != saved.delay,
            if let Delay::Horizon(steps) = saved.delay {
                format!("--horizon {steps}")
            } else {
                "a --cutoff column".into()
            },
        ),
    ];
    differences.iter().find(|(differs, _)| *differs).map_or(Ok(()), |(_, saved)| Err(conflict(saved)))
}

pub(super) fn remember(state: &mut CombinerState, options: &Options, prepared: &Prepared) -> Result<()> {
    let (columns, name) = (&prepared.columns, |&column: &usize| prepared.table.columns[column].name.clone());
    let (roles, has_events) = (&prepared.roles, !prepared.rounds.events.is_empty());
    let by = roles.series_columns().map(|column| name(&column)).collect::<Vec<_>>().join(LIST_BREAK);
    let mut event: Vec<_> = roles.event.iter().map(name).collect();
    event.sort_by_key(|name| folded(name));
    let event = event.join(LIST_BREAK);
    for (key, now, none) in [("by", &by, "one series and no --by"), ("event", &event, "no --event")] {
        let saved = state.labels().get(key).map_or("", String::as_str);
        if state.labels().contains_key("by") && folded(saved) != folded(now) {
            let option = format!("--{key} {}", quoted(&saved.replace(LIST_BREAK, ",")));
            return Err(conflict(if saved.is_empty() { none } else { &option }));
        }
    }
    let list = |list: &[String]| Some(list.join(LIST_BREAK)).filter(|joined| !joined.is_empty());
    let reasons = ["ignored", "not chosen", "text"];
    let unused = roles.unused.iter().filter(|own| !reasons.contains(&own.1)).map(|own| name(&own.0));
    let unused: std::collections::BTreeSet<_> =
        unused.chain(columns.given.unused.iter().cloned()).filter(|name| !name.is_empty()).collect();
    let unused: Vec<_> = unused.into_iter().collect();
    let labels = [
        ("by", Some(by)),
        ("event", Some(event).filter(|event| !event.is_empty())),
        ("classes", list(&Classes::of(&prepared.table, roles, columns).0)),
        ("class", roles.class.as_ref().map(name)),
        ("target", columns.target.clone().or_else(|| prepared.roles.targets.first().map(|_| "y".into()))),
        ("no-pool", options.learning.no_pool.then(String::new)),
        ("schema", Some(String::new())),
        (
            "time",
            roles
                .time
                .as_ref()
                .filter(|_| !state.labels().contains_key("time") || !prepared.records.experts.is_empty())
                .map(name),
        ),
        (
            "outcome-time",
            prepared
                .outcome_table
                .as_ref()
                .and_then(|own| Some(own.table.columns[own.time?].name.clone()))
                .or_else(|| list(&columns.outcome_time)),
        ),
        ("horizon", columns.given.lead.as_ref().and_then(Lead::spelled)),
        ("fold", columns.fold.clone()),
        ("step", columns.given.step.map(|step| step.to_string())),
        ("unused", list(&unused)),
        ("cutoff", columns.cutoff.clone().or_else(|| roles.cutoff.as_ref().filter(|_| has_events).map(name))),
        ("quantile", columns.quantile.clone()),
        ("model", columns.model.clone()),
        ("value", columns.value.clone()),
        ("experts", list(&columns.experts)),
        ("baseline", list(&columns.baseline)),
        ("ignore", list(&columns.ignore)),
        ("dates", columns.dates.or(prepared.records.times.order).map(name_of)),
        ("decimal", options.read.decimal.map(|mark| format!("{mark:?}"))),
    ];
    state.labels_mut().extend(labels.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
    Ok(())
}
