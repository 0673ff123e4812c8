//! The `paddock` under test, through its JSON output.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::sandbox::{Sandbox, parse_json_lines};

const STREAM: &str = "/tmp/states.jsonl";

/// A state with its detail: what it waits for, or how the last turn ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Working,
    WaitingForApproval,
    WaitingForAnswer,
    WaitingForSetup,
    /// Idle, whatever the last outcome.
    Idle,
    Completed,
    Interrupted,
    Failed,
    Exited,
}

#[derive(Debug, Deserialize)]
pub struct Row {
    #[serde(alias = "agent")]
    pub id: serde_json::Value,
    pub engine: String,
    pub state: String,
    pub waiting_for: Option<String>,
    pub outcome: Option<String>,
    pub pane: Option<String>,
    pub pid: Option<u32>,
    pub session: Option<String>,
}

impl Row {
    pub fn shows(&self, expected: State) -> bool {
        let (state, waiting_for, outcome) = match expected {
            State::Working => ("working", None, None),
            State::WaitingForApproval => ("waiting", Some("approval"), None),
            State::WaitingForAnswer => ("waiting", Some("question"), None),
            State::WaitingForSetup => ("waiting", Some("setup"), None),
            State::Idle => ("idle", None, None),
            State::Completed => ("idle", None, Some("completed")),
            State::Interrupted => ("idle", None, Some("interrupted")),
            State::Failed => ("idle", None, Some("failed")),
            State::Exited => ("exited", None, None),
        };
        self.state == state
            && self.waiting_for.as_deref() == waiting_for
            && (outcome.is_none() || self.outcome.as_deref() == outcome)
    }
}

#[derive(Debug, Deserialize)]
pub struct Event {
    pub seq: u64,
    pub key: String,
}

#[derive(Debug, Deserialize)]
pub struct Turn {
    pub prompt: Option<String>,
    pub outcome: Option<String>,
    pub answer: Option<String>,
}

impl Turn {
    pub fn has_tag(&self, tag: &str) -> bool {
        self.prompt.as_ref().is_some_and(|prompt| prompt.starts_with(tag))
    }
}

#[derive(Debug, Default, Deserialize, PartialEq)]
pub struct Tokens {
    pub input: u64,
    pub cache_read: u64,
    pub output: u64,
}

#[derive(Clone, Copy)]
pub struct Paddock<'a>(pub &'a Sandbox);

impl Paddock<'_> {
    pub fn run(self, arguments: &[&str]) -> Result<String> {
        self.0.run(&[&["paddock"], arguments].concat())
    }

    fn json<T: DeserializeOwned>(self, arguments: &[&str]) -> Result<T> {
        let output = self.run(&[arguments, &["--json"]].concat())?;
        serde_json::from_str(&output)
            .with_context(|| format!("`paddock {}` printed {output}", arguments.join(" ")))
    }

    pub fn ls(self) -> Result<Vec<Row>> {
        self.json(&["ls"])
    }

    /// Starts following state events, for `streamed`.
    pub fn follow(self) -> Result<()> {
        self.0.script(&format!("paddock events --follow --after 0 --type state >{STREAM} &")).map(drop)
    }

    /// The state events that have arrived so far.
    pub fn streamed(self) -> Result<Vec<Row>> {
        parse_json_lines(&self.0.read(STREAM)?)
    }

    pub fn features(self, engine: &str) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Engine {
            name: String,
            features: Vec<String>,
        }
        let engines: Vec<Engine> = self.json(&["engines"])?;
        let found = engines.into_iter().find(|listed| listed.name == engine);
        Ok(found.with_context(|| format!("`paddock engines` does not list {engine}"))?.features)
    }

    pub fn hook_state(self, engine: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Hooks {
            engine: String,
            state: String,
        }
        let homes: Vec<Hooks> = self.json(&["hooks", "status"])?;
        let found = homes.into_iter().find(|home| home.engine == engine);
        Ok(found.with_context(|| format!("`paddock hooks status` does not list {engine}"))?.state)
    }

    pub fn turns(self, session: &str) -> Result<Vec<Turn>> {
        #[derive(Deserialize)]
        struct Conversation {
            turns: Vec<Turn>,
        }
        Ok(self.json::<Conversation>(&["show", session])?.turns)
    }

    pub fn events(self, session: &str, kind: &str) -> Result<Vec<Event>> {
        parse_json_lines(&self.run(&["events", "--session", session, "--type", kind])?)
    }

    pub fn total_tokens(self) -> Result<Tokens> {
        #[derive(Deserialize)]
        struct Usage {
            total: Tokens,
        }
        Ok(self.json::<Usage>(&["usage"])?.total)
    }
}
