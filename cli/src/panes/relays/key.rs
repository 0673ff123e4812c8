//! Getting a relay's key, and knowing one when the user pastes it in the wrong place.

use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use paddock_engines::Env;
use secrecy::SecretString;

use super::Relay;

/// No word of a name is this long and also has digits or both cases. The random part of a key does.
const RANDOM_RUN: usize = 16;

#[derive(Clone)]
pub enum KeySource {
    Variable(String),
    Command(String),
}

impl KeySource {
    pub fn variable(name: &str) -> Result<KeySource, &'static str> {
        if looks_like_key(name) {
            return Err("this looks like a key: put the key in a variable, and give that variable's name");
        }
        check_variable_name(name).map(|()| KeySource::Variable(name.to_owned()))
    }
}

impl Relay {
    /// The variable that holds its key, unless a command prints it.
    pub fn key_env(&self) -> Option<&str> {
        match &self.key {
            KeySource::Variable(name) => Some(name),
            KeySource::Command(_) => None,
        }
    }

    /// A key command runs in this process's own environment, and may ask the user for a password.
    pub fn key(&self, env: &Env) -> Result<SecretString> {
        let key = match &self.key {
            KeySource::Variable(name) => from_variable(name, env),
            KeySource::Command(command) => from_command(command),
        };
        key.with_context(|| format!("no key for relay \"{}\"", self.name))
    }
}

fn from_variable(name: &str, env: &Env) -> Result<SecretString> {
    let value = env.get(name).with_context(|| format!("{name} is not set"))?;
    usable(value.to_str().with_context(|| format!("{name} is not text"))?, name)
}

/// The command is never quoted, in case the user wrote the key into it.
fn from_command(command: &str) -> Result<SecretString> {
    let shared = |is_terminal| if is_terminal { Stdio::inherit() } else { Stdio::null() };
    let output = Command::new("/bin/sh")
        .args(["-c", command])
        .stdin(shared(io::stdin().is_terminal()))
        .stderr(shared(io::stderr().is_terminal()))
        .output()
        .context("cannot start /bin/sh for its key_command")?;
    ensure!(
        output.status.success(),
        "its key_command failed ({}): run it by itself to see why",
        output.status
    );
    let printed = str::from_utf8(&output.stdout).ok().context("what its key_command printed is not text")?;
    // Password managers print notes below the secret.
    usable(printed.trim().lines().next().unwrap_or_default(), "what its key_command printed")
}

fn usable(text: &str, source: &str) -> Result<SecretString> {
    let key = text.trim();
    ensure!(!key.is_empty(), "{source} is empty");
    ensure!(!key.contains(char::is_control), "{source} has a control character in it");
    Ok(key.into())
}

pub fn check_variable_name(name: &str) -> Result<(), &'static str> {
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_name.then_some(()).ok_or("a variable's name takes letters, digits and _, as in WORK_KEY, and no $")
}

/// `text` for an error to quote, unless it could be a key.
pub fn unless_key(text: &str) -> &str {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    if looks_like_key(text) || text.contains(['=', '@']) || digits > 4 || text.len() > 48 {
        "…"
    } else {
        text
    }
}

fn looks_like_key(text: &str) -> bool {
    let is_random = |run: &str| {
        let has = |class: fn(&u8) -> bool| run.as_bytes().iter().any(class);
        run.len() >= RANDOM_RUN
            && (has(u8::is_ascii_digit) || has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase))
    };
    text.starts_with("sk-") || text.split(|letter: char| !letter.is_ascii_alphanumeric()).any(is_random)
}
