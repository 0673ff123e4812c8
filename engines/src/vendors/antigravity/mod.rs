//! Antigravity's CLI, from public descriptions.

mod hooks;
mod screen;
mod transcript;

use std::path::Path;

use crate::identity::Identity;
use crate::launch::FirstPrompt;
use crate::read::jsonl;
use crate::{Engine, Env, Feature, Home, Hooks, Launcher, Mode, Program, Reader, Root, Signs, Transcripts};

const NAME: &str = "antigravity";
/// Holds a lock for each conversation that is not a sub-agent's.
const PRESENCE: &str = "presence";
const FULL: &str = "transcript_full.jsonl";

static PROGRAM: Program = Program {
    name: "agy",
    scripts: &[],
    identity: Identity::PLAIN,
    valued: &[
        "--add-dir",
        "--agent",
        "--conversation",
        "--effort",
        "-i",
        "--log-file",
        "--mode",
        "--model",
        "-p",
        "--print",
        "--prompt",
        "--prompt-interactive",
    ],
    variadic: &[],
    headless: &["-p", "--print", "--prompt"],
    servers: &[],
    chores: &["agents", "changelog", "help", "install", "mcp", "models", "plugin", "plugins", "update"],
    resume: &["--conversation"],
    fork: &[],
    pickers: &["-c", "--continue"],
    once: &["-i", "--prompt-interactive"],
    directory: &[],
};

static LAUNCHER: Launcher = Launcher {
    modes: &[
        (Mode::Ask, &[]),
        (Mode::Edits, &["--mode", "accept-edits"]),
        (Mode::Plan, &["--mode", "plan"]),
        (Mode::Bypass, &["--dangerously-skip-permissions"]),
    ],
    mode_flags: &["--mode", "--dangerously-skip-permissions"],
    model_flags: &["--model"],
    // Its plain `--prompt` is headless.
    prompt: FirstPrompt::Flag("--prompt-interactive"),
    preassign: None,
    resume: &["--conversation"],
    quit: "/exit",
    home_variables: &[],
    own_variables: &["ANTIGRAVITY_CONVERSATION_ID"],
    relay: None,
    recall: None,
    finish: |_, _| Ok(()),
};

/// The data folder and the conversation's id, from `DATA/brain/ID/.system_generated/logs/FILE`.
fn place_of(transcript: &Path) -> Option<(&Path, &str)> {
    let conversation = transcript.ancestors().nth(3)?;
    let brain = conversation.parent().filter(|folder| folder.ends_with("brain"))?;
    Some((brain.parent()?, conversation.file_name()?.to_str()?))
}

pub(super) struct Antigravity;

impl Engine for Antigravity {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Antigravity"
    }

    fn features(&self) -> &'static [Feature] {
        &[Feature::Hooks, Feature::Approvals, Feature::Questions, Feature::Subagents, Feature::Usage]
    }

    fn home(&self, env: &Env) -> Home {
        self.home_at(&env.user_home().join(".gemini/antigravity-cli"), env)
    }

    fn home_at(&self, folder: &Path, _: &Env) -> Home {
        Home { config: folder.with_file_name("config"), data: folder.to_owned() }
    }

    fn home_of(&self, transcript: &Path, _: &Home) -> Option<Home> {
        Some(self.home_at(place_of(transcript)?.0, &Env::default()))
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Antigravity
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

    fn session_held_by(&self, open_file: &Path) -> Option<String> {
        let id = open_file.file_name()?.to_str()?.strip_suffix(".lock")?;
        open_file.parent()?.ends_with(PRESENCE).then(|| id.to_owned())
    }

    fn records_interrupts(&self) -> bool {
        false
    }
}

impl Transcripts for Antigravity {
    fn version(&self) -> u32 {
        1
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        vec![Root { path: home.data.join("brain"), recursive: true }]
    }

    fn open(&self, _: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        place_of(path)?;
        // The short transcript says the same, with long text cut.
        (path.ends_with(FULL) || path.ends_with("transcript.jsonl") && !path.with_file_name(FULL).exists())
            .then(|| jsonl::reader::<transcript::Parser>(path))
    }
}
