//! Signs in the data, under any name, that forecasts were made more than one step ahead.
//! Learning row by row would then use outcomes that were not known yet.

use super::roles::Roles;
use super::vocabulary::says_horizon;
use crate::Result;
use crate::combine::options::ColumnOptions;
use crate::error::refuse;
use crate::schema::timeline::holds_dates;
use crate::schema::vocabulary::{CALENDAR, is_unnamed};
use crate::table::Table;
use crate::text::{folded, quoted};
use crate::time::calendar::{self, DAY, HOUR};
use crate::time::{self, Dates, MISSING, Times};

/// The first series are looked at, up to about this many rows.
const SAMPLED_ROWS: usize = 4000;
/// With fewer outcomes, a table is no backtest.
const FEWEST_OUTCOMES: usize = 10;
pub(super) const WITH_UNIT: &str =
    "write its cells with their unit, as in 1d or 6h, and name it with --horizon";
const OTHERWISE: &str = "if it means something else, give the true steps ahead with --horizon";

/// The rows of the first series, each series in order.
pub(crate) struct Sample<'a> {
    table: &'a Table,
    times: &'a Times,
    is_dated: bool,
    series: Vec<Vec<usize>>,
}

impl<'a> Sample<'a> {
    /// `series` and `cutoffs` have a value for each row, or none.
    pub fn new(table: &'a Table, series: &[u32], times: &'a Times, cutoffs: &[i64]) -> Self {
        let mut sampled: Vec<Vec<usize>> = Vec::new();
        let count = series.iter().max().map_or(1, |&last| last as usize + 1);
        sampled.resize((SAMPLED_ROWS * count / table.rows.max(1) + 2).min(count), Vec::new());
        let is_in_order = series.is_empty() && cutoffs.is_empty() && times.values.is_sorted_by(i64::lt);
        for row in 0..if is_in_order { table.rows.min(SAMPLED_ROWS) } else { table.rows } {
            if let Some(rows) = sampled.get_mut(series.get(row).map_or(0, |&own| own as usize)) {
                rows.push(row);
            }
        }
        for rows in sampled.iter_mut().filter(|_| !times.values.is_empty()) {
            let key = |row: &mut usize| (cutoffs.get(*row).copied(), times.values[*row]);
            rows.sort_by_key(|row| key(&mut { *row }));
            rows.dedup_by_key(key);
        }
        sampled.iter_mut().for_each(|rows| rows.truncate(SAMPLED_ROWS));
        Self { table, times, is_dated: times.clock.is_some_and(|clock| clock.is_calendar()), series: sampled }
    }

    fn rows(&self) -> impl Iterator<Item = usize> + Clone {
        self.series.iter().flatten().copied()
    }

    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        self.series.iter().flat_map(|rows| rows.windows(2)).map(|pair| (pair[0], pair[1]))
    }

    fn number(&self, row: usize, column: usize) -> f64 {
        let own = &self.table.columns[column];
        match own.keys.as_ref().filter(|_| own.slot.is_none()) {
            Some(keys) => keys.get(row).parse().unwrap_or(f64::NAN),
            None => self.table.number(row, column),
        }
    }

    /// The highest count of a column that counts up with the time, and then starts again.
    fn highest_count(&self, column: usize) -> Option<f64> {
        let values = self.rows().map(|row| self.number(row, column)).filter(|value| !value.is_nan());
        let (low, high) = values.clone().try_fold((f64::MAX, f64::MIN), |(low, high), value| {
            (value.fract() == 0.0).then(|| (low.min(value), high.max(value)))
        })?;
        let steps = self.pairs().map(|(row, next)| (self.number(row, column), self.number(next, column)));
        let (mut rises, mut restarts, mut others, mut least) = (0, 0, 0, f64::MAX);
        for (value, next) in steps.filter(|step| !(step.0 + step.1).is_nan()) {
            match () {
                () if next > value => (rises, least) = (rises + 1, least.min(next - value)),
                () if next < value && next == low => restarts += 1,
                () => others += 1,
            }
        }
        let starts_low = (-2.0..=2.0).contains(&low) || low == least;
        (starts_low && high >= 2.0 && restarts > 0 && rises >= 4 && 10 * others <= rises).then_some(high)
    }

    /// Whether the experts' errors are clearly larger where a column is in its upper half.
    fn errors_grow(&self, roles: &Roles, column: usize, highest: f64) -> bool {
        let Some((&target, &expert)) = roles.targets.first().zip(roles.forecasts.first()) else {
            return true;
        };
        let mean = |upper: bool| {
            let rows = self.rows().filter(|&row| (2.0 * self.number(row, column) > highest) == upper);
            let errors = rows
                .map(|row| (self.number(row, expert) - self.number(row, target)).abs())
                .filter(|error| !error.is_nan());
            errors.clone().sum::<f64>() / errors.count() as f64
        };
        mean(true) > 1.25 * mean(false)
    }

    /// Takes the columns that count up with the time from the experts. Unless the delay is `declared`, refuses any clue.
    pub fn judge(
        &self,
        roles: &mut Roles,
        options: &ColumnOptions,
        dates: Dates,
        declared: bool,
    ) -> Result<()> {
        let (table, chosen) = (self.table, options.named_models());
        let name = |column: usize| folded(&table.columns[column].name);
        let is_measured = |column: usize| {
            self.rows().next().is_some_and(|row| self.number(row, column).fract().abs() > 0.0)
        };
        let free: Vec<_> = roles
            .free()
            .filter(|&column| !is_measured(column) && (chosen.is_empty() || !chosen.contains(&name(column))))
            .collect();
        for &column in &free {
            let values = || self.rows().map(|row| self.number(row, column)).filter(|value| !value.is_nan());
            let is_named = || says_horizon(&name(column)) && values().all(|value| value.fract() == 0.0);
            let named = || values().reduce(f64::max).filter(|&highest| highest > 1.0 && highest < 1000.0);
            let Some(highest) = self.highest_count(column).or_else(|| is_named().then(named).flatten())
            else {
                continue;
            };
            if roles.tracks_outcome(table, column) && !is_named() || is_unnamed(&table.columns[column].name) {
                continue;
            }
            let was_expert = roles.forecasts.iter().position(|&own| own == column).inspect(|&at| {
                roles.forecasts.remove(at);
                roles.parts.remove(at);
                roles.unused.push((column, "counts up with the time"));
            });
            let has_calendar_name =
                CALENDAR.iter().chain(&["dow", "doy", "dom"]).any(|word| name(column).contains(word));
            let is_calendar = match self.is_dated {
                true => {
                    let known = self.rows().filter(|&row| !self.number(row, column).is_nan());
                    calendar::is_field(
                        known.map(|row| (self.times.values[row], self.number(row, column) as i64)),
                    ) && (has_calendar_name
                        || was_expert.is_none() && !self.errors_grow(roles, column, highest))
                }
                false => has_calendar_name,
            };
            if !declared && (is_named() || !is_calendar) {
                let own = quoted(&table.columns[column].name);
                let remedy = match roles.time {
                    Some(_) => self.horizon_remedy(column),
                    None => format!("set --horizon {highest} or, if it is the time, --time {own}"),
                };
                refuse!(
                    "{}: column {own} seems to count steps ahead, and learning row by row would use outcomes that were not known yet; {remedy}",
                    table.name()
                );
            }
        }
        if declared {
            return Ok(());
        }
        if let Some(column) = roles.origin.or(roles.horizon) {
            let own = quoted(&table.columns[column].name);
            refuse!(
                "{}: column {own} suggests forecasts made several steps ahead, and learning row by row could use outcomes that \
                 were not known yet; {}",
                table.name(),
                if roles.origin.is_some() {
                    format!("set --cutoff {own}; {OTHERWISE}")
                } else {
                    self.horizon_remedy(column)
                }
            );
        }
        let Some(time) = roles.time else { return Ok(()) };
        free.iter().try_for_each(|&column| self.check_other_time(roles, time, column, dates))?;
        free.iter().try_for_each(|&column| self.check_folds(roles, column))?;
        roles.by.iter().try_for_each(|&column| self.check_series_key(roles, column))
    }

    /// Among hours, a column that does not count up row by row may count days, and as steps those would leak.
    pub(super) fn may_count_days(&self, column: usize) -> bool {
        self.is_finer_than_a_day() && self.highest_count(column).is_none()
    }

    fn horizon_remedy(&self, column: usize) -> String {
        match self.may_count_days(column) {
            true => format!("{WITH_UNIT}; {OTHERWISE}"),
            false => format!("set --horizon {}; {OTHERWISE}", quoted(&self.table.columns[column].name)),
        }
    }

    /// Refuses a second column of times that lies more than a step before the time, or after it.
    fn check_other_time(&self, roles: &Roles, time: usize, column: usize, dates: Dates) -> Result<()> {
        let (table, times) = (self.table, &self.times.values);
        let read = (self.is_dated && holds_dates(table, column))
            .then(|| time::read(table, &[column], dates).ok())
            .flatten();
        let other = |row: usize| match (&read, self.number(row, column)) {
            (Some(read), _) => Some(read[0].values[row]).filter(|&time| time != MISSING),
            (None, value) => (!self.is_dated && value.fract() == 0.0).then_some(value as i64),
        };
        let leads = self.rows().filter_map(|row| Some(times[row].saturating_sub(other(row)?)));
        let pairs = self.pairs().filter_map(|(row, next)| Some((row, other(row)?, next, other(next)?)));
        let (Some(least), Some(most)) = (leads.clone().min(), leads.max()) else { return Ok(()) };
        let span = self
            .series
            .iter()
            .filter_map(|rows| Some(times[*rows.last()?].saturating_sub(times[rows[0]])))
            .max()
            .unwrap_or(0);
        let moves = pairs.clone().any(|own| own.3 > own.1);
        let name = folded(&table.columns[column].name);
        // The start or end of a row's own week or month says nothing.
        let is_period = (least == 0 || most == 0) && CALENDAR.iter().any(|word| name.contains(word));
        // Whole numbers could be anything, so they must start each window equally far back, and be no forecast.
        let starts =
            || pairs.clone().filter(|own| own.3 != own.1).map(|own| times[own.2].saturating_sub(own.3));
        let is_plausible = self.is_dated
            || starts().nth(2).is_some()
                && starts().all(|lead| lead == least)
                && most < span
                && !roles.tracks_outcome(table, column);
        let (own, time) = (quoted(&table.columns[column].name), quoted(&table.columns[time].name));
        if is_period || !is_plausible {
            return Ok(());
        }
        if least >= 0
            && (moves || least <= span)
            && pairs.clone().any(|(row, _, _, cutoff)| cutoff < times[row])
        {
            refuse!(
                "{}: column {own} always precedes the time, as a cutoff does, and learning row by row would use outcomes that \
                 were not known yet; set --cutoff {own}; {OTHERWISE}",
                table.name()
            );
        }
        if self.is_dated && most < 0 && moves && pairs.clone().any(|(_, later, next, _)| later > times[next])
        {
            refuse!(
                "{}: column {own} always follows the time, so the forecasts may be for it, and {time} may be when they were \
                 made; set --time {own} --cutoff {time}; {OTHERWISE}",
                table.name()
            );
        }
        Ok(())
    }

    /// Refuses a column that cuts time into stretches of one length, as the folds of a backtest do.
    fn check_folds(&self, roles: &Roles, column: usize) -> Result<()> {
        let (own, Some(rows)) = (&self.table.columns[column], self.series.first()) else { return Ok(()) };
        let label = |row: usize| {
            own.keys
                .as_ref()
                .map_or_else(|| self.number(row, column).to_string(), |keys| keys.get(row).into_owned())
        };
        let is_count = |label: &str| {
            label.trim_start_matches(|letter: char| !letter.is_ascii_digit()).parse::<u16>().ok()
        };
        if rows.len() < 4 || label(rows[0]) != label(rows[1]) {
            return Ok(());
        }
        let counts: Option<Vec<_>> = rows.iter().map(|&row| is_count(&label(row))).collect();
        let Some(counts) = counts.filter(|counts| counts.iter().any(|&count| count <= 1)) else {
            return Ok(());
        };
        let runs: Vec<_> = counts.chunk_by(u16::eq).collect();
        let step = |pair: &[&[u16]]| i32::from(pair[1][0]) - i32::from(pair[0][0]);
        let counts_on = [1, -1].iter().any(|&way| runs.windows(2).all(|pair| step(pair) == way));
        let is_even = runs[..runs.len() - 1].iter().all(|run| run.len() == runs[0].len())
            && runs[runs.len() - 1].len() <= runs[0].len();
        let name = folded(&own.name);
        let is_calendar = CALENDAR.iter().any(|word| name.contains(word))
            || self.is_dated
                && calendar::is_field(
                    rows.iter().zip(&counts).map(|(&row, &count)| (self.times.values[row], count.into())),
                );
        // Two stretches could as well be before and after.
        let is_plausible =
            if name.contains("fold") { runs.len() > 1 } else { runs.len() > 2 && !is_calendar };
        if counts_on && is_even && is_plausible && !roles.tracks_outcome(self.table, column) {
            let own = quoted(&own.name);
            refuse!(
                "{}: column {own} seems to number the windows of a backtest, and learning row by row would use outcomes that \
                 were not known yet; set --fold {own}; {OTHERWISE}",
                self.table.name()
            );
        }
        Ok(())
    }

    /// Refuses a series key with a number in it whose series have the same outcomes: they are one series' horizons.
    fn check_series_key(&self, roles: &Roles, column: usize) -> Result<()> {
        let (table, Some(&target)) = (self.table, roles.targets.first()) else { return Ok(()) };
        let Some((first, others)) = self.series.split_first().filter(|own| !own.0.is_empty()) else {
            return Ok(());
        };
        let key = |rows: &[usize], column: usize| table.keys(column).get(rows[0]);
        let is_sibling = |rows: &&Vec<usize>| {
            roles.by.iter().all(|&own| (key(rows, own) == key(first, own)) == (own != column))
        };
        let Some(other) = others.iter().find(is_sibling) else { return Ok(()) };
        let outcomes =
            |rows: &[usize]| rows.iter().take(200).map(|&row| table.number(row, target)).collect::<Vec<_>>();
        let (own, sibling) = (outcomes(first), outcomes(other));
        let agree = |own: &[f64], other: &[f64]| {
            let same = own.iter().zip(other).filter(|pair| !(pair.0 + pair.1).is_nan());
            let distinct =
                || same.clone().map(|pair| pair.0.to_bits()).collect::<foldhash::HashSet<_>>().len();
            same.clone().all(|pair| pair.0 == pair.1)
                && distinct() >= 5
                && 2 * same.clone().count() >= own.len().max(other.len())
        };
        let is_shifted = |a: &[f64], b: &[f64]| (0..a.len().min(64)).any(|shift| agree(&a[shift..], b));
        let name = &table.columns[column].name;
        let has_number = key(first, column).contains(|letter: char| letter.is_ascii_digit());
        if says_horizon(&folded(name))
            || has_number && (is_shifted(&own, &sibling) || is_shifted(&sibling, &own))
        {
            let own = quoted(name);
            refuse!(
                "{}: the series that {own} tells apart seem to be the horizons of one, and learning row by row would use \
                 outcomes that were not known yet; {}",
                table.name(),
                self.horizon_remedy(column)
            );
        }
        Ok(())
    }

    /// Whether a series has times less than a day apart. A day may have 23 hours.
    pub fn is_finer_than_a_day(&self) -> bool {
        let gaps =
            self.pairs().map(|(row, next)| self.times.values[next].saturating_sub(self.times.values[row]));
        self.is_dated && gaps.filter(|&gap| gap > 0).any(|gap| gap < DAY - HOUR)
    }
}

/// Refuses a backtest whose times are finer than a day, when no delay was declared.
pub(crate) fn check_day_ahead(table: &Table, outcomes: &[f64]) -> Result<()> {
    if outcomes.iter().filter(|outcome| !outcome.is_nan()).nth(FEWEST_OUTCOMES - 1).is_some() {
        refuse!(
            "{}: the times are finer than a day, and most such forecasts are made a day ahead; say how far ahead these were \
             with --horizon, as a duration (--horizon 1d) or in steps, or name the last time known with --cutoff",
            table.name()
        );
    }
    Ok(())
}
