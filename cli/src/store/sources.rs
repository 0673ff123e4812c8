//! How far each transcript has been read, and what could not be.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use paddock_engines::Skipped;
use rusqlite::{OptionalExtension, params};
use serde::Serialize;

use super::{History, StoredSession, path_at, path_bytes};

/// The one reason for a failure that can pass with no change to the file.
pub const LOCKED: &str = "another program has locked it";

/// A file, or one session of a database.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceId {
    pub path: PathBuf,
    pub part: String,
}

/// What reading has had to pass over.
#[derive(Debug, Serialize)]
pub struct Health {
    pub sources: u64,
    #[serde(flatten)]
    pub skipped: Skipped,
    pub unreadable: Vec<Unreadable>,
}

#[derive(Debug, Serialize)]
pub struct Unreadable {
    pub path: String,
    pub reason: String,
}

impl History {
    /// Whether this version of the parser has read the source to the end that `stamp` marks.
    pub fn is_current(&self, source: &SourceId, version: u32, stamp: u64) -> Result<bool> {
        let sql = "SELECT 1 FROM sources WHERE path = ? AND part = ? AND version = ? AND stamp = ?";
        Ok(self.db.prepare_cached(sql)?.exists(params![
            path_bytes(&source.path),
            source.part,
            version,
            stamp as i64
        ])?)
    }

    /// Where this version of the parser stopped, if it has read any of the source.
    pub fn position(&self, source: &SourceId, version: u32) -> Result<Option<String>> {
        let mut query = self
            .db
            .prepare_cached("SELECT position FROM sources WHERE path = ? AND part = ? AND version = ?")?;
        Ok(query
            .query_row(params![path_bytes(&source.path), source.part, version], |row| row.get(0))
            .optional()?)
    }

    /// Where another version of the parser stopped, if the source has changed since.
    pub fn outdated_position(&self, source: &SourceId, version: u32, stamp: u64) -> Result<Option<String>> {
        let sql =
            "SELECT position FROM sources WHERE path = ? AND part = ? AND version != ? AND stamp IS NOT ?";
        let values = params![path_bytes(&source.path), source.part, version, stamp as i64];
        Ok(self.db.prepare_cached(sql)?.query_row(values, |row| row.get(0)).optional()?)
    }

    /// The files that the session was read from, and that are still there.
    pub fn transcripts(&self, session: &StoredSession) -> Result<Vec<PathBuf>> {
        let mut query = self.db.prepare("SELECT path FROM sources WHERE session = ? ORDER BY rowid DESC")?;
        let paths = query.query_map([session.row], |row| path_at(row, 0))?.collect::<Result<Vec<_>, _>>()?;
        Ok(paths.into_iter().filter(|path| !is_gone(path)).collect())
    }

    /// Records the paths that `failed`, and forgets the earlier failures of those that `were_tried` again.
    pub fn record_failures(
        &self,
        failed: &[(PathBuf, String)],
        were_tried: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let mut query = self.db.prepare_cached("SELECT path FROM unreadable")?;
        for path in query.query_map([], |row| path_at(row, 0))?.collect::<Result<Vec<_>, _>>()? {
            if were_tried(&path) && !failed.iter().any(|(other, _)| *other == path) {
                self.db.execute("DELETE FROM unreadable WHERE path = ?", [path_bytes(&path)])?;
            }
        }
        for (path, reason) in failed {
            self.db.execute(
                "INSERT OR REPLACE INTO unreadable VALUES (?, ?)",
                params![path_bytes(path), reason],
            )?;
        }
        Ok(())
    }

    pub fn unreadable(&self) -> Result<Vec<Unreadable>> {
        let mut query = self.db.prepare("SELECT path, reason FROM unreadable ORDER BY path")?;
        let rows = query.query_map([], |row| {
            let (path, reason) = (path_at(row, 0)?, row.get(1)?);
            Ok((!is_gone(&path)).then(|| Unreadable { path: path.display().to_string(), reason }))
        })?;
        Ok(rows.filter_map(Result::transpose).collect::<Result<_, _>>()?)
    }

    /// The databases that were locked when they were last tried.
    pub fn locked_files(&self) -> Result<BTreeSet<PathBuf>> {
        let mut query = self.db.prepare_cached("SELECT path FROM unreadable WHERE reason = ?")?;
        Ok(query.query_map([LOCKED], |row| path_at(row, 0))?.collect::<Result<_, _>>()?)
    }

    /// Only files that still exist count, or one that was moved would count twice.
    pub fn health(&self) -> Result<Health> {
        let mut query = self.db.prepare("SELECT path, broken, unknown FROM sources")?;
        let mut rows = query.query([])?;
        let (mut sources, mut skipped) = (0, Skipped::default());
        while let Some(row) = rows.next()? {
            if !is_gone(&path_at(row, 0)?) {
                sources += 1;
                skipped +=
                    Skipped { broken: row.get::<_, i64>(1)? as u64, unknown: row.get::<_, i64>(2)? as u64 };
            }
        }
        Ok(Health { sources, skipped, unreadable: self.unreadable()? })
    }
}

fn is_gone(path: &Path) -> bool {
    path.try_exists().is_ok_and(|exists| !exists)
}
