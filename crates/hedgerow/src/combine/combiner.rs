//! Combining one round at a time.

use super::state::{CombinerState, Live};
use crate::clock::Clock;
use crate::debug::brief_debug;
use crate::{Error, Result, Settings, store};
use foldhash::HashMap;
use std::path::Path;

/// Combines forecasts as they are made, and learns from outcomes whenever they come.
///
/// Its saved state is that of `hedgerow combine --state`.
///
/// ```
/// use hedgerow::{Combiner, Rule};
///
/// let mut combiner = Combiner::new(Rule::Mlpol)?;
/// assert_eq!(combiner.predict(1, &[("arima", 10.0), ("gbm", 14.0)])?, Some(12.0));
/// combiner.observe(1, 10.5)?;
/// assert_eq!(combiner.predict(2, &[("arima", 11.0), ("gbm", 15.0)])?, Some(11.0));
/// # Ok::<(), hedgerow::Error>(())
/// ```
#[derive(Clone)]
pub struct Combiner {
    state: Live,
    series: String,
    /// That series' number, unless it is new.
    number: Option<usize>,
    expert_numbers: HashMap<String, usize>,
    row: Vec<f64>,
    bounds: Vec<f64>,
    allows_jump: bool,
}

brief_debug!(Combiner, |own| settings: own.settings(), experts: own.experts(), series: own.series().len());

/// The label under which a state keeps the series that is selected.
const SELECTED: &str = "selected";

/// What became of an outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Receipt {
    /// It counts for every round issued after its delay has passed, in place of any outcome that the round had.
    Accepted,
    /// This other value was learned for that round too long ago to be replaced.
    Revised(f64),
    /// No round that is still remembered has that time. Nothing was learned.
    Unknown,
}

impl Combiner {
    /// A combiner that has learned nothing. Takes a [`Rule`](crate::Rule) or full [`Settings`].
    ///
    /// # Errors
    /// If the settings are invalid, or ask for cutoffs.
    pub fn new(settings: impl Into<Settings>) -> Result<Self> {
        Self::from_state(CombinerState::new(settings)?)
    }

    /// Continues from a state, with the series that was selected, or its only one. That is also the way to open one
    /// with a custom rule or loss: see [`CombinerState::load_with`].
    ///
    /// # Errors
    /// If the state has cutoffs or quantiles.
    pub fn from_state(state: CombinerState) -> Result<Self> {
        let mut state = Live::new(state)?;
        let selected = state.labels_mut().remove(SELECTED);
        let only = state.series().next().filter(|_| state.series().len() == 1);
        let series = selected.unwrap_or_else(|| only.unwrap_or_default().into());
        let (expert_numbers, row, bounds, allows_jump) = Default::default();
        let mut combiner =
            Self { number: state.find(&series), state, series, expert_numbers, row, bounds, allows_jump };
        combiner.number_experts();
        Ok(combiner)
    }

    fn number_experts(&mut self) {
        self.expert_numbers = self.experts().iter().cloned().zip(0..).collect();
        self.row.resize(self.expert_numbers.len(), f64::NAN);
    }

    /// Reads a state file.
    ///
    /// # Errors
    /// If the file is missing, damaged, foreign or from a newer version, or has cutoffs or quantiles.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_state(CombinerState::load(path)?)
    }

    /// Writes a state file, atomically and durably.
    ///
    /// # Errors
    /// If the file cannot be written; an old one is then untouched.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        store::save(path.as_ref(), &self.to_bytes())
    }

    /// The combiner in the state format.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut state = self.state.to_state();
        if state.series().len() > 1 {
            state.labels_mut().insert(SELECTED.into(), self.series.clone());
        }
        state.to_bytes()
    }

    /// Reads what [`Self::to_bytes`] wrote.
    ///
    /// # Errors
    /// As [`Self::load`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_state(CombinerState::from_bytes(bytes)?)
    }

    /// The settings, which never change.
    pub fn settings(&self) -> &Settings {
        self.state.settings()
    }

    /// Every expert seen so far.
    pub fn experts(&self) -> &[String] {
        self.state.experts()
    }

    /// What times mean, once that is known.
    #[doc(hidden)]
    pub fn clock(&self) -> Option<Clock> {
        self.state.clock()
    }

    /// Says what times mean, for the sake of tables that continue this state. The default is whole numbers.
    ///
    /// # Errors
    /// If earlier rounds had times of another kind.
    #[doc(hidden)]
    pub fn use_clock(&mut self, clock: Clock) -> Result<()> {
        match self.state.clock() {
            Some(old) if !old.agrees(clock) && (old, clock) != (Clock::Integer, Clock::Decimal) => {
                Err(Error::Input(format!(
                    "earlier rounds had {old} as times, and this one is among {clock}; use one kind"
                )))
            }
            _ => self.state.set_clock(clock),
        }
    }

    /// Turns to another series, until the next call. The choice is saved with the state.
    pub fn select_series(&mut self, name: &str) {
        // `!=` would call memcmp, which is slow on the dangling pointers of empty names.
        if name.bytes().ne(self.series.bytes()) {
            name.clone_into(&mut self.series);
            self.number = self.state.find(name);
        }
    }

    /// Turns to the series that needs no name: the one that has none, or else the only one. Returns whether there is such
    /// a series, or none at all.
    #[doc(hidden)]
    pub fn select_default_series(&mut self) -> bool {
        let count = self.series().len();
        let is_unnamed = count == 0 || count > 1 && self.state.find("").is_some();
        if is_unnamed || count == 1 && self.number.is_none() {
            let name = self.series().next().filter(|_| !is_unnamed).unwrap_or_default().to_owned();
            self.select_series(&name);
        }
        is_unnamed || count == 1
    }

    /// The names of all series. That of a combiner that never selected one is empty.
    pub fn series(&self) -> impl ExactSizeIterator<Item = &str> {
        self.state.series()
    }

    /// Lets the next round lie far beyond the latest, which is otherwise taken for a mistyped time.
    pub fn allow_jump(&mut self) {
        self.allows_jump = true;
    }

    /// The time of the latest round.
    pub fn last_time(&self) -> Option<i64> {
        self.state.last_time(self.number?)
    }

    /// The combined forecast for a round, or `None` if no expert made one. Experts are matched by name; one that is
    /// left out, or NaN, sleeps. Times must rise. Repeating a recent one returns the forecast that it got before, unless
    /// the round still waits and its forecasts differ: those then replace the old.
    ///
    /// # Errors
    /// If a forecast is out of range, a name comes twice, or the time is neither new nor remembered, or lies
    /// implausibly far ahead.
    /// Nothing has changed then.
    pub fn predict(&mut self, time: i64, forecasts: &[(impl AsRef<str>, f64)]) -> Result<Option<f64>> {
        self.row.fill(f64::NAN);
        let mut next = 0;
        for (name, forecast) in forecasts {
            let name = name.as_ref();
            self.state
                .settings()
                .check_forecast(*forecast)
                .map_err(|fault| Error::Input(format!("the forecast {forecast:?} of {name:?} {fault}")))?;
            let guess = self.experts().get(next).filter(|expert| *expert == name).map(|_| next);
            let Some(expert) = guess.or_else(|| self.expert_numbers.get(name).copied()) else {
                let mut grown = self.clone();
                grown.state.admit(forecasts.iter().map(|(name, _)| name.as_ref()))?;
                grown.number_experts();
                let combined = grown.predict(time, forecasts)?;
                *self = grown;
                return Ok(combined);
            };
            if !std::mem::replace(&mut self.row[expert], *forecast).is_nan() {
                return Err(Error::Input(format!(
                    "{name:?} forecasts twice in one round; give each expert its own name"
                )));
            }
            next = expert + 1;
        }
        self.issue(time)
    }

    /// As [`Self::predict`], with forecasts in the order of [`Self::experts`]. If there are none yet, `name` is
    /// asked for that many names, which must sort in their own order.
    ///
    /// # Errors
    /// As [`Self::predict`], or if the number of forecasts is not that of the experts.
    #[doc(hidden)]
    pub fn predict_in_order(
        &mut self,
        time: i64,
        forecasts: &[f64],
        name: impl FnOnce(usize) -> Vec<String>,
    ) -> Result<Option<f64>> {
        let settings = self.state.settings();
        if forecasts.len() == self.row.len()
            && forecasts.iter().all(|&forecast| settings.check_forecast(forecast).is_ok())
        {
            self.row.copy_from_slice(forecasts);
            return self.issue(time);
        }
        let names = if self.experts().is_empty() { name(forecasts.len()) } else { self.experts().to_vec() };
        if names.len() != forecasts.len() {
            return Err(Error::Input(format!(
                "there are {} forecasts for {} experts; give one for each, or name them",
                forecasts.len(),
                names.len()
            )));
        }
        self.predict(time, &names.into_iter().zip(forecasts.iter().copied()).collect::<Vec<_>>())
    }

    fn issue(&mut self, time: i64) -> Result<Option<f64>> {
        if !std::mem::take(&mut self.allows_jump) && self.state.jump(time).is_some() {
            return Err(Error::Input(
                "this round lies implausibly far beyond the latest one; check its time, or use allow_jump"
                    .into(),
            ));
        }
        let number = *self.number.get_or_insert_with(|| self.state.add(&self.series));
        let Some((combined, bounds)) = self.state.predict(number, time, &self.row)? else {
            return Err(Error::Input(
                "this round comes before the latest one and is not remembered; times must rise".into(),
            ));
        };
        bounds.clone_into(&mut self.bounds);
        if self.state.clock().is_none() {
            self.state.set_clock(Clock::Integer)?;
        }
        Ok(Some(combined).filter(|combined| !combined.is_nan()))
    }

    /// For each of [`Settings::levels`], that level and the interval around the latest forecast. There are none until
    /// the series has an error to go by.
    pub fn intervals(&self) -> impl Iterator<Item = (f64, [f64; 2])> {
        let (lower, upper) = self.bounds.split_at(self.bounds.len() / 2);
        let ends = lower.iter().rev().zip(upper).map(|(&lower, &upper)| [lower, upper]);
        self.settings().levels.iter().copied().zip(ends).filter(|(_, ends)| !ends[0].is_nan())
    }

    /// Gives the outcome of the round at `time`. Outcomes may come late, out of order or never. One that is given again
    /// within eight rounds counts in place of the first.
    ///
    /// # Errors
    /// If the outcome is NaN or out of range. Nothing has changed then.
    pub fn observe(&mut self, time: i64, outcome: f64) -> Result<Receipt> {
        let fault = if outcome.is_nan() {
            Err("is missing; skip the update instead")
        } else {
            self.state.settings().check_outcome(outcome)
        };
        fault.map_err(|fault| Error::Input(format!("the outcome {outcome:?} {fault}")))?;
        let Some((number, old)) =
            self.number.and_then(|number| Some((number, self.state.outcome(number, time)?)))
        else {
            return Ok(Receipt::Unknown);
        };
        let found = self.state.observe(number, time, outcome)?;
        Ok(if found.revised_too_late.count > 0 { Receipt::Revised(old) } else { Receipt::Accepted })
    }

    /// The weight that each expert would get if the latest forecasts were made again now.
    pub fn weights(&self) -> Vec<(&str, f64)> {
        let weights = self.number.and_then(|number| self.state.weights(number).ok()).unwrap_or_default();
        self.experts().iter().map(String::as_str).zip(weights).collect()
    }
}
