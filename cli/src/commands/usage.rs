use anstyle::Style;
use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use paddock_engines::Tokens;
use serde::Serialize;

use super::Context;
use super::filter::Filter;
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
struct Report<'a> {
    rows: Vec<Row<'a>>,
    total: Total,
}

#[derive(Serialize)]
struct Row<'a> {
    engine: &'a str,
    model: Option<&'a str>,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Serialize)]
struct Total {
    #[serde(flatten)]
    counts: Counts,
    /// Paddock has no prices, and an unknown cost is never zero.
    cost_usd: Option<f64>,
}

/// All are `None` where the vendor recorded nothing.
#[derive(Clone, Copy, Default, Serialize)]
struct Counts {
    requests: Option<u64>,
    input: Option<u64>,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    output: Option<u64>,
}

impl Counts {
    fn new(requests: u64, tokens: Tokens) -> Counts {
        let [requests, input, cache_read, cache_write, output] =
            [requests, tokens.input, tokens.cache_read, tokens.cache_write, tokens.output].map(Some);
        Counts { requests, input, cache_read, cache_write, output }
    }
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
    let known = history.usage(&sessions, args.filter.period())?;
    let unrecorded = history.unrecorded(&sessions, &known)?;
    let total = match known.is_empty() && !unrecorded.is_empty() {
        true => Counts::default(),
        false => {
            Counts::new(known.iter().map(|row| row.requests).sum(), known.iter().map(|row| row.tokens).sum())
        }
    };
    let known = known.iter().map(|row| Row {
        engine: &row.engine,
        model: row.model.as_deref(),
        counts: Counts::new(row.requests, row.tokens),
    });
    let unrecorded = unrecorded.iter().map(|engine| Row { engine, model: None, counts: Counts::default() });
    let rows: Vec<Row> = known.chain(unrecorded).collect();
    if context.ui.json {
        return context.ui.json(&Report { rows, total: Total { counts: total, cost_usd: None } });
    }
    if rows.is_empty() {
        ui::hint("No usage is recorded.");
        return Ok(());
    }
    let line = |style: Style, engine: &str, model: &str, counts: Counts| {
        let [requests, input, cache_read, cache_write, output] =
            [counts.requests, counts.input, counts.cache_read, counts.cache_write, counts.output]
                .map(|count| count.map_or_else(|| Cell::plain(""), |count| Cell::number(style, count)));
        [Cell::new(style, engine), Cell::plain(model), requests, input, cache_read, cache_write, output]
    };
    let lines =
        rows.iter().map(|row| line(ui::PLAIN, row.engine, row.model.unwrap_or("not recorded"), row.counts));
    Table {
        headings: ["ENGINE", "MODEL", "REQUESTS", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT"],
        rows: lines.chain(total.requests.map(|_| line(ui::BOLD, "total", "", total))).collect(),
    }
    .print(&mut context.ui)
}
