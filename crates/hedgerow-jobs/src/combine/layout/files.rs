//! Reads the files of a job into one table.

use crate::Result;
use crate::error::misuse;
use crate::table::{HeaderKind, Input, ReadOptions, Source, Table, Want, files_in};
use hedgerow::Monitor;
use rayon::prelude::*;
use std::path::Path;

/// The key that is made from a file's name, where a table has a file for each model.
pub(crate) const MODEL_FROM_PATH: &str = "model_id";

/// The model that a file belongs to: its folder in a hub, and else its own name.
pub(super) fn model_of(path: &Path) -> String {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    // What follows a dot is an ending or a compression, unless it is a number, as in ses0.5.csv.
    let is_ending = |&(at, _): &(usize, &str)| file[at + 1..].starts_with(char::is_alphabetic);
    let endings: Vec<_> = file.match_indices('.').filter(is_ending).map(|own| own.0).collect();
    let is_packed = file.ends_with(".gz")
        || [".snappy.", ".zstd.", ".gz.", ".gzip."].iter().any(|mark| file.contains(mark));
    let stem =
        endings.iter().rev().take(1 + usize::from(is_packed)).next_back().map_or(&*file, |&at| &file[..at]);
    if !folder.is_empty() && file.contains(&format!("-{folder}.")) { folder.into() } else { stem.into() }
}

/// A file as it was read, with what the job made of its header.
pub(crate) struct File<T> {
    pub input: Input,
    pub read: Result<(Table, T)>,
}

/// Reads each input, and each table in those that are folders. `choose` says what to read of a file.
/// Also returns remarks on what was skipped.
pub(crate) fn read<T: Send>(
    inputs: &[Input],
    options: &ReadOptions,
    monitor: &Monitor,
    choose: impl Fn(&mut Source) -> (Vec<Want>, T) + Sync,
) -> Result<(Vec<File<T>>, Vec<String>)> {
    let (mut files, mut remarks) = (Vec::new(), Vec::new());
    for input in inputs {
        match input.path().filter(|path| path.is_dir()) {
            Some(folder) => {
                let (found, remark) = files_in(folder, usize::MAX)?;
                files.extend(found.into_iter().map(|file| (Input::Path(file), Some(folder))));
                remarks.extend(remark);
            }
            None => files.push((input.clone(), None)),
        }
    }
    if files.is_empty() {
        misuse!("there is no table to read; name one");
    }
    let sizes = files.iter().filter_map(|(input, _)| Some(input.path()?.metadata().ok()?.len()));
    monitor.begin("reading", sizes.sum());
    let table = |input: &Input, folder: Option<&Path>| {
        monitor.check()?;
        let mut source = Source::open(input, options, HeaderKind::Named)?;
        let (wants, chosen) = choose(&mut source);
        let mut table = source.read(wants, monitor)?;
        // A partitioned data set keeps keys in its folders' names, as in as_of=2024-01-06.
        for part in
            folder.and_then(|folder| input.path()?.parent()?.strip_prefix(folder).ok()).into_iter().flatten()
        {
            if let Some((name, value)) = part.to_string_lossy().split_once('=') {
                let value = if value == "__HIVE_DEFAULT_PARTITION__" { "" } else { value };
                table.add_constant(name, &percent_encoding::percent_decode_str(value).decode_utf8_lossy());
            }
        }
        Ok((table, chosen))
    };
    let read = |(input, folder): (Input, Option<&Path>)| File { read: table(&input, folder), input };
    let files = if files.len() == 1 {
        files.into_iter().map(read).collect()
    } else {
        files.into_par_iter().map(read).collect()
    };
    monitor.check()?;
    Ok((files, remarks))
}
