use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use paddock_engines::State;
use serde::Serialize;

use super::Context;
use crate::observe::{AgentView, Known};
use crate::panes::worktrees::{self, Worktree};
use crate::ui::{self, Cell, Table, Ui, words};

/// List or prune the git worktrees that `new --worktree` made
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// A directory in the repository [default: the current one]
    #[arg(long, global = true)]
    dir: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List them, with the work that each holds
    Ls,
    /// Remove those that are merged, hold no other work and have no agent in them
    Prune {
        /// Say what would be removed, and remove nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Serialize)]
struct Row {
    path: String,
    branch: String,
    base: Option<String>,
    merged_into: Option<String>,
    agents: Vec<String>,
    /// Empty if it can be pruned.
    kept_because: Vec<String>,
    removed: bool,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let here = std::env::current_dir().ok();
    let dir = args.dir.or(here.clone()).context("the current directory is gone: give --dir")?;
    let worktrees = worktrees::list(&dir)?;
    if worktrees.is_empty() && !context.ui.json {
        ui::hint("Paddock has no worktree in this repository. `paddock new --worktree` makes one.");
        return Ok(());
    }
    let (mut rows, mut failures) = (Vec::new(), 0);
    for worktree in worktrees {
        // Asked in this order and for each one, so that an agent that starts meanwhile is not missed.
        let is_starting = worktree.is_starting();
        let mut row = Row::new(&worktree, &context.agents(false)?);
        if is_starting {
            row.kept_because.push("an agent is starting in it".to_owned());
        }
        if here.as_ref().is_some_and(|here| worktree.holds(here)) {
            row.kept_because.push("you are in it".to_owned());
        }
        let mut done = row.add_work_of(&worktree);
        if done.is_ok()
            && row.kept_because.is_empty()
            && matches!(args.action, Action::Prune { dry_run: false })
        {
            done = worktree.remove();
            row.removed = done.is_ok();
        }
        if let Err(error) = done {
            row.kept_because.push(format!("{error:#}"));
            failures += 1;
        }
        rows.push(row);
    }
    match args.action {
        _ if context.ui.json => context.ui.json(&rows)?,
        Action::Ls => print_table(&mut context.ui, &rows)?,
        Action::Prune { .. } => print_outcomes(&mut context.ui, &rows)?,
    }
    ensure!(
        failures == 0,
        "{} could not be checked or removed: see why above",
        words::counted(failures, "worktree")
    );
    Ok(())
}

impl Row {
    fn new(worktree: &Worktree, agents: &[Known]) -> Row {
        let is_in_it =
            |agent: &&AgentView| agent.state != State::Exited && worktree.holds(Path::new(&agent.cwd));
        let agents: Vec<String> =
            agents.iter().map(|known| &known.view).filter(is_in_it).map(|agent| agent.name.clone()).collect();
        Row {
            path: worktree.path.to_string_lossy().into_owned(),
            branch: worktree.branch.clone(),
            base: worktree.base().map(str::to_owned),
            merged_into: None,
            kept_because: agents.iter().map(|name| format!("{name} is running in it")).collect(),
            agents,
            removed: false,
        }
    }

    fn add_work_of(&mut self, worktree: &Worktree) -> Result<()> {
        self.merged_into = worktree.merged_into()?;
        if self.merged_into.is_none() {
            self.kept_because.push("not merged".to_owned());
        }
        self.kept_because.extend(worktree.obstacles()?);
        Ok(())
    }
}

fn print_table(ui: &mut Ui, rows: &[Row]) -> Result<()> {
    let cells = |row: &Row| {
        [
            Cell::plain(&row.branch),
            Cell::plain(row.base.as_deref().unwrap_or("-")),
            Cell::plain(words::short_path(&row.path)),
            match row.kept_because.is_empty() {
                true => Cell::new(ui::GOOD, "can be pruned"),
                false => Cell::plain(row.kept_because.join("; ")),
            },
        ]
    };
    Table { headings: ["BRANCH", "BASE", "PATH", "STATE"], rows: rows.iter().map(cells).collect() }.print(ui)
}

fn print_outcomes(ui: &mut Ui, rows: &[Row]) -> Result<()> {
    rows.iter().try_for_each(|row| {
        let path = words::short_path(&row.path);
        match &row.merged_into {
            Some(target) if row.kept_because.is_empty() => {
                let verb = if row.removed { "Removed" } else { "Would remove" };
                ui.line(ui::GOOD, &format!("{verb} {path}: {target} has all its work"))
            }
            _ => ui.line(ui::PLAIN, &format!("Kept {path}: {}", row.kept_because.join("; "))),
        }
    })
}
