//! What every reader gives. Agents and tasks are sorted by name, so that the order of a table does not matter.

use super::options::Kind;
use crate::Result;
use crate::error::refuse;
use crate::names::Lookup;
use crate::table::Source;
use crate::text::{listed, quoted};
use hedgerow::rank::Meeting;

pub(super) struct Results {
    pub kind: Kind,
    pub agents: Vec<String>,
    /// For battles, counts and rates.
    pub meetings: Vec<Meeting>,
    /// For margins and scores, a row for each agent.
    pub values: Vec<f64>,
    pub tasks: Vec<String>,
    /// How the table was read.
    pub reading: String,
    pub warnings: Vec<String>,
}

impl Results {
    pub fn new(kind: Kind, agents: Vec<String>, reading: String, warnings: Vec<String>) -> Self {
        Self { kind, agents, meetings: Vec::new(), values: Vec::new(), tasks: Vec::new(), reading, warnings }
    }
}

/// The names that differ, sorted.
pub(super) fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    names.map(str::trim).collect::<std::collections::BTreeSet<_>>().into_iter().map(str::to_owned).collect()
}

pub(super) fn place(names: &[String], name: &str) -> usize {
    names.partition_point(|other| other.as_str() < name.trim())
}

/// The column that an option names.
pub(super) fn column_of(source: &Source, name: &str, option: &str) -> Result<usize> {
    let Some(column) = Lookup::new(&source.heading.names).find(name) else {
        refuse!(
            "{}: there is no column {}; set {option} to one of {}",
            source.name,
            quoted(name),
            listed(&source.heading.names)
        );
    };
    Ok(column)
}
