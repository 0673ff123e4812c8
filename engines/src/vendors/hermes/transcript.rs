//! One Hermes session's rows as events.

use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};

use super::failures::{self, Dump};
use crate::json::{Content, Text, TextBlock};
use crate::limit::Marks;
use crate::read::sqlite::{Progress, RowParser};
use crate::read::{Sink, Skip};
use crate::thread::Thread;
use crate::tools::Vocabulary;
use crate::{Body, Compaction, Event, Key, Outcome, Source, Time, ToolKind, Usage};

const TOOLS: Vocabulary = Vocabulary {
    kinds: &[
        (ToolKind::Shell, &["terminal"]),
        (ToolKind::Read, &["read_file"]),
        (ToolKind::Edit, &["write_file"]),
        (ToolKind::Search, &["search_files"]),
        (ToolKind::Web, &["web_extract"]),
        (ToolKind::Agent, &["delegate_task"]),
    ],
    questions: &["clarify"],
    arguments: &[("goal", "description"), ("question", "message")],
};

/// How the messages start that Hermes writes in the user's name.
const INJECTED: &[&str] = &["[ASYNC DELEGATION", "[System", "[IMPORTANT: Background", "[IMPORTANT: MCP"];
const SUMMARY: &str = "[CONTEXT COMPACTION";
const PAGE: usize = 500;

const SESSIONS: &str = "
    SELECT id, started_at, max(started_at, ifnull(ended_at, 0), ifnull(spoken, 0)),
           json_array(title, ended_at, spoken, rows, (SELECT total(api_call_count) FROM session_model_usage WHERE session_id = id))
    FROM (SELECT id, title, started_at, ended_at,
                 (SELECT max(timestamp) FROM messages WHERE session_id = s.id) AS spoken,
                 (SELECT count(*) FROM messages WHERE session_id = s.id) AS rows FROM sessions s)
    WHERE rows > 0";

/// Only a session that began with its process has a directory. Any other has its parent's, or that of the one
/// that `/new` ended as it began.
const SESSION: &str = "
    WITH RECURSIVE line (cwd, parent, began) AS (
        SELECT cwd, parent_session_id, started_at FROM sessions WHERE id = ?1
        UNION SELECT s.cwd, s.parent_session_id, s.started_at FROM sessions s, line WHERE line.cwd IS NULL
            AND ifnull(s.id = line.parent, s.end_reason = 'new_session' AND line.began - s.ended_at BETWEEN 0 AND 1))
    SELECT started_at, ended_at, source, parent_session_id, title, git_branch,
           (SELECT cwd FROM line WHERE cwd NOT NULL),
           ifnull((SELECT model FROM session_model_usage WHERE session_id = ?1 AND task = '' ORDER BY last_seen DESC), model)
    FROM sessions WHERE id = ?1";

/// Compaction writes earlier messages again, with their old times or a microsecond apart.
const MESSAGES: &str = "
    SELECT id, timestamp, role, CAST(content AS BLOB), tool_calls, tool_call_id, finish_reason, reasoning,
           EXISTS (SELECT 1 FROM messages WHERE session_id = ?1 AND id != m.id AND (id < m.id OR timestamp != m.timestamp)
                   AND timestamp BETWEEN m.timestamp - 1e-5 AND m.timestamp + 1e-5)
    FROM messages m WHERE session_id = ?1 AND id > ?2 ORDER BY id LIMIT ?3";

const TOTALS: &str = "
    SELECT model, max(last_seen), sum(input_tokens), sum(cache_read_tokens), sum(cache_write_tokens), sum(output_tokens)
    FROM session_model_usage WHERE session_id = ? GROUP BY model";

struct Message {
    id: i64,
    at: Time,
    role: String,
    content: String,
    calls: Option<String>,
    call: Option<String>,
    finish: Option<String>,
    reasoning: Option<String>,
    is_rewritten: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    /// The last message read, and how many there were up to it.
    place: i64,
    passed: i64,
    /// A branch begins with copies of its original's messages. This is past them.
    has_own_messages: bool,
    /// Of the latest prompt's text.
    prompt: Key,
    /// The time of the latest failure that was read.
    failed_at: Time,
}

fn time(seconds: f64) -> Time {
    Time((seconds * 1000.0) as i64)
}

impl RowParser for Parser {
    fn sessions(db: &Connection) -> rusqlite::Result<Vec<Source>> {
        let dumps = failures::dumps(db);
        let source = |row: &Row| {
            let (part, created, modified, marks): (String, f64, f64, String) = row.try_into()?;
            let failures = dumps.iter().filter(|dump| dump.session == part).count();
            let stamp = Key::of(marks).child(failures.to_le_bytes()).0;
            Ok(Source { part, stamp, created: time(created), modified: time(modified), size: 0 })
        };
        db.prepare_cached(SESSIONS)?.query_map([], source)?.collect()
    }

    fn new(session: &str) -> Parser {
        Parser { thread: Thread::new(super::NAME, session), ..Parser::default() }
    }

    fn advance(
        &mut self,
        db: &Connection,
        out: &mut Sink,
        unsettled: &mut Sink,
    ) -> rusqlite::Result<Progress> {
        let id = self.thread.id().to_owned();
        let described =
            db.prepare_cached(SESSION)?.query_row([&id], |row| self.describe(row, out)).optional()?;
        let Some((started, ended)) = described else { return Ok(Progress { more: false, erased: true }) };
        let mut count =
            db.prepare_cached("SELECT count(*) FROM messages WHERE session_id = ? AND id <= ?")?;
        let still_there: i64 = count.query_row(params![id, self.place], |row| row.get(0))?;
        let erased = still_there < std::mem::replace(&mut self.passed, still_there);

        let dumps = failures::dumps(db).into_iter().filter(|dump| dump.session == id);
        let dumps: Vec<(Time, Dump)> = dumps.map(|dump| (dump.at(started), dump)).collect();
        let mut query = db.prepare_cached(MESSAGES)?;
        let messages = query.query_map(params![id, self.place, PAGE as i64], Message::of)?;
        let messages = messages.collect::<rusqlite::Result<Vec<_>>>()?;
        for (index, message) in messages.iter().enumerate() {
            (self.place, self.passed) = (message.id, self.passed + 1);
            self.fail_by(message.at, &dumps, out);
            if !self.is_inherited(db, message)? {
                let ends_rewrite = messages.get(index + 1).is_none_or(|next| !next.is_rewritten);
                self.message(message, ends_rewrite, out).unwrap_or_else(|why| out.skip(why));
            }
        }
        let more = messages.len() == PAGE;
        if !more {
            self.fail_by(Time(i64::MAX), &dumps, out);
            if ended {
                self.thread.abandon(out, Outcome::Interrupted);
            }
            db.prepare_cached(TOTALS)?
                .query_map([&id], |row| self.total(row, started, unsettled))?
                .try_for_each(|read| read)?;
        }
        Ok(Progress { more, erased })
    }
}

impl Message {
    fn of(row: &Row) -> rusqlite::Result<Message> {
        let stored = row.get::<_, Option<Vec<u8>>>(3)?.unwrap_or_default();
        // A message with an image is a list of blocks.
        let blocks = stored.strip_prefix(b"\0json:").and_then(|json| serde_json::from_slice(json).ok());
        let of_blocks = |blocks: Content<TextBlock>| blocks.text(|block| block.text.as_deref()).into_owned();
        Ok(Message {
            id: row.get(0)?,
            at: time(row.get(1)?),
            role: row.get(2)?,
            content: blocks.map_or_else(|| String::from_utf8_lossy(&stored).into_owned(), of_blocks),
            calls: row.get(4)?,
            call: row.get(5)?,
            finish: row.get(6)?,
            reasoning: row.get(7)?,
            is_rewritten: row.get(8)?,
        })
    }
}

impl Parser {
    /// Returns when the session started, and whether it is closed.
    fn describe(&mut self, row: &Row, out: &mut Sink) -> rusqlite::Result<(Time, bool)> {
        let text = |column: usize| row.get::<_, Option<String>>(column);
        let (started, thread) = (time(row.get(0)?), &mut self.thread);
        if thread.started().is_none() {
            thread.advance(started);
        }
        match text(2)?.as_deref() {
            Some("subagent") => thread.set(|info| &mut info.parent, text(3)?.as_deref()),
            _ => thread.set(|info| &mut info.forked_from, text(3)?.as_deref()),
        }
        thread.set(|info| &mut info.branch, text(5)?.as_deref());
        thread.set(|info| &mut info.cwd, text(6)?.as_deref());
        thread.set(|info| &mut info.model, text(7)?.as_deref());
        thread.set_title(out, &text(4)?.unwrap_or_default());
        thread.announce(out);
        Ok((started, row.get::<_, Option<f64>>(1)?.is_some()))
    }

    /// Copies are written one after another. Time alone would not tell on a slow disk, nor text for "continue".
    fn is_inherited(&mut self, db: &Connection, message: &Message) -> rusqlite::Result<bool> {
        let Some(original) = self.thread.info().forked_from.as_ref().filter(|_| !self.has_own_messages)
        else {
            return Ok(false);
        };
        let mut same =
            db.prepare_cached("SELECT 1 FROM messages WHERE session_id = ? AND ifnull(content, '') = ?")?;
        let gap = message.at.since(self.thread.now()).as_millis();
        self.has_own_messages = gap >= 20 && !(gap < 2000 && same.exists([original, &message.content])?);
        self.thread.advance(message.at);
        Ok(!self.has_own_messages)
    }

    fn message(&mut self, message: &Message, ends_rewrite: bool, out: &mut Sink) -> Result<(), Skip> {
        let (key, text) = (self.thread.key(&message.id.to_string()), &*message.content);
        self.thread.advance(message.at);
        let is_injected = INJECTED.iter().any(|start| text.starts_with(start));
        match &*message.role {
            _ if text.starts_with(SUMMARY) => {
                self.thread.note(out, key, Body::Compaction(Compaction { trigger: None }))
            }
            "tool" => self.thread.end_call(
                out,
                message.call.as_deref().unwrap_or_default(),
                failure(text).as_deref(),
            ),
            // A prompt that sets off a compaction is first written as the last of its rows.
            "user"
                if message.is_rewritten && (!ends_rewrite || is_injected || Key::of(text) == self.prompt) => {
            }
            "user" if is_injected => self.thread.reopen(),
            "user" => {
                self.prompt = Key::of(text);
                self.thread.prompt(out, key, if text.is_empty() { "[image]" } else { text });
            }
            "assistant" if message.is_rewritten => {}
            "assistant" => self.reply(key, message, out)?,
            "system" | "session_meta" => {}
            _ => return Err(Skip::Unknown),
        }
        Ok(())
    }

    fn reply(&mut self, key: Key, message: &Message, out: &mut Sink) -> Result<(), Skip> {
        #[derive(Deserialize)]
        struct Call {
            id: String,
            function: Function,
        }
        #[derive(Deserialize)]
        struct Function {
            name: String,
            arguments: String,
        }
        if message.finish.is_none() && message.content.starts_with("Operation interrupted") {
            self.thread.end(out, Outcome::Interrupted);
            return Ok(());
        }
        self.thread.reasoning(out, key.child("reasoning"), message.reasoning.as_deref().unwrap_or_default());
        self.thread.message(out, key, &message.content);
        let calls: Vec<Call> = serde_json::from_str(message.calls.as_deref().unwrap_or("[]"))?;
        for Call { id, function } in &calls {
            let call = TOOLS.call(&function.name, &function.arguments, self.thread.info().cwd.as_deref());
            self.thread.begin_call(out, id, call);
        }
        if calls.is_empty() && message.finish.as_deref() == Some("stop") {
            self.thread.end(out, Outcome::Completed);
        }
        Ok(())
    }

    /// Ends the open turn with any failure up to `until`.
    fn fail_by(&mut self, until: Time, dumps: &[(Time, Dump)], out: &mut Sink) {
        let after = self.failed_at.max(self.thread.now().minus(std::time::Duration::from_millis(1)));
        for (at, dump) in dumps.iter().filter(|(at, _)| after < *at && *at < until) {
            self.failed_at = *at;
            if let Some(failure) = dump.failure().filter(|_| self.thread.is_open()) {
                let marks = Marks { limit: failure.status_code == Some(429), resets_at: None };
                self.thread.advance(*at);
                self.thread.error(out, self.thread.key(&at.to_string()), &failure.message, marks);
                self.thread.end(out, Outcome::Failed);
            }
        }
    }

    /// Hermes keeps only running totals, so each supersedes the last and belongs to no turn.
    fn total(&self, row: &Row, started: Time, out: &mut Sink) -> rusqlite::Result<()> {
        let count = |column| row.get(column).map(|count: i64| count.clamp(0, u32::MAX.into()) as u32);
        let (model, at) = (row.get::<_, String>(0)?, row.get::<_, Option<f64>>(1)?.map_or(started, time));
        let (input, cache_read, cache_write, output) = (count(2)?, count(3)?, count(4)?, count(5)?);
        let key = self.thread.key("total").child(&model);
        let usage = Usage { model: Some(model), input, cache_read, cache_write, output, ..Usage::default() };
        out.push(self.thread.id(), Event { at, key, turn: None, body: Body::Usage(usage) });
        Ok(())
    }
}

/// What a tool said, if it failed. Hermes can add a note after the JSON.
fn failure(result: &str) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(bound(deserialize = "'de: 'a"))]
    struct Result<'a> {
        error: Option<Text<'a>>,
        exit_code: Option<i64>,
        output: Option<Text<'a>>,
    }
    let result = serde_json::Deserializer::from_str(result).into_iter::<Result>().next()?.ok()?;
    let output = result.exit_code.filter(|code| *code != 0).map(|_| result.output.unwrap_or_default());
    result.error.filter(|error| !error.is_empty()).or(output).map(|text| text.to_string())
}
