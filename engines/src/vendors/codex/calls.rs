//! Codex's tool calls, each of which is spread over a call, any number of items, and an output.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::records::{FileChange, Item, Payload};
use crate::read::Sink;
use crate::thread::Thread;
use crate::{Body, Event, FileEdit, Key, ToolCall, ToolKind, json, tools};

/// In code mode the model calls only this tool, with a script that calls the others.
const SCRIPT_TOOL: &str = "exec";
/// A command left running reports back after later calls. This many are remembered for it.
const REMEMBERED: usize = 16;

/// How an output begins when its call failed. It has no flag for that.
static FAILED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(Process exited with code|Exit code:) -?[1-9]|Script failed|aborted by user|verification failed",
    )
    .expect("the pattern is valid")
});

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calls(Vec<Call>);

#[derive(Serialize, Deserialize)]
struct Call {
    event: Event,
    /// How many items have described it.
    steps: u32,
    failed: bool,
}

impl Calls {
    pub fn call(&mut self, thread: &mut Thread, out: &mut Sink, payload: &Payload, fallback: Key) {
        let cwd = thread.info().cwd.as_deref();
        let input = json::text_of(payload.input);
        let call = match (payload.r#type, payload.name.unwrap_or_default()) {
            (Some("local_shell_call"), _) => tools::raw_call("local_shell", payload.action, cwd),
            (Some("web_search_call"), _) => tools::raw_call("web_search", payload.action, cwd),
            (_, SCRIPT_TOOL) => script_call(&input),
            (_, name) if input.starts_with("*** Begin Patch") => tools::patch_call(name, &input, cwd),
            (Some("custom_tool_call"), name) => tools::named(name, &input),
            (_, name) => tools::call(name, &input, cwd),
        };
        let event = thread.call(out, payload.call_id.map_or(fallback, |id| thread.key(id)), call);
        self.0.drain(..self.0.len().saturating_sub(REMEMBERED - 1));
        self.0.push(Call { event, steps: 0, failed: false });
    }

    /// A command or an edit has ended, which revises the call that made it.
    pub fn item(&mut self, thread: &mut Thread, out: &mut Sink, item: &Item) {
        let id = item.id.unwrap_or_default();
        let key = thread.key(id);
        // A script's steps have ids of their own, and follow the script.
        let is_owner = |call: &&mut Call| match &call.event.body {
            Body::ToolCall(tool) if id.starts_with("exec-") => tool.tool == SCRIPT_TOOL,
            _ => call.event.key == key,
        };
        let Some(call) = self.0.iter_mut().rev().find(is_owner) else { return };
        let Body::ToolCall(tool) = &mut call.event.body else { return };
        let failed = matches!(item.status, Some("failed" | "declined"));
        let before = tool.clone();
        revise(tool, item, call.steps == 0, failed);
        call.steps += 1;
        if *tool != before {
            thread.push(out, call.event.clone());
        }
        if failed {
            call.failed = true;
            // A call that was declined has no output.
            let output = json::text_of(item.aggregated_output);
            let reason = Some(output.trim()).filter(|output| !output.is_empty()).or(item.status);
            thread.result_in(out, call.event.turn, tools::result(call.event.key, reason));
        }
    }

    pub fn output(&mut self, thread: &mut Thread, out: &mut Sink, payload: &Payload) {
        let key = thread.key(payload.call_id.unwrap_or_default());
        let call = self.0.iter().find(|call| call.event.key == key);
        if call.is_some_and(|call| call.failed) {
            return;
        }
        let raw = payload.output.map_or("", RawValue::get);
        let start = &raw[..raw.floor_char_boundary(160)];
        let header = start.split(r"Output:\n").next().unwrap_or_default();
        thread.result(out, tools::raw_result(key, FAILED.is_match(header), payload.output));
    }
}

/// Until its steps end, a script is described by the first command that it spells out.
fn script_call(script: &str) -> ToolCall {
    let literal =
        |(_, rest): (&str, &str)| serde_json::Deserializer::from_str(rest).into_iter::<String>().next()?.ok();
    match script.split_once("cmd:").or_else(|| script.split_once("\"cmd\":")).and_then(literal) {
        Some(command) => ToolCall { kind: ToolKind::Shell, ..tools::named(SCRIPT_TOOL, &command) },
        None => tools::named(SCRIPT_TOOL, script),
    }
}

fn revise(tool: &mut ToolCall, item: &Item, is_first: bool, failed: bool) {
    let (kind, step) = match (&item.changes, &item.command) {
        (Some(changes), _) => {
            if is_first {
                tool.files.clear();
            }
            if !failed {
                tool.files.extend(changes.iter().map(|(path, change)| file_edit(path, change)));
            }
            (ToolKind::Edit, changes.keys().map(|path| &**path).collect::<Vec<_>>().join(", "))
        }
        (_, Some(command)) if tool.tool == SCRIPT_TOOL => (ToolKind::Shell, tools::command_line(command)),
        _ => return,
    };
    if is_first || kind == ToolKind::Shell {
        tool.kind = kind;
    }
    tool.summary = tools::summarise(&if is_first { step } else { format!("{}; {step}", tool.summary) });
}

fn file_edit(path: &str, change: &FileChange) -> FileEdit {
    if let Some(diff) = &change.unified_diff {
        return tools::diff_edit(path, diff.lines().skip_while(|line| !line.starts_with("@@")));
    }
    let lines = change.content.as_ref().map_or(0, |content| content.lines().count() as u32);
    let (added, removed) = if change.r#type == "delete" { (0, lines) } else { (lines, 0) };
    FileEdit { path: path.to_owned(), added, removed }
}
