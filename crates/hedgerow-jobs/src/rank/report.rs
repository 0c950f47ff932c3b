//! A ranking's figures.

use super::summary::{Agent, Summary};
use crate::report::{Axis, Figure, PALETTE, Report, Trace};
use serde_json::json;

const MOST_DRAWN: usize = 40;

impl Summary {
    /// The figures.
    pub fn report(&self) -> Report {
        let mut report = Report::new("Ranking", self.verdict(), self.headline());
        (report.findings, report.warnings) = (self.findings(), self.warnings.clone());
        let (first, shown) = (&self.agents[0], &self.agents[..self.agents.len().min(MOST_DRAWN)]);
        let measure = if first.rating.is_some() { "Bradley–Terry rating" } else { "Nash rating" };
        let span = |own: &Agent| {
            (own.name.clone(), [Some(own.rating.unwrap_or(own.nash_rating)), own.low, own.high])
        };
        let caption = if shown.len() < self.agents.len() { "The first 40 are shown." } else { "" };
        report.figure(Figure::spans("The agents", caption, measure, &Vec::from_iter(shown.iter().map(span))));

        let plain = Vec::from_iter(self.agents.iter().filter_map(|own| own.rating.or(own.mean_score)));
        if !plain.is_empty() {
            let across = Axis::titled(if first.rating.is_some() { measure } else { "mean score" });
            let caption = "Where the dots do not rise in a line, some agents do better against the best than on average.";
            let mut figure = Figure::new("The two ratings", caption, across, Axis::titled("Nash rating"));
            let dots = Trace::dots("", plain, self.agents.iter().map(|own| own.nash_rating), PALETTE[0]);
            figure.add(dots.labelled(self.agents.iter().map(|own| &own.name)).with("hoverinfo", "text+x+y"));
            report.figure(figure.with("hovermode", "closest").with("showlegend", json!(false)));
        }
        let agents = self.agents.iter().map(|own| (&own.name, own.nash_weight)).collect();
        let tasks = self.tasks.iter().map(|own| (&own.name, own.weight)).collect();
        for (title, weights) in [("The equilibrium", agents), ("The tasks in the equilibrium", tasks)] {
            let weights: Vec<(&String, f64)> = weights;
            let used = weights.into_iter().filter(|own| own.1 > 1e-9).take(MOST_DRAWN);
            let bars = Vec::from_iter(used.map(|(name, weight)| (name.clone(), weight, PALETTE[0])));
            if !bars.is_empty() {
                report.figure(Figure::bars(title, "", "probability", &bars));
            }
        }
        report.table("All agents", 2, self.rows(usize::MAX));
        self.notes().into_iter().for_each(|note| report.text(note));
        report
    }
}
