//! The options of `combine`.

use crate::error::misuse;
use crate::job::parse_range;
use crate::names::candidates;
use crate::table::ReadOptions;
use crate::text::quoted;
use crate::time::DateOrder;
use crate::{Common, Result};
use hedgerow::allocate::Tuning;
use hedgerow::{Delay, Loss, Rule, Settings};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Which column is which. Names match in any letter case.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Columns")]
pub struct ColumnOptions {
    /// The outcome [default: y]
    #[arg(long, value_name = "COL")]
    pub target: Option<String>,
    /// Orders the rounds; several columns may give it together [default: time, ds or date; else the column of dates]
    #[arg(long, value_name = "COL,…")]
    pub time: Vec<String>,
    /// The time in the table of outcomes, if it has another name there
    #[arg(long, value_name = "COL,…")]
    pub outcome_time: Vec<String>,
    /// Tells series apart [default: series or unique_id]
    #[arg(long, value_name = "COL,…")]
    pub by: Vec<String>,
    /// The last time known when the row was forecast [default: cutoff]
    #[arg(long, value_name = "COL")]
    pub cutoff: Option<String>,
    /// Numbers the windows of a backtest, each forecast from just before its first time
    #[arg(long, value_name = "COL", conflicts_with_all = ["cutoff", "horizon"])]
    pub fold: Option<String>,
    /// The row's quantile level [default: quantile or tau]
    #[arg(long, value_name = "COL")]
    pub quantile: Option<String>,
    /// The class whose probability the row gives; the outcome is 1 or 0, or the class that came true
    #[arg(long, value_name = "COL")]
    pub class: Option<String>,
    /// Tells apart rows of one time that share a learner, such as the day's matches
    #[arg(long, value_name = "COL,…")]
    pub event: Vec<String>,
    /// The forecasts [default: every other numeric column, less row indexes]
    #[arg(long, value_name = "COL,…")]
    pub experts: Vec<String>,
    /// Columns, or the models of a long table, to leave out
    #[arg(long, value_name = "COL,…")]
    pub ignore: Vec<String>,
    /// Judge against this model, and leave it out of the combination
    #[arg(long, value_name = "NAME,…")]
    pub baseline: Vec<String>,
    /// In a long table, the column that names the expert [default: model or model_id]
    #[arg(long, value_name = "COL")]
    pub model: Option<String>,
    /// In a long table, the forecast [default: value, forecast, prediction or yhat]
    #[arg(long, value_name = "COL")]
    pub value: Option<String>,
    /// How to read dates such as 01/02/2024
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    pub dates: Option<DateOrder>,
    /// Guess no role: use only the columns that options name
    #[arg(long)]
    pub strict: bool,
    #[arg(skip)]
    pub(crate) given: Given,
}

impl ColumnOptions {
    /// Whether these rows follow a backtest that had times. Libraries often name the future's otherwise.
    pub(crate) fn predicts_times(&self) -> bool {
        self.given.purpose == Purpose::Predict && !self.time.is_empty()
    }

    /// The names that the user has said hold forecasts, folded.
    pub(crate) fn named_models(&self) -> foldhash::HashSet<String> {
        candidates(&[&self.experts[..], &self.baseline].concat())
    }
}

/// What a state, a layout or `--horizon` says about the columns, beside the options above.
#[derive(Clone, Debug, Default)]
pub(crate) struct Given {
    /// The library or hub whose layout the table has.
    pub layout: Option<&'static str>,
    /// Whether an earlier run settled the roles.
    pub recalled: bool,
    /// Whether the table is one of outcomes that came on their own.
    pub only_outcomes: bool,
    /// The classes that a state has seen.
    pub classes: Vec<String>,
    /// Columns that are known to hold no forecasts.
    pub unused: Vec<String>,
    /// What the outcome is called, where the forecasts' table has other things under that name.
    pub response: Option<String>,
    /// A hub's own ensembles, which are scored and not combined.
    pub baselines: Vec<String>,
    /// For a part of a long table, the models of the whole, which every part must list.
    pub models: Vec<String>,
    pub lead: Option<Lead>,
    /// The time between rounds, as an earlier run saw it.
    pub step: Option<i64>,
    pub purpose: Purpose,
}

/// Beside an ordinary run there are two whose state never leaves memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Purpose {
    #[default]
    Run,
    Learn,
    Predict,
}

/// How far ahead of its cutoff a row's time lies, where no column has the cutoffs.
#[derive(Clone, Debug)]
pub enum Lead {
    /// By a duration.
    Span(jiff::Span),
    /// By the steps or durations in a column.
    Column(String),
    /// A series' rows were forecast all at once, or those that agree in this column were.
    Window(Option<String>),
}

impl Lead {
    /// As `--horizon` takes it.
    pub(crate) fn spelled(&self) -> Option<String> {
        match self {
            Self::Span(span) => Some(format!("{span:#}")),
            Self::Column(name) => Some(name.clone()),
            Self::Window(_) => None,
        }
    }
}

/// What `--horizon` takes.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Horizon {
    Steps(u32),
    Lead(Lead),
}

impl std::str::FromStr for Horizon {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let text = text.trim();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        match text.to_lowercase().parse::<jiff::Span>() {
            _ if text.parse::<f64>().is_ok() => text
                .parse()
                .map(Self::Steps)
                .map_err(|_| "write whole steps, a duration such as 36h, or a column"),
            Ok(_) if unit.eq_ignore_ascii_case("m") && !number.is_empty() => {
                Err("write min for minutes, or mo for months")
            }
            Ok(span) if span.is_positive() => Ok(Self::Lead(Lead::Span(span))),
            Ok(_) => Err("a duration must be above zero"),
            Err(_) => Ok(Self::Lead(Lead::Column(text.into()))),
        }
    }
}

/// The options that shape learning.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Learning")]
pub struct LearningOptions {
    /// auto, hedge, fixed-share, mlpol, mlprod, mlewa, boa, ogd, ridge, leader, inverse-error, mean or median [default: auto]
    #[arg(long)]
    pub rule: Option<Rule>,
    /// square (mse), absolute (mae), percentage (mape), pinball:0.9, expectile:0.9 or log [default: square; pinball for quantiles; log for classes]
    #[arg(long)]
    pub loss: Option<Loss>,
    /// Round t learns only from rounds up to t−H: steps, a duration such as 1d or 36h, or a column of them [default: 1]
    #[arg(long, value_name = "H")]
    pub horizon: Option<Horizon>,
    /// Put intervals around the combined forecast, from its past errors
    #[arg(long, value_name = "80,95", value_delimiter = ',', value_parser = coverage)]
    pub level: Vec<f64>,
    /// Let series learn from each other under any rule, as they do under auto
    #[arg(long)]
    pub pool: bool,
    /// Let each series learn alone, though still across its horizons
    #[arg(long, conflicts_with = "pool")]
    pub no_pool: bool,
    /// Take regrets from the loss itself, and not from its slope
    #[arg(long)]
    pub no_gradient: bool,
    /// A fixed rate for hedge or fixed-share
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    pub learning_rate: Option<f64>,
    /// How hedge sets its rate: adaptive, anytime, doubling, rounds:T, loss:L, rwm:EPS, rwm-rounds:T or rwm-loss:L
    #[arg(long)]
    pub tuning: Option<Tuning>,
    /// For --tuning: what every forecast and outcome lies within [default: 0,1 for a tuning that needs one]
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = parse_range)]
    pub range: Option<(f64, f64)>,
    /// The share of weight that fixed-share hands back each round
    #[arg(long, allow_negative_numbers = true)]
    pub share: Option<f64>,
    /// A fixed penalty for ridge
    #[arg(long, allow_negative_numbers = true)]
    pub penalty: Option<f64>,
    /// Fade the past by this factor each round
    #[arg(long, value_name = "FACTOR", allow_negative_numbers = true)]
    pub discount: Option<f64>,
    /// Starting weights; an expert that is not named has 1
    #[arg(long, value_name = "a=3,b=1")]
    pub prior: Vec<String>,
}

/// Reads 80, 80% or 0.8.
fn coverage(text: &str) -> std::result::Result<f64, &'static str> {
    let number =
        text.trim().trim_end_matches('%').parse::<f64>().ok().filter(|own| 0.0 < *own && *own < 100.0);
    let number = number.ok_or("write percentages between 0 and 100, as in 80,95")?;
    Ok((number * if number < 1.0 { 1e10 } else { 1e8 }).round() / 1e10)
}

/// A hindsight oracle that is computed only on request, or only when it is cheap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Oracle {
    /// The best fixed weights that are non-negative and sum to one
    Convex,
    /// The best fixed weights of any sign
    Linear,
}

/// What a table of scores has rows for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ScoreKey {
    /// Each series
    Series,
    /// Each horizon
    Horizon,
    /// Everything together
    All,
}

/// The options of `hedgerow combine`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Outcomes kept apart from the forecasts
    #[arg(long, value_name = "FILE")]
    pub outcomes: Option<PathBuf>,
    /// Write the keys, the outcome and `combined`, as CSV or Parquet; - for standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Keep all input columns in the output
    #[arg(long, requires = "output")]
    pub keep: bool,
    /// Write only the newest cutoff's forecasts; for a hub, as a submission
    #[arg(long)]
    pub latest: bool,
    /// Write the keys, each expert's weight and the offset
    #[arg(long, value_name = "FILE")]
    pub weights: Option<PathBuf>,
    /// Write a row of MAE, RMSE, bias, WAPE, MASE, RMSSE, WIS and coverage for each series and forecaster
    #[arg(long, value_name = "FILE")]
    pub scores: Option<PathBuf>,
    /// What the rows of --scores are for [default: series]
    #[arg(long, value_name = "KEY,…", value_delimiter = ',', ignore_case = true, requires = "scores")]
    pub scores_by: Vec<ScoreKey>,
    /// MASE and RMSSE compare with the outcome from this many times before [default: 1]
    #[arg(long, value_name = "STEPS", value_parser = clap::value_parser!(u32).range(1..))]
    pub season: Option<u32>,
    /// The series that the report holds; * stands for any text [default: as many as fit]
    #[arg(long, value_name = "NAME,…")]
    pub report_series: Vec<String>,
    /// Continue from this file if it exists, and save to it
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// How many recent forecasts the state remembers for each learner [default: 64]
    #[arg(long, value_name = "ROUNDS", requires = "state", value_parser = clap::value_parser!(u32).range(1..))]
    pub window: Option<u32>,
    /// Let the state's time leap far ahead, which is otherwise taken for a slip
    #[arg(long, requires = "state")]
    pub allow_jump: bool,
    /// Compare with this oracle, whatever it costs
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', ignore_case = true)]
    pub oracle: Vec<Oracle>,
    /// Compare with the best sequence of experts that has at most M switches
    #[arg(long, value_name = "M", value_parser = clap::value_parser!(u16))]
    pub switches: Option<u16>,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub columns: ColumnOptions,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub learning: LearningOptions,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub read: ReadOptions,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub common: Common,
}

impl Options {
    /// A horizon that is no number of steps gives each row a cutoff, and so belongs with the columns.
    pub(super) fn take_lead(&mut self) {
        self.columns.given.lead = self.columns.fold.clone().map(|name| Lead::Window(Some(name)));
        if let Some(Horizon::Lead(lead)) =
            self.learning.horizon.take_if(|horizon| matches!(horizon, Horizon::Lead(_)))
        {
            self.columns.given.lead = Some(lead);
        }
    }
}

impl LearningOptions {
    /// The rule and the loss, for a state that was made with custom ones.
    pub fn custom(&self) -> Settings {
        Settings { loss: self.loss.unwrap_or_default(), ..self.rule.unwrap_or_default().into() }
    }

    /// The settings that these options ask for, on top of `base`.
    pub fn settings(&self, base: &Settings) -> Result<Settings> {
        let mut levels = if self.level.is_empty() { &base.levels } else { &self.level }.clone();
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        Ok(Settings {
            levels,
            rule: self.rule.unwrap_or(base.rule),
            loss: self.loss.unwrap_or(base.loss),
            gradient: base.gradient && !self.no_gradient,
            learning_rate: self.learning_rate.or(base.learning_rate),
            tuning: self.tuning.or(base.tuning),
            range: self.range.or(base.range),
            share: self.share.or(base.share),
            penalty: self.penalty.or(base.penalty),
            discount: self.discount.or(base.discount),
            prior: if self.prior.is_empty() { base.prior.clone() } else { self.priors()? },
            pool: (base.pool || self.pool) && !self.no_pool,
            no_pool: (base.no_pool || self.no_pool) && !self.pool,
            delay: match self.horizon {
                Some(Horizon::Steps(steps)) => Delay::Horizon(steps),
                Some(Horizon::Lead(_)) => {
                    misuse!("here the horizon must be a number of steps; durations and columns need a table")
                }
                None => base.delay,
            },
            ..base.clone()
        })
    }

    fn priors(&self) -> Result<BTreeMap<String, f64>> {
        let mut priors = BTreeMap::new();
        for list in &self.prior {
            // A name may hold commas, so an item ends at the first comma after a weight.
            let mut start = 0;
            for end in list.match_indices(',').map(|(at, _)| at).chain([list.len()]) {
                let item = list[start.min(end)..end].rsplit_once('=');
                if let Some((name, Ok(weight))) = item.map(|(name, weight)| (name, weight.trim().parse())) {
                    if priors.insert(name.trim().to_owned(), weight).is_some() {
                        misuse!("--prior names {} twice; give it one weight", quoted(name));
                    }
                    start = end + 1;
                }
            }
            if start < list.len() {
                misuse!("--prior cannot read {}; write it as a=3,b=1", quoted(&list[start..]));
            }
        }
        Ok(priors)
    }
}
