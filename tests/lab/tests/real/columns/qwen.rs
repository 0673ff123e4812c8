use super::{Approval, Column, Dialog, Question, Words};

pub const COLUMN: Column = Column { name: "qwen", engine: "qwen", command: "qwen", words: &WORDS };

const WORDS: Words = Words {
    ready: r"(?s)─\n[>*] .*➜ ",
    busy: r"esc to cancel\)|Compressing|\d local agent",
    failed: "API Error: 400",
    compacted: "Chat history compressed",
    interrupt: &["Escape"],
    compact: "/compress",
    new_session: "/clear",
    quit: "/quit",
    folder_trust: Some(Dialog { sign: r"Do you trust this folder\?", accept: &["Enter"] }),
    hook_review: None,
    approval: Some(Approval { dialog: Dialog { sign: "Yes, allow once", accept: &["1"] }, deny: &["4"] }),
    question: Some(Question {
        dialog: Dialog { sign: "Enter: Select", accept: &["Enter"] },
        script: r#"[[call ask_user_question {"questions":[{"question":"Which colour?","header":"Colour","options":[{"label":"Red","description":"Warm"},{"label":"Blue","description":"Cool"}]}]}]]"#,
        toggle_mode: &[],
    }),
    delegate: Some(
        r#"[[call agent {"description":"Child job","subagent_type":"general-purpose","prompt":"{child}"}]]"#,
    ),
    records_compaction_usage: true,
};
