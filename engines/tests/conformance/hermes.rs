//! Hermes's quirks, as rows in its recorded database.

use std::fs::{self, File};
use std::time::{Duration, UNIX_EPOCH};

use paddock_engines::Outcome::{Completed, Failed, Interrupted};
use paddock_engines::{Env, Mode, Obstacle, Signal, engine};
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::fixture::{Fixture, Scratch, write};
use crate::history::History;
use crate::install::Installed;
use crate::wanted::{RELAY_URL, Wanted};

/// 2027-01-01 at midnight, UTC.
const DAY: f64 = 1_798_761_600.0;

/// A database that is read after every row.
struct Store {
    scratch: Scratch,
    db: Connection,
    history: History,
}

impl Store {
    fn empty() -> Store {
        let scratch = Fixture::of("hermes").copy();
        let db = Connection::open(scratch.home.data.join("state.db")).unwrap();
        let emptied = "DELETE FROM messages; DELETE FROM session_model_usage; DELETE FROM sessions";
        db.execute_batch(&format!("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = OFF; {emptied}"))
            .unwrap();
        Store { scratch, db, history: History::default() }
    }

    fn session(&self, id: &str, parent: Option<&str>, at: f64) {
        let insert = "INSERT INTO sessions (id, source, parent_session_id, started_at, cwd) VALUES (?1, 'cli', ?2, ?3, iif(?2 IS NULL, '/p', NULL))";
        self.db.execute(insert, params![id, parent, DAY + at]).unwrap();
    }

    /// Commits messages together. One that starts with `>` is a prompt, and any other an answer.
    fn say(&mut self, session: &str, messages: &[(f64, &str)]) {
        let insert = "INSERT INTO messages (session_id, timestamp, role, content, finish_reason) VALUES (?, ?, ?, ?, ?)";
        for (at, text) in messages {
            let (role, finish) =
                if text.starts_with('>') { ("user", None) } else { ("assistant", Some("stop")) };
            self.db
                .execute(insert, params![session, DAY + at, role, text.trim_start_matches('>'), finish])
                .unwrap();
        }
        self.history.catch_up(&self.scratch);
    }

    /// One whole read, which must equal the reads so far.
    fn read(&mut self) -> History {
        self.history.catch_up(&self.scratch);
        let whole = self.scratch.read();
        self.history.assert_same(&whole);
        whole
    }
}

#[test]
fn the_recording_read_after_every_row_equals_one_whole_read() {
    let (mut store, recorded) = (Store::empty(), Fixture::of("hermes").copy());
    // The dumps come when their turns have.
    let (dumps, held) = (store.scratch.home.data.join("sessions"), store.scratch.path().join("held"));
    fs::rename(&dumps, &held).unwrap();
    fs::create_dir(&dumps).unwrap();
    let mut waiting: Vec<_> = fs::read_dir(&held).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    waiting.sort();
    store.db.execute("ATTACH ? AS was", [recorded.home.data.join("state.db").to_str()]).unwrap();
    store.db.execute_batch("INSERT INTO sessions SELECT * FROM was.sessions").unwrap();
    store.db.execute_batch("UPDATE sessions SET ended_at = NULL WHERE end_reason != 'new_session'").unwrap();
    // The rows of the compaction are one commit.
    for last in (1..=49).chain(61..=66) {
        let copy = "INSERT OR IGNORE INTO messages SELECT * FROM was.messages WHERE id <= ?";
        store.db.execute(copy, [last]).unwrap();
        store
            .db
            .execute(
                "UPDATE sessions SET ended_at = iif(? < 64, NULL, 1798912091.668) WHERE cwd NOT NULL",
                [last],
            )
            .unwrap();
        store.history.catch_up(&store.scratch);
        if [31, 66].contains(&last) {
            let name = waiting.remove(0);
            fs::rename(held.join(&name), dumps.join(name)).unwrap();
        }
    }
    store.db.execute_batch("INSERT INTO session_model_usage SELECT * FROM was.session_model_usage").unwrap();
    store.read().assert_same(&recorded.read());
}

#[test]
fn a_compaction_repeats_no_turn_and_keeps_the_prompt_that_set_it_off() {
    let mut store = Store::empty();
    store.session("s", None, 0.0);
    store.say("s", &[(1.0, ">One"), (2.0, "First")]);
    // A resumed session's messages keep their old times.
    store.say(
        "s",
        &[(1.0, ">One"), (9.0, "[CONTEXT COMPACTION] Gist"), (9.000_001, "First"), (9.000_002, ">Two")],
    );
    store.say("s", &[(10.0, "Second")]);
    let history = store.read();
    history.assert_turns(
        "s",
        &[("One", Some(Completed), Some("First")), ("Two", Some(Completed), Some("Second"))],
    );
    assert_eq!(history.events().filter(|event| event.body.name() == "compaction").count(), 1);
}

#[test]
fn a_branch_is_a_fork_that_shows_only_its_own_turns() {
    let mut store = Store::empty();
    store.session("s", None, 0.0);
    store.say("s", &[(1.0, ">Go on"), (2.0, "First")]);
    store.session("b", Some("s"), 10.0);
    store.say("b", &[(10.003, ">Go on"), (10.5, "First"), (15.0, ">Go on"), (15.1, "First")]);
    let history = store.read();
    history.assert_turns("b", &[("Go on", Some(Completed), Some("First"))]);
    let session = history.conversation("b").session;
    assert_eq!(
        (session.parent, session.forked_from, session.cwd),
        (None, Some("s".into()), Some("/p".into()))
    );
}

#[test]
fn a_dump_fails_the_turn_that_it_was_written_in_whatever_the_time_zone() {
    let mut store = Store::empty();
    store.session("s", None, 0.0);
    store.say("s", &[(1.0, ">Stopped"), (20.0, ">Refused")]);
    let dump = store.scratch.home.data.join("sessions/request_dump_s_20270101_053021_000000.json");
    write(&dump, json!({"error": {"message": "Slow down", "status_code": 429}}).to_string());
    let written = UNIX_EPOCH + Duration::from_secs_f64(DAY + 21.2);
    File::options().write(true).open(dump).unwrap().set_modified(written).unwrap();
    store.say("s", &[(30.0, ">Next")]);
    let turns = [("Stopped", Some(Interrupted), None), ("Refused", Some(Failed), None), ("Next", None, None)];
    store.read().assert_turns("s", &turns);
}

#[test]
fn running_totals_supersede_each_other() {
    let mut store = Store::empty();
    store.session("s", None, 0.0);
    for (requests, output) in [(1, 10), (2, 25)] {
        let total = "REPLACE INTO session_model_usage (session_id, model, api_call_count, output_tokens) VALUES ('s', 'm', ?, ?)";
        store.db.execute(total, [requests, output]).unwrap();
        store.say("s", &[(f64::from(requests), ">Go")]);
    }
    assert_eq!(store.read().tokens().output, 25);
}

#[test]
fn the_end_of_a_session_closes_only_a_turn_and_only_the_users_dialogs_and_turns_count() {
    let signal = |event, extra: Value| {
        let payload = json!({"hook_event_name": event, "session_id": "s", "extra": extra}).to_string();
        engine("hermes")
            .unwrap()
            .hooks()
            .unwrap()
            .hear(payload.as_bytes(), &Env::default())
            .line
            .unwrap()
            .signal
    };
    assert_eq!(
        signal("on_session_end", json!({"task_id": "s"})),
        Some(Signal::TurnEnded { outcome: Completed })
    );
    assert_eq!(signal("pre_llm_call", json!({"task_id": "a-review"})), None);
    assert_eq!(signal("pre_approval_request", json!({"surface": "smart"})), None);
}

#[test]
fn hooks_are_untrusted_until_each_is_allowed() {
    let installed = Installed::in_empty_home("hermes");
    let (home, text) = (&installed.scratch.home, installed.text().unwrap());
    let allowed: Vec<Value> = installed
        .handlers()
        .iter()
        .map(|ours| json!({"event": ours.event, "command": ours.command}))
        .collect();
    let given = |approvals: &[Value], more: &str| {
        write(&home.config.join("shell-hooks-allowlist.json"), json!({"approvals": approvals}).to_string());
        installed.hooks.obstacle(home, &format!("{text}{more}"))
    };
    assert!(matches!(given(&allowed[1..], ""), Some(Obstacle::Untrusted(_))));
    assert_eq!((given(&allowed, ""), given(&[], "hooks_auto_accept: true\n")), (None, None));
}

#[test]
fn the_profile_in_use_is_the_home() {
    let scratch = Scratch::new("hermes");
    write(&scratch.home.config.join("active_profile"), "work\n");
    write(&scratch.home.config.join("profiles/work/config.yaml"), "");
    assert!(scratch.engine.home(&Env::at(scratch.path())).data.ends_with(".hermes/profiles/work"));
}

#[test]
fn an_overlay_is_used_only_where_needed_and_never_in_place_of_an_administrators() {
    let scratch = Scratch::new("hermes");
    let managed = &[("HERMES_MANAGED_DIR", "/theirs")][..];
    let overlay = |mode, on_relay, variables| {
        let plan = Wanted { mode: Some(mode), on_relay, variables, ..Wanted::default() }.plan(&scratch);
        plan.map(|plan| plan.files.iter().map(|(_, text)| *text).collect::<String>())
    };
    assert_eq!(overlay(Mode::Auto, false, managed).unwrap(), "");
    assert!(overlay(Mode::Edits, false, &[]).unwrap().contains("manual"));
    assert!(overlay(Mode::Auto, true, &[]).unwrap().contains(RELAY_URL));
    assert!(overlay(Mode::Edits, false, managed).is_err() && overlay(Mode::Auto, true, managed).is_err());
    write(&scratch.home.config.join("config.yaml"), "approvals:\n  mode: off\n");
    assert!(overlay(Mode::Auto, false, &[]).unwrap().contains("smart"));
}

#[test]
fn its_script_is_an_agent_wherever_pip_put_it_and_a_native_namesake_is_not() {
    let scratch = Scratch::new("hermes");
    let confirms = |command: &str| {
        let args = shlex::split(command).unwrap();
        scratch.engine.confirms(&args, Some(args[0].as_ref()), &Env::at(scratch.path()))
    };
    assert!(confirms("/opt/x/python3.12 /opt/x/.local/bin/hermes") && !confirms("/opt/x/bin/hermes"));
}
