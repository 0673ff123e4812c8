//! Whether a branch's work has reached the branch that it was meant for, by merge, squash or rebase.

use std::collections::HashSet;
use std::ffi::OsString;

use anyhow::Result;

use super::Worktree;
use super::git::Git;
use super::repository::{Repository, full_name, short_name};

/// Bounds on the search for a squash. Past them a branch counts as not merged, which loses nothing.
const MOST_COMMITS: usize = 200;
const MOST_PATHS: usize = 500;

impl Worktree {
    /// The branch that has all the work committed here, if there is one.
    pub fn merged_into(&self) -> Result<Option<String>> {
        let head = Git::on(&self.admin).args(["rev-parse", "--verify", "--quiet", "HEAD"]).answer()?;
        head.map_or(Ok(None), |head| self.target_with(&head, &self.branch))
    }

    /// The target that has the work of `tip`, which is the last commit of `branch`.
    pub(super) fn target_with(&self, tip: &str, branch: &str) -> Result<Option<String>> {
        let mut tried = HashSet::new();
        for target in self.targets()?.into_iter().filter(|target| *target != full_name(branch)) {
            if let Some(commit) = self.repository.commit_of(&target)?
                && tried.insert(commit.clone())
                && has_work(&self.repository, &commit, tip)?
            {
                return Ok(Some(short_name(&target).to_owned()));
            }
        }
        Ok(None)
    }

    fn targets(&self) -> Result<Vec<String>> {
        let repository = &self.repository;
        let pointed_at = |name| repository.git().args(["symbolic-ref", "--quiet", name]).answer();
        let local = match &self.mark.base {
            Some(base) if base.starts_with("refs/heads/") && repository.commit_of(base)?.is_some() => {
                Some(base.clone())
            }
            // The base was a remote's branch, a tag or a commit, or has been deleted.
            _ => pointed_at("HEAD")?,
        };
        let upstream = local.as_ref().map_or(Ok(None), |local| repository.upstream_of(local))?;
        let targets = [self.mark.base.clone(), local, upstream, pointed_at("refs/remotes/origin/HEAD")?];
        Ok(targets.into_iter().flatten().collect())
    }
}

/// Whether `target`, now or at some time since they parted, had every change that `tip` makes.
/// Patch ids would be quicker, but they ignore white space and change with the lines around a change.
fn has_work(repository: &Repository, target: &str, tip: &str) -> Result<bool> {
    let Some(fork) = repository.git().args(["merge-base", target, tip]).answer()? else { return Ok(false) };
    if fork == tip {
        return Ok(true);
    }
    let changed = differing(repository, &fork, tip)?;
    // Commits that cancel each other still hold work, and no other branch shows it.
    if changed.is_empty() {
        return Ok(false);
    }
    let git = repository.git().args(["--literal-pathspecs", "rev-list", "--full-history", "--reverse"]);
    let touching =
        git.args([&format!("{tip}..{target}"), "--"]).args(changed.iter().take(MOST_PATHS)).text()?;
    let no_drivers = without_merge_drivers(repository)?;
    for commit in [target].into_iter().chain(touching.lines().take(MOST_COMMITS)) {
        if differing(repository, commit, tip)?.is_disjoint(&changed) {
            return Ok(true);
        }
        // Others changed the same files too. Before 2.38 git cannot answer this, which counts as no.
        let merged = repository.git().args(&no_drivers).args(["merge-tree", "--write-tree", commit, tip]);
        if let Some(tree) = merged.answer()?
            && differing(repository, commit, &tree)?.is_empty()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn differing(repository: &Repository, one: &str, other: &str) -> Result<HashSet<OsString>> {
    let git = repository.git().args(["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none"]);
    Ok(git.args([one, other, "--"]).records()?.into_iter().collect())
}

/// Options that make the user's merge drivers report a conflict. One that keeps "ours" would hide a change.
fn without_merge_drivers(repository: &Repository) -> Result<Vec<String>> {
    let keys =
        repository.git().args(["config", "--name-only", "--get-regexp", r"^merge\..*\.driver$"]).answer()?;
    let keys = keys.unwrap_or_default();
    Ok(keys.lines().flat_map(|key| ["-c".to_owned(), format!("{key}=false")]).collect())
}
