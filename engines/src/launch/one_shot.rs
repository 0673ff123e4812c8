//! Putting one question to the model of a session, through its engine.

use super::Resumed;
use crate::{Engine, Env};

/// Set for a one-shot run, which Paddock then neither lists nor logs.
pub const UNWATCHED: &str = "PADDOCK_UNWATCHED";

/// A run that reads a prompt on standard input and prints the answer, with no tools and no saved session.
pub struct OneShot {
    /// The arguments after the program's name.
    pub args: Vec<String>,
    /// The whole environment.
    pub env: Env,
}

/// Completes a run, given its session and that agent's own arguments, so that it goes to the session's provider.
pub(crate) type Aim = fn(&Resumed, &[String], &mut OneShot) -> Option<()>;

impl OneShot {
    pub(crate) fn push(&mut self, args: &[&str]) {
        self.args.extend(args.iter().map(|arg| (*arg).to_owned()));
    }

    /// Repeats what the agent's `own` arguments give to any of `flags`.
    pub(crate) fn keep(&mut self, own: &[String], flags: &[&str]) {
        crate::program::values(own, flags).for_each(|value| self.push(&[flags[0], value]));
    }
}

impl dyn Engine {
    /// Plans a run for the provider and model of `session`, whose agent has these arguments and this environment.
    pub fn one_shot(&self, session: &Resumed, args: &[String], env: Env) -> Result<OneShot, String> {
        let aim = self.aim().ok_or_else(|| {
            format!("Paddock knows no way to ask {} without tools or a session", self.title())
        })?;
        let mut run = OneShot { args: Vec::new(), env: env.with(UNWATCHED, "1") };
        aim(session, args, &mut run).ok_or("the session does not show which provider it uses")?;
        Ok(run)
    }
}
