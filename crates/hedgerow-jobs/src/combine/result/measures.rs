//! One forecaster's measures, by name.

use super::output::bound_levels;
use super::scorer::Scorer;
use crate::measure::score;
use crate::text::short;
use hedgerow::combine::Track;
use hedgerow::score::{Board, Forecaster};
use serde::Serialize;

/// How often outcomes fell at or below a quantile.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Coverage {
    pub level: f64,
    pub at_or_below: f64,
    /// For a level below one half whose mirror image was also forecast: how often outcomes fell between the two.
    pub inside: Option<f64>,
}

impl Coverage {
    /// From rising levels, each with the shares of outcomes below that quantile, and at or below it.
    fn of(levels: &[(f64, [f64; 2])]) -> Vec<Self> {
        let coverage = |&(level, [below, at_or_below]): &(f64, [f64; 2])| {
            let upper = levels.iter().find(|upper| level < 0.5 && (level + upper.0 - 1.0).abs() < 1e-9);
            Self { level, at_or_below, inside: upper.map(|upper| (upper.1[1] - below).max(0.0)) }
        };
        levels.iter().map(coverage).collect()
    }

    /// The nominal coverage of the interval that starts at this level, as in `80`.
    pub(super) fn nominal(&self) -> String {
        short(100.0 * (1.0 - 2.0 * self.level))
    }
}

/// A forecaster's measures, over the rows that it forecast. One that does not apply is NaN, and null in JSON.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Measured {
    #[serde(skip)]
    pub(super) forecaster: Forecaster,
    pub name: String,
    /// `combination`, `alternative`, `baseline` or `expert`.
    pub role: &'static str,
    pub scored_rows: usize,
    /// By the card's measure.
    pub score: f64,
    /// The combination's score on the same rows.
    pub combined: f64,
    /// Its score over the combination's, with each series on its own scale.
    pub relative: f64,
    pub mae: f64,
    pub rmse: f64,
    pub bias: f64,
    pub wape: f64,
    pub mase: f64,
    pub rmsse: f64,
    pub wis: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<Coverage>,
}

impl Measured {
    pub(super) const NAMES: [&str; 7] = ["MAE", "RMSE", "bias", "WAPE", "MASE", "RMSSE", "WIS"];

    pub(super) fn values(&self) -> [f64; 7] {
        [self.mae, self.rmse, self.bias, self.wape, self.mase, self.rmsse, self.wis]
    }

    /// How much lower the combination's score is, as a share of this one's.
    pub(super) fn gain(&self) -> f64 {
        1.0 - 1.0 / self.relative
    }

    /// Its name, marked so that no expert's can be taken for it.
    pub(super) fn label(&self) -> String {
        match self.role {
            "alternative" => format!("({})", self.name),
            "baseline" => format!("{} (baseline)", self.name),
            _ => self.name.clone(),
        }
    }

    /// How often outcomes fell in the interval that starts at `level`.
    pub(super) fn inside(&self, level: f64) -> f64 {
        self.coverage.iter().find(|own| own.level == level).and_then(|own| own.inside).unwrap_or(f64::NAN)
    }
}

impl Scorer<'_> {
    /// `tracks` are those that the board covers.
    pub(super) fn measured<'t>(
        &self,
        board: &Board,
        quantiles: bool,
        forecaster: Forecaster,
        tracks: impl Iterator<Item = &'t Track>,
    ) -> Measured {
        let (own, loss) = (board.of(forecaster), self.loss(quantiles));
        let coverage = match forecaster {
            Forecaster::Combined if !self.bounds.is_empty() => Coverage::of(&self.bound_shares(tracks)),
            _ => Coverage::of(&board.levels(forecaster).collect::<Vec<_>>()),
        };
        // Twice the mean pinball loss is the weighted interval score only of a median and whole intervals.
        let intervals = coverage.iter().filter(|own| own.inside.is_some()).count();
        let is_whole = quantiles
            && intervals > 0
            && coverage.iter().filter(|own| own.level != 0.5).count() == 2 * intervals;
        // Only the class that came true is scored, so errors would all have one sign.
        let error = |value: f64| if self.settings.classes { f64::NAN } else { value };
        Measured {
            forecaster,
            name: self.name(forecaster).into(),
            role: match forecaster {
                Forecaster::Combined => "combination",
                Forecaster::Baseline(_) => "baseline",
                Forecaster::Expert(_) => "expert",
                _ => "alternative",
            },
            scored_rows: own.rounds(),
            score: score(loss, own.loss(), own.rounds()),
            combined: score(loss, own.combined_loss(), own.rounds()),
            relative: 1.0 / score(loss, own.ratio(), 1).max(1e-100),
            mae: error(own.mae()),
            rmse: error(own.rmse()),
            bias: error(own.bias()),
            wape: error(own.wape()),
            mase: own.mase(),
            rmsse: own.rmsse(),
            wis: if is_whole { 2.0 * own.loss() / own.rounds() as f64 } else { f64::NAN },
            coverage,
        }
    }

    /// Every forecaster that has a scored row.
    pub(super) fn all_measured<'t>(
        &self,
        board: &Board,
        quantiles: bool,
        tracks: impl Iterator<Item = &'t Track> + Clone,
    ) -> Vec<Measured> {
        let scored = self.forecasters().filter(|&forecaster| board.of(forecaster).rounds() > 0);
        scored.map(|forecaster| self.measured(board, quantiles, forecaster, tracks.clone())).collect()
    }

    /// For the intervals that were put around point forecasts, over the rounds that have one and an outcome.
    fn bound_shares<'t>(&self, tracks: impl Iterator<Item = &'t Track>) -> Vec<(f64, [f64; 2])> {
        let (ends, mut rounds) = (2 * self.settings.levels.len(), 0.0);
        let mut counts = vec![[0.0; 2]; ends];
        for round in tracks.flat_map(|track| track.rounds.clone()) {
            let (bounds, outcome) = (&self.bounds[round * ends..][..ends], self.panel.outcomes[round]);
            if !(bounds[0] + outcome + self.combined[round]).is_nan() {
                rounds += 1.0;
                for ([below, at_or_below], &bound) in counts.iter_mut().zip(bounds) {
                    (*below, *at_or_below) =
                        (*below + f64::from(outcome < bound), *at_or_below + f64::from(outcome <= bound));
                }
            }
        }
        let levels = bound_levels(&self.settings.levels).zip(counts).filter(|_| rounds > 0.0);
        levels.map(|(level, counts)| (level, counts.map(|count| count / rounds))).collect()
    }
}
