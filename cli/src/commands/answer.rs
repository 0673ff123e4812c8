use anyhow::Result;
use paddock_engines::Choice;

use super::{Context, ls};
use crate::panes::prompt::Prompt;
use crate::ui;

#[derive(clap::Args)]
pub struct Agent {
    /// Its name, pane or id
    pub agent: String,
}

/// Answer an agent's question or set-up dialog, or show it
#[derive(clap::Args)]
pub struct Args {
    /// Its name, pane or id
    agent: String,
    /// An option's number or label, or text of your own. With none, the dialog is printed
    #[arg(value_name = "N|TEXT", allow_hyphen_values = true)]
    answer: Option<String>,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let Some(answer) = args.answer else { return show(context, &args.agent) };
    let answer = Prompt::new(&answer)?;
    choose(context, &args.agent, answer.text().parse().map_or(Choice::Text(answer.text()), Choice::Row))
}

pub fn choose(context: &mut Context, name: &str, choice: Choice) -> Result<()> {
    let control = context.control()?;
    let (known, dialog) = control.answer(&control.find(name)?.agent, choice)?;
    if context.ui.json {
        return context.ui.json(&ls::with_dialogs(vec![known])[0]);
    }
    let verb = match choice {
        Choice::Approve => "approved",
        Choice::Deny => "denied",
        _ => "answered",
    };
    context.ui.line(
        ui::PLAIN,
        &format!("{}: {verb}: {}", known.agent.name, paddock_engines::one_line(&dialog.text, 160)),
    )
}

fn show(context: &mut Context, name: &str) -> Result<()> {
    let control = context.control()?;
    let dialog = control.dialog(&control.find(name)?.agent)?;
    if context.ui.json {
        return context.ui.json(&dialog);
    }
    context.ui.line(ui::PLAIN, &dialog.text)?;
    (1..)
        .zip(&dialog.options)
        .try_for_each(|(number, label)| context.ui.line(ui::BOLD, &format!("  {number}. {label}")))
}
