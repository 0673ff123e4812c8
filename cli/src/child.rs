//! Running programs that may never answer, or that outlive this one.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal};

use crate::deadline::Deadline;

/// What `command` printed within `patience`, if anything, whatever its exit status.
pub fn output(command: &mut Command, patience: Duration) -> Option<String> {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut stdout = child.stdout.take()?;
    let (sender, printed) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = sender.send(stdout.read_to_end(&mut bytes).map(|_| bytes));
    });
    let bytes = printed.recv_timeout(patience);
    let _ = child.kill();
    let _ = child.wait();
    Some(String::from_utf8_lossy(&bytes.ok()?.ok()?).into_owned()).filter(|text| !text.is_empty())
}

/// What `command` prints for `input`. If it fails, the error has the end of what it said.
pub fn converse(command: &mut Command, input: &str, patience: Duration) -> Result<String> {
    let [mut stdin, mut stdout, mut stderr] =
        [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind())?;
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let Some(status) = Deadline::after(patience).poll(|| Ok(child.try_wait()?))? else {
        // A script in front of the program passes this signal on.
        rustix::process::kill_process(Pid::from_child(&child), Signal::TERM)?;
        bail!("it took over {} seconds", patience.as_secs())
    };
    let text = |file: &mut File| file.rewind().and_then(|()| std::io::read_to_string(file));
    let (printed, said) = (text(&mut stdout)?, text(&mut stderr)?);
    let last = printed.lines().chain(said.lines()).rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    ensure!(status.success(), "{status}: {}", paddock_engines::one_line(last, 200));
    Ok(printed)
}

/// This program's file. After an upgrade that is gone, and its successor has its name.
pub fn own_program() -> Result<PathBuf> {
    let running = std::env::current_exe()?;
    let replaced = running.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from);
    Ok(replaced.unwrap_or(running))
}

/// Starts `paddock ARGS` in the background, with `input` on its standard input.
/// What it says goes to `log`, or else to a pipe.
pub fn detach(args: &[&str], input: &str, log: Option<File>) -> Result<Child> {
    let mut command = Command::new(own_program()?);
    command
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(log.map_or(Stdio::piped(), Stdio::from));
    let mut child = command.spawn().context("cannot start paddock in the background")?;
    child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input.as_bytes()))?;
    Ok(child)
}
