//! Files that are replaced whole or not at all.

use crate::{Error, Monitor, Result};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

fn file_error(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |source| Error::File { path: path.to_owned(), source }
}

/// Reads a state file with `parse`, naming the file in any error.
///
/// # Errors
/// If the file cannot be read or parsed.
pub fn load<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    parse(&fs::read(path).map_err(file_error(path))?)
        .map_err(|error| Error::State(format!("{}: {error}", path.display())))
}

/// The file that a path stands for, whether or not it exists yet.
fn resolve(path: &Path) -> Result<PathBuf> {
    let unborn = |_| {
        std::path::absolute(path.with_file_name(
            fs::read_link(path).unwrap_or_else(|_| path.file_name().unwrap_or_default().into()),
        ))
    };
    fs::canonicalize(path).or_else(unborn).map_err(file_error(path))
}

/// What the names of a file's drafts begin with.
fn draft_prefix(target: &Path) -> String {
    format!(".{:.100}.hedgerow-", target.file_name().unwrap_or_default().to_string_lossy())
}

/// The sole right to replace a state file. The system releases it if the process dies.
#[derive(Debug)]
pub struct Lock {
    target: PathBuf,
    _file: File,
}

impl Lock {
    /// Waits for the lock, which is held on a file beside the state, named with `.lock` added.
    ///
    /// # Errors
    /// If that file cannot be made, or the monitor asks to stop.
    pub fn acquire(path: &Path, monitor: &Monitor) -> Result<Self> {
        let target = resolve(path)?;
        let name = target.with_added_extension("lock");
        // Reading is enough for a lock, and another user may own the file.
        let file = File::open(&name).or_else(|_| File::options().append(true).create(true).open(&name));
        let file = file.map_err(file_error(path))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { target, _file: file }),
                Err(fs::TryLockError::Error(error)) => return Err(file_error(&name)(error)),
                Err(fs::TryLockError::WouldBlock) => {
                    monitor.begin("waiting for another run on this state", 0)
                }
            }
            monitor.check()?;
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }

    /// Writes the new state beside the old one, and removes any drafts that a killed run left.
    ///
    /// # Errors
    /// If it cannot be written. The old state is then untouched.
    pub fn draft(&self, bytes: &[u8]) -> Result<Draft> {
        let prefix = draft_prefix(&self.target);
        for entry in
            self.target.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten()
        {
            if entry.file_name().to_string_lossy().starts_with(&prefix) {
                let _ = fs::remove_file(entry.path());
            }
        }
        let mut draft = Draft::new(&self.target)?;
        draft.file().write_all(bytes).map_err(file_error(&self.target))?;
        Ok(draft)
    }
}

/// Replaces a state file with `bytes`: atomically, durably and under its lock.
///
/// # Errors
/// If the file cannot be written. The old one is then untouched.
pub(crate) fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    Lock::acquire(path, &Monitor::default())?.draft(bytes)?.commit(true)
}

/// A file that takes its name only once it is complete. Dropping it leaves any old file as it was.
#[derive(Debug)]
pub struct Draft {
    path: PathBuf,
    file: tempfile::NamedTempFile,
}

impl Draft {
    /// Starts a file beside `path`, with the permissions of the file there, if any. A symbolic link is followed.
    ///
    /// # Errors
    /// If the folder cannot be written to.
    pub fn new(path: &Path) -> Result<Self> {
        let target = resolve(path)?;
        let old = fs::metadata(&target).ok();
        let mut builder = tempfile::Builder::new();
        // A new file gets the usual permissions; a replacement stays private until it has the old file's.
        #[cfg(unix)]
        if old.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let folder = target.parent().unwrap_or(&target);
        let prefix = draft_prefix(&target);
        let file = builder.prefix(&prefix).suffix(".tmp").tempfile_in(folder);
        let file = file.map_err(|error| file_error(path)(error.kind().into()))?;
        if let Some(old) = old {
            // Only root may give a file away, and for anyone else the owner is already right.
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                let _ = fchown(&file, Some(old.uid()), Some(old.gid()))
                    .or_else(|_| fchown(&file, None, Some(old.gid())));
            }
            file.as_file().set_permissions(old.permissions()).map_err(file_error(path))?;
        }
        Ok(Self { path: target, file })
    }

    /// The file to write to.
    pub fn file(&mut self) -> &mut File {
        self.file.as_file_mut()
    }

    /// Gives the file its name. If `durable`, it has reached the disk on return.
    ///
    /// # Errors
    /// If the file cannot be flushed or renamed.
    pub fn commit(self, durable: bool) -> Result<()> {
        let fail = file_error(&self.path);
        if durable {
            self.file.as_file().sync_all().map_err(&fail)?;
        }
        self.file.persist(&self.path).map_err(|error| fail(error.error))?;
        #[cfg(unix)]
        if let Some(folder) = self.path.parent().filter(|_| durable) {
            File::open(folder).and_then(|folder| folder.sync_all()).map_err(&fail)?;
        }
        Ok(())
    }
}
