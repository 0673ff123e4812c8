//! A git branch and worktree for each agent that asks.
//! Only those made here are ever removed, and never with work in them.

mod create;
mod files;
mod git;
mod include;
mod layout;
mod mark;
mod merged;
mod obstacles;
mod remove;
mod repository;
mod survey;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use create::create;
use git::Git;
pub use layout::main_repository;
use mark::{Mark, Starting};
use repository::{Repository, short_name};

use crate::config;
use crate::folders::real_path;

pub struct Wanted<'a> {
    /// Any directory in the repository.
    pub from: &'a Path,
    /// The agent's name. The folder and the default branch are named after it, with a number if need be.
    pub name: &'a str,
    /// Checked out if it exists, here or on one remote. Else it is made.
    pub branch: Option<&'a str>,
    /// Where a new branch starts: by default, the HEAD of `from`.
    pub base: Option<&'a str>,
    pub settings: &'a config::Worktrees,
}

/// A worktree that Paddock made.
#[derive(Debug)]
pub struct Worktree {
    pub path: PathBuf,
    /// The branch that is checked out or, under a detached HEAD, the one that it began with.
    pub branch: String,
    repository: Repository,
    /// Git's folder for this worktree alone.
    admin: PathBuf,
    mark: Mark,
    _starting: Option<Starting>,
}

/// The worktree made by Paddock that holds `dir`, if any.
pub fn containing(dir: &Path) -> Result<Option<Worktree>> {
    for folder in real_path(dir).ancestors() {
        // A copy of a worktree points at the same admin folder, but is not the one that git knows.
        if let Some(admin) = layout::git_dir(folder)
            && let Some(worktree) = Worktree::open(admin)?.filter(|worktree| worktree.path == folder)
        {
            return Ok(Some(worktree));
        }
    }
    Ok(None)
}

/// All that Paddock made for the repository that holds `dir`, by path.
pub fn list(dir: &Path) -> Result<Vec<Worktree>> {
    let opened = Repository::holding(&real_path(dir))?.admin_folders().map(Worktree::open);
    let mut worktrees = opened.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
    worktrees.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(worktrees)
}

impl Worktree {
    fn open(admin: PathBuf) -> Result<Option<Worktree>> {
        let found = (Mark::read(&admin), layout::registered_path(&admin), layout::common_dir(&admin));
        let (Some(mark), Some(path), Some(common)) = found else { return Ok(None) };
        let branch = checked_out(&admin)?.unwrap_or_else(|| mark.branch.clone());
        Ok(Some(Worktree { path, branch, repository: Repository::at(common), admin, mark, _starting: None }))
    }

    /// The subdirectory that `from` is in its own checkout, if the worktree has it. Else the worktree's root.
    pub fn place_of(&self, from: &Path) -> PathBuf {
        let from = real_path(from);
        let within = layout::checkout_of(&from).and_then(|checkout| from.strip_prefix(checkout).ok());
        let place = within.map(|within| real_path(&self.path.join(within)));
        place.filter(|place| place.is_dir() && self.holds(place)).unwrap_or_else(|| self.path.clone())
    }

    pub fn holds(&self, dir: &Path) -> bool {
        real_path(dir).starts_with(&self.path)
    }

    /// The branch that it started from, if the base was a branch.
    pub fn base(&self) -> Option<&str> {
        self.mark.base.as_deref().map(short_name)
    }

    /// Whether the command that made it is still setting it up, or starting its agent.
    pub fn is_starting(&self) -> bool {
        Starting::is_held(&self.admin)
    }

    fn made_branch(&self) -> Option<&str> {
        self.mark.made_branch.then_some(&self.mark.branch)
    }
}

fn checked_out(admin: &Path) -> Result<Option<String>> {
    let reference = Git::on(admin).args(["symbolic-ref", "--quiet", "HEAD"]).answer()?;
    Ok(reference.map(|reference| short_name(&reference).to_owned()))
}
