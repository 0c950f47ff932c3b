//! Lets a struct of settings gain fields.

/// The type of a hidden field. Callers cannot name it, so their literals end in `..Default::default()`, which
/// `#[non_exhaustive]` would forbid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rest;
