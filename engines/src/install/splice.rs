//! Adding to and removing from JSON text, such that one undoes the other byte for byte.
//!
//! Editors that work on a syntax tree re-indent a container when it gains a member, and cannot restore it.

use std::ops::Range;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, parse_to_ast};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::ser::{PrettyFormatter, Serializer};

/// JSON, with comments and trailing commas.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A parsed text. Each edit returns a new text, to be parsed again.
pub(super) struct Document<'a> {
    text: &'a str,
    pub root: Option<Value<'a>>,
    commas: Vec<usize>,
}

/// A settings file as a struct, if it has that shape.
pub(crate) fn parse_settings<T: DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_value(Document::parse(text).ok()?.root?.into()).ok()
}

/// The member of an object with this name. Of two, vendors use the last.
pub(super) fn member<'v, 'a>(object: &'v Value<'a>, name: &str) -> Option<(usize, &'v Value<'a>)> {
    let properties = &object.as_object()?.properties;
    let index = properties.iter().rposition(|property| property.name.as_str() == name)?;
    Some((index, &properties[index].value))
}

/// Where each member of an object or array is.
pub(super) fn members(container: &Value) -> Vec<Range<usize>> {
    match container {
        Value::Object(object) => object.properties.iter().map(span).collect(),
        Value::Array(array) => array.elements.iter().map(span).collect(),
        _ => Vec::new(),
    }
}

/// The line ending that `text` uses.
pub(super) fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Document<'a>, String> {
        let collect = CollectOptions { comments: CommentCollectionStrategy::Off, tokens: true };
        let parsed = parse_to_ast(text, &collect, &SYNTAX)
            .map_err(|error| format!("it is not valid JSON ({error}); correct it, then try again"))?;
        let tokens = parsed.tokens.unwrap_or_default();
        let commas = tokens.iter().filter(|token| token.token == Token::Comma).map(|comma| comma.range.start);
        Ok(Document { text, commas: commas.collect(), root: parsed.value })
    }

    /// Adds a last member to `container`, with `name` if that is an object.
    pub fn append(&self, container: &Value, name: Option<&str>, value: &impl Serialize) -> String {
        let label = name.map(|name| format!("{}: ", serde_json::Value::from(name))).unwrap_or_default();
        let outer = self.margin(container.start());
        let (at, inserted) = match members(container).last() {
            Some(last) if self.starts_line(last.start) => {
                let margin = self.margin(last.start);
                (last.end, format!(",{margin}{label}{}", self.render(value, Some(&margin))))
            }
            Some(last) => (last.end, format!(", {label}{}", self.render(value, None))),
            None => {
                let margin = format!("{outer}{}", self.indent());
                (
                    container.start() + 1,
                    format!("{margin}{label}{}{outer}", self.render(value, Some(&margin))),
                )
            }
        };
        self.edited(&[(at..at, &inserted)])
    }

    /// Takes out the member at `index`, and nothing of the user's around it.
    pub fn remove(&self, container: &Value, index: usize) -> String {
        let members = members(container);
        let member = members[index].clone();
        let comma_in =
            |gap: Range<usize>| self.commas.iter().find(|at| gap.contains(at)).map(|&at| at..at + 1);
        let previous = index.checked_sub(1).map_or(container.start() + 1, |previous| members[previous].end);
        let next = members.get(index + 1).map_or(container.end(), |next| next.start);
        let comma = comma_in(previous..member.start).or_else(|| comma_in(member.end..next));

        // The line break before the member may be what ends a comment.
        let gap = &self.text[previous..member.start];
        let start = if gap.contains("//") { member.start } else { previous + gap.trim_end().len() };
        let outer = self.margin(container.start());
        let closes = members.len() == 1 && self.text[member.end..].starts_with(&outer);
        let end = member.end + if closes { outer.len() } else { 0 };
        let mut cuts: Vec<_> = [Some(start..end), comma].into_iter().flatten().map(|cut| (cut, "")).collect();
        cuts.retain(|(cut, _)| *cut == (start..end) || !(start..end).contains(&cut.start));
        cuts.sort_by_key(|(cut, _)| cut.start);
        self.edited(&cuts)
    }

    pub fn replace(&self, old: &Value, value: &impl Serialize) -> String {
        let margin = self.text[span(old)].contains('\n').then(|| self.margin(old.start()));
        self.edited(&[(span(old), &self.render(value, margin.as_deref()))])
    }

    fn edited(&self, edits: &[(Range<usize>, &str)]) -> String {
        let mut text = self.text.to_owned();
        edits.iter().rev().for_each(|(range, with)| text.replace_range(range.clone(), with));
        text
    }

    /// `value` on one line, or on several that each begin with `margin`.
    fn render(&self, value: &impl Serialize, margin: Option<&str>) -> String {
        let Some(margin) = margin else { return serde_json::to_string(value).expect("hooks are plain data") };
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.indent().as_bytes());
        value
            .serialize(&mut Serializer::with_formatter(&mut bytes, formatter))
            .expect("hooks are plain data");
        String::from_utf8_lossy(&bytes).replace('\n', margin)
    }

    fn line_before(&self, at: usize) -> &str {
        self.text[..at].rsplit('\n').next().unwrap_or_default()
    }

    fn starts_line(&self, at: usize) -> bool {
        self.line_before(at).trim_ascii().is_empty()
    }

    /// A line break, and the indentation of the line that `at` is on.
    fn margin(&self, at: usize) -> String {
        let line = self.line_before(at);
        format!("{}{}", newline(self.text), &line[..line.len() - line.trim_ascii_start().len()])
    }

    /// One level of the file's indentation.
    fn indent(&self) -> &str {
        let first = self.root.as_ref().and_then(|root| members(root).into_iter().next());
        first
            .filter(|first| self.starts_line(first.start))
            .map_or("  ", |first| self.line_before(first.start))
    }
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}
