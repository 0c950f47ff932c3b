//! Sorts records into tracks: one for each series, horizon and level.

use super::outcomes::OutcomeTable;
use super::vintages::Reconciler;
use super::{cutoffs, levels};
use crate::Result;
use crate::combine::layout::merge::repeated;
use crate::combine::layout::records::{Record, Records, agree};
use crate::combine::schema::roles::Roles;
use crate::error::refuse;
use crate::names::shown;
use crate::table::Table;
use crate::text::{counted, listed, quoted};
use crate::time;
use hedgerow::combine::state::{CombinerState, Memory, Outcome};
use hedgerow::combine::{Event, Track};

/// A place in [`Rounds`], and so in the panel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Round(pub usize);

/// The records in the order of their tracks. A vector is empty where it does not apply.
#[derive(Default)]
pub(crate) struct Rounds {
    /// Each round's record; empty if they are the same.
    pub records: Vec<u32>,
    pub outcomes: Vec<f64>,
    /// The outcomes as they finally stood, if they were revised.
    pub finals: Vec<f64>,
    /// With classes, the outcomes to score.
    pub scored: Vec<f64>,
    pub times: Vec<i64>,
    pub events: Vec<Event>,
    pub cutoffs: Vec<i64>,
    pub due: Vec<i64>,
    pub tracks: Vec<Track>,
    /// With a state, each series' outcomes by time.
    pub arrivals: Vec<Vec<Outcome>>,
    /// For each record, whether it came with no cutoff; empty if none did.
    pub has_no_cutoff: Vec<bool>,
    /// Rows with no cutoff: how many, how many of them lie beyond the horizons learned, and the longest such horizon.
    pub future: (usize, usize, i32),
    /// The experts that gave forecasts with only some of the levels, and how many.
    pub partial: Vec<(String, usize)>,
    /// The experts whose lowest quantile mostly lies above their highest.
    pub crossing: Vec<String>,
    pub warnings: Vec<String>,
}

impl Rounds {
    /// The outcomes as they finally stood.
    pub fn finals(&self) -> &[f64] {
        if self.finals.is_empty() { &self.outcomes } else { &self.finals }
    }

    pub fn record(&self, Round(round): Round) -> Record {
        self.records.get(round).map_or(Record::at(round), |&record| Record(record))
    }
}

pub(crate) struct Sorter<'a> {
    pub table: &'a mut Table,
    pub roles: &'a Roles,
    pub records: &'a mut Records,
    pub outcome_table: Option<&'a OutcomeTable>,
    pub state: Option<&'a CombinerState>,
    pub by_cutoff: bool,
    /// Whether outcomes will only be scored.
    pub hides_outcomes: bool,
    /// Whether an expert sits out a forecast that it gave only in part.
    pub bench: bool,
}

impl Sorter<'_> {
    pub fn sort(mut self) -> Result<Rounds> {
        let mut rounds = Rounds::default();
        let (mut order, spans) = self.group_by_series();
        if let Some(outcome_table) = self.outcome_table.filter(|outcome_table| outcome_table.by_position) {
            self.match_by_position(outcome_table)?;
        }
        let future = if self.by_cutoff {
            cutoffs::settle(self.table, self.roles, self.records, self.hides_outcomes)?
        } else {
            Vec::new()
        };
        let mut horizons = std::mem::take(&mut self.records.horizons);
        let ranked = self.by_cutoff && horizons.is_empty();
        horizons.resize(if self.by_cutoff { self.records.count } else { 0 }, 0);
        let mut counts = Vec::new();
        for (series, span) in spans.iter().cloned() {
            let own = &mut order[span];
            self.sort_series(own)?;
            if ranked {
                let first = own.first().and_then(|&record| self.records.cutoff(record));
                let memory = match self.state.filter(|state| first <= state.latest_origin()) {
                    Some(state) => state.memory(&self.records.series_name(self.table, self.roles, series))?,
                    None => Memory::default(),
                };
                cutoffs::rank_horizons(self.records, own, &memory, &mut horizons);
            }
            if !future.is_empty() {
                self.cap_future(series, own, &future, &mut horizons, &mut rounds.future);
            }
            if !self.records.levels.is_empty() {
                levels::check(self.table, self.records, own, self.bench, &mut counts);
            }
        }
        for (name, counts) in self.records.experts.iter().zip(counts) {
            rounds.partial.extend((counts.partial > 0).then(|| (name.clone(), counts.partial)));
            rounds.crossing.extend((2 * counts.crossing > counts.all).then(|| name.clone()));
        }

        let (table, roles, records) = (&*self.table, self.roles, &*self.records);
        let hub_lag = roles.hub_lag();
        let mut reconciler =
            Reconciler { table, outcome_table: self.outcome_table, hub_lag, revisions: None, matched: 0 };
        let shares_outcomes = self.by_cutoff
            || !records.levels.is_empty()
            || self.outcome_table.is_some()
            || self.state.is_some();
        let reconciles = shares_outcomes && (roles.time.is_some() || !records.events.is_empty());
        let mut known = Vec::new();
        rounds.arrivals.resize(if self.state.is_some() { spans.len() } else { 0 }, Vec::new());
        for (series, span) in spans {
            let own = &mut order[span.clone()];
            if reconciles {
                reconciler.gather(records, own, || records.series_name(table, roles, series), &mut known)?;
            }
            if let Some(arrivals) = rounds.arrivals.get_mut(series) {
                arrivals.extend(known.iter().map(|known| known.first));
            }
            let track_of = |record: Record| {
                (horizons.get(record.index()).copied().unwrap_or(0), records.level_key(record))
            };
            let one_track = horizons.is_empty() && records.levels.is_empty();
            if !one_track && !own.is_sorted_by_key(|&record| track_of(record)) {
                own.sort_by_key(|&record| track_of(record));
            }
            let mut start = span.start;
            for own in own.chunk_by(|&a, &b| one_track || track_of(a) == track_of(b)) {
                let level = records.levels.get(own[0].index()).copied().filter(|level| !level.is_nan());
                rounds.tracks.push(Track {
                    rounds: start..start + own.len(),
                    series: series as u32,
                    horizon: track_of(own[0]).0,
                    level,
                });
                start += own.len();
            }
            for &record in own.iter().filter(|_| reconciles) {
                let (outcome, due, last) = reconciler.settle(
                    &known,
                    (records.time(record), records.event(record)),
                    records.outcomes[record.index()],
                );
                rounds.outcomes.push(outcome);
                rounds.due.extend(self.by_cutoff.then_some(due));
                rounds.finals.extend(
                    self.outcome_table
                        .is_some_and(|outcome_table| outcome_table.has_versions)
                        .then_some(last),
                );
            }
        }
        if let Some((first, count)) = reconciler.revisions {
            if let Some(column) =
                roles.horizon.filter(|_| roles.cutoff.is_none() && 4 * count > records.count)
            {
                refuse!(
                    "{first} disagree, as most do, so the time may be when the forecasts were made; add a column with the time that {} leads to, and name it with --time",
                    quoted(&table.columns[column].name)
                );
            }
            rounds.warnings.push(format!(
                "{first} disagree, as do {count} such pairs in all; each window learns from its own"
            ));
        }
        if let Some(outcome_table) = self.outcome_table.filter(|outcome_table| {
            !outcome_table.by_position && reconciler.matched > 0 && self.state.is_none()
        }) {
            let names = (0..records.series_count()).map(|series| records.series_name(table, roles, series));
            let unmatched =
                listed(names.filter(|name| outcome_table.of(name).is_empty()).map(|name| shown(&name)));
            rounds.warnings.extend((!unmatched.is_empty()).then(|| {
                format!(
                    "{} has no outcome for the series {unmatched}; ids are compared as text",
                    outcome_table.table.name()
                )
            }));
        }
        if let Some(outcome_table) = self.outcome_table.filter(|outcome_table| {
            !outcome_table.by_position && reconciler.matched == 0 && self.state.is_none()
        }) {
            return Err(self.no_match(outcome_table));
        }

        let is_late = |track: &Track| {
            let last = records.cutoffs[order[track.rounds.end - 1].index()];
            track.rounds.clone().all(|round| rounds.outcomes[round].is_nan() || rounds.due[round] > last)
        };
        if let Some(outcome_table) =
            self.outcome_table.filter(|outcome_table| outcome_table.has_versions && self.state.is_none())
            && rounds.tracks.iter().any(|track| track.rounds.len() > 2)
            && rounds.tracks.iter().all(is_late)
        {
            rounds.warnings.push(format!(
                "going by its as_of, nothing in {} was known at any cutoff, so nothing was learned; if the outcomes were known earlier, delete that column",
                outcome_table.table.name()
            ));
        }

        let in_place = order.iter().enumerate().all(|(round, &record)| round == record.index());
        let order = if in_place { Vec::new() } else { order };
        rounds.times = in_order(std::mem::take(&mut self.records.times.values), &order);
        rounds.cutoffs = in_order(std::mem::take(&mut self.records.cutoffs), &order);
        rounds.events = in_order(std::mem::take(&mut self.records.events), &order);
        let outcomes = std::mem::take(&mut self.records.outcomes);
        if !reconciles {
            rounds.outcomes = in_order(outcomes, &order);
        }
        rounds.has_no_cutoff = future;
        rounds.records = order.into_iter().map(|record| record.0).collect();
        Ok(rounds)
    }

    /// The records of each series, in their own order.
    fn group_by_series(&self) -> (Vec<Record>, Vec<(usize, std::ops::Range<usize>)>) {
        let records = &*self.records;
        let mut ends =
            vec![if records.series.is_empty() { records.count } else { 0 }; records.series_count()];
        records.series.chunk_by(u32::eq).for_each(|run| ends[run[0] as usize] += run.len());
        let count = ends.len();
        let mut total = 0;
        let span = |series: usize| {
            let start = total;
            total += std::mem::replace(&mut ends[series], start);
            (series, start..total)
        };
        let spans = (0..count).map(span).collect();
        let mut order: Vec<_> = records.all().collect();
        if !records.series.is_sorted() {
            for (record, &series) in records.series.iter().enumerate() {
                order[ends[series as usize]] = Record::at(record);
                ends[series as usize] += 1;
            }
        }
        (order, spans)
    }

    fn match_by_position(&mut self, outcome_table: &OutcomeTable) -> Result<()> {
        let (own, other) = (self.table.name(), outcome_table.table.name());
        if self.roles.long.is_some()
            || self.table.files.len() > 1
            || outcome_table.table.rows != self.table.rows
        {
            refuse!(
                "{own} and {other} have no time column in common, and their rows ({} and {}) cannot be paired in \
                 order; give both a time column of the same name",
                self.table.entry_count(),
                outcome_table.table.rows
            );
        }
        let outcomes: Vec<_> = outcome_table.table.values(outcome_table.column).collect();
        for record in self.records.all() {
            let row = self.records.row(record);
            if !agree(&mut self.records.outcomes[record.index()], outcomes[row.0]) {
                refuse!(
                    "{} and {}: the outcomes disagree; make them the same",
                    self.table.place(row),
                    outcome_table.table.place(row)
                );
            }
        }
        Ok(())
    }

    /// Sorts by cutoff, time, event and level, and refuses a repeat.
    fn sort_series(&mut self, own: &mut [Record]) -> Result<()> {
        let records = &*self.records;
        let times = &records.times.values;
        if times.is_empty() {
            return Ok(());
        }
        let key = |record: Record| (records.identity(record), records.level_key(record));
        if own.windows(2).all(|pair| times[pair[0].index()] < times[pair[1].index()]) && !self.by_cutoff {
            return Ok(());
        }
        own.sort_by_key(|&record| key(record));
        match own.windows(2).find(|pair| key(pair[0]) == key(pair[1])) {
            Some(pair) => Err(repeated(self.table, self.roles, records.row(pair[0]), records.row(pair[1]))),
            None => Ok(()),
        }
    }

    /// Rows with no cutoff that lie beyond the longest horizon learned use that one.
    fn cap_future(
        &self,
        series: usize,
        own: &[Record],
        future: &[bool],
        horizons: &mut [i32],
        counts: &mut (usize, usize, i32),
    ) {
        let learned =
            own.iter().filter(|&&record| !future[record.index()]).map(|&record| horizons[record.index()]);
        let name = self.records.series_name(self.table, self.roles, series);
        let saved = self.state.and_then(|state| state.longest_horizon(&name));
        let longest = learned.chain(saved).max().unwrap_or(i32::MAX);
        for &record in own.iter().filter(|&&record| future[record.index()]) {
            counts.0 += 1;
            if horizons[record.index()] > longest {
                (horizons[record.index()], counts.1, counts.2) =
                    (longest, counts.1 + 1, counts.2.max(longest));
            }
        }
    }

    fn no_match(&self, outcome_table: &OutcomeTable) -> crate::Error {
        let show = |(series, time): (&str, i64)| {
            let series =
                if series.is_empty() { String::new() } else { format!("{} at ", quoted(&shown(series))) };
            format!("{series}{}", time::spell(time, outcome_table.clock))
        };
        let own = show((&self.records.series_name(self.table, self.roles, 0), self.records.times.values[0]));
        crate::Error::Input(format!(
            "{}: no row matched a forecast among its {}; it begins with {}, and the forecasts with {own}; write the \
             series and times alike in both, since ids are compared as text",
            outcome_table.table.name(),
            counted(outcome_table.all().len(), "outcome"),
            outcome_table.example().map_or_else(|| "nothing".into(), show),
        ))
    }
}

fn in_order<T: Copy>(values: Vec<T>, order: &[Record]) -> Vec<T> {
    if order.is_empty() || values.is_empty() {
        values
    } else {
        order.iter().map(|&at| values[at.index()]).collect()
    }
}
