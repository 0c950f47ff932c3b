//! Learning from a sample, beside learning online.

use crate::Result;
use crate::text::short;
use hedgerow::Monitor;
use hedgerow::concept::{Agnostic, Class, Learner, Wanted, dimensions};
use serde::Serialize;

/// How ERM did when it saw all the examples at once. Totals are for as many fresh examples as there were rounds.
#[derive(Clone, Debug, Serialize)]
pub struct Offline {
    /// How much more often its hypothesis errs than the best one.
    pub excess_rate: f64,
    /// That, times the rounds.
    pub excess: f64,
    /// The most that theory allows of that total, in expectation.
    pub bound: f64,
    /// The VC dimension, or a bound on it after a stop.
    pub vc: i32,
    /// The regret that the agnostic learner is proven to keep on any sequence of that length.
    pub online_bound: Option<f64>,
}

impl Offline {
    /// The excess is at most the greatest gap between a hypothesis's lead on the sample and its true lead. Massart's
    /// lemma bounds that gap by the size of the class or, after symmetrising, by Sauer's count of its patterns.
    pub(super) fn new(class: &Class, rounds: u64, excess_rates: &[f64], monitor: &Monitor) -> Result<Self> {
        let (count, vc) = (rounds as f64, dimensions(class, Wanted::Vc, monitor).vc.upper);
        let dimension = f64::from(vc.max(1)).min(count);
        let patterns = dimension * (std::f64::consts::E * count / dimension).ln();
        let bound = (2.0 * count * (class.size() as f64).ln().min(4.0 * patterns)).sqrt();
        let excess_rate = excess_rates.iter().sum::<f64>() / excess_rates.len() as f64;
        let online_bound = Agnostic::new(class, rounds)?.mistake_bound(rounds, 0);
        Ok(Self { excess_rate, excess: excess_rate * count, bound, vc, online_bound })
    }

    pub(super) fn rows(&self, regret: f64) -> Vec<Vec<String>> {
        let online_bound =
            self.online_bound.map(|bound| format!("{}, for agnostic against any labels", short(bound)));
        vec![
            vec![String::new(), "excess errors".into(), "proven bound".into()],
            vec![
                "offline, on as many fresh examples".into(),
                short(self.excess),
                format!("{}, in expectation", short(self.bound)),
            ],
            vec![
                "online, on the examples as they came".into(),
                short(regret),
                online_bound.unwrap_or_default(),
            ],
        ]
    }
}
