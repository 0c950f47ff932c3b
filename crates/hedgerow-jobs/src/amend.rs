//! `hedgerow undo` and `hedgerow retire`: changes to a state that bring no table.

use crate::error::{misuse, refuse};
use crate::inspect::{Inspection, find_series};
use crate::job::StateFile;
use crate::names::shown;
use crate::text::{counted, inert, listed};
use crate::{Error, Result};
use hedgerow::Monitor;
use hedgerow::allocate::{Bandit, Hedge, Progress};
use hedgerow::combine::state::CombinerState;
use hedgerow::store::{Kind, Sections};
use serde::Serialize;
use std::fmt;
use std::path::Path;

/// What `undo` did.
#[derive(Clone, Debug, Serialize)]
pub struct Undone {
    /// Whether the run was the state's first, so that the file is gone.
    pub removed: bool,
}

/// What `retire` did.
#[derive(Clone, Debug, Serialize)]
pub struct Retired {
    /// The series that are gone.
    pub retired: Vec<String>,
    /// How many are left.
    pub series: usize,
    #[serde(skip)]
    noun: &'static str,
}

fn open<T>(
    path: &Path,
    monitor: &Monitor,
    read: impl FnOnce(Sections) -> hedgerow::Result<T>,
) -> Result<(StateFile, T)> {
    let missing = || Error::file(path.display(), &std::io::ErrorKind::NotFound.into());
    if !path.exists() {
        return Err(missing());
    }
    let (file, state) = StateFile::open(path, monitor, read)?;
    Ok((file, state.ok_or_else(missing)?))
}

/// Puts a state back as it was before its latest run.
pub fn undo(path: &Path, monitor: &Monitor) -> Result<Undone> {
    enum Before {
        Combine(Box<CombinerState>),
        Bytes(Vec<u8>),
        Nothing,
    }
    let (file, before) = open(path, monitor, |state| match state.kind {
        Kind::Combine => CombinerState::read(state, &Default::default()).map(|mut state| {
            state.undo().then(|| {
                if state.labels().is_empty() && state.series().len() == 0 {
                    Before::Nothing
                } else {
                    Before::Combine(state.into())
                }
            })
        }),
        Kind::Hedge => Hedge::read_with(state)?
            .1
            .rewind
            .map(|(_, bytes)| {
                Ok(if Hedge::from_bytes(&bytes)?.record().rounds == 0 {
                    Before::Nothing
                } else {
                    Before::Bytes(bytes)
                })
            })
            .transpose(),
        Kind::Bandit => Ok(None),
    })?;
    match &before {
        Some(Before::Combine(state)) => file.replace(|out| state.write(out))?,
        Some(Before::Bytes(bytes)) => file.replace(|out| out.write_all(bytes))?,
        Some(Before::Nothing) => file.remove()?,
        None => refuse!(
            "{}: there is no run to take back, since only the latest can be, and only once; replay the table into a new state file",
            inert(&path.to_string_lossy())
        ),
    }
    Ok(Undone { removed: matches!(before, Some(Before::Nothing)) })
}

/// Drops the series, actions or arms that are named and, if asked, those that have gone quiet.
pub fn retire(path: &Path, names: &[String], quiet: bool, monitor: &Monitor) -> Result<Retired> {
    if names.is_empty() && !quiet {
        misuse!(
            "name the series to retire, or pass --all-quiet for those that `hedgerow inspect` lists as quiet"
        );
    }
    let (file, sections) = open(path, monitor, Ok)?;
    let (bytes, left, noun) = match sections.kind {
        Kind::Combine => {
            return retire_series(&file, CombinerState::read(sections, &Default::default())?, names, quiet);
        }
        _ if quiet => misuse!("only a combiner's series go quiet; leave out --all-quiet"),
        Kind::Hedge => {
            let (mut hedge, progress) = Hedge::read_with(sections)?;
            names.iter().try_for_each(|name| hedge.retire(name))?;
            (hedge.to_bytes_with(&Progress { rewind: None, ..progress }), hedge.actions().len(), "action")
        }
        Kind::Bandit => {
            let mut bandit = Bandit::read(sections)?;
            names.iter().try_for_each(|name| bandit.retire(name))?;
            (bandit.to_bytes(), bandit.active().count(), "arm")
        }
    };
    file.replace(|out| out.write_all(&bytes))?;
    Ok(Retired { retired: names.into(), series: left, noun })
}

fn retire_series(
    file: &StateFile,
    mut state: CombinerState,
    names: &[String],
    quiet: bool,
) -> Result<Retired> {
    let mut chosen: foldhash::HashSet<String> = find_series(&state, names)?.into_iter().collect();
    if quiet {
        chosen.extend(Inspection::of(&mut state, None, false)?.quiet_series.into_iter().map(|own| own.key));
    }
    let retired = state.series().filter(|name| chosen.contains(*name)).map(shown).collect();
    if !chosen.is_empty() {
        state.retire(|name| chosen.contains(name))?;
        crate::combine::note_retired(&mut state, chosen.into_iter());
        file.replace(|out| state.write(out))?;
    }
    Ok(Retired { retired, series: state.series().len(), noun: "series" })
}

impl fmt::Display for Undone {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let result = if self.removed {
            "It was the first, so the state file is gone"
        } else {
            "The state is as it was before"
        };
        writeln!(out, "The latest run is undone. {result}. Its outputs were left alone.")
    }
}

impl fmt::Display for Retired {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names =
            if self.retired.is_empty() { String::new() } else { format!(" ({})", listed(&self.retired)) };
        writeln!(
            out,
            "Retired {}{names}; the state keeps {}.",
            counted(self.retired.len(), self.noun),
            counted(self.series, self.noun)
        )
    }
}

impl crate::Summary for Undone {}
impl crate::Summary for Retired {}
