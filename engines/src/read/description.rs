//! The reader of a small file beside a transcript, which the vendor writes anew whenever the title changes.

use std::path::{Path, PathBuf};

use super::{Batch, ReadError, Reader, Sink, Skip, Source};
use crate::thread::{Thread, title_line};
use crate::{Body, Event, Session, Time};

/// Finds a session's id, start and description in the file. `None` for a session that has yet to begin.
pub(crate) type Describe = fn(&Path, &[u8]) -> Result<Option<(String, Time, Session)>, Skip>;

pub(crate) fn reader(engine: &'static str, path: &Path, describe: Describe) -> Box<dyn Reader> {
    reader_with_end(engine, path, describe, |_| None)
}

/// The same, for a file that also says how the session's turn ended.
pub(crate) fn reader_with_end(
    engine: &'static str,
    path: &Path,
    describe: Describe,
    end: End,
) -> Box<dyn Reader> {
    Box::new(Description { engine, path: path.to_owned(), describe, end })
}

type End = fn(&[u8]) -> Option<Event>;

struct Description {
    engine: &'static str,
    path: PathBuf,
    describe: Describe,
    end: End,
}

impl Reader for Description {
    fn path(&self) -> &Path {
        &self.path
    }

    fn sources(&mut self) -> Result<Vec<Source>, ReadError> {
        Ok(vec![Source::whole_file(&self.path)?])
    }

    fn read(
        &mut self,
        _: &Source,
        position: Option<&str>,
        take: &mut dyn FnMut(Batch) -> bool,
    ) -> Result<(), ReadError> {
        let (mut sent, mut sent_end): (Option<Session>, Option<Event>) =
            position.and_then(|position| serde_json::from_str(position).ok()).unwrap_or_default();
        let mut out = Sink::default();
        let bytes = std::fs::read(&self.path)?;
        match (self.describe)(&self.path, &bytes) {
            Ok(Some((id, at, mut session))) => {
                session.title = session.title.as_deref().map(title_line).filter(|title| !title.is_empty());
                if sent.replace(session.clone()).as_ref() != Some(&session) {
                    let key = Thread::new(self.engine, &id).key("description");
                    out.push_aside(
                        &id,
                        Event { at, key, turn: None, body: Body::Session(Box::new(session)) },
                    );
                }
                let end = (self.end)(&bytes);
                if end != sent_end {
                    end.iter().for_each(|end| out.push_aside(&id, end.clone()));
                    sent_end = end;
                }
            }
            Ok(None) => {}
            Err(why) => out.skip(why),
        }
        take(Batch { first: position.is_none(), last: true, ..out.into_batch(&(sent, sent_end)) });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_sent_when_it_changes_and_not_when_it_is_only_written_again() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut reader = reader("x", file.path(), |_, bytes| {
            Ok(Some(("s".into(), Time(1), serde_json::from_slice(bytes)?)))
        });
        let mut position = None;
        let counts =
            [r#"{"title":"A"}"#, r#"{"title":"A","turns":2}"#, r#"{"ti"#, r#"{"title":"B"}"#].map(|text| {
                std::fs::write(&file, text).unwrap();
                let (source, mut read) = (reader.sources().unwrap().remove(0), Batch::default());
                let mut take = |batch| std::mem::replace(&mut read, batch).last;
                reader.read(&source, position.as_deref(), &mut take).unwrap();
                position = Some(read.position);
                (read.runs.len(), read.skipped.broken)
            });
        assert_eq!(counts, [(1, 0), (0, 0), (0, 1), (1, 0)]);
    }
}
