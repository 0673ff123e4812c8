//! A screen made ready for patterns that span lines and look at styles.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use regex::{Captures, Regex};

use super::Screen;
use super::styles::Style;

/// Offsets in a view's text.
pub(super) type Span = Range<usize>;

/// A pattern from an engine's tables, compiled at its first use.
pub(super) fn regex(pattern: &'static str) -> &'static Regex {
    static COMPILED: Mutex<BTreeMap<&str, &Regex>> = Mutex::new(BTreeMap::new());
    let compile = || &*Box::leak(Box::new(Regex::new(pattern).expect("the signs are valid")));
    COMPILED.lock().unwrap_or_else(PoisonError::into_inner).entry(pattern).or_insert_with(compile)
}

/// Every line is trimmed at its end and has a line feed, all spaces are plain, and the last line is not blank.
///
/// In a pattern, a group named `bold` must start in bold, and one named `cursor` must hold a cell in inverse
/// video. A screen without styles passes both.
pub(super) struct View {
    pub text: String,
    /// One for each byte.
    styles: Vec<Style>,
    is_styled: bool,
}

impl View {
    pub fn of(screen: &Screen, sidebar: Option<&'static str>) -> View {
        let width = sidebar.and_then(|pattern| {
            let before = &screen.text[..regex(pattern).find(&screen.text)?.start()];
            Some(before.rsplit('\n').next()?.chars().map(columns).sum::<usize>())
        });
        let mut view = View { text: String::new(), styles: Vec::new(), is_styled: !screen.styles.is_empty() };
        let mut changes = screen.styles.iter().peekable();
        let (mut style, mut column) = (Style::default(), 0);
        for (offset, character) in screen.text.char_indices() {
            while let Some(&(_, next)) = changes.next_if(|&&(start, _)| start <= offset) {
                style = next;
            }
            if character == '\n' {
                // Where a cursor's blank is a line's last cell, tmux can drop it and print only its style.
                let ends_styled = screen.styles.binary_search_by_key(&offset, |&(start, _)| start).is_ok();
                if ends_styled && style.inverse {
                    view.text.push(' ');
                    view.styles.push(style);
                }
                view.end_line(&[' ']);
                column = 0;
            } else if width.is_none_or(|width| column < width) {
                view.text.push(if character.is_whitespace() { ' ' } else { character });
                view.styles.resize(view.text.len(), style);
                column += columns(character);
            }
        }
        view.end_line(&[' ', '\n']);
        view
    }

    /// The line feed stands in for a cursor among the blanks that go.
    fn end_line(&mut self, blanks: &[char]) {
        self.text.truncate(self.text.trim_end_matches(blanks).len());
        let inverse = self.styles.drain(self.text.len()..).any(|style| style.inverse);
        self.text.push('\n');
        self.styles.push(Style { inverse, ..Style::default() });
    }

    /// The last match of `pattern` that ends by `end`.
    pub fn last_before(&self, pattern: &'static str, end: usize) -> Option<Captures<'_>> {
        let has_its_styles = |found: &Captures| {
            found.name("bold").is_none_or(|group| self.style(group.start()).bold)
                && found.name("cursor").is_none_or(|group| group.range().any(|at| self.style(at).inverse))
        };
        let matches = regex(pattern).captures_iter(&self.text[..end]);
        matches.filter(|found| !self.is_styled || has_its_styles(found)).last()
    }

    pub fn find(&self, pattern: &'static str) -> Option<Captures<'_>> {
        self.last_before(pattern, self.text.len())
    }

    pub fn style(&self, at: usize) -> Style {
        self.styles.get(at).copied().unwrap_or_default()
    }

    /// Whether muted text would look different from typed text. Under `NO_COLOR` it may not.
    pub fn has_shades(&self) -> bool {
        self.styles.iter().any(|style| style.faint || style.foreground.is_some())
    }

    /// Whether `span` is a hint and not typed text: faint, italic, or in the colour that the text at `sample` has.
    pub fn is_muted(&self, span: Span, sample: Option<usize>) -> bool {
        let grey = sample.and_then(|at| self.style(at).foreground);
        let is_muted =
            |style: &Style| style.faint || style.italic || grey.is_some() && style.foreground == grey;
        let inked =
            self.text[span.clone()].char_indices().filter(|(_, character)| !character.is_whitespace());
        let mut styles = inked.map(|(at, _)| self.style(span.start + at)).peekable();
        // A drawn cursor covers a hint's first letter.
        styles.next_if(|style| style.inverse || style.underlined);
        styles.peek().is_some() && styles.all(|style| is_muted(&style))
    }

    /// The lines of `span`, each without what `gutter` matches at its start, or as its group `text`.
    pub fn lines(&self, span: Span, gutter: Option<&'static str>) -> Vec<Span> {
        let (gutter, mut start) = (gutter.map(regex), span.start);
        let lines = self.text[span].split_inclusive('\n').map(|whole| {
            let line = whole.trim_end_matches('\n');
            let found = gutter.and_then(|gutter| gutter.captures(line));
            let kept = found.map_or(0..line.len(), |found| {
                found.name("text").map_or(found[0].len()..line.len(), |text| text.range())
            });
            let kept = start + kept.start..start + kept.end;
            start += whole.len();
            kept
        });
        lines.collect()
    }

    /// How many characters come before `at` on its line.
    pub fn column(&self, at: usize) -> usize {
        self.text[..at].chars().rev().take_while(|&character| character != '\n').count()
    }

    pub fn at(&self, span: &Span) -> &str {
        &self.text[span.clone()]
    }
}

/// Near enough to find the gap before a sidebar: East Asian scripts and emoji are wide.
fn columns(character: char) -> usize {
    if character >= '\u{2e80}' { 2 } else { 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cursor_is_seen_though_tmux_has_trimmed_its_cell() {
        for captured in ["draft\x1b[7m \x1b[0m\nrule", "draft\x1b[7m\n\x1b[0mrule"] {
            let view = View::of(&Screen::styled("", captured), None);
            assert!(view.find(r"(?<cursor>draft\n)").is_some() && view.find("(?<cursor>rule)").is_none());
        }
    }
}
