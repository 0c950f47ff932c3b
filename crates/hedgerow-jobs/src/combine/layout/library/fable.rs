//! fable's `forecast`: `.model`, the tsibble's keys and time, the distribution under the response's name, and `.mean`.
//! Each `.id` of a stretched tsibble is one origin.

use super::{fill, has};
use crate::combine::options::{ColumnOptions, Lead};
use crate::table::Source;
use crate::time::is_time;

pub(super) fn recognise(source: &Source, columns: &mut ColumnOptions) -> bool {
    let names = &source.heading.names;
    let place = |name: &str| names.iter().position(|own| own == name);
    let Some((model, mean)) = place(".model").zip(place(".mean")) else { return false };
    columns.model.get_or_insert(".model".into());
    columns.value.get_or_insert(".mean".into());
    // The keys come before .model, and the time and the distribution between it and .mean.
    let is_key = |name: &&String| !name.is_empty() && *name != ".id";
    fill(&mut columns.by, names[..model].iter().filter(is_key));
    let first = |column: usize| source.heading.sample.first().and_then(|row| row.get(column));
    if let Some(time) = (model + 1..mean).find(|&column| first(column).is_none_or(|cell| is_time(cell))) {
        fill(&mut columns.time, [&names[time]]);
    }
    columns.given.lead.get_or_insert(Lead::Window(has(source, &[".id"]).then(|| ".id".into())));
    if let Some(response) = (model + 2..mean).next_back().filter(|&column| source.holds_text(column)) {
        columns.given.unused.push(names[response].clone());
        columns.given.response = Some(names[response].clone());
    }
    true
}
