//! Files that a job writes. Each takes its name only when it is whole.

use crate::error::{misuse, refuse};
use crate::text::inert;
use crate::{Error, Result};
use hedgerow::store::{Draft, is_state};
use std::io::{self, Write};
use std::path::Path;

/// Refuses outputs that would replace an input or each other.
pub(crate) fn check_outputs<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: &[(&str, Option<&Path>)],
) -> Result<()> {
    let resolved = |path: &Path| {
        let in_folder =
            || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.into())
    };
    let inputs: Vec<_> = inputs
        .into_iter()
        .map(|path| if path == "-" { "/dev/stdin".as_ref() } else { path })
        .map(resolved)
        .collect();
    let mut taken: Vec<(&str, std::path::PathBuf)> = Vec::new();
    for (option, path) in outputs.iter().filter_map(|&(option, path)| Some((option, path?))) {
        let (target, shown) =
            (if path == "-" { path.into() } else { resolved(path) }, inert(&path.to_string_lossy()));
        if target.is_dir() {
            refuse!("{shown} is a folder; give {option} the name of a file");
        }
        if inputs
            .iter()
            .any(|input| *input == target && input.is_file() || input.is_dir() && target.starts_with(input))
        {
            refuse!("{option} {shown} would overwrite an input, or be read as one; choose another name");
        }
        if option != "--state" && is_state(&target) {
            refuse!("{option} {shown} would overwrite a state; choose another name");
        }
        if let Some((other, _)) =
            taken.iter().find(|(_, other)| *other == target && target != Path::new("/dev/null"))
        {
            misuse!("{other} and {option} both name {shown}; give each its own file");
        }
        if path.extension().is_some_and(|extension| {
            extension.eq_ignore_ascii_case("xlsx") || extension.eq_ignore_ascii_case("xls")
        }) {
            misuse!(
                "{option} cannot write Excel files; end the name in .csv, which Excel opens, or in .parquet"
            );
        }
        taken.push((option, target));
    }
    Ok(())
}

/// An output that has been written, and takes its name on [`Output::commit`].
#[must_use]
pub(crate) struct Output(Option<Draft>);

impl Output {
    pub fn write(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<Self> {
        // A device or a pipe cannot be replaced, only written to.
        let special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
        let mut draft = (path != "-" && !special).then(|| Draft::new(path)).transpose()?;
        let written = match &mut draft {
            Some(draft) => write(draft.file()),
            None if special => {
                std::fs::File::options().write(true).open(path).and_then(|mut file| write(&mut file))
            }
            None => write(&mut io::stdout()).and_then(|()| io::stdout().flush()),
        };
        written.map_err(|error| match error.downcast::<hedgerow::Error>() {
            Ok(stopped) => stopped.into(),
            Err(error) => Error::file(inert(&path.to_string_lossy()), &error),
        })?;
        Ok(Self(draft))
    }

    /// If `durable`, the file is on the disk on return.
    pub fn commit(self, durable: bool) -> Result<()> {
        Ok(self.0.map_or(Ok(()), |draft| draft.commit(durable))?)
    }
}
