use anyhow::Result;
use paddock_engines::Mode;

use super::Context;
use super::several::{self, Report, STARTS_AT_ONCE, Selector};
use super::values::Route;
use crate::observe::{Agent, Known};
use crate::panes::{Changes, Destination, Moment};

/// Start an agent again in its pane, with its conversation
#[derive(clap::Args)]
pub struct Args {
    /// Their names, panes or ids
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// If it is in a turn, wait for the end of that
    #[arg(long, conflicts_with = "now")]
    when_idle: bool,
    /// If it is in a turn, interrupt that. A draft in its prompt box is lost
    #[arg(long)]
    now: bool,
    /// Change its mode: auto, ask, edits, plan or bypass
    #[arg(long)]
    mode: Option<Mode>,
    /// Change its model
    #[arg(long)]
    model: Option<String>,
    #[command(flatten)]
    selector: Selector,
}

/// Move an agent to a relay or back, in its pane and with its conversation
#[derive(clap::Args)]
#[command(mut_group("route", |group| group.required(true)))]
pub struct Retarget {
    #[command(flatten)]
    route: Route,
    #[command(flatten)]
    restart: Args,
}

pub fn retarget(context: &mut Context, args: Retarget) -> Result<()> {
    run(context, args.restart, args.route.destination())
}

pub fn run(context: &mut Context, args: Args, destination: Option<Destination>) -> Result<()> {
    let control = context.control()?;
    let agents = args.selector.choose(context, &control, &args.agents)?;
    let moment = match (args.when_idle, args.now) {
        (true, _) => Moment::WhenIdle,
        (_, true) => Moment::Now,
        _ => Moment::Refuse,
    };
    let changes = Changes { destination, mode: args.mode, model: args.model };
    // One that works on must not hold up the others.
    let at_once = if args.when_idle { usize::MAX } else { STARTS_AT_ONCE };
    several::act(context, &control, agents, at_once, |known| {
        let place = match &changes.destination {
            Some(Destination::Relay(name)) => format!("on the relay \"{name}\""),
            Some(Destination::OwnLogin) => "on its own login".to_owned(),
            None => "restarted".to_owned(),
        };
        if changes_nothing(&known.agent, &changes) {
            return Ok(Report::done(known.clone(), format!("already {place}")));
        }
        Ok(started(control.restart(&known.agent, &changes, moment)?, &place))
    })
}

pub fn started(known: Known, words: &str) -> Report {
    let waits = known.view.waiting_for.map(|needs| format!(", and waiting ({needs})")).unwrap_or_default();
    Report::done(known, format!("{words}{waits}"))
}

fn changes_nothing(agent: &Agent, changes: &Changes) -> bool {
    let is_there = match &changes.destination {
        Some(Destination::Relay(name)) => agent.launch.relay.as_ref() == Some(name),
        Some(Destination::OwnLogin) => agent.launch.relay.is_none() && agent.launch.gateway.is_none(),
        None => false,
    };
    is_there && agent.is_live() && changes.mode.is_none() && changes.model.is_none()
}
