//! One Devin session as events. Messages are stored many times over, and each copy keeps its id.

use std::collections::HashSet;

use rusqlite::Connection;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::store;
use crate::json::{self, Text};
use crate::read::sqlite::{Progress, RowParser};
use crate::read::{Sink, Skip};
use crate::thread::Thread;
use crate::tools::{self, Vocabulary};
use crate::{Body, Compaction, Event, Key, Outcome, Source, Time, Tokens, ToolKind, Usage};

pub(super) const TOOLS: Vocabulary = Vocabulary {
    kinds: &[(ToolKind::Shell, &["exec"]), (ToolKind::Agent, &["run_subagent"])],
    questions: &["ask_user_question"],
    arguments: &[("task", "description")],
};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    message_id: &'a str,
    role: &'a str,
    content: Option<&'a RawValue>,
    thinking: Option<&'a RawValue>,
    tool_calls: Option<Vec<Call<'a>>>,
    tool_call_id: Option<&'a str>,
    metadata: Option<Metadata<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Call<'a> {
    id: &'a str,
    name: &'a str,
    arguments: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Metadata<'a> {
    created_at: Option<Time>,
    is_user_input: Option<bool>,
    finish_reason: Option<&'a str>,
    generation_model: Option<&'a str>,
    metrics: Option<Metrics>,
    extensions: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Metrics {
    input_tokens: Option<u32>,
    cache_read_tokens: Option<u32>,
    cache_creation_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Extensions<'a> {
    #[serde(rename = "chisel/acp-content-blocks")]
    typed: Option<&'a RawValue>,
    #[serde(rename = "chisel/tool_result_meta")]
    result: Option<Facts<'a>>,
    #[serde(rename = "chisel/tool_failure")]
    failure: Option<Facts<'a>>,
    #[serde(rename = "chisel/terminal_output")]
    terminal: Option<Facts<'a>>,
    #[serde(rename = "devin-rs/summary")]
    summary: Option<IgnoredAny>,
}

/// The fields that matter in the extensions of a result.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Facts<'a> {
    success: Option<bool>,
    reason: Option<&'a RawValue>,
    exit: Option<Exit>,
}

#[derive(Deserialize)]
struct Exit {
    exit_code: Option<i64>,
}

#[derive(Deserialize)]
struct Thought<'a> {
    #[serde(borrow)]
    thinking: Text<'a>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    /// The last node of the conversation as it was read, and its parent: a reply is stored as two siblings.
    tip: Option<i64>,
    tips_parent: Option<i64>,
    /// The key of the tip's message, and a hash of it.
    last: (Key, Key),
    /// The newest node of any chain.
    newest: Option<i64>,
    /// Devin has written in the user's name between turns, to keep the cache warm. The reply is no part of a turn.
    is_aside: bool,
}

impl RowParser for Parser {
    fn sessions(db: &Connection) -> rusqlite::Result<Vec<Source>> {
        store::sessions(db)
    }

    fn new(session: &str) -> Parser {
        Parser { thread: Thread::new(super::NAME, session), ..Parser::default() }
    }

    fn advance(&mut self, db: &Connection, out: &mut Sink, _: &mut Sink) -> rusqlite::Result<Progress> {
        let id = self.thread.id().to_owned();
        let Some(session) = store::session(db, &id)? else {
            return Ok(Progress { more: false, erased: true });
        };
        if self.thread.started().is_none() {
            self.thread.advance(session.created);
        }
        self.thread.set(|info| &mut info.cwd, session.directory.as_deref());
        self.thread.set_title(out, &session.title.unwrap_or_default());

        let chain = store::chain(db, &id, session.tip, &[self.tip, self.tips_parent])?;
        let mut read = HashSet::new();
        // After a copy, a compaction or a revert, the chain can hold any message that was read before.
        if !chain.is_plain_sequel {
            for node in store::chain(db, &id, self.tip, &[])?.nodes {
                let node = store::node(db, &id, node)?;
                read.extend(
                    serde_json::from_slice(&node.message).map(|old: Message| self.thread.key(old.message_id)),
                );
            }
        }
        let mut kept = HashSet::new();
        let (former, former_tip) = (self.last, self.tip);
        for &number in &chain.nodes {
            let node = store::node(db, &id, number)?;
            (self.tip, self.tips_parent) = (Some(number), node.parent);
            let Ok(message) = serde_json::from_slice::<Message>(&node.message) else {
                out.skip(Skip::Broken);
                continue;
            };
            let key = self.thread.key(message.message_id);
            self.last = (key, Key::of(&node.message));
            // The messages that a summary keeps can follow it in a later write, with their old times.
            let written = message.metadata.as_ref().and_then(|metadata| metadata.created_at);
            let is_copy = match former_tip.filter(|_| written.is_some_and(|at| at < self.thread.now())) {
                Some(tip) if chain.is_plain_sequel => store::holds(db, &id, tip, message.message_id)?,
                _ => read.contains(&key),
            };
            if kept.insert(key) && !is_copy && self.last != former {
                self.message(message, node.stored, out);
            }
        }
        // A revert leaves messages that a later read of the conversation would not give.
        let erased = !read.is_empty() && !kept.contains(&former.0);

        // Sub-agents, the summariser and reverted branches used tokens too.
        read.extend(kept.into_iter().chain([former.0]));
        let in_chain: HashSet<i64> = chain.nodes.into_iter().collect();
        let passed = self.newest;
        for number in store::nodes_after(db, &id, passed)? {
            self.newest = Some(number);
            if in_chain.contains(&number) {
                continue;
            }
            let node = store::node(db, &id, number)?;
            if let Ok(message) = serde_json::from_slice::<Message>(&node.message)
                && let Some((key, usage)) = self.usage(&message)
                && read.insert(self.thread.key(message.message_id))
                && !passed.map_or(Ok(false), |passed| store::holds(db, &id, passed, message.message_id))?
            {
                let at = message.metadata.and_then(|metadata| metadata.created_at).unwrap_or(node.stored);
                self.thread.push(out, Event { at, key, turn: None, body: Body::Usage(usage) });
            }
        }
        Ok(Progress { more: false, erased })
    }
}

impl Parser {
    fn message(&mut self, message: Message, stored: Time, out: &mut Sink) {
        let usage = self.usage(&message);
        let (key, metadata) = (self.thread.key(message.message_id), message.metadata.unwrap_or_default());
        let extensions: Extensions = json::parse(metadata.extensions).unwrap_or_default();
        let content = || json::text_of(message.content);
        self.thread.advance(metadata.created_at.unwrap_or(stored));
        let is_aside = std::mem::take(&mut self.is_aside);
        match message.role {
            "user" if metadata.is_user_input == Some(true) => {
                let typed = Some(json::text_of(extensions.typed)).filter(|typed| !typed.is_empty());
                self.thread.prompt(out, key, &typed.unwrap_or_else(content));
            }
            "user" => self.is_aside = !self.thread.is_open(),
            "assistant" if is_aside => {
                usage.into_iter().for_each(|(key, usage)| self.thread.usage(out, key, usage));
            }
            "assistant" => {
                self.thread.set(|info| &mut info.model, metadata.generation_model);
                let thought = json::parse::<Thought>(message.thinking).map(|thought| thought.thinking);
                let thought = thought.or_else(|| json::parse(message.thinking)).unwrap_or_default();
                self.thread.reasoning(out, key.child("thinking"), &thought);
                self.thread.message(out, key, &content());
                let calls = message.tool_calls.unwrap_or_default();
                for Call { id, name, arguments } in &calls {
                    let call = TOOLS.call(
                        name,
                        arguments.map_or("", RawValue::get),
                        self.thread.info().cwd.as_deref(),
                    );
                    self.thread.call(out, self.thread.key(id), call);
                }
                usage.into_iter().for_each(|(key, usage)| self.thread.usage(out, key, usage));
                if calls.is_empty() && metadata.finish_reason == Some("stop") {
                    self.thread.end(out, Outcome::Completed);
                }
            }
            "tool" => {
                // A command that fails is still a success of its tool.
                let code = extensions.terminal.and_then(|terminal| terminal.exit?.exit_code).unwrap_or(0);
                let success = extensions.result.and_then(|result| result.success);
                let failed = code != 0 || success == Some(false) || extensions.failure.is_some();
                let call = self.thread.key(message.tool_call_id.unwrap_or_default());
                self.thread.result(out, tools::raw_result(call, failed, message.content));
                if json::parse(extensions.failure.and_then(|failure| failure.reason)) == Some("Canceled") {
                    self.thread.end(out, Outcome::Interrupted);
                }
            }
            "system" if extensions.summary.is_some() => {
                self.thread.note(out, key, Body::Compaction(Compaction { trigger: None }));
            }
            "system" if content() == "[Response interrupted by user]" => {
                self.thread.end(out, Outcome::Interrupted)
            }
            "system" => {}
            _ => out.skip(Skip::Unknown),
        }
    }

    /// With its time, a message's id is the same in a fork and unlike any other.
    fn usage(&self, message: &Message) -> Option<(Key, Usage)> {
        let Metadata { metrics, created_at, generation_model, .. } = message.metadata.as_ref()?;
        let metrics = metrics.as_ref()?;
        let [input, cache_read, cache_write, output] = [
            metrics.input_tokens,
            metrics.cache_read_tokens,
            metrics.cache_creation_tokens,
            metrics.output_tokens,
        ]
        .map(Option::unwrap_or_default);
        let model = generation_model.map(str::to_owned);
        let usage = Usage { model, input, cache_read, cache_write, output, ..Usage::default() };
        let key = match created_at {
            Some(at) => self.thread.request_key(message.message_id).child(at.0.to_le_bytes()),
            None => self.thread.key(message.message_id).child("usage"),
        };
        (usage.tokens() != Tokens::default()).then_some((key, usage))
    }
}
