//! Reading whatever is new since the stored positions. Threads parse; the caller's thread writes.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use anyhow::Result;
use paddock_engines::{ReadError, Reader, Root, Time};
use rusqlite::ErrorCode;

use crate::homes::Place;
use crate::store::{Delivery, History, LOCKED, Origin, SourceId, Writer};

/// How long one transaction may keep other writers waiting.
const LOCK_SPAN: Duration = Duration::from_millis(40);
/// The one writer cannot keep up with more.
const MOST_PARSERS: usize = 4;
/// Enough for the parsers to carry on while the writer waits for the disk.
const QUEUED_BATCHES: usize = 96;

pub enum Scope<'a> {
    /// Every transcript, newest first.
    All,
    /// These files, and all under these folders, by their real paths.
    Paths(&'a BTreeSet<PathBuf>),
    /// No more than `limit` sources, the newest of those changed since `since`.
    Recent { since: Time, limit: usize },
}

/// One file, with the sources in it that have news.
struct Job {
    reader: Box<dyn Reader>,
    stale: Vec<Stale>,
}

struct Stale {
    origin: Arc<Origin>,
    position: Option<String>,
    /// Where an older parser stopped, if the source has changed since.
    outdated: Option<String>,
}

type Failures = Vec<(PathBuf, String)>;

/// Brings `history` up to date with the transcripts in `scope`. `progress` gets the work done and in all.
pub fn catch_up(
    history: &History,
    places: &[Place],
    scope: Scope,
    mut progress: impl FnMut(u64, u64),
) -> Result<()> {
    let mut failures = Failures::new();
    let mut tried = BTreeSet::new();
    let jobs = plan(history, places, &scope, &mut tried, &mut failures)?;
    let mut contested = run(history, jobs, &mut failures, &mut progress)?;
    // The reader that got there first may have stopped short of what this one saw.
    while !contested.is_empty() {
        let jobs = plan(history, places, &Scope::Paths(&contested), &mut tried, &mut failures)?;
        contested = run(history, jobs, &mut failures, &mut |_, _| {})?;
    }
    match scope {
        Scope::All => history.record_failures(&failures, |_| true),
        Scope::Paths(_) => history.record_failures(&failures, |path| tried.contains(path)),
        Scope::Recent { .. } => history.record_failures(&failures, |_| false),
    }
}

fn plan(
    history: &History,
    places: &[Place],
    scope: &Scope,
    tried: &mut BTreeSet<PathBuf>,
    failures: &mut Failures,
) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    let mut seen = BTreeSet::new();
    for place in places {
        let version = place.engine.transcripts().version();
        for file in files(place, scope, failures) {
            let Some((path, mut reader)) = place.open(&file).filter(|(path, _)| seen.insert(path.clone()))
            else {
                continue;
            };
            let sources = reader.sources().unwrap_or_else(|error| {
                note(failures, &path, error);
                Vec::new()
            });
            let mut stale = Vec::new();
            for source in sources {
                let id = SourceId { path: path.clone(), part: source.part.clone() };
                let is_wanted = !matches!(scope, Scope::Recent { since, .. } if source.modified < *since);
                if is_wanted && !history.is_current(&id, version, source.stamp)? {
                    let position = history.position(&id, version)?;
                    let outdated = history.outdated_position(&id, version, source.stamp)?;
                    let origin =
                        Origin { id, engine: place.engine.name(), version, source, since: place.since };
                    stale.push(Stale { origin: Arc::new(origin), position, outdated });
                }
            }
            if !stale.is_empty() {
                stale.sort_by_key(|stale| Reverse(stale.origin.source.modified));
                jobs.push(Job { reader, stale });
            }
        }
    }
    tried.append(&mut seen);
    jobs.sort_by_key(|job| Reverse(job.stale[0].origin.source.modified));
    if let Scope::Recent { limit, .. } = *scope {
        jobs.truncate(limit);
        jobs.iter_mut().for_each(|job| job.stale.truncate(limit));
    }
    Ok(jobs)
}

fn files(place: &Place, scope: &Scope, failures: &mut Failures) -> Vec<PathBuf> {
    let root = &place.root;
    let listed = match scope {
        Scope::All | Scope::Recent { .. } => root.files(),
        Scope::Paths(paths) if paths.contains(&root.path) => root.files(),
        Scope::Paths(paths) => (paths.iter().filter(|path| root.holds(path)))
            .flat_map(|path| match path.is_dir() {
                true if root.recursive => Root { path: path.clone(), recursive: true }.files(),
                true => Vec::new(),
                false => vec![Ok(path.clone())],
            })
            .collect(),
    };
    listed
        .into_iter()
        .filter_map(|file| file.map_err(|(path, error)| note(failures, &path, error.into())).ok())
        .collect()
}

/// Returns the files of which another process or thread committed a part first.
fn run(
    history: &History,
    jobs: Vec<Job>,
    failures: &mut Failures,
    progress: &mut impl FnMut(u64, u64),
) -> Result<BTreeSet<PathBuf>> {
    // Most of the daemon's steps find nothing new, and counting the cores reads several files.
    if jobs.is_empty() {
        return Ok(BTreeSet::new());
    }
    let weight = |origin: &Origin| origin.source.size.max(1 << 16);
    let total = jobs.iter().flat_map(|job| &job.stale).map(|stale| weight(&stale.origin)).sum();
    let parsers =
        std::thread::available_parallelism().map_or(1, usize::from).min(MOST_PARSERS).min(jobs.len());
    let (queue, failures) = (Mutex::new(jobs.into_iter()), Mutex::new(failures));
    let next_job = || queue.lock().ok()?.next();
    std::thread::scope(|threads| {
        let (sender, deliveries) = mpsc::sync_channel(QUEUED_BATCHES);
        for _ in 0..parsers {
            let (sender, failures) = (sender.clone(), &failures);
            threads.spawn(move || while next_job().is_some_and(|job| read(job, &sender, failures)) {});
        }
        drop(sender);

        let (mut writer, mut done, mut contested) = (Writer::new(history), 0, BTreeSet::new());
        while let Ok(first) = deliveries.recv() {
            let deadline = Instant::now() + LOCK_SPAN;
            let more = std::iter::from_fn(|| {
                deliveries.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok()
            });
            let group = [first].into_iter().chain(more);
            let refused = writer
                .commit(group.inspect(|next| done += u64::from(next.batch.last) * weight(&next.origin)))?;
            contested.extend(refused.into_iter().map(|source| source.path));
            progress(done, total);
        }
        Ok(contested)
    })
}

/// Returns whether the writer is still taking deliveries.
fn read(mut job: Job, writer: &mpsc::SyncSender<Delivery>, failures: &Mutex<&mut Failures>) -> bool {
    let mut is_taken = true;
    for Stale { origin, position: start, outdated } in job.stale {
        // A new parser starts afresh, so only the old position shows what the vendor has deleted meanwhile.
        // A failure here recurs in the read below.
        let mut erased = false;
        if outdated.is_some() {
            let _ = job.reader.read(&origin.source, outdated.as_deref(), &mut |batch| {
                erased = batch.erased;
                false
            });
        }
        let mut position = start.clone();
        let read = job.reader.read(&origin.source, start.as_deref(), &mut |mut batch| {
            batch.erased |= std::mem::take(&mut erased);
            let follows = position.replace(batch.position.clone());
            is_taken = writer.send(Delivery { origin: origin.clone(), follows, batch }).is_ok();
            is_taken
        });
        if let (Err(error), Ok(mut failures)) = (read, failures.lock()) {
            note(&mut failures, &origin.id.path, error);
        }
        if !is_taken {
            break;
        }
    }
    is_taken
}

/// A file that is gone is no failure: vendors move and delete transcripts.
fn note(failures: &mut Failures, path: &Path, error: ReadError) {
    let reason = match error {
        ReadError::Io(error) if error.kind() == io::ErrorKind::NotFound => return,
        ReadError::Database(error)
            if matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)
            ) =>
        {
            LOCKED.to_owned()
        }
        error => error.to_string(),
    };
    failures.push((path.to_owned(), reason));
}
