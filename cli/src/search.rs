//! Finding words in what was said and done.
//!
//! There is no index. The store holds text as plain UTF-8, a twelfth of the size of the transcripts, so its bytes
//! are searched as they lie and only the runs that match are decoded. Any piece of any script can be found.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use paddock_engines::{Body, Event, Key, Time, ToolKind};
use regex::Regex;
use serde::Serialize;

use crate::store::{History, StoredSession};

const LONGEST_QUERY: usize = 1000;
/// The characters of a snippet before the first match, and in all.
const LEAD: usize = 40;
const SNIPPET: usize = 160;

/// Words and quoted phrases, all of which must be in one message. Nothing else has a meaning.
pub struct Query {
    terms: Vec<Regex>,
    sieves: Vec<regex::bytes::Regex>,
    /// All of it in a row.
    phrase: Regex,
}

#[derive(Clone, Serialize)]
pub struct Hit {
    pub at: Time,
    /// Where it was found: `prompt`, `answer`, `command`, `file` or `title`.
    pub kind: &'static str,
    pub snippet: String,
    #[serde(skip)]
    score: f64,
}

/// A session, with the best of its hits.
pub struct Found {
    pub session: StoredSession,
    pub best: Hit,
    pub count: usize,
}

impl Query {
    pub fn new(text: &str) -> Result<Query> {
        ensure!(text.len() <= LONGEST_QUERY, "a query has at most {LONGEST_QUERY} bytes");
        let is_quoted = text.matches('"').count().is_multiple_of(2) && !text.contains("\"\"");
        let mut terms: Vec<&str> =
            match is_quoted {
                true => (text.split('"').enumerate())
                    .flat_map(|(place, part)| {
                        if place % 2 == 1 { vec![part.trim()] } else { part.split_whitespace().collect() }
                    })
                    .collect(),
                false => text.split_whitespace().collect(),
            };
        terms.retain(|term| !term.is_empty());
        ensure!(!terms.is_empty(), "there is nothing to search for");
        // The longest is likely the rarest, and so the quickest sieve.
        let phrase = pattern(&terms.join(" "));
        terms.sort_by_key(|term| std::cmp::Reverse(term.len()));
        Ok(Query {
            terms: terms.iter().map(|term| Regex::new(&pattern(term))).collect::<Result<_, _>>()?,
            sieves: terms
                .iter()
                .map(|term| regex::bytes::Regex::new(&pattern(term)))
                .collect::<Result<_, _>>()?,
            phrase: Regex::new(&phrase)?,
        })
    }

    /// Where the terms are in `text`, in order and apart.
    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        let mut places: Vec<Range<usize>> =
            self.terms.iter().flat_map(|term| term.find_iter(text)).map(|found| found.range()).collect();
        places.sort_by_key(|place| place.start);
        places.dedup_by(|next, first| {
            (next.start <= first.end).then(|| first.end = first.end.max(next.end)).is_some()
        });
        places
    }

    /// The sessions in which it is found within `period`, best first. A sub-agent's hits count for its parent.
    pub fn find(
        &self,
        history: &History,
        period: &Range<Time>,
        is_wanted: impl Fn(&StoredSession) -> bool,
    ) -> Result<Vec<Found>> {
        let mut hits: HashMap<(String, String), (StoredSession, HashMap<Key, Hit>)> = HashMap::new();
        let sieve = |bytes: &[u8]| self.sieves.iter().all(|sieve| sieve.is_match(bytes));
        history.sift(period.start, sieve, |session, events| {
            let events = events.iter().filter(|event| period.contains(&event.at));
            let mut found = events.filter_map(|event| Some((event.key, self.hit(event)?))).peekable();
            if found.peek().is_some() {
                let name = (session.engine.clone(), session.id.clone());
                hits.entry(name).or_insert_with(|| (session.clone(), HashMap::new())).1.extend(found);
            }
        })?;
        let mut tops: HashMap<(String, String), Found> = HashMap::new();
        for (session, hits) in hits.into_values() {
            let (session, count) = (history.top_of(&session)?, hits.len());
            let Some(best) = hits.into_values().max_by(rank).filter(|_| is_wanted(&session)) else {
                continue;
            };
            let top = tops.entry((session.engine.clone(), session.id.clone())).or_insert(Found {
                session,
                best: best.clone(),
                count: 0,
            });
            (top.count, top.best) = (top.count + count, std::cmp::max_by(top.best.clone(), best, rank));
        }
        let mut found: Vec<Found> = tops.into_values().collect();
        let score = |found: &Found| found.best.score + (found.count as f64).ln().min(3.0) / 2.0;
        found.sort_by(|a, b| {
            score(b).total_cmp(&score(a)).then((b.best.at, &b.session.id).cmp(&(a.best.at, &a.session.id)))
        });
        Ok(found)
    }

    fn hit(&self, event: &Event) -> Option<Hit> {
        let within = |kind, weight, text: &str| {
            self.judge(text, weight).map(|(score, snippet)| Hit { at: event.at, kind, snippet, score })
        };
        match &event.body {
            Body::Session(session) => within("title", 4.0, session.title.as_ref()?),
            Body::Prompt(prompt) => within("prompt", 3.0, &prompt.text),
            Body::Message(message) => within("answer", 2.0, &message.text),
            Body::ToolCall(call) => (call.files.iter().find_map(|file| within("file", 1.5, &file.path)))
                .or_else(|| match call.kind {
                    ToolKind::Read | ToolKind::Edit => within("file", 0.5, &call.summary),
                    _ => within("command", 1.0, &call.summary),
                }),
            _ => None,
        }
    }

    /// Whole words beat parts of words, and a phrase beats words that lie apart.
    fn judge(&self, text: &str, weight: f64) -> Option<(f64, String)> {
        let is_whole = |found: &regex::Match| {
            !text[..found.start()].ends_with(char::is_alphanumeric)
                && !text[found.end()..].starts_with(char::is_alphanumeric)
        };
        let (mut whole, mut anchor) = (0, None);
        for term in &self.terms {
            let first = term.find(text)?;
            let best = term.find_iter(text).find(is_whole);
            whole += usize::from(best.is_some());
            anchor.get_or_insert(best.unwrap_or(first).start());
        }
        let phrase = self.phrase.find(text).filter(|_| self.terms.len() > 1);
        let score =
            weight + 4.0 * whole as f64 / self.terms.len() as f64 + if phrase.is_some() { 2.0 } else { 0.0 };
        Some((score, snippet(text, phrase.map(|phrase| phrase.start()).or(anchor)?)))
    }
}

/// The sessions that changed `path`, a file below it or, if it is `partial`, any file whose path ends so. Newest first.
pub fn changes_to(
    history: &History,
    path: &Path,
    partial: Option<&Path>,
    period: &Range<Time>,
    is_wanted: impl Fn(&StoredSession) -> bool,
) -> Result<Vec<Found>> {
    let name = path.file_name().context("that names no file")?.to_string_lossy();
    let sieve = regex::bytes::Regex::new(&regex::escape(&name))?;
    let is_it = |changed: &str| {
        Path::new(changed).starts_with(path) || partial.is_some_and(|end| Path::new(changed).ends_with(end))
    };
    let mut suspects = HashMap::new();
    history.sift(period.start, |bytes| sieve.is_match(bytes), |session, events| {
        if events.iter().any(|event| matches!(&event.body, Body::ToolCall(call) if call.files.iter().any(|file| is_it(&file.path)))) {
            suspects.insert((session.engine.clone(), session.id.clone()), session.clone());
        }
    })?;
    let mut tops = HashMap::new();
    for session in suspects.into_values() {
        let top = history.top_of(&session)?;
        for turn in history.turns_since(&session, Time(i64::MIN))?.into_iter().filter(|_| is_wanted(&top)) {
            let at = turn.ended_at.unwrap_or(turn.started_at);
            for file in turn.files.into_iter().filter(|file| period.contains(&at) && is_it(&file.path)) {
                tops.entry((top.engine.clone(), top.id.clone()))
                    .or_insert_with(|| (top.clone(), Vec::new()))
                    .1
                    .push((at, file));
            }
        }
    }
    let mut found: Vec<Found> = Vec::new();
    for (session, edits) in tops.into_values() {
        let paths: BTreeSet<&str> = edits.iter().map(|(_, file)| &*file.path).collect();
        let (added, removed) = edits.iter().fold((0, 0), |(added, removed), (_, file)| {
            (added + u64::from(file.added), removed + u64::from(file.removed))
        });
        let snippet = format!("+{added} -{removed} {}", Vec::from_iter(paths).join(", "));
        let best = Hit {
            at: edits.iter().map(|(at, _)| *at).max().unwrap_or_default(),
            kind: "file",
            snippet,
            score: 0.0,
        };
        found.push(Found { session, best, count: edits.len() });
    }
    found.sort_by(|a, b| (b.best.at, &b.session.id).cmp(&(a.best.at, &a.session.id)));
    Ok(found)
}

fn pattern(term: &str) -> String {
    format!("(?i){}", term.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+"))
}

fn rank(a: &Hit, b: &Hit) -> std::cmp::Ordering {
    a.score.total_cmp(&b.score).then((a.at, &a.snippet).cmp(&(b.at, &b.snippet)))
}

fn snippet(text: &str, anchor: usize) -> String {
    let start = text[..anchor].char_indices().rev().nth(LEAD).map_or(0, |(at, _)| at);
    let end = text[start..].char_indices().nth(SNIPPET).map_or(text.len(), |(at, _)| start + at);
    let words: Vec<&str> = text[start..end].split_whitespace().collect();
    format!(
        "{}{}{}",
        if start > 0 { "…" } else { "" },
        words.join(" "),
        if end < text.len() { "…" } else { "" }
    )
}
