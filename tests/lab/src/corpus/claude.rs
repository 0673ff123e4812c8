//! Claude Code's transcripts.

use anyhow::Result;
use serde::Serialize;

use super::{Corpus, Tokens, to_json};

/// Writes one session; some get a sub-agent, and a few a fork.
pub fn write(corpus: &mut Corpus, cwd: &str, turns: u64) -> Result<()> {
    let folder = format!(".claude/projects/{}", cwd.replace('/', "-"));
    let session = corpus.chance.uuid();
    let needles_before = corpus.truth.needles.len();
    let lines = Transcript::of(corpus, cwd, &session, None, turns);
    corpus.truth.sessions += 1;
    corpus.save_transcript(&format!("{folder}/{session}.jsonl"), &lines)?;

    if corpus.chance.odds(0.2) {
        let agent = corpus.chance.hex(17);
        let lines = Transcript::of(corpus, cwd, &session, Some(&agent), 1);
        corpus.save_transcript(&format!("{folder}/{session}/subagents/agent-{agent}.jsonl"), &lines)?;
    }
    // A fork would put a needle in a second session.
    if corpus.chance.odds(0.05) && corpus.truth.needles.len() == needles_before {
        let fork = corpus.chance.uuid();
        let copied =
            lines.replace(&format!(r#""sessionId":"{session}""#), &format!(r#""sessionId":"{fork}""#));
        let own = Transcript::of(corpus, cwd, &fork, None, 1);
        corpus.truth.sessions += 1;
        corpus.truth.copied_turns += turns;
        corpus.save_transcript(&format!("{folder}/{fork}.jsonl"), &(copied + &own))?;
    }
    Ok(())
}

struct Transcript<'a, 'c> {
    corpus: &'a mut Corpus<'c>,
    cwd: &'a str,
    session: &'a str,
    sub_agent: Option<&'a str>,
    model: &'static str,
    last_uuid: Option<String>,
    lines: String,
}

/// One reply of the model. Claude repeats all of this on each of its blocks.
struct Reply {
    key: String,
    tokens: Tokens,
    stop_reason: &'static str,
}

impl<'a, 'c> Transcript<'a, 'c> {
    fn of(
        corpus: &'a mut Corpus<'c>,
        cwd: &'a str,
        session: &'a str,
        sub_agent: Option<&'a str>,
        turns: u64,
    ) -> String {
        let model =
            if corpus.chance.odds(0.5) { "claude-opus-4-5-20251101" } else { "claude-sonnet-4-5-20250929" };
        let mut transcript =
            Self { corpus, cwd, session, sub_agent, model, last_uuid: None, lines: String::new() };
        for turn in 0..turns {
            transcript.prompt();
            if turn == 0 {
                let skills =
                    object! { r#type: "skill_listing", content: transcript.corpus.chance.prose(6000) };
                transcript.record(object! { attachment: skills, r#type: "attachment" }, ());
            }
            for command in transcript.corpus.chance.requests() {
                transcript.reply(command.as_deref());
            }
        }
        transcript.lines
    }

    fn prompt(&mut self) {
        let is_typed = self.sub_agent.is_none();
        let content = if is_typed {
            self.corpus.prompt(self.session)
        } else {
            self.corpus.chance.prose(600).to_owned()
        };
        let details = object! {
            promptId: self.corpus.chance.uuid(),
            permissionMode: "default",
            #[serde(flatten)]
            typed: is_typed.then_some(object! { origin: object! { kind: "human" }, promptSource: "typed" }),
        };
        self.user(content, details);
    }

    fn reply(&mut self, command: Option<&str>) {
        let cache_write = self.corpus.chance.within(0..3000);
        let reply = Reply {
            key: self.corpus.chance.hex(24),
            tokens: self.corpus.bill(cache_write),
            stop_reason: if command.is_some() { "tool_use" } else { "end_turn" },
        };
        if self.corpus.chance.odds(0.4) {
            let (thinking, signature) = (self.corpus.chance.prose(200), self.corpus.chance.base64(500));
            self.block(&reply, object! { r#type: "thinking", thinking: thinking, signature: signature });
        }
        if command.is_none() || self.corpus.chance.odds(0.4) {
            let text = self.corpus.chance.prose(if command.is_some() { 80 } else { 700 });
            self.block(&reply, object! { r#type: "text", text: text });
        }
        if let Some(command) = command {
            let (id, output) = (format!("toolu_{}", reply.key), self.corpus.chance.code(1800));
            let input = object! { command: command };
            self.block(&reply, object! { r#type: "tool_use", id: &id, name: "Bash", input: input });
            let result =
                object! { tool_use_id: &id, r#type: "tool_result", content: output, is_error: false };
            let details = object! { stdout: output, stderr: "", interrupted: false, isImage: false };
            self.user([result], object! { toolUseResult: details });
        }
    }

    fn block(&mut self, Reply { key, tokens, stop_reason }: &Reply, block: impl Serialize) {
        let usage = object! {
            input_tokens: tokens.input,
            cache_creation_input_tokens: tokens.cache_write,
            cache_read_input_tokens: tokens.cache_read,
            output_tokens: tokens.output,
            server_tool_use: object! { web_search_requests: 0, web_fetch_requests: 0 },
            service_tier: "standard",
            cache_creation: object! {
                ephemeral_1h_input_tokens: 0, ephemeral_5m_input_tokens: tokens.cache_write,
            },
        };
        let message = object! {
            id: format!("msg_{key}"), r#type: "message", role: "assistant", model: self.model,
            content: [block], usage: usage, stop_reason: stop_reason, stop_sequence: (),
        };
        let maker = self.sub_agent.is_none().then_some(object! { session_id: self.session });
        self.record(
            object! { message: message, requestId: format!("req_{key}"), r#type: "assistant" },
            maker,
        );
    }

    fn user(&mut self, content: impl Serialize, details: impl Serialize) {
        self.record(object! { r#type: "user", message: object! { role: "user", content: content } }, details);
    }

    fn record(&mut self, body: impl Serialize, details: impl Serialize) {
        let uuid = self.corpus.chance.uuid();
        self.lines += &to_json(object! {
            parentUuid: self.last_uuid.replace(uuid.clone()),
            isSidechain: self.sub_agent.is_some(),
            #[serde(flatten)]
            sub_agent: self.sub_agent.map(|id| object! { agentId: id }),
            #[serde(flatten)]
            body: body,
            uuid: uuid,
            timestamp: self.corpus.tick(),
            #[serde(flatten)]
            details: details,
            userType: "external", entrypoint: "cli", cwd: self.cwd, sessionId: self.session,
            version: "2.1.358", gitBranch: "main",
        });
        self.lines.push('\n');
    }
}
