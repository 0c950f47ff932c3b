//! The form that every layout is brought to: a record for each combined forecast, with a value for each expert.

use crate::Result;
use crate::combine::schema::roles::Roles;
use crate::error::refuse;
use crate::names::KEY_BREAK;
use crate::schema::timeline;
use crate::table::{Cell, Groups, Row, Table, read_cell};
use crate::text::quoted;
use crate::time::{self, Dates, Times};
use hedgerow::combine::Event;

/// A place in [`Records`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Record(pub u32);

impl Record {
    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A vector is empty where the table has no such column.
#[derive(Default)]
pub(crate) struct Records {
    pub count: usize,
    /// The table row that has each record's keys; empty if they are the same.
    pub rows: Vec<u32>,
    /// Where rows were merged, each row's record, counted before any split into levels.
    pub of_row: Vec<u32>,
    pub series: Vec<u32>,
    /// For each series, a table row that has its keys.
    pub series_rows: Vec<u32>,
    pub times: Times,
    pub cutoffs: Vec<i64>,
    /// NaN for a point forecast.
    pub levels: Vec<f64>,
    pub horizons: Vec<i32>,
    pub events: Vec<Event>,
    pub outcomes: Vec<f64>,
    /// Whether the table gives the class that came true, and not 1 or 0.
    pub outcomes_are_names: bool,
    /// Sorted by name.
    pub experts: Vec<String>,
    /// Each expert's place in a row of the values.
    pub columns: Vec<usize>,
    /// The models that are only scored, each with its place.
    pub baselines: Vec<(String, usize)>,
    /// Whether the user named the first of them.
    pub has_chosen_baseline: bool,
    /// The values and their stride, unless they are the table's.
    pub own_values: Option<(Vec<f64>, usize)>,
    /// With interval columns, each row gives a record for each of these endings, such as `-lo-80`.
    pub endings: Vec<String>,
}

impl Records {
    pub fn row(&self, record: Record) -> Row {
        Row(self.rows.get(record.index()).map_or(record.index(), |&row| row as usize))
    }

    pub fn all(&self) -> impl Iterator<Item = Record> + use<> {
        (0..self.count as u32).map(Record)
    }

    pub fn time(&self, record: Record) -> i64 {
        self.times.values[record.index()]
    }

    pub fn cutoff(&self, record: Record) -> Option<i64> {
        self.cutoffs.get(record.index()).copied()
    }

    pub fn event(&self, record: Record) -> Event {
        self.events.get(record.index()).copied().unwrap_or_default()
    }

    /// What the levels of one forecast have in common.
    pub fn identity(&self, record: Record) -> (Option<i64>, i64, Event) {
        (self.cutoff(record), self.time(record), self.event(record))
    }

    /// Orders levels, with a point forecast first.
    pub fn level_key(&self, record: Record) -> u64 {
        self.levels.get(record.index()).filter(|level| !level.is_nan()).map_or(0, |level| level.to_bits())
    }

    pub fn values<'a>(&'a self, table: &'a Table) -> (&'a [f64], usize) {
        self.own_values.as_ref().map_or((&table.numbers, table.stride), |(values, stride)| (values, *stride))
    }

    /// The experts and the baselines, each with its place in a row of the values.
    pub fn models(&self) -> impl Iterator<Item = (&String, &usize)> {
        self.experts
            .iter()
            .zip(&self.columns)
            .chain(self.baselines.iter().map(|(name, column)| (name, column)))
    }

    pub fn series_count(&self) -> usize {
        self.series_rows.len()
    }

    pub fn series_name(&self, table: &Table, roles: &Roles, series: usize) -> String {
        let mut name = String::new();
        for (index, &column) in roles.by.iter().enumerate() {
            name.extend((index > 0).then_some(KEY_BREAK));
            name.push_str(&table.keys(column).get(self.series_rows[series] as usize));
        }
        name
    }

    /// A record for each row, with its keys and outcome.
    pub fn keyed(table: &Table, roles: &Roles, dates: Dates) -> Result<Self> {
        let mut records =
            Self { count: table.rows, series_rows: vec![0; table.rows.min(1)], ..Self::default() };
        if let Some(groups) = roles.by.iter().map(|&column| table.keys(column).groups()).reduce(Groups::and) {
            let unnamed =
                |&&row: &&u32| roles.by.iter().all(|&column| table.keys(column).get(row as usize).is_empty());
            if let Some(&row) = groups.first_rows.iter().find(unnamed).filter(|_| groups.first_rows.len() > 1)
            {
                refuse!(
                    "{}: the row names no series; fill it in",
                    table.cell(Row(row as usize), roles.by[0])
                );
            }
            (records.series, records.series_rows) = (groups.of_row, groups.first_rows);
        }
        match (roles.time, roles.cutoff) {
            (Some(column), cutoff) => {
                let columns: Vec<_> = [column].into_iter().chain(cutoff).collect();
                let mut times = time::read(table, &columns, dates)?.into_iter();
                records.times = times.next().unwrap_or_default();
                records.cutoffs = times.next().unwrap_or_default().values;
                timeline::check_complete(table, column, &records.times.values)?;
            }
            (None, Some(_)) => refuse!("{}: cutoffs need a time column; name it with --time", table.name()),
            (None, None) if !roles.event.is_empty() => {}
            (None, None) => {
                roles.unused.iter().filter(|own| own.1 != "ignored").try_for_each(|&(column, _)| {
                    timeline::check_file_order(table, column, &records.series, dates)
                })?;
            }
        }
        if let Some(column) = roles.level {
            records.levels = levels(table, column, roles.output_type)?;
        }
        if let (Some(column), Some(_)) = (roles.horizon, roles.cutoff) {
            let whole = |text: &str| text.trim_end_matches(".0").parse::<i32>().ok();
            records.horizons =
                table.keys(column).map(whole).into_iter().collect::<Option<_>>().unwrap_or_default();
        }
        records.outcomes =
            roles.targets.first().map_or_else(|| vec![f64::NAN; table.rows], |&column| table.column(column));
        for &column in roles.targets.iter().skip(1) {
            for (row, (outcome, other)) in records.outcomes.iter_mut().zip(table.values(column)).enumerate() {
                if !agree(outcome, other) {
                    refuse!(
                        "{}: the outcomes {outcome} and {other} disagree; make them the same",
                        table.place(Row(row))
                    );
                }
            }
        }
        Ok(records)
    }

    /// Forgets the series that have no record left.
    pub(super) fn renumber_series(&mut self) {
        if !self.series.is_empty() {
            let Groups { of_row, first_rows } = Groups::of(self.series.iter().copied());
            self.series_rows = first_rows.iter().map(|&record| self.rows[record as usize]).collect();
            self.series = of_row;
        }
    }

    /// Picks, or repeats, records; not their values.
    pub(super) fn select(self, picked: impl Iterator<Item = Record> + Clone) -> Self {
        fn pick<T: Copy>(values: &[T], picked: impl Iterator<Item = Record>) -> Vec<T> {
            if values.is_empty() { Vec::new() } else { picked.map(|at| values[at.index()]).collect() }
        }
        Self {
            count: picked.clone().count(),
            rows: picked.clone().map(|record| self.row(record).0 as u32).collect(),
            series: pick(&self.series, picked.clone()),
            times: Times { values: pick(&self.times.values, picked.clone()), ..self.times },
            cutoffs: pick(&self.cutoffs, picked.clone()),
            levels: pick(&self.levels, picked.clone()),
            horizons: pick(&self.horizons, picked.clone()),
            events: pick(&self.events, picked.clone()),
            outcomes: pick(&self.outcomes, picked),
            ..self
        }
    }
}

/// Fills in `known` if it is missing, and says whether the two agree.
pub(crate) fn agree(known: &mut f64, other: f64) -> bool {
    if known.is_nan() {
        *known = other;
    }
    other.is_nan() || *known == other
}

fn levels(table: &Table, column: usize, output_type: Option<usize>) -> Result<Vec<f64>> {
    let level = |text: &str| match read_cell(text, None) {
        Cell::Missing => Some(f64::NAN),
        // 0.1 and 1 − 0.9 are one level.
        Cell::Number(level) if level > 1e-9 && level < 1.0 - 1e-9 => Some((level * 1e10).round() / 1e10),
        _ => None,
    };
    let levels = table.keys(column).map(level);
    if let Some(row) = levels.iter().position(Option::is_none) {
        let text = quoted(&table.keys(column).get(row));
        refuse!(
            "{}: {text} is not a level strictly between 0 and 1; correct it, or leave the column out with --ignore",
            table.cell(Row(row), column)
        );
    }
    let mut levels: Vec<_> = levels.into_iter().flatten().collect();
    let medians =
        output_type.map(|column| table.keys(column).map(|kind| kind.eq_ignore_ascii_case("median")));
    levels
        .iter_mut()
        .zip(medians.into_iter().flatten())
        .filter(|(_, median)| *median)
        .for_each(|(level, _)| *level = 0.5);
    Ok(levels)
}
