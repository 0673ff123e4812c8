//! Giving a pane its program without tmux seeing it.
//!
//! tmux logs its commands, limits their length and keeps their variables. So a pane starts `paddock enter`,
//! which is sent the program, its arguments and its whole environment over a private socket, and becomes it.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Deadline;
use crate::observe::process::{ProcessId, is_alive};

/// They describe the terminal, so the pane's are right and the caller's are not.
const PANES_OWN: [&str; 7] =
    ["TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "LINES", "COLUMNS"];
const PATIENCE: Duration = Duration::from_secs(20);

/// It can hold a key, so it cannot be printed.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub program: OsString,
    /// With the program's name first.
    pub args: Vec<String>,
    pub env: Vec<(OsString, OsString)>,
    pub cwd: OsString,
}

pub struct Handover {
    listener: UnixListener,
    socket: PathBuf,
    _folder: TempDir,
}

impl Handover {
    pub fn open() -> Result<Handover> {
        // `TMPDIR` can be longer than a socket's address.
        let private = std::fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("paddock-").permissions(private).tempdir_in("/tmp")?;
        let socket = folder.path().join("job");
        let listener = UnixListener::bind(&socket)?;
        listener.set_nonblocking(true)?;
        Ok(Handover { listener, socket, _folder: folder })
    }

    /// What the pane is to run. As several words, it needs no shell.
    pub fn command(&self) -> Result<[String; 3]> {
        let text = |path: &Path| path.to_str().map(str::to_owned).context("Paddock's own path is not text");
        Ok([text(&crate::child::own_program()?)?, "enter".to_owned(), text(&self.socket)?])
    }

    /// Returns once `receiver` has become the job's program.
    pub fn give(self, job: &Job, receiver: ProcessId) -> Result<()> {
        let accepted = Deadline::after(PATIENCE).poll(|| match self.listener.accept() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock && is_alive(receiver) => Ok(None),
            accepted => Ok(Some(accepted.context("the pane closed at once")?.0)),
        })?;
        let mut stream = accepted.context("the pane did not start")?;
        stream.set_nonblocking(false)?;
        stream.write_all(&rmp_serde::to_vec(job)?)?;
        stream.shutdown(Shutdown::Write)?;
        // A successful `exec` closes the other end with nothing said.
        let failure = io::read_to_string(stream)?;
        ensure!(failure.is_empty(), failure);
        Ok(())
    }
}

/// The pane's side. It returns only on failure.
pub fn enter(socket: &Path) -> Result<()> {
    let mut stream =
        UnixStream::connect(socket).context("this pane was started by Paddock: use `paddock restart`")?;
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    let Job { program, args, env, cwd } = rmp_serde::from_slice(&bytes)?;
    let is_panes_own = |(name, _): &(OsString, OsString)| PANES_OWN.iter().any(|own| name == own);
    let mut command = Command::new(&program);
    command.arg0(&args[0]).args(&args[1..]).current_dir(&cwd).env_clear();
    command.envs(env.into_iter().filter(|variable| !is_panes_own(variable)));
    let error = command.envs(std::env::vars_os().filter(is_panes_own)).env("PWD", &cwd).exec();
    let failure = format!("cannot run {}: {error}", program.display());
    stream.write_all(failure.as_bytes())?;
    bail!(failure)
}
