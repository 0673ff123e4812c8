//! Making a pane for a command.

use std::time::Duration;

use anyhow::{Context, Result};
use paddock_engines::Env;

use super::{Pane, Tmux, literal, prepare_socket, socket_of};

/// The session for agents that are started from outside tmux.
const OWN_SESSION: &str = "paddock";
/// For a session that nobody is looking at. At tmux's own 80 by 24, dialogs scroll.
const SIZE: (&str, &str) = ("160", "48");
/// Another command can make the session first, and a server that is on its way out takes no new one.
const TRIES: usize = 4;

pub struct Window<'a> {
    pub name: &'a str,
    pub cwd: &'a str,
    pub command: &'a [String],
}

impl Window<'_> {
    /// Opens it in the background, and makes the session and the server if need be, with `env`.
    /// With no `socket` the server is the caller's, and with no `session` so is that.
    pub fn open(&self, socket: Option<&str>, session: Option<&str>, env: &Env) -> Result<Pane> {
        let name = literal(self.name);
        let create = |verb: &[&str]| {
            let words = [verb, &["-d", "-P", "-F", Pane::FORMAT, "-n", &name]].concat();
            Pane::parse(&self.add_to(Tmux::on(socket).with_env(env), &words).run()?)
                .context("tmux made no pane")
        };
        if session.is_none()
            && socket_of(env).is_some()
            && let Ok(pane) = create(&["new-window"])
        {
            return Ok(pane);
        }
        socket.map(prepare_socket).transpose()?;
        let session = session.unwrap_or(OWN_SESSION);
        let either = || {
            create(&["new-window", "-t", &format!("={session}:")])
                .or_else(|_| create(&["new-session", "-s", &literal(session), "-x", SIZE.0, "-y", SIZE.1]))
        };
        (1..TRIES).fold(either(), |made, _| {
            made.or_else(|_| {
                std::thread::sleep(Duration::from_millis(50));
                either()
            })
        })
    }

    /// Hangs up on what `pane` runs, and runs the command there instead.
    pub fn replace(&self, pane: &Pane) -> Result<Pane> {
        pane.look()?;
        let tmux = self.add_to(pane.tmux(), &["respawn-pane", "-k", "-t", &pane.id]);
        let described = tmux.then(&["display-message", "-p", "-t", &pane.id, Pane::FORMAT]).run()?;
        Pane::parse(&described).context("tmux described no pane")
    }

    fn add_to(&self, tmux: Tmux, words: &[&str]) -> Tmux {
        let command: Vec<&str> = self.command.iter().map(String::as_str).collect();
        tmux.then(&[words, &["-c", &literal(self.cwd), "--"], &command].concat())
    }
}
