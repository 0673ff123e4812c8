//! The readers, and what they hand to their caller.

pub(crate) mod description;
pub(crate) mod jsonl;
pub(crate) mod sqlite;
mod tail;

use std::io;
use std::ops::AddAssign;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
pub use tail::Tail;
use walkdir::WalkDir;

use crate::{Event, Home, Key, Time};

/// How an engine's history is found and read.
pub trait Transcripts: Sync {
    /// Rises whenever the same records would give other events, or positions change their form.
    fn version(&self) -> u32;

    /// The folders that hold a home's transcripts.
    fn roots(&self, home: &Home) -> Vec<Root>;

    /// A reader for what `path` holds, if it belongs to a transcript. Nothing is opened yet.
    fn open(&self, home: &Home, path: &Path) -> Option<Box<dyn Reader>>;

    /// Whether a plugin of Paddock's writes them, one for each session, because the vendor keeps none.
    fn are_ours(&self) -> bool {
        false
    }

    /// Every file under the roots, or the folder that could not be listed.
    fn files(&self, home: &Home) -> Vec<Result<PathBuf, (PathBuf, io::Error)>> {
        self.roots(home).iter().flat_map(Root::files).collect()
    }
}

/// A folder that holds transcripts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Root {
    /// The folder, which need not exist yet.
    pub path: PathBuf,
    /// Whether its subfolders hold them too.
    pub recursive: bool,
}

impl Root {
    /// Every file in it, or the folder that could not be listed.
    pub fn files(&self) -> Vec<Result<PathBuf, (PathBuf, io::Error)>> {
        let walk = WalkDir::new(&self.path).follow_links(true);
        let entries = walk.max_depth(if self.recursive { usize::MAX } else { 1 }).into_iter();
        entries
            .filter_map(|entry| match entry {
                Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
                Err(error) => {
                    let path = error.path().unwrap_or(&self.path).to_owned();
                    let error = error.into_io_error()?;
                    (error.kind() != io::ErrorKind::NotFound).then_some(Err((path, error)))
                }
            })
            .collect()
    }

    /// Whether `path` is in it.
    pub fn holds(&self, path: &Path) -> bool {
        if self.recursive { path.starts_with(&self.path) } else { path.parent() == Some(&self.path) }
    }
}

/// The name of the folder that holds `file`, which for some vendors is the session's id.
pub(crate) fn folder_name(file: &Path) -> String {
    file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}

/// Reads one file.
pub trait Reader: Send {
    /// The file. A database's is its main file, whichever of its files was asked for.
    fn path(&self) -> &Path;

    /// The parts of the file that have a position of their own: the file, or each session of a database.
    fn sources(&mut self) -> Result<Vec<Source>, ReadError>;

    /// Hands over what `source` has after `position`, in one or more batches, while `take` returns true.
    fn read(
        &mut self,
        source: &Source,
        position: Option<&str>,
        take: &mut dyn FnMut(Batch) -> bool,
    ) -> Result<(), ReadError>;
}

/// A part of a file with a position of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// Its name within the file; empty if it is the whole file.
    pub part: String,
    /// Changes whenever it does.
    pub stamp: u64,
    /// When it was made.
    pub created: Time,
    /// When it last changed.
    pub modified: Time,
    /// Its size in bytes, or zero if that is unknown.
    pub size: u64,
}

impl Source {
    fn whole_file(path: &Path) -> io::Result<Source> {
        let facts = path.metadata()?;
        let marks = [facts.len(), facts.ino(), facts.mtime() as u64, facts.mtime_nsec() as u64];
        let modified = facts.modified()?;
        Ok(Source {
            part: String::new(),
            stamp: Key::of(marks.map(u64::to_le_bytes).as_flattened()).0,
            created: facts.created().unwrap_or(modified).into(),
            modified: modified.into(),
            size: facts.len(),
        })
    }
}

/// Events, with the position that follows them. A caller keeps both or neither.
#[derive(Debug, Default)]
pub struct Batch {
    /// The events, by session.
    pub runs: Vec<Run>,
    /// Where to carry on.
    pub position: String,
    /// The records that gave no events for being broken or unknown.
    pub skipped: Skipped,
    /// This batch begins at the start of the source.
    pub first: bool,
    /// This batch reaches the end of the source.
    pub last: bool,
    /// The vendor has deleted or rewritten records that were read before.
    pub erased: bool,
}

/// Consecutive events of one session.
#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    /// The vendor's id for the session.
    pub session: String,
    /// The events.
    pub events: Vec<Event>,
    /// They come from a file that only adds to the session's own transcript, such as a list of titles.
    pub aside: bool,
}

/// Counts of records that could not be used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Skipped {
    /// Not JSON, not of the shape that their type has, or past the size limit.
    pub broken: u64,
    /// Of a type that this version does not know.
    pub unknown: u64,
}

impl AddAssign for Skipped {
    fn add_assign(&mut self, other: Skipped) {
        self.broken += other.broken;
        self.unknown += other.unknown;
    }
}

/// Why a file could not be read. It costs only that file.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The file could not be opened, read or decompressed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The database is locked, damaged or of an unknown layout.
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
}

/// Why a parser passed over a record.
pub(crate) enum Skip {
    Broken,
    Unknown,
}

impl From<serde_json::Error> for Skip {
    fn from(_: serde_json::Error) -> Skip {
        Skip::Broken
    }
}

/// Where a parser pushes its events.
#[derive(Default)]
pub(crate) struct Sink {
    runs: Vec<Run>,
    skipped: Skipped,
}

impl Sink {
    pub fn push(&mut self, session: &str, event: Event) {
        match self.runs.last_mut() {
            Some(run) if run.session == session && !run.aside => run.events.push(event),
            _ => self.runs.push(Run { session: session.to_owned(), events: vec![event], aside: false }),
        }
    }

    pub fn push_aside(&mut self, session: &str, event: Event) {
        self.runs.push(Run { session: session.to_owned(), events: vec![event], aside: true });
    }

    pub fn skip(&mut self, why: Skip) {
        match why {
            Skip::Broken => self.skipped.broken += 1,
            Skip::Unknown => self.skipped.unknown += 1,
        }
    }

    fn into_batch(self, position: &impl Serialize) -> Batch {
        let position = serde_json::to_string(position).expect("positions are plain data");
        Batch { runs: self.runs, skipped: self.skipped, position, ..Batch::default() }
    }
}
