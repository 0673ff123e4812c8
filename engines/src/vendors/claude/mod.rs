//! Claude Code.

mod hooks;
mod launch;
mod records;
mod screen;
mod status;
mod status_line;
mod transcript;

use std::path::{Path, PathBuf};

use crate::identity::Identity;
use crate::launch::Aim;
use crate::read::jsonl;
use crate::{
    Engine, Env, Feature, Home, Hooks, Launcher, Program, Reader, Report, Root, Signs, StatusLine, Time,
    Transcripts,
};

const NAME: &str = "claude";

static PROGRAM: Program = Program {
    name: NAME,
    scripts: &["claude-code/cli.js", "bin/claude"],
    identity: Identity::PLAIN,
    valued: &[
        "--agent",
        "--agents",
        "--append-system-prompt",
        "--append-system-prompt-file",
        "--autocompact",
        "-d",
        "--debug",
        "--debug-file",
        "--effort",
        "--fallback-model",
        "--from-pr",
        "--model",
        "-n",
        "--name",
        "--permission-mode",
        "--plugin-dir",
        "--plugin-url",
        "--prompt-suggestions",
        "-r",
        "--remote-control",
        "--remote-control-session-name-prefix",
        "--resume",
        "--session-id",
        "--setting-sources",
        "--settings",
        "--system-prompt",
        "--system-prompt-file",
        "--system-prompt-snapshot",
        "--teleport",
        "-w",
        "--worktree",
    ],
    variadic: &[
        "--add-dir",
        "--allowedTools",
        "--allowed-tools",
        "--betas",
        "--disallowedTools",
        "--disallowed-tools",
        "--file",
        "--mcp-config",
        "--tools",
    ],
    headless: &["-p", "--print", "--output-format", "--input-format"],
    servers: &[],
    chores: &[
        "-v",
        "agents",
        "auth",
        "config",
        "daemon",
        "doctor",
        "install",
        "mcp",
        "plugin",
        "setup-token",
        "update",
        "--ripgrep",
        "--chrome-native-host",
        "--claude-in-chrome-mcp",
    ],
    resume: &["--resume", "-r", "--session-id"],
    fork: &["--fork-session"],
    pickers: &["-c", "--continue", "--from-pr", "--teleport"],
    once: &["--file", "-n", "--name", "--tmux", "-w", "--worktree"],
    directory: &[],
};

pub(super) struct Claude;

impl Engine for Claude {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn tested_with(&self) -> Option<&'static str> {
        Some("2.1.358")
    }

    fn features(&self) -> &'static [Feature] {
        Feature::ALL
    }

    fn home(&self, env: &Env) -> Home {
        Home::single(env.path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| env.user_home().join(".claude")))
    }

    fn home_of(&self, transcript: &Path, _: &Home) -> Option<Home> {
        let projects = transcript.ancestors().find(|folder| folder.ends_with("projects"))?;
        Some(Home::single(projects.parent()?.to_owned()))
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Claude
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(&hooks::HOOKS)
    }

    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn aim(&self) -> Option<Aim> {
        Some(launch::aim)
    }

    fn status_line(&self) -> Option<&'static StatusLine> {
        Some(&status_line::STATUS_LINE)
    }

    fn launcher(&self) -> &'static Launcher {
        &launch::LAUNCHER
    }

    fn signs(&self) -> &'static Signs {
        &screen::SIGNS
    }

    fn report_folder(&self, home: &Home) -> Option<PathBuf> {
        Some(home.config.join("sessions"))
    }

    fn report(&self, home: &Home, pid: u32, started: Time, ticks: Option<u64>) -> Option<Report> {
        status::read(&self.report_folder(home)?.join(format!("{pid}.json")), started, ticks)
    }
}

impl Transcripts for Claude {
    fn version(&self) -> u32 {
        2
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        vec![Root { path: home.data.join("projects"), recursive: true }]
    }

    fn open(&self, home: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        let name = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
        let depth = path.strip_prefix(home.data.join("projects")).ok()?.components().count();
        (depth == 2 || name.starts_with(transcript::SUBAGENT_PREFIX))
            .then(|| jsonl::reader::<transcript::Parser>(path))
    }
}
