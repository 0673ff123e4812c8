//! Claude's transcripts as events.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::records::{Block, Counts, EditResult, Message, NOISE, Origin, Quota, Record, USED};
use crate::limit::{self, Marks};
use crate::read::jsonl::{LineParser, misfit};
use crate::read::{Sink, Skip};
use crate::thread::Thread;
use crate::{Body, Compaction, Event, Key, Outcome, Time, Trigger, Usage, json, text, tools};

pub(super) const SUBAGENT_PREFIX: &str = "agent-";

/// Blocks that Claude or an editor puts around, or instead of, what the user typed.
const INJECTED: &[&str] = &[
    "system-reminder",
    "task-notification",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "local-command-caveat",
    "local-command-stdout",
    "local-command-stderr",
    "bash-stdout",
    "bash-stderr",
    "user-prompt-submit-hook",
];
const INTERRUPTED: &str = "[Request interrupted by user";

static PASTE_MARKS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"<pasted_content id="[^"]*">\n?|\n?</pasted_content id="[^"]*">"#)
        .expect("the pattern is valid")
});

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    is_subagent: bool,
    /// The user gave a title, which outranks the model's.
    renamed: bool,
    /// A `/command` or `!command`, which is a prompt only if the model replies to it.
    command: Option<(Key, Time, String)>,
    /// The turn's last record is a reply. Older versions write no stop reason, so that is all the end it gets.
    replied: bool,
    /// Claude repeats the usage on every block of one reply.
    last_usage: Option<(Key, Usage)>,
    /// Edits whose result will give their exact size.
    edits: Vec<Event>,
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let subagent = name.strip_prefix(SUBAGENT_PREFIX);
        let thread = Thread::new(super::NAME, subagent.unwrap_or(&name));
        Parser { thread, is_subagent: subagent.is_some(), ..Parser::default() }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let Ok(record) = serde_json::from_slice::<Record>(line) else { return misfit(line, USED, NOISE) };
        match record.r#type {
            "user" | "assistant" | "system" | "attachment" => self.entry(&record, line, out)?,
            "ai-title" if self.renamed => {}
            "ai-title" => self.thread.set_title(out, &record.ai_title.ok_or(Skip::Broken)?),
            "custom-title" => {
                self.renamed = true;
                self.thread.set_title(out, &record.custom_title.ok_or(Skip::Broken)?);
            }
            kind if NOISE.contains(&kind) => {}
            _ => return Err(Skip::Unknown),
        }
        Ok(())
    }
}

impl Parser {
    fn entry(&mut self, record: &Record, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        self.thread.advance(record.timestamp.ok_or(Skip::Broken)?);
        if self.thread.info().cwd.is_none() {
            self.thread.set(|info| &mut info.cwd, record.cwd.as_deref());
        }
        // Outside a repository, and on no branch, Claude writes `HEAD`.
        self.thread.set(|info| &mut info.branch, record.git_branch.as_deref().filter(|name| *name != "HEAD"));
        if self.is_subagent {
            self.thread.set(|info| &mut info.parent, record.session_id);
        }
        let key = record.uuid.map_or_else(|| self.thread.key("").child(line), |uuid| self.thread.key(uuid));
        // Older versions write a sub-agent's records among the parent's.
        let is_inline_subagent = record.is_sidechain && !self.is_subagent;
        match (record.r#type, &record.message) {
            ("assistant", Some(message)) if is_inline_subagent => self.usage(record, message, key, out),
            _ if is_inline_subagent => {}
            ("assistant", Some(message)) => self.assistant(record, message, key, out),
            ("user", Some(message)) => self.user(record, message, key, out),
            ("system", _) => self.system(record, key, out),
            ("attachment", _) => self.attachment(record, key, out),
            _ => return Err(Skip::Broken),
        }
        Ok(())
    }

    fn user(&mut self, record: &Record, message: &Message, key: Key, out: &mut Sink) {
        let blocks = message.content.blocks();
        let mut is_result = false;
        for block in blocks.iter().filter(|block| block.r#type == "tool_result") {
            self.result(record, block, out);
            is_result = true;
        }
        let text = message.content.text(|block| block.text.as_deref());
        if text.starts_with(INTERRUPTED) {
            self.take_command(out);
            return self.thread.end(out, Outcome::Interrupted);
        }
        if is_result || record.is_meta || record.is_compact_summary {
            return;
        }
        if !text.starts_with("<bash-std") {
            self.command = None;
        }
        if record.origin.as_ref().is_some_and(|origin| origin.kind != "human") && !self.is_subagent {
            return;
        }
        if let Some(command) = command(&text) {
            self.command = Some((key, self.thread.now(), text::masked(&command).into_owned()));
            return;
        }
        let has_image = blocks.iter().any(|block| block.r#type == "image");
        if let Some(typed) = typed(&text).or_else(|| has_image.then(|| "[image]".to_owned())) {
            self.prompt(key, &typed, out);
        }
    }

    fn prompt(&mut self, key: Key, text: &str, out: &mut Sink) {
        if std::mem::take(&mut self.replied) {
            self.thread.abandon(out, Outcome::Completed);
        }
        self.edits.clear();
        self.thread.prompt(out, key, text);
    }

    fn take_command(&mut self, out: &mut Sink) {
        if let Some((key, at, command)) = self.command.take() {
            let now = self.thread.now();
            self.thread.advance(at);
            self.prompt(key, &command, out);
            self.thread.advance(now);
        }
    }

    fn result(&mut self, record: &Record, block: &Block, out: &mut Sink) {
        self.replied = false;
        let call = self.thread.key(block.id.unwrap_or_default());
        if let Some(mut edit) = self.edits.extract_if(.., |edit| edit.key == call).next()
            && let Body::ToolCall(tool) = &mut edit.body
            && let Some(EditResult { structured_patch: hunks }) = json::parse(record.tool_use_result)
            && !hunks.is_empty()
        {
            let lines = hunks.iter().flat_map(|hunk| &hunk.lines).map(|line| &**line);
            let exact = tools::diff_edit(&tool.files[0].path, lines);
            if std::mem::replace(&mut tool.files[0], exact) != tool.files[0] {
                self.thread.push(out, edit);
            }
        }
        self.thread.result(out, tools::raw_result(call, block.is_error == Some(true), block.content));
    }

    fn assistant(&mut self, record: &Record, message: &Message, key: Key, out: &mut Sink) {
        if record.is_api_error_message {
            self.take_command(out);
            let quota = json::parse::<Quota>(record.quota_limits).filter(|quota| quota.status == "rejected");
            let marks = Marks {
                limit: json::parse::<&str>(record.error) == Some("rate_limit"),
                resets_at: quota.and_then(|quota| limit::from_epoch(quota.resets_at)),
            };
            self.thread.reopen();
            self.thread.error(out, key, &message.content.text(|block| block.text.as_deref()), marks);
            return self.thread.end(out, Outcome::Failed);
        }
        if message.model.as_deref() == Some("<synthetic>") {
            return;
        }
        self.take_command(out);
        self.thread.set(|info| &mut info.model, message.model.as_deref());
        if !self.is_subagent {
            let original = record.request_session_id.filter(|id| *id != self.thread.id());
            self.thread.set(|info| &mut info.forked_from, original);
        }

        let mut spoke = false;
        for (index, block) in message.content.blocks().iter().enumerate() {
            let key = key.child(index.to_le_bytes());
            spoke = block.r#type == "text";
            match block.r#type {
                "text" => self.thread.message(out, key, block.text.as_deref().unwrap_or_default()),
                "thinking" => self.thread.reasoning(out, key, block.thinking.as_deref().unwrap_or_default()),
                "tool_use" => {
                    let cwd = record.cwd.as_deref();
                    let call = tools::raw_call(block.name.unwrap_or_default(), block.input, cwd);
                    let edits = !call.files.is_empty();
                    let event = self.thread.call(out, block.id.map_or(key, |id| self.thread.key(id)), call);
                    self.edits.extend(edits.then_some(event));
                }
                _ => {}
            }
        }
        self.usage(record, message, key, out);
        self.replied = spoke && message.stop_reason.is_none() && !record.is_aborted_mid_stream;
        // Thinking comes first under the same stop reason, and `-p` writes no `turn_duration`.
        if spoke && matches!(message.stop_reason, Some("end_turn" | "stop_sequence" | "refusal")) {
            self.thread.end(out, Outcome::Completed);
        }
    }

    fn usage(&mut self, record: &Record, message: &Message, key: Key, out: &mut Sink) {
        let Some(counts) = &message.usage else { return };
        let Counts {
            input_tokens, cache_read_input_tokens, cache_creation_input_tokens, output_tokens, ..
        } = counts;
        let hourly = counts.cache_creation.as_ref().and_then(|cache| cache.ephemeral_1h_input_tokens);
        let usage = Usage {
            model: message.model.as_deref().map(str::to_owned),
            input: input_tokens.unwrap_or(0),
            cache_read: cache_read_input_tokens.unwrap_or(0),
            cache_write: cache_creation_input_tokens.unwrap_or(0),
            output: output_tokens.unwrap_or(0),
            cache_write_1h: hourly.unwrap_or(0),
            maybe_copy: false,
        };
        let key = message.id.map_or(key, |id| self.thread.request_key(id));
        if self.last_usage.as_ref().is_none_or(|(last_key, last)| (last_key, last) != (&key, &usage)) {
            let elsewhere =
                record.request_session_id.or(record.began_in).is_some_and(|id| id != self.thread.id());
            let maybe_copy = elsewhere || self.is_subagent;
            self.thread.usage(out, key, Usage { maybe_copy, ..usage.clone() });
            self.last_usage = Some((key, usage));
        }
    }

    fn system(&mut self, record: &Record, key: Key, out: &mut Sink) {
        match record.subtype {
            Some("turn_duration") => self.thread.end(out, Outcome::Completed),
            Some("local_command") => self.command = None,
            Some("compact_boundary") => {
                let trigger = record.compact_metadata.as_ref().and_then(|compaction| compaction.trigger);
                let trigger =
                    trigger.map(|name| if name == "manual" { Trigger::Manual } else { Trigger::Auto });
                self.thread.note(out, key, Body::Compaction(Compaction { trigger }));
            }
            _ => {}
        }
    }

    fn attachment(&mut self, record: &Record, key: Key, out: &mut Sink) {
        if let Some(queued) =
            record.attachment.as_ref().filter(|attachment| attachment.r#type == "queued_command")
            && json::parse::<Origin>(queued.origin).is_none_or(|origin| origin.kind == "human")
            && let Some(typed) = typed(&json::text_of(queued.prompt))
        {
            self.replied = false;
            self.thread.steer(out, key, &typed);
        }
    }
}

/// The `/command` or `!command` that `text` records.
fn command(text: &str) -> Option<String> {
    if text.starts_with("<bash-input>") {
        return Some(format!("!{}", text::block(text, "bash-input")?));
    }
    let name = text.starts_with("<command-").then(|| text::block(text, "command-name"))??;
    Some(format!("{name} {}", text::block(text, "command-args").unwrap_or_default()).trim_end().to_owned())
}

fn typed(text: &str) -> Option<String> {
    let text = text::without_blocks(text, INJECTED);
    (!text.is_empty()).then(|| PASTE_MARKS.replace_all(text, "").into_owned())
}
