//! The header and checksum around saved state, which are the same in every format.

use crate::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::hash::Hasher;
use std::io::{self, Read, Write};
use twox_hash::XxHash3_64;

pub(super) const MAGIC: &[u8; 8] = b"HEDGEROW";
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

/// The postcard encoding of `value`.
pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, Vec::new()).expect("state holds only types that postcard can write")
}

/// Reads what [`encode`] wrote.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| damaged())
}

/// Writes sections, each preceded by its length, between a header and a checksum.
pub(crate) fn write_sections<'a>(
    kind: Kind,
    sections: impl IntoIterator<Item = &'a [u8]>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut hasher = XxHash3_64::new();
    let mut put = |bytes: &[u8]| {
        hasher.write(bytes);
        out.write_all(bytes)
    };
    put(&[&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &[kind as u8]].concat())?;
    for section in sections {
        put(&(section.len() as u64).to_le_bytes())?;
        put(section)?;
    }
    out.write_all(&hasher.finish().to_le_bytes())
}

/// [`write_sections`] into memory.
pub(crate) fn seal<'a>(kind: Kind, sections: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_sections(kind, sections, &mut bytes).expect("a vector takes any bytes");
    bytes
}

/// A state whose checksum held. It is read a section at a time, so that a large one is in memory only once.
#[derive(Debug)]
pub struct Sections {
    /// What it holds.
    pub kind: Kind,
    format: u32,
    sections: Vec<Vec<u8>>,
}

impl Sections {
    /// Reads a state of `length` bytes.
    pub(crate) fn read(mut source: impl Read, length: u64) -> io::Result<Result<Self>> {
        let mut header = Vec::new();
        source.by_ref().take(HEADER as u64).read_to_end(&mut header)?;
        let (kind, format) = match Kind::with_version(&header) {
            Ok(found) => found,
            Err(error) => return Ok(Err(error)),
        };
        let (mut hasher, mut sections, mut word) = (XxHash3_64::new(), Vec::new(), [0; 8]);
        let mut left = length.checked_sub(HEADER as u64 + 8);
        hasher.write(&header);
        while left.is_some() {
            source.read_exact(&mut word)?;
            let size = u64::from_le_bytes(word);
            if left == Some(0) && size == hasher.finish() {
                return Ok(Ok(Self { kind, format, sections }));
            }
            left = left.and_then(|left| left.checked_sub(size)?.checked_sub(8));
            // With room to spare, a section can be rewritten where it is.
            let mut section = Vec::with_capacity(left.map_or(0, |_| size + size / 32) as usize);
            source.by_ref().take(left.map_or(0, |_| size)).read_to_end(&mut section)?;
            hasher.write(&word);
            hasher.write(&section);
            sections.push(section);
        }
        Ok(Err(damaged()))
    }

    /// Reads a state from memory.
    ///
    /// # Errors
    /// If the bytes are damaged, foreign or from a newer version.
    pub fn of(bytes: &[u8]) -> Result<Self> {
        Self::read(bytes, bytes.len() as u64).map_err(|_| damaged())?
    }

    /// The format and the sections, if the state is of this kind.
    pub(crate) fn expect(self, kind: Kind) -> Result<(u32, Vec<Vec<u8>>)> {
        if self.kind != kind {
            return Err(Error::State(format!(
                "the state is that of {}, not of {}; name another file",
                self.kind.describe(),
                kind.describe()
            )));
        }
        Ok((self.format, self.sections))
    }
}

/// Exactly so many sections.
pub(crate) fn exactly<const N: usize>(sections: Vec<Vec<u8>>) -> Result<[Vec<u8>; N]> {
    sections.try_into().map_err(|_| damaged())
}
