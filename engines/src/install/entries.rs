//! Hooks as entries of a shared JSON file: `{"hooks": {EVENT: [{"hooks": [HANDLER]}]}}`.

use std::collections::BTreeMap;
use std::path::Path;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::splice::{Document, member, members, newline};
use super::{Form, Hooks, Receipt, Setup};

const HOOKS: &str = "hooks";
/// In a receipt, the file itself and its outer object. Other names are `hooks` and events.
const FILE: &str = "(file)";
const ROOT: &str = "(root)";

#[derive(Deserialize)]
struct Template {
    hooks: BTreeMap<String, [Group; 1]>,
}

#[derive(Serialize, Deserialize)]
struct Group {
    hooks: [Command; 1],
}

#[derive(Serialize, Deserialize)]
struct Command {
    r#type: String,
    command: String,
    timeout: u32,
}

/// A handler of ours in a file.
pub(crate) struct Handler {
    pub event: String,
    pub group: usize,
    pub index: usize,
    pub command: String,
    pub timeout: Option<u32>,
}

pub(super) fn install(
    hooks: &Hooks,
    before: Option<&str>,
    setup: &Setup,
) -> Result<(String, Option<Receipt>), String> {
    let wanted = wanted(hooks, setup)?;
    let mut text = before.unwrap_or_default().to_owned();
    let mut receipt = Receipt::default();
    receipt.0.extend(before.map(|_| FILE.to_owned()));
    match &Document::parse(&text)?.root {
        Some(root @ Value::Object(_)) => {
            let table = member(root, HOOKS).map(|(_, table)| table);
            let events =
                wanted.keys().filter(|event| table.is_some_and(|table| member(table, event).is_some()));
            receipt.0.extend(events.cloned().chain([ROOT.to_owned()]).chain(table.map(|_| HOOKS.to_owned())));
        }
        Some(_) => return Err("it holds no JSON object; correct it, then try again".to_owned()),
        None => text.insert_str(bom_length(&text), &format!("{{}}{}", newline(&text))),
    }
    let is_first = own_handlers(&text, hooks.engine).is_empty();

    // Entries for events that are no longer wanted go, and so does any second entry for one event.
    loop {
        let own = own_handlers(&text, hooks.engine);
        let is_spare = |index: &usize| {
            !wanted.contains_key(&own[*index].event)
                || own[..*index].iter().any(|other| other.event == own[*index].event)
        };
        let Some(spare) = (0..own.len()).find(is_spare) else { break };
        text = without(hooks, &text, &own[spare], &Receipt::default())?;
    }
    for (event, [group]) in &wanted {
        text = with(&text, hooks.engine, event, group)?;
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
    let mut text = before.to_owned();
    while let Some(handler) = own_handlers(&text, hooks.engine).pop() {
        text = without(hooks, &text, &handler, receipt)?;
    }
    let root = Document::parse(&text)?.root.filter(|root| members(root).is_empty()).map(|root| root.range());
    if let Some(root) = root.filter(|_| text != before && !receipt.0.contains(ROOT)) {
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
pub(crate) fn own_handlers(text: &str, engine: &str) -> Vec<Handler> {
    let Ok(Document { root: Some(root), .. }) = Document::parse(text) else { return Vec::new() };
    let mark = format!(" hook {engine} --state ");
    let mut own = Vec::new();
    let table = member(&root, HOOKS).map(|(_, table)| table);
    let mut events: Vec<&str> = table
        .iter()
        .flat_map(|table| table.as_object())
        .flat_map(|table| &table.properties)
        .map(|event| event.name.as_str())
        .collect();
    events.sort_unstable();
    events.dedup();
    for event in events {
        let groups = table.and_then(|table| member(table, event)).map(|(_, groups)| groups);
        for (group, value) in elements(groups).iter().enumerate() {
            for (index, handler) in elements(member(value, HOOKS).map(|(_, list)| list)).iter().enumerate() {
                let field = |name| member(handler, name).map(|(_, value)| value);
                if let Some(command) =
                    field("command").and_then(Value::as_string_lit).filter(|text| text.value.contains(&mark))
                {
                    let timeout =
                        field("timeout").and_then(|timeout| timeout.as_number_lit()?.value.parse().ok());
                    own.push(Handler {
                        event: event.to_owned(),
                        group,
                        index,
                        command: command.value.to_string(),
                        timeout,
                    });
                }
            }
        }
    }
    own
}

fn wanted(hooks: &Hooks, setup: &Setup) -> Result<BTreeMap<String, [Group; 1]>, String> {
    let mut events = serde_json::from_str::<Template>(hooks.template).expect("the template is valid").hooks;
    if let Form::Entries { since, .. } = hooks.form {
        for (event, first) in since {
            if setup.version < Some(Version::parse(first).expect("the version is valid")) {
                events.remove(*event);
            }
        }
    }
    let quoted = |path: &Path| {
        let text = path.to_str().and_then(|text| shlex::try_quote(text).ok());
        text.map(String::from).ok_or_else(|| format!("{} cannot be written in JSON", path.display()))
    };
    let (program, state) = (quoted(&setup.program)?, quoted(&setup.state)?);
    // The test keeps a removed Paddock from showing as a failed hook in every turn.
    let command =
        format!("test -x {program} && exec {program} hook {} --state {state} || true", hooks.engine);
    for [Group { hooks: [handler] }] in events.values_mut() {
        handler.command = handler.command.replace("{{command}}", &command);
    }
    Ok(events)
}

/// `text` with one up-to-date handler for `event`. One that is there keeps its place.
fn with(text: &str, engine: &str, event: &str, group: &Group) -> Result<String, String> {
    let document = Document::parse(text)?;
    let root = document.root.as_ref().ok_or("it is empty")?;
    let Some((_, table)) = member(root, HOOKS) else {
        return Ok(document.append(root, Some(HOOKS), &BTreeMap::from([(event, [group])])));
    };
    table.as_object().ok_or("its \"hooks\" is not an object; correct it, then try again")?;
    let Some((_, groups)) = member(table, event) else {
        return Ok(document.append(table, Some(event), &[group]));
    };
    groups
        .as_array()
        .ok_or_else(|| format!("its \"{event}\" hooks are not a list; correct it, then try again"))?;
    let [command] = &group.hooks;
    Ok(match own_handlers(text, engine).iter().find(|own| own.event == event) {
        Some(own) if own.command == command.command && own.timeout == Some(command.timeout) => {
            text.to_owned()
        }
        Some(own) => document.replace(&elements(Some(handler_list(groups, own)))[own.index], command),
        None => document.append(groups, None, group),
    })
}

/// `text` without `handler`, nor any container that held only it and that we made.
fn without(hooks: &Hooks, text: &str, handler: &Handler, receipt: &Receipt) -> Result<String, String> {
    let document = Document::parse(text)?;
    let root = document.root.as_ref().expect("it holds the handler");
    let (table_index, table) = member(root, HOOKS).expect("it holds the handler");
    let (event_index, groups) = member(table, &handler.event).expect("it holds the handler");
    let list = handler_list(groups, handler);

    let holds_more = |container| members(container).len() > 1;
    let would_move_others = matches!(hooks.form, Form::Entries { trusted_by_index: true, .. })
        && handler.group + 1 < members(groups).len();
    Ok(if holds_more(list) || would_move_others {
        document.remove(list, handler.index)
    } else if holds_more(groups) || receipt.0.contains(&handler.event) {
        document.remove(groups, handler.group)
    } else if holds_more(table) || receipt.0.contains(HOOKS) {
        document.remove(table, event_index)
    } else {
        document.remove(root, table_index)
    })
}

fn handler_list<'v, 'a>(groups: &'v Value<'a>, handler: &Handler) -> &'v Value<'a> {
    member(&elements(Some(groups))[handler.group], HOOKS).expect("it holds the handler").1
}

fn elements<'v, 'a>(array: Option<&'v Value<'a>>) -> &'v [Value<'a>] {
    array.and_then(Value::as_array).map_or(&[], |array| &array.elements)
}

fn bom_length(text: &str) -> usize {
    text.len() - text.trim_start_matches('\u{feff}').len()
}
