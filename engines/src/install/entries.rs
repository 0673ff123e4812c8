//! Hooks as entries of a JSON file, which may hold the user's too.

use std::collections::BTreeMap;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use super::splice::{Document, member, members, newline};
use super::template::{Entry, Fields, GROUP, Handler, Template};
use super::{FILE, Form, Hooks, Receipt, Setup};

/// In a receipt, the file's outer object. Other names are its members and events.
const ROOT: &str = "(root)";

pub(super) fn install(
    hooks: &Hooks,
    before: Option<&str>,
    setup: &Setup,
) -> Result<(String, Option<Receipt>), String> {
    let wanted = Template::filled(hooks, setup)?;
    let mut text = before.unwrap_or_default().to_owned();
    let mut receipt = Receipt::default();
    receipt.0.extend(before.map(|_| FILE.to_owned()));
    match &Document::parse(&text)?.root {
        Some(root @ Value::Object(_)) => {
            let table = member(root, &wanted.table).map(|(_, table)| table);
            let is_there = |event: &&String| table.is_some_and(|table| member(table, event).is_some());
            receipt.0.extend(wanted.events.keys().filter(is_there).cloned().chain([ROOT.to_owned()]));
            let matters = |name: &&str| *name == wanted.table || !wanted.required.0.is_empty();
            receipt.0.extend(names(root).filter(matters).map(str::to_owned));
        }
        Some(_) => return Err("it holds no JSON object; correct it, then try again".to_owned()),
        None => text.insert_str(bom_length(&text), &format!("{{}}{}", newline(&text))),
    }
    let is_first = handlers(hooks, &text).is_empty();

    for (name, value) in &wanted.required.0 {
        let document = Document::parse(&text)?;
        if let Some(root) = document.root.as_ref().filter(|root| member(root, name).is_none()) {
            text = document.append(root, Some(name), value);
        }
    }
    // Entries for events that are no longer wanted go, and so does any second entry for one event.
    loop {
        let own = handlers(hooks, &text);
        let is_spare = |&(at, handler): &(usize, &Handler)| {
            wanted.events.get(&handler.event).is_none_or(|entry| entry.is_grouped != handler.index.is_some())
                || own[..at].iter().any(|other| other.event == handler.event)
        };
        let Some((_, spare)) = own.iter().enumerate().find(is_spare) else { break };
        text = without(hooks, &text, &wanted.table, spare, &Receipt::default())?;
    }
    for (event, entry) in &wanted.events {
        text = with(hooks, &text, &wanted.table, event, entry)?;
    }
    Ok((text, is_first.then_some(receipt)))
}

pub(super) fn uninstall(
    hooks: &Hooks,
    before: &str,
    receipt: &Receipt,
    keep: bool,
) -> Result<Option<String>, String> {
    Document::parse(before)?;
    let template = Template::of(hooks);
    let mut text = before.to_owned();
    while let Some(handler) = handlers(hooks, &text).pop() {
        text = without(hooks, &text, &template.table, &handler, receipt)?;
    }
    if text == before {
        return Ok(Some(text));
    }
    while let Some(bare) = without_required(&text, &template.required, receipt) {
        text = bare;
    }
    let root = Document::parse(&text)?.root.filter(|root| members(root).is_empty()).map(|root| root.range());
    if let Some(root) = root.filter(|_| !receipt.0.contains(ROOT)) {
        let rest = &text[root.end..];
        let bare = format!("{}{}", &text[..root.start], rest.strip_prefix(newline(&text)).unwrap_or(rest));
        if receipt.0.contains(FILE) {
            return Ok(Some(bare));
        } else if bare.trim().is_empty() && !keep {
            return Ok(None);
        }
    }
    Ok(Some(text))
}

/// Our handlers in `text`, in order.
pub(super) fn handlers(hooks: &Hooks, text: &str) -> Vec<Handler> {
    let Ok(Document { root: Some(root), .. }) = Document::parse(text) else { return Vec::new() };
    let Some((_, table)) = member(&root, &Template::of(hooks).table) else { return Vec::new() };
    let mut events: Vec<&str> = names(table).collect();
    events.sort_unstable();
    events.dedup();
    let mut own = Vec::new();
    for event in events {
        for (at, entry) in list(table, event).iter().enumerate() {
            own.extend(Fields::of(entry).handler(hooks, event, at, None));
            for (index, handler) in list(entry, GROUP).iter().enumerate() {
                own.extend(Fields::of(handler).handler(hooks, event, at, Some(index)));
            }
        }
    }
    own
}

/// `text` with one up-to-date handler for `event`. One that is there keeps its place.
fn with(hooks: &Hooks, text: &str, name: &str, event: &str, entry: &Entry) -> Result<String, String> {
    let document = Document::parse(text)?;
    let root = document.root.as_ref().ok_or("it is empty")?;
    let Some((_, table)) = member(root, name) else {
        return Ok(document.append(root, Some(name), &BTreeMap::from([(event, [entry])])));
    };
    table
        .as_object()
        .ok_or_else(|| format!("its \"{name}\" is not an object; correct it, then try again"))?;
    let Some((_, entries)) = member(table, event) else {
        return Ok(document.append(table, Some(event), &[entry]));
    };
    entries
        .as_array()
        .ok_or_else(|| format!("its \"{event}\" hooks are not a list; correct it, then try again"))?;
    let Some(own) = handlers(hooks, text).into_iter().find(|own| own.event == event) else {
        return Ok(document.append(entries, None, entry));
    };
    let old = &list(table, event)[own.entry];
    let old = own.index.map_or(old, |index| &list(old, GROUP)[index]);
    let is_current = Fields::of(old).includes(&entry.handler);
    Ok(if is_current { text.to_owned() } else { document.replace(old, &entry.handler) })
}

/// `text` without `handler`, nor any container that held only it and that we made.
fn without(
    hooks: &Hooks,
    text: &str,
    name: &str,
    handler: &Handler,
    receipt: &Receipt,
) -> Result<String, String> {
    let document = Document::parse(text)?;
    let root = document.root.as_ref().expect("it holds the handler");
    let (table_index, table) = member(root, name).expect("it holds the handler");
    let (event_index, entries) = member(table, &handler.event).expect("it holds the handler");
    let group = member(&list(table, &handler.event)[handler.entry], GROUP).map(|(_, group)| group);

    let holds_more = |container| members(container).len() > 1;
    let would_move_others = matches!(hooks.form, Form::Entries { trusted_by_index: true, .. })
        && handler.entry + 1 < members(entries).len();
    Ok(match group.zip(handler.index) {
        Some((group, index)) if holds_more(group) || would_move_others => document.remove(group, index),
        _ if holds_more(entries) || receipt.0.contains(&handler.event) => {
            document.remove(entries, handler.entry)
        }
        _ if holds_more(table) || receipt.0.contains(name) => document.remove(table, event_index),
        _ => document.remove(root, table_index),
    })
}

/// `text` less one required member that we added. Settings that came after it may need it, and then it stays.
fn without_required(text: &str, required: &Fields, receipt: &Receipt) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let root = document.root.as_ref()?;
    let added: Vec<&str> = names(root).filter(|name| !receipt.0.contains(*name)).collect();
    let are_ours = added.iter().all(|name| required.0.iter().any(|(ours, _)| ours == name));
    let (index, _) = member(root, added.last().filter(|_| are_ours)?)?;
    Some(document.remove(root, index))
}

fn names<'v>(object: &'v Value) -> impl Iterator<Item = &'v str> {
    object
        .as_object()
        .into_iter()
        .flat_map(|object| &object.properties)
        .map(|property| property.name.as_str())
}

fn list<'v, 'a>(object: &'v Value<'a>, name: &str) -> &'v [Value<'a>] {
    member(object, name).and_then(|(_, list)| list.as_array()).map_or(&[], |array| &array.elements)
}

fn bom_length(text: &str) -> usize {
    text.len() - text.trim_start_matches('\u{feff}').len()
}
