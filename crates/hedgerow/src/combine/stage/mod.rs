//! What is done to the forecasts once they are combined.

mod uncross;

pub(super) use uncross::uncross;
