//! Reads a combiner of format 1. All of its rounds are settled.

use super::combiner_state::{CombinerState, Run, Stored};
use super::header::Header;
use super::layout::Converter;
use super::score::Score;
use super::series::{Issued, Series, TrackLog};
use crate::Result;
use crate::combine::kernel::ModelState;
use crate::combine::shared::{Key, Kind, Pool, Pools, SeriesModel};
use crate::combine::timing::PendingRound;
use crate::store::migrate::{self, ONE, group};
use crate::store::v2::{self, Parts, Width};
use crate::store::{damaged, decode, v1};

pub(super) fn read([combiner, logs, rewind]: [Vec<u8>; 3]) -> Result<CombinerState> {
    let (combiner, logs): (v1::Combiner, Vec<v1::Log>) = (decode(&combiner)?, decode(&logs)?);
    // Under a new recipe, undoing and repeating the latest run would change forecasts that were already issued.
    let same_recipe = !matches!(combiner.settings.rule, v1::Rule::Auto) && !combiner.settings.pool;
    let ((header, mut series), mut run) = (migrated(combiner, &logs, false)?, None);
    if let Some((&fingerprint, before)) = rewind.split_first_chunk() {
        let (before, earlier) = migrated(decode(before)?, &logs, true)?;
        series.iter_mut().zip(earlier).for_each(|(own, earlier)| own.before = earlier.committed);
        run = Some(Run {
            fingerprint: same_recipe.then_some(u64::from_le_bytes(fingerprint)),
            before,
            committed: true,
        });
    }
    Ok(CombinerState::of(header, series, run))
}

/// If it is the state `before` the latest run, that run's entries in the logs are left out.
fn migrated(old: v1::Combiner, logs: &[v1::Log], before: bool) -> Result<(Header, Vec<Stored>)> {
    let (settings, layout) = settings_and_layout(&old.settings);
    let (experts, pool) = (old.experts.len(), old.settings.pool);
    let mut header = Header {
        window: old.window,
        clock: old.clock.map(|clock| migrate::clock(clock).into()),
        labels: old.labels,
        experts: old.experts,
        pools: Pools(pools(&old.pools, experts)?),
        ..Header::new(Header::settings_from(settings, &crate::Settings::default())?)
    };
    header.driver().map_err(|_| damaged())?;
    let (converter, auto) =
        (Converter::new(&layout, &header.settings, experts)?, matches!(old.settings.rule, v1::Rule::Auto));
    let (mut stored, mut quantile_models) = (Vec::new(), Vec::new());
    for (name, mut tracks) in old.series {
        let mut series = Series::default();
        let shared = &mut series.learners.shared;
        if auto || pool {
            shared.models = series_models(&tracks, auto.then_some(&old.settings.loss), experts);
        }
        shared.pools.0.extend(quantile_pool(&shared.models, experts).filter(|_| !pool));
        quantile_models
            .extend(shared.models.iter().filter(|model| model.key.kind == Kind::Quantiles).cloned());
        tracks.sort_by_key(|track| (track.horizon, track.level.map(f64::to_bits)));
        for track in tracks {
            let log = logs.get(track.log as usize).ok_or_else(damaged)?;
            let entries = log.entries.iter().take(if before { log.settled as usize } else { usize::MAX });
            add_track(&mut series, &mut header, track, entries)?;
        }
        converter.convert(&mut series.learners, series.tracks.iter().map(|log| log.level))?;
        let mut committed = Vec::new();
        series.pack(&mut committed);
        stored.push(Stored { name, committed, ..Stored::default() });
    }
    header.pools.0.extend(quantile_pool(&quantile_models, experts));
    Ok((header, stored))
}

fn settings_and_layout(old: &v1::Settings) -> (v2::Settings<'_>, v2::Layout) {
    let v1::Settings { gradient, learning_rate, share, penalty, discount, pool, .. } = *old;
    let (rule, state, memo) = migrate::rule(old.rule, if penalty.is_some() { 1 } else { 4 });
    let loss = match &old.loss {
        v1::Loss::Square => "square".into(),
        v1::Loss::Absolute => "absolute".into(),
        v1::Loss::Percentage => "percentage".into(),
        v1::Loss::Pinball(level) => format!("pinball:{level}"),
        v1::Loss::Expectile(level) => format!("expectile:{level}"),
        v1::Loss::Log => "log".into(),
    };
    let horizon = if let v1::Delay::Horizon(steps) = old.delay { Some(steps) } else { None };
    let (prior, levels, classes) = (std::borrow::Cow::Borrowed(&old.prior), Vec::new(), false);
    let round = [group("", Width::Experts, "forecasts"), memo, group("", ONE, "issued")].concat();
    let state_only = |wide, single| {
        [[group("", Width::Experts, wide), group("", ONE, single)].concat(), Vec::new()]
            .map(|parts| Parts { version: 1, parts })
    };
    let series = vec![
        (Kind::Errors as u8, state_only("excess", "typical count times learned lag")),
        (Kind::Quantiles as u8, state_only("loss par", "count")),
    ];
    (
        v2::Settings {
            rule,
            loss,
            gradient,
            learning_rate,
            share,
            penalty,
            discount,
            prior,
            pool,
            levels,
            classes,
            horizon,
        },
        v2::Layout { tracks: vec![[state, Parts { version: 1, parts: round }]], series },
    )
}

/// A log's `entries` are each a cutoff, a time, a combined forecast and an outcome.
fn add_track<'a>(
    series: &mut Series,
    header: &mut Header,
    old: v1::Track,
    entries: impl Iterator<Item = &'a (i64, i64, f64, f64)>,
) -> Result<()> {
    let v1::Track { horizon, level, rounds, slots, experts, state, expired, blanks, score, .. } = old;
    let issued = |&(cutoff, time, combined, outcome): &_| Issued {
        cutoff,
        time,
        combined,
        outcome,
        due: time,
        ..Issued::default()
    };
    let score = Score { rounds: score[0], combined: score[1], mean: score[2] };
    let mut log = TrackLog {
        horizon,
        level,
        rounds: entries.map(issued).collect(),
        settled: 0,
        blanks,
        expired,
        score,
    };
    let mut model = ModelState { rounds, slots, experts, state, pending: Vec::new() };
    let (mut row, delay) = (vec![f64::NAN; header.experts.len()], header.settings.delay);
    for v1::PendingRound { number, cutoff, time, due, outcome, reported, slots, round, .. } in old.pending {
        if slots as usize > round.len().min(row.len())
            || model.experts.iter().any(|&expert| expert as usize >= row.len())
        {
            return Err(damaged());
        }
        let pending = PendingRound { number, cutoff, time, event: [0; 2], due, outcome, slots, round };
        pending.lay_out(&model.experts, &mut row);
        let forecasts = series.values.push(row.iter().copied());
        // One that has its outcome is in the score already.
        let round = Issued {
            due,
            forecasts,
            is_scored: !outcome.is_nan(),
            ..issued(&(cutoff, time, reported, outcome))
        };
        header.record.hear(round.origin(delay), &row);
        match log.place(round.identity()) {
            Ok(place) => log.rounds[place] = round,
            Err(place) => log.rounds.insert(place, round),
        }
        model.pending.push(pending);
    }
    log.settled = log.rounds.len();
    let mut origins: Vec<_> = log.rounds.iter().map(|round| round.origin(delay)).collect();
    origins.dedup();
    header.record.add_origins(&origins);
    header.record.earlier.scores[usize::from(level.is_some())].add(score);
    header.has_quantiles |= level.is_some();
    series.tracks.push(log);
    series.learners.models.push(model);
    Ok(())
}

/// Format 1 had no learner for a whole series. Each begins with its tracks' age, so that they keep their say, and with
/// the record of the first, if `auto` kept one under a `loss` that gives the size of the misses.
fn series_models(tracks: &[v1::Track], loss: Option<&v1::Loss>, experts: usize) -> Vec<SeriesModel> {
    let firsts = tracks
        .iter()
        .enumerate()
        .filter(|(at, track)| tracks[..*at].iter().all(|other| other.level != track.level));
    let model = |(_, first): (usize, &v1::Track)| {
        let own = || tracks.iter().filter(|track| track.level == first.level);
        let (learned, lag) =
            (own().map(|track| track.score[0]).sum(), own().map(|track| track.pending.len() as f64).sum());
        let (slots, count) = (first.slots as usize, (1.0 - 0.98f64.powf(first.score[0])) / 0.02);
        let to_misses: Option<fn(f64, f64) -> f64> = match loss {
            Some(v1::Loss::Pinball(_)) => Some(|loss, _| 2.0 * loss),
            Some(v1::Loss::Square | v1::Loss::Expectile(_)) => {
                Some(|loss, count| 0.8 * (loss * count).sqrt())
            }
            Some(v1::Loss::Absolute) => Some(|loss, _| loss),
            _ => None,
        };
        let (experts, record) = match (to_misses, slowest_accuracy(first)) {
            (Some(to_misses), Some([excess @ .., typical])) if slots > 0 => {
                let misses: Vec<_> =
                    excess.iter().map(|excess| to_misses((typical + excess).max(0.0), count)).collect();
                let mean = misses.iter().sum::<f64>() / slots as f64;
                (
                    first.experts.clone(),
                    misses.iter().map(|miss| miss - mean).chain([mean, count, count]).collect(),
                )
            }
            _ => (Vec::new(), vec![0.0; 3]),
        };
        let state = [record, vec![learned, lag]].concat();
        SeriesModel { experts, state, ..SeriesModel::new(Key { kind: Kind::Errors, level: first.level }) }
    };
    let gated = firsts.filter(|(_, track)| track.level.is_none() || loss.is_none()).map(model);
    gated.chain(quantile_model(tracks, experts).filter(|_| loss.is_some())).collect()
}

/// `auto` had a learner for each level and horizon. Their losses add up to the record of one for all, worth up to ten cases.
fn quantile_model(tracks: &[v1::Track], experts: usize) -> Option<SeriesModel> {
    let (mut excess, mut typical, mut cases) = (vec![0.0; experts], 0.0, 0.0f64);
    for track in tracks.iter().filter(|track| track.level.is_some()) {
        let [own @ .., mean] = slowest_accuracy(track)? else { return None };
        for (&expert, own) in track.experts.iter().zip(own) {
            *excess.get_mut(expert as usize)? += own;
        }
        (typical, cases) = (typical + mean, cases.max(track.score[0].min(10.0)));
    }
    let par = 1024.0 * cases;
    let state: Vec<_> = excess
        .iter()
        .map(|excess| par * (1.0 + excess / typical).max(0.0))
        .chain(vec![par; experts])
        .chain([cases])
        .collect();
    let experts = (0..experts as u32).collect();
    (typical > 0.0).then(|| SeriesModel { experts, state, ..SeriesModel::new(Kind::Quantiles.into()) })
}

/// The sum of the series' records.
fn quantile_pool(models: &[SeriesModel], experts: usize) -> Option<(Key, Pool)> {
    let mut totals = vec![0.0; 8 * (1 + 2 * experts.div_ceil(8))];
    for state in models.iter().filter(|model| model.key.kind == Kind::Quantiles).map(|model| &model.state) {
        totals[0] += state[2 * experts];
        for (expert, at) in (0..experts).map(|expert| (expert, 8 + 16 * (expert / 8) + expert % 8)) {
            (totals[at], totals[at + 8]) =
                (totals[at] + state[expert], totals[at + 8] + state[experts + expert]);
        }
    }
    (totals[0] > 0.0).then(|| (Kind::Quantiles.into(), Pool { experts, totals, ..Pool::default() }))
}

/// In `auto`'s state it comes after the screen and MLpol: each slot's excess loss, and then the mean loss.
fn slowest_accuracy(track: &v1::Track) -> Option<&[f64]> {
    track.state.get(10 + 2 * track.slots as usize..=10 + 3 * track.slots as usize)
}

/// Format 1 pooled by BOA, for each horizon. Its weights become ten rounds of independent errors that have those weights
/// as their best mix.
fn pools(old: &[v1::Pool], experts: usize) -> Result<Vec<(Key, Pool)>> {
    let mut levels: Vec<(Option<f64>, i64, Vec<f64>)> = Vec::new();
    for pool in old {
        let count = pool.experts.len() + 1;
        if pool.state.len() != 3 * count || pool.experts.iter().any(|&expert| expert as usize >= experts) {
            return Err(damaged());
        }
        let at = levels.iter().position(|level| level.0 == pool.level).unwrap_or_else(|| {
            levels.push((pool.level, i64::MIN, vec![0.0; experts]));
            levels.len() - 1
        });
        let (totals, rates) = (&pool.state[1..count], &pool.state[count + 1..]);
        let scores: Vec<_> =
            totals.iter().zip(rates).map(|(total, rate)| rate * (total * rate).min(700.0).exp()).collect();
        let (total, (_, clock, weights)) =
            (scores.iter().sum::<f64>().max(f64::MIN_POSITIVE), &mut levels[at]);
        pool.experts
            .iter()
            .zip(scores)
            .for_each(|(&expert, score)| weights[expert as usize] += score / total);
        *clock = pool.clock.max(*clock);
    }
    let pool = |(level, clock, weights): (_, i64, Vec<f64>)| {
        let (mut totals, most) =
            (vec![10.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], weights.iter().copied().fold(1e-9, f64::max));
        for (group, weights) in weights.chunks(8).enumerate() {
            let mut sums = vec![0.0; 8 * (4 + if experts > 128 { 0 } else { weights.len() * (group + 1) })];
            for (member, weight) in weights.iter().enumerate() {
                (sums[member], sums[3 * 8 + member]) = (10.0, (1e6 / (weight / most + 0.05)).round());
            }
            totals.extend(sums);
        }
        (
            Key { kind: Kind::Errors, level },
            Pool { experts, cutoff: clock.saturating_sub(1), totals, ..Pool::default() },
        )
    };
    Ok(levels.into_iter().map(pool).collect())
}
