use anyhow::{Result, bail};
use clap::builder::NonEmptyStringValueParser;

use super::{Context, recap};
use crate::observe::Amendment;
use crate::observe::daemon::Client;
use crate::ui::{self, words};

/// Remove a session and its sub-agents from Paddock's files, for good. The vendor's transcript stays
#[derive(clap::Args)]
pub struct Args {
    /// A session's id or the start of it, or the name of the agent that ran it
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    session: String,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let history = context.history()?;
    let (session, agents) = (context.session(&history, &args.session)?, context.agents(true)?);
    if let Some(known) = recap::running(&agents, &session) {
        bail!("{0} is running it: `paddock stop {0}` first", known.view.name);
    }
    let title = paddock_engines::one_line(session.summary.title().unwrap_or(&session.id), 60);
    if !args.yes
        && context.ui.confirm(&format!("Forget \"{}\" for good?", ui::harmless(&title)))? == Some(false)
    {
        return Ok(());
    }
    for known in agents.iter().filter(|known| known.agent.is_in(&session)) {
        Client::start(&context.folders)?.amend(&known.agent.id, Amendment::Abandon)?;
    }
    let family = history.family(&session)?;
    history.remove(&family, true)?;
    if context.ui.json {
        return context.ui.json(
            &serde_json::json!({"forgotten": family.iter().map(|session| &session.id).collect::<Vec<_>>()}),
        );
    }
    let others = if family.len() > 1 {
        format!(" and {}", words::counted(family.len() as u64 - 1, "sub-agent"))
    } else {
        String::new()
    };
    context.ui.line(ui::PLAIN, &format!("Forgot {}{others}.", session.id))
}
