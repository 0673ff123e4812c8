//! How far each transcript has been read, and what could not be.

use std::path::{Path, PathBuf};

use anyhow::Result;
use paddock_engines::Skipped;
use rusqlite::{OptionalExtension, params};
use serde::Serialize;

use super::{History, path_at, path_bytes};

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
            Ok(Unreadable { path: path_at(row, 0)?.display().to_string(), reason: row.get(1)? })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn health(&self) -> Result<Health> {
        let sql = "SELECT count(*), ifnull(sum(broken), 0), ifnull(sum(unknown), 0) FROM sources";
        let (sources, broken, unknown): (i64, i64, i64) = self.db.query_row(sql, [], |row| row.try_into())?;
        let skipped = Skipped { broken: broken as u64, unknown: unknown as u64 };
        Ok(Health { sources: sources as u64, skipped, unreadable: self.unreadable()? })
    }
}
