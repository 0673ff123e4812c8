//! What the first release stored. Every later one must read it, so these literals never change.

use paddock_engines::{Body, Event, Key, Receipt, Time};
use serde_json::{Value, json};

use crate::folders::Folders;
use crate::store::{StateStore, Summary};

/// A chunk of one event, with its type and its fields as users see them.
const CHUNKS: &[(&[u8], &str, &str)] = &[
    (
        b"\x91\x94\xcd\x03\xe8\x07\x08\x81\xa7session\x97\xa2/a\xa1t\xa1m\xa1b\xa1p\xa1f\xc3",
        "session",
        r#"{"cwd":"/a","title":"t","model":"m","branch":"b","parent":"p","forked_from":"f","auto_review":true}"#,
    ),
    (b"\x91\x94\xcd\x03\xe8\x07\x08\x81\xa6prompt\x91\xa2Hi", "prompt", r#"{"text":"Hi"}"#),
    (b"\x91\x94\xcd\x03\xe8\x07\x08\x81\xa9reasoning\x91\xa2Hm", "reasoning", r#"{"text":"Hm"}"#),
    (b"\x91\x94\xcd\x03\xe8\x07\x08\x81\xa7message\x91\xa2Ok", "message", r#"{"text":"Ok"}"#),
    (
        b"\x91\x94\xcd\x03\xe8\x07\x08\x81\xa9tool_call\x95\xa1T\xa4edit\xa1s\x91\x93\xa2/f\x01\x02\xc3",
        "tool_call",
        r#"{"tool":"T","kind":"edit","summary":"s","files":[{"path":"/f","added":1,"removed":2}],"asks_user":true}"#,
    ),
    (
        b"\x91\x94\xcd\x03\xe8\x07\x08\x81\xabtool_result\x93\x09\xc2\xa2no",
        "tool_result",
        r#"{"call":"0000000000000009","ok":false,"excerpt":"no"}"#,
    ),
    (
        b"\x91\x94\xcd\x03\xe8\x07\x08\x81\xa5usage\x96\xa1m\x01\x02\x03\x04\x05",
        "usage",
        r#"{"model":"m","input":1,"cache_read":2,"cache_write":3,"output":4,"cache_write_1h":5}"#,
    ),
    (b"\x91\x94\xcd\x03\xe8\x07\x08\x81\xa8turn_end\x91\xa6failed", "turn_end", r#"{"outcome":"failed"}"#),
    (b"\x91\x94\xcd\x03\xe8\x07\x08\x81\xaacompaction\x91\xa4auto", "compaction", r#"{"trigger":"auto"}"#),
    (
        b"\x91\x94\xcd\x03\xe8\x07\x08\x81\xa5error\x93\xa1r\xc3\xc2",
        "error",
        r#"{"reason":"r","limit":true,"retrying":false}"#,
    ),
    (
        b"\x91\x94\xcd\x03\xe8\x07\x08\x81\xa5state\x95\xa1a\xa1n\xa7waiting\xa8approval\xa9completed",
        "state",
        r#"{"agent":"a","name":"n","state":"waiting","waiting_for":"approval","outcome":"completed"}"#,
    ),
];

const SUMMARY: &str = r#"{
    "info": {"cwd":"/a","title":"t","model":"m","branch":"b","parent":"p","forked_from":"f","auto_review":false},
    "started_at": "1970-01-01T00:00:01.000Z",
    "updated_at": "1970-01-01T00:00:03.000Z",
    "turns": 2,
    "first_prompt": {"at":"1970-01-01T00:00:01.000Z","text":"One"},
    "last_prompt": {"at":"1970-01-01T00:00:02.000Z","text":"Two"},
    "open_turn": "0000000000000008"
}"#;

/// A later release may add fields.
fn assert_holds(read: &Value, stored: &Value) {
    match stored {
        Value::Object(fields) => fields.iter().for_each(|(name, field)| assert_holds(&read[name], field)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| assert_holds(&read[index], item))
        }
        _ => assert_eq!(read, stored),
    }
}

#[test]
fn a_stored_event_of_every_type_decodes() {
    assert_eq!(CHUNKS.iter().map(|(_, name, _)| *name).collect::<Vec<_>>(), Body::NAMES);
    let db = rusqlite::Connection::open_in_memory().unwrap();
    for (bytes, name, fields) in CHUNKS {
        let events =
            db.query_row_and_then("SELECT ?", [bytes], |row| crate::store::events::decode(row, 0)).unwrap();
        let [Event { at, key, turn, body }] = &events[..] else { panic!("{events:?}") };
        assert_eq!((*at, *key, *turn, body.name()), (Time(1000), Key(7), Some(Key(8)), *name));
        assert_holds(&json!(body)[name], &serde_json::from_str(fields).unwrap());
    }
}

#[test]
fn a_stored_summary_decodes() {
    let summary: Summary = serde_json::from_str(SUMMARY).unwrap();
    assert_holds(&json!(summary), &serde_json::from_str(SUMMARY).unwrap());
    assert_eq!(serde_json::from_str::<Summary>("{}").unwrap().turns, 0);
}

#[test]
fn a_stored_receipt_decodes() {
    let stored = r#"["(file)","(root)","Stop","hooks"]"#;
    assert_eq!(serde_json::to_string(&serde_json::from_str::<Receipt>(stored).unwrap()).unwrap(), stored);
}

#[test]
fn a_name_has_the_key_that_was_stored() {
    assert_eq!(Key::of("request").child("1").to_string(), "6d9fdc9d855591f3");
}

#[test]
fn the_first_state_store_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let folders = Folders { config_file: folder.path().join("config.toml"), state: folder.path().to_owned() };
    let first = rusqlite::Connection::open(folder.path().join("state.db")).unwrap();
    let rows = r#"PRAGMA user_version = 1; INSERT INTO agents VALUES ('a', '{"name":"api"}');
        INSERT INTO installs VALUES ('e', CAST('/c' AS BLOB), NULL, 5, 6);"#;
    first.execute_batch(&[include_str!("../state-1.sql"), rows].concat()).unwrap();

    let state = StateStore::open(&folders).unwrap();
    assert_eq!(state.agents::<Value>().unwrap(), [json!({"name": "api"})]);
    assert_eq!(state.install("e", "/c".as_ref()).unwrap().heard_at, Some(Time(6)));
    state.record_launch("e", "s", "api", &7).unwrap();
    assert_eq!(state.launch("e", "s").unwrap(), Some(("api".to_owned(), 7)));
}

#[test]
fn the_first_history_store_opens_whole_and_gains_its_working_time() {
    let folder = tempfile::tempdir().unwrap();
    let folders = Folders { config_file: folder.path().join("config.toml"), state: folder.path().to_owned() };
    let first = rusqlite::Connection::open(folder.path().join("history.db")).unwrap();
    let rows = r#"PRAGMA user_version = 1; UPDATE sequence SET last = 2; INSERT INTO turns VALUES (1, 8);
        INSERT INTO sessions VALUES (1, 'e', 's', NULL, 3000, '{"turns":1}');
        INSERT INTO requests VALUES (5, 1, 0, 1, 2000, 'm', 1, 2, 3, 0, 4);"#;
    first.execute_batch(&[include_str!("../history-1.sql"), rows].concat()).unwrap();
    let chunk = b"\x92\x94\xcd\x03\xe8\x08\x08\x81\xa6prompt\x91\xa2Hi\x94\xcd\x0b\xb8\x07\x08\x81\xa8turn_end\x91\xa6failed";
    first.execute("INSERT INTO chunks VALUES (2, 'e', 1, 1, 0, 3000, ?)", [&chunk[..]]).unwrap();

    let history = crate::store::History::open(&folders).unwrap();
    let session = history.session("e", "s").unwrap().unwrap();
    let spend =
        crate::usage::Spend::of(&history, &Default::default(), &session, &crate::usage::ALWAYS).unwrap();
    assert_eq!((session.summary.turns, spend.tokens.output, spend.working.as_secs()), (1, 4, 2));
    assert_eq!(history.turns_since(&session, Time(0)).unwrap()[0].prompt, "Hi");
}
