//! One step of observation: read what is new, look at the agents, and fold it all into their states.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use paddock_engines::{Env, HookLine, Root, Screen, Sighting, State, Time};

use super::agent::{Agent, Evidence};
use super::amendments::{Admission, Amendment};
use super::catch_up::{Scope, catch_up};
use super::discovery::Discovery;
use super::process::{ProcessId, booted, is_alive, is_stopped};
use super::roster::{Roster, is_beside, is_suspect};
use super::status::{Input, Witness};
use super::view::Known;
use crate::folders::{Folders, real_path};
use crate::homes::{self, Place};
use crate::hook_log::{self, Cursor};
use crate::store::{History, KnownHome, StateStore};
use crate::tmux;

/// The pause between looks while a state is in doubt, while an agent is at work, and while all rest.
const UNSURE_PACE: Duration = Duration::from_millis(160);
const ACTIVE_PACE: Duration = Duration::from_millis(500);
const RESTING_PACE: Duration = Duration::from_millis(750);
/// The pause between searches for new agents, when nothing hints at one.
const SCAN_PACE: Duration = Duration::from_secs(5);
/// After this, a screen that is not yet known as the prompt box is read only on request.
const START_UP: Duration = Duration::from_secs(180);
/// Some vendors paint the prompt box first, and a start-up dialog up to this much later.
const LATE_DIALOG: Duration = Duration::from_secs(30);

pub struct Observer {
    pub folders: Folders,
    env: Env,
    pub history: History,
    state: StateStore,
    homes: Vec<KnownHome>,
    pub places: Vec<Place>,
    roster: Roster,
    cursor: Cursor,
    discovery: Discovery,
    looked_at: Time,
    /// The `seq` up to which sessions have been matched with agents, unless a match is still hoped for.
    matched: Option<u64>,
    saved: (HashMap<String, String>, Cursor),
}

impl Observer {
    pub fn open(folders: &Folders, env: &Env) -> Result<Observer> {
        let state = StateStore::open(folders)?;
        let homes = homes::discover(folders, env, &state)?;
        let (roster, cursor) = (Roster::new(state.agents()?), state.hook_cursor()?);
        Ok(Observer {
            folders: folders.clone(),
            env: env.clone(),
            history: History::open(folders)?,
            places: Place::all(&homes),
            saved: (
                roster.agents.iter().map(|agent| (agent.id.clone(), String::new())).collect(),
                cursor.clone(),
            ),
            state,
            homes,
            roster,
            cursor,
            discovery: Discovery::default(),
            looked_at: Time::default(),
            matched: None,
        })
    }

    /// The folders in which a change is worth a step.
    pub fn roots(&self) -> Vec<Root> {
        let reports = self.homes.iter().filter_map(|known| known.engine.report_folder(&known.home));
        let shallow = reports.chain([hook_log::folder(&self.folders.state)]);
        let shallow = shallow.map(|path| Root { path: real_path(&path), recursive: false });
        self.places.iter().map(|place| place.root.clone()).chain(shallow).collect()
    }

    /// Takes up the homes that commands have added. Returns whether there are any.
    pub fn reload_homes(&mut self) -> Result<bool> {
        let homes = self.state.homes()?;
        let has_more = homes.len() != self.homes.len();
        (self.places, self.homes) = (Place::all(&homes), homes);
        Ok(has_more)
    }

    /// How long the next step can wait if nothing changes.
    pub fn pace(&self) -> Duration {
        let now = Time::now();
        let of_agent = |agent: &Agent| match agent.status.state() {
            _ if agent.status.is_unsure() && (agent.pane.is_some() || agent.evidence == Evidence::Report) => {
                UNSURE_PACE
            }
            _ if !agent.held_ends.is_empty() => UNSURE_PACE,
            _ if wants_look(agent, now) => ACTIVE_PACE,
            _ => RESTING_PACE,
        };
        self.roster
            .live()
            .map(of_agent)
            .chain(self.matched.is_none().then_some(UNSURE_PACE))
            .min()
            .unwrap_or(SCAN_PACE)
    }

    /// `thorough` looks for new agents and at every screen, as for a user who is asking.
    /// Returns whether it found a home that it did not know.
    pub fn step(&mut self, changed: &BTreeSet<PathBuf>, thorough: bool) -> Result<bool> {
        let before = self.cursor.clone();
        let lines = self.cursor.read(&self.folders.state);
        // Hook lines that a failed step did not apply are read again.
        self.take_in(lines, changed, thorough).inspect_err(|_| self.cursor = before)
    }

    fn take_in(&mut self, lines: Vec<HookLine>, changed: &BTreeSet<PathBuf>, thorough: bool) -> Result<bool> {
        let mut has_new_home = self.learn_from(&lines)?;
        let ran_hook = |agent: &Agent, line: &HookLine| agent.process.map(|process| process.pid) == line.pid;
        let is_news = |line: &HookLine| !self.roster.live().any(|agent| ran_hook(agent, line));
        let scan_pace = if changed.is_empty() { SCAN_PACE } else { ACTIVE_PACE };
        let mut newest_since = None;
        let is_awaited = self.roster.live().any(|agent| agent.is_unexamined && agent.is_attended);
        let is_due = Time::now().since(self.discovery.scanned_at) >= scan_pace;
        if thorough || is_awaited || is_due || lines.iter().any(is_news) {
            let found = self.discovery.scan(&mut self.roster, &self.env, &self.homes);
            newest_since = found.iter().map(|found| found.since).min();
            for KnownHome { engine, home, since } in found {
                has_new_home |= self.state.remember_home(engine, &home, since)?;
            }
            self.roster.forget_old(Time::now());
        }
        if has_new_home {
            self.reload_homes()?;
        }
        // An agent's last words are read before its exit is applied.
        let mut gone = Vec::new();
        for agent in self.roster.agents.iter_mut().filter(|agent| agent.is_live()) {
            if agent.process.is_some_and(|process| !is_alive(process)) && !agent.is_held() {
                if agent.launcher.is_some_and(is_alive) {
                    // Its successor is looked for at the next step.
                    self.discovery.scanned_at = Time::default();
                    continue;
                }
                gone.push(agent.id.clone());
                // Its report went with it, so only its hooks can tell of a last change of session.
                if agent.evidence == Evidence::Report {
                    agent.evidence = Evidence::Hook;
                }
            }
        }

        let mut paths = changed.clone();
        paths.extend(lines.iter().filter_map(|line| line.transcript.as_deref()).map(real_path));
        if !paths.is_empty() {
            catch_up(&self.history, &self.places, Scope::Paths(&paths), |_, _| {})?;
        }
        let is_first = self.looked_at == Time::default();
        if let Some(since) =
            if is_first { self.roster.live().map(|agent| agent.started).min() } else { newest_since }
        {
            let limit = 8 + 4 * self.roster.live().count();
            catch_up(&self.history, &self.places, Scope::Recent { since, limit }, |_, _| {})?;
        }
        self.history.add_hook_usage(&lines)?;
        for line in lines {
            self.roster.route(line, &self.history)?;
        }
        if newest_since.is_some() || !gone.is_empty() || thorough {
            self.matched = None;
        }
        self.look(thorough, &gone)?;
        self.save()?;
        Ok(has_new_home)
    }

    pub fn agents(&self, all: bool) -> Result<Vec<Known>> {
        let now = Time::now();
        let is_listed = |agent: &&Agent| !agent.hidden && (all || agent.is_listed(now) || agent.is_lost);
        self.roster.agents.iter().filter(is_listed).map(|agent| Known::of(agent, &self.history)).collect()
    }

    pub fn agent(&self, id: &str) -> Option<&Agent> {
        self.roster.agents.iter().find(|agent| agent.id == id)
    }

    pub fn live(&self) -> impl Iterator<Item = &Agent> {
        self.roster.live()
    }

    /// Has the next step look at this agent, whatever its state.
    pub fn attend(&mut self, id: &str) {
        self.roster
            .agents
            .iter_mut()
            .filter(|agent| agent.id == id)
            .for_each(|agent| agent.is_attended = true);
    }

    /// Returns the agent's id.
    pub fn admit(&mut self, admission: Admission) -> Result<String> {
        let id = self.roster.admit(admission, &self.history)?;
        self.save().map(|()| id)
    }

    pub fn amend(&mut self, id: &str, amendment: Amendment) -> Result<()> {
        self.roster.amend(id, amendment, &self.history)?;
        self.save()
    }

    pub fn mark_seen(&mut self, session: &str) -> Result<()> {
        let shown = self.roster.agents.iter_mut().filter(|agent| agent.session.as_deref() == Some(session));
        shown.for_each(|agent| agent.status.unseen = false);
        self.save()
    }

    fn learn_from(&mut self, lines: &[HookLine]) -> Result<bool> {
        let mut has_new_home = false;
        let mut heard = HashMap::new();
        for line in lines {
            if let Some((engine, home)) = homes::of_hook(line, &self.env) {
                // Only a transcript shows where a home keeps its data.
                has_new_home |= line.transcript.is_some()
                    && self.state.remember_home(engine, &home, line.at.minus(SCAN_PACE))?;
                heard.insert((engine.name(), home.config), line.at);
            }
        }
        for ((engine, config), at) in heard {
            self.state.record_heard(engine, &config, at)?;
        }
        Ok(has_new_home)
    }

    /// Reads reports and screens, ties sessions, and folds.
    fn look(&mut self, thorough: bool, gone: &[String]) -> Result<()> {
        let (history, roster) = (&self.history, &mut self.roster);
        let now = Time::now();
        let mut reported = HashSet::new();
        for agent in roster.agents.iter_mut().filter(|agent| agent.is_live() && !gone.contains(&agent.id)) {
            let report = |process: ProcessId| {
                agent.vendor().report(&agent.vendor_home(), process.pid, agent.started, process.ticks())
            };
            let Some(report) = agent.process.and_then(report) else { continue };
            if report.headless {
                (agent.headless, agent.pane) = (true, None);
            }
            agent.tie(&report.session, Evidence::Report, now, history, &mut roster.announcements)?;
            agent
                .pending
                .extend(report.sighting.map(|sighting| (now, Input::Seen { sighting, by: Witness::Report })));
            reported.extend(report.sighting.map(|_| agent.id.clone()));
        }

        let is_sought = |agent: &Agent| agent.is_attended && agent.session.is_none();
        let must_match = self.matched != Some(history.last_seq()?) || roster.live().any(is_sought);
        let mut leads = Vec::new();
        if must_match {
            roster.tie_by_open_files(history, now)?;
            leads = roster.leads(history)?;
        }
        let is_due = now.since(self.looked_at) >= UNSURE_PACE;
        let is_wanted = |agent: &&Agent| {
            let has_lead = is_suspect(agent) && leads.iter().any(|lead| is_beside(agent, lead));
            let is_vouched = reported.contains(&agent.id) || gone.contains(&agent.id);
            // After Ctrl-Z, its pane shows something else.
            !is_vouched
                && (thorough || agent.is_attended || has_lead || (is_due && wants_look(agent, now)))
                && !agent.process.is_some_and(is_stopped)
        };
        let screens: HashMap<String, Screen> = tmux::capture(
            roster
                .live()
                .filter(is_wanted)
                .filter_map(|agent| Some((agent.id.clone(), agent.pane.as_ref()?))),
        );
        if is_due {
            self.looked_at = now;
        }

        if must_match {
            // A screen can show a prompt a moment after its transcript does.
            let is_fresh = leads.iter().any(|lead| now.since(lead.summary.updated_at) < SCAN_PACE);
            let mut processless = roster.deduce(leads, &screens, history, now)?;
            processless.extend(roster.unattended(&self.discovery.servers, history)?);
            roster.show_without_process(&processless, history, now)?;
            self.matched = (!is_fresh).then(|| history.last_seq()).transpose()?;
        }
        roster.deliver_unrouted();
        for agent in roster.agents.iter_mut().filter(|agent| agent.is_live()) {
            let signs = agent.vendor().signs();
            let by = if signs.idle_is_certain { Witness::SureScreen } else { Witness::Screen };
            let sighting: Option<Sighting> = screens.get(&agent.id).and_then(|screen| signs.read(screen));
            if sighting == Some(Sighting::Idle) && !agent.vendor().records_interrupts() {
                agent.pending.push((now, Input::NothingRuns));
            }
            agent.pending.extend(sighting.map(|sighting| (now, Input::Seen { sighting, by })));
            if sighting.is_none() && screens.contains_key(&agent.id) && agent.status.state() == State::Waiting
            {
                agent.pending.push((now, Input::Unrecognised));
            }
            if gone.contains(&agent.id) {
                agent.pending.push((now, Input::Exited));
                agent.is_lost = was_lost(agent, &self.folders);
                self.matched = None;
            }
            agent.is_attended = false;
            agent.fold(history, now, &mut roster.announcements)?;
        }
        Ok(())
    }

    /// A crash between the two writes repeats state events under the same keys; it loses none.
    fn save(&mut self) -> Result<()> {
        if !self.roster.announcements.is_empty() {
            self.history.add_states(&self.roster.announcements)?;
            self.roster.announcements.clear();
        }
        let (saved, saved_cursor) = &mut self.saved;
        let mut changes = Vec::new();
        for agent in &self.roster.agents {
            let data = serde_json::to_string(agent)?;
            if saved.get(&agent.id) != Some(&data) {
                changes.push((agent.id.clone(), Some(data)));
                // Until a start is confirmed, the way that the session ran before stands.
                let is_settled = agent.is_live() && agent.process.is_some() && agent.held_by.is_none();
                if let Some(session) = agent.session.as_ref().filter(|_| is_settled && !agent.headless) {
                    self.state.record_launch(&agent.engine, session, &agent.name, &agent.launch)?;
                }
            }
        }
        let dropped = saved.keys().filter(|id| !self.roster.agents.iter().any(|agent| agent.id == **id));
        changes.extend(dropped.map(|id| (id.clone(), None)));
        if !changes.is_empty() || *saved_cursor != self.cursor {
            self.state.save(&changes, &self.cursor)?;
            saved_cursor.clone_from(&self.cursor);
            for (id, data) in changes {
                match data {
                    Some(data) => saved.insert(id, data),
                    None => {
                        let _ = std::fs::remove_dir_all(self.folders.locks_of(&id));
                        saved.remove(&id)
                    }
                };
            }
        }
        saved_cursor.prune(&self.folders.state, Time::now());
        Ok(())
    }
}

/// Whether an agent that has exited went with its tmux server or with the machine, rather than by itself.
fn was_lost(agent: &Agent, folders: &Folders) -> bool {
    let went_along = || {
        agent
            .pane
            .as_ref()
            .map_or(agent.started < booted(), |pane| pane.was_lost(&folders.state.join(super::PANE_EXITS)))
    };
    !agent.has_quit && !agent.headless && went_along()
}

/// Screens are read only during start-up and open turns, unless nothing else would tell of a turn.
fn wants_look(agent: &Agent, now: Time) -> bool {
    agent.pane.is_some()
        && match agent.status.state() {
            State::Working | State::Waiting => true,
            State::Starting => now.since(agent.started) < START_UP,
            State::Idle if !agent.vendor().announces_turns() => true,
            State::Idle => !agent.status.has_had_turn() && now.since(agent.since) < LATE_DIALOG,
            State::Exited => false,
        }
}
