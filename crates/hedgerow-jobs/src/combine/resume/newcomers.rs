//! Series and experts that a state does not know, and that may not be new at all.

use super::saved_options::retired_at;
use crate::Result;
use crate::combine::options::Options;
use crate::combine::prepared::Prepared;
use crate::combine::schema::vocabulary::OBSERVATIONS;
use crate::error::refuse;
use crate::names::{near_twins, shown};
use crate::text::{counted, folded, listed, quoted};
use hedgerow::combine::state::CombinerState;
use hedgerow::combine::{Panel, Track};

/// In a run with no outcomes, refuses a new expert that seems to be the outcome under another name. Those from `known` on are new.
pub(super) fn check_new_experts(
    state: &CombinerState,
    known: usize,
    prepared: &Prepared,
    options: &Options,
) -> Result<()> {
    if !prepared.roles.targets.is_empty() || prepared.outcome_table.is_some() || prepared.hub.is_some() {
        return Ok(());
    }
    let (panel, target, named) =
        (prepared.panel(), options.columns.target.as_ref(), options.columns.named_models());
    let is_old = |round: &usize| Some(panel.origins()[*round]) <= state.latest_origin();
    let (old, new) =
        (|| (0..panel.times.len()).filter(is_old), || (0..panel.times.len()).filter(|round| !is_old(round)));
    let is_forecast = |round: usize| panel.forecasts(round).take(known).any(|forecast| !forecast.is_nan());
    for (expert, name) in state.experts().iter().enumerate().skip(known) {
        let has_value =
            |round: usize| panel.forecasts(round).nth(expert).is_some_and(|value| !value.is_nan());
        let has_name = target.is_some()
            && OBSERVATIONS
                .iter()
                .chain(&["actuals", "outcome", "target", "truth"])
                .any(|own| *own == folded(name));
        // An outcome comes after its round, where an expert that is added to a round comes with the others.
        let comes_after = || {
            old().any(has_value)
                && !new().any(has_value)
                && (new().any(is_forecast) || !old().any(is_forecast))
        };
        if has_name || !named.contains(&folded(name)) && comes_after() {
            refuse!(
                "{}: there is no column {}, and {} would join as an expert; if it is the outcome, rename it, and else leave it out with --ignore or name all experts with --experts",
                prepared.table.name(),
                quoted(target.map_or("y", String::as_str)),
                quoted(name)
            );
        }
    }
    Ok(())
}

/// A table of all rows so far still has the series that were retired. Leaves out their old rounds, and counts them.
pub(super) fn leave_out_retired(
    state: &CombinerState,
    panel: &Panel,
    series: &[String],
    tracks: &mut [Track],
) -> usize {
    let mut count = 0;
    for track in tracks {
        let last = retired_at(state, &series[track.series as usize]);
        let old = panel.origins()[track.rounds.clone()].partition_point(|&origin| Some(origin) <= last);
        track.rounds.start += old;
        count += old;
    }
    count
}

/// A warning if the series that join seem to be old ones under new ids.
pub(super) fn changed_ids(state: &CombinerState, series: &[String]) -> Option<String> {
    let new: Vec<_> = series
        .iter()
        .map(String::as_str)
        .filter(|name| !state.has_series(name) && retired_at(state, name).is_none())
        .collect();
    new.first()?;
    let present: foldhash::HashSet<_> = series.iter().map(String::as_str).collect();
    let absent: Vec<_> = state.series().filter(|name| !present.contains(name)).collect();
    if 2 * new.len() < series.len() || 2 * absent.len() < new.len() {
        return near_twins("series", [absent, new].concat().into_iter().map(shown));
    }
    let names = |names: &[&str]| listed(names.iter().map(|name| quoted(&shown(name))));
    Some(format!(
        "this run has {} that the state does not know ({}), and lacks {} that it does ({}); ids are compared as text, so if \
         these are the same, take the run back with `hedgerow undo` and write them as before",
        counted(new.len(), "series"),
        names(&new),
        counted(absent.len(), "series"),
        names(&absent)
    ))
}
