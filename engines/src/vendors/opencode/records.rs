//! The rows of OpenCode's database. It also holds credentials, so only these tables are ever queried.

use rusqlite::{Connection, OptionalExtension, Result, Row, params};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::{self, Text};
use crate::limit::{self, Marks};
use crate::{Key, Source, Time};

/// The messages read at once, which bounds memory.
pub(super) const PAGE: usize = 256;

pub(super) struct SessionRow {
    pub parent: Option<String>,
    pub directory: String,
    pub title: String,
    pub created: Time,
}

/// A message's place in its session. Rowids are reused after `/undo`, so they are no cursor.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Place {
    pub created: Time,
    pub id: String,
}

pub(super) struct PartRow {
    pub id: String,
    pub data: Vec<u8>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub role: &'a str,
    #[serde(rename = "parentID")]
    pub parent: Option<&'a str>,
    #[serde(rename = "modelID")]
    pub model: Option<Text<'a>>,
    pub mode: Option<Text<'a>>,
    #[serde(default)]
    pub time: Times,
    pub tokens: Option<Counts>,
    pub finish: Option<&'a str>,
    pub error: Option<Error<'a>>,
}

#[derive(Default, Deserialize)]
pub(super) struct Times {
    #[serde(alias = "completed")]
    pub end: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Counts {
    pub input: u32,
    pub output: u32,
    pub reasoning: u32,
    pub cache: Cache,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Cache {
    pub read: u32,
    pub write: u32,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Error<'a> {
    pub name: &'a str,
    pub data: Option<ErrorData<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct ErrorData<'a> {
    pub message: Option<Text<'a>>,
    status_code: Option<u32>,
    response_headers: Option<&'a RawValue>,
    response_body: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Headers<'a> {
    #[serde(rename = "retry-after")]
    retry_after: &'a str,
}

impl ErrorData<'_> {
    /// What the provider's response, which came `at` that time, says of a limit.
    pub fn marks(&self, at: Time) -> Marks {
        let headers = json::parse::<Headers>(self.response_headers);
        let resets_at = headers.and_then(|headers| limit::retry_after(headers.retry_after, at));
        Marks {
            limit: self.status_code == Some(429),
            resets_at: resets_at.or_else(|| limit::reset_in(&json::text_of(self.response_body), at)),
        }
    }
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Part<'a> {
    pub r#type: &'a str,
    #[serde(alias = "prompt")]
    pub text: Option<Text<'a>>,
    pub synthetic: Option<bool>,
    pub ignored: Option<bool>,
    pub auto: Option<bool>,
    #[serde(default)]
    pub time: Times,
    pub tool: Option<&'a str>,
    pub state: Option<ToolState<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct ToolState<'a> {
    pub status: &'a str,
    pub input: Option<&'a RawValue>,
    pub output: Option<&'a RawValue>,
    pub error: Option<Text<'a>>,
    pub metadata: Option<ToolMetadata>,
    #[serde(default)]
    pub time: Times,
}

#[derive(Deserialize)]
pub(super) struct ToolMetadata {
    /// A command that failed is still `completed`. One that was aborted has a null here.
    #[serde(default, rename = "exit", deserialize_with = "is_not_zero")]
    pub failed: bool,
}

fn is_not_zero<'de, D: serde::Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    Ok(<&RawValue>::deserialize(from)?.get() != "0")
}

pub(super) fn sessions(db: &Connection) -> Result<Vec<Source>> {
    // `session.time_updated` misses some writes. `event_sequence` counts them all, where it exists.
    let latest = "(SELECT m.id || m.time_updated || ifnull((SELECT max(time_updated) FROM part WHERE message_id = m.id), 0)
                   FROM message m WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1)";
    let counted = if db.table_exists(None, "event_sequence")? {
        "(SELECT seq FROM event_sequence WHERE aggregate_id = s.id)"
    } else {
        "NULL"
    };
    let mark = format!("time_updated || ' ' || coalesce({counted}, {latest}, '')");
    db.prepare(&format!("SELECT id, time_created, time_updated, {mark} FROM session s"))?
        .query_map([], |row| {
            // A broken row is counted when it is read, and must not hide the others.
            let [created, modified] = [1, 2].map(|column| Time(row.get(column).unwrap_or_default()));
            Ok(Source {
                part: row.get(0).unwrap_or_default(),
                stamp: Key::of(row.get::<_, String>(3).unwrap_or_default()).0,
                created,
                modified,
                size: 0,
            })
        })?
        .collect()
}

/// The inner error is a row whose columns are not of their types.
pub(super) fn session(db: &Connection, id: &str) -> Result<Option<Result<SessionRow>>> {
    let read = |row: &Row| {
        Ok(SessionRow {
            parent: row.get(0)?,
            directory: row.get(1)?,
            title: row.get(2)?,
            created: Time(row.get(3)?),
        })
    };
    db.prepare_cached("SELECT parent_id, directory, title, time_created FROM session WHERE id = ?")?
        .query_row([id], |row| Ok(read(row)))
        .optional()
}

pub(super) fn messages_after(
    db: &Connection,
    table: &str,
    session: &str,
    after: &Place,
) -> Result<Vec<(Place, Vec<u8>)>> {
    db.prepare_cached(&format!(
        "SELECT time_created, id, CAST(data AS BLOB) FROM {table}
         WHERE session_id = ?1 AND (time_created, id) > (?2, ?3) ORDER BY time_created, id LIMIT ?4"
    ))?
    .query_map(params![session, after.created.0, after.id, PAGE as i64], |row| {
        Ok((Place { created: Time(row.get(0)?), id: row.get(1)? }, row.get(2)?))
    })?
    .collect()
}

pub(super) fn messages_up_to(db: &Connection, table: &str, session: &str, last: &Place) -> Result<i64> {
    db.prepare_cached(&format!(
        "SELECT count(*) FROM {table} WHERE session_id = ?1 AND (time_created, id) <= (?2, ?3)"
    ))?
    .query_row(params![session, last.created.0, last.id], |row| row.get(0))
}

pub(super) fn parts(db: &Connection, message: &str) -> Result<Vec<PartRow>> {
    db.prepare_cached("SELECT id, CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id")?
        .query_map([message], |row| Ok(PartRow { id: row.get(0)?, data: row.get(1)? }))?
        .collect()
}
