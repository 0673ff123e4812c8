//! Qwen Code.

mod hooks;
mod launch;
mod runtime;
mod screen;
mod subagent;
mod transcript;

use std::path::Path;

use crate::identity::Identity;
use crate::program::ANY_OPERAND;
use crate::read::jsonl;
use crate::{
    Engine, Env, Feature, Home, Hooks, Launcher, Program, Reader, Report, Root, Signs, Time, Transcripts,
};

const NAME: &str = "qwen";

static PROGRAM: Program = Program {
    name: NAME,
    scripts: &["qwen-code/cli.js", "bin/qwen"],
    identity: Identity { relaunched_with: Some("QWEN_CODE_NO_RELAUNCH"), ..Identity::PLAIN },
    valued: &[
        "--append-system-prompt",
        "--approval-mode",
        "--auth-type",
        "--channel",
        "-i",
        "--input-file",
        "--json-fd",
        "--json-file",
        "-m",
        "--max-session-turns",
        "--max-subagent-depth",
        "--max-tool-calls",
        "--max-wall-time",
        "--mcp-config",
        "--model",
        "--openai-api-key",
        "--openai-base-url",
        "--openai-logging-dir",
        "--output-style",
        "--prompt-interactive",
        "--proxy",
        "-r",
        "--resume",
        "--sandbox-image",
        "--session-id",
        "--system-prompt",
        "--telemetry-otlp-endpoint",
        "--telemetry-otlp-protocol",
        "--telemetry-outfile",
        "--telemetry-target",
        "--worktree",
    ],
    variadic: &[
        "--add-dir",
        "--allowed-mcp-server-names",
        "--allowed-tools",
        "--core-tools",
        "--disabled-slash-commands",
        "-e",
        "--exclude-tools",
        "--extensions",
        "--fallback-model",
        "--include-directories",
    ],
    headless: &[ANY_OPERAND, "-p", "--prompt", "--input-format"],
    servers: &["serve", "--acp", "--experimental-acp"],
    chores: &[
        "-v",
        "-l",
        "--list-extensions",
        "auth",
        "board",
        "channel",
        "extensions",
        "hooks",
        "mcp",
        "review",
        "sandbox",
        "sessions",
        "update",
    ],
    resume: &["-r", "--resume", "--session-id"],
    fork: &["--fork-session"],
    pickers: &["-c", "--continue"],
    once: &["-i", "--prompt-interactive", "--worktree"],
    directory: &[],
};

pub(super) struct Qwen;

impl Engine for Qwen {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Qwen Code"
    }

    fn tested_with(&self) -> Option<&'static str> {
        Some("0.24.4")
    }

    fn features(&self) -> &'static [Feature] {
        Feature::ALL
    }

    fn home(&self, env: &Env) -> Home {
        let config = env.path("QWEN_HOME").unwrap_or_else(|| env.user_home().join(".qwen"));
        Home { data: env.path("QWEN_RUNTIME_DIR").unwrap_or_else(|| config.clone()), config }
    }

    fn home_of(&self, transcript: &Path, usual: &Home) -> Option<Home> {
        let data = transcript.ancestors().find(|folder| folder.ends_with("projects"))?.parent()?;
        let config = if data.join(hooks::HOOKS.file).exists() { data } else { &usual.config };
        Some(Home { config: config.to_owned(), data: data.to_owned() })
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Qwen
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

    /// It says that it is idle before it says why, and a sub-agent ends before its report wakes the parent.
    fn revises_ends(&self) -> bool {
        true
    }

    fn report(&self, home: &Home, pid: u32, started: Time, _: Option<u64>) -> Option<Report> {
        let session = runtime::session_of(&home.data.join("projects"), pid, started)?;
        Some(Report { session, sighting: None, headless: false })
    }
}

impl Transcripts for Qwen {
    fn version(&self) -> u32 {
        1
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        vec![Root { path: home.data.join("projects"), recursive: true }]
    }

    fn open(&self, home: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        let within = path.strip_prefix(home.data.join("projects")).ok()?;
        match within.to_str()?.split('/').collect::<Vec<_>>()[..] {
            [_, "subagents", _, name] if name.ends_with(".meta.json") => Some(subagent::reader(path)),
            [_, "chats", name] | [_, "subagents", _, name] if name.ends_with(".jsonl") => {
                Some(jsonl::reader::<transcript::Parser>(path))
            }
            _ => None,
        }
    }
}
