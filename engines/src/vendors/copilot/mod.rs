//! GitHub Copilot CLI.

mod hooks;
mod launch;
mod screen;
mod transcript;

use std::path::Path;

use yaml_edit::YamlFile;

use crate::identity::Identity;
use crate::read::{Skip, description, folder_name, jsonl};
use crate::{
    Engine, Env, Feature, Home, Hooks, Launcher, Program, Reader, Root, Session, Signs, Time, Transcripts,
};

const NAME: &str = "copilot";
/// Holds a folder for each session, named by its id.
const SESSIONS: &str = "session-state";

#[rustfmt::skip]
static PROGRAM: Program = Program {
    name: NAME,
    scripts: &["@github/copilot/npm-loader.js", "bin/copilot"],
    // AWS has a `copilot` too.
    identity: Identity { proofs: &["/@github/copilot", "/copilot-cli/"], ..Identity::PLAIN },
    valued: &[
        "-C", "-i", "-n", "-p", "-r", "--add-dir", "--add-github-mcp-tool", "--add-github-mcp-toolset",
        "--additional-mcp-config", "--agent", "--auto-tier", "--bash-env", "--connect", "--context",
        "--disable-mcp-server", "--dynamic-retrieval", "--enable-mcp-server", "--extension-sdk-path",
        "--interactive", "--log-dir", "--log-level", "--max-ai-credits", "--max-autopilot-continues",
        "--mcp-github-auth", "--mode", "--model", "--mouse", "--name", "--plugin-dir", "--prompt",
        "--reasoning-effort", "--resume", "--session-id", "--stream", "--usage-output-file",
    ],
    variadic: &[
        "--allow-tool", "--allow-url", "--available-tools", "--deny-tool", "--deny-url", "--excluded-tools",
        "--secret-env-vars",
    ],
    headless: &["-p", "--prompt"],
    servers: &["--acp", "--environment-host"],
    chores: &[
        "-v", "app", "completion", "config", "help", "init", "instruction", "login", "lsp", "mcp", "memories",
        "plugin", "sandbox", "sessions", "skill", "update", "version", "workflow",
        // Those of AWS's, which is as large.
        "deploy", "docs", "env", "job", "pipeline", "run", "secret", "storage", "svc", "task",
    ],
    resume: &["--resume", "-r", "--session-id"],
    fork: &[],
    pickers: &["--continue", "--connect"],
    once: &["-i", "--interactive", "--fleet", "-n", "--name", "-C"],
    directory: &[],
};

pub(super) struct Copilot;

impl Engine for Copilot {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "GitHub Copilot"
    }

    fn tested_with(&self) -> Option<&'static str> {
        Some("1.0.102")
    }

    fn features(&self) -> &'static [Feature] {
        Feature::ALL
    }

    fn home(&self, env: &Env) -> Home {
        Home::single(env.path("COPILOT_HOME").unwrap_or_else(|| env.user_home().join(".copilot")))
    }

    fn home_of(&self, transcript: &Path, _: &Home) -> Option<Home> {
        Home::above(SESSIONS, transcript)
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Copilot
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

    fn session_held_by(&self, open_file: &Path) -> Option<String> {
        let is_hold = open_file.extension()? == "hold" && open_file.ancestors().nth(2)?.ends_with(SESSIONS);
        is_hold.then(|| folder_name(open_file))
    }

    fn shows_title(&self, pane_title: &str, session_title: &str) -> bool {
        pane_title.strip_prefix(session_title).is_some_and(|rest| rest.starts_with(" - "))
    }
}

impl Transcripts for Copilot {
    fn version(&self) -> u32 {
        1
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        vec![Root { path: home.data.join(SESSIONS), recursive: true }]
    }

    fn open(&self, home: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        // Deeper down are the agent's own files, which can have any name.
        path.ancestors().nth(2).filter(|folder| *folder == home.data.join(SESSIONS))?;
        match path.file_name()?.to_str()? {
            "events.jsonl" => Some(jsonl::reader::<transcript::Parser>(path)),
            "workspace.yaml" => Some(description::reader(NAME, path, describe)),
            _ => None,
        }
    }
}

/// A session has no name until its first prompt.
fn describe(_: &Path, bytes: &[u8]) -> Result<Option<(String, Time, Session)>, Skip> {
    let file = YamlFile::parse(&String::from_utf8_lossy(bytes)).to_result().map_err(|_| Skip::Broken)?;
    let Some(fields) = file.document().and_then(|document| document.as_mapping()) else { return Ok(None) };
    let field = |name: &str| Some(fields.get(name)?.as_scalar()?.as_string());
    let created = field("created_at").and_then(|text| text.parse::<jiff::Timestamp>().ok());
    Ok(field("name").zip(field("id")).zip(created).map(|((name, id), created)| {
        (id, created.into(), Session { title: Some(name), ..Session::default() })
    }))
}
