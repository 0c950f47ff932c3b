//! When a search gives up.

use crate::Monitor;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Instant;

/// A search gave up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stopped;

/// When a search must give up.
#[derive(Default)]
pub(super) struct Limit<'a> {
    pub monitor: Option<&'a Monitor>,
    pub deadline: Option<Instant>,
    /// Checks that may still pass, for a limit that does not depend on the machine.
    pub steps: Option<AtomicI64>,
    pub threaded: bool,
}

impl Limit<'_> {
    pub fn check(&self) -> Result<(), Stopped> {
        thread_local!(static CALLS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
        // Reading the clock costs more than a small search.
        let looks = CALLS.with(|calls| calls.replace(calls.get().wrapping_add(1))).is_multiple_of(16);
        let late = looks
            && (self.monitor.is_some_and(Monitor::stopped)
                || self.deadline.is_some_and(|deadline| Instant::now() > deadline));
        if late || self.steps.as_ref().is_some_and(|steps| steps.fetch_sub(1, Relaxed) <= 0) {
            Err(Stopped)
        } else {
            Ok(())
        }
    }
}
