//! Changes to the file that keep the user's formatting, and never leave it unusable.

use std::path::Path;

use anyhow::{Context, Result, bail};
use paddock_engines::{Change, Env};
use toml_edit::{DocumentMut, Item, Table, value};

use super::{entry, no_relay, parse, read};
use crate::folders::create_private_folder;
use crate::panes::relays::Settings;

const BOM: &str = "\u{feff}";

pub fn add_relay(file: &Path, name: &str, settings: &Settings) -> Result<()> {
    let mut relay = Table::new();
    for (key, text) in [
        ("url", Some(&settings.url)),
        ("key_env", settings.key_env.as_ref()),
        ("key_command", settings.key_command.as_ref()),
        ("model", settings.model.as_ref()),
        ("anthropic_url", settings.anthropic_url.as_ref()),
        ("openai_url", settings.openai_url.as_ref()),
    ] {
        relay.extend(text.map(|text| (key, value(text.trim()))));
    }
    relay.extend(settings.allow_http.then(|| ("allow_http", value(true))));

    edit(file, |document| {
        // Comments at the end belong to what is above them, so the new table goes below.
        let has_relays = document.contains_key("relays");
        let trailing = document.trailing().as_str().unwrap_or_default().trim_end().to_owned();
        if !has_relays && !trailing.is_empty() {
            relay.decor_mut().set_prefix(trailing + "\n\n");
            document.set_trailing("");
        }
        let mut headless = Table::new();
        headless.set_implicit(true);
        let relays = document.entry("relays").or_insert(Item::Table(headless));
        let relay = if relays.is_value() { value(relay.into_inline_table()) } else { Item::Table(relay) };
        let relays = relays.as_table_like_mut().context("`relays` in the config must be a table")?;
        if relays.insert(name, relay).is_some() {
            bail!(
                "there is already a relay called \"{name}\": choose another name, or edit {}",
                file.display()
            );
        }
        Ok(())
    })
}

/// It works on a file that cannot be loaded, if this relay is what is wrong with it.
pub fn remove_relay(file: &Path, name: &str) -> Result<()> {
    edit(file, |document| {
        let Some(relays) = document.get_mut("relays").and_then(Item::as_table_like_mut) else {
            return Err(no_relay(name, [""; 0]));
        };
        let removed =
            relays.remove(name).ok_or_else(|| no_relay(name, relays.iter().map(|(name, _)| name)))?;
        keep_notes_above(&removed, document);
        Ok(())
    })
}

/// To toml_edit, every comment above a heading is that table's. Those parted from it by a blank line are not.
fn keep_notes_above(removed: &Item, document: &mut DocumentMut) {
    let Some(table) = removed.as_table() else { return };
    let Some((notes, _)) = prefix(table).rsplit_once("\n\n") else { return };
    let mut later = Vec::new();
    headings_after(document, table.position(), &mut Vec::new(), &mut later);
    match later.into_iter().min() {
        Some((_, path)) => {
            let next = path.iter().fold(document.as_item_mut(), |item, key| &mut item[key]);
            if let Some(next) = next.as_table_mut() {
                let joined = format!("{notes}\n{}", prefix(next));
                next.decor_mut().set_prefix(joined);
            }
        }
        None => {
            let joined = format!("{notes}\n{}", document.trailing().as_str().unwrap_or_default());
            document.set_trailing(joined);
        }
    }
}

fn prefix(table: &Table) -> &str {
    table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default()
}

type Heading = (Option<isize>, Vec<String>);

fn headings_after(table: &Table, position: Option<isize>, path: &mut Vec<String>, found: &mut Vec<Heading>) {
    if table.position() > position {
        found.push((table.position(), path.clone()));
    }
    for (key, child) in table.iter().filter_map(|(key, item)| Some((key, item.as_table()?))) {
        path.push(key.to_owned());
        headings_after(child, position, path, found);
        path.pop();
    }
}

fn edit(file: &Path, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
    let cannot = |verb| move || format!("cannot {verb} {}", file.display());
    let before = read(file).with_context(cannot("use"))?;
    let text = before.as_deref().unwrap_or_default();
    let plain = text.trim_start_matches(BOM).replace("\r\n", "\n");
    let mut document = entry::document(&plain).with_context(cannot("use"))?.into_mut();
    change(&mut document)?;

    let bom = if text.starts_with(BOM) { BOM } else { "" };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let after = format!("{bom}{document}").replace('\n', line_end);
    let env = Env::current();
    if let Err(fault) = parse::config(&after, &env) {
        parse::config(text, &env).with_context(cannot("use"))?;
        bail!("{} is left as it was, since the change would break it: {fault}", file.display());
    }
    file.parent().map_or(Ok(()), create_private_folder).with_context(cannot("write"))?;
    Ok(Change { file: file.to_owned(), before, after: Some(after), receipt: None }.apply()?)
}
