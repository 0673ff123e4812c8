//! The commands give what was typed and billed in each recording.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, engine_names, fixture};

const COUNTS: [&str; 4] = ["input", "cache_read", "cache_write", "output"];

fn recordings() -> impl Iterator<Item = (&'static str, Sandbox, Value)> {
    engine_names().into_iter().map(|engine| {
        let truth = std::fs::read(fixture(engine).join("truth.json")).unwrap();
        (engine, Sandbox::with_recordings(&[engine]), serde_json::from_slice(&truth).unwrap())
    })
}

fn rows(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn counts(usage: &Value) -> [u64; 4] {
    COUNTS.map(|name| usage[name].as_u64().unwrap_or(0))
}

fn sum(all: impl Iterator<Item = [u64; 4]>) -> [u64; 4] {
    all.fold([0; 4], |sum, next| std::array::from_fn(|index| sum[index] + next[index]))
}

#[test]
fn sessions_are_the_true_ones() {
    for (engine, sandbox, truth) in recordings() {
        let listed = sandbox.json(&["sessions"]);
        let read: BTreeMap<_, _> = rows(&listed)
            .map(|row| (row["id"].as_str(), json!([row["engine"], row["cwd"], row["turns"], row["parent"]])))
            .collect();
        let expected = rows(&truth["sessions"])
            .map(|row| (row["id"].as_str(), json!([engine, row["cwd"], rows(&row["turns"]).count(), null])));
        assert_eq!(read, expected.collect());
        assert!(column(&listed, "updated_at").iter().rev().is_sorted(), "{listed}");
        assert!(
            rows(&listed).all(|row| row["title"].is_string() && row["started_at"].is_string()),
            "{listed}"
        );
    }
}

#[test]
fn shown_turns_are_the_true_ones() {
    for (engine, sandbox, truth) in recordings() {
        for session in rows(&truth["sessions"]) {
            let shown = sandbox.json(&["show", session["id"].as_str().unwrap()]);
            assert_eq!(
                json!([shown["id"], shown["engine"], shown["cwd"]]),
                json!([session["id"], engine, session["cwd"]])
            );
            let read = rows(&shown["turns"]).map(|turn| {
                json!([turn["prompt"], turn["outcome"], turn["answer"], rows(&turn["tools"]).count()])
            });
            let expected = rows(&session["turns"]).map(|turn| {
                json!([
                    turn["prompt"].as_str().unwrap().trim(),
                    turn["outcome"],
                    turn["answer"],
                    turn["tools"]
                ])
            });
            assert_eq!(read.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        }
    }
}

#[test]
fn usage_is_what_was_billed_however_it_is_added_up() {
    for (engine, sandbox, truth) in recordings() {
        let (billed, usage, ids) = (counts(&truth["usage"]), sandbox.json(&["usage"]), sandbox.sessions(&[]));
        assert_eq!(counts(&usage["total"]), billed, "{engine}");
        assert_eq!(sum(rows(&usage["rows"]).map(counts)), billed, "{engine}");
        assert_eq!(
            sum(ids.iter().map(|id| counts(&sandbox.json(&["show", id])["usage"]))),
            billed,
            "{engine}"
        );
        let of_session = |id: &String| counts(&sandbox.json(&["usage", "--session", id])["total"]);
        assert_eq!(sum(ids.iter().map(of_session)), billed, "{engine}");
    }
}

#[test]
fn engines_that_share_a_home_do_not_mix() {
    let all = Sandbox::with_recordings(&engine_names());
    for (engine, alone, _) in recordings() {
        assert_eq!(all.json(&["sessions", "--all", "--engine", engine]), alone.json(&["sessions", "--all"]));
        assert_eq!(all.json(&["usage", "--engine", engine]), alone.json(&["usage"]));
    }
}

#[test]
fn text_and_markdown_hold_every_prompt_and_answer_in_order() {
    for (_, sandbox, truth) in recordings() {
        for session in rows(&truth["sessions"]) {
            let id = session["id"].as_str().unwrap();
            let markdown = sandbox.run(&["show", id, "--markdown"]).ok();
            assert!(markdown.starts_with("# "), "{markdown}");
            assert_eq!(markdown.matches("\n## ").count(), rows(&session["turns"]).count());
            for printed in [markdown, sandbox.run(&["show", id]).ok()] {
                let mut rest = &*printed;
                for turn in rows(&session["turns"]) {
                    let prompt =
                        turn["prompt"].as_str().unwrap().trim().lines().map(|line| format!("> {line}"));
                    for part in prompt.chain(turn["answer"].as_str().map(str::to_owned)) {
                        rest = rest.split_once(&part).unwrap_or_else(|| panic!("no {part:?} in {rest}")).1;
                    }
                }
            }
        }
    }
}
