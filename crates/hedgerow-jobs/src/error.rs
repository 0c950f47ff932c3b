//! Why a job did not finish.

/// An error whose message names the place and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The options do not make sense, whatever the data.
    #[error("{0}")]
    Usage(String),
    /// The data cannot be used.
    #[error("{0}")]
    Input(String),
    /// The system refused to read or write a file.
    #[error("{1}")]
    File(std::io::ErrorKind, String),
    /// The job was stopped, and has no partial answer.
    #[error("stopped before the end; no file was changed")]
    Interrupted,
    /// Whoever read standard output has gone.
    #[error("the output pipe was closed")]
    ClosedPipe,
}

/// The result of a job, or of a step in one.
pub type Result<T> = std::result::Result<T, Error>;

impl From<hedgerow::Error> for Error {
    fn from(error: hedgerow::Error) -> Self {
        match error {
            hedgerow::Error::Setting(message) => Self::Usage(message),
            hedgerow::Error::Interrupted => Self::Interrupted,
            hedgerow::Error::File { path, source } => Self::file(path.display(), &source),
            other => Self::Input(other.to_string()),
        }
    }
}

impl Error {
    /// What the system said about a file.
    pub fn file(name: impl std::fmt::Display, error: &std::io::Error) -> Self {
        use std::io::ErrorKind::*;
        let message = match error.kind() {
            BrokenPipe => return Self::ClosedPipe,
            NotFound => format!("{name}: no such file or folder; check the path"),
            StorageFull => format!("{name}: the disk is full; free some space and run again"),
            UnexpectedEof => format!("{name}: the file is cut short; fetch or save it again"),
            _ => format!("{name}: {error}"),
        };
        // Decoders report damage as an error of input and output too.
        let is_the_systems =
            error.raw_os_error().is_some() || matches!(error.kind(), NotFound | PermissionDenied);
        if is_the_systems { Self::File(error.kind(), message) } else { Self::Input(message) }
    }
}

/// Returns an [`Error::Input`].
macro_rules! refuse {
    ($($message:tt)+) => { return Err($crate::Error::Input(format!($($message)+))) };
}

/// Returns an [`Error::Usage`].
macro_rules! misuse {
    ($($message:tt)+) => { return Err($crate::Error::Usage(format!($($message)+))) };
}
pub(crate) use {misuse, refuse};
