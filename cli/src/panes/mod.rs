//! Running agents in tmux panes, and steering them there.
//!
//! All of it runs in the caller's process, with the caller's environment. The daemon is only told and asked.

mod answer;
mod consult;
pub mod handover;
mod keyboard;
mod launch;
pub mod limits;
mod new;
mod prepare;
pub mod prompt;
mod relaunch;
pub mod relays;
mod revival;
mod send;
mod stop;
mod wait;
pub mod worktrees;

use std::collections::HashMap;
use std::fs::File;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, bail};
pub use new::{Choices, Wish};
use paddock_engines::{Api, Env};
pub use relaunch::{Destination, Moment};
pub use revival::Changes;
use secrecy::SecretString;
pub use send::Manner;

use crate::config::Config;
pub use crate::deadline::Deadline;
use crate::folders::{Folders, create_private_folder, open_private};
use crate::observe::daemon::Client;
use crate::observe::{Agent, Amendment, Known};
use crate::tmux;

/// Fewer characters could be the start of a name that was mistyped.
const SHORTEST_PREFIX: usize = 4;

/// One caller's means to act on agents. Threads can share it.
pub struct Control {
    folders: Folders,
    env: Env,
    config: Config,
    /// The relays' keys, each with the APIs that it has been checked on. A key command may ask for a password.
    keys: Mutex<HashMap<String, (SecretString, Vec<Api>)>>,
}

impl Control {
    pub fn new(folders: &Folders, env: &Env) -> Result<Control> {
        let config = Config::load(&folders.config_file)?;
        Ok(Control { folders: folders.clone(), env: env.clone(), config, keys: Mutex::default() })
    }

    /// Every agent, with those that have exited and are still remembered.
    pub fn agents(&self) -> Result<Vec<Known>> {
        self.daemon()?.agents(true)
    }

    pub fn with_id(&self, id: &str) -> Result<Known> {
        self.daemon()?.agent(id)
    }

    pub fn find(&self, name: &str) -> Result<Known> {
        self.pick(&self.agents()?, name)?.with_context(|| no_agent(name))
    }

    /// The agent with this name or pane, or whose own id or session's id starts with it. A live one comes first.
    pub fn pick(&self, agents: &[Known], name: &str) -> Result<Option<Known>> {
        let socket = tmux::socket_of(&self.env);
        let pane = |agent: &Agent| agent.pane.clone().filter(|pane| pane.id == name && agent.is_live());
        let starts = |id: &String| name.len() >= SHORTEST_PREFIX && id.starts_with(name);
        let tests: [&dyn Fn(&Agent) -> bool; 4] = [
            &|agent| agent.name == name,
            &|agent| pane(agent).is_some_and(|pane| Some(pane.socket) == socket),
            &|agent| pane(agent).is_some(),
            &|agent| starts(&agent.id) || agent.session.as_ref().is_some_and(starts),
        ];
        for test in tests {
            let (live, exited): (Vec<&Known>, _) =
                agents.iter().filter(|known| test(&known.agent)).partition(|known| known.agent.is_live());
            let latest = exited.iter().max_by_key(|known| known.agent.since);
            let is_one = exited.iter().all(|known| known.agent.name == exited[0].agent.name);
            match (&live[..], latest) {
                ([], None) => {}
                ([only], _) => return Ok(Some((*only).clone())),
                ([], Some(latest)) if is_one => return Ok(Some((*latest).clone())),
                _ => {
                    let names: Vec<&str> =
                        live.iter().chain(&exited).map(|known| &*known.agent.name).collect();
                    bail!("\"{name}\" fits several agents: choose from {}", names.join(", "))
                }
            }
        }
        Ok(None)
    }

    /// Whether this command was run in the agent's own pane.
    pub fn is_caller(&self, agent: &Agent) -> bool {
        agent.pane.as_ref().filter(|_| agent.is_live()).is_some_and(|pane| {
            self.env.text("TMUX_PANE") == Some(&pane.id)
                && tmux::socket_of(&self.env).as_ref() == Some(&pane.socket)
        })
    }

    pub fn rename(&self, agent: &Agent, name: &str) -> Result<Known> {
        self.amend(agent, Amendment::Rename(name.to_owned()))?;
        if let Some(pane) = agent.pane.as_ref().filter(|_| agent.is_live()) {
            pane.rename_window(&agent.name, name)?;
        }
        self.refresh(agent)
    }

    /// Shows the agent's pane in its tmux session, and in the caller's client if that is on the same server.
    /// Returns the pane if it takes a new client to see it.
    pub fn go_to<'a>(&self, agent: &'a Agent) -> Result<Option<&'a tmux::Pane>> {
        let pane = keyboard::pane_of(agent)?;
        pane.select()?;
        self.amend(agent, Amendment::See)?;
        let is_inside = tmux::socket_of(&self.env).as_ref() == Some(&pane.socket);
        if is_inside {
            pane.switch_to();
        }
        Ok((!is_inside).then_some(pane))
    }

    /// The agent after a fresh look at it.
    pub fn refresh(&self, agent: &Agent) -> Result<Known> {
        self.with_id(&agent.id).with_context(|| format!("cannot follow {}", agent.name))
    }

    /// The agent once there is news of it, or after `patience`.
    fn next_news(&self, known: &Known, patience: Duration) -> Result<Known> {
        self.daemon()?.await_news(&[known], patience)?;
        self.refresh(&known.agent)
    }

    fn amend(&self, agent: &Agent, amendment: Amendment) -> Result<()> {
        self.daemon()?.amend(&agent.id, amendment)
    }

    fn daemon(&self) -> Result<Client> {
        Client::start(&self.folders)
    }

    /// One of the agent's locks, unless another command holds it until `deadline`.
    fn lock(&self, agent: &Agent, purpose: &str, deadline: Deadline) -> Result<Option<File>> {
        let folder = self.folders.locks_of(&agent.id);
        create_private_folder(&folder)?;
        let file = open_private(&folder.join(purpose))?;
        let taken = deadline.poll(|| Ok(file.try_lock().ok()))?;
        Ok(taken.map(|()| file))
    }
}

pub fn no_agent(name: &str) -> String {
    format!("no agent is called \"{name}\": see `paddock ls`")
}
