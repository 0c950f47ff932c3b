//! What `combine` has to say, as data.

use super::baselines::{Baseline, baselines};
use super::output::View;
use super::scores::{Coverage, Scorecard, Scorer};
use crate::combine::prepared::Prepared;
use crate::combine::resume::StateChange;
use crate::combine::timing::rounds::Round;
use crate::names::shown;
use crate::table::Row;
use crate::text::{counted, listed, name_of, quoted, short};
use crate::time;
use hedgerow::combine::{Note, Replay, Screened};
use hedgerow::{Delay, Rule};
use serde::Serialize;

/// The role given to each column.
#[derive(Clone, Debug, Default, Serialize)]
#[allow(missing_docs)]
pub struct ColumnRoles {
    pub target: Option<String>,
    pub time: Option<String>,
    /// How the time was read.
    pub time_reading: Option<String>,
    pub outcome_time: Option<String>,
    /// The library or hub whose layout the table has.
    pub layout: Option<&'static str>,
    /// The column of steps ahead or of folds, or the duration.
    pub horizon: Option<String>,
    pub by: Vec<String>,
    pub cutoff: Option<String>,
    pub quantile: Option<String>,
    pub class: Option<String>,
    pub event: Vec<String>,
    pub model: Option<String>,
    pub value: Option<String>,
    /// Each with the reason.
    pub unused: Vec<(String, &'static str)>,
}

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

/// The summary of `combine`. The main card is for point forecasts, or for quantiles if there is nothing else.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Summary {
    pub rule: Rule,
    pub loss: String,
    /// `None` where cutoffs say what was known.
    pub horizon: Option<u32>,
    pub pool: bool,
    pub rows: usize,
    pub series: usize,
    pub experts: Vec<String>,
    #[serde(flatten)]
    pub card: Scorecard,
    /// The card for quantiles, where there are point forecasts too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantiles: Option<Scorecard>,
    /// A hub's own ensembles, which are scored and not combined.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub baselines: Vec<Baseline>,
    pub columns: ColumnRoles,
    pub set_aside: Vec<SetAside>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<StateChange>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl crate::Summary for Summary {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Summary {
    pub(crate) fn new(
        prepared: &Prepared,
        replay: &Replay,
        scorer: &Scorer,
        state: Option<StateChange>,
    ) -> Self {
        let Prepared { table, roles, records, rounds, settings, outcome_table, one_step, columns, .. } =
            prepared;
        let name = |column: usize| table.columns[column].name.clone();
        let (mut points, mut quantiles) = (scorer.card(false), scorer.card(true));
        points.iter_mut().for_each(|card| {
            card.coverage = Coverage::of_bounds(&settings.levels, &replay.bounds, rounds.finals())
        });
        points.iter_mut().chain(&mut quantiles).filter(|_| *one_step).for_each(|card| card.horizons.clear());
        let width = records.endings.len().max(1);
        let mut notes: Vec<_> = scorer.omission().into_iter().collect();
        if let (future @ 1.., beyond, longest) = rounds.future {
            let capped = format!(
                ", except that {} beyond the horizons learned used those for horizon {longest}",
                counted(beyond / width, "row")
            );
            notes.push(format!(
                "{} with no cutoff used the latest weights for their horizon{}",
                counted(future / width, "row"),
                if beyond > 0 { &capped } else { "" }
            ));
        }
        if settings.rule == Rule::Auto && roles.time.is_none() && records.series_count() > 1 {
            notes.push(
                "with no time column, each series learned alone; name one with --time to let them share"
                    .into(),
            );
        }
        if !rounds.partial.is_empty() {
            notes.push(format!(
                "{} lacked some quantile levels, {}, and {}",
                listed(rounds.partial.iter().map(|own| &own.0)),
                counted(rounds.partial.iter().map(|own| own.1).sum::<usize>(), "time"),
                if settings.rule == Rule::Auto {
                    "counted only at the others"
                } else {
                    "sat out where another had them all"
                }
            ));
        }
        let rounds_with_bounds =
            replay.bounds.chunks((2 * settings.levels.len()).max(1)).zip(&replay.combined);
        if let count @ 1.. =
            rounds_with_bounds.filter(|(bounds, combined)| bounds[0].is_nan() && !combined.is_nan()).count()
        {
            notes.push(format!(
                "there is no interval for {}, made before any error of their series was known",
                counted(count, "forecast")
            ));
        }
        if records.endings.first().is_some_and(String::is_empty)
            && let count @ 1.. = View::new(prepared).lone_points(replay)
        {
            notes.push(format!(
                "there is no interval for {}, since no expert gave one",
                counted(count, "forecast")
            ));
        }
        let mut warnings = [&table.remarks[..], &rounds.warnings].concat();
        if let (Some(column), Delay::Horizon(horizon)) = (roles.horizon, settings.delay) {
            let longest =
                table.keys(column).map(|text| text.parse().unwrap_or(0.0)).into_iter().fold(0.0, f64::max);
            if longest > f64::from(horizon) {
                warnings.push(format!("column {} reaches {longest}, but --horizon is {horizon}; if it counts rounds, this replay leaks", quoted(&name(column))));
            }
        }
        let panel = prepared.panel();
        let is_silent = |&(_, &column): &(&String, &usize)| {
            panel.values.iter().skip(column).step_by(panel.stride.max(1)).all(|value| value.is_nan())
        };
        let silent = listed(
            panel
                .experts
                .iter()
                .zip(panel.columns)
                .filter(|(name, _)| state.is_none() && rounds.partial.iter().all(|own| own.0 != **name))
                .filter(is_silent)
                .map(|(name, _)| name),
        );
        let is_too_good = |card: &Scorecard| {
            card.scored_rows >= 10
                && card
                    .scores
                    .combined
                    .zip(card.scores.best_convex)
                    .is_some_and(|(own, best)| 2.0 * own < best)
        };
        if prepared.assumes_delay && points.as_ref().is_some_and(is_too_good) {
            warnings.push("each error foretells the next, as it does in forecasts from one origin; if these were made more than one step ahead, this gain is not real, so give --horizon".into());
        }
        let crossing = listed(&rounds.crossing);
        warnings.extend((!crossing.is_empty()).then(|| format!("the quantiles of {crossing} mostly cross; check that the ends of its intervals are not swapped")));
        warnings.extend((!silent.is_empty()).then(|| format!("there is no forecast at all from {silent}")));
        // A classifier may well be sure and right, or sure and wrong.
        warnings.extend(points.iter().filter(|_| !settings.classes).flat_map(odd_experts));
        Self {
            rule: settings.rule,
            loss: if points.is_none() && quantiles.is_some() {
                "pinball".into()
            } else {
                settings.loss.to_string()
            },
            horizon: settings.delay.horizon().or(one_step.then_some(1)),
            pool: settings.pools() && prepared.roles.time.is_some(),
            rows: records.count / width,
            series: records.series_count(),
            experts: prepared
                .experts_as_given()
                .into_iter()
                .map(|expert| records.experts[expert].clone())
                .collect(),
            quantiles: quantiles.clone().filter(|_| points.is_some()),
            card: points.or(quantiles).unwrap_or_default(),
            columns: ColumnRoles {
                target: roles.target_name.clone().or_else(|| {
                    outcome_table
                        .as_ref()
                        .map(|outcome_table| outcome_table.table.columns[outcome_table.column].name.clone())
                }),
                time: roles.time.map(name),
                time_reading: records.times.clock.map(|clock| match columns.dates.or(records.times.order) {
                    Some(order) => format!("{clock}, {}", name_of(order)),
                    None => clock.to_string(),
                }),
                outcome_time: outcome_table
                    .as_ref()
                    .and_then(|own| Some(own.table.columns[own.time?].name.clone())),
                layout: columns.given.layout,
                horizon: roles
                    .horizon
                    .or(roles.window)
                    .map(name)
                    .or_else(|| columns.given.lead.as_ref()?.spelled()),
                by: roles.series_columns().map(name).collect(),
                class: roles.class.map(name),
                event: roles.event.iter().copied().map(name).collect(),
                cutoff: roles.cutoff.map(name),
                quantile: roles.level.map(name),
                model: roles.long.map(|(model, _)| name(model)),
                value: roles.long.map(|(_, value)| name(value)),
                unused: roles.unused.iter().map(|&(column, reason)| (name(column), reason)).collect(),
            },
            baselines: baselines(prepared, replay),
            set_aside: replay
                .notes
                .iter()
                .zip(rows_of(prepared, &replay.notes))
                .map(|(note, row)| set_aside(prepared, note, row))
                .collect(),
            state,
            notes,
            warnings,
        }
    }
}

/// Warnings about columns whose scores suggest that they are no forecasts.
fn odd_experts(card: &Scorecard) -> Vec<String> {
    if card.scored_rows < 10 || card.gain.is_none() {
        return Vec::new();
    }
    let scores = || card.expert_scores.iter().filter_map(|(name, score)| Some((name, score.as_f64()?)));
    let mut ranked: Vec<_> = scores().map(|(_, score)| score).filter(|&score| score > 0.0).collect();
    ranked.sort_unstable_by(f64::total_cmp);
    let usual = ranked.get(ranked.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
    let wild = listed(scores().filter(|&(_, score)| score > 10.0 * usual).map(|(name, _)| name));
    let warning = format!(
        "the error of {wild} is over ten times the median expert's, which makes the mean easy to beat; \
         if that is no forecast, --ignore it"
    );
    if wild.is_empty() { Vec::new() } else { vec![warning] }
}

/// The row behind each note. Where rows were merged, that is the one that holds the wild forecast.
fn rows_of(prepared: &Prepared, notes: &[Note]) -> Vec<Option<Row>> {
    let (panel, each) = (prepared.panel(), prepared.records.endings.len().max(1));
    let mut rows: Vec<_> =
        notes.iter().map(|note| note.round.map(|round| prepared.row_of(Round(round)))).collect();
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
    for (row, record) in prepared.records.of_row.iter().enumerate().take_while(|_| !wanted.is_empty()) {
        let held =
            wanted.get(record).into_iter().flatten().filter(|own| prepared.table.row(row).contains(&own.1));
        held.for_each(|own| rows[own.0] = Some(Row(row)));
    }
    rows
}

fn set_aside(prepared: &Prepared, note: &Note, row: Option<Row>) -> SetAside {
    let (panel, table) = (prepared.panel(), &prepared.table);
    let series = shown(&prepared.series_name(panel.tracks[note.track].series as usize));
    let time = prepared.roles.time.map(|column| {
        row.map_or_else(
            || time::spell(note.time, prepared.records.times.clock),
            |row| table.keys(column).get(row.0).into(),
        )
    });
    let keys: Vec<_> = Some(&series)
        .filter(|series| !series.is_empty())
        .into_iter()
        .chain(&time)
        .map(|key| crate::text::inert(key))
        .collect();
    let place = match row {
        Some(row) if keys.is_empty() => table.place(row),
        Some(row) => format!("{} ({})", table.place(row), keys.join(", ")),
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
            (None, "one of the rounds up to here held a wild value, so learning began again".into())
        }
    };
    SetAside {
        row: row.map(|row| table.line(row)),
        series,
        time,
        expert,
        message: format!("{place}: {what}"),
    }
}
