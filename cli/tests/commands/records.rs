//! Transcripts, written record by record.

use paddock_engines::Time;
use serde_json::{Value, json};

pub const DATABASE: &str = ".local/share/opencode/opencode.db";

/// A Claude session.
#[derive(Clone, Copy)]
pub struct Claude<'a> {
    pub id: &'a str,
    pub cwd: &'a str,
    pub at: Time,
}

impl<'a> Claude<'a> {
    /// One from 2024-03-01 12:00 UTC.
    pub fn old(id: &'a str) -> Claude<'a> {
        Claude { id, cwd: "/src/app", at: Time(1_709_294_400_000) }
    }

    pub fn now(self) -> Claude<'a> {
        Claude { at: Time::now(), ..self }
    }

    pub fn days_later(self, days: i64) -> Claude<'a> {
        Claude { at: Time(self.at.0 + days * 86_400_000), ..self }
    }

    pub fn seconds_later(self, seconds: i64) -> Claude<'a> {
        Claude { at: Time(self.at.0 + seconds * 1000), ..self }
    }

    /// A call of a tool, and its result a second later.
    pub fn call(self, id: &str, tool: &str, input: Value, is_error: bool) -> String {
        let call = json!({"id": format!("{}-{id}", self.id), "content": [{"type": "tool_use", "id": id, "name": tool, "input": input}]});
        let result =
            json!({"type": "tool_result", "tool_use_id": id, "content": "output", "is_error": is_error});
        self.record("assistant", &format!("call-{id}"), call)
            + &self.seconds_later(1).record("user", &format!("result-{id}"), json!({"content": [result]}))
    }

    pub fn file(self) -> String {
        format!(".claude/projects/app/{}.jsonl", self.id)
    }

    pub fn record(self, kind: &str, uuid: &str, message: Value) -> String {
        let record = json!({
            "type": kind, "uuid": uuid, "timestamp": self.at, "cwd": self.cwd,
            "sessionId": self.id, "session_id": self.id, "message": message,
        });
        format!("{record}\n")
    }

    pub fn prompt(self, turn: usize, text: &str) -> String {
        self.record("user", &format!("prompt-{turn}"), json!({"content": text}))
    }

    /// One block of the reply in a turn. Each reply takes 100 tokens of input.
    pub fn block(self, turn: usize, block: Value, output: u32) -> String {
        let message = json!({
            "id": format!("{}-{turn}", self.id), "model": "small", "content": [block],
            "stop_reason": "end_turn", "usage": {"input_tokens": 100, "output_tokens": output},
        });
        self.record(
            "assistant",
            &format!("reply-{turn}-{}", paddock_engines::Key::of(block.to_string())),
            message,
        )
    }

    /// A prompt `Question N` with the answer `Answer N`, which takes 10 tokens of output.
    pub fn turn(self, turn: usize) -> String {
        self.prompt(turn, &format!("Question {turn}"))
            + &self.block(turn, text(&format!("Answer {turn}")), 10)
    }

    pub fn turns(self, turns: std::ops::Range<usize>) -> String {
        turns.map(|turn| self.turn(turn)).collect()
    }

    /// A tool's result of this many bytes, none of which Paddock keeps.
    pub fn bulk(self, call: usize, bytes: usize) -> String {
        let result = json!({"type": "tool_result", "tool_use_id": format!("call-{call}"), "content": "@"});
        self.record("user", &format!("result-{call}"), json!({"content": [result]}))
            .replace('@', &"x".repeat(bytes))
    }
}

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// A record of a Codex rollout.
pub fn codex(second: usize, kind: &str, payload: Value) -> String {
    let at = Time(1_709_294_400_000 + 1000 * second as i64);
    format!("{}\n", json!({"timestamp": at, "type": kind, "payload": payload}))
}

/// A Codex turn that takes 50 tokens of input, after `turn` others that did.
pub fn codex_turn(second: usize, turn: usize) -> String {
    let info = json!({"total_token_usage": {"input_tokens": 50 * (turn + 1)}, "last_token_usage": {"input_tokens": 50}});
    let events = [
        json!({"type": "task_started"}),
        json!({"type": "user_message", "message": format!("Question {turn}")}),
        json!({"type": "token_count", "info": info}),
        json!({"type": "task_complete"}),
    ];
    events.map(|event| codex(second, "event_msg", event)).concat()
}
