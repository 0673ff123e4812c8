//! A throwaway computer with the scripted model running in it.

use std::cell::RefCell;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::wait::{self, VENDOR_TIMEOUT};

/// The folder, inside the sandbox, that the set-ups mark as trusted.
pub const PROJECT: &str = "/home/dev/project";
/// Where the model notes each request and the tokens that it billed.
pub const LEDGER: &str = "/tmp/ledger.jsonl";

/// Commands go through one long-lived shell. That is cheap enough to poll with, and when the test dies the
/// shell's input closes, which ends everything in the sandbox.
pub struct Sandbox {
    shell: RefCell<Child>,
    exit_codes: RefCell<BufReader<ChildStdout>>,
    root: TempDir,
}

impl Sandbox {
    pub fn start() -> Result<Self> {
        let root = tempfile::Builder::new().prefix("real-").tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let programs = root.path().join("bin");
        snapshot_programs(&programs)?;
        let mut shell = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/sandbox"))
            .arg("once")
            .arg(root.path())
            .arg("bash")
            .env("SANDBOX_BIN", programs)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start the sandbox")?;
        let exit_codes = BufReader::new(shell.stdout.take().context("the sandbox has no output")?);
        let sandbox = Self { shell: shell.into(), exit_codes: exit_codes.into(), root };
        sandbox.start_model()?;
        Ok(sandbox)
    }

    fn start_model(&self) -> Result<()> {
        self.script(&format!("paddock-lab model --port 8787 --ledger {LEDGER} >/tmp/model.log 2>&1 &"))?;
        wait::until(VENDOR_TIMEOUT, || self.script(": </dev/tcp/127.0.0.1/8787")).with_context(|| {
            format!("the model did not start: {}", self.read("/tmp/model.log").unwrap_or_default())
        })?;
        Ok(())
    }

    /// Runs a program in the sandbox and returns what it printed.
    pub fn run(&self, words: &[&str]) -> Result<String> {
        let command = shlex::try_join(words.iter().copied())?;
        let mut shell = self.shell.borrow_mut();
        let input = shell.stdin.as_mut().context("the sandbox is closed")?;
        // Fresh files each time, since a daemon started earlier may still hold the old ones.
        writeln!(
            input,
            "rm -f /tmp/.out /tmp/.err; timeout 60 {command} </dev/null >/tmp/.out 2>/tmp/.err; echo $?"
        )
        .context("the sandbox has ended")?;
        let mut code = String::new();
        ensure!(self.exit_codes.borrow_mut().read_line(&mut code)? > 0, "the sandbox has ended");
        let code = code.trim();
        ensure!(code == "0", "`{command}` exited with {code}: {}", self.read("/tmp/.err")?.trim());
        self.read("/tmp/.out")
    }

    pub fn script(&self, script: &str) -> Result<String> {
        self.run(&["bash", "-ec", script])
    }

    pub fn read(&self, path: &str) -> Result<String> {
        let bytes = fs::read(self.outside(path)).with_context(|| format!("cannot read {path}"))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Where a path under the sandbox's home or `/tmp` really is.
    pub fn outside(&self, path: &str) -> PathBuf {
        match path.strip_prefix("/home/dev/") {
            Some(in_home) => self.root.path().join("home").join(in_home),
            None => self.root.path().join(path.trim_start_matches('/')),
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // `wait` closes the shell's input first.
        let _ = self.shell.get_mut().wait();
        // The kernel is still killing what ran inside, which may write a last file.
        let _ = wait::until(VENDOR_TIMEOUT, || Ok(fs::remove_dir_all(self.root.path())?));
    }
}

/// Links the built programs into `folder`, so that a rebuild does not swap them under a running test.
fn snapshot_programs(folder: &Path) -> Result<()> {
    fs::create_dir(folder)?;
    for name in ["paddock", "paddock-lab"] {
        let built = Path::new(env!("CARGO_BIN_EXE_paddock-lab")).with_file_name(name);
        fs::hard_link(&built, folder.join(name))
            .or_else(|_| fs::copy(&built, folder.join(name)).map(drop))
            .with_context(|| format!("cannot use {}: run scripts/test-real, which builds it", built.display()))?;
    }
    Ok(())
}

pub fn parse_json_lines<T: DeserializeOwned>(text: &str) -> Result<Vec<T>> {
    text.lines()
        .map(|line| serde_json::from_str(line).with_context(|| format!("cannot parse {line}")))
        .collect()
}
