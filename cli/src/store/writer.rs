//! The only code that adds events. A batch and its source's position commit together or not at all.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use paddock_engines::{Batch, Body, Event, HookLine, Key, Run, Source, Time, Usage};
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};

use super::events::{encode, session_events};
use super::repeats::Repeats;
use super::{History, SourceId, Summary, path_bytes, spans};

/// The version of events that no read could give again, and that a new parser therefore leaves alone.
pub(super) const KEPT: u32 = 0;
/// A vendor writes a session's first records a moment before it makes the file.
const BEFORE_BIRTH: Duration = Duration::from_secs(5);

/// The source of a series of batches.
pub struct Origin {
    pub id: SourceId,
    pub engine: &'static str,
    pub version: u32,
    pub source: Source,
    /// Since when its home has been followed.
    pub since: Time,
}

pub struct Delivery {
    pub origin: Arc<Origin>,
    /// The position that the batch follows.
    pub follows: Option<String>,
    pub batch: Batch,
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Following = 0,
    FromStart = 1,
    /// From the start, because the parser is newer than what is stored.
    Upgrade = 2,
}

pub struct Writer<'a> {
    history: &'a History,
    /// For each source being read from its start, what its sessions already hold.
    stored: HashMap<SourceId, HashMap<(i64, bool), Repeats>>,
    /// The sources being read that belong to a forgotten session.
    muted: HashSet<SourceId>,
}

impl<'a> Writer<'a> {
    pub fn new(history: &'a History) -> Writer<'a> {
        Writer { history, stored: HashMap::new(), muted: HashSet::new() }
    }

    /// Commits the deliveries. Returns the sources of those refused because another reader got there first.
    pub fn commit(&mut self, deliveries: impl IntoIterator<Item = Delivery>) -> Result<Vec<SourceId>> {
        let history = self.history;
        history.locked(|db| {
            let mut refused = Vec::new();
            for delivery in deliveries {
                let origin = delivery.origin.clone();
                if !self.write(db, delivery)? {
                    self.stored.remove(&origin.id);
                    refused.push(origin.id.clone());
                }
            }
            Ok(refused)
        })
    }

    fn write(&mut self, db: &Connection, Delivery { origin, follows, batch }: Delivery) -> Result<bool> {
        let (path, part) = (path_bytes(&origin.id.path), &origin.id.part);
        let mut query = db.prepare_cached(
            "SELECT version, pass, session, position FROM sources WHERE path = ? AND part = ?",
        )?;
        let known: Option<(u32, u8, Option<i64>, String)> =
            query.query_row(params![path, part], |row| row.try_into()).optional()?;
        let current = known.as_ref().filter(|(version, ..)| *version == origin.version);
        if current.map(|(.., position)| position) != follows.as_ref() {
            return Ok(false);
        }
        let pass = match current {
            None if known.is_some() => Pass::Upgrade,
            Some(&(_, pass, ..)) if pass == Pass::Upgrade as u8 => Pass::Upgrade,
            Some(&(_, pass, ..)) if pass == Pass::Following as u8 && !batch.first => Pass::Following,
            _ => Pass::FromStart,
        };
        let former_owner = known.and_then(|(_, _, session, _)| session);
        if let Some(owner) = former_owner.filter(|_| batch.erased) {
            for session in with_lodgers(db, owner)? {
                db.execute("UPDATE chunks SET version = ? WHERE session = ?", params![KEPT, session])?;
                db.execute("UPDATE requests SET version = ? WHERE session = ?", params![KEPT, session])?;
            }
        }

        let mut owner = former_owner;
        for run in batch.runs {
            let aside = run.aside;
            if is_forgotten(db, origin.engine, &run.session)? {
                self.muted.extend((!aside).then(|| origin.id.clone()));
                continue;
            }
            let session = self.write_run(db, &origin, pass, run)?;
            let is_lodger = match owner {
                Some(owner) if owner != session => with_lodgers(db, owner)?.contains(&session),
                _ => false,
            };
            owner = if aside || is_lodger { owner } else { Some(session) };
        }
        if batch.last && pass != Pass::Following {
            let mut read: Vec<i64> = [former_owner, owner].into_iter().flatten().collect();
            for ((session, aside), repeats) in self.stored.remove(&origin.id).unwrap_or_default() {
                if !aside && !read.contains(&session) {
                    read.push(session);
                }
                if !aside && repeats.found_any() {
                    repeats.release(db, session, origin.version)?;
                    // The file may move back, to a position that is behind what is now stored.
                    db.execute(
                        "UPDATE sources SET pass = max(pass, ?) WHERE session = ?",
                        params![Pass::FromStart as u8, session],
                    )?;
                }
            }
            for session in read {
                drop_outdated(db, session, origin.version)?;
            }
        }
        db.prepare_cached(
            "INSERT INTO sources VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE SET
             version = ?3, stamp = ?4, pass = ?5, session = ?6, position = ?9,
             broken = ?7 + iif(?10, 0, broken), unknown = ?8 + iif(?10, 0, unknown)",
        )?
        .execute(params![
            path,
            part,
            origin.version,
            batch.last.then_some(origin.source.stamp as i64),
            if batch.last { Pass::Following } else { pass } as u8,
            owner,
            batch.skipped.broken as i64,
            batch.skipped.unknown as i64,
            // A parser's position can hold text.
            if batch.last && self.muted.remove(&origin.id) { "" } else { &batch.position },
            batch.first,
        ])?;
        Ok(true)
    }

    fn write_run(&mut self, db: &Connection, origin: &Origin, pass: Pass, run: Run) -> Result<i64> {
        let (session, mut summary) = session_row(db, origin.engine, &run.session)?;
        let version = if run.aside { KEPT } else { origin.version };
        let mut events = run.events;
        let mut repeats = (pass != Pass::Following).then(|| {
            self.stored.entry(origin.id.clone()).or_default().entry((session, run.aside)).or_default()
        });
        if let Some(repeats) = &mut repeats {
            repeats.strike(db, session, version, &mut events)?;
        }
        // A file that has moved since an older parser read it is old history all the same.
        let is_outdated = !run.aside && repeats.as_ref().is_some_and(|repeats| repeats.has_outdated);

        let mut kept = Vec::with_capacity(events.len());
        for event in events {
            if let Body::Usage(usage) = &event.body
                && !bill(db, session, claim(origin, &run.session, usage), version, &event, usage)?
            {
                continue;
            }
            kept.push(event);
        }
        summarise(db, session, &mut summary, &kept)?;
        let backfill = match pass {
            Pass::Following => 0,
            Pass::FromStart if !is_outdated => {
                old_count(&kept, origin.since.max(origin.source.created.minus(BEFORE_BIRTH)))
            }
            Pass::FromStart | Pass::Upgrade => kept.len(),
        };
        if !kept.is_empty() {
            append(db, origin.engine, Some(session), version, backfill, &kept)?;
            if let Some(repeats) = repeats {
                repeats.reached = db.last_insert_rowid();
            }
            save_summary(db, session, &summary)?;
        }
        Ok(session)
    }
}

impl History {
    /// Adds changes of state, each with its engine and session.
    pub fn add_states(&self, changes: &[(String, Option<String>, Event)]) -> Result<()> {
        self.locked(|db| {
            for (engine, session, event) in changes {
                if session.as_ref().map(|id| is_forgotten(db, engine, id)).transpose()? == Some(true) {
                    continue;
                }
                let session =
                    session.as_ref().map(|id| session_row(db, engine, id)).transpose()?.map(|(row, _)| row);
                session.map_or(Ok(()), |session| spans::note_wait(db, session, &mut None, event))?;
                append(db, engine, session, KEPT, 0, std::slice::from_ref(event))?;
            }
            Ok(())
        })
    }

    /// Adds the tokens that hooks have logged. A line that was added before, or is superseded, adds nothing.
    pub fn add_hook_usage(&self, lines: &[HookLine]) -> Result<()> {
        let runs: Vec<_> = lines.iter().filter_map(|line| Some((&line.engine, line.usage_run()?))).collect();
        if runs.is_empty() {
            return Ok(());
        }
        self.locked(|db| {
            let mut stored = db.prepare_cached("SELECT 1 FROM requests WHERE key = ? AND at >= ?")?;
            for (engine, run) in runs {
                for event in run.events {
                    let Body::Usage(usage) = &event.body else { continue };
                    if !stored.exists([event.key.0 as i64, event.at.0])?
                        && !is_forgotten(db, engine, &run.session)?
                    {
                        let (session, mut summary) = session_row(db, engine, &run.session)?;
                        bill(db, session, 0, KEPT, &event, usage)?;
                        summary.add(&event);
                        save_summary(db, session, &summary)?;
                        append(db, engine, Some(session), KEPT, 0, &[event])?;
                    }
                }
            }
            Ok(())
        })
    }

    /// SQLite makes a second writer sleep and retry, which would let a long catch-up starve a live one.
    pub(super) fn locked<T>(&self, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let _lock = self.folders.lock("history.lock")?;
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        let result = write(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }
}

fn append(
    db: &Connection,
    engine: &str,
    session: Option<i64>,
    version: u32,
    backfill: usize,
    events: &[Event],
) -> Result<()> {
    db.prepare_cached("UPDATE sequence SET last = last + ?")?.execute([events.len() as i64])?;
    let latest = events.iter().map(|event| event.at.0).max();
    db.prepare_cached("INSERT INTO chunks VALUES ((SELECT last FROM sequence), ?, ?, ?, ?, ?, ?)")?
        .execute(params![engine, session, version, backfill as i64, latest, encode(events)])?;
    Ok(())
}

/// How many of the first events are from before `fresh`. A session's description goes with what follows it.
fn old_count(events: &[Event], fresh: Time) -> usize {
    let Some(first_new) = events.iter().position(|event| event.at >= fresh) else { return events.len() };
    events[..first_new]
        .iter()
        .rposition(|event| !matches!(event.body, Body::Session(_)))
        .map_or(0, |old| old + 1)
}

/// Of the sessions that hold a request, the lowest claim made it: no sign of a copy, then the older file.
fn claim(origin: &Origin, session: &str, usage: &Usage) -> i64 {
    let born = origin.source.created.0.clamp(0, (1 << 44) - 1);
    i64::from(usage.maybe_copy) << 62 | born << 18 | (Key::of(session).0 >> 46) as i64
}

/// Returns whether the request is now this session's.
fn bill(
    db: &Connection,
    session: i64,
    claim: i64,
    version: u32,
    event: &Event,
    usage: &Usage,
) -> Result<bool> {
    let mut upsert = db.prepare_cached(
        "INSERT INTO requests VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) ON CONFLICT DO UPDATE SET
         session = ?2, claim = min(claim, ?3), version = ?4, at = ?5, model = ?6,
         input = ?7, cache_read = ?8, cache_write = ?9, cache_write_1h = ?10, output = ?11
         WHERE session = ?2 OR ?3 < claim",
    )?;
    let Usage { model, input, cache_read, cache_write, cache_write_1h, output, .. } = usage;
    let key = event.key.0 as i64;
    let values = params![
        key,
        session,
        claim,
        version,
        event.at.0,
        model,
        input,
        cache_read,
        cache_write,
        cache_write_1h,
        output
    ];
    Ok(upsert.execute(values)? > 0)
}

fn is_forgotten(db: &Connection, engine: &str, id: &str) -> Result<bool> {
    Ok(db
        .prepare_cached("SELECT 1 FROM forgotten WHERE vendor_id = ? AND engine = ?")?
        .exists([id, engine])?)
}

fn session_row(db: &Connection, engine: &str, id: &str) -> Result<(i64, Summary)> {
    let mut query =
        db.prepare_cached("SELECT id, summary FROM sessions WHERE vendor_id = ? AND engine = ?")?;
    if let Some((row, summary)) =
        query.query_row([id, engine], |row| <(i64, String)>::try_from(row)).optional()?
    {
        return Ok((row, serde_json::from_str(&summary)?));
    }
    let row =
        db.prepare_cached("INSERT INTO sessions (vendor_id, engine) VALUES (?, ?)")?.insert([id, engine])?;
    Ok((row, Summary::default()))
}

/// A session, and the sub-agents whose records are in its transcript and in none of their own.
fn with_lodgers(db: &Connection, session: i64) -> Result<Vec<i64>> {
    let mut query = db.prepare_cached(
        "SELECT ?1 UNION ALL SELECT child.id FROM sessions own
         JOIN sessions child ON child.parent = own.vendor_id AND child.engine = own.engine
         WHERE own.id = ?1 AND NOT EXISTS (SELECT 1 FROM sources WHERE session = child.id)",
    )?;
    Ok(query.query_map([session], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

fn summarise(db: &Connection, session: i64, summary: &mut Summary, events: &[Event]) -> Result<()> {
    events.iter().for_each(|event| summary.add(event));
    spans::note(db, session, summary, events)
}

fn save_summary(db: &Connection, session: i64, summary: &Summary) -> Result<()> {
    db.prepare_cached("UPDATE sessions SET parent = ?, updated_at = ?, summary = ? WHERE id = ?")?.execute(
        params![summary.info.parent, summary.updated_at.0, serde_json::to_string(summary)?, session],
    )?;
    Ok(())
}

/// A newer parser has read the whole session, so what an older one made of it goes.
fn drop_outdated(db: &Connection, session: i64, version: u32) -> Result<()> {
    let is_outdated = format!("version NOT IN ({KEPT}, {version})");
    let outdated = session_events(db, session, &is_outdated)?;
    if outdated.is_empty() {
        return Ok(());
    }
    let mut unbill =
        db.prepare_cached(&format!("DELETE FROM requests WHERE key = ? AND session = ? AND {is_outdated}"))?;
    for event in outdated.iter().filter(|event| matches!(event.body, Body::Usage(_))) {
        unbill.execute([event.key.0 as i64, session])?;
    }
    db.execute(&format!("DELETE FROM chunks WHERE session = ? AND {is_outdated}"), [session])?;
    db.execute("DELETE FROM turns WHERE session = ?", [session])?;
    let mut summary = Summary::default();
    summarise(db, session, &mut summary, &session_events(db, session, "TRUE")?)?;
    save_summary(db, session, &summary)
}
