//! The reader of transcripts with one JSON record a line.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::tail::{Lines, Tail};
use super::{Batch, ReadError, Reader, Sink, Skip, Source};

/// The input that makes one batch, which bounds both memory and how long a store is locked.
const BATCH_BYTES: u64 = 4 << 20;

/// Turns lines into events. Its fields are saved with the position, so it must keep little.
pub(crate) trait LineParser: Serialize + DeserializeOwned + 'static {
    fn new(path: &Path) -> Self;
    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip>;

    /// Whether the vendor will write over the line just parsed if it is the file's last. The next read then
    /// starts before it, with the parser as that line left it, so a second sight of it must give no events.
    fn expects_overwrite(&self) -> bool {
        false
    }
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
        Ok(vec![Source::whole_file(&self.path)?])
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
            if !more && parser.expects_overwrite() {
                lines.step_back();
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Keeps every line, and takes `end` for one that the next will replace.
    #[derive(Serialize, Deserialize)]
    struct Seen(Vec<String>);

    impl LineParser for Seen {
        fn new(_: &Path) -> Seen {
            Seen(Vec::new())
        }

        fn line(&mut self, line: &[u8], _: &mut Sink) -> Result<(), Skip> {
            self.0.push(String::from_utf8_lossy(line).into_owned());
            Ok(())
        }

        fn expects_overwrite(&self) -> bool {
            self.0.last().is_some_and(|line| line == "end")
        }
    }

    #[test]
    fn a_last_line_that_the_vendor_writes_over_is_remembered_and_causes_no_second_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let (mut reader, mut position) = (reader::<Seen>(file.path()), None::<String>);
        for text in ["one\nend\n", "one\n", "one\nsecond\nend\n\n", "one\nsecond\nthe third\n"] {
            std::fs::write(&file, text).unwrap();
            let source = reader.sources().unwrap().remove(0);
            let saved = position.take();
            let mut take = |batch: Batch| {
                assert!(!batch.erased, "{text}");
                position.replace(batch.position).is_none()
            };
            reader.read(&source, saved.as_deref(), &mut take).unwrap();
        }
        let last: Position<Seen> = serde_json::from_str(&position.unwrap()).unwrap();
        assert_eq!(last.parser.0, ["one", "end", "second", "end", "the third"]);
    }
}
