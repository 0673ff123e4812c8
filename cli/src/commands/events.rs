use anyhow::Result;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};
use paddock_engines::Body;

use super::Context;
use super::filter::engine_name;
use crate::observe::daemon::{Client, Subscription};
use crate::store::{EventFilter, History};

/// Print events, one JSON object a line
#[derive(clap::Args)]
pub struct Args {
    /// Print events as they happen. Without --after, it starts from now and leaves out old history
    #[arg(short, long)]
    follow: bool,
    /// Start after the event with this seq
    #[arg(long, value_name = "SEQ")]
    after: Option<u64>,
    /// Only this session and its sub-agents: an id or the start of one, or an agent's name or pane
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Only these engines
    #[arg(long, value_delimiter = ',', value_parser = engine_name)]
    engine: Vec<&'static str>,
    /// Only these types
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', value_parser = PossibleValuesParser::new(Body::NAMES))]
    types: Vec<String>,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let history = if args.follow { History::open(&context.folders)? } else { context.history()? };
    let from_now = args.follow && args.after.is_none();
    let mut after = if from_now { history.last_seq()? } else { args.after.unwrap_or(0) };
    let mut subscription = None;
    if args.follow {
        context.homes()?;
        subscription = Some(Subscription::start(&context.folders)?);
    } else if let Some(daemon) = Client::running(&context.folders)? {
        // A fresh look brings the state events up to date with the others.
        daemon.agents(false)?;
    }
    let find = |name: &String| {
        match context.session(&history, name) {
            // A follower has not waited for old history, where the session may be.
            Err(_) if args.follow => context.session(&context.history()?, name),
            found => found,
        }
    };
    let session = args.session.as_ref().map(find).transpose()?;
    loop {
        after = history.events(&EventFilter { after, family: session.as_ref(), since: None }, |stored| {
            let is_wanted = (args.engine.is_empty() || args.engine.contains(&stored.engine))
                && (args.types.is_empty() || args.types.iter().any(|name| name == stored.event.body.name()))
                && !(from_now && stored.backfill);
            if is_wanted { context.ui.json(&stored) } else { Ok(()) }
        })?;
        let Some(subscription) = &mut subscription else { return Ok(()) };
        context.ui.flush()?;
        subscription.wait()?;
    }
}
