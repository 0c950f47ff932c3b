//! Takes a run's outcomes and new rounds into the state.

use super::change::{StateChange, Wording};
use super::future;
use super::newcomers::{changed_ids, check_new_experts, leave_out_retired};
use super::saved_options::{check_settings, remember, retired_at, starts_pooling};
use crate::Result;
use crate::combine::options::{Options, Purpose};
use crate::combine::prepared::Prepared;
use crate::combine::timing::rounds::Rounds;
use crate::combine::timing::vintages::Reconciler;
use crate::error::refuse;
use crate::names::{Lookup, shown};
use crate::text::{counted, quoted};
use hedgerow::combine::state::{CombinerState, DEFAULT_WINDOW, Delivery, Outcome};
use hedgerow::combine::{ABSENT, Panel, Replay, Request};
use std::hash::Hasher;

/// Identifies everything that a run brings, whatever the order of its columns.
fn fingerprint(prepared: &Prepared, series: &[String]) -> u64 {
    let (panel, mut hasher, mut bytes) = (prepared.panel(), twox_hash::XxHash3_64::new(), Vec::new());
    let bits = |value: f64| if value.is_nan() { u64::MAX } else { value.to_bits() }.to_le_bytes();
    panel.experts.iter().for_each(|name| bytes.extend(name.bytes().chain([0xff])));
    for track in panel.tracks {
        bytes.extend(
            series[track.series as usize].bytes().chain([0xff]).chain(bits(track.level.unwrap_or(0.0))),
        );
        for round in track.rounds.clone() {
            bytes.extend(
                [panel.times, panel.cutoffs, panel.due]
                    .iter()
                    .filter_map(|times| times.get(round))
                    .flat_map(|time| time.to_le_bytes()),
            );
            bytes.extend(
                panel.events.get(round).into_iter().flatten().flat_map(|number| number.to_le_bytes()),
            );
            panel.forecasts(round).chain([panel.outcomes[round]]).for_each(|value| bytes.extend(bits(value)));
            hasher.write(&bytes);
            bytes.clear();
        }
    }
    hasher.write(
        &prepared
            .outcome_table
            .as_ref()
            .map_or(0, crate::combine::timing::outcomes::OutcomeTable::fingerprint)
            .to_le_bytes(),
    );
    hasher.finish()
}

/// Delivers the outcomes and issues the new rounds. The experts of `prepared` become those of the state.
pub(crate) fn advance(
    state: &mut CombinerState,
    continued: bool,
    prepared: &mut Prepared,
    options: &Options,
    request: Request,
) -> Result<(Replay, StateChange)> {
    if continued {
        check_settings(&prepared.settings, state, true)?;
    } else {
        *state = CombinerState::new(prepared.settings.clone())?;
    }
    let mut series: Vec<_> =
        (0..prepared.records.series_count()).map(|series| prepared.series_name(series)).collect();
    let has_forecasts = !prepared.records.experts.is_empty();
    // A run that is repeated need not repeat its options.
    let window = state.window();
    let rerun = state.begin_run(fingerprint(prepared, &series))?;
    if starts_pooling(&prepared.settings, state) {
        state.start_pooling();
    }
    state.start_intervals(&prepared.settings.levels);
    remember(state, options, prepared)?;
    state.set_window(options.window.unwrap_or(window));
    // A window counts rounds, and must last as many times where each has several.
    let Rounds { times, events, .. } = &prepared.rounds;
    let tracks = prepared.rounds.tracks.iter().filter(|_| !events.is_empty());
    if let Some(most) =
        tracks.flat_map(|track| times[track.rounds.clone()].chunk_by(i64::eq)).map(<[_]>::len).max()
    {
        state.set_window(
            options.window.unwrap_or(DEFAULT_WINDOW).saturating_mul(most as u32).max(state.window()),
        );
    }
    prepared.records.times.clock.into_iter().try_for_each(|clock| state.set_clock(clock))?;
    let known = state.experts().len();
    admit(state, prepared);
    if continued {
        check_new_experts(state, known, prepared, options)?;
    }
    let predicts = options.columns.given.purpose == Purpose::Predict;
    if predicts {
        prepared.rounds.warnings.extend(future::newcomers(state, &series, known));
    } else if continued && has_forecasts {
        let warning =
            changed_ids(state, &series).filter(|warning| !prepared.rounds.warnings.contains(warning));
        prepared.rounds.warnings.extend(warning);
    }
    let mut outcomes = std::mem::take(&mut prepared.rounds.arrivals);
    add_other_series(state, prepared, &mut series, &mut outcomes)?;
    for (name, own) in series.iter().zip(&mut outcomes).filter(|own| !state.has_series(own.0)) {
        own.retain(|outcome| Some(outcome.time) > retired_at(state, name));
    }

    let (panel, known_series) = (prepared.panel(), state.series().len());
    let delivery = Delivery {
        series: &series,
        outcomes: &outcomes,
        keeps_outcomes: prepared
            .outcome_table
            .as_ref()
            .is_some_and(|outcome_table| outcome_table.has_versions),
        allows_jump: options.allow_jump,
        ..Delivery::default()
    };
    let mut tracks = if has_forecasts { panel.tracks.to_vec() } else { Vec::new() };
    let retired_rounds = leave_out_retired(state, &panel, &series, &mut tracks);
    let mut advance = state.advance(&Panel { tracks: &tracks, ..panel }, delivery, request)?;
    let found = &mut advance.found;
    found.too_old += retired_rounds;
    if let Some(outcome_table) = prepared.outcome_table.as_ref().filter(|own| !own.by_position) {
        for (name, versions) in outcome_table
            .unclaimed(series.iter().map(String::as_str))
            .into_iter()
            .filter(|own| retired_at(state, own.0).is_none())
        {
            found.unmatched.extend(name, versions.iter().map(|version| version.time).collect());
        }
    }
    // A first table often has history from before its forecasts, and a hub's outcomes have series that nobody forecasts.
    if known_series == 0 && panel.outcomes.iter().any(|outcome| !outcome.is_nan()) || prepared.hub.is_some() {
        found.unmatched = Default::default();
    }
    if predicts {
        future::check(prepared, state, &advance.found)?;
    }
    let wording = Wording { prepared, state };
    wording.check(&advance)?;
    let (found, new_series) = (&advance.found, state.series().len() - known_series);
    let (mut change, mut warnings) =
        (StateChange { rerun, new_series, ..StateChange::of(found, state) }, wording.warnings(found));
    match wording.unforecast(found) {
        Some(fault) if found.issued + found.corrected == 0 => {
            change.failure =
                Some(format!("{fault}; the outcomes were saved, so run again once there are forecasts"));
        }
        fault => warnings.extend(fault),
    }
    prepared.rounds.warnings.extend(warnings);
    Ok((advance.replay, change))
}

/// Matches the table's experts with the state's, in any letter case.
fn admit(state: &mut CombinerState, prepared: &mut Prepared) {
    let records = &mut prepared.records;
    let (lookup, mut columns, mut new) =
        (Lookup::new(state.experts()), vec![ABSENT; state.experts().len()], Vec::new());
    for (name, &column) in records.experts.iter().zip(&records.columns) {
        let is_free = |&at: &usize| {
            state.experts()[at] == *name
                || columns[at] == ABSENT && records.experts.binary_search(&state.experts()[at]).is_err()
        };
        match lookup.find(name).filter(is_free) {
            Some(at) => columns[at] = column,
            None => new.push((name.as_str(), column)),
        }
    }
    columns.extend(new.iter().map(|&(_, column)| column));
    state.admit(new.into_iter().map(|(name, _)| name));
    (records.experts, records.columns) = (state.experts().to_vec(), columns);
}

/// Adds the state's series that have outcomes in a table of their own, and no rows in this run.
fn add_other_series(
    state: &CombinerState,
    prepared: &Prepared,
    series: &mut Vec<String>,
    outcomes: &mut Vec<Vec<Outcome>>,
) -> Result<()> {
    let Some(outcome_table) = prepared.outcome_table.as_ref().filter(|own| !own.by_position) else {
        return Ok(());
    };
    let present: foldhash::HashSet<_> = series.iter().map(String::as_str).collect();
    let matches = |name: &&str| !outcome_table.of(name).is_empty();
    let others: Vec<_> = state.series().filter(|name| !present.contains(name)).filter(matches).collect();
    if !outcome_table.all().is_empty() && others.is_empty() && !present.iter().any(matches) {
        refuse!(
            "{}: no row matched a series among its {}, which begin with {}; write the series alike in both tables, since ids are compared as text",
            outcome_table.table.name(),
            counted(outcome_table.all().len(), "outcome"),
            quoted(&shown(outcome_table.example().unwrap_or_default().0))
        );
    }
    let (hub_lag, mut known) = (prepared.roles.hub_lag(), Vec::new());
    let mut reconciler = Reconciler {
        table: &prepared.table,
        outcome_table: Some(outcome_table),
        hub_lag,
        revisions: None,
        matched: 0,
    };
    for name in others {
        reconciler.gather(&prepared.records, &[], || name.to_owned(), &mut known)?;
        series.push(name.to_owned());
        outcomes.push(known.iter().map(|known| known.first).collect());
    }
    Ok(())
}
