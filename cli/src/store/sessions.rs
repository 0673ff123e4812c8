//! Sessions, each with a summary of its events.

use anyhow::{Result, bail};
use paddock_engines::{Body, Event, Key, Session, Time, one_line};
use rusqlite::{OptionalExtension, Params, Row, params};
use serde::{Deserialize, Serialize};

use super::History;

const PROMPT_LENGTH: usize = 200;
/// It ends a circle of parents.
const DEEPEST: usize = 32;
const COLUMNS: &str = "SELECT id, engine, vendor_id, summary FROM sessions";
/// The sessions `?1` and all below it, as the table `family`.
pub(super) const FAMILY: &str = "WITH RECURSIVE family (id, engine, vendor_id) AS (
    SELECT id, engine, vendor_id FROM sessions WHERE id = ?1
    UNION SELECT s.id, s.engine, s.vendor_id FROM family f JOIN sessions s ON s.parent = f.vendor_id AND s.engine = f.engine)";

#[derive(Clone, Debug)]
pub struct StoredSession {
    pub(super) row: i64,
    pub engine: String,
    pub id: String,
    pub summary: Summary,
}

#[cfg(test)]
impl StoredSession {
    pub fn unsaved(id: &str, summary: Summary) -> StoredSession {
        StoredSession { row: 0, engine: String::new(), id: id.to_owned(), summary }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub info: Session,
    pub started_at: Option<Time>,
    pub updated_at: Time,
    pub turns: u32,
    pub first_prompt: Option<Prompted>,
    pub last_prompt: Option<Prompted>,
    /// The latest turn, if it has not ended. Not kept for a sub-agent, whose end can be read before its prompt.
    pub open_turn: Option<Key>,
    /// The question that the user has yet to answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asking: Option<Key>,
}

/// The start of a prompt that opened a turn.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prompted {
    pub at: Time,
    pub text: String,
}

impl Prompted {
    pub fn new(at: Time, prompt: &str) -> Prompted {
        Prompted { at, text: one_line(prompt, PROMPT_LENGTH) }
    }
}

impl Summary {
    /// The session's title, or else its first prompt.
    pub fn title(&self) -> Option<&str> {
        self.info.title.as_deref().or(self.first_prompt.as_ref().map(|prompt| &*prompt.text))
    }

    pub fn prompted_at(&self) -> Option<Time> {
        self.last_prompt.as_ref().map(|prompt| prompt.at)
    }

    /// Takes in all but the count of turns, which needs their keys.
    pub(super) fn add(&mut self, event: &Event) {
        match &event.body {
            Body::State(_) => return,
            Body::Session(info) => self.info.update(info),
            Body::Prompt(prompt) if event.opens_turn() => {
                let prompted = Prompted::new(event.at, &prompt.text);
                if self.first_prompt.as_ref().is_none_or(|first| event.at < first.at) {
                    self.first_prompt = Some(prompted.clone());
                }
                if Some(event.at) >= self.prompted_at() {
                    (self.last_prompt, self.open_turn) =
                        (Some(prompted), event.turn.filter(|_| self.info.parent.is_none()));
                }
            }
            Body::TurnEnd(_) if event.turn == self.open_turn => self.open_turn = None,
            _ => {}
        }
        self.started_at = Some(self.started_at.map_or(event.at, |at| at.min(event.at)));
        self.updated_at = self.updated_at.max(event.at);
    }

    /// A list of titles can name sessions of which nothing else is left.
    fn exists(&self) -> bool {
        self.info.cwd.is_some() || self.turns > 0
    }
}

impl History {
    /// The sessions that have changed since `since`, newest first.
    pub fn sessions(&self, since: Time) -> Result<Vec<StoredSession>> {
        self.select_sessions("WHERE updated_at >= ? ORDER BY updated_at DESC, vendor_id", [since.0])
    }

    /// The sessions that last changed before `time`.
    pub fn sessions_before(&self, time: Time) -> Result<Vec<StoredSession>> {
        self.select_sessions("WHERE updated_at < ?", [time.0])
    }

    pub(super) fn session_at(&self, row: i64) -> Result<Option<StoredSession>> {
        Ok(self.select_sessions("WHERE id = ?", [row])?.pop())
    }

    /// The session itself or, for a sub-agent, its furthest ancestor.
    pub fn top_of(&self, session: &StoredSession) -> Result<StoredSession> {
        let mut top = session.clone();
        for _ in 0..DEEPEST {
            match top
                .summary
                .info
                .parent
                .as_ref()
                .map(|parent| self.session(&top.engine, parent))
                .transpose()?
            {
                Some(Some(parent)) => top = parent,
                _ => break,
            }
        }
        Ok(top)
    }

    /// What a model wrote about the session when it stood at `point`.
    pub fn summary(&self, session: &StoredSession, point: Key) -> Result<Option<String>> {
        let sql = "SELECT text FROM summaries WHERE session = ? AND key = ?";
        Ok(self.db.query_row(sql, [session.row, point.0 as i64], |row| row.get(0)).optional()?)
    }

    pub fn keep_summary(&self, session: &StoredSession, point: Key, text: &str) -> Result<()> {
        // It may have been forgotten while the model wrote.
        let sql =
            "INSERT OR REPLACE INTO summaries SELECT id, ?, ? FROM sessions WHERE id = ? AND vendor_id = ?";
        self.locked(|db| {
            Ok(db.execute(sql, params![point.0 as i64, text, session.row, session.id]).map(drop)?)
        })
    }

    /// Every session's id, sorted.
    pub fn session_ids(&self) -> Result<Vec<String>> {
        let mut query = self.db.prepare("SELECT vendor_id FROM sessions ORDER BY vendor_id")?;
        Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn session(&self, engine: &str, id: &str) -> Result<Option<StoredSession>> {
        Ok(self.select_sessions("WHERE vendor_id = ? AND engine = ?", [id, engine])?.pop())
    }

    /// The sub-agents of a session, at any depth, oldest first.
    pub fn subagents(&self, session: &StoredSession) -> Result<Vec<StoredSession>> {
        let below = format!("WHERE id != ?1 AND id IN ({FAMILY} SELECT id FROM family)");
        let mut sessions = self.select_sessions(&below, [session.row])?;
        sessions.sort_by_key(|session| session.summary.started_at);
        Ok(sessions)
    }

    /// A session, and then its sub-agents.
    pub fn family(&self, session: &StoredSession) -> Result<Vec<StoredSession>> {
        Ok([session.clone()].into_iter().chain(self.subagents(session)?).collect())
    }

    /// The one session whose id is, or starts with, `prefix`.
    pub fn find_session(&self, prefix: &str) -> Result<Option<StoredSession>> {
        let mut found = self.select_sessions(
            "WHERE vendor_id >= ?1 AND vendor_id < ?1 || x'ff' ORDER BY vendor_id",
            params![prefix],
        )?;
        if found.iter().any(|session| session.id == prefix) {
            found.retain(|session| session.id == prefix);
        }
        if let [first, second, ..] = &found[..] {
            bail!(
                "{} sessions start with \"{prefix}\", such as {} and {}: give more of the id",
                found.len(),
                first.id,
                second.id
            );
        }
        Ok(found.pop())
    }

    fn select_sessions(&self, clause: &str, values: impl Params) -> Result<Vec<StoredSession>> {
        let read = |row: &Row| -> Result<StoredSession> {
            let summary = serde_json::from_str(row.get_ref(3)?.as_str()?)?;
            Ok(StoredSession { row: row.get(0)?, engine: row.get(1)?, id: row.get(2)?, summary })
        };
        let mut query = self.db.prepare_cached(&format!("{COLUMNS} {clause}"))?;
        let mut sessions = query.query_and_then(values, read)?.collect::<Result<Vec<_>>>()?;
        sessions.retain(|session| session.summary.exists());
        Ok(sessions)
    }
}
