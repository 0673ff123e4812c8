use anyhow::Result;

use super::several::{self, Report, STARTS_AT_ONCE};
use super::{Context, restart};
use crate::panes::Changes;
use crate::ui::{self, words};

/// Bring back the agents that a reboot or a dead tmux server took
#[derive(clap::Args)]
pub struct Args {
    /// Only these, even if you ended them
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// Say which would come back, and start none
    #[arg(long)]
    dry_run: bool,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let control = context.control()?;
    let agents = match args.agents.is_empty() {
        true => control.agents()?.into_iter().filter(|known| known.view.lost).collect(),
        false => several::named(&control, &args.agents)?,
    };
    if agents.is_empty() {
        ui::hint("No agent was lost. `paddock resume` brings back any past session.");
    }
    several::act(context, &control, agents, STARTS_AT_ONCE, |known| {
        let agent = &known.agent;
        if agent.is_live() {
            return Ok(Report::done(known.clone(), "is running"));
        }
        if !args.dry_run {
            return Ok(restart::started(control.restore(agent, &Changes::default())?, "restored"));
        }
        control.check_restore(agent)?;
        let relay = agent
            .launch
            .relay
            .as_ref()
            .map(|relay| format!(", on the relay \"{relay}\""))
            .unwrap_or_default();
        let words =
            format!("would be restored: {} in {}{relay}", agent.engine, words::short_path(&known.view.cwd));
        Ok(Report::done(known.clone(), words))
    })
}
