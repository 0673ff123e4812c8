//! Watching agents: their transcripts, hooks, processes and panes.

mod agent;
mod catch_up;
pub mod daemon;
mod discovery;
mod inputs;
mod observer;
mod process;
mod roster;
mod status;
mod ties;
mod watcher;

pub use agent::AgentView;
pub use catch_up::{Scope, catch_up};

/// Held while all history is read, so that two processes do not parse the same gigabytes.
pub const FULL_PASS_LOCK: &str = "catch-up.lock";
