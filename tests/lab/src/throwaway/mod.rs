//! A throwaway home with its own tmux server, in which Paddock and stand-ins run with none of the
//! caller's environment.

mod agent;

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::stand_in::ENGINES;
pub use agent::Agent;

/// Far longer than anything should take, so that a loaded machine does not fail a test.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(40);

const USER_SERVER: &str = "tmux.sock";
/// A second tmux server plays a plain terminal, for agents that run outside tmux.
const TERMINAL_SERVER: &str = "terminal.sock";

/// Dropping it stops its agents, tmux servers and Paddock daemon, and deletes its files.
pub struct Throwaway {
    root: PathBuf,
    _folder: TempDir,
}

impl Throwaway {
    /// `lab` is the lab's binary. `paddock` is looked for beside it.
    pub fn new(lab: &Path) -> Result<Self> {
        // Not TMPDIR, which on macOS is too long to hold a socket.
        let folder = TempDir::with_prefix_in("paddock-", "/tmp")?;
        let root = folder.path().canonicalize()?;
        for name in ["bin", "home", "tmp"] {
            fs::create_dir(root.join(name))?;
        }
        let bin = root.join("bin");
        for engine in ENGINES {
            // macOS names a process after a symlink's target, so a hard link comes first.
            let link = bin.join(engine.name);
            fs::hard_link(lab, &link).or_else(|_| symlink(lab, &link))?;
        }
        symlink(lab.with_file_name("paddock"), bin.join("paddock"))?;
        symlink(which::which("tmux").context("tmux is not installed")?, bin.join("tmux"))?;
        // Ask node where it is: a version manager's shim would not work in another home.
        if let Ok(node) = output_of(Command::new("node").args(["--print", "process.execPath"])) {
            symlink(node.trim(), bin.join("node"))?;
        }
        Ok(Self { root, _folder: folder })
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// A path for the caller's own use, outside the home.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.root.join("tmp").join(name)
    }

    pub fn has_node(&self) -> bool {
        self.root.join("bin/node").exists()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", self.home())
            .env("PATH", format!("{}/bin:/usr/bin:/bin:/usr/sbin", self.root.display()))
            .env("TMPDIR", self.root.join("tmp"))
            // Even a bare `tmux` then misses the user's own server.
            .env("TMUX_TMPDIR", self.root.join("tmp"))
            .envs([("SHELL", "/bin/sh"), ("TERM", "xterm-256color"), ("LANG", "C.UTF-8")])
            .current_dir(self.home())
            .stdin(Stdio::null())
            // Out of reach of Ctrl-C, which would cut the clean-up short.
            .process_group(0);
        command
    }

    /// What `paddock ARGUMENTS` prints. Fails if it does.
    pub fn paddock(&self, arguments: &[&str]) -> Result<String> {
        let paddock = self.root.join("bin/paddock");
        ensure!(paddock.exists(), "paddock is not built: run `cargo build --workspace`");
        output_of(self.command(paddock).args(arguments))
    }

    pub fn paddock_json<T: DeserializeOwned>(&self, arguments: &[&str]) -> Result<T> {
        let output = self.paddock(&[arguments, &["--json"]].concat())?;
        serde_json::from_str(&output).with_context(|| format!("paddock {arguments:?} printed {output:?}"))
    }

    /// Runs `command`, which must come down to a stand-in, in a new pane in the folder `~/PROJECT`.
    /// Returns once the stand-in is ready.
    pub fn start(&self, project: &str, command: &[&str]) -> Result<Agent<'_>> {
        Agent::start(self, USER_SERVER, project, command)
    }

    /// The same in a terminal that, for all that the agent can tell, is not tmux.
    pub fn start_outside_tmux(&self, project: &str, command: &[&str]) -> Result<Agent<'_>> {
        let command = [&["env", "-u", "TMUX", "-u", "TMUX_PANE"], command].concat();
        Agent::start(self, TERMINAL_SERVER, project, &command)
    }

    fn tmux(&self, server: &str, arguments: &[&str]) -> Result<String> {
        let mut tmux = self.command("tmux");
        output_of(tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.root.join(server)).args(arguments))
    }
}

impl Drop for Throwaway {
    fn drop(&mut self) {
        // Each of these fails if it was never started.
        for server in [USER_SERVER, TERMINAL_SERVER] {
            let _ = self.tmux(server, &["kill-server"]);
        }
        let _ = self.command("tmux").arg("kill-server").output();
        let _ = self.paddock(&["daemon", "stop"]);
    }
}

/// Repeats `attempt` until it succeeds. When patience runs out, returns its last error.
pub fn eventually<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Err(_) if Instant::now() < deadline => thread::sleep(POLL),
            outcome => return outcome.with_context(|| format!("still so after {PATIENCE:?}")),
        }
    }
}

fn output_of(command: &mut Command) -> Result<String> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
    let output = command.output().with_context(|| format!("cannot run `{line}`"))?;
    ensure!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8(output.stdout)?)
}
