use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::Context;
use super::filter::Filter;
use super::sessions::unique_start;
use crate::folders::real_path;
use crate::search::{Found, Hit, Query, changes_to};
use crate::ui::{self, Ui, words};

/// Find sessions by their prompts, answers, commands and file paths
#[derive(clap::Args)]
pub struct Args {
    /// Words that must all be in one message, in any letter case. "Double quotes" keep a phrase together
    #[arg(required_unless_present = "file")]
    query: Vec<String>,
    /// The sessions that changed this file, or a file in this directory
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    #[command(flatten)]
    filter: Filter,
    /// List no more than this many sessions
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 20)]
    limit: usize,
}

#[derive(Serialize)]
struct Row<'a> {
    session: &'a str,
    engine: &'a str,
    #[serde(flatten)]
    hit: &'a Hit,
    hits: usize,
    title: Option<&'a str>,
    cwd: Option<&'a str>,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let query = (!args.query.is_empty()).then(|| Query::new(&args.query.join(" "))).transpose()?;
    let (history, period) = (context.history()?, args.filter.period());
    let is_wanted = args.filter.test(&context.env);
    let changers = args.file.as_ref().map(|given| {
        let path = real_path(&context.env.resolve(given));
        // A name that is no file here may be one in any project.
        changes_to(
            &history,
            &path,
            (given.is_relative() && !path.exists()).then_some(given),
            &period,
            &is_wanted,
        )
    });
    let mut found = match (&query, changers.transpose()?) {
        (Some(query), changers) => query.find(&history, &period, |session| {
            changers.as_ref().map_or(is_wanted(session), |changers| {
                changers.iter().any(|found| found.session.id == session.id)
            })
        })?,
        (None, changers) => changers.unwrap_or_default(),
    };
    let more = found.split_off(args.limit.min(found.len())).len() as u64;
    if context.ui.json {
        context.ui.json(&found.iter().map(row).collect::<Vec<_>>())?;
    } else {
        let ids = history.session_ids()?;
        found.iter().try_for_each(|found| print(&mut context.ui, &row(found), &ids, query.as_ref()))?;
    }
    context.ui.flush()?;
    if more > 0 {
        ui::hint(&format!("{} more: raise --limit to see them.", words::counted(more, "session")));
    } else if found.is_empty() {
        ui::hint("Nothing was found.");
    }
    Ok(())
}

fn row(Found { session, best, count }: &Found) -> Row<'_> {
    let (title, cwd) = (session.summary.title(), session.summary.info.cwd.as_deref());
    Row { session: &session.id, engine: &session.engine, hit: best, hits: *count, title, cwd }
}

fn print(ui: &mut Ui, row: &Row, ids: &[String], query: Option<&Query>) -> Result<()> {
    let (place, title) = (
        words::short_path(row.cwd.unwrap_or_default()),
        paddock_engines::one_line(row.title.unwrap_or_default(), 60),
    );
    ui.part(ui::BOLD, unique_start(row.session, ids))?;
    ui.part(ui::DIM, &format!("  {}  {}  {place}  ", row.engine, words::local_time(row.hit.at)))?;
    ui.line(ui::PLAIN, &title)?;
    ui.part(ui::DIM, &format!("  {}: ", row.hit.kind))?;
    let (snippet, mut printed) = (ui::harmless(&row.hit.snippet), 0);
    for place in query.map(|query| query.places(&snippet)).unwrap_or_default() {
        ui.part(ui::PLAIN, &snippet[printed..place.start])?;
        printed = place.end;
        ui.part(ui::URGENT, &snippet[place])?;
    }
    ui.part(ui::PLAIN, &snippet[printed..])?;
    ui.line(ui::DIM, &if row.hits > 1 { format!("  (+{})", row.hits - 1) } else { String::new() })
}
