//! Which part to run, from comma-separated lists in the environment. Unset means all.

use std::env;

use anyhow::{Context, Result};

use crate::columns::{COLUMNS, Column};
use crate::scenarios::{SCENARIOS, Scenario};

#[derive(Clone, Copy, PartialEq)]
pub enum Hooks {
    On,
    Off,
}

impl Hooks {
    pub fn name(self) -> &'static str {
        match self {
            Self::On => "on",
            Self::Off => "off",
        }
    }
}

pub fn columns() -> Result<Vec<&'static Column>> {
    select("REAL_ENGINES", COLUMNS, |column| column.name)
}

pub fn scenarios() -> Result<Vec<&'static Scenario>> {
    select("REAL_SCENARIOS", SCENARIOS, |scenario| scenario.name)
}

pub fn hooks() -> Result<Vec<Hooks>> {
    Ok(select("REAL_HOOKS", &[Hooks::On, Hooks::Off], |hooks| hooks.name())?.into_iter().copied().collect())
}

/// Whether states are taken from the event stream, which `ls` would otherwise hurry along.
pub fn via_stream() -> Result<bool> {
    match env::var("REAL_VIA").unwrap_or_default().as_str() {
        "" | "ls" => Ok(false),
        "stream" => Ok(true),
        other => anyhow::bail!("REAL_VIA names {other:?}: choose ls or stream"),
    }
}

/// An unknown name is an error: a typo must not pass by running nothing.
fn select<T>(variable: &str, all: &'static [T], name: fn(&T) -> &'static str) -> Result<Vec<&'static T>> {
    let wanted = env::var(variable).unwrap_or_default();
    if wanted.is_empty() {
        return Ok(all.iter().collect());
    }
    let known = all.iter().map(name).collect::<Vec<_>>().join(", ");
    let find = |wanted: &str| {
        let found = all.iter().find(|item| name(item) == wanted.trim());
        found.with_context(|| format!("{variable} names {wanted:?}: choose among {known}"))
    };
    wanted.split(',').map(find).collect()
}
