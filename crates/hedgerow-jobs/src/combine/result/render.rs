//! The summary of `combine`, in words.

use super::summary::Summary;
use crate::measure::regret_verdict;
use crate::text::{counted, grid, inert, listed, more, short};
use std::fmt::{self, Display, Formatter};

const MOST_LINES: usize = 12;

impl Summary {
    /// What was combined, and how.
    pub(crate) fn headline(&self) -> String {
        let series =
            if self.series > 1 { format!(" in {}", counted(self.series, "series")) } else { String::new() };
        let delay = self.horizon.map_or_else(
            || "learning up to each cutoff".into(),
            |horizon| format!("{} ahead", counted(horizon as usize, "step")),
        );
        let pooled = if self.pool && self.series > 1 { ", pooled" } else { "" };
        format!(
            "{}{series}, {}: rule {}{pooled}, {} loss, {delay}",
            counted(self.rows, "row"),
            counted(self.experts.len(), "expert"),
            self.rule,
            self.loss
        )
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}", self.headline())?;
        let columns = &self.columns;
        let some = |text: String| Some(text).filter(|text| !text.is_empty());
        let time = columns.time.clone().map_or_else(
            || "the file's order".into(),
            |name| some(name).unwrap_or_else(|| "the row index".into()),
        );
        let unused =
            columns.unused.iter().map(|(name, reason)| format!("{name} ({reason})").trim_start().to_owned());
        let roles = [
            ("outcome", columns.target.clone()),
            (
                "time",
                Some(columns.time_reading.iter().fold(time, |time, reading| format!("{time} ({reading})"))),
            ),
            ("layout", columns.layout.map(String::from)),
            ("series", some(listed(&columns.by))),
            ("cutoff", columns.cutoff.clone()),
            ("horizon", columns.horizon.clone()),
            ("quantile", columns.quantile.clone()),
            ("class", columns.class.clone()),
            ("event", some(listed(&columns.event))),
            ("model", columns.model.clone()),
            ("value", columns.value.clone()),
            ("experts", some(listed(&self.experts))),
            ("baselines", some(listed(&self.baselines))),
            ("not used", some(listed(unused))),
        ];
        grid(
            out,
            2,
            &roles
                .into_iter()
                .filter_map(|(role, names)| Some(vec![role.into(), names?]))
                .collect::<Vec<_>>(),
        )?;
        // Without outcomes of its own, a run with a state is judged by those that it received.
        if self.card.scored_rows > 0 || self.state.as_ref().is_none_or(|state| state.scores.is_none()) {
            write!(out, "{}", self.card)?;
        }
        self.quantiles
            .iter()
            .filter(|card| card.scored_rows > 0)
            .try_for_each(|card| write!(out, "\nFor the quantiles:{card}"))?;
        if let Some(record) = &self.regret {
            let whose = if self.series > 1 { "each series' best expert" } else { "the best expert" };
            let [loss, best] = [record.loss, record.best_loss].map(short);
            writeln!(
                out,
                "\n{}\nThat is the total {} loss, {loss}, less that of {whose}, {best}.",
                regret_verdict(record),
                self.loss
            )?;
        }
        if !self.set_aside.is_empty() {
            writeln!(out, "\nSet aside as wild, and still scored:")?;
            self.set_aside
                .iter()
                .take(MOST_LINES)
                .try_for_each(|own| writeln!(out, "  {}", inert(&own.message)))?;
            more(out, self.set_aside.len(), MOST_LINES)?;
        }
        self.state.iter().try_for_each(|state| writeln!(out, "\n{state}"))?;
        self.notes.iter().enumerate().try_for_each(|(index, note)| {
            writeln!(out, "{}Note: {}.", if index == 0 { "\n" } else { "" }, inert(note))
        })
    }
}
