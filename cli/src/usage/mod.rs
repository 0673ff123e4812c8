//! What sessions cost: in tokens, in money and in time.

pub mod alerts;
pub mod gauges;
mod groups;
pub mod prices;

use std::ops::{AddAssign, Range};
use std::time::Duration;

use anyhow::Result;
pub use groups::{By, Group, grouped};
use paddock_engines::{Price, Prices, Time, Tokens, Usage};
use serde::{Serialize, Serializer};

use crate::store::{History, StoredSession};

pub const ALWAYS: Range<Time> = Time(i64::MIN)..Time(i64::MAX);

#[derive(Clone, Copy, Debug, Default)]
pub struct Spend {
    pub requests: u64,
    pub tokens: Tokens,
    /// In billionths of a dollar, so that any order of adding gives one sum.
    nanodollars: u128,
    /// The requests to models with no price.
    pub unpriced: u64,
    pub working: Duration,
    /// It has turns for which the vendor recorded no tokens.
    pub has_unrecorded: bool,
}

impl Spend {
    fn of_request(usage: &Usage, price: Option<&Price>) -> Spend {
        let nanodollars = price.map_or(0, |price| (price.of(usage) * 1e9).round() as u128);
        Spend {
            requests: 1,
            tokens: usage.tokens(),
            nanodollars,
            unpriced: price.is_none().into(),
            ..Spend::default()
        }
    }

    /// Of a session and its sub-agents.
    pub fn of(
        history: &History,
        prices: &Prices,
        session: &StoredSession,
        period: &Range<Time>,
    ) -> Result<Spend> {
        Ok(total(&grouped(history, prices, &history.family(session)?, period, Some(By::Engine))?))
    }

    pub fn is_recorded(&self) -> bool {
        self.requests > 0 || !self.has_unrecorded
    }

    /// Of the requests that have a price. An unknown cost is never zero.
    pub fn dollars(&self) -> Option<f64> {
        let is_known = self.is_recorded() && (self.unpriced < self.requests || self.requests == 0);
        is_known.then_some(self.nanodollars as f64 / 1e9)
    }

    /// A `+` says that some of it has no price.
    pub fn cost(&self) -> String {
        let more = if self.unpriced > 0 { "+" } else { "" };
        match self.dollars() {
            Some(dollars) if dollars > 0.0 && dollars < 0.005 => format!("<$0.01{more}"),
            Some(dollars) => format!("{}{more}", crate::ui::words::dollars(dollars)),
            None if self.is_recorded() => "unpriced".to_owned(),
            None => "not recorded".to_owned(),
        }
    }

    pub fn figures(&self) -> Figures {
        let Tokens { input, cache_read, cache_write, output } = self.tokens;
        let [requests, input, cache_read, cache_write, output] =
            [self.requests, input, cache_read, cache_write, output]
                .map(|count| self.is_recorded().then_some(count));
        let (cost_usd, unpriced_requests) = (self.dollars(), self.unpriced);
        let working_seconds = self.working.as_millis() as f64 / 1e3;
        Figures {
            requests,
            input,
            cache_read,
            cache_write,
            output,
            cost_usd,
            unpriced_requests,
            working_seconds,
        }
    }
}

/// A [`Spend`] as programs get it. The counts are `None` where the vendor recorded nothing.
#[derive(Serialize)]
pub struct Figures {
    pub requests: Option<u64>,
    pub input: Option<u64>,
    pub cache_read: Option<u64>,
    pub cache_write: Option<u64>,
    pub output: Option<u64>,
    pub cost_usd: Option<f64>,
    pub unpriced_requests: u64,
    pub working_seconds: f64,
}

impl Serialize for Spend {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.figures().serialize(to)
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Spend) {
        self.requests += other.requests;
        self.tokens += other.tokens;
        self.nanodollars += other.nanodollars;
        self.unpriced += other.unpriced;
        self.working += other.working;
        self.has_unrecorded |= other.has_unrecorded;
    }
}

pub fn total(groups: &[Group]) -> Spend {
    let mut total = Spend::default();
    groups.iter().for_each(|group| total += group.spend);
    total
}
