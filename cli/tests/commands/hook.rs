//! `paddock hook`, which must never disturb the agent that runs it.

use std::io::{Seek, Write};
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{Process, Ran, Sandbox, files, run};

/// What Claude gives a hook.
pub fn payload(sandbox: &Sandbox, event: &str) -> Value {
    json!({"hook_event_name": event, "session_id": "a", "transcript_path": sandbox.path(".claude/projects/app/a.jsonl")})
}

pub fn send(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).unwrap();
    file.rewind().unwrap();
    run(command.stdin(file))
}

pub fn logged(sandbox: &Sandbox) -> Vec<Value> {
    let bytes: Vec<u8> = files(&sandbox.state.join("hooks")).into_values().flatten().collect();
    String::from_utf8(bytes).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn it_exits_with_zero_and_prints_nothing_whatever_it_is_given() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    sandbox.write(".config/paddock/config.toml", "[broken");
    let sound = payload(&sandbox, "Stop").to_string();
    for (args, input) in [
        (&["hook", "claude"][..], &b"{\"hook_event_name\": "[..]),
        (&["hook", "codex"], b"\xff\xfe\0"),
        (&["hook", "claude"], b""),
        (&["hook", "claude"], b"[]"),
        (&["hook"], sound.as_bytes()),
        (&["hook", "--help"], sound.as_bytes()),
        (&["hook", "clod"], sound.as_bytes()),
        (&["hook", "claude", "--state", "file/state"], sound.as_bytes()),
        (&["hook", "claude", "--novelty", "--state"], sound.as_bytes()),
    ] {
        let ran = send(&mut sandbox.command(args), input);
        assert_eq!((ran.code, &*ran.out, &*ran.err), (Some(0), "", ""), "{args:?}");
    }
    assert_eq!(logged(&sandbox).len(), 1, "an unknown argument does not cost the event");
}

#[test]
fn it_logs_with_no_daemon_and_with_one_that_never_answers() {
    let sandbox = Sandbox::new().with_state_at("s");
    let input = sandbox.write("input", payload(&sandbox, "Stop").to_string());
    let hook = || {
        let mut command = sandbox.command(&["hook", "claude"]);
        Process(command.stdin(std::fs::File::open(&input).unwrap()).spawn().unwrap()).exit_code()
    };
    assert_eq!(hook(), Some(0));
    assert_eq!(sandbox.status()["running"], false);
    let _silent = UnixListener::bind(sandbox.state.join("daemon.sock")).unwrap();
    assert_eq!(hook(), Some(0));
    assert_eq!(logged(&sandbox).len(), 2);
}

#[test]
fn hooks_that_run_at_once_each_log_one_short_line() {
    let sandbox = Sandbox::new();
    let mut event = payload(&sandbox, "PostToolUse");
    event["tool_response"] = "x".repeat(200_000).into();
    let spawn = |_| Process(sandbox.command(&["hook", "claude"]).stdin(Stdio::piped()).spawn().unwrap());
    let mut hooks: Vec<_> = (0..20).map(spawn).collect();
    let input = event.to_string();
    hooks.iter_mut().for_each(|hook| hook.0.stdin.as_mut().unwrap().write_all(input.as_bytes()).unwrap());
    hooks.iter_mut().for_each(|hook| drop(hook.0.stdin.take()));
    assert!(hooks.iter_mut().all(|hook| hook.exit_code() == Some(0)));
    let lines = logged(&sandbox);
    assert_eq!(lines.len(), 20);
    assert!(lines.iter().all(|line| line["event"] == "PostToolUse" && line.to_string().len() < 1000));
}
