//! What `ls` says as an agent goes through each kind of turn.

use anyhow::Result;
use paddock_lab::stand_in::Scene;
use paddock_lab::throwaway::Agent;
use serde_json::{Value, json};

use crate::bench::{Bench, skip};

for_every_engine!(
    a_turn_is_working_and_then_completed,
    an_approval_waits_until_it_is_granted,
    a_denial_ends_the_wait,
    a_question_waits_until_it_is_answered,
    an_interrupt_ends_the_turn,
    an_api_error_fails_only_that_turn,
    quitting_is_an_exit,
    being_killed_at_work_is_an_exit,
);

fn working() -> Value {
    json!({"state": "working", "waiting_for": null})
}

fn idle(outcome: &str) -> Value {
    json!({"state": "idle", "waiting_for": null, "outcome": outcome})
}

fn expect_approval(bench: &Bench, agent: &Agent) -> Result<()> {
    let row = bench.expect_in_place(agent, "waiting")?;
    // Pi has no approvals of its own, and an extension's dialog does not say what it is for.
    let reasons: &[&str] = if bench.engine.name == "pi" { &["approval", "question"] } else { &["approval"] };
    assert!(reasons.iter().any(|reason| row["waiting_for"] == *reason), "{row}");
    Ok(())
}

fn a_turn_is_working_and_then_completed(bench: &Bench) -> Result<()> {
    let mut agent = bench.followed_agent()?;
    for prompt in ["tool: Look around", "tool: Look again"] {
        agent.submit(prompt)?;
        bench.expect_in_place(&agent, "working")?;
        agent.proceed()?;
        bench.expect(&agent, idle("completed"))?;
    }
    assert_eq!(bench.listing()?.len(), 1);
    Ok(())
}

fn an_approval_waits_until_it_is_granted(bench: &Bench) -> Result<()> {
    let mut agent = bench.followed_agent()?;
    agent.submit("approval: Make a marker")?;
    expect_approval(bench, &agent)?;
    agent.proceed()?;
    // In some recordings the approved command runs for a while.
    if agent.report.in_turn {
        bench.expect(&agent, working())?;
        agent.proceed()?;
    }
    bench.expect(&agent, idle("completed")).map(drop)
}

fn a_denial_ends_the_wait(bench: &Bench) -> Result<()> {
    let mut agent = bench.followed_agent()?;
    agent.submit("denial: Make a marker")?;
    expect_approval(bench, &agent)?;
    agent.proceed()?;
    // Pi tells the model of a refusal and carries on.
    let outcome = if bench.engine.name == "pi" { "completed" } else { "interrupted" };
    bench.expect(&agent, idle(outcome)).map(drop)
}

fn a_question_waits_until_it_is_answered(bench: &Bench) -> Result<()> {
    if !bench.engine.can_play(Scene::Question) {
        return skip("this engine asks no questions");
    }
    let mut agent = bench.followed_agent()?;
    agent.submit("question: Ask me")?;
    bench.expect(&agent, json!({"state": "waiting", "waiting_for": "question"}))?;
    agent.proceed()?;
    bench.expect(&agent, idle("completed")).map(drop)
}

fn an_interrupt_ends_the_turn(bench: &Bench) -> Result<()> {
    let mut agent = bench.followed_agent()?;
    agent.submit("interrupt: Take your time")?;
    bench.expect(&agent, working())?;
    agent.proceed()?;
    bench.expect(&agent, idle("interrupted")).map(drop)
}

fn an_api_error_fails_only_that_turn(bench: &Bench) -> Result<()> {
    let mut agent = bench.followed_agent()?;
    agent.play("error: Break")?;
    bench.expect(&agent, idle("failed"))?;
    agent.play("Try again")?;
    bench.expect(&agent, idle("completed")).map(drop)
}

fn quitting_is_an_exit(bench: &Bench) -> Result<()> {
    let mut agent = bench.followed_agent()?;
    agent.play("Say hello")?;
    bench.expect_in_place(&agent, "idle")?;
    agent.exit()?;
    bench.expect(&agent, json!({"state": "exited", "session": agent.report.session})).map(drop)
}

fn being_killed_at_work_is_an_exit(bench: &Bench) -> Result<()> {
    let mut agent = bench.followed_agent()?;
    agent.submit("tool: Look around")?;
    bench.expect_in_place(&agent, "working")?;
    agent.kill()?;
    bench.expect(&agent, json!({"state": "exited", "session": agent.report.session})).map(drop)
}
