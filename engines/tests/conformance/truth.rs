//! A whole read of each recording gives what was typed and billed.

use std::collections::BTreeMap;

use paddock_engines::{Body, Conversation, Outcome, Session, Skipped, Tokens, Turn};
use serde::Deserialize;

use crate::fixture::{Fixture, Lack};

#[derive(Deserialize)]
struct Truth {
    sessions: Vec<TrueSession>,
    usage: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
struct TrueSession {
    id: String,
    cwd: String,
    turns: Vec<TrueTurn>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct TrueTurn {
    prompt: String,
    outcome: Option<Outcome>,
    tools: usize,
    answer: Option<String>,
}

fn truth(fixture: &Fixture) -> Truth {
    serde_json::from_str(&fixture.text("truth.json")).unwrap()
}

/// Every turn of every session, oldest first.
fn turns(fixture: &Fixture) -> Vec<Turn> {
    let history = fixture.copy().read();
    let mut turns: Vec<Turn> =
        history.conversations().flat_map(|(_, conversation)| conversation.turns).collect();
    turns.sort_by_key(|turn| turn.started_at);
    turns
}

fn by_session(fixture: &Fixture, field: fn(Session) -> Option<String>) -> BTreeMap<String, String> {
    let history = fixture.copy().read();
    history.conversations().filter_map(|(id, read)| Some((id.to_owned(), field(read.session)?))).collect()
}

#[test]
fn top_level_sessions_and_their_directories_are_the_true_ones() {
    for fixture in Fixture::all() {
        let read =
            by_session(&fixture, |session| session.parent.is_none().then(|| session.cwd.unwrap_or_default()));
        let sessions = truth(&fixture).sessions.into_iter().map(|session| (session.id, session.cwd));
        assert_eq!(read, sessions.collect(), "{}", fixture.name);
    }
}

#[test]
fn turns_are_the_true_ones() {
    for fixture in Fixture::all() {
        let history = fixture.copy().read();
        for session in truth(&fixture).sessions {
            let Conversation { turns, .. } = history.conversation(&session.id);
            let count = (turns.len(), session.turns.len());
            for (Turn { prompt, outcome, tools, answer, .. }, turn) in turns.into_iter().zip(session.turns) {
                let turn = TrueTurn { prompt: turn.prompt.trim().to_owned(), ..turn };
                assert_eq!(
                    TrueTurn { prompt, outcome, tools: tools.len(), answer },
                    turn,
                    "{}",
                    fixture.name
                );
            }
            assert_eq!(count.0, count.1, "{} {}", fixture.name, session.id);
        }
    }
}

#[test]
fn usage_is_what_was_billed() {
    for fixture in Fixture::all() {
        let usage = truth(&fixture).usage;
        let [input, cache_read, cache_write, output] = ["input", "cache_read", "cache_write", "output"]
            .map(|name| usage.get(name).copied().unwrap_or(0));
        let billed = Tokens { input, cache_read, cache_write, output };
        assert_eq!(fixture.copy().read().tokens(), billed, "{}", fixture.name);
    }
}

#[test]
fn every_request_names_its_model() {
    for fixture in Fixture::all() {
        for event in fixture.copy().read().events() {
            assert!(
                !matches!(&event.body, Body::Usage(usage) if usage.model.is_none()),
                "{}: {event:?}",
                fixture.name
            );
        }
    }
}

#[test]
fn no_recorded_record_is_broken_or_unknown() {
    for fixture in Fixture::all() {
        assert_eq!(fixture.copy().read().skipped, Skipped::default(), "{}", fixture.name);
    }
}

#[test]
fn titles_and_parents_are_the_vendors() {
    for fixture in Fixture::all() {
        assert_eq!(by_session(&fixture, |session| session.title), fixture.expected().titles);
        assert_eq!(by_session(&fixture, |session| session.parent), fixture.expected().parents);
    }
}

#[test]
fn every_turn_ends_and_every_tool_returns() {
    for fixture in Fixture::all() {
        for turn in turns(&fixture) {
            assert!(turn.ended_at >= Some(turn.started_at), "{}: {turn:?}", fixture.name);
            let returns = !fixture.expected().lacks.contains(&Lack::Results);
            assert!(turn.tools.iter().all(|tool| tool.ok.is_some() == returns), "{}: {turn:?}", fixture.name);
        }
    }
}

#[test]
fn edited_files_have_their_line_counts() {
    for fixture in Fixture::all() {
        let files = turns(&fixture).into_iter().flat_map(|turn| turn.files);
        let edits: Vec<_> =
            files.map(|file| format!("{} +{} -{}", file.path, file.added, file.removed)).collect();
        assert_eq!(edits, fixture.expected().edits, "{}", fixture.name);
    }
}

#[test]
fn only_tools_that_failed_say_so_and_keep_an_excerpt() {
    for fixture in Fixture::all() {
        let mut failed = Vec::new();
        for tool in turns(&fixture).into_iter().flat_map(|turn| turn.tools) {
            let has_excerpt = tool.excerpt.as_ref().is_some_and(|excerpt| !excerpt.is_empty());
            assert_eq!(has_excerpt, tool.ok == Some(false), "{}: {tool:?}", fixture.name);
            failed.extend(has_excerpt.then(|| format!("{}: {}", tool.call.kind, tool.call.summary)));
        }
        assert_eq!(failed, fixture.expected().failed_tools, "{}", fixture.name);
    }
}

#[test]
fn a_failed_turn_gives_the_vendors_reason() {
    for fixture in Fixture::all() {
        let reasons: Vec<_> = turns(&fixture).into_iter().filter_map(|turn| turn.error).collect();
        let expected = fixture.expected().errors;
        let each_fits = reasons.iter().zip(&expected).all(|(reason, part)| reason.contains(part));
        assert!(each_fits && reasons.len() == expected.len(), "{}: {reasons:?}", fixture.name);
    }
}
