//! The store, filled by `catch_up` from every engine's recording.

mod format;
mod reading;
mod upgrade;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use paddock_engines::{Engine, Env, Event, Time, engines};
use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{EventFilter, History, KnownHome};
use crate::folders::Folders;
use crate::homes::Place;
use crate::observe::{Scope, catch_up};

/// A copy of one engine's recorded home, with a store of its own.
struct Recording {
    engine: &'static dyn Engine,
    home: PathBuf,
    _folder: TempDir,
}

#[derive(Clone, Debug, PartialEq)]
struct Row {
    seq: u64,
    session: String,
    backfill: bool,
    event: Event,
}

impl Recording {
    fn all() -> impl Iterator<Item = Recording> {
        engines().iter().map(|engine| Recording::of(*engine))
    }

    fn of(engine: &'static dyn Engine) -> Recording {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let recorded =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(engine.name()).join("home");
        for entry in WalkDir::new(&recorded).into_iter().map(Result::unwrap) {
            let copy = home.join(entry.path().strip_prefix(&recorded).unwrap());
            match entry.file_type().is_dir() {
                true => fs::create_dir_all(copy).unwrap(),
                false => fs::write(copy, fs::read(entry.path()).unwrap()).unwrap(),
            }
        }
        Recording { engine, home, _folder: folder }
    }

    /// Every call opens the store anew.
    fn history(&self) -> History {
        History::open(&Folders::find(&Env::at(&self.home).with("PADDOCK_HOME", "state")).unwrap()).unwrap()
    }

    fn empty_store(&self) {
        fs::remove_dir_all(self.home.join("state")).unwrap();
    }

    fn places(&self, engine: &'static dyn Engine) -> Vec<Place> {
        Place::all(&[KnownHome { engine, home: engine.home(&Env::at(&self.home)), since: Time(0) }])
    }

    fn read_with(&self, engine: &'static dyn Engine) {
        catch_up(&self.history(), &self.places(engine), Scope::All, |_, _| {}).unwrap();
    }

    fn read(&self) {
        self.read_with(self.engine);
    }

    fn read_file(&self, file: &Path) {
        let paths = BTreeSet::from([file.to_owned()]);
        catch_up(&self.history(), &self.places(self.engine), Scope::Paths(&paths), |_, _| {}).unwrap();
    }

    fn transcripts(&self) -> Vec<PathBuf> {
        let (transcripts, home) = (self.engine.transcripts(), self.engine.home(&Env::at(&self.home)));
        let files: BTreeSet<_> = transcripts.files(&home).into_iter().map(Result::unwrap).collect();
        // A file that only adds to a database is no transcript.
        let is_one =
            |file: &PathBuf| transcripts.open(&home, file).is_some_and(|reader| reader.path() == file);
        files.into_iter().filter(is_one).collect()
    }

    /// The transcripts that have one record a line, each with its bytes, the longest first.
    fn line_files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let files =
            self.transcripts().into_iter().filter(|file| file.extension().is_some_and(|end| end == "jsonl"));
        let mut files: Vec<_> = files.map(|file| (file.clone(), fs::read(file).unwrap())).collect();
        files.sort_by_key(|(_, bytes)| std::cmp::Reverse(bytes.len()));
        files
    }

    fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        let read = self.history().events(&EventFilter::default(), |stored| {
            let session = stored.session.unwrap().to_owned();
            rows.push(Row { seq: stored.seq, session, backfill: stored.backfill, event: stored.event });
            Ok(())
        });
        read.unwrap();
        rows
    }

    /// Each session's events in their order, whatever the order among sessions.
    fn events(&self) -> Vec<(String, Event)> {
        let mut events: Vec<_> = self.rows().into_iter().map(|row| (row.session, row.event)).collect();
        events.sort_by(|a, b| a.0.cmp(&b.0));
        events
    }

    /// All that commands show of each session: its summary, its turns and what it was billed.
    fn shown(&self) -> Vec<Value> {
        let (history, always) = (self.history(), Time(i64::MIN)..Time(i64::MAX));
        let sessions = history.sessions(always.start).unwrap();
        assert!(!sessions.is_empty());
        let describe = |session: super::StoredSession| {
            let (turns, _, total) = history.with_subagents(&session).unwrap();
            let usage =
                crate::usage::Spend::of(&history, &paddock_engines::Prices::shipped(), &session, &always)
                    .unwrap();
            json!([session.id, session.summary, turns, total, usage])
        };
        sessions.into_iter().map(describe).collect()
    }
}
