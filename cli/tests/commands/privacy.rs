//! What Paddock prints, keeps and leaves alone.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use walkdir::WalkDir;

use crate::hook::{payload, send};
use crate::records::{Claude, text};
use crate::sandbox::{PADDOCK, Sandbox, engine_names, files, run};

/// A session with `words` wherever a user, a model or a tool can put them. It ends in an open turn.
fn transcript(session: Claude, words: &str) -> String {
    let call = |id, name, input| json!({"type": "tool_use", "id": id, "name": name, "input": input});
    let failure = json!({"type": "tool_result", "tool_use_id": "a", "is_error": true, "content": words});
    [
        session.prompt(0, words),
        session.block(0, json!({"type": "thinking", "thinking": words}), 1),
        session.block(0, call("a", "Bash", json!({"command": words})), 1),
        session.record("user", "failure", json!({"content": [failure]})),
        session.block(0, text(words), 1),
        format!("{}\n", json!({"type": "custom-title", "customTitle": words})),
        session.prompt(1, words),
        session.block(1, call("b", "Write", json!({"file_path": "/src/key", "content": words})), 1),
        session.prompt(2, &format!("<bash-input>{words}</bash-input>")),
    ]
    .concat()
}

#[test]
fn escape_sequences_in_a_transcript_never_reach_the_terminal() {
    let words = "one\x1b[2J two\x1b]0;title\x07 three\x1b]52;c;eA==\x1b\\ \u{9b}2J\r\x08 last";
    let (sandbox, session) = (Sandbox::new(), Claude { cwd: words, ..Claude::old("noisy") });
    sandbox.write(session.file(), transcript(session, words));
    for args in [
        &["sessions"][..],
        &["sessions", "--json"],
        &["show", "noisy", "--reasoning"],
        &["show", "noisy", "--reasoning", "--markdown"],
        &["show", "noisy", "--json"],
        &["events"],
    ] {
        let printed = sandbox.run(args).ok();
        assert!(printed.contains("last"), "{args:?}: {printed}");
        assert!(
            !printed.contains(|letter: char| letter.is_control() && letter != '\n'),
            "{args:?}: {printed:?}"
        );
    }
    assert_eq!(sandbox.json(&["show", "noisy"])["turns"][0]["answer"], words);
}

#[test]
fn token_shapes_reach_no_stored_file() {
    let secret = "Zq7".repeat(12);
    let (sandbox, session) = (Sandbox::new(), Claude::old("leaky"));
    let words = format!("use sk-ant-{secret} or ghp_{secret} here");
    sandbox.write(session.file(), transcript(session, &words));
    let mut event = payload(&sandbox, "PermissionRequest");
    (event["tool_name"], event["tool_input"]) = (json!("Bash"), json!({"command": words}));
    send(&mut sandbox.command(&["hook", "claude"]), event.to_string()).ok();
    assert_eq!(sandbox.json(&["show", "leaky"])["turns"][0]["prompt"], "use [masked] or [masked] here");
    let stored = files(&sandbox.state);
    let holders = |text: &str| -> Vec<_> {
        stored
            .iter()
            .filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text))
            .map(|(path, _)| path)
            .collect()
    };
    assert!(!holders("use [masked]").is_empty() && !holders("PermissionRequest").is_empty());
    assert!(holders(&secret).is_empty(), "{:?}", holders(&secret));
}

#[test]
fn state_files_are_private_under_any_umask() {
    let sandbox = Sandbox::with_recordings(&engine_names()).with_state_at("new/state");
    let script = r#"umask 0; "$0" hook claude && "$0" daemon start && "$0" sessions"#;
    send(&mut sandbox.program("/bin/sh", &["-c", script, PADDOCK]), payload(&sandbox, "Stop").to_string())
        .ok();
    assert!(sandbox.state.join("history.db-wal").exists() && !files(&sandbox.state.join("hooks")).is_empty());
    for entry in WalkDir::new(&sandbox.state).into_iter().map(Result::unwrap) {
        let mode = entry.path().metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(mode, if entry.file_type().is_dir() { 0o700 } else { 0o600 }, "{entry:?}");
    }
}

#[test]
fn reading_writes_nothing_into_a_vendors_home() {
    let sandbox = Sandbox::with_recordings(&engine_names()).with_state_at("state");
    let listing = || -> Vec<_> {
        let walk = WalkDir::new(&sandbox.home).min_depth(1).sort_by_file_name().into_iter();
        let entries = walk.filter_entry(|entry| entry.path() != sandbox.state).map(Result::unwrap);
        entries.map(|entry| (entry.metadata().unwrap().modified().unwrap(), entry.into_path())).collect()
    };
    let before = listing();
    for args in [
        &["ls"][..],
        &["sessions"],
        &["usage"],
        &["events"],
        &["engines"],
        &["hooks", "status"],
        &["daemon", "stop"],
    ] {
        run(&mut sandbox.command(args)).ok();
    }
    assert_eq!(listing(), before);
}
