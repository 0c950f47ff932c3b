//! Scores of the models that are compared with the combination, and are no part of it.

use super::scores::{measure, score};
use crate::combine::prepared::Prepared;
use hedgerow::Loss;
use hedgerow::combine::Replay;
use serde::Serialize;

/// A baseline's score and the combination's, over the rows that both forecast.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Baseline {
    pub name: String,
    pub measure: &'static str,
    pub scored_rows: usize,
    pub score: Option<f64>,
    pub combined: Option<f64>,
}

/// Each is scored on its quantiles or, if it has none, on its other forecasts.
pub(super) fn baselines(prepared: &Prepared, replay: &Replay) -> Vec<Baseline> {
    let panel = prepared.scored_panel();
    let scored = |(name, column): &(String, usize), quantiles: bool| {
        let (mut rows, mut own, mut combined) = (0, 0.0, 0.0);
        for track in panel.tracks.iter().filter(|track| track.level.is_some() == quantiles) {
            let loss = track.level.map_or(prepared.settings.loss, Loss::Pinball);
            for round in track.rounds.clone() {
                let (forecast, outcome) =
                    (panel.values[panel.row_number(round) * panel.stride + column], panel.outcomes[round]);
                if !(forecast + outcome + replay.combined[round]).is_nan() {
                    (rows, own, combined) = (
                        rows + 1,
                        own + loss.of(forecast, outcome),
                        combined + loss.of(replay.combined[round], outcome),
                    );
                }
            }
        }
        let loss = if quantiles { Loss::Pinball(0.5) } else { prepared.settings.loss };
        let mean = |total| (rows > 0).then(|| score(loss, total, rows));
        Baseline {
            name: name.clone(),
            measure: measure(loss),
            scored_rows: rows,
            score: mean(own),
            combined: mean(combined),
        }
    };
    let baseline =
        |own| Some(scored(own, true)).filter(|own| own.scored_rows > 0).unwrap_or_else(|| scored(own, false));
    prepared.records.baselines.iter().map(baseline).collect()
}
