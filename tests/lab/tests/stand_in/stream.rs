//! The event stream: live, and across a restart of the daemon.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Child;

use anyhow::{Context, Result, ensure};
use paddock_lab::throwaway::{Agent, eventually};
use serde_json::Value;

use crate::bench::Bench;

for_every_engine!(
    turns_run_while_the_daemon_is_down_arrive_once,
    events_follow_delivers_a_live_turn,
    show_follow_delivers_a_live_turn,
);

fn turns_run_while_the_daemon_is_down_arrive_once(bench: &Bench) -> Result<()> {
    let mut agent = bench.followed_agent()?;
    agent.play("First")?;
    let before = events_once_ended(bench, &agent, 1)?;
    bench.daemon("stop")?;
    agent.play("tool: Second")?;
    agent.play("Third")?;
    bench.daemon("start")?;

    let all = events_once_ended(bench, &agent, 3)?;
    assert!(all.is_sorted_by(|earlier, later| earlier["seq"].as_u64() < later["seq"].as_u64()), "{all:#?}");
    assert_eq!(prompts(&all), ["First", "Second", "Third"]);
    // The tool scene makes two calls, in three requests.
    let counts = ["tool_call", "tool_result", "usage"].map(|kind| distinct(&all, kind).len());
    assert_eq!(counts, [2, 2, 5], "{all:#?}");

    let last_seen = before.last().context("no events")?["seq"].to_string();
    let resumed = parse(&bench.throwaway.paddock(&["events", "--after", &last_seen])?)?;
    assert_eq!(prompts(&resumed), ["Second", "Third"]);
    bench.expect_in_place(&agent, "idle").map(drop)
}

fn events_follow_delivers_a_live_turn(bench: &Bench) -> Result<()> {
    let mut agent = bench.followed_agent()?;
    let follower = Follower::start(bench, &["events", "--follow"])?;
    // Only its output shows that the follower has begun to listen.
    eventually(|| {
        agent.play("Anyone there?")?;
        follower.output_after("Anyone there?")
    })?;

    agent.submit("tool: Live turn")?;
    eventually(|| follower.output_after("Live turn"))?;
    agent.proceed()?;
    eventually(|| {
        let output = follower.output_after("Live turn")?;
        let events = parse(output.split_once('\n').unwrap_or_default().1)?;
        let end =
            *distinct(&events, "turn_end").first().with_context(|| format!("no turn_end in {output}"))?;
        assert_eq!(
            (&end["outcome"], &end["session"]),
            (&"completed".into(), &agent.report.session.as_str().into())
        );
        Ok(())
    })
}

fn show_follow_delivers_a_live_turn(bench: &Bench) -> Result<()> {
    let mut agent = bench.followed_agent()?;
    agent.play("Earlier turn")?;
    events_once_ended(bench, &agent, 1)?;
    let follower = Follower::start(bench, &["show", &agent.report.session, "--follow"])?;
    eventually(|| follower.output_after("Earlier turn"))?;

    agent.play("Live turn")?;
    eventually(|| {
        let output = follower.output_after("Live turn")?;
        ensure!(output.contains("Hello from the lab."), "no answer in {output:?}");
        Ok(())
    })
}

/// The events of the agent's session, as soon as exactly `turns` turns have ended.
fn events_once_ended(bench: &Bench, agent: &Agent, turns: usize) -> Result<Vec<Value>> {
    eventually(|| {
        let output = bench.throwaway.paddock(&["events", "--session", &agent.report.session])?;
        let events = parse(&output)?;
        ensure!(distinct(&events, "turn_end").len() == turns, "expected {turns} ended turns in\n{output}");
        Ok(events)
    })
}

fn parse(lines: &str) -> Result<Vec<Value>> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).with_context(|| format!("not JSON: {line}")))
        .collect()
}

fn prompts(events: &[Value]) -> Vec<&str> {
    let prompts = events.iter().filter(|event| event["type"] == "prompt");
    prompts.map(|event| event["text"].as_str().unwrap_or_default()).collect()
}

/// The events of one type, less those that a later one with the same key supersedes.
fn distinct<'a>(events: &'a [Value], kind: &str) -> Vec<&'a Value> {
    let of_kind = events.iter().filter(|event| event["type"] == kind);
    of_kind.map(|event| (&event["key"], event)).collect::<HashMap<_, _>>().into_values().collect()
}

/// A `paddock` command that runs until it is dropped.
struct Follower {
    process: Child,
    output: PathBuf,
}

impl Follower {
    fn start(bench: &Bench, arguments: &[&str]) -> Result<Self> {
        let output = bench.throwaway.scratch("followed");
        let process =
            bench.throwaway.command("paddock").args(arguments).stdout(File::create(&output)?).spawn()?;
        Ok(Self { process, output })
    }

    /// What it has printed since `text`. Fails if it has not printed that.
    fn output_after(&self, text: &str) -> Result<String> {
        let output = fs::read_to_string(&self.output)?;
        Ok(output.split_once(text).with_context(|| format!("no {text:?} in {output:?}"))?.1.to_owned())
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
