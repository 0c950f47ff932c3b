//! Issues new rounds, and looks up repeated ones.

use super::combiner_state::CombinerState;
use super::track::Issued;
use crate::combine::driver::Driver;
use crate::combine::replay::{Replay, Request};
use crate::combine::shared::Others;
use crate::panel::{Panel, Track};
use crate::{Delay, Result};

/// The result of [`CombinerState::advance`].
#[derive(Clone, Debug, Default)]
pub struct Advance {
    /// Repeated rounds have the forecast that they were given before, and no weights.
    pub replay: Replay,
    /// Rounds issued now.
    pub issued: usize,
    /// Rounds that were issued before and are still in the window.
    pub repeated: usize,
    /// Rounds from before the latest one that are not in the window. They get no forecast.
    pub too_old: usize,
    /// The first of those that lies within the window and so was never issued, with the time of the latest round.
    pub overtaken: Option<(usize, i64)>,
    /// The first repeated round that still waits for its outcome, and whose forecasts are not those that it had.
    pub changed: Option<usize>,
    /// Rounds that gave up waiting for their outcome.
    pub expired: usize,
}

impl CombinerState {
    /// Issues the rounds of `panel` that come after each track's latest, and looks up the others.
    /// `series` names the panel's series, whose tracks must be adjacent, and the panel needs times.
    ///
    /// # Errors
    /// As [`replay`](crate::combine::replay()). The state must then be dropped.
    pub fn advance(&mut self, panel: &Panel, series: &[String], request: Request) -> Result<Advance> {
        self.advance_with(&Driver::new(&self.settings, panel.experts)?, panel, series, request)
    }

    pub(in crate::combine) fn advance_with(
        &mut self,
        driver: &Driver,
        panel: &Panel,
        series: &[String],
        request: Request,
    ) -> Result<Advance> {
        let places: Vec<_> =
            panel.tracks.iter().map(|track| self.open(&series[track.series as usize], track)).collect();
        let (mut fresh, mut models) = (Vec::with_capacity(places.len()), Vec::with_capacity(places.len()));
        for (track, &(series, kept)) in panel.tracks.iter().zip(&places) {
            let kept = &mut self.series[series].tracks[kept];
            let mut rounds = track.rounds.clone();
            rounds.start +=
                rounds.clone().take_while(|&round| Some(panel.identity(round)) <= kept.last).count();
            // Rows at the end that no expert forecast may yet be filled in, so they are not issued.
            rounds.end -=
                rounds.clone().rev().take_while(|&round| panel.forecasts(round).all(f64::is_nan)).count();
            if let Delay::Horizon(horizon @ 2..) = self.settings.delay {
                kept.count_blanks(
                    &panel.times[rounds.clone()],
                    &panel.times[rounds.end..track.rounds.end],
                    horizon,
                );
            }
            fresh.push(Track { rounds, ..*track });
            models.push(std::mem::take(&mut kept.model));
        }
        let present = || places.chunk_by(|a, b| a.0 == b.0).map(|places| places[0].0);
        let mut shared: Vec<_> =
            present().map(|series| std::mem::take(&mut self.series[series].shared)).collect();
        let others = Others { pools: &mut self.pools, states: Some(&mut shared), exchange: None };
        let replay = driver.run(&Panel { tracks: &fresh, ..*panel }, Some(&mut models), others, request)?;
        for (series, mut shared) in present().zip(shared) {
            let (series, delay) = (&mut self.series[series], self.settings.delay);
            shared.forget(delay, |key| {
                let tracks =
                    series.tracks.iter().filter(|track| key.level.is_none() || track.level == key.level);
                tracks.map(|track| track.patience(delay, self.window)).sum()
            });
            series.shared = shared;
        }
        self.pools.prune(self.settings.delay, self.series.iter().map(|series| &series.shared.models[..]));

        let mut advance = Advance { replay, ..Advance::default() };
        let (window, width, ends) = (self.window, panel.experts.len() + 1, 2 * self.settings.levels.len());
        for (((track, fresh), model), (series, kept)) in
            panel.tracks.iter().zip(fresh).zip(models).zip(places)
        {
            let kept = &mut self.series[series].tracks[kept];
            let (log, fresh) = (&mut self.logs[kept.log as usize], fresh.rounds);
            kept.model = model;
            for round in (track.rounds.start..fresh.start).chain(fresh.end..track.rounds.end) {
                let found = log.entries.binary_search_by_key(&panel.identity(round), Issued::identity);
                advance.replay.combined[round] = found.map_or(f64::NAN, |at| log.entries[at].combined);
                advance
                    .replay
                    .weights
                    .get_mut(round * width..(round + 1) * width)
                    .unwrap_or_default()
                    .fill(f64::NAN);
                if let Some(more) = found
                    .ok()
                    .and_then(|at| log.entries[at].more.as_ref())
                    .filter(|more| more.1.len() == ends)
                {
                    advance.replay.bounds[round * ends..][..ends].copy_from_slice(&more.1);
                }
                advance.repeated += usize::from(found.is_ok());
                advance.too_old += usize::from(found.is_err() && round < fresh.start);
                let in_window = found.is_err_and(|at| at > 0 || log.entries.len() < window as usize)
                    && round < fresh.start;
                if let Some((_, latest, _)) =
                    kept.last.filter(|_| in_window && !panel.forecasts(round).all(f64::is_nan))
                {
                    advance.overtaken.get_or_insert((round, latest));
                }
                if advance.changed.is_none() && kept.has_other_forecasts(panel, round) {
                    advance.changed = Some(round);
                }
            }

            for round in fresh.clone() {
                let ((cutoff, time), combined, outcome) =
                    (panel.key(round), advance.replay.combined[round], panel.outcomes[round]);
                kept.score.add((&self.settings, track.level), combined, panel.forecasts(round), outcome, 1.0);
                kept.last = Some(panel.identity(round));
                if fresh.end - round <= window as usize {
                    let more = (!panel.events.is_empty() || ends > 0).then(|| {
                        (panel.event(round), advance.replay.bounds[round * ends..][..ends].into()).into()
                    });
                    log.entries.push_back(Issued { cutoff, time, combined, outcome, more });
                }
            }
            if self.rewind.is_empty() {
                log.settle(window);
            }
            advance.issued += fresh.len();
            advance.expired += kept.expire(self.settings.delay, window);
        }
        Ok(advance)
    }
}
