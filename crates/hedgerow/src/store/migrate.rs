//! From format 1 to format 2. Format 1 did not name a learner's parts, so their names and order are listed here.

use super::envelope::damaged;
use super::v2::{Part, Parts, Width};
use super::{v1, v2};
use crate::Result;

const ONE: Width = Width::Fixed(1);
/// Kinds of learners and pools.
const ERRORS: u8 = 0;
const QUANTILES: u8 = 1;

/// Parts of one width under `group`. `name*3` stands for three copies.
fn group(group: &str, width: Width, names: &str) -> Vec<Part> {
    let copies = |name: &str| match name.split_once('*') {
        Some((name, count)) => (0..count.parse().unwrap_or(0)).map(|copy| format!("{name}/{copy}")).collect(),
        None => vec![name.to_owned()],
    };
    names
        .split_whitespace()
        .flat_map(copies)
        .map(|name| Part { name: format!("{group}/{name}"), width })
        .collect()
}

/// A learner's parts with a value for each expert or member, and then those with one value.
fn learner(name: &str, width: Width, (wide, single): (&str, &str)) -> Vec<Part> {
    group(name, width, wide).into_iter().chain(group(name, ONE, single)).collect()
}

const MLPOL: (&str, &str) = ("totals squares", "largest");
const BOA: (&str, &str) = ("totals rates variances", "");
const ACCURACY: (&str, &str) = ("excess", "typical");

/// A rule's name, and the parts of its state and of its memo. Ridge has `members` regressions.
fn rule(rule: v1::Rule, members: u8) -> (String, Parts, Vec<Part>) {
    let plain = |name, parts| (name, vec![learner("", Width::Experts, parts)], vec![]);
    let (name, state, memo) = match rule {
        v1::Rule::Hedge => plain("hedge", ("totals", "gap")),
        v1::Rule::FixedShare => plain("fixed-share", ("leads", "gap rounds")),
        v1::Rule::Mlpol => plain("mlpol", MLPOL),
        v1::Rule::Mlprod => plain("mlprod", ("gains rates squares extremes", "")),
        v1::Rule::Mlewa => plain("mlewa", ("totals squares", "")),
        v1::Rule::Boa => plain("boa", BOA),
        v1::Rule::Ogd => plain("ogd", ("shifts", "largest rounds")),
        v1::Rule::Leader => plain("leader", ("totals", "")),
        v1::Rule::Mean => plain("mean", ("", "")),
        v1::Rule::Median => plain("median", ("", "")),
        v1::Rule::Ridge => {
            let mut state = vec![group("", ONE, "unit"), learner("/grid", Width::Fixed(members), BOA)];
            for system in (0..members).map(|member| format!("/systems/{member}")) {
                state.extend([
                    group(&system, Width::Square, "factor"),
                    group(&system, Width::Experts, "targets shifts"),
                ]);
            }
            ("ridge", state, vec![group("/memo", Width::Fixed(members), "members")])
        }
        v1::Rule::Auto => {
            let regression = "rounds last_error last_outcome squared_error error_sums*2 error_counts*2 \
                              coefficients*4 cross*4 gram*10";
            let state = vec![
                group("/screen", ONE, "rounds restarts doubting highs*2 negated_lows*2 misses*2"),
                learner("/mlpol", Width::Experts, MLPOL),
                learner("/accuracy/0", Width::Experts, ACCURACY),
                learner("/accuracy/1", Width::Experts, ACCURACY),
                learner("/accuracy/2", Width::Experts, ACCURACY),
                learner("/member_accuracy", Width::Fixed(6), ACCURACY),
                learner("/boa", Width::Fixed(6), BOA),
                group("/regression", ONE, regression),
                group("", ONE, "tracker"),
                learner("/top", Width::Fixed(3), MLPOL),
            ];
            let memo = vec![
                group("/memo/screen", ONE, "low high rounds restarts"),
                group("/memo", ONE, "features*4 base"),
                group("/memo", Width::Fixed(6), "members"),
                group("/memo", Width::Fixed(3), "candidates"),
            ];
            ("auto", state, memo)
        }
    };
    let state = Parts { version: 1, parts: state.into_iter().flatten().collect() };
    (name.into(), state, memo.into_iter().flatten().collect())
}

fn clock(old: v1::Clock) -> v2::Clock {
    match old {
        v1::Clock::Integer => v2::Clock::Integer,
        v1::Clock::Decimal => v2::Clock::Decimal,
        v1::Clock::Calendar => v2::Clock::Calendar,
    }
}

pub(super) fn combiner(old: v1::Combiner) -> Result<v2::Combiner<'static>> {
    let v1::Settings { gradient, learning_rate, share, penalty, discount, pool, .. } = old.settings;
    let (rule, state, memo) = rule(old.settings.rule, if penalty.is_some() { 1 } else { 4 });
    let round = [group("", Width::Experts, "forecasts"), memo, group("", ONE, "issued")];
    let loss = match &old.settings.loss {
        v1::Loss::Square => "square".into(),
        v1::Loss::Absolute => "absolute".into(),
        v1::Loss::Percentage => "percentage".into(),
        v1::Loss::Pinball(level) => format!("pinball:{level}"),
        v1::Loss::Expectile(level) => format!("expectile:{level}"),
        v1::Loss::Log => "log".into(),
    };
    let horizon = if let v1::Delay::Horizon(steps) = old.settings.delay { Some(steps) } else { None };
    let prior = std::borrow::Cow::Owned(old.settings.prior);
    let experts = old.experts.len();
    let auto = matches!(old.settings.rule, v1::Rule::Auto);
    let series = |(name, tracks): (String, Vec<v1::Track>)| {
        let models = match auto || pool {
            true => series_models(&tracks, auto.then_some(&old.settings.loss), experts),
            false => Vec::new(),
        };
        let pools = quantile_pool(models.iter(), experts).filter(|_| !pool).into_iter().collect();
        v2::Series { name: name.into(), models, tracks: tracks.into_iter().map(track).collect(), pools }
    };
    let series: Vec<_> = old.series.into_iter().map(series).collect();
    let record = [group("", Width::Experts, "excess"), group("", ONE, "typical count times learned lag")];
    let state_only = |parts| [parts, Vec::new()].map(|parts| Parts { version: 1, parts });
    let mut pools = pools(&old.pools, old.experts.len())?;
    pools.extend(quantile_pool(series.iter().flat_map(|series| &series.models), experts));
    Ok(v2::Combiner {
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
            levels: Vec::new(),
            classes: false,
            horizon,
        },
        parts: vec![[state, Parts { version: 1, parts: round.into_iter().flatten().collect() }]],
        series_parts: vec![
            (ERRORS, state_only(record.concat())),
            (
                QUANTILES,
                state_only([group("", Width::Experts, "loss par"), group("", ONE, "count")].concat()),
            ),
        ],
        window: old.window,
        clock: old.clock.map(clock),
        labels: std::borrow::Cow::Owned(old.labels),
        experts: old.experts.into(),
        series,
        pools,
    })
}

/// Format 1 had no learner for a whole series. Each begins with its tracks' age, so that they keep their say, and with
/// the record of the first, if `auto` kept one under a `loss` that gives the size of the misses.
fn series_models(
    tracks: &[v1::Track],
    loss: Option<&v1::Loss>,
    experts: usize,
) -> Vec<v2::SeriesModel<'static>> {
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
        let (slots, state) = (experts.len() as u32, [record, vec![learned, lag]].concat().into());
        let model = v2::Model { rounds: 0, slots, experts: experts.into(), state, pending: Vec::new() };
        v2::SeriesModel { kind: ERRORS, level: first.level, model, cutoffs: Vec::new() }
    };
    let gated = firsts.filter(|(_, track)| track.level.is_none() || loss.is_none()).map(model);
    gated.chain(quantile_model(tracks, experts).filter(|_| loss.is_some())).collect()
}

/// `auto` had a learner for each level and horizon. Their losses add up to the record of one for all, worth up to ten cases.
fn quantile_model(tracks: &[v1::Track], experts: usize) -> Option<v2::SeriesModel<'static>> {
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
    let (slots, experts) = (experts as u32, (0..experts as u32).collect());
    let model = v2::Model { rounds: 0, slots, experts, state: state.into(), pending: Vec::new() };
    (typical > 0.0).then(|| v2::SeriesModel { kind: QUANTILES, level: None, model, cutoffs: Vec::new() })
}

/// The sum of the series' records.
fn quantile_pool<'a>(
    models: impl Iterator<Item = &'a v2::SeriesModel<'static>>,
    experts: usize,
) -> Option<v2::Pool<'static>> {
    let mut totals = vec![0.0; 8 * (1 + 2 * experts.div_ceil(8))];
    for state in models.filter(|model| model.kind == QUANTILES).map(|model| &model.model.state.0) {
        totals[0] += state[2 * experts];
        for (expert, at) in (0..experts).map(|expert| (expert, 8 + 16 * (expert / 8) + expert % 8)) {
            (totals[at], totals[at + 8]) =
                (totals[at] + state[expert], totals[at + 8] + state[experts + expert]);
        }
    }
    let (experts, (waiting, digests)) = (experts as u32, Default::default());
    (totals[0] > 0.0).then(|| v2::Pool {
        kind: QUANTILES,
        level: None,
        experts,
        cutoff: i64::MIN,
        times: 0,
        totals: totals.into(),
        waiting,
        digests,
    })
}

/// In `auto`'s state it comes after the screen and MLpol: each slot's excess loss, and then the mean loss.
fn slowest_accuracy(track: &v1::Track) -> Option<&[f64]> {
    track.state.get(10 + 2 * track.slots as usize..=10 + 3 * track.slots as usize)
}

/// Format 1 pooled by BOA, for each horizon. Its weights become ten rounds of independent errors that have those weights
/// as their best mix.
fn pools(old: &[v1::Pool], experts: usize) -> Result<Vec<v2::Pool<'static>>> {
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
        let (experts, cutoff, totals) = (experts as u32, clock.saturating_sub(1), totals.into());
        v2::Pool {
            kind: ERRORS,
            level,
            experts,
            cutoff,
            times: 0,
            totals,
            waiting: Vec::new(),
            digests: Vec::new(),
        }
    };
    Ok(levels.into_iter().map(pool).collect())
}

fn track(old: v1::Track) -> v2::Track<'static> {
    let v1::Track { horizon, level, rounds, slots, last, expired, score, log, .. } = old;
    let pending = old.pending.into_iter().map(|old| {
        let v1::PendingRound { number, cutoff, time, due, outcome, reported, slots, round, .. } = old;
        v2::PendingRound {
            number,
            cutoff,
            time,
            event: [0; 2],
            due,
            outcome,
            reported,
            slots,
            round: round.into(),
        }
    });
    let (experts, state) = (old.experts.into(), old.state.into());
    let model = v2::Model { rounds, slots, experts, state, pending: pending.collect() };
    let last = last.map(|(cutoff, time)| (cutoff, time, [0; 2]));
    v2::Track { horizon, level, model, last, expired, blanks: old.blanks.into(), score, log }
}

pub(super) fn logs(old: Vec<v1::Log>) -> Vec<v2::Log> {
    let issued = |(cutoff, time, combined, outcome)| v2::Issued(cutoff, time, combined, outcome, None);
    old.into_iter()
        .map(|log| v2::Log { settled: log.settled, entries: log.entries.into_iter().map(issued).collect() })
        .collect()
}

pub(super) fn hedge(old: v1::Hedge) -> v2::Hedge<'static> {
    let v1::Hedge { range, gains, rounds, loss, seen, .. } = old;
    let (rule, parts, _) = rule(old.rule, 0);
    let tuning = match old.tuning {
        v1::Tuning::Adaptive => "adaptive".into(),
        v1::Tuning::Fixed(rate) => format!("rate:{rate}"),
        v1::Tuning::Anytime => "anytime".into(),
        v1::Tuning::Doubling => "doubling".into(),
        v1::Tuning::Rounds(rounds) => format!("rounds:{rounds}"),
        v1::Tuning::Loss(loss) => format!("loss:{loss}"),
        v1::Tuning::Rwm(epsilon) => format!("rwm:{epsilon}"),
        v1::Tuning::RwmRounds(rounds) => format!("rwm-rounds:{rounds}"),
        v1::Tuning::RwmLoss(loss) => format!("rwm-loss:{loss}"),
    };
    let (actions, totals, state) =
        (old.actions.into(), old.totals.into(), v2::RuleState { parts, values: old.state });
    v2::Hedge { rule, tuning, range, gains, actions, rounds, loss, seen, state, totals }
}

pub(super) fn progress(old: v1::Progress) -> v2::Progress<'static> {
    v2::Progress {
        latest: old.latest.map(|(time, old)| (time, clock(old))),
        sampled_loss: old.sampled_loss,
        rewind: old.rewind.map(|(fingerprint, before)| (fingerprint, before.into())),
    }
}

pub(super) fn bandit(old: v1::Bandit) -> v2::Bandit<'static> {
    let v1::Bandit { experts, range, seed, decisions, .. } = old;
    let decision = |v1::Decision { id, arm, probability, advice }| v2::Decision {
        id,
        arm,
        probability,
        advice: advice.into(),
    };
    let pending = old.pending.into_values().map(decision).collect();
    let state = v2::RuleState { parts: rule(v1::Rule::Hedge, 0).1, values: old.state };
    v2::Bandit { arms: old.arms.into(), experts, range, seed, decisions, pending, state }
}
