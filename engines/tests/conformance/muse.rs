//! Muse's quirks.

use std::path::Path;

use paddock_engines::Outcome::{Completed, Interrupted};
use paddock_engines::{Mode, Step};
use serde_json::{Value, json};

use crate::fixture::{Fixture, Scratch};
use crate::piecewise::read_with_restarts;
use crate::wanted::Wanted;

fn record(kind: &str, payload: Value) -> Value {
    json!({"stream": {"id": "s"}, "recorded_at": 1_790_000_000_000_000_i64, "payload_type": kind, "payload": payload})
}

fn run(id: &str, event: Value) -> Value {
    record("runtime.session", json!({"kind": "run", "run_id": id, "event": event}))
}

fn intent(id: &str, text: &str) -> Value {
    record(
        "runtime.user_intent.accepted",
        json!({"intent_id": id, "refill_blocks": [{"kind": "text", "text": text}]}),
    )
}

#[test]
fn what_is_typed_during_a_run_joins_it_unless_it_gets_its_own_and_a_resume_ends_a_run_left_open() {
    let scratch = Scratch::new("muse");
    let records = [
        run("1", json!({"kind": "started", "prompt": "One"})),
        intent("aside", "Be brief"),
        intent("2", "Two"),
        run("1", json!({"kind": "terminal", "terminal": "completed"})),
        run("2", json!({"kind": "started", "prompt": ""})),
        record("session.resumed", json!({})),
    ];
    scratch.record("sessions/2026/10/02/s/session.jsonl", &records);
    let history = read_with_restarts(&scratch);
    history.assert_turns("s", &[("One", Some(Completed), None), ("Two", Some(Interrupted), None)]);
    assert!(
        matches!(&history.conversation("s").turns[0].steps[..], [Step::Prompt(text)] if text == "Be brief")
    );
}

#[test]
fn a_session_that_never_ran_is_none() {
    let scratch = Scratch::new("muse");
    let metadata = record("runtime.session.metadata", json!({"record": {"workspace_root": "/p"}}));
    scratch.record("sessions/2026/10/02/s/session.jsonl", &[metadata]);
    assert_eq!(scratch.read().events().count(), 0);
}

#[test]
fn a_sub_agent_has_its_parents_directory_and_its_lock_names_no_agents_session() {
    let scratch = Fixture::of("muse").copy();
    let child = scratch.read().conversation("f3000000-0000-4000-8000-000000000003").session;
    assert_eq!(child.cwd.as_deref(), Some("/home/dev/project"));
    let held = ["/02/s/.session.lock", "/02/s/subagent/c/.session.lock"]
        .map(|lock| scratch.engine.session_held_by(Path::new(lock)));
    assert_eq!(held, [Some("s".to_owned()), None]);
}

#[test]
fn flags_come_before_resume() {
    let wanted = Wanted {
        args: "--model m",
        mode: Some(Mode::Bypass),
        resumed: Some(Default::default()),
        ..Wanted::default()
    };
    assert_eq!(wanted.plan(&Scratch::new("muse")).unwrap().args, ["--yolo", "--model", "m", "resume", "s"]);
}
