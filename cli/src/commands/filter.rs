//! The options by which history commands are narrowed.

use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};
use paddock_engines::{Env, Time};

use crate::folders::real_path;
use crate::homes::engine_named;
use crate::projects::Projects;
use crate::store::{History, StoredSession};

#[derive(clap::Args)]
pub struct Filter {
    /// Only these engines
    #[arg(long, value_delimiter = ',', value_parser = engine_name)]
    engine: Vec<&'static str>,
    /// Only sessions that began in this directory, below it, or in a worktree of it
    #[arg(long, visible_alias = "project", value_name = "DIR")]
    dir: Option<PathBuf>,
    /// From this time: 2h, 3d, today, yesterday, 2027-01-31 or "2027-01-31 14:00"
    #[arg(long, value_name = "TIME", value_parser = time_from_now)]
    since: Option<Time>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = time_from_now)]
    until: Option<Time>,
}

impl Filter {
    pub fn period(&self) -> Range<Time> {
        self.since.unwrap_or(Time(i64::MIN))..self.until.unwrap_or(Time(i64::MAX))
    }

    pub fn is_used(&self) -> bool {
        !self.engine.is_empty() || self.dir.is_some() || self.since.is_some() || self.until.is_some()
    }

    /// The sessions that match and were active in the period, sub-agents among them, newest first.
    pub fn sessions(&self, history: &History, env: &Env) -> Result<Vec<StoredSession>> {
        Ok(history.sessions(self.period().start)?.into_iter().filter(self.test(env)).collect())
    }

    /// Whether a session matches, and began before the period's end.
    pub fn test(&self, env: &Env) -> impl Fn(&StoredSession) -> bool + use<'_> {
        let given = self.dir.as_deref().map(|dir| env.resolve(dir));
        let names: Vec<PathBuf> = given.iter().flat_map(|dir| [dir.clone(), real_path(dir)]).collect();
        let projects = RefCell::new(Projects::default());
        move |StoredSession { engine, summary, .. }| {
            let is_below = |path: &str| names.iter().any(|dir| Path::new(path).starts_with(dir));
            let is_in = |cwd: &String| is_below(cwd) || is_below(&projects.borrow_mut().of(cwd));
            (self.engine.is_empty() || self.engine.contains(&engine.as_str()))
                && (names.is_empty() || summary.info.cwd.as_ref().is_some_and(is_in))
                && summary.started_at < Some(self.period().end)
        }
    }
}

pub fn engine_name(name: &str) -> Result<&'static str> {
    Ok(engine_named(name.trim())?.name())
}

fn time_from_now(text: &str) -> Result<Time> {
    time(text, &ZonedDateTime::now())
}

fn time(text: &str, now: &ZonedDateTime) -> Result<Time> {
    let text = text.trim().to_lowercase();
    let zoned = match text.as_str() {
        "today" => now.start_of_day(),
        "yesterday" => now.yesterday().and_then(|day| day.start_of_day()),
        _ => (text.parse::<Timestamp>().map(|instant| instant.to_zoned_datetime(now.time_zone().clone())))
            .or_else(|_| text.parse::<DateTime>()?.to_zoned_datetime(now.time_zone().clone()))
            .or_else(|_| now.checked_sub(text.parse::<Span>()?.abs())),
    };
    Ok(zoned
        .ok()
        .context("write a span such as 2h or 3d, a date such as 2027-01-31, today or yesterday")?
        .timestamp()
        .into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_spans_or_local_dates() {
        let now: ZonedDateTime = "2027-01-25T10:00-08:00[-08:00]".parse().unwrap();
        for (text, expected) in [
            ("2h", "2027-01-25T16:00:00.000Z"),
            ("3d ago", "2027-01-22T18:00:00.000Z"),
            ("Yesterday", "2027-01-24T08:00:00.000Z"),
            ("2027-01-24", "2027-01-24T08:00:00.000Z"),
            ("2027-01-24 14:30", "2027-01-24T22:30:00.000Z"),
            ("2027-01-24T14:30:00Z", "2027-01-24T14:30:00.000Z"),
        ] {
            assert_eq!(time(text, &now).unwrap().to_string(), expected, "{text}");
        }
        assert!(time("soon", &now).is_err());
    }
}
