//! What else is set up on the user's machine: other vendors' hooks, and logins in the environment.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::cases::on_columns;
use crate::driver::{Driver, RELAY_KEY};
use crate::filter::Hooks;
use crate::paddock::Paddock;
use crate::paddock::State::Completed;
use crate::player::Player;
use crate::sandbox::parse_json_lines;
use crate::scenarios::QUICK_TURN;
use crate::scenarios::Sign::Answered;
use crate::scenarios::Step::{Expect, OwnsLastPrompt, Prompt};

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn an_engine_that_also_runs_claudes_hooks_has_each_turn_once_and_as_its_own() -> Result<()> {
    let runs_claudes = |column: &crate::columns::Column| ["copilot", "grok"].contains(&column.engine);
    on_columns(&[Hooks::On], runs_claudes, |sandbox, column, _| {
        // The user's own hook proves that Claude's are run. Copilot runs only a project's.
        sandbox.script(
            r#"/lab/setup/claude
            echo '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch /tmp/ran"}]}]}}' >~/.claude/settings.json
            paddock setup --yes; grep -q 'hook claude' ~/.claude/settings.json
            mkdir .claude; cp ~/.claude/settings.json .claude/"#,
        )?;
        let mut player = Player::start(sandbox, column)?;
        for _ in 0..2 {
            player.play(&[Prompt(QUICK_TURN), Expect(Answered, Completed), OwnsLastPrompt])?;
        }
        sandbox.run(&["test", "-e", "/tmp/ran"])?;

        let log: Vec<Value> = parse_json_lines(&sandbox.script("cat ~/.local/state/paddock/hooks/*.jsonl")?)?;
        let count = |signal: &str| log.iter().filter(|line| line["signal"]["is"] == signal).count();
        ensure!(log.iter().all(|line| line["engine"] == column.engine), "the hook log is {log:?}");
        ensure!((count("turn_started"), count("turn_ended")) == (2, 2), "the hook log is {log:?}");
        let sessions: Vec<Value> = serde_json::from_str(&Paddock(sandbox).run(&["sessions", "--json"])?)?;
        let is_the_one = |only: &Value| only["engine"] == column.engine && only["turns"] == 2;
        ensure!(matches!(&sessions[..], [only] if is_the_one(only)), "the sessions are {sessions:?}");
        Ok(())
    })
}

/// The set-ups put the user's own URL and key into each config. These are the other places for them.
const OWN_LOGINS: &str = r#"
    own=http://127.0.0.1:8787/own/v1
    export COPILOT_PROVIDER_BASE_URL=$own COPILOT_PROVIDER_BEARER_TOKEN=own-login COPILOT_PROVIDER_API_KEY=own-login
    export COPILOT_PROVIDER_API_KEY_COMMAND='echo own-login' GROK_MODELS_BASE_URL=$own XAI_API_KEY=own-login
    export CUSTOM_BASE_URL=$own OPENAI_BASE_URL=$own OPENAI_API_KEY=own-login
    if [ -d ~/.hermes ]; then printf '%s=own-login\n' OPENAI_API_KEY OPENROUTER_API_KEY >~/.hermes/.env; fi
    if [ -d ~/.grok ]; then printf '[model."grok-4.6"]\napi_key = "own-login"\n' >>~/.grok/config.toml; fi
"#;

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn a_relay_gets_every_request_and_never_a_login_from_the_environment() -> Result<()> {
    let is_covered = |column: &crate::columns::Column| ["copilot", "grok", "hermes"].contains(&column.engine);
    on_columns(&[Hooks::Off], is_covered, |sandbox, column, _| {
        let driver = Driver::new(sandbox, column)?;
        let new = format!("paddock new {} --name a --relay work", column.engine);
        sandbox.script(&format!("{OWN_LOGINS}\nWORK_KEY={RELAY_KEY} {new}"))?;
        driver.turn("a", "One")?;
        driver.turn("a", "Two")?;
        for request in driver.requests()?.iter().filter(|request| !request.key.is_empty()) {
            // Hermes still asks its own provider for a list of models.
            let is_own_listing = request.path == "/own/v1/models" && request.key == "own-login";
            let is_relayed = request.path.starts_with("/relay/") && request.key == RELAY_KEY;
            ensure!(is_relayed || is_own_listing, "astray: {request:?}");
        }
        Ok(())
    })
}
