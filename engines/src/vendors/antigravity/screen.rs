//! Antigravity's screens. Only they show an approval or an interrupt.

use crate::screen::Place::Footer;
use crate::screen::{Form, Layout, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Move, Sighting, Signs, WaitingFor};

/// A dialog takes the place of the prompt box, and `esc to cancel` stays below it. Menus have the same legend.
pub(super) static SIGNS: Signs = Signs {
    states: &[
        (
            Footer(30),
            concat!(
                r"(?m)^ ?(Run this command|Do you want to proceed|Accept this file edit|Allow (creation of|access to) this file)\?",
                r"[^─]*↑/↓ Navigate[^─]*\z",
            ),
            Sighting::Waiting(WaitingFor::Approval),
        ),
        (Footer(3), r"↑/↓ Navigate[^─]*esc\s+Skip[^─]*\z", Sighting::Waiting(WaitingFor::Question)),
        (
            Footer(12),
            r"(Do you trust the contents of this project|Trust this folder|You are currently not signed in)[^─]*\z",
            Sighting::Waiting(WaitingFor::Setup),
        ),
        (Footer(3), r"(↑/↓ Navigate|enter Submit · esc|\[0\] Skip)[^─]*\z", Sighting::Dialog),
        (Footer(1), r"\Aesc to cancel|\d task\(s\)", Sighting::Working),
        // A draft hides this hint, and then nothing says whether the agent is at work.
        (Footer(2), r"\A──.*\n\? for shortcuts", Sighting::Idle),
    ],
    idle_is_certain: true,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        frame: concat!(
            r"(?m)^──.*\n> ?(?:[\w-]+ mode: .*\(shift\+tab to cycle\))?(?<draft>.*\n(?:(?:  .*)?\n)*)──.*\n",
            r"(?:(?:\? for shortcuts|esc to cancel| ).*\n)?\z",
        ),
        gutter: Some("^ {0,2}"),
        placeholder: None,
        covered: &[],
        modes: &[],
    },
    shields: &[(r"\A!", ZERO_WIDTH_SPACE)],
    forms: &[
        // Escape does nothing in this one.
        Form {
            foot: r"(?m)^(?<body>[> ] 2\. No, reject this change\n)\n*  ↑/↓ Navigate[^─]*\z",
            deny: Move::Finish("2"),
            ..LIST
        },
        LIST,
    ],
    keys: Keys::USUAL,
};

const LIST: Form = Form {
    foot: r"(?m)^ *↑/↓ Navigate[^─]*\z",
    head: r"(?m)^─+\n",
    layout: Layout::Marked('>'),
    approve: Some("^Yes(, (run command|allow creation|accept this change))?$"),
    ..Form::USUAL
};
