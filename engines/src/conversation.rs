//! Folding a session's events into turns.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::{Body, Event, FileEdit, Key, Outcome, Session, Time, Tokens, ToolCall, ToolResult};

/// A session as it reads once every revision is applied.
#[derive(Debug, Default)]
pub struct Conversation {
    /// Its description.
    pub session: Session,
    /// Its turns, oldest first.
    pub turns: Vec<Turn>,
}

/// A prompt and all that followed from it.
#[derive(Debug, Default, Serialize)]
pub struct Turn {
    /// The key of its opening prompt.
    pub key: Key,
    /// When it began.
    pub started_at: Time,
    /// When it ended.
    pub ended_at: Option<Time>,
    /// What the user typed.
    pub prompt: String,
    /// `None` while it runs, or if the agent died during it.
    pub outcome: Option<Outcome>,
    /// The last message of a completed turn, if no tool call came after it.
    pub answer: Option<String>,
    /// Why it failed.
    pub error: Option<String>,
    /// The tools called.
    pub tools: Vec<Tool>,
    /// What the calls that did not fail changed, one entry a file.
    pub files: Vec<FileEdit>,
    /// `None` if the vendor recorded none.
    pub usage: Option<Tokens>,
    /// Everything after the prompt, in order.
    pub steps: Vec<Step>,
}

/// A tool call with its result.
#[derive(Debug, Serialize)]
pub struct Tool {
    /// The call.
    #[serde(flatten)]
    pub call: ToolCall,
    /// `None` until it returns.
    pub ok: Option<bool>,
    /// The start of its output, if it failed.
    pub excerpt: Option<String>,
}

/// One thing said or done during a turn.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// The user typed this while the agent worked.
    Prompt(String),
    /// The agent thought this.
    Reasoning(String),
    /// The agent said this.
    Message(String),
    /// The agent made the call at this index of [`Turn::tools`].
    Tool(usize),
    /// The conversation was compacted.
    Compaction,
}

impl Conversation {
    /// Folds one session's events, given in the order of their arrival.
    pub fn fold(events: impl IntoIterator<Item = Event>) -> Conversation {
        let mut session = Session::default();
        let mut places: HashMap<Key, usize> = HashMap::new();
        let mut latest: Vec<Event> = Vec::new();
        for event in events {
            if let Body::Session(newer) = &event.body {
                session.update(newer);
            } else if let Some(&place) = places.get(&event.key) {
                latest[place] = event;
            } else {
                places.insert(event.key, latest.len());
                latest.push(event);
            }
        }

        let mut by_turn: HashMap<Key, Vec<Event>> = HashMap::new();
        let mut order = Vec::new();
        for event in latest {
            order.extend(event.opens_turn().then_some(event.key));
            if let Some(turn) = event.turn {
                by_turn.entry(turn).or_default().push(event);
            }
        }
        let mut turns: Vec<Turn> =
            order.iter().filter_map(|key| by_turn.remove(key)).map(Turn::fold).collect();
        turns.sort_by_key(|turn| turn.started_at);
        Conversation { session, turns }
    }
}

impl Turn {
    fn fold(events: Vec<Event>) -> Turn {
        let mut turn = Turn::default();
        let mut calls: HashMap<Key, usize> = HashMap::new();
        let mut results: Vec<ToolResult> = Vec::new();
        let mut called_at = None;
        for event in events {
            let opens = event.opens_turn();
            match event.body {
                Body::Prompt(prompt) if opens => {
                    (turn.key, turn.started_at, turn.prompt) = (event.key, event.at, prompt.text);
                }
                Body::Prompt(prompt) => turn.steps.push(Step::Prompt(prompt.text)),
                Body::Reasoning(thought) => turn.steps.push(Step::Reasoning(thought.text)),
                Body::Message(message) => turn.steps.push(Step::Message(message.text)),
                Body::ToolCall(call) => {
                    called_at = Some(event.at);
                    calls.insert(event.key, turn.tools.len());
                    turn.steps.push(Step::Tool(turn.tools.len()));
                    turn.tools.push(Tool { call, ok: None, excerpt: None });
                }
                Body::ToolResult(result) => results.push(result),
                Body::Usage(usage) => *turn.usage.get_or_insert_default() += usage.tokens(),
                Body::TurnEnd(end) => (turn.outcome, turn.ended_at) = (Some(end.outcome), Some(event.at)),
                Body::Compaction(_) => turn.steps.push(Step::Compaction),
                Body::Error(failure) => turn.error = Some(failure.reason),
                Body::Session(_) | Body::State(_) => {}
            }
        }
        // The agent took the turn up again.
        if called_at > turn.ended_at && turn.outcome == Some(Outcome::Completed) {
            (turn.outcome, turn.ended_at) = (None, None);
        }
        for result in results {
            if let Some(&index) = calls.get(&result.call) {
                (turn.tools[index].ok, turn.tools[index].excerpt) = (Some(result.ok), result.excerpt);
            }
        }
        turn.files = changed_files(&turn.tools);
        turn.error.take_if(|_| turn.outcome != Some(Outcome::Failed));
        if turn.outcome == Some(Outcome::Completed) {
            let mut after_tools = turn.steps.iter().rev().take_while(|step| !matches!(step, Step::Tool(_)));
            turn.answer = after_tools.find_map(|step| match step {
                Step::Message(text) => Some(text.clone()),
                _ => None,
            });
        }
        turn
    }
}

fn changed_files(tools: &[Tool]) -> Vec<FileEdit> {
    // A script can fail after its edit was made, and then lists only the edits that were.
    let applied =
        tools.iter().filter(|tool| tool.ok != Some(false) || tool.call.kind != crate::ToolKind::Edit);
    FileEdit::totals(applied.flat_map(|tool| &tool.call.files))
}

impl FileEdit {
    /// One entry for each file that `edits` change, by path.
    pub fn totals<'a>(edits: impl IntoIterator<Item = &'a FileEdit>) -> Vec<FileEdit> {
        let mut files: BTreeMap<&str, FileEdit> = BTreeMap::new();
        for edit in edits {
            let file =
                files.entry(&edit.path).or_insert_with(|| FileEdit { added: 0, removed: 0, ..edit.clone() });
            file.added = file.added.saturating_add(edit.added);
            file.removed = file.removed.saturating_add(edit.removed);
        }
        files.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::thread::{prose, turn_end};

    #[test]
    fn words_that_only_announce_a_tool_are_no_answer() {
        let turn = Key(0);
        let bodies = [
            Body::Prompt(prose("Go")),
            Body::Message(prose("I will look.")),
            Body::ToolCall(crate::tools::named("bash", "ls")),
        ];
        let events =
            (0..).zip(bodies).map(|(key, body)| Event { at: Time(0), key: Key(key), turn: Some(turn), body });
        let turns = Conversation::fold(events.chain([turn_end(turn, Time(1), Outcome::Completed)])).turns;
        assert_eq!((turns[0].outcome, turns[0].answer.as_deref()), (Some(Outcome::Completed), None));
    }
}
