//! A parser whose version rises corrects what an older one stored.

use std::fs;
use std::path::{Path, PathBuf};

use paddock_engines::{
    Batch, Body, Engine, Env, Event, Feature, Home, Program, ReadError, Reader, Root, Signs, Source, Time,
    Transcripts,
};

use super::{Recording, Row};

/// An engine with another parser.
struct Release {
    engine: &'static dyn Engine,
    version: u32,
    alter: fn(&mut Vec<Event>),
}

/// An old parser, which garbles answers and makes up a second turn and request for each real one.
fn faulty(recording: &Recording) -> &'static Release {
    let alter = |events: &mut Vec<Event>| {
        for mut event in std::mem::take(events) {
            let key = event.key.child("made up");
            match &mut event.body {
                Body::Message(prose) => prose.text = "garbled".to_owned(),
                Body::Prompt(_) => events.push(Event { key, turn: Some(key), ..event.clone() }),
                Body::Usage(usage) => {
                    usage.output += 1000;
                    events.push(Event { key, ..event.clone() });
                }
                _ => {}
            }
            events.push(event);
        }
    };
    Box::leak(Box::new(Release { engine: recording.engine, version: 1, alter }))
}

fn sound(recording: &Recording, version: u32) -> &'static Release {
    Box::leak(Box::new(Release { engine: recording.engine, version, alter: |_| {} }))
}

/// The recordings that are files of lines.
fn with_lines() -> impl Iterator<Item = (Recording, PathBuf, Vec<u8>)> {
    Recording::all().filter_map(|recording| {
        let (file, bytes) = recording.line_files().into_iter().next()?;
        Some((recording, file, bytes))
    })
}

fn first_half(bytes: &[u8]) -> &[u8] {
    &bytes[..=bytes[..bytes.len() / 2].iter().rposition(|byte| *byte == b'\n').unwrap()]
}

fn garbled(rows: &[Row]) -> usize {
    rows.iter()
        .filter(|row| matches!(&row.event.body, Body::Message(prose) if prose.text == "garbled"))
        .count()
}

#[test]
fn wrong_events_turns_and_usage_are_replaced_by_backfill_with_higher_seqs() {
    for recording in Recording::all() {
        recording.read();
        let right = (recording.rows().len(), recording.shown());
        recording.empty_store();
        recording.read_with(faulty(&recording));
        let wrong = recording.rows();
        assert!(garbled(&wrong) > 0 && recording.shown() != right.1);
        assert!(wrong.iter().all(|row| !row.backfill));

        recording.read_with(sound(&recording, 2));
        let rows = recording.rows();
        assert_eq!((rows.len(), recording.shown()), right);
        let last = wrong.last().unwrap().seq;
        for row in &rows {
            // What comes from a file of its own is not read again: a title, or how a sub-agent ended.
            let has_parent = |other: &Row| {
                other.session == row.session
                    && matches!(&other.event.body, Body::Session(info) if info.parent.is_some())
            };
            let could_be_aside = match row.event.body {
                Body::TurnEnd(_) => rows.iter().any(has_parent),
                _ => matches!(row.event.body, Body::Session(_)),
            };
            assert!((could_be_aside && wrong.contains(row)) || (row.seq > last && row.backfill), "{row:?}");
        }
        recording.read_with(sound(&recording, 2));
        assert_eq!(recording.rows(), rows);
    }
}

#[test]
fn a_transcript_that_has_moved_is_corrected_as_backfill() {
    for (recording, file, _) in with_lines() {
        recording.read_with(faulty(&recording));
        let (rows, places) = (recording.rows(), recording.places(recording.engine));
        let is_below_root = |folder: &&Path| places.iter().all(|place| place.root.path != *folder);
        // A folder may be what names the session.
        let is_free = |folder: &&Path| rows.iter().all(|row| !folder.ends_with(&row.session));
        let Some(folder) = file.ancestors().skip(1).take_while(is_below_root).filter(is_free).last() else {
            continue;
        };
        let last = rows.last().unwrap().seq;
        fs::rename(folder, folder.with_file_name("moved")).unwrap();
        recording.read_with(sound(&recording, 2));
        let rows = recording.rows();
        assert_eq!(garbled(&rows), 0);
        assert!(rows.last().unwrap().seq > last && rows.iter().all(|row| row.backfill == (row.seq > last)));
    }
}

#[test]
fn sessions_whose_transcript_is_gone_are_kept() {
    for recording in Recording::all() {
        recording.read_with(sound(&recording, 1));
        let before = recording.shown();
        for (version, file) in (2..).zip(recording.transcripts()) {
            fs::remove_file(file).unwrap();
            recording.read_with(sound(&recording, version));
            assert_eq!(recording.shown(), before);
        }
    }
}

#[test]
fn events_that_the_vendor_has_deleted_are_kept() {
    for (recording, file, bytes) in with_lines() {
        recording.read_with(sound(&recording, 1));
        let before = recording.shown();
        fs::write(file, first_half(&bytes)).unwrap();
        for version in 1..4 {
            recording.read_with(sound(&recording, version));
            assert_eq!(recording.shown(), before, "{} {version}", recording.engine.name());
        }
    }
}

#[test]
fn events_that_the_vendor_deleted_unseen_are_kept() {
    for (recording, file, bytes) in with_lines() {
        recording.read_with(sound(&recording, 1));
        let before = recording.shown();
        fs::write(file, first_half(&bytes)).unwrap();
        for version in 2..4 {
            recording.read_with(sound(&recording, version));
            assert_eq!(recording.shown(), before, "{} {version}", recording.engine.name());
        }
    }
}

#[test]
fn what_a_rewritten_transcript_still_holds_is_corrected() {
    for (recording, file, bytes) in with_lines() {
        recording.read();
        let right = recording.shown();
        recording.empty_store();
        recording.read_with(faulty(&recording));
        fs::write(recording.home.join("draft"), bytes).unwrap();
        fs::rename(recording.home.join("draft"), file).unwrap();
        recording.read_with(faulty(&recording));
        recording.read_with(sound(&recording, 2));
        assert_eq!(recording.shown(), right);
    }
}

impl Engine for Release {
    fn name(&self) -> &'static str {
        self.engine.name()
    }

    fn title(&self) -> &'static str {
        self.engine.title()
    }

    fn features(&self) -> &'static [Feature] {
        self.engine.features()
    }

    fn home(&self, env: &Env) -> Home {
        self.engine.home(env)
    }

    fn home_at(&self, folder: &Path, env: &Env) -> Home {
        self.engine.home_at(folder, env)
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        Box::leak(Box::new(Release { ..*self }))
    }

    fn program(&self) -> &'static Program {
        self.engine.program()
    }

    fn launcher(&self) -> &'static paddock_engines::Launcher {
        self.engine.launcher()
    }

    fn signs(&self) -> &'static Signs {
        self.engine.signs()
    }
}

impl Transcripts for Release {
    fn version(&self) -> u32 {
        self.version
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        self.engine.transcripts().roots(home)
    }

    fn open(&self, home: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        Some(Box::new(Altered { reader: self.engine.transcripts().open(home, path)?, alter: self.alter }))
    }
}

struct Altered {
    reader: Box<dyn Reader>,
    alter: fn(&mut Vec<Event>),
}

impl Reader for Altered {
    fn path(&self) -> &Path {
        self.reader.path()
    }

    /// Each is as old as its home, so that its events are news unless they are read again.
    fn sources(&mut self) -> Result<Vec<Source>, ReadError> {
        Ok(self.reader.sources()?.into_iter().map(|source| Source { created: Time(0), ..source }).collect())
    }

    fn read(
        &mut self,
        source: &Source,
        position: Option<&str>,
        take: &mut dyn FnMut(Batch) -> bool,
    ) -> Result<(), ReadError> {
        self.reader.read(source, position, &mut |mut batch| {
            batch.runs.iter_mut().for_each(|run| (self.alter)(&mut run.events));
            take(batch)
        })
    }
}
