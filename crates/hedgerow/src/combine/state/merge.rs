//! Takes a run's changes into a series.

use super::header::Header;
use super::play::{Purpose, Rounds};
use super::pooling::evidence_in;
use super::series::{Issued, Learners, Series, TrackLog};
use crate::Result;
use crate::combine::driver::Driver;
use crate::combine::replay::Request;
use crate::combine::shared::{Change, Evidence, Kind, Pools, SharedState, classes, points, quantiles};
use crate::combine::stage::intervals;
use crate::combine::timing::{History, PendingRound};
use crate::panel::Event;
use std::mem::{replace, take};

/// Returns the evidence that the outcomes of settled rounds bring.
pub(super) fn merge(
    series: &mut Series,
    changes: &Series,
    (header, driver): (&Header, &Driver),
) -> Result<Vec<Evidence>> {
    let (mut corrected, mut has_settled) = (Vec::new(), false);
    for changed in &changes.tracks {
        let track = series.open(changed.horizon, changed.level);
        let (log, values) = (&mut series.tracks[track], &mut series.values);
        log.blanks.clone_from(&changed.blanks);
        for new in &changed.rounds {
            match log.place(new.identity()) {
                Err(place) => log.rounds.insert(place, values.adopt(new, &changes.values)),
                Ok(place) => {
                    let (old, is_settled) = (&mut log.rounds[place], place < log.settled);
                    *old = match new.forecasts.is_empty() {
                        true => Issued { outcome: new.outcome, due: new.due, ..*old },
                        false => values.adopt(new, &changes.values),
                    };
                    has_settled |= is_settled;
                    corrected
                        .extend((is_settled && !new.forecasts.is_empty()).then_some((new.cutoff, new.time)));
                }
            }
        }
    }
    if !corrected.is_empty() {
        corrected.sort_unstable();
        forecast_again(series, &corrected, (header, driver))?;
    }
    if !has_settled {
        return Ok(Vec::new());
    }
    let mut pools = header.empty_pools();
    deliver(&mut series.learners, &series.tracks, changes, header, &mut pools);
    Ok(evidence_in(pools))
}

/// Settled rounds cannot be played again. Those that wait at these cutoffs and times are forecast with the learners as
/// they are, which learn nothing meanwhile.
fn forecast_again(
    series: &mut Series,
    times: &[(i64, i64)],
    (header, driver): (&Header, &Driver),
) -> Result<()> {
    let is_chosen =
        |own: &&PendingRound| own.outcome.is_nan() && times.binary_search(&(own.cutoff, own.time)).is_ok();
    let places = series.tracks.iter().zip(&series.learners.models).map(|(log, model)| {
        model.pending.iter().filter(is_chosen).filter_map(|own| log.place(own.identity()).ok()).collect()
    });
    let (places, mut rounds): (Vec<Vec<usize>>, _) = (places.collect(), Rounds::default());
    rounds.add(header, series, |track, log| {
        places[track].iter().map(|&place| Issued { outcome: f64::NAN, ..log.rounds[place] })
    });

    let Learners { models, shared } = &mut series.learners;
    let waiting: Vec<_> = models.iter_mut().map(|model| (model.rounds, take(&mut model.pending))).collect();
    let histories: Vec<_> = (shared.models.iter_mut())
        .map(|model| {
            let issued = model.history.issued;
            replace(&mut model.history, History { issued, ..History::default() })
        })
        .collect();
    let pools = (&mut header.digests(&Pools::default()), Purpose::Learners);
    let (replay, _) =
        rounds.play((header, driver), &mut [&mut series.learners], pools, Request::default())?;

    let renew = |old: &mut [PendingRound], new: Vec<PendingRound>| {
        for new in new {
            let is_same = |old: &&mut PendingRound| {
                (old.cutoff, old.time, old.event[0]) == (new.cutoff, new.time, new.event[0])
            };
            let same = old.iter().position(|old| old.identity() == new.identity());
            if let Some(old) = old.iter_mut().skip(same.unwrap_or(0)).find(is_same) {
                (old.slots, old.round) = (new.slots, new.round);
            }
        }
    };
    let Learners { models, shared } = &mut series.learners;
    for (model, (rounds, pending)) in models.iter_mut().zip(waiting) {
        let new = replace(&mut model.pending, pending);
        model.rounds = rounds;
        renew(&mut model.pending, new);
    }
    shared.models.truncate(histories.len());
    for (model, history) in shared.models.iter_mut().zip(histories) {
        let new = replace(&mut model.history, history);
        renew(&mut model.history.pending, new.pending);
    }
    for ((log, places), track) in series.tracks.iter_mut().zip(places).zip(&rounds.tracks) {
        for (place, round) in places.into_iter().zip(track.rounds.clone()) {
            log.rounds[place].take(&replay, round, &mut series.values);
        }
    }
    Ok(())
}

/// Gives the outcomes among `changes` to the rounds and cases that learners wait for. `logs` are their tracks'.
pub(super) fn deliver(
    learners: &mut Learners,
    logs: &[TrackLog],
    changes: &Series,
    header: &Header,
    pools: &mut Pools,
) {
    let (mut outcomes, mut changed) = (Vec::<&Issued>::new(), &changes.tracks[..]);
    for (log, model) in logs.iter().zip(&mut learners.models) {
        let Some(own) = changed.first().filter(|own| (own.horizon, own.level) == (log.horizon, log.level))
        else {
            continue;
        };
        changed = &changed[1..];
        let last = model.pending.last().map(PendingRound::identity);
        for new in own
            .rounds
            .iter()
            .take_while(|new| Some(new.identity()) <= last)
            .filter(|new| !new.outcome.is_nan())
        {
            if let Ok(at) = model.pending.binary_search_by_key(&new.identity(), PendingRound::identity) {
                (model.pending[at].outcome, model.pending[at].due) = (new.outcome, new.due);
                outcomes.extend((!learners.shared.models.is_empty()).then_some(new));
            }
        }
    }
    outcomes.sort_by_key(|new| new.identity());
    let find = |identity| {
        let at = outcomes.binary_search_by_key(&identity, |new| new.identity()).ok()?;
        Some((outcomes[at].outcome, outcomes[at].due))
    };
    deliver_to_cases(header, (&mut learners.shared, pools), find);
}

/// The pools have the outcomes at once, since other series may be forecast before this one is.
fn deliver_to_cases(
    Header { settings, experts, .. }: &Header,
    (shared, common): (&mut SharedState, &mut Pools),
    find: impl Fn((i64, i64, Event)) -> Option<(f64, i64)>,
) {
    let (pools, delay) = (if settings.pools() { common } else { &mut shared.pools }, settings.delay);
    for model in &mut shared.models {
        for case in &mut model.history.pending {
            if model.key.kind == Kind::Classes {
                let (cutoff, time, [event, _]) = case.identity();
                classes::observe(case, |class| find((cutoff, time, [event, class])));
                continue;
            }
            let Some(found) = find(case.identity()).filter(|&found| found != (case.outcome, case.due)) else {
                continue;
            };
            let replaces = (!case.outcome.is_nan()).then(|| case.usable_from(delay));
            let old = replaces.map(|due| Change { outcome: case.outcome, due, sign: -1.0, replaces });
            (case.outcome, case.due) = found;
            let new = Change { outcome: case.outcome, due: case.usable_from(delay), sign: 1.0, replaces };
            for change in old.into_iter().chain([new]) {
                match model.key.kind {
                    Kind::Errors => {
                        let level = model.key.level.unwrap_or(settings.loss.level());
                        points::change(pools, (model.key, level), (experts, &model.experts), case, change);
                    }
                    Kind::Quantiles => quantiles::change(pools, delay, experts.len(), case, change),
                    Kind::Residuals => intervals::change(pools, experts.len(), case, change),
                    Kind::Widths | Kind::Classes => {}
                }
            }
        }
    }
}
