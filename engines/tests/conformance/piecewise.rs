//! However a transcript arrives, it gives the events of one whole read.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;

use crate::fixture::{Fixture, Scratch, seeded, write};
use crate::history::History;

/// Writes `file` anew in pieces, with a read after each.
fn grow(scratch: &Scratch, history: &mut History, file: &Path, bytes: &[u8], mut cuts: Vec<usize>) {
    cuts.push(bytes.len());
    cuts.sort();
    let (mut growing, mut written) = (File::create(file).unwrap(), 0);
    for cut in cuts {
        growing.write_all(&bytes[written..cut]).unwrap();
        written = cut;
        history.read_file(scratch, file).unwrap();
    }
}

/// One whole read, which must equal growing each transcript again, cut where `cuts` says.
fn read_both_ways(scratch: &Scratch, cuts: impl Fn(&[u8]) -> Vec<usize>) -> History {
    let (whole, mut pieces) = (scratch.read(), History::default());
    for (file, bytes) in scratch.line_files() {
        grow(scratch, &mut pieces, &file, &bytes, cuts(&bytes));
    }
    pieces.catch_up(scratch);
    pieces.assert_same(&whole);
    assert_eq!(pieces.events().count(), whole.events().count(), "{}", scratch.engine.name());
    assert_eq!((pieces.skipped, pieces.erasures), (whole.skipped, 0), "{}", scratch.engine.name());
    whole
}

/// One whole read, which must equal one with a restart after every record and inside every character.
pub fn read_with_restarts(scratch: &Scratch) -> History {
    let is_cut = |before: u8| before == b'\n' || before >= 0xc0;
    read_both_ways(scratch, |bytes| (1..bytes.len()).filter(|&at| is_cut(bytes[at - 1])).collect())
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn cuts_at_any_bytes_change_nothing(cuts in prop::collection::vec(any::<Index>(), 1..24)) {
        for fixture in Fixture::all() {
            read_both_ways(&fixture.copy(), |bytes| cuts.iter().map(|cut| cut.index(bytes.len())).collect());
        }
    }
}

#[test]
fn a_restart_after_every_record_and_inside_every_character_changes_nothing() {
    for fixture in Fixture::all() {
        assert!(read_with_restarts(&fixture.copy()).events().next().is_some());
    }
}

#[test]
fn a_transcript_that_shrinks_or_is_replaced_is_read_again_with_the_same_events() {
    let shrink = |file: &Path, bytes: &[u8]| write(file, &bytes[..bytes.len() / 2]);
    let replace = |file: &Path, bytes: &[u8]| {
        write(&file.with_extension("new"), bytes);
        fs::rename(file.with_extension("new"), file).unwrap();
    };
    for change in [shrink, replace] {
        for scratch in Fixture::all().map(|fixture| fixture.copy()) {
            let (mut history, files) = (scratch.read(), scratch.line_files());
            let first: Vec<_> = history.events().cloned().collect();
            files.iter().for_each(|(file, bytes)| change(file, bytes));
            history.catch_up(&scratch);
            assert_eq!(history.erasures, files.len());

            files.iter().for_each(|(file, bytes)| write(file, bytes));
            history.catch_up(&scratch);
            assert!(history.events().all(|event| first.contains(event)), "{}", scratch.engine.name());
            history.assert_same(&scratch.read());
        }
    }
}

#[test]
fn a_transcript_of_several_batches_loses_nothing_between_them() {
    for scratch in Fixture::all().map(|fixture| fixture.copy()) {
        let whole = scratch.read();
        for (file, bytes) in scratch.line_files() {
            let lines: Vec<&[u8]> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
            let blank = [vec![b' '; (5 << 20) / lines.len()], vec![b'\n']].concat();
            write(&file, lines.join(&*blank));
        }
        scratch.read().assert_same(&whole);
    }
}
