//! `sessions/<pid>.json`, in which Claude reports each process's session and state.

use std::path::Path;

use serde::Deserialize;

use crate::{Report, Sighting, Time, WaitingFor};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    session_id: String,
    started_at: Option<Time>,
    proc_start: Option<String>,
    entrypoint: Option<String>,
    status: Option<String>,
    waiting_for: Option<String>,
}

pub(super) fn read(path: &Path, started: Time, ticks: Option<u64>) -> Option<Report> {
    let status: Status = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    // `kill -9` leaves the file behind, and its pid can be used again.
    let is_current = match (status.proc_start.and_then(|text| text.parse::<u64>().ok()), ticks) {
        (Some(reported), Some(ticks)) => reported == ticks,
        _ => status.started_at.is_some_and(|at| at >= started),
    };
    let sighting = match (status.status.as_deref(), status.waiting_for.as_deref()) {
        (Some("idle"), _) => Some(Sighting::Idle),
        (Some("busy"), _) => Some(Sighting::Working),
        (Some("waiting"), Some("permission prompt")) => Some(Sighting::Waiting(WaitingFor::Approval)),
        (Some("waiting"), Some("input needed")) => Some(Sighting::Waiting(WaitingFor::Question)),
        (Some("waiting"), _) => Some(Sighting::Dialog),
        _ => None,
    };
    let headless = status.entrypoint.is_some_and(|entrypoint| entrypoint.starts_with("sdk"));
    is_current.then_some(Report { session: status.session_id, sighting, headless })
}
