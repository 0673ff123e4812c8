//! Where Kilo departs from OpenCode.

use paddock_engines::Outcome::{Completed, Failed};
use paddock_engines::{Env, Request, engine};
use rusqlite::Connection;

use crate::fixture::{Fixture, Scratch};

const SESSION: &str = "ses_d2887843bffeZgRphiFQO214PZ";
/// The reply to "Break the API", and that prompt.
const FAILURE: &str = "msg_2d778faf7001uo4lSYH9a96rRR";
const PROMPT: &str = "msg_2d778fadf001LMz7StMOftcl74";

fn recorded() -> (Scratch, Connection) {
    let scratch = Fixture::of("kilo").copy();
    let db = Connection::open(&scratch.home.data).unwrap();
    (scratch, db)
}

#[test]
fn a_failure_that_the_next_prompt_deletes_reads_the_same_before_and_after() {
    let (scratch, db) = recorded();
    db.execute_batch(&format!(
        "UPDATE event SET type = 'not yet' WHERE type = 'message.removed.1';
         INSERT INTO message SELECT '{FAILURE}', aggregate_id, data ->> '$.info.time.created', 0, data -> 'info'
         FROM event WHERE aggregate_id = '{SESSION}' AND seq = 227"
    ))
    .unwrap();
    let mut history = scratch.read();
    assert_eq!(history.conversation(SESSION).turns[9].outcome, Some(Failed));

    db.execute_batch(&format!(
        "DELETE FROM message WHERE id = '{FAILURE}';
         UPDATE event SET type = 'message.removed.1' WHERE type = 'not yet';
         UPDATE event_sequence SET seq = seq + 1"
    ))
    .unwrap();
    history.catch_up(&scratch);
    history.assert_same(&scratch.read());
    assert_eq!(history.erasures, 0);
}

#[test]
fn a_failure_that_was_undone_with_its_prompt_stays_gone() {
    let (scratch, db) = recorded();
    db.execute("DELETE FROM message WHERE id = ?", [PROMPT]).unwrap();
    assert!(scratch.read().events().all(|event| event.body.name() != "error"));
}

#[test]
fn a_database_with_no_log_of_events_is_still_read() {
    let (scratch, db) = recorded();
    db.execute_batch("DROP TABLE event").unwrap();
    assert_eq!(scratch.read().conversation(SESSION).turns[12].outcome, Some(Completed));
}

#[test]
fn a_launch_stays_out_of_the_daemon_and_its_children_need_not() {
    let request = Request {
        env: &Env::default(),
        folder: "/files".as_ref(),
        resumed: None,
        mode: None,
        model: None,
        args: &[],
        prompt: None,
        route: None,
        back_to: None,
    };
    let env = engine("kilo").unwrap().plan(&request).unwrap().env;
    assert_eq!(env.text("KILO_NO_DAEMON"), Some("1"));
    assert_eq!(env.outside_agents().text("KILO_NO_DAEMON"), None);
}

#[test]
fn a_pane_shows_a_title_that_is_cut_with_three_dots() {
    let shows = |pane| engine("kilo").unwrap().shows_title(pane, "Fix the flaky test");
    assert!(shows("Kilo CLI | Fix the flaky test") && shows("Kilo CLI | Fix the..."));
    assert!(!shows("Kilo CLI | Fix the") && !shows("OC | Fix the flaky test"));
}
