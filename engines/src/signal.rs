//! What hooks, status files and screens say of a running agent.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::thread::Thread;
use crate::{Body, Event, Outcome, Run, Time, Usage, WaitingFor};

/// What a hook reports, in terms common to all vendors.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Signal {
    /// A session is open and can take a prompt.
    Ready,
    /// A turn began.
    TurnStarted,
    /// The turn ended, though the agent may have other work.
    TurnEnded {
        /// How.
        outcome: Outcome,
    },
    /// The agent is occupied, with a turn or without one, until it is `Settled`.
    Busy,
    /// The agent has stopped all work.
    Settled {
        /// How its turn ended, if the hook knows.
        outcome: Option<Outcome>,
    },
    /// The agent needs the user.
    Asked {
        /// Matches the `Answered` that ends it. `None` if no hook will.
        id: Option<String>,
        /// What it needs.
        needs: WaitingFor,
    },
    /// One request to the user is over.
    Answered {
        /// Matches the `Asked`.
        id: String,
    },
    /// The session was closed. Only the process says whether the agent has exited.
    Closed,
    /// The user told the agent to quit, and it was not a signal that did.
    Quit,
}

/// What a look at an agent's screen or status file shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sighting {
    /// It is ready for a prompt.
    Idle,
    /// It is at work.
    Working,
    /// It needs the user.
    Waiting(WaitingFor),
    /// Some dialog is open: a question during a turn, and otherwise the user's own menu.
    Dialog,
}

/// One line of the hook log. Plugins write the same line in their own language.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HookLine {
    /// The format's version, [`HookLine::VERSION`].
    pub v: u32,
    /// When the hook ran.
    pub at: Time,
    /// The engine's name.
    pub engine: String,
    /// The vendor's name for the event.
    pub event: String,
    /// The process that ran the hook: an agent, or a server that runs turns for several.
    pub pid: Option<u32>,
    /// The top-level session.
    pub session: Option<String>,
    /// The session's transcript.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<PathBuf>,
    /// The settings folder that holds the hook, where the transcript does not show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<PathBuf>,
    /// The agent has no user interface.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub headless: bool,
    /// What it means for the agent's state.
    pub signal: Option<Signal>,
    /// Tokens that the transcript does not have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<HookUsage>,
}

/// Tokens that only a hook reports.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HookUsage {
    /// The vendor's id for the request or turn. A later line with the same id supersedes this one.
    pub id: String,
    /// What it used.
    pub used: Usage,
}

impl HookLine {
    /// The version that this build writes and reads.
    pub const VERSION: u32 = 1;

    /// Its tokens as an event, which a store must keep: no transcript can give it again.
    pub fn usage_run(&self) -> Option<Run> {
        let (session, HookUsage { id, used }) = self.session.clone().zip(self.usage.clone())?;
        let key = Thread::new(&self.engine, &session).key(&id).child("usage");
        let event = Event { at: self.at, key, turn: None, body: Body::Usage(used) };
        Some(Run { session, events: vec![event], aside: true })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_survive_the_log_and_have_one_key_for_each_of_the_vendors_ids() {
        let event = |id: &str, output| {
            let usage = Some(HookUsage { id: id.into(), used: Usage { output, ..Usage::default() } });
            let logged =
                serde_json::to_string(&HookLine { session: Some("s".into()), usage, ..HookLine::default() });
            serde_json::from_str::<HookLine>(&logged.unwrap()).unwrap().usage_run().unwrap().events.remove(0)
        };
        assert_eq!(event("a", 9).body, Body::Usage(Usage { output: 9, ..Usage::default() }));
        assert!(event("a", 9).key == event("a", 159).key && event("a", 9).key != event("b", 9).key);
    }
}
