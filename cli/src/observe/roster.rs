//! The list of agents, and which session each is in.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use paddock_engines::{HookLine, Key, Screen, Signal, State, Time};

use super::agent::{Agent, Announcement, Evidence};
use super::process::{Process, open_files};
use super::status::Input;
use super::ties::{Suspect, Verdict, judge};
use crate::store::{History, StoredSession};

const KEPT_AFTER_EXIT: Duration = Duration::from_secs(24 * 3600);
const KEPT_WHEN_LOST: Duration = Duration::from_secs(30 * 24 * 3600);
/// Hook lines kept for sessions that no agent is known to run yet.
const UNROUTED_LIMIT: usize = 512;
/// How far a process's start time can be from the clock that hooks read.
const CLOCK_SLACK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Roster {
    pub agents: Vec<Agent>,
    unrouted: VecDeque<HookLine>,
    /// Changes of state that are yet to be stored.
    pub announcements: Vec<Announcement>,
}

impl Roster {
    pub fn new(mut agents: Vec<Agent>) -> Roster {
        agents.retain(|agent| paddock_engines::engine(&agent.engine).is_some());
        Roster { agents, ..Roster::default() }
    }

    pub fn live(&self) -> impl Iterator<Item = &Agent> {
        self.agents.iter().filter(|agent| agent.is_live())
    }

    /// Adds an agent, named after its folder.
    pub fn add(&mut self, mut agent: Agent, now: Time) {
        let folder = Path::new(&agent.cwd).file_name().unwrap_or_default().to_string_lossy();
        agent.name = self.numbered(&name_from(&folder).unwrap_or(agent.engine.clone()), now);
        self.agents.push(agent);
    }

    /// `base`, with a number if the name is taken.
    pub fn numbered(&self, base: &str, now: Time) -> String {
        let is_free =
            |name: &String| !self.agents.iter().any(|other| other.is_listed(now) && other.name == *name);
        let numbered = (2..).map(|number| format!("{base}-{number}"));
        [base.to_owned()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }

    pub fn forget_old(&mut self, now: Time) {
        let kept = |agent: &Agent| if agent.is_lost { KEPT_WHEN_LOST } else { KEPT_AFTER_EXIT };
        self.agents.retain(|agent| agent.is_live() || now.since(agent.since) < kept(agent));
    }

    /// Notes whether the agent that ran a hook is quitting. That word can come after its exit was seen.
    fn note_quit(&mut self, line: &HookLine) {
        let is_its = |agent: &&mut Agent| {
            agent.engine == line.engine
                && agent.process.is_some_and(|process| Some(process.pid) == line.pid)
                && line.at >= agent.started.minus(CLOCK_SLACK)
                && (line.session.is_none() || agent.session.is_none() || line.session == agent.session)
        };
        let is_quit = line.signal == Some(Signal::Quit);
        if let Some(agent) = self.agents.iter_mut().rfind(is_its).filter(|agent| is_quit || agent.is_live()) {
            agent.has_quit = is_quit || (agent.has_quit && line.signal == Some(Signal::Closed));
            agent.is_lost &= !is_quit;
        }
    }

    /// Gives a hook line to the agent that ran the hook or, if a server did, to the one in its session.
    pub fn route(&mut self, line: HookLine, history: &History) -> Result<()> {
        self.note_quit(&line);
        let ran_it = |agent: &&mut Agent| {
            agent.is_live()
                && agent.engine == line.engine
                && agent.process.is_some_and(|process| Some(process.pid) == line.pid)
                && line.at >= agent.started.minus(CLOCK_SLACK)
        };
        let Some(signal) =
            line.signal.as_ref().filter(|signal| !matches!(signal, Signal::Closed | Signal::Quit))
        else {
            return Ok(());
        };
        if let Some(agent) = self.agents.iter_mut().find(ran_it) {
            if line.headless {
                (agent.headless, agent.pane) = (true, None);
            }
            let begins = matches!(signal, Signal::Ready | Signal::TurnStarted | Signal::Busy);
            if let Some(session) = line.session.as_ref().filter(|_| begins || agent.session.is_none())
                && agent.evidence <= Evidence::Hook
            {
                agent.tie(session, Evidence::Hook, line.at, history, &mut self.announcements)?;
            }
            if line.session.is_none() || line.session == agent.session {
                agent.pending.push((line.at, Input::Hook(signal.clone())));
                return Ok(());
            }
        }
        self.unrouted.drain(..self.unrouted.len().saturating_sub(UNROUTED_LIMIT - 1));
        self.unrouted.push_back(line);
        Ok(())
    }

    /// Hands the lines that were waiting for a session's agent to be known to that agent.
    pub fn deliver_unrouted(&mut self) {
        self.unrouted.retain(|line| {
            let is_in_it = |agent: &&mut Agent| {
                agent.is_live()
                    && agent.engine == line.engine
                    && agent.session == line.session
                    && line.at >= agent.started
            };
            let Some((agent, signal)) = self.agents.iter_mut().find(is_in_it).zip(line.signal.clone()) else {
                return true;
            };
            agent.pending.push((line.at, Input::Hook(signal)));
            false
        });
    }

    /// Ties each agent that has no better evidence to the session whose file it holds open.
    pub fn tie_by_open_files(&mut self, history: &History, now: Time) -> Result<()> {
        for agent in
            self.agents.iter_mut().filter(|agent| agent.is_live() && agent.evidence <= Evidence::OpenFile)
        {
            let Some(process) = agent.process else { continue };
            let (mut known, mut unwritten) = (Vec::new(), Vec::new());
            for id in open_files(process.pid).iter().filter_map(|file| agent.vendor().session_held_by(file)) {
                match history.session(&agent.engine, &id)? {
                    Some(session) if session.summary.info.parent.is_some() => {}
                    Some(session) => known.push((session.summary.prompted_at(), id)),
                    None => unwritten.push(id),
                }
            }
            // A session with no transcript yet may be a sub-agent's. Ids sort by age, and the agent's own comes first.
            if let Some(id) = known.into_iter().max().map(|(_, id)| id).or(unwritten.into_iter().min()) {
                agent.tie(&id, Evidence::OpenFile, now, history, &mut self.announcements)?;
            }
        }
        Ok(())
    }

    /// The top-level sessions that have been active beside an agent of unknown session, and that no agent claims.
    pub fn leads(&self, history: &History) -> Result<Vec<StoredSession>> {
        let suspects: Vec<&Agent> = self.agents.iter().filter(|agent| is_suspect(agent)).collect();
        let Some(earliest) = suspects.iter().map(|agent| agent.started).min() else { return Ok(Vec::new()) };
        let mut leads = history.sessions(earliest)?;
        for agent in suspects.iter().filter(|agent| agent.session.is_none()) {
            let named =
                agent.named.as_ref().map(|id| history.session(&agent.engine, id)).transpose()?.flatten();
            leads.extend(named.filter(|named| named.summary.updated_at < earliest));
        }
        leads.retain(|lead| {
            lead.summary.info.parent.is_none()
                && suspects.iter().any(|agent| is_beside(agent, lead))
                && !self.is_claimed(lead)
        });
        leads.sort_by_key(|lead| lead.summary.prompted_at());
        Ok(leads)
    }

    /// Ties what the evidence allows. Returns the sessions that are running, but in no agent that can be named.
    pub fn deduce(
        &mut self,
        leads: Vec<StoredSession>,
        screens: &HashMap<String, Screen>,
        history: &History,
        now: Time,
    ) -> Result<Vec<StoredSession>> {
        let mut unplaced: Vec<(StoredSession, Vec<usize>)> = Vec::new();
        for lead in leads {
            let beside: Vec<usize> = (0..self.agents.len())
                .filter(|&index| is_suspect(&self.agents[index]) && is_beside(&self.agents[index], &lead))
                .collect();
            let sessions = beside
                .iter()
                .map(|&index| self.agents[index].stored_session(history))
                .collect::<Result<Vec<_>>>()?;
            let suspects: Vec<Suspect> = (beside.iter().map(|&index| &self.agents[index]).zip(&sessions))
                .map(|(agent, session)| Suspect {
                    started: agent.started,
                    session: session.as_ref().map(|session| &session.summary),
                    named: agent.named.as_deref(),
                    told: agent.told.as_ref(),
                    screen: screens.get(&agent.id),
                })
                .collect();
            let Some(engine) = paddock_engines::engine(&lead.engine) else { continue };
            match judge(engine, &lead, &suspects, now) {
                Verdict::Runs(index) => self.agents[beside[index]].tie(
                    &lead.id,
                    Evidence::Deduced,
                    now,
                    history,
                    &mut self.announcements,
                )?,
                Verdict::OneOf(indexes) => {
                    unplaced.push((lead, indexes.into_iter().map(|index| beside[index]).collect()))
                }
                Verdict::Unknown => {}
            }
        }

        // Each such session stands in for one agent that has none, the newest sessions first.
        self.agents.iter_mut().for_each(|agent| agent.hidden = false);
        let mut shown = Vec::new();
        for (session, possible) in unplaced.into_iter().rev() {
            let is_spare =
                |index: &&usize| self.agents[**index].session.is_none() && !self.agents[**index].hidden;
            let spare = possible.iter().find(is_spare).copied();
            spare.iter().for_each(|&index| self.agents[index].hidden = true);
            if spare.is_some() || session.summary.open_turn.is_some() {
                shown.push(session);
            }
        }
        Ok(shown)
    }

    /// The sessions whose turn a shared server is running with no agent attached.
    pub fn unattended(&self, servers: &[Process], history: &History) -> Result<Vec<StoredSession>> {
        let mut sessions = Vec::new();
        for server in servers {
            for id in open_files(server.id.pid).iter().filter_map(|file| server.engine.session_held_by(file))
            {
                sessions.extend(history.session(server.engine.name(), &id)?.filter(|session| {
                    let could_show_it = |agent: &Agent| {
                        let is_in_it =
                            agent.process.is_some() && agent.is_live() && agent.session.as_ref() == Some(&id);
                        let prompted_since = session.summary.prompted_at() >= Some(agent.started);
                        is_in_it
                            || (is_suspect(agent)
                                && is_beside(agent, session)
                                && prompted_since
                                && !self.is_claimed(session))
                    };
                    session.summary.open_turn.is_some()
                        && session.summary.info.parent.is_none()
                        && !self.agents.iter().any(could_show_it)
                }));
            }
        }
        Ok(sessions)
    }

    /// Keeps one row without a process for each of `sessions`, and none for any other.
    pub fn show_without_process(
        &mut self,
        sessions: &[StoredSession],
        history: &History,
        now: Time,
    ) -> Result<()> {
        let id = |session: &StoredSession| Key::of(&session.engine).child(&session.id);
        let wanted: BTreeSet<String> = sessions.iter().map(|session| id(session).to_string()).collect();
        for mut over in
            self.agents.extract_if(.., |agent| agent.process.is_none() && !wanted.contains(&agent.id))
        {
            over.pending.push((now, Input::Exited));
            over.fold(history, now, &mut self.announcements)?;
        }
        for session in sessions {
            let Some(engine) = paddock_engines::engine(&session.engine) else { continue };
            if !self.agents.iter().any(|agent| agent.id == id(session).to_string()) {
                let started = session.summary.prompted_at().unwrap_or(now);
                let mut agent = Agent::new(
                    id(session),
                    engine,
                    started,
                    session.summary.info.cwd.clone().unwrap_or_default(),
                );
                agent.tie(&session.id, Evidence::Deduced, now, history, &mut self.announcements)?;
                self.add(agent, now);
            }
        }
        Ok(())
    }

    fn is_claimed(&self, session: &StoredSession) -> bool {
        let held_until = |at: Time| session.summary.prompted_at() <= Some(at);
        self.agents.iter().filter(|agent| agent.engine == session.engine && agent.process.is_some()).any(
            |agent| {
                let is_current = agent.session.as_ref() == Some(&session.id);
                // Another agent can resume a session that this one has exited or left.
                let is_resumed =
                    |other: &Agent| is_suspect(other) && other.named.as_ref() == Some(&session.id);
                let was_its =
                    (is_current && agent.status.state() == State::Exited && held_until(agent.since))
                        || agent.left.iter().any(|(id, at)| *id == session.id && held_until(*at));
                (is_current && agent.is_live()) || (was_its && !self.agents.iter().any(is_resumed))
            },
        )
    }
}

/// The words of `text` as a name, if it has any.
pub fn name_from(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let words: Vec<&str> =
        text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    (!words.is_empty()).then(|| words.join("-"))
}

pub fn is_suspect(agent: &Agent) -> bool {
    agent.is_live() && agent.process.is_some() && agent.evidence == Evidence::Deduced
}

pub fn is_beside(agent: &Agent, session: &StoredSession) -> bool {
    let is_named = agent.named.as_ref() == Some(&session.id);
    agent.engine == session.engine && (is_named || session.summary.info.cwd.as_ref() == Some(&agent.cwd))
}
