//! Recaps and hand-off notes.

use serde_json::{Value, json};

use crate::records::{Claude, text};
use crate::sandbox::{Sandbox, column};

#[test]
fn a_recordings_recap_has_what_was_typed() {
    for (engine, failed) in
        [("claude", "ls missing-dir"), ("codex", "ls missing-dir"), ("opencode", "ls /no/such/dir")]
    {
        let sandbox = Sandbox::with_recordings(&[engine]);
        let sessions = sandbox.json(&["sessions"]);
        let longest =
            sessions.as_array().unwrap().iter().max_by_key(|session| session["turns"].as_u64()).unwrap();
        let recap = sandbox.json(&["recap", longest["id"].as_str().unwrap()]);
        let commands = recap["commands"].as_array().unwrap();
        let ok = |command: &str| commands.iter().find(|ran| ran["command"] == command).unwrap()["ok"].clone();
        assert_eq!([ok("ls"), ok(failed), ok("touch denied.txt")], [true, false, false], "{engine}");
        assert_eq!(
            recap["files"][1],
            json!({"path": "/home/dev/project/notes.txt", "added": 1, "removed": 1}),
            "{engine}"
        );
        assert_eq!(recap["outcome"], "completed");
    }
}

#[test]
fn no_headline_of_any_engine_is_json_or_injected_text() {
    let sandbox = Sandbox::with_recordings(&crate::sandbox::engine_names());
    let overview = sandbox.json(&["recap", "--since", "2020-01-01"]);
    let sessions = overview["projects"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|project| project["sessions"].as_array().unwrap());
    let headlines: Vec<String> = sessions.flat_map(|session| column(&session["turns"], "headline")).collect();
    assert!(headlines.len() > 50);
    for headline in headlines {
        assert!(!headline.is_empty() && !headline.contains(['{', '<', '\n']), "{headline}");
    }
}

fn working_day() -> Sandbox {
    let (sandbox, now) = (Sandbox::new(), Claude::old("").now().seconds_later(-60));
    let (fix, ask) =
        (Claude { id: "fix", ..now }, Claude { id: "ask", cwd: "/src/web", ..now.seconds_later(-60) });
    let work = [
        fix.days_later(-3).turn(0),
        fix.prompt(1, "Fix the login"),
        fix.call("w", "Write", json!({"file_path": "/src/app/login.rs", "content": "a\nb\n"}), false),
        fix.call("c", "Bash", json!({"command": "git commit -am 'Fix the login'"}), false),
        fix.call("d", "Bash", json!({"command": "git commit -m Again"}), true),
        fix.seconds_later(30).block(1, text("Done."), 10),
    ];
    sandbox.write(fix.file(), work.concat());
    sandbox.write(
        ask.file(),
        ask.prompt(0, "Style it\x1b[2J")
            + &ask.block(0, text("I drafted two themes. Which should stay?"), 10),
    );
    sandbox
}

#[test]
fn the_overview_has_what_is_new_and_what_needs_the_user_first() {
    let sandbox = working_day();
    let printed = sandbox.run(&["recap", "--markdown"]).ok();
    let expected = "\n## /src/web\n\n- Style it (claude ask): completed\n  - It asks: Which should stay?\n  - I drafted two themes.\n  \
                    - 1 turn · 0s working · unpriced\n\n## /src/app\n\n- Question 0 (claude fix): completed\n  \
                    - Changed login.rs, committed \"Fix the login\"\n  - Committed \"Fix the login\"\n  \
                    - 1 file, +2 -0 · 2 commands, 1 failed · 1 turn · 30s working · unpriced\n";
    assert_eq!(printed.split_once('\n').unwrap().1, expected);
    assert_eq!(sandbox.run(&["recap", "--markdown"]).ok(), printed, "asking again at once is the same look");
    assert_eq!(
        column(&sandbox.json(&["recap", "--project", "/src/app"])["projects"], "project"),
        ["/src/app"]
    );

    let state = rusqlite::Connection::open(sandbox.state.join("state.db")).unwrap();
    let earlier = paddock_engines::Time::now().minus(std::time::Duration::from_secs(3600));
    state
        .execute("UPDATE marks SET data = ?", [json!([paddock_engines::Time(0), earlier]).to_string()])
        .unwrap();
    assert_eq!(sandbox.json(&["recap"])["since"], json!(earlier));
}

#[test]
fn a_summary_that_cannot_be_had_leaves_the_plain_recap_and_the_reason() {
    let sandbox = working_day();
    let recap = sandbox.json(&["recap", "fix", "--ai"]);
    assert!(
        recap["summary"] == Value::Null
            && recap["summary_error"].is_string()
            && recap["commits"] == json!(["Fix the login"])
    );
}

#[test]
fn a_note_that_is_handed_on_keeps_the_first_goal_and_does_not_nest() {
    let sandbox = working_day();
    let note = sandbox.run(&["handoff", "fix", "--print"]).ok();
    for part in [
        "## Goal\n> Question 0",
        "`login.rs` +2 -0",
        "The user said:\n> Fix the login",
        "The agent replied:\n> Done.",
        "## Open",
    ] {
        assert!(note.contains(part), "no {part:?} in {note}");
    }
    let heir = Claude::old("heir");
    sandbox.write(heir.file(), heir.prompt(0, &note) + &heir.block(0, text("I added the missing test."), 1));
    let second = sandbox.run(&["handoff", "heir", "--print"]).ok();
    assert!(
        second.contains("## Goal\n> Question 0\n") && second.contains("- Fix the login → Changed login.rs"),
        "{second}"
    );
    assert_eq!(second.matches("taking over").count(), 1, "{second}");
}
