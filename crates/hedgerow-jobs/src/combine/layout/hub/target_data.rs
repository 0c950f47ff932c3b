//! Finds a hub's outcomes.

use crate::combine::schema::roles::Roles;
use crate::combine::schema::vocabulary::OBSERVATIONS;
use crate::table::{HeaderKind, Input, ReadOptions, Source, Table, files_in};
use crate::text::{folded, quoted};
use std::path::{Path, PathBuf};

fn names(path: &Path) -> Vec<String> {
    let first = if path.is_dir() {
        files_in(path, usize::MAX).ok().map(|mut found| found.0.remove(0))
    } else {
        Some(path.into())
    };
    let Some(first) = first else { return Vec::new() };
    let inner = first.strip_prefix(path).into_iter().flatten();
    let keys: Vec<_> = inner.filter_map(|part| Some(part.to_str()?.split_once('=')?.0.to_owned())).collect();
    let source = Source::open(&Input::Path(first), &ReadOptions::default(), HeaderKind::Named);
    source
        .map(|source| source.heading.names)
        .unwrap_or_default()
        .iter()
        .chain(&keys)
        .map(|name| folded(name))
        .collect()
}

/// The files of outcomes in a `target-data` folder.
pub(crate) fn target_data(folder: &Path, classes: bool) -> Vec<Input> {
    let find = |stem| {
        [".csv", ".parquet", ""]
            .iter()
            .map(|ending| folder.join(format!("{stem}{ending}")))
            .find(|path| path.exists())
    };
    let names_targets = |path: &PathBuf| names(path).iter().any(|name| name == "target");
    // A time series says what was known when, but one that names no target may be only the signal behind them.
    // Classes are only in the oracle output.
    let standard = find("time-series")
        .filter(|path| !classes && names_targets(path))
        .or_else(|| find("oracle-output"))
        .or_else(|| find("time-series"));
    let others = || {
        let mut files = files_in(folder, 0).map(|found| found.0).unwrap_or_default();
        let has_outcomes = |path: &PathBuf| names(path).iter().any(|name| OBSERVATIONS.contains(&&**name));
        for test in [&has_outcomes as &dyn Fn(&PathBuf) -> bool, &names_targets] {
            if files.iter().any(test) {
                files.retain(test);
            }
        }
        files
    };
    standard.map_or_else(others, |path| vec![path]).into_iter().map(Input::Path).collect()
}

/// The logarithm of the median of the values above 0.
fn magnitude(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.filter(|&value| value > 0.0).collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(values.select_nth_unstable_by(middle, f64::total_cmp).1.log10())
}

/// Where each target has a file of its own that does not name it, names the only target whose forecasts have its size.
pub(crate) fn name_targets(files: &mut [Table], forecasts: &Table, roles: &Roles) -> Option<()> {
    let (target, value) = (forecasts.find("target").ok()??, roles.long?.1);
    let groups = Some(forecasts.groups(target))
        .filter(|groups| groups.first_rows.len() == files.len() && files.len() > 1)?;
    let size = |group: u32| {
        let own = forecasts.entries().filter(|entry| groups.of_row[entry.keyed.0] == group);
        magnitude(own.map(|entry| entry.number(value)))
    };
    let sizes = (0..files.len() as u32).map(size).collect::<Option<Vec<_>>>()?;
    let own = |file: &Table| {
        let size = magnitude(file.values(file.find_any(&OBSERVATIONS).ok()??))
            .filter(|_| matches!(file.find("target"), Ok(None)))?;
        let mut near = (0..sizes.len()).filter(|&group| (sizes[group] - size).abs() < 1.5);
        near.next().filter(|_| near.next().is_none())
    };
    let chosen = files
        .iter()
        .map(own)
        .collect::<Option<Vec<_>>>()
        .filter(|all| (0..all.len()).all(|group| all.contains(&group)))?;
    for (file, group) in files.iter_mut().zip(chosen) {
        let name = forecasts.keys(target).get(groups.first_rows[group] as usize);
        file.add_constant("target", &name);
        file.remarks.push(format!(
            "{} names no target, and was taken as {} by the size of its values",
            file.name(),
            quoted(&name)
        ));
    }
    Some(())
}
