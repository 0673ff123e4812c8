//! What every parser keeps between records: which session it is in, and which turn.

use serde::{Deserialize, Serialize};

use crate::limit::Marks;
use crate::read::Sink;
use crate::text::masked;
use crate::{Body, Event, Failure, Key, Outcome, Prose, Session, Time, Tokens, ToolCall, ToolResult};
use crate::{TurnEnd, Usage, one_line, tools};

const TITLE_LENGTH: usize = 200;
const REASON_LENGTH: usize = 500;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Thread {
    id: String,
    engine: Key,
    scope: Key,
    info: Session,
    /// `info` has changed since it was last pushed.
    changed: bool,
    /// Something has happened, so the session exists for the user.
    announced: bool,
    started: Option<Time>,
    /// The time of the latest record.
    now: Time,
    /// The time of the latest event.
    active: Time,
    turn: Option<Key>,
    open: bool,
    /// The calls from [`Thread::begin_call`] that have no result yet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    running: Vec<Key>,
}

impl Thread {
    pub fn new(engine: &str, id: &str) -> Thread {
        let engine = Key::of(engine);
        Thread { id: id.to_owned(), engine, scope: engine.child(id), changed: true, ..Thread::default() }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn info(&self) -> &Session {
        &self.info
    }

    pub fn started(&self) -> Option<Time> {
        self.started
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn turn(&self) -> Option<Key> {
        self.turn
    }

    pub fn is_open(&self) -> bool {
        self.open
    }

    /// The key of the thing that the vendor calls `id` in this session.
    pub fn key(&self, id: &str) -> Key {
        self.scope.child(id)
    }

    /// The key of a request whose id is unique across sessions, so that copies of it count once.
    pub fn request_key(&self, id: &str) -> Key {
        self.engine.child("request").child(id)
    }

    /// Dates the events that follow. The first time given is the session's start.
    pub fn advance(&mut self, at: Time) {
        self.started.get_or_insert(at);
        self.now = at;
    }

    /// Sets one field of the session's description, if there is a value.
    pub fn set(&mut self, field: fn(&mut Session) -> &mut Option<String>, value: Option<&str>) {
        let field = field(&mut self.info);
        if value.is_some_and(|value| !value.is_empty()) && field.as_deref() != value {
            *field = value.map(str::to_owned);
            self.changed = true;
        }
    }

    pub fn set_auto_review(&mut self, auto_review: bool) {
        self.changed |= self.info.auto_review.replace(auto_review) != Some(auto_review);
    }

    pub fn set_title(&mut self, out: &mut Sink, title: &str) {
        self.set(|info| &mut info.title, Some(&title_line(title)));
        if self.announced {
            self.announce(out);
        }
    }

    /// Pushes the session's description, if it has changed.
    pub fn announce(&mut self, out: &mut Sink) {
        if std::mem::take(&mut self.changed) {
            self.announced = true;
            let body = Body::Session(Box::new(self.info.clone()));
            out.push(
                &self.id,
                Event { at: self.started.unwrap_or(self.now), key: self.scope, turn: None, body },
            );
        }
    }

    /// Opens a turn. One that is still open was abandoned.
    pub fn prompt(&mut self, out: &mut Sink, key: Key, text: &str) {
        self.abandon(out, Outcome::Interrupted);
        self.enter(Some(key));
        self.steer(out, key, text);
    }

    /// A prompt that joins the running turn.
    pub fn steer(&mut self, out: &mut Sink, key: Key, text: &str) {
        if self.turn.is_none() {
            self.turn = Some(key);
        }
        self.act(out, key, Body::Prompt(prose(text)));
    }

    /// Makes `turn` the one that events belong to.
    pub fn enter(&mut self, turn: Option<Key>) {
        self.turn = turn;
        self.open = turn.is_some();
    }

    pub fn message(&mut self, out: &mut Sink, key: Key, text: &str) {
        if !text.trim().is_empty() {
            self.act(out, key, Body::Message(prose(text)));
        }
    }

    pub fn reasoning(&mut self, out: &mut Sink, key: Key, text: &str) {
        if !text.trim().is_empty() {
            self.act(out, key, Body::Reasoning(prose(text)));
        }
    }

    /// Returns the event, for a parser that may revise it.
    pub fn call(&mut self, out: &mut Sink, key: Key, call: ToolCall) -> Event {
        self.act(out, key, Body::ToolCall(call.clone()));
        Event { at: self.now, key, turn: self.turn, body: Body::ToolCall(call) }
    }

    /// A call, for a vendor that writes no result for one that is cut short.
    pub fn begin_call(&mut self, out: &mut Sink, id: &str, call: ToolCall) {
        let key = self.call(out, self.key(id), call).key;
        self.running.push(key);
    }

    /// Its result. `failure` is its output, if it failed. That of any other call is passed over.
    pub fn end_call(&mut self, out: &mut Sink, id: &str, failure: Option<&str>) {
        let key = self.key(id);
        if self.running.extract_if(.., |call| *call == key).count() > 0 {
            self.result(out, tools::result(key, failure));
        }
    }

    pub fn result(&mut self, out: &mut Sink, result: ToolResult) {
        self.result_in(out, self.turn, result);
    }

    /// The result of a call that was made in `turn`, which may since have ended.
    pub fn result_in(&mut self, out: &mut Sink, turn: Option<Key>, result: ToolResult) {
        let key = result.call.child("result");
        self.push(out, Event { at: self.now, key, turn, body: Body::ToolResult(result) });
    }

    /// A request of the session's current model. One that used nothing is left out.
    pub fn usage(&mut self, out: &mut Sink, key: Key, mut usage: Usage) {
        if usage.tokens() != Tokens::default() {
            usage.model = usage.model.or_else(|| self.info.model.clone());
            self.note(out, key, Body::Usage(usage));
        }
    }

    pub fn error(&mut self, out: &mut Sink, key: Key, reason: &str, marks: Marks) -> Event {
        let Marks { limit, resets_at } = marks.with_wording(reason, self.now);
        let reason = one_line(reason, REASON_LENGTH);
        let body = Body::Error(Failure { reason, limit, retrying: false, resets_at });
        let event = Event { at: self.now, key: key.child("error"), turn: self.open_turn(), body };
        self.push(out, event.clone());
        event
    }

    /// An event that belongs to the open turn if there is one, and does not reopen a closed one.
    pub fn note(&mut self, out: &mut Sink, key: Key, body: Body) {
        self.push(out, Event { at: self.now, key, turn: self.open_turn(), body });
    }

    /// Ends the open turn, if there is one.
    pub fn end(&mut self, out: &mut Sink, outcome: Outcome) {
        self.end_at(out, self.now, outcome);
    }

    /// Ends a turn whose end the vendor never wrote, at the last that was heard of it.
    pub fn abandon(&mut self, out: &mut Sink, outcome: Outcome) {
        self.end_at(out, self.active, outcome);
    }

    /// Takes up the latest turn again.
    pub fn reopen(&mut self) {
        self.open = self.turn.is_some();
    }

    pub fn push(&mut self, out: &mut Sink, event: Event) {
        self.announce(out);
        self.active = self.active.max(event.at);
        out.push(&self.id, event);
    }

    fn end_at(&mut self, out: &mut Sink, at: Time, outcome: Outcome) {
        if let Some(turn) = self.open_turn() {
            self.open = false;
            for call in std::mem::take(&mut self.running) {
                let (key, result) = (call.child("result"), tools::result(call, Some("Cut short")));
                self.push(out, Event { at, key, turn: Some(turn), body: Body::ToolResult(result) });
            }
            self.push(out, turn_end(turn, at, outcome));
        }
    }

    /// The user or the agent did something, so the turn is open whatever came before.
    fn act(&mut self, out: &mut Sink, key: Key, body: Body) {
        self.reopen();
        self.note(out, key, body);
    }

    fn open_turn(&self) -> Option<Key> {
        self.turn.filter(|_| self.open)
    }
}

pub(crate) fn turn_end(turn: Key, at: Time, outcome: Outcome) -> Event {
    Event { at, key: turn.child("end"), turn: Some(turn), body: Body::TurnEnd(TurnEnd { outcome }) }
}

pub(crate) fn prose(text: &str) -> Prose {
    Prose { text: masked(text).into_owned() }
}

pub(crate) fn title_line(title: &str) -> String {
    one_line(title, TITLE_LENGTH)
}
