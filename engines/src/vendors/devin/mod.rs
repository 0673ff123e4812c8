//! Devin's CLI, from public descriptions.

mod screen;
mod store;
mod transcript;

use std::path::Path;

use super::command_hook::Payload;
use crate::identity::Identity;
use crate::launch::FirstPrompt;
use crate::read::sqlite;
use crate::{
    Engine, Env, Feature, Home, Hooks, LaunchPlan, Launcher, Mode, Program, Reader, Report, Request, Root,
    Signs, Time, Transcripts,
};

const NAME: &str = "devin";
const MODE_FLAG: &str = "--permission-mode";

static PROGRAM: Program = Program {
    name: NAME,
    scripts: &[],
    // A prompt must follow `--`, so any other word is a subcommand.
    identity: Identity { only_commands: &["acp"], ..Identity::PLAIN },
    valued: &[
        "--agent-config",
        "--config",
        "--export",
        "--model",
        "-p",
        MODE_FLAG,
        "--print",
        "--prompt-file",
        "-r",
        "--respect-workspace-trust",
        "--resume",
    ],
    variadic: &[],
    headless: &["-p", "--print"],
    servers: &["acp"],
    chores: &["-V"],
    resume: &["-r", "--resume"],
    fork: &[],
    pickers: &["-c", "--continue"],
    once: &["--prompt-file"],
    directory: &[],
};

static LAUNCHER: Launcher = Launcher {
    // Its own `auto` approves only reads.
    modes: &[
        (Mode::Auto, &[MODE_FLAG, "smart"]),
        (Mode::Ask, &[MODE_FLAG, "auto"]),
        (Mode::Edits, &[MODE_FLAG, "accept-edits"]),
        (Mode::Bypass, &[MODE_FLAG, "dangerous"]),
    ],
    mode_flags: &[MODE_FLAG],
    model_flags: &["--model"],
    prompt: FirstPrompt::Operand,
    preassign: None,
    resume: &["--resume"],
    quit: "/exit",
    home_variables: &[
        ("XDG_CONFIG_HOME", |home| home.config.parent()),
        ("XDG_DATA_HOME", |home| home.data.ancestors().nth(2)),
    ],
    own_variables: &["DEVIN_PROJECT_DIR"],
    relay: None,
    recall: None,
    finish,
};

static HOOKS: Hooks = Hooks {
    engine: NAME,
    file: "config.json",
    template: include_str!("../../../templates/devin/config.json"),
    hear: |call| {
        let payload = Payload::read(call, &transcript::TOOLS);
        payload.map(|payload| payload.line(|payload| payload.as_claudes(payload.event))).into()
    },
    ..Hooks::ENTRIES
};

fn finish(request: &Request, plan: &mut LaunchPlan) -> Result<(), String> {
    // Whether the flag or the variable wins is not known.
    if request.mode.is_some() {
        plan.env.remove(&["DEVIN_PERMISSION_MODE"]);
    }
    Ok(())
}

pub(super) struct Devin;

impl Engine for Devin {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Devin"
    }

    fn features(&self) -> &'static [Feature] {
        &[Feature::Hooks, Feature::Approvals, Feature::Questions, Feature::Compaction, Feature::Usage]
    }

    fn home(&self, env: &Env) -> Home {
        Home {
            config: env.desktop_folder("XDG_CONFIG_HOME", ".config").join(NAME),
            data: env.desktop_folder("XDG_DATA_HOME", ".local/share").join("devin/cli"),
        }
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &Devin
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

    /// A session's lock names the pid that took it, and outlives that process.
    fn report(&self, home: &Home, pid: u32, started: Time, _: Option<u64>) -> Option<Report> {
        let locks = home.data.join("session_locks").read_dir().ok()?.flatten();
        let own = locks.filter_map(|lock| {
            let written = lock.metadata().ok()?.modified().ok().filter(|at| Time::from(*at) >= started)?;
            let holder: serde_json::Value = serde_json::from_slice(&std::fs::read(lock.path()).ok()?).ok()?;
            let session = lock.file_name().to_str()?.strip_suffix(".lock")?.to_owned();
            (*holder.get("pid").unwrap_or(&holder) == pid).then_some((written, session))
        });
        own.max().map(|(_, session)| Report { session, sighting: None, headless: false })
    }
}

impl Transcripts for Devin {
    fn version(&self) -> u32 {
        1
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        vec![Root { path: home.data.clone(), recursive: false }]
    }

    fn open(&self, home: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        sqlite::reader::<transcript::Parser>(&home.data.join("sessions.db"), path)
    }
}
