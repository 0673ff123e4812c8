//! The vendors' homes that Paddock knows, and the folders of transcripts in them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use paddock_engines::{Engine, Env, Home, HookLine, Reader, Root, Time, engines};

use crate::config::Config;
use crate::folders::{Folders, real_path};
use crate::panes::relays::unless_key;
use crate::store::{KnownHome, StateStore};

/// The engine that the user named.
pub fn engine_named(name: &str) -> Result<&'static dyn Engine> {
    let names = || engines().iter().map(|engine| engine.name()).collect::<Vec<_>>().join(", ");
    paddock_engines::engine(name)
        .with_context(|| format!("no engine is called \"{}\": choose from {}", unless_key(name), names()))
}

/// Remembers the homes of this environment and of the config, and returns all that are known.
pub fn discover(folders: &Folders, env: &Env, state: &StateStore) -> Result<Vec<KnownHome>> {
    let now = Time::now();
    for engine in engines() {
        state.remember_home(*engine, &engine.home(env), now)?;
    }
    for (engine, folder) in Config::load(&folders.config_file)?.homes {
        state.remember_home(engine, &engine.home_at(&folder, env), now)?;
    }
    state.homes()
}

/// One folder of transcripts.
#[derive(Clone)]
pub struct Place {
    pub engine: &'static dyn Engine,
    pub home: Home,
    /// The folder, as the engine names it.
    named: PathBuf,
    /// The folder with its links resolved. Two homes can share one.
    pub root: Root,
    /// What was written before this is history, not news.
    pub since: Time,
}

impl Place {
    pub fn all(homes: &[KnownHome]) -> Vec<Place> {
        let mut places: Vec<Place> = Vec::new();
        for known in homes {
            for Root { path, recursive } in known.engine.transcripts().roots(&known.home) {
                let root = Root { path: real_path(&path), recursive };
                // A home's `data` may be one file among others in its folder.
                let file = known.home.data.strip_prefix(&path).ok().filter(|name| *name != Path::new(""));
                let is_same = |other: &Place| {
                    other.engine.name() == known.engine.name()
                        && other.root == root
                        && file.is_none_or(|name| other.home.data.ends_with(name))
                };
                if !places.iter().any(is_same) {
                    let KnownHome { engine, home, since, .. } = known.clone();
                    places.push(Place { engine, home, named: path, root, since });
                }
            }
        }
        places
    }

    /// A reader for a file under [`Place::root`], with the real path of what it reads.
    pub fn open(&self, file: &Path) -> Option<(PathBuf, Box<dyn Reader>)> {
        let named = self.named.join(file.strip_prefix(&self.root.path).ok()?);
        let reader = self.engine.transcripts().open(&self.home, &named)?;
        let path = match reader.path().strip_prefix(&self.named) {
            Ok(within) => self.root.path.join(within),
            // The file only adds to a database in another root.
            Err(_) => real_path(reader.path().parent()?).join(reader.path().file_name()?),
        };
        Some((path, reader))
    }
}

/// The engine and home whose hook logged `line`. `env` supplies what the line does not show.
pub fn of_hook(line: &HookLine, env: &Env) -> Option<(&'static dyn Engine, Home)> {
    let engine = paddock_engines::engine(&line.engine)?;
    let mut usual = engine.home(env);
    usual.config = line.config.clone().unwrap_or(usual.config);
    let shown = line.transcript.as_ref().and_then(|transcript| engine.home_of(transcript, &usual));
    Some((engine, shown.unwrap_or(usual)))
}
