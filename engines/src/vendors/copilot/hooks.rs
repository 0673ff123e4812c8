//! Copilot's hooks, in a file of our own.
//!
//! `preToolUse` and `permissionRequest` are left alone: a hook that fails on either denies the tool.

use std::path::Path;

use serde::Deserialize;

use super::transcript::TOOLS;
use crate::install::Call;
use crate::json::Text;
use crate::vendors::command_hook::{Payload, unless_switched_off};
use crate::{Heard, HookLine, Hooks, Key, Obstacle, Signal, WaitingFor};

pub(super) static HOOKS: Hooks = Hooks {
    engine: super::NAME,
    file: "hooks/paddock.json",
    template: include_str!("../../../templates/copilot/paddock.json"),
    obstacle,
    hear: |call| Heard::from(hear(call)),
    ..Hooks::ENTRIES
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Details<'a> {
    /// Set in a sub-agent, whose own id is then in the session's place.
    parent_agent_id: Option<String>,
    message: Text<'a>,
    tool_args: Subject<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Subject<'a> {
    #[serde(alias = "path", alias = "url")]
    command: Text<'a>,
}

fn hear(call: &Call) -> Option<HookLine> {
    let mut payload = Payload::read(call, &TOOLS)?;
    let details: Details = serde_json::from_slice(call.payload).unwrap_or_default();
    if details.parent_agent_id.is_some() {
        (payload.session_id, payload.agent_id) = (details.parent_agent_id, Some("child"));
    }
    // No event has a call's id, but a notification ends with what the call acts on: "Run command: ls".
    let id = |subject: &str| Key::of(subject).to_string();
    Some(payload.line(|payload| match payload.event {
        "notification" => match payload.as_claudes("Notification")? {
            Signal::Asked { needs: needs @ WaitingFor::Approval, .. } => {
                let subject = details.message.split_once(": ").map(|(_, subject)| subject);
                Some(Signal::Asked { id: subject.map(id), needs })
            }
            other => Some(other),
        },
        "postToolUse" => Some(Signal::Answered { id: id(&details.tool_args.command) }),
        "sessionStart" => payload.as_claudes("SessionStart"),
        "userPromptSubmitted" => payload.as_claudes("UserPromptSubmit"),
        "agentStop" => payload.as_claudes("Stop"),
        "preCompact" => payload.as_claudes("PreCompact"),
        "sessionEnd" => payload.as_claudes("SessionEnd"),
        _ => None,
    }))
}

fn obstacle(file: &Path, _: &str) -> Option<Obstacle> {
    let settings = std::fs::read_to_string(file.parent()?.with_file_name("settings.json")).ok()?;
    let fix = Obstacle::Disabled("remove \"disableAllHooks\" from Copilot's settings.json");
    unless_switched_off(file, &settings).and(Some(fix))
}
