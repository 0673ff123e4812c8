//! What the worktrees of one repository share: its refs, and the list of them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::git::Git;
use super::layout;
use crate::folders::real_path;

#[derive(Clone, Debug)]
pub struct Repository {
    pub common: PathBuf,
    /// The main checkout, or the bare repository.
    pub main: PathBuf,
}

impl Repository {
    pub fn holding(dir: &Path) -> Result<Repository> {
        let printed = Git::at(dir).args(["rev-parse", "--git-common-dir"]).bytes();
        let printed =
            printed.with_context(|| format!("worktrees need a git repository at {}", dir.display()))?;
        Ok(Repository::at(real_path(&dir.join(OsStr::from_bytes(printed.trim_ascii_end())))))
    }

    pub fn at(common: PathBuf) -> Repository {
        Repository { main: layout::main_of(&common), common }
    }

    pub fn git(&self) -> Git {
        Git::on(&self.common)
    }

    /// Waits for the right to add or remove a worktree. Git fails when it meets one that is half made.
    pub fn lock(&self) -> Result<File> {
        let path = self.common.join("paddock-worktrees");
        let file = File::options().create(true).append(true).open(&path);
        let locked = file.and_then(|file| file.lock().map(|()| file));
        locked.with_context(|| format!("cannot lock {}", path.display()))
    }

    /// The admin folder of each linked worktree, whoever made it.
    pub fn admin_folders(&self) -> impl Iterator<Item = PathBuf> + use<> {
        fs::read_dir(self.common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// The commit of a ref, given by its full name.
    pub fn commit_of(&self, reference: &str) -> Result<Option<String>> {
        self.git().args(["show-ref", "--verify", "--hash", reference]).answer()
    }

    /// Where a branch is checked out, if anywhere.
    pub fn checkout_with(&self, branch: &str) -> Result<Option<String>> {
        let listed = self.git().args(["worktree", "list", "--porcelain"]).text()?;
        let wanted = format!("branch {}", full_name(branch));
        let entry = listed.split("\n\n").find(|entry| entry.lines().any(|line| line == wanted));
        Ok(entry.and_then(|entry| entry.lines().next()?.strip_prefix("worktree ")).map(str::to_owned))
    }

    /// The full name of the branch that a local one follows, given its own full name.
    pub fn upstream_of(&self, reference: &str) -> Result<Option<String>> {
        let listed =
            self.git().args(["for-each-ref", "--format=%(refname) %(upstream)", reference]).text()?;
        let upstream = listed.lines().find_map(|line| line.strip_prefix(reference)?.strip_prefix(' '));
        Ok(upstream.filter(|upstream| !upstream.is_empty()).map(str::to_owned))
    }
}

pub fn full_name(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

pub fn short_name(reference: &str) -> &str {
    let short = reference.strip_prefix("refs/heads/").or_else(|| reference.strip_prefix("refs/remotes/"));
    short.unwrap_or(reference)
}
