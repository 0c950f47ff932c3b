//! The battles between two agents.

use crate::{Error, Result};

/// How the battles between two agents ended. The counts need not be whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meeting {
    /// Their numbers.
    pub agents: [usize; 2],
    /// Each one's wins.
    pub wins: [f64; 2],
    /// A draw counts as half a win for each.
    pub draws: f64,
}

impl Meeting {
    /// From its three fields.
    pub fn new(agents: [usize; 2], wins: [f64; 2], draws: f64) -> Self {
        Self { agents, wins, draws }
    }

    pub(super) fn battles(&self) -> f64 {
        self.wins[0] + self.wins[1] + self.draws
    }

    /// The first agent's wins, with half of the draws.
    pub(super) fn points(&self) -> f64 {
        self.wins[0] + self.draws / 2.0
    }
}

/// One meeting for each pair that battled, in order, so that the order in which they were given does not matter.
pub(super) fn tidied(agents: usize, meetings: &[Meeting]) -> Result<Vec<Meeting>> {
    let is_sound = |own: &&Meeting| {
        let are_counts =
            [own.wins[0], own.wins[1], own.draws].iter().all(|count| (0.0..=1e10).contains(count));
        are_counts && own.agents[0] != own.agents[1] && own.agents.iter().all(|&agent| agent < agents)
    };
    if let Some(wrong) = meetings.iter().find(|own| !is_sound(own)) {
        return Err(Error::Input(format!(
            "{wrong:?} needs two of the {agents} agents, and counts from 0 to 1e10"
        )));
    }
    let turned =
        |&Meeting { agents: [first, second], wins: [won, lost], draws }: &Meeting| match first < second {
            true => Meeting::new([first, second], [won, lost], draws),
            false => Meeting::new([second, first], [lost, won], draws),
        };
    let mut meetings: Vec<_> = meetings.iter().filter(|own| own.battles() > 0.0).map(turned).collect();
    meetings.sort_unstable_by_key(|own| (own.agents, own.wins.map(f64::to_bits), own.draws.to_bits()));
    meetings.dedup_by(|more, kept| {
        if more.agents == kept.agents {
            (kept.wins, kept.draws) =
                ([0, 1].map(|side| kept.wins[side] + more.wins[side]), kept.draws + more.draws);
        }
        more.agents == kept.agents
    });
    Ok(meetings)
}

/// For each agent, the lowest agent from which it can be reached along `links`.
pub(super) fn sources(agents: usize, links: impl Iterator<Item = [usize; 2]>) -> Vec<usize> {
    let (mut next, mut sources) = (vec![Vec::new(); agents], vec![usize::MAX; agents]);
    links.for_each(|[from, to]| next[from].push(to));
    for source in 0..agents {
        let mut open = vec![source];
        while let Some(agent) = open.pop() {
            if sources[agent] == usize::MAX {
                sources[agent] = source;
                open.extend(&next[agent]);
            }
        }
    }
    sources
}
