use anyhow::Result;
use paddock_engines::{Outcome, State, Time};

use super::Context;
use crate::observe::AgentView;
use crate::ui::{self, Cell, Table, words};

/// List the running agents, those that need you first
#[derive(clap::Args, Default)]
pub struct Args {
    /// Include all that exited in the last day, not only in the last five minutes
    #[arg(short, long)]
    all: bool,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let mut agents = context.agents(args.all)?;
    agents.sort_by(|a, b| (a.state, !a.unseen, &a.name).cmp(&(b.state, !b.unseen, &b.name)));
    if context.ui.json {
        return context.ui.json(&agents);
    }
    if agents.is_empty() {
        ui::hint(
            "No agent is running. Start one as you always do, or see past ones with `paddock sessions`.",
        );
        return Ok(());
    }
    let now = Time::now();
    let row = |agent: &AgentView| {
        [
            Cell::plain(&agent.name),
            Cell::plain(&agent.engine),
            state(agent),
            Cell::plain(words::span(now.since(agent.since))),
            Cell::plain(agent.pane.as_deref().unwrap_or("-")),
            match &agent.doing {
                Some(doing) => Cell::plain(doing),
                None => Cell::new(ui::DIM, agent.title.as_deref().unwrap_or_default()),
            },
        ]
    };
    Table {
        headings: ["NAME", "ENGINE", "STATE", "FOR", "PANE", "DOING"],
        rows: agents.iter().map(row).collect(),
    }
    .print(&mut context.ui)
}

fn state(agent: &AgentView) -> Cell {
    match (agent.state, agent.waiting_for, agent.outcome) {
        (_, Some(needs), _) => Cell::new(ui::URGENT, format!("waiting {needs}")),
        (State::Idle, _, Some(Outcome::Failed)) => Cell::new(ui::BAD, "idle, failed"),
        (State::Idle, _, Some(Outcome::Interrupted)) => Cell::plain("idle, interrupted"),
        (State::Idle, ..) if agent.unseen => Cell::new(ui::GOOD, "idle, done"),
        (State::Idle, ..) => Cell::plain(agent.state),
        (State::Working, ..) => Cell::new(ui::ACTIVE, agent.state),
        _ => Cell::new(ui::DIM, agent.state),
    }
}
