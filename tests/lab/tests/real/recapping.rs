//! Summaries, routing and hand-offs with the real CLIs.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::agent::Agent;
use crate::cases::on_columns;
use crate::columns::Column;
use crate::driver::{Driver, RELAY_KEY};
use crate::filter::Hooks;
use crate::sandbox::PROJECT;
use crate::wait::{self, VENDOR_TIMEOUT};

fn is_claude(column: &Column) -> bool {
    column.name == "claude"
}

/// One request is made, at `path` with `key`. It leaves no session or agent, and is not made again.
fn summarises(driver: Driver, name: &str, path: &str, key: &str) -> Result<()> {
    let seen =
        || anyhow::Ok((driver.ok("sessions --all")?.lines().count(), driver.ok("ls --all")?.lines().count()));
    // Titles are asked for a moment after the turn.
    std::thread::sleep(std::time::Duration::from_secs(2));
    let (before, asked) = (seen()?, driver.requests()?.len());
    for _ in 0..2 {
        let recap: Value = serde_json::from_str(&driver.ok(&format!("recap {name} --ai --json"))?)?;
        ensure!(recap["summary"].is_string(), "there is no summary: {}", recap["summary_error"]);
    }
    let requests: Vec<_> =
        driver.requests()?.into_iter().skip(asked).filter(|request| request.side.is_some()).collect();
    ensure!(
        matches!(&requests[..], [only] if only.path.starts_with(path) && only.key == key),
        "the requests were {requests:?}"
    );
    ensure!(seen()? == before, "a session or an agent has appeared");
    Ok(())
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn a_summary_goes_where_its_session_went() -> Result<()> {
    let has_one_shot =
        |column: &Column| ["claude", "codex", "opencode", "pi", "kilo"].contains(&column.engine);
    on_columns(&[Hooks::On], has_one_shot, |sandbox, column, _| {
        let driver = Driver::new(sandbox, column)?;
        driver.start("a", "'Begin here [[say One]]'")?;
        summarises(driver, "a", "/own/", "own-login")?;
        driver.turn("a", "Two")?;
        driver.ok("stop a")?;
        summarises(driver, "a", "/own/", "own-login")?;
        driver.start("b", "'Begin here [[say One]]' --relay work")?;
        summarises(driver, "b", "/relay/", RELAY_KEY)
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn a_summary_goes_through_the_gateway_that_a_launcher_set_or_nowhere() -> Result<()> {
    const GATEWAY: &str = "http://127.0.0.1:8787/gate";
    on_columns(&[Hooks::On], is_claude, |sandbox, column, _| {
        let driver = Driver::new(sandbox, column)?;
        let launchers = [
            format!(
                "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST=1 ANTHROPIC_BASE_URL={GATEWAY} ANTHROPIC_AUTH_TOKEN=gate-key \"$@\""
            ),
            format!(
                r#"exec "$@" --settings '{{"env":{{"ANTHROPIC_BASE_URL":"{GATEWAY}","ANTHROPIC_AUTH_TOKEN":"gate-key"}}}}'"#
            ),
        ];
        for launcher in launchers {
            std::fs::write(sandbox.outside("/tmp/launcher"), launcher)?;
            Agent::launch(sandbox, column, PROJECT, "sh /tmp/launcher claude")?.await_prompt_box()?;
            driver.ok("send --all --wait 'Begin here [[say One]]'")?;
            driver.ok("rename $(paddock ls | awk '$5 == \"idle\" { print $1 }') gated")?;
            driver.expect("gated", "relay", GATEWAY)?;
            summarises(driver, "gated", "/gate/", "gate-key")?;
            driver.turn("gated", "Two")?;
            driver.ok("stop gated")?;
            let asked = driver.requests()?.len();
            driver.fails("recap gated --ai", 0, "No summary")?;
            ensure!(driver.requests()?.len() == asked, "the conversation went elsewhere");
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn claude_hands_off_to_codex_and_back() -> Result<()> {
    on_columns(&[Hooks::Off], is_claude, |sandbox, column, _| {
        let driver = Driver::new(sandbox, column)?;
        sandbox.run(&["/lab/setup/codex"])?;
        let write = r#"[[call Write {"file_path":"/home/dev/project/parser.rs","content":"a\n"}]]"#;
        driver.start("job", "--mode edits 'Build the parser'")?;
        driver.ok(&format!("send job --wait 'Start on it {write} [[say Wrote the lexer half.]]'"))?;
        driver.turn("job", "Paused")?;
        for (from, to, heir) in [("job", "codex", "job-codex"), ("job-codex", "claude", "job-claude")] {
            ensure!(driver.ok(&format!("handoff {from} --to {to}"))? == heir);
            driver.attempt(&format!("wait {heir}"))?;
            let is_note = |text: &String| {
                text.contains("## Goal\n> Build the parser") && text.contains("Wrote the lexer half.")
            };
            ensure!(
                driver.last_texts()?.iter().any(is_note),
                "{to} was not given the note\n{}",
                driver.panes()
            );
            driver.expect(heir, "mode", "edits").and(driver.expect(heir, "cwd", PROJECT))?;
            driver.ok(&format!("interrupt {heir}"))?;
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn a_message_is_routed_only_where_it_clearly_belongs() -> Result<()> {
    on_columns(&[Hooks::Off], is_claude, |sandbox, column, _| {
        let driver = Driver::new(sandbox, column)?;
        driver.ok("hooks install --status-line")?;
        driver.start("one", "'Speed up the invoice export [[say The export now streams its rows.]]'")?;
        driver.start("two", "'Speed up the login page [[say Ok]]'")?;
        driver.fails("route 'Speed it up more' --send", 3, "nothing was sent")?;
        let said = driver.ok("route 'Invoices need totals [[say Routed]]' --send")?;
        ensure!(said.starts_with("one: \"invoice\" in its"), "it said {said}");
        driver.ok("wait one")?;
        driver.expect("one", "headline", "Routed").and(driver.expect("two", "headline", "Ok"))?;
        ensure!(
            driver.row("one")?["cost_usd"].as_f64() > Some(0.0)
                && driver.row("one")?["context_percent"].is_u64()
        );
        // The scripted model gives no mark.
        driver.fails("route 'Invoices need totals' --ai", 0, "Going by words alone")?;
        wait::until(VENDOR_TIMEOUT, || {
            sandbox.script("grep -qr 'context_window\":[1-9]' ~/.local/state/paddock/gauges")
        })
        .map(drop)
    })
}
