//! Each CLI's own words for what the scenarios do. Signs are regular expressions over the screen; they are
//! written here, apart from Paddock's, so that they can serve as the truth.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod grok;
mod hermes;
mod kilo;
mod opencode;
mod pi;
mod qwen;

/// One way of running one engine.
pub struct Column {
    pub name: &'static str,
    pub engine: &'static str,
    pub command: &'static str,
    pub words: &'static Words,
}

#[rustfmt::skip]
pub const COLUMNS: &[Column] = &[
    claude::COLUMN,
    codex::COLUMN,
    codex::CODE_MODE,
    opencode::COLUMN,
    pi::COLUMN,
    kilo::COLUMN,
    copilot::COLUMN,
    grok::COLUMN,
    qwen::COLUMN,
    gemini::COLUMN,
    hermes::COLUMN,
];

/// Keys by their tmux names.
pub type Keys = &'static [&'static str];

pub struct Words {
    /// The prompt box is up. It may be up during a turn too.
    pub ready: &'static str,
    pub busy: &'static str,
    pub failed: &'static str,
    pub compacted: &'static str,
    pub interrupt: Keys,
    pub compact: &'static str,
    pub new_session: &'static str,
    pub quit: &'static str,
    pub folder_trust: Option<Dialog>,
    pub hook_review: Option<Dialog>,
    pub approval: Option<Approval>,
    pub question: Option<Question>,
    /// The script that starts a sub-agent, whose own script goes at `{child}`.
    pub delegate: Option<&'static str>,
    /// Whether the transcript has the tokens of a compaction request.
    pub records_compaction_usage: bool,
}

pub struct Dialog {
    pub sign: &'static str,
    pub accept: Keys,
}

pub struct Approval {
    pub dialog: Dialog,
    pub deny: Keys,
}

pub struct Question {
    pub dialog: Dialog,
    pub script: &'static str,
    /// Keys that switch in and out of the only mode in which the agent may ask.
    pub toggle_mode: Keys,
}
