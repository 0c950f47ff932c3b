//! The regret of the rule `hedge` on a replay, beside the bound that its tuning proves.
//!
//! The loss is convex, so the weighted average loses no more than Hedge would over the experts' losses. An expert that
//! sleeps counts as having made the combined forecast, which changes neither the weights nor the average.

use crate::panel::{Panel, Track};
use crate::rule::{Record, log_experts};
use crate::{Delay, Loss, Rule, Settings};
use rayon::prelude::*;

/// The regret against each series' best expert, summed over the series. The replay must have begun with no state.
///
/// # Errors
/// Says which assumption of the bound fails.
pub fn regret(settings: &Settings, panel: &Panel, combined: &[f64]) -> Result<Record, &'static str> {
    let assumptions = [
        (settings.rule == Rule::Hedge, "the rule hedge"),
        (
            settings.delay == Delay::Horizon(1) && panel.due.is_empty(),
            "each outcome before the next forecast",
        ),
        (
            settings.discount.is_none() && settings.prior.is_empty() && !settings.pools(),
            "no discount, prior or pooling",
        ),
        (!matches!(settings.loss, Loss::Custom(_)), "a built-in loss"),
        (panel.tracks.iter().all(|track| track.level.is_none()), "point forecasts"),
    ];
    if let Some((_, assumption)) = assumptions.iter().find(|own| !own.0) {
        return Err(assumption);
    }
    let records: Vec<_> =
        panel.tracks.par_iter().map(|track| of_track(settings, panel, track, combined)).collect();
    Ok(records.into_iter().reduce(Record::plus).unwrap_or_default())
}

fn of_track(settings: &Settings, panel: &Panel, track: &Track, combined: &[f64]) -> Record {
    let (loss, experts, uses_gradient) = (settings.loss, panel.experts.len(), settings.uses_gradient());
    // The losses that Hedge sees are kept above each round's least, since its weights are blind to that.
    let (mut totals, mut seen, mut own) = (vec![0.0; experts], vec![0.0; experts], vec![0.0; experts]);
    let (mut record, mut widest) = (Record::default(), 0.0f64);
    for round in track.rounds.clone().filter(|&round| !(combined[round] + panel.outcomes[round]).is_nan()) {
        let (issued, outcome) = (combined[round], panel.outcomes[round]);
        let slope = loss.slope(issued, outcome, loss.level());
        for ((forecast, total), own) in panel.forecasts(round).zip(&mut totals).zip(&mut own) {
            let forecast = if forecast.is_nan() { issued } else { forecast };
            let lost = loss.of(forecast, outcome);
            (*total, *own) = (*total + lost, if uses_gradient { slope * (forecast - issued) } else { lost });
        }
        let least = own.iter().copied().fold(f64::MAX, f64::min);
        for (seen, own) in seen.iter_mut().zip(&own) {
            (*seen, widest) = (*seen + (own - least), widest.max(own - least));
        }
        (record.rounds, record.loss) = (record.rounds + 1, record.loss + loss.of(issued, outcome));
    }
    let [best_loss, least_seen] = [totals, seen].map(|own| own.into_iter().fold(f64::MAX, f64::min));
    let (width, best) = settings.greatest_loss().map_or((widest, least_seen), |width| (width, best_loss));
    let tuning = settings.hedge_tuning();
    let bound = match record.rounds == 0 || width == 0.0 {
        true => Some(0.0),
        false => tuning
            .rescaled(width)
            .bound(log_experts(experts), record.rounds, best / width)
            .map(|own| own * width),
    };
    Record { best_loss, regret: record.loss - best_loss, bound, ..record }
}
