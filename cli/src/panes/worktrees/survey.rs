//! What a checkout holds that its last commit does not, down through its submodules.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::git::Git;
use super::{files, layout};

/// The mode that git gives a submodule.
pub const SUBMODULE_MODE: &str = "160000";

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Staged,
    Edited,
    Untracked,
    /// Ignored, and not known to be a cache or build output.
    Ignored,
}

/// All paths are relative to the root.
pub struct Survey<'a> {
    root: &'a Path,
    pub files: Vec<(Change, PathBuf)>,
    /// Submodules and clones.
    pub repositories: Vec<PathBuf>,
    /// Linked worktrees, of any repository.
    pub worktrees: Vec<PathBuf>,
}

impl<'a> Survey<'a> {
    pub fn of(root: &'a Path) -> Result<Survey<'a>> {
        let mut survey = Survey { root, files: Vec::new(), repositories: Vec::new(), worktrees: Vec::new() };
        survey.add_checkout(Path::new(""))?;
        Ok(survey)
    }

    fn add_checkout(&mut self, checkout: &Path) -> Result<()> {
        for (code, path) in status(&self.root.join(checkout))? {
            let path = checkout.join(path);
            match &code {
                b"!!" => self.add_unversioned(Change::Ignored, path)?,
                b"??" => self.add_unversioned(Change::Untracked, path)?,
                [b' ', _] => self.files.push((Change::Edited, path)),
                _ => self.files.push((Change::Staged, path)),
            }
        }
        self.add_what_status_omits(checkout)
    }

    /// The insides of submodules, and edits hidden by `--assume-unchanged` or `--skip-worktree`.
    fn add_what_status_omits(&mut self, checkout: &Path) -> Result<()> {
        let folder = self.root.join(checkout);
        for record in Git::at(&folder).args(["ls-files", "-z", "-v", "--stage"]).records()? {
            let mut halves = record.as_bytes().splitn(2, |byte| *byte == b'\t');
            let fields = String::from_utf8_lossy(halves.next().unwrap_or_default());
            let name = OsStr::from_bytes(halves.next().unwrap_or_default());
            let [tag, mode, object, _] = fields.split(' ').collect::<Vec<_>>()[..] else { continue };
            if mode == SUBMODULE_MODE && folder.join(name).is_dir() {
                self.add_unversioned(Change::Untracked, checkout.join(name))?;
            } else if ["h", "s", "S"].contains(&tag)
                && folder.join(name).symlink_metadata().is_ok_and(|found| found.is_file())
                && Git::at(&folder).args(["hash-object", "--"]).arg(name).text()? != object
            {
                self.files.push((Change::Edited, checkout.join(name)));
            }
        }
        Ok(())
    }

    fn add_unversioned(&mut self, change: Change, path: PathBuf) -> Result<()> {
        let place = self.root.join(&path);
        // What a running program deletes meanwhile is not there to lose.
        let Some(kind) = unless_gone(place.symlink_metadata(), &place)?.map(|found| found.file_type()) else {
            return Ok(());
        };
        if let Some(git_dir) = layout::git_dir(&place).filter(|_| kind.is_dir()) {
            if layout::common_dir(&git_dir).is_some() {
                self.worktrees.push(path);
                return Ok(());
            }
            if layout::is_git_dir(&git_dir) {
                self.add_checkout(&path)?;
                self.repositories.push(path);
                return Ok(());
            }
        }
        if change == Change::Ignored
            && (files::is_in_cache(self.root, &path) || files::is_build_output(&place))
        {
            return Ok(());
        }
        if kind.is_dir() {
            for entry in unless_gone(fs::read_dir(&place), &place)?.into_iter().flatten() {
                self.add_unversioned(change, path.join(entry?.file_name()))?;
            }
        } else if kind.is_file() || kind.is_symlink() {
            self.files.push((change, path));
        }
        Ok(())
    }
}

fn unless_gone<T>(read: std::io::Result<T>, path: &Path) -> Result<Option<T>> {
    match read {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Each path that `git status` lists, with its two-letter code. The options overrule any config that hides some.
pub fn status(checkout: &Path) -> Result<Vec<([u8; 2], PathBuf)>> {
    let git = Git::at(checkout).args(["status", "--porcelain", "-z", "--no-renames"]);
    let records =
        git.args(["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"]).records()?;
    let entries = records.iter().filter_map(|record| match record.as_bytes() {
        [index, tree, b' ', path @ ..] => {
            Some(([*index, *tree], OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path)).into()))
        }
        _ => None,
    });
    Ok(entries.collect())
}
