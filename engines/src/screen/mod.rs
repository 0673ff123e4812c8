//! Reading an agent's pane: its state, its prompt box and its dialogs, and which keys to press there.
//!
//! Each engine's [`Signs`] are tables of patterns. Nothing here touches a terminal.

mod dialog;
mod form;
mod prompt;
mod rows;
mod styles;
mod view;

use std::borrow::Cow;
use std::time::Duration;

pub use dialog::{Choice, Dialog, Move};
pub(crate) use form::{Form, Opens, OwnAnswer};
pub(crate) use prompt::{IMAGE_PATH, PromptBox, ZERO_WIDTH_SPACE};
pub(crate) use rows::Layout;
use styles::Style;
use view::{View, regex};

use crate::{Mode, Sighting};

/// What a pane shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Screen {
    /// The title that the program set.
    pub title: String,
    /// The visible text.
    pub text: String,
    /// Each style, with the offset in `text` at which it starts.
    styles: Vec<(usize, Style)>,
}

impl Screen {
    /// From the output of `tmux capture-pane -p`. It shows the state, but steering needs styles.
    pub fn plain(title: &str, text: &str) -> Screen {
        Screen { title: title.to_owned(), text: text.to_owned(), styles: Vec::new() }
    }

    /// From the output of `tmux capture-pane -p -e`.
    pub fn styled(title: &str, captured: &str) -> Screen {
        let (text, styles) = styles::split(captured);
        Screen { title: title.to_owned(), text, styles }
    }

    /// The last so many lines that are not blank.
    pub fn last_words(&self, lines: usize) -> String {
        let all = self.text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        let mut last: Vec<&str> = all.rev().take(lines).collect();
        last.reverse();
        last.join("\n")
    }
}

/// Where a sign must be. The conversation above the footer can quote anything, so it is never searched.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Title,
    /// The last so many lines that are not blank.
    Footer(usize),
}

/// The keys that steer an engine outside its dialogs, by their tmux names.
#[derive(Clone, Copy, Debug)]
pub struct Keys {
    /// They end the running turn, pressed one at a time.
    pub interrupt: &'static [&'static str],
    /// The pause after each of those.
    pub interrupt_pause: Duration,
    /// Pressed again and again, they empty the prompt box. They do nothing to an empty one.
    pub clear_draft: &'static [&'static str],
    /// The least pause between a bracketed paste showing in the box and Enter.
    pub enter_after: Duration,
}

impl Keys {
    pub(crate) const USUAL: Keys = Keys {
        interrupt: &["Escape"],
        interrupt_pause: Duration::from_millis(100),
        // The cursor may be anywhere. The single deletions join lines, and leave shell mode.
        clear_draft: &["C-u", "BSpace", "C-k", "DC"],
        // Enter was taken with no pause at all. This is a margin for a pop-up to settle.
        enter_after: Duration::from_millis(50),
    };
}

/// How an engine's screens are read and its keys are chosen.
pub struct Signs {
    /// In order of precedence.
    pub(crate) states: &'static [(Place, &'static str, Sighting)],
    /// Whether an idle screen proves that a turn is over. Some vendors hide their sign of work while text streams.
    pub idle_is_certain: bool,
    /// Matches from the first column of a side panel, which is cut from every line.
    pub(crate) sidebar: Option<&'static str>,
    /// The sign of a window that floats over the prompt box and the dialogs.
    pub(crate) overlay: Option<&'static str>,
    pub(crate) prompt: PromptBox,
    /// The prompts that the engine would take for something else, each with what to put before it.
    pub(crate) shields: &'static [(&'static str, &'static str)],
    /// In order of precedence.
    pub(crate) forms: &'static [Form],
    /// The keys for use outside dialogs.
    pub keys: Keys,
}

impl Signs {
    /// What `screen` shows, if it is one that the engine knows.
    pub fn read(&self, screen: &Screen) -> Option<Sighting> {
        let sighting = self.states.iter().find_map(|&(place, pattern, sighting)| {
            let found = match place {
                Place::Title => regex(pattern).is_match(&screen.title),
                Place::Footer(lines) => regex(pattern).is_match(&screen.last_words(lines)),
            };
            found.then_some(sighting)
        })?;
        // A picker can hide the sign of work.
        let is_clear = || self.view(screen).is_some_and(|view| !self.prompt.is_covered(&view));
        (sighting != Sighting::Idle || is_clear()).then_some(sighting)
    }

    /// What the prompt box holds, or `None` if typed text would not go there.
    ///
    /// A placeholder counts as empty, and shell mode as a leading `!`. Long text is given as it is shown:
    /// wrapped, scrolled or folded into a chip.
    pub fn draft(&self, screen: &Screen) -> Option<String> {
        if matches!(self.read(screen), Some(Sighting::Waiting(_) | Sighting::Dialog)) {
            return None;
        }
        self.prompt.draft(&self.view(screen)?)
    }

    /// The dialog that has the keyboard. One of an unknown form has no options.
    pub fn dialog(&self, screen: &Screen) -> Option<Dialog> {
        let needs = match self.read(screen)? {
            Sighting::Waiting(needs) => Some(needs),
            Sighting::Dialog => None,
            Sighting::Idle | Sighting::Working => return None,
        };
        let view = self.view(screen)?;
        let known = self.forms.iter().find_map(|form| form.read(&view, needs));
        known.or_else(|| Some(Dialog::unknown(&screen.last_words(6), needs)))
    }

    /// The permission mode, where the words under the prompt box leave no doubt of it.
    pub fn mode(&self, screen: &Screen) -> Option<Mode> {
        self.prompt.mode(&self.view(screen)?)
    }

    /// What to paste so that `prompt` arrives as a prompt. Only the white space around it changes,
    /// which may gain a zero-width space.
    pub fn as_text<'a>(&self, prompt: &'a str) -> Cow<'a, str> {
        prompt::as_text(prompt, self.shields)
    }

    /// `None` under an overlay, which would get the keys that were meant for what it covers.
    fn view(&self, screen: &Screen) -> Option<View> {
        let view = View::of(screen, self.sidebar);
        self.overlay.and_then(|pattern| view.find(pattern)).is_none().then_some(view)
    }
}
