//! Coding agents as one event model.
//!
//! An [`Engine`] knows one vendor's CLI. Its [`Transcripts`] open a [`Reader`] on each file that the
//! vendor writes; the reader feeds records to a parser, and the parser pushes [`Event`]s. Every
//! [`Batch`] of events comes with a position, from which a later read carries on.
//!
//! ```
//! use paddock_engines::{Body, Env, engine};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! let pi = engine("pi").unwrap();
//! let home = pi.home(&Env::at(folder.path()));
//! # std::fs::create_dir_all(&home.data)?;
//! # std::fs::write(home.data.join("a.jsonl"), concat!(
//! #     r#"{"type":"session","id":"a","timestamp":"2027-01-01T00:00:00Z","cwd":"/"}"#, "\n",
//! #     r#"{"type":"message","id":"1","timestamp":"2027-01-01T00:00:01Z","message":{"role":"user","content":"Hi"}}"#, "\n"))?;
//! let mut prompts = Vec::new();
//! for file in pi.transcripts().files(&home) {
//!     let file = file.map_err(|(_folder, error)| error)?;
//!     let Some(mut reader) = pi.transcripts().open(&home, &file) else { continue };
//!     for source in reader.sources()? {
//!         reader.read(&source, None, &mut |batch| {
//!             for event in batch.runs.into_iter().flat_map(|run| run.events) {
//!                 if let Body::Prompt(prompt) = event.body {
//!                     prompts.push(prompt.text);
//!                 }
//!             }
//!             true
//!         })?;
//!     }
//! }
//! assert_eq!(prompts, ["Hi"]);
//! # Ok(()) }
//! ```
//!
//! For an agent that is running, an engine also supplies [`Hooks`] to install, the [`Program`] by
//! which to know its processes, and the [`Signs`] by which to read its screen. To start one, it turns a
//! [`Request`] into a [`LaunchPlan`].

#![deny(missing_docs)]

mod conversation;
mod engine;
mod event;
mod gauge;
mod home;
mod identity;
mod install;
mod json;
mod key;
mod launch;
mod limit;
mod prices;
mod program;
mod read;
mod screen;
mod signal;
mod text;
mod thread;
mod time;
mod tools;
mod vendors;

pub use conversation::{Conversation, Step, Tool, Turn};
pub use engine::{Engine, Feature, Report, engine, engines};
pub use event::{
    Body, Compaction, Event, Failure, FileEdit, Outcome, Prose, Session, State, StateChange, Tokens,
    ToolCall, ToolKind, ToolResult, Trigger, TurnEnd, Usage, WaitingFor,
};
pub use gauge::{Allowance, Gauge};
pub use home::{Env, Home};
pub use install::{Change, Handler, Heard, Hooks, InstallError, Obstacle, Receipt, Setup, StatusLine};
pub use key::Key;
pub use launch::{
    Api, KEY_VARIABLE, LaunchPlan, Launcher, Mode, OneShot, Recalled, Relaying, Request, Resumed, Route,
    UNWATCHED, is_login_variable,
};
pub use prices::{PRICE_SOURCE, Price, Prices, Rates};
pub use program::{Program, Role};
pub use read::{Batch, ReadError, Reader, Root, Run, Skipped, Source, Tail, Transcripts};
pub use screen::{Choice, Dialog, Keys, Move, Screen, Signs};
pub use signal::{HookLine, HookUsage, Sighting, Signal};
pub use text::{could_hold_key, one_line};
pub use time::Time;
