//! Qwen's screens. A scroll bar comes and goes at the right edge of the conversation, which holds its dialogs.

use crate::screen::Place::{Footer, Title};
use crate::screen::{Form, IMAGE_PATH, Layout, Opens, OwnAnswer, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Mode, Sighting, Signs, WaitingFor};

pub(super) static SIGNS: Signs = Signs {
    states: &[
        (
            Footer(20),
            r"(?m)^ +↑/↓: Navigate.*\n(.*\n){0,4}  \S Waiting for user confirmation.*(\n    .*)*\z",
            Sighting::Waiting(WaitingFor::Question),
        ),
        (
            Footer(12),
            r"(?m)^  \S Waiting for user confirmation.*(\n    .*)*\z",
            Sighting::Waiting(WaitingFor::Approval),
        ),
        (
            Footer(40),
            r"│ (Do you trust this folder\?|Connect a Provider).*\n( *│.*\n)+ *[╰└]─+.?\z",
            Sighting::Waiting(WaitingFor::Setup),
        ),
        (Footer(1), r"\A {2,3}[╰└]───", Sighting::Dialog),
        (Title, r"\A◐", Sighting::Working),
        (Footer(12), r"(?m)^─+\n(  .*\n)*  Enter to steer.*(\n  .*)*\z", Sighting::Working),
        // A pop-up takes the place of those words.
        (Footer(40), r"(?m)^  [.(⠀-⣿].*esc to cancel\)\n─{20}", Sighting::Working),
        (Footer(40), r"(?m)^─{20}.*\n[>*!] .*\n(  .*\n)*─+(\n  .*){0,16}\z", Sighting::Idle),
    ],
    idle_is_certain: true,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        // A suggested prompt stands where the placeholder does, and only its colour gives it away.
        frame: r"(?m)^──.*\n(?:(?<shell>!)|[>*])(?:   Type your message.*)?(?<draft>.*\n(?:(?:  .*)?\n)*?)─+\n(?:(?:  .*\n)*?  .*(?<muted>\(shift|Enter to steer).*\n)?(?:(?:  .*)?\n){0,20}\z",
        // The cursor stands on a zero-width space.
        gutter: Some(r"^ {0,2}(?<text>.*?) ?\u{200b}?$"),
        placeholder: None,
        covered: &[],
        modes: &[
            (r"(?m)(^  |· )plan mode", Mode::Plan),
            (r"⏸ Ask perm", Mode::Ask),
            (r"(?m)(^  |· )auto-accept edits", Mode::Edits),
            (r"(?m)(^  |· )Auto mode", Mode::Auto),
            (r"(?m)(^  |· )YOLO mode", Mode::Bypass),
        ],
    },
    shields: &[(r"\A(exit|quit|:w?q!?|\?btw(\s.*)?)\z", ZERO_WIDTH_SPACE), (IMAGE_PATH, ZERO_WIDTH_SPACE)],
    forms: &[
        Form {
            foot: r"(?m)^ +↑/↓: Navigate.*Space: Toggle.*\n(?:.*\n){1,16}\z",
            confirm: "Space",
            keyed: &[("Confirm", "Enter")],
            own_answer: None,
            ..QUESTION
        },
        Form {
            foot: r"(?m)^(?<body> +❯ \d+\. > (?<field>.?(?<muted>).*\n(?: {6,}[^ █│].*\n)*))(?: *[█│]?\n)+ +↑/↓: Navigate.*\n(?:.*\n){1,16}\z",
            ..QUESTION
        },
        QUESTION,
        APPROVAL,
        // Connecting a provider ends in typing a key, which is left to the user.
        Form {
            head: r"(?m)^(?<body>  │ Connect a Provider)",
            foot: r"(?m)^  │ ─+ +│\n(?:  │.*\n)+  └.*\n\z",
            layout: Layout::Bare,
            ..BOXED
        },
        BOXED,
    ],
    keys: Keys::USUAL,
};

const APPROVAL: Form = Form {
    foot: r"(?m)^  \S Waiting for user confirmation.*\n(?:(?:    .*)?\n)*\z",
    head: r"(?m)^(?<body>  \? |     Approval requested by )",
    gutter: Some(r"^(?<text>.*?) *[█│]?$"),
    noise: Some(r"(?m) ←$"),
    layout: Layout::Marked('›'),
    // Of the ways out of plan mode, the one that asks before each edit.
    approve: Some(r"^Yes(, allow once|, and manually approve edits)?$"),
    ..Form::USUAL
};

const QUESTION: Form = Form {
    foot: r"(?m)^ +↑/↓: Navigate.*\n(?:.*\n){1,16}\z",
    head: r"(?m)^  \? .*\n",
    layout: Layout::Marked('❯'),
    described: true,
    own_answer: Some(OwnAnswer { label: "Type something...", opens: Opens::InPlace }),
    ..APPROVAL
};

/// Set-up dialogs, and the user's menus.
const BOXED: Form = Form {
    foot: r"(?m)^ +[╰└]─.*\n\z",
    head: r"(?m)^ {2,3}[╭┌]─.*\n",
    gutter: Some(r"^ *│(?<text>.*?) *│?$"),
    layout: Layout::Marked('›'),
    ..Form::USUAL
};
