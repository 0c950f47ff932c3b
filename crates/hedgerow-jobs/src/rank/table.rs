//! Reads a matrix, or a list of scores.

use super::matrix::Matrix;
use super::options::{Kind, Options};
use super::results::{Results, column_of, place, sorted};
use crate::Result;
use crate::error::refuse;
use crate::names::candidates;
use crate::schema::contests::{matching_columns, score_column};
use crate::schema::labelled::Labelled;
use crate::schema::totals::take_total_columns;
use crate::schema::vocabulary::{is_counter, is_unnamed};
use crate::table::{Row, Source, Table, Want};
use crate::text::{counted, folded, listed, quoted};
use hedgerow::Monitor;
use hedgerow::rank::MOST_AGENTS;

const TASKS: [&str; 7] = ["task", "dataset", "benchmark", "game", "env", "environment", "problem"];
const MOST_SCORES: usize = 50_000_000;

pub(super) fn read(source: Source, options: &Options, monitor: &Monitor) -> Result<Results> {
    let (name, names) = (source.name.clone(), &source.heading.names);
    let is_named = |column: usize| !source.heading.indexes.contains(&column) || !is_unnamed(&names[column]);
    let texts = || (0..names.len()).filter(|&column| source.holds_text(column) && !is_task(&names[column]));
    let agent = match &options.agent {
        Some(given) => Some(column_of(&source, given, "--agent")?),
        None => texts().find(|&column| is_named(column)).or(texts().next()),
    };
    let has_header =
        source.is_typed() || !names.iter().any(|name| name.parse().is_ok_and(|own: f64| own.fract() != 0.0));
    let mut matrix = match agent.filter(|_| has_header && (options.labels.is_none() || source.is_typed())) {
        Some(agent) => with_names(source, agent, options, monitor)?,
        None => bare(Labelled::read(source, options.labels, |_| true, monitor)?),
    };
    if options.transpose {
        matrix = matrix.picked(|row, column| (column, row), true);
    }
    if let Some(twice) = sorted_twice(&matrix.rows) {
        refuse!(
            "{name}: {} has two rows; keep one or, in a list of scores, name --task and --score",
            quoted(twice)
        );
    }
    if matrix.rows.len() > MOST_AGENTS || matrix.rows.len() < 2 || matrix.columns.is_empty() {
        refuse!(
            "{name}: a ranking takes from 2 to 2,000 agents, each with some numbers, and there are {}",
            matrix.rows.len()
        );
    }
    let size = matrix.rows.len();
    let order = matching_columns(&matrix.rows, &matrix.columns);
    let order =
        order.or_else(|| (!matrix.is_labelled && size == matrix.columns.len()).then(|| (0..size).collect()));
    let square = order.map(|order| matrix.picked(|row, column| (row, order[column]), false));
    match (options.kind.or_else(|| square.as_ref().and_then(Matrix::kind)), square) {
        (None, Some(square)) if square.is_labelled => {
            refuse!(
                "{name}: it is not clear what the agents' results are; set --kind to counts, rates or margins"
            )
        }
        (None | Some(Kind::Scores), _) => matrix.scores(&name, options.minimize),
        (Some(kind), Some(square)) => square.between_agents(&name, kind, options.minimize),
        (Some(_), None) => refuse!(
            "{name}: the rows and the columns must name the same agents; mend them, or leave out --kind"
        ),
    }
}

fn is_task(name: &str) -> bool {
    folded(name).split('_').any(|word| TASKS.contains(&word))
}

fn sorted_twice(names: &[String]) -> Option<&str> {
    let mut seen = foldhash::HashSet::default();
    names.iter().map(|name| name.trim()).find(|name| !seen.insert(*name))
}

fn bare(Labelled { table, columns, row_labels, column_labels }: Labelled) -> Matrix {
    let numbered = |count: usize| (1..=count).map(|number| number.to_string()).collect();
    let is_labelled = row_labels.is_some() && column_labels.is_some();
    // The columns' names will do for the rows of a square.
    let rows = row_labels.or_else(|| column_labels.clone().filter(|own| own.len() == table.rows));
    let (rows, columns) = (
        rows.unwrap_or_else(|| numbered(table.rows)),
        column_labels.unwrap_or_else(|| numbered(columns.len())),
    );
    Matrix { rows, columns, values: table.numbers, is_labelled, warnings: table.remarks }
}

/// A table with a column of agents, and either a column for each task or a row for each score.
fn with_names(source: Source, agent: usize, options: &Options, monitor: &Monitor) -> Result<Matrix> {
    let given = |name: &Option<String>, option| {
        name.as_ref().map(|name| column_of(&source, name, option)).transpose()
    };
    let (score, task) = (
        given(&options.score, "--score")?.or(score_column(&source.heading)),
        given(&options.task, "--task")?,
    );
    options
        .ignore
        .iter()
        .flat_map(|names| names.split(','))
        .try_for_each(|name| column_of(&source, name, "--ignore").map(drop))?;
    let (names, ignored) = (&source.heading.names, candidates(&options.ignore));
    let is_free = |&column: &usize| {
        column != agent && !is_unnamed(&names[column]) && !ignored.contains(&folded(&names[column]))
    };
    let mut columns: Vec<_> = (0..names.len()).filter(is_free).collect();
    let others: Vec<_> = columns.iter().copied().filter(|&column| Some(column) != score).collect();
    let task = task
        .or(others.iter().copied().find(|&own| is_task(&names[own])))
        .or(others.first().copied().filter(|_| others.len() == 1));
    let want = |column: usize| match () {
        () if column == agent => Want::Key,
        () if Some(column) == task && score.is_some() => Want::Both,
        () => {
            if columns.contains(&column) {
                Want::Guess
            } else {
                Want::Skip
            }
        }
    };
    let wants = (0..names.len()).map(want).collect();
    let mut table = source.read(wants, monitor)?;
    let rows: Vec<_> = (0..table.rows).map(|row| table.keys(agent).get(row).trim().to_owned()).collect();
    if let Some(row) = rows.iter().position(String::is_empty) {
        refuse!("{}: the row names no agent; fill it in, or delete the row", table.cell(Row(row), agent));
    }
    if let Some((task, score)) = task.zip(score).filter(|_| sorted_twice(&rows).is_some()) {
        return pivoted(table, &rows, [task, score]);
    }
    // Agents may be named like counters or totals.
    let is_agent = |column: &usize| rows.contains(&table.columns[*column].name);
    let mut unused: Vec<_> = columns
        .extract_if(.., |own| !is_agent(own) && (table.is_text(*own) || is_counter(&table, *own)))
        .collect();
    if !columns.iter().all(is_agent) {
        unused.extend(take_total_columns(&table, &mut columns, None));
    }
    columns
        .iter()
        .try_for_each(|&column| table.check_numbers(column, ", or leave the column out with --ignore"))?;
    let name = |column: &usize| table.columns[*column].name.clone();
    let left_out = (!unused.is_empty())
        .then(|| format!("left out {}, which hold no results", listed(unused.iter().map(name))));
    let values = (0..table.rows).flat_map(|row| columns.iter().map(move |&column| (row, column)));
    let (values, columns) =
        (values.map(|(row, column)| table.number(row, column)).collect(), columns.iter().map(name).collect());
    table.remarks.extend(left_out);
    Ok(Matrix { rows, columns, values, is_labelled: true, warnings: table.remarks })
}

/// Several scores of one agent on one task, as from several seeds, are averaged.
fn pivoted(table: Table, agents: &[String], [task, score]: [usize; 2]) -> Result<Matrix> {
    table.check_numbers(score, ", or leave the cell empty")?;
    let (rows, columns) =
        (sorted(agents.iter().map(String::as_str)), sorted(table.keys(task).as_text().entries()));
    if rows.len() * columns.len() > MOST_SCORES {
        refuse!(
            "{}: {} on {} are over 50 million scores; check --agent and --task",
            table.name(),
            counted(rows.len(), "agent"),
            counted(columns.len(), "task")
        );
    }
    let cells = agents.iter().zip(table.keys(task).map(|name| place(&columns, name)));
    let cells =
        cells.map(|(agent, task)| place(&rows, agent) * columns.len() + task).zip(table.values(score));
    let (mut cells, mut values): (Vec<_>, _) =
        (cells.filter(|own| !own.1.is_nan()).collect(), vec![f64::NAN; rows.len() * columns.len()]);
    cells.sort_unstable_by_key(|&(at, score)| (at, score.to_bits()));
    for own in cells.chunk_by(|a, b| a.0 == b.0) {
        values[own[0].0] = own.iter().map(|own| own.1).sum::<f64>() / own.len() as f64;
    }
    Ok(Matrix { rows, columns, values, is_labelled: true, warnings: table.remarks })
}
