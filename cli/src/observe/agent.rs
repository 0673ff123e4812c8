//! One running CLI: what is known of it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use paddock_engines::{
    Body, Engine, Event, Home, Key, Outcome, Signal, State, StateChange, Time, WaitingFor,
};
use serde::{Deserialize, Serialize};

use super::inputs;
use super::launch::Launch;
use super::process::{ProcessId, is_alive};
use super::status::{Input, Status};
use crate::store::{EventFilter, History, Prompted, StoredSession};
use crate::tmux::Pane;

/// A session is tied a moment after its turn begins. What is older than this by then is not news.
const TIE_DELAY: Duration = Duration::from_secs(5);
const SESSIONS_REMEMBERED: usize = 32;
const LISTED_AFTER_EXIT: Duration = Duration::from_secs(5 * 60);

/// A change of state, with its engine and session.
pub type Announcement = (String, Option<String>, Event);

/// How an agent's session is known, from the weakest evidence to the strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Evidence {
    #[default]
    Deduced,
    OpenFile,
    Hook,
    Report,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub id: String,
    pub name: String,
    pub engine: String,
    /// `None` for a session that is running in a process that cannot be told.
    pub process: Option<ProcessId>,
    /// The engine's own launcher. While that lives, another process can take the place of this one.
    pub launcher: Option<ProcessId>,
    pub started: Time,
    pub headless: bool,
    pub cwd: String,
    /// Its home's settings and data.
    pub home: (PathBuf, PathBuf),
    pub pane: Option<Pane>,
    /// The session that its arguments name.
    pub named: Option<String>,
    pub session: Option<String>,
    pub evidence: Evidence,
    /// Its earlier sessions, and when it left each.
    pub left: Vec<(String, Time)>,
    pub status: Status,
    /// When its state last changed.
    pub since: Time,
    pub launch: Launch,
    /// Paddock started it, and has yet to see the engine's process.
    pub is_unexamined: bool,
    /// The command that is starting it. While that lives, the exit of its process is not its own.
    pub held_by: Option<ProcessId>,
    /// The last prompt that Paddock gave it.
    pub told: Option<Prompted>,
    /// When it last began to work.
    pub worked_at: Time,
    /// The user has told it to quit.
    pub has_quit: bool,
    /// It exited without the user ending it.
    pub is_lost: bool,
    /// Counts the news of it.
    pub revision: u64,
    /// The events up to this `seq` are in `status`.
    cursor: u64,
    quiet_until: Time,
    /// Its last state event, and the session that it was in then.
    announced: Option<(StateChange, Option<String>)>,
    announcements: u64,
    /// Hook signals and sightings that are yet to be folded in.
    #[serde(skip)]
    pub pending: Vec<(Time, Input)>,
    /// Signs of rest that the vendor may yet revise.
    #[serde(skip)]
    pub held_ends: Vec<(Time, Input)>,
    /// A command wants its screen read now.
    #[serde(skip)]
    pub is_attended: bool,
    /// A row for its session stands in for it.
    #[serde(skip)]
    pub hidden: bool,
}

/// A usage limit that a request ran into.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub at: Time,
    pub resets_at: Option<Time>,
}

impl Agent {
    pub fn new(id: Key, engine: &dyn Engine, started: Time, cwd: String) -> Agent {
        Agent {
            id: id.to_string(),
            engine: engine.name().to_owned(),
            started,
            since: started,
            cwd,
            ..Agent::default()
        }
    }

    pub fn vendor(&self) -> &'static dyn Engine {
        paddock_engines::engine(&self.engine).expect("agents of unknown engines are not loaded")
    }

    pub fn vendor_home(&self) -> Home {
        Home { config: self.home.0.clone(), data: self.home.1.clone() }
    }

    pub fn is_live(&self) -> bool {
        self.status.state() != State::Exited
    }

    /// Whether plain `ls` lists it, and so whether its name is taken.
    pub fn is_listed(&self, now: Time) -> bool {
        self.is_live() || now.since(self.since) < LISTED_AFTER_EXIT
    }

    /// Whether it is in `session`, or was when it exited.
    pub fn is_in(&self, session: &StoredSession) -> bool {
        self.engine == session.engine && self.session.as_ref() == Some(&session.id)
    }

    pub fn stored_session(&self, history: &History) -> Result<Option<StoredSession>> {
        self.session.as_ref().map_or(Ok(None), |id| history.session(&self.engine, id))
    }

    /// Moves it to `session`, whose events since the agent started will then decide its state.
    pub fn tie(
        &mut self,
        session: &str,
        evidence: Evidence,
        at: Time,
        history: &History,
        out: &mut Vec<Announcement>,
    ) -> Result<()> {
        self.evidence = evidence;
        if self.session.as_deref() == Some(session) {
            return Ok(());
        }
        if self.session.is_some() {
            self.fold(history, at, out)?;
            self.left.extend(self.session.take().map(|old| (old, at)));
            self.left.drain(..self.left.len().saturating_sub(SESSIONS_REMEMBERED));
            self.status = self.status.carried_over();
        }
        (self.session, self.cursor, self.quiet_until) = (Some(session.to_owned()), 0, at.minus(TIE_DELAY));
        Ok(())
    }

    /// Applies what is pending and what its transcripts have added, in the order in which it happened.
    pub fn fold(&mut self, history: &History, now: Time, out: &mut Vec<Announcement>) -> Result<()> {
        let mut inputs = Vec::new();
        let has_news = self.cursor < history.last_seq()? || !self.pending.is_empty();
        if let Some(session) = has_news.then(|| self.stored_session(history)).transpose()?.flatten() {
            let filter =
                EventFilter { after: self.cursor, family: Some(&session), since: Some(self.started) };
            (inputs, self.cursor) = inputs::read(history, &filter, self.status.turn_at)?;
            self.revision += inputs.len() as u64;
            if session.summary.info.auto_review == Some(true) {
                let is_approval = |input: &Input| {
                    matches!(input, Input::Hook(Signal::Asked { needs: WaitingFor::Approval, .. }))
                };
                self.pending.retain(|(_, input)| !is_approval(input));
            }
        }
        inputs.append(&mut self.pending);
        inputs.splice(..0, self.held_ends.drain(..));
        inputs.sort_by_key(|(at, _)| *at);
        if self.vendor().revises_ends() {
            self.held_ends = inputs::hold_ends(&mut inputs, self.status.open, now);
        }

        let mut changed_at = None;
        for (at, input) in inputs {
            let before = self.status.state();
            self.status = std::mem::take(&mut self.status).apply(at, input);
            if self.status.state() != before {
                changed_at = Some(at);
                if self.status.state() == State::Working {
                    self.worked_at = at;
                }
            }
            if at >= self.quiet_until {
                self.announce(changed_at.take().unwrap_or(at), out);
            }
        }
        self.announce(changed_at.unwrap_or(now), out);
        Ok(())
    }

    fn announce(&mut self, at: Time, out: &mut Vec<Announcement>) {
        let (state, waiting_for, outcome) = (self.status.state(), self.status.waiting_for(), self.outcome());
        let change =
            StateChange { agent: self.id.clone(), name: self.name.clone(), state, waiting_for, outcome };
        let previous = self.announced.replace((change.clone(), self.session.clone()));
        if previous == self.announced {
            return;
        }
        if previous.is_none_or(|(before, _)| before.state != state) {
            self.since = at;
        }
        (self.announcements, self.revision) = (self.announcements + 1, self.revision + 1);
        let key = Key::of(&self.id).child(self.announcements.to_le_bytes());
        let body = Body::State(change);
        out.push((self.engine.clone(), self.session.clone(), Event { at, key, turn: None, body }));
    }

    /// While a sub-agent works on, the turn that started it is not the last word.
    pub fn outcome(&self) -> Option<Outcome> {
        self.status.outcome.filter(|_| matches!(self.status.state(), State::Idle | State::Exited))
    }

    /// The usage limit that ended its last turn.
    pub fn limit(&self) -> Option<Limit> {
        self.status.limit.filter(|_| self.outcome() == Some(Outcome::Failed))
    }

    /// Whether it has been given a prompt that it has yet to begin on.
    pub fn is_owed_a_turn(&self) -> bool {
        self.told.as_ref().is_some_and(|told| self.status.opened_at < told.at && self.worked_at < told.at)
    }

    pub fn has_worked(&self) -> bool {
        self.worked_at != Time::default()
    }

    /// Whether a command is starting it.
    pub fn is_held(&self) -> bool {
        self.held_by.is_some_and(is_alive)
    }

    /// Its session or, until a fork that it was started as is on disk, the session that was forked.
    pub fn conversation(&self, history: &History) -> Result<Option<StoredSession>> {
        match (self.stored_session(history)?, self.left.last()) {
            (None, Some((parent, left_at))) if *left_at == self.started => {
                history.session(&self.engine, parent)
            }
            (own, _) => Ok(own),
        }
    }

    /// Takes over from `old`, whose process is gone, in `session` if that is known.
    pub fn succeed(&mut self, old: Agent, session: Option<&str>, now: Time) {
        (self.id, self.left, self.revision) = (old.id, old.left, old.revision);
        (self.announced, self.announcements) = (old.announced, old.announcements);
        self.left.extend(old.session.map(|left| (left, now.minus(Duration::from_millis(1)))));
        self.left.retain(|(left, _)| Some(&**left) != session);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_as_it_was_first_stored_still_loads() {
        let stored = r#"{"id":"a1","name":"api","engine":"e","process":{"pid":7,"start":99},
            "started":"2027-01-03T03:00:00.000Z","headless":false,"cwd":"/p","home":["/c","/d"],
            "pane":{"socket":"/s","id":"%3","pid":6},"named":null,"session":"s2","evidence":"Hook",
            "left":[["s1","2027-01-03T03:01:00.000Z"]],
            "status":{"ready":true,"exited":false,"turn":"00000000000000ff","open":true,
              "turn_at":"2027-01-03T03:02:00.000Z","busy":"Report",
              "subagents":["c"],"asks":[{"id":"k","needs":"approval","at":"2027-01-03T03:02:01.000Z","shown":true}],
              "answered_at":"1970-01-01T00:00:00.000Z","doubt":null,"outcome":null,"winding_down":false,
              "unseen":false,"doing":["0000000000000001","shell: ls"]},
            "since":"2027-01-03T03:02:01.000Z","cursor":12,"quiet_until":"2027-01-03T03:00:55.000Z",
            "announced":[{"agent":"a1","name":"api","state":"waiting","waiting_for":"approval","outcome":null},"s2"],
            "announcements":4}"#;
        let agent: Agent = serde_json::from_str(stored).unwrap();
        assert_eq!((&*agent.name, agent.cursor, agent.announcements), ("api", 12, 4));
        assert_eq!(
            (agent.evidence, agent.left.len(), agent.pane.unwrap().id),
            (Evidence::Hook, 1, "%3".into())
        );
        assert_eq!(
            (agent.status.waiting_for(), agent.status.doing()),
            (Some(WaitingFor::Approval), Some("shell: ls"))
        );
    }
}
