use anyhow::Result;
use paddock_engines::Time;
use serde::Serialize;

use super::Context;
use super::filter::Filter;
use crate::store::StoredSession;
use crate::ui::{self, Cell, Table, words};

/// Ids are shown by no fewer characters than this.
const SHORTEST_ID: usize = 8;

/// List past and present conversations, newest first
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Include sub-agents
    #[arg(short, long)]
    all: bool,
    /// List no more than this many
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
}

#[derive(Serialize)]
pub struct SessionView<'a> {
    id: &'a str,
    engine: &'a str,
    cwd: Option<&'a str>,
    title: Option<&'a str>,
    model: Option<&'a str>,
    branch: Option<&'a str>,
    started_at: Option<Time>,
    updated_at: Time,
    parent: Option<&'a str>,
    forked_from: Option<&'a str>,
}

impl<'a> From<&'a StoredSession> for SessionView<'a> {
    fn from(StoredSession { id, engine, summary, .. }: &'a StoredSession) -> Self {
        SessionView {
            id,
            engine,
            cwd: summary.info.cwd.as_deref(),
            title: summary.title(),
            model: summary.info.model.as_deref(),
            branch: summary.info.branch.as_deref(),
            started_at: summary.started_at,
            updated_at: summary.updated_at,
            parent: summary.info.parent.as_deref(),
            forked_from: summary.info.forked_from.as_deref(),
        }
    }
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    #[derive(Serialize)]
    struct Row<'a> {
        #[serde(flatten)]
        session: SessionView<'a>,
        turns: u32,
    }

    let history = context.history()?;
    let mut sessions = args.filter.sessions(&history, &context.env)?;
    sessions.retain(|session| args.all || session.summary.info.parent.is_none());
    sessions.truncate(args.limit.unwrap_or(usize::MAX));
    if context.ui.json {
        let rows =
            sessions.iter().map(|session| Row { session: session.into(), turns: session.summary.turns });
        return context.ui.json(&rows.collect::<Vec<_>>());
    }
    if sessions.is_empty() {
        ui::hint("No sessions found. `paddock engines` shows where Paddock looks.");
        return Ok(());
    }
    let ids = history.session_ids()?;
    let row = |session: &StoredSession| {
        let mark = if session.summary.info.parent.is_some() { "↳ " } else { "" };
        [
            Cell::plain(unique_start(&session.id, &ids)),
            Cell::plain(&session.engine),
            Cell::plain(words::local_time(session.summary.updated_at)),
            Cell::number(ui::PLAIN, session.summary.turns.into()),
            Cell::plain(words::short_path(session.summary.info.cwd.as_deref().unwrap_or_default())),
            Cell::plain(format!("{mark}{}", session.summary.title().unwrap_or_default())),
        ]
    };
    Table {
        headings: ["ID", "ENGINE", "UPDATED", "TURNS", "DIRECTORY", "TITLE"],
        rows: sessions.iter().map(row).collect(),
    }
    .print(&mut context.ui)
}

/// The shortest start of `id` that no other of the sorted `ids` has. Ids that begin with a time need a long one.
pub fn unique_start<'a>(id: &'a str, ids: &[String]) -> &'a str {
    let place = ids.partition_point(|other| other.as_str() < id);
    let neighbours = ids[place.saturating_sub(1)..].iter().take(3).filter(|other| *other != id);
    let shared =
        neighbours.map(|other| id.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count()).max();
    &id[..id.ceil_char_boundary(SHORTEST_ID.max(shared.unwrap_or(0) + 1))]
}
