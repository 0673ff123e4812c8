//! The lines of a Codex rollout.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::{Content, Text, TextBlock};
use crate::{Allowance, Time, limit};

/// Types that the parser reads.
pub(super) const USED: &[&str] = &[
    "session_meta",
    "event_msg",
    "response_item",
    "token_usage_record",
    "turn_context",
    "compacted",
    "inter_agent_communication_metadata",
];
/// Types that say nothing of the conversation.
pub(super) const NOISE: &[&str] = &["world_state", "retained_context"];

#[derive(Deserialize)]
pub(super) struct Record<'a> {
    pub timestamp: Time,
    pub ordinal: Option<u64>,
    pub r#type: &'a str,
    #[serde(borrow)]
    pub payload: Payload<'a>,
}

/// The fields of every kind of payload, so that one pass reads any. Those whose shape varies are set aside.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Payload<'a> {
    pub r#type: Option<&'a str>,
    pub id: Option<&'a str>,
    pub timestamp: Option<&'a RawValue>,
    pub cwd: Option<Text<'a>>,
    pub git: Option<Git<'a>>,
    pub source: Option<&'a RawValue>,
    pub parent_thread_id: Option<&'a str>,
    pub forked_from_id: Option<&'a str>,
    pub history_base: Option<IgnoredAny>,
    pub subagent_history_start_ordinal: Option<u64>,
    pub model: Option<Text<'a>>,
    pub approvals_reviewer: Option<&'a str>,
    pub item: Option<Item<'a>>,
    pub message: Option<&'a RawValue>,
    pub text: Option<&'a RawValue>,
    pub content: Option<&'a RawValue>,
    pub trigger_turn: Option<bool>,
    pub name: Option<&'a str>,
    pub call_id: Option<&'a str>,
    #[serde(alias = "arguments")]
    pub input: Option<&'a RawValue>,
    pub action: Option<&'a RawValue>,
    pub output: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
    pub response_id: Option<&'a str>,
    pub usage: Option<Counts>,
    pub info: Option<Totals>,
    pub rate_limits: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct Git<'a> {
    #[serde(borrow)]
    pub branch: Option<Text<'a>>,
}

/// The `source` of a sub-agent, in versions that name its parent nowhere else.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Spawned<'a> {
    #[serde(borrow)]
    Subagent(Spawn<'a>),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Spawn<'a> {
    ThreadSpawn { parent_thread_id: &'a str },
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Item<'a> {
    pub r#type: &'a str,
    pub id: Option<&'a str>,
    pub content: Option<Content<'a, TextBlock<'a>>>,
    pub summary_text: Option<Vec<Text<'a>>>,
    pub command: Option<Content<'a, Text<'a>>>,
    pub status: Option<&'a str>,
    pub aggregated_output: Option<&'a RawValue>,
    pub changes: Option<BTreeMap<Text<'a>, FileChange<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct FileChange<'a> {
    pub r#type: &'a str,
    pub content: Option<Text<'a>>,
    pub unified_diff: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct TaskError<'a> {
    pub message: Text<'a>,
    pub codex_error_info: Option<&'a RawValue>,
}

/// A plan's allowances: one of some hours, and one of a week.
#[derive(Deserialize)]
pub(super) struct RateLimits {
    primary: Option<Window>,
    secondary: Option<Window>,
}

#[derive(Deserialize)]
struct Window {
    used_percent: f64,
    window_minutes: Option<u64>,
    resets_at: Option<f64>,
}

impl RateLimits {
    pub fn allowances(self) -> Vec<Allowance> {
        let allowance = |Window { used_percent, window_minutes, resets_at }| {
            Some(Allowance {
                minutes: window_minutes?,
                used_percent,
                resets_at: resets_at.and_then(limit::from_epoch),
            })
        };
        [self.primary, self.secondary].into_iter().flatten().filter_map(allowance).collect()
    }

    /// When every allowance that is used up has been reset.
    pub fn spent_until(self) -> Option<Time> {
        let spent = [self.primary, self.secondary]
            .into_iter()
            .flatten()
            .filter(|window| window.used_percent >= 100.0);
        spent.filter_map(|window| limit::from_epoch(window.resets_at?)).max()
    }
}

/// `input_tokens` includes both kinds of cached input, and `output_tokens` includes reasoning.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Counts {
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub cache_write_input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Deserialize)]
pub(super) struct Totals {
    pub total_token_usage: Option<Counts>,
    pub last_token_usage: Option<Counts>,
}
