//! Command Code's session files as events. Only wording marks an error, a denial or a failed tool.

use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::json::{self, Content, Text};
use crate::limit::Marks;
use crate::read::jsonl::{LineParser, misfit};
use crate::read::{Sink, Skip};
use crate::thread::Thread;
use crate::tools::{self, Vocabulary};
use crate::vendors::blocks::Block;
use crate::{Body, Compaction, Key, Outcome, Session, Time, ToolKind, Usage, text};

const USED: &[&str] = &["session", "message", "session_info", "compaction"];
const NOISE: &[&str] =
    &["model_change", "effort_change", "label", "branch_summary", "custom", "custom_message"];
const TOOLS: Vocabulary = Vocabulary {
    kinds: &[
        (ToolKind::Read, &["read_file"]),
        (ToolKind::Edit, &["write_file", "edit_file"]),
        (ToolKind::Search, &["read_directory"]),
        (ToolKind::Web, &["web_fetch"]),
    ],
    questions: &["ask_user_question"],
    arguments: &[("absolute_path", "file_path"), ("old_value", "old_string"), ("new_value", "new_string")],
};
/// The starts of results after which the turn goes on, and of those that end it.
const FAILURES: &[&str] = &["Error: ", "Exit code: "];
const STOPS: &[&str] = &["Permission denied by the user.", "Skipped — "];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Entry<'a> {
    r#type: &'a str,
    id: &'a str,
    timestamp: Time,
    cwd: Option<Text<'a>>,
    parent_session: Option<Text<'a>>,
    name: Option<Text<'a>>,
    model: Option<Text<'a>>,
    message: Option<Message<'a>>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    role: &'a str,
    content: Content<'a, Block<'a>>,
    #[serde(default)]
    meta: Origin<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, bound(deserialize = "'de: 'a"))]
struct Origin<'a> {
    source: Option<&'a str>,
    created_at: Option<Time>,
    is_automated: bool,
    is_meta: bool,
    is_summary: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Counts {
    input_tokens: u32,
    output_tokens: u32,
    cache_read_tokens: u32,
    cache_write_tokens: u32,
    cache_write_tokens1h: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    /// In a fork, entries from before this are the original's.
    forked_at: Option<Time>,
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        Parser { thread: Thread::new(super::NAME, &id_in(path)), forked_at: None }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let entry = match serde_json::from_slice::<Entry>(line) {
            Ok(entry) if USED.contains(&entry.r#type) => entry,
            _ => return misfit(line, USED, NOISE),
        };
        if Some(entry.timestamp) < self.forked_at {
            return Ok(());
        }
        self.thread.advance(entry.timestamp);
        self.thread.set(|info| &mut info.model, entry.model.as_deref());
        let key = self.thread.key(entry.id);
        match (entry.r#type, &entry.message) {
            ("session", _) => {
                let original = entry.parent_session.map(|path| id_in(Path::new(&*path)));
                self.forked_at = original.is_some().then_some(entry.timestamp);
                self.thread.set(|info| &mut info.cwd, entry.cwd.as_deref());
                self.thread.set(|info| &mut info.forked_from, original.as_deref());
                self.thread.announce(out);
            }
            ("session_info", _) => self.thread.set_title(out, &entry.name.unwrap_or_default()),
            ("compaction", _) => self.thread.note(out, key, Body::Compaction(Compaction { trigger: None })),
            (_, Some(message)) if message.role == "assistant" => {
                self.reply(message.content.blocks(), entry.usage.unwrap_or_default(), key, out);
            }
            (_, Some(message)) => self.user(message, key, out),
            (_, None) => return Err(Skip::Broken),
        }
        Ok(())
    }
}

impl Parser {
    fn reply(&mut self, blocks: &[Block], counts: Counts, key: Key, out: &mut Sink) {
        for (index, block) in blocks.iter().enumerate() {
            block.push(&mut self.thread, out, key.child(index.to_le_bytes()), &TOOLS);
        }
        let Counts { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, .. } = counts;
        let usage =
            Usage::with_cache_in_input(input_tokens, cache_read_tokens, cache_write_tokens, output_tokens);
        self.thread.usage(
            out,
            key.child("usage"),
            Usage { cache_write_1h: counts.cache_write_tokens1h, ..usage },
        );
        if !blocks.iter().any(Block::is_call) {
            self.thread.end(out, Outcome::Completed);
        }
    }

    fn user(&mut self, Message { content, meta, .. }: &Message, key: Key, out: &mut Sink) {
        if content.blocks().iter().any(|block| block.r#type == "tool_result") {
            return self.results(content.blocks(), out);
        }
        let words = content.text(Block::words);
        let typed = text::without_blocks(&words, &["ide-context"]);
        match meta.source {
            _ if meta.is_automated || meta.is_meta || meta.is_summary => {}
            None if words == "Interrupted by user" => self.thread.end(out, Outcome::Interrupted),
            None if words.starts_with("Error:") || words == "Insufficient credits" => {
                self.thread.error(out, key, &words, Marks::default());
                self.thread.end(out, Outcome::Failed);
            }
            Some("steering") => self.thread.steer(out, key, typed),
            Some("user") | None => {
                // The entry's own time is that of the round that it was written with.
                self.thread.advance(meta.created_at.unwrap_or(self.thread.now()));
                self.thread.prompt(out, key, typed);
            }
            Some(_) => {}
        }
    }

    fn results(&mut self, blocks: &[Block], out: &mut Sink) {
        let mut is_stopped = false;
        for (block, call) in blocks.iter().filter_map(|block| Some((block, block.id.as_ref()?))) {
            let output = json::text_of(block.content);
            let starts = |list: &[&str]| list.iter().any(|start| output.starts_with(start));
            is_stopped |= starts(STOPS);
            let failure = (starts(STOPS) || starts(FAILURES)).then_some(&*output);
            self.thread.result(out, tools::result(self.thread.key(call), failure));
        }
        if is_stopped {
            self.thread.end(out, Outcome::Interrupted);
        }
    }
}

/// The title that the model gave. The user's own is in the transcript too.
pub(super) fn describe(path: &Path, bytes: &[u8]) -> Result<Option<(String, Time, Session)>, Skip> {
    #[derive(Deserialize)]
    struct Meta {
        title: Option<String>,
    }
    let (Meta { title }, id) = (serde_json::from_slice(bytes)?, id_in(path));
    let begun = || {
        let transcript = std::fs::File::open(path.with_file_name(format!("{id}.jsonl"))).ok()?;
        let header = BufReader::new(transcript).lines().next()?.ok()?;
        Some(serde_json::from_str::<Entry>(header.trim_start_matches('\u{feff}')).ok()?.timestamp)
    };
    Ok(begun().filter(|_| title.is_some()).map(|at| (id, at, Session { title, ..Session::default() })))
}

fn id_in(path: &Path) -> String {
    path.file_prefix().unwrap_or_default().to_string_lossy().into_owned()
}
