//! Knowing a usage limit by its wording, and reading when it resets. Any engine can be served by any
//! provider, so the wordings are kept together.

use std::sync::LazyLock;

use jiff::civil::{self, Date};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use regex::{Captures, Regex};

use crate::Time;

/// Messages drop the seconds, so the limit is sure to be over only this much later.
const MINUTE: i64 = 60_000;
/// A time of day that is no further in the past is today's, seen by a clock that runs ahead.
const SKEW: i64 = 15 * MINUTE;

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i-u){text}")).expect("the pattern is valid")
}

static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "usage[ _]?limit|rate[ _-]?limit|too many requests|hit your limit",
        "|(hour|daily|weekly|monthly|session) limit|insufficient_quota|quota will reset",
    ))
});
/// `usage limit reached|1760000400`, or a ChatGPT error's JSON.
static EPOCH: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:limit reached\||"resets_at": ?)(\d{10})\b"#));
/// `Try again in ~12 min`, `Resets in 9hr 27min`, `reset after 11h11m4s`.
static DELAY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:again|resets?|retry) (?:in|after) ~?((?:\d+(?:\.\d+)? ?[a-z]+,? ?(?:and )?)+)")
});
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+(?:\.\d+)?) ?([a-z]+)"));
/// `regain access on 2026-11-01 at 00:00 UTC`. Z.ai's date is in a zone that it does not name.
static UTC_DATE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC"));
/// `resets 3pm (Europe/Paris)`, `resets Oct 2 at 4pm (UTC)`, `try again at Jan 5th, 2027 3:05 PM`.
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:again|resets?) (?:at |on )?",
        r"(?:(?<month>[a-z]{3}) (?<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?(?:at )?)?",
        r"(?<hour>\d\d?)(?::(?<minute>\d\d))? ?(?<half>[ap])m\b(?: \((?<zone>[\w/+-]+)\))?",
    ))
});

/// What a vendor's record says of a failure, apart from its message.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    pub limit: bool,
    pub resets_at: Option<Time>,
}

impl Marks {
    /// The same, with what only `message` says. It was written `at` that time.
    pub fn with_wording(self, message: &str, at: Time) -> Marks {
        if !self.limit && !LIMIT.is_match(message) {
            return Marks::default();
        }
        Marks { limit: true, resets_at: self.resets_at.or_else(|| reset_in(message, at)) }
    }
}

pub(crate) fn from_epoch(seconds: f64) -> Option<Time> {
    Timestamp::from_second(seconds.ceil() as i64).ok().map(Time::from)
}

/// The time in a `Retry-After` header that came `at` that time.
pub(crate) fn retry_after(header: &str, at: Time) -> Option<Time> {
    match header.trim().parse::<f64>() {
        Ok(seconds) => later(at, seconds * 1000.0),
        Err(_) => jiff::fmt::rfc2822::parse(header).ok().map(|date| date.timestamp().into()),
    }
}

/// The time of reset in `message`. A time of day with no zone is in this machine's.
pub(crate) fn reset_in(message: &str, at: Time) -> Option<Time> {
    reset_in_zone(message, at, TimeZone::system)
}

fn reset_in_zone(message: &str, at: Time, local: impl FnOnce() -> TimeZone) -> Option<Time> {
    let utc_date = |found: Captures| format!("{}T{}Z", &found[1], &found[2]).parse().ok().map(end_of_minute);
    (EPOCH.captures(message).and_then(|found| from_epoch(found[1].parse().ok()?)))
        .or_else(|| UTC_DATE.captures(message).and_then(utc_date))
        .or_else(|| CLOCK.captures(message).and_then(|found| on_the_clock(&found, at, local)))
        .or_else(|| DELAY.captures(message).and_then(|found| after_delay(&found[1], at)))
}

fn end_of_minute(start: Timestamp) -> Time {
    Time(start.as_millisecond() + MINUTE)
}

fn later(at: Time, millis: f64) -> Option<Time> {
    Timestamp::from_millisecond(at.0.checked_add(millis.ceil() as i64)?).ok().map(Time::from)
}

fn after_delay(delay: &str, at: Time) -> Option<Time> {
    let (mut millis, mut rounding) = (0.0, MINUTE);
    for amount in AMOUNT.captures_iter(delay) {
        let unit = match &*amount[2].to_ascii_lowercase() {
            "ms" => 1,
            "s" | "sec" | "secs" | "second" | "seconds" => 1000,
            "m" | "min" | "mins" | "minute" | "minutes" => MINUTE,
            "h" | "hr" | "hrs" | "hour" | "hours" => 60 * MINUTE,
            "d" | "day" | "days" => 24 * 60 * MINUTE,
            _ => return None,
        };
        millis += amount[1].parse::<f64>().ok()? * unit as f64;
        rounding = if unit < MINUTE { 0 } else { rounding };
    }
    later(at, millis + rounding as f64)
}

/// The next such time, where the message leaves out the day or the year.
fn on_the_clock(found: &Captures, at: Time, local: impl FnOnce() -> TimeZone) -> Option<Time> {
    let text = |name| found.name(name).map(|part| part.as_str());
    let zone = text("zone").map_or_else(|| Ok(local()), TimeZone::get).ok()?;
    let clock = format!("{}:{}{}m", &found["hour"], text("minute").unwrap_or("00"), &found["half"]);
    let clock = civil::Time::strptime("%I:%M%p", clock).ok()?;
    let on = |date: Date| zone.to_timestamp(date.to_datetime(clock)).ok().map(end_of_minute);

    let today = zone.to_datetime(at.timestamp()).date();
    let dates = match text("month").zip(text("day")) {
        None => [today.yesterday().ok(), Some(today), today.checked_add(1.day()).ok()],
        Some((month, day)) => {
            let in_year = |year: i16| Date::strptime("%Y %b %d", format!("{year} {month} {day}")).ok();
            if let Some(year) = text("year") {
                return on(in_year(year.parse().ok()?)?);
            }
            [-1, 0, 1].map(|years| in_year(today.year() + years))
        }
    };
    dates.into_iter().flatten().filter_map(on).find(|time| time.0 > at.0 - SKEW)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(text: &str) -> Time {
        text.parse::<Timestamp>().unwrap().into()
    }

    /// For a user five hours west of Greenwich.
    #[track_caller]
    fn assert_resets(written: &str, cases: &[(&str, &str)]) {
        for (message, expected) in cases {
            let reset = reset_in_zone(message, time(written), || TimeZone::fixed(jiff::tz::offset(-5)));
            assert_eq!(reset, Some(time(expected)), "{message}");
        }
    }

    #[test]
    fn a_time_of_day_is_the_next_one_in_its_zone_and_its_minute_has_passed() {
        assert_resets(
            "2027-01-03T12:00Z",
            &[
                ("You've hit your limit · resets 3pm (Europe/Paris)", "2027-01-03T14:01Z"),
                ("You've hit your session limit · resets 12:50am (Europe/Paris)", "2027-01-03T23:51Z"),
                ("Your limit will reset at 10am (Asia/Seoul).", "2027-01-04T01:01Z"),
                ("purchase more credits or try again at 3:05 PM.", "2027-01-03T20:06Z"),
                ("Try again at 12:00 PM.", "2027-01-03T17:01Z"),
            ],
        );
    }

    #[test]
    fn a_time_that_has_only_just_passed_is_not_tomorrows() {
        assert_resets("2027-01-03T00:03Z", &[("resets 11:59pm (UTC)", "2027-01-03T00:00Z")]);
    }

    #[test]
    fn a_change_to_summer_time_is_allowed_for() {
        assert_resets("2027-03-27T22:00Z", &[("resets 4am (Europe/Paris)", "2027-03-28T02:01Z")]);
    }

    #[test]
    fn a_date_with_no_year_may_be_in_the_next() {
        assert_resets(
            "2026-12-30T12:00Z",
            &[
                ("You've hit your weekly limit · resets Jan 2 at 4pm (UTC)", "2027-01-02T16:01Z"),
                ("resets Dec 31, 9:30am (UTC)", "2026-12-31T09:31Z"),
                ("try again at Jan 3rd, 2027 3:05 PM.", "2027-01-03T20:06Z"),
                ("You will regain access on 2027-01-01 at 00:00 UTC.", "2027-01-01T00:01Z"),
            ],
        );
    }

    #[test]
    fn a_delay_counts_from_the_record_with_a_minute_more_if_it_was_rounded() {
        assert_resets(
            "2027-01-03T12:00Z",
            &[
                (
                    "You have hit your ChatGPT usage limit (plus plan). Try again in ~12 min.",
                    "2027-01-03T12:13Z",
                ),
                ("Weekly usage limit reached. Resets in 9hr 27min. To continue", "2027-01-03T21:28Z"),
                ("try again in 2 days 3 hours 1 minute.", "2027-01-05T15:02Z"),
                ("Your quota will reset after 11h11m4s.", "2027-01-03T23:11:04Z"),
                ("Please try again in 1.5s. Visit", "2027-01-03T12:00:01.5Z"),
                ("Please try again in 250ms.", "2027-01-03T12:00:00.25Z"),
            ],
        );
    }

    #[test]
    fn seconds_since_the_epoch_are_exact_and_come_first() {
        assert_resets(
            "2027-01-03T04:00Z",
            &[
                ("Claude AI usage limit reached|1798957809", "2027-01-03T06:30:09Z"),
                (r#"429: {"message":"Try again in 1 hour","resets_at":1798957809}"#, "2027-01-03T06:30:09Z"),
            ],
        );
    }

    #[test]
    fn a_time_that_is_unclear_or_impossible_is_not_guessed() {
        for message in [
            "Please try again later.",
            "Your limit will reset at 2027-01-03 21:02:30",
            "resets 3pm (Mars/Olympus)",
            "resets 13pm",
            "resets Feb 30 at 4pm",
            "try again in 3 attempts",
            "try again in 99999999999999999999 days",
        ] {
            assert_eq!(reset_in(message, time("2027-01-03T12:00Z")), None, "{message}");
        }
    }

    #[test]
    fn only_a_limit_has_a_reset() {
        let read = |message| {
            let marks = Marks { limit: false, resets_at: Some(Time(9)) }.with_wording(message, Time(0));
            (marks.limit, marks.resets_at)
        };
        assert_eq!(read("You have reached your specified API usage limits."), (true, Some(Time(9))));
        assert_eq!(read("Overloaded. Try again in 5s"), (false, None));
        assert_eq!(read("Context limit reached"), (false, None));
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let at = time("2027-01-03T12:00Z");
        assert_eq!(retry_after("90", at), Some(time("2027-01-03T12:01:30Z")));
        assert_eq!(retry_after("Sun, 03 Jan 2027 13:00:00 GMT", at), Some(time("2027-01-03T13:00Z")));
        assert_eq!(retry_after("soon", at), None);
    }
}
