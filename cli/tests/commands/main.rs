//! The built program, run as a user runs it, in a throwaway home with a cleared environment.

mod config;
mod daemon;
mod damage;
mod engines;
mod errors;
mod events;
mod forget;
mod history;
mod hook;
#[cfg(target_os = "linux")]
mod idle;
mod install;
mod privacy;
mod recap;
mod records;
mod relays;
mod rewrites;
mod sandbox;
mod search;
mod spend;
mod truth;
mod worktrees;
