//! OpenCode's rows, which change after they are written.

use std::collections::HashSet;

use paddock_engines::Outcome::{Completed, Interrupted};
use paddock_engines::{Body, ReadError, Skipped, Time, Tokens};
use proptest::prelude::*;
use proptest::sample::Index;
use rusqlite::Connection;
use serde_json::json;

use crate::database::Database;
use crate::fixture::{Fixture, seeded, write};
use crate::history::History;

/// What each of [`Database::reply`]'s requests used.
const REQUEST: Tokens = Tokens { input: 100, cache_read: 30, cache_write: 4, output: 25 };

/// Makes `finished` again commit by commit, with a read after each that `reads(commit, commits)` picks.
fn assert_replay_equals_whole(finished: &Database, reads: impl Fn(usize, usize) -> bool) {
    let (live, commits, mut history) = (Database::empty(), finished.commits(), History::default());
    for (index, commit) in commits.iter().enumerate() {
        live.apply(commit);
        if reads(index, commits.len()) {
            history.read_file(&live.scratch, &live.scratch.home.data).unwrap();
        }
    }
    history.catch_up(&live.scratch);
    history.assert_same(&finished.scratch.read());
    assert_eq!((history.skipped, history.erasures), (Skipped::default(), 0));
    let mut seen = HashSet::new();
    for event in history.events().filter(|event| !matches!(event.body, Body::Session(_))) {
        assert!(seen.insert(event.key), "came twice: {event:?}");
    }
}

/// A session of more messages than two pages hold.
fn long_session() -> Database {
    let database = Database::empty();
    database.session("s", 1);
    for at in (10..=1800).step_by(10) {
        database.prompt("s", at, &format!("Prompt {at}"));
        database.reply("s", at + 1, at, "tool-calls", "Looking.");
        database.reply("s", at + 2, at, "stop", &format!("Answer {at}"));
    }
    database
}

fn picked(reads: &[Index]) -> impl Fn(usize, usize) -> bool {
    |commit, commits| reads.iter().any(|read| read.index(commits) == commit)
}

/// One completed turn, "One".
fn begun() -> Database {
    let database = Database::empty();
    database.session("s", 1);
    database.prompt("s", 10, "One");
    database.reply("s", 11, 10, "stop", "First.");
    database
}

#[test]
fn a_read_after_every_commit_equals_one_whole_read() {
    assert_replay_equals_whole(&Database::recorded(), |_, _| true);
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn reads_after_any_commits_equal_one_whole_read(reads in prop::collection::vec(any::<Index>(), 1..40)) {
        assert_replay_equals_whole(&Database::recorded(), picked(&reads));
    }

    #[test]
    fn reads_across_pages_equal_one_whole_read(reads in prop::collection::vec(any::<Index>(), 1..4)) {
        assert_replay_equals_whole(&long_session(), picked(&reads));
    }
}

#[test]
fn a_session_of_several_pages_has_every_turn() {
    let history = long_session().scratch.read();
    let answers: Vec<_> =
        history.conversation("s").turns.into_iter().filter_map(|turn| turn.answer).collect();
    assert_eq!(answers, (1..=180).map(|turn| format!("Answer {turn}0")).collect::<Vec<_>>());
    assert_eq!(history.tokens(), [REQUEST; 360].into_iter().sum());
}

#[test]
fn reasoning_tokens_are_added_to_output() {
    assert_eq!(begun().scratch.read().tokens(), REQUEST);
}

#[test]
fn undo_keeps_what_was_read_and_misses_nothing_at_the_reused_rowids() {
    let database = begun();
    let mut history = database.scratch.read();
    database.db.execute_batch("DELETE FROM part; DELETE FROM message").unwrap();
    database.prompt("s", 20, "Two");
    database.reply("s", 21, 20, "stop", "Second.");
    history.catch_up(&database.scratch);
    history.assert_turns(
        "s",
        &[("One", Some(Completed), Some("First.")), ("Two", Some(Completed), Some("Second."))],
    );
    assert_eq!((history.erasures, history.tokens()), (1, [REQUEST; 2].into_iter().sum()));
}

#[test]
fn a_killed_request_is_closed_by_the_next_request_and_not_by_a_queued_prompt() {
    let database = Database::empty();
    database.session("s", 1);
    database.prompt("s", 10, "One");
    database.message("s", 11, json!({"role": "assistant", "parentID": "s-10"}), &[]);
    database.prompt("s", 20, "Two");
    let mut history = database.scratch.read();
    history.assert_turns("s", &[("One", None, None), ("Two", None, None)]);

    database.reply("s", 21, 20, "stop", "Second.");
    history.catch_up(&database.scratch);
    history.assert_turns("s", &[("One", Some(Interrupted), None), ("Two", Some(Completed), Some("Second."))]);
    history.assert_same(&database.scratch.read());
}

#[test]
fn a_fork_does_not_bill_the_messages_that_it_copied() {
    let database = begun();
    database.session("fork", 15);
    database.prompt("fork", 10, "One");
    database.reply("fork", 11, 10, "stop", "First.");
    database.prompt("fork", 20, "Two");
    database.reply("fork", 21, 20, "stop", "Second.");
    assert_eq!(database.scratch.read().tokens(), [REQUEST; 2].into_iter().sum());
}

#[test]
fn synthetic_text_is_no_prompt() {
    let database = begun();
    let injected = json!({"type": "text", "text": "Contents of a file", "synthetic": true});
    database.message("s", 20, json!({"role": "user"}), std::slice::from_ref(&injected));
    database.message("s", 30, json!({"role": "user"}), &[injected, json!({"type": "text", "text": "Two"})]);
    database
        .scratch
        .read()
        .assert_turns("s", &[("One", Some(Completed), Some("First.")), ("Two", None, None)]);
}

#[test]
fn broken_and_unknown_rows_are_counted_and_cost_only_themselves() {
    let database = begun();
    database.message("s", 12, json!("broken"), &[]);
    database.message("s", 13, json!({"role": "novel"}), &[]);
    database.prompt("s", 20, "Two");
    database.reply("s", 21, 20, "stop", "Second.");
    database
        .db
        .execute_batch(
            r#"INSERT INTO part VALUES ('x', 's-21', 's', 0, 0, '{"type":'), ('y', 's-21', 's', 0, 0, '{"type":"novel"}');
               UPDATE part SET data = replace(data, 'Second.', 'Second\ud83d')"#,
        )
        .unwrap();
    let history = database.scratch.read();
    history.assert_turns(
        "s",
        &[("One", Some(Completed), Some("First.")), ("Two", Some(Completed), Some("Second\u{fffd}"))],
    );
    assert_eq!(history.skipped, Skipped { broken: 2, unknown: 2 });
}

#[test]
fn a_broken_session_row_costs_only_that_session() {
    let database = begun();
    database.session("bad", 1);
    database
        .db
        .execute("UPDATE session SET time_created = 'soon', title = x'ff' WHERE id = 'bad'", [])
        .unwrap();
    let history = database.scratch.read();
    history.assert_turns("s", &[("One", Some(Completed), Some("First."))]);
    assert_eq!(history.skipped, Skipped { broken: 1, unknown: 0 });
}

#[test]
fn a_database_with_no_event_sequence_is_still_followed() {
    let database = begun();
    database.db.execute_batch("ALTER TABLE event_sequence RENAME TO other; CREATE TEMP TABLE event_sequence (id PRIMARY KEY, seq, owner)").unwrap();
    let mut history = database.scratch.read();
    database.prompt("s", 20, "Two");
    history.catch_up(&database.scratch);
    history.assert_turns("s", &[("One", Some(Completed), Some("First.")), ("Two", None, None)]);
}

#[test]
fn a_locked_database_is_reported_and_is_read_once_it_is_free() {
    let database = begun();
    database.db.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT").unwrap();
    let (Database { db, scratch }, mut history) = (database, History::default());
    assert!(matches!(history.read_file(&scratch, &scratch.home.data), Err(ReadError::Database(_))));
    drop(db);
    history.catch_up(&scratch);
    history.assert_turns("s", &[("One", Some(Completed), Some("First."))]);
}

#[test]
fn a_file_that_is_no_database_is_reported() {
    let scratch = Fixture::of("opencode").copy();
    write(&scratch.home.data, "not a database ".repeat(100));
    assert!(matches!(
        History::default().read_file(&scratch, &scratch.home.data),
        Err(ReadError::Database(_))
    ));
}

#[test]
fn a_reader_that_met_a_closed_database_sees_it_come_to_life() {
    let scratch = Fixture::of("opencode").copy();
    let mut reader = scratch.engine.transcripts().open(&scratch.home, &scratch.home.data).unwrap();
    let closed = reader.sources().unwrap();
    let writer = Connection::open(&scratch.home.data).unwrap();
    writer.execute("UPDATE event_sequence SET seq = seq + 1", []).unwrap();
    assert_ne!(reader.sources().unwrap(), closed);
}

#[test]
fn the_log_stands_for_the_database_and_shared_memory_for_nothing() {
    let scratch = Fixture::of("opencode").copy();
    let open =
        |name| scratch.engine.transcripts().open(&scratch.home, &scratch.home.data.with_file_name(name));
    assert_eq!(open("opencode.db-wal").unwrap().path(), scratch.home.data);
    assert!(open("opencode.db-shm").is_none() && open("auth.json").is_none());
}

#[test]
fn a_limit_resets_when_the_providers_header_or_body_says() {
    let limit = |data| {
        let database = begun();
        database.prompt("s", 20, "Two");
        let error = json!({"name": "APIError", "data": data});
        let refusal =
            json!({"role": "assistant", "parentID": "s-20", "time": {"completed": 1000}, "error": error});
        database.message("s", 21, refusal, &[]);
        let history = database.scratch.read();
        history.events().find_map(|event| match &event.body {
            Body::Error(error) => Some((error.limit, error.resets_at)),
            _ => None,
        })
    };
    let headers = json!({"content-type": "application/json", "retry-after": "7200"});
    let message = "You have reached your specified API usage limits.";
    let by_header = json!({"message": message, "statusCode": 400, "responseHeaders": headers});
    assert_eq!(limit(by_header), Some((true, Some(Time(7_201_000)))));
    let body = r#"{"error":{"type":"usage_limit_reached","resets_at":1798957809}}"#;
    let by_body = json!({"message": "Refused", "statusCode": 429, "responseBody": body});
    assert_eq!(limit(by_body), Some((true, Some(Time(1_798_957_809_000)))));
    let outage = json!({"message": "Overloaded", "statusCode": 503, "responseHeaders": headers});
    assert_eq!(limit(outage), Some((false, None)));
}
