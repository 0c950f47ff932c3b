//! The summary of `combine`, in words.

use super::scores::{HorizonScores, Scorecard, Scores};
use super::summary::Summary;
use crate::text::{counted, grid, grouped, inert, listed, more, short};
use std::fmt::{self, Display, Formatter};

const MOST_LINES: usize = 12;

fn percent(share: f64) -> String {
    format!("{:.1}%", (share * 1000.0).round() / 10.0 + 0.0)
}

impl Scorecard {
    /// Whether combining helped, in a sentence or two.
    pub(crate) fn verdict(&self) -> String {
        let Some(gain) = &self.gain else {
            return if self.scored_rows == 0 {
                "No row has both a forecast and an outcome, so there is nothing to score."
            } else {
                "The experts' mean is already exact."
            }
            .into();
        };
        let opening = match gain.interval {
            _ if gain.share.abs() < 1e-9 => {
                return "The combination does exactly as well as the experts' mean.".into();
            }
            // One wild outcome can swamp both scores.
            Some(_) if gain.share.abs() < 5e-4 => "No clear difference",
            Some([low, _]) if low > 0.0 => "Combining helped",
            Some([_, high]) if high < 0.0 => "Combining did harm",
            Some(_) => "No clear difference",
            None => "Too few rounds to tell",
        };
        let side = if gain.share > 0.0 { "below" } else { "above" };
        let sign = gain.share.signum();
        let interval = gain
            .interval
            .map(|ends| ends.map(|end| end * sign))
            .map(|[a, b]| format!(" (95% interval: {} to {})", percent(a.min(b)), percent(a.max(b))));
        let series = gain
            .series_share
            .map(|share| format!("\nIt beat the mean in {:.0}% of the series.", share * 100.0));
        format!(
            "{opening}: {} is {} {side} the mean's{}.{}",
            self.measure,
            percent(gain.share.abs()),
            interval.unwrap_or_default(),
            series.unwrap_or_default()
        )
    }

    /// A header, and a row for each thing compared.
    pub(crate) fn score_rows(&self) -> Vec<Vec<String>> {
        let Scores { combined, mean, median, best_expert, best_convex, best_linear, best_switching } =
            self.scores;
        let lines = [
            ("combined", combined),
            ("mean of the experts", mean),
            ("median of the experts", median),
            ("best expert, in hindsight", best_expert),
            ("best convex mix, in hindsight", best_convex),
            ("best linear mix, in hindsight", best_linear),
            ("best sequence, in hindsight", best_switching),
        ];
        let ratio = |score: f64| {
            mean.filter(|&mean| mean > 0.0).map(|mean| format!("{:.3}", score / mean)).unwrap_or_default()
        };
        let rows = lines
            .into_iter()
            .filter_map(|(name, score)| Some(vec![name.into(), short(score?), ratio(score?)]));
        [vec![
            format!("over {}", counted(self.scored_rows, if self.of_events { "event" } else { "row" })),
            self.measure.clone(),
            "÷ mean".into(),
        ]]
        .into_iter()
        .chain(rows)
        .collect()
    }

    /// A header, and a row for each interval or else for each level.
    pub(crate) fn coverage_rows(&self) -> Option<Vec<Vec<String>>> {
        let nominal = |share: f64| format!("{}%", short(share * 100.0));
        let intervals = self.coverage.iter().rev().filter_map(|own| {
            Some(vec![format!("{} interval", nominal(1.0 - 2.0 * own.level)), percent(own.inside?)])
        });
        let mut rows: Vec<_> = intervals.collect();
        if rows.is_empty() {
            rows.extend(self.coverage.iter().map(|own| {
                vec![format!("up to the {} quantile", nominal(own.level)), percent(own.at_or_below)]
            }));
        }
        (!rows.is_empty()).then(|| [vec![vec![String::new(), "coverage".into()]], rows].concat())
    }
}

impl Display for Scorecard {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "\n{}", self.verdict())?;
        let horizon = |own: &HorizonScores| {
            let scores = [own.scores.combined, own.scores.mean, own.scores.best_expert]
                .map(|score| score.map(short).unwrap_or_default());
            [own.horizon.to_string(), grouped(own.scored_rows)].into_iter().chain(scores).collect()
        };
        let header = ["horizon", "rows", "combined", "mean", "best expert"].map(String::from).to_vec();
        let horizons = [header].into_iter().chain(self.horizons.iter().map(horizon)).collect();
        for rows in [self.score_rows(), horizons, self.coverage_rows().unwrap_or_default()]
            .iter()
            .filter(|rows| rows.len() > 1)
        {
            writeln!(out)?;
            grid(out, 1, &rows[..rows.len().min(MOST_LINES + 1)])?;
            more(out, rows.len() - 1, MOST_LINES)?;
        }
        Ok(())
    }
}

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
            ("baselines", some(listed(self.baselines.iter().map(|own| &own.name)))),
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
        write!(out, "{}", self.card)?;
        self.quantiles.iter().try_for_each(|card| write!(out, "{card}"))?;
        let baseline = |own: &super::baselines::Baseline| {
            Some(vec![own.name.clone(), grouped(own.scored_rows), short(own.score?), short(own.combined?)])
        };
        let header = ["baseline", "rows", "its score", "combined"].map(String::from).to_vec();
        let baselines: Vec<_> =
            [header].into_iter().chain(self.baselines.iter().filter_map(baseline)).collect();
        if baselines.len() > 1 {
            writeln!(out)?;
            grid(out, 1, &baselines)?;
        }
        if !self.set_aside.is_empty() {
            writeln!(out, "\nSet aside as wild, and still scored:")?;
            self.set_aside
                .iter()
                .take(MOST_LINES)
                .try_for_each(|own| writeln!(out, "  {}", inert(&own.message)))?;
            more(out, self.set_aside.len(), MOST_LINES)?;
        }
        if let Some(state) = &self.state {
            let counts = [
                (state.repeated, "given their earlier forecast"),
                (state.too_old, "too old for the window and left empty"),
            ];
            let others: String = counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| format!(", {} {what}", grouped(count)))
                .collect();
            writeln!(
                out,
                "\nState: {} forecast{others}; {} arrived for earlier rounds.",
                counted(state.issued, "round"),
                counted(state.outcomes_arrived, "outcome")
            )?;
        }
        self.notes.iter().enumerate().try_for_each(|(index, note)| {
            writeln!(out, "{}Note: {}.", if index == 0 { "\n" } else { "" }, inert(note))
        })
    }
}
