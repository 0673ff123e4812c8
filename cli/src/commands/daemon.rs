use anyhow::{Result, ensure};
use serde::Serialize;

use super::Context;
use crate::observe::daemon::{self, Client};
use crate::store::{Health, History, StateStore};
use crate::ui::{self, words};

/// Start, stop or inspect the background process that follows agents
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start it, if it is not running. Live commands do this by themselves
    Start,
    /// Stop it. Nothing is lost: it catches up when it next starts
    Stop,
    /// Say whether it runs, and what could not be read
    Status,
    /// Run it in the foreground
    Run {
        /// Leave the terminal's session, and give way quietly to a daemon that is running
        #[arg(long, hide = true)]
        detach: bool,
    },
}

#[derive(Serialize)]
struct Status {
    running: bool,
    pid: Option<u32>,
    version: Option<String>,
    #[serde(flatten)]
    health: Health,
    broken_hook_lines: u64,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    match args.action {
        Action::Start => drop(context.agents(false)?),
        Action::Stop => {
            Client::connect(&context.folders)?.map_or(Ok(()), |daemon| daemon.stop(&context.folders))?
        }
        Action::Status => {}
        Action::Run { detach } => {
            if detach {
                rustix::process::setsid()?;
            }
            let ran = daemon::run(&context.folders, &context.env)?;
            ensure!(ran || detach, "a daemon is already running: stop it with `paddock daemon stop`");
            return Ok(());
        }
    }
    print_status(context, matches!(args.action, Action::Status))
}

fn print_status(context: &mut Context, with_health: bool) -> Result<()> {
    let greeting = Client::connect(&context.folders)?.map(|daemon| daemon.greeting);
    let ui = &mut context.ui;
    if !ui.json {
        let running = |greeting: &daemon::Greeting| {
            format!("The daemon is running (pid {}, version {}).", greeting.pid, greeting.version)
        };
        ui.line(
            ui::PLAIN,
            &greeting.as_ref().map_or_else(|| "The daemon is not running.".to_owned(), running),
        )?;
        if !with_health {
            return Ok(());
        }
    }
    let health = History::open(&context.folders)?.health()?;
    let broken_hook_lines = StateStore::open(&context.folders)?.hook_cursor()?.skipped;
    if ui.json {
        let (pid, version) = greeting.map(|greeting| (greeting.pid, greeting.version)).unzip();
        return ui.json(&Status { running: pid.is_some(), pid, version, health, broken_hook_lines });
    }
    let read = words::counted(health.sources, "transcript");
    let (broken, unknown) = (health.skipped.broken + broken_hook_lines, health.skipped.unknown);
    ui.line(
        ui::PLAIN,
        &format!(
            "Read {read}; skipped {} and {}.",
            words::counted(broken, "broken record"),
            words::counted(unknown, "unknown one")
        ),
    )?;
    health
        .unreadable
        .iter()
        .try_for_each(|file| ui.line(ui::BAD, &format!("Cannot read {}: {}", file.path, file.reason)))
}
