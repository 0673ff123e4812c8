//! What a session's events mean for the state of its agent.

use anyhow::Result;
use paddock_engines::{Body, Event, Time, Trigger};

use super::status::Input;
use crate::store::{EventFilter, History};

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
