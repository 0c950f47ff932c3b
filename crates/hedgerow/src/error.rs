//! What can go wrong, and what to do about it.

/// An error whose message says what to do next.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range, or does not go with another.
    #[error("{0}")]
    Setting(String),
    /// The data cannot be used as it is.
    #[error("{0}")]
    Input(String),
    /// A forecast is infinite or beyond [`LARGEST_VALUE`].
    #[error(
        "forecast {value:e} (row {row}, expert {expert}, counted from 0) is beyond ±1e60; use NaN for a missing one"
    )]
    Forecast {
        /// The row of the forecast matrix.
        row: usize,
        /// The expert's number.
        expert: usize,
        /// What was found there.
        value: f64,
    },
    /// Saved state cannot be read by this version.
    #[error("{0}")]
    State(String),
    /// A file could not be read or written.
    #[error("{path}: {source}")]
    File {
        /// The file.
        path: std::path::PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// The caller asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// The result of anything here that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// The largest magnitude of a forecast, outcome or loss. Rules sum fourth powers, which must stay finite.
pub const LARGEST_VALUE: f64 = 1e60;
