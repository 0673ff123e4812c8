//! Running agents in tmux.

pub mod relays;
pub mod worktrees;
