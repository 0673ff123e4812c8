use super::{Approval, Column, Dialog, Question, Words};

pub const COLUMN: Column = Column { name: "hermes", engine: "hermes", command: "hermes", words: &WORDS };

const WORDS: Words = Words {
    ready: r"─\n❯",
    busy: r"Ctrl\+C cancel|⛓ 1|─\n\S ❯",
    failed: r"Non-retryable error \(HTTP 400\)",
    compacted: "Compressed: ",
    interrupt: &["C-q"],
    // Without `now` it asks first.
    compact: "/compact",
    new_session: "/clear now",
    quit: "/exit",
    folder_trust: None,
    hook_review: Some(Dialog {
        sign: r"\[y/N\]:\s*\z",
        accept: &["y", "Enter", "y", "Enter", "y", "Enter", "y", "Enter", "y", "Enter"],
    }),
    // After its "Deny" row the turn goes on.
    approval: Some(Approval { dialog: Dialog { sign: "1. Allow once", accept: &["1"] }, deny: &["C-q"] }),
    question: Some(Question {
        dialog: Dialog { sign: "Hermes needs your input", accept: &["Enter"] },
        script: r#"[[call clarify {"question":"Which colour?","choices":["Red","Blue"]}]]"#,
        toggle_mode: &[],
    }),
    delegate: Some(r#"[[call delegate_task {"goal":"{child}"}]]"#),
    records_compaction_usage: false,
};
