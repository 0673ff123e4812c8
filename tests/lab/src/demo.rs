//! Paddock following four stand-ins, in a throwaway home.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::throwaway::Throwaway;

const REFRESH: Duration = Duration::from_millis(250);
const TIME_LIMIT: Duration = Duration::from_secs(90);

struct Role {
    engine: &'static str,
    project: &'static str,
    /// Each agent has its own, so that they do not move in step.
    pace_ms: u32,
    lines: [&'static str; 2],
}

const CAST: [Role; 4] = [
    Role {
        engine: "claude",
        project: "checkout",
        pace_ms: 4300,
        lines: ["tool: Find the flaky payment test", "approval: Mark it as quarantined"],
    },
    Role {
        engine: "codex",
        project: "api-docs",
        pace_ms: 3400,
        lines: ["approval: Set up the docs build", "question: Pick a colour for the theme"],
    },
    Role {
        engine: "opencode",
        project: "dashboard",
        pace_ms: 5000,
        lines: ["question: Restyle the charts", "tool: Check the design notes"],
    },
    Role {
        engine: "pi",
        project: "importer",
        pace_ms: 6000,
        lines: ["tool: Review the import notes", "error: Summarise the old logs"],
    },
];

/// The fields of `paddock ls --json` whose change is worth printing the table again.
#[derive(Deserialize, PartialEq)]
struct Listed {
    state: String,
    waiting_for: Option<String>,
    outcome: Option<String>,
}

pub fn run() -> Result<()> {
    let stopped = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&stopped))?;
    }
    let throwaway = Throwaway::new(&env::current_exe()?)?;
    let mut out = io::stdout();
    writeln!(out, "Four stand-in agents replay recorded turns in {}.", throwaway.home().display())?;
    writeln!(out, "Your own agents, settings and tmux server are not touched. Ctrl-C ends it early.")?;
    show(&throwaway, &["setup", "--yes"])?;

    let mut agents = Vec::new();
    for Role { engine, project, pace_ms, lines: [first, second] } in CAST {
        let command = [engine, "--pace", &pace_ms.to_string(), "--play", first, "--play", second];
        agents.push(throwaway.start(project, &command)?);
    }
    let all_done = || agents.iter().all(|agent| agent.is_done().is_ok_and(|done| done));
    follow(&throwaway, &stopped, all_done)?;
    if stopped.load(Ordering::Relaxed) {
        return Ok(());
    }

    show(&throwaway, &["sessions"])?;
    show(&throwaway, &["show", &agents.first().context("the cast is empty")?.report.session])?;
    show(&throwaway, &["usage"])
}

/// Shows `paddock ls` until the stand-ins have played their lines and it lists them all as idle.
fn follow(throwaway: &Throwaway, stopped: &AtomicBool, all_done: impl Fn() -> bool) -> Result<()> {
    let mut out = io::stdout();
    let deadline = Instant::now() + TIME_LIMIT;
    let (mut last_listing, mut lines_drawn) = (Vec::new(), 0);
    while !stopped.load(Ordering::Relaxed) {
        let done = all_done();
        let listing: Vec<Listed> = throwaway.paddock_json(&["ls"])?;
        if out.is_terminal() {
            let frame = format!("\n$ paddock ls\n{}", throwaway.paddock(&["ls"])?);
            // Up over the last frame, which is erased. With wrapping off, a line is one row.
            write!(out, "\r{}\x1b[J\x1b[?7l{frame}\x1b[?7h", "\x1b[A".repeat(lines_drawn))?;
            out.flush()?;
            lines_drawn = frame.lines().count();
        } else if listing != last_listing {
            show(throwaway, &["ls"])?;
        }
        if done && listing.len() == CAST.len() && listing.iter().all(|agent| agent.state == "idle") {
            break;
        }
        ensure!(Instant::now() < deadline, "the agents are not all idle after {TIME_LIMIT:?}");
        last_listing = listing;
        thread::sleep(REFRESH);
    }
    Ok(())
}

fn show(throwaway: &Throwaway, arguments: &[&str]) -> Result<()> {
    let output = throwaway.paddock(arguments)?;
    Ok(write!(io::stdout(), "\n$ paddock {}\n{output}", arguments.join(" "))?)
}
