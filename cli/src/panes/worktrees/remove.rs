//! Removing a worktree, and its branch if Paddock made it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::repository::{Repository, full_name};
use super::{Worktree, layout};

impl Worktree {
    /// Fails, with a list, if removing it would lose anything.
    pub fn check_removable(&self) -> Result<()> {
        self.refuse_for(&self.obstacles()?)
    }

    /// Checks again, then removes it. Its agent must have stopped.
    pub fn remove(self) -> Result<()> {
        let _one_at_a_time = self.repository.lock()?;
        self.check_removable()?;
        delete(&self.repository, &self.path, self.made_branch())
    }

    /// Undoes `create`, unless work has been done in it since.
    pub fn discard(self) -> Result<()> {
        let _one_at_a_time = self.repository.lock()?;
        let mut obstacles = self.obstacles_within()?;
        // The base may be on no branch, as under a detached HEAD. It is no less safe than before.
        if self.repository.commit_of(&full_name(&self.mark.branch))?.as_ref() != Some(&self.mark.start) {
            obstacles.extend(self.commits_only_on_its_branch()?);
        }
        self.refuse_for(&obstacles)?;
        delete(&self.repository, &self.path, self.made_branch())
    }

    fn refuse_for(&self, obstacles: &[String]) -> Result<()> {
        ensure!(
            obstacles.is_empty(),
            "removing the worktree {} could lose work. It has:\n  {}\nMerge or push what you want and delete \
             the rest, or give up its files with `git worktree remove --force`",
            self.path.display(),
            obstacles.join("\n  ")
        );
        Ok(())
    }
}

/// Deletes whichever of the two exist, with no check. The caller holds the repository's lock.
pub fn delete(repository: &Repository, path: &Path, branch: Option<&str>) -> Result<()> {
    if repository.admin_folders().any(|admin| layout::registered_path(&admin).as_deref() == Some(path)) {
        // Git wants `--force` for any submodule, and for what the set-up left.
        let removed = repository.git().args(["worktree", "remove", "--force", "--"]).arg(path).run();
        removed.with_context(|| format!("cannot remove the worktree {}", path.display()))?;
    }
    if path.parent() == Some(&layout::holder(&repository.main, None)) {
        // This succeeds only after the last one.
        let _ = fs::remove_dir(layout::holder(&repository.main, None));
    }
    // The user may have renamed the branch, or checked it out somewhere else.
    if let Some(branch) = branch
        && repository.commit_of(&full_name(branch))?.is_some()
        && repository.checkout_with(branch)?.is_none()
    {
        let deleted = repository.git().args(["branch", "-D", "--", branch]).run();
        deleted.with_context(|| format!("the worktree is gone, but its branch \"{branch}\" remains"))?;
    }
    Ok(())
}
