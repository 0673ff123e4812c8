//! What installed hooks and plugins make of a vendor's events.

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use paddock_engines::{Env, Heard, HookLine, Outcome, Signal, Time, WaitingFor, engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fixture::{Fixture, Scratch, write};
use crate::install::{self, Installed};

#[derive(Clone, Serialize, Deserialize)]
pub struct Recorded {
    pub at: f64,
    pub event: String,
    pub payload: Value,
}

/// The lines that the engine's hooks log for `events`; `None` if that takes Node, and there is none.
pub fn logged(name: &str, events: &[Recorded]) -> Option<Vec<HookLine>> {
    let installed = Installed::in_empty_home(name);
    if installed.is_plugin() {
        run_plugin(&installed, events)?;
        let days = fs::read_dir(install::setup(&installed.scratch).state.join("hooks")).into_iter().flatten();
        let mut days: Vec<_> = days.map(|day| day.unwrap().path()).collect();
        days.sort();
        let log: String = days.iter().map(|day| fs::read_to_string(day).unwrap()).collect();
        let lines: Vec<HookLine> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        for line in &lines {
            assert_eq!((line.v, &*line.engine), (HookLine::VERSION, name));
            assert_eq!(line.config.as_ref(), Some(&installed.scratch.home.config));
            assert!(line.pid.is_some() && line.at > Time(0));
        }
        return Some(lines);
    }
    let handlers = installed.handlers();
    let heard = events.iter().filter_map(|Recorded { event, payload, .. }| {
        let handler = handlers.iter().find(|handler| handler.event == *event)?;
        let named = handler.command.contains(" --event ").then_some(&**event);
        Some(installed.hooks.hear_event(named, payload.to_string().as_bytes(), &Env::default()).line.unwrap())
    });
    Some(heard.collect())
}

pub fn run_plugin(installed: &Installed, events: &[Recorded]) -> Option<()> {
    let home = installed.scratch.path();
    write(&home.join("plugin.mjs"), installed.text().unwrap());
    write(&home.join("events"), events.iter().map(|event| format!("{}\n", json!(event))).collect::<String>());
    let host = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/plugin_host.mjs");
    match Command::new("node").arg(host).args([home.join("plugin.mjs"), home.join("events")]).output() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            // Written past the harness, which hides what a passing test prints.
            let notice = format!("skipped: {}'s plugin needs node\n", installed.scratch.engine.name());
            std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
            None
        }
        output => {
            let output = output.unwrap();
            assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
            Some(())
        }
    }
}

fn hear(name: &str, payload: &Value, env: &Env) -> Heard {
    engine(name).unwrap().hooks().unwrap().hear(payload.to_string().as_bytes(), env)
}

/// A word for each signal. An answer has one only if its id is that of an open request.
fn words(lines: &[HookLine]) -> String {
    let mut open = HashSet::new();
    let words = lines.iter().filter_map(|line| {
        Some(match line.signal.as_ref()? {
            Signal::Ready => "ready".to_owned(),
            Signal::TurnStarted => "started".to_owned(),
            Signal::TurnEnded { outcome } => outcome.to_string(),
            Signal::Busy => "busy".to_owned(),
            Signal::Settled { outcome } => {
                outcome.map_or("settled".to_owned(), |how| format!("settled:{how}"))
            }
            Signal::Asked { id, needs } => {
                open.extend(id);
                needs.to_string()
            }
            Signal::Answered { id } => open.remove(id).then(|| "answered".to_owned())?,
            // Whether a plugin can tell a quit depends on the terminal that it runs in.
            Signal::Closed | Signal::Quit => "closed".to_owned(),
        })
    });
    words.collect::<Vec<_>>().join(" ")
}

fn with_hooks() -> impl Iterator<Item = Fixture> {
    Fixture::all().filter(|fixture| fixture.engine.hooks().is_some())
}

/// A payload in Claude's format.
fn payload(event: &str, mut fields: Value) -> Value {
    fields["hook_event_name"] = event.into();
    (fields["session_id"], fields["transcript_path"]) = ("s".into(), "/s.jsonl".into());
    fields
}

fn signal(name: &str, event: &str, fields: Value) -> Option<Signal> {
    hear(name, &payload(event, fields), &Env::default()).line.unwrap().signal
}

/// OpenCode's plugin, given `events` at their times in milliseconds.
fn opencode(events: &[(u32, &str, Value)]) -> Option<String> {
    let recorded = events.iter().cloned().map(|(at, event, mut payload)| {
        payload.as_object_mut().unwrap().entry("sessionID").or_insert("s".into());
        Recorded { at: f64::from(at) / 1000.0, event: event.to_owned(), payload }
    });
    Some(words(&logged("opencode", &recorded.collect::<Vec<_>>())?))
}

fn status(at: u32, status: &str) -> (u32, &'static str, Value) {
    (at, "session.status", json!({"status": {"type": status}}))
}

#[test]
fn recorded_events_give_the_expected_signals_for_top_level_sessions() {
    for fixture in with_hooks() {
        let Some(lines) = logged(fixture.name, &fixture.lines("hooks.jsonl")) else { continue };
        let expected = fixture.expected().signals;
        assert_eq!(
            words(&lines),
            expected.split_whitespace().collect::<Vec<_>>().join(" "),
            "{}",
            fixture.name
        );

        let history = fixture.copy().read();
        for line in &lines {
            assert!(!line.headless && !json!(line).to_string().contains("[["), "it holds a prompt: {line:?}");
            match &line.session {
                Some(session) => assert_eq!(history.conversation(session).session.parent, None),
                None => {
                    assert!(matches!(line.signal, None | Some(Signal::Closed | Signal::Quit)), "{line:?}")
                }
            }
        }
    }
}

#[test]
fn events_of_the_wrong_shape_give_no_signal_and_no_error() {
    for fixture in with_hooks() {
        let installed = Installed::in_empty_home(fixture.name);
        if installed.is_plugin() {
            let mut events: Vec<Recorded> = fixture.lines("hooks.jsonl");
            events.retain(|recorded| !recorded.event.starts_with("hook:"));
            events.iter_mut().for_each(|recorded| recorded.payload = Value::Null);
            assert_eq!(logged(fixture.name, &events).map(|lines| words(&lines)).unwrap_or_default(), "");
        }
        for payload in [&b""[..], b"{", b"[]", b"\xff", br#"{"hook_event_name":7}"#] {
            assert_eq!(installed.hooks.hear(payload, &Env::default()).line, None);
        }
    }
}

#[test]
fn a_plugin_that_cannot_write_its_log_does_not_throw() {
    for fixture in with_hooks() {
        let installed = Installed::in_empty_home(fixture.name);
        let state = install::setup(&installed.scratch).state;
        write(&state, "a file in the way");
        if installed.is_plugin() && run_plugin(&installed, &fixture.lines("hooks.jsonl")).is_some() {
            assert_eq!(fs::read_to_string(state).unwrap(), "a file in the way");
        }
    }
}

#[test]
fn only_some_of_claudes_notifications_need_the_user() {
    let notified = |kind| signal("claude", "Notification", json!({"notification_type": kind}));
    assert_eq!(notified("permission_prompt"), Some(Signal::Asked { id: None, needs: WaitingFor::Approval }));
    assert_eq!(notified("elicitation_dialog"), Some(Signal::Asked { id: None, needs: WaitingFor::Question }));
    assert_eq!((notified("idle_prompt"), notified("auth_success")), (None, None));
}

#[test]
fn an_approval_is_answered_by_its_own_call_and_no_other() {
    for name in ["claude", "codex"] {
        let call = |command, agent: Option<&str>| json!({"tool_name": "Bash", "tool_input": {"command": command}, "agent_id": agent});
        for agent in [None, Some("child")] {
            let Some(Signal::Asked { id: Some(id), .. }) =
                signal(name, "PermissionRequest", call("rm a", agent))
            else {
                panic!("{name} did not ask");
            };
            let answers =
                |call| signal(name, "PostToolUse", call) == Some(Signal::Answered { id: id.clone() });
            let mut own = call("rm a", agent);
            (own["tool_use_id"], own["tool_input"]["description"]) = ("t".into(), "Added later".into());
            assert!(answers(own));
            assert!(!answers(call("ls", agent)) && !answers(call("rm a", Some("other"))));
        }
    }
}

#[test]
fn a_sub_agents_start_and_end_say_nothing_of_its_parent() {
    for name in ["claude", "codex"] {
        for event in ["SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "Interrupt", "SubagentStop"]
        {
            assert_eq!(signal(name, event, json!({"agent_id": "child"})), None);
        }
    }
}

#[test]
fn only_a_typed_compaction_changes_the_state() {
    for name in ["claude", "codex"] {
        assert_eq!(signal(name, "PreCompact", json!({"trigger": "manual"})), Some(Signal::Busy));
        assert_eq!(signal(name, "PreCompact", json!({"trigger": "auto"})), None);
        assert_eq!(signal(name, "PostCompact", json!({"trigger": "auto"})), None);
        assert_eq!(signal(name, "SessionStart", json!({"source": "compact"})), None);
    }
}

#[test]
fn other_vendors_that_run_claudes_hooks_make_no_claude_session() {
    let (stop, env) = (payload("Stop", json!({})), Env::at(Scratch::new("claude").path()));
    let cursor = hear("claude", &payload("Stop", json!({"cursor_version": "2"})), &env);
    assert_eq!((cursor.line, cursor.reply), (None, "{}"));
    assert_eq!(hear("claude", &json!({"hook_event_name": "Stop", "session_id": "s"}), &env).line, None);
    for variable in ["GROK_HOOK_EVENT", "COPILOT_CLI"] {
        let foreign = env.clone().with(variable, "1");
        assert_eq!(hear("claude", &stop, &foreign).line, None);
        let nested =
            hear("claude", &stop, &foreign.with("CLAUDE_CODE_SESSION_ID", "s").with("CLAUDE_PID", "7"));
        let line = nested.line.unwrap();
        assert_eq!(
            (line.signal, line.pid),
            (Some(Signal::TurnEnded { outcome: Outcome::Completed }), Some(7))
        );
    }
}

#[test]
fn opencode_holds_back_an_approval_that_answers_itself() {
    let replied_at = |at| {
        let reply = (at, "permission.replied", json!({"requestID": "p", "reply": "once"}));
        opencode(&[
            status(0, "busy"),
            (10, "permission.asked", json!({"id": "p"})),
            reply,
            status(2000, "idle"),
        ])
    };
    let Some(automatic) = replied_at(11) else { return };
    assert_eq!(automatic, "busy settled:completed");
    assert_eq!(replied_at(1000).unwrap(), "busy approval answered settled:completed");
}

#[test]
fn opencode_drops_a_held_approval_when_its_turn_ends() {
    let aborted = (20, "session.error", json!({"error": {"name": "MessageAbortedError"}}));
    let events =
        [status(0, "busy"), (10, "permission.asked", json!({"id": "p"})), aborted, status(30, "idle")];
    let Some(words) = opencode(&events) else { return };
    assert_eq!(words, "busy settled:interrupted");
}

#[test]
fn escape_during_opencodes_retry_is_an_interrupt() {
    let Some(words) = opencode(&[status(0, "busy"), status(1, "retry"), status(2, "idle")]) else { return };
    assert_eq!(words, "busy settled:interrupted");
}

#[test]
fn a_plugin_that_opens_a_new_day_deletes_those_over_thirty_days_old() {
    for fixture in with_hooks() {
        let installed = Installed::in_empty_home(fixture.engine.name());
        let log = install::setup(&installed.scratch).state.join("hooks");
        let days_ago = |days: i64| {
            log.join(Time(Time::now().0 - days * 86_400_000).timestamp().strftime("%F.jsonl").to_string())
        };
        let (expired, recent) = (days_ago(32), days_ago(28));
        write(&expired, "");
        write(&recent, "");
        if installed.is_plugin() && run_plugin(&installed, &fixture.lines("hooks.jsonl")).is_some() {
            assert_eq!((expired.exists(), recent.exists()), (false, true), "{}", fixture.name);
        }
    }
}
