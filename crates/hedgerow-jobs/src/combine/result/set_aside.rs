//! The wild values that the default rule did not use, and where they stand.

use crate::combine::prepared::Prepared;
use crate::combine::timing::rounds::Round;
use crate::names::shown;
use crate::table::Entry;
use crate::text::{quoted, short};
use crate::time;
use hedgerow::combine::{Note, Screened};
use serde::Serialize;

/// A wild value that the default rule did not use. Its row is still scored.
#[derive(Clone, Debug, Serialize)]
pub struct SetAside {
    /// The row's number in its file, unless an earlier run brought it.
    pub row: Option<usize>,
    #[allow(missing_docs)]
    pub series: String,
    #[allow(missing_docs)]
    pub time: Option<String>,
    /// Whose forecast it was; `None` for an outcome.
    pub expert: Option<String>,
    /// The same in words.
    pub message: String,
}

pub(super) fn set_aside(prepared: &Prepared, notes: &[Note]) -> Vec<SetAside> {
    notes.iter().zip(rows_of(prepared, notes)).map(|(note, row)| describe(prepared, note, row)).collect()
}

/// The row behind each note. Where rows were merged, that is the one that holds the wild forecast.
fn rows_of<'a>(prepared: &'a Prepared, notes: &[Note]) -> Vec<Option<Entry<'a>>> {
    let (panel, each) = (prepared.panel(), prepared.records.endings.len().max(1));
    let mut rows: Vec<_> = notes
        .iter()
        .map(|note| note.round.map(|round| prepared.table.entry(prepared.row_of(Round(round)))))
        .collect();
    let mut wanted = foldhash::HashMap::<_, Vec<_>>::default();
    for (at, note) in notes.iter().enumerate() {
        if let (Some(round), Screened::Forecast(expert)) = (note.round, note.screened) {
            let record = prepared.rounds.record(Round(round)).index() / each;
            wanted
                .entry(record as u32)
                .or_default()
                .extend(panel.forecasts(round).nth(expert).map(|value| (at, value)));
        }
    }
    let of_row = &prepared.records.of_row;
    for entry in prepared.table.entries().take_while(|_| !wanted.is_empty() && !of_row.is_empty()) {
        let held = wanted.get(&of_row[entry.keyed.0]).into_iter().flatten();
        held.filter(|own| entry.source.row(entry.row.0).contains(&own.1))
            .for_each(|own| rows[own.0] = Some(entry));
    }
    rows
}

fn describe(prepared: &Prepared, note: &Note, entry: Option<Entry>) -> SetAside {
    let (panel, table) = (prepared.panel(), &prepared.table);
    let series = shown(&prepared.series_name(panel.tracks[note.track].series as usize));
    let time = prepared.roles.time.map(|column| {
        entry.map_or_else(
            || time::spell(note.time, prepared.records.times.clock),
            |entry| table.keys(column).get(entry.keyed.0).into(),
        )
    });
    let keys: Vec<_> = Some(&series)
        .filter(|series| !series.is_empty())
        .into_iter()
        .chain(&time)
        .map(|key| crate::text::inert(key))
        .collect();
    let place = match entry.map(|entry| entry.source.place(entry.row)) {
        Some(place) if keys.is_empty() => place,
        Some(place) => format!("{place} ({})", keys.join(", ")),
        None => keys.join(", "),
    };
    let value = |value: Option<f64>| value.map(|value| format!(" {}", short(value))).unwrap_or_default();
    let (expert, what) = match note.screened {
        Screened::Forecast(expert) => {
            let (name, forecast) =
                (&panel.experts[expert], note.round.and_then(|round| panel.forecasts(round).nth(expert)));
            (Some(name.clone()), format!("the forecast{} of {} was not used", value(forecast), quoted(name)))
        }
        Screened::Outcome => (
            None,
            format!(
                "the outcome{} was not learned from",
                value(note.round.map(|round| panel.outcomes[round]))
            ),
        ),
        Screened::Restart => {
            (None, "one of the first six rounds up to here had an error far beyond the others, so its learner began again".into())
        }
    };
    SetAside {
        row: entry.map(|entry| entry.source.line(entry.row)),
        series,
        time,
        expert,
        message: format!("{place}: {what}"),
    }
}
