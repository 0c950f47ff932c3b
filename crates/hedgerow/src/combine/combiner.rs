//! Combining one round at a time.

use super::driver::Driver;
use super::replay::Request;
use super::state::{CombinerState, Outcome};
use crate::clock::Clock;
use crate::loss::{check_forecast, check_outcome};
use crate::panel::{Panel, Track};
use crate::{Delay, Error, Result, Settings, store};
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
pub struct Combiner {
    state: CombinerState,
    driver: Driver,
    series: String,
    experts: Vec<String>,
    expert_numbers: HashMap<String, usize>,
    columns: Vec<usize>,
    row: Vec<f64>,
    bounds: Vec<f64>,
}

/// What became of an outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Receipt {
    /// It counts for every round issued after its delay has passed.
    Accepted,
    /// This other value was already learned for that round, and stays learned.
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
        Self::from_state(CombinerState::new(settings.into())?)
    }

    /// Continues from a state, with its only series if it has just one.
    ///
    /// # Errors
    /// If the state has cutoffs or quantiles, which take whole tables.
    fn from_state(state: CombinerState) -> Result<Self> {
        let has_levels =
            state.series().any(|series| state.tracks_of(series).any(|(_, level)| level.is_some()));
        if state.settings().delay == Delay::Cutoff || has_levels {
            return Err(Error::Setting(
                "state with cutoffs or quantiles cannot be continued a round at a time; pass it to combine as `state`".into(),
            ));
        }
        let experts = state.experts().to_vec();
        let series =
            state.series().next().filter(|_| state.series().nth(1).is_none()).unwrap_or_default().into();
        Ok(Self {
            driver: Driver::new(state.settings(), &experts)?,
            series,
            expert_numbers: experts.iter().cloned().zip(0..).collect(),
            columns: (0..experts.len()).collect(),
            row: vec![f64::NAN; experts.len()],
            bounds: Vec::new(),
            experts,
            state,
        })
    }

    /// Reads a state file.
    ///
    /// # Errors
    /// If the file is missing, damaged, foreign or from a newer version, or has cutoffs or quantiles.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_state(store::load(path.as_ref(), CombinerState::from_bytes)?)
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
        self.state.to_bytes()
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
        &self.experts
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
            Some(old) if !old.agrees(clock) => Err(Error::Input(format!(
                "earlier rounds had {old} as times, and this one is among {clock}; use one kind"
            ))),
            _ => {
                self.state.set_clock(clock);
                Ok(())
            }
        }
    }

    /// Turns to another series.
    pub fn select_series(&mut self, name: &str) {
        name.clone_into(&mut self.series);
    }

    /// The time of the latest round.
    pub fn last_time(&self) -> Option<i64> {
        self.state.last_time(&self.series)
    }

    /// The combined forecast for a round, or `None` if no expert made one. Experts are matched by name; one that is
    /// left out, or NaN, sleeps. Times must rise; repeating a recent one returns the forecast that it got before.
    ///
    /// # Errors
    /// If a forecast is out of range, a name comes twice, or the time is neither new nor remembered.
    /// Nothing has changed then.
    pub fn predict(&mut self, time: i64, forecasts: &[(impl AsRef<str>, f64)]) -> Result<Option<f64>> {
        self.row.fill(f64::NAN);
        let mut next = 0;
        for (name, forecast) in forecasts {
            let name = name.as_ref();
            check_forecast(self.state.settings().loss, *forecast)
                .map_err(|fault| Error::Input(format!("the forecast {forecast:?} of {name:?} {fault}")))?;
            let guess = self.experts.get(next).filter(|expert| *expert == name).map(|_| next);
            let Some(expert) = guess.or_else(|| self.expert_numbers.get(name).copied()) else {
                let mut grown = self.state.clone();
                grown.admit(forecasts.iter().map(|(name, _)| name.as_ref()));
                let mut grown = Self { series: self.series.clone(), ..Self::from_state(grown)? };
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
        let loss = self.state.settings().loss;
        if forecasts.len() == self.row.len()
            && forecasts.iter().all(|&forecast| check_forecast(loss, forecast).is_ok())
        {
            self.row.copy_from_slice(forecasts);
            return self.issue(time);
        }
        let names = if self.experts.is_empty() { name(forecasts.len()) } else { self.experts.clone() };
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
        let panel = Panel {
            experts: &self.experts,
            columns: &self.columns,
            values: &self.row,
            stride: self.row.len(),
            outcomes: &[f64::NAN],
            times: &[time],
            tracks: &[Track { rounds: 0..1, ..Track::default() }],
            ..Panel::default()
        };
        self.state.forget_run();
        let advance = self.state.advance_with(
            &self.driver,
            &panel,
            std::slice::from_ref(&self.series),
            Request::default(),
        )?;
        if advance.too_old > 0 {
            return Err(Error::Input(
                "this round comes before the latest one and is not remembered; times must rise".into(),
            ));
        }
        if self.state.clock().is_none() {
            self.state.set_clock(Clock::Integer);
        }
        self.bounds = advance.replay.bounds;
        Ok(Some(advance.replay.combined[0]).filter(|combined| !combined.is_nan()))
    }

    /// For each of [`Settings::levels`], that level and the interval around the latest forecast. There are none until
    /// the series has an error to go by.
    pub fn intervals(&self) -> impl Iterator<Item = (f64, [f64; 2])> {
        let (lower, upper) = self.bounds.split_at(self.bounds.len() / 2);
        let ends = lower.iter().rev().zip(upper).map(|(&lower, &upper)| [lower, upper]);
        self.settings().levels.iter().copied().zip(ends).filter(|(_, ends)| !ends[0].is_nan())
    }

    /// Gives the outcome of the round at `time`. Outcomes may come late, out of order or never.
    ///
    /// # Errors
    /// If the outcome is NaN or out of range. Nothing has changed then.
    pub fn observe(&mut self, time: i64, outcome: f64) -> Result<Receipt> {
        let fault = if outcome.is_nan() {
            Err("is missing; skip the update instead")
        } else {
            check_outcome(self.state.settings().loss, outcome)
        };
        fault.map_err(|fault| Error::Input(format!("the outcome {outcome:?} {fault}")))?;
        self.state.forget_run();
        let arrivals =
            self.state.observe(&self.series, &[Outcome { time, event: [0; 2], value: outcome, due: time }]);
        Ok(match arrivals.revised.first() {
            Some(&(_, learned, _)) => Receipt::Revised(learned),
            None if arrivals.delivered + arrivals.known > 0 => Receipt::Accepted,
            None => Receipt::Unknown,
        })
    }

    /// The weight that each expert would get if the latest forecasts were made again now.
    pub fn weights(&self) -> Vec<(&str, f64)> {
        let summaries = self.state.summaries(Some(&self.series)).unwrap_or_default();
        self.experts
            .iter()
            .map(String::as_str)
            .zip(summaries.into_iter().flat_map(|summary| summary.weights))
            .collect()
    }
}
