//! Knowing events again. A file that was moved, compressed or rewritten repeats what is stored.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use paddock_engines::{Body, Event, Key};
use rusqlite::{Connection, params};

use super::events::{decode, encode};
use super::writer::KEPT;

/// What one session holds, for one source that is being read from its start.
#[derive(Default)]
pub struct Repeats {
    /// How many times each stored event, by digest, has yet to be read again.
    expected: HashMap<Key, u32>,
    /// The digests of those that have been.
    found: HashSet<Key>,
    /// The `seq` up to which the session's events are accounted for.
    pub reached: i64,
    /// An older parser made some of them.
    pub has_outdated: bool,
}

impl Repeats {
    /// Takes out of `events` those that are stored. Another copy of the file may have added some since the last call.
    pub fn strike(
        &mut self,
        db: &Connection,
        session: i64,
        version: u32,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        let mut query = db.prepare_cached(
            "SELECT seq, version, events FROM chunks WHERE session = ? AND seq > ? ORDER BY seq",
        )?;
        let mut rows = query.query([session, self.reached])?;
        while let Some(row) = rows.next()? {
            self.reached = row.get(0)?;
            if [KEPT, version].contains(&row.get(1)?) {
                decode(row, 2)?
                    .iter()
                    .for_each(|event| *self.expected.entry(digest(event)).or_default() += 1);
            } else {
                self.has_outdated = true;
            }
        }
        if !self.expected.is_empty() {
            events.retain(|event| {
                let digest = digest(event);
                let Some(left) = self.expected.get_mut(&digest).filter(|left| **left > 0) else {
                    return true;
                };
                *left -= 1;
                self.found.insert(digest);
                false
            });
        }
        Ok(())
    }

    pub fn found_any(&self) -> bool {
        !self.found.is_empty()
    }

    /// A rewrite marks all of a session's events as kept. Those after the last one that it really lost go back
    /// to the parser's version, so that a later parser corrects them. Earlier ones, read again, would supersede it.
    pub fn release(&self, db: &Connection, session: i64, version: u32) -> Result<()> {
        let mut query = db.prepare_cached(
            "SELECT seq, events FROM chunks WHERE session = ? AND version = ? ORDER BY seq DESC",
        )?;
        let kept = query.query_and_then(params![session, KEPT], |row| Ok((row.get(0)?, decode(row, 1)?)))?;
        for (seq, events) in kept.collect::<Result<Vec<(i64, Vec<Event>)>>>()? {
            if events.iter().all(|event| self.found.contains(&digest(event))) {
                db.execute("UPDATE chunks SET version = ? WHERE seq = ?", params![version, seq])?;
                for event in events.iter().filter(|event| matches!(event.body, Body::Usage(_))) {
                    db.prepare_cached("UPDATE requests SET version = ? WHERE key = ? AND session = ?")?
                        .execute(params![version, event.key.0 as i64, session])?;
                }
            } else if !events.iter().all(is_from_elsewhere) {
                break;
            }
        }
        Ok(())
    }
}

/// States, titles from a list and tokens from a hook were never in the transcript.
fn is_from_elsewhere(event: &Event) -> bool {
    matches!((&event.body, event.turn), (Body::State(_) | Body::Session(_), _) | (Body::Usage(_), None))
}

fn digest(event: &Event) -> Key {
    Key::of(encode(event))
}
