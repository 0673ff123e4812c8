use anstyle::Style;
use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use paddock_engines::{PRICE_SOURCE, Time};
use serde::Serialize;

use super::Context;
use super::filter::Filter;
use crate::observe::Known;
use crate::observe::daemon::Client;
use crate::store::History;
use crate::ui::{self, Cell, Table, Ui, words};
use crate::usage::gauges::{self, Limit};
use crate::usage::{self, By, Group, Spend, alerts, prices};

const BAR: usize = 16;
const FIGURES: [&str; 8] = [
    "requests",
    "input",
    "cache_read",
    "cache_write",
    "output",
    "cost_usd",
    "unpriced_requests",
    "working_seconds",
];

/// Add up tokens, cost and working time, and show the accounts' limits
#[derive(clap::Args)]
pub struct Args {
    /// One row for each [default: engine and model]
    #[arg(long, ignore_case = true)]
    by: Option<By>,
    #[command(flatten)]
    filter: Filter,
    /// Only this session and its sub-agents: an id or the start of one, or an agent's name or pane
    #[arg(long, conflicts_with_all = ["engine", "dir"], value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Print the rows as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Fetch today's prices first: from LiteLLM's list, or from a copy of it
    #[arg(long, value_name = "URL|FILE", num_args = 0..=1, default_missing_value = PRICE_SOURCE)]
    update_prices: Option<String>,
}

#[derive(Serialize)]
struct Report<'a> {
    rows: &'a [Group],
    total: Spend,
    prices_as_of: &'a str,
    limits: Vec<Limit>,
    context: Vec<Fullness>,
    alerts: Vec<String>,
}

#[derive(Serialize)]
struct Fullness {
    agent: String,
    percent: u64,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let history = context.history()?;
    if let Some(source) = &args.update_prices {
        let count = prices::update(&context.folders, source)?.count() as u64;
        ui::hint(&format!("Took the prices of {}.", words::counted(count, "model")));
    }
    let (config, prices) = context.pricing()?;
    let sessions = match &args.session {
        Some(name) => history.family(&context.session(&history, name)?)?,
        None => args.filter.sessions(&history, &context.env)?,
    };
    let rows = usage::grouped(&history, &prices, &sessions, &args.filter.period(), args.by)?;
    let labels = By::labels(args.by);
    if args.csv {
        return print_csv(&mut context.ui, labels, &rows);
    }
    let limits = gauges::limits(&history, &context.folders.state, &context.homes()?)?;
    let report = Report {
        rows: &rows,
        total: usage::total(&rows),
        prices_as_of: &prices.date,
        context: fullness(context, &history, &prices)?,
        alerts: alerts::passed(&config.alerts, &history, &prices, || Ok(limits.clone()))?,
        limits,
    };
    if context.ui.json {
        return context.ui.json(&report);
    }
    if rows.is_empty() {
        ui::hint("No usage is recorded.");
    } else {
        print_rows(&mut context.ui, &history, labels, &report)?;
    }
    print_gauges(&mut context.ui, &report)?;
    context.ui.flush()?;
    if report.total.unpriced > 0 {
        let count = words::counted(report.total.unpriced, "request");
        ui::hint(&format!("No price is known for {count}. Try --update-prices, or give one in the config."));
    }
    report.alerts.iter().for_each(|alert| ui::hint(&format!("Alert: {alert}.")));
    Ok(())
}

/// Of the live agents, if the daemon is running.
fn fullness(context: &Context, history: &History, prices: &paddock_engines::Prices) -> Result<Vec<Fullness>> {
    let Some(daemon) = Client::running(&context.folders)? else { return Ok(Vec::new()) };
    let mut all = Vec::new();
    for Known { agent, .. } in daemon.agents(false)?.into_iter().filter(|known| known.agent.is_live()) {
        let Some(session) = agent.stored_session(history)? else { continue };
        let percent = gauges::context_percent(history, &context.folders.state, prices, &session)?;
        all.extend(percent.map(|percent| Fullness { agent: agent.name, percent }));
    }
    Ok(all)
}

fn print_rows(ui: &mut Ui, history: &History, labels: &[&'static str], report: &Report) -> Result<()> {
    let ids = if labels[0] == "session" { history.session_ids()? } else { Vec::new() };
    let shown = |row: &Group, label: &str| match (label, &row.labels[label]) {
        (_, None) => "-".to_owned(),
        ("session", Some(id)) => super::sessions::unique_start(id, &ids).to_owned(),
        ("project", Some(path)) => words::short_path(path),
        ("started_at", Some(at)) => {
            at.parse::<jiff::Timestamp>().map_or(at.clone(), |at| words::local_time(at.into()))
        }
        (_, Some(text)) => text.clone(),
    };
    // With no price at all, the bars show output.
    let size = |spend: &Spend| {
        if report.total.dollars() > Some(0.0) {
            spend.dollars().unwrap_or(0.0)
        } else {
            spend.tokens.output as f64
        }
    };
    let largest = report.rows.iter().map(|row| size(&row.spend)).fold(0.0, f64::max);
    let (before, after) = labels.split_at(labels.len().min(2));
    let line = |style: Style, names: Vec<String>, spend: &Spend, bar: String, tail: Vec<String>| {
        let figures = spend.figures();
        let counts =
            [figures.requests, figures.input, figures.cache_read, figures.cache_write, figures.output];
        let counts = counts.map(|count| Cell::right(style, count.map(words::grouped).unwrap_or_default()));
        let rest = [
            Cell::right(style, words::duration(spend.working)),
            Cell::right(style, spend.cost()),
            Cell::new(ui::ACTIVE, bar),
        ];
        let names = names.into_iter().map(|name| Cell::new(style, name));
        names.chain(counts).chain(rest).chain(tail.into_iter().map(Cell::plain)).collect::<Vec<Cell>>()
    };
    let mut lines = Vec::new();
    for row in report.rows {
        let texts = |labels: &[&str]| labels.iter().map(|label| shown(row, label)).collect();
        lines.push(line(
            ui::PLAIN,
            texts(before),
            &row.spend,
            words::bar(size(&row.spend) / largest, BAR),
            texts(after),
        ));
    }
    let names = ["total", ""][..before.len()].iter().map(|name| (*name).to_owned()).collect();
    lines.push(line(ui::BOLD, names, &report.total, String::new(), vec![String::new(); after.len()]));
    let figures = ["requests", "input", "cache read", "cache write", "output", "working", "cost", ""];
    let headings = [before, &figures, after].concat();
    ui::print_columns(
        ui,
        headings.iter().map(|heading| heading.trim_end_matches("_at").to_uppercase()).collect(),
        lines,
    )
}

fn print_gauges(ui: &mut Ui, report: &Report) -> Result<()> {
    let share = |percent: f64| {
        let style = if percent >= 80.0 { ui::BAD } else { ui::ACTIVE };
        (Cell::right(ui::PLAIN, format!("{percent:.0}%")), Cell::new(style, words::bar(percent / 100.0, BAR)))
    };
    let limit = |limit: &Limit| {
        let (percent, bar) = share(limit.allowance.used_percent);
        let account = format!("{} {}", limit.engine, words::short_path(&limit.home));
        let resets = limit.allowance.resets_at.map(words::local_time).unwrap_or_default();
        let age = format!("{} ago", words::span(Time::now().since(limit.read_at)));
        [
            Cell::plain(account),
            Cell::plain(limit.period()),
            Cell::plain(resets),
            Cell::plain(age),
            percent,
            bar,
        ]
    };
    if !report.limits.is_empty() {
        ui.line(ui::PLAIN, "")?;
        Table {
            headings: ["ACCOUNT", "LIMIT", "RESETS", "READ", "USED", ""],
            rows: report.limits.iter().map(limit).collect(),
        }
        .print(ui)?;
    }
    let window = |fullness: &Fullness| {
        let (percent, bar) = share(fullness.percent as f64);
        [Cell::plain(&fullness.agent), percent, bar]
    };
    if !report.context.is_empty() {
        ui.line(ui::PLAIN, "")?;
        Table { headings: ["AGENT", "CONTEXT", ""], rows: report.context.iter().map(window).collect() }
            .print(ui)?;
    }
    Ok(())
}

fn print_csv(ui: &mut Ui, labels: &[&str], rows: &[Group]) -> Result<()> {
    let mut out = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    out.write_record([labels, &FIGURES].concat())?;
    for row in rows {
        // A spreadsheet would run a cell that starts like a formula.
        let as_text = |label: &&str| {
            let text = ui::harmless(row.labels[label].as_deref().unwrap_or_default());
            if text.trim_start().starts_with(['=', '+', '-', '@']) {
                format!("'{text}")
            } else {
                text.into_owned()
            }
        };
        out.serialize((labels.iter().map(as_text).collect::<Vec<_>>(), row.spend.figures()))?;
    }
    ui.part(ui::PLAIN, &String::from_utf8(out.into_inner()?)?)
}
