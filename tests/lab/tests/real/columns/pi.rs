use super::{Column, Dialog, Words};

pub const COLUMN: Column = Column { name: "pi", engine: "pi", command: "pi", words: &WORDS };

const WORDS: Words = Words {
    ready: "/200k",
    busy: "── . (Working|Compacting)",
    failed: "Error: 400",
    compacted: "Compacted from",
    interrupt: &["Escape"],
    compact: "/compact",
    new_session: "/new",
    quit: "/quit",
    folder_trust: Some(Dialog { sign: r"Trust project folder\?", accept: &["Enter"] }),
    hook_review: None,
    approval: None,
    question: None,
    delegate: None,
    records_compaction_usage: true,
};
