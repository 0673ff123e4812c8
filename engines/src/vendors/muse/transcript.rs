//! Muse's session logs as events. Most of a log is bookkeeping, of types that nobody lists.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::{self, Text};
use crate::limit::Marks;
use crate::read::jsonl::LineParser;
use crate::read::{Sink, Skip, folder_name};
use crate::thread::{Thread, prose};
use crate::tools::{self, Vocabulary};
use crate::{Body, Compaction, Event, Key, Outcome, Session, Time, ToolKind, Usage};

const METADATA: &str = "runtime.session.metadata";
/// The metadata is near the top of a log, but not first.
const TOP: usize = 32;
const TOOLS: Vocabulary = Vocabulary {
    kinds: &[
        (ToolKind::Shell, &["bash_input"]),
        (ToolKind::Read, &["read_file"]),
        (ToolKind::Edit, &["write_file", "edit_file"]),
        (ToolKind::Search, &["search"]),
        (ToolKind::Web, &["web_fetch"]),
        (ToolKind::Agent, &["subagent_spawn", "subagent_wait"]),
    ],
    questions: &[],
    arguments: &[("find", "old_string"), ("replace", "new_string")],
};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Envelope<'a> {
    id: Option<&'a str>,
    stream: Option<Stream<'a>>,
    /// In microseconds.
    recorded_at: Option<i64>,
    payload_type: Option<&'a str>,
    payload: Option<&'a RawValue>,
    #[serde(alias = "retained_marker")]
    retained_frame: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Stream<'a> {
    id: &'a str,
}

/// Other types use these names for other shapes, so each is parsed only for its own.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    kind: Option<&'a str>,
    #[serde(alias = "intent_id")]
    run_id: Option<&'a str>,
    event: Option<&'a RawValue>,
    record: Option<&'a RawValue>,
    refill_blocks: Option<&'a RawValue>,
    new_name: Option<Text<'a>>,
    source: Option<&'a RawValue>,
    source_session_id: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Facts<'a> {
    workspace_root: Option<Text<'a>>,
    model_id: Option<&'a str>,
    reference: Option<Kinded<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Kinded<'a> {
    kind: &'a str,
    name: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct RunEvent<'a> {
    #[serde(alias = "prompt")]
    text: Option<Text<'a>>,
    model: Option<&'a str>,
    usage: Option<Counts>,
    #[serde(default, alias = "results")]
    tool_calls: Vec<Tool<'a>>,
    terminal: Option<&'a str>,
    reason: Option<&'a RawValue>,
}

/// A call or a result.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Tool<'a> {
    #[serde(alias = "tool_call_id")]
    call_id: &'a str,
    name: Option<&'a str>,
    /// JSON, inside a string.
    args: Option<Text<'a>>,
    text: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Counts {
    input_tokens: Option<u32>,
    cache_read_tokens: Option<u32>,
    cached_tokens: Option<u32>,
    cache_write_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    /// What the user typed last, under the key of the run that it may start.
    intent: Option<(Key, String)>,
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        let mut thread = Thread::new(super::NAME, &folder_name(path));
        let above =
            path.ancestors().skip(2).step_by(2).take_while(|folder| folder.ends_with(super::CHILDREN));
        let above: Vec<&Path> = above.collect();
        thread.set(|info| &mut info.parent, above.first().map(|folder| folder_name(folder)).as_deref());
        let cwd = above.last().and_then(|folder| workspace(&folder.with_file_name(super::LOG)));
        thread.set(|info| &mut info.cwd, cwd.as_deref());
        Parser { thread, intent: None }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let envelope: Envelope = serde_json::from_slice(line)?;
        let Some(kind) = envelope.payload_type else {
            return envelope.retained_frame.map(drop).ok_or(Skip::Broken);
        };
        // A sub-agent's run is mirrored here, under its own id.
        if envelope.stream.is_some_and(|stream| stream.id != self.thread.id()) {
            return Ok(());
        }
        if let Some(micros) = envelope.recorded_at {
            self.thread.advance(Time(micros / 1000));
        }
        let payload = || json::parse::<Payload>(envelope.payload).ok_or(Skip::Broken);
        match kind {
            "runtime.session" => {
                let payload = payload()?;
                if payload.kind == Some("run") {
                    let key = self.thread.key("record").child(envelope.id.map_or(line, str::as_bytes));
                    self.run(&payload, key, out)?;
                }
            }
            "runtime.user_intent.accepted" => self.intend(&payload()?, out),
            METADATA | "run.model.configured" | "session.workspace_branch.observed" => {
                let facts: Facts = json::parse(payload()?.record).unwrap_or_default();
                let cwd = facts.workspace_root.filter(|_| self.thread.info().cwd.is_none());
                let branch = facts
                    .reference
                    .filter(|reference| reference.kind == "branch")
                    .and_then(|branch| branch.name);
                self.thread.set(|info| &mut info.cwd, cwd.as_deref());
                self.thread.set(|info| &mut info.model, facts.model_id);
                self.thread.set(|info| &mut info.branch, branch.as_deref());
            }
            "session.name.changed" => {
                let Payload { new_name, source, .. } = payload()?;
                if json::parse(source) != Some("automatic") {
                    self.thread.set_title(out, &new_name.unwrap_or_default());
                }
            }
            "session.fork.created" => {
                self.thread.set(|info| &mut info.forked_from, payload()?.source_session_id)
            }
            "session.end" | "session.resumed" => self.thread.abandon(out, Outcome::Interrupted),
            _ => {}
        }
        Ok(())
    }
}

impl Parser {
    /// Typed during a run, it joins that run until one of its own starts and takes its key.
    fn intend(&mut self, payload: &Payload, out: &mut Sink) {
        let typed = json::text_of(payload.refill_blocks);
        let Some(key) = payload.run_id.map(|id| self.thread.key(id)).filter(|_| !typed.is_empty()) else {
            return;
        };
        if self.thread.is_open() {
            self.thread.steer(out, key, &typed);
        }
        self.intent = Some((key, prose(&typed).text));
    }

    fn run(&mut self, payload: &Payload, key: Key, out: &mut Sink) -> Result<(), Skip> {
        let event = || json::parse::<RunEvent>(payload.event).ok_or(Skip::Broken);
        let thread = &mut self.thread;
        match json::parse::<Kinded>(payload.event).map_or("", |event| event.kind) {
            "started" => {
                let run = payload.run_id.map_or(key, |id| thread.key(id));
                // Kept apart, so that it outlives the parent's log, from which it came.
                if let (Session { parent: Some(_), cwd: Some(cwd), .. }, None) =
                    (thread.info(), thread.turn())
                {
                    let body =
                        Body::Session(Box::new(Session { cwd: Some(cwd.clone()), ..Session::default() }));
                    out.push_aside(
                        thread.id(),
                        Event { at: thread.now(), key: run.child("cwd"), turn: None, body },
                    );
                }
                let typed = self.intent.take_if(|(intent, _)| *intent == run).map(|(_, typed)| typed);
                match typed.unwrap_or(event()?.text.unwrap_or_default().to_string()) {
                    // A sub-agent's report wakes its parent, whose reply belongs to the turn that delegated.
                    typed if typed.is_empty() && thread.turn().is_some() => thread.reopen(),
                    typed => thread.prompt(out, run, &typed),
                }
            }
            "reasoning_summary_committed" => thread.reasoning(out, key, &event()?.text.unwrap_or_default()),
            "assistant_message_committed" => thread.message(out, key, &event()?.text.unwrap_or_default()),
            "assistant_tool_calls_committed" => {
                for Tool { call_id, name, args, .. } in event()?.tool_calls {
                    let call = TOOLS.call(
                        name.unwrap_or_default(),
                        &args.unwrap_or_default(),
                        thread.info().cwd.as_deref(),
                    );
                    thread.call(out, thread.key(call_id), call);
                }
            }
            "tool_result_batch_committed" => {
                for Tool { call_id, text, .. } in event()?.tool_calls {
                    let failure = failure(&text.unwrap_or_default());
                    thread.result(out, tools::result(thread.key(call_id), failure.as_deref()));
                }
            }
            "model_completed" => {
                let RunEvent { model, usage, .. } = event()?;
                thread.set(|info| &mut info.model, model);
                if let Some(used) = usage {
                    let read = used.cache_read_tokens.filter(|read| *read > 0).or(used.cached_tokens);
                    let [input, read, write, output] =
                        [used.input_tokens, read, used.cache_write_tokens, used.output_tokens]
                            .map(Option::unwrap_or_default);
                    thread.usage(out, key, Usage::with_cache_in_input(input, read, write, output));
                }
            }
            "context_compaction_installed" => {
                thread.note(out, key, Body::Compaction(Compaction { trigger: None }))
            }
            "run_retracted" => thread.end(out, Outcome::Interrupted),
            "terminal" => {
                let RunEvent { terminal, reason, .. } = event()?;
                let outcome = match terminal {
                    Some("cancelled") => Outcome::Interrupted,
                    Some("failed") => {
                        thread.error(out, key, &json::text_of(reason), Marks::default());
                        Outcome::Failed
                    }
                    _ => Outcome::Completed,
                };
                thread.end(out, outcome);
            }
            _ => {}
        }
        Ok(())
    }
}

/// What a result says, if its call failed.
fn failure(text: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Ran<'a> {
        exit_code: i64,
        #[serde(borrow)]
        output: Option<&'a RawValue>,
    }
    if text.starts_with("tool failed:") || text.starts_with("tool denied:") {
        return Some(text.to_owned());
    }
    let Ran { exit_code, output } = serde_json::from_str(text).ok()?;
    (exit_code != 0).then(|| format!("exit code {exit_code} {}", json::text_of(output)))
}

/// The directory of the session in `log`, which its sub-agents' logs do not repeat.
fn workspace(log: &Path) -> Option<String> {
    BufReader::new(File::open(log).ok()?).split(b'\n').take(TOP).map_while(Result::ok).find_map(|line| {
        let envelope = serde_json::from_slice::<Envelope>(&line)
            .ok()
            .filter(|read| read.payload_type == Some(METADATA))?;
        Some(
            json::parse::<Facts>(json::parse::<Payload>(envelope.payload)?.record)?
                .workspace_root?
                .to_string(),
        )
    })
}
