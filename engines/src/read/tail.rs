//! Following a file of lines that may grow, shrink or be replaced.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Key;

const CHUNK: u64 = 256 << 10;
/// Well above the largest lines that vendors write, which hold images.
const LINE_LIMIT: usize = if cfg!(test) { 1 << 20 } else { 256 << 20 };
/// How many bytes at each end of what was read are compared, to notice a rewrite.
const WITNESS: u64 = 1 << 10;

/// A place in a file of lines: just after a `\n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tail {
    offset: u64,
    witness: Key,
    /// The file's length when it was last read to its end.
    length: u64,
    /// Its time of last change then, in nanoseconds.
    modified: i64,
    inode: u64,
}

/// An open file, being read from a [`Tail`].
pub(crate) struct Lines {
    file: File,
    input: Box<dyn Read>,
    compressed: bool,
    buffer: Vec<u8>,
    /// The bytes dropped so far from a line that is past the limit.
    dropped: u64,
    tail: Tail,
    /// Where the last line passed on began.
    last_start: u64,
    /// The file is not the one that was read before, so reading starts over.
    pub rewritten: bool,
}

impl Tail {
    /// Passes each new whole line of `path` to `each`, and moves past them.
    pub fn follow(&mut self, path: &Path, mut each: impl FnMut(&[u8])) -> io::Result<()> {
        let mut lines = Lines::open(path, *self)?;
        while lines.feed(&mut |line| each(line.unwrap_or_default()))? {}
        *self = lines.tail()?;
        Ok(())
    }
}

impl Lines {
    pub fn open(path: &Path, mut tail: Tail) -> io::Result<Lines> {
        use std::os::unix::fs::MetadataExt;

        let mut file = File::open(path)?;
        let facts = file.metadata()?;
        let (length, inode) = (facts.len(), facts.ino());
        let modified = facts.mtime().saturating_mul(1_000_000_000).saturating_add(facts.mtime_nsec());
        let compressed = path.extension().is_some_and(|extension| extension == "zst");
        // An append always changes the length. Any other write may have changed what was read.
        let overwritten = length == tail.length && modified != tail.modified;
        let rewritten = tail.offset > 0
            && (inode != tail.inode
                || overwritten
                || if compressed {
                    length != tail.length
                } else {
                    length < tail.offset || witness(&file, tail.offset)? != tail.witness
                });
        tail = Tail { offset: if rewritten { 0 } else { tail.offset }, length, modified, inode, ..tail };

        let input: Box<dyn Read> = if compressed {
            let mut text = zstd::Decoder::new(file.try_clone()?)?;
            io::copy(&mut text.by_ref().take(tail.offset), &mut io::sink())?;
            Box::new(text)
        } else {
            file.seek(SeekFrom::Start(tail.offset))?;
            // Stopping at the length seen keeps `length` and `modified` true of what was read.
            Box::new(file.try_clone()?.take(length - tail.offset))
        };
        Ok(Lines {
            file,
            input,
            compressed,
            buffer: Vec::new(),
            dropped: 0,
            last_start: tail.offset,
            tail,
            rewritten,
        })
    }

    pub fn offset(&self) -> u64 {
        self.tail.offset
    }

    /// Leaves the last line passed on for the next read too.
    pub fn step_back(&mut self) {
        self.tail.offset = self.last_start;
    }

    /// The place after the last line passed on.
    pub fn tail(&self) -> io::Result<Tail> {
        let witness = if self.compressed { Key::default() } else { witness(&self.file, self.tail.offset)? };
        Ok(Tail { witness, ..self.tail })
    }

    /// Reads one more chunk, and passes on each line that it completes: `None` for one past the limit.
    /// Returns false at the end of the file, where a line that lacks its `\n` is left for later.
    pub fn feed(&mut self, each: &mut impl FnMut(Option<&[u8]>)) -> io::Result<bool> {
        let searched = self.buffer.len();
        self.buffer.reserve(CHUNK.min(self.tail.length) as usize);
        let read = self.input.by_ref().take(CHUNK).read_to_end(&mut self.buffer)?;
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &self.buffer[searched..]).map(|found| searched + found) {
            let line = &self.buffer[start..end];
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
            if self.dropped > 0 {
                each(None);
            } else if !line.is_empty() {
                self.last_start = self.tail.offset;
                each(Some(line));
            }
            self.tail.offset += std::mem::take(&mut self.dropped) + (end + 1 - start) as u64;
            start = end + 1;
        }
        self.buffer.drain(..start);
        if self.buffer.len() > LINE_LIMIT || self.dropped > 0 {
            self.dropped += std::mem::take(&mut self.buffer).len() as u64;
        }
        Ok(read as u64 == CHUNK)
    }
}

fn witness(file: &File, offset: u64) -> io::Result<Key> {
    let mut bytes = vec![0; WITNESS.min(offset) as usize];
    file.read_exact_at(&mut bytes, 0)?;
    let head = Key::of(&bytes);
    let start = offset - bytes.len() as u64;
    file.read_exact_at(&mut bytes, start)?;
    Ok(head.child(&bytes))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn new_lines(tail: &mut Tail, path: &Path) -> Vec<String> {
        let mut lines = Vec::new();
        tail.follow(path, |line| lines.push(String::from_utf8(line.to_vec()).unwrap())).unwrap();
        lines
    }

    #[test]
    fn a_line_past_the_limit_costs_only_itself() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, format!("a\n{}\nb\n", "x".repeat(3 * LINE_LIMIT))).unwrap();
        let mut tail = Tail::default();
        assert_eq!(new_lines(&mut tail, file.path()), ["a", "", "b"]);
        assert_eq!(tail.offset, tail.length);
    }

    #[test]
    fn a_change_in_the_middle_at_the_same_size_is_read_again() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let padding = "p".repeat(4 * WITNESS as usize);
        let mut tail = Tail::default();
        for (second, middle) in [(1, "old"), (2, "new")] {
            fs::write(&file, format!("{padding}\n{middle}\n{padding}\n")).unwrap();
            file.as_file()
                .set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(second))
                .unwrap();
            assert_eq!(new_lines(&mut tail, file.path())[1], middle);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 128, ..Default::default() })]

        /// The model: after each step, the lines passed on since the last restart are the file's whole lines.
        #[test]
        fn appends_truncations_and_replacements_match_a_model(steps in prop::collection::vec((0..8u8, "[a-z\u{2028}é\n]{0,12}"), 1..20)) {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("log");
            fs::write(&path, "").unwrap();
            let (mut tail, mut seen) = (Tail::default(), Vec::new());
            for (step, text) in steps {
                match step {
                    0 => fs::write(&path, text).unwrap(),
                    1 => {
                        fs::write(folder.path().join("new"), text).unwrap();
                        fs::rename(folder.path().join("new"), &path).unwrap();
                    }
                    _ => File::options().append(true).open(&path).unwrap().write_all(text.as_bytes()).unwrap(),
                }
                if Lines::open(&path, tail).unwrap().rewritten {
                    seen.clear();
                }
                seen.extend(new_lines(&mut tail, &path));
                let all = fs::read_to_string(&path).unwrap();
                let whole = all[..all.rfind('\n').unwrap_or(0)].split('\n').filter(|line| !line.is_empty());
                prop_assert_eq!(&seen, &whole.collect::<Vec<_>>());
            }
        }
    }
}
