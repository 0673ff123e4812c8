//! Waiting on a condition.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// How long a vendor's CLI may take over anything, start-up on a busy machine included.
pub const VENDOR_TIMEOUT: Duration = Duration::from_secs(30);
/// How long Paddock may lag behind the truth. Generous, because the tests report speed and never assert it.
pub const PADDOCK_TIMEOUT: Duration = Duration::from_secs(5);

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Repeats `check` until it passes. After `timeout`, its last error is the result.
pub fn until<T>(timeout: Duration, mut check: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        let is_last_try = start.elapsed() >= timeout;
        match check() {
            Ok(value) => return Ok(value),
            Err(error) if is_last_try => return Err(error.context(format!("after {timeout:?}"))),
            Err(_) => sleep(POLL_INTERVAL),
        }
    }
}

/// Repeats `check` for all of `span`, and fails as soon as it does.
pub fn throughout(span: Duration, mut check: impl FnMut() -> Result<()>) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < span {
        check().with_context(|| format!("held for only {:.1?}", start.elapsed()))?;
        sleep(POLL_INTERVAL);
    }
    Ok(())
}
