//! The least that a store does: it keeps positions and events, and folds them by key.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use paddock_engines::{Body, Conversation, Event, Key, Outcome, ReadError, Session, Skipped, Tokens};

use crate::fixture::Scratch;

#[derive(Default)]
pub struct History {
    /// Each session's events, in the order of their arrival.
    pub sessions: BTreeMap<String, Vec<Event>>,
    pub skipped: Skipped,
    /// How many batches said that records read before are gone.
    pub erasures: usize,
    /// Each source's stamp and position.
    places: HashMap<(PathBuf, String), (u64, String)>,
}

impl History {
    pub fn catch_up(&mut self, scratch: &Scratch) {
        let mut files: Vec<_> =
            scratch.engine.transcripts().files(&scratch.home).into_iter().map(Result::unwrap).collect();
        files.sort();
        files.iter().for_each(|file| self.read_file(scratch, file).unwrap());
    }

    /// Reads each source whose stamp has changed. Every batch gets a fresh reader, as after a restart.
    pub fn read_file(&mut self, scratch: &Scratch, file: &Path) -> Result<(), ReadError> {
        let open = || scratch.engine.transcripts().open(&scratch.home, file);
        let Some(mut lister) = open() else { return Ok(()) };
        for source in lister.sources()? {
            let name = (lister.path().to_owned(), source.part.clone());
            let mut done = self.places.get(&name).is_some_and(|(stamp, _)| *stamp == source.stamp);
            while !done {
                let position = self.places.get(&name).map(|(_, position)| position.clone());
                open().unwrap().read(&source, position.as_deref(), &mut |batch| {
                    for run in batch.runs {
                        self.sessions.entry(run.session).or_default().extend(run.events);
                    }
                    self.skipped += batch.skipped;
                    self.erasures += usize::from(batch.erased);
                    self.places.insert(name.clone(), (source.stamp, batch.position));
                    done = batch.last;
                    false
                })?;
            }
        }
        Ok(())
    }

    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.sessions.values().flatten()
    }

    pub fn conversation(&self, session: &str) -> Conversation {
        Conversation::fold(self.sessions[session].iter().cloned())
    }

    pub fn conversations(&self) -> impl Iterator<Item = (&str, Conversation)> {
        self.sessions.keys().map(|id| (id.as_str(), self.conversation(id)))
    }

    /// Asserts each turn's prompt, outcome and answer.
    #[track_caller]
    pub fn assert_turns(&self, session: &str, expected: &[(&str, Option<Outcome>, Option<&str>)]) {
        let turns = self.conversation(session).turns;
        let turns: Vec<_> =
            turns.iter().map(|turn| (&*turn.prompt, turn.outcome, turn.answer.as_deref())).collect();
        assert_eq!(turns, expected);
    }

    /// The sum of the latest usage under each key.
    pub fn tokens(&self) -> Tokens {
        let requests = self.events().filter_map(|event| match &event.body {
            Body::Usage(usage) => Some((event.key, usage.tokens())),
            _ => None,
        });
        requests.collect::<HashMap<_, _>>().into_values().sum()
    }

    /// Asserts that both hold the same, once later events have superseded earlier ones.
    #[track_caller]
    pub fn assert_same(&self, other: &History) {
        let (ours, theirs) = (self.folded(), other.folded());
        for name in ours.keys().chain(theirs.keys()) {
            assert_eq!(ours.get(name), theirs.get(name), "in session {}", name.0);
        }
    }

    fn folded(&self) -> BTreeMap<(&str, Key), Event> {
        let mut folded = BTreeMap::new();
        for (id, events) in &self.sessions {
            let mut descriptions: HashMap<Key, Session> = HashMap::new();
            for mut event in events.iter().cloned() {
                if let Body::Session(newer) = &mut event.body {
                    let description = descriptions.entry(event.key).or_default();
                    description.update(newer);
                    **newer = description.clone();
                }
                folded.insert((id.as_str(), event.key), event);
            }
        }
        folded
    }
}
