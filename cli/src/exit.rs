//! Exit codes, by which a script can tell an agent's troubles from Paddock's.

use std::fmt;

use anyhow::Error;

/// In order of precedence, for a command with several results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done,
    NeedsUser,
    /// Its turn failed, or it exited.
    AgentFailed,
    Timeout,
    Error,
    Usage,
}

#[derive(Debug)]
struct Reasoned(Exit, String);

impl Exit {
    pub fn of(error: &Error) -> Exit {
        error.downcast_ref::<Reasoned>().map_or(Exit::Error, |reasoned| reasoned.0)
    }

    pub fn because(self, reason: impl Into<String>) -> Error {
        Error::new(Reasoned(self, reason.into()))
    }

    /// For a command that has given its reasons already.
    pub fn silently(self) -> anyhow::Result<()> {
        if self == Exit::Done { Ok(()) } else { Err(self.because("")) }
    }

    pub fn code(self) -> u8 {
        match self {
            Exit::Done => 0,
            Exit::Error => 1,
            Exit::Usage => 2,
            Exit::NeedsUser => 3,
            Exit::AgentFailed => 4,
            Exit::Timeout => 124,
        }
    }
}

impl fmt::Display for Reasoned {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.1)
    }
}

impl std::error::Error for Reasoned {}
