//! The daemon's two threads: one follows what is live, and one reads old history behind it.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::time::{Duration, Instant};

use anyhow::Result;
use paddock_engines::{Env, Time};
use tokio::sync::{oneshot, watch};

use super::{Question, Reply, Revisions};
use crate::config::Config;
use crate::folders::{Folders, create_private_folder};
use crate::homes::Place;
use crate::hook_log;
use crate::observe::observer::Observer;
use crate::observe::watcher::{Change, Watcher};
use crate::observe::{Known, Scope, catch_up};
use crate::retention;
use crate::store::{History, StateStore};

/// Changes come in bursts, which are worth one step.
const BURST: Duration = Duration::from_millis(10);
/// A database's commit shows a moment after its write, and a new folder is watched a moment after it is made.
/// So what changed is read once more, this much later.
const ECHO: Duration = Duration::from_millis(80);
/// A change to a large database costs a look at all its sessions, and can come many times a second. So each step
/// is followed by a rest of this many times its length, up to a limit, unless a user is asking.
const REST_FACTOR: u32 = 15;
const LONGEST_REST: Duration = Duration::from_millis(250);
const POLL: Duration = Duration::from_secs(2);
const RETENTION_CHECK: Duration = Duration::from_secs(3600);

pub enum Wake {
    Changed(Change),
    /// Old history has been added.
    Backfilled,
    Asked(Question, oneshot::Sender<Reply>),
    Stop,
}

pub struct Work {
    observer: Observer,
    watcher: Watcher,
    backfill: SyncSender<()>,
    news: watch::Sender<u64>,
    echo: BTreeSet<PathBuf>,
    polled: Instant,
    /// When the homes were last reloaded. Any command may add one, and only live ones talk to the daemon.
    reloaded: Instant,
    /// Those who wait for news of some agents.
    listeners: Vec<(Revisions, oneshot::Sender<Reply>)>,
    /// When each agent last ran into a limit that has been looked into.
    limits: HashMap<String, Time>,
    last_failure: String,
}

impl Work {
    pub fn open(folders: &Folders, env: &Env, wakes: Sender<Wake>, news: watch::Sender<u64>) -> Result<Work> {
        create_private_folder(&hook_log::folder(&folders.state))?;
        let observer = Observer::open(folders, env)?;
        let (backfill, wanted) = mpsc::sync_channel(1);
        let (history, state, folders, progress) =
            (History::open(folders)?, StateStore::open(folders)?, folders.clone(), wakes.clone());
        std::thread::spawn(move || read_behind(&folders, &history, &state, &wanted, &progress));
        let watcher = Watcher::new(move |change| drop(wakes.send(Wake::Changed(change))));
        Ok(Work {
            observer,
            watcher,
            backfill,
            news,
            echo: BTreeSet::new(),
            polled: Instant::now(),
            reloaded: Instant::now(),
            listeners: Vec::new(),
            limits: HashMap::new(),
            last_failure: String::new(),
        })
    }

    pub fn run(mut self, woken: &Receiver<Wake>) {
        self.watcher.watch(self.observer.roots());
        let first = self.step(Vec::new(), true);
        note(&mut self.last_failure, &first);
        let _ = self.backfill.try_send(());
        let mut rest = Duration::ZERO;
        loop {
            let wakes = self.wait(woken, rest);
            let began = Instant::now();
            if wakes.iter().any(|wake| matches!(wake, Wake::Stop)) {
                return;
            }
            let (mut changes, mut questions, mut thorough) = (Vec::new(), Vec::new(), false);
            for wake in wakes {
                match wake {
                    Wake::Changed(change) => changes.push(change),
                    Wake::Asked(question, reply) => {
                        match &question {
                            Question::Agents { .. } => thorough = true,
                            Question::Agent { id } => self.observer.attend(id),
                            _ => {}
                        }
                        questions.push((question, reply));
                    }
                    Wake::Backfilled | Wake::Stop => {}
                }
            }
            let stepped = self.step(changes, thorough);
            note(&mut self.last_failure, &stepped);
            rest = (began.elapsed() * REST_FACTOR).min(LONGEST_REST);
            for (question, reply) in questions {
                match (question, &stepped) {
                    (_, Err(error)) => drop(reply.send(Err(format!("the daemon failed: {error:#}")))),
                    (Question::News(seen), _) => self.listeners.push((seen, reply)),
                    (question, _) => {
                        drop(reply.send(self.answer(question).map_err(|error| format!("{error:#}"))))
                    }
                }
            }
            let _ = self.tell_subscribers();
            self.tell_listeners();
            self.look_into_limits();
        }
    }

    fn answer(&mut self, question: Question) -> Result<Vec<Known>> {
        let ids = match question {
            Question::Agents { all } => return self.observer.agents(all),
            Question::Agent { id } => vec![id],
            Question::News(seen) => seen.into_iter().map(|(id, _)| id).collect(),
            Question::Seen { session } => self.observer.mark_seen(&session).map(|()| Vec::new())?,
            Question::Admit(admission) => vec![self.observer.admit(*admission)?],
            Question::Amend { id, amendment } => self.observer.amend(&id, amendment).map(|()| vec![id])?,
        };
        let agents = ids.iter().filter_map(|id| self.observer.agent(id));
        agents.map(|agent| Known::of(agent, &self.observer.history)).collect()
    }

    fn tell_listeners(&mut self) {
        for (seen, reply) in std::mem::take(&mut self.listeners) {
            let is_past = |(id, revision): &(String, u64)| {
                self.observer.agent(id).is_none_or(|agent| agent.revision != *revision)
            };
            if seen.iter().any(is_past) {
                let _ = reply.send(self.answer(Question::News(seen)).map_err(|error| format!("{error:#}")));
            } else if !reply.is_closed() {
                self.listeners.push((seen, reply));
            }
        }
    }

    /// What follows a usage limit can need keys, so a process of its own sees to it.
    fn look_into_limits(&mut self) {
        self.limits.retain(|id, _| self.observer.agent(id).is_some());
        for agent in self.observer.live() {
            if let Some(limit) = agent.limit()
                && self.limits.insert(agent.id.clone(), limit.at) != Some(limit.at)
            {
                let started = super::spawn_logged(&self.observer.folders, &["mind", &agent.id, "--borrow"]);
                note(&mut self.last_failure, &started);
            }
        }
    }

    /// Sleeps until there is something to do, or it is time to look anyway.
    fn wait(&self, woken: &Receiver<Wake>, rest: Duration) -> Vec<Wake> {
        let rested = Instant::now() + rest;
        let limits = [(!self.echo.is_empty()).then_some(ECHO), self.watcher.must_poll.then_some(POLL)];
        let mut deadline =
            Instant::now() + limits.into_iter().flatten().fold(self.observer.pace(), Duration::min).max(rest);
        let mut wakes = Vec::new();
        while let Ok(wake) = woken.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            let due = match &wake {
                Wake::Changed(Change::Paths(paths)) if !paths.iter().any(|path| self.matters(path)) => {
                    continue;
                }
                Wake::Changed(_) => rested.max(Instant::now() + BURST),
                Wake::Backfilled => rested.max(Instant::now() + ECHO),
                _ => Instant::now(),
            };
            deadline = deadline.min(due);
            wakes.push(wake);
        }
        wakes
    }

    fn matters(&self, path: &std::path::Path) -> bool {
        let mut holders = self.observer.places.iter().filter(|place| place.root.holds(path)).peekable();
        match holders.peek() {
            _ if self.watcher.is_structural(path) => true,
            Some(_) => {
                holders.any(|place| place.open(path).is_some() || (place.root.recursive && path.is_dir()))
            }
            None => self.watcher.covers(path),
        }
    }

    fn step(&mut self, changes: Vec<Change>, thorough: bool) -> Result<()> {
        let mut fresh = BTreeSet::new();
        let mut read_all = self.watcher.must_poll && self.polled.elapsed() >= POLL;
        for change in changes {
            match change {
                Change::Paths(paths) => fresh.extend(paths),
                Change::Unknown => read_all = true,
            }
        }
        let is_due = thorough || read_all || self.reloaded.elapsed() >= POLL;
        if is_due || fresh.iter().any(|path| self.watcher.is_structural(path)) {
            self.reloaded = Instant::now();
            // A new home can hold years of history. A folder that has just been made holds only news.
            let has_new_home = self.observer.reload_homes()?;
            let added = self.watcher.watch(self.observer.roots());
            read_all |= has_new_home;
            fresh.extend(added.into_iter().filter(|_| !has_new_home));
        }
        let changed = &std::mem::replace(&mut self.echo, fresh) | &self.echo;
        if self.observer.step(&changed, thorough)? {
            self.watcher.watch(self.observer.roots());
            read_all = true;
        }
        if read_all {
            self.polled = Instant::now();
            let _ = self.backfill.try_send(());
        }
        self.tell_subscribers()
    }

    fn tell_subscribers(&self) -> Result<()> {
        let seq = self.observer.history.last_seq()?;
        self.news.send_if_modified(|told| std::mem::replace(told, seq) != seq);
        Ok(())
    }
}

/// Reads all history whenever that is `wanted`. In between it tries locked databases again, since
/// nothing tells of a lock's release.
fn read_behind(
    folders: &Folders,
    history: &History,
    state: &StateStore,
    wanted: &Receiver<()>,
    wakes: &Sender<Wake>,
) {
    let read = |scope: Scope| {
        catch_up(history, &Place::all(&state.homes()?), scope, |_, _| drop(wakes.send(Wake::Backfilled)))
    };
    let (mut last_failure, mut tidied) = (String::new(), Instant::now());
    loop {
        if tidied.elapsed() >= RETENTION_CHECK {
            tidied = Instant::now();
            let applied = Config::load(&folders.config_file)
                .and_then(|config| retention::apply(history, config.keep_days));
            note(&mut last_failure, &applied);
        }
        let done = match wanted.recv_timeout(POLL) {
            Ok(()) => {
                folders.lock(crate::observe::FULL_PASS_LOCK).and_then(|_one_at_a_time| read(Scope::All))
            }
            Err(RecvTimeoutError::Timeout) => history
                .locked_files()
                .and_then(|locked| if locked.is_empty() { Ok(()) } else { read(Scope::Paths(&locked)) }),
            Err(RecvTimeoutError::Disconnected) => return,
        };
        note(&mut last_failure, &done);
    }
}

/// Logs a failure once, however often it recurs.
fn note(last_failure: &mut String, done: &Result<()>) {
    let failure = done.as_ref().err().map(|error| format!("{error:#}")).unwrap_or_default();
    if !failure.is_empty() && failure != *last_failure {
        crate::ui::error(&format!("{}: {failure}", Time::now()));
    }
    *last_failure = failure;
}
