//! One file a command: arguments in, a table or JSON out.

mod daemon;
mod engines;
mod events;
mod filter;
pub mod hook;
mod hooks;
mod ls;
mod relay;
mod sessions;
mod setup;
mod show;
mod usage;
mod worktree;

use anyhow::{Context as _, Result};
use clap::{Parser, Subcommand};
use paddock_engines::Env;

use crate::folders::Folders;
use crate::homes::{self, Place};
use crate::observe::daemon::Client;
use crate::observe::{AgentView, FULL_PASS_LOCK, Scope, catch_up};
use crate::store::{History, KnownHome, StateStore, StoredSession};
use crate::ui::{self, Ui};

/// Follows the coding agents that you already run.
#[derive(Parser)]
#[command(name = "paddock", version, after_help = "With no command, lists the running agents.")]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Ls(ls::Args),
    Events(events::Args),
    Sessions(sessions::Args),
    Show(show::Args),
    Usage(usage::Args),
    Worktree(worktree::Args),
    Relay(relay::Args),
    Setup(setup::Args),
    Hooks(hooks::Args),
    /// List the engines, with their homes and what each can do
    Engines,
    Daemon(daemon::Args),
}

impl Cli {
    pub fn run(self) -> Result<()> {
        let env = Env::current();
        let mut context = Context { folders: Folders::find(&env)?, env, ui: Ui::new(self.json) };
        let done = match self.command.unwrap_or(Command::Ls(ls::Args::default())) {
            Command::Ls(args) => ls::run(&mut context, args),
            Command::Events(args) => events::run(&mut context, args),
            Command::Sessions(args) => sessions::run(&mut context, args),
            Command::Show(args) => show::run(&mut context, args),
            Command::Usage(args) => usage::run(&mut context, args),
            Command::Worktree(args) => worktree::run(&mut context, args),
            Command::Relay(args) => relay::run(&mut context, args),
            Command::Setup(args) => setup::run(&mut context, args),
            Command::Hooks(args) => hooks::run(&mut context, args),
            Command::Engines => engines::run(&mut context),
            Command::Daemon(args) => daemon::run(&mut context, args),
        };
        let flushed = context.ui.flush();
        done.and(flushed)
    }
}

/// What every command has.
struct Context {
    folders: Folders,
    env: Env,
    ui: Ui,
}

impl Context {
    /// Every known home. The caller's own become known by this, to the daemon too.
    fn homes(&self) -> Result<Vec<KnownHome>> {
        homes::discover(&self.folders, &self.env, &StateStore::open(&self.folders)?)
    }

    /// The store, once it holds all that the vendors have written.
    fn history(&self) -> Result<History> {
        let (places, history) = (Place::all(&self.homes()?), History::open(&self.folders)?);
        ui::with_progress("Reading history", |progress| {
            let _one_at_a_time = self.folders.lock(FULL_PASS_LOCK)?;
            catch_up(&history, &places, Scope::All, progress)
        })?;
        history.add_hook_usage(&StateStore::open(&self.folders)?.hook_cursor()?.read(&self.folders.state))?;
        for file in history.unreadable()? {
            ui::hint(&format!("Left out {}: {}", file.path, file.reason));
        }
        Ok(history)
    }

    /// The agents as they are now. Starts the daemon if it is missing.
    fn agents(&self, all: bool) -> Result<Vec<AgentView>> {
        self.homes()?;
        Ok(Client::start(&self.folders)?.agents(all)?.into_iter().map(|known| known.view).collect())
    }

    /// The session named by its id or the start of it, or by its agent's name, id or pane.
    fn session(&self, history: &History, name: &str) -> Result<StoredSession> {
        let is_named =
            |agent: &AgentView| agent.name == name || agent.id == name || agent.pane.as_deref() == Some(name);
        let latest = |agents: Vec<AgentView>| {
            agents
                .into_iter()
                .filter(is_named)
                .max_by_key(|agent| (agent.state != paddock_engines::State::Exited, agent.since))
        };
        let mut agent =
            Client::connect(&self.folders)?.map(|_| self.agents(true)).transpose()?.and_then(latest);
        if agent.is_none() {
            if let Some(session) = history.find_session(name)? {
                return Ok(session);
            }
            agent = latest(self.agents(true)?);
        }
        let agent = agent.with_context(|| {
            format!("no session or agent is called \"{name}\": see `paddock sessions` and `paddock ls`")
        })?;
        let session = agent.session.map(|id| history.session(&agent.engine, &id)).transpose()?.flatten();
        session.with_context(|| format!("{} has no conversation yet", agent.name))
    }
}
