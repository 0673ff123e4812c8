//! Codex's rollouts as events.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::calls::Calls;
use super::records::{Item, NOISE, Payload, RateLimits, Record, Spawn, Spawned, TaskError, USED};
use super::usage::Meter;
use crate::limit::Marks;
use crate::read::jsonl::{LineParser, misfit};
use crate::read::{Sink, Skip};
use crate::thread::Thread;
use crate::{Body, Compaction, Key, Outcome, Time, Trigger, json, text};

/// Blocks that older versions record as if the user had typed them.
const INJECTED: &[&str] = &[
    "environment_context",
    "user_instructions",
    "recommended_plugins",
    "turn_aborted",
    "subagent_notification",
    "user_shell_command",
];
const UUID_LENGTH: usize = 36;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    meter: Meter,
    calls: Calls,
    task: Task,
    described: bool,
    /// A sub-agent's lines below this ordinal are copies of its parent's.
    own_from: u64,
    /// Text comes as items, so the older records that would repeat it are passed over.
    has_items: bool,
    /// The last record is a reply. Versions that write no tasks give a turn no other end.
    replied: bool,
    /// The next message from another agent is what started this task.
    briefed: bool,
    /// How the last task ended, until more work begins.
    ended: Option<Outcome>,
    /// Numbers the records that have no id.
    count: u64,
    /// This task's latest `rate_limits`, which is exact where the error's own message is in local time.
    #[serde(default)]
    spent_until: Option<Time>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Task {
    #[default]
    None,
    /// `/compact` and the automatic reviewer run tasks that never get a prompt.
    Unprompted,
    Prompted,
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        // The name ends with the id, which serves if the first line is broken.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.split(".jsonl").next().unwrap_or_default();
        let id = stem.get(stem.len().saturating_sub(UUID_LENGTH)..).unwrap_or(stem);
        Parser { thread: Thread::new(super::NAME, id), ..Parser::default() }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let Ok(Record { timestamp, ordinal, r#type, payload }) = serde_json::from_slice(line) else {
            return misfit(line, USED, NOISE);
        };
        if ordinal.is_some_and(|ordinal| ordinal < self.own_from) {
            return Ok(());
        }
        if r#type == "session_meta" {
            self.describe(&payload, timestamp, out);
            return Ok(());
        }
        self.thread.advance(timestamp);
        self.count += 1;
        let key = self.thread.key("").child(ordinal.unwrap_or(self.count).to_le_bytes());
        match r#type {
            "event_msg" => self.event(&payload, key, out),
            "response_item" => self.response(&payload, key, out),
            "token_usage_record" => {
                let counts = payload.usage.ok_or(Skip::Broken)?;
                let id = payload
                    .response_id
                    .filter(|id| !id.is_empty())
                    .map_or_else(|| key.to_string(), str::to_owned);
                self.meter.record(&mut self.thread, out, &id, payload.model.as_deref(), counts);
            }
            "turn_context" => {
                self.thread.set(|info| &mut info.model, payload.model.as_deref());
                self.thread
                    .set_auto_review(payload.approvals_reviewer.is_some_and(|reviewer| reviewer != "user"));
                self.thread.announce(out);
            }
            "compacted" => {
                let typed = self.task == Task::Unprompted;
                let trigger = (self.task == Task::Prompted)
                    .then_some(Trigger::Auto)
                    .or(typed.then_some(Trigger::Manual));
                self.thread.note(out, key, Body::Compaction(Compaction { trigger }));
            }
            "inter_agent_communication_metadata" => self.briefed = payload.trigger_turn == Some(true),
            kind if NOISE.contains(&kind) => {}
            _ => return Err(Skip::Unknown),
        }
        // An item that comes after its task takes up the turn again, and no record would end it.
        if let Some(outcome) = self.ended {
            self.thread.end(out, outcome);
        }
        Ok(())
    }
}

impl Parser {
    fn describe(&mut self, meta: &Payload, written: Time, out: &mut Sink) {
        self.meter.descend(meta);
        if std::mem::replace(&mut self.described, true) {
            return;
        }
        if let Some(id) = meta.id {
            self.thread = Thread::new(super::NAME, id);
        }
        self.own_from = meta.subagent_history_start_ordinal.unwrap_or(0);
        self.meter.inherits = meta.history_base.is_some() || self.own_from > 0;
        let spawner = json::parse(meta.source)
            .map(|Spawned::Subagent(Spawn::ThreadSpawn { parent_thread_id })| parent_thread_id);
        self.thread.advance(json::parse(meta.timestamp).unwrap_or(written));
        self.thread.set(|info| &mut info.cwd, meta.cwd.as_deref());
        self.thread.set(|info| &mut info.branch, meta.git.as_ref().and_then(|git| git.branch.as_deref()));
        self.thread.set(|info| &mut info.parent, meta.parent_thread_id.or(spawner));
        self.thread.set(|info| &mut info.forked_from, meta.forked_from_id);
        self.thread.announce(out);
    }

    fn event(&mut self, payload: &Payload, key: Key, out: &mut Sink) {
        match payload.r#type.unwrap_or_default() {
            "item_completed" => payload.item.iter().for_each(|item| self.item(item, key, out)),
            "task_started" => (self.task, self.ended, self.spent_until) = (Task::Unprompted, None, None),
            "task_complete" => self.complete(payload, key, out),
            "turn_aborted" => (self.task, self.ended) = (Task::None, Some(Outcome::Interrupted)),
            "token_count" => {
                self.spent_until = json::parse(payload.rate_limits).and_then(RateLimits::spent_until);
                payload
                    .info
                    .iter()
                    .for_each(|totals| self.meter.running_total(&mut self.thread, out, totals));
            }
            "user_message" if !self.has_items => self.prompt(&json::text_of(payload.message), key, out),
            "agent_message" if !self.has_items => self.reply(&json::text_of(payload.message), key, out),
            "agent_reasoning" if !self.has_items => {
                self.thread.reasoning(out, key, &json::text_of(payload.text))
            }
            _ => {}
        }
    }

    fn item(&mut self, item: &Item, key: Key, out: &mut Sink) {
        let text = item.content.as_ref().map(|content| content.text(|block| block.text.as_deref()));
        let text = text.unwrap_or_default();
        match item.r#type {
            "UserMessage" => {
                self.has_items = true;
                self.prompt(if text.is_empty() { "[image]" } else { &text }, key, out);
            }
            "AgentMessage" => self.reply(&text, key, out),
            "Reasoning" => {
                let parts: Vec<&str> = item.summary_text.iter().flatten().map(|part| &**part).collect();
                self.thread.reasoning(out, key, &parts.join("\n\n"));
            }
            "CommandExecution" | "FileChange" => self.calls.item(&mut self.thread, out, item),
            _ => {}
        }
    }

    fn response(&mut self, payload: &Payload, key: Key, out: &mut Sink) {
        match payload.r#type.unwrap_or_default() {
            "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call" => {
                (self.replied, self.meter.inherits) = (false, false);
                self.calls.call(&mut self.thread, out, payload, key);
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.calls.output(&mut self.thread, out, payload)
            }
            // The default model's sub-agents get no `UserMessage`. What they send back is nobody's prompt.
            "agent_message" if std::mem::take(&mut self.briefed) && self.thread.info().parent.is_some() => {
                self.prompt(brief(&json::text_of(payload.content)), key, out);
            }
            _ => {}
        }
    }

    fn prompt(&mut self, text: &str, key: Key, out: &mut Sink) {
        let text = text::without_blocks(text, INJECTED);
        if text.is_empty() || text.starts_with("# AGENTS.md instructions for ") {
            return;
        }
        let replied = std::mem::take(&mut self.replied);
        self.ended = None;
        match self.task {
            Task::Prompted => return self.thread.steer(out, key, text),
            Task::Unprompted => self.task = Task::Prompted,
            Task::None if replied => self.thread.abandon(out, Outcome::Completed),
            Task::None => {}
        }
        self.thread.prompt(out, key, text);
    }

    fn reply(&mut self, text: &str, key: Key, out: &mut Sink) {
        (self.replied, self.meter.inherits) = (true, false);
        self.thread.message(out, key, text);
    }

    fn complete(&mut self, payload: &Payload, key: Key, out: &mut Sink) {
        (self.task, self.ended) = (Task::None, Some(Outcome::Completed));
        if let Some(error) = json::parse::<TaskError>(payload.error) {
            let info = error.codex_error_info.map_or("", RawValue::get);
            let is_plans = info.contains("usage_limit");
            let marks = Marks {
                limit: is_plans || info.contains("429"),
                resets_at: self.spent_until.filter(|_| is_plans),
            };
            self.thread.error(out, key, &error.message, marks);
            self.ended = Some(Outcome::Failed);
        }
    }
}

/// What one agent asked of another. The words are usually encrypted, which leaves the task's name.
fn brief(message: &str) -> &str {
    let (header, words) = message.split_once("Payload:\n").unwrap_or(("", message));
    let name = header.lines().find_map(|line| line.strip_prefix("Task name: "));
    Some(words.trim()).filter(|words| !words.is_empty()).or(name).unwrap_or("[encrypted]")
}
