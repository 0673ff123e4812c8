//! Each CLI's own words for what the scenarios do. Signs are regular expressions over the screen; they are
//! written here, apart from Paddock's, so that they can serve as the truth.

/// One way of running one engine.
pub struct Column {
    pub name: &'static str,
    pub engine: &'static str,
    pub command: &'static str,
    pub words: &'static Words,
}

pub const COLUMNS: &[Column] = &[
    Column { name: "claude", engine: "claude", command: "claude", words: &CLAUDE },
    Column { name: "codex", engine: "codex", command: "codex", words: &CODEX },
    Column {
        name: "codex-code-mode",
        engine: "codex",
        command: "codex --no-daemon -m gpt-6.3-astra",
        words: &CODEX_CODE_MODE,
    },
    Column { name: "opencode", engine: "opencode", command: "opencode", words: &OPENCODE },
    Column { name: "pi", engine: "pi", command: "pi", words: &PI },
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

const CLAUDE: Words = Words {
    ready: r"(?m)─\n❯.*\n(.*\n)*─+$",
    busy: "esc to interrupt|Waiting for 1 background agent[^●]*❯",
    failed: "API Error: 400",
    compacted: "Compacted",
    interrupt: &["Escape"],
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

const CODEX: Words = Words {
    ready: r"(?s)› Ask Codex to do anything.* · ~/",
    busy: "esc to interrupt",
    failed: "■ .*scripted failure",
    compacted: "Context compacted",
    interrupt: &["Escape"],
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

const CODEX_CODE_MODE: Words = Words {
    delegate: Some(
        r#"[[call collaboration.spawn_agent {"task_name":"child","fork_turns":"none","message":"{child}"}]]"#,
    ),
    ..CODEX
};

const OPENCODE: Words = Words {
    ready: r"(?s)Build · lab-model own.*ctrl\+p commands",
    busy: "esc (again to )?interrupt",
    failed: "scripted failure",
    compacted: r"Compaction · lab-model · \d",
    interrupt: &["Escape", "Escape"],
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

const PI: Words = Words {
    ready: "/200k",
    busy: "── . (Working|Compacting)",
    failed: "Error: 400",
    compacted: "Compacted from",
    interrupt: &["Escape"],
    new_session: "/new",
    quit: "/quit",
    folder_trust: Some(Dialog { sign: r"Trust project folder\?", accept: &["Enter"] }),
    hook_review: None,
    approval: None,
    question: None,
    delegate: None,
    records_compaction_usage: true,
};
