//! One folder an engine, and beside them what several share.

mod amp;
mod antigravity;
mod blocks;
mod claude;
mod codex;
mod command_hook;
mod commandcode;
mod copilot;
mod cursor;
mod devin;
mod gemini;
mod genai;
mod grok;
mod hermes;
mod kilo;
mod muse;
mod opencode;
mod pi;
mod qwen;

use crate::Engine;

pub(crate) const ALL: &[&dyn Engine] = &[
    &claude::Claude,
    &codex::Codex,
    &opencode::ENGINE,
    &pi::Pi,
    &kilo::ENGINE,
    &copilot::Copilot,
    &grok::Grok,
    &qwen::Qwen,
    &gemini::Gemini,
    &amp::Amp,
    &antigravity::Antigravity,
    &commandcode::CommandCode,
    &cursor::Cursor,
    &devin::Devin,
    &muse::Muse,
    &hermes::Hermes,
];
