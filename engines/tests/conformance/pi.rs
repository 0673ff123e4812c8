//! Pi's quirks.

use paddock_engines::Outcome::{Completed, Failed};
use paddock_engines::{Body, Time, Tokens};
use serde_json::{Value, json};

use crate::fixture::Scratch;
use crate::piecewise::read_with_restarts;

/// What each reply used. Pi's counts need no correction.
const REQUEST: Tokens = Tokens { input: 100, cache_read: 30, cache_write: 4, output: 20 };

fn header(id: &str, at: u32, original: Option<&str>) -> Value {
    json!({"type": "session", "id": id, "timestamp": at, "cwd": "/project", "parentSession": original})
}

fn message(at: u32, message: Value) -> Value {
    json!({"type": "message", "id": at.to_string(), "timestamp": at, "message": message})
}

fn user(at: u32, text: &str) -> Value {
    message(at, json!({"role": "user", "content": text}))
}

fn reply(at: u32, text: &str) -> Value {
    let usage = json!({"input": 100, "cacheRead": 30, "cacheWrite": 4, "output": 20, "reasoning": 5});
    let content = json!([{"type": "text", "text": text}]);
    message(at, json!({"role": "assistant", "content": content, "stopReason": "stop", "usage": usage}))
}

#[test]
fn a_retry_that_succeeds_completes_the_turn() {
    let scratch = Scratch::new("pi");
    let error = message(3, json!({"role": "assistant", "stopReason": "error", "errorMessage": "429: busy"}));
    let retry =
        json!({"type": "context_edit", "id": "4", "timestamp": 4, "targetId": "3", "replacement": null});
    scratch.record("1_s.jsonl", &[header("s", 1, None), user(2, "Go"), error, retry, reply(5, "Gone.")]);
    let history = read_with_restarts(&scratch);
    history.assert_turns("s", &[("Go", Some(Completed), Some("Gone."))]);
    assert_eq!((&history.conversation("s").turns[0].error, history.tokens()), (&None, REQUEST));
    assert!(
        history
            .events()
            .any(|event| matches!(&event.body, Body::Error(error) if error.limit && error.retrying))
    );
}

#[test]
fn a_limit_with_no_status_is_known_by_its_wording() {
    let scratch = Scratch::new("pi");
    let reason = "You have hit your ChatGPT usage limit (plus plan). Try again in ~12 min.";
    let error = message(3, json!({"role": "assistant", "stopReason": "error", "errorMessage": reason}));
    scratch.record("1_s.jsonl", &[header("s", 1, None), user(2, "Go"), error]);
    let history = read_with_restarts(&scratch);
    history.assert_turns("s", &[("Go", Some(Failed), None)]);
    let reset = Some(Time(3 + 13 * 60_000));
    assert!(
        history.events().any(
            |event| matches!(&event.body, Body::Error(error) if error.limit && error.resets_at == reset)
        )
    );
}

#[test]
fn a_fork_does_not_bill_the_lines_that_it_copied() {
    let scratch = Scratch::new("pi");
    scratch.record("1_my_s.jsonl", &[header("my_s", 1, None), user(2, "Go"), reply(3, "Gone.")]);
    let fork = header("f", 4, Some("/sessions/1_my_s.jsonl"));
    scratch
        .record("4_f.jsonl", &[fork, user(2, "Go"), reply(3, "Gone."), user(5, "On"), reply(6, "Further.")]);
    let history = read_with_restarts(&scratch);
    assert_eq!(history.tokens(), [REQUEST; 2].into_iter().sum());
    let session = history.conversation("f").session;
    assert_eq!((session.forked_from.as_deref(), session.parent), (Some("my_s"), None));
}

#[test]
fn a_skills_text_is_no_part_of_the_prompt() {
    let (scratch, skill) = (Scratch::new("pi"), "<skill name=\"tidy\">Long text</skill>");
    let records =
        [header("s", 1, None), user(2, &format!("{skill}\n\nFix it")), reply(3, "Fixed."), user(4, skill)];
    scratch.record("1_s.jsonl", &records);
    scratch
        .read()
        .assert_turns("s", &[("Fix it", Some(Completed), Some("Fixed.")), ("/skill:tidy", None, None)]);
}
