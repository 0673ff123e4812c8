//! Grok Build.

mod hooks;
mod launch;
mod screen;
mod sessions;
mod transcript;

use std::path::{Path, PathBuf};

use crate::identity::Identity;
use crate::read::{description, jsonl};
use crate::{
    Engine, Env, Feature, Home, Hooks, Launcher, Program, Reader, Report, Root, Signs, Time, Transcripts,
};

const NAME: &str = "grok";
const HOME: &str = "GROK_HOME";
/// The user's home, for a process whose [`HOME`] is the stand-in of a relay launch.
const OWN_HOME: &str = "PADDOCK_GROK_HOME";

#[rustfmt::skip]
static PROGRAM: Program = Program {
    name: NAME,
    scripts: &[],
    identity: Identity { proofs: &["/.grok/", "/@xai-official/grok"], ..Identity::PLAIN },
    valued: &[
        "-m", "-p", "-r", "-s", "-w", "--agent", "--agents", "--allow", "--allowedTools", "--cwd", "--debug-file",
        "--deny", "--disallowed-tools", "--disallowedTools", "--effort", "--leader-socket", "--max-turns", "--model",
        "--permission-mode", "--reasoning-effort", "--ref", "--resume", "--rules", "--sandbox", "--session-id",
        "--single", "--system-prompt", "--system-prompt-override", "--tools", "--worktree", "--worktree-ref",
    ],
    variadic: &[],
    headless: &["-p", "--single", "--prompt-file", "--prompt-json"],
    servers: &["agent"],
    chores: &[
        "-v", "clone", "completions", "cursor-worker", "disk-usage", "doctor", "du", "export", "help", "inspect",
        "leader", "login", "logout", "mcp", "memory", "models", "plugin", "sessions", "setup", "trace", "update",
        "usage", "v", "version", "worktree", "wrap",
    ],
    resume: &["--resume", "-r", "--session-id", "-s"],
    fork: &["--fork-session"],
    pickers: &["-c", "--continue"],
    once: &["-w", "--worktree", "--worktree-ref", "--ref", "--restore-code"],
    directory: &["--cwd"],
};

pub(super) struct Grok;

impl Engine for Grok {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Grok Build"
    }

    fn tested_with(&self) -> Option<&'static str> {
        Some("1.0.41")
    }

    fn features(&self) -> &'static [Feature] {
        Feature::ALL
    }

    fn home(&self, env: &Env) -> Home {
        Home::single(env.path(OWN_HOME).or(env.path(HOME)).unwrap_or_else(|| env.user_home().join(".grok")))
    }

    fn home_of(&self, transcript: &Path, _: &Home) -> Option<Home> {
        Home::above(sessions::FOLDER, transcript)
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Grok
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(&hooks::HOOKS)
    }

    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn launcher(&self) -> &'static Launcher {
        &launch::LAUNCHER
    }

    fn signs(&self) -> &'static Signs {
        &screen::SIGNS
    }

    fn report_folder(&self, home: &Home) -> Option<PathBuf> {
        Some(home.config.clone())
    }

    fn report(&self, home: &Home, pid: u32, started: Time, _: Option<u64>) -> Option<Report> {
        Some(Report { session: sessions::run_by(home, pid, started)?, sighting: None, headless: false })
    }

    fn shows_title(&self, pane_title: &str, session_title: &str) -> bool {
        pane_title.strip_suffix(" - grok").is_some_and(|shown| shown.ends_with(session_title))
    }
}

impl Transcripts for Grok {
    fn version(&self) -> u32 {
        1
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        vec![Root { path: home.data.join(sessions::FOLDER), recursive: true }]
    }

    fn open(&self, home: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        path.ancestors().nth(3).filter(|folder| *folder == home.data.join(sessions::FOLDER))?;
        match path.file_name()?.to_str()? {
            sessions::TRANSCRIPT => Some(jsonl::reader::<transcript::Parser>(path)),
            "summary.json" => Some(description::reader(NAME, path, sessions::describe)),
            _ => None,
        }
    }
}
