//! The user's optional `config.toml`.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Further homes, by engine.
    pub homes: BTreeMap<String, Vec<PathBuf>>,
}

impl Config {
    pub fn load(file: &Path) -> Result<Config> {
        let parsed = match std::fs::read_to_string(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Config::default()),
            text => text.map_err(anyhow::Error::from).and_then(|text| Ok(toml::from_str(&text)?)),
        };
        parsed.with_context(|| format!("cannot use {}", file.display()))
    }
}
