use std::io::{self, IsTerminal};

use anyhow::{Result, bail};
use paddock_engines::{Engine, Home, Time};

use super::{Context, hooks};
use crate::installs::{self, Action, Plan};
use crate::store::KnownHome;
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

/// Offers, once, to install the hooks that an agent is about to start without.
pub fn offer(context: &mut Context, engine: &'static dyn Engine, home: &Home) -> Result<()> {
    let declined = format!("declined-hooks-{}", engine.name());
    let has_user = io::stdin().is_terminal() && io::stdout().is_terminal() && !context.ui.json;
    let is_missing = || engine.hooks().is_some_and(|hooks| installs::has_none(hooks, home));
    if !has_user || context.folders.state.join(&declined).exists() || !is_missing() {
        return Ok(());
    }
    let homes = [KnownHome { engine, home: home.clone(), since: Time::now() }];
    let plans = installs::plan(&context.folders, &homes, &context.env, &[engine.name()], Action::Install)?;
    if plans.iter().all(|plan| plan.pending().is_none()) {
        return Ok(());
    }
    summarise(&mut context.ui, &plans, false)?;
    if context.ui.confirm("Install these hooks first? They make its state show sooner.")? == Some(true) {
        return hooks::apply(context, plans, Action::Install, false);
    }
    ui::hint("You will not be asked again. `paddock setup` installs them at any time.");
    context.folders.open(&declined).map(drop)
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
