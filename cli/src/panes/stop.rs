//! Ending an agent's turn, and ending the agent.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use paddock_engines::{Choice, Sighting, State, WaitingFor};
use rustix::process::Signal;

use super::keyboard::{REACTION, pane_of};
use super::{Control, Deadline, answer, wait, worktrees};
use crate::observe::process::{ProcessId, is_alive};
use crate::observe::{Agent, Amendment, Known};

/// The key can come before the engine listens for it. Pressed twice in quick succession, it means something else.
const BETWEEN_TRIES: Duration = Duration::from_millis(2500);
const TRIES: usize = 4;
/// An engine restores its prompt this long after the turn has ended, at the latest.
const RESTORING: Duration = Duration::from_millis(200);
/// How long an agent has to exit, before it is asked more firmly.
const TO_EXIT: Duration = Duration::from_secs(4);

impl Control {
    /// Ends the running turn, and says whether there was one.
    pub fn interrupt(&self, agent: &Agent) -> Result<(Known, bool)> {
        pane_of(agent)?;
        let mut known =
            self.until(self.refresh(agent)?, Deadline::NEVER, |agent| !wait::expects_turn(agent))?;
        if !is_in_turn(&known.agent) {
            return Ok((known, false));
        }
        let keyboard = self.keyboard(&known.agent, REACTION)?;
        let had_draft = keyboard.has_draft(&keyboard.look()?);
        for tries in 0..TRIES {
            let sight = keyboard.look()?;
            let signs = keyboard.signs;
            let is_over = signs.read(&sight.screen) == Some(Sighting::Idle) && signs.idle_is_certain;
            if let Some(dialog) = keyboard.dialog(&sight) {
                answer::choose(&keyboard, &dialog, Choice::Deny)?;
            } else if tries == 0 || !is_over {
                for key in signs.keys.interrupt {
                    keyboard.press(key, &keyboard.look()?)?;
                    std::thread::sleep(signs.keys.interrupt_pause);
                }
            }
            let ended = self.until(known, Deadline::after(BETWEEN_TRIES), |agent| !is_in_turn(agent));
            known = ended.or_else(|_| self.refresh(agent))?;
            if !is_in_turn(&known.agent) {
                // The transcript can tell of the end before the screen does.
                keyboard.look_for(REACTION, |sight| signs.read(&sight.screen) != Some(Sighting::Working))?;
                // A prompt that had no reply yet goes back into the box, where it would block the next.
                if !had_draft && keyboard.look_for(RESTORING, |sight| keyboard.has_draft(sight))?.is_some() {
                    keyboard.clear_draft()?;
                }
                return Ok((known, true));
            }
        }
        bail!("{} is still {}: look at its pane", agent.name, known.view.state)
    }

    /// Ends the agent, so that it is not restored either.
    pub fn stop(&self, agent: &Agent) -> Result<Known> {
        if !agent.is_live() {
            self.amend(agent, Amendment::End)?;
            return self.refresh(agent);
        }
        let process = agent.process.with_context(|| format!("the process of {} is not known", agent.name))?;
        self.amend(agent, Amendment::End)?;
        // Its own command lets it put the terminal right, and a shared server would carry the turn on.
        if self.quit(agent).is_err() || !exits(process) {
            process.signal(Signal::TERM);
            process.signal(Signal::CONT);
            finish_off(process)?;
        }
        // It counts as running for as long as its launcher does.
        agent.launcher.map(finish_off).transpose()?;
        self.amend(agent, Amendment::End)?;
        self.refresh(agent)
    }

    /// Removes the worktree of an agent that has stopped. Returns its path, if it had one.
    pub fn remove_worktree(&self, agent: &Agent) -> Result<Option<String>> {
        let Some(worktree) = worktrees::containing(Path::new(&agent.cwd))? else { return Ok(None) };
        let is_in_it = |known: &&Known| known.agent.is_live() && worktree.holds(Path::new(&known.agent.cwd));
        if let Some(other) = self.agents()?.iter().find(is_in_it) {
            bail!("{} is running in the worktree, so it stays", other.agent.name);
        }
        let path = crate::ui::words::short_path(&worktree.path);
        worktree.remove().map(|()| Some(path))
    }

    fn quit(&self, agent: &Agent) -> Result<()> {
        ensure!(!self.is_caller(agent), "an interrupt would end this command");
        let (known, _) = self.interrupt(agent)?;
        let keyboard = self.keyboard(&known.agent, REACTION)?;
        let (sight, command) = (keyboard.look()?, agent.vendor().launcher().quit);
        ensure!(keyboard.is_blank(&sight) && !command.is_empty(), "its quit command cannot be typed");
        keyboard.paste(command, &sight)?;
        keyboard.press("Enter", &keyboard.settled_draft(REACTION)?.context("the command does not show")?)
    }
}

pub(super) fn is_in_turn(agent: &Agent) -> bool {
    agent.status.state() == State::Working
        || agent.status.waiting_for().is_some_and(|needs| needs != WaitingFor::Setup)
}

/// Waits for a process that has been asked to exit, and kills it if it does not.
pub(super) fn finish_off(process: ProcessId) -> Result<()> {
    if !exits(process) {
        process.signal(Signal::KILL);
        ensure!(exits(process), "process {} does not exit", process.pid);
    }
    Ok(())
}

fn exits(process: ProcessId) -> bool {
    Deadline::after(TO_EXIT).sees(|| !is_alive(process))
}
