//! Between the state in memory and the state file.

use super::combiner_state::{CombinerState, Series};
use super::saved_models::{
    ModelReader, kind_of, read_pools, saved_model, saved_pools, saved_series_model, series_parts,
};
use super::track::{Issued, Log, Score, TrackState};
use crate::combine::kernel::Engine;
use crate::combine::shared::{self, SharedState};
use crate::store::{self, Kind, damaged, v2};
use crate::{Delay, Result, Rule, Settings};
use std::borrow::Cow;

impl CombinerState {
    /// The state in the current format.
    pub fn to_bytes(&self) -> Vec<u8> {
        let log = |log: &Log| v2::Log {
            settled: log.settled,
            entries: log
                .entries
                .iter()
                .map(|entry| {
                    v2::Issued(entry.cutoff, entry.time, entry.combined, entry.outcome, entry.more.clone())
                })
                .collect(),
        };
        let logs = store::encode(&self.logs.iter().map(log).collect::<Vec<_>>(), Vec::new());
        store::seal(Kind::Combine, &[&store::encode(&self.saved(), Vec::new()), &logs, &self.rewind])
    }

    /// Reads a state of any format.
    ///
    /// # Errors
    /// If the bytes are damaged, foreign or from a newer version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (saved, logs, rewind) = store::read_combiner(bytes)?;
        let issued = |v2::Issued(cutoff, time, combined, outcome, more)| Issued {
            cutoff,
            time,
            combined,
            outcome,
            more,
        };
        let log = |log: v2::Log| Log {
            settled: log.settled,
            entries: log.entries.into_iter().map(issued).collect::<Vec<_>>().into(),
        };
        Self::restored(saved, logs.into_iter().map(log).collect(), rewind)
    }

    /// Starts a run whose input has this fingerprint. If the latest run had the same one, it is undone, so that
    /// repeating it gives the same forecasts and the same state however long its input. Returns whether it was.
    ///
    /// # Errors
    /// If the state is damaged. It must then be dropped.
    pub fn begin_run(&mut self, fingerprint: u64) -> Result<bool> {
        if let Some(before) = self.rewind.strip_prefix(&fingerprint.to_le_bytes()) {
            let before = store::decode(before)?;
            *self = Self::restored(before, std::mem::take(&mut self.logs), std::mem::take(&mut self.rewind))?;
            self.logs.truncate(self.series.iter().map(|series| series.tracks.len()).sum());
            self.logs.iter_mut().for_each(|log| log.entries.truncate(log.settled as usize));
            return Ok(true);
        }
        self.rewind = store::encode(&self.saved(), fingerprint.to_le_bytes().into());
        self.logs.iter_mut().for_each(|log| log.settle(self.window));
        Ok(false)
    }

    fn saved(&self) -> v2::Combiner<'_> {
        let Settings { gradient, learning_rate, share, penalty, discount, .. } = self.settings;
        let pool = self.settings.pools();
        let (rule, loss) = (self.settings.rule.to_string(), self.settings.loss.to_string());
        let (prior, horizon) = (Cow::Borrowed(&self.settings.prior), self.settings.delay.horizon());
        let series = self.series.iter().map(|series| v2::Series {
            name: Cow::Borrowed(&series.name),
            tracks: series.tracks.iter().map(saved_track).collect(),
            models: series.shared.models.iter().map(saved_series_model).collect(),
            pools: saved_pools(&series.shared.pools),
        });
        let (points, quantiles) = Engine::pair(&self.settings, 0).expect("the settings were checked");
        let mut parts = vec![points.kernel.parts()];
        parts.extend(
            quantiles.filter(|_| self.settings.rule == Rule::Auto).map(|engine| engine.kernel.parts()),
        );
        let models = || self.series.iter().flat_map(|series| &series.shared.models);
        let kinds =
            shared::Kind::ALL.into_iter().filter(|&kind| models().any(|model| model.key.kind == kind));
        v2::Combiner {
            settings: v2::Settings {
                rule,
                loss,
                gradient,
                learning_rate,
                share,
                penalty,
                discount,
                prior,
                pool,
                levels: self.settings.levels.clone(),
                classes: self.settings.classes,
                horizon,
            },
            parts,
            series_parts: kinds
                .filter_map(|kind| Some((kind as u8, series_parts(kind, &self.settings)?)))
                .collect(),
            window: self.window,
            clock: self.clock.map(Into::into),
            labels: Cow::Borrowed(&self.labels),
            experts: Cow::Borrowed(&self.experts),
            series: series.collect(),
            pools: saved_pools(&self.pools),
        }
    }

    /// Also checks that the parts fit together.
    fn restored(saved: v2::Combiner, logs: Vec<Log>, rewind: Vec<u8>) -> Result<Self> {
        let v2::Settings { gradient, learning_rate, share, penalty, discount, pool, .. } = saved.settings;
        let (rule, loss) = (store::named(&saved.settings.rule)?, store::named(&saved.settings.loss)?);
        let (prior, delay) =
            (saved.settings.prior.into_owned(), saved.settings.horizon.map_or(Delay::Cutoff, Delay::Horizon));
        let (pool, no_pool) = (pool && rule != Rule::Auto, !pool && rule == Rule::Auto);
        let settings = Settings {
            rule,
            loss,
            gradient,
            learning_rate,
            share,
            penalty,
            discount,
            prior,
            pool,
            no_pool,
            levels: saved.settings.levels,
            classes: saved.settings.classes,
            delay,
        };
        let experts = saved.experts.len();
        let (points, quantiles) = Engine::pair(&settings, experts).map_err(|_| damaged())?;
        let reader = |(engine, parts): (Engine, Option<&[v2::Parts; 2]>)| {
            ModelReader::new(
                parts.ok_or_else(damaged)?.clone(),
                engine.kernel.parts(),
                experts,
                engine.own_slots,
            )
        };
        let readers = [points].into_iter().chain(quantiles).zip([saved.parts.first(), saved.parts.last()]);
        let readers: Vec<_> = readers.map(reader).collect::<Result<_>>()?;
        let series_reader = |(kind, parts)| {
            let current = series_parts(kind_of(kind)?, &settings).ok_or_else(damaged)?;
            Ok((kind, ModelReader::new(parts, current, experts, true)?))
        };
        let series_readers: Vec<_> =
            saved.series_parts.into_iter().map(series_reader).collect::<Result<_>>()?;
        let track = |track: v2::Track| {
            let v2::Track { horizon, level, last, expired, score: [rounds, combined, mean], log, .. } = track;
            let (model, blanks) = (
                readers[usize::from(level.is_some()).min(readers.len() - 1)].read(track.model)?,
                track.blanks.into_owned(),
            );
            let score = Score { rounds, combined, mean };
            ((log as usize) < logs.len())
                .then_some(TrackState { horizon, level, model, last, expired, blanks, score, log })
                .ok_or_else(damaged)
        };
        let series = |series: v2::Series| {
            let tracks = series.tracks.into_iter().map(track).collect::<Result<_>>()?;
            let models = series
                .models
                .into_iter()
                .map(|model| {
                    series_readers
                        .iter()
                        .find(|reader| reader.0 == model.kind)
                        .ok_or_else(damaged)?
                        .1
                        .read_series(model)
                })
                .collect::<Result<_>>()?;
            let shared = SharedState { models, pools: read_pools(series.pools, experts)? };
            Ok(Series { name: series.name.into_owned(), tracks, shared })
        };
        let series: Vec<_> = saved.series.into_iter().map(series).collect::<Result<_>>()?;
        Ok(Self {
            settings,
            window: saved.window,
            clock: saved.clock.map(Into::into),
            labels: saved.labels.into_owned(),
            experts: saved.experts.into_owned(),
            series_numbers: series.iter().map(|series| series.name.clone()).zip(0..).collect(),
            series,
            pools: read_pools(saved.pools, experts)?,
            logs,
            rewind,
        })
    }
}

fn saved_track(track: &TrackState) -> v2::Track<'_> {
    let &TrackState { horizon, level, last, expired, score: Score { rounds, combined, mean }, log, .. } =
        track;
    let (model, blanks) = (saved_model(&track.model), Cow::Borrowed(&*track.blanks));
    v2::Track { horizon, level, model, last, expired, blanks, score: [rounds, combined, mean], log }
}
