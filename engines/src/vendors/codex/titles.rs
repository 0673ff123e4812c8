//! `session_index.jsonl`, the only place where Codex writes titles.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::json::Text;
use crate::read::jsonl::LineParser;
use crate::read::{Sink, Skip};
use crate::thread::{Thread, title_line};
use crate::{Body, Event, Session, Time};

#[derive(Deserialize)]
struct Entry<'a> {
    id: &'a str,
    #[serde(borrow)]
    thread_name: Text<'a>,
    updated_at: Time,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Parser {}

impl LineParser for Parser {
    fn new(_: &Path) -> Parser {
        Parser {}
    }

    fn line(&mut self, line: &[u8], out: &mut Sink) -> Result<(), Skip> {
        let entry: Entry = serde_json::from_slice(line)?;
        let session = Session { title: Some(title_line(&entry.thread_name)), ..Session::default() };
        let key = Thread::new(super::NAME, entry.id).key("title");
        out.push_aside(
            entry.id,
            Event { at: entry.updated_at, key, turn: None, body: Body::Session(Box::new(session)) },
        );
        Ok(())
    }
}
