//! `hedgerow hedge`: from a table of losses to an allocation for each round.

mod losses;
mod options;
mod summary;

pub(crate) use options::RateOptions;
pub use options::{LearningOptions, Options};
pub use summary::Summary;

use crate::error::refuse;
use crate::job::{StateFile, unsaved};
use crate::names::Lookup;
use crate::table::{Cells, Keys, Row, Sheet, Text};
use crate::text::{counted, listed, quoted};
use crate::{Input, Result, time};
use hedgerow::Monitor;
use hedgerow::allocate::Progress;
use hedgerow::allocate::{Hedge, HedgeSettings, draw};
use hedgerow::store::Sections;
use losses::Losses;
use std::borrow::Cow;
use std::hash::Hasher;

/// Values that are gathered and played at a time.
const BATCH: usize = 16 << 10;

/// Plays the rounds of a table, and writes the files that the options name. With `to_plot`, the way there is kept.
pub fn run(input: &Input, options: &Options, to_plot: bool, monitor: &Monitor) -> Result<Summary> {
    options
        .common
        .check_files(input.path(), &[("--weights", &options.weights), ("--state", &options.state)])?;
    let (file, saved) = options
        .state
        .as_deref()
        .map(|path| StateFile::open(path, monitor, Hedge::read_with))
        .transpose()?
        .unzip();
    let mut losses = Losses::read(input, options, monitor)?;
    let (mut hedge, mut progress) = match saved.flatten() {
        Some((hedge, _)) if options.learning.settings(hedge.settings())? != hedge.settings() => {
            let HedgeSettings { rule, tuning, range, gains, .. } = hedge.settings();
            let (range, kind) = (
                range.map_or("no range".into(), |(low, high)| format!("the range {low},{high}")),
                if gains { "gains" } else { "losses" },
            );
            refuse!(
                "the state was made for {kind} with the rule {rule}, the tuning {tuning} and {range}; keep to that, or start a new state file"
            );
        }
        Some(saved) => saved,
        None if losses.table.rows == 0 => {
            refuse!("{}: the table has a header and no rows; add some", losses.table.name())
        }
        None => (
            Hedge::new(losses.names(), options.learning.settings(HedgeSettings::default())?)?,
            Progress::default(),
        ),
    };
    let columns = match_actions(&losses, &hedge)?;
    let mut warnings = losses.table.remarks.clone();
    if file.is_some() {
        resume(&mut hedge, &mut progress, &mut losses, &columns, &mut warnings)?;
    }
    let joining = Vec::from_iter(
        columns[hedge.actions().len()..].iter().map(|&column| &losses.table.columns[column].name),
    );
    joining.iter().try_for_each(|name| hedge.add(name))?;
    warnings.extend((!joining.is_empty()).then(|| {
        format!(
            "{} joined with the heaviest action's record, so no bound holds from here on",
            listed(joining)
        )
    }));

    let played = play(&mut hedge, &mut progress, &losses, &columns, options, to_plot, monitor)?;
    let round = hedge.record().rounds;
    let next = draw(hedge.weights(), options.common.seed, round);
    let summary = Summary {
        sampled_loss: options.sample.then_some(progress.sampled_loss),
        next_action: options.sample.then(|| hedge.actions()[next].clone()),
        unused_columns: losses.unused.clone(),
        warnings,
        trace: played.trace,
        ..Summary::of(&hedge)
    };
    let (width, weights) = (columns.len(), &played.weights);
    let mut sheet = Sheet { rows: losses.table.rows, ..Sheet::default() };
    if let Some(column) = losses.time {
        sheet.add_keys(
            Some(&*losses.table.columns[column].name).filter(|name| !name.is_empty()).unwrap_or("time"),
            losses.table.keys(column),
        );
    }
    for (action, name) in hedge.actions().iter().enumerate() {
        sheet.add_numbers(name, move |row| weights[row * width + action]);
    }
    if options.sample {
        let mut drawn = Text::from_cells(hedge.actions().iter().map(String::as_str).chain([""]));
        drawn.codes = played.draws;
        sheet.columns.push(("action".into(), Cells::Keys(Cow::Owned(Keys::Text(drawn)))));
    }
    // With nothing new to play, a file from an earlier run knows more.
    let path = options.weights.iter().filter(|path| !losses.order.is_empty() || !path.is_file());
    let outputs = path
        .map(|path| sheet.write(path, monitor))
        .collect::<Result<_>>()
        .map_err(unsaved(file.is_some()))?;
    let draft = file.as_ref().map(|file| file.draft(|out| out.write_all(&hedge.to_bytes_with(&progress))));
    options.common.finish_with(outputs, || Ok(summary.report()), draft.transpose()?)?;
    Ok(summary)
}

/// The column of each of the hedge's actions, and then those of the actions that are new.
fn match_actions(losses: &Losses, hedge: &Hedge) -> Result<Vec<usize>> {
    let names = losses.names();
    let lookup = Lookup::new(&names);
    let lacking: Vec<_> = hedge.actions().iter().filter(|name| lookup.find(name).is_none()).collect();
    if !lacking.is_empty() {
        refuse!(
            "{}: its actions are {}, and the state also has {}; give those too, or drop them with `hedgerow retire`",
            losses.table.name(),
            listed(&names),
            listed(lacking)
        );
    }
    let known: Vec<_> = hedge.actions().iter().filter_map(|name| lookup.find(name)).collect();
    let mut is_new = vec![true; names.len()];
    known.iter().for_each(|&at| is_new[at] = false);
    Ok(known
        .into_iter()
        .chain((0..names.len()).filter(|&at| is_new[at]))
        .map(|at| losses.actions[at])
        .collect())
}

/// Undoes the latest run if this one repeats it, and leaves out the rounds that were played before.
fn resume(
    hedge: &mut Hedge,
    progress: &mut Progress,
    losses: &mut Losses,
    columns: &[usize],
    warnings: &mut Vec<String>,
) -> Result<()> {
    let mut hasher = twox_hash::XxHash3_64::new();
    losses.times.values.iter().for_each(|&time| hasher.write_i64(time));
    columns
        .iter()
        .flat_map(|&column| losses.table.values(column))
        .for_each(|value| hasher.write_u64(value.to_bits()));
    let fingerprint = hasher.finish();
    if let Some((_, before)) = progress.rewind.take().filter(|rewind| rewind.0 == fingerprint) {
        (*hedge, *progress) = Hedge::read_with(Sections::of(&before)?)?;
        warnings.extend(losses.time.is_none().then(|| "the table is the same as in the latest run, so it was not learned twice; if these are new rounds, add a time column".into()));
    }
    progress.rewind = Some((fingerprint, hedge.to_bytes_with(progress)));
    if let Some((latest, clock)) = progress.latest {
        if losses.time.is_none() || !losses.times.conform(Some(clock)) {
            refuse!(
                "{}: the state's rounds have {clock} as times; give these a time column of the same kind",
                losses.table.name(),
            );
        }
        let old = losses.order.partition_point(|&row| losses.times.values[row as usize] <= latest);
        warnings.extend((old > 0).then(|| {
            format!(
                "skipped {} up to {}, which the state has passed",
                counted(old, "row"),
                time::spell(latest, Some(clock))
            )
        }));
        losses.order.drain(..old);
    }
    let latest = losses
        .order
        .last()
        .and_then(|&row| losses.times.values.get(row as usize).copied().zip(losses.times.clock));
    progress.latest = latest.or(progress.latest);
    Ok(())
}

/// For each row of the table: its weights if they are wanted, and its draw.
struct Played {
    weights: Vec<f64>,
    draws: Vec<u32>,
    trace: Vec<(hedgerow::allocate::Record, Vec<f64>)>,
}

fn play(
    hedge: &mut Hedge,
    progress: &mut Progress,
    losses: &Losses,
    columns: &[usize],
    options: &Options,
    to_plot: bool,
    monitor: &Monitor,
) -> Result<Played> {
    let (table, width, settings) = (&losses.table, columns.len(), hedge.settings());
    let slots: Vec<_> = columns.iter().filter_map(|&column| table.columns[column].slot).collect();
    let weights = vec![f64::NAN; if options.weights.is_some() { table.rows * width } else { 0 }];
    let mut played = Played {
        weights,
        draws: vec![width as u32; if options.sample { table.rows } else { 0 }],
        trace: Vec::new(),
    };
    let (mut values, mut weights, mut round) = (Vec::new(), Vec::new(), hedge.record().rounds);
    let batch = if to_plot { losses.order.len().div_ceil(500).max(1) } else { BATCH.div_ceil(width) };
    monitor.begin("hedging", losses.order.len() as u64);
    for rows in losses.order.chunks(batch) {
        values.clear();
        rows.iter()
            .map(|&row| table.row(row as usize))
            .for_each(|row| values.extend(slots.iter().map(|&slot| row[slot])));
        weights.clear();
        let outcome = hedge.play(
            &values,
            (options.weights.is_some() || options.sample).then_some(&mut weights),
            monitor,
        );
        for ((&row, weights), values) in
            rows.iter().zip(weights.chunks_exact(width)).zip(values.chunks_exact(width))
        {
            let row = row as usize;
            if let Some(kept) = played.weights.get_mut(row * width..(row + 1) * width) {
                kept.copy_from_slice(weights);
            }
            if options.sample {
                let drawn = draw(weights, options.common.seed, round);
                played.draws[row] = drawn as u32;
                progress.sampled_loss += if settings.gains { -values[drawn] } else { values[drawn] };
            }
            round += 1;
        }
        if let Some((at, fault)) = outcome
            .is_err()
            .then(|| {
                values.iter().enumerate().find_map(|(at, &value)| Some((at, settings.check(value).err()?)))
            })
            .flatten()
        {
            let value =
                if values[at].is_nan() { "the value".into() } else { quoted(&values[at].to_string()) };
            refuse!("{}: {value} {fault}", table.cell(Row(rows[at / width] as usize), columns[at % width]));
        }
        outcome?;
        played.trace.extend(to_plot.then(|| (hedge.record(), hedge.weights().to_vec())));
        monitor.advance(rows.len() as u64);
    }
    Ok(played)
}
