//! Reads the files of a job into one table.

use super::hub::model_output;
use crate::Result;
use crate::error::misuse;
use crate::table::{HeaderKind, Heading, Input, ReadOptions, Source, Table, Want, files_in, stack};
use hedgerow::Monitor;
use rayon::prelude::*;
use std::path::Path;

/// The key that is made from a file's name, where a table has a file for each model.
pub(crate) const MODEL_FROM_PATH: &str = "model_id";

/// The model that a file belongs to: its folder in a hub, and else its own name.
fn model_of(path: &Path) -> String {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let endings = [".gz", ".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".gz", ".snappy", ".zstd"];
    let stem = endings.iter().fold(&*file, |stem, ending| stem.strip_suffix(ending).unwrap_or(stem));
    if !folder.is_empty() && stem.ends_with(&format!("-{folder}")) { folder.into() } else { stem.into() }
}

/// `choose` says what to read of a file, and whether its name names a model.
pub(crate) fn read(
    inputs: &[Input],
    options: &ReadOptions,
    monitor: &Monitor,
    choose: impl Fn(&Heading) -> (Vec<Want>, bool) + Sync,
) -> Result<Table> {
    let mut files = Vec::new();
    for input in inputs {
        match input.path().filter(|path| path.is_dir()) {
            Some(folder) => files.extend(
                files_in(&model_output(folder))?.into_iter().map(|file| (Input::Path(file), Some(folder))),
            ),
            None => files.push((input.clone(), None)),
        }
    }
    if files.is_empty() {
        misuse!("there is no table to read; name one");
    }
    let sizes = files.iter().filter_map(|(input, _)| Some(input.path()?.metadata().ok()?.len()));
    monitor.begin("reading", sizes.sum());
    let read = |(input, folder): &(Input, Option<&Path>)| {
        monitor.check()?;
        let source = Source::open(input, options, HeaderKind::Named)?;
        let (wants, named_by_path) = choose(&source.heading);
        let mut table = source.read(wants, monitor)?;
        let Some(path) = input.path() else { return Ok(table) };
        if named_by_path {
            table.add_constant(MODEL_FROM_PATH, &model_of(path));
        }
        // A partitioned data set keeps keys in its folders' names, as in as_of=2024-01-06.
        for part in folder.and_then(|folder| path.parent()?.strip_prefix(folder).ok()).into_iter().flatten() {
            if let Some((name, value)) = part.to_string_lossy().split_once('=') {
                let value = if value == "__HIVE_DEFAULT_PARTITION__" { "" } else { value };
                table.add_constant(name, &percent_encoding::percent_decode_str(value).decode_utf8_lossy());
            }
        }
        Ok(table)
    };
    let tables: Vec<Result<Table>> = if files.len() == 1 {
        files.iter().map(read).collect()
    } else {
        files.par_iter().map(read).collect()
    };
    stack(tables.into_iter().collect::<Result<_>>()?)
}
