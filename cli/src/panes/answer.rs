//! Answering the dialog on an agent's screen.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use paddock_engines::{Choice, Dialog, Move, State, Time};

use super::keyboard::{Keyboard, REACTION};
use super::wait::LATE_DIALOG;
use super::{Control, Deadline};
use crate::observe::{Agent, Known};
use crate::tmux::Sight;

/// Vendors ignore keys for a moment after a dialog appears, so that typing does not answer it.
const SETTLING: Duration = Duration::from_millis(700);
/// More keys than any list has rows.
const MOST_MOVES: usize = 64;

impl Control {
    /// The dialog that is on the agent's screen.
    pub fn dialog(&self, agent: &Agent) -> Result<Dialog> {
        Ok(dialog_on(&self.keyboard(agent, REACTION)?, agent)?.0)
    }

    /// Answers one dialog, once. Returns the agent afterwards, and the dialog.
    pub fn answer(&self, agent: &Agent, choice: Choice) -> Result<(Known, Dialog)> {
        // Had it waited for another command, it would answer the next dialog, which nobody has seen.
        let keyboard = self.keyboard(agent, Duration::ZERO)?;
        let before = self.refresh(agent)?;
        let (dialog, _) = dialog_on(&keyboard, &before.agent)?;
        let is_asking = before.agent.status.state() == State::Waiting;
        ensure!(is_asking || choice != Choice::Approve, "{} is not waiting for an approval", agent.name);
        dialog.next_move(choice).map_err(|why| anyhow!(why))?;
        let shown_for = Time::now().since(before.agent.since).saturating_sub(LATE_DIALOG);
        std::thread::sleep(SETTLING.saturating_sub(shown_for));

        let mut next = choose(&keyboard, &dialog, choice)?;
        if let Some(page) = next.take_if(|page| choice == Choice::Deny && page.ends_denial()) {
            next = choose(&keyboard, &page, Choice::Deny)?;
        }
        let after = self.refresh(agent)?;
        let Some(next) = next else {
            let has_moved_on = |agent: &Agent| agent.status.state() != State::Waiting;
            return Ok((
                self.until(after, Deadline::after(LATE_DIALOG), has_moved_on)
                    .or_else(|_| self.refresh(agent))?,
                dialog,
            ));
        };
        // An agent can ask the same again at once.
        let has_gone_on = !next.is_same(&dialog) || after.revision != before.revision;
        ensure!(
            has_gone_on,
            "the key was pressed, but {} still shows the dialog: look at its pane",
            agent.name
        );
        std::thread::sleep(SETTLING);
        Ok((after, dialog))
    }
}

fn dialog_on(keyboard: &Keyboard, agent: &Agent) -> Result<(Dialog, Sight)> {
    let patience = if agent.status.state() == State::Waiting { LATE_DIALOG } else { Duration::ZERO };
    let sight = keyboard.look_for(patience, |sight| keyboard.dialog(sight).is_some())?;
    let found = sight.and_then(|sight| Some((keyboard.dialog(&sight)?, sight)));
    found.with_context(|| format!("{} shows no dialog that Paddock can read", agent.name))
}

/// Presses the keys for `choice`. Returns the dialog that is on the screen afterwards.
pub(super) fn choose(keyboard: &Keyboard, wanted: &Dialog, choice: Choice) -> Result<Option<Dialog>> {
    for _ in 0..MOST_MOVES {
        let sight = keyboard.look()?;
        let shown = keyboard.dialog(&sight).filter(|shown| shown.is_same(wanted));
        let shown = shown.context("the dialog has changed or gone, so it was not answered")?;
        let step = shown.next_move(choice).map_err(|why| anyhow!(why))?;
        match (step, choice) {
            (Move::Toward(key) | Move::Finish(key), _) => keyboard.press(key, &sight)?,
            (Move::Type, Choice::Text(text)) => keyboard.paste(text, &sight)?,
            (Move::Type, _) => bail!("the dialog wants text"),
        }
        let changed = keyboard.look_for(REACTION, |sight| keyboard.dialog(sight).as_ref() != Some(&shown));
        if let Move::Finish(_) = step {
            // The answer may have been to quit.
            return Ok(changed
                .ok()
                .and_then(|sight| sight.map_or(Some(shown), |sight| keyboard.dialog(&sight))));
        }
        changed?.context("the dialog does not respond to keys")?;
        // The key may have been drawn only in part.
        keyboard.look_for(REACTION, |sight| keyboard.dialog(sight).is_some_and(|now| now.is_same(wanted)))?;
    }
    bail!("the option cannot be reached")
}
