//! The [`Engine`] trait and the registry.

use std::path::{Path, PathBuf};

use crate::event::words;
use crate::launch::Aim;
use crate::{
    Env, Gauge, Home, Hooks, Launcher, Mode, Program, Sighting, Signs, StatusLine, Time, Transcripts, vendors,
};

/// Everything that is particular to one vendor's CLI.
pub trait Engine: Sync {
    /// The name that users type.
    fn name(&self) -> &'static str;

    /// The vendor's name for the product.
    fn title(&self) -> &'static str;

    /// The version of its CLI that Paddock was run against. `None` if it follows public descriptions only.
    fn tested_with(&self) -> Option<&'static str> {
        None
    }

    /// What its agents can do.
    fn features(&self) -> &'static [Feature];

    /// The home that a process with this environment uses.
    fn home(&self, env: &Env) -> Home;

    /// The home at a folder that the user named.
    fn home_at(&self, folder: &Path, _env: &Env) -> Home {
        Home::single(folder.to_owned())
    }

    /// The home that holds `transcript`. `usual` supplies what the path does not show.
    fn home_of(&self, _transcript: &Path, _usual: &Home) -> Option<Home> {
        None
    }

    /// How to find and read its history.
    fn transcripts(&self) -> &'static dyn Transcripts;

    /// Its hooks, if it has any.
    fn hooks(&self) -> Option<&'static Hooks> {
        None
    }

    /// How to know its processes.
    fn program(&self) -> &'static Program;

    /// How to start it.
    fn launcher(&self) -> &'static Launcher;

    /// How `mode` is asked of the build that `env` leads to.
    fn mode_words(&self, mode: Mode, _env: &Env) -> Option<&'static [&'static str]> {
        self.launcher().words_for(mode)
    }

    /// How to run it for one answer, if it can do without tools and a saved session.
    fn aim(&self) -> Option<Aim> {
        None
    }

    /// The latest reading in a transcript.
    fn gauge(&self, _transcript: &Path) -> Option<Gauge> {
        None
    }

    /// Its status line, if that is given readings which no transcript has.
    fn status_line(&self) -> Option<&'static StatusLine> {
        None
    }

    /// How to read its screen.
    fn signs(&self) -> &'static Signs;

    /// Whether a hook or a record tells of a turn as it begins. If not, even an idle agent's screen must be read.
    fn announces_turns(&self) -> bool {
        true
    }

    /// Whether a tool or a sub-agent that is cut short leaves a record. If not, only the screen shows it.
    fn records_interrupts(&self) -> bool {
        true
    }

    /// Whether what looks like the end of its work can turn out, a moment later, to be a failure or no end.
    fn revises_ends(&self) -> bool {
        false
    }

    /// The folder in which the vendor reports on its running processes.
    fn report_folder(&self, _home: &Home) -> Option<PathBuf> {
        None
    }

    /// The vendor's own report on a process. `ticks` is its start time as Linux counts it.
    fn report(&self, _home: &Home, _pid: u32, _started: Time, _ticks: Option<u64>) -> Option<Report> {
        None
    }

    /// The session that a process is running, if it has this file open.
    fn session_held_by(&self, _open_file: &Path) -> Option<String> {
        None
    }

    /// Whether a pane with `pane_title` could be showing a session called `session_title`.
    fn shows_title(&self, _pane_title: &str, _session_title: &str) -> bool {
        false
    }
}

words! {
    /// Something that not every engine has.
    Feature {
        /// It asks before it uses some tools.
        Approvals = "approvals",
        /// It puts questions to the user.
        Questions = "questions",
        /// It delegates to sub-agents.
        Subagents = "subagents",
        /// It summarises long conversations.
        Compaction = "compaction",
        /// It has hooks or plugins.
        Hooks = "hooks",
        /// It records the tokens that it uses. Without this they are unknown, not zero.
        Usage = "usage",
    }
}

impl Feature {
    pub(crate) const ALL: &[Feature] = &[
        Feature::Hooks,
        Feature::Approvals,
        Feature::Questions,
        Feature::Subagents,
        Feature::Compaction,
        Feature::Usage,
    ];
}

/// A vendor's own, exact account of one of its processes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// Its current session.
    pub session: String,
    /// What it is doing, once it says.
    pub sighting: Option<Sighting>,
    /// It has no user interface.
    pub headless: bool,
}

/// Every engine.
pub fn engines() -> &'static [&'static dyn Engine] {
    vendors::ALL
}

/// The engine of this name.
pub fn engine(name: &str) -> Option<&'static dyn Engine> {
    engines().iter().copied().find(|engine| engine.name().eq_ignore_ascii_case(name))
}
