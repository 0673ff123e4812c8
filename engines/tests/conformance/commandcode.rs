//! Command Code's quirks.

use paddock_engines::Step;

use serde_json::json;

use crate::fixture::{Fixture, write};

#[test]
fn a_turn_starts_when_it_was_typed_and_takes_what_is_typed_during_it() {
    let turns =
        Fixture::of("commandcode").copy().read().conversation("d1000000-0000-4000-8000-000000000001").turns;
    assert_eq!(turns[0].started_at.to_string(), "2026-10-02T09:00:10.000Z");
    assert!(turns[1].steps.iter().any(|step| matches!(step, Step::Prompt(text) if text == "Be brief")));
}

#[test]
fn a_fork_names_its_original_and_repeats_none_of_it() {
    let scratch = Fixture::of("commandcode").copy();
    let (before, (original, bytes)) = (scratch.read(), scratch.line_files().remove(0));
    let header = json!({"type": "session", "id": "fork", "timestamp": "2026-10-03T00:00:00Z", "parentSession": original});
    let copied = str::from_utf8(&bytes).unwrap().split_once('\n').unwrap().1;
    write(&original.with_file_name("fork.jsonl"), format!("{header}\n{copied}"));
    let after = scratch.read();
    let fork = after.conversation("fork");
    assert_eq!(fork.session.forked_from.as_deref(), Some("d1000000-0000-4000-8000-000000000001"));
    assert_eq!((fork.turns.len(), after.tokens()), (0, before.tokens()));
}
