//! Command Code, from its manual and its code.

mod screen;
mod transcript;

use std::path::Path;

use super::command_hook::Payload;
use crate::identity::Identity;
use crate::launch::FirstPrompt;
use crate::read::{description, jsonl};
use crate::tools::Vocabulary;
use crate::{Engine, Env, Feature, Home, Hooks, Launcher, Mode, Program, Reader, Root, Signs, Transcripts};

const NAME: &str = "commandcode";

/// It replaces its arguments with `command-code` as it starts, so these are seen only in its first moments.
static PROGRAM: Program = Program {
    name: "cmd",
    scripts: &["command-code/dist/index.mjs", "bin/cmd", "bin/cmdc", "bin/command-code", "bin/commandcode"],
    identity: Identity { aliases: &["command-code"], proofs: &["/command-code/"], ..Identity::PLAIN },
    valued: &[
        "--add-dir",
        "--config",
        "--effort",
        "-m",
        "--max-turns",
        "--mod",
        "--mod-option",
        "--model",
        "-n",
        "--name",
        "--permission-mode",
        "-r",
        "--resume",
        "--session",
        "--skill",
        "--tools-enable",
        "-w",
        "--worktree",
    ],
    variadic: &[],
    headless: &["-p", "--print"],
    servers: &[],
    chores: &[
        "-v",
        "--list-models",
        "config",
        "help",
        "info",
        "learn-taste",
        "login",
        "logout",
        "mcp",
        "mods",
        "providers",
        "skills",
        "status",
        "taste",
        "update",
        "whoami",
    ],
    resume: &["-r", "--resume", "--session"],
    fork: &["--fork-session"],
    pickers: &["-c", "--continue", "--no-session"],
    once: &["-n", "--name", "-w", "--worktree"],
    directory: &[],
};

static LAUNCHER: Launcher = Launcher {
    modes: &[
        (Mode::Ask, &["--permission-mode", "standard"]),
        (Mode::Edits, &["--permission-mode", "accept-edits"]),
        (Mode::Plan, &["--permission-mode", "plan"]),
        (Mode::Bypass, &["--permission-mode", "yolo"]),
    ],
    mode_flags: &[
        "--permission-mode",
        "--accept-edits",
        "--auto-accept",
        "--plan",
        "--yolo",
        "--dangerously-skip-permissions",
    ],
    model_flags: &["--model", "-m"],
    prompt: FirstPrompt::Operand,
    preassign: None,
    resume: &["--resume"],
    quit: "/exit",
    home_variables: &[],
    own_variables: &["COMMANDCODE_SESSION_ID", "COMMANDCODE_PROJECT_DIR", "COMMANDCODE_HOOK_EVENT"],
    relay: None,
    recall: None,
    finish: |_, _| Ok(()),
};

/// Its other two events frame a tool, and would make every tool wait.
static HOOKS: Hooks = Hooks {
    engine: NAME,
    file: "settings.json",
    template: include_str!("../../../templates/commandcode/settings.json"),
    hear: |call| {
        let payload = Payload::read(call, &Vocabulary::COMMON);
        payload.map(|payload| payload.line(|payload| payload.as_claudes(payload.event))).into()
    },
    ..Hooks::ENTRIES
};

pub(super) struct CommandCode;

impl Engine for CommandCode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Command Code"
    }

    fn features(&self) -> &'static [Feature] {
        &[Feature::Hooks, Feature::Approvals, Feature::Questions, Feature::Compaction, Feature::Usage]
    }

    fn home(&self, env: &Env) -> Home {
        Home::single(env.user_home().join(".commandcode"))
    }

    fn home_of(&self, transcript: &Path, _: &Home) -> Option<Home> {
        Home::above("projects", transcript)
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &CommandCode
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(&HOOKS)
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

    fn shows_title(&self, pane_title: &str, session_title: &str) -> bool {
        pane_title.starts_with(&format!("⌘ {session_title} · "))
    }

    /// It has no hook for a prompt, and writes one down only with the first reply and its tools' results.
    fn announces_turns(&self) -> bool {
        false
    }
}

impl Transcripts for CommandCode {
    fn version(&self) -> u32 {
        1
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        vec![Root { path: home.data.join("projects"), recursive: true }]
    }

    fn open(&self, _: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        // Its checkpoints and prompt history are `.jsonl` files too.
        match path.file_name()?.to_str()?.split_once('.')?.1 {
            "jsonl" => Some(jsonl::reader::<transcript::Parser>(path)),
            "meta.json" => Some(description::reader(NAME, path, transcript::describe)),
            _ => None,
        }
    }
}
