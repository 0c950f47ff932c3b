//! A finite class of hypotheses, each of which labels every point 0 or 1.

use super::family::Family;
use super::matrix::Matrix;
use crate::{Error, Monitor, Result};
use std::sync::{Arc, OnceLock};

/// A concept class. Hypotheses and points are numbered from 0. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Class {
    pub(super) family: Option<Family>,
    listing: Arc<OnceLock<Listing>>,
}

/// Every label of a class.
#[derive(Debug)]
pub(super) struct Listing {
    pub matrix: Matrix,
    pub distinct: Vec<u32>,
}

impl From<Matrix> for Listing {
    fn from(matrix: Matrix) -> Self {
        Self { distinct: matrix.distinct(), matrix }
    }
}

impl Class {
    /// The class in which `label(hypothesis, point)` gives each label. Equal hypotheses count as one.
    ///
    /// # Errors
    /// If it has more than 4 billion labels.
    pub fn from_fn(hypotheses: usize, points: usize, label: impl Fn(usize, usize) -> bool) -> Result<Self> {
        Matrix::from_fn(hypotheses as u64, points as u64, label, &Monitor::default()).map(Self::listed)
    }

    /// The closed neighbourhoods of an undirected graph: hypothesis `v` labels `v` and its neighbours 1.
    ///
    /// # Errors
    /// If an edge has an end that is no node, or the graph is too large.
    pub fn neighbourhoods(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Result<Self> {
        let mut matrix = Matrix::zeros(nodes as u64, nodes as u64)?;
        for (from, to) in edges.into_iter().chain((0..nodes).map(|node| (node, node))) {
            if from.max(to) >= nodes {
                return Err(Error::Input(format!(
                    "the edge from {from} to {to} leaves a graph of {nodes} nodes"
                )));
            }
            matrix.set(from, to);
            matrix.set(to, from);
        }
        Ok(Self::listed(matrix))
    }

    pub(super) fn listed(matrix: Matrix) -> Self {
        Self { family: None, listing: Arc::new(Listing::from(matrix).into()) }
    }

    pub(super) fn implicit(family: Family) -> Self {
        Self { family: Some(family), listing: Arc::default() }
    }

    /// The number of hypotheses and of points. Equal hypotheses are counted each time.
    pub fn shape(&self) -> (u64, u64) {
        match (self.family, self.listing.get()) {
            (Some(family), _) => family.shape(),
            (None, listing) => listing
                .map_or((0, 0), |listing| (listing.matrix.hypotheses as u64, listing.matrix.points as u64)),
        }
    }

    /// Whether this is [`Class::thresholds`].
    #[doc(hidden)]
    pub fn is_thresholds(&self) -> bool {
        matches!(self.family, Some(Family::Thresholds(_)))
    }

    /// The number of different hypotheses.
    pub fn size(&self) -> u64 {
        self.listing.get().map_or(self.shape().0, |listing| listing.distinct.len() as u64)
    }

    /// The label that a hypothesis gives a point, if there are such a hypothesis and point.
    pub fn label(&self, hypothesis: u64, point: u64) -> Option<bool> {
        let (hypotheses, points) = self.shape();
        match self.family {
            _ if hypothesis >= hypotheses || point >= points => None,
            Some(family) => Some(family.label(hypothesis, point)),
            None => Some(self.listing.get()?.matrix.get(hypothesis as u32, point as usize)),
        }
    }

    /// An implicit class is listed the first time that this is needed.
    #[inline]
    pub(super) fn listing(&self) -> Result<&Listing> {
        self.listing.get().map_or_else(|| self.list(&Monitor::default()), Ok)
    }

    /// As [`Self::listing`], but it can be stopped.
    #[cold]
    pub(super) fn list(&self, monitor: &Monitor) -> Result<&Listing> {
        if let Some(listing) = self.listing.get() {
            return Ok(listing);
        }
        let (hypotheses, points) = self.shape();
        let label = |hypothesis, point| self.label(hypothesis as u64, point as u64) == Some(true);
        let matrix = Matrix::from_fn(hypotheses, points, label, monitor)?;
        Ok(self.listing.get_or_init(|| matrix.into()))
    }

    pub(super) fn check_point(&self, point: u64) -> Result<()> {
        match self.shape().1 {
            points if point >= points => Err(Error::Input(format!(
                "there is no point {point}; the class has {points}, numbered from 0"
            ))),
            _ => Ok(()),
        }
    }
}
