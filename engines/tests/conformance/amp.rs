//! Amp's quirks, and the transcript that our plugin writes for it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use paddock_engines::Outcome::Completed;
use paddock_engines::{Conversation, Step};
use serde_json::{Value, json};

use crate::fixture::Fixture;
use crate::hooks::{Recorded, logged, run_plugin};
use crate::install::Installed;

fn played(events: &[Recorded]) -> Option<Installed> {
    let installed = Installed::in_empty_home("amp");
    run_plugin(&installed, events).map(|()| installed)
}

fn event(name: &str, thread: &str, mut payload: Value) -> Recorded {
    payload["thread"] = json!({"id": thread});
    Recorded { at: 0.0, event: name.to_owned(), payload }
}

fn said(role: &str, id: u32, text: &str) -> Value {
    json!({"role": role, "id": id, "content": [{"type": "text", "text": text}]})
}

#[test]
fn the_plugin_writes_the_fixtures_conversations_privately_and_without_tool_output() {
    let fixture = Fixture::of("amp");
    let Some(Installed { scratch, .. }) = played(&fixture.lines("hooks.jsonl")) else { return };
    let outline = |(id, Conversation { session, turns }): (&str, Conversation)| {
        let turns = turns.iter().map(|turn| json!([turn.prompt, turn.outcome, turn.tools, turn.steps]));
        json!([id, session, turns.collect::<Vec<_>>()])
    };
    let [written, wanted] = [scratch.read(), fixture.copy().read()]
        .map(|read| read.conversations().map(outline).collect::<Vec<_>>());
    assert_eq!(written, wanted);

    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&scratch.home.data), 0o700);
    assert!(fixture.text("hooks.jsonl").contains("OUTPUT"));
    for (file, _) in scratch.line_files() {
        assert!(mode(&file) == 0o600 && !fs::read_to_string(file).unwrap().contains("OUTPUT"));
    }
}

#[test]
fn a_resumed_thread_repeats_no_old_turn_and_a_reply_that_grew_is_there_once() {
    let old = [said("user", 1, "Old"), said("assistant", 2, "Before.")];
    let with = |reply: &str| json!([old[0], old[1], said("user", 3, "New"), said("assistant", 4, reply)]);
    let running = || event("state", "T-1", json!({"state": "running"}));
    let events = [
        event("stored", "T-1", json!({"messages": old})),
        event("agent.start", "T-1", json!({"id": 3, "message": "New"})),
        running(),
        event("stored", "T-1", json!({"messages": with("Aft")})),
        running(),
        event(
            "agent.end",
            "T-1",
            json!({"id": 3, "message": "New", "status": "done", "messages": with("After.")}),
        ),
    ];
    let Some(Installed { scratch, .. }) = played(&events) else { return };
    let history = scratch.read();
    history.assert_turns("T-1", &[("New", Some(Completed), Some("After."))]);
    assert!(matches!(history.conversation("T-1").turns[0].steps[..], [Step::Message(_)]));
}

#[test]
fn only_the_thread_on_screen_speaks_for_the_agent() {
    let events = [
        event("session.start", "T-1", json!({})),
        event("agent.start", "T-2", json!({"id": 1, "message": "Count", "parent": "T-1"})),
    ];
    let Some((lines, Installed { scratch, .. })) = logged("amp", &events).zip(played(&events)) else {
        return;
    };
    assert_eq!(lines.iter().map(|line| line.session.as_deref()).collect::<Vec<_>>(), [Some("T-1")]);
    assert_eq!(lines[0].pid, Some(std::process::id()), "the plugin runs in a child of the agent");
    assert_eq!(scratch.read().conversation("T-2").session.parent.as_deref(), Some("T-1"));
}

#[test]
fn a_plugin_that_cannot_write_its_transcript_does_not_throw() {
    let installed = Installed::in_empty_home("amp");
    crate::fixture::write(&installed.scratch.home.data, "a file in the way");
    run_plugin(&installed, &Fixture::of("amp").lines("hooks.jsonl"));
}

#[test]
fn the_plugin_masks_token_shapes_before_it_writes() {
    let token = format!("sk-{}", "a1".repeat(16));
    let Some(installed) =
        played(&[event("agent.start", "T-1", json!({"id": 1, "message": format!("Use {token} here")}))])
    else {
        return;
    };
    let written = fs::read_to_string(installed.scratch.home.data.join("T-1.jsonl")).unwrap();
    assert!(written.contains("Use [masked] here"), "{written}");
}
