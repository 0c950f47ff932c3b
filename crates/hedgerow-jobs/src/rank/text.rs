//! A ranking in words.

use super::options::Kind;
use super::summary::{Agent, Summary};
use crate::text::{counted, grid, grouped, inert, listed, more, percent, rounded};
use std::fmt;

const MOST_SHOWN: usize = 30;

impl Summary {
    pub(super) fn headline(&self) -> String {
        let battles = self.agents.iter().filter_map(|own| own.battles).sum::<f64>() / 2.0;
        let what = match self.kind {
            Kind::Battles | Kind::Counts => counted(battles.round() as usize, "battle"),
            Kind::Rates => "win rates".into(),
            Kind::Margins => "margins".into(),
            Kind::Scores => format!("scores on {}", counted(self.tasks.len(), "task")),
        };
        format!("{}, {what} ({})", counted(self.agents.len(), "agent"), self.reading)
    }

    pub(super) fn verdict(&self) -> String {
        let tied = self.agents.iter().take_while(|own| own.rank == 1).count();
        let (first, others) = self.leaders.split_at(tied.min(self.leaders.len()));
        let lead = if tied == 1 {
            format!("{} leads", listed(first))
        } else {
            format!("{} share the lead", listed(first))
        };
        match others {
            [] if self.resamples > 0 && tied == 1 => format!("{lead}, clearly."),
            [] => format!("{lead}."),
            _ => format!("{lead}, but the data cannot rule out {}.", listed(others)),
        }
    }

    /// A Nash rating, as the table shows it.
    pub(super) fn nash(&self, value: f64) -> String {
        match self.kind {
            Kind::Margins => rounded(
                if value.abs() < 1e-9 * self.agents[self.agents.len() - 1].nash_rating.abs() {
                    0.0
                } else {
                    value
                },
                4,
            ),
            Kind::Scores => format!("{value:.3}"),
            _ => percent(value),
        }
    }

    pub(super) fn findings(&self) -> Vec<String> {
        let mut used: Vec<_> = self.agents.iter().filter(|own| own.nash_weight > 1e-9).collect();
        used.sort_by_key(|own| -(own.nash_weight * 1e7).round() as i64);
        let share = |name: &str, weight: f64| format!("{name} {}", percent(weight));
        let mut findings = vec![match used[..] {
            [only] => format!("The equilibrium plays only {}.", inert(&only.name)),
            _ => format!(
                "The equilibrium mixes {}.",
                listed(used.iter().map(|own| share(&own.name, own.nash_weight)))
            ),
        }];
        let plain = |own: &&Agent| own.rating.or(own.mean_score).unwrap_or(0.0);
        if let Some(best) =
            self.agents.iter().rev().max_by(|a, b| plain(a).total_cmp(&plain(b))).filter(|_| self.disagree)
        {
            findings.push(format!(
                "The two ratings disagree: {} has the best {}, yet gets {} against the equilibrium, where the best get {}.",
                inert(&best.name),
                if best.rating.is_some() { "Bradley–Terry rating" } else { "mean score" },
                self.nash(best.nash_rating),
                self.nash(used[0].nash_rating)
            ));
        }
        let tasks =
            self.tasks.iter().filter(|task| task.weight > 1e-9).map(|task| share(&task.name, task.weight));
        findings
            .extend((!self.tasks.is_empty()).then(|| format!("It weighs the tasks as {}.", listed(tasks))));
        findings
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let missing = self.missing_pairs.filter(|&share| share > 0.0);
        let notes = [
            (self.resamples > 0).then(|| format!("Intervals and places hold 95% of {} resamples.", grouped(self.resamples))),
            (self.kind == Kind::Rates).then(|| "Win rates do not say how many battles there were, so there are no intervals.".into()),
            (self.kind == Kind::Scores && self.resamples == 0).then(|| "The lead may be chance: intervals need resamples, and six tasks that tell agents apart.".into()),
            (self.kind == Kind::Scores).then(|| "Each task is scaled so that its worst agent has 0 and its best 1.".into()),
            missing.map(|share| format!("{} of the pairs never met, and have the win rate that their ratings give.", percent(share))),
            self.prior_battles.map(|count| {
                format!("For the Nash rating, each pair's record is joined by about {} at the odds of their ratings.", counted(count.round() as usize, "battle"))
            }),
            self.is_anchored.then(|| "Some agents never lost to the rest, or never beat them, so each got one imagined draw.".into()),
            (!self.clones.is_empty()).then(|| {
                format!("Clones count as one in the equilibrium: {}.", listed(self.clones.iter().map(|group| group.join(" = "))))
            }),
        ];
        notes.into_iter().flatten().collect()
    }

    /// The header, and so many agents. A column that nobody has is left out.
    pub(super) fn rows(&self, count: usize) -> Vec<Vec<String>> {
        let cells = |own: &Agent| {
            let span = |ends: Option<(f64, f64)>, show: &dyn Fn(f64) -> String| {
                ends.map(|(low, high)| format!("{} to {}", show(low), show(high)))
            };
            let points = |value: f64| format!("{value:.0}");
            [
                ("rank", Some(own.rank.to_string())),
                ("agent", Some(own.name.clone())),
                (
                    "places",
                    span(
                        (self.resamples > 0).then_some((own.rank_low as f64, own.rank_high as f64)),
                        &points,
                    ),
                ),
                ("rating", own.rating.map(points)),
                ("interval", span(own.rating.and(own.low.zip(own.high)), &points)),
                ("mean scaled score", own.mean_score.map(|score| format!("{score:.3}"))),
                ("Nash rating", Some(self.nash(own.nash_rating))),
                ("interval", span(own.nash_low.zip(own.nash_high), &|value| self.nash(value))),
                ("Nash weight", Some(percent(own.nash_weight))),
                ("battles", own.battles.map(|count| grouped(count.round()))),
            ]
        };
        let header =
            cells(&self.agents[0]).into_iter().filter_map(|(name, cell)| cell.map(|_| name.into())).collect();
        let rows = self
            .agents
            .iter()
            .take(count)
            .map(|own| cells(own).into_iter().filter_map(|own| own.1).collect());
        [header].into_iter().chain(rows).collect()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\n\n{}\n{}\n", self.headline(), self.verdict(), self.findings().join("\n"))?;
        grid(out, 2, &self.rows(MOST_SHOWN))?;
        more(out, self.agents.len(), MOST_SHOWN)?;
        let notes = self.notes();
        if notes.is_empty() { Ok(()) } else { writeln!(out, "\n{}", notes.join("\n")) }
    }
}
