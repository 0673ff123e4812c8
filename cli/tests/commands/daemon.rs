//! Starting, stopping and losing the daemon, and what it notices by itself.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::records::Claude;
use crate::sandbox::{Process, Sandbox, run, wait_until};

/// A daemon that is this test's own child, so that its end can be seen.
fn run_daemon(sandbox: &Sandbox) -> Process {
    let daemon = Process(sandbox.command(&["daemon", "run"]).stderr(Stdio::null()).spawn().unwrap());
    wait_until("it answers", || sandbox.status()["pid"] == daemon.0.id());
    daemon
}

/// The processes that have the sandbox as their home.
#[cfg(target_os = "linux")]
fn inhabitants(sandbox: &Sandbox) -> Vec<u64> {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    let mut system = System::new().unwrap();
    let kind = ProcessRefreshKind::nothing().without_tasks().with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, kind);
    let inside = system
        .processes()
        .values()
        .filter(|process| process.cwd().is_some_and(|cwd| cwd.starts_with(&sandbox.home)));
    inside.map(|process| process.pid().as_u32().into()).collect()
}

#[test]
fn twenty_simultaneous_starts_leave_one_daemon() {
    let sandbox = Sandbox::new();
    let pids: Vec<u64> = std::thread::scope(|threads| {
        let starts: Vec<_> = (0..20).map(|_| threads.spawn(|| sandbox.start_daemon())).collect();
        starts.into_iter().map(|start| start.join().unwrap()).collect()
    });
    assert_eq!(pids, [pids[0]; 20]);
    #[cfg(target_os = "linux")]
    wait_until("the others have gone", || inhabitants(&sandbox) == [pids[0]]);
    sandbox.run(&["daemon", "run"]).assert_fails(1, &["already running"]);
}

#[test]
fn only_live_commands_start_it() {
    let sandbox = Sandbox::new();
    for args in [&["sessions"][..], &["usage"], &["events"], &["daemon", "stop"], &["daemon", "status"]] {
        sandbox.run(args).ok();
        assert_eq!(sandbox.status()["running"], false, "{args:?}");
    }
    sandbox.run(&["ls"]).ok();
    assert_eq!(sandbox.status()["running"], true);
    assert_eq!(sandbox.json(&["daemon", "stop"])["running"], false);
}

#[test]
fn it_starts_again_after_it_was_killed() {
    let sandbox = Sandbox::new();
    let mut killed = run_daemon(&sandbox);
    killed.0.kill().unwrap();
    assert_eq!(killed.exit_code(), None);
    assert!(sandbox.state.join("daemon.sock").exists());
    assert_eq!(sandbox.status()["running"], false);
    assert_ne!(sandbox.start_daemon(), u64::from(killed.0.id()));
}

#[test]
fn it_tidies_up_when_it_is_terminated() {
    let sandbox = Sandbox::new();
    let mut daemon = run_daemon(&sandbox);
    kill_process(Pid::from_child(&daemon.0), Signal::TERM).unwrap();
    assert_eq!(daemon.exit_code(), Some(0));
    assert!(!sandbox.state.join("daemon.sock").exists());
}

#[test]
fn it_exits_when_its_state_folder_is_deleted_and_does_not_make_it_again() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    sandbox.write(session.file(), session.turn(0));
    let mut daemon = run_daemon(&sandbox);
    wait_until("it has read the history", || sandbox.status()["sources"] == 1);
    fs::remove_dir_all(&sandbox.state).unwrap();
    sandbox.append(session.file(), session.turn(1));
    assert_eq!(daemon.exit_code(), Some(0));
    assert!(!sandbox.state.exists());
}

#[test]
fn an_exiting_daemon_spares_its_successors_socket() {
    let sandbox = Sandbox::new();
    let mut first = run_daemon(&sandbox);
    let signal = |signal| kill_process(Pid::from_child(&first.0), signal).unwrap();
    sandbox.json(&["ls"]);
    signal(Signal::STOP);
    fs::remove_dir_all(&sandbox.state).unwrap();
    let successor = sandbox.start_daemon();
    signal(Signal::TERM);
    signal(Signal::CONT);
    assert_eq!(first.exit_code(), Some(0));
    assert_eq!(sandbox.status()["pid"], successor);
    sandbox.json(&["ls"]);
}

#[test]
fn its_state_folder_may_be_too_long_for_a_sockets_address() {
    let sandbox = Sandbox::new().with_state_at(&"long-name/".repeat(20));
    let pid = sandbox.start_daemon();
    sandbox.json(&["ls"]);
    assert_eq!(sandbox.status()["pid"], pid);
    assert_eq!(sandbox.json(&["daemon", "stop"])["running"], false);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it reads /proc")]
fn its_environment_holds_none_of_the_callers_keys() {
    let sandbox = Sandbox::new();
    let mut start = sandbox.command(&["daemon", "start", "--json"]);
    let started = run(start.env("ANTHROPIC_API_KEY", "made-up-key").env("ANY_NAME", "made-up-key")).json();
    let environment = fs::read_to_string(format!("/proc/{}/environ", started["pid"])).unwrap();
    assert!(environment.contains("HOME=") && !environment.contains("made-up-key"), "{environment}");
}

#[test]
fn it_follows_a_home_that_a_later_caller_names() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    let file = sandbox.write("work/projects/app/a.jsonl", session.turn(0));
    let pid = sandbox.start_daemon();
    let follower = sandbox.follow(&["events", "--follow", "--after", "0"]);
    run(sandbox.command(&["ls"]).env("CLAUDE_CONFIG_DIR", "work")).ok();
    follower.until("Question 0");
    sandbox.append(file, session.now().turn(1));
    follower.until("Question 1");
    assert_eq!(sandbox.status()["pid"], pid);
}

#[test]
fn it_follows_a_home_that_only_a_history_command_has_named() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    let file = sandbox.write("work/projects/app/a.jsonl", session.turn(0));
    sandbox.start_daemon();
    let follower = sandbox.follow(&["events", "--follow", "--after", "0"]);
    run(sandbox.command(&["sessions"]).env("CLAUDE_CONFIG_DIR", "work")).ok();
    sandbox.append(file, session.now().turn(1));
    follower.until("Question 1");
}

#[test]
fn it_follows_a_home_that_is_made_later_or_made_again() {
    let sandbox = Sandbox::new();
    sandbox.start_daemon();
    let follower = sandbox.follow(&["events", "--follow", "--after", "0"]);
    for id in ["first", "second", "third"] {
        let session = Claude::old(id).now();
        sandbox.write(session.file(), session.turn(0));
        follower.until("Question 0");
        // A folder that has just changed is read once more, watched or not.
        for turn in 1..10 {
            sandbox.append(session.file(), session.turn(turn));
            follower.until(&format!("Question {turn}"));
        }
        fs::remove_dir_all(sandbox.path(".claude")).unwrap();
    }
}

#[test]
fn an_older_daemon_is_asked_to_stop_and_replaced() {
    use std::io::{BufRead, BufReader, Write};

    let sandbox = Sandbox::new();
    fs::create_dir_all(&sandbox.state).unwrap();
    let listener = std::os::unix::net::UnixListener::bind(sandbox.state.join("daemon.sock")).unwrap();
    let older = std::thread::spawn(move || {
        let mut requests = listener.incoming().map(Result::unwrap).filter_map(|mut stream| {
            writeln!(stream, r#"{{"version":"0.1.0","pid":1}}"#).unwrap();
            BufReader::new(stream).lines().next()
        });
        requests.next().unwrap().unwrap()
    });
    assert_eq!(sandbox.json(&["ls"]), serde_json::json!([]));
    assert_eq!(older.join().unwrap(), r#""stop""#);
    assert_eq!(sandbox.status()["version"], env!("CARGO_PKG_VERSION"));
}
