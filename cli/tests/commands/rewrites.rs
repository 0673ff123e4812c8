//! Transcripts that shrink, move, are compressed or vanish.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::records::{Claude, codex, codex_turn};
use crate::sandbox::{Process, Sandbox, column, engine_names, files};

const LIVE: &str = ".codex/sessions/2024/03/01/rollout-a.jsonl";
const ARCHIVED: &str = ".codex/archived_sessions/rollout-a.jsonl";

fn prompts(sandbox: &Sandbox) -> Vec<String> {
    column(&Value::from(sandbox.events(&["--type", "prompt"])), "text")
}

fn questions(count: usize) -> Vec<String> {
    (0..count).map(|turn| format!("Question {turn}")).collect()
}

fn rollout(turns: usize) -> String {
    let turns: String = (0..turns).map(|turn| codex_turn(turn + 1, turn)).collect();
    codex(0, "session_meta", json!({"id": "a", "cwd": "/src"})) + &turns
}

fn rename(sandbox: &Sandbox, from: &str, to: &str) {
    fs::create_dir_all(sandbox.path(to).parent().unwrap()).unwrap();
    fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
}

#[test]
fn a_file_that_shrinks_loses_and_repeats_nothing() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    sandbox.write(session.file(), session.turns(0..3));
    let before = (sandbox.events(&[]), sandbox.total());
    sandbox.write(session.file(), session.turn(0));
    assert_eq!((sandbox.events(&[]), sandbox.total()), before);
    sandbox.append(session.file(), session.turn(3));
    assert_eq!(prompts(&sandbox), questions(4));
}

#[test]
fn a_file_that_is_renamed_over_adds_only_what_is_new() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    sandbox.write(session.file(), session.turns(0..2));
    let before = sandbox.events(&[]);
    sandbox.write("draft", session.turns(0..3));
    rename(&sandbox, "draft", &session.file());
    assert_eq!(sandbox.events(&[])[..before.len()], before);
    assert_eq!(prompts(&sandbox), questions(3));
}

#[test]
fn a_rewrite_at_the_same_size_adds_only_what_changed() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    let file = sandbox.write(session.file(), session.turns(0..20));
    let seen = sandbox.events(&[]).len().to_string();
    sandbox.write(&file, session.turns(0..20).replace("Answer 10", "Answer XX"));
    File::open(&file).unwrap().set_modified(SystemTime::now() + Duration::from_secs(2)).unwrap();
    assert_eq!(column(&sandbox.events(&["--after", &seen]).into(), "text"), ["Answer XX"]);
    assert_eq!(sandbox.json(&["show", "a"])["turns"][10]["answer"], "Answer XX");
}

#[test]
fn archived_and_compressed_rollouts_stay_one_session_each() {
    let sandbox = Sandbox::with_recordings(&["codex"]);
    let read =
        || (sandbox.events(&[]), sandbox.json(&["sessions", "--all"]), sandbox.total(), sandbox.status());
    let before = read();
    rename(&sandbox, ".codex/sessions", ".codex/archived_sessions");
    assert_eq!(read(), before);
    let archive = sandbox.path(".codex/archived_sessions");
    for (file, bytes) in files(&archive) {
        sandbox.write(archive.join(&file).with_extension("jsonl.zst"), zstd::encode_all(&*bytes, 1).unwrap());
        fs::remove_file(archive.join(file)).unwrap();
    }
    assert_eq!(read(), before);
}

#[test]
fn a_rollout_that_comes_back_from_the_archive_repeats_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(LIVE, rollout(1));
    assert_eq!(prompts(&sandbox), questions(1));
    sandbox.append(LIVE, codex_turn(2, 1));
    rename(&sandbox, LIVE, ARCHIVED);
    assert_eq!(prompts(&sandbox), questions(2));
    rename(&sandbox, ARCHIVED, LIVE);
    sandbox.append(LIVE, codex_turn(3, 2));
    assert_eq!(prompts(&sandbox), questions(3));
}

#[test]
fn two_long_copies_that_are_read_side_by_side_give_each_event_once() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    let transcript: String = (0..5).map(|turn| session.turn(turn) + &session.bulk(turn, 4 << 20)).collect();
    sandbox.write(session.file(), &transcript);
    sandbox.write(".claude/projects/moved/a.jsonl", &transcript);
    assert_eq!(prompts(&sandbox), questions(5));
}

#[test]
fn history_outlives_its_transcripts() {
    let sandbox = Sandbox::with_recordings(&engine_names());
    let read = || (sandbox.events(&[]), sandbox.json(&["sessions", "--all"]), sandbox.json(&["usage"]));
    let before = read();
    sandbox.vendors_files().keys().for_each(|file| fs::remove_file(sandbox.path(file)).unwrap());
    assert_eq!(read(), before);
}

#[test]
fn commands_and_a_daemon_that_read_at_once_double_nothing() {
    let [alone, crowded] = [(); 2].map(|()| Sandbox::with_recordings(&engine_names()));
    let spawn = |command| {
        Process(crowded.command(&[command, "--json"]).stdout(std::process::Stdio::null()).spawn().unwrap())
    };
    for mut process in ["sessions", "ls", "usage", "events", "sessions"].map(spawn) {
        assert_eq!(process.exit_code(), Some(0));
    }
    let keys = |sandbox: &Sandbox| {
        let mut keys = column(&sandbox.events(&[]).into(), "key");
        keys.sort();
        keys
    };
    assert_eq!((keys(&crowded), crowded.total()), (keys(&alone), alone.total()));
}
