//! Gemini's quirks, as made-up records in the shapes that the real CLI wrote.

use paddock_engines::Outcome::{Completed, Interrupted};
use paddock_engines::{Obstacle, Tokens};
use serde_json::{Value, json};

use crate::fixture::{Fixture, Scratch};
use crate::history::History;
use crate::piecewise::read_with_restarts;

fn read(records: &[Value]) -> History {
    let scratch = Scratch::new("gemini");
    let header = json!({"sessionId": "s", "startTime": 1, "kind": "main"});
    scratch.record("tmp/p/chats/session-1-s.jsonl", &[&[header], records].concat());
    read_with_restarts(&scratch)
}

fn message(at: i64, kind: &str, content: Value) -> Value {
    json!({"id": at.to_string(), "timestamp": at, "type": kind, "content": content})
}

fn user(at: i64, text: &str) -> Value {
    message(at, "user", json!([{"text": text}]))
}

fn saved() -> Value {
    json!({"$set": {"lastUpdated": 1}})
}

/// With a call, if that has a `status`.
fn reply(at: i64, text: &str, status: Option<&str>) -> Value {
    let mut reply = message(at, "gemini", text.into());
    reply["model"] = "m".into();
    reply["tokens"] = json!({"input": 1000, "cached": 400, "output": 200, "thoughts": 50});
    let call = |status| json!({"id": "c", "name": "read_file", "status": status, "timestamp": at});
    reply["toolCalls"] = status.into_iter().map(call).collect();
    reply
}

#[test]
fn a_launch_with_no_prompt_is_no_session() {
    let context = user(2, "<session_context>\nHere\n</session_context>");
    let command = user(3, "I ran the following shell command:\n```sh\nls\n```");
    assert!(read(&[context, saved(), command, saved()]).sessions.is_empty());
}

#[test]
fn a_call_that_follows_its_reply_takes_the_turn_up_again_and_is_not_billed_again() {
    let history =
        read(&[user(2, "Go"), saved(), reply(3, "Look.", None), reply(3, "Look.", Some("scheduled"))]);
    history.assert_turns("s", &[("Go", None, None)]);
    assert_eq!(history.tokens(), Tokens { input: 600, cache_read: 400, cache_write: 0, output: 250 });
}

#[test]
fn a_cancelled_call_that_is_written_again_does_not_undo_the_interrupt() {
    let cancelled = reply(3, "Look.", Some("cancelled"));
    let notice = message(4, "info", "Request cancelled.".into());
    let history =
        read(&[user(2, "Go"), saved(), cancelled.clone(), notice, cancelled, user(9, "Next"), saved()]);
    history.assert_turns("s", &[("Go", Some(Interrupted), None), ("Next", None, None)]);
    assert_eq!(history.events().filter(|event| event.body.name() == "turn_end").count(), 1);
}

#[test]
fn a_file_converted_from_the_old_format_keeps_its_prompts() {
    read(&[message(2, "user", "Go".into()), reply(3, "Done.", None)])
        .assert_turns("s", &[("Go", Some(Completed), Some("Done."))]);
}

#[test]
fn of_a_compaction_and_a_resume_that_both_rewrite_the_header_only_one_compacts() {
    let history = Fixture::of("gemini").copy().read();
    assert_eq!(history.events().filter(|event| event.body.name() == "compaction").count(), 1);
}

#[test]
fn hooks_that_the_user_switched_off_are_an_obstacle() {
    let scratch = Scratch::new("gemini");
    let is_off = |switches: Value| {
        let settings = json!({"hooksConfig": switches}).to_string();
        matches!(
            scratch.engine.hooks().unwrap().obstacle(&scratch.home, &settings),
            Some(Obstacle::Disabled(_))
        )
    };
    assert!(is_off(json!({"enabled": false})) && is_off(json!({"disabled": ["paddock"]})));
    assert!(!is_off(json!({"disabled": ["other"]})));
}

#[test]
fn a_chat_that_was_deleted_while_empty_and_grew_again_without_its_header_keeps_its_id() {
    let scratch = Scratch::new("gemini");
    scratch.record("tmp/p/logs.json", &[json!([{"sessionId": "7f07d0ed-whole"}, {"sessionId": "other"}])]);
    scratch.record("tmp/p/chats/session-2027-01-04T13-51-7f07d0ed.jsonl", &[user(2, "Go"), saved()]);
    scratch.read().assert_turns("7f07d0ed-whole", &[("Go", None, None)]);
}
