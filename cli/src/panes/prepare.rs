//! From the way that an agent is to run, to the exact job. All that can be refused is refused here,
//! before anything is started or stopped.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use paddock_engines::{Api, Engine, Env, Home, Mode, Recalled, Request, Resumed, Route, is_login_variable};
use secrecy::{ExposeSecret, SecretString};

use super::Control;
use super::handover::Job;
use super::prompt::Prompt;
use super::relays::Relay;
use crate::folders::{create_private_folder, write_private};
use crate::observe::Launch;

/// What to run.
#[derive(Clone)]
pub(super) struct Recipe {
    pub engine: &'static dyn Engine,
    pub cwd: PathBuf,
    pub launch: Launch,
    pub env: Env,
    pub resumed: Option<Resumed>,
    /// How the session ran before the relay that it is leaving.
    pub back_to: Option<Recalled>,
}

pub(super) struct Prepared {
    pub engine: &'static dyn Engine,
    pub job: Job,
    pub home: Home,
    /// Its `gateway` is the one that the job leads to.
    pub launch: Launch,
    /// The session that it will be in, and the one that it continues. They differ after a fork.
    pub session: Option<String>,
    pub continues: Option<String>,
    pub has_prompt: bool,
}

impl Control {
    /// The caller's environment, less what belongs to the caller's own agent and to any relay.
    pub(super) fn keyless_env(&self) -> Env {
        let mut env = self.env.clone().outside_agents();
        env.remove(&self.key_variables().collect::<Vec<_>>());
        env
    }

    /// The environment that an agent starts from.
    pub(super) fn agent_env(&self, launch: &Launch) -> Result<Env> {
        let mut env = self.keyless_env();
        if launch.relay.is_none() {
            let logins: Vec<&str> = self.key_variables().filter(|name| is_login_variable(name)).collect();
            env.copy(&logins, &self.env.clone().outside_agents());
        }
        if let Some(profile) = &launch.profile {
            self.config.profile(profile)?.env.iter().for_each(|(name, value)| env.set(name, value));
        }
        Ok(env)
    }

    pub(super) fn prepare(&self, recipe: &Recipe, prompt: Option<&Prompt>) -> Result<Prepared> {
        let Recipe { engine, cwd, launch, .. } = recipe;
        ensure!(cwd.is_dir(), "there is no directory {}", cwd.display());
        let env = recipe.env.clone().within(cwd);
        let program = find_program(*engine, &launch.via, &env).with_context(|| match launch.via.first() {
            Some(launcher) => format!("the launcher \"{launcher}\" is not installed, or not on PATH"),
            None => {
                format!("{} is not installed: `{}` is not on PATH", engine.title(), engine.program().name)
            }
        })?;
        let relay = match &launch.relay {
            Some(name) => Some((self.config.relay(name)?, engine.relaying().map_err(|why| anyhow!(why))?)),
            None => None,
        };
        let route = relay.map(|(relay, relaying)| Route {
            url: relay.url(relaying.api),
            model: launch.relay_model.clone().or(relay.model.clone()),
        });
        let folder = self.folders.state.join("launch");
        let request = Request {
            env: &env,
            folder: &folder,
            resumed: recipe.resumed.as_ref(),
            mode: launch.mode,
            model: launch.model.as_deref(),
            args: &launch.args,
            // A launcher may split or expand its arguments.
            prompt: prompt.filter(|_| launch.via.is_empty()).map(Prompt::text),
            route: route.as_ref(),
            back_to: recipe.back_to.as_ref(),
        };
        let mut plan = engine.plan(&request).map_err(|why| anyhow!(why))?;
        if let Some((relay, relaying)) = relay {
            plan.env.set(relaying.key_variable, self.checked_key(relay, relaying.api)?.expose_secret());
        }
        plan.files.iter().try_for_each(|(path, text)| write_private(path, text))?;
        for (link, target) in plan.links.iter().filter(|(link, _)| !link.is_symlink()) {
            if !target.exists() {
                create_private_folder(target)?;
            }
            // A vendor that saves by renaming has put a file in the link's place.
            let _ = std::fs::remove_file(link);
            let made = std::os::unix::fs::symlink(target, link);
            made.or_else(|error| if link.is_symlink() { Ok(()) } else { Err(error) })?;
        }
        let own = [engine.program().name.to_owned()];
        let gateway = engine.gateway(&[&own[..], &plan.args].concat(), &plan.env);
        let job = Job {
            program: program.into(),
            args: [if launch.via.is_empty() { &own[..] } else { &launch.via }, &plan.args].concat(),
            env: plan.env.variables().map(|(name, value)| (name.clone(), value.clone())).collect(),
            cwd: cwd.into(),
        };
        Ok(Prepared {
            engine: *engine,
            job,
            home: engine.home(&plan.env),
            launch: Launch { gateway, ..launch.clone() },
            session: plan.session,
            continues: recipe.resumed.as_ref().map(|resumed| resumed.id.clone()),
            has_prompt: plan.has_prompt,
        })
    }

    fn key_variables(&self) -> impl Iterator<Item = &str> {
        self.config.relays.values().filter_map(Relay::key_env)
    }

    fn checked_key(&self, relay: &Relay, api: Api) -> Result<SecretString> {
        let mut keys = self.keys.lock().expect("nothing panics while it is held");
        if !keys.contains_key(&relay.name) {
            keys.insert(relay.name.clone(), (relay.key(&self.env)?, Vec::new()));
        }
        let (key, checked) = keys.get_mut(&relay.name).expect("it was just added");
        if !checked.contains(&api) {
            relay.check(api, key)?;
            checked.push(api);
        }
        Ok(key.clone())
    }
}

/// The file of the launcher or, with none, of the engine.
pub(super) fn find_program(engine: &dyn Engine, via: &[String], env: &Env) -> Option<PathBuf> {
    let name = via.first().map_or(engine.program().name, String::as_str);
    which::which_in(name, env.get("PATH"), env.resolve("".as_ref())).ok()
}

/// What the user should know before an agent runs on a relay, or `moves` to or from one.
pub(super) fn costs(engine: &'static dyn Engine, launch: &Launch, moves: bool) -> Vec<&'static str> {
    let Ok(relaying) = engine.relaying() else { return Vec::new() };
    let in_auto = launch.relay.is_some() && launch.mode == Some(Mode::Auto);
    [relaying.cost.filter(|_| moves), relaying.cost_in_auto.filter(|_| in_auto)]
        .into_iter()
        .flatten()
        .collect()
}
