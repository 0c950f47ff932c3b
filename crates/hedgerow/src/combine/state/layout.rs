//! The named parts of the learners' numbers, by which a state from another version is brought into today's order.

use super::series::Learners;
use crate::combine::kernel::Engine;
use crate::combine::shared::{Kind, classes, gate, quantiles};
use crate::combine::stage::intervals;
use crate::combine::timing::PendingRound;
use crate::simd::Extent;
use crate::store::v2::{Layout, Parts};
use crate::store::{Conversion, damaged};
use crate::{Error, Result, Rule, Settings};

/// Today's, for valid settings.
pub(super) fn layout(settings: &Settings) -> Layout {
    fn pair(version: u32, state: impl Extent, case: impl Extent) -> [Parts; 2] {
        [Parts::of(version, state), Parts::of(version, case)]
    }
    let (points, quantiles) = Engine::pair(settings, 0).expect("the settings were checked");
    let engines = [points].into_iter().chain(quantiles.filter(|_| settings.rule == Rule::Auto));
    let (levels, mut series) = (settings.levels.len(), Vec::new());
    if settings.shares() {
        series.push((Kind::Errors as u8, pair(gate::VERSION, gate::State::extent(), gate::Case::extent())));
        series.push((
            Kind::Quantiles as u8,
            pair(quantiles::VERSION, quantiles::State::extent(), quantiles::case_extent()),
        ));
    }
    if levels > 0 {
        let parts = pair(intervals::VERSION, intervals::state_extent(levels), intervals::case_extent(levels));
        series.push((Kind::Residuals as u8, parts));
    }
    if settings.classes {
        series.push((
            Kind::Classes as u8,
            pair(classes::VERSION, classes::State::extent(), classes::case_extent()),
        ));
    }
    Layout { tracks: engines.map(|engine| engine.kernel.parts()).collect(), series }
}

/// Brings learners from a saved layout into today's, and checks that their numbers fit it.
pub(super) struct Converter {
    /// Of the state and of a pending round: for point forecasts, and for quantiles.
    tracks: [[Conversion; 2]; 2],
    series: Vec<(u8, [Conversion; 2])>,
    experts: usize,
}

impl Converter {
    pub fn new(saved: &Layout, settings: &Settings, experts: usize) -> Result<Self> {
        let current = layout(settings);
        let pair = |saved: Option<&[Parts; 2]>, current: Option<&[Parts; 2]>| {
            let ([state, round], [new_state, new_round]) =
                saved.cloned().zip(current.cloned()).ok_or_else(damaged)?;
            Ok([Conversion::new(state, new_state)?, Conversion::new(round, new_round)?])
        };
        if saved.series.iter().any(|(kind, _)| usize::from(*kind) >= Kind::ALL.len()) {
            return Err(Error::State(
                "the state has a learner that is newer than this hedgerow; upgrade hedgerow".into(),
            ));
        }
        let series = saved.series.iter().filter_map(|(kind, parts)| {
            let new = current.series.iter().find(|own| own.0 == *kind)?;
            Some(pair(Some(parts), Some(&new.1)).map(|pair| (*kind, pair)))
        });
        let tracks = [
            pair(saved.tracks.first(), current.tracks.first())?,
            pair(saved.tracks.last(), current.tracks.last())?,
        ];
        Ok(Self { tracks, series: series.collect::<Result<_>>()?, experts })
    }

    /// `levels` are those of the tracks.
    pub fn convert(&self, learners: &mut Learners, levels: impl Iterator<Item = Option<f64>>) -> Result<()> {
        let convert = |[of_state, of_round]: &[Conversion; 2],
                       (slots, experts): (usize, &[u32]),
                       state: &mut Vec<f64>,
                       pending: &mut [PendingRound]| {
            let is_whole = slots <= self.experts
                && (experts.is_empty() || experts.len() == slots)
                && experts.iter().all(|&expert| (expert as usize) < self.experts)
                && pending.iter().all(|pending| pending.slots as usize <= slots);
            if !is_whole {
                return Err(damaged());
            }
            if !state.is_empty() {
                *state = of_state.apply(std::mem::take(state), slots)?;
            }
            pending.iter_mut().try_for_each(|own| {
                of_round
                    .apply_to_each(std::mem::take(&mut own.round), own.slots as usize)
                    .map(|round| own.round = round)
            })
        };
        for (model, level) in learners.models.iter_mut().zip(levels) {
            let slots = (model.slots as usize, &model.experts[..]);
            convert(&self.tracks[usize::from(level.is_some())], slots, &mut model.state, &mut model.pending)?;
        }
        for model in &mut learners.shared.models {
            let (_, pair) =
                self.series.iter().find(|own| own.0 == model.key.kind as u8).ok_or_else(damaged)?;
            convert(
                pair,
                (model.experts.len(), &model.experts),
                &mut model.state,
                &mut model.history.pending,
            )?;
        }
        Ok(())
    }
}
