mod creating;
mod finding;
mod merging;
mod removing;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::git::Git;
use super::{Wanted, Worktree, containing, create};
use crate::config::Worktrees;

/// Keeps the developer's own git config and ignore list out of every command that the tests reach.
pub fn isolate(command: &mut Command) {
    command.env("HOME", "/nonexistent").env_remove("XDG_CONFIG_HOME").env("GIT_CONFIG_GLOBAL", "/dev/null");
    command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_ALLOW_PROTOCOL", "file").env("GIT_EDITOR", "true");
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
}

/// A repository `app` with one commit on `main`, in a folder of its own.
struct Project {
    root: PathBuf,
    main: PathBuf,
    settings: Worktrees,
    _folder: TempDir,
}

impl Project {
    fn new() -> Project {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let main = root.join("app");
        git(&root, "init -b main app");
        write(&main, ".gitignore", ".env*\ntarget/\nnode_modules/\nscratch/\n*.pyc\n");
        commit(&main, "src/lib.txt", &lines(&[]));
        Project { root, main, settings: Worktrees::default(), _folder: folder }
    }

    /// With a submodule `lib`, which the set-up checks out.
    fn with_submodule() -> Project {
        let mut project = Project::new();
        git(&project.root, "init -b main lib");
        commit(&project.root.join("lib"), "code.txt", "one");
        git(&project.main, "submodule add ../lib lib");
        git(&project.main, "commit -m submodule");
        project.settings.setup = Some("git submodule --quiet update --init".into());
        project
    }

    fn wanted(&self) -> Wanted<'_> {
        Wanted { from: &self.main, name: "fix", branch: None, base: None, settings: &self.settings }
    }

    fn worktree(&self) -> Worktree {
        create(&self.wanted()).unwrap()
    }

    fn branches(&self) -> String {
        git(&self.main, "branch --format=%(refname:lstrip=2)").replace('\n', " ")
    }

    #[track_caller]
    fn assert_only_main_is_left(&self) {
        assert_eq!(self.branches(), "main");
        assert_eq!(git(&self.main, "worktree list").lines().count(), 1);
        assert!(!self.root.join("app.worktrees").exists());
    }
}

#[track_caller]
fn git(dir: &Path, words: &str) -> String {
    Git::at(dir).args(words.split(' ')).text().unwrap()
}

fn write(dir: &Path, file: &str, text: &str) {
    fs::create_dir_all(dir.join(file).parent().unwrap()).unwrap();
    fs::write(dir.join(file), text).unwrap();
}

fn read(dir: &Path, file: &str) -> String {
    fs::read_to_string(dir.join(file)).unwrap()
}

fn commit(dir: &Path, file: &str, text: &str) {
    write(dir, file, text);
    git(dir, "add --all");
    git(dir, &format!("commit -m {file}"));
}

/// Ten numbered lines, some of them replaced.
fn lines(replaced: &[(usize, &str)]) -> String {
    let mut lines: Vec<String> = (0..10).map(|number| format!("line {number}\n")).collect();
    replaced.iter().for_each(|(number, text)| lines[*number] = format!("{text}\n"));
    lines.concat()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let error = format!("{:#}", result.unwrap_err());
    assert!(words.iter().all(|word| error.contains(word)), "{words:?}: {error}");
}

#[track_caller]
fn assert_kept(worktree: &Worktree, words: &[&str]) {
    assert_fails(containing(&worktree.path).unwrap().unwrap().remove(), words);
    assert!(worktree.path.join(".git").exists());
}
