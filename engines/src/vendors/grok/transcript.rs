//! Grok's `updates.jsonl` as events.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use super::sessions;
use crate::json::{self, Text, TextBlock};
use crate::limit::Marks;
use crate::read::jsonl::{LineParser, misfit};
use crate::read::{Sink, Skip};
use crate::thread::Thread;
use crate::tools::Vocabulary;
use crate::{Body, Compaction, Event, Key, Outcome, Session, Tail, Time, ToolKind, Trigger, Usage, text};

pub(super) const TOOLS: Vocabulary = Vocabulary {
    kinds: &[
        (ToolKind::Shell, &["run_terminal_command"]),
        (ToolKind::Read, &["read_file"]),
        (ToolKind::Edit, &["search_replace"]),
        (ToolKind::Search, &["list_dir"]),
        (ToolKind::Web, &["web_fetch"]),
        (ToolKind::Agent, &["spawn_subagent"]),
    ],
    questions: &["ask_user_question"],
    arguments: &[("target_file", "file_path"), ("target_directory", "path")],
};

#[rustfmt::skip]
const NOISE: &[&str] = &[
    "auto_compact_started", "available_commands_update", "background_tasks", "compaction_checkpoint",
    "current_mode_update", "hook_execution", "plan", "retry_state", "task_backgrounded", "task_completed",
];
/// The parts of one prompt are written together. No user types a second so soon.
const TOGETHER: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    params: Params<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Params<'a> {
    #[serde(rename = "sessionId")]
    session: &'a str,
    update: Update<'a>,
    #[serde(rename = "_meta")]
    stamp: Stamp<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stamp<'a> {
    event_id: &'a str,
    agent_timestamp_ms: Time,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Update<'a> {
    #[serde(rename = "sessionUpdate")]
    kind: &'a str,
    content: Option<&'a RawValue>,
    #[serde(default, rename = "_meta")]
    notes: Notes<'a>,
    #[serde(rename = "toolCallId")]
    call: Option<&'a str>,
    title: Option<Text<'a>>,
    #[serde(rename = "rawInput")]
    input: Option<&'a RawValue>,
    #[serde(rename = "rawOutput")]
    output: Option<&'a RawValue>,
    status: Option<&'a str>,
    stop_reason: Option<&'a str>,
    agent_result: Option<Text<'a>>,
    usage: Option<Totals>,
    child_session_id: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Notes<'a> {
    model_id: Option<&'a str>,
    /// The user's own `!command` has none.
    prompt_index: Option<u64>,
    hide_from_scrollback: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Totals {
    model_usage: BTreeMap<String, Counts>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    input_tokens: u32,
    cached_read_tokens: u32,
    cache_creation_tokens: u32,
    output_tokens: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    /// The folder of all sessions.
    sessions: PathBuf,
    directory: Option<String>,
    /// Text that the next chunk may add to.
    speech: Option<Speech>,
    /// The sub-agents that this turn started, and whether each has finished.
    children: BTreeMap<String, bool>,
}

#[derive(Serialize, Deserialize)]
struct Speech {
    key: Key,
    is_thought: bool,
    #[serde(serialize_with = "masked")]
    text: String,
}

fn masked<S: Serializer>(text: &str, to: S) -> Result<S::Ok, S::Error> {
    // Masking trims, and the next chunk may rely on the space before it.
    to.serialize_str(&format!("{}{}", text::masked(text), &text[text.trim_end().len()..]))
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        let sessions = path.ancestors().nth(3).unwrap_or(path).to_owned();
        Parser { sessions, directory: sessions::directory(path), ..Parser::default() }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let Ok(Record { params: Params { session, update, stamp } }) = serde_json::from_slice(line) else {
            return misfit(line, &[], &[]);
        };
        if self.thread.id().is_empty() {
            self.thread = Thread::new(super::NAME, session);
            self.thread.set(|info| &mut info.cwd, self.directory.as_deref());
        }
        // A fork begins with copies of the original's records.
        if NOISE.contains(&update.kind) || !stamp.event_id.starts_with(self.thread.id()) {
            return Ok(());
        }
        let (at, previous) = (stamp.agent_timestamp_ms, self.thread.now());
        let key = self.thread.key(stamp.event_id).child(at.0.to_le_bytes());
        let words = || json::parse::<TextBlock>(update.content).and_then(|block| block.text);
        let is_thought = update.kind == "agent_thought_chunk";
        let speaks = is_thought || update.kind == "agent_message_chunk";
        if let Some(speech) = self.speech.take_if(|speech| !speaks || speech.is_thought != is_thought) {
            let push = if speech.is_thought { Thread::reasoning } else { Thread::message };
            push(&mut self.thread, out, speech.key, &speech.text);
        }
        self.thread.advance(at);
        match update.kind {
            _ if speaks => {
                let speech = self.speech.get_or_insert(Speech { key, is_thought, text: String::new() });
                speech.text += &words().unwrap_or_default();
            }
            "user_message_chunk" => {
                let is_part = self.thread.is_open() && at.since(previous) < TOGETHER;
                self.prompt(key, words().as_deref().unwrap_or("[image]"), &update.notes, is_part, out);
            }
            "tool_call" if self.thread.is_open() => {
                let (tool, input) =
                    (update.title.unwrap_or_default(), update.input.map_or("", RawValue::get));
                let call = TOOLS.call(&tool, input, self.thread.info().cwd.as_deref());
                self.thread.begin_call(out, update.call.ok_or(Skip::Broken)?, call);
            }
            "tool_call" => {}
            "tool_call_update" => self.result(&update, out),
            "turn_completed" => self.end(key, update, out),
            "auto_compact_completed" => {
                let trigger = Some(if self.thread.is_open() { Trigger::Auto } else { Trigger::Manual });
                self.thread.note(out, key, Body::Compaction(Compaction { trigger }));
            }
            "subagent_spawned" => self.adopt(update.child_session_id.ok_or(Skip::Broken)?, key, out),
            "subagent_finished" => {
                let child = update.child_session_id.and_then(|child| self.children.get_mut(child));
                child.into_iter().for_each(|has_finished| *has_finished = true);
            }
            _ => return Err(Skip::Unknown),
        }
        Ok(())
    }
}

impl Parser {
    fn prompt(&mut self, key: Key, text: &str, notes: &Notes, is_part: bool, out: &mut Sink) {
        self.thread.set(|info| &mut info.model, notes.model_id);
        match notes {
            // The report of a sub-agent or a background command.
            Notes { hide_from_scrollback: true, .. } => self.thread.reopen(),
            Notes { prompt_index: None, .. } => self.thread.abandon(out, Outcome::Interrupted),
            _ if is_part => self.thread.steer(out, key, text),
            _ => self.thread.prompt(out, key, text),
        }
    }

    fn result(&mut self, update: &Update, out: &mut Sink) {
        #[derive(Deserialize)]
        struct Exit {
            exit_code: i64,
        }
        #[derive(Deserialize)]
        struct Part<'a> {
            #[serde(borrow)]
            content: Option<TextBlock<'a>>,
        }
        let Some((call, status @ ("completed" | "failed"))) = update.call.zip(update.status) else { return };
        let failed =
            status == "failed" || json::parse::<Exit>(update.output).is_some_and(|exit| exit.exit_code != 0);
        let output = || {
            let parts = json::parse::<Vec<Part>>(update.content).unwrap_or_default();
            parts.into_iter().find_map(|part| part.content?.text).unwrap_or_default()
        };
        self.thread.end_call(out, call, failed.then(output).as_deref());
    }

    /// A sub-agent has a transcript of its own, which does not name its parent.
    fn adopt(&mut self, child: &str, key: Key, out: &mut Sink) {
        self.children.insert(child.to_owned(), false);
        let session = Session { parent: Some(self.thread.id().to_owned()), ..Session::default() };
        out.push_aside(
            child,
            Event { at: self.thread.now(), key, turn: None, body: Body::Session(Box::new(session)) },
        );
    }

    fn end(&mut self, key: Key, update: Update, out: &mut Sink) {
        let mut own = update.usage.unwrap_or_default().model_usage;
        // A turn's totals contain the sub-agents that began and finished within it, which count for themselves.
        for (child, _) in
            std::mem::take(&mut self.children).into_iter().filter(|(_, has_finished)| *has_finished)
        {
            for (model, theirs) in self.usage_of(&child) {
                own.entry(model).and_modify(|counts| counts.deduct(&theirs));
            }
        }
        for (model, Counts { input_tokens, cached_read_tokens, cache_creation_tokens, output_tokens }) in own
        {
            let usage = Usage::with_cache_in_input(
                input_tokens,
                cached_read_tokens,
                cache_creation_tokens,
                output_tokens,
            );
            self.thread.usage(out, key.child(&model), Usage { model: Some(model), ..usage });
        }
        let outcome = match update.stop_reason {
            Some("cancelled") => Outcome::Interrupted,
            Some(reason @ ("error" | "rate_limit")) => {
                let marks = Marks { limit: reason == "rate_limit", resets_at: None };
                self.thread.error(out, key, update.agent_result.as_deref().unwrap_or(reason), marks);
                Outcome::Failed
            }
            _ => Outcome::Completed,
        };
        self.thread.end(out, outcome);
    }

    /// Each of a sub-agent's turns, by model.
    fn usage_of(&self, child: &str) -> Vec<(String, Counts)> {
        let mut found = Vec::new();
        if let Some(file) = sessions::transcript(&self.sessions, child) {
            // What cannot be read here is not counted there either.
            let _ = Tail::default().follow(&file, |line| {
                let params = serde_json::from_slice::<Record>(line).ok().map(|record| record.params);
                let own = params.filter(|params| params.stamp.event_id.starts_with(child));
                found.extend(own.and_then(|own| own.update.usage).unwrap_or_default().model_usage);
            });
        }
        found
    }
}

impl Counts {
    fn deduct(&mut self, other: &Counts) {
        self.input_tokens = self.input_tokens.saturating_sub(other.input_tokens);
        self.cached_read_tokens = self.cached_read_tokens.saturating_sub(other.cached_read_tokens);
        self.cache_creation_tokens = self.cache_creation_tokens.saturating_sub(other.cache_creation_tokens);
        self.output_tokens = self.output_tokens.saturating_sub(other.output_tokens);
    }
}
