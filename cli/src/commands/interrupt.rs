use anyhow::Result;

use super::Context;
use super::several::{self, Report, Selector};

/// End an agent's turn
#[derive(clap::Args)]
pub struct Args {
    /// Their names, panes or ids
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    #[command(flatten)]
    selector: Selector,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let control = context.control()?;
    let agents = args.selector.choose(context, &control, &args.agents)?;
    several::act(context, &control, agents, usize::MAX, |known| {
        let (known, was_in_turn) = control.interrupt(&known.agent)?;
        Ok(Report::done(known, if was_in_turn { "interrupted" } else { "was in no turn" }))
    })
}
