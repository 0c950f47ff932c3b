//! From files and options to a panel that is ready to replay.

use super::layout::records::Records;
use super::layout::{self, files, hub};
use super::options::Options;
use super::schema::read_plan::read_plan;
use super::schema::roles::{Leeway, Roles};
use super::timing::classes;
use super::timing::outcomes::OutcomeTable;
use super::timing::rounds::{Round, Rounds, Sorter};
use crate::Result;
use crate::error::{misuse, refuse};
use crate::names::{Lookup, near_twins};
use crate::table::{Input, Row, Table};
use crate::text::{listed, quoted, short};
use crate::time::{self, Dates};
use hedgerow::combine::Panel;
use hedgerow::internal::{CombinerState, check_forecast, check_outcome};
use hedgerow::{Delay, Loss, Monitor, Rule, Settings};

pub(crate) struct Prepared {
    pub table: Table,
    pub roles: Roles,
    pub records: Records,
    pub rounds: Rounds,
    pub outcome_table: Option<OutcomeTable>,
    pub settings: Settings,
    /// Whether the cutoffs only say that each time learns from those before it.
    pub one_step: bool,
}

impl Prepared {
    /// `state` may be new, and `continued` says that it has been through a run.
    pub fn new(
        inputs: &[Input],
        outcomes: Option<Input>,
        options: &Options,
        state: Option<&CombinerState>,
        continued: bool,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut settings =
            options.learning.settings(state.map_or(&Settings::default(), CombinerState::settings))?;
        settings.validate()?;
        let folder = inputs.iter().filter_map(Input::path).find(|path| path.is_dir());
        let several = inputs.len() > 1 || folder.is_some();
        let mut table = files::read(inputs, &options.read, monitor, |heading| {
            read_plan(heading, &options.columns, options.keep, several)
        })?;
        let is_hub = table.find("output_type_id")?.is_some();
        let target_data = |classes| Some(Input::Path(hub::target_data(folder.filter(|_| is_hub)?, classes)?));
        let leeway = Leeway {
            no_target: outcomes.is_some() || target_data(false).is_some() || state.is_some(),
            continued,
        };
        let mut roles = Roles::assign(&mut table, &options.columns, leeway)?;
        if roles.class.is_some() || options.columns.class.is_some() {
            (settings.classes, settings.loss) = (true, options.learning.loss.unwrap_or(Loss::Log));
            settings.validate()?;
            if settings.pools() {
                roles.pooled_by = std::mem::take(&mut roles.by);
            }
        }
        let outcomes = outcomes.or_else(|| target_data(settings.classes));
        let has_events = settings.classes || !roles.event.is_empty();
        for &(column, _) in
            roles.unused.iter().filter(|unused| options.keep && table.columns[unused.0].keys.is_none())
        {
            table.check_numbers(column, ", or --ignore the column, which --keep then copies as it is")?;
        }

        for (needed, what) in [
            (state.is_some(), "--state"),
            (settings.pool, "--pool"),
            (roles.level.is_some(), "a quantile column"),
            (settings.classes && roles.event.is_empty(), "--class without --event"),
        ] {
            if needed && roles.time.is_none() {
                refuse!(
                    "{}: {what} needs a time column, and none is named time, ds or date; name it with --time",
                    table.name()
                );
            }
        }
        settings.delay = delay(&table, &roles, options, state.filter(|_| continued))?;
        // Events learn from all earlier times, which takes cutoffs.
        let one_step = has_events && roles.cutoff.is_none() && options.columns.cutoff.is_none();
        if one_step && matches!(std::mem::replace(&mut settings.delay, Delay::Cutoff), Delay::Horizon(2..)) {
            misuse!(
                "--horizon counts rows, and events have several for one time; give each row a cutoff, and name it with --cutoff"
            );
        }
        let dates = Dates {
            order: options.columns.dates,
            lined_up: several || outcomes.is_some() || state.is_some(),
        };
        let mut records = layout::records(&table, &roles, &options.columns, dates, continued)?;
        if settings.classes && roles.class.is_none() && !records.experts.is_empty() {
            table.require(options.columns.class.as_deref().unwrap_or_default(), "--class")?;
        }
        if !records.levels.is_empty() {
            keep_own_intervals(&table, &records, &mut settings)?;
        }
        if roles.time.is_none() && !records.levels.is_empty() && !has_events {
            settings.no_pool = true;
            // The ends of an interval are matched by their time, for which the row will do.
            records.times.values = records.all().map(|record| records.row(record).0 as i64).collect();
        }
        let outcome_table = outcomes
            .map(|input| OutcomeTable::read(&input, &table, &roles, options, dates, monitor))
            .transpose()?;
        if let Some(outcome_table) = &outcome_table {
            table.remarks.extend(outcome_table.table.remarks.iter().cloned());
            if outcome_table.has_versions && settings.delay != Delay::Cutoff {
                refuse!(
                    "{}: as_of says when outcomes were published, so the forecasts need a cutoff; name it with --cutoff",
                    outcome_table.table.name()
                );
            }
        }
        let others = [
            (outcome_table.as_ref().and_then(|outcome_table| outcome_table.clock), "the outcomes have"),
            (state.and_then(CombinerState::clock), "the state has"),
        ];
        for (clock, whose) in others {
            let cutoffs =
                time::Times { values: std::mem::take(&mut records.cutoffs), clock: records.times.clock };
            let mut both = [cutoffs, std::mem::take(&mut records.times)];
            if !both.iter_mut().all(|times| times.conform(clock)) {
                let [own, other] = [both[1].clock, clock].map(|clock| clock.map_or("", time::describe));
                refuse!("{}: the times are {own}, and {whose} {other}; write them in one way", table.name());
            }
            [time::Times { values: records.cutoffs, .. }, records.times] = both;
        }
        if one_step {
            records.cutoffs = records.times.values.iter().map(|time| time - 1).collect();
        }
        if options.learning.loss.is_some()
            && !records.levels.is_empty()
            && !records.levels.iter().any(|level| level.is_nan())
        {
            misuse!("each row is a quantile, with the pinball loss of its own level; leave out --loss");
        }
        if !options.learning.prior.is_empty() {
            settings.prior = named_prior(&settings, &records.experts, state)?;
        }

        let series = (0..records.series_count()).map(|series| records.series_name(&table, &roles, series));
        let twins = [near_twins("series", series), near_twins("experts", records.experts.iter().cloned())];
        table.remarks.extend(twins.into_iter().flatten());

        monitor.begin("sorting", 0);
        let by_cutoff = settings.delay == Delay::Cutoff;
        let rounds = Sorter {
            table: &mut table,
            roles: &roles,
            records: &mut records,
            outcome_table: outcome_table.as_ref(),
            state,
            by_cutoff,
            bench: settings.rule != Rule::Auto,
        }
        .sort()?;
        let mut prepared = Self { table, roles, records, rounds, outcome_table, settings, one_step };
        prepared.check_domain()?;
        if prepared.settings.classes {
            classes::check(&prepared.table, &mut prepared.records, &mut prepared.rounds)?;
        }
        Ok(prepared)
    }

    pub fn panel(&self) -> Panel<'_> {
        let (Rounds { records, outcomes, times, cutoffs, due, events, tracks, .. }, (values, stride)) =
            (&self.rounds, self.records.values(&self.table));
        Panel {
            experts: &self.records.experts,
            columns: &self.records.columns,
            values,
            stride,
            rows: records,
            outcomes,
            times,
            cutoffs,
            due,
            events,
            tracks,
        }
    }

    /// The panel with the outcomes to score.
    pub fn scored_panel(&self) -> Panel<'_> {
        Panel {
            outcomes: if self.settings.classes { &self.rounds.scored } else { self.rounds.finals() },
            ..self.panel()
        }
    }

    /// The table row behind a round.
    pub fn row_of(&self, round: Round) -> Row {
        self.records.row(self.rounds.record(round))
    }

    pub fn series_name(&self, series: usize) -> String {
        self.records.series_name(&self.table, &self.roles, series)
    }

    /// Names the row of a value that the loss cannot score.
    fn check_domain(&self) -> Result<()> {
        let (loss, panel) = (self.settings.loss, self.panel());
        if !matches!(loss, Loss::Percentage | Loss::Log) {
            return Ok(());
        }
        for (round, &outcome) in self.rounds.finals().iter().enumerate() {
            let place = || self.table.place(self.row_of(Round(round)));
            if let Err(fault) = check_outcome(loss, outcome) {
                refuse!("{}: the outcome {outcome} {fault}", place());
            }
            for (name, forecast) in panel.experts.iter().zip(panel.forecasts(round)) {
                if let Err(fault) = check_forecast(loss, forecast) {
                    refuse!("{}: the forecast {forecast} of {} {fault}", place(), quoted(name));
                }
            }
        }
        Ok(())
    }
}

/// Experts' own intervals are combined, so `--level` may ask only for those.
fn keep_own_intervals(table: &Table, records: &Records, settings: &mut Settings) -> Result<()> {
    let has = |level: f64| records.levels.iter().any(|own| (own - level).abs() < 1e-9);
    if let Some(level) = std::mem::take(&mut settings.levels)
        .into_iter()
        .find(|level| !has(0.5 - level / 2.0) || !has(0.5 + level / 2.0))
    {
        refuse!(
            "{}: the experts bring quantiles of their own, but no {}% interval; leave out --level, or give only their point forecasts",
            table.name(),
            short(100.0 * level)
        );
    }
    Ok(())
}

/// When outcomes become known. A table that hints at a delay must declare it.
fn delay(table: &Table, roles: &Roles, options: &Options, saved: Option<&CombinerState>) -> Result<Delay> {
    let name = |column: usize| quoted(&table.columns[column].name);
    Ok(match (roles.cutoff, options.learning.horizon, saved) {
        (Some(column), Some(_), _) => misuse!(
            "column {} already says what was known for each row; leave out --horizon, or --ignore that column",
            name(column)
        ),
        (Some(_), None, _) => Delay::Cutoff,
        (None, Some(horizon), _) => Delay::Horizon(horizon),
        (None, None, Some(state)) => state.settings().delay,
        (None, None, None) => match roles.origin.or(roles.horizon) {
            Some(column) => refuse!(
                "{}: column {} suggests forecasts made several steps ahead, and learning row by row could use outcomes \
                 that were not known yet; set --cutoff to the column with the last time known, or --horizon to the steps ahead",
                table.name(),
                name(column)
            ),
            None => Delay::Horizon(1),
        },
    })
}

/// The prior under the experts' own spellings.
fn named_prior(
    settings: &Settings,
    experts: &[String],
    state: Option<&CombinerState>,
) -> Result<std::collections::BTreeMap<String, f64>> {
    let saved = state.map_or(&[][..], CombinerState::experts);
    let named = |(name, &weight): (&String, &f64)| {
        let find = |names: &[String]| Some(names[Lookup::new(names).find(name)?].clone());
        match find(saved).or_else(|| find(experts)) {
            Some(name) => Ok((name, weight)),
            None => refuse!(
                "--prior names {}, which is not an expert; the experts are {}",
                quoted(name),
                listed(experts)
            ),
        }
    };
    settings.prior.iter().map(named).collect()
}
