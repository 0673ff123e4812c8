//! Starting, naming, finding and stopping agents.

use anyhow::Result;

use crate::desk::Desk;

const REPOSITORY: &str = "cd project; git init -q; echo a >a; git add a; git -c user.name=a -c user.email=a@example.com commit -qm a";

#[test]
fn an_agent_has_the_callers_environment_and_not_that_of_tmux_or_another_agent() -> Result<()> {
    let desk = Desk::new()?;
    desk.sh("STALE=1 tmux new -d cat; tmux set -g default-shell /bin/false")?;
    desk.sh("FRESH='a b;' CLAUDECODE=1 CLAUDE_CODE_CHILD_SESSION=1 TERM=dumb paddock new claude --name a")?;
    assert_eq!(desk.variable("FRESH")?, "a b;");
    for name in ["STALE", "CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION"] {
        assert_eq!(desk.variable(name)?, "", "{name}");
    }
    assert_eq!(desk.variable("TMUX_PANE")?, desk.field("a", "pane")?);
    assert_ne!(desk.variable("TERM")?, "dumb");
    Ok(())
}

#[test]
fn a_window_opens_in_the_callers_session_or_in_the_one_called_exactly_paddock() -> Result<()> {
    let desk = Desk::new()?;
    let pane = desk
        .sh("tmux new -d -s paddock-two cat; tmux split-window -P -F '#D' cat; tmux new -d -s later cat")?;
    let inside = format!("TMUX=$(tmux display -p '#{{socket_path}},0,0') TMUX_PANE={pane}");
    desk.sh(&format!("mkdir 'a#{{b}};'; paddock new claude --name 'x.y:#{{z}};' --cwd 'a#{{b}};'; {inside} paddock new claude --name in"))?;
    let windows = desk.sh("tmux list-windows -a -F '#S #W' | grep -v -e cat -e tmux -e 'sh$'")?;
    assert_eq!(windows, "paddock x.y:#{z};\npaddock-two in");
    assert!(desk.field("x.y:#{z};", "cwd")?.ends_with("/a#{b};"));
    Ok(())
}

#[test]
fn agents_that_start_at_once_get_one_session_and_names_of_their_own() -> Result<()> {
    let desk = Desk::new()?;
    let names = desk.sh("(for i in 1 2 3 4; do paddock new claude --cwd project & done; wait) | sort")?;
    assert_eq!(names, "project\nproject-2\nproject-3\nproject-4");
    assert_eq!(desk.sh("tmux list-windows -a -F '#W' | sort")?, names);
    desk.fails("paddock new claude --name project", 1, "already called")?;
    desk.fails("paddock rename project project-2", 1, "already called")?;
    desk.sh("paddock rename project lead; tmux list-windows -a -F '#W' | grep -qx lead")?;
    desk.expect("lead", "state", "idle")
}

#[test]
fn a_start_that_fails_says_why_and_leaves_nothing() -> Result<()> {
    let desk = Desk::new()?;
    desk.sh(&format!("tmux new -d cat; touch refuse; {REPOSITORY}"))?;
    desk.fails("paddock new claude --cwd project --worktree", 1, "No luck today")?;
    desk.fails("paddock new claude --cwd nowhere", 1, "no directory")?;
    desk.fails("paddock new claude --via no-such-launcher", 1, "not installed")?;
    desk.fails("paddock new grok", 1, "grok")?;
    desk.fails("paddock new codex --mode plan", 1, "has no plan mode")?;
    desk.fails("paddock new claude --detch", 2, "no option")?;
    desk.fails("paddock new claude --relay none", 1, "no relay is called")?;
    desk.program("tmux", "#!/bin/sh\necho tmux 3.1c")?;
    desk.fails("paddock new claude; rm bin/tmux", 1, "3.2 or later")?;
    assert_eq!((desk.rows()?.len(), desk.starts()?), (0, 1));
    let left = desk.sh(
        "rm bin/tmux; tmux list-panes -a | wc -l; cd project; git worktree list | wc -l; git branch | wc -l",
    )?;
    assert_eq!(left.split_whitespace().collect::<Vec<_>>(), ["1", "1", "1"]);
    Ok(())
}

#[test]
fn options_beat_the_profile_which_beats_the_config() -> Result<()> {
    let desk = Desk::new()?;
    let args_of = |words: &str| {
        desk.sh(&format!("paddock new {words}"))?;
        anyhow::Ok(desk.args()?.splitn(3, ' ').last().unwrap_or_default().to_owned())
    };
    assert_eq!(args_of("claude")?, "--permission-mode auto");
    desk.configure(
        "engine = 'review'\nmode = 'edits'\n\
         [profiles.review]\nengine = 'claude'\nmode = 'plan'\nmodel = 'big'\nargs = '--verbose'\nenv = { TEAM = 'a' }\n\
         [profiles.gone]\nengine = 'codex'\nvia = 'no-such-launcher'\nmodel = 'other'\nfallback = 'review'",
    )?;
    assert_eq!(args_of("claude")?, "--permission-mode acceptEdits");
    assert_eq!(args_of("claude -- --permission-mode dontAsk")?, "--permission-mode dontAsk");
    for words in ["", "gone"] {
        assert_eq!(args_of(words)?, "--verbose --permission-mode plan --model big");
        assert_eq!(desk.variable("TEAM")?, "a");
    }
    assert_eq!(
        args_of("review --mode ask --model small -- -x")?,
        "--verbose -x --permission-mode manual --model small"
    );
    Ok(())
}

#[test]
fn selectors_give_one_result_for_each_agent_that_they_match() -> Result<()> {
    let desk = Desk::new()?;
    desk.sh(
        "paddock new claude --name a --cwd project; paddock new claude --name b; paddock new claude --name c",
    )?;
    desk.type_at("c", "approval: Go")?;
    desk.expect("c", "state", "waiting")?;
    assert_eq!(desk.sh("paddock restart --project project")?, "a: restarted");
    assert_eq!(desk.sh("paddock restart --engine codex --json")?, "[]");
    let (code, said, _) = desk.attempt("paddock restart --all --json")?;
    let results: Vec<serde_json::Value> = serde_json::from_str(&said)?;
    let codes: Vec<String> =
        results.iter().map(|result| format!("{}{}", result["name"], result["code"])).collect();
    assert_eq!((code, codes.join(" ")), (1, r#""a"0 "b"0 "c"1"#.to_owned()));
    desk.fails("paddock stop a nobody", 1, "no agent is called")?;
    desk.fails("paddock stop", 2, "name agents")?;
    desk.expect("a", "state", "idle")
}

#[test]
fn wait_and_next_tell_agents_apart_by_what_they_need() -> Result<()> {
    let desk = Desk::new()?;
    for (name, line, state) in [
        ("asks", "approval: Go", "waiting"),
        ("later", "question: Go", "waiting"),
        ("busy", "tool: Go", "working"),
    ] {
        desk.sh(&format!("paddock new claude --name {name}"))?;
        desk.type_at(name, line)?;
        desk.expect(name, "state", state)?;
    }
    desk.talking("done", "paddock new claude --name done")?;
    desk.fails("paddock wait done asks", 3, "approval")?;
    desk.fails("paddock wait done busy --timeout 0.2", 124, "busy")?;
    assert_eq!(desk.sh("paddock wait busy done --any")?, "done: idle, completed");
    desk.type_at("done", "error: Go")?;
    desk.expect("done", "outcome", "failed")?;
    desk.fails("paddock wait done", 4, "failed")?;
    assert_eq!(desk.sh("paddock next; tmux display -p '#W'")?, "asks\nasks");
    assert_eq!(desk.sh("paddock attach done >/dev/null; tmux display -p '#W'")?, "done");
    desk.expect("done", "unseen", "false")
}

#[test]
fn nothing_is_typed_at_an_agent_that_is_suspended_or_outside_tmux() -> Result<()> {
    let desk = Desk::new()?;
    let _outside = desk.throwaway.start_outside_tmux("far", &["claude"])?;
    desk.fails("paddock send far hello", 1, "no tmux pane")?;
    desk.sh(r#"tmux new -d -x 120 -y 40 -c project 'sh -i'; tmux send-keys "$STAND_IN" Enter"#)?;
    desk.expect("project", "state", "idle")?;
    desk.sh(&format!("kill -STOP {}", desk.field("project", "pid")?))?;
    desk.fails("paddock send project 'touch typed'", 1, "suspended")?;
    desk.sh("paddock stop project; tmux has-session; test ! -e project/typed").map(drop)
}

#[test]
fn stop_removes_a_worktree_only_when_it_holds_no_work() -> Result<()> {
    let desk = Desk::new()?;
    desk.sh(&format!("{REPOSITORY}; paddock new claude --worktree fix/it; paddock new claude --name main"))?;
    let path = desk.field("fix-it", "cwd")?;
    assert_eq!((desk.sh(&format!("git -C {path} branch --show-current"))?), "fix/it");
    desk.sh(&format!("echo mine >{path}/notes"))?;
    desk.fails("paddock stop fix-it --remove-worktree", 1, "notes")?;
    desk.expect("fix-it", "state", "exited")?;
    desk.sh(&format!(
        "rm {path}/notes; paddock stop fix-it main --remove-worktree; test ! -e {path} -a -e project/a"
    ))
    .map(drop)
}
