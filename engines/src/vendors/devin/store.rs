//! Devin's database, in which a session is a forest of messages and the conversation is one chain of them.

use std::collections::HashSet;

use rusqlite::{Connection, OptionalExtension, Result, params};
use serde::Deserialize;

use crate::{Key, Source, Time};

pub(super) struct SessionRow {
    pub directory: Option<String>,
    pub title: Option<String>,
    pub created: Time,
    /// The last node of the conversation.
    pub tip: Option<i64>,
}

/// Every time column is in seconds.
fn time(seconds: Option<f64>) -> Time {
    Time((seconds.unwrap_or_default() * 1000.0) as i64)
}

/// Hidden sessions are deleted ones, and those of Devin's own summariser.
pub(super) fn sessions(db: &Connection) -> Result<Vec<Source>> {
    let hidden = if db.column_exists(None, "sessions", "hidden")? { "hidden" } else { "0" };
    let mut query = db.prepare(&format!(
        "SELECT id, created_at, last_activity_at,
                json_array(title, main_chain_id, (SELECT max(node_id) FROM message_nodes WHERE session_id = s.id))
         FROM sessions s WHERE {hidden} IS NOT 1"
    ))?;
    let rows = query.query_map([], |row| {
        Ok(Source {
            part: row.get(0)?,
            stamp: Key::of(row.get_ref(3)?.as_bytes()?).0,
            created: time(row.get(1).ok()),
            // The end of that second, or a session could seem older than the agent that has just opened it.
            modified: Time(time(row.get(2).ok()).0.saturating_add(999)),
            size: 0,
        })
    })?;
    rows.collect()
}

pub(super) fn session(db: &Connection, id: &str) -> Result<Option<SessionRow>> {
    let sql = "SELECT working_directory, title, created_at, main_chain_id FROM sessions WHERE id = ?";
    let read = |row: &rusqlite::Row| {
        let (directory, title, tip) = (row.get(0).ok(), row.get(1).ok(), row.get(3).ok());
        Ok(SessionRow { directory, title, created: time(row.get(2).ok()), tip })
    };
    db.prepare_cached(sql)?.query_row([id], read).optional()
}

/// Part of a conversation, oldest node first.
#[derive(Default)]
pub(super) struct Chain {
    pub nodes: Vec<i64>,
    /// It follows one of the nodes that it was to stop at, with no compaction since.
    pub is_plain_sequel: bool,
}

/// The nodes that lead to `tip`, back to the start or to any of `known`. A summary leads to what it replaced.
pub(super) fn chain(
    db: &Connection,
    session: &str,
    tip: Option<i64>,
    known: &[Option<i64>],
) -> Result<Chain> {
    #[derive(Deserialize)]
    struct Links {
        summarized_from: i64,
    }
    let mut query = db.prepare_cached(
        "SELECT parent_node_id, metadata FROM message_nodes WHERE session_id = ? AND node_id = ?",
    )?;
    let (mut nodes, mut visited, mut next, mut has_jumped) = (Vec::new(), HashSet::new(), tip, false);
    while let Some(node) = next.filter(|node| !known.contains(&Some(*node)) && visited.insert(*node)) {
        let links = query
            .query_row(params![session, node], |row| Ok((row.get(0).ok(), row.get::<_, String>(1).ok())));
        let Some((parent, metadata)) = links.optional()? else { break };
        let replaced = metadata.and_then(|text| serde_json::from_str::<Links>(&text).ok());
        has_jumped |= replaced.is_some();
        next = replaced.map(|links| links.summarized_from).or(parent);
        nodes.push(node);
    }
    nodes.reverse();
    Ok(Chain { nodes, is_plain_sequel: next.is_some() && known.contains(&next) && !has_jumped })
}

/// The nodes of every chain that were stored after `last`.
pub(super) fn nodes_after(db: &Connection, session: &str, last: Option<i64>) -> Result<Vec<i64>> {
    let mut query = db.prepare_cached(
        "SELECT node_id FROM message_nodes WHERE session_id = ? AND node_id > ? ORDER BY node_id",
    )?;
    query.query_map(params![session, last.unwrap_or(i64::MIN)], |row| row.get(0))?.collect()
}

pub(super) struct Node {
    pub message: Vec<u8>,
    pub stored: Time,
    pub parent: Option<i64>,
}

pub(super) fn node(db: &Connection, session: &str, node: i64) -> Result<Node> {
    let sql = "SELECT chat_message, created_at, parent_node_id FROM message_nodes WHERE session_id = ? AND node_id = ?";
    db.prepare_cached(sql)?.query_row(params![session, node], |row| {
        let message = row.get_ref(0)?.as_bytes().unwrap_or_default().to_vec();
        Ok(Node { message, stored: time(row.get(1).ok()), parent: row.get(2).ok() })
    })
}

/// Whether any node up to `last` holds the message `id`.
pub(super) fn holds(db: &Connection, session: &str, last: i64, id: &str) -> Result<bool> {
    let sql =
        "SELECT 1 FROM message_nodes WHERE session_id = ?1 AND node_id <= ?2 AND instr(chat_message, ?3)
               AND json_valid(chat_message) AND chat_message ->> 'message_id' = ?3 ORDER BY node_id DESC";
    db.prepare_cached(sql)?.exists(params![session, last, id])
}
