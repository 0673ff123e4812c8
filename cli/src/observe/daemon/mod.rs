//! The daemon: the observer, woken by changes, behind a socket that speaks one JSON line each way.

mod client;
mod server;
mod work;

pub use client::{Client, Subscription, spawn_logged};
use serde::{Deserialize, Serialize};
pub use server::run;

use super::{Admission, Amendment, Known};

const SOCKET: &str = "daemon.sock";
const LOCK: &str = "daemon.lock";
const LOG: &str = "daemon.log";
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Ask(Question),
    /// A line whenever there are new events.
    Subscribe,
    Stop,
}

/// Each is answered with the agents that it concerns.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Question {
    /// The agents, after a fresh look at them.
    Agents {
        all: bool,
    },
    /// One agent, after a fresh look at it.
    Agent {
        id: String,
    },
    /// These agents, once any is past the revision given with its id.
    News(Revisions),
    /// The user has looked at this session.
    Seen {
        session: String,
    },
    Admit(Box<Admission>),
    Amend {
        id: String,
        amendment: Amendment,
    },
}

/// Agents' ids, each with a revision.
type Revisions = Vec<(String, u64)>;
type Reply = Result<Vec<Known>, String>;

/// The first line on every connection. Its form never changes, so that any version can stop any other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub version: String,
    pub pid: u32,
}
