//! When sessions were in a turn, and when they waited for their user.

use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use paddock_engines::{Body, Event, Key, State, Time};
use rusqlite::{Connection, params};

use super::events::decode;
use super::{History, StoredSession, Summary};

/// One turn, in time.
pub struct Span {
    pub turn: Key,
    pub started: Time,
    pub ended: Time,
    /// Its length, less the time that it waited for the user.
    pub working: Duration,
    pub model: Option<String>,
}

/// Takes in a run of one session's events.
pub(super) fn note(db: &Connection, session: i64, summary: &mut Summary, events: &[Event]) -> Result<()> {
    let mut open = db.prepare_cached("INSERT OR IGNORE INTO turns VALUES (?, ?, ?, ?, ?)")?;
    let mut extend = db.prepare_cached(
        "UPDATE turns SET started = ifnull(?3, started), ended = max(ended, ?4), model = ifnull(?5, model)
         WHERE session = ?1 AND key = ?2",
    )?;
    for part in events.chunk_by(|a, b| a.turn == b.turn) {
        let Some(turn) = part[0].turn else { continue };
        // A compaction can be asked for hours after the turn.
        let moments = part
            .iter()
            .filter(|event| !matches!(event.body, Body::Compaction(_) | Body::Usage(_) | Body::Session(_)));
        let ended = moments.map(|event| event.at.0).max().unwrap_or(0);
        let started = part.iter().find(|event| event.opens_turn()).map(|event| event.at.0);
        let model = part.iter().rev().find_map(|event| match &event.body {
            Body::Usage(usage) => usage.model.as_deref(),
            _ => None,
        });
        let values = params![session, turn.0 as i64, started, ended, model];
        if started.is_some() && open.execute(values)? > 0 {
            summary.turns += 1;
        } else {
            extend.execute(values)?;
        }
    }
    events.iter().try_for_each(|event| note_wait(db, session, &mut summary.asking, event))
}

pub(super) fn note_wait(
    db: &Connection,
    session: i64,
    asking: &mut Option<Key>,
    event: &Event,
) -> Result<()> {
    let begin = |is_seen: bool| {
        let values = params![session, event.key.0 as i64, is_seen, event.at.0];
        db.prepare_cached("INSERT OR IGNORE INTO waits VALUES (?, ?, ?, ?, NULL)")?.execute(values)
    };
    match &event.body {
        Body::State(change) if change.state == State::Waiting => begin(true)?,
        Body::State(_) => {
            let sql = "UPDATE waits SET ended = ?2 WHERE session = ?1 AND is_seen AND ended IS NULL AND started <= ?2";
            db.prepare_cached(sql)?.execute([session, event.at.0])?
        }
        Body::ToolCall(call) if call.asks_user => {
            *asking = Some(event.key);
            begin(false)?
        }
        Body::ToolResult(result) if asking.take_if(|call| *call == result.call).is_some() => {
            let sql = "UPDATE waits SET ended = ? WHERE session = ? AND key = ?";
            db.prepare_cached(sql)?.execute([event.at.0, session, result.call.0 as i64])?
        }
        _ => 0,
    };
    Ok(())
}

/// Derives the spans of all that was stored before there were any.
pub(super) fn fill(db: &Connection) -> Result<()> {
    let mut query =
        db.prepare("SELECT session, events FROM chunks WHERE session IS NOT NULL ORDER BY session, seq")?;
    let (mut rows, mut scratch) = (query.query([])?, Summary::default());
    while let Some(row) = rows.next()? {
        note(db, row.get(0)?, &mut scratch, &decode(row, 1)?)?;
    }
    Ok(())
}

impl History {
    fn spans(&self, session: &StoredSession) -> Result<Vec<Span>> {
        let mut query =
            self.db.prepare_cached("SELECT started, ended FROM waits WHERE session = ? ORDER BY started")?;
        let waits: Vec<(i64, Option<i64>)> =
            query.query_map([session.row], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let mut query =
            self.db.prepare_cached("SELECT key, started, ended, model FROM turns WHERE session = ?")?;
        let spans = query.query_map([session.row], |row| {
            let (key, started, ended, model): (i64, i64, i64, _) = row.try_into()?;
            Ok(Span {
                turn: Key(key as u64),
                started: Time(started),
                ended: Time(ended),
                working: working(started..ended, &waits),
                model,
            })
        })?;
        let mut spans = spans.collect::<Result<Vec<_>, _>>()?;
        spans.sort_by_key(|span| span.started);
        Ok(spans)
    }

    /// The session's turns, oldest first, less those that it copied from another.
    pub fn own_spans(&self, session: &StoredSession) -> Result<Vec<Span>> {
        let mut spans = self.spans(session)?;
        // A copy keeps its times, and its requests are billed to the original.
        let mut shared = self.db.prepare_cached("SELECT 1 FROM turns WHERE started = ? AND session != ?")?;
        let is_shared = spans.first().map(|span| shared.exists([span.started.0, session.row])).transpose()?;
        if session.summary.info.forked_from.is_some() || is_shared == Some(true) {
            let mut query = self.db.prepare_cached("SELECT min(at) FROM requests WHERE session = ?")?;
            let billed: Option<i64> = query.query_row([session.row], |row| row.get(0))?;
            let first_own =
                billed.map(|billed| spans.iter().rposition(|span| span.started.0 <= billed).unwrap_or(0));
            let mut own = spans.split_off(first_own.unwrap_or(spans.len()));
            spans.retain(|span| shared.exists([span.started.0, session.row]) == Ok(false));
            spans.append(&mut own);
        }
        Ok(spans)
    }
}

/// `waits` are in the order of their starts. One that has no end lasted for the rest of its own turn.
fn working(turn: Range<i64>, waits: &[(i64, Option<i64>)]) -> Duration {
    let (mut worked, mut reached) = (0, turn.start);
    let first = waits.partition_point(|(started, _)| *started < turn.start);
    for &(started, ended) in waits[first..].iter().take_while(|(started, _)| *started < turn.end) {
        worked += (started - reached).max(0);
        reached = reached.max(ended.unwrap_or(turn.end));
    }
    Time(worked + (turn.end - reached).max(0)).since(Time(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_that_is_known_twice_is_taken_off_once() {
        let waits = [(0, None), (110, Some(150)), (112, Some(153)), (190, None), (500, Some(600))];
        assert_eq!(working(100..200, &waits), Duration::from_millis(10 + 37));
    }
}
