//! A table of losses, as rounds in order.

use super::options::Options;
use crate::error::refuse;
use crate::names::{Lookup, candidates, split_list};
use crate::schema::timeline;
use crate::schema::totals::take_total_columns;
use crate::schema::vocabulary::{TIMES, is_counter, is_unnamed};
use crate::table::{HeaderKind, Row, Source, Table, Want};
use crate::text::{folded, listed, quoted};
use crate::time::{self, Dates, Times};
use crate::{Input, Result};
use hedgerow::Monitor;

pub(super) struct Losses {
    pub table: Table,
    pub time: Option<usize>,
    pub times: Times,
    /// The table's rows, by time.
    pub order: Vec<u32>,
    /// The columns of the actions.
    pub actions: Vec<usize>,
    pub unused: Vec<String>,
}

impl Losses {
    pub fn read(input: &Input, options: &Options, monitor: &Monitor) -> Result<Self> {
        let mut source = Source::open(input, &options.read, HeaderKind::Named)?;
        // A bare matrix has fractions or repeats where a header would have names.
        let names = &source.heading.names;
        let is_bare = !source.is_typed() && names.iter().all(|name| name.parse::<f64>().is_ok());
        if is_bare
            && names.iter().zip(0u32..).all(|(name, at)| *name == at.to_string())
            && source.heading.sample.iter().flatten().all(|cell| ["0", "1"].contains(&&**cell))
            && names.len() <= 2
        {
            refuse!(
                "{}: the first row could be names or losses; add a header with a name for each action",
                source.name
            );
        }
        if is_bare
            && (names.iter().any(|name| name.parse::<u32>().is_err())
                || names.windows(2).any(|pair| pair[0].parse::<u32>().ok() >= pair[1].parse().ok()))
        {
            source.first_row_is_data();
            source.heading.names.iter_mut().zip(1..).for_each(|(name, number)| *name = number.to_string());
        }
        let (ignored, given) = (candidates(&options.ignore), options.time.as_deref().map(folded));
        let times: Vec<_> = given
            .as_deref()
            .map_or([&TIMES[..], &["round"]].concat(), |given| vec![given])
            .into_iter()
            .filter(|name| !ignored.contains(*name))
            .collect();
        let want = |name: &String| match folded(name) {
            name if times.contains(&&*name) => Want::Time,
            name if ignored.contains(&name) => Want::Skip,
            name if is_unnamed(&name) => Want::Key,
            _ => Want::Guess,
        };
        let wants = source.heading.names.iter().map(want).collect();
        monitor.begin(
            "reading",
            input.path().and_then(|path| path.metadata().ok()).map_or(0, |metadata| metadata.len()),
        );
        let mut table = source.read(wants, monitor)?;
        for name in split_list(&options.ignore, &Lookup::new(table.columns.iter().map(|column| &column.name)))
        {
            table.require(&name, "--ignore")?;
        }
        let named = options.time.as_ref().map(|name| table.require(name, "--time")).transpose()?;
        let time = match named.or(table.find_any(&times)?) {
            None => timeline::find_time(&table, |_| true)?,
            time => time,
        };
        timeline::drop_non_rounds(&mut table, time, &[]);

        let dates = Dates { order: options.dates, lined_up: options.state.is_some() };
        let (mut actions, mut unused) = (Vec::new(), Vec::new());
        for column in (0..table.columns.len())
            .filter(|&column| Some(column) != time && !is_unnamed(&table.columns[column].name))
        {
            let is_empty = table.rows > 0
                && table.values(column).all(f64::is_nan)
                && table.check_numbers(column, "").is_ok();
            if table.is_text(column) || is_empty || is_counter(&table, column) {
                time.map_or_else(|| timeline::check_file_order(&table, column, &[], dates), |_| Ok(()))?;
                unused.push(table.columns[column].name.clone());
            } else {
                table.check_numbers(column, ", or leave the column out with --ignore")?;
                actions.push(column);
            }
        }
        let totals = take_total_columns(&table, &mut actions, None);
        unused.extend(totals.into_iter().map(|column| table.columns[column].name.clone()));
        if actions.is_empty() {
            refuse!(
                "{}: no column holds losses (only {}); add one for each action",
                table.name(),
                listed(&unused)
            );
        }
        let names_actions = |column: &usize| {
            let (name, is_text) = (folded(&table.columns[*column].name), table.is_text(*column));
            let is_whole = table.present(*column).all(|value| value.fract() == 0.0);
            let is_used = Some(*column) != time && !ignored.contains(&name) && !is_unnamed(&name);
            is_used
                && (is_text && actions.len() == 1
                    || ["arm", "action"].contains(&&*name) && (is_text || is_whole))
        };
        if let Some(column) = (0..table.columns.len()).find(names_actions) {
            let name = &table.columns[column].name;
            refuse!(
                "{}: column {} seems to name each row's action, and every action needs a column of its own; pivot the table, use Bandit if only the action taken was seen, or leave the column out with --ignore",
                table.name(),
                quoted(name)
            );
        }
        let mut names: Vec<_> = actions.iter().map(|&column| &table.columns[column].name).collect();
        names.sort_unstable();
        names.windows(2).find(|pair| pair[0] == pair[1]).map_or(Ok(None), |pair| table.find(pair[0]))?;

        let (mut order, mut times): (Vec<_>, _) = ((0..table.rows as u32).collect(), Times::default());
        if let Some(column) = time {
            times = time::read(&table, &[column], dates)?.remove(0);
            timeline::check_complete(&table, column, &times.values)?;
            order.sort_by_key(|&row| times.values[row as usize]);
            if let Some(pair) =
                order.windows(2).find(|pair| times.values[pair[0] as usize] == times.values[pair[1] as usize])
            {
                let time = quoted(&table.keys(column).get(pair[0] as usize));
                refuse!(
                    "{}: both have the time {time}; {}",
                    table.places(Row(pair[0] as usize), Row(pair[1] as usize)),
                    time::clock_change_hint(&table.keys(column).get(pair[0] as usize))
                        .unwrap_or("delete one")
                );
            }
        }
        Ok(Self { table, time, times, order, actions, unused })
    }

    pub fn names(&self) -> Vec<String> {
        self.actions.iter().map(|&column| self.table.columns[column].name.clone()).collect()
    }
}
