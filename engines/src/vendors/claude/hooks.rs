//! Claude's hooks, in `settings.json`.

use crate::install::{Call, Form};
use crate::tools::Vocabulary;
use crate::vendors::command_hook::{Payload, unless_switched_off};
use crate::{Heard, Hooks};

pub(super) static HOOKS: Hooks = Hooks {
    engine: super::NAME,
    file: "settings.json",
    template: include_str!("../../../templates/claude/settings.json"),
    form: Form::Entries {
        // Before 2.1.101, one unknown event makes Claude drop the whole file.
        since: &[("PermissionRequest", "2.1.0"), ("PostToolUseFailure", "2.1.0"), ("StopFailure", "2.1.78")],
        trusted_by_index: false,
    },
    obstacle: unless_switched_off,
    hear,
    ..Hooks::ENTRIES
};

fn hear(call: &Call) -> Heard {
    let Some(payload) = Payload::read(call, &Vocabulary::COMMON) else { return Heard::default() };
    let env = call.env;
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
    let mut line = payload.line(|payload| payload.as_claudes(payload.event));
    line.pid = env.get("CLAUDE_PID").and_then(|pid| pid.to_str()?.parse().ok());
    Some(line).into()
}
