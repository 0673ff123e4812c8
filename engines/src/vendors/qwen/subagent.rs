//! `agent-<id>.meta.json`, the only record of how a sub-agent ended.

use std::path::Path;

use serde::Deserialize;

use crate::read::{Skip, description};
use crate::thread::{Thread, turn_end};
use crate::{Event, Key, Outcome, Reader, Session, Time};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    agent_id: String,
    parent_session_id: String,
    description: Option<String>,
    created_at: Time,
    last_updated_at: Option<Time>,
    status: Option<String>,
}

/// All that a sub-agent does is one turn, whose key both of its files can tell.
pub(super) fn turn(thread: &Thread) -> Key {
    thread.key("task")
}

pub(super) fn reader(path: &Path) -> Box<dyn Reader> {
    description::reader_with_end(super::NAME, path, describe, end)
}

fn describe(_: &Path, bytes: &[u8]) -> Result<Option<(String, Time, Session)>, Skip> {
    let meta: Meta = serde_json::from_slice(bytes)?;
    let session =
        Session { title: meta.description, parent: Some(meta.parent_session_id), ..Session::default() };
    Ok(Some((meta.agent_id, meta.created_at, session)))
}

fn end(bytes: &[u8]) -> Option<Event> {
    let meta: Meta = serde_json::from_slice(bytes).ok()?;
    let outcome = match &*meta.status? {
        "running" => return None,
        "completed" => Outcome::Completed,
        "failed" => Outcome::Failed,
        _ => Outcome::Interrupted,
    };
    Some(turn_end(turn(&Thread::new(super::NAME, &meta.agent_id)), meta.last_updated_at?, outcome))
}
