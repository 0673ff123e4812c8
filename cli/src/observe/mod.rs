//! Watching agents: their transcripts, hooks, processes and panes.

mod agent;
mod amendments;
mod catch_up;
pub mod daemon;
mod discovery;
mod inputs;
mod launch;
mod observer;
pub mod process;
mod roster;
mod status;
mod ties;
mod view;
mod watcher;

pub use agent::{Agent, Limit};
pub use amendments::{Admission, Amendment};
pub use catch_up::{Scope, catch_up};
pub use launch::Launch;
pub use roster::name_from;
pub use view::{AgentView, Known};

/// Where tmux notes each pane whose program exits while the server lives.
pub const PANE_EXITS: &str = "pane-exits.log";
/// Held while all history is read, so that two processes do not parse the same gigabytes.
pub const FULL_PASS_LOCK: &str = "catch-up.lock";
