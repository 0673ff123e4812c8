//! Antigravity's steps as events. Calls have no ids, and no step marks the end of a turn.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::{self, Text};
use crate::read::jsonl::{LineParser, misfit};
use crate::read::{Sink, Skip};
use crate::thread::Thread;
use crate::tools::{self, Vocabulary};
use crate::{Body, Event, Key, Outcome, Session, Time, ToolKind, Usage, text};

const NOISE: &[&str] = &["CHECKPOINT", "CONVERSATION_HISTORY", "SYSTEM_MESSAGE", "EPHEMERAL_MESSAGE"];
const EFFORTS: &[&str] = &["-low", "-medium", "-high", "-xhigh", "-max"];
const TOOLS: Vocabulary = Vocabulary {
    kinds: &[
        (ToolKind::Shell, &["run_command"]),
        (ToolKind::Read, &["view_file", "read_file"]),
        (
            ToolKind::Edit,
            &[
                "write_to_file",
                "replace_file_content",
                "multi_replace_file_content",
                "edit_file",
                "write_file",
            ],
        ),
        (ToolKind::Search, &["list_dir", "grep_search", "find_by_name"]),
        (ToolKind::Web, &["search_web", "read_url_content"]),
        (ToolKind::Agent, &["invoke_subagent"]),
    ],
    questions: &["ask_question"],
    arguments: &[
        ("CommandLine", "command"),
        ("TargetFile", "file_path"),
        ("AbsolutePath", "file_path"),
        ("Path", "path"),
        ("DirectoryPath", "path"),
        ("Query", "query"),
        ("Pattern", "pattern"),
        ("Url", "url"),
        ("CodeContent", "content"),
        ("TargetContent", "old_string"),
        ("ReplacementContent", "new_string"),
    ],
};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Step<'a> {
    step_index: u64,
    r#type: &'a str,
    status: Option<&'a str>,
    created_at: Time,
    content: Option<Text<'a>>,
    thinking: Option<Text<'a>>,
    tool_calls: Option<Vec<Call<'a>>>,
    error: Option<&'a RawValue>,
    exit_code: Option<i64>,
    model: Option<&'a str>,
    input_tokens: Option<u32>,
    cache_read_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Call<'a> {
    name: &'a str,
    args: Option<&'a RawValue>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    /// The home's data folder.
    data: String,
    /// In the short transcript, each argument is JSON inside a string.
    is_short: bool,
    /// The calls that the next steps answer, in order, each with whether it starts sub-agents.
    unanswered: VecDeque<(Key, bool)>,
    /// The index of the latest reply or result.
    reached: u64,
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        let (data, id) = super::place_of(path).unwrap_or((path, ""));
        Parser {
            thread: Thread::new(super::NAME, id),
            data: data.to_string_lossy().into_owned(),
            is_short: !path.ends_with(super::FULL),
            unanswered: VecDeque::new(),
            reached: 0,
        }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let Ok(step) = serde_json::from_slice::<Step>(line) else {
            return misfit(line, &["USER_INPUT", "PLANNER_RESPONSE", "GENERIC"], NOISE);
        };
        // Times are to the second, so steps within one are a millisecond apart, to keep their order.
        let following = self.thread.started().map(|_| Time(self.thread.now().0 + 1));
        self.thread.advance(following.map_or(step.created_at, |following| following.max(step.created_at)));
        let key = self.thread.key("step").child(step.step_index.to_le_bytes());
        match step.r#type {
            "USER_INPUT" => {
                let content = step.content.unwrap_or_default();
                let request = text::block(&content, "USER_REQUEST");
                self.unanswered.clear();
                self.find_directory();
                self.thread.prompt(out, key, request.unwrap_or(&content));
            }
            "PLANNER_RESPONSE" => self.reply(step, key, out),
            kind if NOISE.contains(&kind) => {}
            // Older builds name a result's type after its tool. A step that comes again is an update.
            _ if step.step_index > self.reached => self.result(step, out),
            _ => {}
        }
        Ok(())
    }
}

impl Parser {
    fn reply(&mut self, step: Step, key: Key, out: &mut Sink) {
        let (words, calls) = (step.content.unwrap_or_default(), step.tool_calls.unwrap_or_default());
        let is_last = calls.is_empty() && !words.trim().is_empty() && step.status == Some("DONE");
        if is_last {
            self.find_directory();
        }
        (self.reached, self.unanswered) = (step.step_index, VecDeque::new());
        self.thread.set(|info| &mut info.model, step.model);
        self.thread.reasoning(out, key.child("thinking"), &step.thinking.unwrap_or_default());
        self.thread.message(out, key, &words);
        for (index, Call { name, args }) in calls.into_iter().enumerate() {
            let (key, plain) =
                (key.child(index.to_le_bytes()), self.is_short.then(|| decoded(args)).flatten());
            let args = plain.as_deref().or(args.map(RawValue::get)).unwrap_or_default();
            let call = TOOLS.call(name, args, self.thread.info().cwd.as_deref());
            self.unanswered.push_back((key, call.kind == ToolKind::Agent));
            self.thread.call(out, key, call);
        }
        let [input, cache_read, output] =
            [step.input_tokens, step.cache_read_tokens, step.output_tokens].map(Option::unwrap_or_default);
        let model = self.thread.info().model.as_deref().map(|model| {
            EFFORTS.iter().find_map(|effort| model.strip_suffix(effort)).unwrap_or(model).to_owned()
        });
        self.thread.usage(
            out,
            key.child("usage"),
            Usage { model, input, cache_read, output, ..Usage::default() },
        );
        if is_last {
            self.thread.end(out, Outcome::Completed);
        }
    }

    fn result(&mut self, step: Step, out: &mut Sink) {
        self.reached = step.step_index;
        let Some((call, delegates)) = self.unanswered.pop_front() else { return };
        let content = step.content.unwrap_or_default();
        let mut output = content.trim_start();
        while output.starts_with("Created At:") || output.starts_with("Completed At:") {
            output = output.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
        let said = output.lines().next().and_then(|line| line.split_once("exited with code "));
        let code = step.exit_code.or_else(|| said?.1.trim_end_matches('.').parse().ok());
        let failed = step.r#type == "ERROR_MESSAGE"
            || step.status == Some("ERROR")
            || code.is_some_and(|code| code != 0);
        let error = json::parse::<Text>(step.error).filter(|error| !error.is_empty());
        self.thread.result(out, tools::result(call, failed.then(|| error.as_deref().unwrap_or(output))));

        // A sub-agent's own transcript names neither its parent nor its directory.
        let children = output.split("\"conversationId\":").skip(1).filter_map(|rest| rest.split('"').nth(1));
        for child in children.filter(|child| delegates && *child != self.thread.id()) {
            let (parent, cwd) = (Some(self.thread.id().to_owned()), self.thread.info().cwd.clone());
            let body = Body::Session(Box::new(Session { parent, cwd, ..Session::default() }));
            out.push_aside(child, Event { at: self.thread.now(), key: call.child(child), turn: None, body });
        }
    }

    /// The transcript names none. The prompt history may, or else the list of each directory's latest conversation.
    fn find_directory(&mut self) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Typed {
            conversation_id: String,
            workspace: String,
        }
        if self.thread.info().cwd.is_some() {
            return;
        }
        let id = self.thread.id();
        let read = |file| std::fs::read_to_string(Path::new(&self.data).join(file)).unwrap_or_default();
        let from_history = || {
            let history = read("history.jsonl");
            let lines = history.lines().rev().filter(|line| line.contains(id));
            let mut typed = lines.filter_map(|line| serde_json::from_str::<Typed>(line).ok());
            Some(typed.find(|typed| typed.conversation_id == id)?.workspace)
        };
        let from_cache = || {
            let latest: BTreeMap<String, String> =
                serde_json::from_str(&read("cache/last_conversations.json")).ok()?;
            Some(latest.into_iter().find(|(_, latest)| latest == id)?.0)
        };
        let cwd = from_history().or_else(from_cache);
        self.thread.set(|info| &mut info.cwd, cwd.as_deref());
    }
}

/// Arguments with their second encoding undone. One that was cut short is left out.
fn decoded(args: Option<&RawValue>) -> Option<String> {
    let encoded: BTreeMap<&str, Text> = json::parse(args)?;
    let values =
        encoded.iter().filter_map(|(name, text)| Some((name, serde_json::from_str::<&RawValue>(text).ok()?)));
    serde_json::to_string(&values.collect::<BTreeMap<_, _>>()).ok()
}
