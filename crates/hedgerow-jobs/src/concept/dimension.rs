//! `hedgerow dimension`.

use super::class::{ClassOptions, NamedClass};
use super::tree::Drawing;
use super::verify::Certificate;
use crate::report::Report;
use crate::table::Output;
use crate::text::{counted, grouped, listed};
use crate::{Common, Error, Input, Result};
use hedgerow::Monitor;
use hedgerow::concept::{Bounds, Wanted, dimensions};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;

const DEEPEST_IN_A_TERMINAL: i32 = 4;
/// A class with more labels than this is listed only for a certificate. For a terminal, listing must take no time.
const MOST_LABELS_TO_PLOT: u128 = 200_000_000;
const MOST_LABELS_TO_SHOW: u128 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Only {
    Littlestone,
    Vc,
}

/// The options of `hedgerow dimension`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Search for just one of the dimensions
    #[arg(long, value_name = "WHICH", ignore_case = true)]
    only: Option<Only>,
    /// Write a shattered tree and a shattered set, for `hedgerow verify`
    #[arg(long, value_name = "FILE")]
    pub certificate: Option<PathBuf>,
    /// Add the strategy that proves the Littlestone upper bound; it may be large
    #[arg(long, requires = "certificate")]
    strategy: bool,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub class: ClassOptions,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub common: Common,
}

/// The dimensions of a class. One that was not asked for is `None`.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Summary {
    pub hypotheses: u64,
    pub distinct_hypotheses: u64,
    pub points: u64,
    pub littlestone: Option<Bounds>,
    pub vc: Option<Bounds>,
    pub shattered_set: Option<Vec<String>>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    drawing: Option<Drawing>,
    #[serde(skip)]
    lacks_certificate: bool,
}

impl Options {
    /// Refuses outputs that would replace the class's file or each other.
    pub fn check_files(&self, class: Option<&Input>) -> Result<()> {
        self.common.check_files(class.and_then(NamedClass::file), &[("--certificate", &self.certificate)])
    }
}

/// Reads a class and measures it.
pub fn run(input: &Input, options: &Options, monitor: &Monitor) -> Result<Summary> {
    options.check_files(Some(input))?;
    measure(&NamedClass::read(input, &options.class)?, options, options.common.report.is_some(), monitor)
}

/// Finds the dimensions, and writes the files that the options name. With `to_plot`, even a large tree is drawn.
pub fn measure(named: &NamedClass, options: &Options, to_plot: bool, monitor: &Monitor) -> Result<Summary> {
    let wanted = options
        .only
        .map_or(Wanted::Both, |only| if only == Only::Vc { Wanted::Vc } else { Wanted::Littlestone });
    let (found, (hypotheses, points)) = (dimensions(&named.class, wanted, monitor), named.class.shape());
    let (littlestone, vc) = (
        Some(found.littlestone).filter(|_| wanted != Wanted::Vc),
        Some(found.vc).filter(|_| wanted != Wanted::Littlestone),
    );
    let (certifies, labels) = (options.certificate.is_some(), u128::from(hypotheses) * u128::from(points));
    let is_searched = found.littlestone.seconds + found.vc.seconds > 0.0;
    let affordable = labels <= if to_plot || is_searched { MOST_LABELS_TO_PLOT } else { MOST_LABELS_TO_SHOW };
    let set = vc
        .filter(|_| certifies || found.vc.seconds > 0.0 || affordable && points < 5000)
        .and_then(|_| found.set_within(monitor).transpose())
        .transpose();
    let is_drawn = |bounds: &Bounds| {
        certifies || affordable && (to_plot || bounds.lower <= DEEPEST_IN_A_TERMINAL && !options.common.json)
    };
    let tree = littlestone.filter(is_drawn).and_then(|_| found.tree_within(monitor).transpose()).transpose();
    let is_cut_short = [set.as_ref().err(), tree.as_ref().err()]
        .iter()
        .any(|own| matches!(own, Some(hedgerow::Error::Interrupted)));
    let (set, tree) = if is_cut_short { (None, None) } else { (set?, tree?) };
    let mut summary = Summary {
        hypotheses,
        distinct_hypotheses: named.class.size(),
        points,
        littlestone,
        vc,
        shattered_set: set.as_ref().map(|set| set.points.iter().map(|&point| named.point(point)).collect()),
        warnings: named.warnings.clone(),
        lacks_certificate: is_cut_short && certifies,
        drawing: tree.as_ref().map(|tree| Drawing::new(tree, named)),
    };
    if summary.lacks_certificate {
        summary
            .warnings
            .push("no certificate was written, since the job was stopped; raise --time-limit".into());
        return options.common.finish(Vec::new(), || Ok(summary.report())).map(|()| summary);
    }
    let strategy = match options.strategy.then(|| found.strategy(monitor)) {
        Some(Err(hedgerow::Error::Interrupted)) => {
            summary.warnings.push(
                "the certificate has no strategy, since the job was stopped; raise --time-limit".into(),
            );
            None
        }
        other => other.transpose()?,
    };
    let certificate = Certificate { format: Certificate::FORMAT, tree, set, strategy };
    let text = || serde_json::to_string(&certificate).map_err(|error| Error::Input(error.to_string()));
    let outputs = options
        .certificate
        .iter()
        .map(|path| text().and_then(|text| Output::write(path, |out| writeln!(out, "{text}"))));
    options.common.finish(outputs.collect::<Result<_>>()?, || Ok(summary.report()))?;
    Ok(summary)
}

impl crate::Summary for Summary {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn stopped_early(&self) -> bool {
        self.lacks_certificate
            || [self.littlestone, self.vc].iter().flatten().any(|bounds| !bounds.is_exact())
    }
}

impl Summary {
    fn verdict(&self) -> String {
        let line = |(name, bounds): (&str, Option<Bounds>)| match bounds? {
            bounds if bounds.is_exact() => Some(format!("The {name} dimension is {}.", bounds.lower)),
            Bounds { lower, upper, .. } => {
                Some(format!("The {name} dimension is from {lower} to {upper}; the search was stopped."))
            }
        };
        [("Littlestone", self.littlestone), ("VC", self.vc)]
            .into_iter()
            .filter_map(line)
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn size(&self) -> String {
        let distinct = (self.distinct_hypotheses < self.hypotheses)
            .then(|| format!(" ({} different)", grouped(self.distinct_hypotheses)));
        let noun = if self.hypotheses == 1 { "hypothesis" } else { "hypotheses" };
        let set = self
            .shattered_set
            .as_ref()
            .filter(|set| !set.is_empty())
            .map(|set| format!(" A shattered set: {}.", listed(set)));
        format!(
            "{} {noun}{} on {}.{}",
            grouped(self.hypotheses),
            distinct.unwrap_or_default(),
            counted(self.points as usize, "point"),
            set.unwrap_or_default()
        )
    }

    /// The figures.
    pub fn report(&self) -> Report {
        let mut report = Report::new("Dimensions of a class", self.verdict(), self.size());
        self.drawing.iter().for_each(|drawing| report.figure(drawing.figure()));
        report
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\n{}", self.verdict(), self.size())?;
        match &self.drawing {
            Some(drawing) if (1..=DEEPEST_IN_A_TERMINAL).contains(&(drawing.depth as i32)) => {
                write!(out, "\nA shattered tree:\n{drawing}")
            }
            _ => Ok(()),
        }
    }
}
