//! Hedge over actions whose losses are all seen.

use super::names::{check_distinct, place_of};
use crate::clock::Clock;
use crate::rule::{Played, Record, RuleState, Tuning, check_range, log_experts};
use crate::settings::Family;
use crate::simd::{Buffer, LANES, extremes};
use crate::store::{self, Kind, Sections, v2};
use crate::{Error, Monitor, Result, Rule, Settings};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Everything that shapes a [`Hedge`]. The default is AdaHedge on losses of any size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HedgeSettings {
    /// Any rule that needs no forecasts.
    pub rule: Rule,
    /// For [`Rule::Hedge`]; [`Rule::FixedShare`] takes a fixed rate too.
    pub tuning: Tuning,
    /// What every value lies within. Without it, tunings that need a range assume 0 to 1.
    pub range: Option<(f64, f64)>,
    /// Whether the values are gains, of which more is better.
    pub gains: bool,
    #[serde(skip)]
    #[doc(hidden)]
    pub _rest: crate::rest::Rest,
}

impl Default for HedgeSettings {
    fn default() -> Self {
        Self {
            rule: Rule::Hedge,
            tuning: Tuning::Adaptive,
            range: None,
            gains: false,
            _rest: crate::rest::Rest,
        }
    }
}

impl From<Tuning> for HedgeSettings {
    fn from(tuning: Tuning) -> Self {
        Self { tuning, ..Self::default() }
    }
}

impl HedgeSettings {
    /// The range that values must lie within, if there is one.
    fn limits(&self) -> Option<(f64, f64)> {
        self.range.or(self.tuning.needs_range().then_some((0.0, 1.0)))
    }

    /// Checks one loss or gain.
    ///
    /// # Errors
    /// Says what is wrong with it, as the end of a sentence that begins with it.
    #[doc(hidden)]
    pub fn check(&self, value: f64) -> std::result::Result<(), String> {
        match self.limits() {
            _ if value.is_nan() => Err("is missing; every action needs a value in every round".into()),
            _ if value.abs() > crate::LARGEST_VALUE => Err("is beyond ±1e60; correct it".into()),
            Some((low, high)) if value < low || value > high => {
                Err(format!("is outside the range {low} to {high}; correct it, or set `range`"))
            }
            _ => Ok(()),
        }
    }
}

/// What `hedgerow hedge --state` keeps beside the hedge.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub latest: Option<(i64, Clock)>,
    pub sampled_loss: f64,
    /// The latest run's fingerprint, and the state before it.
    pub rewind: Option<(u64, Vec<u8>)>,
}

/// Splits a stake among actions, round after round.
///
/// ```
/// use hedgerow::allocate::{Hedge, Tuning};
///
/// let mut hedge = Hedge::new(["north", "south"], Tuning::Anytime)?;
/// assert_eq!(hedge.update(&[0.0, 1.0])?, 0.5);
/// assert!(hedge.weights()[0] > 0.7 && Some(hedge.record().regret) <= hedge.record().bound);
/// # Ok::<(), hedgerow::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Hedge {
    settings: HedgeSettings,
    actions: Vec<String>,
    rule: RuleState,
    totals: Buffer,
    log_actions: f64,
    rounds: u64,
    loss: f64,
    /// The least and greatest value so far.
    seen: (f64, f64),
    /// Whether actions were added or retired.
    has_changed: bool,
}

impl Hedge {
    /// A hedge that has learned nothing. Takes a [`Tuning`] or full [`HedgeSettings`].
    ///
    /// # Errors
    /// If there are no actions, or the settings do not go together.
    pub fn new(
        actions: impl IntoIterator<Item = impl Into<String>>,
        settings: impl Into<HedgeSettings>,
    ) -> Result<Self> {
        let (settings, actions): (HedgeSettings, Vec<_>) =
            (settings.into(), actions.into_iter().map(Into::into).collect());
        settings.tuning.validate()?;
        settings.range.map_or(Ok(()), check_range)?;
        let learning_rate = match settings.tuning {
            Tuning::Adaptive => None,
            Tuning::Fixed(rate) => Some(rate),
            _ if settings.rule == Rule::Hedge => Some(1.0),
            _ => {
                return Err(Error::Setting(format!(
                    "`tuning` means nothing to the rule {}; leave one of them out",
                    settings.rule
                )));
            }
        };
        let rule_settings = Settings { learning_rate, ..settings.rule.into() };
        rule_settings.validate()?;
        let Family::Regret(rule) = rule_settings.family(actions.len()) else {
            let usable = "hedge, fixed-share, mlpol, mlprod, mlewa, boa, leader or mean";
            return Err(Error::Setting(format!(
                "the rule {} needs forecasts; for losses, use {usable}",
                settings.rule
            )));
        };
        if actions.is_empty() {
            return Err(Error::Input("there must be at least one action".into()));
        }
        let mut hedge = Self {
            rule: RuleState::new(rule, actions.len()),
            totals: Buffer::new(actions.len().div_ceil(LANES)),
            log_actions: log_experts(actions.len()),
            settings,
            actions,
            rounds: 0,
            loss: 0.0,
            seen: (f64::MAX, f64::MIN),
            has_changed: false,
        };
        hedge.retune();
        hedge.rule.reweigh();
        Ok(hedge)
    }

    /// The settings, which never change.
    pub fn settings(&self) -> HedgeSettings {
        self.settings
    }

    /// The actions' names.
    pub fn actions(&self) -> &[String] {
        &self.actions
    }

    /// The allocation for the next round. It sums to one.
    pub fn weights(&self) -> &[f64] {
        self.rule.weights()
    }

    /// Each action's total loss.
    pub fn totals(&self) -> &[f64] {
        &self.totals.as_flattened()[..self.actions.len()]
    }

    /// Adds an action. It takes over the record of the heaviest one, and so starts with as much weight. From then on
    /// there is no bound.
    ///
    /// # Errors
    /// If there is an action of that name.
    pub fn add(&mut self, name: &str) -> Result<()> {
        let actions = check_distinct("action", self.actions.iter().map(String::as_str).chain([name]))?;
        let (weights, all) = (self.weights(), 0..self.actions.len());
        let heaviest = all.clone().rev().max_by(|&a, &b| weights[a].total_cmp(&weights[b]));
        self.rearrange(actions, &all.chain(heaviest).collect::<Vec<_>>())
    }

    /// Drops an action. Regret is then against the best of the others, and there is no bound.
    ///
    /// # Errors
    /// If there is no action of that name, or it is the last.
    pub fn retire(&mut self, name: &str) -> Result<()> {
        let gone = place_of("action", name, self.actions.iter().map(String::as_str).enumerate())?;
        let kept: Vec<_> = (0..self.actions.len()).filter(|&action| action != gone).collect();
        self.rearrange(kept.iter().map(|&action| self.actions[action].clone()).collect(), &kept)
    }

    /// Goes on with other actions, each with the record of the one in `sources`.
    fn rearrange(&mut self, actions: Vec<String>, sources: &[usize]) -> Result<()> {
        let Self { rounds, loss, seen, .. } = *self;
        let mut new =
            Self { rounds, loss, seen, has_changed: rounds > 0, ..Self::new(actions, self.settings)? };
        new.rule.continue_from(self.rule.picked(sources))?;
        let totals = new.totals.as_flattened_mut().iter_mut();
        totals.zip(sources).for_each(|(total, &source)| *total = self.totals()[source]);
        new.retune();
        new.rule.reweigh();
        *self = new;
        Ok(())
    }

    fn retune(&mut self) {
        let (settings, round) = (self.settings, self.rounds + 1);
        let width = settings.limits().map_or(1.0, |(low, high)| high - low);
        if let Some(rate) = settings.tuning.rescaled(width).rate(self.log_actions, round) {
            self.rule.set_rate(rate / width);
        }
        if settings.tuning == Tuning::Doubling && round.is_power_of_two() {
            self.rule.forget();
        }
    }

    /// Plays one round, given each action's loss or gain. Returns that of the allocation.
    ///
    /// # Errors
    /// If a value is missing or out of range. Nothing has changed then.
    pub fn update(&mut self, values: &[f64]) -> Result<f64> {
        if values.len() != self.actions.len() {
            return Err(Error::Input(format!(
                "a round needs {} values, one for each action, not {}",
                self.actions.len(),
                values.len()
            )));
        }
        // The round's own loss is summed apart, so that a large total does not round it.
        let before = std::mem::take(&mut self.loss);
        let played = self.play_from(0, values, None);
        let loss = self.loss;
        self.loss += before;
        played.map(|()| if self.settings.gains { -loss } else { loss })
    }

    /// Plays many rounds, given row by row. Each round's allocation is added to `weights`, if that is given.
    ///
    /// # Errors
    /// As [`Hedge::update`], or if the monitor asks to stop. Some rounds before that may have been played.
    pub fn play(
        &mut self,
        values: &[f64],
        mut weights: Option<&mut Vec<f64>>,
        monitor: &Monitor,
    ) -> Result<()> {
        // A stretch is checked and then played, so it should stay in cache.
        let rounds = 8192usize.div_ceil(self.actions.len());
        let mut stretches = values.chunks(rounds * self.actions.len()).enumerate();
        stretches.try_for_each(|(index, values)| {
            self.play_from(index * rounds, values, weights.as_deref_mut()).and_then(|()| monitor.check())
        })
    }

    /// `first` is the number that an error gives the first round.
    fn play_from(&mut self, first: usize, values: &[f64], mut weights: Option<&mut Vec<f64>>) -> Result<()> {
        let (settings, width) = (self.settings, self.actions.len());
        if !values.len().is_multiple_of(width) {
            return Err(Error::Input(format!("each round needs {width} values, one for each action")));
        }
        let in_range = |&(low, high): &(f64, f64)| settings.check(low).and(settings.check(high)).is_ok();
        let Some((low, high)) = extremes(values).filter(in_range).filter(|_| !values.is_empty()) else {
            let faults = values
                .iter()
                .enumerate()
                .filter_map(|(at, &value)| Some((at, value, settings.check(value).err()?)));
            return faults.into_iter().next().map_or(Ok(()), |(at, value, fault)| {
                Err(Error::Input(format!(
                    "the value {value:?} of {:?} (round {}, counted from 0) {fault}",
                    self.actions[at % width],
                    first + at / width
                )))
            });
        };
        self.seen = (self.seen.0.min(low), self.seen.1.max(high));
        let sign = if settings.gains { -1.0 } else { 1.0 };
        let varies = matches!(settings.tuning, Tuning::Anytime | Tuning::Doubling);
        for rows in values.chunks(if varies { width } else { values.len() }) {
            let (loss, totals, weights) = (&mut self.loss, &mut *self.totals, weights.as_deref_mut());
            self.rule.play(rows, &mut Played { sign, loss, totals, weights });
            self.rounds += (rows.len() / width) as u64;
            if varies {
                self.retune();
            }
        }
        self.rule.reweigh();
        Ok(())
    }

    /// Its regret so far, beside the bound that applies.
    pub fn record(&self) -> Record {
        let Self { settings, rounds, loss, seen, .. } = *self;
        let best_loss = self.totals().iter().copied().fold(f64::MAX, f64::min);
        let (low, high) = settings.limits().unwrap_or(seen);
        let (least, width) = (if settings.gains { -high } else { low }, high - low);
        let bound = match settings.rule {
            _ if self.has_changed => None,
            _ if self.actions.len() == 1 => Some(0.0),
            Rule::Hedge if rounds == 0 || width == 0.0 => Some(0.0),
            Rule::Hedge => {
                let best = ((best_loss - least * rounds as f64) / width).max(0.0);
                settings
                    .tuning
                    .rescaled(width)
                    .bound(self.log_actions, rounds, best)
                    .map(|bound| bound * width)
            }
            _ => None,
        };
        Record { rounds, loss, best_loss, regret: loss - best_loss, bound }
    }

    /// The hedge in the state format.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_bytes_with(&Progress::default())
    }

    /// The same, with the command's progress.
    #[doc(hidden)]
    pub fn to_bytes_with(&self, progress: &Progress) -> Vec<u8> {
        let Self { settings: HedgeSettings { rule, tuning, range, gains, .. }, rounds, loss, seen, .. } =
            *self;
        let (rule, tuning, state) = (rule.to_string(), tuning.to_string(), self.rule.saved());
        let (actions, totals) = (self.actions().into(), self.totals().into());
        let hedge = v2::Hedge { rule, tuning, range, gains, actions, rounds, loss, seen, state, totals };
        let progress = v2::Progress {
            latest: progress.latest.map(|(time, clock)| (time, clock.into())),
            sampled_loss: progress.sampled_loss,
            rewind: progress.rewind.as_ref().map(|(fingerprint, before)| (*fingerprint, before.into())),
        };
        let (hedge, progress) = (store::encode(&hedge), store::encode(&progress));
        store::seal(Kind::Hedge, [&hedge[..], &progress, &store::encode(&self.has_changed)])
    }

    /// Reads what [`Hedge::to_bytes`] wrote.
    ///
    /// # Errors
    /// If the bytes are damaged, foreign or from a newer version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self::read_with(Sections::of(bytes)?)?.0)
    }

    /// The same, with the command's progress.
    #[doc(hidden)]
    pub fn read_with(state: Sections) -> Result<(Self, Progress)> {
        let (saved, progress, has_changed) = store::read_hedge(state)?;
        let (rule, tuning) = (store::named(&saved.rule)?, store::named(&saved.tuning)?);
        let settings = HedgeSettings {
            rule,
            tuning,
            range: saved.range,
            gains: saved.gains,
            ..HedgeSettings::default()
        };
        let mut hedge = Self::new(&*saved.actions, settings).map_err(|_| store::damaged())?;
        if saved.totals.len() != saved.actions.len() {
            return Err(store::damaged());
        }
        hedge.rule.continue_from(saved.state)?;
        hedge.totals.as_flattened_mut()[..saved.totals.len()].copy_from_slice(&saved.totals);
        (hedge.rounds, hedge.loss, hedge.seen) = (saved.rounds, saved.loss, saved.seen);
        hedge.has_changed = has_changed;
        hedge.retune();
        hedge.rule.reweigh();
        let progress = Progress {
            latest: progress.latest.map(|(time, clock)| (time, clock.into())),
            sampled_loss: progress.sampled_loss,
            rewind: progress.rewind.map(|(fingerprint, before)| (fingerprint, before.into_owned())),
        };
        Ok((hedge, progress))
    }

    /// Writes a state file, atomically and durably. `hedgerow hedge --state` can continue it.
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
        Ok(store::load(path.as_ref(), Self::read_with)?.0)
    }
}
