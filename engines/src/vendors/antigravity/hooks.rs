//! Antigravity's hooks, under a name of our own in `hooks.json`.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::install::{Call, parse_settings};
use crate::tools::Vocabulary;
use crate::vendors::command_hook::Payload;
use crate::{Heard, HookLine, Hooks, Obstacle, Outcome, Signal};

/// `PreToolUse` has no neutral reply: `{}` denies the tool.
pub(super) static HOOKS: Hooks = Hooks {
    engine: super::NAME,
    file: "hooks.json",
    template: include_str!("../../../templates/antigravity/hooks.json"),
    obstacle,
    reply: "{}",
    hear: |call| Heard::from(hear(call)),
    ..Hooks::ENTRIES
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stop {
    termination_reason: Option<String>,
    /// Text or an object, and empty if all went well.
    #[serde(default)]
    error: Value,
}

fn hear(call: &Call) -> Option<HookLine> {
    let payload = Payload::read(call, &Vocabulary::COMMON)?;
    if payload.transcript_path.as_deref().is_some_and(is_anothers) {
        return None;
    }
    let signal = match payload.event {
        // It comes before every request, and its count need not start at zero.
        "PreInvocation" => Some(Signal::TurnStarted),
        "Stop" => {
            let Stop { termination_reason, error } = serde_json::from_slice(call.payload).ok()?;
            let reason = termination_reason.unwrap_or_default().to_lowercase();
            let has_error = ![Value::Null, "".into(), serde_json::Map::new().into()].contains(&error);
            let failed = has_error || ["error", "max_steps_exceeded"].contains(&&*reason);
            Some(Signal::TurnEnded { outcome: if failed { Outcome::Failed } else { Outcome::Completed } })
        }
        _ => None,
    };
    Some(payload.line(|_| signal))
}

/// The desktop app runs the same hooks, and so do sub-agents, under ids of their own that have no lock.
fn is_anothers(transcript: &Path) -> bool {
    super::place_of(transcript).is_some_and(|(data, id)| {
        let locks = data.join(super::PRESENCE);
        !data.ends_with("antigravity-cli") || locks.exists() && !locks.join(format!("{id}.lock")).exists()
    })
}

fn obstacle(_: &Path, settings: &str) -> Option<Obstacle> {
    let settings: Value = parse_settings(settings)?;
    (settings["paddock"]["enabled"] == false)
        .then_some(Obstacle::Disabled("remove \"enabled\" from the file's \"paddock\" block"))
}
