//! Sorts each forecast's quantiles, so that they never cross.

use crate::combine::replay::Replay;
use crate::panel::Panel;

/// Sorting never raises the summed pinball loss. A point forecast is then brought inside the intervals. What moves goes
/// into the offset.
pub(crate) fn uncross(panel: &Panel, replay: &mut Replay) {
    let width = panel.experts.len() + 1;
    let (mut rounds, mut values) = (Vec::new(), Vec::new());
    let levels = panel.tracks.chunk_by(|a, b| (a.series, a.horizon) == (b.series, b.horizon));
    for tracks in levels.filter(|tracks| tracks.len() > 1 && tracks.iter().any(|track| track.level.is_some()))
    {
        rounds.clear();
        for track in tracks {
            rounds.extend(
                track
                    .rounds
                    .clone()
                    .filter(|&round| !replay.combined[round].is_nan())
                    .map(|round| (round, track.level)),
            );
        }
        rounds.sort_by_key(|&(round, _)| panel.identity(round));
        for forecast in rounds.chunk_by(|a, b| panel.identity(a.0) == panel.identity(b.0)) {
            let quantiles = || forecast.iter().filter(|(_, level)| level.is_some());
            values.clear();
            values.extend(quantiles().map(|&(round, _)| replay.combined[round]));
            values.sort_unstable_by(f64::total_cmp);
            let (mut low, mut high) = (f64::MIN, f64::MAX);
            let mut set = |round: usize, change: &dyn Fn(f64) -> f64| {
                let value = change(replay.combined[round]);
                if let Some(offset) = replay.weights.get_mut((round + 1) * width - 1) {
                    *offset += value - replay.combined[round];
                }
                replay.combined[round] = value;
            };
            for (&(round, level), &value) in quantiles().zip(&values) {
                set(round, &|_| value);
                (low, high) = (
                    if level < Some(0.5) { value } else { low },
                    if level > Some(0.5) { high.min(value) } else { high },
                );
            }
            forecast
                .iter()
                .filter(|(_, level)| level.is_none())
                .for_each(|&(round, _)| set(round, &|point| point.max(low).min(high)));
        }
    }
}
