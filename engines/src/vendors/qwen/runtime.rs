//! `chats/<id>.runtime.json`, which names the process that opened a session.
//!
//! `sessions/<pid>.json` would be quicker to find, but holds a token.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Time;

#[derive(Deserialize)]
struct Runtime {
    pid: u32,
    session_id: String,
    /// In seconds.
    started_at: f64,
}

/// The files outlive their processes, whose ids are used again, so only those written since `started` count.
pub(super) fn session_of(projects: &Path, pid: u32, started: Time) -> Option<String> {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let is_new = |path: &PathBuf| {
        path.metadata().and_then(|facts| facts.modified()).is_ok_and(|at| Time::from(at) >= started)
    };
    entries(projects.to_owned())
        .map(|project| project.join("chats"))
        .filter(is_new)
        .flat_map(entries)
        .filter(|file| file.to_string_lossy().ends_with(".runtime.json") && is_new(file))
        .filter_map(|file| serde_json::from_slice::<Runtime>(&fs::read(file).ok()?).ok())
        .filter(|runtime| runtime.pid == pid)
        .max_by(|one, other| one.started_at.total_cmp(&other.started_at))
        .map(|runtime| runtime.session_id)
}
