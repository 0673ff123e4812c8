//! Putting one question to the model of a session, by the route that the session itself takes.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use secrecy::SecretString;

use super::Control;
use super::prepare::find_program;
use crate::observe::Agent;
use crate::store::StoredSession;

const PATIENCE: Duration = Duration::from_secs(120);

impl Control {
    /// A session on one of Paddock's relays asks that. Any other runs its engine once, with the arguments and
    /// environment of the `live` agent, since only the engine knows which key goes with which gateway.
    pub fn consult(&self, session: &StoredSession, live: Option<&Agent>, prompt: &str) -> Result<String> {
        let past = self.past_of(session, live)?;
        let (engine, launch) = (past.engine, past.launch.clone().unwrap_or_default());
        let resumed = past.resumed.as_ref().context("it has no conversation")?;
        if let Some(name) = &launch.relay {
            let (relay, relaying) =
                (self.config.relay(name)?, engine.relaying().map_err(|why| anyhow!(why))?);
            let is_same = launch.gateway.as_deref() == Some(relay.url(relaying.api).trim_end_matches('/'));
            ensure!(is_same, "the relay \"{name}\" is no longer at the address that the session used");
            let own = past.env.as_ref().and_then(|env| env.text(relaying.key_variable));
            let key = own.map_or_else(|| relay.key(&self.env), |key| Ok(SecretString::from(key)))?;
            let model =
                launch.relay_model.as_ref().or(relay.model.as_ref()).or(resumed.recalled.model.as_ref());
            return relay.ask(relaying.api, &key, model.context("its model is not known")?, prompt, PATIENCE);
        }
        let env = match past.env {
            Some(env) => env,
            None => {
                ensure!(
                    !launch.withheld && launch.via.is_empty(),
                    "it ran with a launcher or a key that only its process had"
                );
                let mut env = self.agent_env(&launch)?;
                engine.move_home(&mut env, &past.home);
                env
            }
        };
        let args = past.args.unwrap_or(launch.args);
        let gateway = engine.gateway(&[&[engine.program().name.to_owned()], &args[..]].concat(), &env);
        ensure!(gateway == launch.gateway, "this environment leads to another gateway than the session used");
        // A project's settings can choose the provider.
        ensure!(past.cwd.is_dir(), "its directory is gone");
        let program = find_program(engine, &[], &env)
            .with_context(|| format!("{} is not installed", engine.title()))?;
        let run = engine.one_shot(resumed, &args, env).map_err(|why| anyhow!(why))?;
        let mut command = Command::new(program);
        command
            .args(run.args)
            .current_dir(&past.cwd)
            .env_clear()
            .envs(run.env.variables())
            .env("PWD", &past.cwd)
            .env_remove("TMUX_PANE");
        crate::child::converse(&mut command, prompt, PATIENCE)
            .with_context(|| format!("{} gave no answer", engine.title()))
    }
}
