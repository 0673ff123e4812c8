//! A recap as a note for another agent, or for a model.

use paddock_engines::{Outcome, one_line};

use super::Recap;
use super::text::latest;

const OPENING: &str = "You are taking over from another coding agent";
const GOAL: &str = "\n\n## Goal\n";
const DONE: &str = "\n\n## Done so far\n";
const TURNS: usize = 30;
/// The characters that are quoted of one message.
const QUOTED: usize = 6000;

impl Recap {
    /// The first prompt of the agent that takes over.
    pub fn handoff_note(&self) -> String {
        format!(
            "{OPENING} in this directory. This note is made from its transcript, which `paddock show {}` prints in full.{}\n\n\
             Check the state of the files, then carry on with what is open. If nothing is, say so and wait.",
            self.id,
            self.account()
        )
    }

    /// The goal, what is done, the files, the last exchange and what is open.
    pub(super) fn account(&self) -> String {
        // A session that began with a note has that note's goal, and carries on from its deeds.
        let first = self.turns.first().map_or("", |turn| &turn.prompt);
        let inherited = first.contains(OPENING).then(|| first.split_once(GOAL)?.1.split_once(DONE)).flatten();
        let (goal, before) = inherited.map_or((quoted(first), ""), |(goal, rest)| {
            (goal.to_owned(), rest.split("\n\n").next().unwrap_or_default())
        });
        let asked = |prompt: &str| {
            if prompt.contains(OPENING) { "Take over".to_owned() } else { one_line(prompt, 160) }
        };
        let own = self.turns.iter().map(|turn| format!("{} → {}", asked(&turn.prompt), turn.headline));
        let done: Vec<String> =
            before.lines().filter_map(|line| Some(line.strip_prefix("- ")?.to_owned())).chain(own).collect();
        let list =
            |items: &[String]| items.iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n");

        let mut note = format!("{GOAL}{goal}{DONE}{}", list(latest(&done, TURNS).1));
        let lists = [
            ("Files changed", self.file_lines()),
            ("Commands", self.command_lines()),
            ("Commits", self.commits.clone()),
        ];
        for (heading, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
            note += &format!("\n\n## {heading}\n{}", list(items));
        }
        if let Some(last) = self.turns.last() {
            let is_goal = self.turns.len() == 1;
            let prompt = if is_goal {
                "The user's request was the goal above.".to_owned()
            } else {
                format!("The user said:\n{}", quoted(&last.prompt))
            };
            let reply = last.reply.as_ref().map_or("The agent gave no reply.".to_owned(), |reply| {
                format!("The agent replied:\n{}", quoted(reply))
            });
            note += &format!("\n\n## Last exchange\n{prompt}\n\n{reply}");
        }
        let state = match self.outcome {
            Some(Outcome::Completed) => "Its last turn was completed.",
            Some(Outcome::Interrupted) => "The user interrupted its last turn.",
            Some(Outcome::Failed) => "What was last asked is not finished.",
            None => "Its last turn was cut off.",
        };
        note + "\n\n## Open\n" + format!("{state} {}", self.needs.as_deref().unwrap_or_default()).trim_end()
    }
}

fn quoted(text: &str) -> String {
    let end = text.char_indices().nth(QUOTED).map_or(text.len(), |(at, _)| at);
    let lines = text[..end].lines().chain((end < text.len()).then_some("[cut short]"));
    lines.map(|line| format!("> {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}
