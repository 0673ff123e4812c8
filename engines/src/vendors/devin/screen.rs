//! Devin's screens. Only they show that a turn died on an API error.

use crate::screen::Place::Footer;
use crate::screen::{Form, Layout, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Sighting, Signs, WaitingFor};

/// `❭` also marks echoed prompts and the selected row. A dialog takes the place of the prompt box.
pub(super) static SIGNS: Signs = Signs {
    states: &[
        (Footer(10), r"Do you trust the authors of[^─]*\z", Sighting::Waiting(WaitingFor::Setup)),
        (Footer(20), r"\(Approve once\)[^─]*↵ confirm[^─]*\z", Sighting::Waiting(WaitingFor::Approval)),
        (Footer(3), r"\? help me out[^─]*\z", Sighting::Waiting(WaitingFor::Question)),
        // Among them the list of steps that two Escapes open on an idle agent, where Enter undoes file changes.
        (Footer(3), r"↑↓ (select|navigate) · ↵[^─]*\z", Sighting::Dialog),
        (Footer(8), r"(?m)^❭ Guide Devin while", Sighting::Working),
        (
            Footer(40),
            r"(?m)^ ?\S.*\(esc (twice |again )?to\s+interrupt\).*\n( .*\n)*──.*\n❭[^❭]*\z",
            Sighting::Working,
        ),
        (Footer(40), r"(?m)^──.*\n❭.*\n( .*\n)*──.*\n.*(\n .*)*\z", Sighting::Idle),
    ],
    idle_is_certain: true,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        frame: concat!(
            r"(?m)^──.*\n❭ ?(?:Guide Devin while it works|Ask Devin to build\s+features,\s+fix\s+bugs,\s+or\s+work\s+on\s+your\s+code)?",
            r"(?<draft>.*\n(?:(?:  .*)?\n)*)──.*\n.*\n(?:(?: .*)?\n){0,12}\z",
        ),
        gutter: Some("^ {0,2}"),
        placeholder: None,
        covered: &[r"(?m)^ ?Revert to step:"],
        modes: &[],
    },
    shields: &[(r"\A!", ZERO_WIDTH_SPACE)],
    forms: &[
        Form {
            foot: r"(?m)^ ?↑↓ select · ↵ confirm[^─]*\z",
            head: r"(?m)^(?<body> [⏺✱])",
            layout: Layout::Counted('❭'),
            approve: Some("^Yes$"),
            ..Form::USUAL
        },
        // How its own row for free text takes keys is not known, so it is left out.
        Form {
            foot: r"(?m)^ +Other \(type your own\)\n─+\n↑↓ navigate · ↵ select[^─]*\z",
            head: r"(?m)^── .*\n",
            layout: Layout::Counted('❭'),
            described: true,
            ..Form::USUAL
        },
    ],
    keys: Keys { interrupt: &["Escape", "Escape"], ..Keys::USUAL },
};
