//! Reads a class: from a table, from a graph, or by name.

use crate::error::refuse;
use crate::labelled::{Labelled, Labels};
use crate::names::{is_counter, is_unnamed};
use crate::table::{Groups, Layout, Source, Want};
use crate::text::{folded, quoted};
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

/// A class with the names of its hypotheses and points. Those with none go by their numbers, from 0.
pub struct NamedClass {
    pub(crate) class: Class,
    hypotheses: Vec<String>,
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
        let Some((family, size)) =
            name.filter(|(family, size)| !size.is_empty() && family.len() > 1 || FAMILIES.contains(family))
        else {
            return if options.graph {
                graph(open(input, Layout::Matrix)?, options.labels)
            } else {
                table(open(input, Layout::Matrix)?, options)
            };
        };
        let number = |text: &str| {
            let (base, power) = text.split_once('^').or_else(|| text.split_once("**")).unwrap_or((text, "1"));
            base.parse::<u64>().ok()?.checked_pow(power.parse().ok()?)
        };
        let (width, height) = size.split_once(['x', ',']).unwrap_or((size, size));
        let class = match (&*family.to_lowercase(), number(size), number(width).zip(number(height))) {
            ("stumps", ..) if !size.is_empty() => {
                return stumps(open(&Input::Path(size.into()), Layout::Named)?);
            }
            ("thresholds", Some(size), _) => Class::thresholds(size),
            ("intervals", Some(size), _) => Class::intervals(size),
            ("singletons", Some(size), _) => Class::singletons(size),
            ("parities", Some(size), _) => Class::parities(size),
            ("conjunctions", Some(size), _) => Class::conjunctions(size),
            ("rectangles", _, Some((width, height))) => Class::rectangles(width, height),
            _ => refuse!(
                "{} is neither a file nor a class; use thresholds:POINTS, intervals:POINTS, singletons:POINTS, parities:BITS, \
                 conjunctions:BITS, rectangles:WIDTHxHEIGHT or stumps:TABLE",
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

const FAMILIES: [&str; 7] =
    ["thresholds", "intervals", "singletons", "parities", "conjunctions", "rectangles", "stumps"];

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

fn graph(mut source: Source, labels: Option<Labels>) -> Result<NamedClass> {
    const HEADERS: [[&str; 2]; 6] = [
        ["source", "target"],
        ["from", "to"],
        ["src", "dst"],
        ["node1", "node2"],
        ["node_1", "node_2"],
        ["u", "v"],
    ];
    let (names, sample) = (&source.heading.names, &source.heading.sample);
    let named = |end: &&str| names.iter().position(|name| folded(name) == *end);
    let by_name = HEADERS.iter().find_map(|ends| ends.iter().map(named).collect::<Option<Vec<_>>>());
    let ends = by_name
        .clone()
        .unwrap_or_else(|| (0..names.len()).filter(|&column| !is_unnamed(&names[column])).take(2).collect());
    let &[from, to] = &ends[..] else { refuse!("{}: an edge list needs two nodes in each row", source.name) };
    let is_number = |cell: &String| cell.parse::<f64>().is_ok();
    let over_numbers = !is_number(&names[from])
        && !is_number(&names[to])
        && !sample.is_empty()
        && sample.iter().all(|row| row.get(from).is_some_and(is_number));
    let wants =
        (0..names.len()).map(|column| if ends.contains(&column) { Want::Key } else { Want::Skip }).collect();
    if names.len() > 2
        && sample.len() + 1 >= names.len() - 1
        && sample.iter().all(|row| row.iter().skip(1).all(|cell| cell == "0" || cell == "1"))
    {
        refuse!(
            "{}: this looks like an adjacency matrix; give a list of edges, or put 1 on the diagonal and leave out --graph",
            source.name
        );
    }
    let is_header = labels.map_or(over_numbers || by_name.is_some(), |labels| labels != Labels::None);
    // Names such as "person a" and "person b" that never come again may be a header, or a lone edge.
    let stem = |name: &str| folded(name).trim_end_matches(['a', 'b', '1', '2']).to_owned();
    let numbered = stem(&names[from]) == stem(&names[to]) && stem(&names[from]).len() > 2;
    if !is_header
        && labels.is_none()
        && numbered
        && !sample.iter().flatten().any(|cell| stem(cell).starts_with(&stem(&names[from])))
    {
        refuse!(
            "{}: the first row could be a header or an edge; set --labels columns or --labels none",
            source.name
        );
    }
    if !source.is_typed() && !is_header {
        source.first_row_is_data();
    }
    let table = source.read(wants, &Monitor::default())?;
    let [from, to] = [from, to].map(|column| table.keys(column).as_text());
    let ends =
        || (0..table.rows).flat_map(|row| [&from, &to].map(|text| text.entry(text.codes[row] as usize)));
    if let Some(at) = ends().position(str::is_empty) {
        refuse!(
            "{}: an edge needs two nodes; fill in the other, or repeat the first for a node with no edges",
            table.place(at / 2)
        );
    }
    let (Groups { of_row, first_rows }, all) = (Groups::of(ends()), ends().collect::<Vec<_>>());
    let nodes: Vec<_> = first_rows.iter().map(|&at| all[at as usize].to_owned()).collect();
    let class = Class::neighbourhoods(
        nodes.len(),
        of_row.chunks(2).map(|edge| (edge[0] as usize, edge[1] as usize)),
    )?;
    Ok(NamedClass {
        class,
        hypotheses: nodes.iter().map(|node| format!("N[{node}]")).collect(),
        points: nodes,
        warnings: table.remarks.clone(),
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
    crate::timeline::drop_non_rounds(&mut table, None);
    let (columns, others): (Vec<_>, Vec<_>) = (0..table.columns.len())
        .partition(|&column| !(table.is_text(column) || column == 0 && is_counter(&table, column)));
    if columns.is_empty() {
        refuse!("{}: no column holds numbers, so there are no stumps; add a feature", table.name());
    }
    for &column in &columns {
        table.check_numbers(column, "")?;
        if let Some(row) = table.values(column).position(f64::is_nan) {
            refuse!("{}: the value is missing; fill it in, or delete the row", table.cell(row, column));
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
