//! The two databases: `history.db` for what was read, and `state.db` for what no transcript holds.

mod events;
mod forget;
mod repeats;
mod sessions;
mod sources;
mod spans;
mod state;
#[cfg(test)]
mod tests;
mod usage;
mod writer;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
pub use events::EventFilter;
use rusqlite::{Connection, Row, Transaction};
use rusqlite_migration::{HookError, M, Migrations};
pub use sessions::{Prompted, StoredSession, Summary};
pub use sources::{Health, LOCKED, SourceId};
pub use spans::Span;
pub use state::{KnownHome, StateStore};
pub use writer::{Delivery, Origin, Writer};

use crate::folders::Folders;

/// What was read from transcripts, and the changes of state that followed.
pub struct History {
    db: Connection,
    folders: Folders,
}

impl History {
    pub fn open(folders: &Folders) -> Result<History> {
        let fill = |db: &Transaction| spans::fill(db).map_err(|error| HookError::Hook(format!("{error:#}")));
        let migrations =
            vec![M::up(include_str!("history-1.sql")), M::up_with_hook(include_str!("history-2.sql"), fill)];
        let is_new = !folders.state.join("history.db").exists();
        let db = open(folders, "history.db", migrations)?;
        if is_new {
            forget::copy_forgotten(&db, &StateStore::open(folders)?)?;
        }
        Ok(History { db, folders: folders.clone() })
    }

    /// While this is held, all queries see one state of the store, and none has to take a lock.
    pub fn snapshot(&self) -> Result<Transaction<'_>> {
        Ok(self.db.unchecked_transaction()?)
    }
}

fn open(folders: &Folders, name: &str, migrations: Vec<M>) -> Result<Connection> {
    let path = folders.state.join(name);
    // Closing any descriptor of a database drops this process's locks on it, so only a new one is touched.
    if !path.exists() {
        folders.open("migrate.lock")?;
        let _lock = folders.lock("migrate.lock")?;
        if !path.exists() {
            folders.open(name)?;
        }
    }
    let connect = || {
        let mut db = Connection::open(&path)?;
        db.busy_timeout(Duration::from_secs(30))?;
        db.set_prepared_statement_cache_capacity(64);
        let version = db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
        if version > migrations.len() {
            bail!("a newer Paddock wrote it; use that one");
        } else if version < migrations.len() {
            let _lock = folders.lock("migrate.lock")?;
            db.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")?;
            Migrations::new(migrations).to_latest(&mut db)?;
        }
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000")?;
        Ok(db)
    };
    connect().with_context(|| format!("cannot open {}", path.display()))
}

fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

fn path_at(row: &Row, column: usize) -> rusqlite::Result<PathBuf> {
    Ok(OsStr::from_bytes(row.get_ref(column)?.as_blob()?).into())
}
