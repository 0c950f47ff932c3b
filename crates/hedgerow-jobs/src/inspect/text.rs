//! The state of a combiner, in words.

use super::combiner::{Inspection, Learner, MOST_SHOWN, Quiet};
use crate::measure::IssuedScores;
use crate::text::{counted, grid, grouped, inert, listed, percent, rounded, short};
use serde_json::{Map, Value};
use std::fmt;

/// From the largest down.
pub(super) fn ranked(weights: &Map<String, Value>) -> Vec<(&String, f64)> {
    let mut weights: Vec<_> =
        weights.iter().filter_map(|(name, weight)| Some((name, weight.as_f64()?))).collect();
    weights.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    weights
}

fn weights(weights: &Map<String, Value>) -> String {
    listed(ranked(weights).iter().map(|(name, weight)| format!("{name} {}", rounded(*weight, 3))))
}

impl Inspection {
    pub(super) fn headline(&self) -> [String; 2] {
        let delay = self.horizon.map_or_else(|| "cutoffs".into(), |horizon| format!("horizon {horizon}"));
        let pooled = if self.pool && self.series > 1 { ", pooled" } else { "" };
        let latest =
            self.latest.as_ref().map(|latest| format!("; last forecast at {latest}")).unwrap_or_default();
        [
            format!("Rule {}{pooled}, {} loss, {delay}, window {}", self.rule, self.loss, self.window),
            format!(
                "{}, {}, {} waiting for an outcome{latest}",
                counted(self.series, "series"),
                counted(self.experts.len(), "expert"),
                counted(self.waiting, "round")
            ),
        ]
    }

    /// A table of the scores, with its header; empty if there are none.
    pub(super) fn score_rows(&self) -> Vec<Vec<String>> {
        let Some(overall) = &self.overall else { return Vec::new() };
        let levels: Vec<_> = overall.main_coverage().collect();
        let header = ["", "rounds", overall.measure, "of all experts' mean"].map(String::from);
        let row = |(name, own): (String, &IssuedScores)| {
            let held =
                |level| own.coverage.iter().find(|own| own.level == level).map(|own| percent(own.share));
            let cells = [name, grouped(own.rounds), short(own.combined), short(own.mean)];
            cells.into_iter().chain(levels.iter().map(|own| held(own.level).unwrap_or_default())).collect()
        };
        let latest = self.by_time.last().map(|own| (format!("at {}", own.time), &own.scores));
        let recent =
            self.recent.as_ref().map(|own| (format!("last {}", counted(self.recent_times, "time")), own));
        let parts = [latest.filter(|_| self.recent_times > 1), recent].into_iter().flatten();
        let parts = parts.filter(|(_, own)| own.rounds < overall.rounds && own.measure == overall.measure);
        let header =
            header.into_iter().chain(levels.iter().map(|own| format!("within {}", own.name()))).collect();
        [header].into_iter().chain(parts.chain([("overall".into(), overall)]).map(row)).collect()
    }

    /// What has stopped, each kind with its title.
    pub(super) fn quiet(&self) -> impl Iterator<Item = (&'static str, String)> {
        let name = |Quiet { name, last, .. }: &Quiet| {
            let last = last.as_ref().map_or_else(|| "none lately".into(), |last| format!("last at {last}"));
            if name.is_empty() { last } else { format!("{name} ({last})") }
        };
        let kinds = [
            ("quiet experts", &self.quiet_experts),
            ("quiet series", &self.quiet_series),
            ("outcomes stopped", &self.quiet_outcomes),
        ];
        kinds
            .into_iter()
            .filter(|own| !own.1.is_empty())
            .map(move |(title, own)| (title, listed(own.iter().map(name))))
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}", self.headline().join("\n"))?;
        // One series has its own figures below.
        if self.only.is_none() && self.overall.is_some() {
            writeln!(out)?;
            grid(out, 1, &self.score_rows())?;
        }
        let average = (self.learner_count > 1).then(|| ("average weights", weights(&self.weights)));
        let rows: Vec<_> =
            average.into_iter().chain(self.quiet()).map(|(title, text)| vec![title.into(), text]).collect();
        if !rows.is_empty() {
            writeln!(out)?;
            grid(out, 2, &rows)?;
        }
        let shown = if self.only.is_some() { self.learner_count } else { MOST_SHOWN };
        self.learners.iter().take(shown).try_for_each(|learner| write!(out, "\n{learner}"))?;
        match self.learner_count.saturating_sub(shown) {
            0 => Ok(()),
            more => writeln!(
                out,
                "\nand {} more learners; --series picks one, and --json lists them all",
                grouped(more)
            ),
        }
    }
}

impl fmt::Display for Learner {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let keys = [
            Some(inert(&self.series)).filter(|name| !name.is_empty()),
            self.horizon.map(|horizon| format!("horizon {horizon}")),
            self.quantile.map(|level| format!("quantile {level}")),
            Some(counted(self.rounds as usize, "round")),
            self.last_time.as_ref().map(|time| format!("the latest at {time}")),
        ];
        writeln!(out, "{}", keys.into_iter().flatten().collect::<Vec<_>>().join(", "))?;
        let mut rows = vec![vec!["weights".into(), weights(&self.weights)]];
        rows.extend((self.offset.abs() > 0.0).then(|| vec!["offset".into(), short(self.offset)]));
        if let (Some(combined), Some(mean)) = (self.scores["combined"].as_f64(), self.scores["mean"].as_f64())
        {
            let rounds = counted(self.scored_rounds as usize, "round");
            rows.push(vec![
                self.measure.into(),
                format!("{}, against {} for all experts' mean, over {rounds}", short(combined), short(mean)),
            ]);
        }
        rows.extend((!self.waiting.is_empty()).then(|| vec!["waiting".into(), listed(&self.waiting)]));
        grid(out, 2, &rows)
    }
}
