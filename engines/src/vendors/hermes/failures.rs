//! Why a turn failed. The database does not even say that it did, but Hermes dumps the request into a file:
//! `sessions/request_dump_<session>_<local time>.json`.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use jiff::tz::Offset;
use rusqlite::Connection;
use serde::Deserialize;

use crate::Time;

pub(super) const FOLDER: &str = "sessions";
/// Every zone's offset is a multiple of this, up to the second.
const QUARTER_HOUR: i64 = 15 * 60_000;
const FURTHEST_ZONE: i64 = 14 * 3_600_000;

pub(super) struct Dump {
    pub session: String,
    /// Its local time, read as if that were UTC.
    local: Time,
    file: PathBuf,
}

#[derive(Deserialize)]
pub(super) struct Failure {
    pub message: String,
    pub status_code: Option<u16>,
}

pub(super) fn is_dump(file: &Path) -> bool {
    Dump::named(file).is_some()
}

/// The dumps beside `db`, oldest first.
pub(super) fn dumps(db: &Connection) -> Vec<Dump> {
    let folder = db.path().map(|database| Path::new(database).with_file_name(FOLDER));
    let entries = folder.and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let mut dumps: Vec<Dump> = entries.filter_map(|entry| Dump::named(&entry.path())).collect();
    dumps.sort_by_key(|dump| dump.local);
    dumps
}

fn local_time(format: &str, text: &str) -> Option<Time> {
    Some(Offset::UTC.to_timestamp(DateTime::strptime(format, text).ok()?).ok()?.into())
}

impl Dump {
    fn named(file: &Path) -> Option<Dump> {
        let name = file.file_name()?.to_str()?.strip_prefix("request_dump_")?.strip_suffix(".json")?;
        let (session, time) =
            name.split_at_checked(name.len().checked_sub("_20270102_174627_000000".len())?)?;
        Some(Dump {
            session: session.into(),
            local: local_time("_%Y%m%d_%H%M%S_%f", time)?,
            file: file.into(),
        })
    }

    /// When it was written. The file's own time shows the zone, unless it is a copy's. Then the session's id
    /// does, which is the local time shortly before it `started`.
    pub fn at(&self, started: Time) -> Time {
        let modified = self.file.metadata().and_then(|facts| facts.modified()).map(Time::from);
        // A file's time can be a tick behind the clock.
        let lag = modified.ok().map(|modified| modified.0 + 100 - self.local.0);
        let lag = lag
            .filter(|lag| lag.abs() < FURTHEST_ZONE + QUARTER_HOUR && lag.rem_euclid(QUARTER_HOUR) < 10_000);
        let of_session = || Some(started.0 - local_time("%Y%m%d_%H%M%S", self.session.get(..15)?)?.0);
        Time(self.local.0 + lag.or_else(of_session).unwrap_or(0).div_euclid(QUARTER_HOUR) * QUARTER_HOUR)
    }

    /// `None` for the dump of a request that did not fail, which a debug setting makes.
    pub fn failure(&self) -> Option<Failure> {
        #[derive(Deserialize)]
        struct Contents {
            error: Failure,
        }
        let contents: Contents =
            serde_json::from_reader(BufReader::new(File::open(&self.file).ok()?)).ok()?;
        Some(contents.error)
    }
}
