use super::{Approval, Column, Dialog, Question, Words};

pub const COLUMN: Column = Column { name: "grok", engine: "grok", command: "grok", words: &WORDS };

const WORDS: Words = Words {
    ready: "│ ❯",
    busy: r"\[stop\]|Ctrl\+c:cancel|still running",
    failed: r"Bad request \(400\)",
    compacted: "Compaction completed",
    interrupt: &["C-c"],
    compact: "/compact",
    new_session: "/clear",
    quit: "/exit",
    folder_trust: Some(Dialog { sign: r"Do you trust the contents of this directory\?", accept: &["y"] }),
    hook_review: None,
    approval: Some(Approval {
        dialog: Dialog { sign: r"3 \(.\) Yes, proceed", accept: &["3"] },
        deny: &["4"],
    }),
    question: Some(Question {
        dialog: Dialog { sign: "Type your answer here", accept: &["Enter"] },
        script: r#"[[call ask_user_question {"questions":[{"question":"Which colour?","options":[{"label":"Red","description":"Warm"},{"label":"Blue","description":"Cool"}]}]}]]"#,
        toggle_mode: &[],
    }),
    delegate: Some(
        r#"[[call spawn_subagent {"description":"Child job","background":false,"prompt":"{child}"}]]"#,
    ),
    records_compaction_usage: false,
};
