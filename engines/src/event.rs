//! The event model.
//!
//! Stores keep these types in a positional encoding. A field is added only at the end of its struct,
//! with `#[serde(default)]`, and no field or variant is renamed, moved or removed.

use std::iter::Sum;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize, Serializer};

use crate::{Key, Time};

/// One thing that happened in a session.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Event {
    /// When it happened.
    pub at: Time,
    /// A later event with the same key supersedes this one.
    pub key: Key,
    /// The key of the prompt that opened its turn.
    pub turn: Option<Key>,
    /// What happened.
    pub body: Body,
}

impl Event {
    /// Whether this is the prompt that opens a turn, rather than one typed during it.
    pub fn opens_turn(&self) -> bool {
        self.turn == Some(self.key)
    }
}

macro_rules! bodies {
    ($($(#[$doc:meta])* $variant:ident($fields:ty) = $name:literal,)*) => {
        /// What an [`Event`] says.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Body {
            $($(#[$doc])* #[serde(rename = $name)] $variant($fields),)*
        }

        impl Body {
            /// Every name that [`Body::name`] returns.
            pub const NAMES: &[&str] = &[$($name),*];

            /// The event's type, as users see it.
            pub fn name(&self) -> &'static str {
                match self { $(Body::$variant(_) => $name,)* }
            }

            /// Writes the fields without the type's name, for `#[serde(flatten, serialize_with)]`.
            pub fn serialize_fields<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                match self { $(Body::$variant(fields) => fields.serialize(to),)* }
            }
        }
    };
}

bodies! {
    /// The session began, or its description changed.
    Session(Box<Session>) = "session",
    /// What the user typed; never injected context.
    Prompt(Prose) = "prompt",
    /// The agent's thinking.
    Reasoning(Prose) = "reasoning",
    /// The agent's words to the user.
    Message(Prose) = "message",
    /// The agent called a tool.
    ToolCall(ToolCall) = "tool_call",
    /// A tool returned.
    ToolResult(ToolResult) = "tool_result",
    /// One request to the model.
    Usage(Usage) = "usage",
    /// The turn is over, unless the agent takes it up again.
    TurnEnd(TurnEnd) = "turn_end",
    /// The conversation was summarised to make room.
    Compaction(Compaction) = "compaction",
    /// A request failed.
    Error(Failure) = "error",
    /// A running agent changed state.
    State(StateChange) = "state",
}

/// A closed set of values, each with the word that users see.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)*
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text.trim().to_lowercase().as_str() {
                    $($word => Ok($name::$variant),)*
                    _ => Err(format!("choose from {}", [$($word),*].join(", "))),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(match self { $($name::$variant => $word,)* })
            }
        }
    };
}
pub(crate) use words;

/// What is known of a session. A `None` leaves an earlier value standing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Session {
    /// The directory in which it began.
    pub cwd: Option<String>,
    /// The vendor's title, or the user's.
    pub title: Option<String>,
    /// The latest model.
    pub model: Option<String>,
    /// The latest git branch.
    pub branch: Option<String>,
    /// For a sub-agent, the session that started it.
    pub parent: Option<String>,
    /// The session whose history it carries on.
    pub forked_from: Option<String>,
    /// Whether a model, not the user, answers its requests for approval.
    pub auto_review: Option<bool>,
}

impl Session {
    /// Takes every field that `newer` has.
    pub fn update(&mut self, newer: &Session) {
        for (field, value) in [
            (&mut self.cwd, &newer.cwd),
            (&mut self.title, &newer.title),
            (&mut self.model, &newer.model),
            (&mut self.branch, &newer.branch),
            (&mut self.parent, &newer.parent),
            (&mut self.forked_from, &newer.forked_from),
        ] {
            if value.is_some() {
                field.clone_from(value);
            }
        }
        self.auto_review = newer.auto_review.or(self.auto_review);
    }
}

/// Text by the user or the agent.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Prose {
    /// Trimmed, with well-known token shapes masked.
    pub text: String,
}

/// A call to a tool. Its output is never kept.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ToolCall {
    /// The vendor's name for the tool.
    pub tool: String,
    /// What sort of tool it is.
    pub kind: ToolKind,
    /// One line: the command, path or query.
    pub summary: String,
    /// The files that it changes.
    pub files: Vec<FileEdit>,
    /// Whether it blocks until the user answers a question.
    pub asks_user: bool,
}

words! {
    /// What a tool does, in terms common to all vendors.
    ToolKind {
        /// Runs a command.
        Shell = "shell",
        /// Reads a file.
        Read = "read",
        /// Changes files.
        Edit = "edit",
        /// Finds files or text.
        Search = "search",
        /// Fetches or searches the web.
        Web = "web",
        /// Starts or steers a sub-agent.
        Agent = "agent",
        /// Anything else.
        Other = "other",
    }
}

/// A change to one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileEdit {
    /// Absolute, if the session's directory is known.
    pub path: String,
    /// Lines added.
    pub added: u32,
    /// Lines removed.
    pub removed: u32,
}

/// How a tool call ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ToolResult {
    /// The key of the call.
    pub call: Key,
    /// False if it failed, or was denied or cut short.
    pub ok: bool,
    /// The start of its output, if it failed.
    pub excerpt: Option<String>,
}

/// Token counts. No count contains another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tokens {
    /// Input that was neither read from nor written to the cache.
    pub input: u64,
    /// Input read from the cache.
    pub cache_read: u64,
    /// Input written to the cache.
    pub cache_write: u64,
    /// Output, with reasoning.
    pub output: u64,
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Tokens) {
        self.input += other.input;
        self.cache_read += other.cache_read;
        self.cache_write += other.cache_write;
        self.output += other.output;
    }
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Tokens>>(all: I) -> Tokens {
        let mut total = Tokens::default();
        all.for_each(|tokens| total += tokens);
        total
    }
}

/// What one request used. Its key is the same in every session that holds a copy of the request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Usage {
    /// The model that answered.
    pub model: Option<String>,
    /// See [`Tokens::input`].
    pub input: u32,
    /// See [`Tokens::cache_read`].
    pub cache_read: u32,
    /// See [`Tokens::cache_write`].
    pub cache_write: u32,
    /// See [`Tokens::output`].
    pub output: u32,
    /// The part of `cache_write` that is kept for an hour, at a higher price.
    pub cache_write_1h: u32,
    /// The record may be a copy from another session, which then has the better claim to it.
    #[serde(skip)]
    pub maybe_copy: bool,
}

impl Usage {
    /// For a vendor whose count of input contains the cached part.
    pub(crate) fn with_cache_in_input(input: u32, cache_read: u32, cache_write: u32, output: u32) -> Usage {
        let input = input.saturating_sub(cache_read).saturating_sub(cache_write);
        Usage { input, cache_read, cache_write, output, ..Usage::default() }
    }

    /// The counts alone.
    pub fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input.into(),
            cache_read: self.cache_read.into(),
            cache_write: self.cache_write.into(),
            output: self.output.into(),
        }
    }
}

/// The end of a turn.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TurnEnd {
    /// How it ended.
    pub outcome: Outcome,
}

words! {
    /// How a turn ended.
    Outcome {
        /// The agent finished.
        Completed = "completed",
        /// The user stopped it, or denied what it needed.
        Interrupted = "interrupted",
        /// The model's API refused or broke.
        Failed = "failed",
    }
}

/// A compaction.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Compaction {
    /// What caused it, where the vendor says.
    pub trigger: Option<Trigger>,
}

words! {
    /// The cause of a compaction.
    Trigger {
        /// The user asked for it.
        Manual = "manual",
        /// The context was full.
        Auto = "auto",
    }
}

/// A failed request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Failure {
    /// The vendor's message.
    pub reason: String,
    /// Whether it is a rate or usage limit.
    pub limit: bool,
    /// Whether the agent is trying again.
    pub retrying: bool,
    /// When the limit is over, if the vendor says.
    #[serde(default)]
    pub resets_at: Option<Time>,
}

/// A running agent's new state.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StateChange {
    /// The agent's id.
    pub agent: String,
    /// The agent's name at the time.
    pub name: String,
    /// The state.
    pub state: State,
    /// What it needs, if it is waiting.
    pub waiting_for: Option<WaitingFor>,
    /// How its latest turn ended.
    pub outcome: Option<Outcome>,
}

words! {
    /// What an agent is doing. The order is that of urgency.
    State {
        /// It needs the user.
        Waiting = "waiting",
        /// It is ready for a prompt.
        Idle = "idle",
        /// It is in a turn, or one of its sub-agents is.
        Working = "working",
        /// It is not yet ready for a prompt.
        Starting = "starting",
        /// Its process is gone.
        Exited = "exited",
    }
}

words! {
    /// What a waiting agent needs.
    WaitingFor {
        /// Permission to use a tool.
        Approval = "approval",
        /// An answer.
        Question = "question",
        /// A choice before it can start, such as whether to trust the folder.
        Setup = "setup",
    }
}
