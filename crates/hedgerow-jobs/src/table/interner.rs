//! Builds a column of keys cell by cell.

use super::keys::Text;
use foldhash::HashMap;
use std::borrow::Cow;

/// Builds a [`Text`] from raw cells, looking each spelling up only once.
#[derive(Default)]
pub(super) struct Interner<'a> {
    pub text: Text,
    seen: HashMap<&'a [u8], u32>,
    previous: Option<(&'a [u8], u32)>,
}

impl<'a> Interner<'a> {
    /// Hashing is given up on a column whose first entries, this many, are all different.
    const TRIAL: usize = 100;

    #[inline]
    pub fn push<E>(
        &mut self,
        raw: &'a [u8],
        decode: impl FnOnce(&'a [u8]) -> Result<Cow<'a, str>, E>,
    ) -> Result<(), E> {
        let repeats =
            self.text.entries().len() < Self::TRIAL || self.text.entries().len() < self.text.codes.len();
        let known = self
            .previous
            .filter(|previous| previous.0.last() == raw.last() && previous.0 == raw)
            .map(|previous| previous.1);
        let code = match known.or_else(|| if repeats { self.seen.get(raw).copied() } else { None }) {
            Some(code) => code,
            None => {
                let code = self.text.add_entry(&decode(raw)?);
                if repeats {
                    self.seen.insert(raw, code);
                }
                code
            }
        };
        self.previous = Some((raw, code));
        self.text.codes.push(code);
        Ok(())
    }
}
