use std::io::{self, IsTerminal};

use anyhow::Result;
use paddock_engines::State;

use super::{Context, ls};
use crate::observe::Known;
use crate::panes::Control;
use crate::ui;

/// Go to an agent's pane
#[derive(clap::Args)]
pub struct Args {
    /// Its name, pane or id
    agent: String,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let control = context.control()?;
    let known = control.find(&args.agent)?;
    print_name(context, known.clone())?;
    go_to(context, &control, &known)
}

/// Goes to the agent that has waited longest or, with none waiting, that finished unseen the longest ago.
pub fn next(context: &mut Context) -> Result<()> {
    let control = context.control()?;
    let needs_user = |Known { agent, view, .. }: &Known| {
        agent.pane.is_some() && (view.state == State::Waiting || (view.state == State::Idle && view.unseen))
    };
    let agents = control.agents()?.into_iter().filter(needs_user);
    match agents.min_by_key(|known| (control.is_caller(&known.agent), known.view.state, known.view.since)) {
        Some(known) => print_name(context, known.clone()).and_then(|()| go_to(context, &control, &known)),
        None if context.ui.json => context.ui.json(&()),
        None => {
            ui::hint("No agent needs you.");
            Ok(())
        }
    }
}

/// Names an agent that has just started, and goes to it if there is a user to go.
pub fn introduce(context: &mut Context, control: &Control, known: Known, detach: bool) -> Result<()> {
    let (name, stays) = (&known.agent.name, detach || context.ui.json || !io::stdout().is_terminal());
    match known.view.state {
        State::Starting => ui::hint(&format!("{name} is not known to be ready yet.")),
        State::Waiting if stays => {
            ui::hint(&format!("{name} has a dialog open: `paddock answer {name}` shows it."))
        }
        _ => {}
    }
    print_name(context, known.clone())?;
    if stays { Ok(()) } else { go_to(context, control, &known) }
}

fn print_name(context: &mut Context, known: Known) -> Result<()> {
    match context.ui.json {
        true => context.ui.json(&ls::with_dialogs(vec![known])[0]),
        false => context.ui.line(ui::PLAIN, &known.agent.name),
    }
}

fn go_to(context: &mut Context, control: &Control, known: &Known) -> Result<()> {
    context.ui.flush()?;
    match control.go_to(&known.agent)? {
        Some(pane) if io::stdout().is_terminal() => Err(pane.attach()),
        Some(_) => {
            ui::hint("Its window is selected. There is no terminal here to show it on.");
            Ok(())
        }
        None => Ok(()),
    }
}
