//! What happened in each round of a match.

use super::class::NamedClass;
use crate::Result;
use crate::error::misuse;
use crate::text::{clipped, grid, rounded, short};
use hedgerow::arena::{Dyadic, Player};
use hedgerow::concept::Learner;
use serde::Serialize;
use std::fmt;

const MOST_ROUNDS: u64 = 10_000;

pub(crate) fn check_length(rounds: u64) -> Result<()> {
    if rounds > MOST_ROUNDS {
        misuse!("--trace takes at most 10,000 rounds; play fewer");
    }
    Ok(())
}

/// One round.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Round {
    Label {
        round: usize,
        point: String,
        /// For a point between 0 and 1, the nearest float.
        value: Option<f64>,
        prediction: f64,
        label: u8,
        /// So far.
        mistakes: f64,
        /// After the round: how many hypotheses fit, their Littlestone dimension, and the first eight.
        version_space: Option<u64>,
        dimension: Option<i32>,
        hypotheses: Vec<String>,
    },
    Action {
        round: usize,
        weights: Vec<f64>,
        losses: Vec<f64>,
    },
}

/// A point as a trace shows it.
pub(crate) trait Point {
    fn shown(&self, class: Option<&NamedClass>) -> (String, Option<f64>);
}

impl Point for u64 {
    fn shown(&self, class: Option<&NamedClass>) -> (String, Option<f64>) {
        (class.map_or_else(|| self.to_string(), |own| own.point(*self)), None)
    }
}

impl Point for Dyadic {
    fn shown(&self, _: Option<&NamedClass>) -> (String, Option<f64>) {
        (self.to_string(), Some(self.value()))
    }
}

/// Stands in for a learner or player, and notes its rounds if there is a list for them.
pub(crate) struct Traced<'a, L: ?Sized> {
    own: &'a mut L,
    class: Option<&'a NamedClass>,
    rounds: Option<&'a mut Vec<Round>>,
    prediction: f64,
    mistakes: f64,
}

impl<'a, L: ?Sized> Traced<'a, L> {
    pub fn new(own: &'a mut L, class: Option<&'a NamedClass>, rounds: Option<&'a mut Vec<Round>>) -> Self {
        Self { own, class, rounds, prediction: 0.0, mistakes: 0.0 }
    }
}

impl<P: Point, L: Learner<P> + ?Sized> Learner<P> for Traced<'_, L> {
    fn predict(&mut self, point: &P) -> hedgerow::Result<f64> {
        self.own.predict(point).inspect(|&prediction| self.prediction = prediction)
    }

    fn update(&mut self, point: &P, label: bool) -> hedgerow::Result<()> {
        self.own.update(point, label)?;
        let Some(rounds) = &mut self.rounds else { return Ok(()) };
        self.mistakes += (self.prediction - f64::from(label)).abs();
        let (space, (point, value)) = (self.own.version_space()?, point.shown(self.class));
        let first = space.iter().flat_map(|own| &own.first);
        rounds.push(Round::Label {
            round: rounds.len() + 1,
            point,
            value,
            prediction: self.prediction,
            label: label.into(),
            mistakes: self.mistakes,
            hypotheses: first.filter_map(|&own| Some(self.class?.hypothesis(own))).collect(),
            version_space: space.as_ref().map(|own| own.size),
            dimension: space.and_then(|own| own.dimension),
        });
        Ok(())
    }

    fn mistake_bound(&self, rounds: u64, best: u64) -> Option<f64> {
        self.own.mistake_bound(rounds, best)
    }
}

impl<L: Player + ?Sized> Player for Traced<'_, L> {
    fn allocation(&mut self) -> &[f64] {
        self.own.allocation()
    }

    fn learn(&mut self, losses: &[f64]) -> hedgerow::Result<()> {
        if let Some(rounds) = &mut self.rounds {
            let weights = self.own.allocation().into();
            rounds.push(Round::Action { round: rounds.len() + 1, weights, losses: losses.into() });
        }
        self.own.learn(losses)
    }

    fn regret_bound(&self, adaptive: bool) -> Option<f64> {
        self.own.regret_bound(adaptive)
    }
}

impl Round {
    fn cells(&self) -> Vec<(&'static str, String)> {
        let cells = match self {
            Self::Action { round, weights, losses } => {
                let list = |values: &[f64]| {
                    let shown = Vec::from_iter(values.iter().take(10).map(|value| format!("{value:.2}")));
                    Some(shown.join(" ") + if values.len() > 10 { " …" } else { "" })
                };
                vec![("round", Some(round.to_string())), ("weights", list(weights)), ("losses", list(losses))]
            }
            Self::Label {
                round,
                point,
                value,
                prediction,
                label,
                mistakes,
                version_space,
                dimension,
                hypotheses,
            } => {
                let members = |size: u64| {
                    hypotheses.join(" ") + if size > hypotheses.len() as u64 { " …" } else { "" }
                };
                vec![
                    ("round", Some(round.to_string())),
                    ("point", Some(clipped(point, 42))),
                    ("about", value.map(|value| rounded(value, 12))),
                    ("prediction", Some(rounded(*prediction, 3))),
                    ("label", Some(label.to_string())),
                    ("mistakes", Some(short(*mistakes))),
                    ("hypotheses left", version_space.map(|size| size.to_string())),
                    ("their dimension", dimension.map(|own| own.to_string())),
                    ("which", version_space.map(members)),
                ]
            }
        };
        cells.into_iter().filter_map(|(name, cell)| Some((name, cell?))).collect()
    }
}

/// The header, and a row for each round.
pub(crate) fn rows(rounds: &[Round]) -> Vec<Vec<String>> {
    let header = rounds.first().map(|first| first.cells().into_iter().map(|own| own.0.into()).collect());
    header
        .into_iter()
        .chain(rounds.iter().map(|round| round.cells().into_iter().map(|own| own.1).collect()))
        .collect()
}

pub(crate) fn write(out: &mut fmt::Formatter, rounds: &[Round]) -> fmt::Result {
    if rounds.is_empty() { Ok(()) } else { writeln!(out).and_then(|()| grid(out, usize::MAX, &rows(rounds))) }
}
