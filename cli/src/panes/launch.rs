//! Starting a prepared job in a pane, and seeing that an agent comes of it.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use paddock_engines::{State, Time};

use super::handover::Handover;
use super::prepare::Prepared;
use super::prompt::Prompt;
use super::stop::finish_off;
use super::wait::{self, BRIEF};
use super::{Control, Deadline};
use crate::observe::process::{ProcessId, is_alive};
use crate::observe::{Admission, Amendment, Known, PANE_EXITS};
use crate::store::Prompted;
use crate::tmux::{self, Pane, Window};

/// An agent that is alive but not known to be ready by now is left to it.
pub(super) const START_UP: Duration = Duration::from_secs(45);
/// A launcher that has started no engine by now may be asking the user something.
const SLOW_LAUNCHER: Duration = Duration::from_secs(10);
const LAST_LINES: usize = 15;

/// Where an agent is to run.
pub(super) enum Site<'a> {
    /// A new window. With no `socket` the server is the caller's, and with no `session` so is that.
    Window { socket: Option<&'a str>, session: Option<&'a str> },
    /// In place of what the pane runs, of which `process` is the agent.
    Pane { pane: &'a Pane, process: Option<ProcessId> },
}

/// Who an agent is.
pub(super) struct Identity<'a> {
    pub name: &'a str,
    /// The user chose the name.
    pub is_named: bool,
    /// The id of the agent whose place it takes.
    pub replaces: Option<&'a str>,
}

/// A start that went wrong after its pane was made. The pane is still there.
pub(super) struct Wreck {
    pub error: anyhow::Error,
    pub pane: Pane,
    pub admitted: Option<Known>,
}

impl Control {
    /// Returns once the agent is ready or shows a dialog. The outer error is one that has changed nothing.
    pub(super) fn start(
        &self,
        prepared: &Prepared,
        site: &Site,
        identity: &Identity,
        prompt: Option<&Prompt>,
    ) -> Result<Result<Known, Box<Wreck>>> {
        let (handover, by) = (Handover::open()?, ProcessId::own()?);
        let (command, cwd) = (handover.command()?, prepared.job.cwd.to_string_lossy());
        let window = Window { name: identity.name, cwd: &cwd, command: &command };
        let pane = match site {
            Site::Window { socket, session } => window.open(*socket, *session, &self.keyless_env())?,
            Site::Pane { pane, .. } => window.replace(pane)?,
        };
        let mut admitted = None;
        let bring_up = || {
            pane.keep_for(by.pid)?;
            let process = ProcessId::of(pane.pid).context("the pane closed at once")?;
            if let Site::Pane { process: Some(old), .. } = site {
                finish_off(*old)?;
            }
            let known = admitted.insert(self.daemon()?.admit(Admission {
                replaces: identity.replaces.map(str::to_owned),
                name: identity.name.to_owned(),
                is_named: identity.is_named,
                engine: prepared.engine.name().to_owned(),
                cwd: cwd.clone().into_owned(),
                home: (prepared.home.config.clone(), prepared.home.data.clone()),
                pane: pane.clone(),
                process,
                session: prepared.session.clone(),
                continues: prepared.continues.clone(),
                launch: prepared.launch.clone(),
                prompt: prompt.map(|prompt| Prompted::new(Time::now(), prompt.text())),
                by,
            })?);
            handover.give(&prepared.job, process)?;
            if known.agent.name != identity.name {
                pane.rename_window(identity.name, &known.agent.name).ok();
            }
            let known = self.until_up(known.clone(), prepared)?;
            self.folders.open(PANE_EXITS)?;
            pane.let_go(&self.folders.state.join(PANE_EXITS))?;
            ensure!(is_alive(process), "it exited");
            self.amend(&known.agent, Amendment::Release)?;
            Ok(known)
        };
        Ok(bring_up().map_err(|error: anyhow::Error| {
            let words = pane.last_words(LAST_LINES);
            let said = if words.is_empty() { String::new() } else { format!(". Its last output:\n{words}") };
            let error = anyhow!("{} did not start: {error:#}{said}", prepared.engine.title());
            Box::new(Wreck { error, pane, admitted })
        }))
    }

    /// Closes the pane of a start that failed, and amends the agent. Returns why it failed.
    pub(super) fn clear_away(&self, wreck: Wreck, amendment: Amendment) -> anyhow::Error {
        let _ = wreck.pane.close();
        if let Some(known) = &wreck.admitted {
            let _ = known.agent.process.map(finish_off);
            let _ = self.amend(&known.agent, amendment);
        }
        wreck.error
    }

    /// Types a first prompt that no argument could carry. If a dialog is in the way, a process
    /// in the background waits for the user to answer it.
    pub(super) fn type_first_prompt(&self, known: Known, prompt: &Prompt) -> Result<Known> {
        let mut courier = crate::child::detach(&["deliver", &known.agent.id], prompt.text(), None)?;
        let (mut known, deadline) = (known, Deadline::after(START_UP));
        while known.view.state != State::Waiting && !known.agent.is_unexamined && !deadline.has_passed() {
            if let Some(status) = courier.try_wait()? {
                let mut said = String::new();
                courier.stderr.take().map(|mut stderr| stderr.read_to_string(&mut said)).transpose()?;
                let why = said.trim().trim_start_matches("error: ");
                ensure!(
                    status.success(),
                    "{} has started, but has not had its prompt: {why}",
                    known.agent.name
                );
                return self.refresh(&known.agent);
            }
            known = self.next_news(&known, BRIEF)?;
        }
        Ok(known)
    }

    fn until_up(&self, mut known: Known, prepared: &Prepared) -> Result<Known> {
        let (deadline, launcher) = (Deadline::after(START_UP), Deadline::after(SLOW_LAUNCHER));
        loop {
            known = self.next_news(&known, BRIEF)?;
            let agent = &known.agent;
            ensure!(agent.process.is_some_and(is_alive), "it exited");
            if agent.is_unexamined {
                if prepared.launch.relay.is_none() && launcher.has_passed() {
                    return Ok(known);
                }
                ensure!(!deadline.has_passed(), "its launcher has not started it");
                continue;
            }
            if prepared.launch.relay.is_some() && agent.launch.gateway != prepared.launch.gateway {
                bail!(
                    "it came up on {}, not on the relay",
                    agent.launch.gateway.as_deref().unwrap_or("its own login")
                );
            }
            if let Some(wanted) = prepared.session.as_ref().filter(|_| prepared.continues.is_some()) {
                ensure!(agent.session.as_ref() == Some(wanted), "it opened another session than {wanted}");
            }
            let is_up =
                known.view.state != State::Starting && !(prepared.has_prompt && wait::expects_turn(agent));
            if is_up || deadline.has_passed() {
                return Ok(known);
            }
        }
    }
}

pub(super) fn callers_site<'a>() -> Result<Site<'a>> {
    tmux::require()?;
    Ok(Site::Window { socket: None, session: None })
}
