use std::time::Duration;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use paddock_engines::{Outcome, Time};
use serde::Serialize;

use super::Context;
use super::filter::Filter;
use super::sessions::unique_start;
use crate::observe::daemon::Client;
use crate::observe::{Amendment, Known};
use crate::projects::Projects;
use crate::recap::Recap;
use crate::recap::text::Line;
use crate::store::{History, StateStore, StoredSession};
use crate::ui::{self, Ui, words};
use crate::usage::ALWAYS;

const LAST_LOOK: &str = "recap";
const FIRST_LOOK: Duration = Duration::from_secs(24 * 3600);
/// Asking again this soon, perhaps for Markdown, is the same look.
const SAME_LOOK: Duration = Duration::from_secs(10 * 60);

/// Tell what a session did or, with none named, what all did since you last asked
#[derive(clap::Args)]
pub struct Args {
    /// A session's id or the start of it, or an agent's name or pane
    #[arg(conflicts_with_all = ["engine", "dir"], value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
    #[command(flatten)]
    filter: Filter,
    /// Print Markdown
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Add a summary by the model that each session itself uses
    #[arg(long)]
    ai: bool,
}

#[derive(Serialize)]
struct Project {
    project: String,
    sessions: Vec<Recap>,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let (history, (_, prices), control) = (context.history()?, context.pricing()?, context.control()?);
    let agents = context.agents(false)?;
    let period = args.filter.period();
    let recap = |session: &StoredSession, since: Time| {
        let live = running(&agents, session);
        let mut recap =
            Recap::of(&history, &prices, session, &(since..period.end), live.map(|known| &known.view))?;
        if args.ai && !recap.turns.is_empty() {
            let _one_at_a_time = context.folders.lock("summary.lock")?;
            recap.summarise(&history, session, &|prompt| {
                control.consult(session, live.map(|known| &known.agent), prompt)
            });
            recap
                .summary_error
                .iter()
                .for_each(|why| ui::hint(&format!("No summary of {}: {why}", session.id)));
        }
        anyhow::Ok(recap)
    };
    if let Some(name) = &args.session {
        let session = context.session(&history, name)?;
        let recap = recap(&session, period.start)?;
        if let Some(known) = running(&agents, &session) {
            Client::start(&context.folders)?.amend(&known.agent.id, Amendment::See)?;
        }
        return if context.ui.json {
            context.ui.json(&recap)
        } else {
            print(&mut context.ui, recap.in_full(), args.markdown)
        };
    }

    let (state, now) = (StateStore::open(&context.folders)?, Time::now());
    let last_look = match state.mark::<(Time, Time)>(LAST_LOOK)? {
        Some((since, at)) if now.since(at) < SAME_LOOK => since,
        Some((_, at)) => at,
        None => now.minus(FIRST_LOOK),
    };
    let since = if period.start == ALWAYS.start { last_look } else { period.start };
    let mut recaps = Vec::new();
    for session in active(&history, &agents, since)?.into_iter().filter(args.filter.test(&context.env)) {
        recaps.extend(Some(recap(&session, since)?).filter(|recap| !recap.turns.is_empty()));
    }
    let projects = by_project(recaps);
    if context.ui.json {
        context.ui.json(&serde_json::json!({"since": since, "projects": projects}))?;
    } else if projects.is_empty() {
        ui::hint(&format!(
            "Nothing has happened since {}. --since looks further back.",
            words::local_time(since)
        ));
    } else {
        let (ids, mut lines) =
            (history.session_ids()?, vec![Line::Heading(format!("Since {}", words::local_time(since)))]);
        for Project { project, sessions } in &projects {
            lines.push(Line::Section(words::short_path(project)));
            lines.extend(sessions.iter().flat_map(|recap| recap.in_brief(unique_start(&recap.id, &ids))));
        }
        print(&mut context.ui, lines, args.markdown)?;
    }
    context.ui.flush()?;
    if args.filter.is_used() { Ok(()) } else { state.set_mark(LAST_LOOK, &(since, now)) }
}

pub fn running<'a>(agents: &'a [Known], session: &StoredSession) -> Option<&'a Known> {
    agents.iter().find(|known| known.agent.is_live() && known.agent.is_in(session))
}

/// The top-level sessions with news, and those that are waiting or at work however long they have been silent.
fn active(history: &History, agents: &[Known], since: Time) -> Result<Vec<StoredSession>> {
    let mut sessions = history.sessions(since)?;
    for known in agents
        .iter()
        .filter(|known| known.agent.is_live() && known.view.state != paddock_engines::State::Idle)
    {
        sessions.extend(
            known.agent.stored_session(history)?.filter(|session| session.summary.updated_at < since),
        );
    }
    sessions.retain(|session| session.summary.info.parent.is_none());
    Ok(sessions)
}

/// What needs attention comes first, among projects and within each.
fn by_project(mut recaps: Vec<Recap>) -> Vec<Project> {
    recaps.sort_by_key(|recap| {
        let is_stuck = recap.needs.is_some() && recap.outcome != Some(Outcome::Completed);
        (!is_stuck, recap.needs.is_none(), recap.outcome.is_some(), std::cmp::Reverse(recap.updated_at))
    });
    let (mut names, mut projects) = (Projects::default(), Vec::<Project>::new());
    for recap in recaps {
        let project = names.of(recap.cwd.as_deref().unwrap_or("unknown"));
        match projects.iter_mut().find(|known| known.project == project) {
            Some(known) => known.sessions.push(recap),
            None => projects.push(Project { project, sessions: vec![recap] }),
        }
    }
    projects
}

fn print(ui: &mut Ui, lines: Vec<Line>, markdown: bool) -> Result<()> {
    lines.into_iter().try_for_each(|line| match (line, markdown) {
        (Line::Heading(text), true) => ui.line(ui::PLAIN, &format!("# {text}")),
        (Line::Heading(text), false) => ui.line(ui::BOLD, &text),
        (Line::Facts(text), false) => ui.line(ui::DIM, &text),
        (Line::Urgent(text), true) => ui.line(ui::PLAIN, &format!("\n**Needs you.** {text}")),
        (Line::Urgent(text), false) => ui.line(ui::URGENT, &format!("\nNeeds you. {text}")),
        (Line::Section(text), true) => ui.line(ui::PLAIN, &format!("\n## {text}\n")),
        (Line::Section(text), false) => ui.line(ui::BOLD, &format!("\n{text}")),
        (Line::Item(depth, text), true) => ui.line(ui::PLAIN, &format!("{}- {text}", "  ".repeat(depth))),
        (Line::Item(depth, text), false) => ui.line(ui::PLAIN, &format!("{}{text}", ["  ", "      "][depth])),
        (Line::Facts(text) | Line::Prose(text), _) => ui.line(ui::PLAIN, &format!("\n{text}")),
    })
}
