//! What vendors say of an account's limits and of a session's context window.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Time;

/// How much of a transcript's end is searched.
const END: u64 = 1 << 20;

/// One reading.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gauge {
    /// When it was taken.
    pub at: Time,
    /// The account's limits.
    pub allowances: Vec<Allowance>,
    /// The most input that the session's model takes.
    pub context_window: Option<u64>,
}

/// How much of a limit is used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowance {
    /// The length of the period that it covers.
    pub minutes: u64,
    /// From 0 to 100.
    pub used_percent: f64,
    /// When the period ends.
    pub resets_at: Option<Time>,
}

/// What `read` finds in the lines near the end of a file, from the last.
pub(crate) fn from_the_end<T>(path: &Path, read: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(END))).ok()?;
    file.read_to_end(&mut bytes).ok()?;
    bytes.rsplit(|byte| *byte == b'\n').find_map(read)
}
