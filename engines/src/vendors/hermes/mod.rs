//! Hermes Agent, with its classic prompt.

mod failures;
mod hooks;
mod launch;
mod screen;
mod transcript;

use std::path::Path;

use crate::identity::Identity;
use crate::read::sqlite;
use crate::{Engine, Env, Feature, Home, Hooks, Launcher, Program, Reader, Root, Signs, Transcripts};

const NAME: &str = "hermes";
const HOME: &str = "HERMES_HOME";
const DATABASE: &str = "state.db";

#[rustfmt::skip]
static PROGRAM: Program = Program {
    name: NAME,
    scripts: &["bin/hermes"],
    // A JavaScript engine and a Cosmos relayer have its name, but Python runs neither. Pip installs it anywhere.
    identity: Identity { proofs: &["/python", "/Python"], ..Identity::PLAIN },
    valued: &[
        "-c", "-m", "-p", "-q", "-r", "-s", "-t", "-z", "--continue", "--image", "--max-turns", "--model", "--oneshot",
        "--profile", "--provider", "--query", "--resume", "--skills", "--source", "--toolsets", "--usage-file",
    ],
    variadic: &[],
    headless: &["-q", "--query", "-z", "--oneshot"],
    servers: &["acp", "gateway", "serve"],
    chores: &[
        "-V", "auth", "backup", "bundles", "checkpoints", "claw", "completion", "computer-use", "config", "console",
        "cron", "curator", "dashboard", "debug", "desktop", "doctor", "dump", "fallback", "gui", "hooks", "import",
        "insights", "journey", "kanban", "learning", "login", "logout", "logs", "lsp", "mcp", "memory", "memory-graph",
        "migrate", "moa", "model", "pairing", "pets", "plugins", "portal", "postinstall", "profile", "project",
        "prompt-size", "proxy", "secrets", "security", "send", "sessions", "setup", "skills", "slack", "status",
        "tools", "uninstall", "update", "version", "webhook", "whatsapp", "whatsapp-cloud",
    ],
    resume: &["--resume", "-r"],
    fork: &[],
    pickers: &["-c", "--continue"],
    once: &["-w", "--worktree", "--image"],
    directory: &[],
};

pub(super) struct Hermes;

impl Engine for Hermes {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Hermes Agent"
    }

    fn tested_with(&self) -> Option<&'static str> {
        Some("0.19.0")
    }

    fn features(&self) -> &'static [Feature] {
        Feature::ALL
    }

    /// Each profile is a home of its own, and `hermes profile use` makes one the usual.
    fn home(&self, env: &Env) -> Home {
        let root = env.path(HOME).unwrap_or_else(|| env.user_home().join(".hermes"));
        let chosen = std::fs::read_to_string(root.join("active_profile")).ok();
        let profile =
            chosen.filter(|name| !name.trim().is_empty()).map(|name| root.join("profiles").join(name.trim()));
        Home::single(profile.filter(|folder| folder.is_dir()).unwrap_or(root))
    }

    fn home_of(&self, transcript: &Path, _: &Home) -> Option<Home> {
        Home::above(DATABASE, transcript)
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Hermes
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
}

impl Transcripts for Hermes {
    fn version(&self) -> u32 {
        1
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        [home.data.clone(), home.data.join(failures::FOLDER)]
            .map(|path| Root { path, recursive: false })
            .into()
    }

    fn open(&self, home: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        let database = home.data.join(DATABASE);
        let is_failure = path.parent() == Some(&home.data.join(failures::FOLDER)) && failures::is_dump(path);
        sqlite::reader::<transcript::Parser>(&database, if is_failure { &database } else { path })
    }
}
