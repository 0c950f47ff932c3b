//! `hedgerow learn`.

use super::class::{ClassOptions, NamedClass, label_of};
use super::trace::{self, Round, Traced};
use crate::error::refuse;
use crate::names::Lookup;
use crate::report::Report;
use crate::table::{Cells, HeaderKind, Keys, Row, Sheet, Source, Table, Text, Want};
use crate::text::{counted, folded, listed, quoted, short};
use crate::{Common, Error, Input, Result};
use hedgerow::Monitor;
use hedgerow::allocate::Record;
use hedgerow::concept::{Agnostic, Class, Erm, Halving, Learner, Soa, WeightedMajority, best_mistakes};
use serde::Serialize;
use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

/// A learner of labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The Standard Optimal Algorithm, for labels that some hypothesis fits
    #[default]
    Soa,
    /// The majority of the hypotheses that fit so far
    Halving,
    /// A vote in which a mistake halves a hypothesis's weight
    WeightedMajority,
    /// Randomised, with regret of about √(T·Ldim) on any labels
    Agnostic,
    /// The hypothesis that has erred least so far
    Erm,
}

impl Kind {
    pub(crate) fn learner<'a>(
        self,
        class: &Class,
        rounds: u64,
        monitor: &'a Monitor,
    ) -> Result<Box<dyn Learner + 'a>> {
        Ok(match self {
            Self::Soa => Box::new(Soa::new(class, monitor)?),
            Self::Halving => Box::new(Halving::new(class)?),
            Self::WeightedMajority => Box::new(WeightedMajority::new(class)?),
            Self::Erm => Box::new(Erm::new(class)?),
            Self::Agnostic => Box::new(Agnostic::new(class, rounds)?),
        })
    }
}

/// The options of `hedgerow learn`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Who learns [default: soa; weighted-majority for plain experts]
    #[arg(long, ignore_case = true)]
    learner: Option<Kind>,
    /// Show each round, with the hypotheses that are left
    #[arg(long)]
    trace: bool,
    /// Write each point, its label and the chance with which 1 was predicted
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub class: ClassOptions,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub common: Common,
}

/// How a learner did.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Summary {
    pub learner: Kind,
    pub rounds: usize,
    /// Expected, for the randomised learner.
    pub mistakes: f64,
    pub best_mistakes: u64,
    /// The most mistakes that theory allows.
    pub bound: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<Round>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub predictions: Vec<f64>,
    #[serde(skip)]
    examples: Vec<Example>,
}

impl Options {
    /// Refuses outputs that would replace an input or each other.
    pub fn check_files(&self, class: Option<&Input>, stream: Option<&Input>) -> Result<()> {
        self.common.check_files(
            class.and_then(NamedClass::file).into_iter().chain(stream.and_then(Input::path)),
            &[("--output", &self.output)],
        )
    }
}

/// Reads a class, and learns from a stream. With none, the class is a table of plain experts.
pub fn run(class: &Input, stream: Option<&Input>, options: &Options, monitor: &Monitor) -> Result<Summary> {
    options.check_files(Some(class), stream)?;
    match stream {
        Some(stream) => learn(&NamedClass::read(class, &options.class)?, stream, options, monitor),
        None => learn_from_advice(class, options, monitor).map(|own| own.1),
    }
}

/// Learns from a table of plain experts, which are returned too.
pub fn learn_from_advice(
    table: &Input,
    options: &Options,
    monitor: &Monitor,
) -> Result<(NamedClass, Summary)> {
    let (named, labels) = super::advice::read(table, &options.class.read, monitor)?;
    let stream = Stream {
        points: Keys::Text(Text::from_cells((0..labels.len()).map(|round| round.to_string()))),
        examples: (0..).zip(labels).collect(),
        place: &|row| format!("round {}", row + 1),
        warnings: Vec::new(),
    };
    let summary = play(&named, stream, options.learner.unwrap_or(Kind::WeightedMajority), options, monitor)?;
    Ok((named, summary))
}

struct Stream<'a> {
    points: Keys,
    examples: Vec<Example>,
    place: &'a dyn Fn(usize) -> String,
    warnings: Vec<String>,
}

type Example = (u64, bool);

/// NumPy writes 3 as `3.000e+00`. Only digits can name a place that a float would round.
fn whole_number(text: &str) -> Option<u64> {
    let is_exact = |value: &f64| value.fract() == 0.0 && (0.0..2f64.powi(53)).contains(value);
    text.parse().ok().or_else(|| text.parse().ok().filter(is_exact).map(|value| value as u64))
}

/// The stream's table, its column of points, and its examples. A point is a name, or else a number from 0.
fn examples(
    named: &NamedClass,
    stream: &Input,
    options: &Options,
    monitor: &Monitor,
) -> Result<(Table, usize, Vec<Example>)> {
    let source = Source::open(stream, &options.class.read, HeaderKind::Named)?;
    let want = |name: &String| {
        [("point", Want::Key), ("label", Want::Number)]
            .iter()
            .find(|own| own.0 == folded(name))
            .map_or(Want::Skip, |own| own.1)
    };
    let wants = source.heading.names.iter().map(want).collect();
    let table = source.read(wants, monitor)?;
    let (Some(points), Some(labels)) = (table.find("point")?, table.find("label")?) else {
        refuse!(
            "{}: the stream needs the columns point and label, and has {}",
            table.name(),
            listed(table.columns.iter().map(|column| &column.name))
        );
    };
    table.check_numbers(labels, "")?;
    let (lookup, count) = (Lookup::new(&named.points), named.class.shape().1);
    // Where points are named by numbers, a number that is no name must not be taken for a place.
    let by_place = !named.points.iter().any(|name| name.parse::<u64>().is_ok());
    let point = |text: &str| {
        let place = || whole_number(text).filter(|&point| by_place && point < count);
        lookup.find(text).map(|at| at as u64).or_else(place)
    };
    let example = |(row, (point, label)): (usize, (Option<u64>, f64))| match (point, label_of(label)) {
        (Some(point), Some(label)) => Ok((point, label)),
        (None, _) => {
            let known = if named.points.is_empty() {
                format!("a number from 0 to {}", count.saturating_sub(1))
            } else {
                format!("one of {}", listed(&named.points))
            };
            refuse!(
                "{}: {} is not a point of the class; use {known}",
                table.cell(Row(row), points),
                quoted(&table.keys(points).get(row))
            )
        }
        (_, None) if label.is_nan() => {
            refuse!("{}: the label is missing; fill it in, or delete the row", table.cell(Row(row), labels))
        }
        (_, None) => {
            refuse!("{}: {label} is not a label; use 0 and 1, or -1 and 1", table.cell(Row(row), labels))
        }
    };
    let examples = table
        .keys(points)
        .map(point)
        .into_iter()
        .zip(table.values(labels))
        .enumerate()
        .map(example)
        .collect::<Result<_>>()?;
    Ok((table, points, examples))
}

/// Learns from a stream, and writes the files that the options name.
pub fn learn(named: &NamedClass, stream: &Input, options: &Options, monitor: &Monitor) -> Result<Summary> {
    let (table, points, examples) = examples(named, stream, options, monitor)?;
    let (points, warnings) = (table.keys(points).clone(), table.remarks.clone());
    let stream = Stream { points, examples, place: &|row| table.place(Row(row)), warnings };
    play(named, stream, options.learner.unwrap_or_default(), options, monitor)
}

fn play(
    named: &NamedClass,
    stream: Stream,
    kind: Kind,
    options: &Options,
    monitor: &Monitor,
) -> Result<Summary> {
    let (Stream { points, examples, place, warnings }, mut trace) = (stream, Vec::new());
    let rounds = examples.len();
    trace::check_length(if options.trace { rounds as u64 } else { 0 })?;
    monitor.begin("learning", rounds as u64);
    let mut own = kind.learner(&named.class, rounds as u64, monitor)?;
    let mut learner = Traced::new(&mut *own, Some(named), options.trace.then_some(&mut trace));
    let (mut mistakes, mut predictions) = (0.0, Vec::new());
    for (row, (point, label)) in examples.iter().enumerate() {
        predictions.push(learner.predict(point)?);
        mistakes += (predictions[row] - f64::from(*label)).abs();
        learner.update(point, *label).map_err(|error| match error {
            hedgerow::Error::Interrupted => Error::Interrupted,
            error => Error::Input(format!("{}: {error}", place(row))),
        })?;
        monitor.advance(1);
        monitor.check()?;
    }
    let (best_mistakes, warnings) =
        (best_mistakes(&named.class, &examples)?, [&named.warnings[..], &warnings].concat());
    let bound = own.mistake_bound(rounds as u64, best_mistakes);
    let summary = Summary {
        learner: kind,
        rounds,
        mistakes,
        best_mistakes,
        bound,
        trace,
        warnings,
        predictions,
        examples,
    };
    let mut sheet = Sheet { rows: rounds, ..Sheet::default() };
    sheet.columns.push(("point".into(), Cells::Keys(Cow::Owned(points))));
    sheet.add_numbers("label", |row| summary.examples[row].1.into());
    sheet.add_numbers("prediction", |row| summary.predictions[row]);
    let outputs = options.output.iter().map(|path| sheet.write(path, monitor)).collect::<Result<_>>()?;
    options.common.finish(outputs, || summary.report(named, monitor))?;
    drop(sheet);
    Ok(summary)
}

impl crate::Summary for Summary {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Summary {
    fn lines(&self) -> (String, String) {
        let noun = if self.learner == Kind::Agnostic {
            "expected mistakes"
        } else if self.mistakes == 1.0 {
            "mistake"
        } else {
            "mistakes"
        };
        let bound = self
            .bound
            .map(|bound| format!(", against a proven bound of {}", short(bound)))
            .unwrap_or_default();
        (
            format!("{} {noun} in {}{bound}.", short(self.mistakes), counted(self.rounds, "round")),
            format!("The best hypothesis makes {}.", self.best_mistakes),
        )
    }

    /// The figures.
    pub fn report(&self, named: &NamedClass, monitor: &Monitor) -> Result<Report> {
        let learner = self.learner.learner(&named.class, self.rounds as u64, monitor)?;
        let (mut mistakes, mut trace) = (0.0, Vec::new());
        for (row, (prediction, (_, label))) in self.predictions.iter().zip(&self.examples).enumerate() {
            mistakes += (prediction - f64::from(*label)).abs();
            if (self.rounds - 1 - row).is_multiple_of(self.rounds.div_ceil(50)) {
                let best = best_mistakes(&named.class, &self.examples[..=row])?;
                trace.push(Record::of_labels(&*learner, row as u64 + 1, mistakes, best));
                monitor.check()?;
            }
        }
        let (verdict, best) = self.lines();
        let mut report = Report::new("Learning labels", verdict, best);
        report.regret(&trace, true, None);
        if !self.trace.is_empty() {
            report.table("Each round", 0, trace::rows(&self.trace));
        }
        Ok(report)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (verdict, best) = self.lines();
        writeln!(out, "{verdict}\n{best}")?;
        trace::write(out, &self.trace)
    }
}
