//! What commands tell the daemon of the agents that they start and steer.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use paddock_engines::{Key, State, Time};
use serde::{Deserialize, Serialize};

use super::agent::{Agent, Evidence};
use super::launch::Launch;
use super::process::ProcessId;
use super::roster::Roster;
use super::status::Input;
use crate::store::{History, Prompted};
use crate::tmux::Pane;

/// A pane whose first process is about to become an agent, or to start one.
#[derive(Serialize, Deserialize)]
pub struct Admission {
    /// The agent that it replaces, whose id and name it keeps.
    pub replaces: Option<String>,
    pub name: String,
    /// The user chose the name, so it gets no number.
    pub is_named: bool,
    pub engine: String,
    pub cwd: String,
    pub home: (PathBuf, PathBuf),
    pub pane: Pane,
    pub process: ProcessId,
    pub session: Option<String>,
    /// The session that it resumes or forks.
    pub continues: Option<String>,
    pub launch: Launch,
    pub prompt: Option<Prompted>,
    /// The command that is starting it.
    pub by: ProcessId,
}

#[derive(Serialize, Deserialize)]
pub enum Amendment {
    Rename(String),
    /// While this command lives, the exit of the agent's process is not the agent's.
    Hold(ProcessId),
    Release,
    /// It is being given this prompt.
    Tell(Prompted),
    /// It is not to be restored.
    End,
    /// A new agent did not start, and leaves no trace.
    Abandon,
    /// It did not start again, and is left to be restored as it was.
    Lose(Box<Agent>),
    /// The user has looked at it.
    See,
}

impl Roster {
    /// Returns the agent's id.
    pub fn admit(&mut self, admission: Admission, history: &History) -> Result<String> {
        let now = Time::now();
        let Admission { replaces, name, is_named, cwd, process, session, .. } = admission;
        let engine = paddock_engines::engine(&admission.engine).context("the daemon has no such engine")?;
        let id = Key::of(process.pid.to_le_bytes()).child(now.0.to_le_bytes());
        let mut agent = Agent::new(id, engine, now, cwd);
        (agent.process, agent.pane, agent.home) = (Some(process), Some(admission.pane), admission.home);
        (agent.launch, agent.told) = (admission.launch.fit_to_store(), admission.prompt);
        (agent.held_by, agent.is_unexamined) = (Some(admission.by), true);
        agent.named.clone_from(&session);

        if is_named {
            self.free_name(&name, replaces.as_deref())?;
        }
        let old = self.agents.iter().position(|old| Some(&old.id) == replaces.as_ref());
        if let Some(index) = old {
            agent.succeed(self.agents.remove(index), session.as_deref(), now);
        }
        agent.name = match is_named || (old.is_some() && self.live().all(|other| other.name != name)) {
            true => name,
            false => self.numbered(&name, now),
        };
        agent.left.extend(admission.continues.filter(|_| session.is_none()).map(|parent| (parent, now)));
        if let Some(session) = session {
            agent.tie(&session, Evidence::Deduced, now, history, &mut self.announcements)?;
        }
        agent.fold(history, now, &mut self.announcements)?;
        let id = agent.id.clone();
        self.agents.push(agent);
        Ok(id)
    }

    pub fn amend(&mut self, id: &str, amendment: Amendment, history: &History) -> Result<()> {
        if let Amendment::Rename(name) = &amendment {
            self.free_name(name, Some(id))?;
        }
        let index = self.agents.iter().position(|agent| agent.id == id).context("the agent is gone")?;
        let (agent, now) = (&mut self.agents[index], Time::now());
        let is_abandoned = matches!(amendment, Amendment::Abandon);
        match amendment {
            Amendment::Rename(name) => agent.name = name,
            Amendment::Hold(by) => {
                ensure!(!agent.is_held(), "another command is starting {}", agent.name);
                agent.held_by = Some(by);
            }
            Amendment::Release => agent.held_by = None,
            Amendment::Tell(prompt) => agent.told = Some(prompt),
            Amendment::End => (agent.has_quit, agent.is_lost) = (true, false),
            Amendment::Abandon => agent.pending.push((now, Input::Exited)),
            Amendment::Lose(old) => {
                agent.pending.push((now, Input::Exited));
                agent.is_lost = old.is_live() || old.is_lost;
                (agent.engine, agent.home, agent.cwd) = (old.engine, old.home, old.cwd);
                (agent.launch, agent.session, agent.pane) = (old.launch, old.session, old.pane);
                (agent.worked_at, agent.held_by, agent.named) = (old.worked_at, None, old.named);
                (agent.started, agent.left) = (old.started, old.left);
            }
            Amendment::See => agent.status.unseen = false,
        }
        agent.fold(history, now, &mut self.announcements)?;
        if is_abandoned {
            self.agents.remove(index);
        }
        Ok(())
    }

    /// Takes `name` from any agent that has ended, for the one with the id `taker`.
    fn free_name(&mut self, name: &str, taker: Option<&str>) -> Result<()> {
        let has_it = |agent: &Agent| agent.name == name && Some(&*agent.id) != taker;
        ensure!(!self.live().any(has_it), "an agent is already called \"{name}\": choose another name");
        self.agents.retain(|agent| !has_it(agent) || agent.is_lost || agent.status.state() != State::Exited);
        Ok(())
    }
}
