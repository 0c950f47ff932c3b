//! What is done once the forecasts are combined. A stage may change them or add to them, and may learn as series do.

pub(super) mod intervals;
mod uncross;

pub(super) use uncross::uncross;
