//! One pane: looking at it, typing into it and going to it.

use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use paddock_engines::Screen;
use serde::{Deserialize, Serialize};

use super::{Tmux, literal};

const SERVER: &str = "#{pid}-#{start_time}";
/// Holds a path, quoted for the shell, which a hook can then use with no second round of quoting.
const EXITS_OPTION: &str = "@paddock-exits";
/// Far from the places of the user's own hooks.
const EXIT_HOOK: &str = "pane-exited[7233]";

/// Pane ids start again with each server, so a pane is also known by its server and its first process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pane {
    pub socket: String,
    pub id: String,
    pub pid: u32,
    #[serde(default)]
    server: String,
    /// The name of its tmux session.
    #[serde(default)]
    pub session: String,
}

/// A pane at one moment, which has just been checked to be the one that was meant.
pub struct Sight {
    pub screen: Screen,
    /// Its program has exited.
    pub is_dead: bool,
    /// Keys would go to tmux's copy mode.
    is_in_mode: bool,
    /// Keys would go to its neighbours too.
    is_synchronized: bool,
}

impl Pane {
    /// A session's name can hold anything but a colon.
    pub const FORMAT: &str = "#{pane_id}:#{pane_pid}:#{pid}-#{start_time}:#{session_name}:#{socket_path}";

    pub fn parse(line: &str) -> Option<Pane> {
        let mut parts = line.trim_end_matches('\n').splitn(5, ':').map(str::to_owned);
        let (id, pid) = (parts.next()?, parts.next()?.parse().ok()?);
        Some(Pane { id, pid, server: parts.next()?, session: parts.next()?, socket: parts.next()? })
    }

    pub fn tmux(&self) -> Tmux {
        Tmux::on(Some(&self.socket))
    }

    /// Whether the server that it was in still answers.
    fn server_lives(&self) -> bool {
        let answer = self.tmux().then(&["display-message", "-p", SERVER]).ask();
        answer.is_some_and(|server| self.server.is_empty() || server.trim() == self.server)
    }

    pub fn look(&self) -> Result<Sight> {
        let facts =
            format!("{}\n#{{pane_dead}}#{{pane_in_mode}}#{{pane_synchronized}}#{{pane_title}}", Pane::FORMAT);
        let tmux = self.tmux().then(&["display-message", "-p", "-t", &self.id, &facts]);
        let output = tmux.then(&["capture-pane", "-p", "-e", "-t", &self.id]).run()?;
        let mut lines = output.splitn(3, '\n');
        let is_same =
            |now: Pane| now.pid == self.pid && (self.server.is_empty() || now.server == self.server);
        ensure!(lines.next().and_then(Pane::parse).is_some_and(is_same), "pane {} is now another's", self.id);
        let (flags, title) =
            lines.next().and_then(|line| line.split_at_checked(3)).context("tmux described no pane")?;
        let [is_dead, is_in_mode, is_synchronized] = [0, 1, 2].map(|index| flags.as_bytes()[index] != b'0');
        let screen = Screen::styled(title, lines.next().unwrap_or_default());
        Ok(Sight { screen, is_dead, is_in_mode, is_synchronized })
    }

    /// The last lines that its program printed, also those that have scrolled away.
    pub fn last_words(&self, lines: usize) -> String {
        let text = self.tmux().then(&["capture-pane", "-p", "-J", "-S", "-100", "-t", &self.id]).run();
        let own: Vec<&str> = text.iter().flat_map(|text| text.lines()).collect();
        let own = own.into_iter().filter(|line| !line.starts_with("Pane is dead"));
        Screen::plain("", &own.collect::<Vec<_>>().join("\n")).last_words(lines)
    }

    /// Presses a key, by its tmux name, in this pane's program alone.
    pub fn press(&self, key: &str, sight: &Sight) -> Result<()> {
        let synchronize = |tmux: Tmux, value| match sight.is_synchronized {
            true => tmux.then(&["set-option", "-p", "-t", &self.id, "synchronize-panes", value]),
            false => tmux,
        };
        let tmux = synchronize(self.out_of_mode(sight), "off").then(&["send-keys", "-t", &self.id, key]);
        synchronize(tmux, "on").run().map(drop)
    }

    /// One bracketed paste. The text goes through standard input, so tmux neither parses nor logs it.
    pub fn paste(&self, text: &str, sight: &Sight) -> Result<()> {
        let buffer = format!("paddock-{}-{}", std::process::id(), self.pid);
        let tmux = self.out_of_mode(sight).then(&["load-buffer", "-b", &buffer, "-"]);
        tmux.then(&["paste-buffer", "-d", "-p", "-r", "-b", &buffer, "-t", &self.id]).feed(text).map(drop)
    }

    fn out_of_mode(&self, sight: &Sight) -> Tmux {
        if sight.is_in_mode { self.tmux().then(&["copy-mode", "-q", "-t", &self.id]) } else { self.tmux() }
    }

    /// Makes it stay when its program exits while the process `reader` lives, so that its last words can be read.
    pub fn keep_for(&self, reader: u32) -> Result<()> {
        let hook = format!("if-shell '! kill -0 {reader}' 'kill-pane -t {}'", self.id);
        let tmux = self.tmux().then(&["set-option", "-p", "-t", &self.id, "remain-on-exit", "on"]);
        tmux.then(&["set-hook", "-p", "-t", &self.id, "pane-died", &hook]).run().map(drop)
    }

    /// Lets it close with its program again, and has its server note that in `exits`.
    ///
    /// The hook must be the server's. A pane's own is gone by then, and a kept pane can miss its `pane-died`.
    pub fn let_go(&self, exits: &Path) -> Result<()> {
        // Unlike `run-shell`, this shows the user nothing if it fails.
        let hook = format!(r#"if-shell "echo '{SERVER} #{{hook_pane}}' >>#{{{EXITS_OPTION}}}" ''"#);
        (self.tmux().then(&["set-option", "-s", EXITS_OPTION, &shlex::try_quote(&exits.to_string_lossy())?]))
            .then(&["set-hook", "-g", EXIT_HOOK, &hook])
            .then(&["set-hook", "-p", "-u", "-t", &self.id, "pane-died"])
            .then(&["set-option", "-p", "-u", "-t", &self.id, "remain-on-exit"])
            .run()
            .map(drop)
    }

    /// Whether it went with its server, and not before.
    pub fn was_lost(&self, exits: &Path) -> bool {
        let own = format!("{} {}", self.server, self.id);
        !self.server_lives()
            && !std::fs::read_to_string(exits).unwrap_or_default().lines().any(|line| line == own)
    }

    pub fn close(&self) -> Result<()> {
        self.look()?;
        self.tmux().then(&["kill-pane", "-t", &self.id]).run().map(drop)
    }

    /// Renames its window, unless the user has called it something else.
    pub fn rename_window(&self, old: &str, new: &str) -> Result<()> {
        self.look()?;
        if self.tmux().then(&["display-message", "-p", "-t", &self.id, "#{window_name}"]).run()?.trim() == old
        {
            self.tmux().then(&["rename-window", "-t", &self.id, &literal(new)]).run()?;
        }
        Ok(())
    }

    /// Makes it the one that its session shows.
    pub fn select(&self) -> Result<()> {
        self.look()?;
        self.tmux()
            .then(&["select-window", "-t", &self.id])
            .then(&["select-pane", "-t", &self.id])
            .run()
            .map(drop)
    }

    /// Moves the caller's client to its session, if the caller has one.
    pub fn switch_to(&self) {
        let _ = self.tmux().then(&["switch-client", "-t", &self.id]).run();
    }

    /// Becomes a tmux client that shows it. Returns only on failure.
    pub fn attach(&self) -> anyhow::Error {
        let mut tmux = self.tmux().then(&["attach-session", "-t", &self.id]);
        // Standard input may have been a prompt.
        let terminal = std::io::stdout().as_fd().try_clone_to_owned();
        tmux.command.stdin(terminal.map_or(Stdio::inherit(), Stdio::from));
        anyhow::Error::from(tmux.command.env_remove("TMUX").exec()).context("cannot run tmux")
    }
}
