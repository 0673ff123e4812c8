//! Claude's hooks, in `settings.json`.

use std::path::Path;

use serde::Deserialize;

use crate::install::{Form, parse_settings};
use crate::vendors::command_hook::Payload;
use crate::{Env, Heard, Hooks, Obstacle, Outcome, Signal, WaitingFor};

pub(super) static HOOKS: Hooks = Hooks {
    engine: super::NAME,
    file: "settings.json",
    template: include_str!("../../../templates/claude/settings.json"),
    form: Form::Entries {
        // Before 2.1.101, one unknown event makes Claude drop the whole file.
        since: &[("PermissionRequest", "2.1.0"), ("PostToolUseFailure", "2.1.0"), ("StopFailure", "2.1.78")],
        trusted_by_index: false,
    },
    notice: None,
    obstacle,
    hear,
};

fn obstacle(_: &Path, settings: &str) -> Option<Obstacle> {
    #[derive(Deserialize)]
    struct Settings {
        #[serde(rename = "disableAllHooks")]
        disabled: bool,
    }
    let settings: Settings = parse_settings(settings)?;
    settings.disabled.then_some(Obstacle::Disabled("remove \"disableAllHooks\" from the file"))
}

fn hear(payload: &[u8], env: &Env) -> Heard {
    let Ok(payload) = serde_json::from_slice::<Payload>(payload) else { return Heard::default() };
    // Other vendors also run the hooks in Claude's settings, and Cursor rejects an empty reply.
    if payload.cursor_version.is_some() {
        return Heard { line: None, reply: "{}" };
    }
    let is_set = |name| env.get(name).is_some();
    // A Claude that one of them started inherits their variables, but sets its own as well.
    let from_claude = payload
        .session_id
        .as_deref()
        .is_some_and(|id| env.get("CLAUDE_CODE_SESSION_ID") == Some(id.as_ref()));
    let foreign = is_set("GROK_HOOK_EVENT") || is_set("COPILOT_CLI") || payload.transcript_path.is_none();
    if foreign && !from_claude {
        return Heard::default();
    }
    let mut line = payload.line(|payload| match (payload.hook_event_name, payload.notification_type) {
        ("StopFailure", _) => Some(Signal::TurnEnded { outcome: Outcome::Failed }),
        ("SessionEnd", _) if payload.reason == Some("prompt_input_exit") => Some(Signal::Quit),
        ("Notification", Some("permission_prompt")) => {
            Some(Signal::Asked { id: None, needs: WaitingFor::Approval })
        }
        ("Notification", Some("elicitation_dialog" | "agent_needs_input")) => {
            Some(Signal::Asked { id: None, needs: WaitingFor::Question })
        }
        _ => None,
    });
    line.pid = env.get("CLAUDE_PID").and_then(|pid| pid.to_str()?.parse().ok());
    Heard { line: Some(line), reply: "" }
}
