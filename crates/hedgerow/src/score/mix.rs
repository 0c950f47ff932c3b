//! The best fixed mix in hindsight: one set of weights for all series, each on its own scale.

use super::board::Forecaster;
use super::card::{Card, Mix};
use super::job::Scoring;
use super::tally::mirror;
use crate::oracle::convex::{self, Sample};
use crate::panel::Panel;
use crate::{Loss, Monitor, Result};

/// A rough count of the multiplications that so many best convex mixes need, for each forecast in the panel.
#[doc(hidden)]
pub fn convex_cost(loss: Loss, panel: &Panel, mixes: usize) -> f64 {
    let (experts, rounds) = (panel.experts.len() as f64, panel.outcomes.len().max(1) as f64);
    let passes = if loss == Loss::Square { 1.0 } else { convex::TYPICAL_PASSES };
    passes * experts * (1.0 + experts * mixes as f64 / rounds)
}

impl Mix {
    /// The card must have a scored round.
    pub(super) fn of(scoring: &Scoring, card: &mut Card, quantiles: bool, monitor: &Monitor) -> Result<Self> {
        let experts = scoring.panel.experts.len();
        let filled = |expert: &usize| card.overall.filled_loss(Forecaster::Expert(*expert));
        // One that mostly sleeps would only be the combination under another name.
        let rounds = |expert: usize| card.overall.of(Forecaster::Expert(expert)).rounds();
        let most = (0..experts).map(rounds).max().unwrap_or(0);
        let used: Vec<_> = (0..experts).filter(|&expert| 2 * rounds(expert) >= most).collect();
        let best =
            (0..used.len()).min_by(|&a, &b| filled(&used[a]).total_cmp(&filled(&used[b]))).unwrap_or(0);
        let for_all = |weights: &[f64]| {
            let mut all = vec![0.0; experts];
            used.iter().zip(weights).for_each(|(&expert, &weight)| all[expert] = weight);
            all
        };
        if !quantiles && scoring.loss == Loss::Square {
            card.grams.iter_mut().for_each(|gram| mirror(gram, experts + 1));
            let kept = || used.iter().copied().chain([experts]);
            let gram: Vec<_> = kept()
                .flat_map(|row| kept().map(move |column| row * (experts + 1) + column))
                .map(|at| card.grams[1][at])
                .collect();
            let weights = for_all(&convex::square(&gram, used.len(), best));
            let [loss, scaled] =
                std::mem::take(&mut card.grams).map(|gram| convex::quadratic_form(&gram, &weights));
            return Ok(Self { weights, loss, ratio: card.scaled_loss / scaled });
        }
        let (mut sample, mut factors, mut combined) = (Sample::default(), Vec::new(), 0.0);
        let columns: Vec<_> = used.iter().map(|&expert| scoring.panel.columns[expert]).collect();
        let scoring = &Scoring { panel: Panel { columns: &columns, ..scoring.panel }, ..*scoring };
        let scales: foldhash::HashMap<_, _> = card.series.iter().copied().collect();
        for track in scoring.panel.tracks.iter().filter(|track| track.level.is_some() == quantiles) {
            let (scored, scale) = (scoring.scored(track), scales.get(&track.series).copied().unwrap_or(1.0));
            let (unit, factor) = match scored.loss {
                // These have no units.
                Loss::Percentage | Loss::Log | Loss::Custom(_) => (1.0, 1.0),
                Loss::Square | Loss::Expectile(_) => (scale.sqrt(), scale),
                Loss::Absolute | Loss::Pinball(_) => (scale, scale),
            };
            sample.add(scored, unit);
            for round in track.rounds.clone().filter(|&round| scored.is_scored(round)) {
                factors.push(factor);
                combined += scored.loss.of(scoring.combined[round], scoring.panel.outcomes[round]) / factor;
            }
        }
        let weights = sample.best_mix(best, monitor)?;
        let loss = sample.losses(&weights).zip(factors).map(|(loss, factor)| loss * factor).sum();
        let ratio = combined / sample.losses(&weights).sum::<f64>();
        Ok(Self { weights: for_all(&weights), loss, ratio })
    }
}
