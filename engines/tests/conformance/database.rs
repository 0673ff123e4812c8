//! OpenCode's database, written the way OpenCode writes it.

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::fixture::{Fixture, Scratch};

/// A copy of the recorded database, with its writer open.
pub struct Database {
    pub db: Connection,
    pub scratch: Scratch,
}

/// One commit. A row that exists is updated in place.
#[derive(Clone)]
pub enum Write {
    Session { id: String, parent: Option<String>, directory: String, title: String, created: i64 },
    Message { id: String, session: String, created: i64, data: Value },
    Part { id: String, message: String, session: String, data: Value },
}

impl Database {
    pub fn recorded() -> Database {
        let scratch = Fixture::of("opencode").copy();
        let db = Connection::open(&scratch.home.data).unwrap();
        db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF")
            .unwrap();
        Database { db, scratch }
    }

    pub fn empty() -> Database {
        let database = Database::recorded();
        let tables = ["part", "message", "session", "event", "event_sequence"];
        database.db.execute_batch(&tables.map(|table| format!("DELETE FROM {table};")).concat()).unwrap();
        database
    }

    pub fn apply(&self, write: &Write) {
        let commit = self.db.unchecked_transaction().unwrap();
        let run = |sql, values: &[&dyn rusqlite::ToSql]| {
            commit.prepare_cached(sql).unwrap().execute(values).unwrap()
        };
        let session = match write {
            Write::Session { id, parent, directory, title, created } => {
                run(
                    "INSERT INTO session (id, parent_id, directory, title, time_created, time_updated, project_id, slug, version)
                     VALUES (?1, ?2, ?3, ?4, ?5, ?5, 'global', '', '') ON CONFLICT DO UPDATE SET title = ?4",
                    params![id, parent, directory, title, created],
                );
                id
            }
            Write::Message { id, session, created, data } => {
                let sql =
                    "INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4) ON CONFLICT DO UPDATE SET data = ?4";
                run(sql, params![id, session, created, data.to_string()]);
                session
            }
            Write::Part { id, message, session, data } => {
                let sql =
                    "INSERT INTO part VALUES (?1, ?2, ?3, 0, 0, ?4) ON CONFLICT DO UPDATE SET data = ?4";
                run(sql, params![id, message, session, data.to_string()]);
                session
            }
        };
        run(
            "INSERT INTO event_sequence VALUES (?, 0, NULL) ON CONFLICT DO UPDATE SET seq = seq + 1",
            params![session],
        );
        commit.commit().unwrap();
    }

    pub fn session(&self, id: &str, created: i64) {
        let (directory, title) = ("/project".into(), "New session - 1970".into());
        self.apply(&Write::Session { id: id.into(), parent: None, directory, title, created });
    }

    /// Writes a message with its parts. Its time is also its id.
    pub fn message(&self, session: &str, created: i64, data: Value, parts: &[Value]) {
        let message = format!("{session}-{created}");
        self.apply(&Write::Message { id: message.clone(), session: session.into(), created, data });
        for (index, data) in parts.iter().cloned().enumerate() {
            let id = format!("{message}-{index}");
            self.apply(&Write::Part { id, message: message.clone(), session: session.into(), data });
        }
    }

    pub fn prompt(&self, session: &str, at: i64, text: &str) {
        self.message(session, at, json!({"role": "user"}), &[json!({"type": "text", "text": text})]);
    }

    /// A finished request that answers the message made at `prompt`.
    pub fn reply(&self, session: &str, at: i64, prompt: i64, finish: &str, text: &str) {
        let tokens = json!({"input": 100, "output": 20, "reasoning": 5, "cache": {"read": 30, "write": 4}});
        let data = json!({
            "role": "assistant", "parentID": format!("{session}-{prompt}"), "modelID": "m", "tokens": tokens,
            "finish": finish, "time": {"completed": at},
        });
        self.message(session, at, data, &[json!({"type": "text", "text": text, "time": {"end": at}})]);
    }

    /// The commits that would have made what it holds: each row unfinished at first, then filled in.
    pub fn commits(&self) -> Vec<Write> {
        let mut commits = Vec::new();
        let mut titles = Vec::new();
        self.each("SELECT id, parent_id, directory, title, time_created FROM session", [], |row| {
            let session = |title| -> rusqlite::Result<_> {
                let (id, parent, directory, created) = (row.get(0)?, row.get(1)?, row.get(2)?, row.get(4)?);
                Ok(Write::Session { id, parent, directory, title, created })
            };
            commits.push(session("New session - 1970".into())?);
            titles.push(session(row.get(3)?)?);
            Ok(())
        });
        self.each(
            "SELECT id, session_id, time_created, data FROM message ORDER BY time_created, id",
            [],
            |row| {
                let (id, session, created): (String, String, i64) = (row.get(0)?, row.get(1)?, row.get(2)?);
                let done: Value = serde_json::from_str(&row.get::<_, String>(3)?).unwrap();
                let message =
                    |data| Write::Message { id: id.clone(), session: session.clone(), created, data };
                commits.push(message(without(
                    &done,
                    &["/time/completed", "/finish", "/error", "/tokens", "/summary"],
                )));
                self.each("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", [&id], |row| {
                    for data in stages(serde_json::from_str(&row.get::<_, String>(1)?).unwrap()) {
                        commits.push(Write::Part {
                            id: row.get(0)?,
                            message: id.clone(),
                            session: session.clone(),
                            data,
                        });
                    }
                    Ok(())
                });
                commits.extend([message(without(&done, &["/time/completed"])), message(done)]);
                Ok(())
            },
        );
        let middle = commits.len() / 2;
        commits.splice(middle..middle, titles);
        commits
    }

    fn each(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        visit: impl FnMut(&rusqlite::Row) -> rusqlite::Result<()>,
    ) {
        self.db.prepare(sql).unwrap().query_map(values, visit).unwrap().for_each(Result::unwrap);
    }
}

/// Each version of a part, ending with `done`.
fn stages(done: Value) -> Vec<Value> {
    if done["type"] == "tool" {
        let (mut pending, mut running) = (done.clone(), done.clone());
        pending["state"] = json!({"status": "pending", "input": {}, "raw": ""});
        running["state"] =
            json!({"status": "running", "input": done["state"]["input"], "time": {"start": 1}});
        vec![pending, running, done]
    } else if done.pointer("/time/end").is_some() {
        let mut streaming = without(&done, &["/time/end"]);
        streaming["text"] = "".into();
        vec![streaming, done]
    } else {
        vec![done]
    }
}

fn without(value: &Value, pointers: &[&str]) -> Value {
    let mut value = value.clone();
    for (parent, name) in pointers.iter().filter_map(|pointer| pointer.rsplit_once('/')) {
        value.pointer_mut(parent).and_then(Value::as_object_mut).map(|object| object.remove(name));
    }
    value
}
