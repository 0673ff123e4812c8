//! What a session did, told from its events alone.

pub mod ask;
mod commits;
mod headline;
pub mod note;
pub mod route;
pub mod text;

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
pub use headline::headline;
use paddock_engines::{FileEdit, Key, Outcome, Prices, Step, Time, Tool, ToolKind, Turn, one_line};
use serde::Serialize;

use crate::observe::AgentView;
use crate::store::{History, StoredSession};
use crate::usage::{ALWAYS, Spend};

#[derive(Serialize)]
pub struct Recap {
    pub id: String,
    pub engine: String,
    /// The name of the agent that is running it.
    pub agent: Option<String>,
    pub title: Option<String>,
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub updated_at: Time,
    pub turns: Vec<Told>,
    pub files: Vec<FileEdit>,
    pub commands: Vec<Command>,
    /// Each by its subject, where the command shows it.
    pub commits: Vec<String>,
    /// Of the last turn.
    pub outcome: Option<Outcome>,
    pub is_working: bool,
    /// What it needs from the user.
    pub needs: Option<String>,
    #[serde(flatten)]
    pub spend: Spend,
    /// What a model made of all this, or why it made nothing.
    pub summary: Option<String>,
    pub summary_error: Option<String>,
    /// It differs once anything more has happened.
    #[serde(skip)]
    point: Key,
}

#[derive(Serialize)]
pub struct Told {
    pub started_at: Time,
    pub prompt: String,
    pub headline: String,
    pub outcome: Option<Outcome>,
    /// Its answer or, for want of one, its last words.
    #[serde(skip)]
    pub reply: Option<String>,
}

#[derive(Serialize)]
pub struct Command {
    pub command: String,
    /// False if it failed or was refused, and `None` until it returns.
    pub ok: Option<bool>,
    pub excerpt: Option<String>,
}

impl Recap {
    /// Of the turns that were under way within `period`, with all that their sub-agents did.
    pub fn of(
        history: &History,
        prices: &Prices,
        session: &StoredSession,
        period: &Range<Time>,
        agent: Option<&AgentView>,
    ) -> Result<Recap> {
        let spans = history.own_spans(session)?;
        let first =
            spans.iter().find(|span| span.ended >= period.start).or(spans.last().filter(|_| agent.is_some()));
        // What a fork copied is part of its story, though not of its cost.
        let from = if period.start == ALWAYS.start {
            period.start
        } else {
            first.map_or(ALWAYS.end, |span| span.started)
        };
        let turns_of = |session| {
            anyhow::Ok(
                history.turns_since(session, from)?.into_iter().filter(|turn| turn.started_at < period.end),
            )
        };
        let (turns, subagents): (Vec<Turn>, _) = (turns_of(session)?.collect(), history.subagents(session)?);
        let mut delegated = Vec::new();
        for subagent in &subagents {
            delegated.extend(turns_of(subagent)?);
        }
        let mut all: Vec<&Turn> = turns.iter().chain(&delegated).collect();
        all.sort_by_key(|turn| turn.started_at);
        let shell =
            || all.iter().flat_map(|turn| &turn.tools).filter(|tool| tool.call.kind == ToolKind::Shell);
        let command = |tool: &Tool| Command {
            command: tool.call.summary.clone(),
            ok: tool.ok,
            excerpt: tool.excerpt.clone(),
        };
        let (info, last) = (&session.summary.info, turns.last());
        let state = format!("{from:?} {:?}", last.map(|turn| (turn.key, turn.outcome, turn.steps.len())));
        Ok(Recap {
            id: session.id.clone(),
            engine: session.engine.clone(),
            agent: agent.map(|agent| agent.name.clone()),
            title: session.summary.title().map(str::to_owned),
            cwd: info.cwd.clone(),
            branch: info.branch.clone(),
            updated_at: session.summary.updated_at,
            files: FileEdit::totals(all.iter().flat_map(|turn| &turn.files)),
            commands: shell().map(command).collect(),
            commits: shell()
                .filter(|tool| tool.ok == Some(true))
                .flat_map(|tool| commits::made_by(&tool.call.summary))
                .collect(),
            outcome: last.and_then(|turn| turn.outcome),
            is_working: agent.is_some_and(|agent| agent.state == paddock_engines::State::Working),
            needs: needs(last, agent),
            spend: Spend::of(history, prices, session, &(from..period.end))?,
            turns: turns.iter().map(Told::of).collect(),
            summary: None,
            summary_error: None,
            point: Key::of(state),
        })
    }

    /// A path from the session's directory, if it is below that.
    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        let within = self.cwd.as_ref().and_then(|cwd| Path::new(path).strip_prefix(cwd).ok()?.to_str());
        within.unwrap_or(path)
    }
}

impl Told {
    fn of(turn: &Turn) -> Told {
        let last_words = turn.steps.iter().rev().find_map(|step| match step {
            Step::Message(text) => Some(text.clone()),
            _ => None,
        });
        let (started_at, outcome) = (turn.started_at, turn.outcome);
        Told {
            started_at,
            prompt: turn.prompt.clone(),
            headline: headline(turn),
            outcome,
            reply: turn.answer.clone().or(last_words),
        }
    }
}

fn needs(last: Option<&Turn>, agent: Option<&AgentView>) -> Option<String> {
    if let Some((agent, needs)) = agent.and_then(|agent| Some((agent, agent.waiting_for?))) {
        let about = agent.doing.as_ref().map(|doing| format!(": {doing}")).unwrap_or_default();
        return Some(format!("It is waiting ({needs}){about}"));
    }
    let last = last?;
    match last.outcome? {
        Outcome::Failed => Some(format!("Its last turn failed: {}", one_line(&headline::failure(last), 200))),
        _ => headline::closing_question(last.answer.as_ref()?).map(|question| format!("It asks: {question}")),
    }
}
