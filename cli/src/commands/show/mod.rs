mod blocks;

use std::collections::HashSet;

use anyhow::Result;
use blocks::{Format, blocks};
use clap::builder::NonEmptyStringValueParser;
use paddock_engines::{Tokens, Turn};
use serde::Serialize;

use super::Context;
use super::sessions::SessionView;
use crate::observe::daemon::{Client, Subscription};
use crate::store::{EventFilter, History, StoredSession};

/// Print a conversation
#[derive(clap::Args)]
pub struct Args {
    /// A session's id or the start of it, or an agent's name or pane
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    session: String,
    /// Go on printing as the conversation grows. With --json, each line is the whole of it again
    #[arg(short, long)]
    follow: bool,
    /// Print Markdown
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Include the agent's reasoning
    #[arg(long)]
    reasoning: bool,
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    session: SessionView<'a>,
    turns: &'a [Turn],
    subagents: Vec<&'a str>,
    /// Of the whole session, with its sub-agents and what was spent between turns.
    usage: Option<Tokens>,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let history = context.history()?;
    let mut session = context.session(&history, &args.session)?;
    let mut subscription = args.follow.then(|| Subscription::start(&context.folders)).transpose()?;
    let format = if args.markdown { Format::Markdown } else { Format::Terminal };
    let mut printed = HashSet::new();
    loop {
        let seq = history.last_seq()?;
        let (turns, subagents, usage) = history.with_subagents(&session)?;
        if context.ui.json {
            let subagents = subagents.iter().map(|subagent| &*subagent.id).collect();
            context.ui.json(&Shown { session: (&session).into(), turns: &turns, subagents, usage })?;
        } else {
            for (place, block) in blocks(&session, &turns, args.reasoning) {
                if printed.insert(place) {
                    block.print(&mut context.ui, format)?;
                }
            }
        }
        if let Some(daemon) = Client::running(&context.folders)? {
            daemon.mark_seen(&session.id)?;
        }
        let Some(subscription) = &mut subscription else { return Ok(()) };
        context.ui.flush()?;
        wait_for_news(&history, &session, seq, subscription)?;
        session = history.session(&session.engine, &session.id)?.unwrap_or(session);
    }
}

fn wait_for_news(
    history: &History,
    session: &StoredSession,
    mut after: u64,
    subscription: &mut Subscription,
) -> Result<()> {
    let mut has_news = false;
    while !has_news {
        subscription.wait()?;
        after = history.events(&EventFilter { after, family: Some(session), since: None }, |_| {
            has_news = true;
            Ok(())
        })?;
    }
    Ok(())
}
