//! Deducing which agent runs which session, where no hook, report or open file says.
//!
//! It is given the agents and the unclaimed sessions of one engine in one directory, and never guesses.

use std::time::Duration;

use paddock_engines::{Engine, Screen, Sighting, Time};

use crate::store::{Prompted, StoredSession, Summary};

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
    /// The last prompt that Paddock gave it.
    pub told: Option<&'a Prompted>,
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
    let is_alone = suspects.len() == 1;
    let opened_it = |suspect: &Suspect| match (summary.started_at, &summary.first_prompt) {
        (Some(opened), Some(first)) => {
            opened >= suspect.started
                && opened.since(suspect.started) < START_UP
                && (is_alone || first.at.since(opened) > BEFORE_PROMPT)
        }
        _ => false,
    };
    // Two sessions can have one title, so it proves nothing of an agent whose own session has it too.
    let is_new_title =
        |suspect: &Suspect| suspect.session.is_none_or(|own| own.info.title != summary.info.title);
    let was_told = |suspect: &Suspect| {
        let is_unanswered =
            |told: &&Prompted| suspect.session.is_none_or(|own| own.prompted_at() < Some(told.at));
        let pair = suspect.told.filter(is_unanswered).zip(summary.last_prompt.as_ref());
        pair.is_some_and(|(told, last)| last.text == told.text && last.at >= told.at)
    };
    let clues: [&dyn Fn(&Suspect) -> bool; 5] = [
        &was_told,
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

#[cfg(test)]
mod tests {
    use paddock_engines::{Key, engines};

    use super::*;

    const NOW: Time = Time(100_000);

    fn session(prompt: &str, opened: i64, prompted: i64) -> StoredSession {
        let prompt = Some(Prompted { at: Time(prompted), text: prompt.to_owned() });
        StoredSession::unsaved(
            "id",
            Summary {
                started_at: Some(Time(opened)),
                first_prompt: prompt.clone(),
                last_prompt: prompt,
                ..Summary::default()
            },
        )
    }

    fn screen(text: &str) -> Screen {
        Screen::plain("", text)
    }

    fn suspect(started: i64, screen: Option<&Screen>) -> Suspect<'_> {
        Suspect { started: Time(started), session: None, named: None, told: None, screen }
    }

    fn verdict(lead: &StoredSession, suspects: &[Suspect]) -> Verdict {
        judge(engines()[0], lead, suspects, NOW)
    }

    #[test]
    fn the_agent_whose_screen_shows_the_prompt_runs_the_session() {
        let (other, wrapped) = (screen("> Write the docs"), screen("┃ Fix the fla\n┃ ky test"));
        let suspects = [suspect(0, Some(&other)), suspect(0, Some(&wrapped))];
        assert_eq!(verdict(&session("Fix the flaky test", 60_000, 60_000), &suspects), Verdict::Runs(1));
    }

    #[test]
    fn the_agent_that_was_given_the_prompt_runs_the_session() {
        let (blank, told) = (screen(""), Prompted::new(Time(59_000), "Hi"));
        let suspects = [suspect(0, Some(&blank)), Suspect { told: Some(&told), ..suspect(0, Some(&blank)) }];
        assert_eq!(verdict(&session("Hi", 60_000, 60_000), &suspects), Verdict::Runs(1));
        assert_eq!(verdict(&session("Hi", 50_000, 50_000), &suspects), Verdict::Unknown);
    }

    #[test]
    fn evidence_that_fits_two_agents_ties_neither() {
        let (same, lead) = (screen("> Fix the flaky test"), session("Fix the flaky test", 60_000, 60_000));
        assert_eq!(verdict(&lead, &[suspect(0, Some(&same)), suspect(0, Some(&same))]), Verdict::Unknown);
        assert_eq!(verdict(&lead, &[suspect(0, None), suspect(0, None)]), Verdict::OneOf(vec![0, 1]));
    }

    #[test]
    fn a_session_opened_as_an_agent_started_is_its_own() {
        let suspects = [suspect(0, None), suspect(30_000, None)];
        assert_eq!(verdict(&session("Go", 31_000, 60_000), &suspects), Verdict::Runs(1));
        // Opened by its prompt, it could have been typed into either.
        assert_eq!(verdict(&session("Go", 31_000, 31_000), &suspects), Verdict::OneOf(vec![0, 1]));
    }

    #[test]
    fn a_run_that_came_and_went_does_not_take_over_a_pane() {
        let empty = screen("");
        assert_eq!(
            verdict(&session("Summarise the log", 60_000, 60_000), &[suspect(0, Some(&empty))]),
            Verdict::Unknown
        );
    }

    #[test]
    fn an_agent_never_runs_a_session_last_prompted_before_it_started_unless_it_resumed_it() {
        let (lead, late) = (session("Go", 0, 1000), suspect(30_000, None));
        assert_eq!(verdict(&lead, &[late]), Verdict::Unknown);
        assert_eq!(verdict(&lead, &[Suspect { named: Some("id"), ..late }]), Verdict::Runs(0));
    }

    #[test]
    fn an_agent_in_the_middle_of_a_turn_keeps_its_session() {
        let own = Summary { open_turn: Some(Key(1)), ..session("First", 10_000, 10_000).summary };
        let busy = Suspect { session: Some(&own), ..suspect(0, None) };
        assert_eq!(verdict(&session("Second", 60_000, 60_000), &[busy]), Verdict::Unknown);
    }
}
