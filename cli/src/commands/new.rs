use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use paddock_engines::{Engine, Env, Home, Mode};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{Context, attach, setup, values};
use crate::exit::Exit;
use crate::observe::Known;
use crate::panes::prompt::Prompt;
use crate::panes::{Choices, Control, Wish};
use crate::ui;

/// Scripts often leave standard input open with nothing on it.
const STDIN_PATIENCE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

/// Start an agent in a tmux window
#[derive(clap::Args)]
pub struct Args {
    /// An engine or a profile [default: the config's, or the one last used]
    #[arg(allow_hyphen_values = true)]
    engine: Option<String>,
    /// The first prompt. With none, or `-`, standard input can give it
    #[arg(allow_hyphen_values = true)]
    prompt: Option<String>,
    /// [default: from the prompt]
    #[arg(long, value_parser = values::agent_name)]
    name: Option<String>,
    /// Where it works [default: here]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// What it may do unasked: auto, ask, edits, plan or bypass [default: auto]
    #[arg(long)]
    mode: Option<Mode>,
    /// The model, by the engine's name for it
    #[arg(long)]
    model: Option<String>,
    /// Give it a git worktree, on this branch or a new one
    #[arg(long, value_name = "BRANCH")]
    worktree: Option<Option<String>>,
    /// Where the worktree's new branch starts [default: HEAD]
    #[arg(long, value_name = "REF", requires = "worktree")]
    base: Option<String>,
    /// Go through this relay
    #[arg(long, value_name = "NAME")]
    relay: Option<String>,
    /// A command that starts the engine and hands its arguments on
    #[arg(long, value_name = "COMMAND")]
    via: Option<String>,
    /// Stay here instead of going to it
    #[arg(short, long)]
    detach: bool,
    /// For the engine itself
    #[arg(skip)]
    pub engine_args: Vec<String>,
}

pub fn run(context: &mut Context, mut args: Args) -> Result<()> {
    let control = context.control()?;
    // No branch has a space in its name.
    if let (None, Some(branch)) = (&args.prompt, &mut args.worktree) {
        args.prompt = branch.take_if(|branch| branch.contains(char::is_whitespace));
    }
    let is_prompt = |first: &String| {
        !control.is_engine_or_profile(first)
            && (first.contains(char::is_whitespace) || first.starts_with('-'))
    };
    let (engine, text) = match (args.engine, args.prompt) {
        (Some(first), None) if is_prompt(&first) => (None, Some(first)),
        both => both,
    };
    let prompt = text.as_deref().map_or_else(piped_prompt, |text| values::prompt(text).map(Some))?;
    let via = args.via.map(|via| shlex::split(&via).filter(|words| !words.is_empty()).ok_or(())).transpose();
    let via = via.map_err(|()| Exit::Usage.because("--via is empty, or has a quote that is not closed"))?;
    let (mode, model, relay) = (args.mode, args.model, args.relay);
    let choices = Choices {
        engine,
        mode,
        model,
        relay,
        via: via.unwrap_or_default(),
        args: args.engine_args,
        ceiling: None,
    };
    let wish = Wish {
        name: args.name.as_deref(),
        stem: None,
        cwd: context.env.resolve(&args.cwd.unwrap_or_default()),
        prompt: prompt.as_ref(),
        worktree: args.worktree.as_ref().map(Option::as_deref),
        base: args.base.as_deref(),
    };
    let known = start(context, &control, &choices, &wish)?;
    attach::introduce(context, &control, known, args.detach)
}

pub fn start(context: &mut Context, control: &Control, choices: &Choices, wish: &Wish) -> Result<Known> {
    let offer = |engine: &'static dyn Engine, home: &Home| setup::offer(context, engine, home);
    let known = control.launch(choices, wish, offer)?;
    ui::hint(&format!("Started {} {}.", known.agent.vendor().title(), how(&known, &context.env)));
    Ok(known)
}

fn piped_prompt() -> Result<Option<Prompt>> {
    let stdin = io::stdin();
    if stdin.is_terminal() {
        return Ok(None);
    }
    if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&STDIN_PATIENCE))
        .context("cannot read standard input")?
        == 0
    {
        ui::hint(
            "Nothing came on standard input within a second, so there is no prompt. Give `-` to wait for one.",
        );
        return Ok(None);
    }
    Prompt::from_stdin()
}

fn how(Known { agent, .. }: &Known, env: &Env) -> String {
    let engine = agent.vendor();
    let mode = match agent.launch.mode.map(|mode| (mode, engine.mode_words(mode, env).unwrap_or_default())) {
        Some((mode, [])) => format!("in {mode} mode, which is its normal one"),
        Some((mode, words)) => format!("in {mode} mode ({})", words.join(" ")),
        None if engine.chooses_mode(&agent.launch.args) => "in the mode that its arguments choose".to_owned(),
        None => "in its normal mode".to_owned(),
    };
    let relay = agent.launch.relay.as_ref().map(|relay| format!(", on the relay \"{relay}\""));
    format!("{mode}{}, in {}", relay.unwrap_or_default(), ui::words::short_path(&agent.cwd))
}
