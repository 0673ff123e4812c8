//! Working out how to start a session again as it last ran, or with some changes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use paddock_engines::{Engine, Env, Feature, Home, Mode, Recalled, Resumed, Role};

use super::Control;
use super::prepare::{Prepared, Recipe};
use super::relaunch::Destination;
use crate::folders::real_path;
use crate::observe::process::{Scanner, open_files};
use crate::observe::{Agent, Launch};
use crate::store::{History, StateStore, StoredSession};

/// What the user wants to be different.
#[derive(Clone, Default)]
pub struct Changes {
    pub destination: Option<Destination>,
    pub mode: Option<Mode>,
    pub model: Option<String>,
}

/// How a session last ran.
#[derive(Clone)]
pub(super) struct Past {
    pub engine: &'static dyn Engine,
    pub home: Home,
    pub cwd: PathBuf,
    /// `None` if it ran before Paddock was there to see.
    pub launch: Option<Launch>,
    /// `None` if nothing has been said yet.
    pub resumed: Option<Resumed>,
    /// What only a running agent shows: its arguments, its environment, and the mode on its screen.
    pub args: Option<Vec<String>>,
    pub env: Option<Env>,
    pub shown_mode: Option<Mode>,
}

impl Past {
    pub fn ceiling(&self) -> Mode {
        let asks = self.engine.features().contains(&Feature::Approvals);
        mode_to_keep(self).unwrap_or(if asks { Mode::Ask } else { Mode::Bypass })
    }
}

impl Control {
    pub(super) fn past_of_agent(&self, agent: &Agent) -> Result<Past> {
        let (engine, history) = (agent.vendor(), History::open(&self.folders)?);
        let session = agent.conversation(&history)?;
        let has_talked = agent.session.is_none() && agent.has_worked();
        ensure!(
            !has_talked,
            "it is not known which conversation {} is in: `paddock setup` helps with that",
            agent.name
        );
        if let (None, Some(named)) = (&session, &agent.named) {
            ensure!(
                agent.session.is_some(),
                "{} was started on \"{named}\", which is not a known session",
                agent.name
            );
        }
        let process = agent.process.filter(|_| agent.is_live());
        let args = process.and_then(|process| process.args()).filter(|_| agent.launch.relay.is_none());
        let sight = agent.pane.as_ref().filter(|_| agent.is_live()).and_then(|pane| pane.look().ok());
        let started_in = session.as_ref().and_then(|session| session.summary.info.cwd.as_ref());
        Ok(Past {
            engine,
            home: agent.vendor_home(),
            cwd: started_in.unwrap_or(&agent.cwd).into(),
            launch: Some(agent.launch.clone()),
            args: args.and_then(|args| Some(engine.program().own_args(&args)?.to_vec())),
            resumed: session.as_ref().map(|session| resumed(engine, session, &history)).transpose()?,
            env: process.and_then(|process| process.env()),
            shown_mode: sight.and_then(|sight| engine.signs().mode(&sight.screen)),
        })
    }

    /// Also gives the name of the agent that last ran it.
    pub(super) fn past_of_session(&self, session: &StoredSession) -> Result<(Past, Option<String>)> {
        let (engine, state) =
            (crate::homes::engine_named(&session.engine)?, StateStore::open(&self.folders)?);
        let resumed = resumed(engine, session, &History::open(&self.folders)?)?;
        let (name, launch) = state.launch(&session.engine, &session.id)?.unzip();
        let usual = engine.home(&self.env);
        let known = state.homes()?.into_iter().filter(|known| known.engine.name() == engine.name());
        let holds = |home: &Home| real_path(&resumed.transcript).starts_with(real_path(&home.data));
        let home = [usual.clone()].into_iter().chain(known.map(|known| known.home)).find(holds);
        let home = home.or_else(|| engine.home_of(&resumed.transcript, &usual)).unwrap_or(usual);
        let cwd =
            session.summary.info.cwd.as_ref().map_or_else(|| self.env.resolve(Path::new("")), PathBuf::from);
        Ok((
            Past {
                engine,
                home,
                cwd,
                launch,
                resumed: Some(resumed),
                args: None,
                env: None,
                shown_mode: None,
            },
            name,
        ))
    }

    /// The freest mode that a successor to the session should have. Where that is not known, it asks.
    pub fn mode_of(&self, session: &StoredSession, live: Option<&Agent>) -> Mode {
        self.past_of(session, live).map_or(Mode::Ask, |past| past.ceiling())
    }

    pub(super) fn past_of(&self, session: &StoredSession, live: Option<&Agent>) -> Result<Past> {
        live.map_or_else(|| Ok(self.past_of_session(session)?.0), |agent| self.past_of_agent(agent))
    }

    pub(super) fn revive(&self, past: &Past, changes: &Changes) -> Result<Prepared> {
        let (engine, old) = (past.engine, past.launch.clone().unwrap_or_default());
        let recalled = past.resumed.as_ref().map(|resumed| resumed.recalled.clone()).unwrap_or_default();
        // After a move, they could not be told from those that the move adds.
        let live_args = past.args.as_ref().filter(|_| changes.destination.is_none());
        let args = if old.withheld { live_args } else { Some(&old.args) };
        let args = args.context("its arguments could hold a key, so they were not kept: start it by hand, with the key in a variable")?;
        let mut launch = Launch {
            profile: old.profile.clone().filter(|name| self.config.profiles.contains_key(name)),
            mode: changes.mode.or_else(|| mode_to_keep(past)),
            model: old.model.clone().or(engine.chosen_model(args).map(str::to_owned)),
            args: engine.without_model(&engine.program().lasting(args)),
            withheld: false,
            ..old.clone()
        };
        let last_model = recalled.model.as_ref().filter(|_| old.relay.is_none());
        launch.model.take_if(|asked| last_model.is_some_and(|last| !could_mean(asked, last)));
        let back_to =
            changes.destination.as_ref().and_then(|destination| redirect(&mut launch, destination, recalled));
        let model = if launch.relay.is_some() { &mut launch.relay_model } else { &mut launch.model };
        *model = changes.model.clone().or(model.take());

        let mut env = self.agent_env(&launch)?;
        engine.move_home(&mut env, &past.home);
        if let Some(live) = past.env.as_ref().filter(|_| launch.mode.is_none()) {
            env.copy(&mode_variables(engine), live);
        }
        let is_users_choice = old.relay.is_none() && launch.relay.is_none() && launch.via.is_empty();
        let recipe =
            Recipe { engine, cwd: past.cwd.clone(), launch, env, resumed: past.resumed.clone(), back_to };
        match (&changes.destination, &past.env, &old.gateway) {
            _ if !is_users_choice => self.prepare(&recipe, None),
            (Some(_), ..) => self.prepare_on(None, recipe, &Env::default()),
            (None, None, None) => self.prepare(&recipe, None),
            (None, live, gateway) => {
                self.prepare_on(gateway.as_deref(), recipe, &live.clone().unwrap_or_default())
            }
        }
    }

    /// Prepares a start on `gateway`. If the caller's variables lead elsewhere, those of `source` replace them.
    fn prepare_on(&self, gateway: Option<&str>, mut recipe: Recipe, source: &Env) -> Result<Prepared> {
        let mut prepared = self.prepare(&recipe, None)?;
        if prepared.launch.gateway.as_deref() != gateway {
            recipe.env.copy(recipe.engine.relaying().map_or(&[], |relaying| relaying.variables), source);
            prepared = self.prepare(&recipe, None)?;
        }
        match gateway {
            _ if prepared.launch.gateway.as_deref() == gateway => Ok(prepared),
            Some(wanted) => bail!(
                "it ran on {wanted}, which this environment does not lead to: \
                 set the same variables again, or `paddock resume` it with --own-login or --relay"
            ),
            None => bail!("its own arguments choose its gateway: start it again without them"),
        }
    }
}

/// The variables by which the engine can be given a mode.
fn mode_variables(engine: &dyn Engine) -> Vec<&'static str> {
    let launcher = engine.launcher();
    let words = launcher.modes().flat_map(|mode| launcher.words_for(mode).unwrap_or_default());
    words.filter(|word| !word.starts_with('-')).filter_map(|word| Some(word.split_once('=')?.0)).collect()
}

/// Returns how the session ran before, if it is leaving a relay or a gateway.
fn redirect(launch: &mut Launch, destination: &Destination, recalled: Recalled) -> Option<Recalled> {
    let has_own_gateway = launch.relay.is_none() && launch.gateway.is_some();
    // Such a launcher would choose the gateway again.
    if has_own_gateway {
        launch.via.clear();
    }
    match destination {
        Destination::Relay(name) => {
            if launch.relay.is_none() && !has_own_gateway {
                launch.own = Some(recalled);
            }
            if launch.relay.replace(name.clone()).as_ref() != Some(name) {
                launch.relay_model = None;
            }
            None
        }
        Destination::OwnLogin => {
            launch.relay_model = None;
            (launch.relay.take().is_some() || has_own_gateway).then(|| launch.own.take().unwrap_or_default())
        }
    }
}

/// The mode that it is in or, where that is in doubt, the stricter of those that it could be in.
fn mode_to_keep(past: &Past) -> Option<Mode> {
    let launch = past.launch.as_ref();
    let given = launch.and_then(|launch| launch.mode);
    let was_chosen = given.is_some() || launch.is_some_and(|launch| past.engine.chooses_mode(&launch.args));
    let recalled = past.resumed.as_ref().and_then(|resumed| resumed.recalled.mode);
    // A transcript alone is no reason to switch every check off.
    let recalled = recalled.filter(|mode| *mode != Mode::Bypass || was_chosen);
    at_most(past.engine, past.shown_mode.or(given.into_iter().chain(recalled).min())?)
}

/// The engine's nearest mode that allows no more, or else its strictest.
pub(super) fn at_most(engine: &dyn Engine, mode: Mode) -> Option<Mode> {
    let modes = || engine.launcher().modes();
    modes().filter(|known| *known <= mode).max().or_else(|| modes().min())
}

/// Whether a session that last used the model `last` is still on the one that was `asked` for, perhaps by an alias.
fn could_mean(asked: &str, last: &str) -> bool {
    let stem = asked.rsplit('/').next().and_then(|name| name.split(['[', ':']).next());
    last.contains(stem.unwrap_or(asked))
}

fn resumed(engine: &'static dyn Engine, session: &StoredSession, history: &History) -> Result<Resumed> {
    let transcript = history.transcripts(session)?.into_iter().next().with_context(|| {
        let (title, id) = (engine.title(), &session.id);
        format!("{title} no longer has the transcript of {id}, so it cannot be resumed. `paddock show` still prints it")
    })?;
    let recalled =
        Recalled { model: session.summary.info.model.clone(), ..engine.launcher().recall(&transcript)? };
    let processes = Scanner::default().scan();
    let servers = processes.iter().filter(|process| process.role == Role::Server);
    let mut files = servers.flat_map(|server| open_files(server.id.pid));
    let is_held = files.any(|file| engine.session_held_by(&file).as_ref() == Some(&session.id));
    Ok(Resumed { id: session.id.clone(), transcript, recalled, is_held })
}
