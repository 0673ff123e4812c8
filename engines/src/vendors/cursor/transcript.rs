//! Cursor's transcripts as events. They have no ids, results or tokens, and their only clock is each prompt's minute.

use std::path::Path;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use crate::json::{Content, Text};
use crate::limit::Marks;
use crate::read::jsonl::{LineParser, misfit};
use crate::read::{Sink, Skip, folder_name};
use crate::thread::Thread;
use crate::tools::Vocabulary;
use crate::vendors::blocks::Block;
use crate::{Key, Outcome, Time, ToolKind, text};

const TOOLS: Vocabulary = Vocabulary {
    kinds: &[(ToolKind::Edit, &["StrReplace", "Delete", "ApplyPatch"]), (ToolKind::Agent, &["Subagent"])],
    // With no result, nothing would say that a question was answered.
    questions: &[],
    arguments: &[("contents", "content"), ("glob_pattern", "pattern"), ("search_term", "query")],
};
/// Stands for reasoning that Cursor withholds.
const WITHHELD: &str = "[REDACTED]";

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    #[serde(alias = "type")]
    role: &'a str,
    message: Option<Message<'a>>,
    status: Option<&'a str>,
    error: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    content: Content<'a, Block<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
    /// When the file was made, which dates a session whose prompts do not.
    born: Time,
    /// How many messages there have been. A rewrite keeps their order, so their places serve as ids.
    messages: u64,
    /// The last message is words with no call.
    has_answered: bool,
    is_at_end: bool,
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        let mut thread = Thread::new(super::NAME, &path.file_stem().unwrap_or_default().to_string_lossy());
        let parent = path.parent().filter(|folder| folder.ends_with("subagents")).map(folder_name);
        thread.set(|info| &mut info.parent, parent.as_deref());
        let born = path.metadata().and_then(|facts| facts.created().or(facts.modified()));
        let born = born.map_or_else(|_| Time::now(), Time::from);
        Parser { thread, born, messages: 0, has_answered: false, is_at_end: false }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        self.is_at_end = false;
        let Ok(record) = serde_json::from_slice::<Record>(line) else {
            return misfit(line, &["turn_ended"], &[]);
        };
        match record.role {
            "user" => self.user(&record.message.ok_or(Skip::Broken)?.content.text(Block::words), out),
            "assistant" => self.assistant(record.message.ok_or(Skip::Broken)?.content.blocks(), out),
            "turn_ended" => self.end(record.status, record.error.as_deref().unwrap_or_default(), out),
            _ => return Err(Skip::Unknown),
        }
        Ok(())
    }

    /// The next prompt takes the place of the last turn's end.
    fn expects_overwrite(&self) -> bool {
        self.is_at_end
    }
}

impl Parser {
    fn user(&mut self, content: &str, out: &mut Sink) {
        self.thread.end(out, if self.has_answered { Outcome::Completed } else { Outcome::Interrupted });
        let key = self.next(text::block(content, "timestamp").and_then(time));
        let query =
            content.split_once("<user_query>").and_then(|(_, rest)| rest.rsplit_once("</user_query>"));
        let typed = query.map_or_else(|| text::without_blocks(content, &["timestamp"]), |(typed, _)| typed);
        self.thread.prompt(out, key, typed);
        self.has_answered = false;
    }

    fn assistant(&mut self, blocks: &[Block], out: &mut Sink) {
        let key = self.next(None);
        self.has_answered = !blocks.iter().any(Block::is_call);
        for (index, block) in blocks.iter().enumerate() {
            let key = key.child(index.to_le_bytes());
            match block.words() {
                Some(words) => self.thread.message(out, key, without_withheld(words)),
                None => block.push(&mut self.thread, out, key, &TOOLS),
            }
        }
    }

    fn end(&mut self, status: Option<&str>, error: &str, out: &mut Sink) {
        self.is_at_end = true;
        let Some(turn) = self.thread.turn().filter(|_| self.thread.is_open()) else { return };
        let outcome = match status {
            Some("aborted") => Outcome::Interrupted,
            Some("error") if error.contains("User aborted") => Outcome::Interrupted,
            Some("error") => {
                self.thread.error(out, turn, error, Marks::default());
                Outcome::Failed
            }
            _ => Outcome::Completed,
        };
        self.thread.end(out, outcome);
    }

    /// Moves to the next message and gives its key. Messages of one minute are a millisecond apart, to keep their order.
    fn next(&mut self, minute: Option<Time>) -> Key {
        let following = self.thread.started().map(|_| Time(self.thread.now().0 + 1));
        self.thread.advance(minute.max(following).unwrap_or(self.born));
        self.messages += 1;
        self.thread.key("message").child(self.messages.to_le_bytes())
    }
}

fn without_withheld(mut words: &str) -> &str {
    while let Some(rest) =
        words.trim_end().strip_suffix(WITHHELD).filter(|rest| rest.is_empty() || rest.ends_with('\n'))
    {
        words = rest;
    }
    words
}

/// Reads `Monday, Mar 2, 2026, 4:05 PM (UTC+5:30)`.
fn time(written: &str) -> Option<Time> {
    let (local, zone) = written.split_once(", ")?.1.strip_suffix(')')?.split_once(" (UTC")?;
    let local = DateTime::strptime("%b %d, %Y, %I:%M %p", local.replace('\u{202f}', " ")).ok()?;
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let [hours, minutes] = [hours, minutes].map(|number| i32::from(number.parse::<i8>().unwrap_or(0)).abs());
    let seconds = (hours * 60 + minutes) * if zone.starts_with('-') { -60 } else { 60 };
    Some(Offset::from_seconds(seconds).ok()?.to_timestamp(local).ok()?.into())
}
