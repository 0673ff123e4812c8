//! Appending to a JSONL transcript.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

/// Opens `path` for appending, making it and its folder if need be.
pub fn open(path: &Path) -> Result<File> {
    fs::create_dir_all(path.parent().context("a transcript needs a folder")?)?;
    let file = File::options().create(true).append(true).open(path);
    file.with_context(|| format!("cannot open {}", path.display()))
}

pub fn append(file: &mut File, record: &str) -> Result<()> {
    Ok(file.write_all(format!("{record}\n").as_bytes())?)
}

/// Sets a top-level field, if `record` has it, and leaves the rest of the text alone. Turns are
/// played in any order, so the fields that tie a record to the one before must be set anew.
pub fn with_field(record: &str, key: &str, value: &Value) -> Result<String> {
    Ok(match field(record, key)? {
        Some(old) => record.replacen(&format!(r#""{key}":{old}"#), &format!(r#""{key}":{value}"#), 1),
        None => record.to_owned(),
    })
}

pub fn field(record: &str, key: &str) -> Result<Option<Value>> {
    Ok(serde_json::from_str::<Value>(record)?.get_mut(key).map(Value::take))
}
