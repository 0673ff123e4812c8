//! A user who runs one CLI through Paddock's commands, and has a relay with its key in the environment.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::columns::Column;
use crate::paddock::Paddock;
use crate::sandbox::{LEDGER, Sandbox, parse_json_lines};

pub const RELAY_KEY: &str = "MARKER-7f3a91";
/// Neither has the key in one piece, so neither puts it into a process's arguments.
pub const KEY_PATTERN: &str = "MARKE[R]-7f3a91";
const EXPORT_KEY: &str = "export WORK_KEY=$(printf 'MARK%s' ER-7f3a91)";

#[derive(Clone, Copy)]
pub struct Driver<'a> {
    pub sandbox: &'a Sandbox,
    pub column: &'static Column,
}

#[derive(Debug, Deserialize)]
pub struct Request {
    pub path: String,
    pub key: String,
    #[serde(default)]
    pub model: String,
    /// How many messages it carried.
    #[serde(default)]
    pub history: usize,
    /// It was for a title or the like. `None` if it was for no reply at all.
    pub side: Option<bool>,
}

impl<'a> Driver<'a> {
    pub fn new(sandbox: &'a Sandbox, column: &'static Column) -> Result<Self> {
        let driver = Self { sandbox, column };
        driver
            .ok("relay add work --url http://127.0.0.1:8787/relay --key-env WORK_KEY --model relay-model")?;
        Ok(driver)
    }

    /// Runs `paddock` with shell words. Returns its exit code, its output and its hints.
    pub fn attempt(self, words: &str) -> Result<(u8, String, String)> {
        let script = format!("{EXPORT_KEY}; paddock {words} >/tmp/.said 2>/tmp/.hinted && echo 0 || echo $?");
        let code = self.sandbox.script(&script).with_context(|| self.panes())?.trim().parse()?;
        let (said, hinted) = (self.sandbox.read("/tmp/.said")?, self.sandbox.read("/tmp/.hinted")?);
        ensure!(
            !said.contains(RELAY_KEY) && !hinted.contains(RELAY_KEY),
            "`paddock {words}` printed the key"
        );
        Ok((code, said.trim().to_owned(), hinted))
    }

    pub fn ok(self, words: &str) -> Result<String> {
        let (code, said, hinted) = self.attempt(words)?;
        ensure!(code == 0, "`paddock {words}` exited with {code}: {said} {hinted}\n{}", self.panes());
        Ok(said)
    }

    pub fn fails(self, words: &str, expected: u8, reason: &str) -> Result<()> {
        let (code, said, hinted) = self.attempt(words)?;
        ensure!(
            code == expected && hinted.contains(reason),
            "`paddock {words}` should exit with {expected} for {reason:?}, but gave {code}: {said} {hinted}\n{}",
            self.panes()
        );
        Ok(())
    }

    /// Starts an agent, and lets it past any review of Paddock's hooks.
    pub fn start(self, name: &str, words: &str) -> Result<()> {
        let (_, own) = self.column.command.split_once(' ').unwrap_or_default();
        self.ok(&format!("new {} --name {name} {words} -- {own}", self.column.engine))?;
        // Hermes asks about each hook.
        while self.column.words.hook_review.is_some()
            && Paddock(self.sandbox).hook_state(self.column.engine)? == "untrusted"
        {
            crate::wait::until(crate::wait::VENDOR_TIMEOUT, || self.ok(&format!("answer {name} 2")))?;
        }
        self.ok(&format!("wait {name}")).map(drop)
    }

    /// Has a turn that ends in `word`, and returns the request for it.
    pub fn turn(self, name: &str, word: &str) -> Result<Request> {
        let answer = self.ok(&format!("send {name} 'Answer now [[say {word}]]' --wait"))?;
        ensure!(answer == word, "the answer is {answer:?}, not {word:?}\n{}", self.panes());
        self.requests()?
            .into_iter()
            .rfind(|request| request.side == Some(false))
            .context("the model had no request")
    }

    pub fn requests(self) -> Result<Vec<Request>> {
        parse_json_lines(&self.sandbox.read(LEDGER)?)
    }

    /// The texts in the last request for a turn.
    pub fn last_texts(self) -> Result<Vec<String>> {
        fn collect(value: Value, texts: &mut Vec<String>) {
            match value {
                Value::String(text) => texts.push(text),
                Value::Array(items) => items.into_iter().for_each(|item| collect(item, texts)),
                Value::Object(fields) => fields.into_iter().for_each(|(_, field)| collect(field, texts)),
                _ => {}
            }
        }
        let mut texts = Vec::new();
        collect(serde_json::from_str(&self.sandbox.read(&format!("{LEDGER}.last"))?)?, &mut texts);
        Ok(texts)
    }

    /// Fails unless the last request for a turn carried each of these earlier answers.
    pub fn remembers(self, answers: &[&str]) -> Result<()> {
        let texts = self.last_texts()?;
        let lost = answers.iter().find(|answer| !texts.iter().any(|text| text.trim() == **answer));
        ensure!(lost.is_none(), "the model was not sent the earlier answer {lost:?}");
        Ok(())
    }

    pub fn row(self, name: &str) -> Result<Value> {
        let rows: Vec<Value> = serde_json::from_str(&self.ok("ls --json")?)?;
        rows.into_iter().find(|row| row["name"] == name).with_context(|| format!("`ls` has no {name}"))
    }

    pub fn field(self, name: &str, field: &str) -> Result<String> {
        let row = self.row(name)?;
        Ok(row[field].as_str().map_or_else(|| row[field].to_string(), str::to_owned))
    }

    pub fn expect(self, name: &str, field: &str, value: &str) -> Result<()> {
        let found = self.field(name, field)?;
        ensure!(found == value, "{name} has {field} {found}, not {value}\n{}", self.panes());
        Ok(())
    }

    pub fn can(self, ability: &str) -> Result<bool> {
        let engines: Vec<Value> = serde_json::from_str(&self.ok("engines --json")?)?;
        Ok(engines.iter().any(|engine| engine["name"] == self.column.engine && engine[ability] == true))
    }

    /// Every pane's text, for a failure report.
    pub fn panes(self) -> String {
        let each = r#"for pane in $(tmux list-panes -a -F '#D'); do tmux capture-pane -p -t "$pane"; done"#;
        self.sandbox
            .script(&format!("{each} | grep -v '^ *$' | tail -40 | sed 's/^/  | /'"))
            .unwrap_or_default()
    }
}
