//! Putting hooks into a vendor's home, and taking them out again.

mod entries;
mod splice;
mod status_line;
mod template;
#[cfg(test)]
mod tests;
mod yaml;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, os};

use semver::Version;
use serde::{Deserialize, Serialize};
pub(crate) use splice::parse_settings;
pub use status_line::StatusLine;
pub use template::Handler;
pub(crate) use yaml::setting as yaml_setting;

use crate::{Env, Home, HookLine};

/// The start of every plugin of ours. A file without it is the user's.
const PLUGIN_MARK: &str = "// Installed by Paddock";
/// A plugin is installed as one file, so this line of its template gives way to what it imports.
const LOG_IMPORT: &str = "import { log } from \"../common/hook-log.js\"\n";
/// In a receipt, the file itself.
const FILE: &str = "(file)";
/// Far above any real settings file.
const SIZE_LIMIT: u64 = 16 << 20;

/// An engine's hooks: where they go, and what they mean when they run.
pub struct Hooks {
    pub(crate) engine: &'static str,
    /// Relative to the home's settings folder.
    pub(crate) file: &'static str,
    pub(crate) template: &'static str,
    pub(crate) form: Form,
    /// What the user should know before installing them.
    pub notice: Option<&'static str>,
    pub(crate) obstacle: fn(file: &Path, text: &str) -> Option<Obstacle>,
    /// What a hook command prints so as to change nothing.
    pub(crate) reply: &'static str,
    pub(crate) hear: fn(&Call) -> Heard,
}

/// One run of a hook command.
pub(crate) struct Call<'a> {
    /// The event that its arguments name, for vendors whose payloads do not.
    pub event: Option<&'a str>,
    pub payload: &'a [u8],
    pub env: &'a Env,
}

pub(crate) enum Form {
    /// A file that is all ours.
    Plugin,
    /// Entries in a JSON or YAML file. One that holds nothing else is made and removed with them.
    Entries {
        /// Events, with the first version of the vendor's CLI that may be given them.
        since: &'static [(&'static str, &'static str)],
        /// The vendor records its trust in a hook by position, so no other entry may move.
        trusted_by_index: bool,
    },
}

/// What installed hooks need to know, since some vendors clear the environment.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The `paddock` program.
    pub program: PathBuf,
    /// Paddock's state folder.
    pub state: PathBuf,
    /// The version of the vendor's CLI, if it is known.
    pub version: Option<Version>,
}

/// What was already in a file when hooks went into it, and so stays when they leave it empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt(BTreeSet<String>);

/// A planned change to one file. `None` is a file that does not exist.
#[derive(Clone, Debug)]
pub struct Change {
    /// The file.
    pub file: PathBuf,
    /// Its text now.
    pub before: Option<String>,
    /// Its text afterwards.
    pub after: Option<String>,
    /// For a first install, what to hand to [`Hooks::uninstall`].
    pub receipt: Option<Receipt>,
}

/// Why installed hooks will not run, with what to do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The user has yet to trust them.
    Untrusted(&'static str),
    /// The user turned them off.
    Disabled(&'static str),
}

/// What a hook made of its input.
#[derive(Debug, Default)]
pub struct Heard {
    /// The line to log, less what only the caller knows. `None` for input that is broken or another vendor's.
    pub line: Option<HookLine>,
    /// What to print.
    pub reply: &'static str,
}

/// Why a file was left untouched.
#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", file.display())]
pub struct InstallError {
    /// The file.
    pub file: PathBuf,
    /// The cause, and the next step.
    pub reason: String,
}

impl From<Option<HookLine>> for Heard {
    fn from(line: Option<HookLine>) -> Heard {
        Heard { line, reply: "" }
    }
}

impl Hooks {
    /// What most engines' hook commands have in common.
    pub(crate) const ENTRIES: Hooks = Hooks {
        engine: "",
        file: "",
        template: "",
        form: Form::Entries { since: &[], trusted_by_index: false },
        notice: None,
        obstacle: |_, _| None,
        reply: "",
        hear: |_| Heard::default(),
    };

    pub(crate) const fn plugin(
        engine: &'static str,
        file: &'static str,
        template: &'static str,
        notice: Option<&'static str>,
    ) -> Hooks {
        Hooks { engine, file, template, form: Form::Plugin, notice, ..Hooks::ENTRIES }
    }

    /// The file that holds them.
    pub fn file(&self, home: &Home) -> PathBuf {
        home.config.join(self.file)
    }

    /// Whether what is installed depends on [`Setup::version`].
    pub fn needs_version(&self) -> bool {
        matches!(self.form, Form::Entries { since, .. } if !since.is_empty())
    }

    /// Plans to install them, or to bring them up to date.
    pub fn install(&self, home: &Home, setup: &Setup) -> Result<Change, InstallError> {
        self.plan(home, |before| match self.form {
            Form::Plugin if before.is_some_and(|text| !is_our_plugin(text)) => {
                Err("this file is not Paddock's; move it away, then try again".to_owned())
            }
            Form::Plugin => Ok((Some(self.plugin_text(home, setup)?), None)),
            Form::Entries { .. } => {
                let install = if self.is_yaml() { yaml::install } else { entries::install };
                install(self, before, setup).map(|(text, receipt)| (Some(text), receipt))
            }
        })
    }

    /// Plans to remove them.
    pub fn uninstall(&self, home: &Home, receipt: &Receipt) -> Result<Change, InstallError> {
        self.plan(home, |before| match (before, &self.form) {
            (None, _) => Ok((None, None)),
            (Some(text), Form::Plugin) => Ok(((!is_our_plugin(text)).then(|| text.to_owned()), None)),
            (Some(text), Form::Entries { .. }) => {
                // A link, and the file behind it, are the user's.
                let is_link = self.file(home).is_symlink();
                let uninstall = if self.is_yaml() { yaml::uninstall } else { entries::uninstall };
                Ok((uninstall(self, text, receipt, is_link)?, None))
            }
        })
    }

    /// The hook commands of ours in `text`. A plugin has none.
    pub fn handlers(&self, text: &str) -> Vec<Handler> {
        match self.form {
            Form::Plugin => Vec::new(),
            Form::Entries { .. } if self.is_yaml() => yaml::handlers(self, text),
            Form::Entries { .. } => entries::handlers(self, text),
        }
    }

    /// What of ours is in `text`, in a line or two.
    pub fn describe(&self, text: &str) -> String {
        let handlers = self.handlers(text);
        let Some(first) = handlers.first() else {
            return format!(
                "a plugin of {} lines that logs when turns start, ask and end",
                text.lines().count()
            );
        };
        let events: Vec<&str> = handlers.iter().map(|handler| &*handler.event).collect();
        let command = first.command.replace(&format!("--event {}", first.event), "--event EVENT");
        format!("hooks on {}\nthat each run: {command}", events.join(", "))
    }

    /// What would keep the hooks in `text` from running.
    pub fn obstacle(&self, home: &Home, text: &str) -> Option<Obstacle> {
        (self.obstacle)(&self.file(home), text)
    }

    /// Reads what the vendor gave a hook command on its standard input.
    pub fn hear(&self, payload: &[u8], env: &Env) -> Heard {
        self.hear_event(None, payload, env)
    }

    /// The same, for a command whose `--event` argument may name the event.
    pub fn hear_event(&self, event: Option<&str>, payload: &[u8], env: &Env) -> Heard {
        let heard = (self.hear)(&Call { event, payload, env });
        if heard.reply.is_empty() { Heard { reply: self.reply, ..heard } } else { heard }
    }

    fn is_yaml(&self) -> bool {
        self.file.ends_with(".yaml")
    }

    fn plugin_text(&self, home: &Home, setup: &Setup) -> Result<String, String> {
        let log = include_str!("../../templates/common/hook-log.js").replacen("export ", "", 1);
        let mut text = self.template.replacen(LOG_IMPORT, &log, 1);
        let secrets = crate::text::secrets_for_plugins();
        let values = [
            ("secrets", Path::new(&secrets)),
            ("engine", Path::new(self.engine)),
            ("state", &setup.state),
            ("config", &home.config),
            ("data", &home.data),
        ];
        for (name, value) in values {
            let literal = serde_json::to_string(value).map_err(|error| error.to_string())?;
            text = text.replace(&format!("\"{{{{{name}}}}}\""), &literal);
        }
        Ok(text)
    }

    fn plan(
        &self,
        home: &Home,
        edit: impl FnOnce(Option<&str>) -> Result<(Option<String>, Option<Receipt>), String>,
    ) -> Result<Change, InstallError> {
        let file = self.file(home);
        let refuse = |reason: String| InstallError { file: file.clone(), reason };
        let before = read(&file).map_err(|error| refuse(error.to_string()))?;
        let (after, receipt) = edit(before.as_deref()).map_err(refuse)?;
        Ok(Change { file, before, after, receipt })
    }
}

impl Change {
    /// Whether the file is already as it should be.
    pub fn is_empty(&self) -> bool {
        self.before == self.after
    }

    /// Makes the change in one step. A link stays a link, and the file keeps its mode and owner.
    pub fn apply(&self) -> Result<(), InstallError> {
        self.write().map_err(|error| InstallError { file: self.file.clone(), reason: error.to_string() })
    }

    fn write(&self) -> io::Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        if read(&self.file)? != self.before {
            return Err(io::Error::other("it has changed since it was read; try again"));
        }
        let target = match self.file.canonicalize() {
            Ok(target) => target,
            Err(_) if self.file.is_symlink() => {
                return Err(io::Error::other("it links to a file that does not exist"));
            }
            Err(_) => self.file.clone(),
        };
        let Some(text) = &self.after else { return fs::remove_file(&self.file) };
        let folder = target.parent().unwrap_or(Path::new("/"));
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(text.as_bytes())?;
        if let Ok(old) = target.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
            if old.uid() != draft.as_file().metadata()?.uid() {
                os::unix::fs::fchown(draft.as_file(), Some(old.uid()), Some(old.gid()))?;
            }
        }
        draft.as_file().sync_all()?;
        draft.persist(target)?;
        Ok(())
    }
}

fn read(file: &Path) -> io::Result<Option<String>> {
    match file.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(facts) if facts.len() > SIZE_LIMIT => {
            Err(io::Error::other("it is over 16 MB, too large for a settings file"))
        }
        _ => fs::read_to_string(file).map(Some),
    }
}

fn is_our_plugin(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').starts_with(PLUGIN_MARK)
}
