//! Gives each column its role.

use super::index_levels::series_levels;
use super::quantile_names::{MEAN, Part};
use super::vocabulary::*;
use crate::Result;
use crate::combine::options::{ColumnOptions, Lead};
use crate::error::refuse;
use crate::names::{Lookup, candidates, split_list};
use crate::schema::timeline;
use crate::schema::vocabulary::{TIMES, is_counter};
use crate::table::{Table, is_missing};
use crate::text::{counted, folded, quoted};
use crate::time;

/// Columns by their number in the table.
#[derive(Clone, Debug, Default)]
pub(crate) struct Roles {
    /// More than one where a pivot repeats the outcome for each model.
    pub targets: Vec<usize>,
    /// What the table calls the outcome.
    pub target_name: Option<String>,
    pub time: Option<usize>,
    /// The columns that give the time together, if there are several.
    pub time_parts: Vec<usize>,
    /// The column that numbers the windows of a backtest.
    pub window: Option<usize>,
    pub by: Vec<usize>,
    /// Series columns that act as events do, since classes have one learner for all series.
    pub pooled_by: Vec<usize>,
    pub event: Vec<usize>,
    pub class: Option<usize>,
    pub cutoff: Option<usize>,
    pub level: Option<usize>,
    pub horizon: Option<usize>,
    pub origin: Option<usize>,
    /// The model and value columns of a long table.
    pub long: Option<(usize, usize)>,
    /// A hub's `output_type`.
    pub output_type: Option<usize>,
    /// The columns of forecasts, and what each holds.
    pub forecasts: Vec<usize>,
    pub parts: Vec<Part>,
    /// Those of the others that `--keep` can write where rows are merged.
    pub kept: Vec<usize>,
    /// The others, with the reason.
    pub unused: Vec<(usize, &'static str)>,
}

/// What the rest of the job allows a table to lack.
#[derive(Clone, Copy)]
pub(crate) struct Leeway {
    /// Outcomes may come from elsewhere.
    pub no_target: bool,
    /// A state has experts already, and the table may bring only outcomes.
    pub continued: bool,
}

impl Roles {
    /// Finds the keys and the outcome, drops rows that are no rounds, and then finds the forecasts.
    pub fn assign(table: &mut Table, options: &ColumnOptions, leeway: Leeway) -> Result<Self> {
        let mut roles = Self::keys(table, options, leeway)?;
        if !roles.time_parts.is_empty() {
            roles.time = Some(time::join_parts(table, &roles.time_parts)?);
        } else if roles.time.is_none()
            && !options.strict
            && (!options.given.recalled || options.predicts_times())
        {
            let (assigned, left_out) = (roles.assigned(), candidates(&options.ignore));
            let is_free = |column| {
                !assigned.contains(&column) && !left_out.contains(&folded(&table.columns[column].name))
            };
            roles.time = timeline::find_time(table, is_free)?;
        }
        let levels: Vec<_> =
            table.columns.iter().filter(|column| column.is_index).map(|column| &column.name).collect();
        if levels.len() > 1 && roles.time.is_none() && roles.by.is_empty() && roles.event.is_empty() {
            refuse!(
                "{}: the index has the levels {}, and it is not clear which is the time; name it with --time, and the series with --by",
                table.name(),
                crate::text::listed(levels)
            );
        }
        let may_guess = options.by.is_empty() && !options.strict && !options.given.recalled;
        if let Some(&target) =
            roles.targets.first().filter(|_| levels.len() > 1 && roles.time.is_some() && may_guess)
        {
            let (assigned, left_out) = (roles.assigned(), candidates(&options.ignore));
            let is_free = |column: &usize| {
                let own = &table.columns[*column];
                own.is_index && !assigned.contains(column) && !left_out.contains(&folded(&own.name))
            };
            let free: Vec<_> = (0..table.columns.len()).filter(is_free).collect();
            let keys: Vec<_> = roles.key_columns().into_iter().chain(roles.long.map(|long| long.0)).collect();
            if !free.is_empty() {
                roles.by.extend(series_levels(table, &keys, &free, target));
            }
        }
        if let Some(column) = roles.output_type {
            roles.drop_other_tasks(table, column, leeway.continued)?;
        }
        timeline::drop_non_rounds(table, roles.time, &roles.by);
        if table.rows == 0 && !leeway.continued {
            refuse!("{}: the table has a header and no rows; add some", table.name());
        }
        for &column in roles.targets.iter().filter(|_| options.class.is_none()) {
            table.check_numbers(column, ", or leave the cell empty")?;
        }
        roles.find_forecasts(table, options, leeway.continued)?;
        Ok(roles)
    }

    fn keys(table: &Table, options: &ColumnOptions, leeway: Leeway) -> Result<Self> {
        let lookup = Lookup::new(table.columns.iter().map(|column| &column.name));
        let (by, mut taken) = (split_list(&options.by, &lookup), candidates(&options.ignore));
        let event = split_list(&options.event, &lookup);
        taken.extend(candidates(&options.experts).into_iter().chain(
            by.iter().chain(&event).chain(&split_list(&options.time, &lookup)).map(|name| folded(name)),
        ));
        taken.extend(
            [
                &options.target,
                &options.cutoff,
                &options.quantile,
                &options.class,
                &options.model,
                &options.value,
            ]
            .into_iter()
            .flatten()
            .map(|name| folded(name)),
        );
        let default = |names: &[&str]| {
            let free: Vec<_> =
                names.iter().copied().filter(|name| !options.strict && !taken.contains(*name)).collect();
            Ok::<_, crate::Error>(
                table.find_any(&free)?.filter(|&column| table.columns[column].keys.is_some()),
            )
        };
        let role = |given: &Option<String>, option: &str, names: &[&str]| match given {
            Some(name) => table.require(name, option).map(Some),
            None => default(names),
        };

        let mut roles = Self::default();
        if HUB.iter().all(|name| lookup.find(name).is_some()) {
            roles.output_type = table.find(HUB[0])?;
        }
        let is_hub = roles.output_type.is_some();
        if options.strict && options.target.is_none() && !leeway.continued {
            refuse!("{}: --strict guesses no role; name the outcome with --target", table.name());
        }
        let target = options.target.as_deref().unwrap_or("y");
        roles.targets = (0..table.columns.len())
            .filter(|&column| {
                !table.columns[column].group.is_empty()
                    && folded(&table.columns[column].group) == folded(target)
            })
            .collect();
        roles.target_name = roles.targets.first().map(|&column| table.columns[column].group.clone());
        if roles.targets.is_empty()
            && options
                .given
                .response
                .as_deref()
                .is_none_or(|name| !leeway.no_target || folded(name) != folded(target))
        {
            roles.targets.extend(if leeway.no_target {
                table.find(target)?
            } else {
                Some(require_target(table, target, is_hub)?)
            });
            roles.target_name = roles.targets.first().map(|&column| table.columns[column].name.clone());
        }
        let times = split_list(&options.time, &lookup);
        // Outcomes that come on their own may have their own name for the time.
        let is_there = |names: &Vec<String>| names.iter().all(|name| lookup.find(name).is_some());
        let times = if options.given.recalled && !is_there(&times) {
            split_list(&options.outcome_time, &lookup)
        } else {
            times
        };
        if !options.given.recalled || is_there(&times) {
            roles.time_parts =
                times.iter().map(|name| table.require(name, "--time")).collect::<Result<_>>()?;
        }
        roles.time = match roles.time_parts[..] {
            [] => default(&TIMES)?,
            [_] => roles.time_parts.pop(),
            _ => None,
        };
        roles.cutoff = match &options.cutoff {
            // Later runs may bring only rows that have no cutoff.
            Some(name) if leeway.continued => table.find(name)?,
            given => role(given, "--cutoff", &["cutoff"])?,
        };
        let only_pmf =
            |column| table.keys(column).as_text().entries().all(|kind| kind.eq_ignore_ascii_case("pmf"));
        roles.class = match &options.class {
            // Outcomes that come on their own may just name the class.
            Some(name) if leeway.continued => table.find(name)?,
            given => role(
                given,
                "--class",
                if roles.output_type.is_some_and(only_pmf) { &HUB[1..2] } else { &[] },
            )?,
        };
        roles.event = event.iter().map(|name| table.require(name, "--event")).collect::<Result<_>>()?;
        let levels: &[&str] = if is_hub { &HUB[1..2] } else { &LEVELS };
        roles.level =
            role(&options.quantile, "--quantile", if roles.class.is_some() { &[] } else { levels })?;
        let keyed = |names| {
            Ok::<_, crate::Error>(table.find_any(names)?.filter(|&column| {
                table.columns[column].keys.is_some()
                    && table.columns[column].slot.is_none()
                    && Some(column) != roles.time
            }))
        };
        let is_cutoff =
            |name: &&str| roles.cutoff.is_some_and(|column| folded(&table.columns[column].name) == *name);
        let origins: Vec<_> = ORIGINS.into_iter().filter(|name| !(is_hub && is_cutoff(name))).collect();
        (roles.horizon, roles.origin) = (keyed(&HORIZONS)?, keyed(&origins)?);
        match &options.given.lead {
            Some(Lead::Column(name)) if leeway.continued => roles.horizon = table.find(name)?,
            Some(Lead::Column(name)) => roles.horizon = Some(table.require(name, "--horizon")?),
            Some(Lead::Window(Some(name))) if leeway.continued => roles.window = table.find(name)?,
            Some(Lead::Window(Some(name))) => roles.window = Some(table.require(name, "--fold")?),
            _ => {}
        }
        if is_hub && (roles.time.is_none() || roles.cutoff.is_none()) {
            refuse!(
                "{}: a hub's forecasts need the date on which they were made and the date that they are for; name these \
                 columns with --cutoff and --time",
                table.name()
            );
        }

        if let Some(model) =
            role(&options.model, "--model", &MODELS)?.filter(|&column| table.columns[column].slot.is_none())
        {
            roles.long = Some((model, value_column(table, options, &roles.targets)?));
        } else if options.value.is_some() || is_hub {
            refuse!("{}: no column names the model of each value; name one with --model", table.name());
        }
        roles.by = by.iter().map(|name| table.require(name, "--by")).collect::<Result<_>>()?;
        if by.is_empty() && !options.given.recalled {
            roles.by =
                SERIES.iter().filter_map(|name| default(&[name]).transpose()).collect::<Result<_>>()?;
        }
        // The horizons of a series are its own, and no series apart.
        roles.by.retain(|&column| {
            !matches!(options.given.lead, Some(Lead::Column(_))) || Some(column) != roles.horizon
        });
        roles.by.extend(roles.output_type.filter(|column| !roles.by.contains(column)));

        let mut exclusive = [
            &roles.targets[..],
            &roles.by,
            roles.time.as_slice(),
            &roles.time_parts,
            roles.cutoff.as_slice(),
            roles.level.as_slice(),
            roles.class.as_slice(),
            &roles.event,
        ]
        .concat();
        exclusive.extend(roles.long.iter().flat_map(|&(model, value)| [model, value]));
        exclusive.sort_unstable();
        if let Some(twice) = exclusive.windows(2).find(|pair| pair[0] == pair[1]) {
            refuse!(
                "{}: column {} is given two roles; keep one",
                table.name(),
                quoted(&table.columns[twice[0]].name)
            );
        }
        if let Some(column) =
            roles.key_columns().into_iter().find(|&column| table.columns[column].keys.is_none())
        {
            refuse!(
                "{}: column {} is a key, and is named like the outcome or the forecasts; rename it",
                table.name(),
                quoted(&table.columns[column].name)
            );
        }
        Ok(roles)
    }

    /// Of a hub's rows, only forecasts for a date can be combined: those of a number, or else those of a class.
    fn drop_other_tasks(&self, table: &mut Table, output_type: usize, continued: bool) -> Result<()> {
        type Test = fn(&str) -> bool;
        let tests: [(Option<usize>, Test, &str); 3] = [
            match self.class {
                Some(_) => (
                    Some(output_type),
                    |kind| kind.eq_ignore_ascii_case("pmf"),
                    "whose output_type is not pmf; for the others, leave out --class",
                ),
                None => (
                    Some(output_type),
                    |kind| {
                        ["quantile", "mean", "median"].iter().any(|known| known.eq_ignore_ascii_case(kind))
                    },
                    "whose output_type is not quantile, mean or median; for pmf, set --class output_type_id",
                ),
            },
            (self.time, |time| !is_missing(time), "whose target has no date"),
            (self.level, |level| !matches!(level.parse(), Ok(0.0 | 1.0)), "at the quantile level 0 or 1"),
        ];
        for (column, test, what) in tests {
            let usable = column.map(|column| table.keys(column).map(test)).unwrap_or_default();
            if usable.contains(&false) {
                if !usable.contains(&true) && !continued {
                    refuse!("{}: nothing can be combined, since there are only rows {what}", table.name());
                }
                let others = table.entries().filter(|entry| !usable[entry.keyed.0]).count();
                table.remarks.push(format!("left out {} {what}", counted(others, "row")));
                table.retain(|row| usable[row]);
            }
        }
        Ok(())
    }

    /// How long after its time an outcome is first known. A hub does not know that of its reference date.
    pub fn hub_lag(&self) -> i64 {
        self.output_type.is_some().into()
    }

    /// The columns that identify a row, in the table's order.
    pub fn key_columns(&self) -> Vec<usize> {
        let single = [self.time, self.window, self.cutoff, self.level, self.class, self.horizon, self.origin];
        let mut keys = [&self.by[..], &self.pooled_by, &self.event, &self.time_parts].concat();
        keys.extend(single.into_iter().flatten());
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// The columns that tell apart a learner's events of one time. A hub's class may be a change since the cutoff.
    pub fn event_columns(&self) -> Vec<usize> {
        let horizon = self.horizon.filter(|_| self.class.is_some() && self.output_type.is_some());
        let all = [&self.pooled_by[..], &self.event, horizon.as_slice()].concat();
        all.into_iter().filter(|&column| Some(column) != self.output_type).collect()
    }

    /// The series columns, whether or not they share one learner.
    pub fn series_columns(&self) -> impl Iterator<Item = usize> {
        self.by.iter().chain(&self.pooled_by).copied()
    }

    /// The columns that only a guess, or the user's leaving them out, keeps from being keys.
    pub(super) fn free(&self) -> impl Iterator<Item = usize> {
        self.unused
            .iter()
            .map(|own| own.0)
            .chain(self.forecasts.iter().copied().filter(|_| self.long.is_none()))
    }

    pub(super) fn assigned(&self) -> Vec<usize> {
        let long = self.long.iter().flat_map(|&(model, value)| [model, value]);
        self.key_columns().into_iter().chain(self.targets.iter().copied()).chain(long).collect()
    }
}

fn require_target(table: &Table, name: &str, is_hub: bool) -> Result<usize> {
    if is_hub && table.find(name)?.is_none() {
        refuse!("{}: the hub's target data was not found; name its file with --outcomes", table.name());
    }
    table
        .require(name, "--target")
        .map_err(|error| crate::Error::Input(format!("{error}, or give the outcomes with --outcomes")))
}

fn value_column(table: &Table, options: &ColumnOptions, targets: &[usize]) -> Result<usize> {
    if let Some(name) = &options.value {
        return table.require(name, "--value");
    }
    if options.strict {
        refuse!("{}: --strict guesses no role; name the column of forecasts with --value", table.name());
    }
    let usable = |column: &usize| table.columns[*column].slot.is_some() && !targets.contains(column);
    for name in VALUES.into_iter().chain([MEAN]) {
        if let Some(column) = table.find(name)?.filter(usable) {
            return Ok(column);
        }
    }
    let numeric: Vec<_> = (0..table.columns.len())
        .filter(usable)
        .filter(|&column| !table.is_text(column) && !is_counter(table, column))
        .collect();
    match numeric[..] {
        [only] => Ok(only),
        _ => refuse!(
            "{}: it is not clear which column holds the forecasts; name it with --value",
            table.name()
        ),
    }
}
