//! The file that says that Paddock made a worktree. It lives and dies with git's admin folder for it.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

const FILE: &str = "paddock.json";
const STARTING_LOCK: &str = "paddock-starting";

#[derive(Debug, Serialize, Deserialize)]
pub struct Mark {
    pub branch: String,
    pub made_branch: bool,
    /// The full name of the branch that the work is meant for, if the base was one.
    pub base: Option<String>,
    /// The commit that was checked out.
    pub start: String,
    /// The fingerprint of each file that was copied in or that the set-up left, by its path in the worktree.
    pub prepared: BTreeMap<String, String>,
}

impl Mark {
    /// A worktree whose mark cannot be read counts as someone else's, and so is left alone.
    pub fn read(admin: &Path) -> Option<Mark> {
        serde_json::from_slice(&fs::read(admin.join(FILE)).ok()?).ok()
    }

    pub fn write(&self, admin: &Path) -> Result<()> {
        let path = admin.join(FILE);
        fs::write(&path, serde_json::to_vec(self)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Held while a new worktree waits for its agent, when it would look abandoned to `prune`.
#[derive(Debug)]
pub struct Starting(File);

impl Starting {
    pub fn begin(admin: &Path) -> Result<Starting> {
        let path = admin.join(STARTING_LOCK);
        let file = File::create(&path).and_then(|file| file.lock().map(|()| file));
        file.map(Starting).with_context(|| format!("cannot lock {}", path.display()))
    }

    pub fn is_held(admin: &Path) -> bool {
        let tried = File::open(admin.join(STARTING_LOCK)).map(|file| file.try_lock_shared());
        matches!(tried, Ok(Err(TryLockError::WouldBlock)))
    }
}

impl Drop for Starting {
    fn drop(&mut self) {
        // Closing is not enough while another thread's child, not yet past `exec`, shares the file.
        let _ = self.0.unlock();
    }
}
