//! Which of the columns with no other role hold forecasts.

use super::quantile_names::{Part, UNNAMED, cut_number, is_parameter, model_in, parts};
use super::roles::Roles;
use super::vocabulary::{OBSERVATIONS, ruled_out};
use crate::Result;
use crate::combine::options::ColumnOptions;
use crate::error::refuse;
use crate::names::{Lookup, candidates, split_list};
use crate::schema::totals::take_total_columns;
use crate::schema::vocabulary::{is_counter, is_unnamed};
use crate::table::Table;
use crate::text::{counted, folded, listed, quoted};
use foldhash::{HashMap, HashSet};

const COUNTER: &str = "row index, id or calendar";

impl Roles {
    pub(super) fn find_forecasts(
        &mut self,
        table: &mut Table,
        options: &ColumnOptions,
        continued: bool,
    ) -> Result<()> {
        if options.strict && options.experts.is_empty() && self.long.is_none() && !continued {
            refuse!(
                "{}: --strict guesses no role; name the forecasts with --experts, or with --model and --value",
                table.name()
            );
        }
        let mut parts = parts(&table.columns.iter().map(|column| &*column.name).collect::<Vec<_>>());
        for column in (0..parts.len()).filter(|column| !self.targets.contains(column)) {
            if let count @ 1.. = if self.level.is_some() || parts[column].level > 0.0 {
                table.forgive_infinities(column)
            } else {
                0
            } {
                let name = quoted(&table.columns[column].name);
                table.remarks.push(format!(
                    "{} in column {name} counted as missing",
                    counted(count, "infinite bound")
                ));
            }
        }
        self.sort_columns(table, &parts, options)?;
        if options.given.only_outcomes && self.long.is_none() {
            return self.take_outcome(table);
        }
        // A pivot's margin takes in the outcome, so as an expert it would leak.
        if let Some(&target) =
            self.targets.first().filter(|_| options.experts.is_empty() && self.long.is_none())
        {
            let margins = take_total_columns(table, &mut self.forecasts, Some(target));
            self.unused.extend(margins.into_iter().map(|column| (column, "totals")));
        }
        for (part, column) in parts.iter_mut().zip(&table.columns).filter(|own| !own.1.model.is_empty()) {
            part.model.clone_from(&column.model);
        }
        self.parts = self.forecasts.iter().map(|&column| parts[column].clone()).collect();
        if self.long.is_some() {
            return Ok(());
        }
        if options.experts.is_empty() {
            let doubt = self.check_unmarked_quantiles(table)?;
            table.remarks.extend(doubt);
            let doubts: Vec<_> = self
                .unused
                .iter()
                .filter(|own| own.1 == COUNTER && self.tracks_outcome(table, own.0))
                .collect();
            if !doubts.is_empty() {
                let names = listed(doubts.iter().map(|own| &table.columns[own.0].name));
                table.remarks.push(format!("{names} went by name as no forecast, yet lies near the outcome; if it is one, name all experts with --experts"));
            }
        }
        if continued {
            return Ok(());
        }
        let is_asked = !options.experts.is_empty() || !options.ignore.is_empty();
        let names = table
            .columns
            .iter()
            .flat_map(|column| [&column.name, model_in(&column.name), &column.model].map(str::to_owned));
        let names: Vec<_> = names.take_while(|_| is_asked).collect();
        let known = Lookup::new(&names);
        for (option, list) in [("--experts", &options.experts), ("--ignore", &options.ignore)] {
            for name in split_list(list, &known).iter().filter(|name| known.find(name).is_none()) {
                table.require(name, option)?;
            }
        }
        if self.forecasts.is_empty() {
            let unused = listed(
                self.unused
                    .iter()
                    .map(|&(column, reason)| format!("{} ({reason})", table.columns[column].name)),
            );
            let seen = if unused.is_empty() { String::new() } else { format!(", only {unused}") };
            refuse!(
                "{}: no column holds forecasts{seen}; add one for each expert, or name them with --experts",
                table.name()
            );
        }
        Ok(())
    }

    /// In a table of outcomes, no column is a forecast.
    fn take_outcome(&mut self, table: &Table) -> Result<()> {
        let numbers = std::mem::take(&mut self.forecasts);
        if self.targets.is_empty() && !numbers.is_empty() {
            let named = table.find_any(&OBSERVATIONS)?.filter(|column| numbers.contains(column));
            let Some(column) = named.or((numbers.len() == 1).then(|| numbers[0])) else {
                let names = listed(numbers.iter().map(|&column| &table.columns[column].name));
                refuse!(
                    "{}: it is not clear which of {names} holds the outcomes; name it as the state's outcome, or leave the others out with --ignore",
                    table.name()
                );
            };
            (self.targets, self.target_name) = (vec![column], Some(table.columns[column].name.clone()));
        }
        Ok(())
    }

    /// Puts each column among the forecasts, or among the unused with its reason.
    fn sort_columns(&mut self, table: &Table, parts: &[Part], options: &ColumnOptions) -> Result<()> {
        let (assigned, known) = (self.assigned(), candidates(&options.given.unused));
        let (ignored, chosen) = (candidates(&options.ignore), options.named_models());
        let with_quantiles: HashSet<_> =
            parts.iter().filter(|part| part.level > 0.0).map(|part| &*part.model).collect();
        let value = self.long.map(|(_, value)| value);
        self.forecasts.extend(value);
        for (column, own) in table.columns.iter().enumerate().filter(|(column, _)| !assigned.contains(column))
        {
            let (name, model) = (folded(&own.name), folded(&parts[column].model));
            let is_in = |list: &HashSet<String>| {
                !list.is_empty()
                    && [&name, &model, &folded(&own.model)].iter().any(|name| list.contains(*name))
            };
            let is_chosen =
                value.is_none() && is_in(&chosen) && (chosen.contains(&name) || !known.contains(&name));
            let reason = match () {
                () if is_unnamed(&own.name) && own.keys.as_ref().is_none_or(|keys| keys.is_blank()) => {
                    continue;
                }
                () if own.is_index || is_unnamed(&own.name) && self.forecasts.is_empty() => "row index",
                () if is_unnamed(&own.name) => "no name",
                () if is_in(&ignored) => "ignored",
                () if is_chosen && own.slot.is_none() => {
                    refuse!(
                        "{}: column {} cannot be a forecast; take it out of --experts",
                        table.name(),
                        quoted(&own.name)
                    )
                }
                () if is_chosen => "",
                () if known.contains(&name) => "no forecast",
                () if value.is_some_and(|value| {
                    [&*parts[value].model, UNNAMED].contains(&&*parts[column].model)
                }) && own.slot.is_some() =>
                {
                    ""
                }
                () if !options.experts.is_empty() || value.is_some() => "not chosen",
                () => ruled_out(&name, &model).unwrap_or_else(|| match () {
                    () if table.is_text(column) => "text",
                    () if is_parameter(&own.name, |model| with_quantiles.contains(model)) => {
                        "a distribution's parameter"
                    }
                    () if is_counter(table, column) => COUNTER,
                    () => "",
                }),
            };
            match reason {
                "" if value.is_none() => table.check_numbers(
                    column,
                    ", leave the cell empty, leave the column out with --ignore, or name it with --by if it is a key",
                )?,
                "" => {}
                _ => self.unused.push((column, reason)),
            }
            self.forecasts.extend(reason.is_empty().then_some(column));
        }
        Ok(())
    }

    /// A new state may start without outcomes. Makes sure that they are not there under another name.
    pub fn check_absent_target(&self, table: &mut Table, options: &ColumnOptions) -> Result<()> {
        let target = folded(options.target.as_deref().unwrap_or("y"));
        let names = || self.forecasts.iter().map(|&column| &table.columns[column].name);
        let is_near = |name: &&String| {
            target.len() > 2 && strsim::damerau_levenshtein(&folded(name), &target) <= 1 + target.len() / 6
        };
        if let [only] = names().filter(is_near).collect::<Vec<_>>()[..]
            && options.experts.is_empty()
        {
            refuse!(
                "{}: there is no column {}, and {name} would be an expert; set --target {name} or, if it is a forecast, name all experts with --experts",
                table.name(),
                quoted(&target),
                name = quoted(only)
            );
        }
        if options.experts.is_empty() && self.long.is_none() {
            let remark = format!(
                "no column is the outcome ({}), so the experts are {}; if one of them is the outcome, delete the state and name it with --target",
                quoted(&target),
                listed(names())
            );
            table.remarks.push(remark);
        }
        Ok(())
    }

    /// Whether a column lies about as near to the outcome as a forecast would.
    pub(super) fn tracks_outcome(&self, table: &Table, column: usize) -> bool {
        let Some(&target) = self.targets.first() else { return false };
        let pairs = table
            .values(target)
            .zip(table.values(column))
            .filter(|pair| !(pair.0 + pair.1).is_nan())
            .take(1000);
        let (error, size) = pairs.fold((0.0, 0.0), |sums, (outcome, value)| {
            (sums.0 + (outcome - value).abs(), sums.1 + outcome.abs())
        });
        error < 0.3 * size
    }

    /// Refuses columns such as `A_0.1` and `A_0.9` that keep their order in every row, as only quantiles do.
    fn check_unmarked_quantiles(&self, table: &Table) -> Result<Option<String>> {
        let mut stems = HashMap::<&str, Vec<(f64, usize)>>::default();
        for (&column, _) in
            self.forecasts.iter().zip(&self.parts).filter(|own| own.1.level == 0.0 && table.rows >= 10)
        {
            let (stem, number) = cut_number(&table.columns[column].name);
            if let Ok(number @ 0.0..100.0) = number.parse() {
                stems.entry(stem).or_default().push((number, column));
            }
        }
        stems.values_mut().for_each(|own| own.sort_by(|a, b| a.0.total_cmp(&b.0)));
        let is_mirrored = |own: &[(f64, usize)]| {
            [1.0, 100.0]
                .iter()
                .any(|whole| (own[0].0 + own[own.len() - 1].0 - whole).abs() < 1e-9 && own[0].0 > 0.0)
        };
        let mut stems: Vec<_> = stems.into_values().filter(|own| own.len() > 1 && is_mirrored(own)).collect();
        stems.sort_by_key(|own| own[0].1);
        for own in stems {
            let (low, high) = (own[0], own[own.len() - 1]);
            let gaps = table.values(low.1).zip(table.values(high.1)).map(|(low, high)| high - low);
            if own.len() < 50
                && !gaps.clone().any(|gap| gap < 0.0)
                && gaps.filter(|&gap| gap > 0.0).nth(9).is_some()
            {
                let doubt = format!(
                    "{}: the columns {} keep their order in every row, as quantiles do; if they are, name them as in model_q0.1, \
                     and if they are models, name all experts with --experts",
                    table.name(),
                    listed(own.iter().map(|own| &table.columns[own.1].name))
                );
                // Quantile regressions also serve as experts, and then the number is part of the model's name.
                let is_suffix = !cut_number(&table.columns[low.1].name).0.ends_with(char::is_alphanumeric);
                return if is_suffix { Err(crate::Error::Input(doubt)) } else { Ok(Some(doubt)) };
            }
        }
        Ok(None)
    }
}
