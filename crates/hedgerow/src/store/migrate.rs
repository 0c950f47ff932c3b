//! From format 1 to format 2. Format 1 did not name a learner's parts, so their names and order are listed here.

use super::v2::{Part, Parts, Width};
use super::{v1, v2};

pub(crate) const ONE: Width = Width::Fixed(1);

/// Parts of one width under `group`. `name*3` stands for three copies.
pub(crate) fn group(group: &str, width: Width, names: &str) -> Vec<Part> {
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
pub(crate) fn rule(rule: v1::Rule, members: u8) -> (String, Parts, Vec<Part>) {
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

pub(crate) fn clock(old: v1::Clock) -> v2::Clock {
    match old {
        v1::Clock::Integer => v2::Clock::Integer,
        v1::Clock::Decimal => v2::Clock::Decimal,
        v1::Clock::Calendar => v2::Clock::Calendar,
    }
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
