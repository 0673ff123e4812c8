//! Gemini CLI.

mod hooks;
mod screen;
mod transcript;

use std::path::Path;

use crate::identity::Identity;
use crate::launch::FirstPrompt;
use crate::read::jsonl;
use crate::{Engine, Env, Feature, Home, Hooks, Launcher, Mode, Program, Reader, Root, Signs, Transcripts};

const NAME: &str = "gemini";
const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const RELAUNCHED: &str = "GEMINI_CLI_NO_RELAUNCH";

static PROGRAM: Program = Program {
    name: NAME,
    scripts: &["bin/gemini", "gemini-cli/bundle/gemini.js", "gemini-cli/dist/index.js"],
    identity: Identity { relaunched_with: Some(RELAUNCHED), ..Identity::PLAIN },
    valued: &[
        "--approval-mode",
        "-i",
        "-m",
        "--model",
        "-o",
        "--output-format",
        "--prompt-interactive",
        "-r",
        "--resume",
        "--session-file",
        "--session-id",
        "-w",
        "--worktree",
    ],
    variadic: &[
        "--admin-policy",
        "--allowed-mcp-server-names",
        "--allowed-tools",
        "-e",
        "--extensions",
        "--include-directories",
        "--policy",
    ],
    headless: &["-p", "--prompt"],
    servers: &["--acp", "--experimental-acp"],
    chores: &[
        "-v",
        "-l",
        "--delete-session",
        "--list-extensions",
        "--list-models",
        "--list-sessions",
        "extension",
        "extensions",
        "gemma",
        "hook",
        "hooks",
        "mcp",
        "models",
        "skill",
        "skills",
    ],
    resume: &["-r", "--resume", "--session-id"],
    fork: &[],
    pickers: &["--session-file"],
    once: &["-i", "--prompt-interactive", "-w", "--worktree"],
    directory: &[],
};

static LAUNCHER: Launcher = Launcher {
    modes: &[
        (Mode::Ask, &["--approval-mode", "default"]),
        (Mode::Edits, &["--approval-mode", "auto_edit"]),
        (Mode::Plan, &["--approval-mode", "plan"]),
        (Mode::Bypass, &["--approval-mode", "yolo"]),
    ],
    mode_flags: &["--approval-mode", "-y", "--yolo"],
    model_flags: &["--model", "-m"],
    // As an argument it is sent from behind the dialog that asks for trust, and again after the answer.
    prompt: FirstPrompt::Typed,
    preassign: Some("--session-id"),
    resume: &["--resume"],
    quit: "/quit",
    home_variables: &[(HOME_VARIABLE, |home| home.config.parent())],
    own_variables: &["GEMINI_CLI", RELAUNCHED, "GEMINI_PROJECT_DIR", "GEMINI_SESSION_ID", "NODE_CHANNEL_*"],
    // It speaks only Gemini's API.
    relay: None,
    recall: None,
    finish: |_, _| Ok(()),
};

pub(super) struct Gemini;

impl Engine for Gemini {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn tested_with(&self) -> Option<&'static str> {
        Some("0.72.0")
    }

    fn features(&self) -> &'static [Feature] {
        Feature::ALL
    }

    /// Its variable stands for the user's home, not for the folder.
    fn home(&self, env: &Env) -> Home {
        Home::single(env.path(HOME_VARIABLE).unwrap_or_else(|| env.user_home()).join(".gemini"))
    }

    fn home_of(&self, transcript: &Path, _: &Home) -> Option<Home> {
        Some(Home::single(transcript::project_of(transcript)?.parent()?.parent()?.to_owned()))
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Gemini
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(&hooks::HOOKS)
    }

    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn launcher(&self) -> &'static Launcher {
        &LAUNCHER
    }

    fn signs(&self) -> &'static Signs {
        &screen::SIGNS
    }

    /// A sub-agent leaves none.
    fn records_interrupts(&self) -> bool {
        false
    }

    /// A reply is written before its tool calls.
    fn revises_ends(&self) -> bool {
        true
    }
}

impl Transcripts for Gemini {
    fn version(&self) -> u32 {
        1
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        vec![Root { path: home.data.join("tmp"), recursive: true }]
    }

    fn open(&self, home: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        let is_chat = transcript::project_of(path)?.parent()? == home.data.join("tmp");
        (is_chat && path.extension()? == "jsonl").then(|| jsonl::reader::<transcript::Parser>(path))
    }
}
