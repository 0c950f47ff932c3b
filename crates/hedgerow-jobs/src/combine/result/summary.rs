//! What `combine` has to say, as data.

use super::output::View;
use super::scorecard::Scorecard;
use super::scorer::{Cards, Scorer};
use super::set_aside::{SetAside, set_aside};
use crate::combine::prepared::Prepared;
use crate::combine::resume::StateChange;
use crate::text::{counted, listed, name_of};
use hedgerow::Rule;
use hedgerow::combine::Replay;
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
    /// The models that are scored, and not combined.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub baselines: Vec<String>,
    /// For the rule hedge: its total loss beside that of each series' best expert, and the bound on the difference.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regret: Option<hedgerow::allocate::Record>,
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
        (prepared, replay): (&Prepared, &Replay),
        (scorer, cards): (&Scorer, &Cards),
        state: Option<StateChange>,
        warnings: Vec<String>,
    ) -> Self {
        let Prepared { table, roles, records, settings, outcome_table, one_step, columns, .. } = prepared;
        let name = |column: usize| table.columns[column].name.clone();
        let (mut points, mut quantiles) = (scorer.scorecard(cards, false), scorer.scorecard(cards, true));
        points.iter_mut().chain(&mut quantiles).filter(|_| *one_step).for_each(|card| card.horizons.clear());
        let width = records.endings.len().max(1);
        let (mut notes, is_hedge) = (notes(prepared, replay, cards), settings.rule == Rule::Hedge);
        let regret = is_hedge.then(|| match state {
            Some(_) => Err("all the rounds in one run, with no state"),
            None => hedgerow::score::regret(settings, &prepared.panel(), &replay.combined),
        });
        let reason = regret.and_then(|own| match own {
            Err(needed) => Some(format!("that needs {needed}")),
            Ok(record) => record
                .bound
                .is_none()
                .then(|| "the rounds or the best loss passed what --tuning assumes".into()),
        });
        notes.extend(reason.map(|reason| format!("no bound on regret is shown, since {reason}")));
        Self {
            regret: regret.and_then(Result::ok).filter(|own| own.rounds > 0),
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
            baselines: records.baselines.iter().map(|own| own.0.clone()).collect(),
            set_aside: set_aside(prepared, &replay.notes),
            state,
            notes,
            warnings,
        }
    }
}

fn notes(prepared: &Prepared, replay: &Replay, cards: &Cards) -> Vec<String> {
    let Prepared { roles, records, rounds, settings, .. } = prepared;
    let (width, mut notes) = (records.endings.len().max(1), Vec::new());
    if !cards.wanted.mix
        && !matches!(settings.loss, hedgerow::Loss::Custom(_))
        && rounds.finals().iter().any(|outcome| !outcome.is_nan())
    {
        notes.push("the best fixed mix is left out, since it would take longer than the rest; ask for it with --oracle convex".into());
    }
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
            "with no time column, each series learned alone; name one with --time to let them share".into(),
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
    let rounds_with_bounds = replay.bounds.chunks((2 * settings.levels.len()).max(1)).zip(&replay.combined);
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
    notes
}
