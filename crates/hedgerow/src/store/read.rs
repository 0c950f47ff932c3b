//! Reads a hedge or a bandit of any format as the current one.

use super::envelope::{Kind, Sections, decode, exactly};
use super::{migrate, v2};
use crate::Result;

/// The last value says whether the actions have changed.
pub(crate) fn read_hedge(state: Sections) -> Result<(v2::Hedge<'static>, v2::Progress<'static>, bool)> {
    let (format, mut sections) = state.expect(Kind::Hedge)?;
    let has_changed = optional(&mut sections, 3)?;
    let [hedge, progress] = &exactly(sections)?;
    if format > 1 {
        return Ok((decode(hedge)?, decode(progress)?, has_changed));
    }
    let progress = if progress.is_empty() { Default::default() } else { decode(progress)? };
    Ok((migrate::hedge(decode(hedge)?), migrate::progress(progress), false))
}

pub(crate) fn read_bandit(state: Sections) -> Result<(v2::Bandit<'static>, v2::Arms)> {
    let (format, mut sections) = state.expect(Kind::Bandit)?;
    let arms = optional(&mut sections, 2)?;
    let [bandit] = &exactly(sections)?;
    Ok((if format > 1 { decode(bandit)? } else { migrate::bandit(decode(bandit)?) }, arms))
}

/// Takes off the last section, if there are so many.
fn optional<T: Default + serde::de::DeserializeOwned>(
    sections: &mut Vec<Vec<u8>>,
    count: usize,
) -> Result<T> {
    let is_there = sections.len() == count;
    sections.pop_if(|_| is_there).map_or_else(|| Ok(T::default()), |bytes| decode(&bytes))
}
