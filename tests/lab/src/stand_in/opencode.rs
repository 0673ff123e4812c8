//! OpenCode: rows in a database that all its processes share, and plugins.

use std::path::Path;
use std::sync::atomic::{AtomicI64, Ordering};
use std::{fs, iter};

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, ToSql, TransactionBehavior};
use tempfile::TempDir;

use super::engine::{Engine, HookCall, Launch, Scene, Vendor, beat, take};
use super::hooks::ModuleHost;
use super::recording::{Channel, Cue, logged_cues};
use super::transcript;

pub static ENGINE: Engine = Engine {
    name: "opencode",
    hooks_need_node: true,
    start_screen: "start",
    opening: &[r#""table":"schema""#, r#""event":"plugin.init""#],
    preamble: &[r#""table":"session""#, r#""event":"session.created""#],
    closing: &[r#""event":"hook:dispose""#],
    takes: &[
        take(Scene::Plain, "Say hello", &[beat(1, "idle")]),
        take(Scene::Tool, "Look around", &[beat(1, "working"), beat(1, "idle")]),
        take(Scene::Approval, "Make a file", &[beat(1, "approval"), beat(1, "idle")]),
        take(Scene::Denial, "Make another", &[beat(1, "approval"), beat(1, "denied")]),
        take(Scene::Question, "Ask me", &[beat(1, "question"), beat(1, "idle")]),
        take(Scene::Interrupt, "Take your time", &[beat(1, "working"), beat(1, "interrupted")]),
        take(Scene::Error, "Break the API", &[beat(1, "error")]),
    ],
    cues,
    start,
};

/// The other events are chatter, which runs on between turns and was cut short in the recording.
const PLAYED_EVENTS: [&str; 8] = [
    "plugin.init",
    "hook:",
    "permission.",
    "question.",
    "session.created",
    "session.status",
    "session.idle",
    "session.error",
];

/// The fixture has only each row's last version. This lists the writes that led there: a row is
/// inserted unfinished, and finished in place.
const WRITES: &str = "
    SELECT 0, json_object('table', 'schema', 'sql', group_concat(sql, ';')) FROM sqlite_schema
    UNION ALL
    SELECT time_created, json_object('table', 'session', 'slug', slug, 'version', version, 'agent', agent,
        'model', model, 'directory', directory, 'created', time_created)
    FROM session WHERE id = ?1
    UNION ALL
    SELECT at, json_object('table', 'message', 'id', id, 'created', time_created, 'data', json(data)) FROM (
        SELECT time_created AS at, id, time_created, json_replace(
            json_remove(data, '$.time.completed', '$.finish', '$.error', '$.summary'),
            '$.tokens', json_object('input', 0, 'output', 0, 'reasoning', 0,
                'cache', json_object('read', 0, 'write', 0))) AS data
        FROM message WHERE session_id = ?1
        UNION ALL
        SELECT time_updated, id, time_created, data
        FROM message WHERE session_id = ?1 AND data ->> 'role' = 'assistant')
    UNION ALL
    SELECT at, json_object('table', 'part', 'id', id, 'message', message_id, 'created', time_created,
        'data', json(data)) FROM (
        SELECT time_created AS at, id, message_id, time_created, iif(data -> 'time' IS NULL, data,
            json_set(json_remove(data, '$.time.end'), '$.text', '')) AS data
        FROM part WHERE session_id = ?1 AND data -> 'state' IS NULL
        UNION ALL
        SELECT time_created, id, message_id, time_created, json_set(data, '$.state', json_object(
            'status', 'running', 'input', data -> '$.state.input',
            'time', json_object('start', data -> '$.state.time.start')))
        FROM part WHERE session_id = ?1 AND data -> 'state' IS NOT NULL
        UNION ALL
        SELECT time_updated, id, message_id, time_created, data
        FROM part WHERE session_id = ?1 AND coalesce(data -> 'time', data -> 'state') IS NOT NULL)";

// In these, ?1 is the session and ?2 the time. ?3 is a write from the list above, or the title.
const INSERT_SESSION: &str = "
    INSERT INTO session
        (id, project_id, slug, directory, path, title, version, agent, model, time_created, time_updated)
    VALUES (?1, 'global', ?3 ->> 'slug', ?3 ->> 'directory', ltrim(?3 ->> 'directory', '/'),
        'New session - ' || strftime('%Y-%m-%dT%H:%M:%fZ'), ?3 ->> 'version', ?3 ->> 'agent', ?3 ->> 'model',
        ?3 ->> 'created', ?2)";
const UPSERT_MESSAGE: &str = "
    INSERT INTO message VALUES (?3 ->> 'id', ?1, ?3 ->> 'created', ?2, ?3 -> 'data')
    ON CONFLICT DO UPDATE SET time_updated = ?2, data = excluded.data";
const UPSERT_PART: &str = "
    INSERT INTO part VALUES (?3 ->> 'id', ?3 ->> 'message', ?1, ?3 ->> 'created', ?2, ?3 -> 'data')
    ON CONFLICT DO UPDATE SET time_updated = ?2, data = excluded.data";
const NAME_SESSION: &str = "UPDATE session SET title = ?3, time_updated = ?2 WHERE id = ?1";

const COUNT_WRITE: &str = "
    INSERT INTO event_sequence (aggregate_id, seq) VALUES (?1, 0) ON CONFLICT DO UPDATE SET seq = seq + 1";
const INSERT_PROJECT: &str = "
    INSERT INTO project (id, worktree, time_created, time_updated, sandboxes)
    VALUES ('global', '/', ?1, ?1, '[]')";

fn cues(fixture: &Path, session: &str) -> Result<Vec<Cue>> {
    // Opening a WAL database leaves files beside it, even to read.
    let scratch = TempDir::new()?;
    let copy = scratch.path().join("opencode.db");
    fs::copy(fixture.join("home/.local/share/opencode/opencode.db"), &copy)?;
    let mut cues = Connection::open(copy)?
        .prepare(WRITES)?
        .query_map([session], |row| Ok(Cue { at: row.get(0)?, channel: Channel::Store, line: row.get(1)? }))?
        .collect::<Result<Vec<_>, _>>()?;
    let is_played =
        |cue: &Cue| PLAYED_EVENTS.iter().any(|name| cue.line.contains(&format!(r#""event":"{name}"#)));
    cues.extend(logged_cues(&fixture.join("hooks.jsonl"), Channel::Hook)?.into_iter().filter(is_played));
    Ok(cues)
}

/// An id that sorts by the time of its making: sessions newest first, and the rest oldest first.
pub fn new_id(kind: &str) -> String {
    static COUNTER: AtomicI64 = AtomicI64::new(0);
    let order = Timestamp::now().as_millisecond() * 4096 + COUNTER.fetch_add(1, Ordering::Relaxed) % 4096;
    let order = if kind == "ses" { !order } else { order };
    let tail: String = iter::repeat_with(fastrand::alphanumeric).take(14).collect();
    format!("{kind}_{:012x}{tail}", order & 0xffff_ffff_ffff)
}

struct OpenCode {
    session: String,
    database: Connection,
    plugins: Option<ModuleHost>,
}

fn start(launch: &Launch) -> Result<Box<dyn Vendor>> {
    let data = launch.folder("XDG_DATA_HOME", ".local/share").join("opencode");
    fs::create_dir_all(&data)?;
    let mut database = Connection::open(data.join("opencode.db"))?;
    database.set_transaction_behavior(TransactionBehavior::Immediate);
    database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")?;
    let plugins = launch.folder("XDG_CONFIG_HOME", ".config").join("opencode/plugins");
    Ok(Box::new(OpenCode {
        session: new_id("ses"),
        database,
        plugins: ModuleHost::start(ENGINE.name, &plugins)?,
    }))
}

impl OpenCode {
    fn create_tables(&mut self, schema: &str) -> Result<()> {
        let transaction = self.database.transaction()?;
        if !transaction.table_exists(None, "session")? {
            transaction.execute_batch(schema)?;
            transaction.execute(INSERT_PROJECT, [Timestamp::now().as_millisecond()])?;
        }
        Ok(transaction.commit()?)
    }

    /// Each write is its own commit, and moves the session's `event_sequence` on.
    fn commit(&mut self, statement: &str, argument: impl ToSql) -> Result<()> {
        let transaction = self.database.transaction()?;
        transaction.execute(statement, (&self.session, Timestamp::now().as_millisecond(), argument))?;
        transaction.execute(COUNT_WRITE, [&self.session])?;
        Ok(transaction.commit()?)
    }
}

impl Vendor for OpenCode {
    fn session(&self) -> &str {
        &self.session
    }

    fn store(&mut self, write: &str) -> Result<()> {
        let text = |key| anyhow::Ok(serde_json::from_value::<String>(transcript::field(write, key)?.into())?);
        match &*text("table")? {
            "schema" => self.create_tables(&text("sql")?),
            "session" => self.commit(INSERT_SESSION, write),
            "message" => self.commit(UPSERT_MESSAGE, write),
            _ => self.commit(UPSERT_PART, write),
        }
    }

    fn hook(&mut self, call: HookCall) -> Result<()> {
        self.plugins.as_mut().map_or(Ok(()), |plugins| plugins.call(&call))
    }

    fn pane_title(&self, screen: &str, session_title: Option<&str>) -> String {
        match session_title {
            _ if screen == "exited" => String::new(),
            None => "OpenCode".to_owned(),
            Some(title) if title.chars().count() > 40 => format!("OC | {title:.37}…"),
            Some(title) => format!("OC | {title}"),
        }
    }

    fn name_session(&mut self, title: &str) -> Result<()> {
        self.commit(NAME_SESSION, title)
    }
}
