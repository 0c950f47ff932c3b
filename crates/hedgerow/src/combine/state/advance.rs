//! Takes a run's outcomes and rounds, and forecasts those that are new or corrected.

use super::combiner_state::{CombinerState, Stored, in_batches};
use super::compare::{Findings, Given, compare, count_unmatched};
use super::delivery::Delivery;
use super::header::Header;
use super::merge::merge;
use super::play::{Purpose, Rounds};
use super::series::{Issued, Series};
use crate::combine::driver::Driver;
use crate::combine::replay::{Note, Replay, Request, Screened};
use crate::combine::shared::{Evidence, Kind, Pools};
use crate::monitor::lock;
use crate::panel::{ABSENT, Panel, Track};
use crate::{Delay, Result};
use foldhash::HashMap;
use std::sync::{Mutex, PoisonError};

/// A run whose pools would hold more sums than this is taken in stretches of time.
const MOST_SUMS: usize = 1 << 21;

/// The result of [`CombinerState::advance`].
#[derive(Clone, Debug, Default)]
pub struct Advance {
    /// Repeated rounds have the forecast that they were given before, and no weights.
    pub replay: Replay,
    /// What became of the rounds and outcomes.
    pub found: Findings,
    /// A round that lies implausibly far ahead, and the origin before it. Nothing was done then.
    pub jump: Option<(usize, i64)>,
}

/// The series and origins at which forecasts were corrected, in order.
type Corrected = Vec<(usize, i64)>;

/// One stretch of a run.
struct Stretch<'a> {
    driver: &'a Driver,
    /// For each of the state's series, what the run brings.
    given: Vec<Option<Given<'a>>>,
    corrected: Corrected,
    /// Whether each series' latest rounds are forecast again.
    repeats_latest: bool,
    request: Request<'a>,
}

/// A series with a run's changes taken in.
struct Opened<'a> {
    stored: &'a mut Stored,
    given: Option<Given<'a>>,
    series: Series,
    changes: Series,
    /// For each track, how many rounds it had before, and the series' latest origin then.
    before: (Vec<usize>, i64),
}

impl CombinerState {
    /// Issues the rounds of `panel` that come after each track's latest, forecasts again those that were corrected, and
    /// looks up the others. The panel needs times that rise within each track. Its experts are matched by name, and
    /// weights come in the order of [`Self::experts`]. Unless the delivery `allows_jump`, check [`Advance::jump`].
    ///
    /// # Errors
    /// As [`replay`](crate::combine::replay()), or if the delivery does not fit the panel. The state must then be dropped.
    pub fn advance(&mut self, panel: &Panel, delivery: Delivery, request: Request) -> Result<Advance> {
        panel.check()?;
        delivery.check(panel, self.settings())?;
        self.admit(panel.experts.iter().map(String::as_str));
        let (experts, given): (_, HashMap<_, _>) =
            (self.experts().to_vec(), panel.experts.iter().zip(panel.columns).collect());
        let columns: Vec<_> =
            experts.iter().map(|name| given.get(name).map_or(ABSENT, |own| **own)).collect();
        self.run_panel(&Panel { experts: &experts, columns: &columns, ..*panel }, delivery, request)
    }

    /// The panel has the state's experts.
    fn run_panel(&mut self, panel: &Panel, delivery: Delivery, request: Request) -> Result<Advance> {
        let driver = &self.header.driver()?;
        driver.check(panel)?;
        if self.series.iter().any(|own| !own.changes.is_empty()) {
            self.close_run()?;
        }
        let origins = new_origins(panel, self.latest_origin());
        if let Some((origin, latest)) =
            self.header.record.jump(&origins, self.clock()).filter(|_| !delivery.allows_jump)
        {
            let round = panel.origins().iter().position(|&other| other == origin).unwrap_or(0);
            return Ok(Advance { jump: Some((round, latest)), ..Advance::default() });
        }
        self.header.record.add_origins(&origins);
        self.header.has_quantiles |= panel.tracks.iter().any(|track| track.level.is_some());
        let given = self.match_series(panel, delivery);

        let empty = |width: usize| vec![f64::NAN; panel.outcomes.len() * width];
        let (weights, bounds) =
            (if request.weights { panel.experts.len() + 1 } else { 0 }, 2 * self.settings().levels.len());
        let replay = Mutex::new(Replay {
            combined: empty(1),
            weights: empty(weights),
            bounds: empty(bounds),
            notes: Vec::new(),
        });
        let sums =
            if self.header.passes() > 0 { self.header.statistic(Kind::Errors.into()).size() } else { 1 };
        let ends = origins
            .chunks((MOST_SUMS / sums).max(1))
            .map(|origins| origins[origins.len() - 1])
            .rev()
            .skip(1)
            .rev();
        let (mut found, mut start) = (Findings::default(), i64::MIN);
        for end in ends.chain([i64::MAX]) {
            let given = given.iter().map(|own| {
                own.map(|own| Given {
                    origins: (start, end),
                    outcomes: if start == i64::MIN { own.outcomes } else { &[] },
                    ..own
                })
            });
            let given = given.collect();
            found.add(self.take(
                Stretch { driver, given, corrected: Vec::new(), repeats_latest: false, request },
                &replay,
            )?);
            let size = |bytes: fn(&Stored) -> usize| self.series.iter().map(bytes).sum::<usize>();
            if start > i64::MIN
                || end < i64::MAX
                || size(|own| own.changes.len()) > size(|own| own.committed.len())
            {
                self.keep_for_undo();
                self.commit(|_| false)?;
            }
            start = end;
        }
        self.renumber();
        found.expired = std::mem::take(&mut self.expired);
        let mut replay = replay.into_inner().unwrap_or_else(PoisonError::into_inner);
        replay.notes.sort_by_key(|note| note.track);
        Ok(Advance { replay, found, jump: None })
    }

    /// What the run brings for each series. Those that are new are added.
    fn match_series<'a>(&mut self, panel: &'a Panel, delivery: Delivery<'a>) -> Vec<Option<Given<'a>>> {
        let mut tracks = vec![&panel.tracks[..0]; delivery.series.len()];
        panel
            .tracks
            .chunk_by(|a, b| a.series == b.series)
            .for_each(|own| tracks[own[0].series as usize] = own);
        let mut given = vec![None; self.series.len()];
        for (at, (name, tracks)) in delivery.series.iter().zip(tracks).enumerate() {
            let number = self.numbers.get(name).copied().unwrap_or_else(|| {
                self.numbers.insert(name.clone(), self.series.len());
                self.series.push(Stored { name: name.clone(), ..Stored::default() });
                given.push(None);
                self.series.len() - 1
            });
            given[number] = Some(Given {
                name,
                panel,
                tracks,
                origins: (i64::MIN, i64::MAX),
                outcomes: delivery.outcomes.get(at).map_or(&[], Vec::as_slice),
                revises: !delivery.keeps_outcomes,
                notes_blanks: false,
                reissued: &[],
            });
        }
        given
    }

    /// Fills the pools, and then forecasts.
    fn take(&mut self, mut stretch: Stretch, replay: &Mutex<Replay>) -> Result<Findings> {
        let (header, pools) = (&self.header, Mutex::new(self.header.pools.clone()));
        let (mut ahead, mut pass) = (Pools::default(), 0);
        loop {
            let digests = header.digests(&ahead);
            let rounds = |number: usize| {
                stretch.given[number]
                    .iter()
                    .flat_map(|own| own.tracks)
                    .map(|track| track.rounds.len())
                    .sum::<usize>()
            };
            let batches = in_batches(
                &mut self.series,
                |number| rounds(number) * 8 * (header.experts.len() + 2),
                |first, batch| {
                    stretch.request.monitor.map_or(Ok(()), crate::Monitor::check)?;
                    let (found, corrected, evidence) =
                        stretch.play(header, (first, batch), (pass, digests.clone()), replay)?;
                    header.add_evidence(&mut lock(&pools), &evidence);
                    Ok((found, corrected))
                },
            )?;
            let (mut found, mut corrected) = (Findings::default(), Vec::new());
            for (own, origins) in batches {
                found.add(own);
                corrected.extend(origins);
            }
            // A run that only mends the one before it gets the forecasts that that one should have had.
            let repeats_latest = found.issued == 0
                && found.repeated + found.corrected > 0
                && found.revised.count + corrected.len() > 0;
            let is_informed = (&stretch.corrected, stretch.repeats_latest) == (&corrected, repeats_latest);
            (stretch.corrected, stretch.repeats_latest) = (corrected, repeats_latest);
            if pass < header.passes() {
                ahead = header.look_ahead(lock(&pools).clone());
                pass += 1;
            } else if is_informed {
                self.header.ahead = ahead;
                return Ok(found);
            } else {
                lock(replay).notes.clear();
            }
        }
    }
}

impl Stretch<'_> {
    /// One pass over a batch. The last one forecasts, and stores the changes.
    fn play(
        &self,
        header: &Header,
        (first, batch): (usize, &mut [Stored]),
        (pass, mut digests): (u8, Pools),
        replay: &Mutex<Replay>,
    ) -> Result<(Findings, Corrected, Vec<Evidence>)> {
        let (is_last, delay) = (pass == header.passes(), header.settings.delay);
        let (mut found, mut corrected, mut arrived, mut opened) =
            (Findings::default(), Vec::new(), Vec::new(), Vec::new());
        for (number, stored) in
            (first..).zip(batch).filter(|(number, _)| !is_last || self.given[*number].is_some())
        {
            let (mut series, mut changes, given) =
                (Series::unpack(&stored.committed)?, Series::default(), self.given[number]);
            let latest = series.latest(delay);
            if let Some(given) = given {
                let own = &self.corrected[self.corrected.partition_point(|own| own.0 < number)..];
                let own = own.iter().take_while(|own| own.0 == number).map(|own| own.1);
                let reissued: Vec<_> = own.chain(self.repeats_latest.then_some(latest)).collect();
                let origins;
                (changes, origins) =
                    compare(&mut series, header, Given { reissued: &reissued, ..given }, &mut found);
                corrected.extend(origins.into_iter().map(|origin| (number, origin)));
                if is_last {
                    count_unmatched(&series, header, given, &mut found);
                }
            }
            let before =
                (series.tracks.iter().take_while(|_| is_last).map(|log| log.rounds.len()).collect(), latest);
            arrived.extend(merge(&mut series, &changes, (header, self.driver))?);
            if !series.tracks.is_empty() {
                opened.push(Opened { stored, given, series, changes, before });
            }
        }
        let rounds = Rounds::open(header, opened.iter().map(|own| &own.series));
        let mut learners: Vec<_> = opened.iter_mut().map(|own| &mut own.series.learners).collect();
        let (purpose, request) = match is_last {
            true => (Purpose::Forecasts, self.request),
            false => (Purpose::Evidence(pass), Request { weights: false, monitor: None, ..self.request }),
        };
        let (played, mut evidence) =
            rounds.play((header, self.driver), &mut learners, (&mut digests, purpose), request)?;
        if is_last {
            let mut first_track = 0;
            let mut replay = lock(replay);
            for own in &mut opened {
                own.answer((first_track, &rounds.tracks[first_track..]), &played, delay, &mut replay);
                first_track += own.series.tracks.len();
            }
            drop(replay);
            opened.iter().for_each(|own| own.score_corrected(header, &mut found));
            opened.into_iter().for_each(|mut own| own.changes.pack(&mut own.stored.changes));
        } else if pass == 0 {
            evidence.extend(arrived);
        }
        Ok((found, corrected, evidence))
    }
}

impl Opened<'_> {
    /// A round that is corrected in the run that brings its outcome is scored by its new forecast, as it will be later.
    fn score_corrected(&self, header: &Header, found: &mut Findings) {
        let has_corrections = found.corrected > 0;
        for changed in self.changes.tracks.iter().take_while(|_| has_corrections) {
            let Ok(at) = self.series.find(changed.horizon, changed.level) else { continue };
            for new in changed.rounds.iter().filter(|new| !new.forecasts.is_empty()) {
                let log = &self.series.tracks[at];
                if let Some(place) = log.place(new.identity()).ok().filter(|&place| place < self.before.0[at])
                {
                    let (round, values) = if place < log.settled {
                        (&log.rounds[place], &self.series.values)
                    } else {
                        (new, &self.changes.values)
                    };
                    found.received.count(round, values, (&header.settings, log.level));
                }
            }
        }
    }

    /// Gives the rounds of the run their forecasts, in `replay` and in the changes. `tracks` begin with this series' in
    /// what was `played`, where they have the numbers from `first_track` on.
    fn answer(
        &mut self,
        (first_track, tracks): (usize, &[Track]),
        played: &Replay,
        delay: Delay,
        replay: &mut Replay,
    ) {
        let Some(given @ Given { panel, .. }) = self.given else { return };
        let (Series { tracks: logs, values, .. }, changes) = (&self.series, &mut self.changes);
        let [width, ends] =
            [&replay.weights, &replay.bounds].map(|own| own.len() / replay.combined.len().max(1));
        for track in given.tracks {
            let Ok(at) = self.series.find(track.horizon, track.level) else { continue };
            let (log, start) = (&logs[at], tracks[at].rounds.start);
            let changed = changes
                .find(track.horizon, track.level)
                .map_or(&mut [][..], |at| &mut changes.tracks[at].rounds);
            let (mut anew, mut place) =
                (changed.iter_mut().filter(|new| !new.forecasts.is_empty()).peekable(), 0);
            let notes = &played.notes[played.notes.partition_point(|note| note.track < first_track + at)..];
            let notes = &notes[..notes.partition_point(|note| note.track == first_track + at)];
            let mut forecast_now = Vec::new();
            for round in given.taken(track.rounds.clone()) {
                let identity = panel.identity(round);
                let is_next = log.rounds.get(place + 1).is_some_and(|next| next.identity() == identity);
                let Ok(found) = (if is_next { Ok(place + 1) } else { log.place(identity) }) else { continue };
                place = found;
                let (issued, values) = match anew.next_if(|new| new.identity() == identity) {
                    Some(new) if place >= log.settled => {
                        let own = start + place - log.settled;
                        new.take(played, own, &mut changes.values);
                        replay.weights[round * width..][..width]
                            .copy_from_slice(&played.weights[own * width..][..width]);
                        forecast_now.extend((!notes.is_empty()).then_some((own, round)));
                        (*new, &changes.values)
                    }
                    _ => (log.rounds[place], values),
                };
                replay.combined[round] = issued.combined;
                if issued.bounds.length as usize == ends {
                    replay.bounds[round * ends..][..ends].copy_from_slice(values.of(issued.bounds));
                }
            }
            // What the screen does to the open rounds is told only the first time.
            let number = panel.tracks.partition_point(|other| other.rounds.end < track.rounds.end);
            let (count, latest) = (self.before.0[at], self.before.1);
            for note in notes {
                let own =
                    note.round.and_then(|own| forecast_now.binary_search_by_key(&own, |pair| pair.0).ok());
                let round = own.map(|at| forecast_now[at].1);
                let was_known = |(place, old): (usize, &Issued)| {
                    old.time == note.time && log.could_use_among(count, place, old.due, (delay, latest))
                };
                let is_new = match note.screened {
                    Screened::Forecast(_) => round.is_some(),
                    Screened::Outcome | Screened::Restart => {
                        !log.rounds[..count].iter().enumerate().any(was_known)
                    }
                };
                replay.notes.extend(is_new.then_some(Note { track: number, round, ..*note }));
            }
        }
    }
}

/// The origins after `latest` at which the panel has forecasts, rising.
fn new_origins(panel: &Panel, latest: Option<i64>) -> Vec<i64> {
    let (all, mut origins, mut before) = (panel.origins(), Vec::new(), Vec::new());
    for track in panel.tracks {
        let is_new = |&round: &usize| Some(all[round]) > latest && !panel.forecasts(round).all(f64::is_nan);
        let own = track.rounds.clone().filter(is_new).map(|round| all[round]);
        // Most tracks have those of the one before.
        if !own.clone().eq(before.iter().copied()) {
            before = own.collect();
            origins.extend_from_slice(&before);
        }
    }
    origins.sort_unstable();
    origins.dedup();
    origins
}
