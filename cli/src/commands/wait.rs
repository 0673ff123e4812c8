use anyhow::Result;

use super::Context;
use super::several::{self, Report};
use super::values::Timeout;

/// Wait until agents stop working
///
/// The exit code is 0 if they are idle, 3 if one needs you, and 4 if one's turn failed or it exited.
#[derive(clap::Args)]
pub struct Args {
    /// Their names, panes or ids
    #[arg(value_name = "AGENT", required = true)]
    agents: Vec<String>,
    /// Return as soon as one has stopped, and print only those that have
    #[arg(long)]
    any: bool,
    #[command(flatten)]
    timeout: Timeout,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let control = context.control()?;
    let watched = control.wait(several::named(&control, &args.agents)?, args.any, args.timeout.deadline())?;
    let reports = watched.into_iter().filter_map(|(known, verdict)| {
        let outcome = known.view.outcome.map(|outcome| format!(", {outcome}")).unwrap_or_default();
        Some(match verdict? {
            Ok(()) => Report::done(known, format!("idle{outcome}")),
            Err(error) => Report::failed(known, &error),
        })
    });
    several::print(context, reports.enumerate(), args.agents.len())
}
