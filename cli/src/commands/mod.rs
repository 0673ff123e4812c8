//! One file a command: arguments in, a table or JSON out.

mod answer;
mod attach;
mod daemon;
mod engines;
mod events;
mod filter;
mod forget;
mod handoff;
pub mod hook;
mod hooks;
mod internal;
mod interrupt;
mod ls;
mod new;
mod recap;
mod relay;
mod rename;
mod restart;
mod restore;
mod resume;
mod route;
mod search;
mod send;
mod sessions;
mod setup;
mod several;
mod show;
mod stop;
mod usage;
mod values;
mod wait;
mod worktree;

use std::ffi::OsString;

use anyhow::{Context as _, Result};
use clap::{Parser, Subcommand};
use paddock_engines::{Choice, Env, Prices};

use crate::config::Config;
use crate::folders::Folders;
use crate::homes::{self, Place};
use crate::observe::daemon::Client;
use crate::observe::{FULL_PASS_LOCK, Known, Scope, catch_up};
use crate::panes::Control;
use crate::retention;
use crate::store::{History, KnownHome, StateStore, StoredSession};
use crate::ui::{self, Ui};

/// Follows, starts and steers coding agents.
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
    Recap(recap::Args),
    Usage(usage::Args),
    Search(search::Args),
    Forget(forget::Args),
    #[command(after_help = "Arguments after `--` go to the engine itself.")]
    New(new::Args),
    Resume(resume::Args),
    Restart(restart::Args),
    Restore(restore::Args),
    Handoff(handoff::Args),
    Attach(attach::Args),
    /// Go to the agent that has needed you longest
    Next,
    Rename(rename::Args),
    Stop(stop::Args),
    Worktree(worktree::Args),
    Send(send::Args),
    Wait(wait::Args),
    /// Say yes, for this once, to the approval on an agent's screen
    Approve(answer::Agent),
    /// Refuse the approval on an agent's screen, or dismiss its question
    Deny(answer::Agent),
    Answer(answer::Args),
    Interrupt(interrupt::Args),
    Route(route::Args),
    Retarget(restart::Retarget),
    Relay(relay::Args),
    Setup(setup::Args),
    Hooks(hooks::Args),
    /// List the engines, with their homes and what each can do
    Engines,
    Daemon(daemon::Args),
    #[command(flatten)]
    Internal(internal::Command),
}

impl Cli {
    /// Since a prompt may start with a dash, the parser would take `new`'s engine arguments for one.
    pub fn read() -> Cli {
        let mut args: Vec<OsString> = std::env::args_os().collect();
        let is_new = args.iter().skip(1).find(|arg| *arg != "--json").is_some_and(|command| command == "new");
        let rest = args.iter().position(|arg| is_new && arg == "--").map(|at| args.split_off(at));
        let mut cli = Cli::parse_from(args);
        if let Some(Command::New(new)) = &mut cli.command {
            new.engine_args =
                rest.iter().flatten().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
        }
        cli
    }

    pub fn run(self) -> Result<()> {
        let env = Env::current();
        let mut context = Context { folders: Folders::find(&env)?, env, ui: Ui::new(self.json) };
        let done = match self.command.unwrap_or(Command::Ls(ls::Args::default())) {
            Command::Ls(args) => ls::run(&mut context, args),
            Command::Events(args) => events::run(&mut context, args),
            Command::Sessions(args) => sessions::run(&mut context, args),
            Command::Show(args) => show::run(&mut context, args),
            Command::Usage(args) => usage::run(&mut context, args),
            Command::New(args) => new::run(&mut context, args),
            Command::Recap(args) => recap::run(&mut context, args),
            Command::Search(args) => search::run(&mut context, args),
            Command::Forget(args) => forget::run(&mut context, args),
            Command::Handoff(args) => handoff::run(&mut context, args),
            Command::Route(args) => route::run(&mut context, args),
            Command::Resume(args) => resume::run(&mut context, args),
            Command::Restart(args) => restart::run(&mut context, args, None),
            Command::Restore(args) => restore::run(&mut context, args),
            Command::Attach(args) => attach::run(&mut context, args),
            Command::Next => attach::next(&mut context),
            Command::Rename(args) => rename::run(&mut context, args),
            Command::Stop(args) => stop::run(&mut context, args),
            Command::Send(args) => send::run(&mut context, args),
            Command::Wait(args) => wait::run(&mut context, args),
            Command::Approve(args) => answer::choose(&mut context, &args.agent, Choice::Approve),
            Command::Deny(args) => answer::choose(&mut context, &args.agent, Choice::Deny),
            Command::Answer(args) => answer::run(&mut context, args),
            Command::Interrupt(args) => interrupt::run(&mut context, args),
            Command::Retarget(args) => restart::retarget(&mut context, args),
            Command::Internal(command) => internal::run(&mut context, command),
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
        retention::apply(&history, Config::load(&self.folders.config_file)?.keep_days)?;
        for file in history.unreadable()? {
            ui::hint(&format!("Left out {}: {}", file.path, file.reason));
        }
        Ok(history)
    }

    /// The agents as they are now. Starts the daemon if it is missing.
    fn agents(&self, all: bool) -> Result<Vec<Known>> {
        self.homes()?;
        Client::start(&self.folders)?.agents(all)
    }

    fn pricing(&self) -> Result<(Config, Prices)> {
        let config = Config::load(&self.folders.config_file)?;
        crate::usage::prices::load(&self.folders, &config).map(|prices| (config, prices))
    }

    fn control(&self) -> Result<Control> {
        self.homes()?;
        Control::new(&self.folders, &self.env)
    }

    /// The session named by its id or the start of it, or by its agent's name, id or pane.
    fn session(&self, history: &History, name: &str) -> Result<StoredSession> {
        let agent = || Control::new(&self.folders, &self.env)?.pick(&self.agents(true)?, name);
        let is_called_so = |known: &Known| known.agent.name == name;
        let mut known = Client::connect(&self.folders)?.and_then(|_| agent().ok()?).filter(is_called_so);
        if known.is_none() {
            if let Some(session) = history.find_session(name)? {
                return Ok(session);
            }
            known = agent()?;
        }
        let Known { agent, .. } = known.with_context(|| {
            format!("no session or agent is called \"{name}\": see `paddock sessions` and `paddock ls`")
        })?;
        agent.conversation(history)?.with_context(|| format!("{} has no conversation yet", agent.name))
    }
}
