//! Processes, from `/proc`. It gives what no portable library does: open files, and start times to 10 ms.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use paddock_engines::{Env, Time};

use super::{Listed, ProcessId};

pub(super) fn booted() -> Time {
    let uptime = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
    Time(Time::now().0 - uptime.tv_sec * 1000 - uptime.tv_nsec / 1_000_000)
}

pub(super) fn list() -> Vec<Listed> {
    let booted = booted();
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| stat(entry.file_name().to_str()?.parse().ok()?, booted)).collect()
}

/// Its `started` is left counted from the boot.
pub(super) fn find(pid: u32) -> Option<Listed> {
    stat(pid, Time::default())
}

pub(super) fn args(pid: u32) -> Option<Vec<String>> {
    let bytes = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let args = text.trim_end_matches('\0').split('\0').chain(text.ends_with("\0\0").then_some(""));
    (!text.is_empty()).then(|| args.map(str::to_owned).collect())
}

pub(super) fn executable(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/exe")).ok()
}

pub(super) fn surroundings(pid: u32) -> Option<(PathBuf, Env)> {
    let cwd = fs::read_link(format!("/proc/{pid}/cwd")).ok()?;
    let bytes = fs::read(format!("/proc/{pid}/environ")).ok()?;
    let variables = bytes.split(|&byte| byte == 0).filter_map(|pair| {
        let (name, value) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
        Some((OsStr::from_bytes(name).to_owned(), OsStr::from_bytes(&value[1..]).to_owned()))
    });
    Some((cwd.clone(), Env::new(variables, cwd)))
}

pub fn open_files(pid: u32) -> Vec<PathBuf> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    entries.filter_map(|entry| fs::read_link(entry.path()).ok()).collect()
}

/// `None` for a process that is dead, or a thread of the kernel.
fn stat(pid: u32, booted: Time) -> Option<Listed> {
    let bytes = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // The name can hold spaces and brackets.
    let (name, rest) = text.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<&str> = rest.split(' ').collect();
    let (state, parent, start, memory) = (fields.first()?, fields.get(1)?, fields.get(19)?, fields.get(20)?);
    let start: u64 = start.parse().ok()?;
    let started = Time(booted.0 + (start * 1000 / rustix::param::clock_ticks_per_second()) as i64);
    let process = Listed {
        id: ProcessId { pid, start },
        parent: parent.parse().ok()?,
        name: name.to_owned(),
        started,
        stopped: *state == "T",
        // Its process group, and the terminal's.
        background: fields.get(2) != fields.get(5),
    };
    (!matches!(*state, "Z" | "X") && *memory != "0").then_some(process)
}
