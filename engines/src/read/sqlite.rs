//! The reader of databases whose rows are inserted unfinished and filled in later.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Batch, ReadError, Reader, Sink, Source};
use crate::{Event, Key};

/// A lock held for longer costs this read, and the next change brings another.
const PATIENCE: Duration = Duration::from_millis(250);

/// Turns one session's rows into events. Its fields are saved as the position.
pub(crate) trait RowParser: Serialize + DeserializeOwned + 'static {
    fn sessions(db: &Connection) -> rusqlite::Result<Vec<Source>>;
    fn new(session: &str) -> Self;

    /// Moves past the next few rows that are final, and pushes their events to `settled`. If only
    /// unfinished rows are left, pushes theirs to `unsettled`, and will do so again on the next read.
    fn advance(
        &mut self,
        db: &Connection,
        settled: &mut Sink,
        unsettled: &mut Sink,
    ) -> rusqlite::Result<Progress>;
}

pub(crate) struct Progress {
    pub more: bool,
    /// Rows that were passed earlier are gone.
    pub erased: bool,
}

/// A reader for the database `database`, if `path` is its main file or its write-ahead log.
/// Readers write to the `-shm` file, so a change to that one means nothing.
pub(crate) fn reader<P: RowParser>(database: &Path, path: &Path) -> Option<Box<dyn Reader>> {
    (path == database || path == sibling(database, "-wal")).then(|| {
        Box::new(Sqlite::<P> { path: database.to_owned(), db: None, closed: false, parser: PhantomData }) as _
    })
}

/// Opens a database read-only. Also returns whether no writer had it open.
pub(crate) fn open(path: &Path) -> Result<(Connection, bool), ReadError> {
    path.metadata()?;
    // Opening a closed store the usual way would leave `-wal` and `-shm` files in the vendor's home.
    let closed = ["-wal", "-journal"].iter().all(|suffix| !sibling(path, suffix).exists());
    let mut uri = String::from("file:");
    for byte in path.as_os_str().as_bytes() {
        let _ = write!(uri, "%{byte:02x}");
    }
    uri += if closed { "?immutable=1" } else { "" };
    let db = Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
    db.busy_timeout(PATIENCE)?;
    Ok((db, closed))
}

struct Sqlite<P> {
    path: PathBuf,
    db: Option<Connection>,
    /// No writer had it open when `db` was opened, so `db` does not look for changes.
    closed: bool,
    parser: PhantomData<fn() -> P>,
}

#[derive(Serialize, Deserialize)]
struct Position<P> {
    parser: P,
    /// Digests of the unsettled events that were handed over, so that they are not again unless they change.
    sent: BTreeSet<Key>,
}

impl<P> Sqlite<P> {
    fn db(&mut self) -> Result<&mut Connection, ReadError> {
        if self.db.is_none() {
            let db;
            (db, self.closed) = open(&self.path)?;
            self.db = Some(db);
        }
        Ok(self.db.as_mut().expect("it was just opened"))
    }
}

impl<P: RowParser> Reader for Sqlite<P> {
    fn path(&self) -> &Path {
        &self.path
    }

    fn sources(&mut self) -> Result<Vec<Source>, ReadError> {
        if self.closed {
            self.db = None;
        }
        Ok(P::sessions(self.db()?)?)
    }

    fn read(
        &mut self,
        source: &Source,
        position: Option<&str>,
        take: &mut dyn FnMut(Batch) -> bool,
    ) -> Result<(), ReadError> {
        let saved = position.and_then(|position| serde_json::from_str::<Position<P>>(position).ok());
        let mut first = saved.is_none();
        let mut position =
            saved.unwrap_or_else(|| Position { parser: P::new(&source.part), sent: BTreeSet::new() });
        let snapshot = self.db()?.transaction()?;
        loop {
            let (mut out, mut unsettled) = (Sink::default(), Sink::default());
            let Progress { more, erased } = position.parser.advance(&snapshot, &mut out, &mut unsettled)?;
            let mut sent = BTreeSet::new();
            for run in unsettled.runs {
                for event in run.events {
                    sent.insert(digest(&event));
                    out.push(&run.session, event);
                }
            }
            if !position.sent.is_empty() {
                for run in &mut out.runs {
                    run.events.retain(|event| !position.sent.contains(&digest(event)));
                }
                out.runs.retain(|run| !run.events.is_empty());
            }
            if !more {
                position.sent = sent;
            }
            let batch =
                Batch { first: std::mem::take(&mut first), last: !more, erased, ..out.into_batch(&position) };
            if !take(batch) || !more {
                return Ok(());
            }
        }
    }
}

fn digest(event: &Event) -> Key {
    Key::of(serde_json::to_vec(event).expect("events are plain data"))
}

fn sibling(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
