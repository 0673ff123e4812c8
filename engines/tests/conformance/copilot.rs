//! Copilot's quirks, as small made-up records.

use std::path::{Path, PathBuf};

use paddock_engines::Outcome::{Completed, Interrupted};
use paddock_engines::{Env, Mode, Obstacle, Recalled, Signal, Time, engine};
use serde_json::{Value, json};

use crate::fixture::{Scratch, write};
use crate::install::Installed;
use crate::piecewise::read_with_restarts;
use crate::wanted::{RELAY_URL, Wanted};

const ORIGINAL: &str = "e6490dd0-a99b-4f84-9e02-c4df0ecdc639";

fn record(at: i64, kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data, "id": format!("{kind} {at}"), "timestamp": Time(at)})
}

fn start(id: &str, at: i64) -> Value {
    record(at, "session.start", json!({"sessionId": id, "startTime": Time(at), "context": {"cwd": "/p"}}))
}

fn turn(at: i64, prompt: &str) -> Vec<Value> {
    vec![
        record(at, "user.message", json!({"content": prompt})),
        record(at, "assistant.message", json!({"content": "Done", "model": "m", "toolRequests": []})),
        record(at, "assistant.turn_end", json!({})),
    ]
}

fn request(at: i64, output: u32) -> Value {
    let usage = json!({"model": "a/m", "modelDisplayName": "own/a/m", "outputTokens": output});
    record(at, "session.usage_record", json!({"usage": usage}))
}

fn shutdown(at: i64, output: u32) -> Value {
    record(at, "session.shutdown", json!({"modelMetrics": {"m": {"usage": {"outputTokens": output}}}}))
}

fn save(scratch: &Scratch, id: &str, records: &[Vec<Value>]) -> PathBuf {
    scratch.record(&format!("session-state/{id}/events.jsonl"), &records.concat())
}

#[test]
fn totals_at_shutdown_are_never_added_up_and_count_only_where_requests_are_not_recorded() {
    let output = |between: Vec<Value>| {
        let scratch = Scratch::new("copilot");
        save(
            &scratch,
            "s",
            &[vec![start("s", 1)], turn(2, "Go"), between, vec![shutdown(4, 10), shutdown(5, 25)]],
        );
        read_with_restarts(&scratch).tokens().output
    };
    assert_eq!((output(vec![]), output(vec![request(3, 7)])), (25, 7));
}

#[test]
fn a_fork_names_its_original_and_is_billed_only_for_its_own_requests() {
    let (scratch, copied) = (Scratch::new("copilot"), [turn(2, "First"), vec![request(3, 100)]].concat());
    let notice =
        json!({"infoType": "fork", "message": format!("Forked from \"A (b)\" ({ORIGINAL}) as \"A\" (f).")});
    save(&scratch, ORIGINAL, &[vec![start(ORIGINAL, 1)], copied.clone()]);
    let own = vec![request(7, 50), shutdown(8, 150)];
    save(
        &scratch,
        "f",
        &[vec![start("f", 5)], copied, vec![record(5, "session.info", notice)], turn(6, "Second"), own],
    );
    let history = read_with_restarts(&scratch);
    history.assert_turns("f", &[("Second", Some(Completed), Some("Done"))]);
    assert_eq!(history.conversation("f").session.forked_from.as_deref(), Some(ORIGINAL));
    assert_eq!(history.tokens().output, 150);
}

#[test]
fn steering_joins_the_turn_and_the_users_own_command_is_no_tool() {
    let scratch = Scratch::new("copilot");
    let records = vec![
        start("s", 1),
        record(2, "tool.user_requested", json!({"toolCallId": "own"})),
        record(2, "tool.execution_complete", json!({"toolCallId": "own", "success": true})),
        record(3, "user.message", json!({"content": "Go"})),
        record(4, "user.message", json!({"content": "Faster", "delivery": "steering"})),
        record(5, "user.message", json!({"content": "Injected", "source": "skill-pdf"})),
        record(6, "abort", json!({})),
    ];
    save(&scratch, "s", &[records]);
    let history = read_with_restarts(&scratch);
    history.assert_turns("s", &[("Go", Some(Interrupted), None)]);
    assert!(history.events().all(|event| event.body.name() != "tool_result"));
}

#[test]
fn a_session_that_was_never_prompted_is_none() {
    let scratch = Scratch::new("copilot");
    write(
        &scratch.home.data.join("session-state/s/workspace.yaml"),
        "id: s\ncreated_at: 2027-01-02T17:23:57.817Z\n",
    );
    scratch.record("session-state/s/files/events.jsonl", &turn(1, "The agent's own file"));
    assert!(scratch.read().sessions.is_empty());
}

#[test]
fn the_file_that_a_process_holds_names_its_session() {
    let held = |file: &str| engine("copilot").unwrap().session_held_by(Path::new(file));
    assert_eq!(held("/h/session-state/s/inuse.7.hold").as_deref(), Some("s"));
    assert_eq!((held("/h/session-state/s/session.db"), held("/p/s/inuse.7.hold")), (None, None));
}

#[test]
fn no_hook_is_on_an_event_that_denies_the_tool_when_the_hook_fails() {
    let events = Installed::in_empty_home("copilot").events();
    assert!(
        events.contains("agentStop")
            && !events.contains("preToolUse")
            && !events.contains("permissionRequest")
    );
}

#[test]
fn an_approval_is_answered_by_its_own_command_even_in_a_sub_agent() {
    let hear = |event, mut fields: Value| {
        (fields["sessionId"], fields["parentAgentId"]) = ("child".into(), "s".into());
        let hooks = engine("copilot").unwrap().hooks().unwrap();
        let line =
            hooks.hear_event(Some(event), fields.to_string().as_bytes(), &Env::default()).line.unwrap();
        assert_eq!(line.session.as_deref(), Some("s"));
        line.signal
    };
    let asking = json!({"notification_type": "permission_prompt", "message": "Run command: echo a: b"});
    let Some(Signal::Asked { id: Some(id), .. }) = hear("notification", asking) else {
        panic!("it did not ask")
    };
    let ran = |command| hear("postToolUse", json!({"toolArgs": {"command": command}}));
    assert_eq!(ran("echo a: b"), Some(Signal::Answered { id }));
    assert_ne!(ran("ls"), ran("echo a: b"));
    assert_eq!(hear("agentStop", json!({})), None);
}

#[test]
fn the_switch_for_all_hooks_is_found_in_the_settings_beside_them() {
    let installed = Installed::in_empty_home("copilot");
    let obstacle = || installed.hooks.obstacle(&installed.scratch.home, &installed.text().unwrap());
    assert_eq!(obstacle(), None);
    write(&installed.scratch.home.config.join("settings.json"), r#"{"disableAllHooks": true}"#);
    assert!(matches!(obstacle(), Some(Obstacle::Disabled(_))));
}

#[test]
fn a_relay_gets_its_model_and_none_of_the_users_own_provider_settings() {
    let variables = &[("COPILOT_PROVIDER_BEARER_TOKEN", "own"), ("COPILOT_PROVIDER_API_KEY_COMMAND", "own")];
    let wanted =
        Wanted { variables, resumed: Some(Recalled::default()), on_relay: true, ..Wanted::default() };
    let plan = wanted.plan(&Scratch::new("copilot")).unwrap();
    assert_eq!(plan.args, ["--resume", "s", "--model", "relay-model"]);
    assert_eq!(plan.env.text("COPILOT_PROVIDER_BASE_URL"), Some(RELAY_URL));
    assert!(plan.env.variables().all(|(_, value)| value != "own"));
}

#[test]
fn a_session_left_in_allow_all_is_not_passed_off_as_resumed_in_a_lower_mode() {
    let scratch = Scratch::new("copilot");
    let records = vec![
        record(1, "session.permissions_changed", json!({"allowAllPermissions": true})),
        record(2, "session.mode_changed", json!({"newMode": "plan"})),
        request(3, 1),
    ];
    let recalled = scratch.engine.launcher().recall(&save(&scratch, "s", &[records])).unwrap();
    assert_eq!((recalled.mode, recalled.provider.as_deref()), (Some(Mode::Bypass), Some("own")));
    let plan = |mode| Wanted { mode, resumed: Some(recalled.clone()), ..Wanted::default() }.plan(&scratch);
    assert!(plan(Some(Mode::Ask)).is_err() && plan(Some(Mode::Bypass)).is_ok());
}
