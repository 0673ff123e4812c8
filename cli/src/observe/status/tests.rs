use paddock_engines::Outcome::{Completed, Failed, Interrupted};
use paddock_engines::WaitingFor::{Approval, Question, Setup};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const TURN: Key = Key(1);
const PROMPT: Input = Input::Prompted { turn: TURN };
const STARTED: Input = Input::Hook(Signal::TurnStarted);
const STOP: Input = Input::Hook(Signal::TurnEnded { outcome: Completed });

fn fold<const N: usize>(inputs: [(i64, Input); N]) -> Status {
    then(Status::default(), inputs)
}

fn then(status: Status, inputs: impl IntoIterator<Item = (i64, Input)>) -> Status {
    inputs.into_iter().fold(status, |status, (at, input)| status.apply(Time(10_000 + at), input))
}

fn shown(status: &Status) -> (State, Option<Outcome>) {
    (status.state(), status.outcome)
}

fn ended(outcome: Outcome) -> Input {
    Input::Ended { turn: TURN, outcome }
}

fn asked(id: &str) -> Input {
    Input::Hook(Signal::Asked { id: Some(id.to_owned()), needs: Approval })
}

fn answered(id: &str) -> Input {
    Input::Hook(Signal::Answered { id: id.to_owned() })
}

fn screen(sighting: Sighting) -> Input {
    Input::Seen { sighting, by: Witness::Screen }
}

fn report(sighting: Sighting) -> Input {
    Input::Seen { sighting, by: Witness::Report }
}

fn subagent(working: bool) -> Input {
    Input::Subagent { session: "child".to_owned(), working }
}

#[test]
fn escape_that_leaves_no_record_is_an_interrupt_on_the_second_look() {
    let doubted =
        fold([(0, STARTED), (1, PROMPT), (2, report(Sighting::Working)), (900, report(Sighting::Idle))]);
    assert!(doubted.state() == State::Working && doubted.is_unsure());
    let status = then(doubted, [(1300, report(Sighting::Idle))]);
    assert_eq!((shown(&status), status.unseen), ((State::Idle, Some(Interrupted)), false));
}

#[test]
fn an_answer_that_reaches_the_disk_after_the_idle_report_is_never_shown_as_an_interrupt() {
    let status = fold([(0, PROMPT), (900, report(Sighting::Idle)), (880, ended(Completed))]);
    assert_eq!((shown(&status), status.unseen), ((State::Idle, Some(Completed)), true));
}

#[test]
fn a_turn_that_is_over_before_its_records_arrive_never_shows_the_previous_outcome() {
    let earlier = fold([(0, PROMPT), (100, ended(Completed))]);
    let over = then(earlier, [(1000, report(Sighting::Working)), (1050, report(Sighting::Idle))]);
    assert_eq!(over.state(), State::Working);
    let turn = Key(2);
    let records = [(1001, Input::Prompted { turn }), (1040, Input::Ended { turn, outcome: Failed })];
    let status = then(then(over, records), [(1200, report(Sighting::Idle))]);
    assert_eq!(shown(&status), (State::Idle, Some(Failed)));
}

#[test]
fn a_parent_is_not_done_before_its_reply_to_a_subagent_is_on_disk() {
    let delegated =
        fold([(0, PROMPT), (1, report(Sighting::Working)), (50, subagent(true)), (100, ended(Completed))]);
    let status = then(delegated, [(5000, subagent(false)), (5100, report(Sighting::Idle))]);
    assert_eq!((status.state(), status.unseen), (State::Working, false));
}

#[test]
fn a_compaction_is_not_a_new_result_to_look_at() {
    let seen = Status { unseen: false, ..fold([(0, PROMPT), (100, ended(Completed))]) };
    assert!(!then(seen, [(1000, Input::Hook(Signal::Busy)), (2000, Input::Compacted)]).unseen);
}

#[test]
fn a_transcript_that_lags_behind_the_stop_hook_does_not_reopen_the_turn() {
    let status = fold([(0, STARTED), (500, STOP), (1, PROMPT), (400, Input::Acted { turn: TURN })]);
    assert_eq!(shown(&status), (State::Idle, Some(Completed)));
}

#[test]
fn the_previous_turns_end_does_not_close_the_next() {
    let late = fold([(0, PROMPT), (600, STARTED), (500, ended(Completed))]);
    assert_eq!(shown(&late), (State::Working, None));
    let queued = fold([(0, PROMPT), (100, Input::Prompted { turn: Key(2) }), (500, ended(Completed))]);
    assert_eq!(shown(&queued), (State::Working, None));
}

#[test]
fn a_granted_approval_shows_as_work_before_the_tool_ends() {
    let waiting = fold([(0, STARTED), (100, asked("a")), (300, screen(Sighting::Waiting(Approval)))]);
    assert_eq!(waiting.waiting_for(), Some(Approval));
    assert_eq!(then(waiting, [(500, screen(Sighting::Working))]).state(), State::Working);
}

#[test]
fn an_approval_waits_for_a_dialog_that_is_slow_to_appear() {
    let status = fold([(0, STARTED), (100, asked("a")), (1000, screen(Sighting::Working))]);
    assert_eq!(status.waiting_for(), Some(Approval));
}

#[test]
fn an_approval_survives_other_calls_and_ends_with_its_own_or_with_the_turn() {
    let waiting = fold([
        (0, STARTED),
        (100, asked("a")),
        (200, answered("b")),
        (300, Input::Returned { call: Key(9) }),
    ]);
    assert_eq!(waiting.waiting_for(), Some(Approval));
    assert_eq!(then(waiting.clone(), [(400, answered("a"))]).state(), State::Working);
    assert_eq!(then(waiting, [(400, STOP)]).state(), State::Idle);
}

#[test]
fn a_dialog_still_on_screen_after_its_answer_is_not_a_new_one() {
    let status = fold([
        (0, STARTED),
        (100, asked("a")),
        (900, answered("a")),
        (950, screen(Sighting::Waiting(Approval))),
    ]);
    assert_eq!(status.state(), State::Working);
}

#[test]
fn a_question_in_the_transcript_waits_until_it_returns_and_is_not_done() {
    let question = Input::Called { call: Key(7), doing: "ask".to_owned(), asks_user: true };
    let waiting = fold([(0, PROMPT), (100, question)]);
    assert_eq!(
        (waiting.waiting_for(), waiting.unseen, waiting.doing()),
        (Some(Question), false, Some("ask"))
    );
    let status = then(waiting, [(900, Input::Returned { call: Key(7) })]);
    assert_eq!((status.state(), status.doing()), (State::Working, None));
}

#[test]
fn a_background_subagent_keeps_its_parent_at_work_and_can_block_it() {
    let delegated = fold([(0, PROMPT), (100, subagent(true)), (150, asked("a")), (200, ended(Completed))]);
    assert_eq!((delegated.waiting_for(), delegated.unseen), (Some(Approval), false));
    let working = then(delegated, [(900, answered("a"))]);
    assert_eq!(working.state(), State::Working);
    let status = then(working, [(2000, subagent(false))]);
    assert_eq!((shown(&status), status.unseen), ((State::Idle, Some(Completed)), true));
}

#[test]
fn a_subagent_going_idle_does_not_end_its_parents_turn() {
    assert_eq!(fold([(0, PROMPT), (100, subagent(true)), (200, subagent(false))]).state(), State::Working);
}

#[test]
fn a_typed_compaction_works_until_its_record() {
    let compacting = fold([(0, Input::Hook(Signal::Ready)), (100, Input::Hook(Signal::Busy))]);
    assert_eq!(compacting.state(), State::Working);
    assert_eq!(then(compacting, [(900, Input::Compacted)]).state(), State::Idle);
}

#[test]
fn a_retried_error_stays_at_work_until_the_agent_settles() {
    let retrying = fold([(0, Input::Hook(Signal::Busy)), (1, PROMPT), (100, ended(Failed))]);
    assert_eq!(retrying.state(), State::Working);
    let status = then(retrying, [(200, Input::Hook(Signal::Settled { outcome: None }))]);
    assert_eq!(shown(&status), (State::Idle, Some(Failed)));
}

#[test]
fn a_silent_tool_is_work_however_long_and_only_the_process_ends_it() {
    let silent = fold([(0, PROMPT), (600_000, screen(Sighting::Idle)), (601_000, screen(Sighting::Idle))]);
    assert_eq!(then(silent.clone(), [(602_000, Input::Hook(Signal::Closed))]).state(), State::Working);
    assert_eq!(shown(&then(silent, [(602_000, Input::Exited)])), (State::Exited, None));
}

#[test]
fn an_idle_screen_ends_a_turn_that_left_no_record_but_never_a_running_tool() {
    let looks =
        || [500, 900].map(|at| (at, Input::Seen { sighting: Sighting::Idle, by: Witness::SureScreen }));
    let begun = fold([(0, PROMPT), (100, screen(Sighting::Working))]);
    assert_eq!(shown(&then(begun, looks())), (State::Idle, Some(Interrupted)));
    let call = Input::Called { call: Key(7), doing: "sleep".to_owned(), asks_user: false };
    assert_eq!(then(fold([(0, PROMPT), (100, call)]), looks()).state(), State::Working);
}

#[test]
fn a_turn_that_is_slow_to_show_on_the_screen_is_not_an_interrupt() {
    let look = |at| (at, Input::Seen { sighting: Sighting::Idle, by: Witness::SureScreen });
    let slow = fold([(0, PROMPT), look(100), look(3000)]);
    assert_eq!(slow.state(), State::Working);
    assert_eq!(shown(&then(slow, [look(11_000)])), (State::Idle, Some(Interrupted)));
}

#[test]
fn a_start_up_dialog_waits_until_the_prompt_box_shows() {
    let waiting = fold([(0, screen(Sighting::Waiting(Setup)))]);
    assert_eq!(waiting.waiting_for(), Some(Setup));
    assert_eq!(shown(&then(waiting, [(900, screen(Sighting::Idle))])), (State::Idle, None));
}

#[test]
fn an_unknown_screen_ends_a_start_up_dialog_but_no_other() {
    let after = |needs| fold([(1000, screen(Sighting::Waiting(needs))), (1900, Input::Unrecognised)]).state();
    assert_eq!((after(Setup), after(Approval)), (State::Starting, State::Waiting));
}

#[test]
fn a_spinner_that_outlasts_its_turn_is_no_new_work() {
    let at = |at| fold([(0, PROMPT), (100, ended(Completed)), (at, screen(Sighting::Working))]).state();
    assert_eq!((at(1200), at(5000)), (State::Idle, State::Working));
}

#[test]
fn the_users_own_menu_is_not_a_question() {
    assert_eq!(
        fold([(0, PROMPT), (100, ended(Completed)), (900, report(Sighting::Dialog))]).state(),
        State::Idle
    );
    assert_eq!(fold([(0, PROMPT), (900, report(Sighting::Dialog))]).waiting_for(), Some(Question));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// The model: once both have been heard in full, the agent is where its last turn left it.
    #[test]
    fn any_interleaving_of_hooks_and_transcript_ends_in_the_same_state(
        outcomes in prop::collection::vec(prop::sample::select(vec![Completed, Interrupted, Failed]), 1..5),
        last_is_open: bool,
        picks in prop::collection::vec(any::<bool>(), 40),
    ) {
        let (mut hooks, mut records) = (Vec::new(), Vec::new());
        for (index, &outcome) in outcomes.iter().enumerate() {
            let (turn, at) = (Key(index as u64), index as i64 * 1000);
            hooks.extend([(at, STARTED), (at + 20, asked("a")), (at + 30, answered("a"))]);
            records.extend([(at + 1, Input::Prompted { turn }), (at + 10, Input::Acted { turn })]);
            if !(last_is_open && index + 1 == outcomes.len()) {
                records.push((at + 50, Input::Ended { turn, outcome }));
                // No hook fires for an interrupt.
                hooks.extend((outcome != Interrupted).then_some((at + 60, Input::Hook(Signal::TurnEnded { outcome }))));
            }
        }
        let (mut hooks, mut records) = (hooks.into_iter(), records.into_iter());
        let mut merged: Vec<_> = picks.iter().filter_map(|&pick| if pick { hooks.next() } else { records.next() }).collect();
        merged.extend(hooks.chain(records));
        let expected = if last_is_open { (State::Working, None) } else { (State::Idle, outcomes.last().copied()) };
        prop_assert_eq!(shown(&then(Status::default(), merged)), expected);
    }
}

#[test]
fn a_tool_that_was_cut_short_without_a_record_holds_the_turn_open_only_until_nothing_runs() {
    let called = Input::Called { call: Key(2), doing: "sleep".to_owned(), asks_user: false };
    let looks = |from| {
        [from, from + 500].map(|at| (at, Input::Seen { sighting: Sighting::Idle, by: Witness::SureScreen }))
    };
    let held = then(
        fold([(0, PROMPT), (1, subagent(true)), (2, called), (3, screen(Sighting::Working))]),
        looks(1000),
    );
    assert_eq!(held.state(), State::Working);
    assert_eq!(
        shown(&then(then(held, [(2000, Input::NothingRuns)]), looks(2000))),
        (State::Idle, Some(Interrupted))
    );
}
