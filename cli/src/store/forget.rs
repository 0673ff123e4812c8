//! Removing sessions, so that nothing of them is left in the files.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use paddock_engines::{Body, Event};
use rusqlite::Connection;

use super::events::{decode, session_events};
use super::{History, StateStore, StoredSession};

impl History {
    /// Removes `sessions`. If one's transcript changes it is read again whole, unless it is removed `for_good`.
    pub fn remove(&self, sessions: &[StoredSession], for_good: bool) -> Result<()> {
        if sessions.is_empty() {
            return Ok(());
        }
        let is_ours = |session: &&StoredSession| {
            paddock_engines::engine(&session.engine).is_some_and(|engine| engine.transcripts().are_ours())
        };
        for session in sessions.iter().filter(is_ours) {
            self.transcripts(session)?.iter().try_for_each(std::fs::remove_file)?;
        }
        let mut state = StateStore::open(&self.folders)?;
        state.forget(sessions, for_good)?;
        self.locked(|db| {
            let mut agents = HashSet::new();
            for session in sessions {
                agents.extend(session_events(db, session.row, "TRUE")?.into_iter().filter_map(agent_of));
                for table in ["chunks", "turns", "waits", "requests", "summaries"] {
                    db.prepare_cached(&format!("DELETE FROM {table} WHERE session = ?"))?
                        .execute([session.row])?;
                }
                // A parser's position can hold text. The stamp stays, so that the file is not read again.
                db.prepare_cached("UPDATE sources SET session = NULL, position = '' WHERE session = ?")?
                    .execute([session.row])?;
                db.prepare_cached("DELETE FROM sessions WHERE id = ?")?.execute([session.row])?;
            }
            // An agent is named after its prompt before it has a session.
            let mut query = db.prepare("SELECT seq, events FROM chunks WHERE session IS NULL")?;
            let chunks = query.query_and_then([], |row| Ok((row.get(0)?, decode(row, 1)?)))?;
            for (seq, events) in chunks.collect::<Result<Vec<(i64, Vec<Event>)>>>()? {
                if events.into_iter().filter_map(agent_of).any(|agent| agents.contains(&agent)) {
                    db.execute("DELETE FROM chunks WHERE seq = ?", [seq])?;
                }
            }
            copy_forgotten(db, &state)
        })?;
        let _lock = self.folders.lock("history.lock")?;
        scrub(&self.db)
    }
}

pub(super) fn copy_forgotten(history: &Connection, state: &StateStore) -> Result<()> {
    for (engine, session) in state.forgotten()? {
        history
            .prepare_cached("INSERT OR IGNORE INTO forgotten VALUES (?, ?)")?
            .execute([engine, session])?;
    }
    Ok(())
}

/// Deleted text stays in free pages and in the write-ahead log until both are written anew.
pub(super) fn scrub(db: &Connection) -> Result<()> {
    db.execute_batch("VACUUM")?;
    let is_busy: bool = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    ensure!(
        !is_busy,
        "another command is reading the store, so removed text is still in its write-ahead log"
    );
    Ok(())
}

fn agent_of(event: Event) -> Option<String> {
    match event.body {
        Body::State(change) => Some(change.agent),
        _ => None,
    }
}
