//! Keeps the numbers of an earlier output that a new one lacks.

use super::sheet::{Cells, Sheet};
use crate::Result;
use crate::error::refuse;
use crate::table::frame::Want;
use crate::table::heading::HeaderKind;
use crate::table::source::{Input, ReadOptions, Source};
use foldhash::HashMap;
use hedgerow::Monitor;
use std::path::Path;

/// Columns of a sheet by their places, with their gaps filled.
#[derive(Default)]
pub(crate) struct Filled(Vec<(usize, Vec<f64>)>);

impl Filled {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> Sheet<'a> {
    /// Looks up the rows that have none of the `results` in the file that the sheet is to replace, by the columns that are `keys`.
    pub fn earlier(
        &self,
        path: &Path,
        (keys, results): (&[String], &[String]),
        monitor: &Monitor,
    ) -> Result<Filled> {
        let among = |names: &[String]| {
            (0..self.columns.len()).filter(|&at| names.contains(&self.columns[at].0)).collect()
        };
        let (keys, results): (Vec<_>, Vec<_>) = (among(keys), among(results));
        let number = |column: usize, row: usize| match &self.columns[column].1 {
            Cells::Numbers(number) => number(row),
            Cells::Keys(_) => f64::NAN,
        };
        let gaps: Vec<_> = (0..self.rows)
            .filter(|&row| results.iter().all(|&column| number(column, row).is_nan()))
            .collect();
        // What is no table holds no forecasts.
        let open =
            || Source::open(&Input::Path(path.into()), &ReadOptions::default(), HeaderKind::Named).ok();
        let Some(source) = (!gaps.is_empty() && path.is_file()).then(open).flatten() else {
            return Ok(Filled::default());
        };
        let place = |&column: &usize| {
            Some((column, source.heading.names.iter().position(|name| *name == self.columns[column].0)?))
        };
        let [old_keys, old_results] =
            [&keys, &results].map(|own| own.iter().filter_map(place).collect::<Vec<_>>());
        if old_results.is_empty() {
            return Ok(Filled::default());
        }
        let mut wants = vec![Want::Skip; source.heading.names.len()];
        for &(column, old) in old_keys.iter().chain(&old_results) {
            wants[old] =
                if matches!(self.columns[column].1, Cells::Keys(_)) { Want::Key } else { Want::Number };
        }
        let table = source.read(wants, monitor)?;

        let key = |cell: &dyn Fn((usize, usize)) -> String| {
            old_keys.iter().map(|&pair| cell(pair)).collect::<Vec<_>>()
        };
        let has_results = |&row: &usize| old_results.iter().any(|&(_, old)| !table.number(row, old).is_nan());
        let old_key = |row| {
            key(&|(_, old)| {
                table.columns[old]
                    .keys
                    .as_ref()
                    .map_or_else(|| table.number(row, old).to_string(), |keys| keys.get(row).into())
            })
        };
        let rows: HashMap<_, _> =
            (0..table.rows).filter(has_results).map(|row| (old_key(row), row)).collect();
        let own_key = |row| {
            key(&|(column, _)| match &self.columns[column].1 {
                Cells::Keys(keys) => keys.get(self.source_row(row)).into(),
                Cells::Numbers(number) => number(row).to_string(),
            })
        };
        let pairs = gaps.iter().filter(|_| old_keys.len() == keys.len());
        let pairs: Vec<_> = pairs.filter_map(|&row| Some((row, *rows.get(&own_key(row))?))).collect();
        if pairs.is_empty()
            && (0..table.rows).filter(has_results).count() > self.rows - gaps.len()
            && !(0..self.rows).any(|row| old_keys.len() == keys.len() && rows.contains_key(&own_key(row)))
        {
            refuse!(
                "{} has earlier results that this run cannot give again, and its rows do not match the table's; write to another file, or delete it",
                table.name()
            );
        }
        let filled = |&(column, old): &(usize, usize)| {
            let mut values: Vec<_> = (0..self.rows).map(|row| number(column, row)).collect();
            pairs.iter().for_each(|&(row, earlier)| values[row] = table.number(earlier, old));
            (column, values)
        };
        Ok(Filled(old_results.iter().filter(|_| !pairs.is_empty()).map(filled).collect()))
    }

    pub fn with(mut self, Filled(columns): &'a Filled) -> Self {
        for (column, values) in columns {
            self.columns[*column].1 = Cells::Numbers(Box::new(|row| values[row]));
        }
        self
    }
}
