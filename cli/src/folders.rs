//! Where Paddock keeps its own files.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use paddock_engines::Env;

#[derive(Clone, Debug)]
pub struct Folders {
    pub config_file: PathBuf,
    pub state: PathBuf,
}

impl Folders {
    /// The same layout on Linux and macOS, as is usual for command-line tools.
    pub fn find(env: &Env) -> Result<Folders> {
        let config = match env.path("PADDOCK_HOME") {
            Some(home) => home,
            None => {
                let home =
                    dirs::home_dir().context("there is no home directory: set HOME or PADDOCK_HOME")?;
                env.path("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("paddock")
            }
        };
        Ok(Folders { config_file: config.join("config.toml"), state: env.state_folder() })
    }

    /// The folder of one agent's locks.
    pub fn locks_of(&self, agent: &str) -> PathBuf {
        self.state.join("locks").join(agent)
    }

    /// Opens a file of the state folder for appending, and makes both if need be.
    pub fn open(&self, name: &str) -> Result<File> {
        let path = self.state.join(name);
        let file = create_private_folder(&self.state).and_then(|()| open_private(&path));
        file.with_context(|| format!("cannot write {}", path.display()))
    }

    /// Waits for the lock of this name. Dropping the file releases it, as does the death of the process.
    /// It does not make the state folder, so that a daemon cannot bring back one that the user deleted.
    pub fn lock(&self, name: &str) -> Result<File> {
        let path = self.state.join(name);
        let file = open_private(&path).and_then(|file| file.lock().map(|()| file));
        file.with_context(|| format!("cannot lock {}", path.display()))
    }
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn open_private(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).mode(0o600).open(path)
}

/// Replaces a file in one step, since another process may be reading it.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("/"));
        create_private_folder(folder)?;
        let draft = tempfile::NamedTempFile::new_in(folder)?;
        std::fs::write(&draft, text)?;
        anyhow::Ok(draft.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// `path` with the links in whatever part of it exists resolved, so that one place has one name.
pub fn real_path(path: &Path) -> PathBuf {
    let resolve = |ancestor: &Path| {
        let mut real = ancestor.canonicalize().ok()?;
        for part in path.strip_prefix(ancestor).ok()?.components() {
            match part {
                Component::ParentDir => drop(real.pop()),
                _ => real.push(part),
            }
        }
        Some(real)
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}
