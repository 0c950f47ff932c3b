//! What `rank` has found.

use super::options::{Kind, Order};
use super::results::Results;
use crate::table::{Cells, Keys, Sheet, Text};
use crate::text::{counted, listed};
use hedgerow::rank::{Estimate, Ranking};
use serde::Serialize;
use std::borrow::Cow;

/// One agent. Its intervals are the middle 95% of the resamples.
#[derive(Clone, Debug, Serialize)]
pub struct Agent {
    pub name: String,
    /// Agents that tie share the best of their places.
    pub rank: usize,
    /// The best and the worst place that the data allows.
    pub rank_low: usize,
    pub rank_high: usize,
    /// Bradley–Terry, in Elo points.
    pub rating: Option<f64>,
    /// Around the rating or, with none, the Nash rating.
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub nash_rating: f64,
    pub nash_low: Option<f64>,
    pub nash_high: Option<f64>,
    pub nash_weight: f64,
    pub mean_score: Option<f64>,
    pub battles: Option<f64>,
}

/// A task, with its probability in the equilibrium.
#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub name: String,
    pub weight: f64,
}

/// The agents, best first.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Summary {
    pub kind: Kind,
    pub order: Order,
    pub agents: Vec<Agent>,
    /// The agents that the data cannot tell apart from the first, which is among them.
    pub leaders: Vec<String>,
    /// Whether the equilibrium leaves out the agent with the best rating or mean score.
    pub disagree: bool,
    /// The heaviest first.
    pub tasks: Vec<Task>,
    pub resamples: usize,
    /// The share of the pairs that never met.
    pub missing_pairs: Option<f64>,
    /// How many battles the Bradley–Terry fit counts for in each pair's win rate.
    pub prior_battles: Option<f64>,
    /// The groups of agents that count as one in the equilibrium.
    pub clones: Vec<Vec<String>>,
    #[serde(skip)]
    pub(super) reading: String,
    #[serde(skip)]
    pub(super) is_anchored: bool,
    pub warnings: Vec<String>,
}

impl crate::Summary for Summary {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Values that differ by less than this differ by rounding.
fn margin(estimate: &Estimate) -> f64 {
    1e-8 * estimate.values.iter().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()))
}

/// Each agent's place, counted from 1.
fn places(estimate: &Estimate) -> Vec<usize> {
    let (values, margin) = (&estimate.values, margin(estimate));
    values.iter().map(|own| 1 + values.iter().filter(|other| *other - own > margin).count()).collect()
}

impl Summary {
    pub(super) fn new(
        results: Results,
        ranking: &Ranking,
        (order, resamples): (Option<Order>, usize),
    ) -> Self {
        let Results { kind, agents: names, meetings, tasks, reading, mut warnings, .. } = results;
        let (Ranking { ratings, nash_ratings: nash, mean_scores, .. }, count) = (ranking, names.len());
        let has_ratings = !ratings.values.is_empty();
        let order = order.unwrap_or(if has_ratings { Order::Rating } else { Order::Nash });
        let (first, plain) = (
            if order == Order::Nash {
                nash
            } else if has_ratings {
                ratings
            } else {
                mean_scores
            },
            if has_ratings { ratings } else { mean_scores },
        );
        let (ranks, plain_ranks, least) = (places(first), places(plain), margin(first));
        let is_ahead = |agent: usize, other: usize| first.is_clearly_ahead(agent, other, least);
        let mut battles = vec![0.0; count];
        for own in &meetings {
            own.agents.iter().for_each(|&agent| battles[agent] += own.wins[0] + own.wins[1] + own.draws);
        }
        let agent = |at: usize| {
            let (interval, nash_interval) =
                (if has_ratings { ratings } else { nash }.interval(at), nash.interval(at));
            Agent {
                name: names[at].clone(),
                rank: ranks[at],
                rank_low: 1 + (0..count).filter(|&other| is_ahead(other, at)).count(),
                rank_high: count - (0..count).filter(|&other| is_ahead(at, other)).count(),
                rating: ratings.values.get(at).copied(),
                low: interval.map(|own| own[0]),
                high: interval.map(|own| own[1]),
                nash_rating: nash.values[at],
                nash_low: nash_interval.map(|own| own[0]),
                nash_high: nash_interval.map(|own| own[1]),
                nash_weight: ranking.nash_weights[at],
                mean_score: mean_scores.values.get(at).copied(),
                battles: matches!(kind, Kind::Battles | Kind::Counts).then_some(battles[at]),
            }
        };
        let mut by_rank: Vec<_> = (0..count).collect();
        by_rank.sort_by_key(|&at| {
            (ranks[at], plain_ranks.get(at), -(ranking.nash_weights[at] * 1e7).round() as i64)
        });
        let mut tasks: Vec<_> = tasks
            .into_iter()
            .zip(&ranking.task_weights)
            .map(|(name, &weight)| Task { name, weight })
            .collect();
        tasks.sort_by_key(|task| -(task.weight * 1e7).round() as i64);
        let met: foldhash::HashSet<_> =
            (meetings.iter().filter(|own| own.wins[0] + own.wins[1] + own.draws > 0.0))
                .map(|own| (own.agents[0].min(own.agents[1]), own.agents[0].max(own.agents[1])))
                .collect();
        let apart = Vec::from_iter(
            ranking.groups.iter().enumerate().filter(|(at, group)| at == *group).map(|own| &names[own.0]),
        );
        warnings.extend((apart.len() > 1).then(|| {
            let groups = counted(apart.len(), "group");
            format!(
                "there are {groups} that never met, those of {}; ratings compare only within one",
                listed(&apart)
            )
        }));
        warnings.extend((!ranking.is_unique).then(|| "the equilibrium may not be that of greatest entropy, since some results differ by little more than rounding".into()));
        let is_used = |at: &usize| ranking.nash_weights[*at] > 1e-9;
        Self {
            kind,
            order,
            agents: by_rank.iter().map(|&at| agent(at)).collect(),
            leaders: by_rank
                .iter()
                .filter(|&&at| !is_ahead(by_rank[0], at))
                .map(|&at| names[at].clone())
                .collect(),
            disagree: !plain_ranks.is_empty() && !(0..count).filter(is_used).any(|at| plain_ranks[at] == 1),
            tasks,
            resamples: if nash.interval(0).is_some() { resamples } else { 0 },
            missing_pairs: has_ratings.then(|| 1.0 - met.len() as f64 / (count * (count - 1) / 2) as f64),
            prior_battles: ranking.prior_battles,
            clones: ranking
                .clones
                .iter()
                .map(|group| group.iter().map(|&at| names[at].clone()).collect())
                .collect(),
            reading,
            is_anchored: ranking.is_anchored,
            warnings,
        }
    }

    /// A row for each agent. A column that nobody has is left out.
    pub(super) fn sheet(&self) -> Sheet<'_> {
        let mut sheet = Sheet { rows: self.agents.len(), has_integers: true, ..Sheet::default() };
        let names = Keys::Text(Text::from_cells(self.agents.iter().map(|own| &own.name)));
        sheet.columns.push(("name".into(), Cells::Keys(Cow::Owned(names))));
        let rows = Vec::from_iter(self.agents.iter().map(|agent| serde_json::json!(agent)));
        for (name, _) in rows[0].as_object().into_iter().flatten().filter(|own| own.1.is_number()) {
            let values = Vec::from_iter(rows.iter().map(|row| row[name].as_f64().unwrap_or(f64::NAN)));
            sheet.add_numbers(name, move |row| values[row]);
        }
        sheet
    }
}
