use anstyle::Style;
use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use paddock_engines::Tokens;
use serde::Serialize;

use super::Context;
use super::filter::Filter;
use crate::store::UsageRow;
use crate::ui::{self, Cell, Table};

/// Add up the tokens used, by engine and model
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Only this session and its sub-agents: an id or the start of one, or an agent's name or pane
    #[arg(long, conflicts_with_all = ["engine", "dir"], value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
}

#[derive(Serialize)]
struct Report {
    rows: Vec<UsageRow>,
    total: Total,
}

#[derive(Serialize)]
struct Total {
    requests: u64,
    #[serde(flatten)]
    tokens: Tokens,
    /// Paddock has no prices, and an unknown cost is never zero.
    cost_usd: Option<f64>,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let history = context.history()?;
    let sessions = match &args.session {
        Some(name) => {
            let session = context.session(&history, name)?;
            history.subagents(&session)?.into_iter().chain([session]).collect()
        }
        None => args.filter.sessions(&history, &context.env)?,
    };
    let rows = history.usage(&sessions, args.filter.period())?;
    let (requests, tokens) =
        (rows.iter().map(|row| row.requests).sum(), rows.iter().map(|row| row.tokens).sum());
    if context.ui.json {
        return context.ui.json(&Report { rows, total: Total { requests, tokens, cost_usd: None } });
    }
    if rows.is_empty() {
        ui::hint("No usage is recorded.");
        return Ok(());
    }
    let line = |style: Style, engine: &str, model: &str, requests: u64, tokens: Tokens| {
        let [requests, input, cache_read, cache_write, output] =
            [requests, tokens.input, tokens.cache_read, tokens.cache_write, tokens.output]
                .map(|count| Cell::number(style, count));
        [Cell::new(style, engine), Cell::plain(model), requests, input, cache_read, cache_write, output]
    };
    let lines = rows.iter().map(|row| {
        line(ui::PLAIN, &row.engine, row.model.as_deref().unwrap_or("not recorded"), row.requests, row.tokens)
    });
    Table {
        headings: ["ENGINE", "MODEL", "REQUESTS", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT"],
        rows: lines.chain([line(ui::BOLD, "total", "", requests, tokens)]).collect(),
    }
    .print(&mut context.ui)
}
