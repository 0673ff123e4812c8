//! What is stored does not depend on how, when or by whom it was read.

use std::fs::{self, File};
use std::io::Write;
use std::sync::Barrier;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::Recording;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 8,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..ProptestConfig::default()
    })]

    #[test]
    fn transcripts_cut_at_any_bytes_store_the_events_of_one_whole_read(cuts in prop::collection::vec(any::<Index>(), 1..6)) {
        for recording in Recording::all() {
            let files = recording.line_files();
            // A database has no bytes to cut at. The engines' own suite replays one write by write.
            if files.is_empty() {
                continue;
            }
            files.iter().for_each(|(file, _)| recording.read_file(file));
            let whole = (recording.events(), recording.shown());
            recording.empty_store();
            for (file, bytes) in &files {
                let mut ends: Vec<usize> = cuts.iter().map(|cut| cut.index(bytes.len())).chain([0, bytes.len()]).collect();
                ends.sort();
                let mut output = File::create(file).unwrap();
                for piece in ends.windows(2) {
                    output.write_all(&bytes[piece[0]..piece[1]]).unwrap();
                    recording.read_file(file);
                }
            }
            prop_assert_eq!((recording.events(), recording.shown()), whole);
        }
    }

    #[test]
    fn sessions_and_their_bills_do_not_depend_on_the_order_of_reading(ranks in any::<[u8; 16]>()) {
        for recording in Recording::all() {
            // Where a file's name is its session's id, a copy is a second session with the same requests.
            for (file, bytes) in recording.line_files() {
                let name = file.file_stem().unwrap().to_str().unwrap();
                fs::write(file.with_file_name(format!("{name}-copy.jsonl")), bytes).unwrap();
            }
            recording.read();
            let whole = recording.shown();
            recording.empty_store();
            let mut files: Vec<_> = ranks.iter().cycle().zip(recording.transcripts()).collect();
            files.sort();
            files.iter().for_each(|(_, file)| recording.read_file(file));
            prop_assert_eq!(recording.shown(), whole);
        }
    }
}

#[test]
fn catch_ups_that_run_at_once_double_nothing() {
    for recording in Recording::all() {
        recording.read();
        let alone = (recording.rows().len(), recording.shown());
        recording.empty_store();
        let start = Barrier::new(4);
        std::thread::scope(|threads| {
            for _ in 0..4 {
                threads.spawn(|| {
                    start.wait();
                    recording.read();
                });
            }
        });
        assert_eq!((recording.rows().len(), recording.shown()), alone);
    }
}

#[test]
fn a_catch_up_with_no_news_or_only_rewrites_changes_no_event() {
    for recording in Recording::all() {
        recording.read();
        let first = recording.rows();
        recording.read();
        assert_eq!(recording.rows(), first);
        for file in recording.transcripts() {
            fs::copy(&file, recording.home.join("draft")).unwrap();
            fs::rename(recording.home.join("draft"), file).unwrap();
        }
        recording.read();
        assert_eq!(recording.rows(), first);
    }
}
