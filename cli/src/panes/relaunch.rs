//! Starting an agent again with its conversation: in its own pane, or in a new one.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::keyboard::{REACTION, pane_of};
use super::launch::{Identity, Site, callers_site};
use super::prepare::{Prepared, costs};
use super::prompt::Prompt;
use super::revival::{Changes, Past};
use super::stop::is_in_turn;
use super::{Control, Deadline, wait};
use crate::exit::Exit;
use crate::observe::process::ProcessId;
use crate::observe::{Agent, Amendment, Known, name_from};
use crate::store::StoredSession;
use crate::{tmux, ui};

#[derive(Clone, PartialEq)]
pub enum Destination {
    Relay(String),
    OwnLogin,
}

/// What to do if the agent is in a turn.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Refuse,
    WhenIdle,
    Now,
}

/// While it is held, no other command starts the agent, and the exit of its process is not its own.
struct Hold<'a>(&'a Control, &'a Agent);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let _ = self.0.amend(self.1, Amendment::Release);
    }
}

impl Control {
    /// Starts the agent again in its pane. One that has exited gets a new pane.
    pub fn restart(&self, agent: &Agent, changes: &Changes, moment: Moment) -> Result<Known> {
        if !agent.is_live() {
            return self.restore(agent, changes);
        }
        pane_of(agent)?;
        ensure!(!self.is_caller(agent), "{} cannot be started again from its own pane", agent.name);
        let is_busy = |agent: &Agent| is_in_turn(agent) || wait::expects_turn(agent);
        ensure!(
            moment != Moment::Refuse || !is_busy(agent),
            "{} is in a turn: pass --when-idle to wait for its end, or --now to interrupt it",
            agent.name
        );
        let prepared = self.revive(&self.past_of_agent(agent)?, changes)?;
        if changes.destination.is_some() {
            let is_dropped = prepared.launch.via != agent.launch.via;
            let dropped =
                is_dropped.then_some("Its launcher chooses another gateway, so it will run without it.");
            let notes = costs(prepared.engine, &prepared.launch, true).into_iter().chain(dropped);
            notes.for_each(|note| ui::hint(&format!("{}: {note}", agent.name)));
        }
        let known = match moment {
            // One that does not respond is the very one to restart.
            Moment::Now => self.interrupt(agent).map(|(known, _)| known).or_else(|_| self.refresh(agent))?,
            _ => self.until(self.refresh(agent)?, Deadline::NEVER, |agent| !is_busy(agent))?,
        };
        let past = self.past_of_agent(&known.agent)?;
        self.swap(&known.agent, &self.revive(&past, changes)?, &past, moment)
    }

    /// Runs `prepared` in the agent's pane. If that fails, it puts back what was there.
    pub(super) fn swap(
        &self,
        agent: &Agent,
        prepared: &Prepared,
        past: &Past,
        moment: Moment,
    ) -> Result<Known> {
        tmux::require()?;
        let keyboard = self.keyboard(agent, REACTION)?;
        let has_draft = keyboard.look().is_ok_and(|sight| keyboard.has_draft(&sight));
        if has_draft && moment != Moment::Now {
            let reason = format!(
                "{} has a draft in its prompt box: send or clear it, or pass --now to lose it",
                agent.name
            );
            return Err(Exit::NeedsUser.because(reason));
        }
        let _hold = self.hold(agent)?;
        let identity = Identity { name: &agent.name, is_named: false, replaces: Some(&agent.id) };
        let site = Site::Pane { pane: pane_of(agent)?, process: agent.process };
        let mut wreck = match self.start(prepared, &site, &identity, None)? {
            Ok(known) => return self.post_minder(&known.agent).map(|()| known),
            Err(wreck) => wreck,
        };
        let back = self.revive(past, &Changes::default()).ok().filter(|back| back.launch != prepared.launch);
        let process = wreck.admitted.as_ref().and_then(|known| known.agent.process);
        match back.map(|back| self.start(&back, &Site::Pane { pane: &wreck.pane, process }, &identity, None))
        {
            Some(Ok(Ok(_))) => bail!("{}\n{} runs again as it did before.", wreck.error, agent.name),
            Some(Ok(Err(second))) => (wreck.pane, wreck.admitted) = (second.pane, second.admitted),
            _ => {}
        }
        let error = self.clear_away(*wreck, Amendment::Lose(agent.clone().into()));
        bail!("{error}\nThe conversation is safe: `paddock restore {}` tries again.", agent.name)
    }

    /// Fails as `restore` would before it starts anything.
    pub fn check_restore(&self, agent: &Agent) -> Result<()> {
        self.revive(&self.past_of_agent(agent)?, &Changes::default()).map(drop)
    }

    /// Brings back an agent that has exited, in the tmux session that it was in.
    pub fn restore(&self, agent: &Agent, changes: &Changes) -> Result<Known> {
        tmux::require()?;
        let socket =
            agent.pane.as_ref().map(|pane| &*pane.socket).filter(|_| tmux::socket_of(&self.env).is_none());
        let session = agent.pane.as_ref().map(|pane| &*pane.session).filter(|name| !name.is_empty());
        self.bring_back(agent, &Site::Window { socket, session }, None, changes)
    }

    /// The agent that runs `session`, which is started if there is none. Also returns whether it was.
    pub fn resume(
        &self,
        session: &StoredSession,
        name: Option<&str>,
        changes: &Changes,
    ) -> Result<(Known, bool)> {
        if let Some(parent) = &session.summary.info.parent {
            bail!("{} is a sub-agent's session: resume {parent}", session.id);
        }
        let _one_at_a_time = self.folders.lock("resume.lock")?;
        let last = self
            .agents()?
            .into_iter()
            .filter(|known| known.agent.is_in(session))
            .max_by_key(|known| (known.agent.is_live(), known.agent.since));
        match last {
            Some(known) if known.agent.is_live() => return Ok((known, false)),
            Some(Known { agent, .. }) if !agent.headless => {
                return Ok((self.bring_back(&agent, &callers_site()?, name, changes)?, true));
            }
            _ => {}
        }
        let (past, last_name) = self.past_of_session(session)?;
        let (site, prepared) = (callers_site()?, self.revive(&past, changes)?);
        let after_prompt = || Prompt::new(session.summary.title()?).ok()?.name();
        let after_folder = || name_from(&Path::new(&past.cwd).file_name()?.to_string_lossy());
        let suggested = last_name.or_else(after_prompt).or_else(after_folder);
        let identity = Identity {
            name: name.or(suggested.as_deref()).unwrap_or(&session.engine),
            is_named: name.is_some(),
            replaces: None,
        };
        let started = self.start(&prepared, &site, &identity, None)?;
        let known = started.map_err(|wreck| self.clear_away(*wreck, Amendment::Abandon))?;
        self.post_minder(&known.agent).map(|()| (known, true))
    }

    fn bring_back(&self, agent: &Agent, site: &Site, name: Option<&str>, changes: &Changes) -> Result<Known> {
        let prepared = self.revive(&self.past_of_agent(agent)?, changes)?;
        let _hold = self.hold(agent)?;
        let shares_session = |other: &Agent| {
            agent.session.is_some() && (&other.engine, &other.session) == (&agent.engine, &agent.session)
        };
        let is_it = |known: &Known| {
            known.agent.is_live() && (known.agent.id == agent.id || shares_session(&known.agent))
        };
        if let Some(running) = self.agents()?.into_iter().find(is_it) {
            if running.agent.id != agent.id {
                self.amend(agent, Amendment::End)?;
            }
            return Ok(running);
        }
        let identity = Identity {
            name: name.unwrap_or(&agent.name),
            is_named: name.is_some(),
            replaces: Some(&agent.id),
        };
        let started = self.start(&prepared, site, &identity, None)?;
        let known =
            started.map_err(|wreck| self.clear_away(*wreck, Amendment::Lose(agent.clone().into())))?;
        self.post_minder(&known.agent).map(|()| known)
    }

    fn hold<'a>(&'a self, agent: &'a Agent) -> Result<Hold<'a>> {
        self.amend(agent, Amendment::Hold(ProcessId::own()?)).map(|()| Hold(self, agent))
    }
}
