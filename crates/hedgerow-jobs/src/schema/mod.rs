//! What a table's columns and rows mean, as far as all jobs agree on it.

pub(crate) mod contests;
pub(crate) mod labelled;
pub(crate) mod timeline;
pub(crate) mod totals;
pub(crate) mod vocabulary;
