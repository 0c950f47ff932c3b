//! Files that are replaced whole or not at all.

use super::envelope::{MAGIC, Sections};
use crate::{Error, Monitor, Result};
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What stands between a file's name and the random end of its draft's.
const DRAFT_MARK: &str = ".hedgerow-";
/// A draft of another file is left alone for this long, since locks may not reach across machines.
const DRAFT_GRACE: Duration = Duration::from_secs(3600);

fn file_error(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |source| Error::File { path: path.to_owned(), source }
}

/// Reads a state file with `parse`, naming the file in any error.
///
/// # Errors
/// If the file cannot be read or parsed.
pub fn load<T>(path: &Path, parse: impl FnOnce(Sections) -> Result<T>) -> Result<T> {
    let read = |file: File| Sections::read(BufReader::with_capacity(1 << 16, &file), file.metadata()?.len());
    let sections = File::open(path).and_then(read).map_err(file_error(path))?;
    sections.and_then(parse).map_err(|error| Error::State(format!("{}: {error}", path.display())))
}

/// Whether a file begins as a state does.
pub fn is_state(path: &Path) -> bool {
    let mut start = [0; MAGIC.len() + 4];
    // The format's number has zeros, which a table that happens to begin with the same word has not.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start.starts_with(MAGIC)
        && start.ends_with(&[0])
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
    format!(".{:.100}{DRAFT_MARK}", target.file_name().unwrap_or_default().to_string_lossy())
}

/// NFS gives an exclusive lock only on a file that is open for writing (flock(2)), and Windows none on one that is open
/// only for appending (LockFileEx). Another user's file may only be read, which a local disk accepts.
fn open_to_lock(path: &Path, create: bool) -> io::Result<File> {
    let file = File::options().read(true).write(true).create(create).truncate(false).open(path);
    file.or_else(|error| File::open(path).map_err(|_| error))
}

fn remove_abandoned_drafts(folder: &Path, own_prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_draft = name.starts_with('.') && name.contains(DRAFT_MARK) && name.ends_with(".tmp");
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if is_draft
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && (name.starts_with(own_prefix) || age() > Some(DRAFT_GRACE))
            && open_to_lock(&entry.path(), false).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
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
        let file = open_to_lock(&name, true).map_err(file_error(path))?;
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

    /// Writes the new state beside the old one.
    ///
    /// # Errors
    /// If it cannot be written. The old state is then untouched.
    pub fn draft(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Draft> {
        let mut draft = Draft::new(&self.target)?;
        let mut out = BufWriter::with_capacity(1 << 18, draft.file());
        write(&mut out).and_then(|()| out.flush()).map_err(file_error(&self.target))?;
        drop(out);
        Ok(draft)
    }

    /// Removes the state.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn remove(&self) -> Result<()> {
        fs::remove_file(&self.target).map_err(file_error(&self.target))
    }
}

/// Replaces a state file with `bytes`: atomically, durably and under its lock.
///
/// # Errors
/// If the file cannot be written. The old one is then untouched.
pub(crate) fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    Lock::acquire(path, &Monitor::default())?.draft(|out| out.write_all(bytes))?.commit(true)
}

/// A file that takes its name only once it is complete. Dropping it leaves any old file as it was.
#[derive(Debug)]
pub struct Draft {
    path: PathBuf,
    file: tempfile::NamedTempFile,
}

impl Draft {
    /// Starts a file beside `path`, with the permissions of the file there, if any. A symbolic link is followed.
    /// Drafts that killed runs left in the folder are removed.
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
        remove_abandoned_drafts(folder, &prefix);
        let file = builder.prefix(&prefix).suffix(".tmp").tempfile_in(folder);
        let file = file.map_err(|error| file_error(path)(error.kind().into()))?;
        // The lock shows that the draft is in use. A file system that has none can still be written to.
        let _ = file.as_file().try_lock();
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
