use anyhow::{Result, bail};

use super::{Context, hooks};
use crate::installs::{self, Action};
use crate::ui;

/// Install the hooks of every engine on this machine, after showing what would change
#[derive(clap::Args)]
pub struct Args {
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let plans = installs::plan(&context.folders, &context.homes()?, &context.env, &[], Action::Install)?;
    if plans.iter().any(|plan| plan.change.as_ref().is_ok_and(|change| !change.is_empty())) {
        if !context.ui.json {
            hooks::preview(&mut context.ui, &plans, Action::Install)?;
        }
        match if args.yes { Some(true) } else { context.ui.confirm("Make these changes?")? } {
            Some(true) => {}
            Some(false) => {
                ui::hint("Nothing was changed. Paddock also works without hooks, less promptly.");
                return Ok(());
            }
            None => {
                bail!("nothing was changed, since there is no terminal to ask on: run `paddock setup --yes`")
            }
        }
    }
    hooks::apply(context, plans, Action::Install, false)
}
