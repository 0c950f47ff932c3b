//! Where a forecast hub keeps its files.

use crate::table::{HeaderKind, Input, ReadOptions, Source};
use crate::text::folded;
use std::path::{Path, PathBuf};

/// A hub's `model-output` folder, if `folder` is the hub.
pub(crate) fn model_output(folder: &Path) -> PathBuf {
    Some(folder.join("model-output")).filter(|inner| inner.is_dir()).unwrap_or_else(|| folder.into())
}

/// The target data beside a hub's `model-output` folder, or in `folder` if that is `target-data`.
pub(crate) fn target_data(folder: &Path, classes: bool) -> Option<PathBuf> {
    let beside = std::path::absolute(model_output(folder)).ok()?.with_file_name("target-data");
    let folder = if folder.ends_with("target-data") { folder } else { &beside };
    let find = |stem| {
        [".csv", ".parquet", ""]
            .iter()
            .map(|ending| folder.join(format!("{stem}{ending}")))
            .find(|path| path.exists())
    };
    // A time series says what was known when, but one that names no target may be only the signal behind them.
    // Classes are only in the oracle output.
    let names_targets = |path: &PathBuf| {
        let source = Source::open(&Input::Path(path.clone()), &ReadOptions::default(), HeaderKind::Named);
        source.map_or(true, |source| source.heading.names.iter().any(|name| folded(name) == "target"))
    };
    find("time-series")
        .filter(|path| !classes && names_targets(path))
        .or_else(|| find("oracle-output"))
        .or_else(|| find("time-series"))
}
