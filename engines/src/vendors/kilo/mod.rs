//! Kilo, a fork of OpenCode.

use super::opencode::{self, Edition, Family};
use crate::{Hooks, LaunchPlan, Launcher, Program, Request};

const NAME: &str = "kilo";

const PROGRAM: Program = Program {
    name: NAME,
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
        "--worktree",
    ],
    servers: &["serve", "acp", "remote"],
    chores: &[
        "-v",
        "agent",
        "auth",
        "cloud",
        "completion",
        "config",
        "console",
        "daemon",
        "db",
        "debug",
        "export",
        "github",
        "help",
        "import",
        "mcp",
        "models",
        "plug",
        "plugin",
        "pr",
        "profile",
        "providers",
        "roll-call",
        "session",
        "stats",
        "uninstall",
        "upgrade",
        "worktree",
        "add",
        "install",
        "x",
    ],
    fork: &["--fork", "--cloud-fork"],
    once: &["--prompt", "--worktree"],
    ..opencode::PROGRAM
};

static HOOKS: Hooks = Hooks::plugin(
    NAME,
    "plugins/paddock.js",
    opencode::PLUGIN,
    Some(
        "With any plugin, Kilo's next start first downloads its plugin package. \
         Without a network that means over a minute of blank screen.",
    ),
);

static LAUNCHER: Launcher = Launcher { finish, ..opencode::launcher::<Kilo>() };

/// When a turn's first request fails, the next prompt deletes the reply that says so. Its last version is
/// still in the log of events. A reply that was undone is left out, along with its prompt.
const WITH_DELETED_FAILURES: &str = "(
    SELECT id, session_id, time_created, data FROM message
    UNION ALL
    SELECT data ->> 'id', ?1, data ->> '$.time.created', data FROM (
        SELECT (
            SELECT data -> 'info' FROM event
            WHERE aggregate_id = ?1 AND type = 'message.updated.1' AND seq < removal.seq
                AND data ->> '$.info.id' = removal.data ->> 'messageID'
            ORDER BY seq DESC LIMIT 1
        ) AS data
        FROM event removal WHERE aggregate_id = ?1 AND type = 'message.removed.1'
    ) deleted
    WHERE data -> 'error' NOTNULL AND EXISTS (SELECT 1 FROM message WHERE id = deleted.data ->> 'parentID')
)";

pub(super) const ENGINE: Family<Kilo> = Family::ENGINE;

pub(super) struct Kilo;

impl Edition for Kilo {
    const NAME: &str = NAME;
    const TITLE: &str = "Kilo";
    const TESTED_WITH: &str = "7.7.9";
    const PANE_TITLE: (&str, &str) = ("Kilo CLI | ", "...");
    const DATABASE_VARIABLE: &str = "KILO_DB";
    const OVERLAY: &str = "KILO_CONFIG_CONTENT";
    const ASKING: [&str; 2] =
        [r#"KILO_PERMISSION={"edit":"ask","bash":"ask"}"#, r#"KILO_PERMISSION={"bash":"ask"}"#];
    const OWN_VARIABLES: &[&str] = &["KILO", "KILO_PID", "KILO_PROCESS_ROLE", "KILO_RUN_ID"];
    const MESSAGES: Option<&str> = Some(WITH_DELETED_FAILURES);
    const PROGRAM: &Program = &PROGRAM;
    const HOOKS: &Hooks = &HOOKS;
    const LAUNCHER: &Launcher = &LAUNCHER;
}

/// A client of `kilo daemon` runs its turns there, where its own mode and relay count for nothing.
fn finish(request: &Request, plan: &mut LaunchPlan) -> Result<(), String> {
    plan.set("KILO_NO_DAEMON", "1");
    opencode::finish::<Kilo>(request, plan)
}
