//! A value in the file, which knows its line and its key. The TOML library's own messages quote the
//! source, and so could show a key that the user pasted into it.

use std::fmt::Display;
use std::ops::RangeInclusive;

use anyhow::{Error, Result, anyhow};
use toml_edit::{Document, Item};

use crate::panes::relays::unless_key;

pub fn document(text: &str) -> Result<Document<&str>> {
    Document::parse(text).map_err(|error| {
        let line = line_at(text, error.span().map_or(0, |span| span.start));
        anyhow!("line {line}: this is not TOML: {}", error.message().trim())
    })
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

#[derive(Clone)]
pub struct Entry<'a> {
    /// The last part of its key.
    pub name: &'a str,
    /// Its whole key, fit to print.
    path: String,
    item: &'a Item,
    source: &'a str,
    offset: usize,
}

impl<'a> Entry<'a> {
    pub fn root(document: &'a Document<&str>) -> Entry<'a> {
        Entry { name: "", path: String::new(), item: document.as_item(), source: document.raw(), offset: 0 }
    }

    pub fn fault(&self, reason: impl Display) -> Error {
        anyhow!("line {}: {}: {reason}", line_at(self.source, self.offset), self.path)
    }

    /// The entries of a table whose keys the user chooses.
    pub fn entries(&self) -> Result<Vec<Entry<'a>>> {
        let table = self.item.as_table_like().ok_or_else(|| self.mistyped("a table"))?;
        let entry = |(name, item)| Entry {
            name,
            path: format!("{}{}{}", self.path, if self.path.is_empty() { "" } else { "." }, unless_key(name)),
            item,
            source: self.source,
            offset: table.key(name).and_then(|key| key.span()).map_or(self.offset, |span| span.start),
        };
        Ok(table.iter().map(entry).collect())
    }

    /// The entries of a table that can have only these keys, in their order.
    pub fn fields<const N: usize>(&self, names: [&str; N]) -> Result<[Option<Entry<'a>>; N]> {
        let entries = self.entries()?;
        if let Some(unknown) = entries.iter().find(|entry| !names.contains(&entry.name)) {
            return Err(unknown.fault(format!("unknown key: choose from `{}`", names.join("`, `"))));
        }
        Ok(names.map(|name| entries.iter().find(|entry| entry.name == name).cloned()))
    }

    /// A string that says something, less its outer white space.
    pub fn text(&self) -> Result<String> {
        match self.item.as_str().ok_or_else(|| self.mistyped("a string in quotes"))?.trim() {
            "" => Err(self.fault("it is empty: give it a value, or remove it")),
            text => Ok(text.to_owned()),
        }
    }

    /// A string, whole number or boolean, as a variable would hold it.
    pub fn scalar(&self) -> Result<String> {
        (self.item.as_str().map(str::to_owned))
            .or_else(|| self.item.as_integer().map(|number| number.to_string()))
            .or_else(|| self.item.as_bool().map(|flag| flag.to_string()))
            .ok_or_else(|| self.mistyped("a string in quotes"))
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Result<f64> {
        let number = self.item.as_float().or(self.item.as_integer().map(|whole| whole as f64));
        let number = number.ok_or_else(|| self.mistyped("a number, with no quotes or unit"))?;
        range
            .contains(&number)
            .then_some(number)
            .ok_or_else(|| self.fault(format!("it must be from {} to {}", range.start(), range.end())))
    }

    pub fn flag(&self) -> Result<bool> {
        self.item.as_bool().ok_or_else(|| self.mistyped("true or false"))
    }

    /// A list of strings, each with an entry for its own line.
    pub fn list(&self) -> Result<Vec<(&'a str, Entry<'a>)>> {
        let values = self.item.as_array().ok_or_else(|| self.mistyped("a list, such as [\"a\", \"b\"]"))?;
        let member = |value: &'a toml_edit::Value| {
            let entry = Entry { offset: value.span().map_or(self.offset, |span| span.start), ..self.clone() };
            Ok((value.as_str().ok_or_else(|| entry.fault("each member must be a string in quotes"))?, entry))
        };
        values.iter().map(member).collect()
    }

    /// A list of strings, or one string to split as a shell would.
    pub fn words(&self) -> Result<Vec<String>> {
        match self.item.as_str() {
            Some(text) => shlex::split(text).ok_or_else(|| self.fault("a quote in it is never closed")),
            None => Ok(self.list()?.into_iter().map(|(word, _)| word.to_owned()).collect()),
        }
    }

    fn mistyped(&self, wanted: &str) -> Error {
        self.fault(format!("it must be {wanted} (found: {})", self.item.type_name()))
    }
}
