//! Codex's rollouts.

use anyhow::Result;
use serde::Serialize;

use super::{Corpus, Tokens, to_json};

const MODEL: &str = "gpt-5.2";
const CONTEXT_WINDOW: u32 = 258_400;
const NONE: [(); 0] = [];

/// Writes one session.
pub fn write(corpus: &mut Corpus, cwd: &str, turns: u64) -> Result<()> {
    let session = corpus.chance.uuid();
    let stem = corpus.clock.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S").to_string();
    let mut rollout = Rollout {
        corpus,
        cwd,
        session: &session,
        spent: Tokens::default(),
        ordinal: 0,
        lines: String::new(),
    };
    rollout.header();
    for _ in 0..turns {
        rollout.turn();
    }
    let lines = rollout.lines;
    corpus.truth.sessions += 1;
    corpus.save_transcript(&format!(".codex/sessions/{stem}-{session}.jsonl"), &lines)
}

struct Rollout<'a, 'c> {
    corpus: &'a mut Corpus<'c>,
    cwd: &'a str,
    session: &'a str,
    spent: Tokens,
    ordinal: u64,
    lines: String,
}

impl Rollout<'_, '_> {
    fn header(&mut self) {
        let header = object! {
            session_id: self.session, id: self.session, timestamp: self.corpus.tick(), cwd: self.cwd,
            originator: "codex-tui", cli_version: "0.177.4", source: "cli", model_provider: "openai",
            base_instructions: object! { text: self.corpus.chance.vocabulary.instructions() },
            git: object! { branch: "main" },
        };
        self.record("session_meta", header);
    }

    fn turn(&mut self) {
        let (turn, prompt) = (&self.corpus.chance.uuid(), &self.corpus.prompt(self.session));
        let (message_id, item_id) = (self.corpus.chance.uuid(), self.corpus.chance.uuid());
        self.event(object! { r#type: "task_started", turn_id: turn, model_context_window: CONTEXT_WINDOW });
        let context = object! { turn_id: turn, cwd: self.cwd, approval_policy: "on-request", model: MODEL };
        self.record("turn_context", context);
        self.message(&message_id, "user", "input_text", prompt);
        let content = [object! { r#type: "text", text: prompt, text_elements: NONE }];
        self.item(turn, object! { r#type: "UserMessage", id: item_id, content: content });

        let answer = self.corpus.chance.prose(700);
        for command in self.corpus.chance.requests() {
            self.request(turn, command.as_deref(), answer);
        }
        self.event(object! { r#type: "task_complete", turn_id: turn, last_agent_message: answer });
    }

    /// The reply calls `command` or, with none, gives the turn's `answer`.
    fn request(&mut self, turn: &str, command: Option<&str>, answer: &str) {
        let (key, tokens) = (&self.corpus.chance.hex(24), self.corpus.bill(0));
        self.spent += tokens;
        if self.corpus.chance.odds(0.5) {
            self.reasoning(turn, &format!("rs_{key}"));
        }
        let call = &format!("call_{key}");
        if let Some(command) = command {
            self.response_item(object! {
                r#type: "function_call", id: format!("fc_{key}"), name: "exec_command",
                arguments: to_json(object! { cmd: command }), call_id: call,
            });
        } else {
            let content = [object! { r#type: "Text", text: answer }];
            self.item(turn, object! { r#type: "AgentMessage", id: format!("msg_{key}"), content: content });
            self.message(key, "assistant", "output_text", answer);
        }
        let (last, total) = (usage(tokens), usage(self.spent));
        let bill = object! {
            thread_id: self.session, turn_id: turn, response_id: format!("resp_{key}"), model: MODEL,
            usage: &last, thread_token_usage: &total,
        };
        self.record("token_usage_record", bill);
        if let Some(command) = command {
            self.command_result(turn, call, command);
        }
        let info = object! {
            total_token_usage: total, last_token_usage: last, model_context_window: CONTEXT_WINDOW,
        };
        self.event(object! { r#type: "token_count", info: info });
    }

    fn reasoning(&mut self, turn: &str, id: &str) {
        let (thought, sealed) = (self.corpus.chance.prose(150), self.corpus.chance.base64(1200));
        self.item(turn, object! { r#type: "Reasoning", id: id, summary_text: [thought], raw_content: NONE });
        self.response_item(object! {
            r#type: "reasoning", id: id, summary: [object! { r#type: "summary_text", text: thought }],
            content: (), encrypted_content: sealed,
        });
    }

    fn command_result(&mut self, turn: &str, call: &str, command: &str) {
        let output = self.corpus.chance.code(1800);
        let execution = object! {
            r#type: "CommandExecution", id: call, command: ["/bin/bash", "-lc", command],
            cwd: format!("file://{}", self.cwd), status: "completed", aggregated_output: output, exit_code: 0,
        };
        self.item(turn, execution);
        let output = format!("Wall time: 0.1000 seconds\nProcess exited with code 0\nOutput:\n{output}");
        self.response_item(object! { r#type: "function_call_output", call_id: call, output: output });
    }

    fn message(&mut self, key: &str, role: &str, text_type: &str, text: &str) {
        let content = [object! { r#type: text_type, text: text }];
        self.response_item(
            object! { r#type: "message", id: format!("msg_{key}"), role: role, content: content },
        );
    }

    fn item(&mut self, turn: &str, item: impl Serialize) {
        self.event(object! { r#type: "item_completed", thread_id: self.session, turn_id: turn, item: item });
    }

    fn event(&mut self, payload: impl Serialize) {
        self.record("event_msg", payload);
    }

    fn response_item(&mut self, payload: impl Serialize) {
        self.record("response_item", payload);
    }

    fn record(&mut self, kind: &str, payload: impl Serialize) {
        let timestamp = self.corpus.tick();
        self.lines +=
            &to_json(object! { timestamp: timestamp, ordinal: self.ordinal, r#type: kind, payload: payload });
        self.lines.push('\n');
        self.ordinal += 1;
    }
}

/// Codex counts cached tokens in the input too.
fn usage(tokens: Tokens) -> impl Serialize {
    let input = tokens.input + tokens.cache_read;
    object! {
        input_tokens: input, cached_input_tokens: tokens.cache_read, output_tokens: tokens.output,
        reasoning_output_tokens: tokens.output / 3, total_tokens: input + tokens.output,
    }
}
