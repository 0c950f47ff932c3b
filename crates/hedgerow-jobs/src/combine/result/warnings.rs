//! What the user should know about a run. It needs no scores, so Python can raise it at once.

use super::scorer::Scorer;
use crate::Result;
use crate::combine::prepared::Prepared;
use crate::names::shown;
use crate::text::{counted, listed, quoted};
use hedgerow::{Delay, Monitor};

pub(crate) fn warnings(
    prepared: &Prepared,
    scorer: &Scorer,
    has_state: bool,
    monitor: &Monitor,
) -> Result<Vec<String>> {
    let Prepared { table, roles, rounds, settings, .. } = prepared;
    let mut warnings = [&table.remarks[..], &rounds.warnings].concat();
    if let (Some(column), Delay::Horizon(horizon)) = (roles.horizon, settings.delay) {
        let longest =
            table.keys(column).map(|text| text.parse().unwrap_or(0.0)).into_iter().fold(0.0, f64::max);
        if longest > f64::from(horizon) {
            warnings.push(format!("column {} reaches {longest}, but --horizon is {horizon}; if it counts rounds, this replay leaks", quoted(&table.columns[column].name)));
        }
    }
    let panel = prepared.panel();
    let is_silent = |&(_, &column): &(&String, &usize)| {
        panel.values.iter().skip(column).step_by(panel.stride.max(1)).all(|value| value.is_nan())
    };
    let silent = listed(
        prepared
            .records
            .models()
            .filter(|(name, _)| !has_state && rounds.partial.iter().all(|own| own.0 != **name))
            .filter(is_silent)
            .map(|(name, _)| name),
    );
    if prepared.assumes_delay && is_too_good(scorer, monitor)? {
        warnings.push("each error foretells the next, as it does in forecasts from one origin; if these were made more than one step ahead, this gain is not real, so give --horizon".into());
    }
    let crossing = listed(&rounds.crossing);
    warnings.extend((!crossing.is_empty()).then(|| {
        format!(
            "the quantiles of {crossing} mostly cross; check that the ends of its intervals are not swapped"
        )
    }));
    warnings.extend((!silent.is_empty()).then(|| format!("there is no forecast at all from {silent}")));
    let suspects = listed(scorer.junk.suspects.iter().map(|&expert| &panel.experts[expert]));
    warnings.extend((!suspects.is_empty()).then(|| format!("the errors of {suspects} are many times those of the other experts; if that is no forecast, leave it out with --ignore")));
    if let wild @ [(series, expert), ..] = &scorer.junk.in_series[..] {
        warnings.push(format!(
            "in {}, the errors of {} are over ten times those of the other experts ({} in all); check its units there",
            quoted(&shown(&prepared.series_name(*series as usize))),
            quoted(&panel.experts[*expert]),
            counted(wild.len(), "such case")
        ));
    }
    Ok(warnings)
}

/// Whether the point forecasts have under half the error of each track's best mix in hindsight.
fn is_too_good(scorer: &Scorer, monitor: &Monitor) -> Result<bool> {
    // They would then be far better than any expert and the mean, which is already known.
    if scorer.junk.least_error < 1.5 {
        return Ok(false);
    }
    let cards = scorer.compare(scorer.wanted(true), monitor)?;
    let scores = scorer
        .scorecard(&cards, false)
        .filter(|card| card.scored_rows >= 10)
        .map(|card| card.scores)
        .unwrap_or_default();
    Ok(scores.combined.zip(scores.best_convex).is_some_and(|(own, best)| 2.0 * own < best))
}
