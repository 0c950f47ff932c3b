//! What `hedge` has to say.

use crate::measure::regret_verdict;
use crate::report::{Axis, Figure, PALETTE, Report};
use crate::text::{counted, grid, inert, listed, more, rounded, short};
use hedgerow::Rule;
use hedgerow::allocate::{Hedge, Record};
use serde::Serialize;
use serde_json::{Map, Value};
use std::fmt;

const MOST_SHOWN: usize = 12;

/// How a hedge has done. With gains, each loss is minus the gain.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Summary {
    pub rule: Rule,
    pub tuning: String,
    pub gains: bool,
    #[serde(flatten)]
    pub record: Record,
    pub best_action: String,
    pub next_weights: Map<String, Value>,
    /// With `--sample`, the total of the actions drawn, and the next draw.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampled_loss: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_action: Option<String>,
    pub unused_columns: Vec<String>,
    pub warnings: Vec<String>,
    /// The record and the weights, now and then.
    #[serde(skip)]
    pub(super) trace: Vec<(Record, Vec<f64>)>,
}

impl crate::Summary for Summary {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Summary {
    /// Where a hedge stands.
    pub fn of(hedge: &Hedge) -> Self {
        let (settings, record, weights) = (hedge.settings(), hedge.record(), hedge.weights().to_vec());
        let best = hedge.totals().iter().position(|&total| total == record.best_loss).unwrap_or(0);
        Self {
            rule: settings.rule,
            tuning: settings.tuning.to_string(),
            gains: settings.gains,
            record,
            best_action: hedge.actions()[best].clone(),
            next_weights: hedge.actions().iter().cloned().zip(weights.into_iter().map(Value::from)).collect(),
            sampled_loss: None,
            next_action: None,
            unused_columns: Vec::new(),
            warnings: Vec::new(),
            trace: Vec::new(),
        }
    }

    fn headline(&self) -> String {
        format!("{}: rule {}, tuning {}", counted(self.next_weights.len(), "action"), self.rule, self.tuning)
    }

    fn totals(&self) -> Vec<Vec<String>> {
        let (noun, sign) = if self.gains { ("total gain", -1.0) } else { ("total loss", 1.0) };
        let best = format!("best action, in hindsight ({})", self.best_action);
        let totals = [
            ("the allocation", Some(self.record.loss)),
            ("the actions drawn", self.sampled_loss),
            (&*best, Some(self.record.best_loss)),
        ];
        let rows =
            totals.into_iter().filter_map(|(name, total)| Some(vec![name.into(), short(sign * total?)]));
        [vec![String::new(), noun.into()]].into_iter().chain(rows).collect()
    }

    fn heaviest(&self) -> Vec<(String, f64, &'static str)> {
        let mut weights: Vec<_> = self
            .next_weights
            .iter()
            .map(|(name, weight)| (name.clone(), weight.as_f64().unwrap_or(0.0), PALETTE[0]))
            .collect();
        weights.sort_by(|a, b| b.1.total_cmp(&a.1));
        weights.truncate(MOST_SHOWN);
        weights.iter_mut().filter(|own| own.1 < 1e-9).for_each(|own| own.1 = 0.0);
        weights
    }

    /// The figures.
    pub fn report(&self) -> Report {
        let mut report = Report::new("Hedging over actions", regret_verdict(&self.record), self.headline());
        report.table("", 1, self.totals());
        report.regret(&self.trace.iter().map(|(record, _)| *record).collect::<Vec<_>>(), false, None);
        let names: Vec<_> = self.next_weights.keys().cloned().collect();
        let mut order: Vec<_> = (0..names.len()).collect();
        order.sort_by_cached_key(|&action| {
            std::cmp::Reverse(self.trace.iter().map(|(_, weights)| weights[action]).sum::<f64>().to_bits())
        });
        let rounds = (
            Axis::titled("round"),
            self.trace.iter().map(|(record, _)| (record.rounds + 1).into()).collect(),
        );
        report.figure(Figure::weights(rounds, &names, |at, action| self.trace[at].1[action], &order));
        report.figure(Figure::bars(
            "The next allocation",
            "",
            "weight",
            &self.heaviest().into_iter().filter(|own| own.1 > 0.0).collect::<Vec<_>>(),
        ));
        report
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}", self.headline())?;
        if !self.unused_columns.is_empty() {
            writeln!(out, "  not used  {}", listed(&self.unused_columns))?;
        }
        writeln!(out, "\n{}\n", regret_verdict(&self.record))?;
        grid(out, 1, &self.totals())?;
        writeln!(out, "\nThe next allocation:")?;
        grid(
            out,
            1,
            &self
                .heaviest()
                .into_iter()
                .map(|(name, weight, _)| vec![name, rounded(weight, 4)])
                .collect::<Vec<_>>(),
        )?;
        more(out, self.next_weights.len(), MOST_SHOWN)?;
        self.next_action.iter().try_for_each(|action| {
            writeln!(
                out,
                "\nThe next draw is {}. The bound is on the allocation, which is the draws' expectation.",
                inert(action)
            )
        })
    }
}
