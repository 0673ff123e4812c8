//! One OpenCode session's rows as events.

use std::marker::PhantomData;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::Edition;
use super::records::{self, Message, PAGE, Part, PartRow, Place, ToolState};
use crate::read::sqlite::{Progress, RowParser};
use crate::read::{Sink, Skip};
use crate::thread::{Thread, prose, turn_end};
use crate::{Body, Compaction, Event, Key, Outcome, Source, Time, Trigger, Usage, json, tools};

/// Tool errors after which OpenCode stops without writing anything more.
const REFUSALS: &[&str] =
    &["The user rejected permission to use this specific tool call.", "The user dismissed this question"];
const QUIET_PARTS: &[&str] = &["step-start", "step-finish", "file", "patch", "snapshot", "agent", "retry"];

#[derive(Clone, Default, Serialize, Deserialize)]
struct Parser {
    thread: Thread,
    /// The last message that is final, and how many there were up to it.
    place: Place,
    passed: i64,
    /// Prompts with no reply yet. One typed during a turn is stored at once, before that turn ends.
    queued: Vec<(Key, Time)>,
    /// The turn goes on under messages that OpenCode wrote in the user's name, after it compacted.
    carried_on: bool,
    /// The open turn's last request ended well, so a queued prompt takes over from it and cuts nothing short.
    between_steps: bool,
}

/// The parser, for one member of the family.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub(super) struct Rows<E>(Parser, #[serde(skip)] PhantomData<E>);

impl<E: Edition> RowParser for Rows<E> {
    fn sessions(db: &Connection) -> rusqlite::Result<Vec<Source>> {
        records::sessions(db)
    }

    fn new(session: &str) -> Self {
        Rows(Parser { thread: Thread::new(E::NAME, session), ..Parser::default() }, PhantomData)
    }

    fn advance(
        &mut self,
        db: &Connection,
        settled: &mut Sink,
        unsettled: &mut Sink,
    ) -> rusqlite::Result<Progress> {
        let table = match E::MESSAGES {
            Some(query) if db.table_exists(None, "event")? => query,
            _ => "message",
        };
        self.0.advance(db, table, settled, unsettled)
    }
}

impl Parser {
    fn advance(
        &mut self,
        db: &Connection,
        table: &str,
        settled: &mut Sink,
        unsettled: &mut Sink,
    ) -> rusqlite::Result<Progress> {
        let id = self.thread.id().to_owned();
        let Some(session) = records::session(db, &id)? else {
            return Ok(Progress { more: false, erased: true });
        };
        let Ok(session) = session else {
            settled.skip(Skip::Broken);
            return Ok(Progress { more: false, erased: false });
        };
        self.thread.advance(session.created);
        self.thread.set(|info| &mut info.cwd, Some(&session.directory));
        self.thread.set(|info| &mut info.parent, session.parent.as_deref());
        if !session.title.starts_with("New session - ") {
            self.thread.set_title(settled, &session.title);
        }
        self.thread.announce(settled);

        let still_there = records::messages_up_to(db, table, &id, &self.place)?;
        let erased = still_there < std::mem::replace(&mut self.passed, still_there);
        let rows = records::messages_after(db, table, &id, &self.place)?;
        let messages: Vec<Option<Message>> =
            rows.iter().map(|(_, data)| serde_json::from_slice(data).ok()).collect();
        let more = rows.len() == PAGE;
        let mut draft: Option<Parser> = None;
        for (index, ((place, _), message)) in rows.iter().zip(&messages).enumerate() {
            // A fork begins with copies of the original's messages.
            let is_copy = place.created < session.created;
            let is_final =
                is_copy || message.as_ref().is_none_or(|message| is_final(message, &messages[index + 1..]));
            if !is_final && draft.is_none() {
                if more && index > 0 {
                    break;
                }
                draft = (!more).then(|| self.clone());
            }
            let (parser, out) = match &mut draft {
                Some(draft) => (draft, &mut *unsettled),
                None => (&mut *self, &mut *settled),
            };
            (parser.place, parser.passed) = (place.clone(), parser.passed + 1);
            match message {
                _ if is_copy => {}
                Some(message) => parser.message(message, &records::parts(db, &place.id)?, out),
                None => out.skip(Skip::Broken),
            }
        }
        Ok(Progress { more, erased })
    }

    fn message(&mut self, message: &Message, rows: &[PartRow], out: &mut Sink) {
        let mut parts = Vec::new();
        for row in rows {
            match serde_json::from_slice::<Part>(&row.data) {
                Ok(part) if QUIET_PARTS.contains(&part.r#type) => {}
                Ok(part) => parts.push((self.thread.key(&row.id), part)),
                Err(_) => out.skip(Skip::Broken),
            }
        }
        let key = self.thread.key(&self.place.id);
        self.thread.advance(self.place.created);
        match message.role {
            "user" => self.user(&parts, key, out),
            "assistant" => self.assistant(message, &parts, key, out),
            _ => out.skip(Skip::Unknown),
        }
    }

    fn user(&mut self, parts: &[(Key, Part)], key: Key, out: &mut Sink) {
        if let Some((_, compaction)) = parts.iter().find(|(_, part)| part.r#type == "compaction") {
            self.carried_on = compaction.auto == Some(true);
            let trigger = Some(if self.carried_on { Trigger::Auto } else { Trigger::Manual });
            return self.thread.note(out, key, Body::Compaction(Compaction { trigger }));
        }
        let is_typed = |part: &&Part| part.synthetic != Some(true) && part.ignored != Some(true);
        let typed =
            parts.iter().map(|(_, part)| part).filter(is_typed).filter_map(|part| part.text.as_deref());
        let typed = typed.collect::<Vec<_>>().join("\n");
        if !typed.trim().is_empty() {
            let at = self.thread.now();
            self.queued.push((key, at));
            self.thread.push(out, Event { at, key, turn: Some(key), body: Body::Prompt(prose(&typed)) });
        }
    }

    fn assistant(&mut self, message: &Message, parts: &[(Key, Part)], key: Key, out: &mut Sink) {
        let is_summary = message.mode.as_deref() == Some("compaction");
        let in_turn = self.join(self.thread.key(message.parent.unwrap_or_default()), out);
        // A `!command` or a typed `/compact` is part of no turn.
        let resting = (!in_turn).then(|| (self.thread.turn(), self.thread.is_open()));
        if resting.is_some() {
            self.thread.enter(None);
        }
        self.thread.set(|info| &mut info.model, message.model.as_deref());
        self.thread.announce(out);
        if !is_summary {
            parts.iter().for_each(|(key, part)| self.part(part, *key, out));
        }
        self.between_steps = false;
        if let Some(completed) = message.time.end {
            self.thread.advance(completed);
            self.finish(message, parts, key, is_summary, out);
        }
        if let Some((turn, true)) = resting {
            self.thread.enter(turn);
        }
    }

    /// Enters the turn that a reply to `prompt` belongs to, if there is one.
    fn join(&mut self, prompt: Key, out: &mut Sink) -> bool {
        if let Some(index) = self.queued.iter().position(|(key, _)| *key == prompt) {
            self.thread
                .abandon(out, if self.between_steps { Outcome::Completed } else { Outcome::Interrupted });
            for (skipped, at) in self.queued.drain(..=index).take(index) {
                self.thread.push(out, turn_end(skipped, at, Outcome::Interrupted));
            }
            self.thread.enter(Some(prompt));
            self.carried_on = false;
        }
        let joins = self.thread.turn() == Some(prompt) || self.carried_on;
        if joins {
            self.thread.reopen();
        }
        joins
    }

    fn part(&mut self, part: &Part, key: Key, out: &mut Sink) {
        match (part.r#type, &part.state, part.time.end) {
            ("tool", Some(state), _) => self.tool(part.tool.unwrap_or_default(), state, key, out),
            ("text", _, Some(end)) if part.synthetic != Some(true) => {
                self.thread.advance(end);
                self.thread.message(out, key, part.text.as_deref().unwrap_or_default());
            }
            ("reasoning", _, Some(end)) => {
                self.thread.advance(end);
                self.thread.reasoning(out, key, part.text.as_deref().unwrap_or_default());
            }
            ("text" | "reasoning", ..) => {}
            _ => out.skip(Skip::Unknown),
        }
    }

    fn tool(&mut self, tool: &str, state: &ToolState, key: Key, out: &mut Sink) {
        if state.status == "pending" {
            return;
        }
        // A tool's own start time moves while it runs, so the call takes the time of what came before it.
        self.thread.call(out, key, tools::raw_call(tool, state.input, self.thread.info().cwd.as_deref()));
        if matches!(state.status, "completed" | "error") {
            let began = self.thread.now();
            let exited_badly = state.metadata.as_ref().is_some_and(|metadata| metadata.failed);
            let output = exited_badly.then(|| json::text_of(state.output));
            self.thread.advance(state.time.end.unwrap_or(began));
            self.thread.result(out, tools::result(key, state.error.as_deref().or(output.as_deref())));
            self.thread.advance(began);
        }
    }

    fn finish(
        &mut self,
        message: &Message,
        parts: &[(Key, Part)],
        key: Key,
        is_summary: bool,
        out: &mut Sink,
    ) {
        if let Some(tokens) = &message.tokens {
            let (cache_read, cache_write) = (tokens.cache.read, tokens.cache.write);
            let output = tokens.output.saturating_add(tokens.reasoning);
            let usage = Usage { input: tokens.input, cache_read, cache_write, output, ..Usage::default() };
            self.thread.usage(out, key.child("usage"), usage);
        }
        let mut tools = parts.iter().filter_map(|(_, part)| part.state.as_ref()).peekable();
        let called_tools = tools.peek().is_some();
        let refused = tools.any(|tool| tool.error.as_deref().is_some_and(|error| REFUSALS.contains(&error)));
        match (&message.error, message.finish) {
            (Some(error), _) if error.name != "MessageAbortedError" => {
                let data = error.data.as_ref();
                let reason = data.and_then(|data| data.message.as_deref()).unwrap_or(error.name);
                let marks = data.map(|data| data.marks(self.thread.now())).unwrap_or_default();
                self.thread.error(out, key, reason, marks);
                self.thread.end(out, Outcome::Failed);
            }
            // Esc during a retry leaves neither an error nor a finish.
            (Some(_), _) | (None, None) => self.thread.end(out, Outcome::Interrupted),
            _ if refused => self.thread.end(out, Outcome::Interrupted),
            (None, Some(finish))
                if called_tools || is_summary || matches!(finish, "tool-calls" | "unknown") =>
            {
                self.between_steps = true;
            }
            (None, Some(_)) => self.thread.end(out, Outcome::Completed),
        }
    }
}

/// A request that was killed stays unfinished for ever; a later request proves that. A later prompt does not.
fn is_final(message: &Message, later: &[Option<Message>]) -> bool {
    match message.role {
        "assistant" => {
            message.time.end.is_some() || later.iter().flatten().any(|later| later.role == "assistant")
        }
        _ => !later.is_empty(),
    }
}
