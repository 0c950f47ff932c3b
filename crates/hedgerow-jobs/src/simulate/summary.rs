//! What `simulate` has to say.

use super::offline::Offline;
use super::options::Opponent;
use crate::concept::trace::{self, Round};
use crate::measure::regret_verdict;
use crate::report::Report;
use crate::text::{counted, grid, name_of, short};
use hedgerow::allocate::Record;
use serde::Serialize;
use std::fmt;

/// The average over the runs.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Summary {
    pub learner: String,
    pub(super) adversary: Opponent,
    pub runs: u32,
    #[serde(flatten)]
    pub record: Record,
    /// The regret that the adversary is proven to force; for a random one, in expectation.
    pub lower_bound: Option<f64>,
    pub worst_regret: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offline: Option<Offline>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<Round>,
    #[serde(skip)]
    pub(super) records: Vec<Record>,
}

impl crate::Summary for Summary {}

impl Summary {
    fn headline(&self) -> String {
        let runs = if self.runs > 1 {
            format!(", averaged over {}", counted(self.runs as usize, "run"))
        } else {
            String::new()
        };
        format!("{} against {}{runs}", self.learner, name_of(self.adversary))
    }

    fn rows(&self) -> Vec<Vec<String>> {
        let Record { loss, best_loss, regret, bound, .. } = self.record;
        let by_chance =
            matches!(self.adversary, Opponent::Coins | Opponent::TreeCoins | Opponent::BisectionCoins);
        let rows = [
            ("the learner's loss, or mistakes", Some(loss)),
            ("the best in hindsight", Some(best_loss)),
            ("regret", Some(regret)),
            ("the worst run's regret", Some(self.worst_regret).filter(|_| self.runs > 1)),
            (if self.learner == "exp3" { "upper bound, in expectation" } else { "upper bound" }, bound),
            (if by_chance { "lower bound, in expectation" } else { "lower bound" }, self.lower_bound),
        ];
        rows.into_iter().filter_map(|(name, value)| Some(vec![name.into(), short(value?)])).collect()
    }

    /// The figures.
    pub fn report(&self) -> Report {
        let mut report = Report::new("Simulation", regret_verdict(&self.record), self.headline());
        report.regret(&self.records, false, self.lower_bound);
        report.table("", 1, [vec![vec![String::new(), "total".into()]], self.rows()].concat());
        self.offline
            .iter()
            .for_each(|own| report.table("Offline beside online", 3, own.rows(self.record.regret)));
        if !self.trace.is_empty() {
            report.table("Each round", 0, trace::rows(&self.trace));
        }
        report
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\n\n{}\n", self.headline(), regret_verdict(&self.record))?;
        grid(out, 1, &self.rows())?;
        if let Some(offline) = &self.offline {
            writeln!(out)?;
            grid(out, 3, &offline.rows(self.record.regret))?;
        }
        trace::write(out, &self.trace)
    }
}
