//! Reading events back.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Context, Result};
use paddock_engines::{Body, Conversation, Event, Key, Time, Tokens, Turn};
use rusqlite::{Row, params};
use serde::{Serialize, Serializer};

use super::sessions::FAMILY;
use super::{History, StoredSession};

/// An event as users see it.
pub struct StoredEvent<'a> {
    pub seq: u64,
    pub engine: &'a str,
    pub session: Option<&'a str>,
    pub backfill: bool,
    pub event: Event,
}

impl Serialize for StoredEvent<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Line<'a> {
            seq: u64,
            at: Time,
            engine: &'a str,
            session: Option<&'a str>,
            turn: Option<Key>,
            key: Key,
            r#type: &'a str,
            #[serde(flatten, serialize_with = "Body::serialize_fields")]
            body: &'a Body,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            backfill: bool,
        }
        let StoredEvent { seq, engine, session, backfill, event: Event { at, key, turn, ref body } } = *self;
        Line { seq, at, engine, session, turn, key, r#type: body.name(), body, backfill }.serialize(to)
    }
}

#[derive(Default)]
pub struct EventFilter<'a> {
    /// Only events with a greater `seq`.
    pub after: u64,
    /// Only those of this session and its sub-agents.
    pub family: Option<&'a StoredSession>,
    /// Only those at or after this time.
    pub since: Option<Time>,
}

impl History {
    /// The `seq` of the newest event.
    pub fn last_seq(&self) -> Result<u64> {
        Ok(self.db.prepare_cached("SELECT last FROM sequence")?.query_row([], |row| row.get::<_, i64>(0))?
            as u64)
    }

    /// Passes on the matching events in order, and returns the `seq` after which to ask for more.
    pub fn events(
        &self,
        filter: &EventFilter,
        mut each: impl FnMut(StoredEvent) -> Result<()>,
    ) -> Result<u64> {
        let last = self.last_seq()?;
        let (with, only) = match filter.family {
            Some(_) => (FAMILY, "c.session IN (SELECT id FROM family)"),
            None => ("", "?1 IS NULL"),
        };
        let mut query = self.db.prepare_cached(&format!(
            "{with} SELECT c.seq, c.engine, s.vendor_id, c.backfill, c.events
             FROM chunks c LEFT JOIN sessions s ON s.id = c.session
             WHERE {only} AND c.seq > ?2 AND c.seq <= ?3 AND c.latest >= ?4 ORDER BY c.seq"
        ))?;
        let since = filter.since.unwrap_or(Time(i64::MIN));
        let after = filter.after.min(last);
        let mut rows = query.query(params![
            filter.family.map(|session| session.row),
            after as i64,
            last as i64,
            since.0
        ])?;
        while let Some(row) = rows.next()? {
            let (engine, session) = (row.get_ref(1)?.as_str()?, row.get_ref(2)?.as_str_or_null()?);
            let events = decode(row, 4)?;
            let first = row.get::<_, i64>(0)? as u64 + 1 - events.len() as u64;
            let fresh = first + row.get::<_, i64>(3)? as u64;
            for (seq, event) in (first..).zip(events).filter(|(seq, event)| *seq > after && event.at >= since)
            {
                each(StoredEvent { seq, engine, session, backfill: seq < fresh, event })?;
            }
        }
        Ok(last.max(filter.after))
    }

    /// The session's own turns that began at `since` or later.
    pub fn turns_since(&self, session: &StoredSession, since: Time) -> Result<Vec<Turn>> {
        let mut turns =
            Conversation::fold(session_events(&self.db, session.row, &format!("latest >= {}", since.0))?)
                .turns;
        turns.retain(|turn| turn.started_at >= since);
        Ok(turns)
    }

    /// Passes on the stored runs of events whose raw bytes, in which text is plain UTF-8, pass `sieve`.
    /// The runs of a session come in order.
    pub fn sift(
        &self,
        since: Time,
        sieve: impl Fn(&[u8]) -> bool,
        mut each: impl FnMut(&StoredSession, Vec<Event>),
    ) -> Result<()> {
        let mut query = self
            .db
            .prepare("SELECT session, events FROM chunks WHERE +session > 0 AND latest >= ? ORDER BY seq")?;
        let (mut rows, mut sessions) = (query.query([since.0])?, HashMap::new());
        while let Some(row) = rows.next()? {
            if sieve(row.get_ref(1)?.as_blob()?) {
                let session = match sessions.entry(row.get(0)?) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        let session = self.session_at(*new.key())?;
                        new.insert(session)
                    }
                };
                if let Some(session) = session {
                    each(session, decode(row, 1)?);
                }
            }
        }
        Ok(())
    }

    /// A session's turns, its sub-agents, and all that they were billed for.
    /// A sub-agent's tokens count towards the turn in which it began.
    pub fn with_subagents(
        &self,
        session: &StoredSession,
    ) -> Result<(Vec<Turn>, Vec<StoredSession>, Option<Tokens>)> {
        let (events, mut total) = self.billed_events(session)?;
        let mut turns = Conversation::fold(events).turns;
        let subagents = self.subagents(session)?;
        for subagent in &subagents {
            let (events, tokens) = self.billed_events(subagent)?;
            let Some(tokens) = tokens else { continue };
            *total.get_or_insert_default() += tokens;
            let began =
                events.iter().find(|event| !matches!(event.body, Body::Session(_))).map(|event| event.at);
            if let Some(turn) = turns.iter_mut().rfind(|turn| Some(turn.started_at) <= began) {
                *turn.usage.get_or_insert_default() += tokens;
            }
        }
        Ok((turns, subagents, total))
    }

    /// A session's events less the usage that it only copied, and the sum of the rest.
    fn billed_events(&self, session: &StoredSession) -> Result<(Vec<Event>, Option<Tokens>)> {
        let mut billed = self.db.prepare_cached("SELECT 1 FROM requests WHERE key = ? AND session = ?")?;
        let (mut events, mut requests) = (Vec::new(), HashMap::new());
        for event in session_events(&self.db, session.row, "TRUE")? {
            if let Body::Usage(usage) = &event.body {
                if !billed.exists([event.key.0 as i64, session.row])? {
                    continue;
                }
                requests.insert(event.key, usage.tokens());
            }
            events.push(event);
        }
        Ok((events, (!requests.is_empty()).then(|| requests.into_values().sum())))
    }
}

/// The events of one session, from the chunks for which the SQL `condition` holds.
pub(super) fn session_events(db: &rusqlite::Connection, session: i64, condition: &str) -> Result<Vec<Event>> {
    let mut query = db.prepare_cached(&format!(
        "SELECT events FROM chunks WHERE session = ? AND {condition} ORDER BY seq"
    ))?;
    let chunks = query.query_and_then([session], |row| decode(row, 0))?.collect::<Result<Vec<_>>>()?;
    Ok(chunks.into_iter().flatten().collect())
}

pub(super) fn encode<T: Serialize + ?Sized>(events: &T) -> Vec<u8> {
    rmp_serde::to_vec(events).expect("events are plain data")
}

pub(super) fn decode(row: &Row, column: usize) -> Result<Vec<Event>> {
    rmp_serde::from_slice(row.get_ref(column)?.as_blob()?)
        .context("history.db holds events that cannot be read")
}
