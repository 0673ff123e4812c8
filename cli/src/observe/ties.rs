//! Deducing which agent runs which session, where no hook, report or open file says.
//!
//! It is given the agents and the unclaimed sessions of one engine in one directory, and never guesses.

use std::time::Duration;

use paddock_engines::{Engine, Screen, Sighting, Time};

use crate::store::{StoredSession, Summary};

/// Vendors that open a session as they start do so within this long.
const START_UP: Duration = Duration::from_secs(5);
/// A session older than its first prompt by this much was opened before it, not by it.
const BEFORE_PROMPT: Duration = Duration::from_millis(200);
/// By this long after a prompt, the screen of its agent shows the work.
const SHOWN_BY: Duration = Duration::from_secs(1);
/// How many characters of a prompt are looked for on a screen. Fewer than the first prove nothing.
const QUOTE: std::ops::RangeInclusive<usize> = 8..=60;

/// An agent that could be running one of the sessions.
#[derive(Clone, Copy)]
pub struct Suspect<'a> {
    pub started: Time,
    pub session: Option<&'a Summary>,
    /// The session that its arguments name.
    pub named: Option<&'a str>,
    pub screen: Option<&'a Screen>,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// The suspect at this index runs it.
    Runs(usize),
    /// One of these does, and none of them has a screen to tell its state by.
    OneOf(Vec<usize>),
    Unknown,
}

pub fn judge(engine: &dyn Engine, lead: &StoredSession, suspects: &[Suspect], now: Time) -> Verdict {
    let summary = &lead.summary;
    let is_named = |suspect: &Suspect| suspect.named == Some(&lead.id);
    let prompted_since = |suspect: &Suspect| summary.prompted_at() >= Some(suspect.started);
    let mut possible: Vec<usize> = (0..suspects.len()).collect();
    possible.retain(|&index| prompted_since(&suspects[index]) || is_named(&suspects[index]));

    let sighting = |suspect: &Suspect| suspect.screen.and_then(|screen| engine.signs().read(screen));
    let is_under_way =
        summary.open_turn.is_some() && summary.prompted_at().is_some_and(|at| now.since(at) > SHOWN_BY);
    if possible.len() > 1 {
        possible.retain(|&index| {
            let suspect = &suspects[index];
            let shows_own = suspect.session.is_some_and(|own| quotes(suspect, own));
            let rests =
                is_under_way && sighting(suspect) == Some(Sighting::Idle) && !quotes(suspect, summary);
            !shows_own && !rests
        });
    }

    let shows_title = |suspect: &Suspect| {
        suspect
            .screen
            .zip(summary.info.title.as_ref())
            .is_some_and(|(screen, title)| engine.shows_title(&screen.title, title))
    };
    let opened_it = |suspect: &Suspect| match (summary.started_at, &summary.first_prompt) {
        (Some(opened), Some(first)) => {
            opened >= suspect.started
                && opened.since(suspect.started) < START_UP
                && first.at.since(opened) > BEFORE_PROMPT
        }
        _ => false,
    };
    // Two sessions can have one title, so it proves nothing of an agent whose own session has it too.
    let is_new_title =
        |suspect: &Suspect| suspect.session.is_none_or(|own| own.info.title != summary.info.title);
    let clues: [&dyn Fn(&Suspect) -> bool; 4] = [
        &|suspect| quotes(suspect, summary),
        &|suspect| shows_title(suspect) && is_new_title(suspect),
        &|suspect| is_named(suspect) && suspect.session.is_none(),
        &opened_it,
    ];
    let mut has_evidence = false;
    for clue in clues {
        if possible.iter().any(|&index| clue(&suspects[index])) {
            possible.retain(|&index| clue(&suspects[index]));
            has_evidence = true;
        }
    }

    let is_blind = |&index: &usize| suspects[index].screen.is_none();
    match possible[..] {
        [only] => {
            let suspect = &suspects[only];
            // A run that came and went unseen leaves a session too, so a screen must bear the claim out.
            let works_on_it = summary.open_turn.is_some()
                && matches!(sighting(suspect), Some(Sighting::Working | Sighting::Waiting(_)));
            let is_free = suspect.session.is_none_or(|own| own.open_turn.is_none());
            let is_newer = suspect.session.is_none_or(|own| own.prompted_at() < summary.prompted_at());
            if is_newer && (has_evidence || (is_free && (is_blind(&only) || works_on_it))) {
                Verdict::Runs(only)
            } else {
                Verdict::Unknown
            }
        }
        [_, _, ..] if possible.iter().all(is_blind) => Verdict::OneOf(possible),
        _ => Verdict::Unknown,
    }
}

/// Whether the session's last prompt is on the suspect's screen, however it is wrapped or framed.
fn quotes(suspect: &Suspect, session: &Summary) -> bool {
    let letters = |text: &str, limit| {
        text.chars().filter(|letter| letter.is_alphanumeric()).take(limit).collect::<String>()
    };
    let (Some(screen), Some(prompt)) = (suspect.screen, &session.last_prompt) else { return false };
    let quote = letters(prompt.text.split("[masked]").next().unwrap_or_default(), *QUOTE.end());
    QUOTE.contains(&quote.chars().count()) && letters(&screen.text, usize::MAX).contains(&quote)
}
