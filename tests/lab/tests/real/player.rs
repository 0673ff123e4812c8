//! Acts steps out on one agent, and holds Paddock's account of it against the truth.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};

use crate::agent::Agent;
use crate::columns::Column;
use crate::filter::Hooks;
use crate::paddock::{Paddock, Row, State};
use crate::sandbox::Sandbox;
use crate::scenarios::{Action, Step};
use crate::wait::{self, PADDOCK_TIMEOUT};

const STAY: Duration = Duration::from_secs(2);
/// Longer for work, so that a state that decays on a timer shows. With `PADDOCK_TIMEOUT`, it must stay
/// under the 10 s after which Codex stops waiting for a command.
const STAY_WORKING: Duration = Duration::from_secs(4);

/// A sandbox whose user has logged in to the column's engine, and perhaps run `paddock setup`.
pub fn prepare(column: &Column, hooks: Hooks) -> Result<Sandbox> {
    let sandbox = Sandbox::start()?;
    sandbox.run(&[&format!("/lab/setup/{}", column.engine)])?;
    if hooks == Hooks::On {
        Paddock(&sandbox).run(&["setup", "--yes"])?;
    }
    Ok(sandbox)
}

pub struct Player<'a> {
    pub agent: Agent<'a>,
    paddock: Paddock<'a>,
    /// How many agents are running in the sandbox, this one included.
    pub agents_running: usize,
    /// Once `ls` has named the agent, its states are read from the event stream.
    pub via_stream: bool,
    /// What Paddock has said so far, and must keep to.
    id: Option<serde_json::Value>,
    session: Option<String>,
    left_session: Option<String>,
}

impl<'a> Player<'a> {
    pub fn new(sandbox: &'a Sandbox, agent: Agent<'a>) -> Self {
        Self {
            agent,
            paddock: Paddock(sandbox),
            agents_running: 1,
            via_stream: false,
            id: None,
            session: None,
            left_session: None,
        }
    }

    pub fn start(sandbox: &'a Sandbox, column: &'static Column) -> Result<Self> {
        Ok(Self::new(sandbox, Agent::start(sandbox, column)?))
    }

    /// Returns the delay of each `Expect`. An error carries the screen and what `ls` printed.
    pub fn play(&mut self, steps: &[Step]) -> Result<Vec<Duration>> {
        let mut delays = Vec::new();
        for (index, &step) in steps.iter().enumerate() {
            self.take(step, &mut delays).map_err(|error| {
                let screen = self.agent.picture();
                let rows = self.paddock.run(&["ls", "--json"]).unwrap_or_else(|error| format!("{error:#}"));
                let rows = rows.split_whitespace().collect::<Vec<_>>().join(" ");
                anyhow!("step {}, {step:?}: {error:#}\n{screen}  ls: {rows}", index + 1)
            })?;
        }
        Ok(delays)
    }

    fn take(&mut self, step: Step, delays: &mut Vec<Duration>) -> Result<()> {
        match step {
            Step::Prompt(script) => self.agent.prompt(script),
            Step::Do(action) => {
                if let Action::NewSession = action {
                    self.left_session = self.session.take();
                }
                self.agent.act(action)
            }
            Step::See(sign) => self.agent.see(sign),
            Step::Expect(sign, state) => {
                self.agent.see(sign)?;
                let true_since = Instant::now();
                wait::until(PADDOCK_TIMEOUT, || self.check_state(state))?;
                delays.push(true_since.elapsed());
                Ok(())
            }
            Step::Stays(state) => {
                let span = if state == State::Working { STAY_WORKING } else { STAY };
                wait::throughout(span, || self.check_state(state))
            }
            Step::OwnsLastPrompt => {
                self.session = Some(wait::until(PADDOCK_TIMEOUT, || self.session_of_last_prompt())?);
                Ok(())
            }
            Step::HasEvent(kind) => wait::until(PADDOCK_TIMEOUT, || {
                ensure!(!self.paddock.events(&self.listed_session()?, kind)?.is_empty(), "no such event");
                Ok(())
            }),
        }
    }

    fn check_state(&mut self, state: State) -> Result<()> {
        if let Some(id) = self.id.as_ref().filter(|_| self.via_stream) {
            let last = self.paddock.streamed()?.into_iter().rfind(|row| row.id == *id);
            ensure!(last.as_ref().is_some_and(|row| row.shows(state)), "the last state event is {last:?}");
            return Ok(());
        }
        let rows = self.paddock.ls()?;
        let live = rows.iter().filter(|row| !row.shows(State::Exited)).count();
        let row = self.own_row(rows)?;
        ensure!(row.shows(state), "ls shows {} ({:?}, {:?})", row.state, row.waiting_for, row.outcome);
        if state != State::Exited {
            ensure!(live == self.agents_running, "ls shows {live} live agents, not {}", self.agents_running);
            ensure!(row.pane.as_ref() == Some(&self.agent.pane), "ls moved the agent to pane {:?}", row.pane);
        }
        ensure!(self.session.is_none() || row.session == self.session, "ls lost session {:?}", self.session);
        self.id = Some(row.id);
        if self.via_stream { self.check_state(state) } else { Ok(()) }
    }

    fn session_of_last_prompt(&self) -> Result<String> {
        let session = self.listed_session()?;
        ensure!(Some(&session) != self.left_session.as_ref(), "ls still shows the session that was left");
        let tag = self.agent.tags.last().context("nothing was prompted")?;
        let last = self.paddock.turns(&session)?.pop();
        ensure!(
            last.as_ref().is_some_and(|turn| turn.has_tag(tag)),
            "{session} ends with {last:?}, not {tag}"
        );
        Ok(session)
    }

    pub fn listed_session(&self) -> Result<String> {
        self.row()?.session.context("ls shows no session")
    }

    pub fn row(&self) -> Result<Row> {
        self.own_row(self.paddock.ls()?)
    }

    /// By pane at first, then by id, which must last as long as the agent.
    fn own_row(&self, rows: Vec<Row>) -> Result<Row> {
        let row = rows.into_iter().find(|row| match &self.id {
            Some(id) => row.id == *id,
            None => row.pane.as_ref() == Some(&self.agent.pane),
        });
        let row = row.with_context(|| format!("ls does not list the agent in pane {}", self.agent.pane))?;
        ensure!(row.engine == self.agent.column.engine, "ls takes the agent for {}", row.engine);
        Ok(row)
    }
}
