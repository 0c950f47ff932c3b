//! Finds an expert that is the outcome itself, rounded or barely changed.

use hedgerow::combine::Panel;

/// Rounds are judged in stretches of this many, so that each has a scale of its own.
const STRETCH: usize = 10;
const MOST_STRETCHES: usize = 100;
/// A copy's error is at most this share of both the outcome's moves and the other experts' errors.
const NEAR: f64 = 0.04;
const NEARLY_ALL: f64 = 0.9;

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values
        .filter(|value| !value.is_nan())
        .fold((0.0, 0.0), |own, value| (own.0 + value.abs(), own.1 + 1.0));
    sum / count
}

/// The largest power of ten that divides all values.
fn precision(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let divides =
        |unit: &f64| values.clone().all(|value| (value / unit - (value / unit).round()).abs() < 1e-6);
    [1000.0, 100.0, 10.0, 1.0, 0.1, 0.01, 0.001].into_iter().find(divides).unwrap_or(0.0)
}

/// The first expert that passes `is_suspect`, and all but equals the outcome in nearly every round.
pub(crate) fn near_copy(panel: &Panel, is_suspect: impl Fn(&str) -> bool) -> Option<usize> {
    let (outcomes, experts) = (panel.outcomes, panel.experts.len());
    let stretches = (outcomes.len() / STRETCH).min(MOST_STRETCHES).min(100_000 / experts.max(1) + 1);
    // Rounds in which the outcome stands still tell nothing: repeating the last one is a fair forecast.
    let tells =
        |&round: &usize| !outcomes[round].is_nan() && (round == 0 || outcomes[round] != outcomes[round - 1]);
    let value = |round: usize, expert: usize| {
        panel
            .values
            .get(panel.row_number(round) * panel.stride + panel.columns[expert])
            .copied()
            .unwrap_or(f64::NAN)
    };
    // For each expert: its rounds, and those that are near, rounded or cut short.
    let (mut counts, mut distinct) = (vec![[0.0; 4]; experts], foldhash::HashSet::default());
    for stretch in 0..stretches {
        let start = stretch * (outcomes.len() / stretches);
        let rounds: Vec<_> = (start..start + STRETCH).filter(tells).collect();
        let error = |expert: usize| mean(rounds.iter().map(|&round| value(round, expert) - outcomes[round]));
        let mut errors: Vec<_> = (0..experts).map(error).filter(|error| !error.is_nan()).collect();
        errors.sort_unstable_by(f64::total_cmp);
        let moves = mean(rounds.windows(2).map(|pair| outcomes[pair[1]] - outcomes[pair[0]]));
        let scale = errors.get(errors.len().div_ceil(2)).map_or(moves, |others| others.min(moves));
        distinct.extend(rounds.iter().map(|&round| outcomes[round].to_bits()));
        for (expert, [all, near, rounded, cut]) in counts.iter_mut().enumerate() {
            let pairs = rounds
                .iter()
                .map(|&round| (value(round, expert), outcomes[round]))
                .filter(|pair| !pair.0.is_nan());
            let unit = Some(precision(pairs.clone().map(|pair| pair.0)))
                .filter(|&unit| unit <= moves)
                .unwrap_or(0.0);
            for (value, outcome) in pairs {
                let error = outcome - value;
                *all += 1.0;
                *near += f64::from(error.abs() <= NEAR * scale);
                *rounded += f64::from(error.abs() <= 0.5001 * unit);
                *cut += f64::from(error >= 0.0 && error < 0.9999 * unit);
            }
        }
    }
    // With few values to choose from, a good classifier is mostly exact.
    let share = if distinct.len() < 5 { 1.0 } else { NEARLY_ALL };
    let is_copy = |&[all, near, rounded, cut]: &[f64; 4]| {
        all >= STRETCH as f64 && f64::max(near, rounded).max(cut) >= share * all
    };
    (0..experts).find(|&expert| is_copy(&counts[expert]) && is_suspect(&panel.experts[expert]))
}
