//! Running the `git` program.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};

/// Git sets these for its hooks and aliases. Inherited, they would aim a call at another repository.
pub const REPOSITORY_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"];

/// One call.
pub struct Git {
    command: Command,
}

impl Git {
    /// In the repository that holds `dir`.
    pub fn at(dir: &Path) -> Git {
        let mut command = Command::new("git");
        command.arg("-C").arg(dir).stdin(Stdio::null());
        // Else `status` takes `index.lock`, and an agent's commit fails.
        command.env("GIT_OPTIONAL_LOCKS", "0");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        #[cfg(test)]
        super::tests::isolate(&mut command);
        Git { command }
    }

    /// On a git folder itself, whether or not it has a checkout.
    pub fn on(git_dir: &Path) -> Git {
        Git::at(git_dir).arg("--git-dir").arg(git_dir)
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Git {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        self.command.args(args);
        self
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub fn text(self) -> Result<String> {
        Ok(line(&self.bytes()?))
    }

    /// What it printed, or `None` if it said no by failing.
    pub fn answer(mut self) -> Result<Option<String>> {
        let output = self.output()?;
        Ok(output.status.success().then(|| line(&output.stdout)))
    }

    /// What it printed under `-z`.
    pub fn records(self) -> Result<Vec<OsString>> {
        let bytes = self.bytes()?;
        let records = bytes.split(|byte| *byte == 0).filter(|record| !record.is_empty());
        Ok(records.map(|record| OsStr::from_bytes(record).to_owned()).collect())
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        let said = line(&output.stderr);
        ensure!(!said.is_empty() || output.status.success(), "git failed ({})", output.status);
        ensure!(output.status.success(), "git: {}", said.trim_start_matches("fatal: "));
        Ok(output.stdout)
    }

    fn output(&mut self) -> Result<Output> {
        self.command.output().context("cannot run git, which worktrees need: install it, or put it on PATH")
    }
}

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned()
}
