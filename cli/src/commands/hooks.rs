use anyhow::{Result, ensure};
use paddock_engines::Time;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::Context;
use super::filter::engine_name;
use crate::installs::{self, Action, HookState, HookStatus, Plan};
use crate::store::StateStore;
use crate::ui::{self, Cell, Table, Ui, words};

/// Install, remove or check the vendors' hooks
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Install them, or bring them up to date
    Install(Edit),
    /// Remove them, and leave the rest of each file as it was
    Uninstall(Edit),
    /// Say whether they are installed, and whether they have been heard from
    Status {
        /// With none, every engine whose home or program exists
        #[arg(value_name = "ENGINE", value_parser = engine_name)]
        engines: Vec<&'static str>,
    },
}

#[derive(clap::Args)]
struct Edit {
    /// With none, every engine whose home or program exists
    #[arg(value_name = "ENGINE", value_parser = engine_name)]
    engines: Vec<&'static str>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// Only the listener in front of your status-line command, which gives `usage` a subscription's limits
    #[arg(long)]
    status_line: bool,
}

#[derive(Serialize)]
struct Done {
    engine: &'static str,
    file: String,
    changed: bool,
    error: Option<String>,
    notice: Option<&'static str>,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let (action, edit) = match args.command {
        Command::Install(edit) => (Action::Install, edit),
        Command::Uninstall(edit) => (Action::Uninstall, edit),
        Command::Status { engines } => return status(context, &engines),
    };
    let mut plans = installs::plan(&context.folders, &context.homes()?, &context.env, &edit.engines, action)?;
    if edit.status_line {
        plans = installs::for_status_lines(&context.folders, plans, action)?;
    } else if action == Action::Uninstall {
        plans.iter_mut().for_each(Plan::also_free_status_line);
    }
    match (context.ui.json, edit.dry_run) {
        (true, _) => {}
        (false, true) => preview(&mut context.ui, &plans, action)?,
        (false, false) => plans.iter().filter_map(|plan| notice(plan, action)).for_each(ui::hint),
    }
    apply(context, plans, action, edit.dry_run)
}

/// Shows what would change. Nothing around a change is shown, since settings can hold keys.
fn preview(ui: &mut Ui, plans: &[Plan], action: Action) -> Result<()> {
    for plan in plans {
        let Some(change) = plan.pending() else { continue };
        ui.line(ui::BOLD, &format!("{}: {}", plan.engine.title(), words::short_path(&change.file)))?;
        show_difference(
            ui,
            change.before.as_deref().unwrap_or_default(),
            change.after.as_deref().unwrap_or_default(),
        )?;
        notice(plan, action).map_or(Ok(()), |notice| ui.line(ui::URGENT, notice))?;
        ui.line(ui::PLAIN, "")?;
    }
    Ok(())
}

/// Compares word by word, so that what shares a line with a change is not shown as part of it.
fn show_difference(ui: &mut Ui, before: &str, after: &str) -> Result<()> {
    let words = |text| {
        str::split_inclusive(text, |letter: char| letter.is_whitespace() || ",{}[]\"".contains(letter))
            .collect::<Vec<_>>()
    };
    let (before, after) = (words(before), words(after));
    let difference = TextDiff::configure().diff_slices(&before, &after);
    let mut runs: Vec<(ChangeTag, String)> = Vec::new();
    for change in difference.iter_all_changes() {
        match runs.last_mut() {
            Some((tag, text)) if *tag == change.tag() => text.push_str(change.value()),
            _ => runs.push((change.tag(), change.value().to_owned())),
        }
    }
    for (tag, text) in runs {
        let (style, sign) = match tag {
            ChangeTag::Insert => (ui::GOOD, '+'),
            ChangeTag::Delete => (ui::BAD, '-'),
            ChangeTag::Equal => continue,
        };
        text.lines()
            .filter(|line| !matches!(line.trim(), "" | ","))
            .try_for_each(|line| ui.line(style, &format!("{sign} {line}")))?;
    }
    Ok(())
}

pub fn apply(context: &mut Context, plans: Vec<Plan>, action: Action, dry_run: bool) -> Result<()> {
    let state = StateStore::open(&context.folders)?;
    let mut results = Vec::new();
    for plan in plans {
        let notice = notice(&plan, action);
        let changed = if dry_run {
            plan.change.as_ref().map(|change| !change.is_empty()).map_err(|error| error.reason.clone())
        } else {
            plan.apply(&state, action)
        };
        let file = plan.hooks.file(&plan.home).display().to_string();
        results.push(Done {
            engine: plan.engine.name(),
            file,
            changed: changed == Ok(true),
            error: changed.err(),
            notice,
        });
    }
    if context.ui.json {
        context.ui.json(&results)?;
    } else {
        report(&mut context.ui, &results, action, dry_run)?;
    }
    let failed = results.iter().filter(|done| done.error.is_some()).count();
    ensure!(failed == 0, "{} could not be changed", words::counted(failed as u64, "file"));
    Ok(())
}

fn report(ui: &mut Ui, results: &[Done], action: Action, dry_run: bool) -> Result<()> {
    if results.is_empty() {
        ui::hint("No engine was found on this machine. `paddock engines` lists those that Paddock knows.");
    }
    for Done { engine, file, changed, error, .. } in results {
        let done = match (error, action, changed) {
            (Some(reason), ..) => {
                ui::error(&format!("left {file} untouched: {reason}"));
                continue;
            }
            (_, _, true) if dry_run => "would change",
            (_, Action::Install, true) => "installed in",
            (_, Action::Install, false) => "already installed in",
            (_, Action::Uninstall, true) => "removed from",
            (_, Action::Uninstall, false) => "not installed in",
        };
        ui.line(ui::PLAIN, &format!("{engine}: {done} {}", words::short_path(file)))?;
    }
    ui.flush()?;
    if action == Action::Install && !dry_run && results.iter().any(|done| done.changed) {
        ui::hint("Agents that are running take up the hooks when they next start.");
    }
    Ok(())
}

fn notice(plan: &Plan, action: Action) -> Option<&'static str> {
    plan.hooks.notice.filter(|_| action == Action::Install && plan.pending().is_some())
}

fn status(context: &mut Context, engines: &[&str]) -> Result<()> {
    let statuses = installs::status(&context.folders, &context.homes()?, &context.env, engines)?;
    if context.ui.json {
        return context.ui.json(&statuses);
    }
    let row = |status: &HookStatus| {
        let style = match status.state {
            HookState::Working => ui::GOOD,
            HookState::Installed | HookState::Missing => ui::PLAIN,
            _ => ui::BAD,
        };
        let heard = status.heard_at.map(|at| format!("heard {} ago", words::span(Time::now().since(at))));
        [
            Cell::plain(status.engine),
            Cell::new(style, format!("{:?}", status.state).to_lowercase()),
            Cell::plain(words::short_path(&status.file)),
            Cell::plain(status.next_step.clone().or(heard).unwrap_or_default()),
        ]
    };
    Table { headings: ["ENGINE", "HOOKS", "FILE", "NOTE"], rows: statuses.iter().map(row).collect() }
        .print(&mut context.ui)
}
