//! Narrowing and naming sessions, and who is billed for what.

use serde_json::json;

use crate::records::{Claude, codex, codex_turn, text};
use crate::sandbox::{Sandbox, column};

fn three_sessions() -> Sandbox {
    let sandbox = Sandbox::new();
    let first = Claude::old("first");
    let second = Claude { cwd: "/src/app/docs", ..Claude::old("second").days_later(2) };
    let third = Claude { cwd: "/src/apple", ..Claude::old("third").now() };
    sandbox.write(first.file(), first.turn(0) + &first.days_later(1).turn(1));
    sandbox.write(second.file(), second.turn(0));
    sandbox.write(third.file(), third.turn(0));
    sandbox
}

#[test]
fn filters_narrow_the_sessions() {
    let sandbox = three_sessions();
    for (args, expected) in [
        (&[][..], &["third", "second", "first"][..]),
        (&["-n", "1"], &["third"]),
        (&["--engine", "codex"], &[]),
        (&["--engine", "Codex, CLAUDE"], &["third", "second", "first"]),
        (&["--dir", "/src/app"], &["second", "first"]),
        (&["--dir", "/src/app/docs/"], &["second"]),
        (&["--dir", "/src/apple/../app/docs"], &["second"]),
        (&["--since", "2h"], &["third"]),
        (&["--since", "2024-03-03"], &["third", "second"]),
        (&["--until", "2024-03-03"], &["first"]),
        (&["--since", "2024-03-02", "--until", "2024-03-03 12:01"], &["second", "first"]),
    ] {
        assert_eq!(sandbox.sessions(args), expected, "{args:?}");
    }
}

#[test]
fn a_directory_may_be_relative_or_a_link() {
    let sandbox = Sandbox::new();
    let project = sandbox.write("project/file", "").with_file_name("").components().as_path().to_owned();
    std::os::unix::fs::symlink(&project, sandbox.path("link")).unwrap();
    let session = Claude { cwd: project.to_str().unwrap(), ..Claude::old("here") };
    sandbox.write(session.file(), session.turn(0));
    for dir in [".", "project", "link", "project/..", "~/project"] {
        assert_eq!(sandbox.sessions(&["--dir", dir]), ["here"], "{dir}");
    }
}

#[test]
fn usage_in_a_period_counts_requests_not_sessions() {
    let usage = three_sessions().json(&["usage", "--since", "2024-03-02", "--until", "2024-03-04"]);
    assert_eq!(json!([usage["total"]["requests"], usage["total"]["input"]]), json!([2, 200]));
}

#[test]
fn the_ids_in_the_table_name_their_sessions() {
    let sandbox = Sandbox::new();
    let ids = ["0123456789-a-long", "0123456789-b-long", "0123456789", "other-session"];
    for session in ids.map(Claude::old) {
        sandbox.write(session.file(), session.turn(0));
    }
    let table = sandbox.run(&["sessions"]).ok();
    let starts = table.lines().skip(1).map(|line| line.split(' ').next().unwrap());
    let shown = starts.map(|start| sandbox.json(&["show", start])).collect();
    assert_eq!(column(&shown, "id"), sandbox.sessions(&[]));
    sandbox.run(&["show", "0123"]).assert_fails(1, &["3 sessions", "give more of the id"]);
}

#[test]
fn the_config_adds_homes() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("elsewhere"));
    sandbox.write("work/projects/app/elsewhere.jsonl", session.turn(0));
    assert!(sandbox.sessions(&[]).is_empty());
    sandbox.write(".config/paddock/config.toml", "\u{feff}[homes]\r\nclaude = [\"~/work/\"]\r\n");
    assert_eq!(sandbox.sessions(&[]), ["elsewhere"]);
}

#[test]
fn usage_revised_across_reads_counts_once_at_its_last_figure() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("revised"));
    sandbox.write(session.file(), session.prompt(0, "Go"));
    for (words, output) in [("One", 9), ("Two", 9), ("Three", 159)] {
        sandbox.append(session.file(), session.block(0, text(words), output));
        let total = sandbox.total();
        assert_eq!(json!([total["requests"], total["input"], total["output"]]), json!([1, 100, output]));
    }
    assert_eq!(sandbox.json(&["show", "revised"])["turns"][0]["usage"]["output"], 159);
}

/// Reads the files in both orders, and gives the input tokens of the sessions `parent` and `fork`.
fn assert_billed(files: [(String, String); 2], expected: [u64; 2]) {
    for order in [[0, 1], [1, 0]] {
        let (sandbox, mut total) = (Sandbox::new(), json!(null));
        let waiting = [0, 1].map(|index| sandbox.write(format!("waiting/{index}"), &files[index].1));
        for index in order {
            std::fs::rename(&waiting[index], sandbox.write(&files[index].0, "")).unwrap();
            total = sandbox.total();
        }
        assert_eq!(total["input"], expected[0] + expected[1], "{order:?}");
        assert_eq!(
            ["parent", "fork"].map(|id| sandbox.json(&["show", id])["usage"]["input"].take()),
            expected
        );
    }
}

#[test]
fn a_copied_conversation_is_billed_to_the_original_whichever_is_read_first() {
    let (parent, fork) = (Claude::old("parent"), Claude::old("fork"));
    let copied = parent.turns(0..2).replace(r#""sessionId":"parent""#, r#""sessionId":"fork""#);
    assert_billed([(fork.file(), copied + &fork.turn(2)), (parent.file(), parent.turns(0..2))], [200, 100]);
}

#[test]
fn a_fork_that_replays_its_parents_counts_is_billed_only_for_its_own() {
    let meta = |second, payload| codex(second, "session_meta", payload);
    let parent = meta(0, json!({"id": "parent", "cwd": "/src"})) + &codex_turn(1, 0) + &codex_turn(2, 1);
    let fork = meta(60, json!({"id": "fork", "cwd": "/src", "forked_from_id": "parent"}))
        + &[codex_turn(60, 0), codex_turn(60, 1), codex_turn(120, 2)].concat();
    let file = |id: &str| format!(".codex/sessions/rollout-{id}.jsonl");
    assert_billed([(file("fork"), fork), (file("parent"), parent)], [100, 50]);
}

#[test]
fn sub_agents_are_listed_on_request_and_billed_to_their_parent_once() {
    let (sandbox, parent) = (Sandbox::new(), Claude::old("parent"));
    sandbox.write(parent.file(), parent.turn(0));
    sandbox.write(".claude/projects/app/parent/subagents/agent-a.jsonl", parent.turn(1));
    sandbox.write(".claude/projects/app/parent/subagents/workflows/run/agent-b.jsonl", parent.turn(2));
    assert_eq!(sandbox.sessions(&[]), ["parent"]);
    let all = sandbox.json(&["sessions", "--all"]);
    assert_eq!(column(&all, "id"), ["a", "b", "parent"]);
    assert_eq!(json!([all[0]["parent"], all[1]["parent"]]), json!(["parent", "parent"]));
    let shown = sandbox.json(&["show", "parent"]);
    assert_eq!(
        [&sandbox.total()["input"], &shown["usage"]["input"], &shown["turns"][0]["usage"]["input"]],
        [300; 3]
    );
}
