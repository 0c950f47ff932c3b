//! Reads an edge list as the class of closed neighbourhoods.

use crate::Result;
use crate::error::refuse;
use crate::names::near_twins;
use crate::schema::labelled::Labels;
use crate::schema::vocabulary::is_unnamed;
use crate::table::{Groups, Row, Source, Want};
use crate::text::folded;
use hedgerow::Monitor;
use hedgerow::concept::Class;

/// The class, the nodes' names, and what was passed over.
pub(super) fn read(mut source: Source, labels: Option<Labels>) -> Result<(Class, Vec<String>, Vec<String>)> {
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
        && by_name.is_none()
        && sample.len() + 1 >= names.len() - 1
        && sample.iter().all(|row| row.iter().skip(1).all(|cell| cell == "0" || cell == "1"))
    {
        refuse!(
            "{}: this looks like an adjacency matrix; give a list of edges, or put 1 on the diagonal and leave out --graph",
            source.name
        );
    }
    let is_header = labels
        .map_or(over_numbers || by_name.is_some(), |labels| matches!(labels, Labels::Columns | Labels::Both));
    let is_guess = !source.is_typed() && !is_header && labels.is_none();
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
            table.place(Row(at / 2))
        );
    }
    let (Groups { of_row, first_rows }, all) = (Groups::of(ends()), ends().collect::<Vec<_>>());
    let nodes: Vec<_> = first_rows.iter().map(|&at| all[at as usize].to_owned()).collect();
    // Names that never come again may be a header, or a lone edge.
    if is_guess
        && table.rows > 1
        && of_row[2..].iter().all(|&node| node > 1)
        && of_row[1] == 1
        && !nodes.iter().all(is_number)
    {
        refuse!(
            "{}: the first row could be a header or an edge; set --labels columns or --labels none",
            table.name()
        );
    }
    let class = Class::neighbourhoods(
        nodes.len(),
        of_row.chunks(2).map(|edge| (edge[0] as usize, edge[1] as usize)),
    )?;
    let remarks = table.remarks.iter().cloned().chain(near_twins("nodes", nodes.iter().cloned())).collect();
    Ok((class, nodes, remarks))
}
