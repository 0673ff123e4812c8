//! The daemon's work follows what changes, not how much history there is.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rusqlite::Connection;

use crate::records::{Claude, DATABASE};
use crate::sandbox::{PADDOCK, Sandbox, run, wait_until};

/// Longer than any of the daemon's own timers.
const QUIET: Duration = Duration::from_secs(6);

/// Waits until nothing in `folder` is opened or listed any more, though `ls` is run meanwhile.
fn assert_left_alone(sandbox: &Sandbox, folder: &Path) {
    let (sender, opened) = mpsc::channel();
    let mut watcher =
        RecommendedWatcher::new(sender, Config::default().with_event_kinds(EventKindMask::ACCESS_OPEN))
            .unwrap();
    watcher.watch(folder, RecursiveMode::Recursive).unwrap();
    wait_until("the daemon leaves the folder alone", || {
        opened.try_iter().for_each(drop);
        sandbox.json(&["ls"]);
        opened.recv_timeout(QUIET).is_err()
    });
    std::fs::read_dir(folder).unwrap();
    assert!(opened.recv_timeout(QUIET).is_ok(), "the watch would not have seen a rescan");
}

fn bytes_read(pid: u64) -> u64 {
    let counters = std::fs::read_to_string(format!("/proc/{pid}/io")).unwrap();
    counters.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap()
}

#[test]
fn five_thousand_sessions_are_read_with_few_descriptors_and_then_left_alone() {
    let sandbox = Sandbox::new();
    for number in 0..5000 {
        let id = number.to_string();
        sandbox.write(format!(".claude/projects/{}/{id}.jsonl", number % 500), Claude::old(&id).turn(0));
    }
    run(&mut sandbox.program("/bin/sh", &["-c", r#"ulimit -n 256 && exec "$0" daemon start"#, PADDOCK])).ok();
    wait_until("all are read", || sandbox.status()["sources"] == 5000);
    assert_left_alone(&sandbox, &sandbox.path(".claude/projects"));
    assert_eq!(sandbox.read(sandbox.state.join("daemon.log")), "");
    assert_eq!(sandbox.total()["requests"], 5000);
}

#[test]
fn reading_a_live_database_does_not_lead_to_reading_it_again() {
    let sandbox = Sandbox::with_recordings(&["opencode"]);
    let vendor = Connection::open(sandbox.path(DATABASE)).unwrap();
    let retitle = |title| {
        let sql = "UPDATE session SET title = ?, time_updated = time_updated + 1 WHERE parent_id IS NULL";
        vendor.execute(sql, [title]).unwrap()
    };
    vendor.execute_batch("PRAGMA journal_mode = WAL").unwrap();
    retitle("Only in the log");
    let follower = sandbox.follow(&["events", "--follow", "--after", "0"]);
    follower.until("Only in the log");
    retitle("Changed while followed");
    follower.until("Changed while followed");
    assert_left_alone(&sandbox, sandbox.path(DATABASE).parent().unwrap());
}

#[test]
fn an_append_costs_only_the_new_bytes() {
    const SIZE: u64 = 32 << 20;
    let (sandbox, session) = (Sandbox::new(), Claude::old("long"));
    let bulk: String = (0..32).map(|call| session.bulk(call, SIZE as usize / 32)).collect();
    sandbox.write(session.file(), session.turn(0) + &bulk + &session.turn(1));
    let pid = sandbox.start_daemon();
    let follower = sandbox.follow(&["events", "--follow", "--after", "0"]);
    follower.until("Answer 1");
    let before = bytes_read(pid);
    assert!(before > SIZE);
    for turn in 2..5 {
        sandbox.append(session.file(), session.now().turn(turn));
        follower.until(&format!("Answer {turn}"));
    }
    // The rest is its look at the machine's processes.
    let cost = bytes_read(pid) - before;
    assert!(cost < SIZE / 8, "{cost} bytes");
}
