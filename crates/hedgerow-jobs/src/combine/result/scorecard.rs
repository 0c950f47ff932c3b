//! The scores of a run, as the summary gives them.

use super::measures::{Coverage, Measured};
use super::scorer::{Cards, Scorer};
use super::verdict::{Verdict, series_share};
use crate::combine::options::Oracle;
use crate::measure::{measure, score};
use hedgerow::score::{Board, Card, Forecaster, Oracles};
use serde::Serialize;
use serde_json::{Map, Value};

/// In the data's own units: RMSE under square loss, and else the mean loss. The mean and the median are of all experts,
/// and the best are chosen in hindsight for each track. `None` where there is nothing to score or it was not computed.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[allow(missing_docs)]
pub struct Scores {
    pub combined: Option<f64>,
    pub mean: Option<f64>,
    pub median: Option<f64>,
    pub best_expert: Option<f64>,
    pub best_convex: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_linear: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_switching: Option<f64>,
}

/// How much lower the combination's score is than the mean's in [`Scores`], as a share of the latter.
#[derive(Clone, Debug, Serialize)]
pub struct Gain {
    /// Negative if combining did harm.
    pub share: f64,
    /// A 95% confidence interval, if there are enough rounds for one.
    pub interval: Option<[f64; 2]>,
    /// The share of series in which the combination beat the mean, if there are several.
    pub series_share: Option<f64>,
}

/// The scores at one horizon.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct HorizonScores {
    pub horizon: i32,
    pub scored_rows: usize,
    pub scores: Scores,
    pub forecasters: Vec<Measured>,
}

/// The fixed weights that would have been best for all series together.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct BestMix {
    pub weights: Map<String, Value>,
    pub score: f64,
    /// As in [`Measured`].
    pub relative: f64,
}

/// The comparison for point forecasts, or for quantiles.
#[derive(Clone, Debug, Default, Serialize)]
#[allow(missing_docs)]
pub struct Scorecard {
    /// What the scores are, such as `RMSE`.
    pub measure: String,
    /// Whether each scored row stands for an event, by the class that came true.
    #[serde(skip)]
    pub of_events: bool,
    /// Whether the best convex mix of each track was asked for.
    #[serde(skip)]
    pub shows_convex: bool,
    pub scored_rows: usize,
    pub verdict: Verdict,
    /// Against the strongest simple alternative, if a baseline was chosen, and against other baselines.
    pub other_verdicts: Vec<Verdict>,
    /// The experts that the simple alternatives leave out.
    pub junk: Vec<String>,
    pub forecasters: Vec<Measured>,
    pub best_mix: Option<BestMix>,
    pub scores: Scores,
    pub gain: Option<Gain>,
    /// Each expert's own score, with the combined forecast standing in while it sleeps.
    pub expert_scores: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub horizons: Vec<HorizonScores>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<Coverage>,
}

impl Scorer<'_> {
    /// The card for quantiles or for point forecasts; `None` if there are none of that kind.
    pub fn scorecard(&self, cards: &Cards, quantiles: bool) -> Option<Scorecard> {
        let (card, loss, oracles) =
            (cards.kinds[usize::from(quantiles)].as_ref()?, self.loss(quantiles), cards.wanted.oracles);
        let (rounds, experts) = (card.overall.of(Forecaster::Combined).rounds(), self.panel.experts);
        let forecasters = self.all_measured(&card.overall, quantiles, self.panel.tracks.iter());
        let mut verdicts = self.verdicts(card, quantiles).into_iter();
        let horizon = |(&horizon, board): (&i32, &Board)| HorizonScores {
            horizon,
            scored_rows: board.of(Forecaster::Combined).rounds(),
            scores: self.scores(board, quantiles, oracles),
            forecasters: self.all_measured(
                board,
                quantiles,
                self.panel.tracks.iter().filter(|track| track.horizon == horizon),
            ),
        };
        let filled =
            |expert| score(loss, card.overall.filled_loss(Forecaster::Expert(expert)), rounds).into();
        Some(Scorecard {
            measure: measure(loss).into(),
            of_events: self.settings.classes,
            shows_convex: self.oracles.contains(&Oracle::Convex),
            scored_rows: rounds,
            verdict: verdicts.next().unwrap_or_default(),
            other_verdicts: verdicts.collect(),
            junk: self.junk.everywhere.iter().map(|&expert| experts[expert].clone()).collect(),
            coverage: forecasters.first().map(|combined| combined.coverage.clone()).unwrap_or_default(),
            forecasters,
            best_mix: card.mix.as_ref().map(|mix| BestMix {
                weights: experts
                    .iter()
                    .cloned()
                    .zip(mix.weights.iter().map(|&weight| weight.into()))
                    .collect(),
                score: score(loss, mix.loss, rounds),
                relative: 1.0 / score(loss, mix.ratio, 1),
            }),
            scores: self.scores(&card.overall, quantiles, oracles),
            gain: self.gain(card, quantiles),
            expert_scores: experts.iter().cloned().zip((0..).map(filled)).collect(),
            horizons: card.horizons.iter().map(horizon).filter(|own| own.scored_rows > 0).collect(),
        })
    }

    fn scores(&self, board: &Board, quantiles: bool, oracles: Oracles) -> Scores {
        let rounds = board.of(Forecaster::Combined).rounds();
        let score =
            |total, wanted: bool| (wanted && rounds > 0).then(|| score(self.loss(quantiles), total, rounds));
        Scores {
            combined: score(board.of(Forecaster::Combined).loss(), true),
            mean: score(board.of(Forecaster::PlainMean).loss(), true),
            median: score(board.of(Forecaster::PlainMedian).loss(), true),
            best_expert: score(board.hindsight.expert, true),
            best_convex: score(board.hindsight.convex, oracles.convex),
            best_linear: score(board.hindsight.linear, oracles.linear),
            best_switching: score(board.hindsight.switching, oracles.switches.is_some()),
        }
    }

    fn gain(&self, card: &Card, quantiles: bool) -> Option<Gain> {
        let (mean, share) =
            (card.overall.of(Forecaster::PlainMean), |ratio| 1.0 - score(self.loss(quantiles), ratio, 1));
        (mean.loss() > 0.0).then(|| Gain {
            share: share(mean.combined_loss() / mean.loss()),
            interval: card.raw_interval().map(|[low, high]| [share(high), share(low)]),
            series_share: series_share(card, Forecaster::PlainMean),
        })
    }
}
