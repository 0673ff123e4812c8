//! Pi.

mod launch;
mod screen;
mod transcript;

use std::path::Path;

use crate::identity::Identity;
use crate::launch::Aim;
use crate::read::jsonl;
use crate::{Engine, Env, Feature, Home, Hooks, Launcher, Program, Reader, Root, Signs, Transcripts};

const NAME: &str = "pi";

/// Pi overwrites its arguments as it starts, so these are seen only in its first moments.
static PROGRAM: Program = Program {
    name: NAME,
    scripts: &["pi-coding-agent/dist/cli.js", "bin/pi"],
    identity: Identity { proofs: &["/pi-coding-agent/"], ..Identity::PLAIN },
    valued: &[
        "--agent-dir",
        "--api-key",
        "--append-system-prompt",
        "-e",
        "--extension",
        "--fork",
        "--mode",
        "--model",
        "--models",
        "-n",
        "--name",
        "--prompt-template",
        "--provider",
        "--session",
        "--session-dir",
        "--session-id",
        "--skill",
        "--system-prompt",
        "-t",
        "--tools",
        "--theme",
        "--thinking",
        "--tui-mode",
        "--use-theme",
        "-xt",
        "--exclude-tools",
    ],
    variadic: &[],
    headless: &["-p", "--print", "--mode"],
    servers: &[],
    chores: &["-v", "config", "install", "list", "remove", "update", "--list-models", "--export"],
    resume: &["--session", "--session-id"],
    fork: &["--fork"],
    pickers: &["-c", "--continue", "-r", "--resume", "--no-session"],
    once: &["-n", "--name"],
    directory: &[],
};

static HOOKS: Hooks =
    Hooks::plugin(NAME, "extensions/paddock.js", include_str!("../../../templates/pi/paddock.js"), None);

pub(super) struct Pi;

impl Engine for Pi {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Pi"
    }

    fn tested_with(&self) -> Option<&'static str> {
        Some("1.11.0")
    }

    fn features(&self) -> &'static [Feature] {
        &[Feature::Hooks, Feature::Compaction, Feature::Usage]
    }

    fn home(&self, env: &Env) -> Home {
        let folder = env.path("PI_CODING_AGENT_DIR").unwrap_or_else(|| env.user_home().join(".pi/agent"));
        let home = self.home_at(&folder, env);
        Home { data: env.path("PI_CODING_AGENT_SESSION_DIR").unwrap_or(home.data), ..home }
    }

    fn home_at(&self, folder: &Path, _: &Env) -> Home {
        Home { config: folder.to_owned(), data: folder.join("sessions") }
    }

    fn home_of(&self, transcript: &Path, usual: &Home) -> Option<Home> {
        // `--session-dir` and a setting can put sessions anywhere, with no folder for each project.
        let folder = transcript.parent()?;
        let is_project = folder.file_name()?.as_encoded_bytes().starts_with(b"--");
        let data = if is_project { folder.parent()? } else { folder };
        Some(Home { config: usual.config.clone(), data: data.to_owned() })
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Pi
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(&HOOKS)
    }

    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn aim(&self) -> Option<Aim> {
        Some(launch::aim)
    }

    fn launcher(&self) -> &'static Launcher {
        &launch::LAUNCHER
    }

    fn signs(&self) -> &'static Signs {
        &screen::SIGNS
    }

    fn shows_title(&self, pane_title: &str, session_title: &str) -> bool {
        pane_title.starts_with(&format!("π - {session_title} - "))
    }
}

impl Transcripts for Pi {
    fn version(&self) -> u32 {
        2
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        // Any other folder holds its sessions directly, and may be a whole project.
        vec![Root { path: home.data.clone(), recursive: home.data.ends_with("sessions") }]
    }

    fn open(&self, _: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        (path.extension()? == "jsonl").then(|| jsonl::reader::<transcript::Parser>(path))
    }
}
