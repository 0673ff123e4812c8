//! Giving an agent a prompt.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use paddock_engines::{Sighting, State, Time, Turn, one_line};

use super::keyboard::{Keyboard, REACTION, pane_of};
use super::launch::START_UP;
use super::prompt::Prompt;
use super::wait::{self, BRIEF};
use super::{Control, Deadline};
use crate::exit::Exit;
use crate::observe::{Agent, Amendment, Known};
use crate::store::Prompted;
use crate::tmux::Sight;

/// A long paste is slow to show, and a busy machine slow to take it.
const PASTE_PATIENCE: Duration = Duration::from_secs(30);
/// How long a screen is given to show that a turn is over, once its records do.
const WINDING_DOWN: Duration = Duration::from_secs(5);
/// A pop-up can swallow Enter. It is pressed again if the box is unchanged this much later.
const SECOND_ENTER: Duration = Duration::from_secs(2);
const ENTERS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    /// Once the running turn is over.
    InTurn,
    /// Also during a turn.
    Now,
    /// As a new agent's first prompt, which outwaits its start-up dialogs.
    First,
}

/// When a prompt was given.
pub(super) struct Sent {
    pub at: Time,
    /// It went into a running turn.
    pub is_aside: bool,
}

impl Control {
    /// Returns once the agent has taken the prompt.
    pub fn send(&self, agent: &Agent, prompt: &Prompt, manner: Manner, deadline: Deadline) -> Result<Known> {
        let _queue = self.queue(agent, manner, deadline)?;
        Ok(self.deliver(agent, prompt, manner, deadline)?.0)
    }

    /// Returns the turn that the prompt starts, once that has completed. A slash command may start none.
    pub fn ask(
        &self,
        agent: &Agent,
        prompt: &Prompt,
        manner: Manner,
        deadline: Deadline,
    ) -> Result<(Known, Option<Turn>)> {
        let _queue = self.queue(agent, manner, deadline)?;
        let (known, sent) = self.deliver(agent, prompt, manner, deadline)?;
        self.turn_after(known, &sent, deadline)
    }

    /// Senders take turns, so that each prompt has a turn of its own.
    fn queue(&self, agent: &Agent, manner: Manner, deadline: Deadline) -> Result<Option<std::fs::File>> {
        pane_of(agent)?;
        if manner == Manner::Now {
            return Ok(None);
        }
        let is_own =
            manner == Manner::InTurn && self.is_caller(agent) && agent.status.state() == State::Working;
        ensure!(!is_own, "{} would wait for its own turn to end: pass --now", agent.name);
        self.lock(agent, "queue", deadline)?.map(Some).ok_or_else(|| unsent(wait::timed_out(agent)))
    }

    fn deliver(
        &self,
        agent: &Agent,
        prompt: &Prompt,
        manner: Manner,
        deadline: Deadline,
    ) -> Result<(Known, Sent)> {
        let mut is_pasted = false;
        let mut known = self.refresh(agent)?;
        loop {
            known = self.until_ready(known, manner, deadline).map_err(unsent)?;
            let keyboard = self.keyboard(&known.agent, PASTE_PATIENCE)?;
            if manner != Manner::Now {
                // An engine that is still winding its turn down can lose a prompt.
                let rests = |sight: &Sight| keyboard.signs.read(&sight.screen) != Some(Sighting::Working);
                keyboard.look_for(WINDING_DOWN, rests)?;
            }
            let is_readable =
                |sight: &Sight| keyboard.draft(sight).is_some() || keyboard.dialog(sight).is_some();
            let sight = keyboard
                .look_for(if manner == Manner::First { PASTE_PATIENCE } else { REACTION }, is_readable)?;
            let draft = sight.as_ref().and_then(|sight| keyboard.draft(sight));
            match (&sight, draft) {
                (Some(sight), Some(draft)) if draft.is_empty() || is_pasted => {
                    if draft.is_empty() {
                        keyboard.paste(&keyboard.signs.as_text(prompt.text()), sight)?;
                    }
                    if let Some(sight) = keyboard.settled_draft(PASTE_PATIENCE)? {
                        return self.submit(keyboard, sight, known, prompt);
                    }
                    is_pasted = true;
                    ensure!(
                        manner == Manner::First && keyboard.dialog(&keyboard.look()?).is_some(),
                        "the prompt was pasted, but {} does not show it, so Enter was not pressed: look at its pane",
                        agent.name
                    );
                }
                (Some(_), _) if manner == Manner::First => {}
                (_, draft) => return Err(unsent(obstacle(&known.agent, draft, sight.is_some()))),
            }
            drop(keyboard);
            known = self.next_news(&known, 10 * BRIEF)?;
        }
    }

    fn until_ready(&self, known: Known, manner: Manner, deadline: Deadline) -> Result<Known> {
        let is_ready = |agent: &Agent| match agent.status.state() {
            _ if agent.is_held() => false,
            State::Working => manner == Manner::Now,
            State::Idle => manner == Manner::First || !wait::expects_turn(agent),
            State::Waiting => manner != Manner::First,
            State::Starting => !agent.is_unexamined && Time::now().since(agent.started) > START_UP,
            State::Exited => true,
        };
        let known = self.until(known, deadline, is_ready)?;
        wait::unless_stuck(&known.agent)?;
        Ok(known)
    }

    fn submit(
        &self,
        keyboard: Keyboard,
        mut sight: Sight,
        known: Known,
        prompt: &Prompt,
    ) -> Result<(Known, Sent)> {
        let agent = &known.agent;
        let sent = Sent { at: Time::now(), is_aside: agent.status.state() == State::Working };
        if !sent.is_aside {
            self.amend(agent, Amendment::Tell(Prompted::new(sent.at, prompt.text())))?;
        }
        let is_command = wait::is_command(prompt.text());
        for enters in 1.. {
            keyboard.press("Enter", &sight)?;
            let patience = if enters < ENTERS { SECOND_ENTER } else { PASTE_PATIENCE };
            let later = match keyboard.look_for(patience, |later| !keyboard.has_draft(later)) {
                // The command was to quit.
                Err(error) if is_command && Exit::of(&error) == Exit::AgentFailed => break,
                later => later?,
            };
            // An agent whose request fails at once can put the prompt back.
            if later.is_some() || (!sent.is_aside && !self.refresh(agent)?.agent.is_owed_a_turn()) {
                break;
            }
            sight = keyboard.look()?;
            if !keyboard.has_draft(&sight) {
                break;
            }
            if enters == ENTERS {
                bail!("{} did not take the prompt, which is still in its box", agent.name);
            }
        }
        drop(keyboard);
        let has_begun = |agent: &Agent| !wait::expects_turn(agent);
        let known = self.until(self.refresh(agent)?, Deadline::NEVER, has_begun)?;
        if known.agent.is_owed_a_turn() && !is_command && !sent.is_aside {
            wait::unless_stuck(&known.agent)?;
            let shown = pane_of(&known.agent)?.last_words(8);
            bail!("{} took the prompt, but began no turn. Its pane ends:\n{shown}", agent.name);
        }
        Ok((known, sent))
    }
}

fn obstacle(agent: &Agent, draft: Option<String>, has_dialog: bool) -> anyhow::Error {
    let name = &agent.name;
    Exit::NeedsUser.because(match draft {
        Some(draft) => {
            format!("{name} has a draft in its prompt box (\"{}\"): send or clear it", one_line(&draft, 40))
        }
        None if has_dialog => {
            format!("{name} has a dialog open: see `paddock ls --json`, then `paddock answer`")
        }
        None => format!("the prompt box of {name} cannot be seen, or Paddock cannot read this engine's"),
    })
}

fn unsent(error: anyhow::Error) -> anyhow::Error {
    error.context("nothing was sent")
}
