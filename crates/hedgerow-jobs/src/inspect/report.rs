//! The state of a combiner, as a page.

use super::combiner::{Inspection, Learner};
use super::text::ranked;
use crate::report::{Axis, Figure, GREY, INK, PALETTE, Report, Trace};
use crate::text::{counted, grouped, inert, short};

const MOST_BARS: usize = 20;
const MOST_ROWS: usize = 20;

impl Inspection {
    /// It needs all learners.
    pub(super) fn report(&self, name: &str) -> Report {
        let verdict = match (&self.recent, &self.overall) {
            (Some(recent), _) => format!("The last {}: {recent}.", counted(self.recent_times, "time")),
            (None, Some(overall)) => format!("Overall: {overall}."),
            (None, None) => "No outcome has arrived yet.".into(),
        };
        let mut report = Report::new(&format!("State: {}", inert(name)), verdict, self.headline().join(". "));
        report.warnings = self.quiet().map(|(title, names)| format!("{title}: {names}")).collect();
        if let Some(overall) = &self.overall {
            report.table("", 1, self.score_rows());
            report.text("Each forecast is scored as it was issued, beside the plain mean of its experts. The scores are in the data's units, in which large series count for more.".into());
            let times = || self.by_time.iter().map(|own| &*own.time);
            let mut errors = Figure::new(
                "Errors over time",
                "",
                Axis::titled("time"),
                Axis::titled(overall.measure).with("rangemode", "tozero"),
            );
            errors.add(Trace::line("mean", times(), self.by_time.iter().map(|own| own.scores.mean), GREY));
            errors.add(
                Trace::line("combined", times(), self.by_time.iter().map(|own| own.scores.combined), INK)
                    .bold(),
            );
            let caption =
                "The share of outcomes within each interval. The dashed lines are what was asked for.";
            let mut coverage = Figure::new(
                "Coverage over time",
                caption,
                Axis::titled("time"),
                Axis::titled("within the interval").in_percent(),
            );
            for (asked, colour) in overall.main_coverage().zip(PALETTE) {
                let shares = self.by_time.iter().map(|own| {
                    own.scores
                        .coverage
                        .iter()
                        .find(|own| own.level == asked.level)
                        .map_or(f64::NAN, |own| own.share)
                });
                coverage.add(Trace::line(&asked.name(), times(), shares, colour).bold());
                let asked = Trace::line("", times(), times().map(|_| asked.level), colour);
                coverage.add(asked.dashed().with("showlegend", false).with("hoverinfo", "skip"));
            }
            let figures = [Some(errors), overall.main_coverage().next().map(|_| coverage)];
            for figure in figures.into_iter().flatten().filter(|_| !self.by_time.is_empty()) {
                report.figure(figure.with("hovermode", "x unified"));
            }
        }
        let bars: Vec<_> = ranked(&self.weights)
            .into_iter()
            .take(MOST_BARS)
            .map(|(name, weight)| (name.clone(), weight, PALETTE[0]))
            .collect();
        let caption = "What each expert would get if the latest forecasts were made again, on average over the series that are not quiet.";
        report.figure(Figure::bars("Weights now", caption, "weight", &bars));

        let scores = |own: &Learner| {
            own.scores["combined"].as_f64().zip(own.scores["mean"].as_f64()).filter(|own| own.1 > 0.0)
        };
        let mut learners: Vec<_> = self.learners.iter().filter_map(|own| Some((own, scores(own)?))).collect();
        learners.sort_by(|(_, a), (_, b)| (b.0 / b.1).total_cmp(&(a.0 / a.1)));
        let row = |&(own, (combined, mean)): &(&Learner, (f64, f64))| {
            let keys = [
                own.horizon.map(|horizon| format!("horizon {horizon}")),
                own.quantile.map(|level| format!("quantile {level}")),
            ];
            let name = [inert(&own.series)]
                .into_iter()
                .filter(|name| !name.is_empty())
                .chain(keys.into_iter().flatten());
            vec![
                name.collect::<Vec<_>>().join(", "),
                grouped(own.scored_rounds),
                short(combined),
                short(mean),
            ]
        };
        if learners.len() > 1 {
            let header = ["learner", "rounds", "error", "of all experts' mean"].map(String::from).to_vec();
            report.table(
                "Where it does worst against the mean",
                1,
                [header].into_iter().chain(learners.iter().take(MOST_ROWS).map(row)).collect(),
            );
        }
        report
    }
}
