//! Processes, on systems without `/proc`.

use std::path::PathBuf;

use paddock_engines::{Env, Time};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::{Listed, ProcessId};

pub(super) fn booted() -> Time {
    Time(System::boot_time().unwrap_or_default() as i64 * 1000)
}

pub(super) fn list() -> Vec<Listed> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    system.processes().values().filter_map(listed).collect()
}

pub(super) fn find(pid: u32) -> Option<Listed> {
    inspect(pid, ProcessRefreshKind::nothing(), listed)
}

pub(super) fn args(pid: u32) -> Option<Vec<String>> {
    inspect(pid, ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always), |process| {
        Some(process.cmd().iter().map(|arg| arg.to_string_lossy().into_owned()).collect())
    })
}

pub(super) fn executable(pid: u32) -> Option<PathBuf> {
    let wanted = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always);
    inspect(pid, wanted, |process| process.exe().map(PathBuf::from))
}

pub(super) fn surroundings(pid: u32) -> Option<(PathBuf, Env)> {
    let wanted = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always).with_environ(UpdateKind::Always);
    inspect(pid, wanted, |process| {
        let cwd = process.cwd()?.to_owned();
        let pairs = process.environ().iter().filter_map(|pair| pair.to_str()?.split_once('='));
        Some((cwd.clone(), Env::new(pairs.map(|(name, value)| (name.into(), value.into())), cwd)))
    })
}

/// The library cannot name them, so sessions are tied by the other evidence.
pub fn open_files(_pid: u32) -> Vec<PathBuf> {
    Vec::new()
}

fn inspect<T>(pid: u32, wanted: ProcessRefreshKind, read: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
    let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted.without_tasks());
    read(system.process(pid)?)
}

fn listed(process: &Process) -> Option<Listed> {
    (process.status() != ProcessStatus::Zombie).then(|| Listed {
        id: ProcessId { pid: process.pid().as_u32(), start: process.start_time() },
        parent: process.parent().map_or(0, Pid::as_u32),
        name: process.name().to_string_lossy().into_owned(),
        started: Time(process.start_time() as i64 * 1000),
        stopped: process.status() == ProcessStatus::Stop,
        // The library cannot tell. A job that reads its terminal from the background is soon stopped.
        background: false,
    })
}
