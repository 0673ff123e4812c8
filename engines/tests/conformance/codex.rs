//! Codex's quirks.

use std::fs;

use paddock_engines::Outcome::{Completed, Interrupted};
use paddock_engines::{Body, Time, Tokens, ToolKind};
use serde_json::{Value, json};

use crate::fixture::{Fixture, Scratch, write};
use crate::history::History;
use crate::piecewise::read_with_restarts;

fn record(kind: &str, payload: Value) -> Value {
    json!({"timestamp": "2027-01-01T00:00:00Z", "type": kind, "payload": payload})
}

fn meta(payload: Value) -> Value {
    record("session_meta", payload)
}

fn event(kind: &str) -> Value {
    record("event_msg", json!({"type": kind}))
}

/// A message as older versions write it.
fn old(kind: &str, message: &str) -> Value {
    record("event_msg", json!({"type": kind, "message": message}))
}

fn item(item: Value) -> Value {
    record("event_msg", json!({"type": "item_completed", "item": item}))
}

fn said(kind: &str, text: &str) -> Value {
    item(json!({"type": kind, "content": [{"text": text}]}))
}

fn count(total: u32, last: u32) -> Value {
    let info =
        json!({"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": last}});
    record("event_msg", json!({"type": "token_count", "info": info}))
}

/// A message from another agent.
fn mail(trigger_turn: bool, words: &str) -> [Value; 2] {
    let content = json!([
        {"type": "input_text", "text": format!("Message Type: NEW_TASK\nTask name: /root/child\nSender: /root\nPayload:\n{words}")},
        {"type": "encrypted_content", "encrypted_content": "gAAAA"},
    ]);
    [
        record("inter_agent_communication_metadata", json!({"trigger_turn": trigger_turn})),
        record("response_item", json!({"type": "agent_message", "author": "/root", "content": content})),
    ]
}

fn read(rollouts: &[&[Value]]) -> History {
    let scratch = Scratch::new("codex");
    for (index, records) in rollouts.iter().enumerate() {
        scratch.record(&format!("sessions/rollout-{index}.jsonl"), records);
    }
    let history = read_with_restarts(&scratch);
    assert_eq!(history.skipped, Default::default());
    history
}

#[test]
fn a_sub_agent_briefed_by_a_message_has_a_turn_for_each_task() {
    let start = [meta(json!({"id": "c", "parent_thread_id": "p"})), event("task_started")];
    let mut child = [&start[..], &mail(false, "Earlier note"), &mail(true, "")].concat();
    read(&[&child]).assert_turns("c", &[("/root/child", None, None)]);

    child.extend([said("AgentMessage", "Done."), event("task_complete"), event("task_started")]);
    child.extend(mail(true, "Count again").into_iter().chain([event("turn_aborted")]));
    let turns = [("/root/child", Some(Completed), Some("Done.")), ("Count again", Some(Interrupted), None)];
    read(&[&child]).assert_turns("c", &turns);
}

#[test]
fn the_automatic_reviewer_has_usage_and_no_turn() {
    let history = Fixture::of("codex").copy().read();
    let reviewer = &history.sessions["01a2d77c-41c7-7721-b79e-58eb658a7961"];
    assert!(reviewer.iter().all(|event| event.turn.is_none()));
    assert!(reviewer.iter().any(|event| matches!(event.body, Body::Usage(_))));
    assert_eq!(history.conversation("01a2d77c-419d-7c61-89cf-7d2d41243aa7").session.auto_review, Some(true));
    assert_eq!(history.conversation("01a2d778-2585-7aa1-8a21-23c57d1853e9").session.auto_review, Some(false));
}

#[test]
fn nothing_that_comes_after_its_task_leaves_the_parents_turn_open() {
    let arguments = json!({"task_name": "child", "fork_turns": "none", "message": "gAAAA"}).to_string();
    let spawn =
        json!({"type": "function_call", "name": "spawn_agent", "call_id": "a", "arguments": arguments});
    let script = json!({"type": "custom_tool_call", "name": "exec", "call_id": "b", "input": "run()"});
    let turn = [
        meta(json!({"id": "p"})),
        event("task_started"),
        said("UserMessage", "Delegate"),
        record("response_item", spawn),
        item(json!({"type": "SubAgentActivity", "id": "a", "kind": "started"})),
        record("response_item", script),
        said("AgentMessage", "Delegated."),
        event("task_complete"),
    ];
    let command = json!({"type": "CommandExecution", "id": "exec-1", "command": ["sh", "-c", "make"], "status": "failed"});
    for late in [
        vec![item(json!({"type": "SubAgentActivity", "id": "done", "kind": "completed", "model": null}))],
        mail(true, "Three files.").into(),
        vec![item(json!({"type": "Reasoning", "summary_text": ["Hm."]}))],
        vec![item(command)],
    ] {
        let history = read(&[&[&turn[..], &late].concat()]);
        history.assert_turns("p", &[("Delegate", Some(Completed), Some("Delegated."))]);
        let events = &history.sessions["p"];
        let end = events.iter().rposition(|event| matches!(event.body, Body::TurnEnd(_))).unwrap();
        for event in &events[end + 1..] {
            let is_revision =
                events[..end].iter().any(|earlier| (earlier.key, earlier.at) == (event.key, event.at));
            assert!(is_revision || matches!(event.body, Body::ToolResult(_)), "{event:?}");
        }
        let spawn = &history.conversation("p").turns[0].tools[0].call;
        assert_eq!((spawn.kind, &*spawn.summary), (ToolKind::Agent, "child"));
    }
}

#[test]
fn a_typed_compaction_leaves_the_last_turn_as_it_ended() {
    let history = read(&[&[
        meta(json!({"id": "s"})),
        event("task_started"),
        old("user_message", "Go"),
        event("turn_aborted"),
        event("task_started"),
        record("compacted", json!({"message": "Summary"})),
        event("task_complete"),
    ]]);
    history.assert_turns("s", &[("Go", Some(Interrupted), None)]);
}

#[test]
fn injected_text_is_no_prompt_and_typed_text_after_it_is() {
    let history = read(&[&[
        meta(json!({"id": "s"})),
        old("user_message", "# AGENTS.md instructions for /project\n\nBe brief"),
        old("user_message", "<environment_context>\n<cwd>/</cwd>\n</environment_context>"),
        old("user_message", "<recommended_plugins>a</recommended_plugins>\nFix it"),
        old("agent_message", "Fixed."),
        old("user_message", "Thanks"),
    ]]);
    history.assert_turns("s", &[("Fix it", Some(Completed), Some("Fixed.")), ("Thanks", None, None)]);
}

#[test]
fn archived_and_compressed_copies_of_a_rollout_are_one_session() {
    let scratch = Fixture::of("codex").copy();
    let (whole, mut rollouts) = (scratch.read(), scratch.line_files());
    rollouts.retain(|(file, _)| !file.ends_with("session_index.jsonl"));
    for (file, bytes) in &rollouts {
        let archived = scratch.home.data.join("archived_sessions").join(file.file_name().unwrap());
        write(&archived.with_extension("jsonl.zst"), zstd::encode_all(&**bytes, 1).unwrap());
    }
    scratch.read().assert_same(&whole);
    rollouts.iter().for_each(|(file, _)| fs::remove_file(file).unwrap());
    scratch.read().assert_same(&whole);
}

#[test]
fn a_repeated_total_adds_nothing_and_one_that_drops_still_counts() {
    let repeated = [meta(json!({"id": "s"})), count(100, 100), count(100, 100), count(130, 30)];
    assert_eq!(read(&[&repeated]).tokens().input, 130);
    assert_eq!(read(&[&[&repeated[..], &[count(100, 100)]].concat()]).tokens().input, 230);
}

#[test]
fn counts_replayed_by_a_fork_count_once_and_equal_counts_of_strangers_twice() {
    let parent = [meta(json!({"id": "p"})), count(100, 100)];
    let fork = [meta(json!({"id": "f", "forked_from_id": "p"})), count(100, 100), count(150, 50)];
    assert_eq!(read(&[&parent, &fork]).tokens().input, 150);
    assert_eq!(read(&[&parent, &[meta(json!({"id": "q"})), count(100, 100)]]).tokens().input, 200);
}

#[test]
fn a_fork_that_copies_nothing_does_not_bill_the_total_that_it_inherits() {
    let parent = [meta(json!({"id": "p"})), count(100, 100)];
    let fork = meta(json!({"id": "f", "forked_from_id": "p", "history_base": {"thread_id": "p"}}));
    let fork =
        [fork, count(100, 100), said("UserMessage", "On"), said("AgentMessage", "Further."), count(150, 50)];
    assert_eq!(read(&[&fork]).tokens().input, 50);
    assert_eq!(read(&[&parent, &fork]).tokens().input, 150);
}

#[test]
fn a_sub_agent_skips_the_lines_that_it_copied_from_its_parent() {
    let mut child = [
        meta(json!({"id": "c", "parent_thread_id": "p", "subagent_history_start_ordinal": 3})),
        meta(json!({"id": "p"})),
        said("UserMessage", "Delegate"),
        event("task_started"),
        said("UserMessage", "Count"),
    ];
    child.iter_mut().enumerate().for_each(|(ordinal, record)| record["ordinal"] = ordinal.into());
    read(&[&child]).assert_turns("c", &[("Count", None, None)]);
}

#[test]
fn input_loses_its_cached_part_and_output_keeps_its_reasoning() {
    let usage = json!({"input_tokens": 1000, "cached_input_tokens": 500, "output_tokens": 200, "reasoning_output_tokens": 50});
    let itemised = record("token_usage_record", json!({"response_id": "r", "usage": usage}));
    let total = record("event_msg", json!({"type": "token_count", "info": {"total_token_usage": usage}}));
    for records in [vec![itemised, total.clone()], vec![total]] {
        let history = read(&[&[vec![meta(json!({"id": "s"}))], records].concat()]);
        assert_eq!(history.tokens(), Tokens { input: 500, cache_read: 500, cache_write: 0, output: 200 });
    }
}

#[test]
fn a_limit_resets_with_the_last_allowance_that_its_own_task_found_spent() {
    let allowances = |weekly: f64| {
        let limits = json!({
            "primary": {"used_percent": 100.0, "window_minutes": 300, "resets_at": 1_798_770_000},
            "secondary": {"used_percent": weekly, "window_minutes": 10_080, "resets_at": 1_799_000_000},
        });
        record("event_msg", json!({"type": "token_count", "info": null, "rate_limits": limits}))
    };
    let refused = |news: Value| {
        let message = "You’ve hit your usage limit. Try again later.";
        let error = json!({"message": message, "codex_error_info": "usage_limit_exceeded"});
        let end = record("event_msg", json!({"type": "task_complete", "error": error}));
        [event("task_started"), said("UserMessage", "Go"), news, end]
    };
    let tasks = [allowances(40.0), allowances(100.0), event("warning")].map(refused).concat();
    let history = read(&[&[&[meta(json!({"id": "s"}))], &tasks[..]].concat()]);
    let resets = history.events().filter_map(|event| match &event.body {
        Body::Error(error) if error.limit => Some(error.resets_at),
        _ => None,
    });
    assert_eq!(
        resets.collect::<Vec<_>>(),
        [Some(Time(1_798_770_000_000)), Some(Time(1_799_000_000_000)), None]
    );
}
