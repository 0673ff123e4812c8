//! What the commands that act on several agents share: choosing them, and giving one result for each.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};

use anyhow::{Result, ensure};
use paddock_engines::State;
use serde::Serialize;

use super::Context;
use super::filter::engine_name;
use crate::exit::Exit;
use crate::folders::real_path;
use crate::observe::{AgentView, Known};
use crate::panes::{Control, no_agent, worktrees};
use crate::ui;

/// Engines are heavy to start, so only so many do at once.
pub const STARTS_AT_ONCE: usize = 3;

#[derive(clap::Args)]
#[command(next_help_heading = "Instead of naming agents")]
pub struct Selector {
    /// Every running agent in a tmux pane, except the one that runs this command
    #[arg(long)]
    all: bool,
    /// Those in these states: starting, working, waiting or idle
    #[arg(long, value_delimiter = ',')]
    state: Vec<State>,
    /// Those of these engines
    #[arg(long, value_delimiter = ',', value_parser = engine_name)]
    engine: Vec<&'static str>,
    /// Those in this directory, below it, or in a worktree of it
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

impl Selector {
    pub fn is_used(&self) -> bool {
        self.all || !self.state.is_empty() || !self.engine.is_empty() || self.project.is_some()
    }

    /// The agents with these `names`, or else those that the options select.
    pub fn choose(&self, context: &Context, control: &Control, names: &[String]) -> Result<Vec<Known>> {
        if names.is_empty() != self.is_used() {
            return Err(
                Exit::Usage.because("name agents, or select them with --all, --state, --engine or --project")
            );
        }
        if !names.is_empty() {
            return named(control, names);
        }
        let project = self.project.as_ref().map(|dir| real_path(&context.env.resolve(dir)));
        if let Some(project) = &project {
            ensure!(project.is_dir(), "there is no directory {}", project.display());
        }
        let is_in = |cwd: &Path, project: &PathBuf| {
            cwd.starts_with(project)
                || worktrees::main_repository(cwd).is_some_and(|main| main.starts_with(project))
        };
        let mut agents = control.agents()?;
        agents.retain(|Known { agent, view, .. }| {
            (agent.is_live() && agent.pane.is_some() && !control.is_caller(agent))
                && (self.state.is_empty() || self.state.contains(&view.state))
                && (self.engine.is_empty() || self.engine.contains(&&*agent.engine))
                && project.as_ref().is_none_or(|project| is_in(&real_path(Path::new(&view.cwd)), project))
        });
        agents.sort_by(|a, b| a.view.name.cmp(&b.view.name));
        if agents.is_empty() {
            ui::hint("No agent matches.");
        }
        Ok(agents)
    }
}

/// Each once. One wrong name is an error before anything is done.
pub fn named(control: &Control, names: &[String]) -> Result<Vec<Known>> {
    let (all, mut agents) = (control.agents()?, Vec::<Known>::new());
    for name in names {
        let known = control.pick(&all, name)?.ok_or_else(|| anyhow::anyhow!(no_agent(name)))?;
        if agents.iter().all(|other| other.agent.id != known.agent.id) {
            agents.push(known);
        }
    }
    Ok(agents)
}

/// What became of one agent.
#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    agent: AgentView,
    ok: bool,
    code: u8,
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<String>,
    #[serde(skip)]
    exit: Exit,
    #[serde(skip)]
    words: String,
}

impl Report {
    pub fn done(known: Known, words: impl Into<String>) -> Report {
        let (agent, words) = (known.view, words.into());
        Report { agent, ok: true, code: 0, error: None, answer: None, exit: Exit::Done, words }
    }

    pub fn answered(known: Known, answer: String) -> Report {
        Report { answer: Some(answer), ..Report::done(known, "") }
    }

    pub fn failed(known: Known, error: &anyhow::Error) -> Report {
        let exit = Exit::of(error);
        Report {
            ok: false,
            code: exit.code(),
            error: Some(format!("{error:#}")),
            exit,
            ..Report::done(known, "")
        }
    }

    fn print(&self, ui: &mut ui::Ui, is_alone: bool) -> Result<()> {
        let name = &self.agent.name;
        match (&self.error, &self.answer) {
            (Some(error), _) if is_alone => ui::error(error),
            (Some(error), _) => ui::error(&format!("{name}: {error}")),
            (None, Some(answer)) if is_alone => ui.line(ui::PLAIN, answer)?,
            (None, Some(answer)) => ui.line(ui::BOLD, &format!("{name}:")).and(ui.line(ui::PLAIN, answer))?,
            (None, None) => ui.line(ui::PLAIN, &format!("{name}: {}", self.words))?,
        }
        ui.flush()
    }
}

/// Acts on each of `agents`, so many `at_once`, and prints each result as it comes.
pub fn act(
    context: &mut Context,
    control: &Control,
    agents: Vec<Known>,
    at_once: usize,
    action: impl Fn(&Known) -> Result<Report> + Sync,
) -> Result<()> {
    let (count, queue) = (agents.len(), Mutex::new(agents.into_iter().enumerate()));
    let next = || queue.lock().ok()?.next();
    let (results, received) = mpsc::channel();
    std::thread::scope(|threads| {
        for results in std::iter::repeat_n(results, at_once.min(count)) {
            let (action, next) = (&action, &next);
            threads.spawn(move || {
                while let Some((place, known)) = next() {
                    let report = action(&known).unwrap_or_else(|error| {
                        Report::failed(control.refresh(&known.agent).unwrap_or(known), &error)
                    });
                    let _ = results.send((place, report));
                }
            });
        }
        print(context, received, count)
    })
}

/// JSON has them in the order of their places. The exit code is that of the worst.
pub fn print(
    context: &mut Context,
    reports: impl IntoIterator<Item = (usize, Report)>,
    count: usize,
) -> Result<()> {
    let mut all = Vec::new();
    for (place, report) in reports {
        if !context.ui.json {
            report.print(&mut context.ui, count == 1)?;
        }
        all.push((place, report));
    }
    all.sort_by_key(|(place, _)| *place);
    if context.ui.json {
        context.ui.json(&all.iter().map(|(_, report)| report).collect::<Vec<_>>())?;
    }
    all.iter().map(|(_, report)| report.exit).max().unwrap_or(Exit::Done).silently()
}
