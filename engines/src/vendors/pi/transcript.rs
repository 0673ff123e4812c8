//! Pi's session files as events.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::{self, Content, Text};
use crate::limit::Marks;
use crate::read::jsonl::{LineParser, misfit};
use crate::read::{Sink, Skip};
use crate::thread::Thread;
use crate::{Body, Compaction, Event, Key, Outcome, Time, Usage, text, tools};

/// Types that the parser reads.
const USED: &[&str] =
    &["session", "message", "session_info", "compaction", "context_edit", "branch_summary", "usage"];
/// Types that say nothing of the conversation.
const NOISE: &[&str] = &["model_change", "thinking_level_change", "custom", "custom_message", "label"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    r#type: &'a str,
    id: Option<&'a str>,
    timestamp: Time,
    cwd: Option<Text<'a>>,
    parent_session: Option<Text<'a>>,
    name: Option<Text<'a>>,
    target_id: Option<&'a str>,
    message: Option<Message<'a>>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    role: &'a str,
    content: Option<&'a RawValue>,
    /// When it was typed, which for a prompt sent during a turn is before it was written.
    timestamp: Option<Time>,
    model: Option<Text<'a>>,
    usage: Option<Counts>,
    stop_reason: Option<&'a str>,
    error_message: Option<Text<'a>>,
    tool_call_id: Option<&'a str>,
    is_error: Option<bool>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: &'a str,
    #[serde(alias = "thinking")]
    text: Option<Text<'a>>,
    id: Option<&'a str>,
    name: Option<&'a str>,
    arguments: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Counts {
    input: u32,
    output: u32,
    cache_read: u32,
    cache_write: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    /// The latest failure, which Pi may yet retry.
    error: Option<Event>,
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        Parser { thread: Thread::new(super::NAME, &id_in(path)), error: None }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let Ok(record) = serde_json::from_slice::<Record>(line) else { return misfit(line, USED, NOISE) };
        if record.r#type == "session" {
            self.thread = Thread::new(super::NAME, record.id.ok_or(Skip::Broken)?);
            let original = record.parent_session.map(|path| id_in(Path::new(&*path)));
            self.thread.set(|info| &mut info.cwd, record.cwd.as_deref());
            self.thread.set(|info| &mut info.forked_from, original.as_deref());
            self.thread.advance(record.timestamp);
            self.thread.announce(out);
            return Ok(());
        }
        // A fork begins with copies of the original's lines.
        if self.thread.info().forked_from.is_some() && Some(record.timestamp) < self.thread.started() {
            return Ok(());
        }
        let previous = self.thread.now();
        self.thread.advance(record.timestamp);
        let key = record.id.map_or_else(|| self.thread.key("").child(line), |id| self.thread.key(id));
        match record.r#type {
            "message" => self.message(&record.message.ok_or(Skip::Broken)?, key, previous, out),
            "session_info" => self.thread.set_title(out, &record.name.unwrap_or_default()),
            "compaction" => self.thread.note(out, key, Body::Compaction(Compaction { trigger: None })),
            "context_edit" => self.retry(record.target_id.unwrap_or_default(), out),
            "branch_summary" | "usage" => {}
            kind if NOISE.contains(&kind) => {}
            _ => return Err(Skip::Unknown),
        }
        self.usage(record.usage.as_ref(), key, out);
        Ok(())
    }
}

impl Parser {
    fn message(&mut self, message: &Message, key: Key, previous: Time, out: &mut Sink) {
        match message.role {
            "user" => {
                let content = json::text_of(message.content);
                let typed = match text::without_blocks(&content, &["skill"]) {
                    "" => skill_command(&content).unwrap_or_else(|| "[image]".to_owned()),
                    typed => typed.to_owned(),
                };
                if message.timestamp.is_some_and(|typed_at| typed_at < previous) && self.thread.is_open() {
                    self.thread.steer(out, key, &typed);
                } else {
                    self.thread.prompt(out, key, &typed);
                }
            }
            "assistant" => self.assistant(message, key, out),
            "toolResult" => {
                let call = self.thread.key(message.tool_call_id.unwrap_or_default());
                self.thread
                    .result(out, tools::raw_result(call, message.is_error == Some(true), message.content));
            }
            _ => {}
        }
    }

    fn assistant(&mut self, message: &Message, key: Key, out: &mut Sink) {
        self.thread.set(|info| &mut info.model, message.model.as_deref());
        self.thread.reopen();
        let content = json::parse::<Content<Block>>(message.content).unwrap_or_default();
        for (index, block) in content.blocks().iter().enumerate() {
            let key = key.child(index.to_le_bytes());
            let text = block.text.as_deref().unwrap_or_default();
            match block.r#type {
                "text" => self.thread.message(out, key, text),
                "thinking" => self.thread.reasoning(out, key, text),
                "toolCall" => {
                    let cwd = self.thread.info().cwd.as_deref();
                    let call = tools::raw_call(block.name.unwrap_or_default(), block.arguments, cwd);
                    self.thread.call(out, block.id.map_or(key, |id| self.thread.key(id)), call);
                }
                _ => {}
            }
        }
        self.usage(message.usage.as_ref(), key, out);
        match message.stop_reason {
            Some("stop" | "length") => self.thread.end(out, Outcome::Completed),
            Some("aborted") => self.thread.end(out, Outcome::Interrupted),
            Some("error") => {
                let reason = message.error_message.as_deref().unwrap_or_default();
                let marks = Marks { limit: reason.starts_with("429"), resets_at: None };
                self.error = Some(self.thread.error(out, key, reason, marks));
                self.thread.end(out, Outcome::Failed);
            }
            _ => {}
        }
    }

    /// Pi takes a failed reply out of the context when it means to try again.
    fn retry(&mut self, removed: &str, out: &mut Sink) {
        let key = self.thread.key(removed).child("error");
        if let Some(mut error) = self.error.take_if(|error| error.key == key)
            && let Body::Error(failure) = &mut error.body
        {
            failure.retrying = true;
            self.thread.push(out, Event { at: self.thread.now(), ..error });
        }
    }

    fn usage(&mut self, counts: Option<&Counts>, key: Key, out: &mut Sink) {
        if let Some(&Counts { input, output, cache_read, cache_write }) = counts {
            let usage = Usage { input, output, cache_read, cache_write, ..Usage::default() };
            self.thread.usage(out, key.child("usage"), usage);
        }
    }
}

/// A session's file is named `<time>_<id>.jsonl`.
fn id_in(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.split_once('_').map_or(&*stem, |(_, id)| id).to_owned()
}

/// What the user typed to use a skill with no further words.
fn skill_command(content: &str) -> Option<String> {
    Some(format!("/skill:{}", content.strip_prefix("<skill name=\"")?.split_once('"')?.0))
}
