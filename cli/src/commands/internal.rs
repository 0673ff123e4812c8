//! The commands that Paddock runs for itself.

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::Context;
use crate::panes::prompt::Prompt;
use crate::panes::{Control, Deadline, Manner, handover, limits};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Become the program that is handed over at this socket
    #[command(hide = true)]
    Enter { socket: PathBuf },
    /// Give a new agent its first prompt, from standard input
    #[command(hide = true)]
    Deliver { id: String },
    /// See to an agent's usage limits
    #[command(hide = true)]
    Mind {
        id: String,
        #[arg(long)]
        borrow: bool,
    },
}

pub fn run(context: &mut Context, command: Command) -> Result<()> {
    // Those in the background outlive the terminal that they were started from.
    if !matches!(command, Command::Enter { .. }) {
        let _ = rustix::process::setsid();
    }
    match command {
        Command::Enter { socket } => handover::enter(&socket),
        Command::Deliver { id } => {
            let (prompt, control) = (
                Prompt::from_stdin()?.context("the prompt is empty")?,
                Control::new(&context.folders, &context.env)?,
            );
            control.send(&control.with_id(&id)?.agent, &prompt, Manner::First, Deadline::NEVER).map(drop)
        }
        Command::Mind { id, borrow } => limits::mind(&context.folders, &context.env, &id, borrow),
    }
}
