//! One folder an engine, and beside them what several share.

mod claude;
mod codex;
mod command_hook;
mod copilot;
mod grok;
mod kilo;
mod opencode;
mod pi;

use crate::Engine;

pub(crate) const ALL: &[&dyn Engine] = &[
    &claude::Claude,
    &codex::Codex,
    &opencode::ENGINE,
    &pi::Pi,
    &kilo::ENGINE,
    &copilot::Copilot,
    &grok::Grok,
];
