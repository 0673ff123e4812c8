//! What is wrong with one line or file costs only that.

use std::fs;

use paddock_engines::{Body, Skipped};

use crate::fixture::{Fixture, Lack, write};
use crate::history::History;

/// Each recording's read before and after `edit` changes its transcripts, and how many those are.
fn edited(edit: impl Fn(&str) -> Vec<u8>) -> Vec<(History, History, u64)> {
    edited_among(Fixture::all(), edit)
}

fn edited_among(
    fixtures: impl Iterator<Item = Fixture>,
    edit: impl Fn(&str) -> Vec<u8>,
) -> Vec<(History, History, u64)> {
    let reads = fixtures.map(|fixture| fixture.copy()).map(|scratch| {
        let (before, files) = (scratch.read(), scratch.line_files());
        files.iter().for_each(|(file, bytes)| write(file, edit(str::from_utf8(bytes).unwrap())));
        let changed = files.iter().filter(|(file, bytes)| fs::read(file).unwrap() != *bytes).count();
        (before, scratch.read(), changed as u64)
    });
    let reads: Vec<_> = reads.filter(|(_, _, changed)| *changed > 0).collect();
    assert!(!reads.is_empty());
    reads
}

fn with_second_line(text: &str, line: &[u8]) -> Vec<u8> {
    let (first, rest) = text.split_once('\n').unwrap();
    [first.as_bytes(), line, rest.as_bytes()].join(&b'\n')
}

fn says(history: &History, words: &str) -> bool {
    history
        .events()
        .any(|event| matches!(&event.body, Body::Prompt(prompt) if prompt.text.starts_with(words)))
}

#[test]
fn a_broken_line_is_counted_and_costs_only_itself() {
    for line in
        [&br#"{"type":"user","message":{"con"#[..], b"\xff\xfe\0\0", b"[]", b"null", b"{}", br#"{"type":7}"#]
    {
        for (before, after, files) in edited(|text| with_second_line(text, line)) {
            after.assert_same(&before);
            assert_eq!(after.skipped, Skipped { broken: files, unknown: 0 });
        }
    }
}

#[test]
fn a_record_of_a_new_type_is_counted_as_unknown_whatever_its_shape() {
    let dated = r#"{"type":"novel","timestamp":"2030-01-01T00:00:00Z","payload":{}}"#;
    for line in [dated, r#"{"type":"novel"}"#, r#"{"type":"novel","message":7,"payload":[],"id":{}}"#] {
        // A list of titles has no types.
        let add = |text: &str| {
            if text.contains("\"type\"") { with_second_line(text, line.as_bytes()) } else { text.into() }
        };
        for (before, after, files) in edited(add) {
            after.assert_same(&before);
            assert_eq!(after.skipped, Skipped { broken: 0, unknown: files }, "{line}");
        }
    }
}

#[test]
fn a_broken_first_line_leaves_the_sessions_turns() {
    let turns = |history: &History| -> Vec<_> {
        history.conversations().map(|(id, read)| (id.to_owned(), read.turns.len())).collect()
    };
    let with_headers = Fixture::all().filter(|fixture| !fixture.expected().lacks.contains(&Lack::Header));
    for (before, after, files) in edited_among(with_headers, |text| text[1..].into()) {
        assert_eq!(after.skipped.broken, files);
        // A sub-agent's first line can be its prompt.
        let top_level = |(id, _): &(String, usize)| before.conversation(id).session.parent.is_none();
        assert!(turns(&before).into_iter().filter(top_level).all(|session| turns(&after).contains(&session)));
        assert_eq!(after.tokens(), before.tokens());
    }
}

#[test]
fn crlf_a_byte_order_mark_and_blank_lines_change_nothing() {
    for (before, after, _) in edited(|text| format!("\u{feff}{}", text.replace('\n', "\r\n\r\n \n")).into()) {
        after.assert_same(&before);
        assert_eq!(after.skipped, Skipped::default());
    }
}

#[test]
fn a_line_separator_inside_a_string_does_not_split_its_record() {
    for (_, after, _) in edited(|text| text.replace("Say hello", "Say\u{2028}hello").into()) {
        assert!(says(&after, "Say\u{2028}hello"));
        assert_eq!(after.skipped, Skipped::default());
    }
}

#[test]
fn half_a_surrogate_pair_does_not_lose_its_record() {
    let halved = |text: &str| {
        let words =
            ["Say hello", "Hello from", "list the files", "No such file", "scripted failure", "notes.txt"];
        words
            .iter()
            .fold(text.to_owned(), |text, words| text.replace(words, &format!(r"{words}\ud83d")))
            .into()
    };
    for (before, after, _) in edited(halved) {
        assert!(says(&after, "Say hello\u{fffd} "));
        assert_eq!((after.events().count(), after.skipped), (before.events().count(), Skipped::default()));
    }
}

#[test]
fn a_file_that_cannot_be_read_is_an_error() {
    for scratch in Fixture::all().map(|fixture| fixture.copy()) {
        let transcripts = scratch.engine.transcripts();
        let mut files = transcripts.files(&scratch.home).into_iter().map(Result::unwrap);
        let file = files.find(|file| transcripts.open(&scratch.home, file).is_some()).unwrap();
        fs::remove_file(&file).unwrap();
        assert!(History::default().read_file(&scratch, &file).is_err());
        assert!(!file.exists());
        fs::create_dir(&file).unwrap();
        assert!(History::default().read_file(&scratch, &file).is_err());
    }
}

#[test]
fn reading_leaves_nothing_in_the_vendors_home() {
    for scratch in Fixture::all().map(|fixture| fixture.copy()) {
        let listing = || -> Vec<_> {
            let entries =
                walkdir::WalkDir::new(scratch.path()).sort_by_file_name().into_iter().map(Result::unwrap);
            entries.map(|entry| (entry.metadata().unwrap().modified().unwrap(), entry.into_path())).collect()
        };
        let before = listing();
        assert!(scratch.read().events().next().is_some());
        assert_eq!(listing(), before);
    }
}
