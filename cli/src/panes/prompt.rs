//! A prompt as users give it, and the name that it suggests.

use std::io::{self, Read};

use anyhow::{Context, Result, ensure};
use paddock_engines::one_line;

use crate::observe::name_from;

/// Several times what any model can take in.
const SIZE_LIMIT: usize = 16 << 20;
const WORDS_IN_A_NAME: usize = 3;
const LONGEST_NAME: usize = 32;
const FILLERS: &[&str] = &[
    "a", "all", "an", "and", "are", "at", "be", "can", "could", "do", "for", "from", "i", "in", "is", "it",
    "masked", "me", "my", "of", "on", "our", "please", "s", "that", "the", "this", "to", "we", "with",
    "would", "you",
];

/// Text that cannot end a paste, or press a key.
pub struct Prompt(String);

impl Prompt {
    pub fn new(text: &str) -> Result<Prompt> {
        ensure!(
            text.len() <= SIZE_LIMIT,
            "the prompt is over {} MB: put it in a file, and name that",
            SIZE_LIMIT >> 20
        );
        let lines = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let text = crate::ui::harmless(&lines).trim().to_owned();
        ensure!(!text.is_empty(), "the prompt is empty");
        Ok(Prompt(text))
    }

    /// `None` if the input is empty.
    pub fn from_stdin() -> Result<Option<Prompt>> {
        let text = io::read_to_string(io::stdin().take(SIZE_LIMIT as u64 + 1));
        let text = text.context("cannot read the prompt, which must be UTF-8 text")?;
        (!text.trim().is_empty()).then(|| Prompt::new(&text)).transpose()
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn name(&self) -> Option<String> {
        let words = name_from(&one_line(&self.0, 200))?;
        let telling: Vec<&str> =
            words.split('-').filter(|word| !FILLERS.contains(word)).take(WORDS_IN_A_NAME).collect();
        name_from(&telling.join("-").chars().take(LONGEST_NAME).collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_loses_only_what_would_press_keys() {
        let saved = "\u{feff}one\r\n\ttwo\r\x1b[201~three\x03 é $(x);\r\n";
        assert_eq!(Prompt::new(saved).unwrap().text(), "one\n\ttwo\nthree é $(x);");
        assert!(Prompt::new(" \x1b[0m\n").is_err());
    }

    #[test]
    fn a_name_is_the_first_telling_words_and_never_a_key() {
        let name = |text: &str| Prompt::new(text).unwrap().name();
        assert_eq!(name("Please fix the flaky test in CI").unwrap(), "fix-flaky-test");
        assert_eq!(name("Use sk-abcdefghijklmnopqrstuvwxyz for billing").unwrap(), "use-billing");
        assert_eq!(name(&"長".repeat(99)).unwrap().chars().count(), LONGEST_NAME);
        assert_eq!(name("do it!"), None);
    }
}
