use std::io::{self, IsTerminal};

use anyhow::Result;

use super::Context;
use super::several::{self, Report, Selector};
use super::values::{self, Timeout};
use crate::exit::Exit;
use crate::panes::Manner;

/// Give an agent a prompt, once its turn is over
#[derive(clap::Args)]
pub struct Args {
    /// Its name, pane or id
    #[arg(allow_hyphen_values = true)]
    agent: Option<String>,
    /// The prompt. With none, or `-`, standard input gives it
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    /// Wait for the turn that this starts, and print its answer
    #[arg(short, long)]
    wait: bool,
    /// Send during a turn too
    #[arg(long)]
    now: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    selector: Selector,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let (name, text) = match (args.agent, args.text) {
        (text, None) if args.selector.is_used() => (None, text),
        both => both,
    };
    let control = context.control()?;
    let agents = args.selector.choose(context, &control, name.as_slice())?;
    if text.is_none() && io::stdin().is_terminal() {
        return Err(Exit::Usage.because("give the prompt as an argument, or on standard input"));
    }
    let prompt = values::prompt(text.as_deref().unwrap_or("-"))?;
    let (manner, deadline) = (if args.now { Manner::Now } else { Manner::InTurn }, args.timeout.deadline());
    several::act(context, &control, agents, usize::MAX, |known| {
        if !args.wait {
            return Ok(Report::done(control.send(&known.agent, &prompt, manner, deadline)?, "sent"));
        }
        let (known, turn) = control.ask(&known.agent, &prompt, manner, deadline)?;
        Ok(Report::answered(known, turn.and_then(|turn| turn.answer).unwrap_or_default()))
    })
}
