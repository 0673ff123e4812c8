//! Waiting for something, but not for ever.

use std::time::{Duration, Instant};

use anyhow::Result;

/// The pauses between looks grow from the first to the second.
const PAUSES: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(25));

#[derive(Clone, Copy)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub const NEVER: Deadline = Deadline(None);

    pub fn after(span: Duration) -> Deadline {
        Deadline(Instant::now().checked_add(span))
    }

    pub fn has_passed(self) -> bool {
        self.0.is_some_and(|at| Instant::now() >= at)
    }

    /// `span`, or what is left if that is less.
    pub fn limit(self, span: Duration) -> Duration {
        self.0.map_or(span, |at| at.saturating_duration_since(Instant::now()).min(span))
    }

    /// Looks, at least once, until `look` finds something.
    pub fn poll<T>(self, mut look: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
        let mut pause = PAUSES.0;
        loop {
            let found = look()?;
            if found.is_some() || self.has_passed() {
                return Ok(found);
            }
            std::thread::sleep(self.limit(pause));
            pause = (pause * 2).min(PAUSES.1);
        }
    }

    /// Whether `holds` came true in time.
    pub fn sees(self, mut holds: impl FnMut() -> bool) -> bool {
        matches!(self.poll(|| Ok(holds().then_some(()))), Ok(Some(())))
    }
}
