//! The lines of a Claude transcript.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Time;
use crate::json::{Content, Text};

/// Types that the parser reads.
pub(super) const USED: &[&str] = &["user", "assistant", "system", "attachment", "ai-title", "custom-title"];
/// Types that say nothing of the conversation.
pub(super) const NOISE: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attribution-snapshot",
    "call-started",
    "content-replacement",
    "cost-state",
    "declined-call",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "summary",
    "tag",
    "tools-used",
    "worktree-state",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    pub r#type: &'a str,
    pub subtype: Option<&'a str>,
    pub uuid: Option<&'a str>,
    pub timestamp: Option<Time>,
    pub session_id: Option<&'a str>,
    /// On a fork's copy of a reply, the session that made the request.
    pub request_session_id: Option<&'a str>,
    /// The session that the process began in. A copy keeps it, but `/clear` does not change it either.
    #[serde(rename = "session_id")]
    pub began_in: Option<&'a str>,
    pub cwd: Option<Text<'a>>,
    pub git_branch: Option<Text<'a>>,
    pub message: Option<Message<'a>>,
    pub origin: Option<Origin<'a>>,
    pub attachment: Option<Attachment<'a>>,
    pub tool_use_result: Option<&'a RawValue>,
    pub compact_metadata: Option<CompactMetadata<'a>>,
    pub error: Option<&'a RawValue>,
    pub quota_limits: Option<&'a RawValue>,
    pub ai_title: Option<Text<'a>>,
    pub custom_title: Option<Text<'a>>,
    #[serde(default)]
    pub is_sidechain: bool,
    #[serde(default)]
    pub is_meta: bool,
    #[serde(default)]
    pub is_compact_summary: bool,
    #[serde(default)]
    pub is_api_error_message: bool,
    #[serde(default)]
    pub is_aborted_mid_stream: bool,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub id: Option<&'a str>,
    pub model: Option<Text<'a>>,
    #[serde(default)]
    pub content: Content<'a, Block<'a>>,
    pub stop_reason: Option<&'a str>,
    pub usage: Option<Counts>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    pub r#type: &'a str,
    pub text: Option<Text<'a>>,
    pub thinking: Option<Text<'a>>,
    #[serde(alias = "tool_use_id")]
    pub id: Option<&'a str>,
    pub name: Option<&'a str>,
    pub input: Option<&'a RawValue>,
    pub content: Option<&'a RawValue>,
    pub is_error: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct Counts {
    pub input_tokens: Option<u32>,
    pub cache_read_input_tokens: Option<u32>,
    pub cache_creation_input_tokens: Option<u32>,
    pub output_tokens: Option<u32>,
    pub cache_creation: Option<CacheCreation>,
}

#[derive(Deserialize)]
pub(super) struct CacheCreation {
    pub ephemeral_1h_input_tokens: Option<u32>,
}

#[derive(Deserialize)]
pub(super) struct Origin<'a> {
    pub kind: &'a str,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Attachment<'a> {
    pub r#type: &'a str,
    pub prompt: Option<&'a RawValue>,
    pub origin: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct CompactMetadata<'a> {
    pub trigger: Option<&'a str>,
}

/// On a refusal by a plan's limit. With a key for its login, Claude records no time of reset.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Quota<'a> {
    pub status: &'a str,
    pub resets_at: f64,
}

/// The `toolUseResult` of an edit.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct EditResult<'a> {
    pub structured_patch: Vec<Hunk<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Hunk<'a> {
    #[serde(borrow)]
    pub lines: Vec<Text<'a>>,
}
