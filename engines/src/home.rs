//! Where a vendor keeps its files.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// The environment of a process, ours or an agent's. It may hold keys, so it cannot be printed.
#[derive(Clone, Default)]
pub struct Env {
    variables: HashMap<OsString, OsString>,
    cwd: PathBuf,
}

impl Env {
    /// The environment of a process in `cwd`, against which relative paths are resolved.
    pub fn new(variables: impl IntoIterator<Item = (OsString, OsString)>, cwd: PathBuf) -> Env {
        Env { variables: variables.into_iter().collect(), cwd }
    }

    /// This process's environment.
    pub fn current() -> Env {
        Env::new(std::env::vars_os(), std::env::current_dir().unwrap_or_default())
    }

    /// An environment with nothing but `HOME`.
    pub fn at(home: &Path) -> Env {
        Env::new([("HOME".into(), home.into())], home.to_owned())
    }

    /// The same, with one more variable.
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Env {
        self.set(name, value);
        self
    }

    /// The same, in another directory.
    pub fn within(self, cwd: &Path) -> Env {
        Env { cwd: cwd.to_owned(), ..self }
    }

    /// Sets a variable.
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    /// Removes the variables with these names. A final `*` matches any ending.
    pub fn remove(&mut self, names: &[&str]) {
        self.variables.retain(|name, _| !is_among(name, names));
    }

    /// Makes the variables with these names as they are in `other`. A final `*` matches any ending.
    pub fn copy(&mut self, names: &[&str], other: &Env) {
        self.remove(names);
        let named = other.variables.iter().filter(|(name, _)| is_among(name, names));
        self.variables.extend(named.map(|(name, value)| (name.clone(), value.clone())));
    }

    /// Every variable, for a process that is to have them.
    pub fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.variables.iter()
    }

    /// A variable's value, if it is text.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.to_str()
    }

    /// A variable's value. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// A variable's value as an absolute path.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(|value| self.resolve(Path::new(value)))
    }

    /// The user's home directory.
    pub fn user_home(&self) -> PathBuf {
        self.get("HOME").map(PathBuf::from).or_else(std::env::home_dir).unwrap_or_default()
    }

    /// Paddock's state folder.
    pub fn state_folder(&self) -> PathBuf {
        self.path("PADDOCK_HOME")
            .unwrap_or_else(|| self.desktop_folder("XDG_STATE_HOME", ".local/state").join("paddock"))
    }

    /// The folder that `variable` names, or else the `usual` one in the user's home.
    pub(crate) fn desktop_folder(&self, variable: &str, usual: &str) -> PathBuf {
        self.path(variable).unwrap_or_else(|| self.user_home().join(usual))
    }

    /// `path` made absolute, with a leading `~` expanded.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        let path =
            path.strip_prefix("~").map_or_else(|_| self.cwd.join(path), |rest| self.user_home().join(rest));
        path.components().collect()
    }
}

fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|listed| match listed.strip_suffix('*') {
        Some(start) => name.as_encoded_bytes().starts_with(start.as_bytes()),
        None => name == *listed,
    })
}

/// One installation of an engine. A user can have several of one engine.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Home {
    /// The folder of its settings, where hooks go.
    pub config: PathBuf,
    /// Where its transcripts are.
    pub data: PathBuf,
}

impl Home {
    /// A home that keeps everything under one folder.
    pub(crate) fn single(folder: PathBuf) -> Home {
        Home { config: folder.clone(), data: folder }
    }

    /// The home whose folder of this name holds `transcript`.
    pub(crate) fn above(name: &str, transcript: &Path) -> Option<Home> {
        let folder = transcript.ancestors().find(|folder| folder.ends_with(name))?;
        Some(Home::single(folder.parent()?.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paddocks_own_variable_beats_the_desktops_in_placing_the_state_folder() {
        let usual = Env::at(Path::new("/h"));
        let moved = usual.clone().with("XDG_STATE_HOME", "/x");
        let folders = [usual, moved.clone(), moved.with("PADDOCK_HOME", "~/p")].map(|env| env.state_folder());
        assert_eq!(folders, ["/h/.local/state/paddock", "/x/paddock", "/h/p"].map(PathBuf::from));
    }
}
