//! Grok's folders, `sessions/<directory>/<id>/`, and what it keeps of a session outside its transcript.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use url::Url;

use crate::read::{Skip, folder_name};
use crate::{Home, Session, Time};

pub(super) const FOLDER: &str = "sessions";
pub(super) const TRANSCRIPT: &str = "updates.jsonl";

/// The transcript of the session `id`, whatever its directory.
pub(super) fn transcript(sessions: &Path, id: &str) -> Option<PathBuf> {
    let directories = fs::read_dir(sessions).ok()?.flatten();
    directories.map(|directory| directory.path().join(id).join(TRANSCRIPT)).find(|file| file.exists())
}

/// A session's directory is percent-encoded in its path, unless it is very long.
pub(super) fn directory(transcript: &Path) -> Option<String> {
    let encoded = folder_name(transcript.parent()?);
    let url = Url::parse(&format!("file:///{}", encoded.strip_prefix("%2F")?)).ok()?;
    Some(url.to_file_path().ok()?.to_string_lossy().into_owned())
}

/// `summary.json` is made at launch, long before there is a conversation.
pub(super) fn describe(_: &Path, bytes: &[u8]) -> Result<Option<(String, Time, Session)>, Skip> {
    #[derive(Deserialize)]
    struct Summary {
        info: Info,
        created_at: Time,
        generated_title: Option<String>,
        head_branch: Option<String>,
        session_kind: Option<String>,
        parent_session_id: Option<String>,
    }
    #[derive(Deserialize)]
    struct Info {
        id: String,
        cwd: Option<String>,
    }
    let summary: Summary = serde_json::from_slice(bytes)?;
    let session = Session {
        title: summary.generated_title.filter(|title| !title.is_empty()),
        branch: summary.head_branch,
        forked_from: summary.parent_session_id.filter(|_| summary.session_kind.as_deref() == Some("fork")),
        cwd: summary.info.cwd,
        ..Session::default()
    };
    Ok(session.title.is_some().then_some((summary.info.id, summary.created_at, session)))
}

/// The session that a process is in, by `active_sessions.json`.
pub(super) fn run_by(home: &Home, pid: u32, started: Time) -> Option<String> {
    #[derive(Deserialize)]
    struct Active {
        session_id: String,
        pid: u32,
        opened_at: Time,
    }
    let list = fs::read(home.config.join("active_sessions.json")).ok()?;
    let mut open: Vec<Active> = serde_json::from_slice(&list).ok()?;
    // `kill -9` leaves an entry behind, and its pid can be used again.
    open.retain(|active| active.pid == pid && active.opened_at >= started);
    // After `/fork` it has several, and the user can switch between them.
    open.sort_by_cached_key(|active| {
        let file = transcript(&home.data.join(FOLDER), &active.session_id);
        file.and_then(|file| file.metadata().ok()?.modified().ok())
            .map(Time::from)
            .max(Some(active.opened_at))
    });
    Some(open.pop()?.session_id)
}
