//! Antigravity's quirks.

use std::path::Path;

use paddock_engines::{Env, Obstacle};
use serde_json::{Value, json};

use crate::fixture::{Scratch, write};
use crate::install::Installed;

fn step(index: u32, kind: &str, mut fields: Value) -> Value {
    (fields["step_index"], fields["type"]) = (index.into(), kind.into());
    fields["created_at"] = "2026-11-02T09:00:00Z".into();
    fields
}

#[test]
fn the_short_transcript_serves_alone_and_a_repeated_step_answers_no_further_call() {
    let scratch = Scratch::new("antigravity");
    let call =
        |command: &str| json!({"name": "run_command", "args": {"CommandLine": json!(command).to_string()}});
    let steps = [
        step(0, "USER_INPUT", json!({"content": "Go"})),
        step(1, "PLANNER_RESPONSE", json!({"tool_calls": [call("make"), call("ls"), call("pwd")]})),
        step(2, "RUN_COMMAND", json!({"status": "RUNNING"})),
        step(2, "RUN_COMMAND", json!({"status": "DONE"})),
        step(3, "RUN_COMMAND", json!({"exit_code": 1, "content": "No"})),
    ];
    scratch.record("brain/s/.system_generated/logs/transcript.jsonl", &steps);
    let turn = scratch.read().conversation("s").turns.remove(0);
    let tools: Vec<_> = turn.tools.iter().map(|tool| (&*tool.call.summary, tool.ok)).collect();
    assert_eq!(tools, [("make", Some(true)), ("ls", Some(false)), ("pwd", None)]);
}

#[test]
fn hooks_of_a_sub_agent_or_of_the_desktop_app_are_answered_and_not_logged() {
    let scratch = Scratch::new("antigravity");
    let lock = scratch.home.data.join("presence/own.lock");
    write(&lock, "");
    let is_logged = |data: &Path, id: &str| {
        let transcript = data.join(format!("brain/{id}/.system_generated/logs/transcript_full.jsonl"));
        let payload = json!({"conversationId": id, "transcriptPath": transcript}).to_string();
        let heard = scratch.engine.hooks().unwrap().hear_event(
            Some("PreInvocation"),
            payload.as_bytes(),
            &Env::default(),
        );
        assert_eq!(heard.reply, "{}");
        heard.line.is_some()
    };
    let (data, desktop) = (&scratch.home.data, &scratch.home.data.with_file_name("antigravity"));
    assert_eq!(
        [is_logged(data, "own"), is_logged(data, "child"), is_logged(desktop, "own")],
        [true, false, false]
    );
    assert_eq!(scratch.engine.session_held_by(&lock).as_deref(), Some("own"));
}

#[test]
fn our_block_can_be_switched_off() {
    let Installed { scratch, hooks, .. } = Installed::in_empty_home("antigravity");
    assert_eq!(hooks.obstacle(&scratch.home, r#"{"other": {"enabled": false}, "paddock": {}}"#), None);
    assert!(matches!(
        hooks.obstacle(&scratch.home, r#"{"paddock": {"enabled": false}}"#),
        Some(Obstacle::Disabled(_))
    ));
}
