//! From files and options to a panel that is ready to replay.

use super::layout::read::Forecasts;
use super::layout::records::Records;
use super::layout::{self, hub};
use super::options::{ColumnOptions, Horizon, Lead, Options, Purpose};
use super::schema::copies::near_copy;
use super::schema::delay_clues::{Sample, check_day_ahead};
use super::schema::roles::{Leeway, Roles};
use super::timing::classes;
use super::timing::outcomes::OutcomeTable;
use super::timing::rounds::{Round, Rounds, Sorter};
use crate::Result;
use crate::error::{misuse, refuse};
use crate::names::{Lookup, candidates, near_twins, shown};
use crate::table::{Input, Row, Table};
use crate::text::{folded, listed, quoted, short};
use crate::time::{self, Dates};
use hedgerow::combine::Panel;
use hedgerow::combine::state::CombinerState;
use hedgerow::{Clock, Delay, Loss, Monitor, Rule, Settings};

pub(crate) struct Prepared {
    pub table: Table,
    /// The options for the columns, with all that a layout or a state adds.
    pub columns: ColumnOptions,
    pub hub: Option<hub::Config>,
    pub roles: Roles,
    pub records: Records,
    pub rounds: Rounds,
    pub outcome_table: Option<OutcomeTable>,
    pub settings: Settings,
    /// Whether the cutoffs only say that each time learns from those before it.
    pub one_step: bool,
    /// Whether nothing said how far ahead the forecasts were made.
    pub assumes_delay: bool,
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
        let Forecasts { mut table, mut columns, hub, outcomes: found, several } =
            layout::read::read(inputs, outcomes.as_ref(), options, monitor)?;
        let own_outcomes = layout::long::outcome_rows(&mut table, &columns)?;
        let has_outcomes = !found.is_empty() || own_outcomes.is_some();
        let leeway = Leeway { no_target: has_outcomes || state.is_some(), continued };
        let mut roles = Roles::assign(&mut table, &columns, leeway)?;
        if !has_outcomes && !continued && roles.targets.is_empty() {
            roles.check_absent_target(&mut table, &columns)?;
        }
        if roles.class.is_some() || columns.class.is_some() {
            (settings.classes, settings.loss) = (true, options.learning.loss.unwrap_or(Loss::Log));
            settings.validate()?;
            if settings.pools() {
                roles.pooled_by = std::mem::take(&mut roles.by);
            }
        }
        let outcomes = hub
            .as_ref()
            .filter(|_| settings.classes && outcomes.is_none())
            .map_or(found, |hub| hub.outcomes(true));
        let has_events = settings.classes || !roles.event.is_empty();
        for &(column, _) in
            roles.unused.iter().filter(|unused| options.keep && table.columns[unused.0].keys.is_none())
        {
            table.check_numbers(
                column,
                ", or leave the column out with --ignore, which --keep then copies as it is",
            )?;
        }

        if columns.predicts_times() && roles.time.is_none() {
            refuse!(
                "{}: there is no column {}; give the times as in the backtest",
                table.name(),
                quoted(&columns.time[0])
            );
        }
        for (needed, what) in [
            (state.is_some() && columns.given.purpose == Purpose::Run, "--state"),
            (settings.pool, "--pool"),
            (roles.level.is_some(), "a quantile column"),
            (settings.classes && roles.event.is_empty(), "--class without --event"),
        ] {
            if needed && roles.time.is_none() {
                refuse!(
                    "{}: {what} needs a time column, and none was found; name it with --time",
                    table.name()
                );
            }
        }
        let delay = declared_delay(&table, &roles, options, &mut columns, state.filter(|_| continued))?;
        let dates =
            Dates { order: columns.dates, lined_up: several || !outcomes.is_empty() || state.is_some() };
        let mut records = Records::keyed(&table, &roles, dates)?;
        if let Some(lead) = columns.given.lead.as_ref().filter(|_| roles.cutoff.is_none()) {
            if state.is_some()
                && matches!(lead, Lead::Column(_))
                && !roles.time_parts.is_empty()
                && records.times.clock == Some(Clock::Integer)
            {
                refuse!(
                    "{}: a state cannot count steps back across a new year from a time in two columns; write it in one, as in 2024Q1",
                    table.name()
                );
            }
            layout::leads::set_cutoffs(&mut records, &table, &roles, lead, &mut columns.given.step)?;
            if matches!(lead, Lead::Window(None)) && !continued {
                table.remarks.push(format!(
                    "{} forecasts from one origin, so no row learned from another; if these have several, give --cutoff or --horizon",
                    columns.given.layout.unwrap_or_default()
                ));
            }
        }
        let mut may_be_day_ahead = false;
        if hub.is_none() {
            let sample = Sample::new(&table, &records.series, &records.times, &records.cutoffs);
            sample.judge(&mut roles, &columns, dates, delay.is_some())?;
            may_be_day_ahead = delay.is_none() && sample.is_finer_than_a_day();
        }
        settings.delay = delay.unwrap_or(Delay::Horizon(1));
        // Events learn from all earlier times, which takes cutoffs.
        let one_step =
            has_events && roles.cutoff.is_none() && columns.cutoff.is_none() && columns.given.lead.is_none();
        if one_step && matches!(std::mem::replace(&mut settings.delay, Delay::Cutoff), Delay::Horizon(2..)) {
            misuse!(
                "--horizon counts rows, and events have several for one time; give it a duration such as 2d, or name a --cutoff"
            );
        }
        let mut records = layout::records(records, &table, &roles, &columns, continued)?;
        if settings.classes && roles.class.is_none() && !records.experts.is_empty() {
            table.require(columns.class.as_deref().unwrap_or_default(), "--class")?;
        }
        if !records.levels.is_empty() {
            keep_own_intervals(&table, &records, &mut settings)?;
        }
        if roles.time.is_none() && (state.is_some() || !records.levels.is_empty() && !has_events) {
            settings.no_pool = true;
            // The ends of an interval, and a state's rounds, are matched by their time, for which the row will do.
            let first = state.and_then(CombinerState::latest_origin).map_or(0, |latest| latest + 1);
            records.times.values = records.all().map(|record| first + records.row(record).0 as i64).collect();
        }
        let read = || {
            (!outcomes.is_empty())
                .then(|| OutcomeTable::read(&outcomes, &table, &roles, (options, &columns), monitor))
        };
        let outcome_table = (own_outcomes.map(Ok).or_else(read))
            .map(|own| OutcomeTable::new(own?, &table, &roles, &columns, (&records.times, dates)))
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
            (
                outcome_table.as_ref().and_then(|outcome_table| outcome_table.clock),
                "the outcomes have",
                false,
            ),
            (state.and_then(CombinerState::clock), "the state has", true),
        ];
        for (clock, whose, is_state) in others {
            let cutoffs = time::Times { values: std::mem::take(&mut records.cutoffs), ..records.times };
            let mut both = [cutoffs, std::mem::take(&mut records.times)];
            // A state of whole numbers can go on with decimals.
            let grows = is_state && (clock, both[1].clock) == (Some(Clock::Integer), Some(Clock::Decimal));
            if !grows && !both.iter_mut().all(|times| times.conform(clock)) {
                let [own, other] = [both[1].clock, clock]
                    .map(|clock| clock.map(|clock| clock.to_string()).unwrap_or_default());
                refuse!(
                    "{}: the times are {own}, and {whose} {other}; write them in one way, all with an offset or all without",
                    table.name()
                );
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

        let series =
            (0..records.series_count()).map(|series| shown(&records.series_name(&table, &roles, series)));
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
            hides_outcomes: columns.given.purpose == Purpose::Predict,
            bench: settings.rule != Rule::Auto,
        }
        .sort()?;
        let mut prepared = Self {
            table,
            columns,
            hub,
            roles,
            records,
            rounds,
            outcome_table,
            settings,
            one_step,
            assumes_delay: delay.is_none(),
        };
        prepared.check_copies(state)?;
        if may_be_day_ahead {
            check_day_ahead(&prepared.table, &prepared.rounds.outcomes)?;
        }
        if options.keep && !prepared.is_wide() {
            layout::merge::choose_kept(&mut prepared.table, &mut prepared.roles, &prepared.records);
        }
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

    /// Whether the output has a row for each row of the input.
    pub fn is_wide(&self) -> bool {
        self.roles.long.is_none() && self.table.files.len() == 1
    }

    /// Refuses an expert that is a copy of the outcome, unless the user or the state has named it.
    fn check_copies(&self, state: Option<&CombinerState>) -> Result<()> {
        let known =
            candidates(&[&self.columns.experts[..], state.map_or(&[][..], CombinerState::experts)].concat());
        let applies = self.hub.is_none() && !self.settings.classes;
        if let Some(expert) =
            applies.then(|| near_copy(&self.panel(), |name| !known.contains(&folded(name)))).flatten()
        {
            let name = quoted(&self.records.experts[expert]);
            refuse!(
                "{}: {name} all but equals the outcome in nearly every row, so it seems to be a copy of it; set --ignore {name} or, \
                 if it is a true forecast, name all experts with --experts",
                self.table.name()
            );
        }
        Ok(())
    }

    /// Names the row of a value that the loss cannot score.
    fn check_domain(&self) -> Result<()> {
        let (settings, panel) = (&self.settings, self.panel());
        if !settings.limits_outcomes() {
            return Ok(());
        }
        for (round, &outcome) in self.rounds.finals().iter().enumerate() {
            let place = || self.table.place(self.row_of(Round(round)));
            if let Err(fault) = settings.check_outcome(outcome) {
                refuse!("{}: the outcome {outcome} {fault}", place());
            }
            for (name, forecast) in panel.experts.iter().zip(panel.forecasts(round)) {
                if let Err(fault) = settings.check_forecast(forecast) {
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

/// When outcomes become known, if an option, a column or the state says so.
fn declared_delay(
    table: &Table,
    roles: &Roles,
    options: &Options,
    columns: &mut ColumnOptions,
    saved: Option<&CombinerState>,
) -> Result<Option<Delay>> {
    let steps = if let Some(Horizon::Steps(steps)) = options.learning.horizon { Some(steps) } else { None };
    // What a layout takes for granted gives way to what is said.
    let is_said = steps.is_some()
        || roles.cutoff.is_some()
        || saved.is_some_and(|state| state.settings().delay != Delay::Cutoff);
    columns.given.lead.take_if(|lead| matches!(lead, Lead::Window(_)) && is_said);
    Ok(match (roles.cutoff, steps, &columns.given.lead) {
        (Some(column), Some(_), _) | (Some(column), _, Some(Lead::Span(_))) => misuse!(
            "column {} already says what was known for each row; leave out --horizon, or name that column with --ignore",
            quoted(&table.columns[column].name)
        ),
        (None, Some(steps), _) => Some(Delay::Horizon(steps)),
        (Some(_), ..) | (.., Some(_)) => Some(Delay::Cutoff),
        (None, None, None) => saved.map(|state| state.settings().delay),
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
