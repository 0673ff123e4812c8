//! Qwen's hooks, which have Claude's format and some meanings of their own.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::install::Call;
use crate::vendors::command_hook::{Payload, unless_switched_off};
use crate::vendors::genai::TOOLS;
use crate::{Heard, Hooks, Signal};

pub(super) static HOOKS: Hooks = Hooks {
    engine: super::NAME,
    file: "settings.json",
    template: include_str!("../../../templates/qwen/settings.json"),
    obstacle: unless_switched_off,
    hear,
    ..Hooks::ENTRIES
};

#[derive(Deserialize)]
struct Submission {
    #[expect(dead_code, reason = "only its presence matters")]
    submitted_prompt: IgnoredAny,
}

fn hear(call: &Call) -> Heard {
    let meaning = |payload: &Payload| match (payload.event, payload.notification_type) {
        // It also follows every batch of tools, and can come after the Esc that ended the turn.
        ("UserPromptSubmit", _) if serde_json::from_slice::<Submission>(call.payload).is_err() => None,
        // Unlike Claude's, this comes at once, and is the only word of an early Esc.
        ("Notification", Some("idle_prompt")) => Some(Signal::Settled { outcome: None }),
        // It repeats `PermissionRequest`, and calls a question an approval.
        ("Notification", _) => None,
        // A lost terminal gives the same reason as `/quit`.
        ("SessionEnd", _) => Some(Signal::Closed),
        (event, _) => payload.as_claudes(event),
    };
    Payload::read(call, &TOOLS).map(|payload| payload.line(meaning)).into()
}
