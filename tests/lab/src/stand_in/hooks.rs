//! Runs the hooks that are installed in a vendor's home: shell commands, or JavaScript modules.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, ErrorKind, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::engine::HookCall;

/// Hooks in Claude's format, which Codex shares.
#[derive(Default, Deserialize)]
pub struct CommandHooks {
    #[serde(default)]
    hooks: HashMap<String, Vec<Group>>,
}

#[derive(Deserialize)]
struct Group {
    #[serde(default)]
    matcher: String,
    hooks: Vec<Hook>,
}

#[derive(Deserialize)]
struct Hook {
    command: String,
}

impl CommandHooks {
    pub fn load(path: &Path) -> Result<Self> {
        match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            text => serde_json::from_str(&text?).with_context(|| format!("cannot parse {}", path.display())),
        }
    }

    pub fn run(&self, call: &HookCall, variables: &[(&str, &str)]) -> Result<()> {
        let groups = self.hooks.get(&call.event).into_iter().flatten();
        for hook in groups.filter(|group| group.matches(&call.payload)).flat_map(|group| &group.hooks) {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", &hook.command]).envs(variables.iter().copied());
            let mut child =
                shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
            if let Some(mut input) = child.stdin.take() {
                // A hook need not read its input.
                let _ = input.write_all(call.payload.to_string().as_bytes());
            }
            child.wait()?;
        }
        Ok(())
    }
}

impl Group {
    fn matches(&self, payload: &Value) -> bool {
        let subject =
            ["tool_name", "notification_type", "source"].iter().find_map(|key| payload[key].as_str());
        let fits =
            |subject| Regex::new(&format!("^(?:{})$", self.matcher)).is_ok_and(|it| it.is_match(subject));
        matches!(&*self.matcher, "" | "*") || subject.is_none_or(fits)
    }
}

/// A `node` process that holds a folder's modules, as the agent's own runtime would.
pub struct ModuleHost {
    node: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl ModuleHost {
    /// `None` when the folder has no module, or the machine no `node`.
    pub fn start(engine: &str, folder: &Path) -> Result<Option<Self>> {
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let modules: Vec<PathBuf> =
            files.filter(|path| path.extension().is_some_and(|it| it == "js")).collect();
        let Some(node) = which::which("node").ok().filter(|_| !modules.is_empty()) else { return Ok(None) };
        // Not as arguments: `node` with an engine's name among them would pass for that engine.
        let setup = json!({"engine": engine, "pid": process::id(), "modules": modules});
        let mut node = Command::new(node)
            .args(["--input-type=module", "--eval", "await import(process.env.STAND_IN_HOST)"])
            .env("STAND_IN_HOST", concat!(env!("CARGO_MANIFEST_DIR"), "/src/stand_in/module_host.mjs"))
            .env("STAND_IN_SETUP", setup.to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(node.stdout.take().context("node has no output")?).lines();
        Ok(Some(Self { node, replies }))
    }

    /// Returns once the modules' handlers have.
    pub fn call(&mut self, call: &HookCall) -> Result<()> {
        let input = self.node.stdin.as_mut().context("node has no input")?;
        writeln!(input, "{}", json!({"name": call.event, "payload": call.payload}))?;
        for line in &mut self.replies {
            if line? == "handled" {
                return Ok(());
            }
        }
        bail!("a module failed on {}", call.event)
    }
}

impl Drop for ModuleHost {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.node.wait();
    }
}
