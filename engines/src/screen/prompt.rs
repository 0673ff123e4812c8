//! The prompt box: what it holds, and what may be pasted into it.

use std::borrow::Cow;

use regex::Captures;

use super::view::{View, regex};
use crate::Mode;

pub(crate) struct PromptBox {
    /// The box and all below it. Its groups are `draft`, the lines of text; `shell`, if the box is in shell
    /// mode; and `muted`, a sample of the placeholder's colour where that is not simply faint.
    pub frame: &'static str,
    /// What comes before the text on each of those lines.
    pub gutter: Option<&'static str>,
    /// The whole of a placeholder, for screens on which its style does not give it away.
    pub placeholder: Option<&'static str>,
    /// Signs that something else has the keyboard, though the frame is in sight.
    pub covered: &'static [&'static str],
    /// Sought in the frame's group `status`, or else below the text.
    pub modes: &'static [(&'static str, Mode)],
}

impl PromptBox {
    pub(super) fn is_covered(&self, view: &View) -> bool {
        self.covered.iter().any(|pattern| view.find(pattern).is_some())
    }

    fn frame<'a>(&self, view: &'a View) -> Option<Captures<'a>> {
        view.find(self.frame).filter(|_| !self.is_covered(view))
    }

    pub(super) fn draft(&self, view: &View) -> Option<String> {
        let frame = self.frame(view)?;
        let mut lines = view.lines(frame.name("draft")?.range(), self.gutter);
        let sample = frame.name("muted").map(|group| group.start());
        lines.retain(|line| !view.is_muted(line.clone(), sample));
        let text = lines.iter().map(|line| view.at(line)).collect::<Vec<_>>().join("\n");
        // In shell mode the box has no sample of the muted colour.
        let styles_tell = view.has_shades() && frame.name("shell").is_none();
        let is_placeholder =
            !styles_tell && self.placeholder.is_some_and(|pattern| regex(pattern).is_match(text.trim()));
        let shell = if frame.name("shell").is_some() { "!" } else { "" };
        Some(format!("{shell}{}", if is_placeholder { "" } else { text.trim() }))
    }

    pub(super) fn mode(&self, view: &View) -> Option<Mode> {
        let frame = self.frame(view)?;
        let below = &view.text[frame.name("draft")?.end()..];
        let footer = frame.name("status").map_or(below, |status| status.as_str());
        self.modes.iter().find_map(|&(pattern, mode)| regex(pattern).is_match(footer).then_some(mode))
    }
}

/// A shield for engines that trim a prompt before they look at it.
pub(crate) const ZERO_WIDTH_SPACE: &str = "\u{200b}";

/// A lone path of an image, which some engines replace with the image.
pub(crate) const IMAGE_PATH: &str = r#"(?i)\A(\S+|['"~./].*)\.(png|jpe?g|gif|webp|avif|bmp|svg|pdf)['"]?\z"#;

/// A last word that opens a completion pop-up, or a backslash that continues the line: either swallows Enter.
/// A lone `/command` is not among them, since its pop-up is what runs it.
const OPEN_ENDED: &str = r"(\s[@$:/]|\A[@$:]|\A/\S*/)\S*\z|\\\z";

pub(super) fn as_text<'a>(prompt: &'a str, shields: &[(&'static str, &str)]) -> Cow<'a, str> {
    let prompt = prompt.trim();
    let before = shields.iter().find(|(pattern, _)| regex(pattern).is_match(prompt));
    let after = if regex(OPEN_ENDED).is_match(prompt) { " " } else { "" };
    match (before.map_or("", |(_, shield)| shield), after) {
        ("", "") => prompt.into(),
        (before, after) => format!("{before}{prompt}{after}").into(),
    }
}
