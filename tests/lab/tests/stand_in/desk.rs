//! A user at a shell who starts agents with Paddock. Their `claude` notes how it was run, and becomes the stand-in.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};
use paddock_lab::throwaway::{Throwaway, eventually};
use serde_json::Value;

pub const KEY: &str = "marker-of-the-key";

/// It fails while `~/refuse` exists, and on a relay while `~/refuse-relay` does.
const CLAUDE: &str = r#"#!/bin/sh
printf '%s\n' "$@" >~/args; env >~/env; pwd -P >~/cwd; echo >>~/starts
if [ -e ~/refuse ] || { [ -e ~/refuse-relay ] && [ -n "$ANTHROPIC_BASE_URL" ]; }; then echo "No luck today"; exit 1; fi
session=$(printf '%s\n' "$@" | sed -n -e '/^--session-id$/{n;p;}' -e '/^--resume$/{n;p;}')
exec "$STAND_IN" ${session:+--session "$session"}
"#;

pub struct Desk {
    pub throwaway: Throwaway,
    relay: Option<Child>,
}

impl Desk {
    pub fn new() -> Result<Desk> {
        let desk = Desk { throwaway: crate::bench::throwaway()?, relay: None };
        desk.program("claude", CLAUDE)?;
        desk.sh("mkdir project; echo 'set -g base-index 1' >.tmux.conf")?;
        Ok(desk)
    }

    /// With the relay `work`, whose key is in `WORK_KEY`.
    pub fn with_relay() -> Result<Desk> {
        let mut desk = Desk::new()?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let mut model = desk.throwaway.command(env!("CARGO_BIN_EXE_paddock-lab"));
        model.args(["model", "--port", &port.to_string(), "--ledger"]).arg(desk.throwaway.scratch("ledger"));
        desk.relay = Some(model.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        eventually(|| Ok(TcpStream::connect(("127.0.0.1", port))?))?;
        desk.sh(&format!("paddock relay add work --url http://127.0.0.1:{port}/relay --key-env WORK_KEY"))?;
        Ok(desk)
    }

    pub fn program(&self, name: &str, script: &str) -> Result<()> {
        let path = self.throwaway.home().join("bin").join(name);
        fs::create_dir_all(self.throwaway.home().join("bin"))?;
        fs::write(&path, script)?;
        Ok(fs::set_permissions(path, fs::Permissions::from_mode(0o755))?)
    }

    pub fn configure(&self, text: &str) -> Result<()> {
        let file = self.throwaway.home().join(".config/paddock/config.toml");
        fs::create_dir_all(self.throwaway.home().join(".config/paddock"))?;
        Ok(fs::write(&file, text.to_owned() + "\n" + &fs::read_to_string(&file).unwrap_or_default())?)
    }

    /// The exit code, output and hints of a shell script.
    pub fn attempt(&self, script: &str) -> Result<(i32, String, String)> {
        let script = format!("export STAND_IN=\"$(command -v claude)\" PATH=~/bin:$PATH; {script}");
        let output = self.throwaway.command("sh").args(["-ec", &script]).env("WORK_KEY", KEY).output()?;
        let text = |bytes| String::from_utf8(bytes).map(|text| text.trim().to_owned());
        Ok((
            output.status.code().context("the shell was killed")?,
            text(output.stdout)?,
            text(output.stderr)?,
        ))
    }

    pub fn sh(&self, script: &str) -> Result<String> {
        let (code, said, hinted) = self.attempt(script)?;
        ensure!(code == 0, "`{script}` exited with {code}: {said} {hinted}");
        Ok(said)
    }

    pub fn fails(&self, script: &str, expected: i32, reason: &str) -> Result<()> {
        let (code, said, hinted) = self.attempt(script)?;
        ensure!(code == expected && hinted.contains(reason), "`{script}` gave {code}: {said} {hinted}");
        Ok(())
    }

    /// The arguments of the latest start, with spaces between them.
    pub fn args(&self) -> Result<String> {
        Ok(self.sh("cat args")?.replace('\n', " "))
    }

    pub fn variable(&self, name: &str) -> Result<String> {
        self.sh(&format!("sed -n 's/^{name}=//p' env"))
    }

    pub fn starts(&self) -> Result<usize> {
        Ok(self.sh("cat starts 2>/dev/null | wc -l")?.parse()?)
    }

    pub fn rows(&self) -> Result<Vec<Value>> {
        self.throwaway.paddock_json(&["ls"])
    }

    pub fn field(&self, name: &str, field: &str) -> Result<String> {
        let row =
            self.rows()?.into_iter().find(|row| row["name"] == name).with_context(|| format!("no {name}"))?;
        Ok(row[field].as_str().map_or_else(|| row[field].to_string(), str::to_owned))
    }

    pub fn expect(&self, name: &str, field: &str, value: &str) -> Result<()> {
        eventually(|| {
            let found = self.field(name, field)?;
            ensure!(found == value, "{name} has {field} {found}, not {value}");
            Ok(())
        })
    }

    pub fn type_at(&self, name: &str, line: &str) -> Result<()> {
        self.sh(&format!("tmux send-keys -t {} '{line}' Enter", self.field(name, "pane")?)).map(drop)
    }

    /// Starts an agent and gives it a conversation, whose id is returned.
    pub fn talking(&self, name: &str, command: &str) -> Result<String> {
        self.sh(command)?;
        self.type_at(name, "Hello")?;
        self.expect(name, "outcome", "completed")?;
        self.field(name, "session")
    }

    /// Ends the tmux server, and waits for its agents to go with it.
    pub fn lose_tmux(&self) -> Result<()> {
        let pids = self.sh("tmux list-panes -a -F '#{pane_pid}'; tmux kill-server")?.replace('\n', ",");
        eventually(|| {
            let states = self.sh(&format!("ps -o state= -p {pids} || true"))?;
            ensure!(states.lines().all(|state| state.starts_with('Z')), "the agents are still there");
            Ok(())
        })
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        if let Some(relay) = &mut self.relay {
            let _ = relay.kill();
            let _ = relay.wait();
        }
    }
}
