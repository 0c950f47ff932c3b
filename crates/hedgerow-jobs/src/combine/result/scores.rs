//! How the combination compares, and how sure that is.

use super::output::bound_levels;
use crate::Result;
use crate::combine::options::Oracle;
use crate::error::misuse;
use hedgerow::combine::{Panel, Track};
use hedgerow::oracle::{self, Comparison, Totals, Wanted};
use hedgerow::{Delay, Loss, Monitor, Settings};
use serde::Serialize;
use std::collections::BTreeMap;

/// The best convex mix is computed unasked if it costs at most this many multiplications for each forecast, which
/// is about what reading the forecast costs, or this many in all, which is a blink.
const CHEAP_PER_FORECAST: f64 = 100.0;
const CHEAP_IN_ALL: f64 = 1e9;
const MOST_MIXED_EXPERTS: usize = 5000;
/// The scored rounds are cut into at most this many stretches of time, which are taken to be independent.
const MOST_BATCHES: usize = 20;
const FEWEST_BATCHES: usize = 5;

/// RMSE under square loss, and else the mean loss. `None` where there is nothing to score or it was not computed.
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

/// How much lower the combination's score is than the mean's, as a share of the latter.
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
}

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
    /// For the intervals that were put around point forecasts, over the rounds that have one and an outcome.
    pub(crate) fn of_bounds(coverages: &[f64], bounds: &[f64], outcomes: &[f64]) -> Vec<Self> {
        let (ends, mut rounds) = (2 * coverages.len(), 0.0);
        let mut counts = vec![[0.0; 2]; ends];
        for (bounds, &outcome) in bounds
            .chunks(ends.max(1))
            .zip(outcomes)
            .filter(|(bounds, outcome)| !(bounds[0] + **outcome).is_nan())
        {
            rounds += 1.0;
            for ([below, at_or_below], &bound) in counts.iter_mut().zip(bounds) {
                (*below, *at_or_below) =
                    (*below + f64::from(outcome < bound), *at_or_below + f64::from(outcome <= bound));
            }
        }
        let coverage = |(end, level): (usize, f64)| Self {
            level: (level * 1e10).round() / 1e10,
            at_or_below: counts[end][1] / rounds,
            inside: (level < 0.5).then(|| (counts[ends - 1 - end][1] - counts[end][0]) / rounds),
        };
        bound_levels(coverages).enumerate().filter(|_| rounds > 0.0).map(coverage).collect()
    }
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
    pub scored_rows: usize,
    pub scores: Scores,
    pub gain: Option<Gain>,
    /// Each expert's own score, with the combined forecast standing in while it sleeps.
    pub expert_scores: serde_json::Map<String, serde_json::Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub horizons: Vec<HorizonScores>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<Coverage>,
}

/// The summed losses of a replay and of everything that it is compared with.
pub struct Tallied {
    wanted: Wanted,
    comparison: Comparison,
}

impl Tallied {
    /// Scores `combined`, with the oracles asked for and those that are cheap.
    pub fn new(
        settings: &Settings,
        panel: &Panel,
        combined: &[f64],
        (oracles, switches): (&[Oracle], Option<u16>),
        monitor: &Monitor,
    ) -> Result<Self> {
        check_oracles(settings, panel, oracles)?;
        let cost = oracle::convex_cost(
            if all_square(settings, panel) { Loss::Square } else { Loss::Absolute },
            panel,
        );
        let cheap = cost <= CHEAP_PER_FORECAST
            || cost * (combined.len() * panel.experts.len()) as f64 <= CHEAP_IN_ALL;
        let wanted = Wanted {
            convex: cheap || oracles.contains(&Oracle::Convex),
            linear: oracles.contains(&Oracle::Linear),
            switches: switches.map(usize::from),
        };
        monitor.begin("scoring", combined.len() as u64);
        Ok(Self { wanted, comparison: oracle::compare(settings.loss, panel, combined, wanted, monitor)? })
    }

    /// Takes the same arguments as [`Self::new`] did.
    pub fn scorer<'a>(&'a self, settings: &'a Settings, panel: Panel<'a>, combined: &'a [f64]) -> Scorer<'a> {
        Scorer { settings, panel, combined, wanted: self.wanted, comparison: &self.comparison }
    }
}

/// Turns summed losses into scores.
pub struct Scorer<'a> {
    settings: &'a Settings,
    panel: Panel<'a>,
    combined: &'a [f64],
    wanted: Wanted,
    pub(crate) comparison: &'a Comparison,
}

impl Scorer<'_> {
    /// Why an oracle was left out.
    pub(crate) fn omission(&self) -> Option<String> {
        let note = "the best convex mix is left out, since it would take longer than the rest; ask for it with --oracle convex";
        (!self.wanted.convex).then(|| note.into())
    }

    pub(crate) fn tracks(&self, quantiles: bool) -> impl Iterator<Item = (&Track, &Totals)> + Clone {
        self.panel
            .tracks
            .iter()
            .zip(&self.comparison.tracks)
            .filter(move |(track, _)| track.level.is_some() == quantiles)
    }

    /// Turns a summed loss into a score.
    pub(crate) fn score(&self, quantiles: bool, total: f64, rounds: usize) -> f64 {
        score(if quantiles { Loss::Pinball(0.5) } else { self.settings.loss }, total, rounds)
    }

    fn scores(&self, quantiles: bool, totals: &Totals) -> Scores {
        let score = |total, wanted: bool| {
            (wanted && totals.rounds > 0).then(|| self.score(quantiles, total, totals.rounds))
        };
        Scores {
            combined: score(totals.combined, true),
            mean: score(totals.mean, true),
            median: score(totals.median, true),
            best_expert: score(totals.best_expert, true),
            best_convex: score(totals.best_convex, self.wanted.convex),
            best_linear: score(totals.best_linear, self.wanted.linear),
            best_switching: score(totals.best_switching, self.wanted.switches.is_some()),
        }
    }

    /// The card for quantiles or for point forecasts; `None` if there are none of that kind.
    pub fn card(&self, quantiles: bool) -> Option<Scorecard> {
        self.tracks(quantiles).next()?;
        let (mut totals, mut horizons) = (Totals::default(), BTreeMap::<i32, Totals>::new());
        for (track, &own) in self.tracks(quantiles) {
            totals += own;
            *horizons.entry(track.horizon).or_default() += own;
        }
        horizons.retain(|_, totals| self.settings.delay == Delay::Cutoff && totals.rounds > 0);
        let experts = self.panel.experts.iter().zip(&self.comparison.experts[usize::from(quantiles)]);
        Some(Scorecard {
            measure: measure(if quantiles { Loss::Pinball(0.5) } else { self.settings.loss }).into(),
            of_events: self.settings.classes,
            scored_rows: totals.rounds,
            scores: self.scores(quantiles, &totals),
            gain: (totals.mean > 0.0).then(|| self.gain(quantiles, &totals)),
            expert_scores: experts
                .map(|(name, &total)| (name.clone(), self.score(quantiles, total, totals.rounds).into()))
                .collect(),
            horizons: horizons
                .iter()
                .map(|(&horizon, totals)| HorizonScores {
                    horizon,
                    scored_rows: totals.rounds,
                    scores: self.scores(quantiles, totals),
                })
                .collect(),
            coverage: if quantiles { self.coverage() } else { Vec::new() },
        })
    }

    /// Each series' totals, in the order of the tracks.
    pub(crate) fn by_series(&self, quantiles: bool) -> Vec<(u32, Totals)> {
        let mut series: Vec<(u32, Totals)> = Vec::new();
        for (track, &totals) in self.tracks(quantiles).filter(|(_, totals)| totals.rounds > 0) {
            match series.last_mut() {
                Some((last, sum)) if *last == track.series => *sum += totals,
                _ => series.push((track.series, totals)),
            }
        }
        series
    }

    fn gain(&self, quantiles: bool, totals: &Totals) -> Gain {
        let series = self.by_series(quantiles);
        let longest = self.tracks(quantiles).map(|(_, totals)| totals.rounds).max().unwrap_or(0);
        let delay = match self.settings.delay {
            Delay::Horizon(horizon) => horizon as usize,
            Delay::Cutoff => {
                self.tracks(quantiles).map(|(track, _)| track.horizon.max(1) as usize).max().unwrap_or(1)
            }
        };
        // Series move together, so batches are stretches of time across all of them. Only if there is too little
        // time are the series themselves the batches.
        let count = (longest / (2 * delay)).min(MOST_BATCHES);
        let batches = if count >= FEWEST_BATCHES {
            self.batches(quantiles, count)
        } else {
            series.iter().map(|(_, totals)| [totals.combined, totals.mean]).collect()
        };
        let (ratio, freedom) = (totals.combined / totals.mean, batches.len() as f64 - 1.0);
        let scatter: f64 =
            batches.iter().map(|[combined, mean]| ((combined - ratio * mean) / totals.mean).powi(2)).sum();
        // Student's 97.5% point, by its expansion in 1/freedom.
        let reach = (1.96 + (2.372 + (2.823 + 2.556 / freedom) / freedom) / freedom)
            * (scatter * (freedom + 1.0) / freedom).sqrt();
        let share = |ratio: f64| 1.0 - self.score(quantiles, ratio.max(0.0), 1);
        let wins = series.iter().filter(|(_, totals)| totals.combined < totals.mean * (1.0 - 1e-12)).count();
        Gain {
            share: share(ratio),
            interval: (batches.len() >= FEWEST_BATCHES).then(|| [share(ratio + reach), share(ratio - reach)]),
            series_share: (series.len() > 1).then(|| wins as f64 / series.len() as f64),
        }
    }

    /// The summed losses of the combination and the mean in each stretch.
    fn batches(&self, quantiles: bool, count: usize) -> Vec<[f64; 2]> {
        let mut batches = vec![[0.0; 2]; count];
        for (track, totals) in self.tracks(quantiles) {
            let (loss, mut seen, mut batch) = (track.level.map_or(self.settings.loss, Loss::Pinball), 0, 0);
            for round in track.rounds.clone().filter(|&round| !self.comparison.means[round].is_nan()) {
                while seen >= (batch + 1) * totals.rounds {
                    batch += 1;
                }
                batches[batch][0] += loss.of(self.combined[round], self.panel.outcomes[round]);
                batches[batch][1] += loss.of(self.comparison.means[round], self.panel.outcomes[round]);
                seen += count;
            }
        }
        batches
    }

    fn coverage(&self) -> Vec<Coverage> {
        let mut levels = BTreeMap::<u64, [f64; 3]>::new();
        for (track, totals) in self.tracks(true).filter(|(_, totals)| totals.rounds > 0) {
            let [rounds, below, at_or_below] =
                levels.entry((track.level.unwrap_or(0.0) * 1e10).round() as u64).or_default();
            *rounds += totals.rounds as f64;
            for round in track.rounds.clone() {
                *below += f64::from(self.panel.outcomes[round] < self.combined[round]);
                *at_or_below += f64::from(self.panel.outcomes[round] <= self.combined[round]);
            }
        }
        let coverage = |(&level, &[rounds, below, at_or_below]): (&u64, &[f64; 3])| {
            let upper = levels.get(&(10_000_000_000 - level)).filter(|_| level < 5_000_000_000);
            Coverage {
                level: level as f64 / 1e10,
                at_or_below: at_or_below / rounds,
                inside: upper.map(|upper| upper[2] / upper[0] - below / rounds),
            }
        };
        levels.iter().map(coverage).collect()
    }
}

fn all_square(settings: &Settings, panel: &Panel) -> bool {
    settings.loss == Loss::Square && panel.tracks.iter().all(|track| track.level.is_none())
}

pub(crate) fn check_oracles(settings: &Settings, panel: &Panel, oracles: &[Oracle]) -> Result<()> {
    if oracles.contains(&Oracle::Linear) && !all_square(settings, panel) {
        misuse!(
            "the best linear mix is defined for point forecasts under square loss; leave out --oracle linear"
        );
    }
    if !oracles.is_empty() && panel.experts.len() > MOST_MIXED_EXPERTS {
        misuse!(
            "--oracle takes at most {MOST_MIXED_EXPERTS} experts, since its memory grows with their square; choose fewer with --experts"
        );
    }
    Ok(())
}

/// A summed loss as the score that [`measure`] names.
pub(crate) fn score(loss: Loss, total: f64, rounds: usize) -> f64 {
    let mean = total / rounds as f64;
    if loss == Loss::Square { mean.sqrt() } else { mean }
}

pub(crate) fn measure(loss: Loss) -> &'static str {
    match loss {
        Loss::Square => "RMSE",
        Loss::Absolute => "MAE",
        Loss::Percentage => "relative error",
        Loss::Pinball(_) => "pinball loss",
        Loss::Expectile(_) => "expectile loss",
        Loss::Log => "log loss",
    }
}
