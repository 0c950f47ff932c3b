//! Between the state in memory and the state file.

use super::combiner_state::{CombinerState, Run, Stored};
use super::format_1;
use super::header::Header;
use super::layout::{Converter, layout};
use super::packed::{pack_pools, unpack_pools};
use super::record::{Below, Record, Tally};
use super::score::Score;
use super::series::Series;
use crate::store::{self, Kind, Sections, damaged, v2};
use crate::{Result, Settings};
use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

impl CombinerState {
    /// Writes the state in the current format.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let run = self.run.as_ref().map(|&Run { fingerprint, ref before, committed }| v2::Run {
            fingerprint,
            before: saved(before),
            committed,
        });
        let first = [
            store::encode(&saved(&self.header)),
            store::encode(&layout(self.settings())),
            store::encode(&run),
        ];
        let series = self
            .series
            .iter()
            .flat_map(|own| [own.name.as_bytes(), &own.committed, &own.changes, &own.before]);
        store::write_sections(Kind::Combine, first.iter().map(Vec::as_slice).chain(series), out)
    }

    /// [`Self::write`] into memory.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("a vector takes any bytes");
        bytes
    }

    /// Whether the run that has begun changed anything, its options included.
    #[doc(hidden)]
    pub fn is_changed(&self) -> bool {
        let options = |own: &Header| {
            (own.settings.clone(), own.window, own.clock, own.labels.clone(), own.experts.clone())
        };
        self.has_changes()
            || self.run.as_ref().is_none_or(|run| options(&run.before) != options(&self.header))
    }

    /// Writes a state file, atomically and durably.
    ///
    /// # Errors
    /// If the file cannot be written; an old one is then untouched.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        store::save(path.as_ref(), &self.to_bytes())
    }

    /// Reads a state file.
    ///
    /// # Errors
    /// If the file is missing, damaged, foreign or from a newer version, or needs a custom rule or loss.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, Settings::default())
    }

    /// The same, for a state that was made with a custom rule or loss. Only those are taken from `given`.
    ///
    /// # Errors
    /// As [`Self::load`].
    pub fn load_with(path: impl AsRef<Path>, given: impl Into<Settings>) -> Result<Self> {
        store::load(path.as_ref(), |state| Self::read(state, &given.into()))
    }

    /// Reads a state of any format, with the custom rule or loss of `given` if it has one.
    #[doc(hidden)]
    pub fn read(state: Sections, given: &Settings) -> Result<Self> {
        let (format, mut sections) = state.expect(Kind::Combine)?;
        if format == 1 {
            return format_1::read(store::exactly(sections)?);
        }
        let mut rest = sections.split_off(3.min(sections.len())).into_iter();
        let [header, saved_layout, run] = &store::exactly(sections)?;
        let (header, saved_layout): (_, v2::Layout) =
            (restored(store::decode(header)?, given)?, store::decode(saved_layout)?);
        let run = store::decode::<Option<v2::Run>>(run)?.map(|v2::Run { fingerprint, before, committed }| {
            restored(before, given).map(|before| Run { fingerprint, before, committed })
        });
        let mut series = Vec::with_capacity(rest.len() / 4);
        while let Some(name) = rest.next() {
            let (name, mut next) =
                (String::from_utf8(name).map_err(|_| damaged())?, || rest.next().ok_or_else(damaged));
            series.push(Stored { name, committed: next()?, changes: next()?, before: next()? });
        }
        if saved_layout != layout(&header.settings) {
            let converter = Converter::new(&saved_layout, &header.settings, header.experts.len())?;
            for bytes in series.iter_mut().flat_map(|own| [&mut own.committed, &mut own.before]) {
                let mut series = Series::unpack(bytes)?;
                converter.convert(&mut series.learners, series.tracks.iter().map(|log| log.level))?;
                series.pack(bytes);
            }
        }
        Ok(Self::of(header, series, run.transpose()?))
    }

    /// Reads what [`Self::to_bytes`] wrote.
    ///
    /// # Errors
    /// If the bytes are damaged, foreign or from a newer version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_with(bytes, Settings::default())
    }

    /// As [`Self::load_with`], from memory.
    ///
    /// # Errors
    /// As [`Self::from_bytes`].
    pub fn from_bytes_with(bytes: &[u8], given: impl Into<Settings>) -> Result<Self> {
        Self::read(Sections::of(bytes)?, &given.into())
    }
}

fn saved(header: &Header) -> v2::Header<'_> {
    let (settings, record) = (&header.settings, &header.record);
    let Settings { gradient, learning_rate, share, penalty, discount, classes, .. } = *settings;
    let tally = |tally: &Tally| {
        let below = tally.below.iter().map(|own| [own.level, own.forecasts, own.outcomes]);
        v2::Tally(tally.scores.map(|own| [own.rounds, own.combined, own.mean]), below.collect())
    };
    v2::Header {
        settings: v2::Settings {
            rule: Header::rule_name(settings),
            loss: settings.loss.to_string(),
            gradient,
            learning_rate,
            share,
            penalty,
            discount,
            prior: Cow::Borrowed(&settings.prior),
            pool: settings.pools(),
            levels: settings.levels.clone(),
            classes,
            horizon: settings.delay.horizon(),
        },
        window: header.window,
        clock: header.clock.map(Into::into),
        labels: Cow::Borrowed(&header.labels),
        experts: Cow::Borrowed(&header.experts),
        has_quantiles: header.has_quantiles,
        pools: pack_pools(&header.pools),
        ahead: pack_pools(&header.ahead),
        quiet_before: header.quiet_before,
        earlier: tally(&record.earlier),
        by_time: record.by_time.iter().map(|(&time, own)| (time, tally(own))).collect(),
        heard: Cow::Borrowed(&record.heard),
        origins: Cow::Borrowed(&record.origins),
    }
}

fn restored(saved: v2::Header, given: &Settings) -> Result<Header> {
    let tally = |v2::Tally(scores, below)| Tally {
        scores: scores.map(|[rounds, combined, mean]| Score { rounds, combined, mean }),
        below: below
            .into_iter()
            .map(|[level, forecasts, outcomes]| Below { level, forecasts, outcomes })
            .collect(),
    };
    let header = Header {
        settings: Header::settings_from(saved.settings, given)?,
        window: saved.window,
        clock: saved.clock.map(Into::into),
        labels: saved.labels.into_owned(),
        experts: saved.experts.into_owned(),
        has_quantiles: saved.has_quantiles,
        pools: unpack_pools(&saved.pools)?,
        ahead: unpack_pools(&saved.ahead)?,
        quiet_before: saved.quiet_before,
        record: Record {
            earlier: tally(saved.earlier),
            by_time: saved.by_time.into_iter().map(|(time, own)| (time, tally(own))).collect(),
            heard: saved.heard.into_owned(),
            origins: saved.origins.into_owned(),
        },
    };
    header.driver().map(|_| header).map_err(|_| damaged())
}
