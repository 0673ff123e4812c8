//! Token totals.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use paddock_engines::{Time, Tokens};
use serde::Serialize;

use super::{History, StoredSession};

#[derive(Debug, PartialEq, Serialize)]
pub struct UsageRow {
    pub engine: String,
    pub model: Option<String>,
    pub requests: u64,
    #[serde(flatten)]
    pub tokens: Tokens,
}

impl History {
    /// The engines that had turns in `sessions`, and recorded tokens for none. `rows` is their known usage.
    pub fn unrecorded(&self, sessions: &[StoredSession], rows: &[UsageRow]) -> Result<BTreeSet<String>> {
        let lacks = |rows: &[UsageRow], engine: &str| rows.iter().all(|row| row.engine != engine);
        let silent =
            sessions.iter().filter(|session| session.summary.turns > 0 && lacks(rows, &session.engine));
        let mut engines: BTreeSet<String> = silent.map(|session| session.engine.clone()).collect();
        // With requests outside the period, none inside it is a true zero.
        if !engines.is_empty() {
            let ever = self.usage(sessions, Time(i64::MIN)..Time(i64::MAX))?;
            engines.retain(|engine| lacks(&ever, engine));
        }
        Ok(engines)
    }

    /// The requests that `sessions` made within `period`, by engine and model, largest first.
    pub fn usage(&self, sessions: &[StoredSession], period: std::ops::Range<Time>) -> Result<Vec<UsageRow>> {
        let engines: HashMap<i64, &str> =
            sessions.iter().map(|session| (session.row, &*session.engine)).collect();
        let mut totals: Vec<UsageRow> = Vec::new();
        // One pass in the table's own order, where GROUP BY would first sort every row.
        let sql = "SELECT session, model, input, cache_read, cache_write, output FROM requests WHERE at >= ? AND at < ?";
        let mut query = self.db.prepare(sql)?;
        let mut rows = query.query([period.start.0, period.end.0])?;
        while let Some(row) = rows.next()? {
            let Some(&engine) = engines.get(&row.get(0)?) else { continue };
            let model = row.get_ref(1)?.as_str_or_null()?;
            let found =
                totals.iter().position(|total| total.engine == engine && total.model.as_deref() == model);
            let index = found.unwrap_or_else(|| {
                let (engine, model) = (engine.to_owned(), model.map(str::to_owned));
                totals.push(UsageRow { engine, model, requests: 0, tokens: Tokens::default() });
                totals.len() - 1
            });
            let count = |column| row.get::<_, u32>(column).map(u64::from);
            totals[index].requests += 1;
            totals[index].tokens +=
                Tokens { input: count(2)?, cache_read: count(3)?, cache_write: count(4)?, output: count(5)? };
        }
        totals.sort_by(|a, b| {
            (b.tokens.output, &a.engine, &a.model).cmp(&(a.tokens.output, &b.engine, &b.model))
        });
        Ok(totals)
    }
}
