//! Qwen's quirks, as made-up records in the shapes that the real CLI wrote.

use paddock_engines::Outcome::{Completed, Failed, Interrupted};
use paddock_engines::{Env, LaunchPlan, Request, Route, Time, Tokens, engine};
use serde_json::{Value, json};

use crate::fixture::{Scratch, write};
use crate::history::History;
use crate::piecewise::read_with_restarts;

fn dated(records: &[Value]) -> Vec<Value> {
    let date = |(index, mut record): (usize, Value)| {
        (record["uuid"], record["timestamp"]) = (index.to_string().into(), (1000 + index).into());
        record
    };
    records.iter().cloned().enumerate().map(date).collect()
}

fn read(records: &[Value]) -> History {
    let scratch = Scratch::new("qwen");
    scratch.record("projects/p/chats/s.jsonl", &dated(records));
    read_with_restarts(&scratch)
}

fn says(kind: &str, text: &str) -> Value {
    json!({"type": kind, "model": "m", "message": {"parts": [{"text": text}]}})
}

fn with(mut record: Value, fields: Value) -> Value {
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    record
}

fn system(subtype: &str, payload: Value) -> Value {
    json!({"type": "system", "subtype": subtype, "systemPayload": payload})
}

fn billed() -> Value {
    let event = json!({
        "event.name": "qwen-code.api_response", "prompt_id": "s########0", "model": "m", "input_token_count": 1000,
        "cached_content_token_count": 400, "output_token_count": 200, "thoughts_token_count": 50,
    });
    system("ui_telemetry", json!({"uiEvent": event}))
}

fn refused(prompt: &str, status: u32) -> Value {
    let event = json!({
        "event.name": "qwen-code.api_error", "prompt_id": prompt, "status_code": status, "error_message": "No",
    });
    system("ui_telemetry", json!({"uiEvent": event}))
}

#[test]
fn a_reply_that_no_finished_request_precedes_was_cut_short() {
    let [one, two] = ["One", "Two"].map(|prompt| says("user", prompt));
    read(&[one, says("assistant", "Beg"), two, billed(), says("assistant", "Whole.")])
        .assert_turns("s", &[("One", Some(Interrupted), None), ("Two", Some(Completed), Some("Whole."))]);
}

#[test]
fn a_request_fails_the_turn_only_if_it_is_the_turns_own_and_is_not_tried_again() {
    let outcome = |prompt, status, attempts| {
        let records = [vec![says("user", "Go")], vec![refused(prompt, status); attempts]].concat();
        read(&records).conversation("s").turns[0].outcome
    };
    assert_eq!(outcome("s########0", 400, 1), Some(Failed));
    assert_eq!(outcome("s#extractor#0", 400, 1), None);
    assert_eq!((outcome("s########0", 500, 6), outcome("s########0", 500, 7)), (None, Some(Failed)));
}

#[test]
fn a_fork_bills_only_its_own_requests_and_cached_tokens_only_once() {
    let turn = [says("user", "Go"), billed(), says("assistant", "Done.")];
    let copies = turn.clone().map(|record| with(record, json!({"forkedFrom": {"sessionId": "first"}})));
    let history = read(&[copies, turn].concat());
    assert_eq!(history.tokens(), Tokens { input: 600, cache_read: 400, cache_write: 0, output: 200 });
    assert_eq!(history.conversation("s").session.forked_from.as_deref(), Some("first"));
}

#[test]
fn only_what_was_typed_is_a_prompt() {
    let report = json!({"provenance": "system", "systemPayload": {"displayText": "Agent completed."}});
    let mention = json!({"message": {"parts": [{"text": "See @a"}, {"text": "Content from a"}]}});
    let history = read(&[
        system("slash_command", json!({"rawCommand": "/init", "sentToModel": true})),
        says("user", "You are Qwen Code"),
        with(says("user", "Also this"), json!({"subtype": "mid_turn_user_message"})),
        billed(),
        says("assistant", "Begun."),
        with(says("user", "<task-notification>"), report),
        billed(),
        says("assistant", "Done."),
        with(says("user", ""), mention),
    ]);
    history.assert_turns("s", &[("/init", Some(Completed), Some("Done.")), ("See @a", None, None)]);
}

#[test]
fn a_sub_agent_works_until_its_description_says_otherwise() {
    let scratch = Scratch::new("qwen");
    let records = dated(&[says("user", "Count"), says("assistant", "I will look.")]);
    let file = scratch.record("projects/p/subagents/s/agent-a.jsonl", &records);
    let outcomes = ["running", "completed", "failed", "cancelled"].map(|status| {
        let meta = json!({
            "agentId": "a", "parentSessionId": "s", "createdAt": 1000, "lastUpdatedAt": 2000, "status": status,
        });
        write(&file.with_extension("meta.json"), format!("{meta:#}"));
        scratch.read().conversation("a").turns[0].outcome
    });
    assert_eq!(outcomes, [None, Some(Completed), Some(Failed), Some(Interrupted)]);
}

#[test]
fn a_process_is_in_the_last_session_that_it_opened_and_never_in_one_from_before_it_started() {
    let scratch = Scratch::new("qwen");
    for (id, pid, at) in [("first", 7, 1.0), ("cleared", 7, 2.0), ("other", 8, 3.0)] {
        let runtime = json!({"pid": pid, "session_id": id, "started_at": at});
        scratch.record(&format!("projects/p/chats/{id}.runtime.json"), &[runtime]);
    }
    let session = |started| Some(scratch.engine.report(&scratch.home, 7, started, None)?.session);
    assert_eq!(session(Time(0)).as_deref(), Some("cleared"));
    assert_eq!(session(Time(Time::now().0 + 60_000)), None);
}

fn on_relay(env: &Env, args: &str) -> Result<LaunchPlan, String> {
    engine("qwen").unwrap().plan(&Request {
        env,
        folder: "/files".as_ref(),
        resumed: None,
        mode: None,
        model: None,
        args: &shlex::split(args).unwrap(),
        prompt: None,
        route: Some(&Route { url: "http://relay/v1".into(), model: Some("m".into()) }),
        back_to: None,
    })
}

#[test]
fn a_relay_launch_drops_the_users_own_login_from_the_arguments() {
    let plan = on_relay(&Env::default(), "--openai-api-key own --auth-type anthropic -d").unwrap();
    assert_eq!(plan.args[2..], ["-d", "--auth-type", "openai", "--model", "m"]);
}

#[test]
fn a_relay_launch_is_refused_where_it_would_displace_an_administrators_settings() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let env = Env::default().with("QWEN_CODE_SYSTEM_SETTINGS_PATH", file.path());
    assert!(on_relay(&env, "").is_err_and(|why| why.contains("losing the rules")));
}
