//! The user's optional `config.toml`.

pub mod edit;
mod entry;
mod parse;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use paddock_engines::{Engine, Env, Mode, Price};

use crate::panes::relays::{Relay, unless_key};

#[derive(Default)]
pub struct Config {
    /// The profile, or else the engine, that plain `paddock new` starts.
    pub engine: Option<String>,
    pub mode: Option<Mode>,
    pub on_limit: Option<OnLimit>,
    /// Further homes, each with its engine.
    pub homes: Vec<(&'static dyn Engine, PathBuf)>,
    pub worktrees: Worktrees,
    pub profiles: BTreeMap<String, Profile>,
    pub relays: BTreeMap<String, Relay>,
    /// By model. They replace any that Paddock knows.
    pub prices: Vec<(String, Price)>,
    pub alerts: Alerts,
    /// Sessions that have been idle for longer are removed.
    pub keep_days: Option<u16>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Alerts {
    pub day_usd: Option<f64>,
    pub session_usd: Option<f64>,
    pub limit_percent: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Worktrees {
    /// A shell command to run in each new worktree.
    pub setup: Option<String>,
    /// Absolute.
    pub folder: Option<PathBuf>,
}

/// A named way to start an engine. Its `env` may hold keys, so it cannot be printed.
#[derive(Clone)]
pub struct Profile {
    pub engine: &'static dyn Engine,
    pub model: Option<String>,
    pub mode: Option<Mode>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The launcher and its arguments.
    pub via: Vec<String>,
    pub relay: Option<String>,
    /// Another profile. Following these always comes to an end.
    pub fallback: Option<String>,
    pub on_limit: Option<OnLimit>,
}

/// What to do when a usage limit stops an agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OnLimit {
    Off,
    Wait,
    Relay(String),
    Profile(String),
}

impl Profile {
    pub fn of(engine: &'static dyn Engine) -> Profile {
        Profile {
            engine,
            model: None,
            mode: None,
            args: Vec::new(),
            env: BTreeMap::new(),
            via: Vec::new(),
            relay: None,
            fallback: None,
            on_limit: None,
        }
    }
}

impl Config {
    pub fn load(file: &Path) -> Result<Config> {
        let parsed = read(file).and_then(|text| parse::config(&text.unwrap_or_default(), &Env::current()));
        parsed.with_context(|| format!("cannot use {}", file.display()))
    }

    pub fn relay(&self, name: &str) -> Result<&Relay> {
        self.relays.get(name).ok_or_else(|| no_relay(name, self.relays.keys()))
    }

    pub fn profile(&self, name: &str) -> Result<&Profile> {
        self.profiles.get(name).ok_or_else(|| no_profile(name, self.profiles.keys()))
    }
}

fn read(file: &Path) -> Result<Option<String>> {
    match std::fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => Ok(Some(text?)),
    }
}

fn no_relay(name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> anyhow::Error {
    none_called("relay", name, known, "add one with `paddock relay add`")
}

fn no_profile(name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> anyhow::Error {
    none_called("profile", name, known, "add one to config.toml, as [profiles.NAME]")
}

fn none_called(
    kind: &str,
    name: &str,
    known: impl IntoIterator<Item = impl AsRef<str>>,
    how_to_add: &str,
) -> anyhow::Error {
    let known: Vec<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
    let next =
        if known.is_empty() { how_to_add.to_owned() } else { format!("choose from {}", known.join(", ")) };
    anyhow!("no {kind} is called \"{}\": {next}", unless_key(name))
}
