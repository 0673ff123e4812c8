//! Muse Code, from public descriptions.
//!
//! It gets no hooks. Its log is written live, hidden helpers would fire hooks under session ids of their own,
//! and a settings file that it does not accept keeps it from starting.

mod screen;
mod transcript;

use std::path::Path;

use crate::identity::Identity;
use crate::launch::FirstPrompt;
use crate::read::{folder_name, jsonl};
use crate::{
    Engine, Env, Feature, Home, LaunchPlan, Launcher, Mode, Program, Reader, Request, Root, Signs,
    Transcripts,
};

const NAME: &str = "muse";
const LOG: &str = "session.jsonl";
/// The folder, in a session's own, that holds those of its sub-agents.
const CHILDREN: &str = "subagent";

static PROGRAM: Program = Program {
    name: NAME,
    scripts: &[],
    identity: Identity { aliases: &["muse-bin*"], proofs: &["/muse-bin"], ..Identity::PLAIN },
    valued: &[
        "--approval-judge",
        "--approval-mode",
        "--base-url",
        "--model",
        "--permission-profile",
        "--provider",
        "--reasoning-effort",
        "--session-id",
        "--workspace",
    ],
    variadic: &[],
    headless: &["exec"],
    servers: &["serve"],
    chores: &[
        "-V", "auth", "export", "help", "init", "login", "logout", "plugins", "sandbox", "skills", "trace",
    ],
    resume: &["resume"],
    fork: &[],
    pickers: &["--last"],
    once: &[],
    directory: &["--workspace"],
};

static LAUNCHER: Launcher = Launcher {
    // Edits inside the workspace pass unasked in every mode but the read-only one.
    modes: &[
        (Mode::Auto, &[]),
        (Mode::Ask, &["--approval-judge", "off"]),
        (Mode::Plan, &["--permission-profile", ":read-only"]),
        (Mode::Bypass, &["--yolo"]),
    ],
    mode_flags: &[
        "--approval-judge",
        "--approval-mode",
        "--disable-approval",
        "--permission-profile",
        "--yolo",
    ],
    model_flags: &["--model"],
    prompt: FirstPrompt::Word,
    preassign: None,
    resume: &["resume"],
    quit: "/exit",
    home_variables: &[
        ("XDG_CONFIG_HOME", |home| home.config.parent()),
        ("XDG_DATA_HOME", |home| home.data.parent()),
    ],
    own_variables: &["MUSE_SESSION_ID", "MUSE_THREAD_ID"],
    relay: None,
    recall: None,
    finish,
};

/// Its flags come before `resume`.
fn finish(_: &Request, plan: &mut LaunchPlan) -> Result<(), String> {
    if let Some(model) = plan.model.take() {
        plan.push(["--model", &model]);
    }
    plan.args.append(&mut plan.opening);
    Ok(())
}

pub(super) struct Muse;

impl Engine for Muse {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Muse Code"
    }

    fn features(&self) -> &'static [Feature] {
        &[Feature::Approvals, Feature::Questions, Feature::Subagents, Feature::Compaction, Feature::Usage]
    }

    fn home(&self, env: &Env) -> Home {
        Home {
            config: env.desktop_folder("XDG_CONFIG_HOME", ".config").join(NAME),
            data: env.desktop_folder("XDG_DATA_HOME", ".local/share").join(NAME),
        }
    }

    fn home_of(&self, transcript: &Path, usual: &Home) -> Option<Home> {
        Some(Home { config: usual.config.clone(), ..Home::above("sessions", transcript)? })
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Muse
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
        (open_file.ends_with(".session.lock") && !open_file.ancestors().nth(2)?.ends_with(CHILDREN))
            .then(|| folder_name(open_file))
    }
}

impl Transcripts for Muse {
    fn version(&self) -> u32 {
        1
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        vec![Root { path: home.data.join("sessions"), recursive: true }]
    }

    fn open(&self, _: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        (path.ends_with(LOG) && !path.ancestors().any(|folder| folder.ends_with(".msp-view-v1")))
            .then(|| jsonl::reader::<transcript::Parser>(path))
    }
}
