//! Copying in the ignored files that `.worktreeinclude` names, such as `.env`.

use std::collections::HashSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use super::git::Git;
use super::survey;
use crate::folders::real_path;

const LIST: &str = ".worktreeinclude";

/// Copies from the checkout `source` what `worktree` lacks. Returns the paths copied.
pub fn copy(source: &Path, worktree: &Path) -> Result<Vec<PathBuf>> {
    let is_bare = || Git::at(source).args(["rev-parse", "--is-bare-repository"]).text();
    if !source.join(LIST).is_file() || is_bare()? == "true" {
        return Ok(Vec::new());
    }
    let ignored: HashSet<PathBuf> =
        survey::status(source)?.into_iter().filter(|(code, _)| code == b"!!").map(|(_, path)| path).collect();
    let named = Git::at(source).args(["ls-files", "-z", "--others", "--ignored", "--exclude-from", LIST]);
    let mut copied = Vec::new();
    for file in named.records()?.into_iter().map(PathBuf::from) {
        let (original, copy) = (source.join(&file), worktree.join(&file));
        // The branch may have a file of this name, or a link that leads out of the worktree.
        let has_room = copy.symlink_metadata().is_err() && real_path(&copy).starts_with(worktree);
        // Git lists a folder only if it is another repository.
        let is_repository = original.is_dir() && !original.is_symlink();
        if has_room && !is_repository && file.ancestors().any(|path| ignored.contains(path)) {
            copy_one(source, &original, &copy)
                .with_context(|| format!("cannot copy {}, which {LIST} names", original.display()))?;
            copied.push(file);
        }
    }
    Ok(copied)
}

fn copy_one(source: &Path, original: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy.parent().expect("the copy is in the worktree"))?;
    if !original.is_symlink() {
        return fs::copy(original, copy).map(drop);
    }
    // A relative link that leaves the checkout would point at nothing from the worktree.
    match original.canonicalize() {
        Ok(target) if !target.starts_with(source) => symlink(target, copy),
        _ => symlink(fs::read_link(original)?, copy),
    }
}
