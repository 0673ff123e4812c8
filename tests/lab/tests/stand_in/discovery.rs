//! Finding agents however they were started, and tying each to its own pane and session.

use std::fs::{self, File};

use anyhow::{Context, Result, ensure};
use paddock_lab::stand_in::Report;
use paddock_lab::throwaway::eventually;
use serde_json::{Value, json};

use crate::bench::{Bench, Hooks};

for_every_engine!(
    two_agents_in_one_directory_keep_their_own_sessions,
    an_agent_behind_a_wrapper_script_is_listed_once,
    an_agent_outside_tmux_has_no_pane,
    two_agents_with_no_screens_are_two_rows_and_never_swapped,
    an_agent_that_was_waiting_before_paddock_started_is_found,
);

fn two_agents_in_one_directory_keep_their_own_sessions(bench: &Bench) -> Result<()> {
    bench.daemon("start")?;
    let (mut first, mut second) = (bench.start_agent()?, bench.start_agent()?);
    // Against the order of starting, so that pairing them off by age goes wrong.
    second.play("Write the changelog")?;
    first.submit("tool: Fix the build")?;

    for (agent, state) in [(&first, "working"), (&second, "idle")] {
        if bench.engine.name == "pi" && bench.hooks == Hooks::Absent {
            // Only start times tell two of these apart, and Paddock may decline to guess.
            let session = &bench.expect(agent, json!({"state": state, "pane": agent.pane}))?["session"];
            assert!(session.is_null() || *session == agent.report.session, "{session} is not its session");
        } else {
            bench.expect_in_place(agent, state)?;
        }
    }
    Ok(())
}

fn an_agent_behind_a_wrapper_script_is_listed_once(bench: &Bench) -> Result<()> {
    bench.daemon("start")?;
    let wrapper = bench.throwaway.scratch("my-agent");
    // The second line keeps the shell from replacing itself with the agent.
    fs::write(&wrapper, format!("{} \"$@\"\necho finished\n", bench.engine.name))?;
    let mut agent = bench.throwaway.start("project", &["sh", &wrapper.to_string_lossy()])?;
    agent.submit("tool: Look around")?;
    bench.expect_in_place(&agent, "working")?;
    assert_eq!(bench.listing()?.len(), 1);
    Ok(())
}

fn an_agent_outside_tmux_has_no_pane(bench: &Bench) -> Result<()> {
    bench.daemon("start")?;
    let mut agent = bench.throwaway.start_outside_tmux("project", &[bench.engine.name])?;
    agent.submit("tool: Look around")?;
    bench.expect(&agent, json!({"state": "working", "pane": null, "session": agent.report.session}))?;
    agent.proceed()?;
    bench.expect(&agent, json!({"state": "idle", "pane": null, "outcome": "completed"})).map(drop)
}

fn two_agents_with_no_screens_are_two_rows_and_never_swapped(bench: &Bench) -> Result<()> {
    bench.daemon("start")?;
    let start = || bench.throwaway.start_outside_tmux("project", &[bench.engine.name]);
    let (mut first, mut second) = (start()?, start()?);
    second.play("Write the changelog")?;
    first.submit("tool: Fix the build")?;
    eventually(|| {
        let rows = bench.listing()?;
        let is_listed = |Report { pid, session, .. }: &Report, state: &str| {
            let is_its =
                |row: &&Value| row["session"] == *session && (row["pid"].is_null() || row["pid"] == *pid);
            rows.iter().find(is_its).is_some_and(|row| row["state"] == state)
        };
        ensure!(
            rows.len() == 2 && is_listed(&first.report, "working") && is_listed(&second.report, "idle"),
            "ls gave {rows:?}"
        );
        Ok(())
    })
}

fn an_agent_that_was_waiting_before_paddock_started_is_found(bench: &Bench) -> Result<()> {
    let mut agent = bench.start_agent()?;
    agent.play("Say hello")?;
    agent.submit("denial: Make a marker")?;
    // `ls` starts the daemon.
    bench.expect_in_place(&agent, "waiting")?;
    agent.proceed()?;
    bench.expect_in_place(&agent, "idle").map(drop)
}

#[test]
fn a_claude_config_dir_that_the_daemon_has_not_seen_is_picked_up() -> Result<()> {
    Bench::run("claude", Hooks::Absent, |bench| {
        bench.daemon("start")?;
        let variable = format!("CLAUDE_CONFIG_DIR={}", bench.throwaway.scratch("work-account").display());
        let mut agent = bench.throwaway.start("project", &["env", &variable, "claude"])?;
        agent.play("Say hello")?;
        bench.expect_in_place(&agent, "idle")?;
        eventually(|| {
            let shown: Value = bench.throwaway.paddock_json(&["show", &agent.report.session])?;
            ensure!(shown["turns"][0]["prompt"] == "Say hello", "show gave {shown}");
            Ok(())
        })
    })
}

#[test]
fn a_nested_claude_does_not_take_over_the_pane_with_hooks() -> Result<()> {
    Bench::run("claude", Hooks::Installed, a_nested_claude_does_not_take_over_the_pane)
}

#[test]
fn a_nested_claude_does_not_take_over_the_pane_without_hooks() -> Result<()> {
    Bench::run("claude", Hooks::Absent, a_nested_claude_does_not_take_over_the_pane)
}

fn a_nested_claude_does_not_take_over_the_pane(bench: &Bench) -> Result<()> {
    let mut agent = bench.followed_agent()?;
    agent.play("Say hello")?;

    // The nested agent holds mid-turn until this pipe, its keyboard, is closed.
    let (pipe, report) = (bench.throwaway.scratch("keys"), bench.throwaway.scratch("nested"));
    ensure!(bench.throwaway.command("mkfifo").arg(&pipe).status()?.success());
    let keyboard = File::options().read(true).write(true).open(&pipe)?;
    agent.submit(&format!(
        "!claude -p 'tool: Nested job' --report {} <{}",
        report.display(),
        pipe.display()
    ))?;
    let nested: Report = eventually(|| Ok(serde_json::from_str(&fs::read_to_string(&report)?)?))?;

    let pane_is_unchanged_once = |has_been_read: fn(&Value) -> bool| {
        eventually(|| {
            let shown: Value = bench.throwaway.paddock_json(&["show", &nested.session])?;
            ensure!(has_been_read(&shown["turns"][0]), "show gave {shown}");
            Ok(())
        })?;
        let row = bench.expect_in_place(&agent, "idle")?;
        let listing = bench.listing()?;
        let in_pane = listing.iter().filter(|other| other["pane"] == agent.pane).map(|other| &other["pid"]);
        assert_eq!(in_pane.collect::<Vec<_>>(), [&row["pid"]]);
        anyhow::Ok(())
    };
    pane_is_unchanged_once(|turn| turn["prompt"] == "Nested job").context("while it ran")?;
    drop(keyboard);
    pane_is_unchanged_once(|turn| turn["outcome"] == "completed").context("after it ended")
}
