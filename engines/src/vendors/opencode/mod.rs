//! OpenCode, and what its forks share with it.

mod family;
mod launch;
mod records;
mod screen;
mod transcript;

pub(super) use family::{Edition, Family};
pub(super) use launch::{finish, launcher};

use crate::identity::Identity;
use crate::{Hooks, Launcher, Program};

const NAME: &str = "opencode";

pub(super) const PROGRAM: Program = Program {
    name: NAME,
    scripts: &[],
    identity: Identity::PLAIN,
    valued: &[
        "--agent",
        "--hostname",
        "--log-level",
        "-m",
        "--model",
        "--mdns-domain",
        "--port",
        "--prompt",
        "--replay-limit",
        "-s",
        "--session",
    ],
    variadic: &["--cors"],
    headless: &["run"],
    servers: &["serve", "web", "acp"],
    chores: &[
        "-v",
        "agent",
        "auth",
        "completion",
        "db",
        "debug",
        "export",
        "github",
        "import",
        "mcp",
        "models",
        "plugin",
        "providers",
        "session",
        "stats",
        "uninstall",
        "upgrade",
        "add",
        "install",
        "x",
    ],
    resume: &["-s", "--session"],
    fork: &["--fork"],
    pickers: &["-c", "--continue"],
    once: &["--prompt"],
    directory: &[],
};

/// Kilo loads the same file.
pub(super) const PLUGIN: &str = include_str!("../../../templates/opencode/paddock.js");

static HOOKS: Hooks = Hooks::plugin(
    NAME,
    "plugins/paddock.js",
    PLUGIN,
    Some(
        "With any plugin, OpenCode's next start first downloads its plugin package. \
         Without a network that means a minute or two of blank screen.",
    ),
);

static LAUNCHER: Launcher = launcher::<OpenCode>();

pub(super) const ENGINE: Family<OpenCode> = Family::ENGINE;

pub(super) struct OpenCode;

impl Edition for OpenCode {
    const NAME: &str = NAME;
    const TITLE: &str = "OpenCode";
    const TESTED_WITH: &str = "1.19.5";
    const PANE_TITLE: (&str, &str) = ("OC | ", "…");
    const DATABASE_VARIABLE: &str = "OPENCODE_DB";
    const OVERLAY: &str = "OPENCODE_CONFIG_CONTENT";
    const ASKING: [&str; 2] =
        [r#"OPENCODE_PERMISSION={"edit":"ask","bash":"ask"}"#, r#"OPENCODE_PERMISSION={"bash":"ask"}"#];
    const OWN_VARIABLES: &[&str] = &["OPENCODE", "OPENCODE_PID"];
    const PROGRAM: &Program = &PROGRAM;
    const HOOKS: &Hooks = &HOOKS;
    const LAUNCHER: &Launcher = &LAUNCHER;
}
