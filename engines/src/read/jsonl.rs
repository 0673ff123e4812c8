//! The reader of transcripts with one JSON record a line.

use std::marker::PhantomData;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::tail::{Lines, Tail};
use super::{Batch, ReadError, Reader, Sink, Skip, Source};
use crate::Key;

/// The input that makes one batch, which bounds both memory and how long a store is locked.
const BATCH_BYTES: u64 = 4 << 20;

/// Turns lines into events. Its fields are saved with the position, so it must keep little.
pub(crate) trait LineParser: Serialize + DeserializeOwned + 'static {
    fn new(path: &Path) -> Self;
    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip>;
}

/// What a line is that did not fit its parser's struct. Only the types that are `used` have to fit.
pub(crate) fn misfit(line: &[u8], used: &[&str], noise: &[&str]) -> Result<(), Skip> {
    #[derive(Deserialize)]
    struct Typed<'a> {
        r#type: &'a str,
    }
    match serde_json::from_slice::<Typed>(line)?.r#type {
        kind if noise.contains(&kind) => Ok(()),
        kind if used.contains(&kind) => Err(Skip::Broken),
        _ => Err(Skip::Unknown),
    }
}

pub(crate) fn reader<P: LineParser>(path: &Path) -> Box<dyn Reader> {
    Box::new(Jsonl::<P> { path: path.to_owned(), parser: PhantomData })
}

struct Jsonl<P> {
    path: PathBuf,
    parser: PhantomData<fn() -> P>,
}

#[derive(Serialize, Deserialize)]
struct Position<P> {
    tail: Tail,
    parser: P,
}

impl<P: LineParser> Reader for Jsonl<P> {
    fn path(&self) -> &Path {
        &self.path
    }

    fn sources(&mut self) -> Result<Vec<Source>, ReadError> {
        let facts = self.path.metadata()?;
        let marks = [facts.len(), facts.ino(), facts.mtime() as u64, facts.mtime_nsec() as u64];
        let modified = facts.modified()?;
        Ok(vec![Source {
            part: String::new(),
            stamp: Key::of(marks.map(u64::to_le_bytes).as_flattened()).0,
            created: facts.created().unwrap_or(modified).into(),
            modified: modified.into(),
            size: facts.len(),
        }])
    }

    fn read(
        &mut self,
        _: &Source,
        position: Option<&str>,
        take: &mut dyn FnMut(Batch) -> bool,
    ) -> Result<(), ReadError> {
        let saved = position.and_then(|position| serde_json::from_str::<Position<P>>(position).ok());
        let mut lines = Lines::open(&self.path, saved.as_ref().map(|saved| saved.tail).unwrap_or_default())?;
        let mut erased = lines.rewritten;
        let mut parser = saved.filter(|_| !erased).map_or_else(|| P::new(&self.path), |saved| saved.parser);
        loop {
            let start = lines.offset();
            let mut out = Sink::default();
            let mut more = true;
            while more && lines.offset() - start < BATCH_BYTES {
                more = lines.feed(&mut |line| {
                    if let Err(why) = line.ok_or(Skip::Broken).and_then(|line| parser.line(line, &mut out)) {
                        out.skip(why);
                    }
                })?;
            }
            let batch = out.into_batch(&Position { tail: lines.tail()?, parser: &parser });
            let batch =
                Batch { first: start == 0, last: !more, erased: std::mem::take(&mut erased), ..batch };
            if !take(batch) || !more {
                return Ok(());
            }
        }
    }
}
