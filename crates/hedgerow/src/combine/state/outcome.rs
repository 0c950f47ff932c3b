//! An outcome on its way to the rounds that it belongs to.

use crate::panel::Event;

/// An outcome for rounds that may have been issued earlier.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// The time that it belongs to.
    pub time: i64,
    /// Its event, or zeros.
    pub event: Event,
    /// Its value.
    pub value: f64,
    /// The first cutoff at which it is known.
    pub due: i64,
}

impl Outcome {
    /// The outcome for a time, known from then on.
    pub fn new(time: i64, value: f64) -> Self {
        Self { time, event: Event::default(), value, due: time }
    }

    /// Finds a round's outcome among `items`, which are sorted by time and event. Where another class of its event came
    /// true, that one is returned, with the value 0.
    pub fn find<T>(items: &[T], of: impl Fn(&T) -> Self, time: i64, event: Event) -> Option<(&T, f64)> {
        let key = |item: &T| (of(item).time, of(item).event);
        if let Ok(at) = items.binary_search_by_key(&(time, event), key) {
            return Some((&items[at], of(&items[at]).value));
        }
        let first =
            (event[1] != 0).then(|| items.partition_point(|item| key(item) < (time, [event[0], 0])))?;
        let mut classes = items[first..].iter().take_while(|item| key(item) <= (time, [event[0], u64::MAX]));
        classes.find(|item| of(item).value == 1.0).map(|item| (item, 0.0))
    }
}
