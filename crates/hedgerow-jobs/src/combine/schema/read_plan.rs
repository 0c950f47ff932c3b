//! What to read of each column, decided from a header alone.

use super::quantile_names::{MEAN, UNNAMED, model_in};
use super::vocabulary::*;
use crate::combine::options::{ColumnOptions, Lead};
use crate::names::candidates;
use crate::schema::vocabulary::{TIMES, is_unnamed, looks_measured};
use crate::table::{Heading, Want};
use crate::text::folded;

/// What to read of each column, and whether the file's name must name the model.
/// `several` says that other files are read too.
pub(crate) fn read_plan(
    heading: &Heading,
    options: &ColumnOptions,
    keep: bool,
    several: bool,
) -> (Vec<Want>, bool) {
    let names: Vec<_> = heading.names.iter().map(|name| folded(name)).collect();
    let (experts, ignored, by) = (
        options.named_models(),
        candidates(&[&options.ignore[..], &options.given.unused].concat()),
        candidates(&[&options.by[..], &options.event, options.class.as_slice()].concat()),
    );
    let given = |option: &Option<String>, defaults: &[&str]| match option {
        Some(name) => vec![folded(name)],
        None => defaults
            .iter()
            .filter(|_| !options.strict)
            .filter(|name| !experts.contains(**name) && !ignored.contains(**name))
            .map(|name| (*name).to_owned())
            .collect(),
    };
    let has = |wanted: &[String]| wanted.iter().any(|name| names.contains(name));
    let is_hub = HUB.iter().all(|name| names.iter().any(|other| other == name));
    let (target, models, values) =
        (given(&options.target, &["y"]), given(&options.model, &MODELS), given(&options.value, &VALUES));
    let values: Vec<_> = values.into_iter().filter(|name| !target.contains(name)).collect();
    let named_by_path = !has(&models) && (is_hub || several && options.value.is_some());
    let is_long = named_by_path || has(&models) && (has(&values) || options.model.is_some());
    let times = [
        candidates(&[&options.time[..], &options.outcome_time].concat()).into_iter().collect(),
        if options.time.is_empty() || options.given.recalled { given(&None, &TIMES) } else { Vec::new() },
        match &options.given.lead {
            Some(Lead::Column(name) | Lead::Window(Some(name))) => vec![folded(name)],
            _ => Vec::new(),
        },
        given(&options.cutoff, &["cutoff"]),
        given(&options.quantile, &LEVELS),
    ]
    .concat();
    let (series, delays) = (given(&None, &SERIES), [&HORIZONS[..], &ORIGINS].concat());

    let want = |(column, name): (usize, &String)| {
        let model = || folded(model_in(&heading.names[column]));
        let listed = |list: &foldhash::HashSet<String>| {
            !list.is_empty()
                && (list.contains(name)
                    || list.contains(&model())
                    || list.contains(MEAN) && model() == UNNAMED)
        };
        let group = heading.groups.get(column).map(|group| folded(group));
        let is_target = target.contains(name)
            && options.given.response.as_ref() != Some(&heading.names[column])
            || group.is_some_and(|group| target.contains(&group));
        if is_target && (options.class.is_some() || is_hub) {
            Want::Both
        } else if is_target || is_long && values.contains(name) {
            Want::Number
        } else if by.contains(name) || series.contains(name) || is_long && models.contains(name) {
            Want::Key
        } else if times.contains(name)
            || delays.contains(&&**name) && !listed(&experts)
            || is_hub && HUB_TIMES.contains(&&**name)
        {
            Want::Time
        } else if listed(&ignored)
            || !is_long && !options.experts.is_empty() && !listed(&experts) && !is_unnamed(name)
        {
            // What the user leaves out may still show that forecasts were made further ahead.
            let is_clue =
                !(options.cutoff.is_some() || options.given.recalled || looks_measured(heading, column));
            match () {
                () if keep => Want::Key,
                () if is_clue => Want::Guess,
                () => Want::Skip,
            }
        } else if is_hub || is_unnamed(name) {
            Want::Key
        } else if keep
            && (is_long
                || ruled_out(name, &model()).is_some()
                || !several && !looks_measured(heading, column))
        {
            // It may turn out to be no expert, and is then copied as it is.
            Want::Both
        } else {
            Want::Guess
        }
    };
    (names.iter().enumerate().map(want).collect(), named_by_path)
}
