use super::{Approval, Column, Dialog, Words, opencode};

pub const COLUMN: Column = Column { name: "kilo", engine: "kilo", command: "kilo", words: &WORDS };

const WORDS: Words = Words {
    ready: r"(?s)Code +· lab-model own.*ctrl\+p commands",
    approval: Some(Approval {
        dialog: Dialog { sign: "Permission required", accept: &["Enter"] },
        // It asks for a reason, which may be left empty.
        deny: &["Escape", "Enter"],
    }),
    ..opencode::WORDS
};
