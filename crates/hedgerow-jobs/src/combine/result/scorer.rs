//! Runs the comparison, with as much hindsight as is wanted and cheap.

use crate::Result;
use crate::combine::options::Oracle;
use crate::error::misuse;
use hedgerow::combine::Panel;
use hedgerow::score::{self, Card, Detail, Forecaster, Junk, Oracles, Scoring, Wanted};
use hedgerow::{Loss, Monitor, Settings};

/// A best convex mix is computed unasked if it costs at most this many multiplications for each forecast, which is
/// about what reading the forecast costs, or few enough in all.
const CHEAP_PER_FORECAST: f64 = 100.0;
const CHEAP_FOR_ONE_MIX: f64 = 1e8;
const CHEAP_FOR_ALL_TRACKS: f64 = 1e9;
const MOST_MIXED_EXPERTS: usize = 5000;

/// A replay, and what scoring it takes.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Scorer<'a> {
    pub settings: &'a Settings,
    pub panel: Panel<'a>,
    pub combined: &'a [f64],
    /// As in [`Replay`](hedgerow::combine::Replay).
    pub bounds: &'a [f64],
    /// Each with its column.
    pub baselines: &'a [(String, usize)],
    /// Whether the verdict is against the first baseline.
    pub has_chosen_baseline: bool,
    pub junk: &'a Junk,
    pub season: usize,
    /// The oracles that are asked for, whatever they cost.
    pub oracles: &'a [Oracle],
    pub switches: Option<u16>,
}

/// What [`Scorer::compare`] found.
pub struct Cards {
    /// For point forecasts, and for quantiles.
    pub(super) kinds: [Option<Card>; 2],
    pub(super) wanted: Wanted,
}

impl<'a> Scorer<'a> {
    /// With no intervals or baselines.
    pub fn new(settings: &'a Settings, panel: Panel<'a>, combined: &'a [f64], junk: &'a Junk) -> Self {
        Self {
            settings,
            panel,
            combined,
            bounds: &[],
            baselines: &[],
            has_chosen_baseline: false,
            junk,
            season: 1,
            oracles: &[],
            switches: None,
        }
    }

    /// Fitting one needs the loss's curvature, which a custom loss does not give.
    pub(super) fn can_fit_mix(&self) -> bool {
        !matches!(self.settings.loss, Loss::Custom(_))
    }

    /// The oracles that are asked for, and those that are cheap. Only a `full` summary has the convex mix of each track.
    pub fn wanted(&self, full: bool) -> Wanted {
        let Self { oracles, switches, .. } = *self;
        let loss = if all_square(self.settings, &self.panel) { Loss::Square } else { Loss::Absolute };
        let is_cheap = |mixes: usize, budget: f64| {
            let cost = score::convex_cost(loss, &self.panel, mixes);
            let total = cost * (self.combined.len() * self.panel.experts.len()) as f64;
            self.can_fit_mix() && (cost <= CHEAP_PER_FORECAST || total <= budget)
        };
        let is_asked = oracles.contains(&Oracle::Convex);
        Wanted {
            mix: is_asked
                || is_cheap(
                    if loss == Loss::Square { self.panel.tracks.len() } else { 1 },
                    CHEAP_FOR_ONE_MIX,
                ),
            oracles: Oracles {
                convex: is_asked || full && is_cheap(self.panel.tracks.len(), CHEAP_FOR_ALL_TRACKS),
                linear: oracles.contains(&Oracle::Linear),
                switches: switches.map(usize::from),
            },
            detail: Detail::None,
        }
    }

    /// Scores the replay.
    pub fn compare(&self, wanted: Wanted, monitor: &Monitor) -> Result<Cards> {
        let Self { settings, panel, combined, junk, season, .. } = *self;
        let baselines: Vec<_> = self.baselines.iter().map(|own| own.1).collect();
        let scoring = Scoring {
            baselines: &baselines,
            season,
            wanted,
            ..Scoring::new(settings, panel, combined, junk)
        };
        monitor.begin("scoring", combined.len() as u64);
        Ok(Cards {
            kinds: [score::compare(&scoring, false, monitor)?, score::compare(&scoring, true, monitor)?],
            wanted,
        })
    }

    /// The loss that says how sums become scores.
    pub(super) fn loss(&self, quantiles: bool) -> Loss {
        if quantiles { Loss::Pinball(0.5) } else { self.settings.loss }
    }

    /// Everything that is listed.
    pub(super) fn forecasters(&self) -> impl Iterator<Item = Forecaster> + use<> {
        let mut experts: Vec<_> = (0..self.panel.experts.len()).collect();
        experts.sort_by_key(|&expert| self.panel.columns[expert]);
        let baselines = (0..self.baselines.len()).map(Forecaster::Baseline);
        let others = [Forecaster::Combined].into_iter().chain(Forecaster::SIMPLE).chain(baselines);
        others.chain(experts.into_iter().map(Forecaster::Expert))
    }

    pub(super) fn name(&self, forecaster: Forecaster) -> &'a str {
        match forecaster {
            Forecaster::Combined => "combined",
            Forecaster::Mean | Forecaster::PlainMean => "mean",
            Forecaster::Median | Forecaster::PlainMedian => "median",
            Forecaster::Leader => "best model so far",
            Forecaster::Baseline(baseline) => &self.baselines[baseline].0,
            Forecaster::Expert(expert) => &self.panel.experts[expert],
        }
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
