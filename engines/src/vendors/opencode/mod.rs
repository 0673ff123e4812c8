//! OpenCode.

mod launch;
mod records;
mod screen;
mod transcript;

use std::path::Path;

use crate::identity::Identity;
use crate::read::sqlite;
use crate::{Engine, Env, Feature, Home, Hooks, Launcher, Program, Reader, Root, Signs, Transcripts};

const NAME: &str = "opencode";
const DATABASE: &str = "opencode.db";

static PROGRAM: Program = Program {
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

static HOOKS: Hooks = Hooks::plugin(
    NAME,
    "plugins/paddock.js",
    include_str!("../../../templates/opencode/paddock.js"),
    Some(
        "With any plugin, OpenCode's next start first downloads its plugin package. \
         Without a network that means a minute or two of blank screen.",
    ),
);

pub(super) struct OpenCode;

impl Engine for OpenCode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn tested_with(&self) -> Option<&'static str> {
        Some("1.19.5")
    }

    fn features(&self) -> &'static [Feature] {
        &[
            Feature::Hooks,
            Feature::Approvals,
            Feature::Questions,
            Feature::Subagents,
            Feature::Compaction,
            Feature::Usage,
        ]
    }

    /// A home's `data` is the database itself.
    fn home(&self, env: &Env) -> Home {
        let folder =
            |variable, usual| env.path(variable).unwrap_or_else(|| env.user_home().join(usual)).join(NAME);
        let database = env.get("OPENCODE_DB").unwrap_or(DATABASE.as_ref());
        Home {
            config: folder("XDG_CONFIG_HOME", ".config"),
            data: folder("XDG_DATA_HOME", ".local/share").join(database),
        }
    }

    fn home_at(&self, folder: &Path, env: &Env) -> Home {
        let is_database = folder.extension().is_some_and(|extension| extension == "db");
        Home { data: if is_database { folder.to_owned() } else { folder.join(DATABASE) }, ..self.home(env) }
    }

    fn transcripts(&self) -> &'static dyn Transcripts {
        &OpenCode
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(&HOOKS)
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

    fn shows_title(&self, pane_title: &str, session_title: &str) -> bool {
        pane_title.strip_prefix("OC | ").is_some_and(|shown| match shown.strip_suffix('…') {
            Some(start) => session_title.starts_with(start),
            None => shown == session_title,
        })
    }
}

impl Transcripts for OpenCode {
    fn version(&self) -> u32 {
        2
    }

    fn roots(&self, home: &Home) -> Vec<Root> {
        home.data
            .parent()
            .map(|folder| Root { path: folder.to_owned(), recursive: false })
            .into_iter()
            .collect()
    }

    fn open(&self, home: &Home, path: &Path) -> Option<Box<dyn Reader>> {
        sqlite::reader::<transcript::Parser>(&home.data, path)
    }
}
