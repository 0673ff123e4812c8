//! Restarting, resuming, restoring and retargeting.

use anyhow::Result;
use paddock_lab::throwaway::eventually;

use crate::desk::{Desk, KEY};

#[test]
fn a_resume_keeps_the_directory_home_launcher_and_arguments_and_drops_the_prompt() -> Result<()> {
    let desk = Desk::new()?;
    desk.program("wrap", "#!/bin/sh\nWRAPPED=1 \"$@\"")?;
    let start = "CLAUDE_CONFIG_DIR=~/work paddock new --via 'wrap claude' --name a --cwd project --mode plan -- --verbose";
    let session = desk.talking("a", start)?;
    let other = desk.talking("b", "paddock new claude --name b --cwd project")?;
    for command in ["restart a", &format!("stop a; paddock resume {}", &session[..8])] {
        desk.sh(&format!("paddock {command}"))?;
        let args = desk.args()?;
        assert!(args.starts_with(&format!("--resume {session} --verbose --permission-mode ")), "{args}");
        assert!(args.ends_with("plan") || args.ends_with("manual"), "{args}");
        assert!(
            desk.variable("CLAUDE_CONFIG_DIR")?.ends_with("/work")
                && desk.sh("cat cwd")?.ends_with("/project")
        );
        assert_eq!(
            (desk.variable("WRAPPED")?, desk.field("a", "session")?),
            ("1".to_owned(), session.clone())
        );
    }
    let starts = desk.starts()?;
    assert_eq!(desk.sh(&format!("paddock resume {other}"))?, "b");
    assert_eq!(desk.starts()?, starts);
    Ok(())
}

#[test]
fn a_session_that_ran_unseen_is_resumed_unless_its_transcript_is_gone() -> Result<()> {
    let desk = Desk::new()?;
    desk.sh(
        r#"cd project; "$STAND_IN" --session first -p 'Tidy the docs'; "$STAND_IN" --session second -p Hi"#,
    )?;
    assert_eq!(desk.sh("paddock resume first")?, "tidy-docs");
    assert!(desk.sh("cat cwd")?.ends_with("/project"));
    desk.fails(
        "rm .claude/projects/*/second.jsonl; paddock resume second",
        1,
        "no longer has the transcript",
    )?;
    desk.fails(
        "rm .claude/projects/*/first.jsonl; paddock restart tidy-docs",
        1,
        "no longer has the transcript",
    )?;
    assert_eq!((desk.starts()?, desk.field("tidy-docs", "state")?), (1, "idle".to_owned()));
    Ok(())
}

#[test]
fn restore_brings_back_the_lost_and_never_touches_a_pane_with_an_old_number() -> Result<()> {
    let desk = Desk::new()?;
    let session = desk.talking("kept", "paddock new claude --name kept --cwd project")?;
    desk.sh("paddock new claude --name blank; paddock new claude --name stopped; paddock stop stopped")?;
    desk.sh("paddock new claude --name quit")?;
    let quit = desk.field("quit", "pane")?;
    desk.sh(&format!("paddock daemon stop; tmux send-keys -t {quit} /exit Enter"))?;
    eventually(|| desk.sh(&format!("! tmux has-session -t {quit}")))?;
    desk.lose_tmux()?;

    assert_eq!(eventually(|| desk.sh("tmux new -d -s mine -P -F '#D' cat"))?, "%0");
    desk.fails("paddock send kept hello", 4, "exited")?;
    desk.fails("paddock stop %0", 1, "no agent")?;
    assert_eq!(desk.sh("paddock restore --dry-run | cut -d: -f1 | sort")?, "blank\nkept");
    desk.fails("touch refuse; paddock restore", 1, "No luck today")?;
    assert_eq!(
        desk.sh("rm refuse; paddock restore >restored; sort restored")?,
        "blank: restored\nkept: restored"
    );
    assert_eq!(desk.field("kept", "session")?, session);
    assert_eq!(desk.sh("tmux list-windows -t =paddock -F '#W' | sort")?, "blank\nkept");
    assert_eq!(desk.sh("paddock restore; tmux capture-pane -p -t %0")?, "");
    Ok(())
}

#[test]
fn an_agent_whose_hook_says_that_it_quit_is_not_lost_though_tmux_goes_with_it() -> Result<()> {
    let desk = Desk::new()?;
    desk.sh("paddock hooks install claude; paddock new claude --name a")?;
    desk.type_at("a", "/exit")?;
    desk.expect("a", "state", "exited")?;
    eventually(|| desk.sh("! tmux has-session"))?;
    desk.expect("a", "lost", "false")
}

#[test]
fn a_relays_key_reaches_one_process_and_leaves_with_the_relay() -> Result<()> {
    let desk = Desk::with_relay()?;
    desk.talking("a", "ANTHROPIC_API_KEY=own paddock new claude --name a --relay work")?;
    assert_eq!(
        (desk.variable("ANTHROPIC_AUTH_TOKEN")?, desk.variable("ANTHROPIC_API_KEY")?),
        (KEY.to_owned(), String::new())
    );
    assert!(!desk.args()?.contains(KEY) && desk.field("a", "relay")? == "work");
    let pane = desk.field("a", "pane")?;
    for command in ["new claude --name b", "retarget a --own-login"] {
        let variables = desk.sh(&format!("paddock {command}; cat env"))?;
        assert!(!variables.contains(KEY) && !variables.contains("ANTHROPIC_"), "{command}");
    }
    assert_eq!((desk.field("a", "pane")?, desk.field("a", "relay")?), (pane, "null".to_owned()));
    let tmux = desk.sh("tmux show-environment -g; tmux show-environment; tmux show-messages || true")?;
    assert!(tmux.contains("HOME=") && !tmux.contains(KEY));
    desk.sh(r#"! grep -rqs "$WORK_KEY" ."#).map(drop)
}

#[test]
fn retarget_refuses_before_it_stops_anything() -> Result<()> {
    let desk = Desk::with_relay()?;
    desk.talking("a", "paddock new claude --name a")?;
    let (pid, pane) = (desk.field("a", "pid")?, desk.field("a", "pane")?);
    let closed = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    desk.sh(&format!("paddock relay add down --url http://{closed} --key-env WORK_KEY"))?;
    desk.fails("WORK_KEY= paddock retarget a --relay work", 1, "WORK_KEY is not set")?;
    desk.fails("paddock retarget a --relay down", 1, "does not work")?;
    desk.fails("paddock retarget a", 2, "--relay")?;
    let inside = format!("TMUX=$(tmux display -p '#{{socket_path}},0,0') TMUX_PANE={pane}");
    desk.fails(&format!("{inside} paddock retarget a --relay work"), 1, "its own pane")?;
    desk.type_at("a", "tool: Go")?;
    desk.expect("a", "state", "working")?;
    desk.fails("paddock retarget a --relay work", 1, "--when-idle")?;
    assert_eq!(desk.field("a", "pid")?, pid);

    desk.sh(&format!(
        "paddock retarget a --relay work --when-idle & tmux send-keys -t {pane} Enter; wait $!"
    ))?;
    desk.expect("a", "relay", "work")?;
    assert_eq!(desk.sh("paddock show a | grep -c completed")?, "2");
    desk.type_at("a", "error: Go")?;
    desk.expect("a", "outcome", "failed")?;
    desk.fails("paddock wait a", 4, "retarget a --own-login")
}

#[test]
fn a_move_that_fails_puts_back_what_was_there() -> Result<()> {
    let desk = Desk::with_relay()?;
    let session = desk.talking("a", "paddock new claude --name a")?;
    let pane = desk.field("a", "pane")?;
    desk.fails("touch refuse-relay; paddock retarget a --relay work", 1, "No luck today\na runs again")?;
    let now = ["state", "session", "pane", "relay"].map(|field| desk.field("a", field).unwrap());
    assert_eq!(now, ["idle", &session, &pane, "null"]);

    desk.program("elsewhere", "#!/bin/sh\nANTHROPIC_BASE_URL=https://other.example exec \"$@\"")?;
    desk.fails(
        "rm refuse-relay; paddock new claude --via 'elsewhere claude' --relay work",
        1,
        "not on the relay",
    )?;

    desk.fails("touch refuse; paddock restart a", 1, "paddock restore a")?;
    desk.sh("rm refuse; paddock restore")?;
    desk.expect("a", "session", &session)
}

#[test]
fn a_gateway_that_the_user_set_is_shown_and_kept_or_the_start_is_refused() -> Result<()> {
    let desk = Desk::new()?;
    let gateway = "ANTHROPIC_BASE_URL='https://me:pw@gate.example/v?key=1' ANTHROPIC_AUTH_TOKEN=mine";
    let session = desk.talking("a", &format!("{gateway} paddock new claude --name a"))?;
    desk.sh("paddock restart a")?;
    assert_eq!(
        (&*desk.field("a", "relay")?, &*desk.variable("ANTHROPIC_AUTH_TOKEN")?),
        ("https://gate.example/v", "mine")
    );
    desk.fails(&format!("paddock stop a; paddock resume {session}"), 1, "https://gate.example/v")?;
    desk.sh(&format!("{gateway} paddock resume {session}; {gateway} paddock retarget a --own-login"))?;
    assert_eq!(desk.variable("ANTHROPIC_BASE_URL")?, "");
    desk.sh("! grep -rqs me:pw .local").map(drop)
}

#[test]
fn arguments_that_could_hold_a_key_are_never_stored() -> Result<()> {
    let desk = Desk::with_relay()?;
    desk.talking("a", "paddock new claude --name a -- --api-key=hunter2")?;
    desk.fails("paddock retarget a --relay work", 1, "could hold a key")?;
    desk.fails("paddock stop a; paddock resume a", 1, "could hold a key")?;
    desk.sh("! grep -rqs hunter2 .local").map(drop)
}
