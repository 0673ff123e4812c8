//! A turn in one line.

use std::path::Path;
use std::sync::LazyLock;

use paddock_engines::{Outcome, ToolKind, Turn, one_line};
use regex::Regex;

use super::commits;
use crate::ui::words::counted;

const LENGTH: usize = 120;
/// A sentence made only of these says nothing of what was done.
const BLAND: &str = "a added all and applied are been change changed changes complete completed created delegated did done edited \
                     everything finished fixed good got great has have here i implemented is it made now of ok okay perfect ready s \
                     set summary sure task that the this updated ve what work yes";
/// With fewer words than this, what the turn did says more.
const FEWEST_WORDS: usize = 4;

/// The first sentence of its answer that says something or, failing that, what it did.
pub fn headline(turn: &Turn) -> String {
    let deeds = deeds(turn);
    let after = |start: &str| deeds.as_ref().map_or(start.to_owned(), |deeds| format!("{start}; {deeds}"));
    let line = match turn.outcome {
        Some(Outcome::Failed) => format!("Failed: {}", failure(turn)),
        Some(Outcome::Interrupted) => after("Interrupted"),
        None => after("Not finished"),
        Some(Outcome::Completed) => {
            let sentences = sentences(turn.answer.as_deref().unwrap_or_default());
            let names_a_file =
                |sentence: &str| turn.files.iter().any(|file| sentence.contains(&name(&file.path)));
            match (sentences.iter().find(|sentence| !is_bland(sentence)), &deeds) {
                (Some(sentence), Some(_)) if size(sentence) < FEWEST_WORDS && !names_a_file(sentence) => {
                    after(sentence.trim_end_matches(['.', '!', ':']))
                }
                (Some(sentence), _) => sentence.trim_end_matches(':').to_owned(),
                (None, Some(deeds)) => deeds[..1].to_uppercase() + &deeds[1..],
                (None, None) => sentences.into_iter().next().unwrap_or("Finished without words".to_owned()),
            }
        }
    };
    one_line(&line, LENGTH)
}

/// The question that an answer ends with.
pub(super) fn closing_question(answer: &str) -> Option<String> {
    sentences(answer)
        .pop()
        .filter(|last| last.ends_with(['?', '？']))
        .map(|question| one_line(&question, 200))
}

pub(super) fn failure(turn: &Turn) -> String {
    reason(turn.error.as_deref().unwrap_or("no reason is recorded"))
}

/// The part of an error that is for people. Some vendors wrap it in tags, or give the provider's JSON.
pub(super) fn reason(error: &str) -> String {
    // Python prints it with single quotes, and a long one is cut short.
    const OBJECT: &str = r#"\{.*?["']message["']:\s*(?:"((?:[^"\\]|\\.)*)|'((?:[^'\\]|\\.)*))(?:.*\}|$)"#;
    static WRAPPING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("(?s){OBJECT}|</?[a-z]+_[a-z_]+>")).expect("the pattern is valid")
    });
    WRAPPING.replace_all(error, "$1$2").replace("\\\"", "\"").replace("\\n", " ")
}

fn deeds(turn: &Turn) -> Option<String> {
    let of_kind = |kind| turn.tools.iter().filter(move |tool| tool.call.kind == kind);
    let changed = match &turn.files[..] {
        [] => None,
        files @ ([_] | [_, _]) => {
            Some(files.iter().map(|file| name(&file.path)).collect::<Vec<_>>().join(" and "))
        }
        files => Some(counted(files.len() as u64, "file")),
    };
    let commands: Vec<_> = of_kind(ToolKind::Shell).collect();
    let failed = commands.iter().filter(|tool| tool.ok == Some(false)).count();
    let ran = match &commands[..] {
        [] => None,
        [only] if only.ok == Some(true) => Some(format!("ran `{}`", one_line(&only.call.summary, 50))),
        [only] => Some(format!("tried `{}`", one_line(&only.call.summary, 50))),
        _ if failed > 0 => Some(format!("ran {} commands, of which {failed} failed", commands.len())),
        _ => Some(format!("ran {} commands", commands.len())),
    };
    let commit = commands
        .iter()
        .filter(|tool| tool.ok == Some(true))
        .flat_map(|tool| commits::made_by(&tool.call.summary))
        .next_back();
    let mut parts: Vec<String> = changed.map(|files| format!("changed {files}")).into_iter().collect();
    parts.extend(commit.map(|subject| format!("committed \"{subject}\"")).or(ran));
    let others = [(ToolKind::Agent, "delegated", "task"), (ToolKind::Read, "read", "file")];
    let other = others.into_iter().find_map(|(kind, verb, noun)| {
        Some(of_kind(kind).count() as u64)
            .filter(|count| *count > 0)
            .map(|count| format!("{verb} {}", counted(count, noun)))
    });
    (!parts.is_empty()).then(|| parts.join(", ")).or(other)
}

fn name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The prose of a Markdown text, without its code, tables, headings and marks.
fn sentences(text: &str) -> Vec<String> {
    if serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok() && text.starts_with(['{', '[']) {
        return Vec::new();
    }
    let (mut sentences, mut is_code) = (Vec::new(), false);
    for line in text.lines().map(str::trim) {
        if line.starts_with("```") {
            is_code = !is_code;
        } else if !is_code && !line.starts_with(['|', '#']) {
            let line = line.replace("**", "");
            let mut rest = line.trim_start_matches(['-', '*', '>', '•', ' ']);
            while !rest.is_empty() {
                let ends = |&(at, mark): &(usize, &str)| {
                    let after = &rest[at + mark.len()..];
                    !mark.is_ascii()
                        || (after.starts_with(' ') && !after.trim_start().starts_with(char::is_lowercase))
                };
                let end = rest
                    .match_indices(['.', '!', '?', '。', '！', '？'])
                    .find(ends)
                    .map_or(rest.len(), |(at, mark)| at + mark.len());
                sentences.push(rest[..end].to_owned());
                rest = rest[end..].trim_start();
            }
        }
    }
    // The number of a list's item is cut off as a sentence of its own.
    if sentences.len() > 1 {
        sentences.retain(|sentence| sentence.contains(char::is_alphabetic));
    }
    sentences
}

fn is_bland(sentence: &str) -> bool {
    let lower = sentence.to_lowercase();
    lower
        .split(|letter: char| !letter.is_alphanumeric())
        .all(|word| word.is_empty() || BLAND.split(' ').any(|bland| bland == word))
}

/// In words, of which a script without spaces has about one for every two characters.
fn size(sentence: &str) -> usize {
    sentence.split_whitespace().count() + sentence.chars().filter(|letter| *letter >= '\u{2e80}').count() / 2
}

#[cfg(test)]
mod tests {
    use paddock_engines::FileEdit;

    use super::*;

    fn of(answer: &str, files: &[&str]) -> String {
        let files =
            files.iter().map(|path| FileEdit { path: (*path).to_owned(), added: 1, removed: 0 }).collect();
        headline(&Turn {
            outcome: Some(Outcome::Completed),
            answer: Some(answer.to_owned()),
            files,
            ..Turn::default()
        })
    }

    #[test]
    fn it_is_the_first_sentence_that_says_something() {
        let answer = "Done! Here's a summary:\n\n## Changes\n```\nlet a = 1;\n```\n1. **Raised** the time-out in `a.rs`, e.g. for CI. More.";
        assert_eq!(of(answer, &["/p/a.rs"]), "Raised the time-out in `a.rs`, e.g. for CI.");
        assert_eq!(of("テストを修正しました。次は何ですか？", &["/p/a.rs"]), "テストを修正しました。");
    }

    #[test]
    fn a_bland_answer_gives_way_to_what_was_done() {
        assert_eq!(of("All done.", &["/p/a.rs", "/p/b.rs"]), "Changed a.rs and b.rs");
        assert_eq!(of(r#"{"status": "the work went well"}"#, &["/p/a.rs"]), "Changed a.rs");
        assert_eq!(of("Tests pass.", &["/p/a.rs"]), "Tests pass; changed a.rs");
        assert_eq!(of("Done.", &[]), "Done.");
    }

    #[test]
    fn a_providers_json_is_cut_to_its_message() {
        assert_eq!(
            reason(r#"400 {"error":{"message":"bad model"},"type":"error"} (x)"#),
            "400 bad model (x)"
        );
        assert_eq!(reason(r#"{'error': {'message': "it's cut"#), "it's cut");
        assert_eq!(reason("<tool_use_error>no {such} file</tool_use_error>"), "no {such} file");
    }
}
