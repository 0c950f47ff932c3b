//! Whether combining helped.

use super::measures::Measured;
use super::scorer::Scorer;
use crate::measure::score;
use crate::text::{inert, percent};
use hedgerow::score::{Card, FEWEST_WINDOWS, Forecaster};
use serde::Serialize;

/// A smaller gain is no gain, however sure. One wild outcome can swamp both scores.
const LEAST_SHARE: f64 = 5e-4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Word {
    Helped,
    Harmed,
    Unclear,
    #[default]
    #[serde(rename = "too few")]
    TooFew,
}

/// The combination against one rival, with each series on its own scale.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Verdict {
    #[allow(missing_docs)]
    pub word: Word,
    /// `mean`, `median`, `best model so far`, or a baseline's name. `None` if nothing was scored.
    pub against: Option<String>,
    /// How much lower the combination's score is than the rival's, as a share of the latter.
    pub share: Option<f64>,
    /// A 95% confidence interval, if there is enough time for one.
    pub interval: Option<[f64; 2]>,
    /// The share of series in which the combination did better, if there are several.
    pub series_share: Option<f64>,
    /// The rows that both forecast.
    pub scored_rows: usize,
    #[serde(skip)]
    pub(super) rival: Option<Forecaster>,
    #[serde(skip)]
    windows: usize,
}

/// The share of series in which the combination beat a rival, if there are several.
pub(super) fn series_share(card: &Card, rival: Forecaster) -> Option<f64> {
    let (count, wins) = card
        .by_series(rival)
        .fold((0.0, 0.0), |sums, (_, ratio)| (sums.0 + 1.0, sums.1 + f64::from(ratio < 1.0 - 1e-12)));
    (count > 1.0).then(|| wins / count)
}

impl Scorer<'_> {
    /// Against the chosen baseline, the strongest simple alternative, and the other baselines.
    pub(super) fn verdicts(&self, card: &Card, quantiles: bool) -> Vec<Verdict> {
        let ratio = |rival: Forecaster| card.overall.of(rival).ratio();
        let strongest = Forecaster::SIMPLE
            .into_iter()
            .reduce(|best, own| if ratio(own) > ratio(best) * (1.0 + 1e-12) { own } else { best });
        let mut rivals: Vec<_> = (0..self.baselines.len()).map(Forecaster::Baseline).collect();
        let place = usize::from(self.has_chosen_baseline);
        rivals.splice(place..place, strongest);
        let verdict = |rival: Forecaster| {
            let share = |ratio: f64| 1.0 - score(self.loss(quantiles), ratio, 1);
            let interval = card.interval(rival).map(|[low, high]| [share(high), share(low)]);
            let share = share(ratio(rival));
            Verdict {
                word: match interval {
                    None => Word::TooFew,
                    Some([low, _]) if low > 0.0 && share >= LEAST_SHARE => Word::Helped,
                    Some([_, high]) if high < 0.0 && share <= -LEAST_SHARE => Word::Harmed,
                    Some(_) => Word::Unclear,
                },
                against: Some(self.name(rival).into()),
                share: Some(share),
                interval,
                series_share: series_share(card, rival),
                scored_rows: card.overall.of(rival).rounds(),
                rival: Some(rival),
                windows: card.windows,
            }
        };
        rivals.into_iter().filter(|&rival| card.overall.of(rival).rounds() > 0).map(verdict).collect()
    }
}

impl Verdict {
    pub(super) fn rival_among<'a>(
        &self,
        forecasters: impl IntoIterator<Item = &'a Measured>,
    ) -> Option<&'a Measured> {
        forecasters.into_iter().find(|own| Some(own.forecaster) == self.rival)
    }

    /// The rival as a sentence names it.
    pub(super) fn rival_name(&self) -> String {
        let name = inert(self.against.as_deref().unwrap_or_default());
        if let Some(Forecaster::Baseline(_)) = self.rival { name } else { format!("the {name}") }
    }

    /// The verdict, and what qualifies it.
    pub(super) fn sentences(&self, measure: &str) -> Vec<String> {
        let (Some(share), rival) = (self.share, self.rival_name()) else {
            return vec!["No row has both a forecast and an outcome, so there is nothing to score.".into()];
        };
        if share.abs() < 1e-9 {
            return vec![format!("The combination does exactly as well as {rival}.")];
        }
        let opening = match self.word {
            Word::Helped => "Combining helped",
            Word::Harmed => "Combining did harm",
            Word::Unclear => "No clear difference",
            Word::TooFew => "Too few rounds to tell",
        };
        let side =
            |share: f64| format!("{} {}", percent(share.abs()), if share > 0.0 { "below" } else { "above" });
        let interval = self.interval.map(|[low, high]| match low * high > 0.0 {
            true => format!(
                " (95% interval: {} to {})",
                percent(low.abs().min(high.abs())),
                percent(low.abs().max(high.abs()))
            ),
            false => format!(" (95% interval: {} to {})", side(low), side(high)),
        });
        let mut sentences = vec![match share > -100.0 {
            true => format!(
                "{opening}: {measure} is {} that of {rival}{}.",
                side(share),
                interval.unwrap_or_default()
            ),
            false => format!("{opening}: {measure} is over a hundred times that of {rival}."),
        }];
        if self.word == Word::TooFew && self.windows < FEWEST_WINDOWS {
            sentences.push(format!(
                "A verdict takes {FEWEST_WINDOWS} windows of time that do not overlap, however many series there are. This has {}.", self.windows
            ));
        }
        sentences.extend(self.series_share.map(|share| {
            format!(
                "Each series counts on its own scale, and it beat {rival} in {:.0}% of them.",
                share * 100.0
            )
        }));
        sentences
    }
}
