//! Outcomes that are kept in a table of their own.

use crate::Result;
use crate::combine::layout::events::{Classes, indicators};
use crate::combine::layout::{files, hub};
use crate::combine::options::{ColumnOptions, Options};
use crate::combine::schema::roles::Roles;
use crate::combine::schema::vocabulary::{HUB, HUB_TIMES, OBSERVATIONS, SERIES};
use crate::error::refuse;
use crate::names::{KEY_BREAK, Lookup, candidates, split_list};
use crate::schema::timeline;
use crate::schema::vocabulary::{TIMES, is_counter, is_unnamed};
use crate::table::{Input, Row, Source, Table, Want, is_missing, stack};
use crate::text::{folded, listed, quoted};
use crate::time::calendar::step_of;
use crate::time::{self, Dates, Times};
use foldhash::HashMap;
use hedgerow::combine::Event;
use hedgerow::{Clock, Monitor};
use std::ops::Range;

const AS_OF: &str = "as_of";

/// One version of an outcome.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Version {
    pub time: i64,
    pub event: Event,
    /// When it was published; `i64::MIN` if the table does not say.
    pub published: i64,
    pub value: f64,
    pub row: u32,
}

pub(crate) struct OutcomeTable {
    pub table: Table,
    pub column: usize,
    pub time: Option<usize>,
    pub clock: Option<Clock>,
    /// Whether rows are matched by their number, for want of a time.
    pub by_position: bool,
    pub has_versions: bool,
    /// For each key of a series, whether this table has it.
    has_key: Vec<bool>,
    series: HashMap<String, Range<usize>>,
    /// By series, time, event and publication.
    versions: Vec<Version>,
}

impl OutcomeTable {
    /// Reads the columns that may match those of the forecasts.
    pub fn read(
        inputs: &[Input],
        forecasts: &Table,
        roles: &Roles,
        (options, columns): (&Options, &ColumnOptions),
        monitor: &Monitor,
    ) -> Result<Table> {
        let name = |column: usize| folded(&forecasts.columns[column].name);
        let by: Vec<_> = roles.by.iter().map(|&column| name(column)).collect();
        let mut times = candidates(&columns.outcome_time);
        times.extend(
            roles
                .time
                .iter()
                .chain(&roles.time_parts)
                .map(|&column| name(column))
                .filter(|name| !is_unnamed(name)),
        );
        times.extend(TIMES.into_iter().chain(HUB_TIMES).chain([AS_OF]).map(String::from));
        let events: Vec<_> = roles.event_columns().into_iter().chain(roles.class).map(name).collect();
        let want = |name: &String| match folded(name) {
            name if events.contains(&name) => Want::Key,
            name if times.contains(&name) => Want::Time,
            name if by.contains(&name)
                || SERIES.contains(&&*name)
                || HUB[..2].contains(&&*name)
                || is_unnamed(&name) =>
            {
                Want::Key
            }
            _ if roles.class.is_some() => Want::Both,
            _ => Want::Guess,
        };
        let folder = inputs.iter().filter_map(Input::path).find(|path| path.ends_with("target-data"));
        let found = folder
            .map(|folder| hub::target_data(folder, roles.class.is_some()))
            .filter(|found| !found.is_empty());
        let choose = |source: &mut Source| (source.heading.names.iter().map(want).collect(), ());
        let (files, remarks) =
            files::read(found.as_deref().unwrap_or(inputs), &options.read, monitor, choose)?;
        let mut tables = files.into_iter().map(|file| Ok(file.read?.0)).collect::<Result<Vec<_>>>()?;
        if roles.output_type.is_some() {
            hub::name_targets(&mut tables, forecasts, roles);
        }
        let mut table = stack(tables)?;
        table.remarks.extend(remarks);
        Ok(table)
    }

    /// `known` are the forecasts' times.
    pub fn new(
        mut table: Table,
        forecasts: &Table,
        roles: &Roles,
        options: &ColumnOptions,
        (known, dates): (&Times, Dates),
    ) -> Result<Self> {
        let name = |column: usize| folded(&forecasts.columns[column].name);
        let by: Vec<_> = roles.by.iter().map(|&column| name(column)).collect();
        if let Some(column) = table.find(HUB[0])? {
            let kinds: &[&str] =
                if roles.class.is_some() { &["pmf"] } else { &["quantile", "mean", "median", "sample"] };
            let wanted = table.keys(column).map(|kind| is_missing(kind) || kinds.contains(&kind));
            table.retain(|row| wanted[row]);
        }
        let time = time_column(&mut table, (forecasts, roles), options, (known, dates))?;
        timeline::drop_non_rounds(&mut table, time, &[]);
        let class = roles.class.map(|column| table.find(&name(column))).transpose()?.flatten();
        let column = outcome_column(&table, options.target.as_deref().or(options.given.response.as_deref()))
            .or_else(|error| class.ok_or(error))?;
        let (values, events) = match roles.class.is_some() || !roles.event.is_empty() {
            true if time.is_none() => refuse!(
                "{}: outcomes of events are matched by their time; give both tables a time column of one name, and set --time to it",
                table.name()
            ),
            true => of_events(&table, (column, class), (forecasts, roles), options)
                .map_err(|error| other_targets(&table, forecasts).unwrap_or(error))?,
            false => (numbers(&table, column)?, Vec::new()),
        };

        check_other_keys(&table, column, forecasts, roles, time.is_none())?;
        let mut keys = Vec::new();
        for (name, &own) in by.iter().zip(&roles.by) {
            let found = if by.len() == 1 {
                table.find_any(&[name, SERIES[0], SERIES[1]])?
            } else {
                table.find(name)?
            };
            keys.push(found.filter(|_| Some(own) != roles.output_type));
        }
        // Without a key that tells series apart, one would get another's outcomes.
        let columns = |is_matched: bool| {
            let pairs = roles.by.iter().copied().zip(&keys);
            pairs
                .filter(move |&(own, key)| (key.is_some() || Some(own) == roles.output_type) == is_matched)
                .map(|own| own.0)
        };
        let series = |more: Option<usize>| forecasts.groups_by(columns(true).chain(more)).first_rows.len();
        if let Some(own) = columns(false).find(|&own| time.is_some() && series(Some(own)) > series(None)) {
            let key = quoted(&forecasts.columns[own].name);
            refuse!(
                "{}: the forecasts have several series by {key}, and no column here says which one an outcome is for; add the column {key}, {}",
                table.name(),
                if roles.output_type.is_some() {
                    "or name the hub's oracle output with --outcomes"
                } else {
                    "or name it with --horizon if it counts steps ahead"
                }
            );
        }
        // A hub's oracle output has one version, and its as_of only says when that was taken.
        let as_of = table.find(AS_OF)?.filter(|_| folded(&table.columns[column].name) != "oracle_value");
        let columns: Vec<_> = time.into_iter().chain(as_of.filter(|_| time.is_some())).collect();
        let mut read = time::read(&table, &columns, dates)?.into_iter();
        let (times, mut published): (Times, Times) =
            (read.next().unwrap_or_default(), read.next().unwrap_or_default());
        time.map_or(Ok(()), |column| timeline::check_complete(&table, column, &times.values))?;

        if roles.output_type.is_some() {
            postpone_snapshots(&times, &mut published.values);
        }
        let groups = table.groups_by(keys.iter().flatten().copied());
        let version = |(row, value): (usize, f64)| Version {
            time: times.values.get(row).copied().unwrap_or(row as i64),
            event: events.get(row).copied().unwrap_or_default(),
            published: published.values.get(row).copied().unwrap_or(i64::MIN),
            value,
            row: row as u32,
        };
        let mut versions: Vec<_> =
            values.into_iter().enumerate().filter(|(_, value)| !value.is_nan()).map(version).collect();
        if let Some(horizon) =
            roles.horizon.filter(|own| roles.event_columns().contains(own) && !roles.event.contains(own))
            && table.find(&name(horizon))?.is_none()
        {
            // The outcome is then the same at every horizon.
            let terms: std::collections::BTreeSet<_> = forecasts.row_hashes(&[horizon]).into_iter().collect();
            let at = |version: Version, term: u64| Version {
                event: [version.event[0].wrapping_add(term), version.event[1]],
                ..version
            };
            versions = versions
                .into_iter()
                .flat_map(|version| terms.iter().map(move |&term| at(version, term)))
                .collect();
        }
        let key = |version: &Version| {
            (groups.of_row[version.row as usize], version.time, version.event, version.published)
        };
        versions.sort_by_key(key);
        let clash = |pair: &&[Version]| key(&pair[0]) == key(&pair[1]) && pair[0].value != pair[1].value;
        if let Some(&[first, second]) = versions.windows(2).find(clash).filter(|_| time.is_some()) {
            refuse!(
                "{}: the outcomes {} and {} disagree; {}",
                table.places(Row(first.row as usize), Row(second.row as usize)),
                first.value,
                second.value,
                time.and_then(|column| time::clock_change_hint(&table.keys(column).get(first.row as usize)))
                    .unwrap_or("delete one, or give both tables the same series columns")
            );
        }
        versions.dedup_by_key(|version| key(version));
        let (mut series, mut start) = (HashMap::default(), 0);
        for own in versions.chunk_by(|a, b| key(a).0 == key(b).0) {
            let parts: Vec<_> =
                keys.iter().flatten().map(|&column| table.keys(column).get(own[0].row as usize)).collect();
            series.insert(parts.join(&KEY_BREAK.to_string()), start..start + own.len());
            start += own.len();
        }
        let has_key: Vec<_> = keys.iter().map(Option::is_some).collect();
        let (by_position, has_versions) = (time.is_none(), published.clock.is_some());
        Ok(Self {
            table,
            column,
            time,
            clock: times.clock,
            by_position,
            has_versions,
            has_key,
            series,
            versions,
        })
    }

    pub fn all(&self) -> &[Version] {
        &self.versions
    }

    /// The outcomes of a series of the forecasts.
    pub fn of(&self, series: &str) -> &[Version] {
        let range = if self.has_key.contains(&false) {
            let parts: Vec<_> = series
                .split(KEY_BREAK)
                .zip(&self.has_key)
                .filter(|(_, has)| **has)
                .map(|(part, _)| part)
                .collect();
            self.series.get(&parts.join(&KEY_BREAK.to_string()))
        } else {
            self.series.get(series)
        };
        range.map_or(&[], |range| &self.versions[range.clone()])
    }

    /// The series here whose outcomes none of `series` gets, in the table's order.
    pub fn unclaimed<'a>(&self, series: impl Iterator<Item = &'a str>) -> Vec<(&str, &[Version])> {
        let claimed: foldhash::HashSet<_> =
            series.filter_map(|name| Some(self.of(name).first()?.row)).collect();
        let all = self.series.iter().map(|(name, range)| (&**name, &self.versions[range.clone()]));
        let mut unclaimed: Vec<_> = all.filter(|own| !claimed.contains(&own.1[0].row)).collect();
        unclaimed.sort_by_key(|own| own.1[0].row);
        unclaimed
    }

    /// Identifies the outcomes, whatever their order.
    pub fn fingerprint(&self) -> u64 {
        let series = |(name, range): (&String, &Range<usize>)| {
            let numbers = self.versions[range.clone()].iter().flat_map(|version| {
                [
                    version.time as u64 ^ version.event[0] ^ version.event[1],
                    version.published as u64,
                    version.value.to_bits(),
                ]
            });
            twox_hash::XxHash3_64::oneshot(
                &name.bytes().chain(numbers.flat_map(u64::to_le_bytes)).collect::<Vec<_>>(),
            )
        };
        self.series.iter().map(series).fold(0, u64::wrapping_add)
    }

    /// A series and time from this table, to show beside one that failed to match.
    pub fn example(&self) -> Option<(&str, i64)> {
        self.series
            .iter()
            .min_by_key(|(_, range)| range.start)
            .map(|(name, range)| (&**name, self.versions[range.start].time))
    }
}

/// The outcomes' time: the column that is named, or else the one with the most of the forecasts' times.
fn time_column(
    table: &mut Table,
    (forecasts, roles): (&Table, &Roles),
    options: &ColumnOptions,
    (known, dates): (&Times, Dates),
) -> Result<Option<usize>> {
    let Some(own) = roles.time else { return Ok(None) };
    let name = |column: &usize| forecasts.columns[*column].name.clone();
    let given =
        split_list(&options.outcome_time, &Lookup::new(table.columns.iter().map(|column| &column.name)));
    let mut parts =
        given.iter().map(|name| table.require(name, "--outcome-time")).collect::<Result<Vec<_>>>()?;
    if parts.is_empty() {
        parts = roles
            .time_parts
            .iter()
            .map(|part| table.find(&name(part)))
            .collect::<Result<Option<_>>>()?
            .unwrap_or_default();
    }
    let own = name(&own);
    let names: Vec<_> = [&*own]
        .into_iter()
        .filter(|name| !is_unnamed(name))
        .chain(TIMES.into_iter().chain(HUB_TIMES).filter(|_| !options.strict))
        .collect();
    let named = table.find_any(&names)?.filter(|&column| table.columns[column].keys.is_some());
    Ok(match parts[..] {
        [only] => Some(only),
        [_, ..] => Some(time::join_parts(table, &parts)?),
        [] if named.is_some() || options.strict => named,
        [] => {
            let known: foldhash::HashSet<_> = known.values.iter().collect();
            let is_dated = |&column: &usize| {
                timeline::holds_dates(table, column) && folded(&table.columns[column].name) != AS_OF
            };
            let hits = |column: usize| {
                time::read(table, &[column], dates)
                    .map_or(0, |read| read[0].values.iter().filter(|time| known.contains(time)).count())
            };
            let mut ranked: Vec<_> =
                (0..table.columns.len()).filter(is_dated).map(|column| (hits(column), column)).collect();
            ranked.sort_unstable();
            if let [.., (next, other), (most, best)] = ranked[..]
                && 2 * next >= most
            {
                let [best, other] = [best, other].map(|column| quoted(&table.columns[column].name));
                refuse!(
                    "{}: {best} and {other} could both be the outcomes' time; name it with --outcome-time",
                    table.name()
                );
            }
            ranked.pop().map(|own| own.1)
        }
    })
}

/// A hub's snapshot that holds the outcome for its own date was published after it, and counts from the next time on.
fn postpone_snapshots(times: &Times, published: &mut [i64]) {
    let early: foldhash::HashSet<_> =
        published.iter().zip(&times.values).filter(|own| own.0 <= own.1).map(|own| *own.0).collect();
    if !early.is_empty() {
        let mut sorted = times.values.clone();
        sorted.sort_unstable();
        let step = step_of(sorted.into_iter()).unwrap_or(1);
        published
            .iter_mut()
            .filter(|date| **date != time::MISSING && early.contains(date))
            .for_each(|date| *date = date.saturating_add(step));
    }
}

fn numbers(table: &Table, column: usize) -> Result<Vec<f64>> {
    table.check_numbers(column, ", or leave the cell empty").map(|()| table.column(column))
}

/// Each row's outcome and event. With classes, a row names the one that came true, or has 1 or 0 beside a `class`.
fn of_events(
    table: &Table,
    (column, class): (usize, Option<usize>),
    (forecasts, roles): (&Table, &Roles),
    options: &ColumnOptions,
) -> Result<(Vec<f64>, Vec<Event>)> {
    let mut columns = Vec::new();
    for own in roles.event_columns() {
        let name = &forecasts.columns[own].name;
        match table.find(name)? {
            Some(column) => columns.push(column),
            None if Some(own) == roles.horizon && !roles.event.contains(&own) => {}
            None => refuse!(
                "{}: there is no column {}, which says what event an outcome is for; add it",
                table.name(),
                quoted(name)
            ),
        }
    }
    let events = table.row_hashes(&columns).into_iter();
    if roles.class.is_none() {
        return Ok((numbers(table, column)?, events.map(|event| [event, 0]).collect()));
    }
    let (mut values, classes) = match class.filter(|&class| class != column).zip(indicators(table, column)) {
        // Other targets have other classes, which need not have been forecast.
        Some((class, values)) => (values, Classes::default().named_in(table, class)?),
        None => (vec![1.0; table.rows], Classes::of(forecasts, roles, options).named_in(table, column)?),
    };
    values.iter_mut().zip(&classes).filter(|own| own.1.is_none()).for_each(|own| *own.0 = f64::NAN);
    Ok((values, events.zip(classes).map(|(event, class)| [event, class.unwrap_or(1)]).collect()))
}

/// The error for a hub's outcomes that are all for other targets than the forecasts are.
fn other_targets(table: &Table, forecasts: &Table) -> Option<crate::Error> {
    let targets = |table: &Table| {
        let keys = table.columns[table.find("target").ok()??].keys.as_ref()?;
        Some(Vec::from_iter(keys.groups().first_rows.iter().map(|&row| keys.get(row as usize).into_owned())))
    };
    let (own, wanted) = targets(table).zip(targets(forecasts))?;
    (!wanted.is_empty() && !wanted.iter().any(|target| own.contains(target))).then(|| {
        crate::Error::Input(format!(
            "{}: it has no outcome for the target {}; name a file that has with --outcomes",
            table.name(),
            listed(&wanted)
        ))
    })
}

/// Columns that are not used to match rows must not say that the match is wrong.
fn check_other_keys(
    outcomes: &Table,
    outcome: usize,
    forecasts: &Table,
    roles: &Roles,
    by_position: bool,
) -> Result<()> {
    for (column, own) in outcomes.columns.iter().enumerate().filter(|(column, _)| *column != outcome) {
        let twin = forecasts.columns.iter().position(|other| folded(&other.name) == folded(&own.name));
        let twins = own.keys.as_ref().zip(twin.and_then(|twin| forecasts.columns[twin].keys.as_ref()));
        let name = quoted(&own.name);
        if by_position {
            let same_keys = twins.is_some_and(|(own, other)| {
                (0..outcomes.rows.min(forecasts.rows)).all(|row| own.get(row) == other.get(row))
            });
            let same_numbers = twin
                .is_some_and(|twin| own.keys.is_none() && outcomes.values(column).eq(forecasts.values(twin)));
            if !(same_keys || same_numbers || is_unnamed(&own.name) && twins.is_none()) {
                refuse!(
                    "{}: the tables share no time column, and column {name} does not show that their rows pair up in \
                     order; name the outcomes' with --outcome-time, and the forecasts' with --time",
                    outcomes.name()
                );
            }
        } else if let Some((own, other)) =
            twins.filter(|_| roles.unused.iter().any(|unused| Some(unused.0) == twin && unused.1 == "text"))
        {
            let (own, other) = (own.as_text(), other.as_text());
            let known: foldhash::HashSet<_> = other.entries().collect();
            if let Some(stranger) =
                own.entries().next().filter(|_| !own.entries().any(|entry| known.contains(entry)))
            {
                refuse!(
                    "{}: no row matched in column {name}, which has {}; check that these are the right outcomes, or leave it out with --ignore",
                    outcomes.name(),
                    quoted(stranger)
                );
            }
        }
    }
    Ok(())
}

fn outcome_column(table: &Table, target: Option<&str>) -> Result<usize> {
    let numeric = |column: &usize| table.columns[*column].slot.is_some();
    if let Some(column) = table
        .find_any(target.as_slice())?
        .or(table.find_any(&OBSERVATIONS)?.filter(|_| target.is_none()))
        .filter(numeric)
    {
        return Ok(column);
    }
    let others: Vec<_> = (0..table.columns.len()).filter(|&column| !table.is_text(column)).collect();
    let uncounted: Vec<_> = others.iter().copied().filter(|&column| !is_counter(table, column)).collect();
    match (&others[..], &uncounted[..]) {
        ([only], _) | (_, [only]) => Ok(*only),
        _ => {
            let names = listed(table.columns.iter().map(|column| &column.name));
            refuse!(
                "{}: it is not clear which of {names} holds the outcomes; name it with --target",
                table.name()
            )
        }
    }
}
