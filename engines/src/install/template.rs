//! An engine's template of hook entries, filled in for one installation.
//!
//! A template is the smallest settings file that the vendor takes. Its one object is the table of events,
//! each with a list of one entry: a handler, or a group `{"hooks": [HANDLER]}`. Any other member is one that
//! the vendor requires, such as a format's version.

use std::collections::BTreeMap;
use std::path::Path;

use jsonc_parser::ast;
use semver::Version;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::splice::{Document, member};
use super::{Form, Hooks, Setup, yaml};

pub(super) const GROUP: &str = "hooks";

pub(super) struct Template {
    /// The name of the table of events.
    pub table: String,
    pub required: Fields,
    pub events: BTreeMap<String, Entry>,
}

pub(super) struct Entry {
    pub handler: Fields,
    pub is_grouped: bool,
}

/// An object that keeps its order.
#[derive(Default)]
pub(super) struct Fields(pub Vec<(String, Value)>);

/// A hook command of ours in a vendor's file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handler {
    /// The vendor's name for the event.
    pub event: String,
    /// What it runs.
    pub command: String,
    /// How long the vendor waits for it, in the vendor's unit.
    pub timeout: Option<u32>,
    /// Its entry's place among those of the event.
    pub(crate) entry: usize,
    /// Its place in that entry, if the entry is a group.
    pub(crate) index: Option<usize>,
}

impl Template {
    pub fn of(hooks: &Hooks) -> Template {
        let read = if hooks.is_yaml() { yaml::template } else { Template::from_json };
        read(hooks.template).expect("the template is valid")
    }

    pub fn filled(hooks: &Hooks, setup: &Setup) -> Result<Template, String> {
        let mut template = Template::of(hooks);
        if let Form::Entries { since, .. } = hooks.form {
            for (event, first) in since {
                if setup.version < Some(Version::parse(first).expect("the version is valid")) {
                    template.events.remove(*event);
                }
            }
        }
        let program = quoted(&setup.program)?;
        let args = format!("{}{}", mark(hooks).trim_start(), quoted(&setup.state)?);
        // The test keeps a removed Paddock from showing as a failed hook in every turn.
        let otherwise = match hooks.reply {
            "" => "true".to_owned(),
            reply => format!("echo '{reply}'"),
        };
        let guarded =
            |program: &str, args: &str| format!("test -x {program} && exec {program} {args} || {otherwise}");
        for (event, entry) in &mut template.events {
            for (_, value) in &mut entry.handler.0 {
                *value = Value::from(match value.as_str() {
                    Some("{{command}}") => guarded(&program, &args),
                    Some("{{command with event}}") => guarded(&program, &format!("{args} --event {event}")),
                    Some("{{command without shell}}") => {
                        let script = guarded("\"$0\"", "\"$@\"").replace('\'', r"'\''");
                        format!("/bin/sh -c '{script}' {program} {args}")
                    }
                    _ => continue,
                });
            }
        }
        Ok(template)
    }

    fn from_json(text: &str) -> Option<Template> {
        let root = Document::parse(text).ok()?.root?;
        let table =
            root.as_object()?.properties.iter().find(|property| property.value.as_object().is_some())?;
        let events = table.value.as_object()?.properties.iter().map(|event| {
            let entry = event.value.as_array()?.elements.first()?;
            let grouped = member(entry, GROUP).and_then(|(_, list)| list.as_array()?.elements.first());
            let entry =
                Entry { handler: Fields::of(grouped.unwrap_or(entry)), is_grouped: grouped.is_some() };
            Some((event.name.as_str().to_owned(), entry))
        });
        let mut required = Fields::of(&root);
        required.0.retain(|(_, value)| !value.is_object());
        Some(Template {
            table: table.name.as_str().to_owned(),
            required,
            events: events.collect::<Option<_>>()?,
        })
    }
}

impl Fields {
    pub fn of(object: &ast::Value) -> Fields {
        let properties = object.as_object().into_iter().flat_map(|object| &object.properties);
        Fields(properties.map(|field| (field.name.as_str().to_owned(), field.value.clone().into())).collect())
    }

    /// Whether it has all of `wanted`. The user may have added more.
    pub fn includes(&self, wanted: &Fields) -> bool {
        wanted.0.iter().all(|field| self.0.contains(field))
    }

    /// These fields as a handler, if they run this engine's hook.
    pub fn handler(&self, hooks: &Hooks, event: &str, entry: usize, index: Option<usize>) -> Option<Handler> {
        let mark = mark(hooks);
        let command =
            self.0.iter().find_map(|(_, value)| value.as_str().filter(|text| text.contains(&mark)))?;
        let timeout = self.0.iter().rfind(|(name, _)| name.starts_with("timeout"));
        let timeout = timeout.and_then(|(_, value)| value.as_u64()?.try_into().ok());
        Some(Handler { event: event.to_owned(), command: command.to_owned(), timeout, entry, index })
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if self.is_grouped { to.collect_map([(GROUP, [&self.handler])]) } else { self.handler.serialize(to) }
    }
}

/// What every command of ours holds, wherever Paddock was when it was installed.
fn mark(hooks: &Hooks) -> String {
    format!(" hook {} --state ", hooks.engine)
}

/// `path` as one word of a shell command.
pub(super) fn quoted(path: &Path) -> Result<String, String> {
    let text = path.to_str().and_then(|text| shlex::try_quote(text).ok());
    text.map(String::from).ok_or_else(|| format!("{} cannot be written in JSON", path.display()))
}
