use super::{Approval, Column, Dialog, Question, Words};

pub const COLUMN: Column = Column { name: "gemini", engine: "gemini", command: "gemini", words: &WORDS };

const WORDS: Words = Words {
    ready: r"▀\n workspace \(/directory\).*\n.*\s*\z",
    // The names of running hooks can hide its words, but not the spinner.
    busy: "(?m)^ *[⠀-⣿] ",
    failed: r"✕ \[API Error",
    compacted: "Chat history compressed|Compression was not beneficial",
    interrupt: &["Escape"],
    compact: "/compress",
    new_session: "/clear",
    quit: "/quit",
    folder_trust: Some(Dialog { sign: "Do you trust the files", accept: &["Enter"] }),
    hook_review: None,
    approval: Some(Approval { dialog: Dialog { sign: "Allow execution of", accept: &["1"] }, deny: &["3"] }),
    question: Some(Question {
        dialog: Dialog { sign: "Enter to select", accept: &["Enter"] },
        script: r#"[[call ask_user {"questions":[{"question":"Which colour?","header":"Colour","type":"choice","options":[{"label":"Red","description":"Warm"},{"label":"Blue","description":"Cool"}]}]}]]"#,
        toggle_mode: &[],
    }),
    delegate: Some(r#"[[call invoke_agent {"agent_name":"generalist","prompt":"{child}"}]]"#),
    records_compaction_usage: false,
};
