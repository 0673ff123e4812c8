//! Typing at an agent. No key is pressed without a look that shows where it would go.

use std::fs::File;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use paddock_engines::{Dialog, Signs};

use super::{Control, Deadline};
use crate::exit::Exit;
use crate::observe::Agent;
use crate::observe::process::{ProcessId, is_alive};
use crate::tmux::{Pane, Sight};

/// How long an agent may take to show what a key did.
pub(super) const REACTION: Duration = Duration::from_secs(5);
const REDRAW: Duration = Duration::from_millis(10);
/// Enough to empty a box of this many lines.
const CLEARING_ROUNDS: usize = 200;

/// While it is held, no other command types at the agent.
pub(super) struct Keyboard {
    name: String,
    pane: Pane,
    process: ProcessId,
    pub signs: &'static Signs,
    _lock: File,
}

pub(super) fn pane_of(agent: &Agent) -> Result<&Pane> {
    if !agent.is_live() {
        return Err(has_exited(&agent.name));
    }
    agent
        .pane
        .as_ref()
        .with_context(|| format!("{} is in no tmux pane, so it can only be watched", agent.name))
}

pub(super) fn has_exited(name: &str) -> anyhow::Error {
    Exit::AgentFailed.because(format!("{name} has exited"))
}

impl Control {
    pub(super) fn keyboard(&self, agent: &Agent, patience: Duration) -> Result<Keyboard> {
        let (name, pane) = (agent.name.clone(), pane_of(agent)?.clone());
        let process = agent.process.with_context(|| format!("the process of {name} is not known"))?;
        let lock = self.lock(agent, "keys", Deadline::after(patience))?;
        let _lock = lock.with_context(|| format!("another command is typing at {name}"))?;
        Ok(Keyboard { name, pane, process, signs: agent.vendor().signs(), _lock })
    }
}

impl Keyboard {
    /// A shell that has taken the terminal back can still be showing the agent's last screen.
    pub fn look(&self) -> Result<Sight> {
        let sight = self.pane.look();
        if !is_alive(self.process) || sight.as_ref().is_ok_and(|sight| sight.is_dead) {
            return Err(has_exited(&self.name));
        }
        ensure!(
            self.process.has_keyboard(),
            "{} is suspended or in the background: run `fg` in its pane",
            self.name
        );
        sight
    }

    /// The first look within `patience` that passes `test`.
    pub fn look_for(&self, patience: Duration, test: impl Fn(&Sight) -> bool) -> Result<Option<Sight>> {
        Deadline::after(patience).poll(|| Ok(Some(self.look()?).filter(&test)))
    }

    pub fn draft(&self, sight: &Sight) -> Option<String> {
        self.signs.draft(&sight.screen)
    }

    pub fn is_blank(&self, sight: &Sight) -> bool {
        self.draft(sight).is_some_and(|draft| draft.is_empty())
    }

    pub fn has_draft(&self, sight: &Sight) -> bool {
        self.draft(sight).is_some_and(|draft| !draft.is_empty())
    }

    pub fn dialog(&self, sight: &Sight) -> Option<Dialog> {
        self.signs.dialog(&sight.screen)
    }

    pub fn press(&self, key: &str, sight: &Sight) -> Result<()> {
        self.pane.press(key, sight)
    }

    pub fn paste(&self, text: &str, sight: &Sight) -> Result<()> {
        self.pane.paste(text, sight)
    }

    /// Waits for a paste to show in the prompt box, and to stop growing. `None` if something else came up.
    pub fn settled_draft(&self, patience: Duration) -> Result<Option<Sight>> {
        let (deadline, mut earlier) = (Deadline::after(patience), None);
        loop {
            let sight = self.look()?;
            let draft = self.draft(&sight).filter(|draft| !draft.is_empty());
            if draft.is_some() && draft == earlier {
                return Ok(Some(sight));
            }
            if deadline.has_passed() || self.dialog(&sight).is_some() {
                return Ok(None);
            }
            std::thread::sleep(if draft.is_some() { self.signs.keys.enter_after } else { REDRAW });
            earlier = draft;
        }
    }

    /// Only for text that is not the user's own.
    pub fn clear_draft(&self) -> Result<()> {
        for _ in 0..CLEARING_ROUNDS {
            let sight = self.look()?;
            if !self.has_draft(&sight) {
                break;
            }
            self.signs.keys.clear_draft.iter().try_for_each(|key| self.press(key, &sight))?;
        }
        Ok(())
    }
}
