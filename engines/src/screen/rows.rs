//! Finding a dialog's rows, and the one that is selected.

use super::view::{Span, View, regex};

const NUMBER: &str = r"^([0-9]{1,2})\.(?: +|$)";
const BARE_NUMBER: &str = r"^([0-9]{1,2}) +";

/// How a dialog sets out its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// There are none.
    Bare,
    /// A list, numbered or not, with this sign before the selected row.
    Marked(char),
    /// The same, numbered without full stops.
    Counted(char),
    /// A numbered list in which the selected row has another background.
    Lit,
    /// Rows such as `1 (○) Yes` or `z [ ] Other`, of which the selected one has another background.
    Radio,
    /// The dialog's last line, on which the selected button has another background.
    Buttons,
}

pub(super) struct Row {
    pub label: String,
    pub description: String,
    pub is_selected: bool,
    /// From the label's start to the end of the row's last line.
    pub span: Span,
}

#[derive(Default)]
pub(super) struct Rows {
    pub shown: Vec<Row>,
    /// How many are out of sight, on either side.
    pub above: usize,
    pub below: usize,
    /// Which of the dialog's lines they take up.
    pub lines: Span,
}

/// One line, taken as if it began a row.
struct Line {
    mark: Option<char>,
    number: Option<usize>,
    /// Where the number or else the label starts.
    column: usize,
    label: Span,
}

impl Line {
    fn of(view: &View, span: &Span, mark: Option<char>, number: &'static str) -> Line {
        let text = view.at(span).trim_start();
        let mark = mark.filter(|&mark| text.starts_with(mark));
        // Arrows take the mark's place where a list scrolls.
        let rest = text.strip_prefix(|first| Some(first) == mark || "↑↓".contains(first)).unwrap_or(text);
        // A menu may tick its current value.
        let rest = rest.trim_start_matches([' ', '✔']);
        let numbered = regex(number).captures(rest);
        let start = span.end - rest.len();
        Line {
            mark,
            number: numbered.as_ref().and_then(|found| found[1].parse().ok()),
            column: view.column(start),
            label: start + numbered.map_or(0, |found| found[0].len())..span.end,
        }
    }
}

impl Layout {
    /// The rows among a dialog's `lines`. `described` says that a row's further lines may be its description.
    pub(super) fn rows(self, view: &View, lines: &[Span], described: bool) -> Rows {
        let rows = match self {
            Layout::Bare => None,
            Layout::Marked(mark) => list(view, lines, Some(mark), NUMBER, described),
            Layout::Counted(mark) => list(view, lines, Some(mark), BARE_NUMBER, described),
            Layout::Lit => list(view, lines, None, NUMBER, described),
            Layout::Radio => radio(view, lines, described),
            Layout::Buttons => buttons(view, lines),
        };
        rows.unwrap_or_default()
    }

    /// The keys that select the row before and the row after.
    pub(super) fn arrows(self) -> (&'static str, &'static str) {
        if self == Layout::Buttons { ("Left", "Right") } else { ("Up", "Down") }
    }
}

/// A label's tick box, if it has one, with any number after it, and the rest.
pub(super) fn split_tick(label: &str) -> (&str, &str) {
    label.split_at(regex(r"^\[.\] (\d+\. )?").find(label).map_or(0, |tick| tick.end()))
}

fn buttons(view: &View, lines: &[Span]) -> Option<Rows> {
    let last = lines.iter().rposition(|line| !line.is_empty())?;
    let line = &lines[last];
    let button = |label: regex::Match| {
        let span = line.start + label.start()..line.start + label.end();
        let is_selected = is_lit(view, line, span.start);
        Row { label: label.as_str().to_owned(), description: String::new(), is_selected, span }
    };
    let shown = regex(r"\S+(?: \S+)*").find_iter(view.at(line)).map(button).collect();
    Some(Rows { shown, lines: last..last + 1, ..Rows::default() })
}

fn radio(view: &View, lines: &[Span], described: bool) -> Option<Rows> {
    let lead = |line: &Span| regex(r"^ *\w (?:\(.\) |(?<tick>\[.\] ))").captures(view.at(line));
    let last = lines.iter().rposition(|line| lead(line).is_some())?;
    let first = lines[..last].iter().rposition(Span::is_empty).map_or(0, |blank| blank + 1);
    let starts: Vec<_> = (first..lines.len()).filter_map(|at| Some((at, lead(&lines[at])?))).collect();
    let shown = starts.iter().enumerate().map(|(index, (at, lead))| {
        let line = &lines[*at];
        let label = line.start + lead.name("tick").map_or(lead[0].len(), |tick| tick.start())..line.end;
        let more = &lines[at + 1..starts.get(index + 1).map_or(at + 1, |(next, _)| *next)];
        // In a question the dot marks the answer so far, and elsewhere the selection. `❯` is an open field.
        let is_marked = view.at(&label).starts_with('❯') || !described && lead[0].contains('●');
        let is_selected = is_marked || described && is_lit(view, line, label.start);
        Row { is_selected, ..row(view, &label, more, described) }
    });
    Some(Rows { shown: shown.collect(), lines: starts[0].0..last + 1, ..Rows::default() })
}

/// Buttons that are not selected have the background of their line, or of its gutter.
fn is_lit(view: &View, line: &Span, at: usize) -> bool {
    let unlit = [line.start, line.start.saturating_sub(1)];
    unlit.iter().all(|&plain| view.style(plain).background != view.style(at).background)
}

fn list(
    view: &View,
    spans: &[Span],
    mark: Option<char>,
    number: &'static str,
    described: bool,
) -> Option<Rows> {
    let lines: Vec<Line> = spans.iter().map(|span| Line::of(view, span, mark, number)).collect();
    // The text above may hold lists and marks of its own, so the search is from the bottom.
    let marked = lines.iter().rposition(|line| line.mark.is_some());
    if mark.is_some() && marked.is_none() {
        return None;
    }
    let paragraph = |at: usize| {
        let start = spans[..at].iter().rposition(Span::is_empty).map_or(0, |blank| blank + 1);
        start..spans[at..].iter().position(Span::is_empty).map_or(spans.len(), |blank| at + blank)
    };
    let anchor = marked.or_else(|| lines.iter().rposition(|line| line.number.is_some()))?;
    let around = paragraph(anchor);
    let mut starts = numbered(&lines[..around.end]);
    let in_numbered_list = starts.last().is_some_and(|&last| last >= around.start && starts[0] <= anchor);
    if !in_numbered_list {
        starts = around.clone().filter(|&at| lines[at].column == lines[anchor].column).collect();
    }
    let last = *starts.last()?;
    // A note on scrolling may follow the last row at once.
    let is_note = |at: &usize| regex(r"^ *([↑↓]|\+\d+ more)").is_match(view.at(&spans[*at]));
    let end = (last + 1..around.end).find(is_note).unwrap_or(around.end);
    // A list of tick boxes may end in a button, which has no number.
    let has_boxes = !split_tick(view.at(&lines[last].label)).0.is_empty();
    if has_boxes
        && end - 1 > last
        && lines[end - 1].column == lines[last].column + "1. ".len()
        && mark.is_some()
    {
        starts.push(end - 1);
    }
    let row = |(index, &start): (usize, &usize)| {
        let more = &spans[start + 1..starts.get(index + 1).copied().unwrap_or(end)];
        let is_selected = match marked {
            Some(marked) => marked == start,
            None => is_lit(view, &spans[start], lines[start].label.start),
        };
        Row { is_selected, ..row(view, &lines[start].label, more, described) }
    };
    Some(Rows {
        shown: starts.iter().enumerate().map(row).collect(),
        below: 0,
        above: lines[starts[0]].number.filter(|_| in_numbered_list).map_or(0, |n| n.saturating_sub(1)),
        lines: starts[0]..end,
    })
}

/// The lines of the last list that counts up by ones.
fn numbered(lines: &[Line]) -> Vec<usize> {
    let mut starts: Vec<usize> = Vec::new();
    for (at, line) in lines.iter().enumerate().rev() {
        let Some(number) = line.number else { continue };
        match starts.last().map(|&below| &lines[below]) {
            // That was a description with a number of its own.
            Some(below) if below.column > line.column + 1 && starts.len() == 1 && below.mark.is_none() => {
                starts[0] = at;
            }
            Some(below) if below.number != Some(number + 1) || below.column.abs_diff(line.column) > 1 => {}
            _ => starts.push(at),
        }
    }
    starts.reverse();
    starts
}

/// A description stands beside its label, after a gap, or else beneath it in another ink. Either may wrap.
fn row(view: &View, first: &Span, more: &[Span], described: bool) -> Row {
    let side_by_side = |line: &Span| {
        let text = view.at(line).trim();
        text.split_once("  ").unwrap_or((text, ""))
    };
    let ink = |line: &Span| {
        let style = view.style(line.end.saturating_sub(1));
        (style.foreground, style.background, style.faint)
    };
    let (label, beside) = side_by_side(first);
    let (mut labels, mut descriptions) = (vec![label], vec![beside]);
    for line in more {
        let text = view.at(line).trim_start();
        if beside.is_empty() {
            let wraps = !described || descriptions.len() == 1 && view.has_shades() && ink(line) == ink(first);
            if wraps { labels.push(text) } else { descriptions.push(text) }
        } else if view.column(line.end - text.len()) <= view.column(first.start) {
            let (label, beside) = side_by_side(line);
            labels.push(label);
            descriptions.push(beside);
        } else {
            descriptions.push(text);
        }
    }
    let joined =
        |parts: Vec<&str>| parts.into_iter().flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let span = first.start..more.last().unwrap_or(first).end;
    Row { label: joined(labels), description: joined(descriptions), is_selected: false, span }
}
