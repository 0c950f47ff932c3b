//! What a run did to its state, and what the user must hear of that.

use crate::Result;
use crate::combine::prepared::Prepared;
use crate::combine::timing::rounds::Round;
use crate::error::refuse;
use crate::measure::IssuedScores;
use crate::names::shown;
use crate::text::{counted, grouped, quoted};
use crate::time;
use hedgerow::Delay;
use hedgerow::combine::state::{Advance, CombinerState, Examples, Findings, OPEN_ROUNDS};
use serde::Serialize;

/// What a run did to its state.
#[derive(Clone, Debug, Default, Serialize)]
pub struct StateChange {
    /// Rounds that were forecast now.
    pub issued: usize,
    /// Waiting rounds that were forecast again, in place of their earlier forecast.
    pub corrected: usize,
    /// Rounds that got the forecast that they had been given before.
    pub repeated: usize,
    /// Rounds from before the window, which get no forecast.
    pub too_old: usize,
    /// Waiting rounds whose outcome arrived.
    pub outcomes_arrived: usize,
    /// Outcomes that count in place of others.
    pub revised: usize,
    /// Outcomes that differ from what was learned too long ago.
    pub revised_too_late: usize,
    /// Outcomes for rounds that had given up waiting.
    pub too_late: usize,
    /// Outcomes that belong to no round.
    pub unmatched: usize,
    /// Series that joined.
    pub new_series: usize,
    /// How the forecasts that were issued for the arrived and revised outcomes did.
    pub scores: Option<IssuedScores>,
    /// Whether this run repeated the latest one.
    pub rerun: bool,
    /// Why the run fails, though its state is saved.
    #[serde(skip)]
    pub(crate) failure: Option<String>,
}

impl std::fmt::Display for StateChange {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let others = |counts: &[(usize, &str)]| -> String {
            counts
                .iter()
                .filter(|own| own.0 > 0)
                .map(|(count, what)| format!(", {} {what}", grouped(count)))
                .collect()
        };
        write!(
            out,
            "State: {} forecast{}; outcomes arrived for {}{}.",
            counted(self.issued, "round"),
            others(&[
                (self.corrected, "forecast again"),
                (self.repeated, "given their earlier forecast"),
                (self.too_old, "too old for the window"),
            ]),
            counted(self.outcomes_arrived, "earlier round"),
            others(&[(self.revised, "revised"), (self.unmatched, "matched nothing")]),
        )?;
        self.scores.iter().try_for_each(|scores| write!(out, " What was issued for those: {scores}."))
    }
}

impl StateChange {
    pub(super) fn of(found: &Findings, state: &CombinerState) -> Self {
        Self {
            issued: found.issued,
            corrected: found.corrected,
            repeated: found.repeated,
            too_old: found.too_old,
            outcomes_arrived: found.delivered,
            revised: found.revised.count,
            revised_too_late: found.revised_too_late.count,
            too_late: found.too_late.count,
            unmatched: found.unmatched.count,
            scores: IssuedScores::of(&found.received, state.settings()),
            ..Self::default()
        }
    }
}

/// Puts a run's findings into words.
pub(super) struct Wording<'a> {
    pub prepared: &'a Prepared,
    pub state: &'a CombinerState,
}

impl Wording<'_> {
    fn place(&self, round: usize) -> String {
        self.prepared.table.place(self.prepared.row_of(Round(round)))
    }

    /// A cutoff that stands for "just before" a date is shown as that date.
    fn origin(&self, origin: i64) -> String {
        time::spell_origin(origin, self.state.clock(), self.state.settings().delay == Delay::Cutoff)
    }

    /// Refuses a run that cannot do what it came for.
    pub fn check(&self, Advance { found, jump, .. }: &Advance) -> Result<()> {
        if let Some((round, latest)) = *jump {
            refuse!(
                "{}: the leap from {} to {} looks like a mistyped time, and would shut out the rounds between; mend it, or pass --allow-jump",
                self.place(round),
                self.origin(latest),
                self.origin(self.prepared.panel().origins()[round])
            );
        }
        let undo = "if that is a mistake of the latest run, take it back with `hedgerow undo`";
        if let Some((round, latest)) = found.stranded {
            refuse!(
                "{} cannot be forecast, since the state has gone on to {}; {undo}, and else leave the row out, or replay the table into a new state file",
                self.place(round),
                self.origin(latest)
            );
        }
        let brings = found.issued + found.corrected + found.repeated + found.delivered + found.revised.count;
        if found.too_old > 0 && brings == 0 {
            refuse!(
                "{}: no row can be forecast, since the state has gone on past them all; check that this is the right table, or {undo}",
                self.prepared.table.name()
            );
        }
        Ok(())
    }

    /// What is wrong with the new rows that no expert forecast, if there are any.
    pub fn unforecast(&self, found: &Findings) -> Option<String> {
        let (count, round) = found.unforecast?;
        Some(format!(
            "{}: no expert has a forecast for this new row ({} in all)",
            self.place(round),
            counted(count, "round")
        ))
    }

    pub fn warnings(&self, found: &Findings) -> Vec<String> {
        let named = |Examples { count, first }: &Examples| {
            let name = |(series, time): &(String, i64)| match &**series {
                "" => time::spell(*time, self.state.clock()),
                name => format!("{} at {}", quoted(&shown(name)), time::spell(*time, self.state.clock())),
            };
            let names = first.iter().map(name).collect::<Vec<_>>().join(", ");
            (*count > 0).then(|| {
                (counted(*count, "outcome"), if *count > first.len() { names + ", …" } else { names })
            })
        };
        let replay = "replay the whole table into a new state file";
        let warnings = [
            named(&found.unmatched).map(|(count, names)| {
                format!("{count} matched no forecast ({names}); write times and ids as in the forecasts, and give an outcome after its forecast")
            }),
            named(&found.revised_too_late).map(|(count, names)| {
                format!("{count} changed more than {OPEN_ROUNDS} rounds after being learned ({names}); the old value stays learned, so to use the new one, {replay}")
            }),
            named(&found.too_late).map(|(count, names)| {
                format!("{count} came too late to be used ({names}); raise --window for the future, or {replay}")
            }),
            found.changed.map(|round| {
                format!("{} has other forecasts than when it was issued, and keeps its old combined forecast, since its outcome is known", self.place(round))
            }),
            found.overtaken.map(|(round, latest)| {
                format!("{} gets no forecast, since the state has gone on to {}; to add earlier rounds, {replay}", self.place(round), self.origin(latest))
            }),
            (found.expired > 0).then(|| {
                format!("{} gave up waiting for an outcome; if outcomes take that long, raise --window", counted(found.expired, "round"))
            }),
        ];
        warnings.into_iter().flatten().collect()
    }
}
