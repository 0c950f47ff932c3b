//! Writes tables, as CSV or Parquet.

mod csv;
mod earlier;
mod parquet;
mod sheet;

pub(crate) use earlier::Filled;
pub(crate) use sheet::{Cells, Sheet};

use super::output::Output;
use crate::Result;
use crate::text::inert;
use csv::Csv;
use hedgerow::Monitor;
use std::io::{self, IsTerminal};
use std::path::Path;

pub(crate) fn is_parquet(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("parquet") || ending.eq_ignore_ascii_case("pq"))
}

impl Sheet<'_> {
    /// Writes in the format that the name's ending asks for.
    pub fn write(&self, path: &Path, monitor: &Monitor) -> Result<Output> {
        let name = path.to_string_lossy().to_lowercase();
        monitor.begin(format!("writing {}", inert(&path.to_string_lossy())), self.rows as u64);
        let csv = Csv {
            separator: if name.trim_end_matches(".gz").ends_with(".tsv") { b'\t' } else { b',' },
            packed: name.ends_with(".gz"),
            terminal: path == "-" && io::stdout().is_terminal(),
        };
        Output::write(path, |out| {
            if is_parquet(path) {
                self.write_parquet(out, monitor)
            } else {
                self.write_csv(out, csv, monitor)
            }
        })
    }
}
