//! Where `predict` differs from a run: the rows must follow the backtest, and nothing is learned from them.

use crate::combine::prepared::Prepared;
use crate::error::refuse;
use crate::names::shown;
use crate::text::{counted, listed, quoted};
use crate::{Error, Result};
use hedgerow::combine::state::{CombinerState, Findings};

/// Keeps the future's outcomes for scoring only. A row for a time whose outcome the backtest had gets that.
pub(crate) fn hide_outcomes(prepared: &mut Prepared, state: &CombinerState) -> Result<()> {
    if prepared.settings.levels != state.settings().levels {
        refuse!(
            "{}: the models bring intervals of their own, and in the backtest they did not; leave out those columns",
            prepared.table.name()
        );
    }
    let rounds = &mut prepared.rounds;
    rounds.finals = rounds.finals().to_vec();
    rounds.outcomes.fill(f64::NAN);
    rounds.arrivals.iter_mut().for_each(Vec::clear);
    let tracks = if rounds.cutoffs.is_empty() { Vec::new() } else { rounds.tracks.clone() };
    // Only a later cutoff could use such an outcome.
    for tracks in
        tracks.chunk_by(|a, b| a.series == b.series).filter(|own| own.iter().any(|own| own.rounds.len() > 1))
    {
        let memory = state.memory(&prepared.series_name(tracks[0].series as usize))?;
        let rounds = &mut prepared.rounds;
        for round in tracks.iter().flat_map(|track| track.rounds.clone()) {
            let event = rounds.events.get(round).copied().unwrap_or_default();
            if let Some(known) = memory.outcome(rounds.times[round], event) {
                (rounds.outcomes[round], rounds.due[round]) = (known.value, known.due);
            }
        }
    }
    Ok(())
}

/// Warnings about the series and experts that the backtest did not have. It had so many `experts`.
pub(super) fn newcomers(state: &CombinerState, series: &[String], experts: usize) -> Vec<String> {
    let new: Vec<_> =
        series.iter().filter(|name| !state.has_series(name)).map(|name| quoted(&shown(name))).collect();
    let joined = &state.experts()[experts..];
    let warnings = [
        (!new.is_empty()).then(|| {
            let count = counted(new.len(), "series");
            format!(
                "the backtest lacks {count} ({}), so nothing is known of them; ids are compared as text",
                listed(&new)
            )
        }),
        (!joined.is_empty()).then(|| {
            format!(
                "the backtest lacks {}, which joined with no record; drop any that is no forecast",
                listed(joined)
            )
        }),
    ];
    warnings.into_iter().flatten().collect()
}

pub(super) fn check(prepared: &Prepared, state: &CombinerState, found: &Findings) -> Result<()> {
    let (name, within) = (prepared.table.name(), found.too_old + found.repeated + found.corrected);
    if within > 0 {
        refuse!("{name}: some forecasts lie within the backtest; give only those that follow it");
    } else if found.issued == 0 {
        refuse!("{name}: there are no forecasts; give those of {}", listed(state.experts()));
    }
    Ok(())
}

/// `predict` takes no options, so a remedy that names one is of no use.
pub(crate) fn with_its_remedy(error: Error) -> Error {
    match error.to_string().split_once("; ") {
        Some((cause, remedy)) if remedy.contains("--") || cause.contains("the state") => {
            Error::Input(format!(
                "{}; give the future the same columns, of the same kinds, as the backtest",
                cause.replace("the state", "the backtest")
            ))
        }
        _ => error,
    }
}
