use anyhow::{Result, bail};

use super::{Context, hooks};
use crate::installs::{self, Action, Plan};
use crate::ui::{self, Ui, words};

/// Install the hooks of every engine on this machine, after showing what would change
#[derive(clap::Args)]
pub struct Args {
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let plans = installs::plan(&context.folders, &context.homes()?, &context.env, &[], Action::Install)?;
    if plans.iter().any(|plan| plan.pending().is_some()) {
        if !context.ui.json {
            summarise(&mut context.ui, &plans, args.yes)?;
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

/// The full text runs to hundreds of lines, which would scroll the vendors' notices away.
fn summarise(ui: &mut Ui, plans: &[Plan], is_agreed: bool) -> Result<()> {
    for plan in plans {
        let Some(change) = plan.pending() else { continue };
        let verb = if change.before.is_some() { "edit" } else { "create" };
        ui.line(ui::BOLD, &format!("{}: {verb} {}", plan.engine.title(), words::short_path(&change.file)))?;
        let added = plan.hooks.describe(change.after.as_deref().unwrap_or_default());
        ui.line(ui::GOOD, &format!("  + {}", added.replace('\n', "\n    ")))?;
        plan.hooks.notice.map_or(Ok(()), |notice| ui.line(ui::URGENT, &format!("  {notice}")))?;
        ui.line(ui::PLAIN, "")?;
    }
    if !is_agreed {
        ui.line(
            ui::PLAIN,
            "Your other settings stay as they are. `paddock hooks install --dry-run` prints the exact text.",
        )?;
    }
    Ok(())
}
