//! Claude's quirks.

use std::fs;

use paddock_engines::Outcome::{Completed, Failed};
use paddock_engines::{Body, Sighting, Step, Time, Tokens, Usage, WaitingFor};
use serde_json::{Value, json};

use crate::fixture::{Fixture, Scratch, write};
use crate::history::History;
use crate::piecewise::read_with_restarts;

const FILE: &str = "projects/-my-app/s.jsonl";

fn record(kind: &str, second: u32, fields: Value) -> Value {
    let mut record = json!({
        "type": kind, "uuid": format!("u{second}"), "timestamp": format!("2027-01-01T00:00:{second:02}Z"),
        "sessionId": "s", "cwd": "/my_app",
    });
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    record
}

fn user(second: u32, content: impl Into<Value>) -> Value {
    record("user", second, json!({"message": {"role": "user", "content": content.into()}}))
}

fn reply(second: u32, id: &str, output: u32, text: &str) -> Value {
    let message = json!({
        "id": id, "model": "opus", "stop_reason": "end_turn", "content": [{"type": "text", "text": text}],
        "usage": {"input_tokens": 10, "cache_read_input_tokens": 30, "output_tokens": output},
    });
    record("assistant", second, json!({"message": message, "session_id": "s"}))
}

fn with(mut record: Value, field: &str, value: impl Into<Value>) -> Value {
    record[field] = value.into();
    record
}

fn read(records: &[Value]) -> History {
    let scratch = Scratch::new("claude");
    scratch.record(FILE, records);
    read_with_restarts(&scratch)
}

fn requests(history: &History, session: &str) -> Vec<Usage> {
    let bodies = history.sessions[session].iter().map(|event| event.body.clone());
    bodies.filter_map(|body| if let Body::Usage(usage) = body { Some(usage) } else { None }).collect()
}

#[test]
fn an_api_error_fails_the_turn_and_is_neither_answer_nor_model() {
    let mut error = with(reply(2, "m", 0, "Limit reached; resets 5pm"), "isApiErrorMessage", true);
    (error["error"], error["message"]["model"]) = ("rate_limit".into(), "<synthetic>".into());
    let history = read(&[user(1, "Go"), error, record("system", 3, json!({"subtype": "turn_duration"}))]);
    history.assert_turns("s", &[("Go", Some(Failed), None)]);
    assert_eq!((history.conversation("s").session.model, history.tokens()), (None, Tokens::default()));
    assert!(history.events().any(
        |event| matches!(&event.body, Body::Error(error) if error.limit && error.reason.ends_with("resets 5pm"))
    ));
}

#[test]
fn a_limit_resets_when_its_quota_says_and_else_when_its_message_does() {
    let limit = |error: &str, text: &str, quota: Value| {
        let refusal = with(with(reply(2, "m", 0, text), "isApiErrorMessage", true), "error", error);
        let history = read(&[user(1, "Go"), with(refusal, "quotaLimits", quota)]);
        history.events().find_map(|event| match &event.body {
            Body::Error(error) if error.limit => Some(error.resets_at?.to_string()),
            _ => None,
        })
    };
    let plan = "You've hit your session limit · resets 3pm (Europe/Paris)";
    let quota = json!({"status": "rejected", "resetsAt": 1_798_812_000, "rateLimitType": "five_hour"});
    assert_eq!(limit("rate_limit", plan, quota).unwrap(), "2027-01-01T14:00:00.000Z");
    assert_eq!(limit("rate_limit", plan, Value::Null).unwrap(), "2027-01-01T14:01:00.000Z");
    let account = "API Error: 400 You have reached your specified API usage limits. \
                   You will regain access on 2027-02-01 at 00:00 UTC.";
    assert_eq!(limit("unknown", account, Value::Null).unwrap(), "2027-02-01T00:01:00.000Z");
    assert_eq!(limit("unknown", "API Error: 500 Try again in 5s", Value::Null), None);
}

#[test]
fn the_directory_is_the_first_records_and_not_the_folders_name() {
    let history = read(&[user(1, "Go"), with(reply(2, "m", 1, "Gone."), "cwd", "/my_app/src")]);
    assert_eq!(history.conversation("s").session.cwd.as_deref(), Some("/my_app"));
}

#[test]
fn injected_text_is_no_prompt_and_typed_text_after_it_is() {
    let blocks = ["<ide_opened_file>a.rs</ide_opened_file>", "Fix it"]
        .map(|text| json!({"type": "text", "text": text}));
    let history = read(&[
        user(1, "<system-reminder>Be brief</system-reminder>"),
        user(2, "<task-notification>\ndone\n</task-notification>"),
        with(user(3, "This session is being continued"), "isCompactSummary", true),
        with(user(4, "Caveat"), "isMeta", true),
        user(5, "<command-name>/model</command-name>"),
        user(6, "<local-command-stdout>Set</local-command-stdout>"),
        user(7, blocks.to_vec()),
        reply(8, "m", 1, "Fixed."),
    ]);
    history.assert_turns("s", &[("Fix it", Some(Completed), Some("Fixed."))]);
}

#[test]
fn a_command_that_the_model_answers_is_a_prompt() {
    let command = "<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>12</command-args>";
    let history =
        read(&[user(1, command), with(user(2, "Review the PR"), "isMeta", true), reply(3, "m", 1, "Fine.")]);
    history.assert_turns("s", &[("/review 12", Some(Completed), Some("Fine."))]);
}

#[test]
fn a_prompt_typed_during_a_turn_joins_it() {
    let queued =
        json!({"attachment": {"type": "queued_command", "prompt": "Also this", "origin": {"kind": "human"}}});
    let history = read(&[user(1, "Go"), record("attachment", 2, queued), reply(3, "m", 1, "Both done.")]);
    history.assert_turns("s", &[("Go", Some(Completed), Some("Both done."))]);
    assert!(
        matches!(&history.conversation("s").turns[0].steps[0], Step::Prompt(text) if text == "Also this")
    );
}

#[test]
fn a_reply_in_several_lines_counts_once_with_its_last_figures_across_reads() {
    let (scratch, mut history) = (Scratch::new("claude"), History::default());
    let records = [user(1, "Go"), reply(2, "m", 9, "a"), reply(3, "m", 9, "b"), reply(4, "m", 159, "c")];
    for count in 1..=records.len() {
        scratch.record(FILE, &records[..count]);
        history.catch_up(&scratch);
    }
    let tokens = Tokens { input: 10, cache_read: 30, cache_write: 0, output: 159 };
    assert_eq!((history.tokens(), history.conversation("s").turns[0].usage), (tokens, Some(tokens)));
}

#[test]
fn a_copied_conversation_counts_once_and_leaves_the_claim_to_its_original() {
    let scratch = Scratch::new("claude");
    let original = [user(1, "Go"), reply(2, "m", 100, "Gone.")];
    scratch.record(FILE, &original);
    let own = [user(3, "On"), with(reply(4, "n", 50, "Further."), "session_id", "fork")];
    let copies = original.map(|record| with(record, "requestSessionId", "s"));
    let fork: Vec<_> =
        copies.into_iter().chain(own).map(|record| with(record, "sessionId", "fork")).collect();
    scratch.record("projects/-my-app/fork.jsonl", &fork);

    let history = scratch.read();
    assert_eq!(history.tokens().output, 150);
    assert_eq!(history.conversation("fork").session.forked_from.as_deref(), Some("s"));
    let copies =
        |session| requests(&history, session).iter().map(|usage| usage.maybe_copy).collect::<Vec<_>>();
    assert_eq!((copies("s"), copies("fork")), (vec![false], vec![true, false]));
}

#[test]
fn a_later_session_of_one_process_is_no_fork() {
    let scratch = Scratch::new("claude");
    scratch.record(FILE, &[user(1, "Go"), with(reply(2, "m", 100, "Gone."), "session_id", "earlier")]);
    assert_eq!(scratch.read().conversation("s").session.forked_from, None);
}

#[test]
fn sub_agents_at_any_depth_name_their_parent_and_count_once() {
    let scratch = Scratch::new("claude");
    scratch.record(FILE, &[user(1, "Go"), reply(2, "m", 1, "Delegated.")]);
    for (file, id) in [("agent-a", "a"), ("workflows/run/agent-b", "b")] {
        let records =
            [user(3, "Count"), reply(4, id, 10, "Three.")].map(|record| with(record, "isSidechain", true));
        scratch.record(&format!("projects/-my-app/s/subagents/{file}.jsonl"), &records);
    }
    scratch.record("projects/-my-app/s/subagents/workflows/run/journal.jsonl", &[json!({"type": "started"})]);
    let history = scratch.read();
    let parents: Vec<_> = history.conversations().map(|(id, read)| (id, read.session.parent)).collect();
    assert_eq!(parents, [("a", Some("s".into())), ("b", Some("s".into())), ("s", None)]);
    assert_eq!((history.tokens().output, history.skipped), (21, Default::default()));
}

#[test]
fn the_users_title_outranks_the_models() {
    let (model, own) = (
        json!({"type": "ai-title", "aiTitle": "Guess"}),
        json!({"type": "custom-title", "customTitle": "Mine"}),
    );
    let title = |records: &[Value]| read(records).conversation("s").session.title.unwrap();
    assert_eq!(title(&[model.clone(), user(1, "Go")]), "Guess");
    assert_eq!(title(&[user(1, "Go"), own, model]), "Mine");
}

#[test]
fn every_recorded_status_file_is_reported_as_it_reads() {
    let (scratch, mut seen) = (Scratch::new("claude"), Vec::new());
    for version in Fixture::of("claude").lines::<Value>("status.jsonl") {
        let (name, status) = (version["file"].as_str().unwrap(), &version["content"]);
        let file = scratch.engine.report_folder(&scratch.home).unwrap().join(name);
        if status.is_null() {
            fs::remove_file(file).unwrap()
        } else {
            write(&file, status.to_string())
        }

        let ticks = status["procStart"].as_str().map(|ticks| ticks.parse().unwrap());
        let report =
            scratch.engine.report(&scratch.home, name.replace(".json", "").parse().unwrap(), Time(0), ticks);
        assert_eq!(report.as_ref().map(|report| &*report.session), status["sessionId"].as_str());
        if let Some(report) = report {
            assert!(!report.headless);
            let pair =
                (format!("{} {}", status["status"], status["waitingFor"]).replace('"', ""), report.sighting);
            seen.extend((!seen.contains(&pair)).then_some(pair));
        }
    }
    let expected = [
        ("null null", None),
        ("idle null", Some(Sighting::Idle)),
        ("busy null", Some(Sighting::Working)),
        ("waiting permission prompt", Some(Sighting::Waiting(WaitingFor::Approval))),
        ("waiting input needed", Some(Sighting::Waiting(WaitingFor::Question))),
    ];
    assert_eq!(seen, expected.map(|(status, sighting)| (status.to_owned(), sighting)));
}

#[test]
fn a_status_file_left_by_an_earlier_process_or_half_written_is_no_report() {
    let scratch = Scratch::new("claude");
    let file = scratch.engine.report_folder(&scratch.home).unwrap().join("7.json");
    let status =
        json!({"sessionId": "s", "startedAt": 5000, "procStart": "40", "entrypoint": "sdk-cli"}).to_string();
    let report = |started, ticks| scratch.engine.report(&scratch.home, 7, Time(started), ticks);
    write(&file, &status);
    assert!(report(4000, Some(40)).unwrap().headless && report(4000, None).is_some());
    assert_eq!((report(4000, Some(41)), report(9000, None)), (None, None));
    write(&file, &status[..20]);
    assert_eq!(report(4000, Some(40)), None);
}
