//! OpenCode's screens, and Kilo's. They mark selection and placeholders by colour alone.

use crate::screen::Place::Footer;
use crate::screen::{Form, IMAGE_PATH, Layout, Opens, OwnAnswer, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Mode, Move, Sighting, Signs, WaitingFor};

pub(super) static SIGNS: Signs = Signs {
    states: &[
        (Footer(6), r"┃ +(Allow once +Allow|Confirm   Cancel).*(\n *┃.*)*\z", APPROVAL),
        (Footer(4), r"┃.*enter confirm  esc cancel.*(\n *┃.*)*\z", APPROVAL),
        (Footer(3), r"┃.*enter \w+ +esc dismiss", Sighting::Waiting(WaitingFor::Question)),
        // A short pane cuts a long question off above its keys.
        (Footer(24), r"┃  1\. .*(\n *┃.*)*\z", Sighting::Waiting(WaitingFor::Question)),
        (Footer(2), r"esc (again to )?interrupt", Sighting::Working),
        // A narrow pane breaks those words up, but not the progress bar before them.
        (Footer(9), r"╹▀+\n *[■⬝]{2}[^╹]*\z", Sighting::Working),
        (Footer(9), r"╹▀▀▀", Sighting::Idle),
    ],
    idle_is_certain: true,
    sidebar: Some(r"  • (OpenCode|Kilo) \S+\s*\z"),
    overlay: Some(r"(?m)(?<bold>\S) {3,}esc(/enter)?( {3}|$)"),
    prompt: PromptBox {
        // A completion pop-up rests on the box, and has a bar at its right end too.
        frame: r"(?m)^ *┃\n(?<draft>(?: *┃(?:  .*)?\n)+?) *┃\n *┃  (?:(?<shell>Shell)(?:  .*)?|[^·\n]*(?<muted>·).*|.*)\n *╹▀*\n[^┃╹]*\z",
        gutter: Some(r"^ *┃ {0,2}"),
        placeholder: Some(r#"^(Ask anything|Run a command)(…|\.{3}) ""#),
        covered: &[],
        modes: &[(r"┃  Plan\b", Mode::Plan), (r"┃  \S+ +auto\b", Mode::Auto)],
    },
    shields: &[(r"\A!", " "), (r"\A(exit|quit|:q)\z", ZERO_WIDTH_SPACE), (IMAGE_PATH, ZERO_WIDTH_SPACE)],
    forms: &[
        Form {
            foot: r"(?m)^(?<body> *┃ +Allow once   Allow always(?:   Re\w*)?).*\n(?: *┃.*\n)*\z",
            approve: Some("^Allow once$"),
            ..PERMISSION
        },
        // The second step of "always", from which Escape leads back.
        Form {
            foot: r"(?m)^(?<body> *┃ +Confirm   Cancel).*\n(?: *┃.*\n)*\z",
            deny: Move::Toward("Escape"),
            ..PERMISSION
        },
        // Denying a sub-agent, or anything in Kilo, asks for a reason, which may be left empty.
        Form {
            foot: r"(?m)^(?<body> *┃  Tell \w+ what to do.*\n)(?<field>(?: *┃.*\n)*? *┃.*?) +enter confirm  esc cancel\n(?: *┃\n)*\z",
            layout: Layout::Bare,
            deny: Move::Finish("Enter"),
            ends_denial: true,
            ..PERMISSION
        },
        Form {
            foot: r"(?m)^ *┃  ⇆ tab  enter submit.*\n(?: *┃.*\n)*\z",
            layout: Layout::Bare,
            keyed: &[("Submit", "Enter")],
            ..QUESTION
        },
        Form { foot: r"(?m)^ *┃  .*enter toggle.*\n(?: *┃\n)*\z", keyed: &[("Next", "Tab")], ..QUESTION },
        Form {
            foot: r"(?m)^(?<body> *┃  \d+\. Type your own answer.*\n)(?<field>(?: *┃     .*\n)+) *┃\n *┃  .*esc (?<muted>dismiss)\n(?: *┃\n)*\z",
            ..QUESTION
        },
        QUESTION,
        Form { foot: r"\z", ..QUESTION },
    ],
    // It takes two that come together for one key. A gap of 20 ms was enough.
    keys: Keys { interrupt: &["Escape", "Escape"], ..Keys::USUAL },
};

const APPROVAL: Sighting = Sighting::Waiting(WaitingFor::Approval);

const PERMISSION: Form =
    Form {
        head: r"(?m)^(?<body> *┃  △ )", gutter: Some(r"^ *┃"), layout: Layout::Buttons, ..Form::USUAL
    };

const QUESTION: Form = Form {
    foot: r"(?m)^ *┃  .*esc dismiss\n(?: *┃\n)*\z",
    head: r"(?m)^[^┃\n]*\n",
    layout: Layout::Lit,
    described: true,
    own_answer: Some(OwnAnswer {
        label: "Type your own answer",
        opens: Opens::OnConfirm { close: "Escape" },
    }),
    ..PERMISSION
};
