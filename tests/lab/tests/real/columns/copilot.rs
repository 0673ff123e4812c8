use super::{Approval, Column, Dialog, Question, Words};

pub const COLUMN: Column = Column { name: "copilot", engine: "copilot", command: "copilot", words: &WORDS };

const WORDS: Words = Words {
    ready: "Interactive · Manual Approval",
    busy: r"esc esc (interrupt|edit prompt|stop agents)|Compacting conversation history \(",
    failed: "✗ 400",
    compacted: "A new checkpoint has been added",
    interrupt: &["Escape", "Escape"],
    compact: "/compact",
    new_session: "/clear",
    quit: "/exit",
    folder_trust: Some(Dialog { sign: r"Do you trust the files in this folder\?", accept: &["1"] }),
    hook_review: None,
    approval: Some(Approval {
        dialog: Dialog { sign: r"Do you want to run this command\?", accept: &["1"] },
        deny: &["Escape"],
    }),
    question: Some(Question {
        dialog: Dialog { sign: "Copilot needs information", accept: &["Enter"] },
        script: r#"[[call ask_user {"message":"Which colour?","requestedSchema":{"properties":{"colour":{"type":"string","enum":["Red","Blue"]}}}}]]"#,
        toggle_mode: &[],
    }),
    delegate: Some(
        r#"[[call task {"name":"child","description":"Child job","agent_type":"general-purpose","mode":"sync","prompt":"{child}"}]]"#,
    ),
    records_compaction_usage: true,
};
