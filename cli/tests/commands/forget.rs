//! Forgetting a session, and letting old ones expire.

use std::fs;

use crate::records::{Claude, text};
use crate::sandbox::{Sandbox, files};

const SECRET: &str = "zebra-passphrase";

fn holders(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    let holds = |bytes: &Vec<u8>| bytes.windows(SECRET.len()).any(|window| window == SECRET.as_bytes());
    files(&sandbox.state).into_iter().filter(|(_, bytes)| holds(bytes)).map(|(path, _)| path).collect()
}

#[test]
fn a_forgotten_session_is_in_no_file_and_never_comes_back() {
    let (sandbox, gone, kept) = (Sandbox::new(), Claude::old("gone"), Claude::old("kept"));
    sandbox.write(kept.file(), kept.turns(0..200));
    sandbox.write(gone.file(), "");
    sandbox.start_daemon();
    for turn in 0..20 {
        sandbox
            .append(gone.file(), gone.prompt(turn, SECRET) + &gone.block(turn, text(&SECRET.repeat(500)), 1));
        sandbox.total();
    }
    let helper = gone
        .turn(99)
        .replace("Question 99", SECRET)
        .replace(r#""type":"#, r#""isSidechain":true,"agentId":"x","type":"#);
    sandbox.write(".claude/projects/app/gone/subagents/agent-x.jsonl", helper);
    assert_eq!(sandbox.sessions(&["--all"]).len(), 3);
    assert!(!holders(&sandbox).is_empty());

    sandbox.run(&["forget", "gone"]).ok();
    let is_gone = |when: &str| {
        assert_eq!(
            (sandbox.sessions(&["--all"]), sandbox.total()["requests"].take()),
            (vec!["kept".to_owned()], 200.into()),
            "{when}"
        );
        assert_eq!(holders(&sandbox), [""; 0].map(std::path::PathBuf::from), "{when}");
    };
    is_gone("at once");
    sandbox.append(gone.file(), gone.prompt(50, SECRET));
    is_gone("after more is written");
    sandbox.run(&["daemon", "stop"]).ok();
    files(&sandbox.state)
        .keys()
        .filter(|path| path.to_string_lossy().starts_with("history.db"))
        .for_each(|path| fs::remove_file(sandbox.state.join(path)).unwrap());
    is_gone("after the store is made anew");
}

#[test]
fn an_expired_session_comes_back_only_if_it_is_used_again() {
    let (sandbox, old, recent) =
        (Sandbox::new(), Claude::old("old"), Claude::old("recent").now().days_later(-29));
    sandbox.write(old.file(), old.prompt(0, SECRET));
    sandbox.write(recent.file(), recent.turn(0));
    assert_eq!(sandbox.sessions(&[]).len(), 2);
    sandbox.write(".config/paddock/config.toml", "keep_days = 30");
    assert_eq!([sandbox.sessions(&[]), sandbox.sessions(&[])], [["recent"]; 2]);
    assert!(holders(&sandbox).is_empty());
    sandbox.append(old.file(), old.now().turn(1));
    assert_eq!(sandbox.json(&["show", "old"])["turns"].as_array().unwrap().len(), 2);
}

#[test]
fn only_a_transcript_that_paddock_wrote_is_deleted() {
    let sandbox = Sandbox::with_recordings(&["amp", "claude"]);
    let before = files(&sandbox.home);
    for engine in ["amp", "claude"] {
        sandbox.run(&["forget", &sandbox.sessions(&["--engine", engine])[0]]).ok();
    }
    let deleted: Vec<_> = before.keys().filter(|path| !sandbox.path(path).exists()).collect();
    assert!(matches!(deleted[..], [only] if only.starts_with(".local/state/paddock/amp")), "{deleted:?}");
}
