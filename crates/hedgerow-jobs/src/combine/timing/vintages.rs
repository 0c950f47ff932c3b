//! What was known about a series' outcomes, and from when.

use super::outcomes::{OutcomeTable, Version};
use crate::Result;
use crate::combine::layout::records::{Record, Records};
use crate::error::refuse;
use crate::table::{Row, Table};
use hedgerow::combine::Event;
use hedgerow::combine::state::Outcome;

/// An outcome as it was first usable, and as it finally stood.
#[derive(Clone, Copy)]
pub(crate) struct Vintages {
    pub first: Outcome,
    pub last: f64,
    /// Its row in the forecasts' table, if it came from there.
    row: Option<Row>,
}

/// Reconciles the outcomes in a series' rows with each other and with the table of outcomes.
pub(crate) struct Reconciler<'a> {
    pub table: &'a Table,
    pub outcome_table: Option<&'a OutcomeTable>,
    /// A hub's cutoffs are one tick before its reference dates, and data published on such a date counts.
    pub hub_lag: i64,
    /// The first pair of windows with different outcomes, and how many there are.
    pub revisions: Option<(String, usize)>,
    pub matched: usize,
}

impl Reconciler<'_> {
    /// Fills `known`, in order of time. `own` are the series' records, sorted by cutoff and time.
    pub fn gather(
        &mut self,
        records: &Records,
        own: &[Record],
        name: impl FnOnce() -> String,
        known: &mut Vec<Vintages>,
    ) -> Result<()> {
        let (cutoff, time) = (|record| records.cutoff(record), |record| records.time(record));
        let key = |known: &Vintages| (known.first.time, known.first.event);
        let mut latest: Option<(Record, f64)> = None;
        known.clear();
        for &record in own {
            let (value, row) = (records.outcomes[record.index()], records.row(record));
            match latest.filter(|&(other, _)| records.identity(other) == records.identity(record)) {
                _ if value.is_nan() => {}
                Some((other, old)) if old != value => {
                    let places = self.table.places(records.row(other), row);
                    refuse!("{places}: the outcomes {old} and {value} disagree; make them the same");
                }
                Some(_) => {}
                None => {
                    known.push(Vintages {
                        first: Outcome {
                            time: time(record),
                            event: records.event(record),
                            value,
                            due: time(record),
                        },
                        last: value,
                        row: Some(row),
                    });
                    latest = Some((record, value));
                }
            }
        }
        if let Some(outcome_table) = self.outcome_table.filter(|outcome_table| !outcome_table.by_position) {
            let first_cutoff_from = |due: i64| {
                own.get(own.partition_point(|&record| cutoff(record) < Some(due)))
                    .and_then(|&record| cutoff(record))
            };
            known.extend(
                outcome_table
                    .of(&name())
                    .chunk_by(|a, b| (a.time, a.event) == (b.time, b.event))
                    .map(|versions| self.choose(versions, first_cutoff_from)),
            );
        }
        known.sort_by_key(key);
        for pair in
            known.windows(2).filter(|pair| key(&pair[0]) == key(&pair[1]) && pair[0].last != pair[1].last)
        {
            let (old, new) = (pair[0].last, pair[1].last);
            match (pair[0].row, pair[1].row, self.outcome_table) {
                // Windows made at different times may have seen different vintages, and each keeps its own.
                (Some(first), Some(second), _) => {
                    self.revisions
                        .get_or_insert_with(|| {
                            (format!("{}: the outcomes {old} and {new}", self.table.places(first, second)), 0)
                        })
                        .1 += 1;
                }
                (Some(row), None, Some(outcome_table)) if !outcome_table.has_versions => {
                    let other = outcome_table
                        .all()
                        .iter()
                        .find(|version| (version.time, version.value) == (pair[1].first.time, new));
                    let other =
                        outcome_table.table.place(Row(other.map_or(0, |version| version.row as usize)));
                    refuse!(
                        "{} and {other}: the outcomes {old} and {new} disagree; make them the same",
                        self.table.place(row)
                    );
                }
                _ => {}
            }
        }
        // The table of outcomes has the last word, and else the first window.
        known.dedup_by(|later, kept| {
            let same = key(later) == key(kept);
            if same && later.row.is_none() {
                *kept = *later;
            }
            same
        });
        // With no dates of publication, what a hub's round still forecasts was not known to it.
        if self.hub_lag > 0 && !self.outcome_table.is_some_and(|outcome_table| outcome_table.has_versions) {
            for (cutoff, time) in own
                .iter()
                .filter_map(|&record| Some((cutoff(record)?, time(record))))
                .filter(|own| own.0 >= own.1)
            {
                let start = known.partition_point(|known| known.first.time < time);
                for known in known[start..].iter_mut().take_while(|known| known.first.time == time) {
                    known.first.due = known.first.due.max(cutoff + 1);
                }
            }
        }
        Ok(())
    }

    /// An outcome is learned once, as it stood at the first cutoff that knew of it.
    fn choose(&self, versions: &[Version], first_cutoff_from: impl Fn(i64) -> Option<i64>) -> Vintages {
        let usable = |version: &Version| version.published.saturating_sub(self.hub_lag);
        let (time, due) = (versions[0].time, versions[0].time.max(usable(&versions[0])));
        let cutoff = first_cutoff_from(due).unwrap_or(due);
        let value = versions[versions.partition_point(|version| usable(version) <= cutoff) - 1].value;
        Vintages {
            first: Outcome { time, event: versions[0].event, value, due },
            last: versions[versions.len() - 1].value,
            row: None,
        }
    }

    /// What a record learns, when it may, and what it is scored against.
    pub fn settle(&mut self, known: &[Vintages], (time, event): (i64, Event), own: f64) -> (f64, i64, f64) {
        let Some((&Vintages { first, last, row }, value)) =
            Outcome::find(known, |known| known.first, time, event)
        else {
            return (own, time, own);
        };
        let last = if first.event == event { last } else { value };
        self.matched += usize::from(row.is_none());
        if row.is_some() && !own.is_nan() { (own, first.due, own) } else { (value, first.due, last) }
    }
}
