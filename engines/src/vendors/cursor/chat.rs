//! A chat's folder, which alone records its directory, title and parent.

use std::path::Path;

use serde::Deserialize;

use crate::read::{Skip, folder_name, sqlite};
use crate::{Session, Time};

pub(super) const META: &str = "meta.json";
pub(super) const STORE: &str = "store.db";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    created_at_ms: Time,
    title: Option<String>,
    cwd: Option<String>,
    has_conversation: Option<bool>,
    is_subagent: Option<bool>,
}

pub(super) fn describe(path: &Path, bytes: &[u8]) -> Result<Option<(String, Time, Session)>, Skip> {
    let meta: Meta = serde_json::from_slice(bytes)?;
    if meta.has_conversation == Some(false) {
        return Ok(None);
    }
    let session = Session {
        cwd: meta.cwd.or_else(|| neighbours_cwd(path)),
        title: meta.title.filter(|title| title != "New Agent"),
        parent: (meta.is_subagent == Some(true)).then(|| parent(&path.with_file_name(STORE))).flatten(),
        ..Session::default()
    };
    Ok(Some((folder_name(path), meta.created_at_ms, session)))
}

/// The chats of one directory are filed together, under its hash.
fn neighbours_cwd(path: &Path) -> Option<String> {
    path.ancestors().nth(2)?.read_dir().ok()?.flatten().find_map(|chat| {
        serde_json::from_slice::<Meta>(&std::fs::read(chat.path().join(META)).ok()?).ok()?.cwd
    })
}

fn parent(store: &Path) -> Option<String> {
    let (db, _) = sqlite::open(store).ok()?;
    let sql =
        "SELECT CAST(unhex(value) AS TEXT) ->> '$.subagentInfo.parentAgentId' FROM meta WHERE key = '0'";
    db.query_row(sql, [], |row| row.get(0)).ok()
}
