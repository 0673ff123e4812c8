//! Counting each of Codex's requests once, and reading its limits.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::records::{Counts, Payload, RateLimits, Totals};
use crate::gauge::from_the_end;
use crate::read::Sink;
use crate::thread::Thread;
use crate::{Gauge, Time, Usage};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Meter {
    /// This rollout has a record for each request, so its running totals add nothing.
    itemised: bool,
    /// The oldest ancestor. Older forks replay their ancestors' totals, which then get the same keys.
    lineage: String,
    /// Its totals carry on from another rollout's, and it has yet to make a request.
    pub inherits: bool,
    total: Counts,
    /// How often the totals have dropped, after which the same figures can come again.
    drops: u32,
}

impl Meter {
    /// Notes a `session_meta`: the rollout's own, then any that it copied from its ancestors.
    pub fn descend(&mut self, meta: &Payload) {
        self.lineage = meta.forked_from_id.or(meta.id).unwrap_or_default().to_owned();
    }

    pub fn record(
        &mut self,
        thread: &mut Thread,
        out: &mut Sink,
        id: &str,
        model: Option<&str>,
        counts: Counts,
    ) {
        self.itemised = true;
        thread.usage(
            out,
            thread.request_key(id),
            Usage { model: model.map(str::to_owned), ..usage(thread, counts) },
        );
    }

    /// A `token_count`, which is all that older versions write, and which they repeat.
    pub fn running_total(&mut self, thread: &mut Thread, out: &mut Sink, totals: &Totals) {
        let Some(total) = totals.total_token_usage.filter(|total| !self.itemised && *total != self.total)
        else {
            return;
        };
        let before = std::mem::replace(&mut self.total, total);
        if self.inherits {
            return;
        }
        self.drops += u32::from(total.input_tokens < before.input_tokens);
        let counts = totals.last_token_usage.unwrap_or(Counts {
            input_tokens: total.input_tokens.saturating_sub(before.input_tokens),
            cached_input_tokens: total.cached_input_tokens.saturating_sub(before.cached_input_tokens),
            cache_write_input_tokens: total
                .cache_write_input_tokens
                .saturating_sub(before.cache_write_input_tokens),
            output_tokens: total.output_tokens.saturating_sub(before.output_tokens),
        });
        let id = format!("{} {} {} {}", self.lineage, self.drops, total.input_tokens, total.output_tokens);
        thread.usage(out, thread.request_key(&id), usage(thread, counts));
    }
}

/// The latest `token_count`. Some models have limits of their own, which are not the account's.
pub(super) fn gauge(transcript: &Path) -> Option<Gauge> {
    #[derive(Deserialize)]
    struct Record {
        timestamp: Time,
        payload: Count,
    }
    #[derive(Deserialize)]
    struct Count {
        info: Option<Info>,
        rate_limits: Option<Limits>,
    }
    #[derive(Deserialize)]
    struct Info {
        model_context_window: Option<u64>,
    }
    #[derive(Deserialize)]
    struct Limits {
        limit_id: Option<String>,
        #[serde(flatten)]
        windows: RateLimits,
    }
    from_the_end(transcript, |line| {
        memchr::memmem::find(line, br#""token_count""#)?;
        let Record { timestamp, payload } = serde_json::from_slice(line).ok()?;
        let limits =
            payload.rate_limits.filter(|limits| limits.limit_id.as_deref().is_none_or(|id| id == "codex"));
        Some(Gauge {
            at: timestamp,
            allowances: limits.map(|limits| limits.windows.allowances()).unwrap_or_default(),
            context_window: payload.info.and_then(|info| info.model_context_window),
        })
    })
}

fn usage(thread: &Thread, counts: Counts) -> Usage {
    let narrow = |count: u64| count.try_into().unwrap_or(u32::MAX);
    let cached = counts.cached_input_tokens.saturating_add(counts.cache_write_input_tokens);
    Usage {
        input: narrow(counts.input_tokens.saturating_sub(cached)),
        cache_read: narrow(counts.cached_input_tokens),
        cache_write: narrow(counts.cache_write_input_tokens),
        output: narrow(counts.output_tokens),
        maybe_copy: thread.info().forked_from.is_some() || thread.info().parent.is_some(),
        ..Usage::default()
    }
}
