//! What a session's events mean for the state of its agent.

use std::time::Duration;

use anyhow::Result;
use paddock_engines::{Body, Event, Outcome, Sighting, Signal, Time, Trigger};

use super::status::Input;
use crate::store::{EventFilter, History};

/// How long after a sign of rest the news that revises it can come. It has been seen to take 50 ms.
const REVISION: Duration = Duration::from_millis(250);
/// How far a transcript can trail an idle screen. It has been seen to by half a second.
const LATE_RECORDS: Duration = Duration::from_secs(1);

/// Puts each sign of rest behind what soon follows it, and drops those that the agent's next act disproves.
/// Takes out and returns those that are too new to tell. A screen counts as one only `in_turn`.
pub fn hold_ends(inputs: &mut Vec<(Time, Input)>, in_turn: bool, now: Time) -> Vec<(Time, Input)> {
    let is_look = |input: &Input| matches!(input, Input::Seen { .. });
    let mut held: Vec<(Time, Input)> = Vec::new();
    for (at, input) in std::mem::take(inputs) {
        let is_rest = match input {
            Input::Seen { sighting, .. } => in_turn && sighting == Sighting::Idle,
            Input::Ended { outcome, .. } => outcome == Outcome::Completed,
            Input::Subagent { working, .. } => !working,
            _ => matches!(input, Input::Hook(Signal::Settled { .. })),
        };
        match input {
            _ if is_rest => {}
            Input::Seen { .. } => held.retain(|(_, held)| !is_look(held)),
            Input::Acted { .. } => held.retain(|(_, held)| !matches!(held, Input::Ended { .. })),
            Input::Prompted { .. } | Input::Exited | Input::Hook(Signal::TurnStarted | Signal::Busy) => {
                inputs.extend(held.drain(..).filter(|(_, held)| !is_look(held)));
            }
            _ => {}
        }
        if is_rest { &mut held } else { &mut *inputs }.push((at, input));
    }
    let delay = |input: &Input| if is_look(input) { LATE_RECORDS } else { REVISION };
    inputs.extend(held.extract_if(.., |(at, input)| now.since(*at) >= delay(input)));
    held
}

/// The inputs in the events that `filter` matches, and the `seq` that they reach.
/// Old history that is read again says nothing if it is from before `known`.
pub fn read(history: &History, filter: &EventFilter, known: Time) -> Result<(Vec<(Time, Input)>, u64)> {
    let own = filter.family.map(|session| &*session.id);
    let mut inputs = Vec::new();
    let reached = history.events(filter, |stored| {
        if !stored.backfill || stored.event.at >= known {
            push(&mut inputs, stored.event, stored.session.filter(|_| stored.session != own));
        }
        Ok(())
    })?;
    Ok((inputs, reached))
}

fn push(inputs: &mut Vec<(Time, Input)>, event: Event, subagent: Option<&str>) {
    let Event { at, key, turn, body } = event;
    if let Body::Error(failure) = &body
        && failure.retrying
    {
        inputs.pop_if(|(_, last)| matches!(last, Input::Ended { .. }));
    }
    let mut add = |input| inputs.push((at, input));
    let is_activity = match &body {
        Body::Prompt(_) | Body::Reasoning(_) | Body::Message(_) | Body::ToolCall(_) => true,
        Body::Error(failure) => failure.retrying,
        _ => false,
    };
    match (turn, subagent, &body) {
        (Some(turn), Some(session), Body::Prompt(_)) if turn == key => {
            add(Input::Subagent { session: session.to_owned(), working: true });
        }
        (_, Some(session), Body::TurnEnd(_)) => {
            add(Input::Subagent { session: session.to_owned(), working: false })
        }
        (Some(turn), None, Body::TurnEnd(end)) => add(Input::Ended { turn, outcome: end.outcome }),
        (Some(turn), None, _) if turn == key => add(Input::Prompted { turn }),
        (Some(turn), None, _) if is_activity => add(Input::Acted { turn }),
        (_, None, Body::Compaction(compaction)) if compaction.trigger == Some(Trigger::Manual) => {
            add(Input::Compacted)
        }
        _ => {}
    }
    match body {
        Body::ToolCall(call) => {
            let doing = format!("{}: {}", call.tool, call.summary).trim_end_matches(": ").to_owned();
            add(Input::Called { call: key, doing, asks_user: call.asks_user });
        }
        Body::Error(failure) if failure.limit && subagent.is_none() => {
            add(Input::Limited { resets_at: failure.resets_at })
        }
        Body::ToolResult(result) => add(Input::Returned { call: result.call }),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use paddock_engines::Key;

    use super::*;
    use crate::observe::status::Witness;

    const END: (Time, Input) = (Time(1000), Input::Ended { turn: Key(1), outcome: Outcome::Completed });

    fn held_and_passed(mut inputs: Vec<(Time, Input)>, now: i64) -> [Vec<(Time, Input)>; 2] {
        [hold_ends(&mut inputs, true, Time(now)), inputs]
    }

    #[test]
    fn a_reply_ends_the_turn_only_once_no_call_can_follow_it() {
        let (call, exit) = ((Time(1010), Input::Acted { turn: Key(1) }), (Time(1010), Input::Exited));
        assert_eq!(held_and_passed(vec![END], 1005), [vec![END], vec![]]);
        assert_eq!(held_and_passed(vec![END], 1300), [vec![], vec![END]]);
        assert_eq!(held_and_passed(vec![END, call.clone()], 5000), [vec![], vec![call]]);
        assert_eq!(held_and_passed(vec![END, exit.clone()], 1010), [vec![], vec![END, exit]]);
    }

    #[test]
    fn an_idle_screen_waits_for_the_record_of_how_its_turn_ended() {
        let seen = |at, sighting| (Time(at), Input::Seen { sighting, by: Witness::SureScreen });
        let (idle, working) = (seen(1000, Sighting::Idle), seen(1100, Sighting::Working));
        assert_eq!(held_and_passed(vec![END, idle.clone()], 1600), [vec![idle.clone()], vec![END]]);
        assert_eq!(held_and_passed(vec![idle.clone()], 2000), [vec![], vec![idle.clone()]]);
        assert_eq!(held_and_passed(vec![idle, working.clone()], 5000), [vec![], vec![working]]);
    }

    #[test]
    fn a_failure_that_is_told_just_after_the_stop_is_heard_first() {
        let stop = (Time(1000), Input::Hook(Signal::Settled { outcome: None }));
        let why = (Time(1050), Input::Hook(Signal::TurnEnded { outcome: Outcome::Failed }));
        assert_eq!(held_and_passed(vec![stop.clone(), why.clone()], 2000), [vec![], vec![why, stop]]);
    }
}
