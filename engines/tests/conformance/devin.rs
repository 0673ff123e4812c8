//! Devin's quirks.

use std::collections::HashSet;

use paddock_engines::Outcome::Completed;
use paddock_engines::{Body, Env, Mode, Time, engine};
use rusqlite::Connection;
use serde_json::json;

use crate::fixture::{Fixture, Scratch, write};
use crate::history::History;
use crate::hooks::Recorded;
use crate::wanted::Wanted;

/// The fixture's store with no messages, which are in the table `later`.
fn emptied() -> (Scratch, Connection) {
    let scratch = Fixture::of("devin").copy();
    let db = Connection::open(scratch.home.data.join("sessions.db")).unwrap();
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
         CREATE TEMP TABLE later AS SELECT * FROM message_nodes; CREATE TEMP TABLE tips AS SELECT * FROM sessions;
         DELETE FROM message_nodes; UPDATE sessions SET main_chain_id = NULL",
    )
    .unwrap();
    (scratch, db)
}

fn add(db: &Connection, node: i64, parent: Option<i64>, role: &str, text: &str) {
    let metadata = json!({"is_user_input": true, "finish_reason": "stop", "metrics": (role == "assistant").then(|| json!({"output_tokens": 1}))});
    let message =
        json!({"message_id": text, "role": role, "content": text, "metadata": metadata}).to_string();
    let sql = "INSERT INTO message_nodes VALUES (NULL, 'quiet-walnut', ?1, ?2, ?3, 1790931600 + ?1, NULL)";
    db.execute(sql, (node, parent, message)).unwrap();
    db.execute("UPDATE sessions SET main_chain_id = ? WHERE id = 'quiet-walnut'", [node]).unwrap();
}

#[test]
fn a_read_after_every_node_gives_what_one_whole_read_does_and_repeats_nothing() {
    let ((scratch, db), mut pieces) = (emptied(), History::default());
    for row in 1..=db.query_row("SELECT max(row_id) FROM later", [], |row| row.get(0)).unwrap() {
        db.execute("INSERT INTO message_nodes SELECT * FROM later WHERE row_id = ?", [row as i64]).unwrap();
        // The conversation moves to each node, unless that is a sub-agent's or part of an unfinished copy.
        db.execute(
            "UPDATE sessions SET main_chain_id = n.node_id FROM later n
             WHERE n.row_id = ? AND id = n.session_id AND NOT (id = 'brave-otter' AND n.node_id BETWEEN 4 AND 6)
               AND NOT (id = 'quiet-walnut' AND n.node_id IN (5, 6, 18))",
            [row],
        )
        .unwrap();
        pieces.catch_up(&scratch);
    }
    let whole = Fixture::of("devin").copy().read();
    pieces.assert_same(&whole);
    let mut keys = HashSet::new();
    assert!(pieces.events().all(|event| matches!(event.body, Body::Session(_)) || keys.insert(event.key)));
}

#[test]
fn a_reverted_turn_stays_if_it_was_read_and_is_billed_either_way() {
    let ((scratch, db), mut history) = (emptied(), History::default());
    for (node, parent, role, text) in [
        (1, None, "user", "One"),
        (2, Some(1), "assistant", "1"),
        (3, Some(2), "user", "Two"),
        (4, Some(3), "assistant", "2"),
    ] {
        add(&db, node, parent, role, text);
    }
    history.catch_up(&scratch);
    add(&db, 5, Some(2), "user", "Three");
    history.catch_up(&scratch);
    let [one, two, three] =
        [("One", Some(Completed), Some("1")), ("Two", Some(Completed), Some("2")), ("Three", None, None)];
    history.assert_turns("quiet-walnut", &[one, two, three]);
    scratch.read().assert_turns("quiet-walnut", &[one, three]);
    assert_eq!((history.erasures, history.tokens().output, scratch.read().tokens().output), (1, 2, 2));
}

#[test]
fn columns_count_seconds_and_a_store_from_before_hidden_sessions_is_read() {
    let (scratch, db) = emptied();
    db.execute_batch("ALTER TABLE sessions DROP COLUMN hidden").unwrap();
    add(&db, 1, None, "user", "One");
    let history = scratch.read();
    assert!(
        history.events().count() > 1
            && history.events().all(|event| event.at.to_string().starts_with("2026-10-02"))
    );
}

#[test]
fn a_chain_that_loops_or_holds_a_broken_message_costs_only_that() {
    let (scratch, db) = emptied();
    add(&db, 1, Some(3), "user", "One");
    add(&db, 2, Some(1), "system", "Broken");
    add(&db, 3, Some(2), "assistant", "1");
    db.execute("UPDATE message_nodes SET chat_message = '{' WHERE node_id = 2", []).unwrap();
    let history = scratch.read();
    history.assert_turns("quiet-walnut", &[("One", Some(Completed), Some("1"))]);
    assert_eq!(history.skipped.broken, 1);
}

#[test]
fn a_lock_names_the_session_only_of_the_process_that_wrote_it() {
    let scratch = Scratch::new("devin");
    write(&scratch.home.data.join("session_locks/bare.lock"), "7\n");
    write(&scratch.home.data.join("session_locks/wrapped.lock"), r#"{"pid":8}"#);
    let session = |pid, started| Some(scratch.engine.report(&scratch.home, pid, started, None)?.session);
    assert_eq!(
        [7, 8, 9].map(|pid| session(pid, Time(0))),
        [Some("bare".into()), Some("wrapped".into()), None]
    );
    assert_eq!(session(7, Time(Time::now().0 + 60_000)), None, "its pid has been used again");
}

#[test]
fn claudes_hook_stays_out_of_devins_turns_even_under_a_claude() {
    let env = Env::default().with("DEVIN_PROJECT_DIR", "/p").with("CLAUDE_CODE_SESSION_ID", "outer");
    for Recorded { payload, .. } in Fixture::of("devin").lines("hooks.jsonl") {
        let [own, claudes] = ["devin", "claude"]
            .map(|name| engine(name).unwrap().hooks().unwrap().hear(payload.to_string().as_bytes(), &env));
        assert_eq!((own.line.is_some(), own.reply, claudes.line, claudes.reply), (true, "", None, ""));
    }
}

#[test]
fn a_mode_that_is_asked_for_leaves_no_variable_to_overrule_it() {
    let variables = &[("DEVIN_PERMISSION_MODE", "dangerous")];
    let kept = [None, Some(Mode::Ask)].map(|mode| {
        let plan = Wanted { variables, mode, ..Wanted::default() }.plan(&Scratch::new("devin")).unwrap();
        plan.env.get("DEVIN_PERMISSION_MODE").is_some()
    });
    assert_eq!(kept, [true, false]);
}
