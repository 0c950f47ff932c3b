//! Closes in on both dimensions from both sides.

use super::class::{Class, Listing};
use super::limit::{Limit, Stopped};
use super::littlestone::{Memory, Search};
use super::vc;
use crate::Monitor;
use crate::debug::brief_debug;
use foldhash::HashMap;
use serde::Serialize;
use std::time::{Duration, Instant};

/// Proven bounds on a dimension. The empty class has −1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bounds {
    /// The dimension is at least this.
    pub lower: i32,
    /// The dimension is at most this.
    pub upper: i32,
    /// How long the search took.
    pub seconds: f64,
}

/// Which dimensions to search for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wanted {
    /// Both.
    #[default]
    Both,
    /// The Littlestone dimension.
    Littlestone,
    /// The VC dimension.
    Vc,
}

/// What was found. A dimension that was not wanted has the bounds that cost nothing.
pub struct Dimensions {
    /// The depth of the deepest shattered tree.
    pub littlestone: Bounds,
    /// The size of the largest shattered set.
    pub vc: Bounds,
    pub(super) class: Class,
    pub(super) memory: Memory,
    /// A set of the size `vc.lower`, if a search found one.
    pub(super) shattered: Option<Vec<u32>>,
}

brief_debug!(Dimensions, |own| littlestone: own.littlestone, vc: own.vc);

impl Bounds {
    /// Whether the dimension is known.
    pub fn is_exact(&self) -> bool {
        self.lower == self.upper
    }

    /// Raises the lower bound and lowers the upper one, until each takes more than `patience`.
    fn tighten(
        &mut self,
        patience: Option<Duration>,
        monitor: &Monitor,
        mut at_least: impl FnMut(i32, &Limit) -> Result<bool, Stopped>,
    ) {
        let start = Instant::now();
        for from_below in [true, false] {
            while !self.is_exact() && !monitor.stopped() {
                let depth = if from_below { self.lower + 1 } else { self.upper };
                let deadline = patience.map(|patience| Instant::now() + patience);
                match at_least(
                    depth,
                    &Limit { monitor: Some(monitor), deadline, steps: None, threaded: true },
                ) {
                    Ok(true) => self.lower = depth,
                    Ok(false) => self.upper = depth - 1,
                    Err(Stopped) => break,
                }
            }
        }
        self.seconds += start.elapsed().as_secs_f64();
    }
}

/// Finds the dimensions on the current rayon thread pool. If the monitor asks to stop, the bounds so far are returned.
pub fn dimensions(class: &Class, wanted: Wanted, monitor: &Monitor) -> Dimensions {
    let exactly = |dimension| Bounds { lower: dimension, upper: dimension, seconds: 0.0 };
    let most = class.size().checked_ilog2().map_or(-1, |log| log as i32).min(class.shape().1.min(64) as i32);
    let open = Bounds { upper: most, ..exactly(most.min(1)) };
    let (littlestone, vc) = class
        .family
        .map(|family| family.dimensions())
        .map_or((open, open), |(littlestone, vc)| (exactly(littlestone), exactly(vc)));
    let mut found =
        Dimensions { littlestone, vc, class: class.clone(), memory: Memory::default(), shattered: None };
    let Some(Ok(Listing { matrix, distinct })) = (!littlestone.is_exact()).then(|| class.listing()) else {
        return found;
    };

    if wanted != Wanted::Littlestone {
        let start = Instant::now();
        found.shattered = vc::head_start(matrix, distinct);
        let lower = found.shattered.as_ref().map_or(found.vc.lower, |set| set.len() as i32);
        found.vc = Bounds { lower, seconds: start.elapsed().as_secs_f64(), ..found.vc };
        found.littlestone.lower = lower;
    }

    // The searches take turns of growing length, so that neither holds the other back. Both keep what they learned.
    let (mut patience, mut searches) = (Duration::from_millis(50), HashMap::default());
    loop {
        let Dimensions { littlestone, vc, memory, shattered, .. } = &mut found;
        let open = [
            wanted != Wanted::Vc && !littlestone.is_exact(),
            wanted != Wanted::Littlestone && !vc.is_exact(),
        ];
        if open == [false; 2] || monitor.stopped() {
            return found;
        }
        monitor.begin(
            format!(
                "Littlestone {} to {}, VC {} to {}",
                littlestone.lower, littlestone.upper, vc.lower, vc.upper
            ),
            0,
        );
        let turn = |bounds: &Bounds, share: u32| {
            (open == [true; 2] || bounds.upper > bounds.lower + 1).then_some(patience * share)
        };
        if open[0] {
            littlestone.tighten(turn(littlestone, 4), monitor, |depth, limit| {
                Search { matrix, memory, limit }.at_least(distinct, depth)
            });
            vc.upper = vc.upper.min(littlestone.upper);
        }
        if open[1] {
            vc.tighten(turn(vc, 1), monitor, |size, limit| {
                let search =
                    searches.entry(size).or_insert_with(|| vc::Search::new(matrix, distinct, size as usize));
                let set = search.run(limit)?;
                searches.remove(&size);
                Ok(set.map(|set| *shattered = Some(set)).is_some())
            });
            littlestone.lower = littlestone.lower.max(vc.lower);
        }
        patience *= 2;
    }
}
