//! Reads a state of any format as the current one.

use super::envelope::{Kind, decode, encode, unseal};
use super::{migrate, v1, v2};
use crate::Result;

/// The combiner, the logs, and the latest run's fingerprint followed by the combiner as it was before that run.
pub(crate) fn read_combiner(bytes: &[u8]) -> Result<(v2::Combiner<'static>, Vec<v2::Log>, Vec<u8>)> {
    let (format, [combiner, logs, rewind]) = unseal(Kind::Combine, bytes)?;
    if format > 1 {
        return Ok((decode(combiner)?, decode(logs)?, rewind.into()));
    }
    let combiner: v1::Combiner = decode(combiner)?;
    // Under a new recipe, undoing and repeating the latest run would change forecasts that were already issued.
    let same_recipe = !matches!(combiner.settings.rule, v1::Rule::Auto) && !combiner.settings.pool;
    let rewind = match rewind.split_first_chunk::<8>().filter(|_| same_recipe) {
        Some((fingerprint, before)) => encode(&migrate::combiner(decode(before)?)?, fingerprint.into()),
        None => Vec::new(),
    };
    Ok((migrate::combiner(combiner)?, migrate::logs(decode(logs)?), rewind))
}

pub(crate) fn read_hedge(bytes: &[u8]) -> Result<(v2::Hedge<'static>, v2::Progress<'static>)> {
    let (format, [hedge, progress]) = unseal(Kind::Hedge, bytes)?;
    if format > 1 {
        return Ok((decode(hedge)?, decode(progress)?));
    }
    let progress = if progress.is_empty() { Default::default() } else { decode(progress)? };
    Ok((migrate::hedge(decode(hedge)?), migrate::progress(progress)))
}

pub(crate) fn read_bandit(bytes: &[u8]) -> Result<v2::Bandit<'static>> {
    let (format, [bandit]) = unseal(Kind::Bandit, bytes)?;
    if format > 1 { decode(bandit) } else { decode(bandit).map(migrate::bandit) }
}
