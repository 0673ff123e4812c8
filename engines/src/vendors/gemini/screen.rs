//! Gemini's screens. A dialog is a box at the very end, in the place of the prompt box.

use std::time::Duration;

use crate::screen::Place::{Footer, Title};
use crate::screen::{Form, Layout, Opens, OwnAnswer, PromptBox};
use crate::{Keys, Mode, Sighting, Signs, WaitingFor};

pub(super) static SIGNS: Signs = Signs {
    states: &[
        (Footer(40), r"(?m)^│ Answer Questions.*\n(│.*\n)+╰─+╯\z", Sighting::Waiting(WaitingFor::Question)),
        (
            Footer(16),
            r"(?m)^│ [● ] +1\. +(Allow once|Yes, automatically accept edits).*\n(│.*\n)+╰─+╯\z",
            Sighting::Waiting(WaitingFor::Approval),
        ),
        (
            Footer(40),
            r"(?m)^ ?│ (Do you trust the files|\? Get started|Enter Gemini API Key).*\n( ?│.*\n)+ ?╰─+╯\z",
            Sighting::Waiting(WaitingFor::Setup),
        ),
        (Footer(8), r"(?m)^ ?│.*(?i:esc\b|enter to).*\n( ?│.*\n)* ?╰─+╯\z", Sighting::Dialog),
        (Title, r"\A✋", Sighting::Dialog),
        (Title, r"\A✦", Sighting::Working),
        // The names of running hooks can stand in for its words, and linger without the spinner.
        (
            Footer(40),
            r"(?m)^( [⠀-⣿] |\? for shortcuts.*\(esc to c).*\n([^─▄▀].*\n){0,2}─{20}",
            Sighting::Working,
        ),
        // The box is up first, but it loses a paste and a resumed history until the banner or that history is too.
        (
            Footer(48),
            r"(?m)^([✦ℹ✕⚠╰▀]|\d\. | {1,8}\S).*\n(.*\n)*─+\n( .*\n){1,3}[▄─]{20,}\n [>*!] .*\n(   .*\n)*[▀─]+(\n .*){0,14}\z",
            Sighting::Idle,
        ),
    ],
    idle_is_certain: true,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        frame: r"(?m)^─+\n(?<status>(?:(?: .*)?\n){1,4})[▄─]+\n (?:(?<shell>!)|[>*])(?:   Type your (?:message|shell).*)?(?<draft>.*\n(?:(?:   .*)?\n)*?)[▀─]+\n(?:(?: .*)?\n){0,16}\z",
        gutter: Some(r"^ {0,3}"),
        placeholder: None,
        covered: &[],
        modes: &[
            (r"\A +plan\b", Mode::Plan),
            (r"\A +\S+ to accept edits", Mode::Ask),
            (r"\A +auto-accept edits", Mode::Edits),
            (r"\A +YOLO", Mode::Bypass),
        ],
    },
    shields: &[],
    forms: &[
        // The keys below it change a moment after the field is selected.
        Form {
            foot: r"(?m)^(?<body>│ ● +\d+\. +Enter a custom value(?<field>).*\n)(?:│.*\n)*╰.*\n\z",
            ..QUESTION
        },
        Form {
            foot: r"(?m)^(?<body>│ ● +\d+\. +(?<field>.*\n(?:│ {6,}[^ │].*\n)*))(?:│ +▼? +│\n)+│ Enter to submit.*\n(?:│.*\n)*╰.*\n\z",
            ..QUESTION
        },
        Form {
            foot: r"(?m)^(?<field>│ > .*\n(?:│   [^ │].*\n)*)(?:│ +│\n)+│ (?<muted>E)nter to submit.*\n(?:│.*\n)*╰.*\n\z",
            gutter: Some(r"^│(?: >)?(?<text>.*?) *│$"),
            layout: Layout::Bare,
            own_answer: None,
            ..QUESTION
        },
        Form {
            foot: r"(?m)^│ Enter to submit.*edit answers.*\n(?:│.*\n)*╰.*\n\z",
            layout: Layout::Bare,
            keyed: &[("Submit", "Enter")],
            own_answer: None,
            ..QUESTION
        },
        QUESTION,
        BOXED,
    ],
    // An Enter that soon follows a paste is a new line.
    keys: Keys { enter_after: Duration::from_millis(100), ..Keys::USUAL },
};

const BOXED: Form = Form {
    foot: r"(?m)^ ?╰─.*\n\z",
    head: r"(?m)^ ?╭─.*\n",
    // A command or a diff has a box of its own within.
    gutter: Some(r"^(?: ?│(?: [│▲▼])?)?(?<text>.*?)(?: +│)+$"),
    noise: Some(r"(?m)^ *[╭╰]─+[╮╯]$| {2,}\d+ of \d+$"),
    overflow: Some(r"(?m)^│ ▼"),
    layout: Layout::Marked('●'),
    approve: Some(r"^(Allow once|Yes, manually accept edits)$"),
    ..Form::USUAL
};

const QUESTION: Form = Form {
    foot: r"(?m)^│ Enter to (select|submit).*\n(?:│.*\n)*╰.*\n\z",
    described: true,
    own_answer: Some(OwnAnswer { label: "Enter a custom value", opens: Opens::InPlace }),
    ..BOXED
};
