use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use paddock_engines::Mode;

use super::values::{self, Route};
use super::{Context, attach};
use crate::panes::Changes;
use crate::ui;

/// Bring back a past session, or go to it if it is running
#[derive(clap::Args)]
pub struct Args {
    /// A session's id or the start of it, or the name of the agent that ran it
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    session: String,
    /// [default: the one that it had]
    #[arg(long, value_parser = values::agent_name)]
    name: Option<String>,
    /// Change its mode: auto, ask, edits, plan or bypass
    #[arg(long)]
    mode: Option<Mode>,
    /// Change its model
    #[arg(long)]
    model: Option<String>,
    #[command(flatten)]
    route: Route,
    /// Stay here instead of going to it
    #[arg(short, long)]
    detach: bool,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let control = context.control()?;
    let session = context.session(&context.history()?, &args.session)?;
    let changes = Changes { destination: args.route.destination(), mode: args.mode, model: args.model };
    let (known, is_started) = control.resume(&session, args.name.as_deref(), &changes)?;
    if !is_started {
        let name = &known.agent.name;
        let is_same = changes.destination.is_none() && changes.mode.is_none() && changes.model.is_none();
        ensure!(is_same, "{name} is running it: change that with `paddock restart` or `paddock retarget`");
        ensure!(known.agent.pane.is_some(), "{name} is running it, outside tmux");
        ui::hint(&format!("{name} is running it already."));
    }
    attach::introduce(context, &control, known, args.detach)
}
