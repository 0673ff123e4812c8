//! Grok's quirks, as small made-up records.

use paddock_engines::Outcome::{Completed, Interrupted};
use paddock_engines::{Env, HookLine, Recalled, Time, engine};
use serde_json::{Value, json};

use crate::fixture::{Scratch, write};
use crate::piecewise::read_with_restarts;
use crate::wanted::{RELAY_URL, Wanted};

/// Writes a session's updates, a second apart. The first `copied` are a fork's copies.
fn save(scratch: &Scratch, id: &str, copied: usize, updates: &[Value]) {
    let record = |(at, update): (usize, &Value)| {
        let event = format!("{}-{at}", if at < copied { "original" } else { id });
        json!({"params": {"sessionId": id, "update": update, "_meta": {"eventId": event, "agentTimestampMs": at * 1000}}})
    };
    let records: Vec<Value> = updates.iter().enumerate().map(record).collect();
    scratch.record(&format!("sessions/%2Fmy%20app/{id}/updates.jsonl"), &records);
}

fn prompt(text: &str) -> Value {
    json!({"sessionUpdate": "user_message_chunk", "content": {"text": text}, "_meta": {"promptIndex": 0}})
}

fn say(text: &str) -> Value {
    json!({"sessionUpdate": "agent_message_chunk", "content": {"text": text}})
}

fn end(reason: &str, output: u32) -> Value {
    let usage = json!({"modelUsage": {"m": {"outputTokens": output}}});
    json!({"sessionUpdate": "turn_completed", "stop_reason": reason, "usage": usage})
}

fn child(what: &str) -> Value {
    json!({"sessionUpdate": format!("subagent_{what}"), "child_session_id": "child"})
}

#[test]
fn a_sub_agent_counts_once_whether_or_not_its_parents_turn_contains_it() {
    let report = json!({"sessionUpdate": "user_message_chunk", "_meta": {"promptIndex": 1, "hideFromScrollback": true}});
    let within = vec![child("finished"), say("Done"), end("end_turn", 110)];
    let outlasting = vec![end("end_turn", 4), child("finished"), report, say("Done"), end("end_turn", 6)];
    for rest in [within, outlasting] {
        let scratch = Scratch::new("grok");
        save(&scratch, "child", 0, &[prompt("Help"), end("end_turn", 100)]);
        save(&scratch, "s", 0, &[vec![prompt("Go"), child("spawned")], rest].concat());
        let history = read_with_restarts(&scratch);
        history.assert_turns("s", &[("Go", Some(Completed), Some("Done"))]);
        assert_eq!(history.tokens().output, 110);
        assert_eq!(history.conversation("child").session.parent.as_deref(), Some("s"));
    }
}

#[test]
fn chunks_make_one_answer_and_a_fork_bills_nothing_that_it_copied() {
    let scratch = Scratch::new("grok");
    let updates = [
        prompt("Old"),
        end("end_turn", 100),
        prompt("New"),
        say("Two "),
        say("wor"),
        say("ds"),
        end("end_turn", 5),
    ];
    save(&scratch, "fork", 2, &updates);
    let history = read_with_restarts(&scratch);
    history.assert_turns("fork", &[("New", Some(Completed), Some("Two words"))]);
    assert_eq!(history.tokens().output, 5);
    assert_eq!(history.conversation("fork").session.cwd.as_deref(), Some("/my app"));
}

#[test]
fn a_cancelled_tool_has_failed_and_the_users_own_command_is_no_turn() {
    let scratch = Scratch::new("grok");
    let call = |id| json!({"sessionUpdate": "tool_call", "toolCallId": id, "title": "run_terminal_command"});
    let own = json!({"sessionUpdate": "user_message_chunk", "content": {"text": "ls"}, "_meta": {}});
    let novel = json!({"sessionUpdate": "novel"});
    save(
        &scratch,
        "s",
        0,
        &[prompt("Go"), call("a"), end("cancelled", 1), own, call("b"), end("end_turn", 0), novel],
    );
    let history = read_with_restarts(&scratch);
    history.assert_turns("s", &[("Go", Some(Interrupted), None)]);
    let tools = history.conversation("s").turns.remove(0).tools;
    assert_eq!(tools.iter().map(|tool| tool.ok).collect::<Vec<_>>(), [Some(false)]);
    assert_eq!(history.skipped.unknown, 1);
}

#[test]
fn a_process_is_in_its_latest_session_and_never_in_that_of_a_killed_namesake() {
    let scratch = Scratch::new("grok");
    let entry = |id, pid, at| json!({"session_id": id, "pid": pid, "opened_at": Time(at)});
    let list = json!([entry("fork", 7, 30), entry("first", 7, 20), entry("killed", 8, 5)]);
    write(&scratch.home.config.join("active_sessions.json"), list.to_string());
    let session =
        |pid| scratch.engine.report(&scratch.home, pid, Time(10), None).map(|report| report.session);
    assert_eq!((session(7).as_deref(), session(8)), (Some("fork"), None));
}

const CONFIG: &str = r#"
models = { default = "own" }
model.own = { model = "own-model", api_key = "own-secret" }
mcp_servers.db.env = { TOKEN = "own-secret" }
permission = { deny = ["Bash(rm *)"] }
"#;

#[test]
fn a_relay_launch_keeps_the_users_rules_and_sessions_but_no_key() {
    let scratch = Scratch::new("grok");
    write(&scratch.home.config.join("config.toml"), CONFIG);
    write(&scratch.home.config.join("auth.json"), "own-secret");
    let plan = || {
        Wanted { variables: &[("XAI_API_KEY", "own-secret")], on_relay: true, ..Wanted::default() }
            .plan(&scratch)
    };
    let planned = plan().unwrap();
    let (file, config) = &planned.files[0];
    assert!(
        config.contains("Bash(rm *)") && config.contains(RELAY_URL) && !config.contains("own-secret"),
        "{config}"
    );
    assert_eq!(planned.links, [(file.with_file_name("sessions"), scratch.home.data.join("sessions"))]);
    assert_eq!(
        (planned.env.get("XAI_API_KEY"), scratch.engine.home(&planned.env)),
        (None, scratch.home.clone())
    );

    let payload = json!({"hook_event_name": "Stop", "transcriptPath": file.with_file_name("sessions/t")});
    let line = scratch.engine.hooks().unwrap().hear(payload.to_string().as_bytes(), &planned.env).line;
    assert_eq!(line.unwrap().transcript, Some(scratch.home.data.join("sessions/t")));

    write(&scratch.home.config.join("requirements.toml"), "");
    assert!(plan().is_err_and(|why| why.contains("requirements.toml")));
}

#[test]
fn the_flag_that_rewrites_the_users_config_is_passed_only_to_change_a_sessions_model() {
    let scratch = Scratch::new("grok");
    write(&scratch.home.config.join("config.toml"), CONFIG);
    let ran = |model: &str| Some(Recalled { model: Some(model.into()), ..Recalled::default() });
    let flagged = |wanted: Wanted| {
        let plan = wanted.plan(&scratch).unwrap();
        scratch.engine.chosen_model(&plan.args).map(str::to_owned)
    };
    assert_eq!(flagged(Wanted { args: "-m a", ..Wanted::default() }), None);
    assert_eq!(flagged(Wanted { args: "-m a", resumed: ran("a"), ..Wanted::default() }), None);
    assert_eq!(flagged(Wanted { args: "-m b", resumed: ran("a"), ..Wanted::default() }).unwrap(), "b");
    for (before, named) in [("own-model", "own"), ("other", "other")] {
        let back = Wanted { resumed: ran("relay-model"), back_to: ran(before), ..Wanted::default() };
        assert_eq!(flagged(back).unwrap(), named);
    }
}

#[test]
fn a_sub_agents_hooks_and_the_stop_at_exit_end_no_turn() {
    let hear = |payload: Value| -> HookLine {
        engine("grok")
            .unwrap()
            .hooks()
            .unwrap()
            .hear(payload.to_string().as_bytes(), &Env::default())
            .line
            .unwrap()
    };
    let of_child =
        hear(json!({"hook_event_name": "StopCancelled", "sessionId": "c", "subagentType": "explore"}));
    assert_eq!((of_child.session, of_child.signal), (None, None));
    assert_eq!(hear(json!({"hook_event_name": "Stop", "sessionId": "s", "reason": "shutdown"})).signal, None);
}
