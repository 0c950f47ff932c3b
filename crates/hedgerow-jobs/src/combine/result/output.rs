//! The tables that `combine` writes.

use crate::Result;
use crate::combine::layout::library::AUTOGLUON;
use crate::combine::layout::records::Record;
use crate::combine::prepared::Prepared;
use crate::combine::schema::quantile_names::{MEAN, ending_of, model_in};
use crate::table::{Cells, Filled, Sheet};
use crate::text::folded;
use hedgerow::Monitor;
use hedgerow::combine::Replay;
use rayon::prelude::*;
use std::borrow::Cow;
use std::path::Path;

/// Results in the order of the input.
pub(crate) struct View<'a> {
    pub prepared: &'a Prepared,
    /// Whether only the newest cutoff's rows are wanted.
    pub latest: bool,
    /// Each record's round; empty if they are the same.
    pub rounds: Vec<u32>,
    /// Records in a row of the output.
    pub width: usize,
}

impl<'a> View<'a> {
    pub fn new(prepared: &'a Prepared) -> Self {
        let mut rounds = vec![0; prepared.rounds.records.len()];
        prepared.rounds.records.iter().zip(0..).for_each(|(&record, round)| rounds[record as usize] = round);
        Self { prepared, latest: false, rounds, width: prepared.records.endings.len().max(1) }
    }

    fn round(&self, record: usize) -> usize {
        self.rounds.get(record).map_or(record, |&round| round as usize)
    }

    /// A sheet with a row for every `step` records, and the given columns of the table.
    fn sheet(&self, step: usize, columns: impl IntoIterator<Item = usize>) -> Sheet<'_> {
        let Prepared { table, records, roles, .. } = self.prepared;
        let source_rows = if step == 1 {
            Cow::Borrowed(&records.rows[..])
        } else {
            records.rows.iter().step_by(step).copied().collect()
        };
        let mut sheet = Sheet { rows: records.count / step, source_rows, ..Sheet::default() };
        for column in columns.into_iter().filter(|&column| !table.columns[column].is_derived) {
            let own = &table.columns[column];
            let unnamed_time = Some(column) == roles.time && crate::schema::vocabulary::is_unnamed(&own.name);
            let numeric = own.slot.filter(|_| {
                own.keys.is_none()
                    || roles.forecasts.contains(&column)
                    || roles.long.is_some_and(|long| long.1 == column)
            });
            match (&own.keys, numeric) {
                (Some(keys), _) if roles.targets.first() == Some(&column) && records.outcomes_are_names => {
                    sheet.add_keys(&own.name, keys)
                }
                _ if roles.targets.first() == Some(&column) => {
                    self.add_outcomes(&mut sheet, roles.target_name.as_ref().unwrap_or(&own.name))
                }
                (_, Some(_)) => sheet.add_numbers(&own.name, move |row| {
                    table.number(records.row(Record::at(row * step)).0, column)
                }),
                (Some(keys), None) => sheet.add_keys(if unnamed_time { "time" } else { &own.name }, keys),
                (None, None) => continue,
            }
            let is_own = !roles.targets.contains(&column)
                || self.prepared.is_wide()
                    && self.prepared.outcome_table.is_none()
                    && self.prepared.rounds.due.is_empty();
            sheet
                .typed
                .extend(own.typed.as_ref().filter(|_| is_own).map(|typed| (sheet.columns.len() - 1, typed)));
        }
        sheet
    }

    fn add_outcomes<'s>(&'s self, sheet: &mut Sheet<'s>, name: &str) {
        let outcomes = self.prepared.rounds.finals();
        sheet.add_numbers(name, move |row| outcomes[self.round(row * self.width)]);
    }

    /// The keys, the outcome and the combined forecast; for a hub, its own layout.
    pub fn forecasts<'s>(&'s self, replay: &'s Replay, keep: bool) -> Sheet<'s> {
        let Prepared { table, records, roles, outcome_table, .. } = self.prepared;
        let is_hub = roles.output_type.is_some();
        let mut columns = roles.key_columns();
        columns.extend(roles.targets.first().filter(|_| !is_hub));
        columns.extend(&roles.kept);
        if keep && self.prepared.is_wide() {
            let is_kept = |&column: &usize| {
                folded(model_in(&table.columns[column].name)) != "combined"
                    || roles.forecasts.contains(&column)
            };
            columns = (0..table.columns.len())
                .filter(is_kept)
                .filter(|column| !roles.targets.iter().skip(1).any(|target| target == column))
                .collect();
        }
        let mut sheet = self.sheet(self.width, columns);
        if let Some(outcome_table) = outcome_table.as_ref().filter(|_| roles.targets.is_empty() && !is_hub) {
            let name = &outcome_table.table.columns[outcome_table.column].name;
            // The column of classes may be the one that gave the outcomes.
            let is_taken = sheet.columns.iter().any(|column| column.0 == *name);
            self.add_outcomes(&mut sheet, if is_taken { "y" } else { name });
        }
        let endings = if records.endings.is_empty() { &[String::new()][..] } else { &records.endings };
        if keep && !self.prepared.is_wide() {
            // Several rows went into each round, so the forecasts are laid out side by side.
            let (values, stride) = records.values(table);
            for (name, &column) in records.models().filter(|(_, column)| **column < stride) {
                for (offset, ending) in endings.iter().enumerate() {
                    sheet.add_numbers(&format!("{name}{ending}"), move |row| {
                        values[(row * self.width + offset) * stride + column]
                    });
                }
            }
        }
        for (offset, ending) in endings.iter().enumerate() {
            let value = move |row: usize| replay.combined[self.round(row * self.width + offset)];
            match self.prepared.hub.as_ref().filter(|_| self.latest) {
                Some(hub) => sheet.add_numbers("value", move |row| {
                    let (target, kind) = self.task_of(row);
                    hub.allowed(&target, &kind, value(row))
                }),
                None => sheet.add_numbers(&self.prepared.result_name(ending), value),
            }
        }
        let levels = &self.prepared.settings.levels;
        for (end, level) in bound_levels(levels).enumerate() {
            sheet.add_numbers(&format!("combined{}", ending_of(level)), move |row| {
                replay.bounds[self.round(row) * 2 * levels.len() + end]
            });
        }
        self.wanted(sheet, self.width, replay)
    }

    /// The names of the columns that tell rows apart, in any output.
    fn key_names(&self) -> Vec<String> {
        let keys =
            self.sheet(1, self.prepared.roles.key_columns()).columns.into_iter().map(|column| column.0);
        keys.chain((!self.prepared.records.endings.is_empty()).then(|| "quantile".into())).collect()
    }

    /// The forecasts that the file at `path` has for rows that get none now.
    pub fn earlier_forecasts(
        &self,
        replay: &Replay,
        keep: bool,
        path: &Path,
        monitor: &Monitor,
    ) -> Result<Filled> {
        self.forecasts(replay, keep).earlier(
            path,
            (&self.key_names(), &self.prepared.result_names()),
            monitor,
        )
    }

    /// The same for weights.
    pub fn earlier_weights(&self, replay: &Replay, path: &Path, monitor: &Monitor) -> Result<Filled> {
        let results = [&self.prepared.records.experts[..], &["offset".into()]].concat();
        self.weights(replay).earlier(path, (&self.key_names(), &results), monitor)
    }

    /// A hub's target and output type for a record.
    fn task_of(&self, record: usize) -> (Cow<'_, str>, Cow<'_, str>) {
        let Prepared { table, records, roles, .. } = self.prepared;
        let cell = |column: Option<usize>| {
            column.map(|column| table.keys(column).get(records.row(Record::at(record)).0)).unwrap_or_default()
        };
        (
            cell(roles.series_columns().find(|&column| table.columns[column].name == "target")),
            cell(roles.output_type),
        )
    }

    /// With `--latest`, keeps the rows of the newest cutoff, or else of the newest time. A hub takes no empty value.
    fn wanted<'s>(&self, sheet: Sheet<'s>, step: usize, replay: &Replay) -> Sheet<'s> {
        let Prepared { rounds, hub, .. } = self.prepared;
        if !self.latest {
            return sheet;
        }
        let times = self.prepared.panel().origins();
        let time = |row: usize| times.get(self.round(row * step)).copied().unwrap_or(row as i64);
        let newest = (0..sheet.rows).map(time).max();
        let is_wanted = |&row: &usize| match rounds.has_no_cutoff.get(row * step) {
            Some(&is_future) => is_future,
            None => {
                Some(time(row)) == newest
                    && hub.as_ref().is_none_or(|hub| {
                        let (target, kind) = self.task_of(row * step);
                        !replay.combined[self.round(row * step)].is_nan() && hub.takes(&target, &kind)
                    })
            }
        };
        let rows = (0..sheet.rows).filter(is_wanted).map(|row| row as u32).collect();
        Sheet { has_integers: hub.is_some(), ..sheet.only(rows) }
    }

    /// How many rows of interval columns have a point forecast, and nothing else.
    pub fn lone_points(&self, replay: &Replay) -> usize {
        let is_given = |record: usize| !replay.combined[self.round(record)].is_nan();
        (0..self.prepared.records.count)
            .step_by(self.width)
            .filter(|&first| is_given(first) && !(first + 1..first + self.width).any(is_given))
            .count()
    }

    /// The keys, a weight for each expert, and the offset. Each end of an interval has its own row.
    pub fn weights<'s>(&'s self, replay: &'s Replay) -> Sheet<'s> {
        let Prepared { records, roles, .. } = self.prepared;
        let mut sheet = self.sheet(1, roles.key_columns());
        if !records.endings.is_empty() {
            sheet.add_numbers("quantile", |record| records.levels[record]);
        }
        let width = records.experts.len() + 1;

        for expert in self.prepared.experts_as_given().into_iter().chain([width - 1]) {
            let name = records.experts.get(expert).map_or("offset", String::as_str);
            sheet.add_numbers(name, move |record| replay.weights[self.round(record) * width + expert]);
        }
        self.wanted(sheet, 1, replay)
    }
}

/// The quantile level of each of a round's [`Replay::bounds`].
pub(super) fn bound_levels(coverages: &[f64]) -> impl Iterator<Item = f64> {
    let lower = coverages.iter().rev().map(|coverage| 0.5 - coverage / 2.0);
    lower
        .chain(coverages.iter().map(|coverage| 0.5 + coverage / 2.0))
        .map(|level| (level * 1e10).round() / 1e10)
}

impl Prepared {
    /// What the output calls the combined forecast that has this ending.
    fn result_name(&self, ending: &str) -> String {
        match self.columns.given.layout {
            _ if self.hub.is_some() => "value".into(),
            Some(AUTOGLUON) if !self.is_wide() => ending.strip_prefix("_q").unwrap_or(MEAN).into(),
            _ => format!("combined{ending}"),
        }
    }

    pub(crate) fn result_names(&self) -> Vec<String> {
        let Self { records, settings, .. } = self;
        let mut names: Vec<_> = records.endings.iter().map(|ending| self.result_name(ending)).collect();
        let distance = |at: &usize| {
            (records
                .levels
                .get(*at)
                .filter(|level| !level.is_nan())
                .map_or(-1.0, |level| (level - 0.5).abs())
                * 1e9) as i64
        };
        let main =
            (0..names.len()).min_by_key(distance).map_or_else(|| self.result_name(""), |at| names.remove(at));
        [main]
            .into_iter()
            .chain(names)
            .chain(bound_levels(&settings.levels).map(|level| format!("combined{}", ending_of(level))))
            .collect()
    }

    /// The experts in the order of the table's columns.
    pub(crate) fn experts_as_given(&self) -> Vec<usize> {
        let mut experts: Vec<_> = (0..self.records.experts.len()).collect();
        experts.sort_by_key(|&expert| self.records.columns[expert]);
        experts
    }
}

/// A sheet's numbers, and the input rows that hold its keys.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// The key columns by name. Their text is given only if the input was a file, since a frame has its own.
    pub keys: Vec<(String, Vec<String>)>,
    /// The input row for each row.
    pub rows: Vec<u32>,
    /// The other columns.
    pub numbers: Vec<(String, Vec<f64>)>,
}

impl Columns {
    pub(crate) fn of(sheet: &Sheet, prepared: &Prepared, with_text: bool) -> Self {
        Self::from_rows(sheet, prepared, with_text, (0..sheet.rows).map(|row| sheet.source_row(row)))
    }

    /// `rows` has the table's row for each row of the sheet.
    pub(crate) fn from_rows(
        sheet: &Sheet,
        prepared: &Prepared,
        with_text: bool,
        rows: impl Iterator<Item = usize>,
    ) -> Self {
        let mut columns = Self {
            rows: rows.map(|row| prepared.table.original_row(row) as u32).collect(),
            ..Self::default()
        };
        for (name, cells) in &sheet.columns {
            match cells {
                Cells::Keys(keys) => {
                    let text = (0..if with_text { sheet.rows } else { 0 })
                        .map(|row| keys.get(sheet.source_row(row)).into_owned());
                    columns.keys.push((name.clone(), text.collect()));
                }
                Cells::Numbers(number) => {
                    let values = match sheet.rows > 50_000 {
                        true => (0..sheet.rows).into_par_iter().map(number).collect(),
                        false => (0..sheet.rows).map(number).collect(),
                    };
                    columns.numbers.push((name.clone(), values));
                }
            }
        }
        columns
    }
}
