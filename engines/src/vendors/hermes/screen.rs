//! Hermes's screens. The sign before its prompt tells the state, and a dialog stands above the status bar.

use crate::screen::Place::Footer;
use crate::screen::{Form, Layout, Opens, OwnAnswer, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Move, Sighting, Signs, WaitingFor};

pub(super) static SIGNS: Signs = Signs {
    states: &[
        (Footer(1), r"\AAllow this hook to run\? \[y/N\]:", Sighting::Waiting(WaitingFor::Setup)),
        (Footer(6), r"(?m)^ +type 1/2/3.*\n(.*\n){1,2}─+\n⚠.*(\n─+)?\z", Sighting::Dialog),
        (Footer(12), r"(?m)^─+\n⚠( ❯.*)?(\n─+)?\z", Sighting::Waiting(WaitingFor::Approval)),
        (
            Footer(12),
            r"(?m)^─+\n([?🔐🔑]( ❯.*)?|✎.*(\n[^─].*)*)(\n─+)?\z",
            Sighting::Waiting(WaitingFor::Question),
        ),
        (Footer(12), r"(?m)^─+\n[⚕\u{2801}-\u{28ff}].*(\n[^─].*)*(\n─+)?\z", Sighting::Working),
        // The status bar counts the sub-agents that are at work.
        (Footer(12), r"(?m)^ ⚕ .* ⛓ \d.*\n─+\n.*(\n[^─].*)*(\n─+)?\z", Sighting::Working),
        // A profile's name may come before the sign.
        (Footer(12), r"(?m)^─+\n(\S+ )?❯.*(\n[^─].*)*(\n─+)?\z", Sighting::Idle),
    ],
    idle_is_certain: true,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        // A narrow pane has no rule under the box. Completions are listed there.
        frame: r"(?m)^─+\n(?:(?:\S+ )?❯|⚕)(?<draft>.*\n(?:(?:[^─\n].*)?\n)*)(?:─+\n(?: .*\n)*)?\z",
        gutter: None,
        placeholder: Some(r"^msg=interrupt ·"),
        covered: &[],
        modes: &[],
    },
    // A prompt that starts with a file's path is rewritten as an attachment.
    shields: &[(r#"\A["']?(~|\.\.?|/[^/\s]+)/"#, ZERO_WIDTH_SPACE)],
    forms: &[
        Form {
            foot: r"(?m)^Allow this hook to run\? \[y/N\]:\n\z",
            head: r"(?m)^(?<body>⚠ Hermes is about to register)",
            keyed: &[("No", "Enter"), ("Yes", "y\n")],
            ..Form::USUAL
        },
        // Escape does nothing, and the row before the last can be "Add to permanent allowlist".
        Form {
            foot: r"(?m)^╰─+╯\n(?:.*\n){1,6}─+\n⚠.*\n(?:─+\n)?\z",
            approve: Some("^Allow once$"),
            refuse: Some(r"^(Deny$|\[3\] Cancel)"),
            ..BOX
        },
        Form {
            foot: r"(?m)^(?<body>│ ❯ \d+\. Other) \(type below.*\n(?:.*\n){1,9}─+\n✎(?: ❯)?(?: type your answer here.*)?(?<field>.*\n(?:[^─\n].*\n)*)(?:─+\n)?\z",
            own_answer: Some(OwnAnswer { label: "Other", opens: Opens::InPlace }),
            ..BOX
        },
        Form {
            foot: r"(?m)^(?<body>│ [❯ ] \d+\. Other) \(type your.*\n(?:.*\n){1,9}─+\n\?.*\n(?:─+\n)?\z",
            own_answer: Some(OwnAnswer { label: "Other", opens: Opens::OnConfirm { close: "C-q" } }),
            ..BOX
        },
        Form {
            foot: r"(?m)^╰─+╯\n(?:.*\n){1,6}─+\n✎(?: ❯)?(?: type your answer here.*)?(?<field>.*\n(?:[^─\n].*\n)*)(?:─+\n)?\z",
            layout: Layout::Bare,
            ..BOX
        },
    ],
    // A second Ctrl+C within two seconds would quit, even in another turn.
    keys: Keys { interrupt: &["C-q"], ..Keys::USUAL },
};

const BOX: Form = Form {
    head: r"(?m)^╭.*\n",
    gutter: Some(r"^│(?<text>.*?) *│?$"),
    layout: Layout::Marked('❯'),
    deny: Move::Finish("C-q"),
    ..Form::USUAL
};
