//! Sorts each forecast's quantiles, so that they never cross.

use crate::combine::replay::Replay;
use crate::panel::Panel;

/// Sorting never raises the summed pinball loss. What it moves goes into the offset.
pub(crate) fn uncross(panel: &Panel, replay: &mut Replay) {
    let width = panel.experts.len() + 1;
    let (mut rounds, mut values) = (Vec::new(), Vec::new());
    let levels = panel.tracks.chunk_by(|a, b| (a.series, a.horizon) == (b.series, b.horizon));
    for tracks in levels.filter(|tracks| tracks.len() > 1) {
        rounds.clear();
        let quantiles = tracks.iter().filter(|track| track.level.is_some());
        rounds.extend(
            quantiles
                .flat_map(|track| track.rounds.clone())
                .filter(|&round| !replay.combined[round].is_nan()),
        );
        rounds.sort_by_key(|&round| panel.key(round));
        for forecast in rounds.chunk_by(|&a, &b| panel.key(a) == panel.key(b)) {
            values.clear();
            values.extend(forecast.iter().map(|&round| replay.combined[round]));
            values.sort_unstable_by(f64::total_cmp);
            for (&round, &value) in forecast.iter().zip(&values) {
                if let Some(offset) = replay.weights.get_mut((round + 1) * width - 1) {
                    *offset += value - replay.combined[round];
                }
                replay.combined[round] = value;
            }
        }
    }
}
