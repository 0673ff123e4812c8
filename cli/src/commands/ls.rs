use anyhow::Result;
use paddock_engines::{Outcome, Prices, State, Time};

use super::Context;
use crate::folders::Folders;
use crate::observe::{AgentView, Known};
use crate::recap::headline;
use crate::store::History;
use crate::tmux;
use crate::ui::{self, Cell, Table, words};
use crate::usage::{ALWAYS, Spend, alerts, gauges};

/// List the running agents, those that need you first
#[derive(clap::Args, Default)]
pub struct Args {
    /// Include all that exited in the last day, not only in the last five minutes
    #[arg(short, long)]
    all: bool,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let mut agents = context.agents(args.all)?;
    let (lost, now) = (agents.iter().filter(|known| known.view.lost).count() as u64, Time::now());
    agents.retain(|known| args.all || known.agent.is_listed(now));
    agents.sort_by_cached_key(|Known { view, .. }| (view.state, !view.unseen, view.name.clone()));
    let (history, (config, prices)) = (History::open(&context.folders)?, context.pricing()?);
    let costs = add_figures(&mut agents, &history, &context.folders, &prices)?;
    if context.ui.json {
        return context.ui.json(&with_dialogs(agents));
    }
    let limits = || gauges::limits(&history, &context.folders.state, &context.homes()?);
    alerts::passed(&config.alerts, &history, &prices, limits)?
        .iter()
        .for_each(|alert| ui::hint(&format!("Alert: {alert}.")));
    if lost > 0 {
        ui::hint(&format!(
            "Lost with tmux or the machine: {}. See `paddock restore`.",
            words::counted(lost, "agent")
        ));
    }
    if agents.is_empty() {
        ui::hint(
            "No agent is running. Start one with `paddock new` or as you always do, or see past ones with `paddock sessions`.",
        );
        return Ok(());
    }
    let row = |(Known { view: agent, .. }, cost): (&Known, String)| {
        [
            Cell::plain(&agent.name),
            match &agent.relay {
                Some(relay) => {
                    Cell::plain(format!("{} → {}", agent.engine, relay.split("://").last().unwrap_or(relay)))
                }
                None => Cell::plain(&agent.engine),
            },
            state(agent),
            Cell::plain(words::span(now.since(agent.since))),
            Cell::plain(agent.pane.as_deref().unwrap_or("-")),
            Cell::right(ui::PLAIN, cost),
            Cell::right(
                ui::PLAIN,
                agent.context_percent.map_or("-".to_owned(), |percent| format!("{percent}%")),
            ),
            match &agent.doing {
                Some(doing) => Cell::plain(doing),
                None => Cell::new(
                    ui::DIM,
                    agent.headline.as_deref().or(agent.title.as_deref()).unwrap_or_default(),
                ),
            },
        ]
    };
    Table {
        headings: ["NAME", "ENGINE", "STATE", "FOR", "PANE", "COST", "CONTEXT", "DOING"],
        rows: agents.iter().zip(costs).map(row).collect(),
    }
    .print(&mut context.ui)
}

/// Gives each agent its session's cost, context and headline. Returns the costs in words.
fn add_figures(
    agents: &mut [Known],
    history: &History,
    folders: &Folders,
    prices: &Prices,
) -> Result<Vec<String>> {
    let add = |Known { agent, view, .. }: &mut Known| {
        let Some(session) = agent.stored_session(history)? else { return Ok("-".to_owned()) };
        let spend = Spend::of(history, prices, &session, &ALWAYS)?;
        view.cost_usd = spend.dollars();
        view.context_percent = gauges::context_percent(history, &folders.state, prices, &session)?;
        if let Some(last) =
            session.summary.prompted_at().filter(|_| matches!(view.state, State::Idle | State::Exited))
        {
            view.headline = history
                .turns_since(&session, last)?
                .last()
                .filter(|turn| turn.outcome.is_some())
                .map(headline);
        }
        Ok(if spend.is_recorded() { spend.cost() } else { "-".to_owned() })
    };
    agents.iter_mut().map(add).collect()
}

/// The agents, each with the dialog that it is waiting at.
pub fn with_dialogs(agents: Vec<Known>) -> Vec<AgentView> {
    let waiting = agents.iter().filter(|known| known.view.state == State::Waiting);
    let screens = tmux::capture(
        waiting.filter_map(|Known { agent, .. }| Some((agent.id.clone(), agent.pane.as_ref()?))),
    );
    let with_dialog = |Known { agent, view, .. }| AgentView {
        dialog: screens.get(&agent.id).and_then(|screen| agent.vendor().signs().dialog(screen)),
        ..view
    };
    agents.into_iter().map(with_dialog).collect()
}

fn state(agent: &AgentView) -> Cell {
    match (agent.state, agent.waiting_for, agent.outcome) {
        (_, Some(needs), _) => Cell::new(ui::URGENT, format!("waiting {needs}")),
        (State::Idle, _, Some(Outcome::Failed)) => Cell::new(ui::BAD, "idle, failed"),
        (State::Idle, _, Some(Outcome::Interrupted)) => Cell::plain("idle, interrupted"),
        (State::Idle, ..) if agent.unseen => Cell::new(ui::GOOD, "idle, done"),
        (State::Idle, ..) => Cell::plain(agent.state),
        (State::Working, ..) => Cell::new(ui::ACTIVE, agent.state),
        _ if agent.lost => Cell::new(ui::BAD, "exited, lost"),
        _ => Cell::new(ui::DIM, agent.state),
    }
}
