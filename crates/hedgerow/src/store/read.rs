//! Reads a hedge or a bandit of any format as the current one.

use super::envelope::{Kind, Sections, decode, exactly};
use super::{migrate, v2};
use crate::Result;

pub(crate) fn read_hedge(state: Sections) -> Result<(v2::Hedge<'static>, v2::Progress<'static>)> {
    let (format, sections) = state.expect(Kind::Hedge)?;
    let [hedge, progress] = &exactly(sections)?;
    if format > 1 {
        return Ok((decode(hedge)?, decode(progress)?));
    }
    let progress = if progress.is_empty() { Default::default() } else { decode(progress)? };
    Ok((migrate::hedge(decode(hedge)?), migrate::progress(progress)))
}

pub(crate) fn read_bandit(state: Sections) -> Result<v2::Bandit<'static>> {
    let (format, sections) = state.expect(Kind::Bandit)?;
    let [bandit] = &exactly(sections)?;
    if format > 1 { decode(bandit) } else { decode(bandit).map(migrate::bandit) }
}
