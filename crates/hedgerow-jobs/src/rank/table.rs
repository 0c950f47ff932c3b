//! Reads a matrix, or a list of scores.

use super::matrix::Matrix;
use super::options::{Kind, Options};
use super::results::{Results, column_of, place, sorted};
use super::tasks::{names_errors, names_repeats, names_tasks, take_others};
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

const MOST_SCORES: usize = 50_000_000;

pub(super) fn read(source: Source, options: &Options, monitor: &Monitor) -> Result<Results> {
    let (name, names) = (source.name.clone(), &source.heading.names);
    let is_named = |column: usize| !source.heading.indexes.contains(&column) || !is_unnamed(&names[column]);
    let texts =
        || (0..names.len()).filter(|&column| source.holds_text(column) && !names_tasks(&names[column]));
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
    matrix.drop_totals();
    if options.transpose {
        matrix = matrix.picked(|row, column| (column, row), true);
    }
    if let Some(twice) = sorted_twice(&matrix.rows) {
        refuse!(
            "{name}: {} has several rows; keep one or, in a list of scores, name --task and --score",
            quoted(twice)
        );
    }
    if !(2..=MOST_AGENTS).contains(&matrix.rows.len()) {
        refuse!("{name}: a ranking takes from 2 to 2,000 agents, and there are {}", matrix.rows.len());
    }
    if matrix.columns.is_empty() {
        let left_out = matrix.warnings.last().map(|own| format!(" ({own})")).unwrap_or_default();
        refuse!("{name}: no column holds scores{left_out}; write each as a plain number");
    }
    if options.kind != Some(Kind::Scores) {
        matrix = matrix.completed(&name, options.kind)?;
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
    Matrix { rows, columns, values: table.numbers, is_labelled, warnings: table.remarks, ..Matrix::default() }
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
    let mut numeric =
        columns.iter().copied().filter(|&own| !source.holds_text(own) && !names_repeats(&names[own]));
    let score = score.or(numeric.next().filter(|_| numeric.next().is_none()));
    let others: Vec<_> = columns.iter().copied().filter(|&column| Some(column) != score).collect();
    let task = task
        .or(others.iter().copied().find(|&own| names_tasks(&names[own])))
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
        return pivoted(table, &rows, [agent, task, score], &others);
    }
    // Agents may be named like counters or totals.
    let is_agent = |column: &usize| rows.contains(&table.columns[*column].name);
    let mut unused: Vec<_> = columns
        .extract_if(.., |own| !is_agent(own) && (table.is_text(*own) || is_counter(&table, *own)))
        .collect();
    if !columns.iter().all(is_agent) {
        if !columns.iter().any(is_agent) {
            unused.extend(take_others(&table, &mut columns));
        }
        unused.extend(take_total_columns(&table, &mut columns, None));
    }
    columns
        .iter()
        .try_for_each(|&column| table.check_numbers(column, ", or leave the column out with --ignore"))?;
    let name = |column: &usize| table.columns[*column].name.clone();
    let left_out =
        (!unused.is_empty()).then(|| format!("left out, as no tasks: {}", listed(unused.iter().map(name))));
    let values = (0..table.rows).flat_map(|row| columns.iter().map(move |&column| (row, column)));
    let (values, columns) =
        (values.map(|(row, column)| table.number(row, column)).collect(), columns.iter().map(name).collect());
    table.remarks.extend(left_out);
    Ok(Matrix { rows, columns, values, is_labelled: true, warnings: table.remarks, ..Matrix::default() })
}

/// Several scores of one agent on one task, as from several seeds, are averaged.
fn pivoted(
    table: Table,
    agents: &[String],
    parts @ [_, task, score]: [usize; 3],
    others: &[usize],
) -> Result<Matrix> {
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
    let cells = Vec::from_iter(cells.map(|(agent, task)| place(&rows, agent) * columns.len() + task));
    let name = |column: usize| &table.columns[column].name;
    for &column in
        others.iter().filter(|&&own| own != task && table.is_text(own) && !names_repeats(name(own)))
    {
        let (labels, mut first) = (table.keys(column).as_text(), foldhash::HashMap::default());
        let varies =
            cells.iter().zip(&labels.codes).any(|(cell, code)| *first.entry(cell).or_insert(code) != code);
        if varies && 2 * labels.entries().count() <= table.rows {
            refuse!(
                "{}: an agent's scores on one task differ in {}; keep the rows of one, or --ignore that column to average over it",
                table.name(),
                quoted(name(column))
            );
        }
    }
    let cells = cells.into_iter().zip(table.values(score));
    let (mut cells, mut values): (Vec<_>, _) =
        (cells.filter(|own| !own.1.is_nan()).collect(), vec![f64::NAN; rows.len() * columns.len()]);
    cells.sort_unstable_by_key(|&(at, score)| (at, score.to_bits()));
    for own in cells.chunk_by(|a, b| a.0 == b.0) {
        values[own[0].0] = own.iter().map(|own| own.1).sum::<f64>() / own.len() as f64;
    }
    let [agent, task, score] = parts.map(|column| listed([name(column)]));
    let (reading, are_errors) =
        (format!("agent {agent}; task {task}; score {score}"), names_errors(name(parts[2])));
    Ok(Matrix {
        rows,
        columns,
        values,
        is_labelled: true,
        reading: Some(reading),
        are_errors,
        warnings: table.remarks,
    })
}
