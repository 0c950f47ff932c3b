//! The models that are scored, and not combined.

use super::records::Records;
use crate::Result;
use crate::combine::options::ColumnOptions;
use crate::error::refuse;
use crate::names::{Lookup, split_list};
use crate::table::Table;
use crate::text::{listed, quoted};

fn named(models: &[String], options: &ColumnOptions) -> Vec<(String, Option<usize>)> {
    if options.baseline.is_empty() {
        return Vec::new();
    }
    let lookup = Lookup::new(models);
    split_list(&options.baseline, &lookup)
        .into_iter()
        .map(|name| (name.clone(), lookup.find(&name)))
        .collect()
}

/// The places of those that `--baseline` names, and then of a hub's ensembles, unless those are chosen or all there is.
pub(super) fn baselines_among(models: &[String], options: &ColumnOptions) -> Vec<usize> {
    let is_ensemble =
        |at: &usize| options.experts.is_empty() && options.given.baselines.contains(&models[*at]);
    let has_others = !(0..models.len()).all(|at| is_ensemble(&at));
    let (mut found, named) = (Vec::new(), named(models, options));
    for at in named
        .iter()
        .filter_map(|own| own.1)
        .chain((0..models.len()).filter(|at| has_others && is_ensemble(at)))
    {
        found.extend((!found.contains(&at)).then_some(at));
    }
    found
}

/// Takes the baselines out of the records' experts.
pub(super) fn set_apart(
    records: &mut Records,
    table: &Table,
    options: &ColumnOptions,
    continued: bool,
) -> Result<()> {
    let named = named(&records.experts, options);
    if let Some((name, _)) = named.iter().find(|own| own.1.is_none() && !continued) {
        refuse!(
            "{}: there are no forecasts of {}; set --baseline to one of {}",
            table.name(),
            quoted(name),
            listed(&records.experts)
        );
    }
    let mut places = baselines_among(&records.experts, options);
    if !places.is_empty() && places.len() == records.experts.len() {
        refuse!(
            "{}: every model is a baseline, so none is left to combine; name fewer with --baseline",
            table.name()
        );
    }
    records.baselines = places.iter().map(|&at| (records.experts[at].clone(), records.columns[at])).collect();
    records.has_chosen_baseline = named.first().is_some_and(|own| own.1.is_some());
    places.sort_unstable();
    for at in places.into_iter().rev() {
        records.experts.remove(at);
        records.columns.remove(at);
    }
    Ok(())
}
