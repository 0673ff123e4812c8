//! The requests that sessions are billed for.

use std::ops::Range;

use anyhow::Result;
use paddock_engines::{Time, Usage};

use super::{History, StoredSession};

impl History {
    /// Passes on each request that the session made within `period`, with its time and model. Returns whether
    /// it ever made any.
    pub fn requests(
        &self,
        session: &StoredSession,
        period: &Range<Time>,
        mut each: impl FnMut(Time, Option<&str>, &Usage),
    ) -> Result<bool> {
        let mut query = self.db.prepare_cached(
            "SELECT at, model, input, cache_read, cache_write, cache_write_1h, output FROM requests WHERE session = ?",
        )?;
        let (mut rows, mut has_any) = (query.query([session.row])?, false);
        while let Some(row) = rows.next()? {
            has_any = true;
            let at = Time(row.get(0)?);
            if period.contains(&at) {
                let (input, cache_read, cache_write) = (row.get(2)?, row.get(3)?, row.get(4)?);
                let (cache_write_1h, output) = (row.get(5)?, row.get(6)?);
                let usage =
                    Usage { input, cache_read, cache_write, cache_write_1h, output, ..Usage::default() };
                each(at, row.get_ref(1)?.as_str_or_null()?, &usage);
            }
        }
        Ok(has_any)
    }
}
