//! Muse's screens. Only they show whether an approval needs the user, or is with its automatic judge.

use crate::screen::Place::Footer;
use crate::screen::{Form, Layout, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Mode, Sighting, Signs, WaitingFor};

/// An approval takes the place of the prompt box. A question stands above it, under the line that shows work.
pub(super) static SIGNS: Signs = Signs {
    states: &[
        (
            Footer(8),
            r"(?m)^[›⟩ ] \d\. .*\(esc\)(\n[^─❯⟩].*)*(\n─+(\n.*)?)?\z",
            Sighting::Waiting(WaitingFor::Approval),
        ),
        (
            Footer(40),
            r"(?m)^[◇◆◈] Request user input .*— running.*\n( .*\n)+([◇◆◈].*interrupt\)\n)?──.*\n[❯⟩]\n──[^❯⟩]*\z",
            Sighting::Waiting(WaitingFor::Question),
        ),
        (
            Footer(12),
            r"(Do you trust this workspace\?|Sign in at this page:)[^─]*\z",
            Sighting::Waiting(WaitingFor::Setup),
        ),
        (
            Footer(40),
            r"(?m)^[◇◆◈] (.*esc to\s+interrupt\)|Reviewing approval request).*\n( .*\n)*──.*\n[❯⟩][^❯⟩]*\z",
            Sighting::Working,
        ),
        // A question that is taller than the pane has lost its heading, and every line of the conversation with it.
        (Footer(400), r"\A( .*\n)*  Enter to (select|toggle) · ", Sighting::Dialog),
        (Footer(40), r"(?m)^──.*\n[❯⟩].*\n( .*\n)*──.*(\n .*)+\z", Sighting::Idle),
    ],
    idle_is_certain: false,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        frame: r"(?m)^──.*\n[❯⟩] ?(?<draft>.*\n(?:(?:  .*)?\n)*)──.*\n(?:(?: .*)?\n){1,4}\z",
        gutter: Some("^ {0,2}"),
        placeholder: None,
        covered: &[],
        modes: &[(r"· YOLO\b", Mode::Bypass), (r"· Auto-review\b", Mode::Auto)],
    },
    shields: &[(r"\A!", ZERO_WIDTH_SPACE)],
    forms: &[
        APPROVAL,
        Form {
            foot: r"(?m)^  Enter to select · ",
            head: r"(?m)^[◇◆◈] Request user input .*\n",
            layout: Layout::Marked('›'),
            ..Form::USUAL
        },
        Form { foot: r"(?m)^Use Up/Down.*\n\z", layout: Layout::Counted('>'), ..Form::USUAL },
    ],
    keys: Keys::USUAL,
};

const APPROVAL: Form = Form {
    foot: r"(?m)^(?<body>[› ] \d\. .*\(esc\)\n)(?:(?:[^─❯⟩\n].*)?\n)*(?:─+\n(?:.*\n)?)?\z",
    head: r"(?m)^(?<body>Would you like to )",
    layout: Layout::Marked('›'),
    approve: Some(r"^(Yes, proceed|Allow this stage once) \(y\)$"),
    ..Form::USUAL
};
