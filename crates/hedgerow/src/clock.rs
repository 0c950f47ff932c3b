//! The unit of times.

/// What the numbers that stand for times mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// Whole numbers, as they are.
    Integer,
    /// Millionths.
    Decimal,
    /// Microseconds since 1970.
    Calendar {
        /// Whether the times had a zone, and so count in UTC. Format 1 does not say.
        zoned: Option<bool>,
    },
}

impl Clock {
    /// Whether times of the two clocks can be compared.
    pub fn agrees(self, other: Self) -> bool {
        match (self, other) {
            (Self::Calendar { zoned: own }, Self::Calendar { zoned: other }) => {
                own.zip(other).is_none_or(|(own, other)| own == other)
            }
            _ => self == other,
        }
    }

    /// The number that stands for 1, among times that are numbers.
    pub fn unit(clock: Option<Self>) -> i64 {
        if clock == Some(Self::Decimal) { 1_000_000 } else { 1 }
    }

    /// Whether the times are dates.
    pub fn is_calendar(self) -> bool {
        matches!(self, Self::Calendar { .. })
    }
}

impl std::fmt::Display for Clock {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Self::Integer => "whole numbers",
            Self::Decimal => "decimal numbers",
            Self::Calendar { zoned: None } => "dates",
            Self::Calendar { zoned: Some(true) } => "dates with a time zone",
            Self::Calendar { zoned: Some(false) } => "dates with no time zone",
        })
    }
}
