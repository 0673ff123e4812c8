//! Gemini's chat files as events.
//!
//! A file is a log of edits to what the model is sent. Those that drop or rewrite messages are not applied,
//! since the turns that they drop did happen, and were billed.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::{self, Content, Text};
use crate::limit::Marks;
use crate::read::jsonl::{LineParser, misfit};
use crate::read::{Sink, Skip, folder_name};
use crate::thread::{Thread, prose};
use crate::vendors::genai::{self, Part, TOOLS};
use crate::{Body, Compaction, Key, Outcome, Time, Usage, text, tools};

const USED: &[&str] = &["user", "gemini", "info", "error"];
const NOISE: &[&str] = &["warning"];
const INJECTED: &[&str] = &["session_context", "hook_context"];
/// How messages begin that Gemini writes in the user's name.
const UNTYPED: &[&str] = &["I ran the following shell command:\n```", "System: "];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    session_id: Option<&'a str>,
    start_time: Option<Time>,
    #[serde(rename = "$set")]
    set: Option<Header<'a>>,
    #[serde(rename = "$patch")]
    patch: Option<IgnoredAny>,
    #[serde(rename = "$rewindTo")]
    rewind: Option<IgnoredAny>,

    r#type: Option<&'a str>,
    id: Option<&'a str>,
    timestamp: Option<Time>,
    #[serde(default)]
    content: Content<'a, Part<'a>>,
    /// Only what the model really said has one. A copy does not.
    model: Option<Text<'a>>,
    #[serde(default)]
    thoughts: Vec<Thought<'a>>,
    tokens: Option<Counts>,
    #[serde(default)]
    tool_calls: Vec<ToolCall<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Header<'a> {
    session_id: Option<IgnoredAny>,
    summary: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Thought<'a> {
    subject: Text<'a>,
    description: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    input: u32,
    cached: u32,
    output: u32,
    thoughts: u32,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct ToolCall<'a> {
    id: &'a str,
    name: &'a str,
    args: Option<&'a RawValue>,
    status: &'a str,
    timestamp: Option<Time>,
    result: Option<&'a RawValue>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    /// A prompt, or a copy of one that a compaction keeps: only the next line tells which.
    held: Option<(Key, Time, String)>,
    /// The header was written again, as it is on resume and before a compaction's copies.
    is_reopened: bool,
    has_copies: bool,
    reply: Reply,
}

/// The model's latest message, which is written again, whole, at each change.
#[derive(Default, Serialize, Deserialize)]
struct Reply {
    key: Key,
    at: Time,
    is_billed: bool,
    called: Vec<Key>,
    returned: Vec<Key>,
}

/// The folder of the project whose chat `file` is. A sub-agent's is one level deeper.
pub(super) fn project_of(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).take(2).find(|folder| folder.ends_with("chats"))?.parent()
}

/// A file's name has only the start of the id. Its header has all of it, unless another Gemini has deleted the
/// file for being empty: it then grows again without one, and only the project's log of prompts has the id.
fn id_of(file: &Path) -> String {
    #[derive(Deserialize)]
    struct Named {
        #[serde(rename = "sessionId")]
        id: String,
    }
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let in_log = || {
        let mut opening = [0; 12];
        File::open(file).ok()?.read_exact(&mut opening).ok().filter(|()| opening != *br#"{"sessionId""#)?;
        let start = stem.strip_prefix("session-")?.rsplit('-').next()?;
        let log = fs::read(project_of(file)?.join("logs.json")).ok()?;
        serde_json::from_slice::<Vec<Named>>(&log)
            .ok()?
            .into_iter()
            .rfind(|named| named.id.starts_with(start))
    };
    in_log().map_or_else(|| stem.to_string(), |named| named.id)
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        let mut thread = Thread::new(super::NAME, &id_of(path));
        let cwd = project_of(path).and_then(|folder| fs::read_to_string(folder.join(".project_root")).ok());
        thread.set(|info| &mut info.cwd, cwd.as_deref().map(str::trim_end));
        thread.set(|info| &mut info.parent, Some(&*folder_name(path)).filter(|name| *name != "chats"));
        Parser { thread, ..Parser::default() }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let Ok(record) = serde_json::from_slice::<Record>(line) else { return misfit(line, USED, NOISE) };
        match record.r#type {
            Some(kind) if USED.contains(&kind) => self.message(kind, &record, out)?,
            Some(kind) if NOISE.contains(&kind) => {}
            Some(_) => return Err(Skip::Unknown),
            None => self.edit(&record, out)?,
        }
        Ok(())
    }
}

impl Parser {
    fn edit(&mut self, record: &Record, out: &mut Sink) -> Result<(), Skip> {
        if let Some(header) = &record.set {
            self.confirm(out);
            (self.is_reopened, self.has_copies) = (header.session_id.is_some(), false);
            // A sub-agent's summary is its result.
            if let Some(title) = header.summary.as_ref().filter(|_| self.thread.info().parent.is_none()) {
                self.thread.set_title(out, title);
            }
        } else if record.patch.is_some() || record.rewind.is_some() {
            self.held = None;
            if std::mem::take(&mut self.is_reopened) && self.has_copies {
                let key = self.thread.key("compaction").child(self.thread.now().0.to_le_bytes());
                self.thread.note(out, key, Body::Compaction(Compaction { trigger: None }));
            }
        } else {
            let (id, started) = record.session_id.zip(record.start_time).ok_or(Skip::Broken)?;
            if self.thread.id() != id {
                let unnamed = std::mem::replace(&mut self.thread, Thread::new(super::NAME, id));
                self.thread.set(|info| &mut info.cwd, unnamed.info().cwd.as_deref());
                self.thread.set(|info| &mut info.parent, unnamed.info().parent.as_deref());
            }
            self.thread.advance(started);
        }
        Ok(())
    }

    fn message(&mut self, kind: &str, record: &Record, out: &mut Sink) -> Result<(), Skip> {
        let (id, at) = record.id.zip(record.timestamp).ok_or(Skip::Broken)?;
        let key = self.thread.key(id);
        // A file that was converted from the old format has nothing between a prompt and its reply.
        if record.model.is_some() {
            self.confirm(out);
        }
        self.held = None;
        self.thread.advance(at);
        let words = || record.content.text(|part| part.text.as_deref());
        match kind {
            "user" => {
                let typed = match &record.content {
                    Content::Text(text) => Some(text::without_blocks(text, INJECTED)),
                    Content::Blocks(parts) => genai::typed(parts, INJECTED),
                };
                let typed =
                    typed.filter(|text| !text.is_empty() && !UNTYPED.iter().any(|it| text.starts_with(it)));
                self.held = typed.map(|typed| (key, at, prose(typed).text));
                self.has_copies |= self.held.is_some();
            }
            "gemini" if record.model.is_some() && at >= self.reply.at => {
                self.reply(record, &words(), key, out)
            }
            "info" if words() == "Request cancelled." => self.thread.end(out, Outcome::Interrupted),
            "error" if self.thread.is_open() && words().starts_with("[API Error") => {
                self.thread.error(out, key, &words(), Marks::default());
                self.thread.end(out, Outcome::Failed);
            }
            _ => {}
        }
        Ok(())
    }

    /// The held message was no copy. In a sub-agent's file, all but the first are Gemini's reminders.
    fn confirm(&mut self, out: &mut Sink) {
        let is_reminder = self.thread.info().parent.is_some() && self.thread.turn().is_some();
        if let Some((key, at, typed)) = self.held.take().filter(|_| !is_reminder) {
            self.thread.advance(at);
            self.thread.prompt(out, key, &typed);
        }
    }

    fn reply(&mut self, record: &Record, words: &str, key: Key, out: &mut Sink) {
        let is_new = key != self.reply.key;
        if is_new {
            self.reply = Reply { key, at: self.thread.now(), ..Reply::default() };
            self.thread.set(|info| &mut info.model, record.model.as_deref());
            self.thread.reopen();
            for (index, Thought { subject, description }) in record.thoughts.iter().enumerate() {
                let thought = [&**subject, description].join("\n");
                self.thread.reasoning(out, key.child(index.to_le_bytes()), &thought);
            }
            self.thread.message(out, key, words);
        }
        if let Some(counts) = record.tokens.as_ref().filter(|_| !self.reply.is_billed) {
            self.reply.is_billed = true;
            let usage = Usage {
                input: counts.input.saturating_sub(counts.cached),
                cache_read: counts.cached,
                output: counts.output.saturating_add(counts.thoughts),
                ..Usage::default()
            };
            // A session that was loaded from a file has the original's messages under their ids.
            self.thread.usage(out, self.thread.request_key(record.id.unwrap_or_default()), usage);
        }
        record.tool_calls.iter().for_each(|call| self.tool(call, out));
        // Its calls, if it has any, come on the next line, and take the turn up again.
        if is_new && record.tool_calls.is_empty() {
            self.thread.end(out, Outcome::Completed);
        }
    }

    fn tool(&mut self, call: &ToolCall, out: &mut Sink) {
        let key = self.reply.key.child(call.id);
        // Later than the reply, even within its millisecond, so as to outdate the end that the reply implied.
        self.thread.advance(call.timestamp.unwrap_or_default().max(Time(self.reply.at.0 + 1)));
        if !self.reply.called.contains(&key) {
            self.reply.called.push(key);
            let arguments = call.args.map_or("", RawValue::get);
            self.thread.call(out, key, TOOLS.call(call.name, arguments, self.thread.info().cwd.as_deref()));
        }
        if matches!(call.status, "success" | "error" | "cancelled") && !self.reply.returned.contains(&key) {
            self.reply.returned.push(key);
            self.thread.result(out, tools::result(key, failure(call).as_deref()));
            if (call.name, call.status) == ("complete_task", "success") {
                self.thread.end(out, Outcome::Completed);
            }
        }
    }
}

/// A command that fails is a `success`, with its code among the last lines of its output.
fn failure(call: &ToolCall) -> Option<String> {
    let is_success = call.status == "success";
    if is_success && call.name != "run_shell_command" {
        return None;
    }
    let parts = json::parse::<Vec<Part>>(call.result).unwrap_or_default();
    let returned = parts.into_iter().find_map(|part| part.function_response?.response);
    let said = json::text_of(returned.and_then(|returned| returned.error.or(returned.output)));
    let said = text::block(&said, "untrusted_context").unwrap_or(&said);
    let is_bad_code = |line: &str| line.strip_prefix("Exit Code: ").is_some_and(|code| code != "0");
    (!is_success || said.lines().rev().take(4).any(is_bad_code)).then(|| said.to_owned())
}
