//! Every engine against its recordings.
//!
//! The shared modules loop over the registry. A new engine needs its recording in `tests/fixtures/`, and
//! a file in `expected/` for what the recording's `truth.json` does not say. A vendor's own quirks are
//! in the module of its name, as small made-up records.

mod amp;
mod antigravity;
mod claude;
mod codex;
mod commandcode;
mod copilot;
mod cursor;
mod damage;
mod database;
mod devin;
mod fixture;
mod gemini;
mod grok;
mod hermes;
mod history;
mod hooks;
mod install;
mod kilo;
mod launch;
mod layouts;
mod muse;
mod opencode;
mod pi;
mod piecewise;
mod programs;
mod qwen;
mod screens;
mod steering;
mod truth;
mod wanted;
