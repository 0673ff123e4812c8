//! What providers answer once a usage limit is reached.

use std::time::Duration;

use anyhow::Result;
use axum::http::StatusCode;
use axum::response::{AppendHeaders, IntoResponse, Response};
use jiff::Timestamp;
use serde_json::json;

use super::dialect::Dialect;
use super::json_response;

pub fn reached(dialect: Dialect, resets_in: Duration) -> Result<Response> {
    let resets = Timestamp::now().checked_add(resets_in)?;
    let (epoch, seconds) = (resets.as_second(), resets_in.as_secs());
    let regained = resets.strftime("You will regain access on %Y-%m-%d at %H:%M UTC.");
    let (status, headers, body) = match dialect {
        // A Claude plan's headers, and an API account's message: with a key, Claude Code records only that.
        Dialect::Messages => (
            StatusCode::TOO_MANY_REQUESTS,
            vec![
                ("anthropic-ratelimit-unified-status", "rejected".to_owned()),
                ("anthropic-ratelimit-unified-representative-claim", "five_hour".to_owned()),
                ("anthropic-ratelimit-unified-reset", epoch.to_string()),
                ("anthropic-ratelimit-unified-5h-reset", epoch.to_string()),
                ("anthropic-ratelimit-unified-overage-status", "rejected".to_owned()),
                ("retry-after", seconds.to_string()),
                ("x-should-retry", "false".to_owned()),
            ],
            json!({"type": "error", "error": {
                "type": "rate_limit_error",
                "message": format!(
                    "You have reached your API usage limits: your organization has crossed its monthly API \
                     usage threshold, set based on your organization's API tier. {regained}"
                ),
            }}),
        ),
        // A ChatGPT plan.
        Dialect::Responses => (
            StatusCode::TOO_MANY_REQUESTS,
            vec![
                ("x-codex-primary-used-percent", "100".to_owned()),
                ("x-codex-primary-window-minutes", "300".to_owned()),
                ("x-codex-primary-reset-at", epoch.to_string()),
            ],
            json!({"error": {
                "type": "usage_limit_reached", "message": "The usage limit has been reached",
                "plan_type": "plus", "resets_at": epoch, "resets_in_seconds": seconds,
            }}),
        ),
        // Anthropic's limit on an API account, since OpenCode retries every 429. The header is the lab's own,
        // so that a test need not wait for the end of the minute.
        Dialect::Chat => (
            StatusCode::BAD_REQUEST,
            vec![("retry-after", seconds.to_string())],
            json!({"error": {"type": "invalid_request_error", "message": format!(
                "You have reached your specified API usage limits. {regained}"
            )}}),
        ),
        Dialect::Gemini => (
            StatusCode::TOO_MANY_REQUESTS,
            Vec::new(),
            json!({"error": {
                "code": 429, "status": "RESOURCE_EXHAUSTED",
                "message": format!(
                    "You have exhausted your capacity on this model. Your quota will reset after {seconds}s."
                ),
                "details": [
                    {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "QUOTA_EXHAUSTED"},
                    {
                        "@type": "type.googleapis.com/google.rpc.RetryInfo",
                        "retryDelay": format!("{seconds}s"),
                    },
                ],
            }}),
        ),
    };
    Ok((AppendHeaders(headers), json_response(status, &body)).into_response())
}
