//! The record of what the model was asked and what it billed.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use jiff::Timestamp;
use serde_json::Value;

/// The tokens of one request. `input` leaves out `cache_read`.
#[derive(Clone, Copy)]
pub struct Bill {
    pub input: u64,
    pub cache_read: u64,
    pub output: u64,
}

pub struct Ledger {
    path: PathBuf,
    billed_requests: AtomicU64,
}

impl Ledger {
    pub fn new(path: PathBuf) -> Self {
        Self { path, billed_requests: AtomicU64::new(0) }
    }

    /// Every request costs a different amount, so a missed one and a doubled one cannot cancel out.
    pub fn next_bill(&self) -> Bill {
        let number = self.billed_requests.fetch_add(1, Ordering::Relaxed) + 1;
        Bill { input: 1000 + 7 * number, cache_read: 300 + number, output: 40 + 3 * number }
    }

    /// Appends `fields`, with the request's time, path and key.
    pub fn note(&self, head: &Parts, mut fields: Value) -> Result<()> {
        fields["at"] = Timestamp::now().as_duration().as_secs_f64().into();
        fields["path"] = head.uri.to_string().into();
        fields["key"] = keys_in(&head.headers).into();
        File::options()
            .create(true)
            .append(true)
            .open(&self.path)
            .and_then(|mut file| file.write_all(format!("{fields}\n").as_bytes()))
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn keep_last(&self, request: &[u8]) -> Result<()> {
        let path = self.path.with_added_extension("last");
        fs::write(&path, request).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// `a+b` when the headers carry different keys, which is how a leaked one shows.
fn keys_in(headers: &HeaderMap) -> String {
    let mut keys = Vec::new();
    for name in ["x-api-key", "x-goog-api-key", "authorization"] {
        let value = headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let key = value.strip_prefix("Bearer ").unwrap_or(value);
        if !key.is_empty() && !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys.join("+")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_distinct_key_is_listed_once() {
        let mut headers = HeaderMap::new();
        headers.insert("x-api-key", "own".parse().unwrap());
        headers.insert("authorization", "Bearer own".parse().unwrap());
        assert_eq!(keys_in(&headers), "own");
        headers.insert("authorization", "Bearer relay".parse().unwrap());
        assert_eq!(keys_in(&headers), "own+relay");
    }
}
