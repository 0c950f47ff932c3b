//! What series learn from each other.

pub(super) mod pool;
