//! What cannot be read costs only itself, and is counted for as long as it is there.

use std::fs;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::records::{Claude, DATABASE, codex, codex_turn};
use crate::sandbox::{Sandbox, column, wait_until};

fn skipped(sandbox: &Sandbox) -> Value {
    sandbox.sessions(&[]);
    let status = sandbox.status();
    json!([status["broken"], status["unknown"]])
}

fn unreadable(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.status()["unreadable"], "path")
}

/// Holds the recorded database against all readers, until it is dropped.
fn lock(sandbox: &Sandbox) -> Connection {
    let db = Connection::open(sandbox.path(DATABASE)).unwrap();
    db.execute_batch("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE; CREATE TABLE unfinished (a)").unwrap();
    db
}

#[test]
fn broken_and_unknown_records_cost_only_themselves() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    let damaged = session.turn(0) + "{\"type\": \"user\", \n{\"type\": \"novelty\"}\n" + &session.turn(1);
    sandbox.write(session.file(), &damaged);
    assert_eq!(skipped(&sandbox), json!([1, 1]));
    sandbox.append(session.file(), [b"\xff\0\n", session.turn(2).as_bytes()].concat());
    assert_eq!(skipped(&sandbox), json!([2, 1]));
    assert_eq!(
        column(&sandbox.json(&["show", "a"])["turns"], "answer"),
        ["Answer 0", "Answer 1", "Answer 2"]
    );
    assert!(sandbox.run(&["daemon", "status"]).ok().contains("2 broken records and 1 unknown one"));

    sandbox.write(session.file(), session.turns(0..3));
    assert_eq!(skipped(&sandbox), json!([0, 0]));
}

#[test]
fn a_broken_record_counts_once_when_its_file_moves_and_not_when_it_is_gone() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    let file = sandbox.write(session.file(), session.turn(0) + "{\n");
    assert_eq!(skipped(&sandbox), json!([1, 0]));
    fs::rename(file.parent().unwrap(), sandbox.path(".claude/projects/moved")).unwrap();
    assert_eq!(skipped(&sandbox), json!([1, 0]));
    fs::remove_dir_all(sandbox.path(".claude/projects/moved")).unwrap();
    assert_eq!(skipped(&sandbox), json!([0, 0]));
}

#[test]
fn an_unreadable_file_is_named_until_it_is_mended() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("sound"));
    sandbox.write(session.file(), session.turn(0));
    let file = sandbox.write(".codex/sessions/rollout-a.jsonl.zst", "not compressed at all");
    let ran = sandbox.run(&["sessions", "--json"]);
    assert!(ran.err.contains(file.to_str().unwrap()), "{ran:?}");
    assert_eq!(column(&ran.json(), "id"), ["sound"]);
    assert_eq!(unreadable(&sandbox), [file.to_str().unwrap()]);

    sandbox.start_daemon();
    let rollout = codex(0, "session_meta", json!({"id": "mended", "cwd": "/src"})) + &codex_turn(1, 0);
    sandbox.write(&file, zstd::encode_all(rollout.as_bytes(), 1).unwrap());
    wait_until("the daemon has read it", || unreadable(&sandbox).is_empty());
    assert_eq!(sandbox.sessions(&[]), ["mended", "sound"]);
}

#[test]
fn a_damaged_database_costs_only_itself() {
    let sandbox = Sandbox::with_recordings(&["pi"]);
    let sessions = sandbox.sessions(&[]);
    let file = sandbox.write(DATABASE, "no database".repeat(100));
    assert_eq!(sandbox.sessions(&[]), sessions);
    assert_eq!(unreadable(&sandbox), [file.to_str().unwrap()]);
    fs::remove_file(file).unwrap();
    assert!(unreadable(&sandbox).is_empty());
}

#[test]
fn a_locked_database_costs_only_itself_until_it_is_free() {
    let sandbox = Sandbox::with_recordings(&["opencode", "pi"]);
    let db = lock(&sandbox);
    assert_eq!(sandbox.sessions(&[]), Sandbox::with_recordings(&["pi"]).sessions(&[]));
    assert_eq!(column(&sandbox.status()["unreadable"], "reason"), ["another program has locked it"]);
    drop(db);
    assert_eq!(sandbox.sessions(&[]), Sandbox::with_recordings(&["opencode", "pi"]).sessions(&[]));
    assert!(unreadable(&sandbox).is_empty());
}

#[test]
fn a_running_daemon_reads_a_database_once_its_lock_is_released() {
    let sandbox = Sandbox::with_recordings(&["opencode"]);
    let db = lock(&sandbox);
    sandbox.start_daemon();
    wait_until("the daemon has met the lock", || !unreadable(&sandbox).is_empty());
    assert_eq!(sandbox.status()["sources"], 0);
    drop(db);
    wait_until("the daemon has read it", || unreadable(&sandbox).is_empty());
    assert_ne!(sandbox.status()["sources"], 0);
}

#[test]
fn a_broken_line_in_the_hook_log_is_counted_once() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.state.join("hooks/9000-01-01.jsonl"), "{\n");
    fs::create_dir(sandbox.state.join("hooks/9000-01-02.jsonl")).unwrap();
    for _ in 0..3 {
        sandbox.json(&["ls"]);
        assert_eq!(sandbox.status()["broken_hook_lines"], 2);
    }
}
