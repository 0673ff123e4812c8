use anyhow::{Context as _, Result};

use super::Context;
use super::several::{self, Report, Selector};

/// End an agent. Its conversation stays, and `resume` brings it back
#[derive(clap::Args)]
pub struct Args {
    /// Their names, panes or ids
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// Also remove its worktree, unless that holds work
    #[arg(long)]
    remove_worktree: bool,
    #[command(flatten)]
    selector: Selector,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let control = context.control()?;
    let agents = args.selector.choose(context, &control, &args.agents)?;
    // Agents can share a worktree, which then goes with the last.
    let at_once = if args.remove_worktree { 1 } else { usize::MAX };
    several::act(context, &control, agents, at_once, |known| {
        let known = control.stop(&known.agent)?;
        if !args.remove_worktree {
            return Ok(Report::done(known, "stopped"));
        }
        let removed = control
            .remove_worktree(&known.agent)
            .with_context(|| format!("{} has stopped", known.agent.name))?;
        let words =
            removed.map_or("it is in no worktree of Paddock's".to_owned(), |path| format!("removed {path}"));
        Ok(Report::done(known, format!("stopped; {words}")))
    })
}
