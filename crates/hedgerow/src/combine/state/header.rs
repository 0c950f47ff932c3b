//! What a state keeps besides its series.

use super::record::Record;
use crate::clock::Clock;
use crate::combine::driver::Driver;
use crate::combine::shared::Pools;
use crate::custom;
use crate::store::{self, v2};
use crate::{Delay, Error, Result, Rule, Settings};
use std::collections::BTreeMap;

/// How many recent rounds of each track are remembered by default.
pub const DEFAULT_WINDOW: u32 = 64;

#[derive(Clone)]
pub(super) struct Header {
    pub settings: Settings,
    pub window: u32,
    pub clock: Option<Clock>,
    pub labels: BTreeMap<String, String>,
    /// In the order in which they joined, and by name among those that joined together.
    pub experts: Vec<String>,
    pub has_quantiles: bool,
    /// With the evidence of the settled rounds. A time waits until no open round can add to it.
    pub pools: Pools,
    /// The digests that follow those, with the evidence of the open rounds too.
    pub ahead: Pools,
    /// A series with no round from this origin on has been quiet for a whole window of another.
    pub quiet_before: i64,
    /// Of the rounds that can no longer change.
    pub record: Record,
}

impl Header {
    pub fn new(settings: Settings) -> Self {
        let (clock, labels, experts, has_quantiles, pools, ahead, record) = Default::default();
        let (window, quiet_before) = (DEFAULT_WINDOW, i64::MIN);
        Self { settings, window, clock, labels, experts, has_quantiles, pools, ahead, quiet_before, record }
    }

    /// A file cannot hold a custom rule or loss, so those are taken from `given`.
    pub fn settings_from(saved: v2::Settings, given: &Settings) -> Result<Settings> {
        let v2::Settings { gradient, learning_rate, share, penalty, discount, pool, levels, classes, .. } =
            saved;
        let mut words = saved.rule.split(' ');
        let rule = named("rule", words.next().unwrap_or_default(), given.rule)?;
        let (loss, tuning) =
            (named("loss", &saved.loss, given.loss)?, words.next().map(store::named).transpose()?);
        let mut end = || words.next().map(store::named).transpose();
        let range = end()?.zip(end()?);
        let (prior, delay) = (saved.prior.into_owned(), saved.horizon.map_or(Delay::Cutoff, Delay::Horizon));
        let (pool, no_pool) = (pool && rule != Rule::Auto, !pool && rule == Rule::Auto);
        Ok(Settings {
            rule,
            loss,
            gradient,
            learning_rate,
            tuning,
            range,
            share,
            penalty,
            discount,
            prior,
            pool,
            no_pool,
            levels,
            classes,
            delay,
            ..Settings::default()
        })
    }

    /// A tuning and its range follow the rule's name, as in `hedge anytime 0 100`.
    pub fn rule_name(settings: &Settings) -> String {
        let tuning = settings.tuning.map(|tuning| format!(" {tuning}"));
        let range = settings.range.map(|(low, high)| format!(" {low:?} {high:?}"));
        [Some(settings.rule.to_string()), tuning, range].into_iter().flatten().collect()
    }

    pub fn driver(&self) -> Result<Driver> {
        Driver::new(&self.settings, &self.experts)
    }

    /// Adds the experts that are new.
    pub fn admit<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        let known: foldhash::HashSet<&str> = self.experts.iter().map(String::as_str).collect();
        let new: std::collections::BTreeSet<&str> =
            names.into_iter().filter(|name| !known.contains(name)).collect();
        self.experts.extend(new.into_iter().map(str::to_owned));
    }

    /// Applies `change` to every time.
    pub fn map_times(&mut self, change: impl Fn(&mut i64) + Copy) {
        let Record { by_time, heard, origins, .. } = &mut self.record;
        let mut tallies: Vec<_> = std::mem::take(by_time).into_iter().collect();
        let times = tallies.iter_mut().map(|tally| &mut tally.0);
        times.chain(heard).chain(origins).chain([&mut self.quiet_before]).for_each(change);
        by_time.extend(tallies);
        self.pools.map_times(change);
        self.ahead.map_times(change);
    }
}

fn named<T: std::str::FromStr + ToString>(what: &str, name: &str, given: T) -> Result<T> {
    match name {
        custom::NAME if given.to_string() == name => Ok(given),
        custom::NAME => Err(Error::State(format!(
            "the state was made with a custom {what}, which a file cannot hold; open it from Python or Rust, and give that {what} again"
        ))),
        _ => store::named(name),
    }
}
