//! The forms that an engine's dialogs take, and reading one off the screen.

use super::dialog::{Dialog, Move};
use super::rows::{Layout, Rows, split_tick};
use super::view::{Span, View, regex};
use crate::WaitingFor;

/// One kind of dialog. Its patterns are matched against the whole screen.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Form {
    /// The dialog's end, down to the end of the screen. The words and rows stop where it starts, or after its
    /// group `body`. A group `field` is an open text field, and `muted` a sample of its placeholder's colour.
    pub foot: &'static str,
    /// The words start after the last match above the foot, or at its group `body`. In a short pane there
    /// may be none, and then they start at the top.
    pub head: &'static str,
    /// What comes before the words on each line.
    pub gutter: Option<&'static str>,
    /// What is no part of the words: rules and countdowns.
    pub noise: Option<&'static str>,
    /// Shows that rows are out of sight: `more` of them, or `total` with those shown, or else at least one below.
    pub overflow: Option<&'static str>,
    pub layout: Layout,
    /// Whether rows have descriptions beneath them.
    pub described: bool,
    /// The key that takes the selected row or the field's text.
    pub confirm: &'static str,
    /// Options that are no rows, as a label and its key. They come last.
    pub keyed: &'static [(&'static str, &'static str)],
    /// The whole label of a plain yes that holds for this once.
    pub approve: Option<&'static str>,
    pub deny: Move,
    /// The label of a plain no, where that row is the way to deny.
    pub refuse: Option<&'static str>,
    /// Whether this page only follows up the denial of another.
    pub ends_denial: bool,
    pub own_answer: Option<OwnAnswer>,
}

/// The row through which a dialog takes free text.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct OwnAnswer {
    pub label: &'static str,
    pub opens: Opens,
}

/// How a row's text field opens.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Opens {
    /// The selected row is the field.
    InPlace,
    /// When the row is confirmed. `close` leaves it without answering.
    OnConfirm { close: &'static str },
    /// This key opens and closes it. The row is an answer without the text too.
    Toggle(&'static str),
}

impl Form {
    /// What most forms have in common. It is also that of a dialog which fits none.
    pub(crate) const USUAL: Form = Form {
        foot: r"\z",
        head: r"\A",
        gutter: None,
        noise: None,
        overflow: None,
        layout: Layout::Bare,
        described: false,
        confirm: "Enter",
        keyed: &[],
        approve: None,
        deny: Move::Finish("Escape"),
        refuse: None,
        ends_denial: false,
        own_answer: None,
    };

    pub(super) fn read(&'static self, view: &View, needs: Option<WaitingFor>) -> Option<Dialog> {
        let foot = view.find(self.foot)?;
        let end = foot.name("body").map_or(foot.get(0)?.start(), |body| body.end());
        let head = view.last_before(self.head, end);
        let start =
            head.and_then(|head| head.name("body").map(|body| body.start()).or(Some(head.get(0)?.end())));
        let lines = view.lines(start.unwrap_or(0)..end, self.gutter);
        let mut rows = self.layout.rows(view, &lines, self.described);
        rows.below = self.rows_below(view, &rows).unwrap_or(0);
        let field = foot.name("field").map(|field| field.range());
        if let Some(own) = &self.own_answer {
            // Typed text stands in the place of the row's label, or of its description.
            for row in &mut rows.shown {
                let holds_field = field.as_ref().is_some_and(|field| field.start <= row.span.end);
                let (tick, label) = split_tick(&row.label);
                if holds_field && row.is_selected || label == own.label {
                    (row.label, row.description) = (format!("{tick}{}", own.label), String::new());
                }
            }
        }
        let sample = foot.name("muted").map(|group| group.start());
        let typed = field.map(|field| self.typed(view, field, sample));
        Some(Dialog::new(self, needs, &self.words(view, &lines, &rows), rows, typed))
    }

    fn rows_below(&self, view: &View, rows: &Rows) -> Option<usize> {
        let note = regex(self.overflow?).captures_at(&view.text, rows.shown.last()?.span.start)?;
        let count = |group| note.name(group)?.as_str().parse::<u8>().ok().map(usize::from);
        let unseen = count("more").or_else(|| count("total")?.checked_sub(rows.shown.len()));
        Some(unseen.map_or(1, |unseen| unseen.saturating_sub(rows.above)))
    }

    fn typed(&self, view: &View, field: Span, sample: Option<usize>) -> String {
        let lines = view.lines(field, self.gutter);
        let typed = lines.iter().filter(|&line| !view.is_muted(line.clone(), sample));
        let typed = typed.map(|line| view.at(line).trim()).collect::<Vec<_>>().join(" ");
        let is_placeholder =
            !view.has_shades() && self.own_answer.as_ref().is_some_and(|own| own.label == typed);
        if is_placeholder { String::new() } else { typed.trim().to_owned() }
    }

    /// The lines that are no rows, without their common indent.
    fn words(&self, view: &View, lines: &[Span], rows: &Rows) -> String {
        let others = lines.iter().enumerate().filter(|(at, _)| !rows.lines.contains(at));
        let mut words: String = others.flat_map(|(_, line)| [view.at(line), "\n"]).collect();
        if let Some(noise) = self.noise {
            words = regex(noise).replace_all(&words, "").into_owned();
        }
        let indents = words.lines().filter_map(|line| line.find(|character| character != ' '));
        let indent = indents.min().unwrap_or(0);
        let mut lines: Vec<&str> = words.lines().map(|line| line.get(indent..).unwrap_or("")).collect();
        lines.dedup_by(|line, above| line.is_empty() && above.is_empty());
        lines.join("\n")
    }
}
