//! What a learner that serves all of a series' tracks may know when. It goes by times, since they share no round numbers.

use super::pending::PendingRound;
use super::schedule::DueRound;
use crate::Delay;
use crate::panel::Panel;

/// A round of any of a series' tracks.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub round: usize,
    /// The latest time whose outcomes it may use. Under a horizon H, that of its own series' case H before it.
    pub cutoff: i64,
}

/// The first cutoff that may use a round's outcome.
#[inline(always)]
pub(crate) fn due(delay: Delay, panel: &Panel, round: usize) -> i64 {
    match delay {
        Delay::Horizon(_) => *panel.due.get(round).unwrap_or(&panel.times[round]),
        Delay::Cutoff => after(panel.cutoffs[round], panel.due[round]),
    }
}

/// A nowcast may be due by its own cutoff, but no round learns from its own outcome.
#[inline(always)]
pub(crate) fn after(cutoff: i64, due: i64) -> i64 {
    due.max(cutoff.saturating_add(1))
}

impl PendingRound {
    /// As [`due`].
    pub fn usable_from(&self, delay: Delay) -> i64 {
        if delay == Delay::Cutoff { after(self.cutoff, self.due) } else { self.due }
    }
}

/// The cases that a learner has issued.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    pub issued: u64,
    /// Under a horizon, the cutoffs of the next cases; else the latest cutoff.
    pub cutoffs: Vec<i64>,
    pub pending: Vec<PendingRound>,
}

impl History {
    /// The cutoff that the last of one track's `rounds` will have.
    pub fn last_cutoff(
        &self,
        delay: Delay,
        panel: &Panel,
        rounds: impl DoubleEndedIterator<Item = usize> + Clone,
    ) -> Option<i64> {
        let first = rounds.clone().next()?;
        let Delay::Horizon(steps) = delay else { return Some(panel.cutoffs[rounds.clone().next_back()?]) };
        let start = self.cutoffs.is_empty().then(|| panel.times[first].saturating_sub(1));
        let times = rounds.rev().map(|round| panel.times[round]);
        times.chain(self.cutoffs.iter().rev().copied()).chain(start).nth(steps as usize)
    }
}

/// A case that is learned before the case at `step` is issued.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Turn {
    pub step: u32,
    /// Its place among the pending cases, followed by this run's.
    case: u32,
    /// Whether it brings a time that those before it did not.
    pub new_time: bool,
}

/// Takes the next turn off the front, if it comes before `step`.
#[inline(always)]
pub(crate) fn next_turn(turns: &mut &[Turn], step: usize) -> Option<Turn> {
    turns.first().filter(|turn| turn.step as usize == step)?;
    turns.split_off_first().copied()
}

/// The cases of one run, and the order in which they and earlier ones are learned.
#[derive(Default)]
pub(crate) struct Timeline {
    pub cases: Vec<Case>,
    /// By when they are due, and then in the order of issue.
    pub turns: Vec<Turn>,
    /// The most steps for which a case of this run must be kept.
    pub longest_wait: usize,
    carried: u32,
}

impl Timeline {
    /// `rounds` are those with a forecast, track by track.
    pub fn plan(
        &mut self,
        delay: Delay,
        panel: &Panel,
        rounds: impl Iterator<Item = usize> + Clone,
        history: &mut History,
    ) {
        let (cases, cutoffs) = (&mut self.cases, &mut history.cutoffs);
        cases.clear();
        cases.reserve(rounds.clone().count());
        rounds.for_each(|round| cases.push(Case { round, cutoff: i64::MIN }));
        if let Delay::Horizon(steps) = delay {
            cutoffs.extend(
                cases
                    .first()
                    .filter(|_| cutoffs.is_empty())
                    .map(|first| panel.times[first.round].saturating_sub(1)),
            );
            let (steps, count) = (steps as usize, cases.len());
            cases
                .iter_mut()
                .skip(steps.saturating_sub(cutoffs.len()))
                .zip(&*cutoffs)
                .for_each(|(case, &cutoff)| case.cutoff = cutoff);
            (steps..count).for_each(|at| cases[at].cutoff = panel.times[cases[at - steps].round]);
            cutoffs.extend(cases[count.saturating_sub(steps)..].iter().map(|case| panel.times[case.round]));
            cutoffs.drain(..cutoffs.len().saturating_sub(steps));
        } else {
            cases.iter_mut().for_each(|case| case.cutoff = panel.cutoffs[case.round]);
            cases.sort_by_key(|case| (case.cutoff, panel.times[case.round]));
            // A new track may begin before the latest cutoff, whose outcomes it must not see.
            cases.retain(|case| Some(&case.cutoff) >= cutoffs.last());
            if let Some(last) = cases.last() {
                *cutoffs = vec![last.cutoff];
            }
        }

        self.carried = history.pending.len() as u32;
        let carried = history.pending.iter().zip(0..).filter(|(pending, _)| !pending.outcome.is_nan());
        let fresh = cases.iter().zip(self.carried..).filter(|(case, _)| !panel.outcomes[case.round].is_nan());
        let mut queue = Vec::with_capacity(history.pending.len() + cases.len());
        queue.extend(carried.map(|(pending, at)| (pending.usable_from(delay), pending.time, at)));
        fresh.for_each(|(case, at)| queue.push((due(delay, panel, case.round), panel.times[case.round], at)));
        queue.sort_by_key(|entry| entry.0);
        let (mut step, mut latest, mut longest_wait) = (0, None, 0);
        self.turns.clear();
        self.turns.reserve(queue.len());
        for &(due, time, case) in &queue {
            while cases.get(step).is_some_and(|next| next.cutoff < due) {
                step += 1;
            }
            if step == cases.len() {
                break;
            }
            // Outcomes that came late are due together, and still count as several times.
            let new_time = Some((due, time)) > latest;
            latest = latest.max(Some((due, time)));
            self.turns.push(Turn { step: step as u32, case, new_time });
            longest_wait =
                case.checked_sub(self.carried).map_or(0, |fresh| step - fresh as usize).max(longest_wait);
        }
        self.longest_wait = longest_wait;
    }

    #[inline(always)]
    pub fn case_of(&self, turn: Turn) -> DueRound {
        match turn.case.checked_sub(self.carried) {
            Some(step) => DueRound::Fresh(step as usize),
            None => DueRound::Carried(turn.case as usize),
        }
    }

    pub fn has_turns_of(&self, other: &Self) -> bool {
        self.carried == other.carried && self.turns == other.turns
    }

    fn waits(&self, outcome: f64, due: i64) -> bool {
        outcome.is_nan() || self.cases.last().is_none_or(|last| due > last.cutoff)
    }

    /// Keeps the case at `step`, if this run does not learn it. `values` gives its slots and numbers.
    pub fn keep(
        &self,
        (delay, panel): (Delay, &Panel),
        step: usize,
        history: &mut History,
        values: impl FnOnce() -> (u32, Vec<f64>),
    ) {
        let round = self.cases[step].round;
        let ((cutoff, time), outcome, due) =
            (panel.key(round), panel.outcomes[round], due(delay, panel, round));
        if self.waits(outcome, due) {
            let (event, (slots, round), number) =
                (panel.event(round), values(), history.issued + step as u64);
            history.pending.push(PendingRound { number, cutoff, time, event, due, outcome, slots, round });
        }
    }

    /// Drops the pending cases that were learned.
    pub fn finish(&self, delay: Delay, history: &mut History) {
        history.pending.retain(|pending| self.waits(pending.outcome, pending.usable_from(delay)));
        history.issued += self.cases.len() as u64;
    }
}
