//! Cursor's CLI, from public descriptions.

mod chat;
mod hooks;
mod launch;
mod screen;
mod transcript;

use std::path::Path;

use crate::identity::Identity;
use crate::read::{description, folder_name, jsonl};
use crate::{Engine, Env, Feature, Home, Hooks, Launcher, Mode, Program, Reader, Root, Signs, Transcripts};

const NAME: &str = "cursor";
const TRANSCRIPTS: &str = "agent-transcripts";

static PROGRAM: Program = Program {
    name: "cursor-agent",
    scripts: &["cursor-agent/versions/*/index.js", "cursor-agent/index.js"],
    // Its own copy of Node runs under the name that was typed. A bare `agent` may be Grok.
    identity: Identity { hosts: &["agent", "cursor-agent"], ..Identity::PLAIN },
    valued: &[
        "--api-key",
        "-H",
        "--header",
        "--mode",
        "--model",
        "--output-format",
        "--resume",
        "--sandbox",
        "--workspace",
    ],
    variadic: &[],
    headless: &["-p", "--print"],
    servers: &["acp"],
    chores: &[
        "-v",
        "--list-models",
        "about",
        "create-chat",
        "generate-rule",
        "help",
        "install-shell-integration",
        "login",
        "logout",
        "mcp",
        "models",
        "rule",
        "status",
        "uninstall-shell-integration",
        "update",
        "upgrade",
        "whoami",
        "worker",
        "worker-server",
    ],
    resume: &["--resume"],
    fork: &[],
    pickers: &["--continue", "ls", "resume"],
    once: &[],
    directory: &["--workspace"],
};

pub(super) struct Cursor;

impl Engine for Cursor {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Cursor"
    }

    fn features(&self) -> &'static [Feature] {
        &[Feature::Hooks, Feature::Approvals, Feature::Questions, Feature::Subagents, Feature::Usage]
    }

    fn home(&self, env: &Env) -> Home {
        let folder = |variable| env.path(variable).unwrap_or_else(|| env.user_home().join(".cursor"));
        Home { config: folder("CURSOR_CONFIG_DIR"), data: folder("CURSOR_DATA_DIR") }
    }

    fn home_of(&self, transcript: &Path, usual: &Home) -> Option<Home> {
        let folder = transcript.ancestors().find(|folder| folder.ends_with(TRANSCRIPTS))?;
        Some(Home { config: usual.config.clone(), data: folder.ancestors().nth(3)?.to_owned() })
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Cursor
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

    fn mode_words(&self, mode: Mode, env: &Env) -> Option<&'static [&'static str]> {
        launch::mode_words(mode, env)
    }

    fn signs(&self) -> &'static Signs {
        &screen::SIGNS
    }

    fn session_held_by(&self, open_file: &Path) -> Option<String> {
        (open_file.ends_with(chat::STORE) && open_file.ancestors().nth(3)?.ends_with("chats"))
            .then(|| folder_name(open_file))
    }
}

impl Transcripts for Cursor {
    fn version(&self) -> u32 {
        1
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        // `XDG_CONFIG_HOME` moves the chats but not the hooks, and is often set to its own default.
        let moved =
            home.config.ends_with(".cursor").then(|| home.config.with_file_name(".config/cursor/chats"));
        let folders = [home.data.join("projects"), home.config.join("chats")].into_iter().chain(moved);
        folders.map(|path| Root { path, recursive: true }).collect()
    }

    fn open(&self, _: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        if path.ends_with(chat::META) && path.ancestors().nth(3)?.ends_with("chats") {
            return Some(description::reader(NAME, path, chat::describe));
        }
        (path.extension()? == "jsonl" && path.ancestors().any(|folder| folder.ends_with(TRANSCRIPTS)))
            .then(|| jsonl::reader::<transcript::Parser>(path))
    }
}
