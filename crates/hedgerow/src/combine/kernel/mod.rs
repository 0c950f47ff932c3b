//! Runs a method over tracks, eight lanes at a time.

mod batch;
mod engine;
mod gather;
mod model_state;
mod record;
mod time_loop;
mod track_run;

pub(super) use batch::{Batch, Workspace, side_by_side};
pub(super) use engine::Engine;
pub(super) use gather::{Gather, NO_ROUND};
pub(super) use model_state::ModelState;
pub(super) use track_run::{Plan, TrackRun};
