//! An agent as users are shown it.

use anyhow::Result;
use paddock_engines::{Dialog, Mode, Outcome, State, Time, WaitingFor};
use serde::{Deserialize, Serialize};

use super::agent::Agent;
use crate::store::History;

/// A row of `paddock ls`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentView {
    pub id: String,
    pub name: String,
    pub engine: String,
    pub state: State,
    pub waiting_for: Option<WaitingFor>,
    pub outcome: Option<Outcome>,
    pub unseen: bool,
    pub since: Time,
    pub pane: Option<String>,
    pub pid: Option<u32>,
    pub session: Option<String>,
    pub cwd: String,
    pub title: Option<String>,
    pub doing: Option<String>,
    /// A relay's name, or else the URL of a gateway that Paddock did not choose.
    pub relay: Option<String>,
    pub gateway: Option<String>,
    pub launcher: Option<String>,
    pub profile: Option<String>,
    pub mode: Option<Mode>,
    /// It exited without the user ending it.
    pub lost: bool,
    // The daemon leaves the rest to whoever wants it.
    #[serde(skip_deserializing)]
    pub dialog: Option<Dialog>,
    /// Of its last turn, once that is over.
    pub headline: Option<String>,
    pub cost_usd: Option<f64>,
    pub context_percent: Option<u64>,
}

/// All that the daemon knows of an agent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Known {
    pub view: AgentView,
    pub agent: Agent,
    /// It differs whenever there is news of the agent.
    pub revision: u64,
}

impl Known {
    pub fn of(agent: &Agent, history: &History) -> Result<Known> {
        let summary = agent.stored_session(history)?.map(|session| session.summary).unwrap_or_default();
        let launch = &agent.launch;
        let view = AgentView {
            id: agent.id.clone(),
            name: agent.name.clone(),
            engine: agent.engine.clone(),
            state: agent.status.state(),
            waiting_for: agent.status.waiting_for(),
            outcome: agent.outcome(),
            unseen: agent.status.unseen,
            since: agent.since,
            pane: agent.pane.as_ref().map(|pane| pane.id.clone()),
            pid: agent.process.map(|process| process.pid),
            session: agent.session.clone(),
            cwd: summary.info.cwd.as_ref().unwrap_or(&agent.cwd).clone(),
            title: summary.title().map(str::to_owned),
            doing: agent.status.doing().map(str::to_owned),
            relay: launch.relay.clone().or(launch.gateway.clone()),
            gateway: launch.gateway.clone(),
            launcher: (!launch.via.is_empty()).then(|| launch.via.join(" ")),
            profile: launch.profile.clone(),
            mode: launch.mode,
            lost: agent.is_lost,
            dialog: None,
            headline: None,
            cost_usd: None,
            context_percent: None,
        };
        Ok(Known { view, agent: agent.clone(), revision: agent.revision })
    }
}
