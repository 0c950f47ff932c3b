//! `hedgerow inspect`: what a state file holds.

mod combiner;
mod report;
mod text;

pub use combiner::Inspection;
pub(crate) use combiner::find_series;

use crate::error::misuse;
use crate::report::Report;
use crate::text::{counted, grid, grouped, listed, rounded};
use crate::{Common, Result};
use hedgerow::allocate::{Bandit, Hedge};
use hedgerow::combine::state::CombinerState;
use hedgerow::store::{self, Kind};
use serde::Serialize;
use std::fmt;
use std::path::Path;

/// The state of a bandit.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct BanditState {
    pub method: &'static str,
    pub decisions: u64,
    pub waiting: usize,
    pub arms: Vec<String>,
    pub weights: Vec<f64>,
}

/// Any state.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum State {
    Combine(Box<Inspection>),
    Hedge(Box<crate::hedge::Summary>),
    Bandit(BanditState),
}

/// Reads a state file of any kind, and writes its report if one is wanted.
pub fn run(path: &Path, series: Option<String>, common: &Common) -> Result<State> {
    common.check_files([path], &[])?;
    let state = store::load(path, |state| {
        Ok(match state.kind {
            Kind::Combine => {
                let full = common.json || common.report.is_some();
                Inspection::of(&mut CombinerState::read(state, &Default::default())?, series, full)
                    .map(|own| State::Combine(own.into()))
            }
            _ if series.is_some() => {
                Err(crate::Error::Usage("only a combiner's state has series; leave out --series".into()))
            }
            Kind::Hedge => Ok(State::Hedge(crate::hedge::Summary::of(&Hedge::read_with(state)?.0).into())),
            Kind::Bandit => {
                let bandit = Bandit::read(state)?;
                let ((decisions, waiting), weights) = (bandit.counts(), bandit.weights());
                let arms = bandit.active().map(|arm| bandit.arms()[arm].clone()).collect();
                let weights = if bandit.has_experts() {
                    weights.into()
                } else {
                    bandit.active().map(|arm| weights[arm]).collect()
                };
                Ok(State::Bandit(BanditState { method: bandit.method(), decisions, waiting, arms, weights }))
            }
        })
    })??;
    common.finish(Vec::new(), || state.report(path))?;
    Ok(state)
}

impl State {
    /// The page for the state at `path`.
    pub fn report(&self, path: &Path) -> Result<Report> {
        match self {
            Self::Combine(inspection) => {
                Ok(inspection.report(&path.file_name().unwrap_or_default().to_string_lossy()))
            }
            _ => misuse!("only a combiner's state has a report; leave out --report"),
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Combine(inspection) => inspection.fmt(out),
            Self::Hedge(summary) => summary.fmt(out),
            Self::Bandit(BanditState { method, decisions, waiting, arms, weights }) => {
                writeln!(
                    out,
                    "A bandit ({method}) after {}, with {} waiting for a reward",
                    counted(*decisions as usize, "decision"),
                    grouped(waiting)
                )?;
                let weights = listed(weights.iter().map(|&weight| rounded(weight, 3)));
                grid(out, 2, &[vec!["arms".into(), listed(arms)], vec!["weights".into(), weights]])
            }
        }
    }
}

impl crate::Summary for State {}
