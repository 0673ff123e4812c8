//! Finding the processes that are agents.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod portable;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Context;
#[cfg(target_os = "linux")]
use linux as system;
use paddock_engines::{Engine, Env, Role, Time, engines};
#[cfg(not(target_os = "linux"))]
use portable as system;
use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};
pub use system::open_files;

/// One process, and no later one with its pid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    /// When it started, in the system's own unit.
    pub start: u64,
}

impl ProcessId {
    pub fn of(pid: u32) -> Option<ProcessId> {
        system::find(pid).map(|process| process.id)
    }

    pub fn own() -> anyhow::Result<ProcessId> {
        ProcessId::of(std::process::id()).context("cannot read the list of processes")
    }

    /// Does nothing if it has gone.
    pub fn signal(self, signal: Signal) {
        if let Some(pid) = self.raw().filter(|_| is_alive(self)) {
            let _ = rustix::process::kill_process(pid, signal);
        }
    }

    /// Its arguments. The last is empty if it has overwritten them with a title.
    pub fn args(self) -> Option<Vec<String>> {
        system::args(self.pid).filter(|_| is_alive(self))
    }

    pub fn env(self) -> Option<Env> {
        system::surroundings(self.pid).filter(|_| is_alive(self)).map(|(_, env)| env)
    }

    /// Whether what is typed at its terminal reaches it.
    pub fn has_keyboard(self) -> bool {
        system::find(self.pid)
            .is_some_and(|process| process.id == self && !process.stopped && !process.background)
    }

    fn raw(self) -> Option<Pid> {
        Pid::from_raw(self.pid.try_into().ok()?)
    }

    /// Its start time as Linux counts it.
    pub fn ticks(self) -> Option<u64> {
        cfg!(target_os = "linux").then_some(self.start)
    }

    /// The first process of its terminal, which for a tmux pane is the pane's own.
    pub fn session_leader(self) -> Option<u32> {
        rustix::process::getsid(Some(self.raw()?)).ok()?.as_raw_pid().try_into().ok()
    }
}

/// What a listing of all processes gives cheaply.
struct Listed {
    id: ProcessId,
    parent: u32,
    name: String,
    started: Time,
    stopped: bool,
    /// Another job has its terminal.
    background: bool,
}

/// When the machine started.
pub fn booted() -> Time {
    system::booted()
}

pub fn is_alive(id: ProcessId) -> bool {
    system::find(id.pid).is_some_and(|process| process.id == id)
}

/// Whether the user has suspended it.
pub fn is_stopped(id: ProcessId) -> bool {
    system::find(id.pid).is_some_and(|process| process.stopped)
}

/// A process of an engine.
#[derive(Clone)]
pub struct Process {
    pub id: ProcessId,
    pub engine: &'static dyn Engine,
    pub role: Role,
    pub args: Vec<String>,
    pub started: Time,
    /// Another agent started it, so the terminal that it inherited is not its own.
    pub nested: bool,
    /// Its parent, if that is the engine's own launcher, which can start it anew.
    pub launcher: Option<ProcessId>,
}

impl Process {
    pub fn surroundings(&self) -> Option<(PathBuf, Env)> {
        system::surroundings(self.id.pid)
    }

    /// The command line of the first process of its job, if that is another.
    pub fn launcher(&self) -> Option<Vec<String>> {
        let first: u32 = rustix::process::getpgid(Some(self.id.raw()?)).ok()?.as_raw_pid().try_into().ok()?;
        system::args(first).filter(|_| first != self.id.pid && !self.nested)
    }
}

#[derive(Default)]
pub struct Scanner {
    /// What each process was found to be, under the name that it then had.
    known: HashMap<(ProcessId, String), Option<Process>>,
}

impl Scanner {
    pub fn scan(&mut self) -> Vec<Process> {
        let listed = system::list();
        let mut earlier = std::mem::take(&mut self.known);
        for process in &listed {
            let key = (process.id, process.name.clone());
            if let Some(verdict) = earlier.remove(&key).or_else(|| recognise(process)) {
                self.known.insert(key, verdict);
            }
        }
        let found: HashMap<u32, &Process> =
            self.known.values().flatten().map(|process| (process.id.pid, process)).collect();
        let parents: HashMap<u32, u32> =
            listed.iter().map(|process| (process.id.pid, process.parent)).collect();
        let parent_of = |process: &Process| found.get(parents.get(&process.id.pid)?).copied();

        // Between `fork` and `exec`, an agent's child looks just like it.
        let is_copy =
            |process: &Process| parent_of(process).is_some_and(|parent| parent.args == process.args);
        let is_launcher = |process: &Process| {
            let launched = |child: &&Process| {
                parent_of(child).is_some_and(|parent| parent.id == process.id)
                    && (child.engine.name(), child.role) == (process.engine.name(), process.role)
                    && !is_copy(child)
            };
            process.engine.program().is_script(&process.args) && found.values().any(launched)
        };
        let real: Vec<&Process> =
            found.values().copied().filter(|process| !is_copy(process) && !is_launcher(process)).collect();
        let mut processes: Vec<Process> = (real.iter())
            .map(|&process| {
                let ancestors =
                    std::iter::successors(parents.get(&process.id.pid), |pid| parents.get(pid)).take(64);
                let nested = ancestors.into_iter().any(|pid| real.iter().any(|other| other.id.pid == *pid));
                Process { nested, ..process.clone() }
            })
            .collect();
        processes.sort_by_key(|process| (process.id.start, process.id.pid));
        processes
    }
}

/// What a process is. `None` if it must be looked at again: in the middle of `exec` it has no arguments,
/// and a new agent may have yet to make the home that tells it from a namesake.
fn recognise(process: &Listed) -> Option<Option<Process>> {
    let pid = process.id.pid;
    let args = system::args(pid)?;
    let mut claims =
        engines().iter().filter_map(|engine| Some((*engine, engine.program().role(&args)?))).peekable();
    if claims.peek().is_none() {
        // A script that is named after an engine keeps its name when it becomes the engine.
        return engines().iter().all(|engine| engine.program().name != process.name).then_some(None);
    }
    let ((_, env), executable) = (system::surroundings(pid)?, system::executable(pid));
    let (engine, role) = claims.find(|(engine, _)| engine.confirms(&args, executable.as_deref(), &env))?;
    let is_launcher = |parent: &u32| {
        engine.program().relaunches()
            && system::args(*parent).is_some_and(|args| engine.program().role(&args).is_some())
    };
    let launcher = Some(process.parent).filter(is_launcher).and_then(ProcessId::of);
    Some(Some(Process {
        id: process.id,
        engine,
        role,
        args,
        started: process.started,
        nested: false,
        launcher,
    }))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_portable_listing_agrees_with_proc() {
        let folder = tempfile::tempdir().unwrap();
        let mut child = std::process::Command::new("cat");
        child.env("MARK", "a=b").current_dir(&folder).stdin(std::process::Stdio::piped());
        let mut child = child.spawn().unwrap();
        let pid = child.id();
        let find = |listed: Vec<Listed>| listed.into_iter().find(|process| process.id.pid == pid).unwrap();
        let (ours, theirs) = (find(linux::list()), find(portable::list()));
        assert_eq!((ours.parent, &ours.name), (theirs.parent, &theirs.name));
        assert!((ours.started.0 - theirs.started.0).abs() < 3000);
        assert!((linux::booted().0 - portable::booted().0).abs() < 3000);
        assert_eq!(linux::args(pid), portable::args(pid));
        assert_eq!(linux::executable(pid).unwrap(), portable::executable(pid).unwrap());
        for (cwd, env) in [linux::surroundings(pid).unwrap(), portable::surroundings(pid).unwrap()] {
            assert_eq!((cwd, env.get("MARK")), (folder.path().canonicalize().unwrap(), Some("a=b".as_ref())));
        }
        assert!(
            is_alive(ours.id)
                && !is_stopped(ours.id)
                && portable::find(pid).is_some_and(|found| found.id == theirs.id)
        );
        assert!(!is_alive(ProcessId { start: ours.id.start + 1, ..ours.id }));
        assert!(!linux::open_files(pid).is_empty() && portable::open_files(pid).is_empty());
        drop(child.stdin.take());
        child.wait().unwrap();
        assert!(!is_alive(ours.id) && portable::find(pid).is_none());
    }
}
