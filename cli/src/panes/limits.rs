//! Carrying on after a usage limit, as the config says.
//!
//! A process of its own sees to it, since a move needs keys and the daemon holds none. An agent that Paddock
//! starts gets one at once, with the caller's environment. For any other the daemon starts one when the limit
//! is reached, which borrows the agent's environment.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use paddock_engines::{Env, Prices, Time};

use super::prompt::Prompt;
use super::revival::Changes;
use super::wait::LONG;
use super::{Choices, Control, Deadline, Destination, Manner, Moment};
use crate::config::OnLimit;
use crate::folders::Folders;
use crate::observe::daemon::{Client, spawn_logged};
use crate::observe::process::is_alive;
use crate::observe::{Agent, Known, Limit};
use crate::recap::Recap;
use crate::store::History;
use crate::ui;
use crate::usage::ALWAYS;

const CONTINUE: &str = "A usage limit stopped the last turn. Continue from where it stopped.";
/// A vendor's clock can be a little behind ours.
const AFTER_RESET: Duration = Duration::from_secs(2);
/// An agent that is stopped again this soon after it was told to continue is left alone.
const NO_PROGRESS: Duration = Duration::from_secs(120);
/// It lets a process with the user's own environment go first.
const BORROWERS_DELAY: Duration = Duration::from_millis(500);
const DAEMON_CHECK: Duration = Duration::from_secs(2);

/// Follows the agent until it exits or, with a `borrowed` environment, sees to its present limit.
pub fn mind(folders: &Folders, env: &Env, id: &str, borrowed: bool) -> Result<()> {
    let control = Control::new(folders, env)?;
    let mut known = control.with_id(id)?;
    if borrowed {
        if control.policy(&known.agent) == OnLimit::Off {
            return Ok(());
        }
        std::thread::sleep(BORROWERS_DELAY);
        let env = known.agent.process.and_then(|process| process.env()).context("the agent has exited")?;
        return carry_on(folders, env, &known.agent);
    }
    let Some(_only_one) = control.lock(&known.agent, "minder", Deadline::after(Duration::ZERO))? else {
        return Ok(());
    };
    let mut seen = None;
    while known.agent.is_live() {
        if known.agent.limit().is_some_and(|limit| seen.replace(limit) != Some(limit))
            && let Err(error) = carry_on(folders, env.clone(), &known.agent)
        {
            ui::error(&format!("{error:#}"));
        }
        known = control.news_unless_stopped(known)?;
    }
    Ok(())
}

fn carry_on(folders: &Folders, mut env: Env, agent: &Agent) -> Result<()> {
    env.remove(&["TMUX_PANE"]);
    let control = Control::new(folders, &env)?;
    let _one_at_a_time = control.lock(agent, "limit", Deadline::NEVER)?;
    let done = control.follow_policy(control.refresh(agent)?);
    done.with_context(|| format!("{}: {} did not go on after its usage limit", Time::now(), agent.name))
}

impl Control {
    /// Starts the process that will move the agent at a limit, if the config asks for that.
    pub(super) fn post_minder(&self, agent: &Agent) -> Result<()> {
        if matches!(self.policy(agent), OnLimit::Relay(_) | OnLimit::Profile(_)) {
            spawn_logged(&self.folders, &["mind", &agent.id])?;
        }
        Ok(())
    }

    fn policy(&self, agent: &Agent) -> OnLimit {
        let profile = agent.launch.profile.as_ref().and_then(|name| self.config.profiles.get(name));
        let chosen = profile.and_then(|profile| profile.on_limit.clone()).or(self.config.on_limit.clone());
        chosen.filter(|_| agent.pane.is_some()).unwrap_or(OnLimit::Off)
    }

    /// A daemon that the user has stopped is not started again from the background.
    fn news_unless_stopped(&self, known: Known) -> Result<Known> {
        if let Some(daemon) = Client::connect(&self.folders)? {
            let news = daemon.await_news(&[&known], LONG)?;
            return news.map_or(Some(known), |mut news| news.pop()).context("the agent is gone");
        }
        std::thread::sleep(DAEMON_CHECK);
        ensure!(known.agent.process.is_some_and(is_alive), "{} has exited", known.agent.name);
        Ok(known)
    }

    fn follow_policy(&self, mut known: Known) -> Result<()> {
        let Some(limit) = unanswered_limit(&known.agent) else { return Ok(()) };
        let agent = known.agent.clone();
        let moved = match self.policy(&agent) {
            OnLimit::Wait => {
                let reset = limit.resets_at.context("its engine did not say when the limit resets")?;
                while Time::now().minus(AFTER_RESET) < reset {
                    let left = reset.since(Time::now().minus(AFTER_RESET));
                    known = self.next_news(&known, left.min(LONG))?;
                    // The user, or the engine itself, has gone on.
                    if unanswered_limit(&known.agent) != Some(limit) {
                        return Ok(());
                    }
                }
                known
            }
            OnLimit::Relay(relay) if agent.launch.relay.as_ref() != Some(&relay) => {
                let changes = Changes { destination: Some(Destination::Relay(relay)), ..Changes::default() };
                self.restart(&agent, &changes, Moment::Refuse)?
            }
            OnLimit::Profile(profile) if agent.launch.profile.as_ref() != Some(&profile) => {
                return self.move_to_profile(&agent, profile);
            }
            _ => return Ok(()),
        };
        let manner = if moved.agent.process == agent.process { Manner::InTurn } else { Manner::First };
        self.send(&moved.agent, &Prompt::new(CONTINUE)?, manner, Deadline::NEVER).map(drop)
    }

    /// The conversation goes along only within one engine and home. Any other agent is given a note.
    fn move_to_profile(&self, agent: &Agent, profile: String) -> Result<()> {
        let past = self.past_of_agent(agent)?;
        let choices = Choices { engine: Some(profile), ceiling: Some(past.ceiling()), ..Choices::default() };
        let mut recipe = self.recipe(&choices, &past.cwd)?;
        let (engine, history) = (recipe.engine, History::open(&self.folders)?);
        let mut prompt = CONTINUE.to_owned();
        if engine.name() == agent.engine && engine.home(&recipe.env) == past.home {
            let own = if agent.launch.relay.is_some() {
                agent.launch.own.clone()
            } else {
                past.resumed.as_ref().map(|resumed| resumed.recalled.clone())
            };
            match recipe.launch.relay {
                Some(_) => recipe.launch.own = own,
                None => recipe.back_to = agent.launch.relay.as_ref().map(|_| own.unwrap_or_default()),
            }
            recipe.resumed.clone_from(&past.resumed);
        } else if let Some(session) = agent.conversation(&history)? {
            let recap = Recap::of(&history, &Prices::default(), &session, &ALWAYS, None)?;
            prompt += &format!("\n\n{}", recap.handoff_note());
        }
        let moved = self.swap(agent, &self.prepare(&recipe, None)?, &past, Moment::Refuse)?;
        self.send(&moved.agent, &Prompt::new(&prompt)?, Manner::First, Deadline::NEVER).map(drop)
    }
}

/// The limit that has stopped a live agent, unless it has been told to continue already.
fn unanswered_limit(agent: &Agent) -> Option<Limit> {
    let is_answered = |limit: &Limit| {
        agent.told.as_ref().is_some_and(|told| {
            told.at > limit.at || (told.text.starts_with(CONTINUE) && limit.at.since(told.at) < NO_PROGRESS)
        })
    };
    agent.limit().filter(|limit| agent.is_live() && !is_answered(limit))
}
