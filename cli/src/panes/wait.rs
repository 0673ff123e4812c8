//! Waiting for agents to come to rest, and telling how they did.

use std::time::Duration;

use anyhow::Result;
use paddock_engines::{Outcome, State, Time, Turn, WaitingFor};

use super::keyboard::has_exited;
use super::send::Sent;
use super::{Control, Deadline};
use crate::exit::Exit;
use crate::observe::{Agent, Amendment, Known};
use crate::store::{History, Prompted};

/// The pause between looks for something that may bring no news.
pub(super) const BRIEF: Duration = Duration::from_millis(50);
/// The pause between looks for something that does.
pub(super) const LONG: Duration = Duration::from_secs(30);
/// How long an idle agent is given to begin on a prompt, and on a slash command, which may start no turn.
const TO_BEGIN: Duration = Duration::from_secs(30);
const TO_BEGIN_COMMAND: Duration = Duration::from_millis(1500);
/// A quick turn can be over this long before any of it is on disk.
const LATE_RECORD: Duration = Duration::from_secs(3);
/// An auto mode asks too, and answers itself within this long.
const PASSING_REQUEST: Duration = Duration::from_millis(300);
/// A dialog can come this long after the hook that announces it.
pub(super) const LATE_DIALOG: Duration = Duration::from_secs(2);
/// A hook can end a turn this long before its answer is on disk.
const LATE_ANSWER: Duration = Duration::from_secs(10);

impl Control {
    /// Waits until each of `agents`, or `any` one, has stopped working. Gives each with its verdict, if it has one.
    pub fn wait(
        &self,
        agents: Vec<Known>,
        any: bool,
        deadline: Deadline,
    ) -> Result<Vec<(Known, Option<Result<()>>)>> {
        let mut watched: Vec<(Known, Option<Result<()>>)> =
            agents.into_iter().map(|known| (known, None)).collect();
        loop {
            for (known, verdict) in watched.iter_mut().filter(|(_, verdict)| verdict.is_none()) {
                *known = self.refresh(&known.agent)?;
                if rests(&known.agent) && !is_passing(&known.agent) {
                    *verdict = Some(self.judge(&known.agent));
                }
            }
            let busy: Vec<&Known> =
                watched.iter().filter(|(_, verdict)| verdict.is_none()).map(|(known, _)| known).collect();
            if busy.is_empty() || (any && busy.len() < watched.len()) {
                return Ok(watched);
            }
            if deadline.has_passed() {
                for (known, verdict) in &mut watched {
                    verdict.get_or_insert_with(|| Err(timed_out(&known.agent)));
                }
                return Ok(watched);
            }
            let patience = busy.iter().map(|known| pause(&known.agent)).min().unwrap_or(LONG);
            self.daemon()?.await_news(&busy, deadline.limit(patience))?;
        }
    }

    /// The agent, once it passes `test`.
    pub(super) fn until(
        &self,
        mut known: Known,
        deadline: Deadline,
        test: impl Fn(&Agent) -> bool,
    ) -> Result<Known> {
        while !test(&known.agent) || is_passing(&known.agent) {
            if deadline.has_passed() {
                return Err(timed_out(&known.agent));
            }
            known = self.next_news(&known, deadline.limit(pause(&known.agent)))?;
        }
        Ok(known)
    }

    /// The turn that a prompt started or joined, once it has completed.
    pub(super) fn turn_after(
        &self,
        known: Known,
        sent: &Sent,
        deadline: Deadline,
    ) -> Result<(Known, Option<Turn>)> {
        let history = History::open(&self.folders)?;
        let mut known = self.until(known, deadline, rests)?;
        let mut late = Deadline::after(LATE_ANSWER);
        loop {
            let mut turns = turns_since(&history, &known.agent, sent.at)?.into_iter();
            let turn =
                if sent.is_aside { turns.next_back() } else { turns.find(|turn| turn.started_at >= sent.at) };
            let agent = &known.agent;
            let outcome = turn.as_ref().and_then(|turn| turn.outcome);
            if outcome == Some(Outcome::Completed) && agent.status.state() != State::Waiting {
                self.amend(agent, Amendment::See)?;
                return Ok((known, turn));
            }
            unless_stuck(agent)?;
            let is_command = agent.told.as_ref().is_some_and(|told| is_command(&told.text));
            let gives_up = late.has_passed();
            match outcome.or(agent.outcome().filter(|_| !agent.is_owed_a_turn())) {
                _ if turn.is_none() && is_command && !sent.is_aside => return Ok((known, None)),
                Some(Outcome::Interrupted) => {
                    return Err(
                        Exit::AgentFailed.because(format!("the turn of {} was interrupted", agent.name))
                    );
                }
                Some(Outcome::Failed) if outcome.is_some() || gives_up => return Err(failed(agent, turn)),
                _ if gives_up => {
                    anyhow::bail!("{} has finished, but its answer is not in its transcript", agent.name)
                }
                _ => known = self.next_news(&known, BRIEF)?,
            }
            if !rests(&known.agent) {
                known = self.until(known, deadline, rests)?;
                late = Deadline::after(LATE_ANSWER);
            }
        }
    }

    fn judge(&self, agent: &Agent) -> Result<()> {
        unless_stuck(agent)?;
        if agent.outcome() != Some(Outcome::Failed) {
            return Ok(());
        }
        Err(failed(agent, turns_since(&History::open(&self.folders)?, agent, Time::now())?.pop()))
    }
}

/// The turns of the agent's session that began at `since` or later, and always the last.
fn turns_since(history: &History, agent: &Agent, since: Time) -> Result<Vec<Turn>> {
    let Some(session) = agent.stored_session(history)? else { return Ok(Vec::new()) };
    history.turns_since(&session, session.summary.prompted_at().map_or(since, |last| last.min(since)))
}

/// Whether nothing more will happen unless someone acts.
pub(super) fn rests(agent: &Agent) -> bool {
    !agent.is_held()
        && !expects_turn(agent)
        && !matches!(agent.status.state(), State::Starting | State::Working)
}

/// Whether it is idle only because it has yet to begin on a prompt, or to record the turn.
pub(super) fn expects_turn(agent: &Agent) -> bool {
    let is_open = |told: &&Prompted| agent.status.state() == State::Idle && agent.status.opened_at < told.at;
    agent.told.as_ref().filter(is_open).is_some_and(|told| {
        let allowed = match agent.is_owed_a_turn() {
            _ if is_command(&told.text) => TO_BEGIN_COMMAND,
            true => TO_BEGIN,
            false => LATE_RECORD,
        };
        Time::now().since(told.at.max(agent.since)) < allowed
    })
}

pub(super) fn is_command(prompt: &str) -> bool {
    let first = prompt.split_whitespace().next().unwrap_or_default();
    first.strip_prefix('/').is_some_and(|name| !name.contains('/'))
}

/// Whether it is too soon to say that the agent needs the user.
fn is_passing(agent: &Agent) -> bool {
    let is_undrawn = || {
        let sight = agent.pane.as_ref().and_then(|pane| pane.look().ok());
        sight.is_some_and(|sight| agent.vendor().signs().dialog(&sight.screen).is_none())
    };
    has_just_asked(agent, PASSING_REQUEST) || (has_just_asked(agent, LATE_DIALOG) && is_undrawn())
}

fn has_just_asked(agent: &Agent, within: Duration) -> bool {
    agent.status.state() == State::Waiting && Time::now().since(agent.since) < within
}

fn pause(agent: &Agent) -> Duration {
    match agent.status.state() {
        _ if agent.is_held() || expects_turn(agent) || has_just_asked(agent, 2 * LATE_DIALOG) => 2 * BRIEF,
        State::Starting => 10 * BRIEF,
        _ => LONG,
    }
}

/// Fails if the agent has exited, or needs the user.
pub(super) fn unless_stuck(agent: &Agent) -> Result<()> {
    let name = &agent.name;
    let doing = agent.status.doing().map(|doing| format!(" ({doing})")).unwrap_or_default();
    Err(Exit::NeedsUser.because(match agent.status.waiting_for() {
        _ if !agent.is_live() => return Err(has_exited(name)),
        None => return Ok(()),
        Some(WaitingFor::Approval) => {
            format!("{name} is waiting for an approval{doing}: `paddock approve` or `deny` it")
        }
        Some(WaitingFor::Question) => {
            format!("{name} is asking a question: `paddock answer {name}` shows it")
        }
        Some(WaitingFor::Setup) => {
            format!("{name} has a set-up dialog open: `paddock answer {name}` shows it")
        }
    }))
}

pub(super) fn timed_out(agent: &Agent) -> anyhow::Error {
    Exit::Timeout.because(format!("the time is up, and {} is still busy", agent.name))
}

fn failed(agent: &Agent, turn: Option<Turn>) -> anyhow::Error {
    let reason = turn.and_then(|turn| turn.error).map(|reason| format!(": {reason}")).unwrap_or_default();
    let name = &agent.name;
    // A provider can refuse what another wrote, such as signed reasoning.
    let way_back = match &agent.launch.relay {
        Some(relay) => {
            format!("\nIt is on the relay \"{relay}\". `paddock retarget {name} --own-login` moves it back.")
        }
        None => String::new(),
    };
    Exit::AgentFailed.because(format!("the turn of {name} failed{reason}{way_back}"))
}
