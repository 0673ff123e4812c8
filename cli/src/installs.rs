//! Which homes get hooks, and how each stands.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use paddock_engines::{Change, Engine, Env, Home, Hooks, InstallError, Obstacle, Receipt, Setup, Time};
use semver::Version;
use serde::Serialize;

use crate::folders::{Folders, real_path};
use crate::homes;
use crate::store::{KnownHome, StateStore};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Install,
    Uninstall,
}

pub struct Plan {
    pub engine: &'static dyn Engine,
    pub hooks: &'static Hooks,
    pub home: Home,
    pub change: Result<Change, InstallError>,
}

impl Plan {
    /// The change, if it can be made and has not been.
    pub fn pending(&self) -> Option<&Change> {
        self.change.as_ref().ok().filter(|change| !change.is_empty())
    }

    /// For an uninstall, also takes Paddock out of the status line, which is set in the same file.
    pub fn also_free_status_line(&mut self) {
        if let (Some(line), Ok(Change { after: Some(after), .. })) =
            (self.engine.status_line(), &mut self.change)
        {
            *after = line.edited(after, None).unwrap_or(after.clone());
        }
    }

    /// Returns whether the file changed, or why it could not.
    pub fn apply(&self, state: &StateStore, action: Action) -> Result<bool, String> {
        let change = self.change.as_ref().map_err(|error| error.reason.clone())?;
        if action == Action::Install && !change.is_empty() {
            let recorded =
                state.record_install(self.engine.name(), &self.home.config, change.receipt.as_ref());
            recorded.map_err(|error| format!("{error:#}"))?;
        }
        change.apply().map(|()| !change.is_empty()).map_err(|error| error.reason)
    }
}

/// Plans `action` for each home of the `named` engines or, with none named, of every engine that is in use.
pub fn plan(
    folders: &Folders,
    homes: &[KnownHome],
    env: &Env,
    named: &[&str],
    action: Action,
) -> Result<Vec<Plan>> {
    let state = StateStore::open(folders)?;
    let program = own_path()?;
    let mut plans: Vec<Plan> = Vec::new();
    for &engine in
        paddock_engines::engines().iter().filter(|engine| named.is_empty() || named.contains(&engine.name()))
    {
        let Some(hooks) = engine.hooks() else { continue };
        let binary =
            which::which(engine.program().name).ok().filter(|file| engine.is_installed_as(file, env));
        let version = binary
            .as_ref()
            .filter(|_| action == Action::Install && hooks.needs_version())
            .and_then(version_of);
        let setup = Setup { program: program.clone(), state: folders.state.clone(), version };
        for KnownHome { home, .. } in homes.iter().filter(|known| known.engine.name() == engine.name()) {
            let is_callers = home.config == engine.home(env).config;
            let is_in_use = home.config.exists()
                || (is_callers && (binary.is_some() || home.data.exists() || !named.is_empty()));
            if is_in_use
                && !plans
                    .iter()
                    .any(|plan| real_path(&plan.hooks.file(&plan.home)) == real_path(&hooks.file(home)))
            {
                let change = match action {
                    Action::Install => hooks.install(home, &setup),
                    Action::Uninstall => {
                        hooks.uninstall(home, &state.install(engine.name(), &home.config)?.receipt)
                    }
                };
                plans.push(Plan { engine, hooks, home: home.clone(), change });
            }
        }
    }
    Ok(plans)
}

/// The same `plans`, for the status lines instead of the hooks.
pub fn for_status_lines(folders: &Folders, plans: Vec<Plan>, action: Action) -> Result<Vec<Plan>> {
    let setup = Setup { program: own_path()?, state: folders.state.clone(), version: None };
    let setup = Some(&setup).filter(|_| action == Action::Install);
    let replan =
        |plan: Plan| Some(Plan { change: plan.engine.status_line()?.plan(&plan.home, setup), ..plan });
    Ok(plans.into_iter().filter_map(replan).collect())
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HookState {
    Missing,
    /// The file cannot be read or parsed.
    Broken,
    /// They are not what this Paddock would install.
    Outdated,
    Untrusted,
    Disabled,
    /// None has run yet.
    Installed,
    Working,
}

#[derive(Serialize)]
pub struct HookStatus {
    pub engine: &'static str,
    pub home: String,
    pub file: String,
    pub state: HookState,
    pub heard_at: Option<Time>,
    pub next_step: Option<String>,
}

pub fn status(folders: &Folders, homes: &[KnownHome], env: &Env, named: &[&str]) -> Result<Vec<HookStatus>> {
    let store = StateStore::open(folders)?;
    // What the daemon has not read yet counts too.
    let unread = store.hook_cursor()?.read(&folders.state);
    let mut statuses = Vec::new();
    for Plan { engine, hooks, home, change } in plan(folders, homes, env, named, Action::Install)? {
        let install = store.install(engine.name(), &home.config)?;
        let is_its = |line: &&paddock_engines::HookLine| {
            line.engine == engine.name()
                && homes::of_hook(line, env)
                    .is_some_and(|(_, from)| real_path(&from.config) == real_path(&home.config))
        };
        let heard_at = unread
            .iter()
            .rfind(is_its)
            .map(|line| line.at)
            .or(install.heard_at)
            .filter(|at| Some(*at) >= install.installed_at);
        let reinstall = Some(format!("run `paddock hooks install {}`", engine.name()));
        let (state, next_step) = match change {
            Err(error) => (HookState::Broken, Some(error.reason)),
            Ok(_) if has_none(hooks, &home) => (HookState::Missing, reinstall),
            Ok(change) if !change.is_empty() => (HookState::Outdated, reinstall),
            Ok(change) => match hooks.obstacle(&home, change.before.as_deref().unwrap_or_default()) {
                Some(Obstacle::Untrusted(remedy)) => (HookState::Untrusted, Some(remedy.to_owned())),
                Some(Obstacle::Disabled(remedy)) => (HookState::Disabled, Some(remedy.to_owned())),
                None if heard_at.is_some() => (HookState::Working, None),
                None => (
                    HookState::Installed,
                    Some("not heard from yet: start an agent and send a prompt".to_owned()),
                ),
            },
        };
        let (file, home) = (hooks.file(&home).display().to_string(), home.config.display().to_string());
        statuses.push(HookStatus { engine: engine.name(), home, file, state, heard_at, next_step });
    }
    Ok(statuses)
}

pub fn has_none(hooks: &Hooks, home: &Home) -> bool {
    hooks.uninstall(home, &Receipt::default()).is_ok_and(|removal| removal.is_empty())
}

/// This program, by its name on `PATH` if it has one. That name outlives an upgrade; a versioned folder does not.
fn own_path() -> Result<PathBuf> {
    let running = crate::child::own_program()?;
    let on_path =
        which::which_all("paddock").into_iter().flatten().find(|path| real_path(path) == real_path(&running));
    Ok(std::path::absolute(on_path.unwrap_or(running))?)
}

fn version_of(program: &PathBuf) -> Option<Version> {
    let printed = crate::child::output(Command::new(program).arg("--version"), Duration::from_secs(10))?;
    printed.split_whitespace().find_map(|word| Version::parse(word).ok())
}
