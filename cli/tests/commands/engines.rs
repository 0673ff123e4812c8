//! What differs between engines: what each can do, what it records, and which processes are its own.

use std::process::Stdio;

use paddock_engines::Time;
use serde_json::{Value, json};

use crate::records::Claude;
use crate::sandbox::{Process, Sandbox, wait_until};

#[test]
fn the_table_in_the_docs_is_the_registry() {
    let docs = include_str!("../../../docs/engines.md");
    let first_table = docs.lines().skip_while(|line| !line.starts_with("|---")).skip(1);
    let mut written: Vec<&str> = first_table.take_while(|line| line.starts_with('|')).collect();
    let row = |engine: &Value| {
        let text = |field: &str| engine[field].as_str().unwrap_or("never run");
        let mark = |field: &str| if engine[field] == true { "yes" } else { "no" };
        let list =
            |field: &str| serde_json::from_value::<Vec<String>>(engine[field].clone()).unwrap().join(", ");
        let cells = [
            text("title"),
            text("tested_with"),
            &list("modes"),
            mark("resume"),
            mark("relay"),
            &list("features"),
        ];
        format!("| `{}` | {} |", text("name"), cells.join(" | "))
    };
    let mut rows: Vec<String> =
        Sandbox::new().json(&["engines"]).as_array().unwrap().iter().map(row).collect();
    written.sort();
    rows.sort();
    assert!(written == rows, "docs/engines.md should have these rows:\n{}", rows.join("\n"));
}

#[test]
fn tokens_that_were_not_recorded_are_not_zero() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    sandbox.write(session.file(), session.prompt(0, "Hello"));
    let usage = sandbox.json(&["usage"]);
    assert_eq!(usage["rows"][0]["engine"], "claude");
    for counts in [&usage["rows"][0], &usage["total"]] {
        assert!(
            ["requests", "input", "output"].iter().all(|count| counts.get(count) == Some(&Value::Null)),
            "{usage}"
        );
    }
    let table = sandbox.run(&["usage"]).ok();
    assert!(table.contains("not recorded") && !table.replace("0s", "").contains('0'), "{table}");

    sandbox.append(session.file(), session.days_later(2).turn(1));
    assert_eq!(sandbox.json(&["usage", "--until", "2024-03-02"])["total"]["input"], 0);
}

#[test]
fn tokens_from_hooks_count_once_with_or_without_a_daemon_and_outlive_the_log() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    sandbox.write(session.file(), session.prompt(0, "Hello"));
    let log = sandbox.write(sandbox.state.join("hooks/2024-03-01.jsonl"), "");
    let report = |second: i64, id: &str, output: u32| {
        let used =
            json!({"input": 0, "cache_read": 0, "cache_write": 0, "cache_write_1h": 0, "output": output});
        let line = json!({
            "v": 1, "at": Time(session.at.0 + 1000 * second), "engine": "claude", "event": "Stop", "session": "a",
            "usage": {"id": id, "used": used},
        });
        sandbox.append(&log, format!("{line}\n"));
    };
    report(1, "first", 9);
    report(2, "first", 100);
    assert_eq!([sandbox.total()["output"].take(), sandbox.total()["output"].take()], [100, 100]);

    report(3, "second", 20);
    sandbox.start_daemon();
    wait_until("the day is deleted", || !log.exists());
    assert_eq!(sandbox.total()["output"], 120);
    assert_eq!(sandbox.events(&["--type", "usage"]).len(), 3);
}

#[test]
fn a_small_program_with_an_engines_name_is_no_agent_unless_it_is_at_the_vendors_path() {
    let sandbox = Sandbox::new();
    sandbox.write(".pi/agent/settings.json", "{}");
    let cat = which::which("cat").unwrap();
    let [_namesake, agent] = ["bin/pi", "pi-coding-agent/pi"].map(|path| {
        // Copied by another process, or a test that forks meanwhile would keep the file busy.
        let path = sandbox.path(path);
        std::fs::create_dir(path.parent().unwrap()).unwrap();
        assert!(std::process::Command::new("cp").args([&cat, &path]).status().unwrap().success());
        Process(sandbox.program(path, &[]).stdin(Stdio::piped()).spawn().unwrap())
    });
    let listed = sandbox.json(&["ls"]);
    assert_eq!(listed.as_array().unwrap().iter().map(|row| &row["pid"]).collect::<Vec<_>>(), [agent.0.id()]);
}

#[test]
fn setup_leaves_out_an_engine_whose_command_is_a_namesake() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/cat", sandbox.path("bin/cmd")).unwrap();
    assert_eq!(sandbox.json(&["setup", "--yes"]), json!([]));
    assert!(sandbox.json(&["engines"]).as_array().unwrap().iter().all(|engine| engine["installed"] == false));
}

#[test]
fn an_engine_without_tokens_says_so_in_a_conversation() {
    let sandbox = Sandbox::with_recordings(&["amp"]);
    let id = &sandbox.sessions(&[])[0];
    assert!(sandbox.run(&["show", id]).ok().contains("tokens not recorded"));
    assert_eq!(sandbox.json(&["show", id]).get("usage"), Some(&Value::Null));
}
