use super::{Approval, Column, Dialog, Question, Words};

pub const COLUMN: Column =
    Column { name: "opencode", engine: "opencode", command: "opencode", words: &WORDS };

pub const WORDS: Words = Words {
    ready: r"(?s)Build · lab-model own.*ctrl\+p commands",
    busy: "esc (again to )?interrupt",
    failed: "scripted failure",
    compacted: r"Compaction · lab-model · \d",
    interrupt: &["Escape", "Escape"],
    compact: "/compact",
    new_session: "/new",
    quit: "/exit",
    folder_trust: None,
    hook_review: None,
    approval: Some(Approval {
        dialog: Dialog { sign: "Permission required", accept: &["Enter"] },
        deny: &["Right", "Right", "Enter"],
    }),
    question: Some(Question {
        dialog: Dialog { sign: "enter submit +esc dismiss", accept: &["Enter"] },
        script: r#"[[call question {"questions":[{"question":"Which colour?","header":"Colour","options":[{"label":"Red","description":"Warm"},{"label":"Blue","description":"Cool"}]}]}]]"#,
        toggle_mode: &[],
    }),
    delegate: Some(
        r#"[[call task {"description":"Child job","subagent_type":"general","prompt":"{child}"}]]"#,
    ),
    records_compaction_usage: true,
};
