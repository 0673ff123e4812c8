//! Cursor's hooks, in `hooks.json`. They are its only record of tokens.

use serde::Deserialize;

use crate::install::Call;
use crate::tools::Vocabulary;
use crate::vendors::command_hook::Payload;
use crate::{Heard, HookLine, HookUsage, Hooks, Outcome, Signal, Usage};

pub(super) static HOOKS: Hooks = Hooks {
    engine: super::NAME,
    file: "hooks.json",
    template: include_str!("../../../templates/cursor/hooks.json"),
    notice: Some("Cursor's editor runs these hooks too."),
    // Cursor has taken an empty reply for a refusal.
    reply: "{}",
    hear: |call| Heard::from(hear(call)),
    ..Hooks::ENTRIES
};

#[derive(Deserialize)]
struct Stop {
    status: Option<String>,
    generation_id: Option<String>,
    model: Option<String>,
    input_tokens: Option<u32>,
    cache_read_tokens: Option<u32>,
    cache_write_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

fn hear(call: &Call) -> Option<HookLine> {
    let payload = Payload::read(call, &Vocabulary::COMMON)?;
    let stop = (payload.event == "stop").then(|| serde_json::from_slice::<Stop>(call.payload).ok()).flatten();
    let outcome = match stop.as_ref().and_then(|stop| stop.status.as_deref()) {
        Some("aborted") => Outcome::Interrupted,
        Some("error") => Outcome::Failed,
        _ => Outcome::Completed,
    };
    let line = payload.line(|payload| match payload.event {
        "sessionStart" => Some(Signal::Ready),
        "beforeSubmitPrompt" => Some(Signal::TurnStarted),
        "stop" => Some(Signal::TurnEnded { outcome }),
        "sessionEnd" => Some(Signal::Closed),
        _ => None,
    });
    Some(HookLine { usage: stop.and_then(usage), ..line })
}

/// An interrupt can bring a second `stop`, whose lack of counts must not replace those of the first.
fn usage(stop: Stop) -> Option<HookUsage> {
    let [input, read, write, output] =
        [stop.input_tokens, stop.cache_read_tokens, stop.cache_write_tokens, stop.output_tokens]
            .map(Option::unwrap_or_default);
    let used = Usage { model: stop.model, ..Usage::with_cache_in_input(input, read, write, output) };
    (input > 0 || output > 0).then_some(HookUsage { id: stop.generation_id?, used })
}
