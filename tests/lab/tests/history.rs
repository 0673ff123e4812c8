//! Paddock's totals over a generated history, against the generator's own count.

use std::path::Path;

use anyhow::Result;
use paddock_lab::corpus::{self, Tokens};
use paddock_lab::throwaway::Throwaway;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Session {
    turns: u64,
}

#[derive(Deserialize)]
struct Usage {
    total: Tokens,
}

#[test]
fn sessions_turns_tokens_and_planted_words_equal_the_truth() -> Result<()> {
    let throwaway = Throwaway::new(Path::new(env!("CARGO_BIN_EXE_paddock-lab")))?;
    let truth = corpus::generate(&throwaway.home(), 20, 1)?;
    assert!(truth.copied_turns > 0, "the history should have a fork");
    assert!(truth.files > truth.sessions, "the history should have a sub-agent");

    // The second round reads what the first stored.
    for _ in 0..2 {
        let sessions: Vec<Session> = throwaway.paddock_json(&["sessions"])?;
        assert_eq!(sessions.len() as u64, truth.sessions);
        // A fork shows the turns that it copied, but does not bill them.
        assert_eq!(
            sessions.iter().map(|session| session.turns).sum::<u64>(),
            truth.turns + truth.copied_turns
        );
        assert_eq!(throwaway.paddock_json::<Usage>(&["usage"])?.total, truth.usage);
    }

    let total: Value = throwaway.paddock_json::<Value>(&["usage"])?["total"].take();
    assert!(
        total["cost_usd"].as_f64() > Some(0.0) && total["working_seconds"].as_f64() > Some(0.0),
        "{total}"
    );
    for by in ["day", "week", "month", "engine", "model", "project", "session", "turn"] {
        let report: Value = throwaway.paddock_json(&["usage", "--by", by])?;
        let rows = report["rows"].as_array().unwrap();
        assert_eq!(report["total"], total, "{by}");
        assert_eq!(
            rows.iter().filter_map(|row| row["output"].as_u64()).sum::<u64>(),
            truth.usage.output,
            "{by}"
        );
        assert!(
            by != "turn" || rows.len() as u64 == truth.turns,
            "{} rows for {} turns",
            rows.len(),
            truth.turns
        );
    }
    assert!(!truth.needles.is_empty());
    for (word, session) in &truth.needles {
        let hits: Vec<Value> = throwaway.paddock_json(&["search", word])?;
        assert!(hits.iter().any(|hit| hit["session"] == **session), "{word}");
    }
    Ok(())
}
