//! The unit of times.

/// What the numbers that stand for times mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// Whole numbers, as they are.
    Integer,
    /// Millionths.
    Decimal,
    /// Microseconds since 1970.
    Calendar,
}
