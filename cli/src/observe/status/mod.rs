//! The state reducer: a pure fold of everything heard and seen of one agent.
//!
//! Hooks, transcripts and screens tell of the same moments with different delays. Each input carries its own
//! time, and one older than the latest news of the turn can correct the outcome but not reopen or close it.

use std::collections::BTreeSet;
use std::time::Duration;

use paddock_engines::{Key, Outcome, Sighting, Signal, State, Time, WaitingFor};
use serde::{Deserialize, Serialize};

use super::Limit;

/// How long after its hook a dialog can take to appear.
const DIALOG_DELAY: Duration = Duration::from_millis(1500);
/// How long a screen can go on showing what is over.
const SCREEN_LAG: Duration = Duration::from_millis(400);
/// How long a spinner can outlast its turn's last record. Some vendors take a second on a busy machine.
const SPINNER_LAG: Duration = Duration::from_millis(2000);
/// An agent that looks idle in an open turn is believed on a second look, at least this much later.
/// By then a turn that ended well has its record on disk, and one that is beginning shows it.
const SECOND_LOOK: Duration = Duration::from_millis(300);
/// The same for a screen that has shown no work in this turn. An engine can record a prompt, and then
/// take seconds to load what it needs.
const SLOW_START: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Hook(Signal),
    Prompted {
        turn: Key,
    },
    /// The agent did something in a turn.
    Acted {
        turn: Key,
    },
    Called {
        call: Key,
        doing: String,
        asks_user: bool,
    },
    Returned {
        call: Key,
    },
    Ended {
        turn: Key,
        outcome: Outcome,
    },
    Limited {
        resets_at: Option<Time>,
    },
    /// A compaction that the user asked for is done.
    Compacted,
    Subagent {
        session: String,
        working: bool,
    },
    Seen {
        sighting: Sighting,
        by: Witness,
    },
    /// No tool or sub-agent is running, whatever the transcript has left open.
    NothingRuns,
    /// Its screen shows nothing that is known.
    Unrecognised,
    Exited,
}

/// Where a sighting comes from, which decides how far it is believed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Witness {
    /// The vendor's own report.
    Report,
    Hook,
    /// A screen that always shows when the agent works.
    SureScreen,
    Screen,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    ready: bool,
    exited: bool,
    /// The latest turn in the transcript.
    turn: Option<Key>,
    pub open: bool,
    /// The time of the latest news that opened or closed a turn.
    pub turn_at: Time,
    /// The time of the latest news that opened one.
    pub opened_at: Time,
    /// The turn has been prompted, and nothing has come of that yet.
    is_dormant: bool,
    /// Who says that the agent is occupied, with a turn or without.
    busy: Option<Witness>,
    subagents: BTreeSet<String>,
    asks: Vec<Ask>,
    answered_at: Time,
    /// Since when it has looked idle, while other news says that it is not.
    doubt: Option<Time>,
    pub outcome: Option<Outcome>,
    /// A turn has ended, and the agent has not come to rest since.
    winding_down: bool,
    pub unseen: bool,
    /// What a request of the latest turn ran into.
    pub limit: Option<Limit>,
    doing: Option<(Key, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Ask {
    id: Option<String>,
    needs: WaitingFor,
    at: Time,
    /// Its dialog has been seen, so the dialog's absence ends it.
    shown: bool,
}

impl Status {
    /// The status of an agent that has moved to another session.
    pub fn carried_over(&self) -> Status {
        Status { ready: self.ready, busy: self.busy.filter(|by| *by != Witness::Hook), ..Status::default() }
    }

    pub fn state(&self) -> State {
        if self.exited {
            State::Exited
        } else if !self.asks.is_empty() {
            State::Waiting
        } else if self.open || self.busy.is_some() || !self.subagents.is_empty() {
            State::Working
        } else if self.ready {
            State::Idle
        } else {
            State::Starting
        }
    }

    pub fn waiting_for(&self) -> Option<WaitingFor> {
        self.asks.first().map(|ask| ask.needs)
    }

    pub fn doing(&self) -> Option<&str> {
        self.doing
            .as_ref()
            .map(|(_, doing)| &**doing)
            .filter(|_| matches!(self.state(), State::Working | State::Waiting))
    }

    pub fn has_had_turn(&self) -> bool {
        self.turn.is_some()
    }

    /// Whether a look in a moment could change the state, though nothing else happens.
    pub fn is_unsure(&self) -> bool {
        self.doubt.is_some() || self.asks.iter().any(|ask| !ask.shown)
    }

    pub fn apply(mut self, at: Time, input: Input) -> Status {
        match input {
            _ if self.exited => {}
            Input::Hook(signal) => self.hear(at, signal),
            Input::Prompted { turn } => {
                (self.turn, self.is_dormant) = (Some(turn), self.busy.is_none());
                self.open(at);
            }
            Input::Acted { turn } if !self.open => {
                self.turn = Some(turn);
                self.open(at);
            }
            Input::Acted { .. } => (self.doubt, self.is_dormant) = (None, false),
            Input::Called { call, doing, asks_user } if self.open || !self.subagents.is_empty() => {
                self.doing = Some((call, doing));
                if asks_user && at >= self.answered_at {
                    self.ask(at, Some(call.to_string()), WaitingFor::Question);
                }
            }
            Input::Called { .. } => {}
            Input::Returned { call } => {
                self.doing.take_if(|(doing, _)| *doing == call);
                self.answer(at, &call.to_string());
            }
            Input::Ended { turn, outcome } if self.turn == Some(turn) => {
                self.close(at, Some(outcome));
                if !self.open {
                    self.outcome = Some(outcome);
                }
            }
            Input::Ended { .. } => {}
            Input::Limited { resets_at } => self.limit = Some(Limit { at, resets_at }),
            Input::Compacted => drop(self.busy.take_if(|by| *by != Witness::Report)),
            Input::Subagent { session, working: true } => drop(self.subagents.insert(session)),
            Input::Subagent { session, working: false } => drop(self.subagents.remove(&session)),
            Input::Seen { sighting, by } => self.see(at, sighting, by),
            Input::NothingRuns => (self.doing, self.subagents) = (None, BTreeSet::new()),
            // Between a start-up dialog and the prompt box, some vendors take seconds to load.
            Input::Unrecognised => self.asks.retain(|ask| ask.needs != WaitingFor::Setup),
            Input::Exited => {
                // A turn left open has no outcome: a shared server may yet finish it.
                self.open = false;
                (self.exited, self.asks, self.doubt) = (true, Vec::new(), None);
            }
        }
        if matches!(self.state(), State::Idle | State::Exited) && std::mem::take(&mut self.winding_down) {
            self.unseen = matches!(self.outcome, Some(Outcome::Completed | Outcome::Failed));
        }
        self
    }

    fn hear(&mut self, at: Time, signal: Signal) {
        match signal {
            Signal::Ready => self.become_ready(),
            Signal::TurnStarted => self.open(at),
            Signal::TurnEnded { outcome } => self.close(at, Some(outcome)),
            Signal::Busy => {
                self.become_ready();
                self.busy = Some(Witness::Hook);
            }
            Signal::Settled { outcome } => {
                self.busy = None;
                self.close(at, outcome);
            }
            Signal::Asked { id, needs } => self.ask(at, id, needs),
            Signal::Answered { id } => self.answer(at, &id),
            Signal::Closed | Signal::Quit => {}
        }
    }

    fn see(&mut self, at: Time, sighting: Sighting, by: Witness) {
        let sighting = match sighting {
            Sighting::Dialog if self.open => Sighting::Waiting(WaitingFor::Question),
            other => other,
        };
        self.is_dormant &= sighting == Sighting::Idle;
        if let Sighting::Waiting(needs) = sighting {
            // Vendors use the look of their start-up dialogs for menus too.
            let is_menu = needs == WaitingFor::Setup && self.has_had_turn();
            if !is_menu && at.since(self.answered_at) > SCREEN_LAG {
                self.ask(at, None, needs);
            }
            self.asks.iter_mut().for_each(|ask| ask.shown = true);
            self.doubt = None;
            return;
        }
        self.ready = true;
        self.asks.retain(|ask| !ask.shown && at.since(ask.at) < DIALOG_DELAY);
        if sighting == Sighting::Working {
            self.doubt = None;
            let is_news = self.busy.is_none() && !self.open && at.since(self.turn_at) > SPINNER_LAG;
            if by == Witness::Report || is_news {
                self.busy = Some(by);
            }
        } else {
            self.see_idle(at, by);
        }
    }

    fn see_idle(&mut self, at: Time, by: Witness) {
        // A tool that is cut short leaves a record, so a screen never overrules one that is running.
        let is_vouched_for = self.busy == Some(Witness::Hook) || self.doing.is_some();
        let can_close = by == Witness::Report || (by == Witness::SureScreen && !is_vouched_for);
        let is_disputed = match self.open {
            true if !can_close => return,
            true => true,
            // A quick turn, or the reply to a sub-agent's report, can be over before its records are on disk.
            false if by == Witness::Report => {
                !self.subagents.is_empty() || (self.busy.is_some() && at.since(self.turn_at) > SECOND_LOOK)
            }
            false => self.busy == Some(Witness::Hook),
        };
        let patience =
            if self.is_dormant && self.open && by != Witness::Report { SLOW_START } else { SECOND_LOOK };
        if is_disputed && at.since(*self.doubt.get_or_insert(at)) < patience {
            return;
        }
        (self.busy, self.doubt) = (None, None);
        if self.open {
            // Dated at the first look: whatever was written since is newer.
            self.close(at.minus(SECOND_LOOK).max(self.turn_at), None);
        }
        if by == Witness::Report {
            self.subagents.clear();
        }
    }

    fn become_ready(&mut self) {
        self.ready = true;
        self.asks.retain(|ask| ask.needs != WaitingFor::Setup);
    }

    fn open(&mut self, at: Time) {
        self.become_ready();
        self.opened_at = self.opened_at.max(at);
        if at >= self.turn_at {
            (self.open, self.turn_at, self.doubt) = (true, at, None);
            (self.outcome, self.unseen, self.limit) = (None, false, None);
            self.busy.take_if(|by| matches!(by, Witness::Screen | Witness::SureScreen));
        }
    }

    /// A turn that ends with no word of how was interrupted.
    fn close(&mut self, at: Time, outcome: Option<Outcome>) {
        self.become_ready();
        if at < self.turn_at {
            return;
        }
        if std::mem::take(&mut self.open) {
            (self.outcome, self.winding_down) = (outcome.or(Some(Outcome::Interrupted)), true);
        }
        (self.turn_at, self.doubt) = (at, None);
        self.busy.take_if(|by| matches!(by, Witness::Screen | Witness::SureScreen));
        // A sub-agent's dialog outlives the parent's turn.
        if self.subagents.is_empty() {
            if !self.asks.is_empty() {
                self.answered_at = at;
            }
            (self.asks, self.doing) = (Vec::new(), None);
        }
    }

    /// A request with no id only stands in until one with an id comes.
    fn ask(&mut self, at: Time, id: Option<String>, needs: WaitingFor) {
        if (id.is_none() && !self.asks.is_empty()) || (at < self.turn_at && !self.open) {
            return;
        }
        let shown = self.asks.iter().any(|ask| ask.id.is_none() && ask.shown);
        self.asks.retain(|ask| ask.id.is_some() && ask.id != id);
        self.asks.push(Ask { id, needs, at, shown });
    }

    fn answer(&mut self, at: Time, id: &str) {
        let Some(index) = self.asks.iter().position(|ask| ask.id.as_deref() == Some(id)) else { return };
        // A hook and the transcript each report one question, under ids of their own.
        if self.asks.remove(index).needs == WaitingFor::Question {
            self.asks.retain(|ask| ask.needs != WaitingFor::Question);
        }
        self.answered_at = at;
    }
}

#[cfg(test)]
mod tests;
