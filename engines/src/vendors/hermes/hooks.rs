//! Hermes's hooks, in its `config.yaml`. It asks the user about each, so they are few.

use std::path::Path;

use serde::Deserialize;

use crate::install::Call;
use crate::tools::Vocabulary;
use crate::vendors::command_hook::Payload;
use crate::{Heard, HookLine, Hooks, Obstacle, Outcome, Signal, WaitingFor};

pub(super) static HOOKS: Hooks = Hooks {
    engine: super::NAME,
    file: "config.yaml",
    template: include_str!("../../../templates/hermes/config.yaml"),
    notice: Some("At its next start, Hermes asks about each of the five hooks. Answer y."),
    obstacle,
    hear: |call| Heard::from(hear(call)),
    ..Hooks::ENTRIES
};

fn hear(call: &Call) -> Option<HookLine> {
    #[derive(Deserialize)]
    struct Details {
        extra: Extra,
    }
    #[derive(Deserialize)]
    struct Extra {
        task_id: Option<String>,
        session_key: Option<String>,
        tool_call_id: Option<String>,
        surface: Option<String>,
        interrupted: Option<bool>,
        completed: Option<bool>,
    }
    let mut payload = Payload::read(call, &Vocabulary::COMMON)?;
    let Details { extra } = serde_json::from_slice(call.payload).ok()?;
    payload.session_id = payload.session_id.or(extra.session_key);
    // A profile is chosen by an argument, and shows only here.
    payload.transcript_path = call.env.path(super::HOME).map(|home| home.join(super::DATABASE));
    // Sub-agents, and the reviews that it runs by itself after a turn, have task ids of their own.
    if extra.task_id.is_some() && extra.task_id != payload.session_id {
        return Some(HookLine { session: None, ..payload.line(|_| None) });
    }
    let id = extra.tool_call_id.unwrap_or_default();
    // On any other surface, a model is the judge.
    let is_dialog = extra.surface.as_deref() == Some("cli");
    Some(payload.line(|payload| match payload.event {
        "on_session_reset" => Some(Signal::Ready),
        "pre_llm_call" => Some(Signal::TurnStarted),
        "pre_approval_request" if is_dialog => {
            Some(Signal::Asked { id: Some(id), needs: WaitingFor::Approval })
        }
        "post_approval_response" if is_dialog => Some(Signal::Answered { id }),
        // Despite its name, it ends only a turn.
        "on_session_end" => Some(Signal::TurnEnded {
            outcome: match (extra.interrupted, extra.completed) {
                (Some(true), _) => Outcome::Interrupted,
                (_, Some(false)) => Outcome::Failed,
                _ => Outcome::Completed,
            },
        }),
        _ => None,
    }))
}

fn obstacle(file: &Path, text: &str) -> Option<Obstacle> {
    #[derive(Default, Deserialize)]
    struct Allowed {
        approvals: Vec<Approval>,
    }
    #[derive(Deserialize, PartialEq)]
    struct Approval {
        event: String,
        command: String,
    }
    let list = std::fs::read(file.with_file_name("shell-hooks-allowlist.json")).unwrap_or_default();
    let Allowed { approvals } = serde_json::from_slice(&list).unwrap_or_default();
    let mut ours =
        HOOKS.handlers(text).into_iter().map(|ours| Approval { event: ours.event, command: ours.command });
    let is_trusted = ours.all(|ours| approvals.contains(&ours))
        || crate::install::yaml_setting(text, &["hooks_auto_accept"]).as_deref() == Some("true");
    (!is_trusted).then_some(Obstacle::Untrusted("start Hermes, and answer y about each hook"))
}
