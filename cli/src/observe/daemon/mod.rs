//! The daemon: the observer, woken by changes, behind a socket that speaks one JSON line each way.

mod client;
mod server;
mod work;

pub use client::{Client, Subscription};
use serde::{Deserialize, Serialize};
pub use server::run;

use super::AgentView;

const SOCKET: &str = "daemon.sock";
const LOCK: &str = "daemon.lock";
const LOG: &str = "daemon.log";
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    /// The agents, after a fresh look at them.
    Agents {
        all: bool,
    },
    /// The user has looked at this session.
    Seen {
        session: String,
    },
    /// A line whenever there are new events.
    Subscribe,
    Stop,
}

type Reply = Result<Vec<AgentView>, String>;

/// The first line on every connection. Its form never changes, so that any version can stop any other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub version: String,
    pub pid: u32,
}
