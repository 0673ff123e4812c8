//! Reading an agent's state from its pane.

use std::sync::OnceLock;

use regex::Regex;

use crate::Sighting;

/// What a pane shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Screen {
    /// The title that the program set.
    pub title: String,
    /// The visible text.
    pub text: String,
}

/// Where a sign must be. The conversation above the footer can quote anything, so it is never searched.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Title,
    /// The last so many lines that are not blank.
    Footer(usize),
}

/// The patterns by which an engine's screens are known, in order of precedence.
pub struct Signs {
    signs: &'static [(Place, &'static str, Sighting)],
    compiled: OnceLock<Vec<Regex>>,
    /// Whether an idle screen proves that a turn is over. Some vendors hide their sign of work while text streams.
    pub idle_is_certain: bool,
}

impl Signs {
    pub(crate) const fn new(
        signs: &'static [(Place, &'static str, Sighting)],
        idle_is_certain: bool,
    ) -> Signs {
        Signs { signs, compiled: OnceLock::new(), idle_is_certain }
    }

    /// What `screen` shows, if it is one that the engine knows.
    pub fn read(&self, screen: &Screen) -> Option<Sighting> {
        let compile = |(_, pattern, _): &(_, &str, _)| Regex::new(pattern).expect("the signs are valid");
        let patterns = self.compiled.get_or_init(|| self.signs.iter().map(compile).collect());
        let lines: Vec<&str> =
            screen.text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
        self.signs.iter().zip(patterns).find_map(|(&(place, _, sighting), pattern)| {
            let found = match place {
                Place::Title => pattern.is_match(&screen.title),
                Place::Footer(count) => {
                    pattern.is_match(&lines[lines.len().saturating_sub(count)..].join("\n"))
                }
            };
            found.then_some(sighting)
        })
    }
}
