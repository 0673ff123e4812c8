//! Claude Code's hook payload, which other vendors have copied, some with other spellings.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::install::{Call, parse_settings};
use crate::json::{self, Text};
use crate::tools::Vocabulary;
use crate::{HookLine, Key, Obstacle, Outcome, Signal, WaitingFor};

/// A vendor reads any further fields into a struct of its own.
#[derive(Deserialize)]
pub(super) struct Payload<'a> {
    /// The vendor's name for the event.
    #[serde(default, rename = "hook_event_name")]
    pub event: &'a str,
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
    /// The tool is one that puts a question to the user.
    #[serde(skip)]
    pub is_question: bool,

    // Grok sends both spellings at once, which an alias would refuse.
    #[serde(rename = "sessionId", alias = "conversationId", alias = "conversation_id")]
    other_session_id: Option<String>,
    #[serde(rename = "transcriptPath")]
    other_transcript_path: Option<PathBuf>,
    #[serde(rename = "notificationType")]
    other_notification_type: Option<&'a str>,
    #[serde(rename = "toolName")]
    other_tool_name: Option<&'a str>,
    #[serde(borrow, rename = "toolInput", alias = "toolArgs")]
    other_tool_input: Option<&'a RawValue>,
}

impl<'a> Payload<'a> {
    /// `None` if it is broken, or nothing names its event.
    pub fn read(call: &Call<'a>, tools: &Vocabulary) -> Option<Payload<'a>> {
        let mut read: Payload = serde_json::from_slice(call.payload).ok()?;
        read.event = call.event.unwrap_or(read.event);
        read.session_id = read.session_id.take().or(read.other_session_id.take()).filter(|id| !id.is_empty());
        read.transcript_path = read.transcript_path.take().or(read.other_transcript_path.take());
        read.notification_type = read.notification_type.or(read.other_notification_type);
        read.tool_name = read.tool_name.or(read.other_tool_name);
        read.tool_input = read.tool_input.or(read.other_tool_input);
        read.is_question = read.tool_name.is_some_and(|tool| tools.asks_user(tool));
        (!read.event.is_empty()).then_some(read)
    }

    /// The line for this event, with the signal that `meaning` finds in it.
    pub fn line(self, meaning: impl FnOnce(&Self) -> Option<Signal>) -> HookLine {
        // A sub-agent's dialog blocks the parent's pane; nothing else that it does is the parent's state.
        let concerns_parent = |signal: &Signal| {
            self.agent_id.is_none() || matches!(signal, Signal::Asked { .. } | Signal::Answered { .. })
        };
        HookLine {
            event: self.event.to_owned(),
            signal: meaning(&self).filter(concerns_parent),
            session: self.session_id,
            transcript: self.transcript_path,
            ..HookLine::default()
        }
    }

    /// What it would mean if it were Claude's event of this name.
    pub fn as_claudes(&self, event: &str) -> Option<Signal> {
        let typed = self.trigger.or(self.source) == Some("manual");
        Some(match event {
            "SessionStart" if self.source != Some("compact") => Signal::Ready,
            "UserPromptSubmit" => Signal::TurnStarted,
            "PermissionRequest" => {
                let needs = if self.is_question { WaitingFor::Question } else { WaitingFor::Approval };
                Signal::Asked { id: Some(self.call_id()), needs }
            }
            "PostToolUse" | "PostToolUseFailure" => Signal::Answered { id: self.call_id() },
            "Notification" => {
                let needs = match self.notification_type? {
                    "permission_prompt" => WaitingFor::Approval,
                    "elicitation_dialog" | "agent_needs_input" => WaitingFor::Question,
                    _ => return None,
                };
                Signal::Asked { id: None, needs }
            }
            "Stop" => Signal::TurnEnded { outcome: Outcome::Completed },
            "StopFailure" => Signal::TurnEnded { outcome: Outcome::Failed },
            "PreCompact" if typed => Signal::Busy,
            "PostCompact" if typed => Signal::Settled { outcome: None },
            "SessionEnd" if self.reason == Some("prompt_input_exit") => Signal::Quit,
            "SessionEnd" => Signal::Closed,
            _ => return None,
        })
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
        let whole = self.tool_input.filter(|_| !self.is_question).map(RawValue::get);
        let subject = subject.as_ref().map(|subject| &*subject.command).or(whole);
        let parts = [self.agent_id, self.tool_name, subject];
        parts.iter().fold(Key::default(), |key, part| key.child(part.unwrap_or_default())).to_string()
    }
}

/// Claude's switch for all hooks, in the file that holds them.
pub(super) fn unless_switched_off(_: &Path, settings: &str) -> Option<Obstacle> {
    #[derive(Deserialize)]
    struct Settings {
        #[serde(rename = "disableAllHooks")]
        disabled: bool,
    }
    let settings: Settings = parse_settings(settings)?;
    settings.disabled.then_some(Obstacle::Disabled("remove \"disableAllHooks\" from the file"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Env;

    fn line(event: Option<&str>, payload: &str, claudes: &str) -> Option<HookLine> {
        let tools = Vocabulary { questions: &["clarify"], ..Vocabulary::COMMON };
        let call = Call { event, payload: payload.as_bytes(), env: &Env::default() };
        Some(Payload::read(&call, &tools)?.line(|payload| payload.as_claudes(claudes)))
    }

    #[test]
    fn either_spelling_or_both_give_the_same_line() {
        let snake = r#""session_id":"s","transcript_path":"/t","tool_name":"clarify""#;
        let camel = r#""sessionId":"s","transcriptPath":"/t","toolName":"clarify""#;
        let [first, others @ ..] = [snake, camel, &format!("{snake},{camel}")]
            .map(|fields| line(Some("ask"), &format!("{{{fields}}}"), "PermissionRequest").unwrap());
        assert!(matches!(first.signal, Some(Signal::Asked { needs: WaitingFor::Question, .. })));
        assert_eq!(others, [first.clone(), first]);
    }

    #[test]
    fn the_commands_name_for_the_event_beats_the_payloads_and_one_is_needed() {
        let named = r#"{"hook_event_name":"Stop"}"#;
        assert_eq!(line(Some("agentStop"), named, "Stop").unwrap().event, "agentStop");
        assert_eq!(line(None, named, "Stop").unwrap().event, "Stop");
        assert_eq!(line(None, r#"{"conversation_id":"s"}"#, "Stop"), None);
    }
}
