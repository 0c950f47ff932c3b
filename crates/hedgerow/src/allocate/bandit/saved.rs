//! Between a bandit and its state file.

use super::chooser::{Bandit, Policy};
use super::decision::{Decision, Pending};
use super::exp3::Exp3;
use super::maillard::{Arm, Maillard};
use super::record::Record;
use crate::Result;
use crate::rule::{AnyRule, Hedge, Rate, RuleState};
use crate::store::{self, Kind, Sections, damaged, v2};
use std::path::Path;

/// The file has the totals of EXP3 and EXP4 as a state of Hedge.
fn hedge(experts: usize) -> RuleState {
    let rule = Hedge { rate: Rate::Fixed(1.0), log_experts: 1.0, discount: 1.0 };
    RuleState::new(AnyRule::Hedge(rule), experts)
}

fn saved_arm(Arm { record, waiting, since }: &Arm) -> v2::Arm {
    let Record { count, sum, squares, promise, .. } = *record;
    let waiting = waiting.iter().copied().collect();
    v2::Arm { count, sum, squares, sums: record.sums.into(), promise, waiting, since: *since }
}

fn restored_arm(v2::Arm { count, sum, squares, sums, promise, waiting, since }: v2::Arm) -> Result<Arm> {
    let sums = sums.try_into().map_err(|_| damaged())?;
    Ok(Arm { record: Record { count, sum, squares, sums, promise }, waiting: waiting.into(), since })
}

impl Bandit {
    /// The bandit in the state format.
    pub fn to_bytes(&self) -> Vec<u8> {
        let pending = self.pending.values().map(|Pending { decision, advice }| {
            let Decision { id, arm, probability } = *decision;
            v2::Decision { id, arm: arm as u64, probability, advice: advice.into() }
        });
        let (totals, records) = match &self.policy {
            Policy::Maillard(own) => {
                (&vec![0.0; own.arms.len()], Some((own.arms.iter().map(saved_arm).collect(), own.delay)))
            }
            Policy::Exp3(own) | Policy::Exp4(own) => (&own.totals, None),
        };
        let (mut state, experts) = (hedge(totals.len()), self.has_experts().then_some(totals.len() as u64));
        state.update(totals);
        let Self { range, seed, decisions, has_changed, .. } = *self;
        let state = state.saved();
        let first = v2::Bandit {
            arms: self.arms().into(),
            experts,
            range,
            seed,
            decisions,
            pending: pending.collect(),
            state,
        };
        let second = v2::Arms { retired: self.retired.clone(), has_changed, records };
        store::seal(Kind::Bandit, [&store::encode(&first)[..], &store::encode(&second)])
    }

    /// Reads what [`Bandit::to_bytes`] wrote.
    ///
    /// # Errors
    /// If the bytes are damaged, foreign or from a newer version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(Sections::of(bytes)?)
    }

    #[doc(hidden)]
    pub fn read(state: Sections) -> Result<Self> {
        let (saved, v2::Arms { mut retired, has_changed, records }) = store::read_bandit(state)?;
        let (arms, experts) = (saved.arms.len(), saved.experts.map_or(saved.arms.len(), |own| own as usize));
        retired.resize(arms, false);
        let fits = |own: &v2::Decision| own.arm < arms as u64 && own.id < saved.decisions;
        if !saved.pending.iter().all(fits)
            || !retired.contains(&false)
            || !(1..=saved.state.values.len()).contains(&experts)
        {
            return Err(damaged());
        }
        let mut state = hedge(experts);
        state.continue_from(saved.state)?;
        let totals = Exp3::new(state.saved().values[..experts].into());
        let policy = match records {
            Some((records, _)) if records.len() != arms => return Err(damaged()),
            Some((records, delay)) => Policy::Maillard(Maillard {
                arms: records.into_iter().map(restored_arm).collect::<Result<_>>()?,
                delay,
            }),
            None if saved.experts.is_some() => Policy::Exp4(totals),
            None => Policy::Exp3(totals),
        };
        let mut bandit =
            Self::open(saved.arms.into_owned(), policy, saved.range, saved.seed).map_err(|_| damaged())?;
        (bandit.decisions, bandit.retired, bandit.has_changed) = (saved.decisions, retired, has_changed);
        for v2::Decision { id, arm, probability, advice } in saved.pending {
            let pending =
                Pending { decision: Decision { id, arm: arm as usize, probability }, advice: advice.into() };
            if let Policy::Exp3(own) | Policy::Exp4(own) = &mut bandit.policy {
                own.choose(&pending);
            }
            bandit.pending.insert(id, pending);
        }
        Ok(bandit)
    }

    /// Writes a state file, atomically and durably.
    ///
    /// # Errors
    /// If the file cannot be written; an old one is then untouched.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        store::save(path.as_ref(), &self.to_bytes())
    }

    /// Reads a state file.
    ///
    /// # Errors
    /// If the file is missing, damaged, foreign or from a newer version.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        store::load(path.as_ref(), Self::read)
    }
}
