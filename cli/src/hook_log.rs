//! The hook log: one file a day, to which every hook appends one line.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use paddock_engines::{HookLine, Tail, Time};
use serde::{Deserialize, Serialize};

use crate::folders::{create_private_folder, open_private};

/// How long a day's file is kept when nothing reads it.
const UNREAD_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);
/// A hook that began before midnight may write after it.
const LATE_WRITES: Duration = Duration::from_secs(3600);

pub fn folder(state: &Path) -> PathBuf {
    state.join("hooks")
}

/// Logs `line` in one write, which the system keeps whole among others.
pub fn append(state: &Path, line: &HookLine) -> io::Result<()> {
    let folder = folder(state);
    let path = folder.join(file_name(line.at));
    if !path.exists() {
        create_private_folder(&folder)?;
        let expired = file_name(line.at.minus(UNREAD_LIFE));
        for name in days(&folder).into_iter().filter(|name| *name < expired) {
            let _ = std::fs::remove_file(folder.join(name));
        }
    }
    let mut bytes = serde_json::to_vec(line)?;
    bytes.push(b'\n');
    open_private(&path)?.write_all(&bytes)
}

/// How far each day's file has been read.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    days: BTreeMap<String, Tail>,
    /// Lines that could not be used.
    pub skipped: u64,
}

impl Cursor {
    /// The lines logged since the last call.
    pub fn read(&mut self, state: &Path) -> Vec<HookLine> {
        let folder = folder(state);
        let days = days(&folder);
        self.days.retain(|name, _| days.contains(name));
        let mut lines = Vec::new();
        for name in days {
            let path = folder.join(&name);
            let is_new = !self.days.contains_key(&name);
            let read =
                self.days.entry(name).or_default().follow(&path, |line| {
                    match serde_json::from_slice::<HookLine>(line) {
                        Ok(line) if line.v == HookLine::VERSION => lines.push(line),
                        _ => self.skipped += 1,
                    }
                });
            self.skipped += u64::from(is_new && read.is_err());
        }
        lines
    }

    /// Deletes the past days that have been read. Call it only once their lines have had their effect.
    pub fn prune(&self, state: &Path, now: Time) {
        for (name, _) in self.days.range(..file_name(now.minus(LATE_WRITES))) {
            let _ = std::fs::remove_file(folder(state).join(name));
        }
    }
}

fn file_name(at: Time) -> String {
    at.timestamp().strftime("%Y-%m-%d.jsonl").to_string()
}

fn days(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| name.ends_with(".jsonl"));
    names.sort();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_day(day: i64) -> HookLine {
        HookLine { v: HookLine::VERSION, at: Time(day * 86_400_000 + 7_200_000), ..HookLine::default() }
    }

    #[test]
    fn each_line_is_read_once_and_past_days_go_only_when_read() {
        let state = tempfile::tempdir().unwrap();
        let mut cursor = Cursor::default();
        append(state.path(), &on_day(1)).unwrap();
        append(state.path(), &on_day(2)).unwrap();
        cursor.prune(state.path(), on_day(2).at);
        assert_eq!(cursor.read(state.path()), [on_day(1), on_day(2)]);
        cursor.prune(state.path(), on_day(2).at);
        assert_eq!(days(&folder(state.path())), ["1970-01-03.jsonl"]);
        assert_eq!(cursor.read(state.path()), []);
    }

    #[test]
    fn a_new_day_deletes_those_over_thirty_days_old() {
        let state = tempfile::tempdir().unwrap();
        [1, 20, 40].into_iter().for_each(|day| append(state.path(), &on_day(day)).unwrap());
        assert_eq!(Cursor::default().read(state.path()), [on_day(20), on_day(40)]);
    }
}
