//! Where checkouts and git's own folders are, found without running git.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::folders::real_path;

/// The worktrees of `app` go in `app.worktrees`.
const EXTENSION: &str = "worktrees";

/// For a directory in a linked worktree, the main checkout or the bare repository.
/// A worktree that was in the default folder still has an answer once it is removed.
pub fn main_repository(dir: &Path) -> Option<PathBuf> {
    for folder in real_path(dir).ancestors() {
        if folder.join(".git").is_dir() {
            return None;
        }
        // A submodule has no common folder, but may itself be in a worktree.
        if let Some(common) = git_dir(folder).and_then(|admin| common_dir(&admin)) {
            return Some(main_of(&common));
        }
        if let Some(holder) = folder.parent().filter(|holder| holder.extension() == Some(EXTENSION.as_ref()))
        {
            let main = holder.with_extension("");
            if main.join(".git").exists() || is_git_dir(&main) {
                return Some(main);
            }
        }
    }
    None
}

/// The folder that holds the worktrees of `main`, given the config's `folder`.
pub fn holder(main: &Path, configured: Option<&Path>) -> PathBuf {
    real_path(&match configured {
        Some(folder) => folder.join(main.file_name().unwrap_or_default()),
        None => main.with_added_extension(EXTENSION),
    })
}

/// The top of the checkout that holds `dir`.
pub fn checkout_of(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|folder| folder.join(".git").exists())
}

/// The git folder of the checkout whose top is `root`.
pub fn git_dir(root: &Path) -> Option<PathBuf> {
    let entry = root.join(".git");
    if entry.is_dir() { Some(entry) } else { pointer(&entry, "gitdir: ") }
}

pub fn is_git_dir(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir()
}

/// The git folder that a linked worktree shares. Only such a worktree's `admin` folder names one.
pub fn common_dir(admin: &Path) -> Option<PathBuf> {
    pointer(&admin.join("commondir"), "")
}

/// Where git believes the worktree of this `admin` folder to be.
pub fn registered_path(admin: &Path) -> Option<PathBuf> {
    Some(pointer(&admin.join("gitdir"), "")?.parent()?.to_owned())
}

/// The checkout that owns a common git folder, or the folder itself if it is bare.
pub fn main_of(common: &Path) -> PathBuf {
    let beside = common.parent().filter(|parent| git_dir(parent).as_deref() == Some(common));
    // A submodule's git folder is far from its checkout, which its config names.
    let configured = || {
        let config = fs::read_to_string(common.join("config")).ok()?;
        let path = config.lines().find_map(|line| line.trim().strip_prefix("worktree = "))?;
        common.join(path.trim_matches('"')).canonicalize().ok()
    };
    beside.map(Path::to_owned).or_else(configured).unwrap_or_else(|| common.to_owned())
}

/// The path that a one-line file holds, which may be relative to the file's folder.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = fs::read(file).ok()?;
    let path = OsStr::from_bytes(bytes.strip_prefix(prefix.as_bytes())?.trim_ascii_end());
    Some(real_path(&file.parent()?.join(path)))
}
