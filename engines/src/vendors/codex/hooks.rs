//! Codex's hooks, in `hooks.json`, and the trust that it records for them in `config.toml`.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::install::{Call, Form, Handler};
use crate::tools::Vocabulary;
use crate::vendors::command_hook::Payload;
use crate::{Heard, Hooks, Obstacle, Outcome, Signal};

pub(super) static HOOKS: Hooks = Hooks {
    engine: super::NAME,
    file: "hooks.json",
    template: include_str!("../../../templates/codex/hooks.json"),
    form: Form::Entries { since: &[], trusted_by_index: true },
    notice: Some(
        "Codex runs a hook only once you trust it. At its next start, choose \"Trust all and continue\".",
    ),
    obstacle,
    hear,
    ..Hooks::ENTRIES
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    hooks: HookTable,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HookTable {
    state: HashMap<String, Trust>,
}

#[derive(Deserialize)]
struct Trust {
    trusted_hash: Option<String>,
    enabled: Option<bool>,
}

fn obstacle(file: &Path, hooks: &str) -> Option<Obstacle> {
    let config = std::fs::read_to_string(file.with_file_name("config.toml")).unwrap_or_default();
    let config: Config = toml::from_str(&config).unwrap_or_default();
    // Codex resolves links in a `CODEX_HOME`, but not in the default one.
    let resolved = file.parent().and_then(|home| home.canonicalize().ok()).map(|home| home.join(HOOKS.file));
    HOOKS.handlers(hooks).iter().find_map(|handler| {
        let event = snake_case(&handler.event);
        let name = |file: &Path| {
            format!("{}:{event}:{}:{}", file.display(), handler.entry, handler.index.unwrap_or(0))
        };
        let trust = [Some(file), resolved.as_deref()]
            .into_iter()
            .find_map(|file| config.hooks.state.get(&name(file?)));
        match trust {
            Some(Trust { enabled: Some(false), .. }) => {
                Some(Obstacle::Disabled("turn them on under /hooks in Codex"))
            }
            Some(trust) if trust.trusted_hash == Some(hash(&event, handler)) => None,
            _ => Some(Obstacle::Untrusted("start codex and choose \"Trust all and continue\"")),
        }
    })
}

/// Codex hashes compact JSON with sorted keys.
fn hash(event: &str, handler: &Handler) -> String {
    let mut identity = json!({
        "event_name": event,
        "hooks": [{"async": false, "command": handler.command, "timeout": handler.timeout, "type": "command"}],
    });
    identity.sort_all_objects();
    let digest = Sha256::digest(identity.to_string());
    format!("sha256:{}", digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

fn snake_case(event: &str) -> String {
    let marked =
        event.chars().flat_map(|letter| letter.is_uppercase().then_some('_').into_iter().chain([letter]));
    marked.skip(1).collect::<String>().to_lowercase()
}

fn hear(call: &Call) -> Heard {
    let own = |payload: &Payload| match payload.event {
        "Interrupt" => Some(Signal::Settled { outcome: Some(Outcome::Interrupted) }),
        // It does not run when a signal ends Codex.
        "SessionEnd" => Some(Signal::Quit),
        event => payload.as_claudes(event),
    };
    Payload::read(call, &Vocabulary::COMMON).map(|payload| payload.line(own)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_the_one_that_codex_recorded() {
        let handler = Handler {
            event: "PreToolUse".into(),
            entry: 0,
            index: Some(0),
            command: "/tmp/hook".into(),
            timeout: Some(3),
        };
        assert_eq!(
            hash(&snake_case(&handler.event), &handler),
            "sha256:378162683183427e048a70b39e9e669cafd077435edbfb66caab3e7613853bbf"
        );
    }
}
