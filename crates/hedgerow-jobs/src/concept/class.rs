//! Reads a class: from a table, from a graph, or by name.

use crate::error::refuse;
use crate::schema::labelled::{Labelled, Labels};
use crate::schema::vocabulary::{is_counter, is_unnamed};
use crate::table::{HeaderKind, Row, Source, Want};
use crate::text::quoted;
use crate::{Error, Input, ReadOptions, Result};
use hedgerow::Monitor;
use hedgerow::concept::Class;
use std::path::Path;

/// How to read a class.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ClassOptions {
    /// Read the class as a graph's edge list; each node's closed neighbourhood is a hypothesis
    #[arg(long)]
    graph: bool,
    /// Which sides of a table have labels [default: found from the table]
    #[arg(long, value_name = "SIDES", ignore_case = true)]
    labels: Option<Labels>,
    #[command(flatten)]
    pub(super) read: ReadOptions,
}

impl ClassOptions {
    pub(crate) fn is_given(&self) -> bool {
        self.graph || self.labels.is_some()
    }
}

/// A class with the names of its hypotheses and points. Those with none go by their numbers, from 0.
pub struct NamedClass {
    pub(crate) class: Class,
    pub(super) hypotheses: Vec<String>,
    pub(super) points: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl From<Class> for NamedClass {
    fn from(class: Class) -> Self {
        Self { class, hypotheses: Vec::new(), points: Vec::new(), warnings: Vec::new() }
    }
}

/// A label as tables give it.
pub(super) fn label_of(value: f64) -> Option<bool> {
    [0.0, 1.0, -1.0].contains(&value).then_some(value == 1.0)
}

impl NamedClass {
    /// The file that a class is read from, if any.
    pub(crate) fn file(input: &Input) -> Option<&Path> {
        input
            .path()
            .map(|path| path.to_str().and_then(|text| text.strip_prefix("stumps:")).map_or(path, Path::new))
    }

    /// A path such as `thresholds:100` names a class, unless there is such a file.
    pub fn read(input: &Input, options: &ClassOptions) -> Result<Self> {
        let open = |input: &Input, layout| Source::open(input, &options.read, layout);
        let name = input
            .path()
            .filter(|path| !path.exists())
            .and_then(Path::to_str)
            .map(|text| text.split_once(':').unwrap_or((text, "")));
        let Some((family, size)) = name.filter(|(family, size)| {
            !size.is_empty() && family.len() > 1
                || NAMED_CLASSES
                    .split(' ')
                    .any(|named| named.split_once(':').is_some_and(|own| own.0 == *family))
        }) else {
            return if options.graph {
                graph(open(input, HeaderKind::Matrix)?, options.labels)
            } else {
                table(open(input, HeaderKind::Matrix)?, options)
            };
        };
        let number = |text: &str| {
            let (base, power) = text.split_once('^').or_else(|| text.split_once("**")).unwrap_or((text, "1"));
            base.parse::<u64>().ok()?.checked_pow(power.parse().ok()?)
        };
        let (width, height) = size.split_once(['x', ',']).unwrap_or((size, size));
        let class = match (&*family.to_lowercase(), number(size), number(width).zip(number(height))) {
            ("stumps", ..) if !size.is_empty() => {
                return stumps(open(&Input::Path(size.into()), HeaderKind::Named)?);
            }
            ("thresholds", Some(size), _) => Class::thresholds(size),
            ("intervals", Some(size), _) => Class::intervals(size),
            ("singletons", Some(size), _) => Class::singletons(size),
            ("parities", Some(size), _) => Class::parities(size),
            ("conjunctions", Some(size), _) => Class::conjunctions(size),
            ("rectangles", _, Some((width, height))) => Class::rectangles(width, height),
            _ => refuse!(
                "{} is neither a file nor a class; use {NAMED_CLASSES}",
                quoted(&format!("{family}:{size}"))
            ),
        };
        Ok(class.map_err(|error| Error::Input(format!("{family}: {error}")))?.into())
    }

    /// A matrix of 0 and 1, or of ±1, row by row. `place` names an entry in an error.
    pub fn from_labels(
        labels: &[f64],
        (hypotheses, points): (usize, usize),
        place: impl Fn(usize) -> String,
    ) -> Result<Self> {
        // Beside −1, a 0 is more likely a gap than a label.
        let signed = labels.iter().filter(|&&value| value == -1.0).count()
            > labels.iter().filter(|&&value| value == 0.0).count();
        if let Some(at) =
            labels.iter().position(|&value| value != 1.0 && value != if signed { -1.0 } else { 0.0 })
        {
            let found = if labels[at].is_nan() { "an empty cell".into() } else { labels[at].to_string() };
            refuse!("{}: {found} is not a label; use 0 and 1 throughout, or -1 and 1", place(at));
        }
        Ok(Class::from_fn(hypotheses, points, |hypothesis, point| {
            labels[hypothesis * points + point] == 1.0
        })?
        .into())
    }

    pub(super) fn hypothesis(&self, number: u64) -> String {
        self.hypotheses.get(number as usize).cloned().unwrap_or_else(|| format!("h{number}"))
    }

    pub(super) fn point(&self, number: u64) -> String {
        self.points.get(number as usize).cloned().unwrap_or_else(|| number.to_string())
    }
}

/// The classes that have names, as help and messages list them.
pub const NAMED_CLASSES: &str = "thresholds:POINTS, intervals:POINTS, singletons:POINTS, parities:BITS, \
                                 conjunctions:BITS, rectangles:WIDTHxHEIGHT or stumps:TABLE";

fn table(source: Source, options: &ClassOptions) -> Result<NamedClass> {
    let matrix =
        Labelled::read(source, options.labels, |value| label_of(value).is_some(), &Monitor::default())?;
    let named =
        NamedClass::from_labels(&matrix.table.numbers, (matrix.table.rows, matrix.columns.len()), |at| {
            matrix.cell(at)
        })?;
    Ok(NamedClass {
        hypotheses: matrix.row_labels.unwrap_or_default(),
        points: matrix.column_labels.unwrap_or_default(),
        warnings: matrix.table.remarks,
        ..named
    })
}

fn graph(source: Source, labels: Option<Labels>) -> Result<NamedClass> {
    let (class, points, warnings) = super::graph::read(source, labels)?;
    Ok(NamedClass {
        class,
        hypotheses: points.iter().map(|node| format!("N[{node}]")).collect(),
        points,
        warnings,
    })
}

fn stumps(source: Source) -> Result<NamedClass> {
    let wants = source
        .heading
        .names
        .iter()
        .map(|name| if is_unnamed(name) { Want::Skip } else { Want::Guess })
        .collect();
    let mut table = source.read(wants, &Monitor::default())?;
    crate::schema::timeline::drop_non_rounds(&mut table, None, &[]);
    let (columns, others): (Vec<_>, Vec<_>) = (0..table.columns.len())
        .partition(|&column| !(table.is_text(column) || column == 0 && is_counter(&table, column)));
    if columns.is_empty() {
        refuse!("{}: no column holds numbers, so there are no stumps; add a feature", table.name());
    }
    for &column in &columns {
        table.check_numbers(column, "")?;
        if let Some(row) = table.values(column).position(f64::is_nan) {
            refuse!("{}: the value is missing; fill it in, or delete the row", table.cell(Row(row), column));
        }
    }
    let (class, cuts) =
        Class::stumps(&columns.iter().map(|&column| table.values(column).collect()).collect::<Vec<_>>())?;
    let named = |&(feature, cut): &(usize, f64)| {
        [">", "≤"].map(|side| format!("{} {side} {cut}", table.columns[columns[feature]].name))
    };
    let unused = others.iter().map(|&column| &table.columns[column].name).filter(|name| !is_unnamed(name));
    let warnings = table
        .remarks
        .iter()
        .cloned()
        .chain(
            unused.map(|name| format!("column {} is text or a row index, and is no feature", quoted(name))),
        )
        .collect();
    Ok(NamedClass { hypotheses: cuts.iter().flat_map(named).collect(), warnings, ..class.into() })
}
