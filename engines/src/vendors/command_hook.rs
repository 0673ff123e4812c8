//! Claude Code's hook payload, which other vendors have copied.

use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::json::{self, Text};
use crate::{HookLine, Key, Outcome, Signal, WaitingFor, tools};

#[derive(Deserialize)]
pub(super) struct Payload<'a> {
    pub hook_event_name: &'a str,
    pub session_id: Option<String>,
    pub transcript_path: Option<PathBuf>,
    /// Set when a sub-agent caused the event; `session_id` is then the parent's.
    pub agent_id: Option<&'a str>,
    source: Option<&'a str>,
    trigger: Option<&'a str>,
    pub reason: Option<&'a str>,
    pub notification_type: Option<&'a str>,
    tool_name: Option<&'a str>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    pub cursor_version: Option<IgnoredAny>,
}

impl Payload<'_> {
    /// The line for this event. `own` gives the signal of events that only one vendor has.
    pub fn line(self, own: impl FnOnce(&Self) -> Option<Signal>) -> HookLine {
        let signal = own(&self).or_else(|| self.signal());
        // A sub-agent's dialog blocks the parent's pane; nothing else that it does is the parent's state.
        let concerns_parent = |signal: &Signal| {
            self.agent_id.is_none() || matches!(signal, Signal::Asked { .. } | Signal::Answered { .. })
        };
        HookLine {
            event: self.hook_event_name.to_owned(),
            signal: signal.filter(concerns_parent),
            session: self.session_id,
            transcript: self.transcript_path,
            ..HookLine::default()
        }
    }

    fn signal(&self) -> Option<Signal> {
        let typed = self.trigger == Some("manual");
        Some(match self.hook_event_name {
            "SessionStart" if self.source != Some("compact") => Signal::Ready,
            "UserPromptSubmit" => Signal::TurnStarted,
            "PermissionRequest" => {
                let needs = if self.is_question() { WaitingFor::Question } else { WaitingFor::Approval };
                Signal::Asked { id: Some(self.call_id()), needs }
            }
            "PostToolUse" | "PostToolUseFailure" => Signal::Answered { id: self.call_id() },
            "Stop" => Signal::TurnEnded { outcome: Outcome::Completed },
            "PreCompact" if typed => Signal::Busy,
            "PostCompact" if typed => Signal::Settled { outcome: None },
            "SessionEnd" => Signal::Closed,
            _ => return None,
        })
    }

    fn is_question(&self) -> bool {
        self.tool_name.is_some_and(tools::asks_user)
    }

    /// A request for approval has no call id, so a call is known by who makes it and what it acts on.
    /// The rest of the input can differ by the time the tool returns.
    fn call_id(&self) -> String {
        #[derive(Deserialize)]
        struct Subject<'a> {
            #[serde(borrow, alias = "file_path")]
            command: Text<'a>,
        }
        let subject = json::parse::<Subject>(self.tool_input);
        let whole = self.tool_input.filter(|_| !self.is_question()).map(RawValue::get);
        let subject = subject.as_ref().map(|subject| &*subject.command).or(whole);
        let parts = [self.agent_id, self.tool_name, subject];
        parts.iter().fold(Key::default(), |key, part| key.child(part.unwrap_or_default())).to_string()
    }
}
