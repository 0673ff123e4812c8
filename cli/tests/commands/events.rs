//! The event stream.

use serde_json::Value;

use crate::records::Claude;
use crate::sandbox::{Sandbox, engine_names, wait_until};

fn seqs(events: &[Value]) -> Vec<u64> {
    events.iter().map(|event| event["seq"].as_u64().unwrap()).collect()
}

#[test]
fn after_resumes_with_no_gap_and_no_repeat() {
    let sandbox = Sandbox::with_recordings(&engine_names());
    let all = sandbox.events(&[]);
    assert_eq!(seqs(&all), (1..=all.len() as u64).collect::<Vec<_>>());
    for after in [0, 1, 7, all.len() / 2, all.len() - 1, all.len()] {
        assert_eq!(sandbox.events(&["--after", &after.to_string()]), all[after..]);
    }
    assert!(sandbox.events(&["--after", &u64::MAX.to_string()]).is_empty());
    for event in all {
        assert!(
            ["at", "engine", "session", "key", "type"].iter().all(|field| event[field].is_string()),
            "{event}"
        );
    }
}

#[test]
fn filters_keep_exactly_the_matching_events() {
    let sandbox = Sandbox::with_recordings(&engine_names());
    let all = sandbox.events(&[]);
    let check = |args: &[&str], field: &str, values: &[&str]| {
        let expected: Vec<_> =
            all.iter().filter(|event| values.iter().any(|value| event[field] == *value)).cloned().collect();
        assert!(!expected.is_empty() && expected.len() < all.len(), "{args:?}");
        assert_eq!(sandbox.events(args), expected, "{args:?}");
    };
    engine_names().into_iter().for_each(|engine| check(&["--engine", engine], "engine", &[engine]));
    check(&["--type", "prompt,usage"], "type", &["prompt", "usage"]);
    for id in sandbox.sessions(&[]) {
        let shown = sandbox.json(&["show", &id]);
        let family = shown["subagents"].as_array().unwrap().iter().map(|id| id.as_str().unwrap());
        check(&["--session", &id], "session", &family.chain([&*id]).collect::<Vec<_>>());
    }
}

#[test]
fn old_history_is_backfill_and_what_is_written_later_is_not() {
    let (sandbox, old) = (Sandbox::new(), Claude::old("old"));
    sandbox.write(old.file(), old.turn(0));
    let history = sandbox.events(&[]);
    assert!(!history.is_empty() && history.iter().all(|event| event["backfill"] == true), "{history:?}");

    let (new, restored) = (Claude::old("new").now(), Claude::old("restored"));
    sandbox.append(old.file(), old.now().turn(1));
    sandbox.write(new.file(), new.turn(0));
    sandbox.write(restored.file(), restored.turn(0));
    let news = sandbox.events(&["--after", &history.len().to_string()]);
    assert_eq!(news.iter().filter(|event| event["type"] == "prompt").count(), 3);
    for event in news {
        assert_eq!(event.get("backfill").is_some(), event["session"] == "restored", "{event}");
    }
}

#[test]
fn follow_prints_news_and_leaves_out_old_history() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("followed"));
    sandbox.write(session.file(), session.turns(0..2));
    let follower = sandbox.follow(&["events", "--follow", "--type", "prompt"]);
    wait_until("the daemon has read the history", || sandbox.status()["sources"] == 1);
    sandbox.append(session.file(), session.now().turn(2));
    assert_eq!(follower.until("Question 2").len(), 1);
}

#[test]
fn a_follower_misses_and_repeats_nothing_across_a_restart_of_the_daemon() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("followed"));
    sandbox.write(session.file(), session.turn(0));
    let follower = sandbox.follow(&["events", "--follow", "--after", "0"]);
    let mut lines = follower.until("turn_end");
    sandbox.run(&["daemon", "stop"]).ok();
    sandbox.append(session.file(), session.now().turn(1));
    sandbox.start_daemon();
    lines.extend(follower.until("turn_end"));
    sandbox.append(session.file(), session.now().turn(2));
    lines.extend(follower.until("turn_end"));
    assert_eq!(lines, sandbox.run(&["events"]).ok().lines().collect::<Vec<_>>());
    assert_eq!(lines.iter().filter(|line| line.contains("Question")).count(), 3);
}

#[test]
fn show_follows_a_conversation_without_repeating_it() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("followed"));
    sandbox.write(session.file(), session.turn(0));
    let follower = sandbox.follow(&["show", "followed", "--follow"]);
    let mut lines = follower.until("[completed");
    sandbox.append(session.file(), session.now().turn(1));
    lines.extend(follower.until("[completed"));
    assert_eq!(lines, sandbox.run(&["show", "followed"]).ok().lines().collect::<Vec<_>>());
}
