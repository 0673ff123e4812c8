//! Moving the real CLIs between relays, and bringing them back.

use anyhow::{Result, ensure};

use crate::agent::Agent;
use crate::cases::{BOTH, any_engine, on_columns};
use crate::driver::{Driver, KEY_PATTERN, RELAY_KEY, Request};
use crate::filter::{self, Hooks};
use crate::paddock::Paddock;
use crate::sandbox::{LEDGER, PROJECT, Sandbox};
use crate::wait::{self, VENDOR_TIMEOUT};

fn on_relay(request: &Request) -> Result<()> {
    ensure!(
        request.path.starts_with("/relay/") && request.model == "relay-model",
        "not on the relay: {request:?}"
    );
    Ok(())
}

fn on_own_login(request: &Request) -> Result<()> {
    ensure!(
        request.path.starts_with("/own/") && request.model != "relay-model",
        "not on the own login: {request:?}"
    );
    Ok(())
}

/// Each key went to its own address, and the relay's is in no file and in no other pane.
fn keys_stayed_apart(driver: Driver) -> Result<()> {
    for request in driver.requests()? {
        let expected = if request.path.starts_with("/relay") { RELAY_KEY } else { "own-login" };
        ensure!(request.key == expected || request.key.is_empty(), "a key went astray: {request:?}");
    }
    let leaks = driver.sandbox.script(&format!(
        "tmux new-window -d 'env >/tmp/later.env; tmux wait-for -S done'; tmux wait-for done
         {{ tmux show-messages; tmux show-environment -g; tmux show-environment; tmux list-buffers; }} >/tmp/tmux.txt 2>&1 || true
         grep -rlsa '{KEY_PATTERN}' ~ /tmp -D skip | grep -vx {LEDGER} || true; cat /tmp/in-arguments 2>/dev/null || true"
    ))?;
    ensure!(leaks.is_empty(), "the key is in {leaks}");
    Ok(())
}

fn holds_key(driver: Driver, name: &str) -> Result<bool> {
    let pid = driver.field(name, "pid")?;
    Ok(driver.sandbox.run(&["grep", "-qa", KEY_PATTERN, &format!("/proc/{pid}/environ")]).is_ok())
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn round_trip_stays_in_one_pane_and_one_conversation() -> Result<()> {
    on_columns(BOTH, any_engine, |sandbox, column, _| {
        let driver = Driver::new(sandbox, column)?;
        sandbox.script(&format!(
            "(while sleep 0.02; do grep -ls '{KEY_PATTERN}' /proc/[0-9]*/cmdline || true; done >/tmp/in-arguments &)"
        ))?;
        driver.start("a", "'Begin here [[say One]]'")?;
        let (pane, id) = (driver.field("a", "pane")?, driver.field("a", "id")?);
        let mut last = driver.turn("a", "Two")?;
        on_own_login(&last)?;

        type Check = fn(&Request) -> Result<()>;
        let mut legs: Vec<(&str, &str, Check)> = vec![("restart a", "Five", on_own_login)];
        if driver.can("relay")? {
            legs.splice(
                ..0,
                [
                    ("retarget a --relay work", "Three", on_relay as Check),
                    ("retarget a --own-login", "Four", on_own_login),
                ],
            );
        } else {
            driver.fails("retarget a --relay work", 1, "cannot use a relay")?;
        }
        let mut answers = vec!["One", "Two"];
        for (command, word, check) in legs {
            driver.ok(command)?;
            let request = driver.turn("a", word)?;
            check(&request)?;
            ensure!(request.history > last.history, "the history shrank after `{command}`");
            driver.remembers(&answers)?;
            driver.expect("a", "pane", &pane)?;
            driver.expect("a", "id", &id)?;
            driver.expect("a", "relay", if word == "Three" { "work" } else { "null" })?;
            ensure!(word == "Three" || !holds_key(driver, "a")?, "the key outlived the relay");
            (last, answers) = (request, [answers, vec![word]].concat());
        }

        let session = driver.field("a", "session")?;
        driver.ok("stop a")?;
        ensure!(driver.ok(&format!("resume {session}"))? == "a", "the agent lost its name");
        on_own_login(&driver.turn("a", "Six")?)?;
        driver.remembers(&answers)?;
        keys_stayed_apart(driver)
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn a_launch_on_a_relay_keeps_its_key_to_itself() -> Result<()> {
    on_columns(&[Hooks::Off], any_engine, |sandbox, column, _| {
        let driver = Driver::new(sandbox, column)?;
        if !driver.can("relay")? {
            return driver.fails(&format!("new {} --relay work", column.engine), 1, "cannot use a relay");
        }
        // This launch starts the tmux server.
        // Behind a gateway, Claude's auto mode opens a notice before it runs `env`.
        driver
            .start("a", if column.engine == "claude" { "--relay work --mode ask" } else { "--relay work" })?;
        on_relay(&driver.turn("a", "One")?)?;
        let (code, ..) = driver.attempt("send a --wait 'Look [[run env]] [[say Looked]]'")?;
        if code == 3 {
            driver.ok("approve a")?;
        }
        driver.ok("wait a")?;
        ensure!(
            driver.last_texts()?.iter().any(|text| text.contains("LAB_SANDBOX=1")),
            "the agent did not run `env`"
        );
        driver.start("b", "")?;
        ensure!(!holds_key(driver, "b")?, "another agent has the key");
        driver.ok("retarget a --own-login")?;
        on_own_login(&driver.turn("a", "Two")?)?;
        driver.remembers(&["One"])?;
        keys_stayed_apart(driver)
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn an_agent_started_by_hand_through_a_script_keeps_it() -> Result<()> {
    on_columns(BOTH, any_engine, |sandbox, column, _| {
        let driver = Driver::new(sandbox, column)?;
        sandbox.script(
            r#"printf '#!/bin/sh\necho ran >>/tmp/launches\n"$@"\n' >/tmp/wrap; chmod +x /tmp/wrap"#,
        )?;
        let mut agent = Agent::launch(sandbox, column, PROJECT, &format!("/tmp/wrap {}", column.command))?;
        agent.await_prompt_box()?;
        driver.turn("project", "One")?;
        let is_relayed = driver.can("relay")?;
        driver.ok(if is_relayed { "retarget project --relay work" } else { "restart project" })?;
        let request = driver.turn("project", "Two")?;
        if is_relayed { on_relay(&request) } else { on_own_login(&request) }?;
        driver.remembers(&["One"])?;
        driver.expect("project", "pane", &agent.pane)?;
        ensure!(sandbox.read("/tmp/launches")? == "ran\nran\n", "the launcher was not kept");
        Ok(())
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn a_limited_agent_is_told_once_to_continue() -> Result<()> {
    // Claude's message gives the reset to the minute.
    for (policy, engine) in
        [("work", "claude"), ("work", "codex"), ("work", "pi"), ("wait", "codex"), ("wait", "opencode")]
    {
        let Some(column) = filter::columns()?.into_iter().find(|column| column.name == engine) else {
            println!("  {engine}: skipped by REAL_ENGINES");
            continue;
        };
        let sandbox = crate::player::prepare(column, Hooks::Off)?;
        sandbox.script(&format!(
            "mkdir -p ~/.config/paddock; echo 'on_limit = \"{policy}\"' >~/.config/paddock/config.toml"
        ))?;
        let driver = Driver::new(&sandbox, column)?;
        driver.start("a", "'Begin here [[say One]]'")?;
        driver.ok("send a 'Go on [[limit 3]]'")?;
        let continued = || {
            let turns = Paddock(&sandbox).turns("a")?;
            let is_it = |turn: &&crate::paddock::Turn| turn.has_tag("A usage limit") && turn.answer.is_some();
            ensure!(
                turns.iter().filter(is_it).count() == 1,
                "{engine}, {policy}: the turns are {turns:?}\n{}",
                driver.panes()
            );
            Ok(())
        };
        wait::until(VENDOR_TIMEOUT, continued)?;
        wait::throughout(std::time::Duration::from_secs(2), continued)?;
        driver.remembers(&["One"])?;
        driver.expect("a", "relay", if policy == "work" { "work" } else { "null" })?;
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn a_limit_hands_over_to_a_profile_and_makes_new_agents_fall_back() -> Result<()> {
    on_columns(
        &[Hooks::Off],
        |column| column.name == "codex",
        |sandbox, column, _| {
            let config = "on_limit = 'spare'\n[profiles.main]\nengine = 'codex'\non_limit = 'off'\nfallback = 'spare'\n\
                      [profiles.spare]\nengine = 'claude'\nrelay = 'work'\n";
            let driver = Driver::new(sandbox, column)?;
            let file = sandbox.outside("/home/dev/.config/paddock/config.toml");
            std::fs::write(&file, config.to_owned() + &std::fs::read_to_string(&file)?)?;
            sandbox.run(&["/lab/setup/claude"])?;
            // It is started by hand, so the key can only come from its own environment.
            let mut agent = Agent::launch(sandbox, column, PROJECT, "WORK_KEY=its-own codex --no-daemon")?;
            agent.await_prompt_box()?;
            driver.ok("send project 'Go on [[limit 600]]'")?;
            // The note quotes the script, so the model refuses the successor too.
            wait::until(VENDOR_TIMEOUT, || {
                driver.expect("project", "engine", "claude")?;
                driver.fails("wait project", 4, "API usage limits")
            })?;
            driver.expect("project", "pane", &agent.pane)?;
            ensure!(driver.field("project", "mode")? != "auto", "the move raised its mode");
            ensure!(
                driver.last_texts()?.iter().any(|text| text.contains("## Goal\n> Go on")),
                "it was not given the note"
            );

            driver.ok("new main 'Go on [[limit 600]]' --name first")?;
            driver.fails("wait first", 4, "failed")?;
            driver.ok("new main --name second")?;
            driver.expect("first", "engine", "codex").and(driver.expect("second", "profile", "spare"))
        },
    )
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn restore_brings_back_all_but_the_agent_that_was_quit() -> Result<()> {
    let columns: Vec<_> =
        filter::columns()?.into_iter().filter(|column| column.name == column.engine).collect();
    for (hooks, is_daemon_down) in [(Hooks::On, false), (Hooks::On, true), (Hooks::Off, true)] {
        let sandbox = Sandbox::start()?;
        for column in &columns {
            sandbox.run(&[&format!("/lab/setup/{}", column.engine)])?;
        }
        let first = Driver::new(&sandbox, columns[0])?;
        if hooks == Hooks::On {
            first.ok("setup --yes")?;
        }
        let drivers: Vec<Driver> = columns.iter().map(|column| Driver { column, ..first }).collect();
        for (place, driver) in drivers.iter().enumerate() {
            let relay = if place % 2 == 1 && driver.can("relay")? { "--relay work" } else { "" };
            driver.start(
                driver.column.name,
                &format!("'Begin here [[say Of {}]]' {relay}", driver.column.name),
            )?;
        }
        first.start("quitter", "'Begin here [[say Bye]]'")?;
        let kept = |driver: &Driver| {
            ["id", "session", "relay", "mode", "cwd"]
                .map(|field| driver.field(driver.column.name, field).ok())
        };
        let before: Vec<_> = drivers.iter().map(kept).collect();
        let (pane, pid) = (first.field("quitter", "pane")?, first.field("quitter", "pid")?);
        // An agent can outlast the launcher in its pane for a moment.
        let agents = drivers.iter().map(|driver| driver.field(driver.column.name, "pid"));
        let agents = agents.collect::<Result<Vec<_>>>()?.join(" ");
        if is_daemon_down {
            first.ok("daemon stop")?;
        }
        let quit = first.column.words.quit;
        sandbox.script(&format!(
            "tmux send-keys -t {pane} -l {quit}; sleep 0.5; tmux send-keys -t {pane} Enter
             while [ -e /proc/{pid} ] || tmux list-panes -a -F '#D' | grep -qx {pane}; do sleep 0.1; done
             pids=$(tmux list-panes -a -F '#{{pane_pid}}'); tmux kill-server
             for pid in $pids {agents}; do while [ -e /proc/$pid ]; do sleep 0.1; done; done"
        ))?;

        let planned = first.ok("restore --dry-run")?;
        ensure!(
            planned.lines().count() == drivers.len() && !planned.contains("quitter"),
            "it would do: {planned}"
        );
        first.ok("restore")?;
        first.expect("quitter", "state", "exited")?;
        for (driver, before) in drivers.iter().zip(before) {
            let name = driver.column.name;
            let request = driver.turn(name, "Back")?;
            driver.remembers(&[&format!("Of {name}")])?;
            ensure!(kept(driver) == before, "{name} was {before:?}, and is {:?}", kept(driver));
            if driver.field(name, "relay")? == "work" { on_relay(&request) } else { on_own_login(&request) }?;
        }
        ensure!(first.ok("restore")?.is_empty(), "a second restore did something");
        keys_stayed_apart(first)?;
    }
    Ok(())
}
