//! Qwen's chat files as events.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::subagent;
use crate::json::{self, Text};
use crate::limit::Marks;
use crate::read::jsonl::{LineParser, misfit};
use crate::read::{Sink, Skip, folder_name};
use crate::thread::{Thread, prose};
use crate::vendors::genai::{self, Part, TOOLS};
use crate::{Body, Compaction, Key, Outcome, Time, Trigger, Usage, tools};

const USED: &[&str] = &["user", "assistant", "tool_result", "system"];
/// How often Qwen sends a request that the server fails or throttles.
const ATTEMPTS: u32 = 7;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    uuid: &'a str,
    timestamp: Time,
    provenance: Option<&'a str>,
    cwd: Option<Text<'a>>,
    git_branch: Option<Text<'a>>,
    model: Option<Text<'a>>,
    forked_from: Option<Origin<'a>>,
    message: Option<Message<'a>>,
    tool_call_result: Option<Ending<'a>>,
    system_payload: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Origin<'a> {
    #[serde(rename = "sessionId")]
    session: &'a str,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow, default)]
    parts: Vec<Part<'a>>,
}

#[derive(Deserialize)]
struct Ending<'a> {
    status: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    ui_event: Option<Telemetry<'a>>,
    custom_title: Option<Text<'a>>,
    display_text: Option<Text<'a>>,
    raw_command: Option<Text<'a>>,
    sent_to_model: bool,
    info: Option<Compression<'a>>,
}

#[derive(Deserialize)]
struct Compression<'a> {
    #[serde(rename = "triggerReason")]
    trigger: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Telemetry<'a> {
    #[serde(rename = "event.name")]
    name: &'a str,
    prompt_id: &'a str,
    model: Option<Text<'a>>,
    input_token_count: u32,
    cached_content_token_count: u32,
    output_token_count: u32,
    error_message: Text<'a>,
    status_code: Option<u32>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    /// The model finished its reply. One that Esc cut short is written too, and differs only in this.
    is_whole: bool,
    /// The attempts at the latest request that have failed.
    failures: u32,
    /// A slash command, whose expansion comes next in the place of a prompt.
    command: Option<String>,
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let child = stem.strip_prefix("agent-");
        let mut thread = Thread::new(super::NAME, child.unwrap_or(&stem));
        thread.set(|info| &mut info.parent, child.map(|_| folder_name(path)).as_deref());
        Parser { thread, ..Parser::default() }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let Ok(record) = serde_json::from_slice::<Record>(line) else { return misfit(line, USED, &[]) };
        if let Some(origin) = record.forked_from {
            self.thread.set(|info| &mut info.forked_from, Some(origin.session));
            return Ok(());
        }
        self.thread.advance(record.timestamp);
        if self.thread.info().cwd.is_none() {
            self.thread.set(|info| &mut info.cwd, record.cwd.as_deref());
        }
        self.thread.set(|info| &mut info.branch, record.git_branch.as_deref());
        self.thread.set(|info| &mut info.model, record.model.as_deref());
        let key = self.thread.key(record.uuid);
        let parts = record.message.as_ref().map_or(&[][..], |message| &message.parts);
        match record.r#type {
            "user" => self.user(&record, parts, key, out),
            "assistant" => self.assistant(parts, key, out),
            "tool_result" => self.results(parts, record.tool_call_result.as_ref(), out),
            "system" => self.system(&record, key, out),
            _ => return Err(Skip::Unknown),
        }
        Ok(())
    }
}

impl Parser {
    fn is_subagent(&self) -> bool {
        self.thread.info().parent.is_some()
    }

    fn user(&mut self, record: &Record, parts: &[Part], key: Key, out: &mut Sink) {
        if record.provenance.is_some_and(|from| from != "real_user") {
            // The report of a background task, or a timer, sets the agent to work again with no hook to say so.
            let note = json::parse::<Payload>(record.system_payload).and_then(|it| it.display_text);
            return self.thread.reasoning(out, key, &note.unwrap_or_default());
        }
        let command = self.command.take();
        let typed = command.as_deref().or(genai::typed(parts, &["system-reminder"])).unwrap_or("[image]");
        if self.is_subagent() {
            let key = if self.thread.turn().is_none() { subagent::turn(&self.thread) } else { key };
            self.thread.steer(out, key, typed);
        } else if record.subtype == Some("mid_turn_user_message") {
            self.thread.steer(out, key, typed);
        } else {
            (self.is_whole, self.failures) = (false, 0);
            self.thread.prompt(out, key, typed);
        }
    }

    fn assistant(&mut self, parts: &[Part], key: Key, out: &mut Sink) {
        // A file starts with its first prompt. If that line is broken, the reply still has a turn.
        if self.thread.turn().is_none() {
            let turn = if self.is_subagent() { subagent::turn(&self.thread) } else { key };
            self.thread.prompt(out, turn, "");
        }
        for (index, part) in parts.iter().enumerate() {
            let key = key.child(index.to_le_bytes());
            match (&part.function_call, &part.text) {
                (Some(call), _) => {
                    let arguments = call.args.map_or("", RawValue::get);
                    let described = TOOLS.call(call.name, arguments, self.thread.info().cwd.as_deref());
                    self.thread.call(out, call.id.map_or(key, |id| self.thread.key(id)), described);
                }
                (_, Some(text)) if part.thought => self.thread.reasoning(out, key, text),
                (_, Some(text)) => self.thread.message(out, key, text),
                _ => {}
            }
        }
        let outcome =
            if std::mem::take(&mut self.is_whole) { Outcome::Completed } else { Outcome::Interrupted };
        if !self.is_subagent() && parts.iter().all(|part| part.function_call.is_none()) {
            self.thread.end(out, outcome);
        }
    }

    fn results(&mut self, parts: &[Part], ending: Option<&Ending>, out: &mut Sink) {
        for response in parts.iter().filter_map(|part| part.function_response.as_ref()) {
            let error = response.response.as_ref().and_then(|returned| returned.error);
            let call = self.thread.key(response.id.unwrap_or_default());
            self.thread.result(out, tools::raw_result(call, error.is_some(), error));
        }
        if !self.is_subagent() && ending.is_some_and(|ending| ending.status == Some("cancelled")) {
            self.thread.end(out, Outcome::Interrupted);
        }
    }

    fn system(&mut self, record: &Record, key: Key, out: &mut Sink) {
        let payload = || json::parse::<Payload>(record.system_payload).unwrap_or_default();
        match record.subtype.unwrap_or_default() {
            "ui_telemetry" => payload().ui_event.iter().for_each(|event| self.request(event, key, out)),
            "custom_title" => self.thread.set_title(out, &payload().custom_title.unwrap_or_default()),
            "chat_compression" => {
                let typed = payload().info.and_then(|info| info.trigger).map(|why| why == "manual");
                let trigger = typed.map(|typed| if typed { Trigger::Manual } else { Trigger::Auto });
                self.thread.note(out, key, Body::Compaction(Compaction { trigger }));
            }
            "slash_command" => {
                if let Payload { sent_to_model: true, raw_command: Some(command), .. } = payload() {
                    self.command = Some(prose(&command).text);
                }
            }
            _ => {}
        }
    }

    /// The requests of sub-agents and of background jobs are here too, and are billed to this session.
    fn request(&mut self, event: &Telemetry, key: Key, out: &mut Sink) {
        let is_the_turns = event.prompt_id.contains("########");
        match event.name {
            "qwen-code.api_response" => {
                let cache_read = event.cached_content_token_count;
                let usage = Usage {
                    model: event.model.as_deref().map(str::to_owned),
                    input: event.input_token_count.saturating_sub(cache_read),
                    cache_read,
                    output: event.output_token_count,
                    ..Usage::default()
                };
                self.thread.usage(out, key, usage);
                if is_the_turns {
                    (self.is_whole, self.failures) = (true, 0);
                }
            }
            "qwen-code.api_error" if is_the_turns => self.failure(event, key, out),
            _ => {}
        }
    }

    /// Every attempt leaves the same record, so which is the last follows from Qwen's rules.
    fn failure(&mut self, event: &Telemetry, key: Key, out: &mut Sink) {
        self.failures += 1;
        let reason = event.error_message.to_lowercase();
        let is_spent =
            reason.contains("quota") && (reason.contains("will reset") || reason.contains("reset at"));
        let may_pass = event.status_code.is_none_or(|status| status == 429 || status >= 500) && !is_spent;
        if !may_pass || self.failures >= ATTEMPTS {
            let marks = Marks { limit: event.status_code == Some(429), resets_at: None };
            self.thread.error(out, key, &event.error_message, marks);
            self.thread.end(out, Outcome::Failed);
        }
    }
}
