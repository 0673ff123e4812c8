//! Cursor's quirks.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use paddock_engines::Outcome::{Completed, Failed, Interrupted};
use paddock_engines::{Body, Env, Mode, Tokens, engine};
use serde_json::{Value, json};

use crate::fixture::{Fixture, Scratch, write};
use crate::history::History;
use crate::hooks::{Recorded, logged};
use crate::install::Installed;

const FILE: &str = "projects/p/agent-transcripts/s/s.jsonl";

fn said(role: &str, text: &str) -> Value {
    json!({"role": role, "message": {"content": [{"type": "text", "text": text}]}})
}

fn ended(status: &str, error: &str) -> Value {
    json!({"type": "turn_ended", "status": status, "error": error})
}

#[test]
fn an_outcome_that_the_next_prompt_writes_over_is_kept_and_nothing_is_read_twice() {
    let (scratch, mut history) = (Scratch::new("cursor"), History::default());
    let mut records = Vec::new();
    for (prompt, end) in
        [("One", ended("error", "Overloaded")), ("Two", ended("error", "User aborted request"))]
    {
        records.extend([said("user", prompt), said("assistant", "Well"), end]);
        scratch.record(FILE, &records);
        history.catch_up(&scratch);
        records.pop();
    }
    history.assert_turns("s", &[("One", Some(Failed), None), ("Two", Some(Interrupted), None)]);
    assert_eq!((history.erasures, history.events().filter(|event| event.opens_turn()).count()), (0, 2));
    assert!(
        history.events().all(|event| event.at.0 > 1_700_000_000_000),
        "with no time written, the file's serves"
    );
}

#[test]
fn a_prompts_time_is_read_in_its_own_zone() {
    for (zone, utc) in [("UTC", "16:05"), ("UTC-7", "23:05"), ("UTC+5:30", "10:35"), ("UTC-3:30", "19:35")] {
        let scratch = Scratch::new("cursor");
        let typed = format!(
            "<timestamp>Monday, Mar 2, 2026, 4:05 PM ({zone})</timestamp>\n<user_query>\nHi\n</user_query>"
        );
        scratch.record(FILE, &[said("user", &typed), said("assistant", "Hello"), ended("success", "")]);
        let history = scratch.read();
        history.assert_turns("s", &[("Hi", Some(Completed), Some("Hello"))]);
        assert_eq!(
            history.conversation("s").turns[0].started_at.to_string(),
            format!("2026-03-02T{utc}:00.000Z")
        );
    }
}

#[test]
fn a_sub_agent_can_be_filed_under_its_parent_and_a_chat_under_the_desktops_config() {
    let scratch = Scratch::new("cursor");
    scratch.record("projects/p/agent-transcripts/s/subagents/c.jsonl", &[said("user", "Count")]);
    write(
        &scratch.path().join(".config/cursor/chats/h/s/meta.json"),
        r#"{"createdAtMs":1790000000000,"cwd":"/p"}"#,
    );
    let history = scratch.read();
    assert_eq!(history.conversation("c").session.parent.as_deref(), Some("s"));
    assert_eq!(history.conversation("s").session.cwd.as_deref(), Some("/p"));
    assert_eq!(scratch.engine.session_held_by(Path::new("/c/chats/h/s/store.db")).as_deref(), Some("s"));
    assert_eq!(scratch.engine.session_held_by(Path::new("/project/a/b/store.db")), None);
}

#[test]
fn each_turns_tokens_are_logged_once_without_their_cached_part_or_the_users_address() {
    let lines = logged("cursor", &Fixture::of("cursor").lines("hooks.jsonl")).unwrap();
    let events = lines.iter().filter_map(|line| line.usage_run()).flat_map(|run| run.events);
    let tokens = events
        .filter_map(|event| if let Body::Usage(usage) = event.body { Some(usage.tokens()) } else { None });
    assert_eq!(
        tokens.collect::<Vec<_>>(),
        [Tokens { input: 200, cache_read: 600, cache_write: 100, output: 40 }; 3]
    );
    assert!(!json!(lines).to_string().contains('@'));
}

#[test]
fn no_hook_gates_a_tool_and_claudes_hook_stays_out_of_cursors_turns() {
    let events = Installed::in_empty_home("cursor").events();
    assert!(
        events.iter().all(|event| !event.starts_with("before") || event == "beforeSubmitPrompt"),
        "{events:?}"
    );
    for Recorded { payload, .. } in Fixture::of("cursor").lines("hooks.jsonl") {
        let [own, claudes] = ["cursor", "claude"].map(|name| {
            engine(name).unwrap().hooks().unwrap().hear(payload.to_string().as_bytes(), &Env::default())
        });
        assert_eq!((own.line.is_some(), own.reply, claudes.line, claudes.reply), (true, "{}", None, "{}"));
    }
}

#[test]
fn auto_mode_is_forced_only_on_a_build_that_shows_it_has_nothing_milder() {
    let scratch = Scratch::new("cursor");
    let (env, program) =
        (Env::at(scratch.path()).with("PATH", scratch.path()), scratch.path().join("cursor-agent"));
    for (help, flag) in
        [("--force --auto-review", "--auto-review"), ("--force", "--force"), ("", "--auto-review")]
    {
        // Written by another process, or a test that forks meanwhile would keep the file busy.
        let script = format!("printf '#!/bin/sh\\necho {help}\\n' >\"$0\"");
        assert!(
            std::process::Command::new("sh").args(["-c", &script]).arg(&program).status().unwrap().success()
        );
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        assert_eq!(scratch.engine.mode_words(Mode::Auto, &env), Some(&[flag][..]), "{help}");
    }
}
