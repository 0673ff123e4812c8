//! Makes a recorded line this run's own. It edits the text, so keys keep the vendor's order.

use std::collections::HashMap;
use std::iter;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::{Captures, Regex};
use uuid::Uuid;

use super::engine::Launch;
use super::opencode;
use super::recording::Recording;

const RECORDED_CWD: &str = "/home/dev/project";

static PERISHABLE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x-u)
          (?<uuid> [0-9a-f]{8} (?: -[0-9a-f]{4} ){3} -[0-9a-f]{12} )
        | (?<ordered_id> \b (?: ses|msg|prt|per|que ) _ [0-9a-f]{12} [0-9A-Za-z]{14} \b )
        | (?<hex_id> [_-] [0-9a-f]{24} \b | " [0-9a-f]{8} " )
        | (?<date> \d{4}-\d\d-\d\d T \d\d:\d\d:\d\d \. \d+ Z )
        | (?<milliseconds> \b 1\d{12} \b )
        | (?<seconds> \b 1\d{9} \b )
    "#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct Rewriter {
    cwd: String,
    started: Timestamp,
    first_turn_at: i64,
    /// Each pair is the recorded text and this run's.
    session: (String, String),
    prompt: Option<(String, String)>,
    /// What each id and time became in this turn, so that its later mentions agree.
    renewed: HashMap<String, String>,
}

impl Rewriter {
    pub fn new(launch: &Launch, recording: &Recording, session: &str) -> Self {
        let session = (recording.session.clone(), session.to_owned());
        Self {
            cwd: escaped(&launch.cwd),
            started: launch.started,
            first_turn_at: recording.first_turn_at,
            renewed: HashMap::from([session.clone()]),
            session,
            prompt: None,
        }
    }

    /// Forgets earlier ids, so that a turn which is played twice is two turns.
    pub fn begin_turn(&mut self, recorded_prompt: &str, prompt: &str) {
        self.renewed = HashMap::from([self.session.clone()]);
        self.prompt = Some((escaped(recorded_prompt), escaped(prompt)));
    }

    pub fn rewrite(&mut self, line: &str) -> String {
        let line = PERISHABLE.replace_all(line, |found: &Captures| {
            if !self.renewed.contains_key(&found[0]) {
                self.renewed.insert(found[0].to_owned(), self.renew(found));
            }
            self.renewed[&found[0]].clone()
        });
        let rehome = |text: &str| text.replace(RECORDED_CWD, &self.cwd);
        match &self.prompt {
            Some((recorded, typed)) => line.split(recorded).map(rehome).collect::<Vec<_>>().join(typed),
            None => rehome(&line),
        }
    }

    fn renew(&self, found: &Captures) -> String {
        let (text, is) = (&found[0], |kind| found.name(kind).is_some());
        if is("uuid") {
            let is_ordered = Uuid::parse_str(text).is_ok_and(|id| id.get_version_num() == 7);
            if is_ordered { Uuid::now_v7() } else { Uuid::new_v4() }.to_string()
        } else if is("ordered_id") {
            opencode::new_id(&text[..3])
        } else if is("hex_id") {
            let digits = iter::repeat_with(|| fastrand::digit(16));
            iter::zip(text.chars(), digits)
                .map(|(old, new)| if old.is_ascii_hexdigit() { new } else { old })
                .collect()
        } else if is("date") {
            format!("{:.3}", self.present(text.parse().map(Timestamp::as_millisecond).ok()))
        } else if is("milliseconds") {
            self.present(text.parse().ok()).as_millisecond().to_string()
        } else {
            Timestamp::now().as_second().to_string()
        }
    }

    /// Headers are written at the first prompt, but carry the time that the agent started.
    fn present(&self, recorded_ms: Option<i64>) -> Timestamp {
        if recorded_ms.is_some_and(|at| at < self.first_turn_at) { self.started } else { Timestamp::now() }
    }
}

/// `text` as it reads inside a JSON string.
pub fn escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
