use super::{Approval, Column, Dialog, Question, Words};

pub const COLUMN: Column = Column { name: "codex", engine: "codex", command: "codex", words: &WORDS };

pub const CODE_MODE: Column = Column {
    name: "codex-code-mode",
    engine: "codex",
    command: "codex --no-daemon -m gpt-6.3-astra",
    words: &CODE_MODE_WORDS,
};

const WORDS: Words = Words {
    ready: r"(?s)› Ask Codex to do anything.* · ~/",
    busy: "esc to interrupt",
    failed: "■ .*scripted failure",
    compacted: "Context compacted",
    interrupt: &["Escape"],
    compact: "/compact",
    new_session: "/new",
    quit: "/quit",
    folder_trust: Some(Dialog { sign: r"Trust this folder\?", accept: &["Enter"] }),
    hook_review: Some(Dialog { sign: "Hooks need review", accept: &["2", "Enter"] }),
    approval: Some(Approval {
        dialog: Dialog { sign: r"Would you like to run the following command\?", accept: &["y"] },
        deny: &["2"],
    }),
    question: Some(Question {
        dialog: Dialog { sign: "Question 1/1", accept: &["1"] },
        script: r#"[[call message_user.request_user_input {"questions":[{"id":"colour","header":"Colour","question":"Which colour?","options":[{"label":"Red","description":"Warm"},{"label":"Blue","description":"Cool"}]}]}]]"#,
        toggle_mode: &["BTab"],
    }),
    delegate: Some(r#"[[call multi_agent_v1.spawn_agent {"message":"{child}"}]]"#),
    records_compaction_usage: true,
};

const CODE_MODE_WORDS: Words = Words {
    delegate: Some(
        r#"[[call collaboration.spawn_agent {"task_name":"child","fork_turns":"none","message":"{child}"}]]"#,
    ),
    ..WORDS
};
