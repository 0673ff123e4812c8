//! Grok's screens. Its last line lists the keys that work, and the spinner in its title can outlast a turn.

use crate::screen::Place::Footer;
use crate::screen::{Form, Layout, Opens, OwnAnswer, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Mode, Move, Sighting, Signs, WaitingFor};

pub(super) static SIGNS: Signs = Signs {
    states: &[
        (Footer(14), r"(?s)Do you trust the contents.*No, quit +n\n.*Grok Build +\S+\z", SETUP),
        (Footer(12), r"┃  z [(\[].*\n( *┃.*\n)+.*\z", Sighting::Waiting(WaitingFor::Question)),
        (Footer(12), r"┃  \d \(.\) (Yes|No, reject).*\n( *┃.*\n)+.*\z", APPROVAL),
        (Footer(2), r"· plan approval ─╯\n.*\z", APPROVAL),
        (Footer(3), r"┃  \d \(.\) .*\n *┃\n.*\z", Sighting::Dialog),
        (Footer(2), r"─╯\n.*Ctrl\+c:cancel.*\z", Sighting::Working),
        (
            Footer(24),
            r"(?m)^ {4}\S.*(\[stop\]|subagents? still running.*)\n(.*(Queued|Tight on).*\n)? *╭.*\n( *│.*\n)+ *╰.*\n.*\z",
            Sighting::Working,
        ),
        (Footer(2), r"╰─.*─╯\n.*\z", Sighting::Idle),
    ],
    idle_is_certain: true,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        frame: r"(?m)^ *╭─.*\n(?<draft> *│ (?:❯|(?<shell>!)).*\n(?: *│.*\n)*) *╰─.*\n\n.*\n\z",
        gutter: Some(r"^ *│(?: [❯! ] ?)?(?<text>.*?) *│$"),
        placeholder: None,
        // With the keyboard in the conversation, the box shows these words.
        covered: &[r"│ ❯ Build anything *│\n *╰─.*\n\n.*\n\z"],
        modes: &[
            (r"· plan ─", Mode::Plan),
            (r"· auto ─", Mode::Auto),
            (r"· always-approve ─", Mode::Bypass),
            (r"─ [^·─]+ ─╯\n\n.*Shift\+Tab", Mode::Ask),
        ],
    },
    shields: &[(r"\A!\s|(?i)\A(exit|quit)\z", ZERO_WIDTH_SPACE)],
    forms: &[
        Form { foot: r"(?m)^ *┃\n\n.*Tab:next choice.*\n\z", ..LIST },
        // The first row, which is selected, turns all approvals off. Escape only leaves the dialog.
        Form { approve: Some("^Yes(|, proceed|, send once)$"), refuse: Some("^No, reject"), ..LIST },
        Form {
            foot: r"(?m)^(?<body> *┃  z .{3} ❯)(?<field>.*\n(?: *┃ {4}.*\n)*) *┃\n(?: *┃.*\n)+\n +Enter:.*\n\z",
            ..ASK
        },
        ASK,
        Form {
            foot: r"(?m)^ *│ +a approve .*\n(?:.*\n){1,10}.*a:approve.*\n\z",
            head: r"(?m)^ *╭─ .*\n",
            gutter: Some(r"^ *│\d* ?"),
            noise: Some(r"(?m) *─*│?[ █]*$"),
            keyed: &[("Approve", "a"), ("Quit plan", "q")],
            approve: Some("^Approve$"),
            deny: Move::Finish("q"),
            ..Form::USUAL
        },
        Form {
            foot: r"(?m)^ +Yes, proceed +y\n +No, quit +n\n+.*\n\z",
            head: r"(?m)^(?<body> *Do you trust)",
            gutter: Some(r"^ +"),
            keyed: &[("Yes, proceed", "y"), ("No, quit", "n")],
            ..Form::USUAL
        },
    ],
    keys: Keys { interrupt: &["C-c"], ..Keys::USUAL },
};

const APPROVAL: Sighting = Sighting::Waiting(WaitingFor::Approval);
const SETUP: Sighting = Sighting::Waiting(WaitingFor::Setup);

const LIST: Form = Form {
    foot: r"(?m)^ *┃\n\n +1/\d+:select.*\n\z",
    head: r"(?m)^[^┃\n]*\n",
    // A scroll bar may stand on the right.
    gutter: Some(r"^ *┃(?<text>.*?)[ █]*$"),
    noise: Some(r"(?m)^ *← → narrow scope.*$"),
    layout: Layout::Radio,
    ..Form::USUAL
};

const ASK: Form = Form {
    foot: r"(?m)^ *┃\n *┃  .*↑/↓ navigate.*\n *┃\n\n +Tab:next answer.*\n\z",
    described: true,
    deny: Move::Finish("X"),
    own_answer: Some(OwnAnswer {
        label: "Type your answer here",
        opens: Opens::OnConfirm { close: "Escape" },
    }),
    ..LIST
};
