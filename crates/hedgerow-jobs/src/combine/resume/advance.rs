//! Takes a run's outcomes and new rounds into the state.

use super::saved_options::{check_settings, remember, starts_pooling};
use crate::Result;
use crate::combine::options::Options;
use crate::combine::prepared::Prepared;
use crate::combine::timing::rounds::{Round, Rounds};
use crate::combine::timing::vintages::Reconciler;
use crate::error::refuse;
use crate::names::{Lookup, near_twins, shown};
use crate::text::{counted, folded, grouped, quoted};
use crate::time;
use hedgerow::combine::{ABSENT, Panel, Replay, Request};
use hedgerow::internal::{CombinerState, DEFAULT_WINDOW, Outcome};
use serde::Serialize;
use std::hash::Hasher;

/// What a run did to its state.
#[derive(Clone, Debug, Default, Serialize)]
pub struct StateChange {
    /// Rounds that were forecast now.
    pub issued: usize,
    /// Rounds that got the forecast that they had been given before.
    pub repeated: usize,
    /// Rounds from before the window, which get no forecast.
    pub too_old: usize,
    /// Waiting rounds whose outcome arrived.
    pub outcomes_arrived: usize,
    /// Outcomes that differ from what was learned.
    pub revised: usize,
    /// Outcomes for rounds that had given up waiting.
    pub too_late: usize,
    /// Whether this run repeated the latest one.
    pub rerun: bool,
}

impl std::fmt::Display for StateChange {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let counts = [
            (self.repeated, "given their earlier forecast"),
            (self.too_old, "too old for the window and left empty"),
        ];
        let others: String = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!(", {} {what}", grouped(count)))
            .collect();
        write!(
            out,
            "State: {} forecast{others}; {} arrived for earlier rounds.",
            counted(self.issued, "round"),
            counted(self.outcomes_arrived, "outcome")
        )
    }
}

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
    let series: Vec<_> =
        (0..prepared.records.series_count()).map(|series| prepared.series_name(series)).collect();
    let has_forecasts = !prepared.records.experts.is_empty();
    let mut change =
        StateChange { rerun: state.begin_run(fingerprint(prepared, &series))?, ..StateChange::default() };
    if starts_pooling(&prepared.settings, state) {
        state.start_pooling();
    }
    state.start_intervals(&prepared.settings.levels);
    remember(state, options, prepared)?;
    options.window.into_iter().for_each(|window| state.set_window(window));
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
    prepared.records.times.clock.into_iter().for_each(|clock| state.set_clock(clock));
    let known = state.experts().len();
    admit(state, prepared);
    let lost_target = options
        .columns
        .target
        .as_ref()
        .filter(|_| continued && prepared.roles.targets.is_empty() && prepared.outcome_table.is_none());
    let is_outcome = |name: &&String| {
        crate::combine::schema::vocabulary::OBSERVATIONS
            .iter()
            .chain(&["actuals", "outcome", "target", "truth"])
            .any(|own| *own == folded(name))
    };
    if let Some((target, name)) = lost_target.zip(state.experts()[known..].iter().find(is_outcome)) {
        refuse!(
            "{}: there is no column {}, and {} would join as an expert; rename it, or --ignore it",
            prepared.table.name(),
            quoted(target),
            quoted(name)
        );
    }
    let newcomers = series.iter().filter(|name| state.tracks_of(name).next().is_none());
    if continued && newcomers.clone().next().is_some() {
        let names: Vec<_> = state.series().chain(newcomers.map(String::as_str)).collect();
        let twins = near_twins("series", names.into_iter().map(shown));
        prepared.rounds.warnings.extend(twins.filter(|twins| !prepared.rounds.warnings.contains(twins)));
    }
    deliver(state, prepared, &series, &mut change)?;

    let panel = prepared.panel();
    let advance = state.advance(
        &Panel { tracks: if has_forecasts { panel.tracks } else { &[] }, ..panel },
        &series,
        request,
    )?;
    let mut replay = advance.replay;
    if !has_forecasts {
        replay.combined.fill(f64::NAN);
        replay.weights.fill(f64::NAN);
        replay.bounds.fill(f64::NAN);
    }
    (change.issued, change.repeated, change.too_old) = (advance.issued, advance.repeated, advance.too_old);
    let place = |round: usize| prepared.table.place(prepared.row_of(Round(round)));
    let changed = advance.changed.map(|round| {
        format!("{} has other forecasts than when its round was issued, and gets that forecast back; give all of a round's forecasts in one run", place(round))
    });
    let too_old = match advance.overtaken {
        Some((round, latest)) => Some(format!(
            "{} gets no forecast, since the state has gone on to {}; to add earlier rounds or undo a wrong time, replay the table into a new state file",
            place(round),
            time::spell(latest, state.clock())
        )),
        None => (advance.too_old > 0 && options.output.is_some()).then(|| {
            format!(
                "the output is empty for {} from before the window; keep earlier outputs, or raise --window",
                counted(advance.too_old, "row")
            )
        }),
    };
    prepared.rounds.warnings.extend(changed.into_iter().chain(too_old));
    if advance.expired > 0 {
        prepared.rounds.warnings.push(format!(
            "{} gave up waiting for an outcome; if outcomes take that long, raise --window",
            counted(advance.expired, "round")
        ));
    }
    Ok((replay, change))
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

fn deliver(
    state: &mut CombinerState,
    prepared: &mut Prepared,
    series: &[String],
    change: &mut StateChange,
) -> Result<()> {
    let mut arrivals: Vec<(String, Vec<Outcome>)> = Vec::new();
    if let Some(outcome_table) = &prepared.outcome_table {
        let present: foldhash::HashSet<_> = series.iter().map(String::as_str).collect();
        let hub_lag = i64::from(prepared.roles.output_type.is_some());
        let (mut reconciler, mut known) = (
            Reconciler {
                table: &prepared.table,
                outcome_table: Some(outcome_table),
                hub_lag,
                revisions: None,
                matched: 0,
            },
            Vec::new(),
        );
        for name in state.series().filter(|name| !present.contains(name)) {
            reconciler.gather(&prepared.records, &[], || name.to_owned(), &mut known)?;
            arrivals.push((name.to_owned(), known.iter().map(|known| known.first).collect()));
        }
        let matches = |name: &str| !outcome_table.of(name).is_empty();
        if !outcome_table.all().is_empty()
            && !outcome_table.by_position
            && !state.series().any(matches)
            && !present.into_iter().any(matches)
        {
            refuse!(
                "{}: no row matched a series; write the series alike in both tables, since ids are compared as text",
                outcome_table.table.name()
            );
        }
    }
    // With as_of, revisions are expected, and the version to learn from has been chosen.
    let expects_revisions =
        prepared.outcome_table.as_ref().is_some_and(|outcome_table| outcome_table.has_versions);
    let (own, clock) = (std::mem::take(&mut prepared.rounds.arrivals), state.clock());
    let (mut first_revised, mut first_late) = (None, None);
    for (name, outcomes) in
        series.iter().zip(&own).chain(arrivals.iter().map(|(name, outcomes)| (name, outcomes)))
    {
        let arrived = state.observe(name, outcomes);
        let place = |time: i64| match &**name {
            "" => time::spell(time, clock),
            name => format!("{} at {}", quoted(&shown(name)), time::spell(time, clock)),
        };
        change.outcomes_arrived += arrived.delivered;
        change.too_late += arrived.too_late.len();
        first_late = first_late.or_else(|| arrived.too_late.first().map(|&time| place(time)));
        if !expects_revisions {
            change.revised += arrived.revised.len();
            first_revised = first_revised.or_else(|| {
                arrived
                    .revised
                    .first()
                    .map(|&(time, old, new)| format!("{}, from {old} to {new}", place(time)))
            });
        }
    }
    let replay = "replay the whole table into a new state file";
    let warnings = &mut prepared.rounds.warnings;
    warnings.extend(first_revised.map(|first| {
        format!("{} revised after being learned (first for {first}); the old value stays learned, so to use the new one, {replay}", counted(change.revised, "outcome"))
    }));
    warnings.extend(first_late.map(|first| {
        format!(
            "{} came too late to be used (first for {first}); raise --window for the future, or {replay}",
            counted(change.too_late, "outcome")
        )
    }));
    Ok(())
}
