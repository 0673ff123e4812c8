//! Copilot's screens. The prompt box is shaded where the terminal tells its colours, and otherwise between rules.

use std::time::Duration;

use crate::screen::Place::Footer;
use crate::screen::{Form, Layout, Opens, OwnAnswer, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Mode, Sighting, Signs, WaitingFor};

pub(super) static SIGNS: Signs = Signs {
    states: &[
        (Footer(16), r"(?m)^│ (Do you trust the files|❯? +1\. Resume anyway).*\n(│.*\n)+╰─+╯\z", SETUP),
        (Footer(24), r"(?m)^│ (Do you want to |❯? +1\. Accept plan).*\n(│.*\n)+╰─+╯\z", APPROVAL),
        (Footer(12), r"(?m)^ .*ctrl\+d\s+decline.*\n( .*\n)?─+(\n[─╻].*\n([❯┃ ].*\n)+[─╹].*)?\z", QUESTION),
        (Footer(3), r"(?i)esc\s+(to\s+)?cancel\z|│\n╰─+╯\z", Sighting::Dialog),
        // A list of sessions may be open on the left. The words after the spinner can be the model's own.
        (
            Footer(3),
            r"[─▀]\n(.*│)? [●◉◎○] (Working|Cancelling|Waiting|.* esc ).*(\n .*)?\z",
            Sighting::Working,
        ),
        (Footer(12), r"(?m)^\S Compacting conversation history \(.*\n.*\n[─╻]", Sighting::Working),
        (Footer(3), r"[─▀]\n(.*│)? (← |Interactive|Plan|Autopilot|Shell).*(\n .*)?\z", Sighting::Idle),
    ],
    idle_is_certain: true,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        frame: r"(?m)^[─╻].*\n(?<draft>[❯!┃].*\n(?:(?:[┃ ].*)?\n)*)[─╹].*\n (?:(?:←[^·\n]*· )?(?<shell>Shell))?.*\n(?: .*\n)?\z",
        gutter: Some(r"^[❯!┃ ] ?"),
        placeholder: Some(r"^Execute shell command$"),
        covered: &[r"(?m)^ any key close help.*\n\z"],
        modes: &[
            (r"· Allow All\b", Mode::Bypass),
            (r"\bPlan · Manual", Mode::Plan),
            (r"· Assisted\b", Mode::Auto),
        ],
    },
    // `&` hands the prompt to an agent in GitHub's cloud.
    shields: &[(r"\A[!&]|(?i)\A(exit|quit)\z", ZERO_WIDTH_SPACE)],
    forms: &[
        Form {
            foot: r"(?m)^│ ↑/↓ to navigate.*\n(?:│.*\n)?╰─+╯\n\z",
            head: r"(?m)^╭─+╮\n",
            gutter: Some(r"^│(?<text>.*?) *│$"),
            noise: Some(r"(?m)^ *[╭╰]?─+[╮╯]?$|│ | *│$"),
            approve: Some(
                r"^(Yes|Accept plan and continue in Interactive execution mode \(Manual Approval.*)$",
            ),
            ..LIST
        },
        Form {
            foot: r"(?m)^(?<body> ❯ Other) \(type your answer.*\n\n(?: .*\n){1,2}─+\n[─╻].*\n[❯┃] ?(?:Type your answer\.\.\.)?(?<field>.*\n(?:[┃ ].*\n)*)[─╹].*\n\z",
            gutter: Some(r"^┃"),
            ..ASK
        },
        Form { foot: r"(?m)^(?<body>   Other) \(type your answer.*\n\n(?: .*\n){1,2}─+\n\z", ..ASK },
        Form {
            foot: r"(?m)^ [─▄]+\n +❯(?<field>.*\n(?:  .*\n)*) [─▀]+\n\n(?: .*\n){1,2}─+\n\z",
            layout: Layout::Bare,
            own_answer: None,
            ..ASK
        },
        Form { foot: r"(?m)^\n(?: .*\n){1,2}─+\n\z", own_answer: None, ..ASK },
    ],
    // It misses the second if that comes before it has drawn "esc again".
    keys: Keys {
        interrupt: &["Escape", "Escape"],
        interrupt_pause: Duration::from_millis(300),
        ..Keys::USUAL
    },
};

const APPROVAL: Sighting = Sighting::Waiting(WaitingFor::Approval);
const SETUP: Sighting = Sighting::Waiting(WaitingFor::Setup);
const QUESTION: Sighting = Sighting::Waiting(WaitingFor::Question);

const LIST: Form = Form { layout: Layout::Marked('❯'), ..Form::USUAL };

const ASK: Form = Form {
    head: r"(?m)^─+\n Copilot needs information\.\n",
    own_answer: Some(OwnAnswer { label: "Other", opens: Opens::InPlace }),
    ..LIST
};
