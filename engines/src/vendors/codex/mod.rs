//! Codex.

mod calls;
mod hooks;
mod launch;
mod records;
mod screen;
mod titles;
mod transcript;
mod usage;

use std::path::Path;

use crate::identity::Identity;
use crate::launch::Aim;
use crate::read::jsonl;
use crate::{Engine, Env, Feature, Gauge, Home, Hooks, Launcher, Program, Reader, Root, Signs, Transcripts};

const NAME: &str = "codex";
const ROLLOUT_FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];

static PROGRAM: Program = Program {
    name: NAME,
    scripts: &[],
    identity: Identity::PLAIN,
    valued: &[
        "-a",
        "--ask-for-approval",
        "--add-dir",
        "-c",
        "--config",
        "-C",
        "--cd",
        "--disable",
        "--enable",
        "--env",
        "--local-provider",
        "-m",
        "--model",
        "-p",
        "--profile",
        "--remote",
        "--remote-auth-token-env",
        "-s",
        "--sandbox",
    ],
    variadic: &["-i", "--image"],
    headless: &["exec", "e", "review"],
    servers: &["app-server", "mcp-server", "exec-server"],
    chores: &[
        "-V",
        "apply",
        "cloud",
        "completion",
        "debug",
        "doctor",
        "features",
        "help",
        "login",
        "logout",
        "mcp",
        "plugin",
        "sandbox",
        "update",
        "--codex-run-as-apply-patch",
        "--codex-run-as-fs-helper",
    ],
    resume: &["resume"],
    fork: &["fork"],
    pickers: &["--all", "--last", "--include-non-interactive"],
    once: &["-i", "--image", "--worktree"],
    directory: &["-C", "--cd"],
};

pub(super) struct Codex;

impl Engine for Codex {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn tested_with(&self) -> Option<&'static str> {
        Some("0.177.4")
    }

    fn features(&self) -> &'static [Feature] {
        Feature::ALL
    }

    fn home(&self, env: &Env) -> Home {
        Home::single(env.path("CODEX_HOME").unwrap_or_else(|| env.user_home().join(".codex")))
    }

    fn home_of(&self, transcript: &Path, _: &Home) -> Option<Home> {
        let rollouts = transcript
            .ancestors()
            .find(|folder| ROLLOUT_FOLDERS.iter().any(|name| folder.ends_with(name)))?;
        Some(Home::single(rollouts.parent()?.to_owned()))
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Codex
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

    fn gauge(&self, transcript: &Path) -> Option<Gauge> {
        usage::gauge(transcript)
    }

    fn launcher(&self) -> &'static Launcher {
        &launch::LAUNCHER
    }

    fn signs(&self) -> &'static Signs {
        &screen::SIGNS
    }

    fn session_held_by(&self, open_file: &Path) -> Option<String> {
        let id = open_file.file_name()?.to_str()?.strip_suffix(".lock")?;
        open_file.parent()?.ends_with("thread-writer-locks").then(|| id.to_owned())
    }

    fn shows_title(&self, pane_title: &str, session_title: &str) -> bool {
        pane_title.contains(&format!("{session_title} | "))
    }
}

impl Transcripts for Codex {
    fn version(&self) -> u32 {
        2
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        let rollouts = ROLLOUT_FOLDERS.map(|name| Root { path: home.data.join(name), recursive: true });
        rollouts.into_iter().chain([Root { path: home.data.clone(), recursive: false }]).collect()
    }

    fn open(&self, _: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        let name = path.file_name()?.to_str()?;
        if name == "session_index.jsonl" {
            return Some(jsonl::reader::<titles::Parser>(path));
        }
        let is_rollout = name.starts_with("rollout-") && name.trim_end_matches(".zst").ends_with(".jsonl");
        is_rollout.then(|| jsonl::reader::<transcript::Parser>(path))
    }
}
