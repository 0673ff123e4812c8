//! The transcripts that our plugin writes, as events. A block that is written again has grown, and replaces itself.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::json::Text;
use crate::read::jsonl::{LineParser, misfit};
use crate::read::{Sink, Skip};
use crate::thread::Thread;
use crate::tools::{self, Vocabulary};
use crate::vendors::blocks::Block;
use crate::{Outcome, Time, ToolKind};

const USED: &[&str] = &["thread", "prompt", "steer", "reply", "result", "end"];
const TOOLS: Vocabulary = Vocabulary {
    kinds: &[(ToolKind::Edit, &["edit_file", "create_file"]), (ToolKind::Web, &["read_web_page"])],
    questions: &[],
    arguments: &[("old_str", "old_string"), ("new_str", "new_string")],
};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    r#type: &'a str,
    at: Time,
    id: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    parent: Option<&'a str>,
    title: Option<Text<'a>>,
    text: Option<Text<'a>>,
    block: Option<Block<'a>>,
    status: Option<&'a str>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Parser {
    thread: Thread,
}

impl LineParser for Parser {
    fn new(path: &Path) -> Parser {
        Parser { thread: Thread::new(super::NAME, &path.file_stem().unwrap_or_default().to_string_lossy()) }
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let record = match serde_json::from_slice::<Record>(line) {
            Ok(record) if USED.contains(&record.r#type) => record,
            _ => return misfit(line, USED, &[]),
        };
        let thread = &mut self.thread;
        thread.advance(record.at);
        let key = thread.key(record.id.as_deref().unwrap_or_default());
        match (record.r#type, record.status) {
            ("thread", _) => {
                let cwd = record.cwd.filter(|_| thread.info().cwd.is_none());
                thread.set(|info| &mut info.cwd, cwd.as_deref());
                thread.set(|info| &mut info.parent, record.parent);
                thread.set_title(out, &record.title.unwrap_or_default());
            }
            ("prompt", _) => thread.prompt(out, key, &record.text.unwrap_or_default()),
            ("steer", _) => thread.steer(out, key, &record.text.unwrap_or_default()),
            ("reply", _) => record.block.ok_or(Skip::Broken)?.push(thread, out, key, &TOOLS),
            ("result", status) => {
                thread.result(out, tools::result(key, status.filter(|status| *status != "done")))
            }
            (_, Some("cancelled")) => thread.end(out, Outcome::Interrupted),
            (_, Some("error")) => thread.end(out, Outcome::Failed),
            _ => thread.end(out, Outcome::Completed),
        }
        Ok(())
    }
}
