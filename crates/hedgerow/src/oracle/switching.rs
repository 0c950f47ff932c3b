//! The best sequence of experts with a limited number of switches.

use super::scored::Scored;
use crate::{Monitor, Result};

/// The least summed loss, by dynamic programming over switches used and current expert.
pub(super) fn best_sequence(scored: Scored, switches: usize, monitor: &Monitor) -> Result<f64> {
    let experts = scored.panel.experts.len();
    let (mut totals, mut losses) = (vec![0.0f64; (switches + 1) * experts], Vec::new());
    let least = |totals: &[f64]| totals.iter().copied().fold(f64::INFINITY, f64::min);
    for (round, (outcome, forecasts)) in scored.rounds().enumerate() {
        if round % 256 == 0 {
            monitor.check()?;
        }
        losses.clear();
        losses.extend(forecasts.map(|forecast| scored.loss.of(forecast, outcome)));
        let mut with_fewer = f64::INFINITY;
        for totals in totals.chunks_exact_mut(experts) {
            let switched = std::mem::replace(&mut with_fewer, least(totals));
            totals.iter_mut().zip(&losses).for_each(|(total, loss)| *total = total.min(switched) + loss);
        }
    }
    Ok(least(&totals))
}
