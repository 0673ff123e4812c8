//! Hooks as entries of the user's YAML file.
//!
//! The parser says where things are, and edits add or remove whole lines, so that one undoes the other byte
//! for byte. New lines go straight after their parent's key: where a block ends is far less plain.

use std::ops::Range;

use serde_json::Value;
use yaml_edit::{Mapping, YamlFile, YamlNode};

use super::splice::newline;
use super::template::{Entry, Fields, Handler, Template};
use super::{FILE, Hooks, Receipt, Setup};

/// In a receipt: the file's last line had no line break.
const UNENDED: &str = "(unended)";
/// The ways to write a table or a list with nothing in it, as they follow the key's colon.
const EMPTY: [&str; 5] = ["", " {}", " []", " null", " ~"];

/// A key and its value.
struct Member {
    /// Just after the key's colon.
    colon: usize,
    /// Where the key starts.
    start: usize,
    value: Option<YamlNode>,
}

pub(super) fn template(text: &str) -> Option<Template> {
    let (name, table) = root(text).ok()??.iter().next()?;
    let events = table.as_mapping()?.iter().map(|(event, list)| {
        let handler = fields(&list.as_sequence()?.first()?);
        Some((event.as_scalar()?.as_string(), Entry { handler, is_grouped: false }))
    });
    let events = events.collect::<Option<_>>()?;
    Some(Template { table: name.as_scalar()?.as_string(), required: Fields::default(), events })
}

pub(super) fn install(
    hooks: &Hooks,
    before: Option<&str>,
    setup: &Setup,
) -> Result<(String, Option<Receipt>), String> {
    let wanted = Template::filled(hooks, setup)?;
    let mut text = before.unwrap_or_default().to_owned();
    root(&text)?;
    let own = located(hooks, &text);
    let is_current = |text: &str| {
        let own = located(hooks, text);
        let has = |(event, entry): (&String, &Entry)| {
            own.iter().any(|(handler, item)| handler.event == *event && fields(item).includes(&entry.handler))
        };
        own.len() == wanted.events.len() && wanted.events.iter().all(has)
    };
    if is_current(&text) {
        return Ok((text, None));
    }
    let mut receipt = Receipt::default();
    receipt.0.extend(before.map(|_| FILE.to_owned()));
    if !text.is_empty() && !text.ends_with('\n') {
        receipt.0.insert(UNENDED.to_owned());
        text += newline(&text);
    }
    // Keys that are about to be filled again stay where they are, with their comments.
    let staying = wanted.events.keys().chain([&wanted.table]).map(|name| format!("{name}:"));
    text = without_handlers(hooks, text, &wanted.table, &Receipt(staying.collect()));
    for (event, entry) in wanted.events.iter().rev() {
        text = with(text, &wanted.table, event, entry, &mut receipt)?;
    }
    if !is_current(&text) {
        return Err("its layout leaves no safe place for hooks; write it as one block of keys".to_owned());
    }
    Ok((text, own.is_empty().then_some(receipt)))
}

pub(super) fn uninstall(
    hooks: &Hooks,
    before: &str,
    receipt: &Receipt,
    keep: bool,
) -> Result<Option<String>, String> {
    root(before)?;
    let mut text = without_handlers(hooks, before.to_owned(), &Template::of(hooks).table, receipt);
    if !handlers(hooks, &text).is_empty() {
        return Err("Paddock's hooks are not on lines of their own; remove them by hand".to_owned());
    }
    if text != before && receipt.0.contains(UNENDED) {
        text.truncate(text.strip_suffix(newline(before)).unwrap_or(&text).len());
    }
    Ok((text == before || !text.is_empty() || keep || receipt.0.contains(FILE)).then_some(text))
}

pub(super) fn handlers(hooks: &Hooks, text: &str) -> Vec<Handler> {
    located(hooks, text).into_iter().map(|(handler, _)| handler).collect()
}

/// The text of the value at `path`, if that is no table or list.
pub(crate) fn setting(text: &str, path: &[&str]) -> Option<String> {
    Some(find(text, path)?.value?.as_scalar()?.as_string())
}

fn located(hooks: &Hooks, text: &str) -> Vec<(Handler, YamlNode)> {
    let table = find(text, &[&Template::of(hooks).table]).and_then(|table| table.value);
    let mut own = Vec::new();
    for (event, list) in table.iter().filter_map(YamlNode::as_mapping).flat_map(Mapping::iter) {
        let (Some(event), Some(list)) = (event.as_scalar(), list.as_sequence()) else { continue };
        for (at, item) in list.values().enumerate() {
            own.extend(fields(&item).handler(hooks, &event.as_string(), at, None).map(|found| (found, item)));
        }
    }
    own
}

fn with(
    mut text: String,
    table: &str,
    event: &str,
    entry: &Entry,
    receipt: &mut Receipt,
) -> Result<String, String> {
    let newline = newline(&text);
    let lines = |margin: usize| -> String {
        let fields = entry.handler.0.iter().enumerate();
        let dash = |at| if at == 0 { '-' } else { ' ' };
        // JSON's scalars are YAML's too.
        fields
            .map(|(at, (name, value))| format!("{:margin$}{} {name}: {value}{newline}", "", dash(at)))
            .collect()
    };
    let event_lines = |margin: usize| format!("{:margin$}{event}:{newline}{}", "", lines(margin + 2));
    let Some(found) = find(&text, &[table]) else {
        return Ok(format!("{text}{table}:{newline}{}", event_lines(2)));
    };
    let listed = find(&text, &[table, event]);
    let (parent, name) = listed.as_ref().map_or((&found, table), |listed| (listed, event));
    let first = match (&parent.value, &listed) {
        (Some(YamlNode::Mapping(events)), None) if !events.is_flow_style() => events.keys().next(),
        (Some(YamlNode::Sequence(items)), Some(_)) if !items.is_flow_style() => items.first(),
        _ => None,
    };
    let margin = match first {
        Some(first) if listed.is_some() => indent(&text, dash_before(&text, &first)),
        Some(first) => indent(&text, span(&first).start),
        None => {
            let empty = parent.emptiness(&text).ok_or_else(|| {
                format!("its \"{name}\" is not an indented block; rewrite it as one, then try again")
            })?;
            receipt.0.insert(format!("{name}:{empty}"));
            text.replace_range(parent.colon..parent.colon + empty.len(), "");
            indent(&text, parent.start) + 2
        }
    };
    let added = if listed.is_some() { lines(margin) } else { event_lines(margin) };
    text.insert_str(line_end(&text, parent.colon), &added);
    Ok(text)
}

/// `text` without our handlers, and with each key that held nothing else as it was before them.
fn without_handlers(hooks: &Hooks, mut text: String, table: &str, receipt: &Receipt) -> String {
    while let Some((handler, item)) = located(hooks, &text).pop() {
        let dash = dash_before(&text, &item);
        let start = line_start(&text, dash);
        if !text[start..].trim_start_matches(' ').starts_with('-') {
            break;
        }
        let values = item.as_mapping().into_iter().flat_map(Mapping::values);
        let end = values.map(|value| span(&value).end).max().unwrap_or(dash);
        text.replace_range(start..line_end(&text, text[..end].trim_end().len()), "");
        for path in [&[table, &handler.event][..], &[table]] {
            let Some(member) = find(&text, path).filter(|member| member.emptiness(&text) == Some("")) else {
                break;
            };
            let name = path[path.len() - 1];
            match EMPTY.iter().find(|empty| receipt.0.contains(&format!("{name}:{empty}"))) {
                Some(empty) => text.insert_str(member.colon, empty),
                None => {
                    text.replace_range(line_start(&text, member.start)..line_end(&text, member.colon), "")
                }
            }
        }
    }
    text
}

impl Member {
    /// How its value is written, if that is empty.
    fn emptiness(&self, text: &str) -> Option<&'static str> {
        let is_filled = match &self.value {
            Some(YamlNode::Mapping(mapping)) => !mapping.is_empty(),
            Some(YamlNode::Sequence(list)) => !list.is_empty(),
            Some(other) => {
                !other.as_scalar().is_some_and(|scalar| scalar.is_null() || scalar.value().is_empty())
            }
            None => false,
        };
        let rest = text[self.colon..line_end(text, self.colon)].split(" #").next()?.trim_end();
        EMPTY.into_iter().find(|empty| *empty == rest && !is_filled)
    }
}

/// The file's keys; `None` if it has only comments.
fn root(text: &str) -> Result<Option<Mapping>, String> {
    let file = YamlFile::parse(text).to_result();
    let file = file.map_err(|error| format!("it is not valid YAML ({error}); correct it, then try again"))?;
    let is_blank = text.lines().all(|line| line.trim().is_empty() || line.trim().starts_with('#'));
    match file.document().and_then(|document| document.as_mapping()) {
        _ if is_blank => Ok(None),
        Some(root) if !root.is_flow_style() && file.documents().count() == 1 => Ok(Some(root)),
        _ => Err("it is not one block of keys; correct it, then try again".to_owned()),
    }
}

fn find(text: &str, path: &[&str]) -> Option<Member> {
    let (name, parents) = path.split_last()?;
    let mapping =
        parents.iter().try_fold(root(text).ok()??, |mapping, parent| mapping.get_mapping(*parent))?;
    let entry = mapping.find_entry_by_key(*name)?;
    let key = span(&entry.key_node()?);
    Some(Member {
        start: key.start,
        colon: key.end + text[key.end..].find(':')? + 1,
        value: entry.value_node(),
    })
}

fn fields(item: &YamlNode) -> Fields {
    let fields = item.as_mapping().into_iter().flat_map(Mapping::iter).filter_map(|(name, value)| {
        let value = value.as_scalar()?;
        let value = value.as_i64().map_or_else(|| Value::from(value.as_string()), Value::from);
        Some((name.as_scalar()?.as_string(), value))
    });
    Fields(fields.collect())
}

fn span(node: &YamlNode) -> Range<usize> {
    let range = node.byte_range();
    range.start as usize..range.end as usize
}

/// Where the mark is that makes `item` one of a list.
fn dash_before(text: &str, item: &YamlNode) -> usize {
    text[..span(item).start].trim_end().len().saturating_sub(1)
}

fn line_start(text: &str, at: usize) -> usize {
    text.as_bytes()[..at].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1)
}

/// Just after the line's break.
fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
}

fn indent(text: &str, at: usize) -> usize {
    text[line_start(text, at)..].bytes().take_while(|byte| *byte == b' ').count()
}
