//! What stands in the way of removing a worktree: above all, work that exists nowhere else.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::git::Git;
use super::repository::full_name;
use super::survey::{Change, SUBMODULE_MODE, Survey};
use super::{Worktree, files, layout};
use crate::ui::words;

const MOST_NAMED: usize = 8;
/// What git keeps in the admin folder during each operation.
const OPERATIONS: [(&str, &str); 7] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick or revert"),
    ("BISECT_LOG", "bisection"),
];

impl Worktree {
    /// Each reason not to remove it, as a phrase.
    pub fn obstacles(&self) -> Result<Vec<String>> {
        let mut obstacles = self.obstacles_within()?;
        obstacles.extend(self.commits_only_on_its_branch()?);
        Ok(obstacles)
    }

    /// Those that do not concern its branch.
    pub(super) fn obstacles_within(&self) -> Result<Vec<String>> {
        if layout::git_dir(&self.path).as_ref() != Some(&self.admin) {
            let advice =
                "run `git worktree prune` if it is deleted, or `git worktree repair` where it is now";
            return Ok(vec![format!("a missing folder ({advice})")]);
        }
        let mut obstacles = Vec::new();
        if self.admin.join("locked").exists() {
            obstacles.push("a lock from `git worktree lock`".to_owned());
        }
        if let Some((_, operation)) = OPERATIONS.iter().find(|(file, _)| self.admin.join(file).exists()) {
            obstacles.push(format!("a {operation} in progress"));
        } else if super::checked_out(&self.admin)?.is_none() {
            obstacles.push("a detached HEAD".to_owned());
        }
        let survey = Survey::of(&self.path)?;
        obstacles.extend(self.unsaved_files(&survey));
        obstacles.extend(listed("other worktrees inside it", survey.worktrees.iter().collect()));
        obstacles.extend(self.unpushed_commits_inside(&survey)?);
        Ok(obstacles)
    }

    fn unsaved_files(&self, survey: &Survey) -> Vec<String> {
        // A file that was copied into a build folder is not in the survey, and still counts.
        let surveyed: HashSet<&PathBuf> = survey.files.iter().map(|(_, file)| file).collect();
        let unsurveyed = self.mark.prepared.keys().map(PathBuf::from).filter(|file| {
            !surveyed.contains(file) && self.is_work(Change::Ignored, file) && self.is_outside_git(file)
        });
        let mut unsaved: Vec<(Change, PathBuf)> = unsurveyed.map(|file| (Change::Ignored, file)).collect();
        unsaved.extend(survey.files.iter().filter(|(change, file)| self.is_work(*change, file)).cloned());
        let with = |changes: &[Change]| {
            unsaved.iter().filter(|(change, _)| changes.contains(change)).map(|(_, file)| file).collect()
        };
        let lists = [
            listed("uncommitted changes", with(&[Change::Staged, Change::Edited])),
            listed("untracked files", with(&[Change::Untracked])),
            listed("new or edited ignored files", with(&[Change::Ignored])),
        ];
        lists.into_iter().flatten().collect()
    }

    /// A prepared file may since have been deleted or committed.
    fn is_outside_git(&self, file: &Path) -> bool {
        let place = self.path.join(file);
        let (Some(folder), Some(name)) = (place.parent(), place.file_name()) else { return false };
        let tracked =
            Git::at(folder).args(["--literal-pathspecs", "ls-files", "--error-unmatch", "--"]).arg(name);
        place.is_file() && !matches!(tracked.answer(), Ok(Some(_)))
    }

    fn is_work(&self, change: Change, file: &Path) -> bool {
        let Some(now) = files::fingerprint(&self.path.join(file)) else { return true };
        let is_as_prepared = self.mark.prepared.get(&*file.to_string_lossy()) == Some(&now);
        match change {
            // The index can hold a version that the file does not.
            Change::Staged => true,
            Change::Edited | Change::Untracked => !is_as_prepared,
            Change::Ignored => {
                !is_as_prepared && files::fingerprint(&self.repository.main.join(file)) != Some(now)
            }
        }
    }

    /// A branch that Paddock did not make outlives the worktree, so its commits are safe.
    pub(super) fn commits_only_on_its_branch(&self) -> Result<Option<String>> {
        let Some(branch) = self.made_branch() else { return Ok(None) };
        let Some(tip) = self.repository.commit_of(&full_name(branch))? else { return Ok(None) };
        let others = ["--not", &format!("--exclude={branch}"), "--branches", "--remotes", "--"];
        let count = self.repository.git().args(["rev-list", "--count", &tip]).args(others).text()?.parse()?;
        if count == 0 || self.target_with(&tip, branch)?.is_some() {
            return Ok(None);
        }
        Ok(Some(format!("{} on no branch but {branch}", words::counted(count, "commit"))))
    }

    /// The repositories of submodules and clones go with the worktree, with their branches and stashes.
    fn unpushed_commits_inside(&self, survey: &Survey) -> Result<Vec<String>> {
        let modules = self.admin.join("modules");
        let mut git_dirs: Vec<PathBuf> = survey
            .repositories
            .iter()
            .filter_map(|checkout| layout::git_dir(&self.path.join(checkout)))
            .collect();
        // That of a submodule stays there after `git submodule deinit`.
        find_git_dirs(&modules, &mut git_dirs);
        git_dirs.sort();
        git_dirs.dedup();
        let fetched = if git_dirs.is_empty() { Vec::new() } else { self.submodule_commits_at_start()? };
        let mut found = Vec::new();
        for git_dir in git_dirs {
            // Its config may name a checkout that is gone. Its tags are most likely the remote's.
            let git = Git::on(&git_dir).args(["--work-tree=.", "rev-list", "--count", "--ignore-missing"]);
            let git = git.args(["--exclude=refs/tags/*", "--all", "--not", "--remotes"]).args(&fetched);
            if let count @ 1.. = git.text()?.parse()? {
                let name =
                    git_dir.strip_prefix(&modules).or(git_dir.strip_prefix(&self.path)).unwrap_or(&git_dir);
                found.push(format!("{} in {}", words::counted(count, "unpushed commit"), name.display()));
            }
        }
        Ok(found)
    }

    /// These came from elsewhere, even if no branch of a remote has them.
    fn submodule_commits_at_start(&self) -> Result<Vec<String>> {
        let entries =
            self.repository.git().args(["ls-tree", "-r", "--full-tree", &self.mark.start]).text()?;
        let prefix = format!("{SUBMODULE_MODE} commit ");
        let commits = entries.lines().filter_map(|entry| entry.strip_prefix(&prefix)?.split('\t').next());
        Ok(commits.map(str::to_owned).collect())
    }
}

fn find_git_dirs(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if layout::is_git_dir(&path) {
            find_git_dirs(&path.join("modules"), found);
            found.push(path);
        } else {
            find_git_dirs(&path, found);
        }
    }
}

fn listed(what: &str, mut paths: Vec<&PathBuf>) -> Option<String> {
    paths.sort();
    let mut names: Vec<String> =
        paths.iter().take(MOST_NAMED).map(|path| path.display().to_string()).collect();
    if paths.len() > MOST_NAMED {
        names.push(format!("and {} more", paths.len() - MOST_NAMED));
    }
    (!names.is_empty()).then(|| format!("{what} ({})", names.join(", ")))
}
