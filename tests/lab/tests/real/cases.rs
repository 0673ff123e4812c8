//! What needs a set-up of its own, beside the table.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::agent::Agent;
use crate::columns::Column;
use crate::filter::{self, Hooks};
use crate::paddock::State::*;
use crate::paddock::{Paddock, Row, Tokens};
use crate::player::{Player, prepare};
use crate::sandbox::{LEDGER, PROJECT, Sandbox, parse_json_lines};
use crate::scenarios::Action::*;
use crate::scenarios::Sign::*;
use crate::scenarios::Step::{self, *};
use crate::scenarios::{DELEGATING_TURN, GATED_TURN, QUICK_TURN};
use crate::wait::{self, PADDOCK_TIMEOUT};

pub const BOTH: &[Hooks] = &[Hooks::On, Hooks::Off];
/// These two never call `paddock`, which would start its daemon.
const UNWATCHED_TURN: &[Step] = &[Prompt(QUICK_TURN), See(Answered)];
const UNWATCHED_TOOL_TURN: &[Step] = &[Prompt(GATED_TURN), See(AtGate), Do(OpenGate), See(Answered)];
const WATCHED_TURN: &[Step] =
    &[Prompt(GATED_TURN), Expect(AtGate, Working), Do(OpenGate), Expect(Answered, Completed), OwnsLastPrompt];

/// Runs `case` in a fresh sandbox for each chosen column that it `applies` to, and reports every failure.
pub fn on_columns(
    modes: &[Hooks],
    applies: fn(&Column) -> bool,
    case: impl Fn(&Sandbox, &'static Column, Hooks) -> Result<()>,
) -> Result<()> {
    let (chosen_modes, mut failed) = (filter::hooks()?, Vec::new());
    println!();
    for column in filter::columns()? {
        for &hooks in modes {
            let name = format!("{}, hooks {}", column.name, hooks.name());
            if !applies(column) {
                println!("  {name}: skipped, does not apply");
            } else if !chosen_modes.contains(&hooks) {
                println!("  {name}: skipped by REAL_HOOKS");
            } else if let Err(error) =
                prepare(column, hooks).and_then(|sandbox| case(&sandbox, column, hooks))
            {
                println!("  {name}: FAILED {error:#}");
                failed.push(name);
            } else {
                println!("  {name}: ok");
            }
        }
    }
    ensure!(failed.is_empty(), "failed on {}", failed.join("; "));
    Ok(())
}

pub fn any_engine(_: &Column) -> bool {
    true
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn folder_trust_dialog_is_waiting_for_setup() -> Result<()> {
    let asks_for_trust = |column: &Column| column.words.folder_trust.is_some();
    on_columns(&[Hooks::Off], asks_for_trust, |sandbox, column, _| {
        // Codex, Pi and Grok do not ask about a bare folder.
        sandbox.script("mkdir ~/stranger; cd ~/stranger; mkdir -p .codex .pi .grok/hooks; : >.grok/hooks/a.json; : >.codex/config.toml; echo {} >.pi/settings.json")?;
        let agent = Agent::launch(sandbox, column, "/home/dev/stranger", column.command)?;
        let steps = [
            Expect(TrustDialog, WaitingForSetup),
            Stays(WaitingForSetup),
            Do(TrustFolder),
            Expect(Ready, Idle),
        ];
        Player::new(sandbox, agent).play(&steps).map(drop)
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn hook_review_dialog_is_waiting_for_setup() -> Result<()> {
    let reviews_hooks = |column: &Column| column.words.hook_review.is_some();
    on_columns(&[Hooks::On], reviews_hooks, |sandbox, column, _| {
        let agent = Agent::launch(sandbox, column, PROJECT, column.command)?;
        let steps = [Expect(HookReview, WaitingForSetup), Do(TrustHooks), Expect(Ready, Idle)];
        Player::new(sandbox, agent).play(&steps).map(drop)
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn two_agents_in_one_directory_keep_their_own_sessions() -> Result<()> {
    on_columns(BOTH, any_engine, |sandbox, column, hooks| {
        Paddock(sandbox).run(&["daemon", "start"])?;
        let mut older = Player::start(sandbox, column)?;
        let mut newer = Player::start(sandbox, column)?;
        (older.agents_running, newer.agents_running) = (2, 2);
        // The newer agent writes first, so that pairing sessions with agents by age goes wrong.
        newer.play(UNWATCHED_TURN)?;
        older.play(&[Prompt(GATED_TURN), Expect(AtGate, Working)])?;
        newer.play(&[Expect(Answered, Idle)])?;
        older.play(&[Do(OpenGate), Expect(Answered, Idle)])?;
        for player in [&mut older, &mut newer] {
            // Without hooks the evidence may fit both sessions. Then none is right, and the other's is wrong.
            if hooks == Hooks::Off && player.row()?.session.is_none() {
                println!(
                    "  {}, hooks off: pane {} was left without a session",
                    column.name, player.agent.pane
                );
            } else {
                player.play(&[OwnsLastPrompt, Expect(Answered, Completed)])?;
            }
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn agent_started_before_paddock_is_found_mid_turn() -> Result<()> {
    on_columns(&[Hooks::Off], any_engine, |sandbox, column, _| {
        let mut player = Player::start(sandbox, column)?;
        player.play(UNWATCHED_TURN)?;
        // The first `ls` of this turn is the first that Paddock runs at all.
        player.play(WATCHED_TURN).map(drop)
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn agent_behind_a_wrapper_script_is_one_agent() -> Result<()> {
    on_columns(BOTH, any_engine, |sandbox, column, _| {
        // The last line keeps the shell from replacing itself with the CLI.
        let script = format!(
            "printf '#!/bin/sh\\n{}\\necho Bye\\n' >~/assistant; chmod +x ~/assistant",
            column.command
        );
        sandbox.script(&script)?;
        let mut agent = Agent::launch(sandbox, column, PROJECT, "~/assistant")?;
        agent.await_prompt_box()?;
        let mut player = Player::new(sandbox, agent);
        player.play(WATCHED_TURN)?;
        let pid = player.row()?.pid.context("ls shows no pid")?;
        ensure!(pid != player.agent.pid, "ls shows the wrapper's pid, not the CLI's");
        player.play(&[Do(Quit), Expect(ProcessGone, Exited)]).map(drop)
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn turn_that_a_shared_server_carries_on_is_still_listed() -> Result<()> {
    on_columns(
        BOTH,
        |column| column.name == "codex",
        |sandbox, column, _| {
            let mut player = Player::start(sandbox, column)?;
            player.play(&[Prompt(GATED_TURN), Expect(AtGate, Working), OwnsLastPrompt])?;
            let session = Some(player.listed_session()?);
            player.play(&[Do(Kill), Expect(ProcessGone, Exited)])?;
            let live_rows_are = |count: usize| {
                wait::until(PADDOCK_TIMEOUT, || {
                    let mut rows = Paddock(sandbox).ls()?;
                    rows.retain(|row| !row.shows(Exited));
                    let is_the_turn =
                        |row: &Row| row.shows(Working) && row.session == session && row.pid.is_none();
                    ensure!(rows.len() == count && rows.iter().all(is_the_turn), "ls shows {rows:?}");
                    Ok(())
                })
            };
            live_rows_are(1)?;
            player.agent.act(OpenGate)?;
            live_rows_are(0)
        },
    )
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn turns_taken_while_the_daemon_is_down_appear_once() -> Result<()> {
    on_columns(&[Hooks::On], any_engine, |sandbox, column, _| {
        let paddock = Paddock(sandbox);
        let mut player = Player::start(sandbox, column)?;
        player.play(WATCHED_TURN)?;
        let session = player.listed_session()?;
        let first_prompt = paddock.events(&session, "prompt")?.pop().context("no prompt event")?;

        paddock.run(&["daemon", "stop"])?;
        player.play(UNWATCHED_TURN)?;
        player.play(UNWATCHED_TOOL_TURN)?;
        paddock.run(&["daemon", "start"])?;
        player.play(&[Expect(Answered, Completed), OwnsLastPrompt])?;

        let (turns, tags) = (paddock.turns(&session)?, &player.agent.tags);
        ensure!(turns.len() == tags.len(), "{tags:?} became {turns:?}");
        for (turn, tag) in turns.iter().zip(tags) {
            let ending = (turn.outcome.as_deref(), turn.answer.as_deref());
            ensure!(
                turn.has_tag(tag) && ending == (Some("completed"), Some("Finished")),
                "{tag} became {turn:?}"
            );
        }
        let prompts = paddock.events(&session, "prompt")?;
        ensure!(prompts.len() == 3 && prompts[0].seq == first_prompt.seq, "three prompts became {prompts:?}");
        // A vendor may revise these, which repeats their keys.
        for (kind, expected) in [("turn_end", 3), ("tool_call", 2), ("tool_result", 2)] {
            let keys: BTreeSet<_> =
                paddock.events(&session, kind)?.into_iter().map(|event| event.key).collect();
            ensure!(keys.len() == expected, "{expected} of {kind} became {keys:?}");
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn running_daemon_picks_up_a_new_claude_config_dir() -> Result<()> {
    let is_claude = |column: &Column| column.engine == "claude";
    on_columns(&[Hooks::Off], is_claude, |sandbox, column, _| {
        Paddock(sandbox).run(&["daemon", "start"])?;
        let other_home = "CLAUDE_CONFIG_DIR=/home/dev/second-account";
        sandbox.run(&["env", other_home, "/lab/setup/claude"])?;
        let mut agent = Agent::launch(sandbox, column, PROJECT, &format!("{other_home} {}", column.command))?;
        agent.await_prompt_box()?;
        Player::new(sandbox, agent).play(WATCHED_TURN).map(drop)
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn hooks_status_says_working_only_after_use() -> Result<()> {
    on_columns(&[Hooks::On], any_engine, |sandbox, column, _| {
        let expect = |expected: &str| {
            let state = Paddock(sandbox).hook_state(column.engine)?;
            ensure!(state == expected, "the hooks are {state}, not {expected}");
            Ok(())
        };
        expect(if column.words.hook_review.is_some() { "untrusted" } else { "installed" })?;
        Player::start(sandbox, column)?.play(UNWATCHED_TURN)?;
        wait::until(PADDOCK_TIMEOUT, || expect("working"))
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn usage_equals_the_models_ledger() -> Result<()> {
    on_columns(&[Hooks::On], any_engine, |sandbox, column, _| {
        let mut player = Player::start(sandbox, column)?;
        player.play(UNWATCHED_TURN)?;
        if column.words.delegate.is_some() {
            player.play(&[
                Prompt(DELEGATING_TURN),
                See(AtGate),
                Do(OpenGate),
                Expect(Answered, Completed),
            ])?;
        }
        player.play(UNWATCHED_TOOL_TURN)?;
        let before_compaction = ledger(sandbox)?.len();
        if column.words.records_compaction_usage {
            player.play(&[Do(Compact), See(Compacted)])?;
        }
        wait::until(PADDOCK_TIMEOUT, || {
            let mut billed = Tokens::default();
            for (index, request) in ledger(sandbox)?.iter().enumerate() {
                // Until the compaction, a side request asks for a title, which only Hermes records.
                if !request.side || index >= before_compaction || column.engine == "hermes" {
                    billed.input += request.input;
                    billed.cache_read += request.cache_read;
                    billed.output += request.output;
                }
            }
            ensure!(billed.output > 0, "the ledger is empty");
            let reported = Paddock(sandbox).total_tokens()?;
            ensure!(reported == billed, "usage says {reported:?}, and the model billed {billed:?}");
            Ok(())
        })
        .with_context(|| format!("the ledger:\n{}", sandbox.read(LEDGER).unwrap_or_default()))
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    side: bool,
    input: u64,
    cache_read: u64,
    output: u64,
}

fn ledger(sandbox: &Sandbox) -> Result<Vec<Request>> {
    parse_json_lines(&sandbox.read(LEDGER)?)
}
