use super::{Approval, Column, Dialog, Question, Words};

pub const COLUMN: Column = Column { name: "claude", engine: "claude", command: "claude", words: &WORDS };

const WORDS: Words = Words {
    ready: r"(?m)─\n❯.*\n(.*\n)*─+$",
    busy: "esc to interrupt|Waiting for 1 background agent[^●]*❯",
    failed: "API Error: 400",
    compacted: "Compacted",
    interrupt: &["Escape"],
    compact: "/compact",
    new_session: "/clear",
    quit: "/exit",
    folder_trust: Some(Dialog { sign: r"Trust this folder\?", accept: &["Down", "Enter"] }),
    hook_review: None,
    approval: Some(Approval {
        dialog: Dialog { sign: r"Do you want to proceed\?", accept: &["1"] },
        deny: &["4"],
    }),
    question: Some(Question {
        dialog: Dialog { sign: "enter to select · esc to cancel", accept: &["1"] },
        script: r#"[[call AskUserQuestion {"questions":[{"question":"Which colour?","header":"Colour","multiSelect":false,"options":[{"label":"Red","description":"Warm"},{"label":"Blue","description":"Cool"}]}]}]]"#,
        toggle_mode: &[],
    }),
    delegate: Some(
        r#"[[call Agent {"description":"Child job","subagent_type":"general-purpose","prompt":"{child}"}]]"#,
    ),
    records_compaction_usage: false,
};
