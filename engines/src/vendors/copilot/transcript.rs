//! Copilot's `events.jsonl` as events. A sub-agent's records are among its parent's.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::{self, Text};
use crate::limit::Marks;
use crate::read::jsonl::LineParser;
use crate::read::{Sink, Skip, folder_name};
use crate::thread::Thread;
use crate::tools::{self, Vocabulary};
use crate::{Body, Compaction, Key, Outcome, Time, ToolKind, Trigger, Usage};

pub(super) const TOOLS: Vocabulary = Vocabulary {
    kinds: &[
        (ToolKind::Read, &["view"]),
        (ToolKind::Edit, &["create"]),
        (ToolKind::Search, &["rg"]),
        (ToolKind::Web, &["web_fetch"]),
        (ToolKind::Agent, &["read_agent", "write_agent", "list_agents"]),
    ],
    questions: &["ask_user"],
    arguments: &[("file_text", "content"), ("old_str", "old_string"), ("new_str", "new_string")],
};

/// Copilot has 150 types of record, in families such as `hook.start`. These are the families.
#[rustfmt::skip]
const FAMILIES: &[&str] = &[
    "agent", "assistant", "auto_mode_switch", "command", "elicitation", "exit_plan_mode", "external_tool", "hook",
    "human_response", "mcp", "mcp_app", "model", "permission", "sampling", "sandbox", "session",
    "session_limits_exhausted", "skill", "subagent", "system", "tool", "tool_search", "user_input", "workflow",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    r#type: &'a str,
    id: Option<&'a RawValue>,
    timestamp: Option<Time>,
    agent_id: Option<&'a str>,
    data: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Data<'a> {
    session_id: Option<&'a str>,
    start_time: Option<Time>,
    context: Place<'a>,
    #[serde(alias = "message")]
    content: Text<'a>,
    /// Who wrote a message in the user's name.
    source: Option<Text<'a>>,
    delivery: &'a str,
    reasoning_text: Text<'a>,
    model: Option<Text<'a>>,
    tool_requests: Vec<serde::de::IgnoredAny>,
    tool_call_id: &'a str,
    tool_name: &'a str,
    arguments: Option<&'a RawValue>,
    success: bool,
    #[serde(alias = "error")]
    result: Option<&'a RawValue>,
    shell_execution: Exit,
    #[serde(alias = "compactionTokensUsed")]
    usage: Option<Counts>,
    model_metrics: BTreeMap<String, Metrics>,
    status_code: Option<u16>,
    trigger: &'a str,
    info_type: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Place<'a> {
    cwd: Option<Text<'a>>,
    branch: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exit {
    exit_code: Option<i64>,
}

#[derive(Deserialize)]
struct Metrics {
    usage: Counts,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    model: Option<String>,
    input_tokens: u32,
    cache_read_tokens: u32,
    cache_write_tokens: u32,
    output_tokens: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Parser {
    main: Strand,
    subagents: BTreeMap<String, Strand>,
    /// When the session was made. A fork begins with copies of older records.
    made: Time,
    /// The totals at a shutdown would repeat what is counted elsewhere: by request, or in a fork's original.
    ignores_totals: bool,
}

/// The session, or one of its sub-agents.
#[derive(Default, Serialize, Deserialize)]
struct Strand {
    thread: Thread,
    /// The latest reply called no tool.
    has_answered: bool,
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        Parser { main: Strand::new(&folder_name(path)), ..Parser::default() }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let record: Record = serde_json::from_slice(line)?;
        let (family, _) = record.r#type.split_once('.').unwrap_or_default();
        let Some(read) = reading(record.r#type) else {
            return if FAMILIES.contains(&family) { Ok(()) } else { Err(Skip::Unknown) };
        };
        let data: Data = json::parse(record.data).ok_or(Skip::Broken)?;
        let (at, id) = record.timestamp.zip(record.id).ok_or(Skip::Broken)?;
        if let Some((id, made)) = data.session_id.zip(data.start_time) {
            (self.main, self.made) = (Strand::new(id), made);
        }
        self.ignores_totals |= at < self.made || record.r#type == "session.usage_record";
        if at < self.made {
            return Ok(());
        }
        if record.r#type == "session.shutdown" {
            self.shut_down(&data, at, out);
        }
        let parent = &self.main.thread;
        let strand = match record.agent_id {
            Some(agent) => self.subagents.entry(agent.to_owned()).or_insert_with(|| {
                let mut child = Strand::new(agent);
                child.thread.set(|info| &mut info.parent, Some(parent.id()));
                child.thread.set(|info| &mut info.cwd, parent.info().cwd.as_deref());
                child
            }),
            None => &mut self.main,
        };
        strand.thread.advance(at);
        read(strand, strand.thread.request_key(id.get()), &data, out);
        if family == "subagent" {
            self.subagents.remove(record.agent_id.unwrap_or_default());
        }
        Ok(())
    }
}

/// What to do with a record of this type, if anything.
fn reading(kind: &str) -> Option<fn(&mut Strand, Key, &Data, &mut Sink)> {
    Some(match kind {
        "session.start" | "session.resume" => Strand::open,
        "session.info" => Strand::notice,
        "user.message" => Strand::prompt,
        "assistant.message" => Strand::reply,
        "tool.execution_start" => Strand::call,
        "tool.execution_complete" => Strand::result,
        "session.usage_record" => Strand::usage,
        "session.compaction_complete" => Strand::compacted,
        "session.error" => Strand::fail,
        // It follows every request, and not only a turn's last.
        "assistant.turn_end" => |strand, _, _, out| {
            if std::mem::take(&mut strand.has_answered) {
                strand.thread.end(out, Outcome::Completed);
            }
        },
        "subagent.completed" => |strand, _, _, out| strand.thread.end(out, Outcome::Completed),
        "subagent.failed" => |strand, _, _, out| strand.thread.end(out, Outcome::Failed),
        "abort" | "session.shutdown" => |strand, _, _, out| strand.thread.end(out, Outcome::Interrupted),
        _ => return None,
    })
}

impl Parser {
    fn shut_down(&mut self, data: &Data, at: Time, out: &mut Sink) {
        for mut child in std::mem::take(&mut self.subagents).into_values() {
            child.thread.abandon(out, Outcome::Interrupted);
        }
        // Older versions have only these. They run on across resumes, so each supersedes the last.
        let thread = &mut self.main.thread;
        thread.advance(at);
        for (model, Metrics { usage }) in data.model_metrics.iter().filter(|_| !self.ignores_totals) {
            let usage = Usage { model: Some(model.clone()), ..usage.apart() };
            thread.usage(out, thread.key("total").child(model), usage);
        }
    }
}

impl Strand {
    fn new(id: &str) -> Strand {
        Strand { thread: Thread::new(super::NAME, id), ..Strand::default() }
    }

    fn open(&mut self, _: Key, data: &Data, out: &mut Sink) {
        self.thread.abandon(out, Outcome::Interrupted);
        if self.thread.info().cwd.is_none() {
            self.thread.set(|info| &mut info.cwd, data.context.cwd.as_deref());
        }
        self.thread.set(|info| &mut info.branch, data.context.branch.as_deref());
    }

    /// `Forked from "Name" (ID) as "Name (fork)" (ID).`
    fn notice(&mut self, _: Key, data: &Data, out: &mut Sink) {
        if data.info_type == "fork" && data.content.starts_with("Forked from") {
            let original = data.content.split(['(', ')']).find(|part| uuid::Uuid::try_parse(part).is_ok());
            self.thread.set(|info| &mut info.forked_from, original);
            self.thread.announce(out);
        }
    }

    fn prompt(&mut self, key: Key, data: &Data, out: &mut Sink) {
        let is_injected = data.source.as_deref().is_some_and(|source| source != "user");
        if is_injected && self.thread.info().parent.is_none() {
            return;
        }
        if data.delivery == "steering" {
            self.thread.steer(out, key, &data.content);
        } else {
            self.thread.prompt(out, key, &data.content);
        }
    }

    fn reply(&mut self, key: Key, data: &Data, out: &mut Sink) {
        self.thread.set(|info| &mut info.model, data.model.as_deref());
        self.thread.reasoning(out, key.child("reasoning"), &data.reasoning_text);
        self.thread.message(out, key, &data.content);
        self.has_answered = data.tool_requests.is_empty();
    }

    fn call(&mut self, _: Key, data: &Data, out: &mut Sink) {
        let cwd = self.thread.info().cwd.as_deref();
        let call = match json::parse::<Text>(data.arguments) {
            Some(patch) => tools::patch_call(data.tool_name, &patch, cwd),
            None => TOOLS.call(data.tool_name, data.arguments.map_or("", RawValue::get), cwd),
        };
        self.thread.begin_call(out, data.tool_call_id, call);
    }

    fn result(&mut self, _: Key, data: &Data, out: &mut Sink) {
        #[derive(Deserialize)]
        struct Output<'a> {
            #[serde(borrow, alias = "message")]
            content: Text<'a>,
        }
        let failed = !data.success || data.shell_execution.exit_code.is_some_and(|code| code != 0);
        let output = || json::parse::<Output>(data.result).map(|output| output.content).unwrap_or_default();
        self.thread.end_call(out, data.tool_call_id, failed.then(output).as_deref());
    }

    fn usage(&mut self, key: Key, data: &Data, out: &mut Sink) {
        if let Some(counts) = &data.usage {
            self.thread.usage(out, key.child("usage"), counts.apart());
        }
    }

    fn compacted(&mut self, key: Key, data: &Data, out: &mut Sink) {
        if data.success {
            let trigger = Some(if data.trigger == "manual" { Trigger::Manual } else { Trigger::Auto });
            self.thread.note(out, key, Body::Compaction(Compaction { trigger }));
        }
        self.usage(key, data, out);
    }

    fn fail(&mut self, key: Key, data: &Data, out: &mut Sink) {
        let marks = Marks { limit: data.status_code == Some(429), resets_at: None };
        self.thread.error(out, key, &data.content, marks);
        self.thread.end(out, Outcome::Failed);
    }
}

impl Counts {
    fn apart(&self) -> Usage {
        let Counts { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, .. } = *self;
        let usage =
            Usage::with_cache_in_input(input_tokens, cache_read_tokens, cache_write_tokens, output_tokens);
        Usage { model: self.model.clone(), ..usage }
    }
}
