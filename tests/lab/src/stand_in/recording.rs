//! A fixture as one timeline: everything that the agent wrote or called, in the order that it did.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use super::engine::{Engine, Take};
use super::rewrite::escaped;

/// A silence this long ends a burst: the agent was waiting for the model, a tool or the user.
const PAUSE_MS: i64 = 700;

#[derive(Clone)]
pub struct Cue {
    /// Milliseconds since the epoch.
    pub at: i64,
    pub channel: Channel,
    pub line: String,
}

#[derive(Clone, Copy)]
pub enum Channel {
    Store,
    Hook,
    Status,
}

/// The first session of an engine's fixture.
pub struct Recording {
    pub session: String,
    /// Earlier times belong to the agent's start.
    pub first_turn_at: i64,
    pub opening: Vec<Cue>,
    pub preamble: Vec<Cue>,
    pub closing: Vec<Cue>,
    timeline: Vec<Cue>,
    prompts: Vec<String>,
    folder: PathBuf,
}

#[derive(Deserialize)]
struct Truth {
    sessions: Vec<TrueSession>,
}

#[derive(Deserialize)]
struct TrueSession {
    id: String,
    turns: Vec<TrueTurn>,
}

#[derive(Deserialize)]
struct TrueTurn {
    prompt: String,
}

impl Recording {
    pub fn load(engine: &Engine) -> Result<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(engine.name);
        let truth: Truth = serde_json::from_str(&read(&folder.join("truth.json"))?)?;
        let session = truth.sessions.into_iter().next().context("the fixture has no session")?;
        let prompts: Vec<_> = session.turns.into_iter().map(|turn| turn.prompt).collect();

        let mut timeline = (engine.cues)(&folder, &session.id)?;
        timeline.sort_by_key(|cue| cue.at);
        let first_prompt = prompts.first().context("the fixture has no turn")?;
        let first_turn_at =
            bursts_from(&timeline, first_prompt).next().context("no turn was recorded")?[0].at;
        let mut set_aside = |marks: &[&str]| -> Result<Vec<Cue>> {
            let remove = |mark: &&str| {
                let index = timeline.iter().position(|cue| cue.line.contains(mark));
                Ok(timeline.remove(index.with_context(|| format!("the recording has no {mark}"))?))
            };
            marks.iter().map(remove).collect()
        };
        Ok(Self {
            opening: set_aside(engine.opening)?,
            preamble: set_aside(engine.preamble)?,
            closing: set_aside(engine.closing)?,
            session: session.id,
            first_turn_at,
            timeline,
            prompts,
            folder,
        })
    }

    /// The whole prompt of a take, and its bursts.
    pub fn turn(&self, take: &Take) -> Result<(String, Vec<Vec<Cue>>)> {
        let prompt = self.prompts.iter().find(|prompt| prompt.starts_with(take.prompt));
        let prompt = prompt.with_context(|| format!("no recorded prompt begins {:?}", take.prompt))?;
        let count = take.beats.iter().map(|beat| beat.bursts).sum();
        Ok((prompt.clone(), bursts_from(&self.timeline, prompt).take(count).map(<[Cue]>::to_vec).collect()))
    }

    pub fn screen(&self, name: &str) -> Result<String> {
        read(&self.folder.join(format!("screens/{name}.txt")))
    }
}

fn bursts_from<'a>(timeline: &'a [Cue], prompt: &str) -> impl Iterator<Item = &'a [Cue]> {
    let prompt = escaped(prompt);
    timeline
        .chunk_by(|earlier, later| later.at - earlier.at < PAUSE_MS)
        .skip_while(move |burst| !burst.iter().any(|cue| cue.line.contains(&prompt)))
}

/// The lines of a recorder's log, each of which has its time in seconds as `at`.
pub fn logged_cues(path: &Path, channel: Channel) -> Result<Vec<Cue>> {
    #[derive(Deserialize)]
    struct Logged {
        at: f64,
    }
    let cue = |line: &str| {
        let at = (serde_json::from_str::<Logged>(line)?.at * 1000.0).round() as i64;
        Ok(Cue { at, channel, line: line.to_owned() })
    };
    read(path)?.lines().map(cue).collect()
}

/// A session's JSONL transcript, and every hook call.
pub fn transcript_and_hook_cues(fixture: &Path, session: &str) -> Result<Vec<Cue>> {
    let ending = format!("{session}.jsonl");
    let mut files = WalkDir::new(fixture.join("home")).into_iter().flatten();
    let file = files.find(|file| file.file_name().to_string_lossy().ends_with(&ending));
    let mut cues = Vec::new();
    let mut at = 0;
    for line in read(file.context("the fixture has no transcript")?.path())?.lines() {
        let record: Value = serde_json::from_str(line)?;
        // A line with no time follows the one before. Claude's `declined-call` has its time inside.
        if let Some(time) = record["timestamp"].as_str().or(record["call"]["at"].as_str()) {
            at = at.max(time.parse::<Timestamp>()?.as_millisecond());
        }
        cues.push(Cue { at, channel: Channel::Store, line: line.to_owned() });
    }
    cues.extend(logged_cues(&fixture.join("hooks.jsonl"), Channel::Hook)?);
    Ok(cues)
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
