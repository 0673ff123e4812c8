//! An error names its cause, and the exit code tells a failure from a misuse.

use crate::records::Claude;
use crate::sandbox::{Sandbox, engine_names, run};

#[test]
fn a_misuse_exits_with_two_and_says_what_would_do() {
    let sandbox = Sandbox::new();
    for (args, words) in [
        (&["sessions", "--engine", "clod"][..], &["clod", "claude, codex"][..]),
        (&["hooks", "install", "clod"], &["clod", "claude, codex"]),
        (&["sessions", "--since", "soon"], &["soon", "2h"]),
        (&["usage", "--until", "2024-02-30"], &["2024-02-30", "2h"]),
        (&["usage", "--since", "01/02/2024"], &["01/02/2024", "2h"]),
        (&["events", "--type", "promt"], &["promt", "tool_call"]),
        (&["events", "--after", "x"], &["--after"]),
        (&["show", "id", "--json", "--markdown"], &["--markdown"]),
        (&["show", ""], &["SESSION"]),
        (&["usage", "--session", ""], &["--session"]),
        (&["events", "--session", ""], &["--session"]),
    ] {
        let ran = sandbox.run(args);
        ran.assert_fails(2, words);
        assert_eq!(ran.out, "");
    }
}

#[test]
fn an_unknown_session_is_named_with_where_to_look() {
    let sandbox = Sandbox::with_recordings(&engine_names());
    for args in
        [&["show", "nobody"][..], &["usage", "--session", "nobody"], &["events", "--session", "nobody"]]
    {
        sandbox.run(args).assert_fails(1, &["\"nobody\"", "paddock sessions"]);
    }
}

#[test]
fn a_bad_config_is_named_with_its_fault() {
    let sandbox = Sandbox::new();
    for (config, fault) in [
        ("[homes\n", "line 1"),
        ("[home]\nclaude = []\n", "`homes`"),
        ("[homes]\nclod = [\"/a\"]\n", "\"clod\""),
        ("[homes]\nclaude = \"/a\"\n", "line 2"),
        ("[homes]\nclaude = [\"work\"]\n", "must start with / or ~"),
    ] {
        let file = sandbox.write(".config/paddock/config.toml", config);
        for command in ["sessions", "ls"] {
            sandbox.run(&[command]).assert_fails(1, &[file.to_str().unwrap(), fault]);
        }
        sandbox.run(&["daemon", "stop"]).ok();
    }
}

#[test]
fn a_state_folder_that_cannot_be_made_is_named() {
    let sandbox = Sandbox::new().with_state_at("file/state");
    sandbox.write("file", "");
    sandbox.run(&["sessions"]).assert_fails(1, &["cannot write", "file/state"]);
}

#[test]
fn a_newer_store_is_refused_and_left_as_it_is() {
    for name in ["history.db", "state.db"] {
        let sandbox = Sandbox::new();
        sandbox.run(&["sessions"]).ok();
        let file = sandbox.state.join(name);
        rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 999).unwrap();
        let before = std::fs::read(&file).unwrap();
        for command in ["sessions", "ls"] {
            sandbox.run(&[command]).assert_fails(1, &[name, "a newer Paddock"]);
        }
        assert!(std::fs::read(&file).unwrap() == before);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("long"));
    sandbox.write(session.file(), session.turns(0..300));
    for args in
        [&["events"][..], &["events", "-f", "--after", "0"], &["sessions"], &["show", "long", "--json"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = run(sandbox.command(args).stdout(writer));
        assert_eq!((ran.code, &*ran.err), (Some(0), ""), "{args:?}");
    }
}

#[test]
fn an_empty_home_gives_empty_data_and_a_hint() {
    let sandbox = Sandbox::new();
    for command in ["sessions", "usage", "ls"] {
        let ran = sandbox.run(&[command]);
        assert!(ran.code == Some(0) && ran.out.is_empty() && !ran.err.is_empty(), "{ran:?}");
    }
    assert_eq!([sandbox.run(&["sessions", "--json"]).ok(), sandbox.run(&["ls", "--json"]).ok()], ["[]\n"; 2]);
}
