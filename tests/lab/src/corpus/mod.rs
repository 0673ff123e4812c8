//! Writes a heavy user's history of Claude Code and Codex sessions, with the true totals beside it.
//!
//! Records have the shapes that Claude Code 2.1 and Codex 0.177 write; the text is made up. Session
//! sizes are heavy-tailed, most bytes are tool output, and some Claude sessions have a sub-agent or
//! a fork that repeats their turns.

#![allow(non_camel_case_types, non_snake_case, reason = "`object!` names fields and types after JSON keys")]

/// A JSON object whose keys stay in the order written. `json!` sorts them, and a reader's speed
/// depends on where in a record the vendor puts its type.
macro_rules! object {
    ($($(#[$attribute:meta])* $key:ident: $value:expr),* $(,)?) => {{
        #[derive(Clone, Copy, serde::Serialize)]
        struct Object<$($key),*> { $($(#[$attribute])* $key: $key),* }
        Object { $($key: $value),* }
    }};
}

mod chance;
mod claude;
mod codex;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use chance::{Chance, Vocabulary};

const FIRST_DAY: &str = "2026-06-01T00:00:00Z";
const DAYS: u64 = 180;
const MOST_NEEDLES: usize = 50;

/// What was written, counted while writing it.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Truth {
    /// Top-level sessions, forks included.
    pub sessions: u64,
    /// Prompts that were typed; leaves out `copied_turns`.
    pub turns: u64,
    /// Turns that forks repeat from their parents.
    pub copied_turns: u64,
    pub files: u64,
    pub bytes: u64,
    /// Every request once, those of sub-agents too.
    pub usage: Tokens,
    /// Words planted in exactly one prompt each, with that prompt's session, for checking search.
    pub needles: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.cache_read += other.cache_read;
        self.cache_write += other.cache_write;
        self.output += other.output;
    }
}

/// Adds sessions to `home` until they pass `megabytes`, and writes `truth.json` there.
pub fn generate(home: &Path, megabytes: u64, seed: u64) -> Result<Truth> {
    let first_day: Timestamp = FIRST_DAY.parse()?;
    let vocabulary = Vocabulary::new(seed);
    let chance = Chance::new(&vocabulary, seed);
    let mut corpus = Corpus { home, chance, clock: first_day, truth: Truth::default() };
    while corpus.truth.bytes < megabytes.saturating_mul(1_000_000) {
        let offset = corpus.chance.within(0..DAYS * 86_400);
        corpus.clock = first_day + SignedDuration::from_secs(offset.cast_signed());
        let (cwd, turns) = (corpus.chance.project(), corpus.chance.turns());
        let write_session = if corpus.chance.odds(0.65) { claude::write } else { codex::write };
        write_session(&mut corpus, &cwd, turns)?;
    }
    corpus.save("truth.json", &serde_json::to_string_pretty(&corpus.truth)?)?;
    Ok(corpus.truth)
}

struct Corpus<'a> {
    home: &'a Path,
    chance: Chance<'a>,
    clock: Timestamp,
    truth: Truth,
}

impl Corpus<'_> {
    /// The time of the next record.
    fn tick(&mut self) -> String {
        self.clock += SignedDuration::from_millis(self.chance.within(20..4000).cast_signed());
        format!("{:.3}", self.clock)
    }

    fn bill(&mut self, cache_write: u64) -> Tokens {
        let tokens = Tokens {
            input: self.chance.within(3..4000),
            cache_read: self.chance.within(10_000..150_000),
            cache_write,
            output: self.chance.within(20..1500),
        };
        self.truth.usage += tokens;
        tokens
    }

    fn prompt(&mut self, session: &str) -> String {
        self.truth.turns += 1;
        let text = self.chance.prose(150);
        if self.truth.turns % 97 != 1 || self.truth.needles.len() == MOST_NEEDLES {
            return text.to_owned();
        }
        let needle = format!("zq{}", self.chance.hex(10));
        self.truth.needles.insert(needle.clone(), session.to_owned());
        format!("{text} {needle}")
    }

    fn save_transcript(&mut self, path: &str, lines: &str) -> Result<()> {
        self.truth.files += 1;
        self.truth.bytes += lines.len() as u64;
        self.save(path, lines)
    }

    fn save(&self, path: &str, text: &str) -> Result<()> {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap_or(self.home))
            .and_then(|()| fs::write(&path, text))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

fn to_json(record: impl Serialize) -> String {
    serde_json::to_string(&record).expect("records have only string keys")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_seed_decides_the_history() {
        let truth = |seed| generate(tempfile::tempdir().unwrap().path(), 1, seed).unwrap();
        let first = truth(7);
        assert_eq!(first, truth(7));
        assert_ne!(first, truth(8));
    }

    #[test]
    fn objects_keep_the_order_of_their_keys() {
        assert_eq!(to_json(object! { r#type: "user", cwd: "/" }), r#"{"type":"user","cwd":"/"}"#);
    }
}
