use anyhow::Result;

use super::{Context, values};
use crate::ui;

/// Give an agent another name
#[derive(clap::Args)]
pub struct Args {
    /// Its name, pane or id
    agent: String,
    #[arg(value_parser = values::agent_name)]
    name: String,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let control = context.control()?;
    let before = control.find(&args.agent)?.agent;
    let known = control.rename(&before, &args.name)?;
    match context.ui.json {
        true => context.ui.json(&known.view),
        false => context.ui.line(ui::PLAIN, &format!("{}: now called {}", before.name, known.view.name)),
    }
}
