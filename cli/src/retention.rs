//! Removing the sessions that are older than the config allows.

use anyhow::Result;
use jiff::ToSpan;
use paddock_engines::Time;

use crate::store::History;

/// A session goes together with its sub-agents, once all are too old. Counting whole days makes this rewrite
/// the store once a day at most.
pub fn apply(history: &History, keep_days: Option<u16>) -> Result<()> {
    let Some(days) = keep_days else { return Ok(()) };
    let oldest: Time =
        jiff::ZonedDateTime::now().start_of_day()?.checked_sub(i32::from(days).days())?.timestamp().into();
    let mut expired = Vec::new();
    for session in history.sessions_before(oldest)? {
        let family = history.family(&session)?;
        let is_top = history.top_of(&session)?.id == session.id;
        if is_top && family.iter().all(|member| member.summary.updated_at < oldest) {
            expired.extend(family);
        }
    }
    history.remove(&expired, false)
}
