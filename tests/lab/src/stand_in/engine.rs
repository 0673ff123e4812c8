//! What the stand-in needs to know about an engine: a table of its recorded turns, and where it writes.

use std::path::{Path, PathBuf};
use std::{env, fmt};

use anyhow::{Context, Result};
use clap::ValueEnum;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::recording::Cue;

/// A kind of turn.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Scene {
    /// Answers at once.
    Plain,
    /// Runs tools, holds at work, then answers.
    Tool,
    /// Holds at an approval dialog, which the user grants.
    Approval,
    /// Holds at an approval dialog, which the user refuses.
    Denial,
    /// Holds at a question, which the user answers.
    Question,
    /// Holds at work, until the user stops it.
    Interrupt,
    /// Fails at once with an API error.
    Error,
}

impl fmt::Display for Scene {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

pub struct Engine {
    pub name: &'static str,
    /// The engine runs hooks as JavaScript in its own process, so the stand-in needs `node` for them.
    pub hooks_need_node: bool,
    pub(super) start_screen: &'static str,
    /// Cues that are played at start, each named by text that it is the first to contain.
    pub(super) opening: &'static [&'static str],
    /// Likewise, those played before a session's first turn.
    pub(super) preamble: &'static [&'static str],
    /// Likewise, those played on exit.
    pub(super) closing: &'static [&'static str],
    pub(super) takes: &'static [Take],
    /// Reads the cues of one session from the engine's fixture folder.
    pub(super) cues: fn(fixture: &Path, session: &str) -> Result<Vec<Cue>>,
    pub(super) start: fn(&Launch) -> Result<Box<dyn Vendor>>,
}

impl Engine {
    pub fn can_play(&self, scene: Scene) -> bool {
        self.take(scene).is_some()
    }

    pub(super) fn take(&self, scene: Scene) -> Option<&'static Take> {
        self.takes.iter().find(|take| take.scene == scene)
    }
}

/// The recorded turn that plays a scene.
pub struct Take {
    pub scene: Scene,
    /// How its prompt begins.
    pub prompt: &'static str,
    /// The stand-in holds between one beat and the next.
    pub beats: &'static [Beat],
}

/// So many bursts of the recording, and the screen that they leave.
pub struct Beat {
    pub bursts: usize,
    pub screen: &'static str,
}

pub const fn take(scene: Scene, prompt: &'static str, beats: &'static [Beat]) -> Take {
    Take { scene, prompt, beats }
}

pub const fn beat(bursts: usize, screen: &'static str) -> Beat {
    Beat { bursts, screen }
}

/// One running agent's side effects. What it is handed has been rewritten for this run.
pub trait Vendor {
    fn session(&self) -> &str;

    /// Writes a transcript line or a database row.
    fn store(&mut self, record: &str) -> Result<()>;

    fn hook(&mut self, call: HookCall) -> Result<()>;

    fn pane_title(&self, screen: &str, session_title: Option<&str>) -> String;

    /// Writes a version of the status file, for an engine that keeps one.
    fn status(&mut self, _version: Value) -> Result<()> {
        Ok(())
    }

    /// Stores the session's title, for an engine that makes one up.
    fn name_session(&mut self, _title: &str) -> Result<()> {
        Ok(())
    }
}

/// A line of a fixture's `hooks.jsonl`.
#[derive(Deserialize)]
pub struct HookCall {
    pub event: String,
    pub payload: Value,
}

pub struct Launch {
    pub cwd: String,
    pub started: Timestamp,
    pub headless: bool,
    pub session: Option<String>,
    home: PathBuf,
}

impl Launch {
    pub fn here(headless: bool, session: Option<String>) -> Result<Self> {
        let cwd = env::current_dir()?.to_str().context("the directory's name is not UTF-8")?.to_owned();
        let home = env::var_os("HOME").context("HOME is not set")?.into();
        Ok(Self { cwd, started: Timestamp::now(), headless, session, home })
    }

    /// The folder that `variable` names, or else `default` under the home.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        env::var_os(variable).map_or_else(|| self.home.join(default), PathBuf::from)
    }

    /// The last component of the directory.
    pub fn project(&self) -> String {
        self.cwd.rsplit('/').next().unwrap_or_default().to_owned()
    }
}
