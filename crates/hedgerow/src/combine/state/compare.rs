//! Compares what a run brings with what a series has, and finds what changes.

use super::header::Header;
use super::outcome::Outcome;
use super::record::Tally;
use super::series::{Issued, Series, Span, TrackLog};
use crate::Delay;
use crate::panel::{Panel, Track};
use std::ops::Range;

const MOST_EXAMPLES: usize = 3;

/// What a run brings for one series.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub name: &'a str,
    /// With the state's experts.
    pub panel: &'a Panel<'a>,
    pub tracks: &'a [Track],
    /// Only the rounds with these origins are taken now.
    pub origins: (i64, i64),
    /// Sorted by time and event.
    pub outcomes: &'a [Outcome],
    /// Whether an outcome that differs from what was learned replaces it.
    pub revises: bool,
    /// Whether rows at the end that no expert forecast are noted even if no delay counts them.
    pub notes_blanks: bool,
    /// The origins whose waiting rounds are forecast again, even with the same forecasts.
    pub reissued: &'a [i64],
}

impl Given<'_> {
    /// Those of a track's rounds that are taken now.
    pub fn taken(&self, rounds: Range<usize>) -> Range<usize> {
        let origins = &self.panel.origins()[rounds.clone()];
        let after = |last: i64| rounds.start + origins.partition_point(|&origin| origin <= last);
        after(self.origins.0)..after(self.origins.1)
    }
}

/// How often something happened, and where first.
#[derive(Clone, Debug, Default)]
pub struct Examples {
    /// How often.
    pub count: usize,
    /// Each a series and a time.
    pub first: Vec<(String, i64)>,
}

impl Examples {
    /// Counts each of a series' times once.
    pub fn extend(&mut self, series: &str, mut times: Vec<i64>) {
        times.sort_unstable();
        times.dedup();
        self.count += times.len();
        let wanted = MOST_EXAMPLES - self.first.len();
        self.first.extend(times.into_iter().take(wanted).map(|time| (series.into(), time)));
    }

    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.first.extend(other.first.into_iter().take(MOST_EXAMPLES - self.first.len()));
    }
}

/// What became of a run's rounds and outcomes. Rounds are named by their place in its panel.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Rounds issued now.
    pub issued: usize,
    /// Rounds that get the forecast that they were given before.
    pub repeated: usize,
    /// Waiting rounds that were forecast again, since they or what they rest on changed.
    pub corrected: usize,
    /// Rounds from before the latest one that are not remembered. They get no forecast.
    pub too_old: usize,
    /// The first of those that is known never to have been issued, with the origin of its track's latest round.
    pub overtaken: Option<(usize, i64)>,
    /// The first such round that has no outcome, or is its track's newest.
    pub stranded: Option<(usize, i64)>,
    /// The first repeated round whose other forecasts came too late to replace those that it had.
    pub changed: Option<usize>,
    /// How many rows after the latest round have neither a forecast nor an outcome, and the first.
    pub unforecast: Option<(usize, usize)>,
    /// How many waiting rounds got their outcome.
    pub delivered: usize,
    /// The scores of those, and of the rounds whose outcome was revised.
    pub received: Tally,
    /// Outcomes that replace others.
    pub revised: Examples,
    /// Outcomes that differ from what was learned for good.
    pub revised_too_late: Examples,
    /// Outcomes from a stretch in which rounds gave up waiting.
    pub too_late: Examples,
    /// Outcomes that belong to no round.
    pub unmatched: Examples,
    /// Rounds that gave up waiting for their outcome.
    pub expired: usize,
}

impl Findings {
    fn add_unforecast(&mut self, count: usize, first: usize) {
        self.unforecast.get_or_insert((0, first)).0 += count;
    }

    pub(super) fn add(&mut self, other: Self) {
        self.issued += other.issued;
        self.repeated += other.repeated;
        self.corrected += other.corrected;
        self.too_old += other.too_old;
        self.overtaken = self.overtaken.or(other.overtaken);
        self.stranded = self.stranded.or(other.stranded);
        self.changed = self.changed.or(other.changed);
        other.unforecast.into_iter().for_each(|(count, first)| self.add_unforecast(count, first));
        self.delivered += other.delivered;
        self.received.add(&other.received);
        self.revised.add(other.revised);
        self.revised_too_late.add(other.revised_too_late);
        self.too_late.add(other.too_late);
        self.unmatched.add(other.unmatched);
        self.expired += other.expired;
    }
}

/// The rounds that are new or changed. One that has forecasts is to be forecast. Tracks that are new are added to
/// `series`, empty. Also returns the origins at which forecasts were corrected.
pub(super) fn compare(
    series: &mut Series,
    header: &Header,
    given: Given,
    found: &mut Findings,
) -> (Series, Vec<i64>) {
    given.tracks.iter().for_each(|track| _ = series.open(track.horizon, track.level));
    let (when, panel) = ((header.settings.delay, series.latest(header.settings.delay)), given.panel);
    let (changes, corrected, revised, revised_too_late) = Default::default();
    let mut comparison =
        Comparison { series, header, given, when, found, changes, corrected, revised, revised_too_late };
    let mut tracks = given.tracks;
    for (log, model) in series.tracks.iter().zip(&series.learners.models) {
        let all = tracks.first().filter(|track| (track.horizon, track.level) == (log.horizon, log.level));
        tracks = &tracks[usize::from(all.is_some())..];
        let all = all.map_or(0..0, |track| track.rounds.clone());
        let Range { start, end } = given.taken(all.clone());
        let latest = log.rounds.last().map(Issued::identity);
        let fresh = start + (start..end).take_while(|&round| Some(panel.identity(round)) <= latest).count();
        let mut changed = TrackLog {
            horizon: log.horizon,
            level: log.level,
            blanks: log.blanks.clone(),
            ..TrackLog::default()
        };
        let is_whole = model.rounds == log.settled as u64;
        comparison.old_rounds((log, is_whole), start..fresh, fresh..all.end, &mut changed);
        comparison.new_rounds(fresh..end, &mut changed);
        if !changed.rounds.is_empty() || changed.blanks.iter().ne(&log.blanks) {
            comparison.changes.tracks.push(changed);
        }
    }
    let Comparison { changes, corrected, revised, revised_too_late, .. } = comparison;
    found.revised.extend(given.name, revised);
    found.revised_too_late.extend(given.name, revised_too_late);
    (changes, corrected)
}

struct Comparison<'a> {
    series: &'a Series,
    header: &'a Header,
    given: Given<'a>,
    /// The delay, and the series' latest origin.
    when: (Delay, i64),
    found: &'a mut Findings,
    changes: Series,
    corrected: Vec<i64>,
    /// The times of outcomes.
    revised: Vec<i64>,
    revised_too_late: Vec<i64>,
}

impl Comparison<'_> {
    fn is_blank(&self, round: usize) -> bool {
        self.given.panel.forecasts(round).all(f64::is_nan)
    }

    fn issue(&mut self, round: usize) -> Issued {
        let panel = self.given.panel;
        let ((cutoff, time, event), outcome) = (panel.identity(round), panel.outcomes[round]);
        let forecasts = if self.is_blank(round) {
            Span::default()
        } else {
            self.changes.values.push(panel.forecasts(round))
        };
        let due = panel.due.get(round).copied().unwrap_or(time);
        Issued { cutoff, time, event, combined: f64::NAN, outcome, due, forecasts, ..Issued::default() }
    }

    /// Goes through the rounds that were issued and the `rows` up to the latest of them, side by side. A log `is_whole`
    /// if it has forgotten no round.
    fn old_rounds(
        &mut self,
        (log, is_whole): (&TrackLog, bool),
        mut rows: Range<usize>,
        later: Range<usize>,
        changed: &mut TrackLog,
    ) {
        let Given { panel, outcomes, .. } = self.given;
        let first_row =
            rows.clone().next().map(|round| log.place(panel.identity(round)).unwrap_or_else(|at| at));
        let first_outcome = outcomes.first().map(|first| match self.when.0 {
            Delay::Horizon(_) => log.place((0, first.time, [0; 2])).unwrap_or_else(|at| at),
            Delay::Cutoff => 0,
        });
        let times = outcomes.first().zip(outcomes.last()).map(|(first, last)| first.time..=last.time);
        let window = log.rounds.len().saturating_sub(self.header.window as usize);
        for place in first_row.into_iter().chain(first_outcome).min().unwrap_or(usize::MAX)..log.rounds.len()
        {
            let old = &log.rounds[place];
            let mut row = None;
            while row.is_none() && !rows.is_empty() && panel.identity(rows.start) <= old.identity() {
                let round = rows.start;
                rows.start += 1;
                let is_closed = place < log.settled && old.combined.is_nan();
                if panel.identity(round) == old.identity() && !is_closed {
                    row = Some(round);
                } else if self.is_blank(round) {
                } else if place >= log.settled
                    && panel.key(round) == (old.cutoff, old.time)
                    && old.cutoff == self.when.1
                {
                    // The events of the latest time may come in several runs.
                    changed.rounds.push(self.issue(round));
                    self.found.issued += 1;
                } else {
                    self.found.too_old += 1;
                    let is_newest = || (rows.start..later.end).all(|round| self.is_blank(round));
                    let is_stranded = panel.outcomes[round].is_nan() || is_newest();
                    let overtaken = Some((round, self.when.1)).filter(|_| is_whole || place > window);
                    self.found.overtaken = self.found.overtaken.or(overtaken);
                    self.found.stranded = self.found.stranded.or(overtaken.filter(|_| is_stranded));
                }
            }
            let own =
                row.map(|round| (panel.outcomes[round], panel.due.get(round).copied().unwrap_or(old.time)));
            let outcome = own.filter(|own| !own.0.is_nan()).or_else(|| {
                times.as_ref().filter(|times| times.contains(&old.time))?;
                Outcome::find(outcomes, |own| *own, old.time, old.event).map(|(own, value)| (value, own.due))
            });
            let forecasts = row.map_or_else(Span::default, |round| self.forecasts(log, place, round));
            let outcome = outcome.and_then(|outcome| match old.combined.is_nan() {
                // A round that no expert forecast needs its outcome only once one does.
                true => (!forecasts.is_empty()).then(|| (outcome.0, self.due(log, place, outcome.1))),
                false => self.outcome(log, place, outcome, forecasts.is_empty()),
            });
            if outcome.is_some() || !forecasts.is_empty() {
                let (outcome, due) = outcome.unwrap_or((old.outcome, old.due));
                changed.rounds.push(Issued { outcome, due, forecasts, bounds: Span::default(), ..*old });
            }
        }
    }

    /// A round's new outcome and when that is due, if either changes. It `is_scored` unless it is to be forecast again.
    fn outcome(
        &mut self,
        log: &TrackLog,
        place: usize,
        (outcome, due): (f64, i64),
        is_scored: bool,
    ) -> Option<(f64, i64)> {
        let (old, is_learned) = (&log.rounds[place], log.has_learned(place, self.when));
        let is_revision = !old.outcome.is_nan() && old.outcome != outcome;
        if old.forecasts.is_empty() || is_learned && !(is_revision && self.given.revises) {
            self.revised_too_late.extend((is_revision && self.given.revises).then_some(old.time));
            return None;
        }
        let due = if is_learned { old.due } else { self.due(log, place, due) };
        if outcome != old.outcome {
            self.found.delivered += usize::from(!is_revision);
            self.revised.extend((is_revision && self.given.revises).then_some(old.time));
            if is_scored {
                self.found.received.count(
                    &Issued { outcome, ..*old },
                    &self.series.values,
                    (&self.header.settings, log.level),
                );
            }
        }
        ((outcome, due) != (old.outcome, old.due)).then_some((outcome, due))
    }

    /// When an outcome that comes now is due. What was issued without it must be played again without it.
    fn due(&self, log: &TrackLog, place: usize, due: i64) -> i64 {
        match self.when {
            _ if !log.could_use(place, due, self.when) => due,
            (Delay::Horizon(_), _) => log.rounds[log.rounds.len() - 1].time,
            (Delay::Cutoff, latest) => latest.saturating_add(1),
        }
    }

    /// A repeated round's forecasts, if it is to be forecast again.
    fn forecasts(&mut self, log: &TrackLog, place: usize, round: usize) -> Span {
        let (old, panel) = (&log.rounds[place], self.given.panel);
        let origin = old.origin(self.when.0);
        let kept = self.series.values.of(old.forecasts).iter().copied().chain(std::iter::repeat(f64::NAN));
        let mut others = panel
            .forecasts(round)
            .zip(kept)
            .filter(|(new, old)| new != old && !(new.is_nan() && old.is_nan()));
        let waits = match place < log.settled {
            true => old.outcome.is_nan() && !old.forecasts.is_empty(),
            false => old.combined.is_nan() || !log.has_learned(place, self.when),
        };
        if !waits {
            let differs = !old.forecasts.is_empty() && others.any(|(new, _)| !new.is_nan());
            self.found.changed = self.found.changed.or(differs.then_some(round));
        } else if !self.is_blank(round) {
            let differs = others.next().is_some();
            self.corrected.extend((differs && self.corrected.last() != Some(&origin)).then_some(origin));
            if differs || self.given.reissued.contains(&origin) {
                self.found.corrected += 1;
                return self.changes.values.push(panel.forecasts(round));
            }
        }
        self.found.repeated += 1;
        Span::default()
    }

    fn new_rounds(&mut self, rounds: Range<usize>, changed: &mut TrackLog) {
        // Rows at the end that no expert forecast may yet be filled in, so they are not issued.
        let end = rounds.end - rounds.clone().rev().take_while(|&round| self.is_blank(round)).count();
        let (times, horizon) = (self.given.panel.times, self.when.0.horizon().unwrap_or(0) as usize);
        if rounds.start < end {
            // Such a row counts towards a delay once a later round is issued, as it would in one run.
            let blanks = changed.blanks.drain(..).filter(|&time| horizon > 1 && time < times[rounds.start]);
            let blank =
                |time| Issued { time, due: time, combined: f64::NAN, outcome: f64::NAN, ..Issued::default() };
            changed.rounds.extend(blanks.map(blank));
        }
        changed.rounds.reserve(end - rounds.start);
        (rounds.start..end).for_each(|round| changed.rounds.push(self.issue(round)));
        self.found.issued += end - rounds.start;
        for round in (end..rounds.end).filter(|&round| self.given.panel.outcomes[round].is_nan()) {
            self.found.add_unforecast(1, round);
        }
        for &time in times[end..rounds.end].iter().filter(|_| horizon > 1 || self.given.notes_blanks) {
            if changed.blanks.last() < Some(&time) {
                // Those that a delay counts, and the latest.
                changed.blanks.truncate(horizon);
                changed.blanks.push(time);
            }
        }
    }
}

/// Counts the outcomes that belong to no round of the series, or of the run.
pub(super) fn count_unmatched(series: &Series, header: &Header, given: Given, found: &mut Findings) {
    let Given { panel, outcomes, .. } = given;
    let (Some(first), Some(last)) = (outcomes.first(), outcomes.last()) else { return };
    let (key, mut matched) =
        (|outcome: &Outcome| (outcome.time, outcome.event[0]), vec![false; outcomes.len() + 1]);
    let logged = series.tracks.iter().flat_map(|log| &log.rounds).map(|round| (round.time, round.event[0]));
    let rows = given.tracks.iter().flat_map(|track| track.rounds.clone());
    let rows = rows.filter(|&round| !panel.forecasts(round).all(f64::is_nan));
    let rounds = logged.chain(rows.map(|round| (panel.times[round], panel.event(round)[0])));
    for round in rounds.filter(|round| (first.time..=last.time).contains(&round.0)) {
        let at = outcomes.partition_point(|outcome| key(outcome) < round);
        matched[at] |= outcomes.get(at).map(key) == Some(round);
    }
    // What lies before the window may well have been learned, if the series' other outcomes are in place.
    let forgetful = series
        .tracks
        .iter()
        .zip(&series.learners.models)
        .filter(|(log, model)| model.rounds > log.settled as u64);
    let oldest = |(log, _): (&TrackLog, _)| {
        Some(log.rounds.get(log.rounds.len().saturating_sub(header.window as usize))?.time)
    };
    let known_before = forgetful.filter_map(oldest).min().filter(|_| matched.contains(&true));
    let (mut too_late, mut unmatched) = (Vec::new(), Vec::new());
    for (at, outcome) in outcomes.iter().enumerate() {
        let has_expired =
            |log: &TrackLog| log.expired.is_some_and(|(first, last)| (first..=last).contains(&outcome.time));
        if matched[at] || at > 0 && key(&outcomes[at - 1]) == key(outcome) {
        } else if series.tracks.iter().any(has_expired) {
            too_late.push(outcome.time);
        } else if Some(outcome.time) >= known_before {
            unmatched.push(outcome.time);
        }
    }
    found.too_late.extend(given.name, too_late);
    found.unmatched.extend(given.name, unmatched);
}
