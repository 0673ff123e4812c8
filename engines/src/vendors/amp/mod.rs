//! Amp, from its help and its plugin reference. It keeps no transcript, so our plugin writes one.

mod screen;
mod transcript;

use std::path::Path;

use crate::identity::Identity;
use crate::launch::FirstPrompt;
use crate::read::jsonl;
use crate::{
    Engine, Env, Feature, Home, Hooks, LaunchPlan, Launcher, Program, Reader, Request, Root, Signs,
    Transcripts,
};

const NAME: &str = "amp";

static PROGRAM: Program = Program {
    name: NAME,
    scripts: &[],
    identity: Identity {
        proofs: &["/.amp/bin/", "/@ampcode/", "/@sourcegraph/amp/"],
        // It has dozens of others, and runs each plugin as `amp run`.
        only_commands: &[
            "last",
            "l",
            "threads continue",
            "threads c",
            "thread continue",
            "thread c",
            "t continue",
            "t c",
        ],
        ..Identity::PLAIN
    },
    valued: &[
        "--attach",
        "--execute",
        "--executor",
        "--features",
        "-l",
        "--label",
        "--log-file",
        "--log-level",
        "-m",
        "--mcp-config",
        "--mode",
        "--orb-size",
        "--plugin-ready-timeout",
        "--project",
        "--runner-dir",
        "--settings-file",
        "--title",
        "--visibility",
        "-x",
    ],
    variadic: &[],
    headless: &["-x", "--execute"],
    servers: &[],
    chores: &["-v", "-V", "--no-tui", "-ox", "--orb-execute"],
    resume: &["continue", "c"],
    fork: &[],
    pickers: &["last", "l", "threads", "thread", "t"],
    once: &["--attach", "--title"],
    directory: &[],
};

static LAUNCHER: Launcher = Launcher {
    // Its `--mode` chooses the model. It asks only where the user's rules say so.
    modes: &[],
    mode_flags: &[],
    model_flags: &[],
    prompt: FirstPrompt::Typed,
    preassign: None,
    resume: &["threads", "continue"],
    // It has no slash commands.
    quit: "",
    home_variables: &[("XDG_CONFIG_HOME", |home| home.config.parent())],
    own_variables: &["AMP_CURRENT_THREAD_ID", "AGENT_THREAD_ID"],
    relay: None,
    recall: None,
    finish,
};

static HOOKS: Hooks = Hooks::plugin(
    NAME,
    "plugins/paddock.ts",
    include_str!("../../../templates/amp/paddock.js"),
    Some(
        "Amp keeps no transcript, so this plugin writes prompts, replies and tool calls, but no tool output, \
         to files in Paddock's state folder that only you can read.",
    ),
);

fn finish(_: &Request, plan: &mut LaunchPlan) -> Result<(), String> {
    match plan.model {
        Some(_) => Err("Amp cannot be given a model: pass its own `--mode`, after `--`".to_owned()),
        None => Ok(()),
    }
}

pub(super) struct Amp;

impl Engine for Amp {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Amp"
    }

    fn features(&self) -> &'static [Feature] {
        &[Feature::Hooks, Feature::Approvals]
    }

    fn home(&self, env: &Env) -> Home {
        self.home_at(&env.desktop_folder("XDG_CONFIG_HOME", ".config").join(NAME), env)
    }

    fn home_at(&self, folder: &Path, env: &Env) -> Home {
        Home { config: folder.to_owned(), data: env.state_folder().join(NAME) }
    }

    fn home_of(&self, transcript: &Path, usual: &Home) -> Option<Home> {
        Some(Home { config: usual.config.clone(), data: transcript.parent()?.to_owned() })
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Amp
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

    fn session_held_by(&self, open_file: &Path) -> Option<String> {
        let thread = open_file.file_name()?.to_str()?.strip_suffix(".log")?;
        open_file.parent()?.ends_with("amp/logs/threads").then(|| thread.to_owned())
    }
}

impl Transcripts for Amp {
    fn version(&self) -> u32 {
        1
    }

    fn are_ours(&self) -> bool {
        true
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        vec![Root { path: home.data.clone(), recursive: false }]
    }

    fn open(&self, _: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        (path.extension()? == "jsonl").then(|| jsonl::reader::<transcript::Parser>(path))
    }
}
