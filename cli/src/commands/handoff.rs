use anyhow::{Context as _, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use paddock_engines::{Mode, State};

use super::{Context, attach, new, recap, values};
use crate::panes::prompt::Prompt;
use crate::panes::{Choices, Wish};
use crate::recap::Recap;
use crate::ui;
use crate::usage::ALWAYS;

/// Start another engine in a session's directory, with a note of where the work stands
#[derive(clap::Args)]
pub struct Args {
    /// A session's id or the start of it, or an agent's name or pane
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    session: String,
    /// The engine or profile that takes over
    #[arg(long, value_name = "ENGINE|PROFILE", required_unless_present = "print")]
    to: Option<String>,
    /// Print the note, and start nothing
    #[arg(long)]
    print: bool,
    /// [default: the old agent's, with the new engine's]
    #[arg(long, value_parser = values::agent_name)]
    name: Option<String>,
    /// auto, ask, edits, plan or bypass [default: as for `new`, but no freer than the old agent's]
    #[arg(long)]
    mode: Option<Mode>,
    /// Stay here instead of going to it
    #[arg(short, long)]
    detach: bool,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let (history, (_, prices)) = (context.history()?, context.pricing()?);
    let (session, agents) = (context.session(&history, &args.session)?, context.agents(false)?);
    let live = recap::running(&agents, &session);
    let recap = Recap::of(&history, &prices, &session, &ALWAYS, live.map(|known| &known.view))?;
    ensure!(!recap.turns.is_empty(), "nothing has been said in {}", session.id);
    let note = recap.handoff_note();
    let Some(to) = args.to.filter(|_| !args.print) else {
        return if context.ui.json {
            context.ui.json(&serde_json::json!({"note": note}))
        } else {
            context.ui.line(ui::PLAIN, &note)
        };
    };
    if let Some(busy) = live.filter(|known| known.view.state != State::Idle) {
        anyhow::bail!(
            "{0} is {1}, and would work on the same files: `paddock interrupt {0}` first",
            busy.view.name,
            busy.view.state
        );
    }
    let control = context.control()?;
    let ceiling = args.mode.is_none().then(|| control.mode_of(&session, live.map(|known| &known.agent)));
    let after_title = || Prompt::new(recap.title.as_ref()?).ok()?.name();
    let old = live
        .map(|known| known.view.name.trim_end_matches(&format!("-{}", session.engine)).to_owned())
        .or_else(after_title);
    let stem = old.map_or(to.clone(), |old| format!("{old}-{to}"));
    let wish = Wish {
        name: args.name.as_deref(),
        stem: Some(&stem),
        cwd: recap.cwd.as_ref().context("the session's directory is not known")?.into(),
        prompt: Some(&Prompt::new(&note)?),
        worktree: None,
        base: None,
    };
    let known = new::start(
        context,
        &control,
        &Choices { engine: Some(to), mode: args.mode, ceiling, ..Choices::default() },
        &wish,
    )?;
    attach::introduce(context, &control, known, args.detach)
}
