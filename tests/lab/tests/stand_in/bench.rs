//! One test's throwaway home, and the ways to ask Paddock what it sees there.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use paddock_lab::stand_in::{ENGINES, Engine};
use paddock_lab::throwaway::{Agent, Throwaway, eventually};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Hooks {
    Installed,
    Absent,
}

pub struct Bench {
    pub throwaway: Throwaway,
    pub engine: &'static Engine,
    pub hooks: Hooks,
}

pub fn throwaway() -> Result<Throwaway> {
    Throwaway::new(Path::new(env!("CARGO_BIN_EXE_paddock-lab")))
}

/// Says so past the test runner, which would swallow `eprintln!`.
pub fn skip(reason: &str) -> Result<()> {
    let thread = std::thread::current();
    Ok(writeln!(io::stderr(), "skipped {}: {reason}", thread.name().unwrap_or("a test"))?)
}

impl Bench {
    pub fn run(engine: &str, hooks: Hooks, test: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let engine = ENGINES.into_iter().find(|known| known.name == engine).context("no such stand-in")?;
        let throwaway = throwaway()?;
        if hooks == Hooks::Installed {
            if engine.hooks_need_node && !throwaway.has_node() {
                return skip("these hooks need node");
            }
            throwaway.paddock(&["hooks", "install", engine.name])?;
        }
        test(&Self { throwaway, engine, hooks })
    }

    pub fn daemon(&self, verb: &str) -> Result<()> {
        self.throwaway.paddock(&["daemon", verb]).map(drop)
    }

    pub fn start_agent(&self) -> Result<Agent<'_>> {
        self.throwaway.start("project", &[self.engine.name])
    }

    /// A new agent that a running daemon has found and lists as ready.
    pub fn followed_agent(&self) -> Result<Agent<'_>> {
        self.daemon("start")?;
        let agent = self.start_agent()?;
        self.expect(&agent, json!({"state": "idle", "outcome": null}))?;
        Ok(agent)
    }

    pub fn listing(&self) -> Result<Vec<Value>> {
        self.throwaway.paddock_json(&["ls"])
    }

    /// Waits until `ls` has one row for the agent's process, with these fields, and returns that row.
    pub fn expect(&self, agent: &Agent, fields: Value) -> Result<Value> {
        let fields = fields.as_object().context("the fields must be an object")?;
        eventually(|| {
            let listing = self.listing()?;
            let rows: Vec<_> = listing.iter().filter(|row| row["pid"] == agent.report.pid).collect();
            let fits = |row: &Value| fields.iter().all(|(name, value)| row[name] == *value);
            ensure!(
                matches!(rows[..], [row] if fits(row)),
                "expected pid {} with {}\nbut ls gave {}",
                agent.report.pid,
                json!(fields),
                json!(listing)
            );
            Ok(rows[0].clone())
        })
    }

    /// Waits until the agent is listed in `state`, in its own pane, directory and session.
    pub fn expect_in_place(&self, agent: &Agent, state: &str) -> Result<Value> {
        let fields = json!({
            "state": state, "engine": self.engine.name, "pane": agent.pane, "cwd": agent.cwd,
            "session": agent.report.session,
        });
        self.expect(agent, fields)
    }
}
