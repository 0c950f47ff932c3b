//! Which files of a folder are tables.

use crate::error::refuse;
use crate::text::{counted, inert, listed};
use crate::{Error, Result};
use std::path::{Path, PathBuf};

const ENDINGS: [&str; 9] = [".csv", ".tsv", ".parquet", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"];

/// The tables in a folder and those up to `depth` below it, by name; and a remark that names the other files.
pub(crate) fn files_in(folder: &Path, depth: usize) -> Result<(Vec<PathBuf>, Option<String>)> {
    let (name, mut files, mut skipped) = (inert(&folder.to_string_lossy()), Vec::new(), Vec::new());
    let visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let walk = walkdir::WalkDir::new(folder)
        .max_depth(depth.saturating_add(1))
        .follow_links(true)
        .sort_by_file_name();
    for entry in walk.into_iter().filter_entry(visible) {
        let entry = entry.map_err(|error| Error::file(&name, &error.into()))?;
        let inner = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        let file = entry.file_name().to_string_lossy().to_lowercase();
        let is_table = ENDINGS.iter().any(|ending| file.trim_end_matches(".gz").ends_with(ending));
        // Spark and spreadsheets mark their own files so.
        let is_marked = inner.iter().any(|part| part.to_string_lossy().starts_with(['_', '~']));
        match () {
            () if !entry.file_type().is_file() || !is_table && (is_marked || file.starts_with("readme")) => {}
            () if is_table && !is_marked && entry.metadata().is_ok_and(|own| own.len() > 0) => {
                files.push(entry.into_path())
            }
            () => skipped.push(inner.to_string_lossy().into_owned()),
        }
    }
    let remark = (!skipped.is_empty()).then(|| {
        format!(
            "{name}: skipped {} ({}), as empty or not named as a table; name any that is one as an input",
            counted(skipped.len(), "file"),
            listed(&skipped)
        )
    });
    if files.is_empty() {
        let others = if skipped.is_empty() { String::new() } else { format!(", only {}", listed(&skipped)) };
        refuse!(
            "{name}: the folder holds no CSV, TSV, Parquet or Excel file{others}; name another, or the files themselves"
        );
    }
    Ok((files, remark))
}
