//! The header and checksum around saved state, which are the same in every format.

use crate::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::XxHash3_64;

const MAGIC: &[u8; 8] = b"HEDGEROW";
/// The newest format that this version reads, and the one that it writes.
const FORMAT_VERSION: u32 = 2;

/// What a state file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A combiner of forecasts.
    Combine = 1,
    /// An allocator over actions.
    Hedge = 2,
    /// A bandit.
    Bandit = 3,
}

impl Kind {
    fn describe(self) -> &'static str {
        match self {
            Self::Combine => "a forecast combiner",
            Self::Hedge => "a hedge over actions",
            Self::Bandit => "a bandit",
        }
    }

    /// The kind of state in `bytes`.
    ///
    /// # Errors
    /// If they are not state, or come from a newer version.
    pub fn of(bytes: &[u8]) -> Result<Self> {
        Ok(Self::with_version(bytes)?.0)
    }

    fn with_version(bytes: &[u8]) -> Result<(Self, u32)> {
        let Some(rest) = bytes.strip_prefix(MAGIC) else {
            return Err(if MAGIC.starts_with(bytes) {
                damaged()
            } else {
                Error::State("this is not a hedgerow state file; name another file".into())
            });
        };
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let version = u32::from_le_bytes(*version);
        if version > FORMAT_VERSION {
            return Err(Error::State(format!(
                "the state has format {version}, which is newer than this hedgerow's {FORMAT_VERSION}; upgrade hedgerow"
            )));
        }
        [Self::Combine, Self::Hedge, Self::Bandit]
            .into_iter()
            .find(|&kind| rest.first() == Some(&(kind as u8)))
            .filter(|_| version > 0)
            .map(|kind| (kind, version))
            .ok_or_else(damaged)
    }
}

const HEADER: usize = MAGIC.len() + 4 + 1;

pub(crate) fn damaged() -> Error {
    Error::State(
        "the state is truncated or damaged; restore it from a backup, or move it away to start afresh".into(),
    )
}

/// A saved rule, loss or tuning. The checksum held, so a name that is unknown comes from a later version.
pub(crate) fn named<T: std::str::FromStr>(name: &str) -> Result<T> {
    let unknown = |_| {
        Error::State(format!("the state uses {name:?}, which is newer than this hedgerow; upgrade hedgerow"))
    };
    name.parse().map_err(unknown)
}

/// Appends the postcard encoding of `value`.
pub(crate) fn encode(value: &impl Serialize, bytes: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, bytes).expect("state holds only types that postcard can write")
}

/// Reads what [`encode`] wrote.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| damaged())
}

/// Wraps sections, each preceded by its length, in a header and a checksum.
pub(crate) fn seal(kind: Kind, sections: &[&[u8]]) -> Vec<u8> {
    let mut bytes =
        Vec::with_capacity(HEADER + sections.iter().map(|section| section.len() + 8).sum::<usize>() + 8);
    bytes.extend_from_slice(MAGIC);
    bytes.extend_from_slice(&FORMAT_VERSION.to_le_bytes());
    bytes.push(kind as u8);
    for section in sections {
        bytes.extend_from_slice(&(section.len() as u64).to_le_bytes());
        bytes.extend_from_slice(section);
    }
    let checksum = XxHash3_64::oneshot(&bytes);
    bytes.extend_from_slice(&checksum.to_le_bytes());
    bytes
}

/// The format and the sections.
pub(super) fn unseal<const SECTIONS: usize>(kind: Kind, bytes: &[u8]) -> Result<(u32, [&[u8]; SECTIONS])> {
    let (found, version) = Kind::with_version(bytes)?;
    let (body, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
    if XxHash3_64::oneshot(body) != u64::from_le_bytes(*checksum) {
        return Err(damaged());
    }
    if found != kind {
        return Err(Error::State(format!(
            "the state is that of {}, not of {}; name another file",
            found.describe(),
            kind.describe()
        )));
    }
    let mut rest = body.get(HEADER..).ok_or_else(damaged)?;
    let mut sections = [rest; SECTIONS];
    for section in &mut sections {
        let (length, after) = rest.split_first_chunk().ok_or_else(damaged)?;
        (*section, rest) =
            after.split_at_checked(u64::from_le_bytes(*length) as usize).ok_or_else(damaged)?;
    }
    Ok((version, sections))
}
