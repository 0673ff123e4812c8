//! Turning the user's processes into agents, each in its pane.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use paddock_engines::{Env, Key, Role, Signal, Time, UNWATCHED};

use super::agent::Agent;
use super::launch::Launch;
use super::process::{Process, ProcessId, Scanner};
use super::roster::{Roster, is_suspect};
use super::status::Input;
use crate::store::KnownHome;
use crate::tmux;

#[derive(Default)]
pub struct Discovery {
    scanner: Scanner,
    /// Processes that run turns for other processes.
    pub servers: Vec<Process>,
    /// Processes that belong to another home directory, or that Paddock runs for itself.
    strangers: HashSet<ProcessId>,
    /// Agents whose tmux server has yet to answer, with its socket.
    unplaced: HashMap<String, String>,
    pub scanned_at: Time,
}

impl Discovery {
    /// Adds the agents that have started. Returns the home of each new agent or server, since it started.
    pub fn scan(&mut self, roster: &mut Roster, ours: &Env, homes: &[KnownHome]) -> Vec<KnownHome> {
        let now = Time::now();
        self.scanned_at = now;
        let processes = self.scanner.scan();
        self.strangers.retain(|id| processes.iter().any(|process| process.id == *id));
        self.servers.retain(|server| processes.iter().any(|process| process.id == server.id));
        let mut found = Vec::new();
        for process in processes {
            if let Some(agent) = roster.agents.iter_mut().find(|agent| runs_in(agent, &process)) {
                let is_new = agent.is_unexamined || agent.process != Some(process.id);
                let Some((cwd, env)) =
                    (is_new || is_suspect(agent)).then(|| process.surroundings()).flatten()
                else {
                    continue;
                };
                // An agent can move to its project after it starts, and its directory is how its session is found.
                agent.cwd = project(&process, &cwd, &env);
                if is_new {
                    found.push(examine(agent, &process, &env));
                }
                continue;
            }
            if self.strangers.contains(&process.id)
                || self.servers.iter().any(|server| server.id == process.id)
            {
                continue;
            }
            let Some((cwd, env)) = process.surroundings() else { continue };
            let (engine, home) = (process.engine, process.engine.home(&env));
            let is_known = |known: &KnownHome| known.engine.name() == engine.name() && known.home == home;
            if (env.user_home() != ours.user_home() && !homes.iter().any(is_known))
                || env.get(UNWATCHED).is_some()
            {
                self.strangers.insert(process.id);
                continue;
            }
            if process.role == Role::Server {
                found.push(KnownHome { engine, home, since: process.started });
                self.servers.push(process);
                continue;
            }

            let id = Key::of(process.id.pid.to_le_bytes()).child(process.started.0.to_le_bytes());
            let mut agent = Agent::new(id, engine, process.started, project(&process, &cwd, &env));
            agent.launch = Launch::of(&process).fit_to_store();
            found.push(examine(&mut agent, &process, &env));
            agent.headless = process.role == Role::Headless;
            agent.named = engine.program().resumed(&process.args).map(str::to_owned);
            match tmux::socket_of(&env).filter(|_| !agent.headless && !process.nested) {
                Some(socket) => drop(self.unplaced.insert(agent.id.clone(), socket)),
                None => assume_ready(&mut agent),
            }
            roster.add(agent, now);
        }
        self.find_panes(roster);
        found
    }

    /// `TMUX_PANE` is inherited far beyond its pane, so a pane is matched by its terminal's first process.
    fn find_panes(&mut self, roster: &mut Roster) {
        let mut listings = HashMap::new();
        self.unplaced.retain(|id, socket| {
            let Some(agent) = roster.agents.iter_mut().find(|agent| agent.id == *id && agent.is_live())
            else {
                return false;
            };
            let listing = listings.entry(socket.clone()).or_insert_with(|| tmux::list(socket));
            let leader = agent.process.and_then(ProcessId::session_leader);
            agent.pane =
                listing.iter().flatten().find(|pane| Some(pane.pid) == leader && !agent.headless).cloned();
            if agent.pane.is_none() {
                assume_ready(agent);
            }
            // A server that did not answer is asked again.
            listing.is_none() && Path::new(socket).exists()
        });
    }
}

/// Whether `process` is the agent's, or is the engine that the launcher in its pane has started.
fn runs_in(agent: &Agent, process: &Process) -> bool {
    let is_launched = |launcher: ProcessId| {
        agent.is_live()
            && agent.engine == process.engine.name()
            && (process.role, process.nested) == (Role::Interactive, false)
            && process.id.start >= launcher.start
            && process.id.session_leader() == Some(launcher.pid)
    };
    let is_relaunched = agent.is_live() && agent.launcher.is_some() && agent.launcher == process.launcher;
    is_relaunched || agent.process.is_some_and(|own| own == process.id || is_launched(own))
}

/// Takes what only the engine's own process shows.
fn examine(agent: &mut Agent, process: &Process, env: &Env) -> KnownHome {
    let (engine, home) = (process.engine, process.engine.home(env));
    (agent.process, agent.launcher, agent.is_unexamined) = (Some(process.id), process.launcher, false);
    agent.home = (home.config.clone(), home.data.clone());
    agent.launch.gateway = engine.gateway(&process.args, env);
    KnownHome { engine, home, since: process.started }
}

/// With no screen to read, nothing might ever say that it is ready.
fn assume_ready(agent: &mut Agent) {
    agent.pending.push((agent.started, Input::Hook(Signal::Ready)));
}

fn project(process: &Process, cwd: &Path, env: &Env) -> String {
    let named =
        process.engine.program().directory(&process.args).map(|folder| env.resolve(Path::new(folder)));
    named
        .and_then(|folder| folder.canonicalize().ok())
        .as_deref()
        .unwrap_or(cwd)
        .to_string_lossy()
        .into_owned()
}
