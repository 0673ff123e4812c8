//! Grok's hooks, in a file of our own. Only exit code 2 would stop anything.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::transcript::TOOLS;
use crate::install::Call;
use crate::vendors::command_hook::Payload;
use crate::{Heard, HookLine, Hooks, Outcome, Signal, WaitingFor};

/// A notification does not say which call it is about.
const DIALOG: &str = "approval";

pub(super) static HOOKS: Hooks = Hooks {
    engine: super::NAME,
    file: "hooks/paddock.json",
    template: include_str!("../../../templates/grok/paddock.json"),
    hear: |call| Heard::from(hear(call)),
    ..Hooks::ENTRIES
};

fn hear(call: &Call) -> Option<HookLine> {
    #[derive(Deserialize)]
    struct Child {
        #[serde(rename = "subagentType")]
        _kind: IgnoredAny,
    }
    let mut payload = Payload::read(call, &TOOLS)?;
    // A sub-agent's events do not name its parent, in whose name its dialogs come.
    if serde_json::from_slice::<Child>(call.payload).is_ok() {
        return Some(HookLine { session: None, ..payload.line(|_| None) });
    }
    if let Some((stand_in, own)) = call.env.path(super::HOME).zip(call.env.path(super::OWN_HOME)) {
        let within = payload.transcript_path.as_ref().and_then(|path| path.strip_prefix(&stand_in).ok());
        payload.transcript_path = within.map(|path| own.join(path));
    }
    Some(payload.line(|payload| match (payload.event, payload.notification_type) {
        // It comes once more as Grok exits.
        ("Stop", _) if payload.reason == Some("shutdown") => None,
        ("StopCancelled", _) => Some(Signal::TurnEnded { outcome: Outcome::Interrupted }),
        (_, Some("permission_prompt")) => {
            Some(Signal::Asked { id: Some(DIALOG.into()), needs: WaitingFor::Approval })
        }
        ("PostToolUse", _) => Some(Signal::Answered { id: DIALOG.into() }),
        (event, _) => payload.as_claudes(event),
    }))
}
