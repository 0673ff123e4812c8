//! Cursor's screens. Only they show an approval.

use crate::screen::Place::Footer;
use crate::screen::{Form, Layout, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Move, Sighting, Signs, WaitingFor};

const APPROVAL: Sighting = Sighting::Waiting(WaitingFor::Approval);
const QUESTION: Sighting = Sighting::Waiting(WaitingFor::Question);
const SETUP: Sighting = Sighting::Waiting(WaitingFor::Setup);

/// The conversation is indented by two columns, as the prompt's arrow is. So a sign counts only with no arrow below it.
pub(super) static SIGNS: Signs = Signs {
    states: &[
        (Footer(2), r"\((esc or n|p or Esc)\)[ │]*(\n *[└╰].*)?\z", APPROVAL),
        (
            Footer(8),
            r"(?m)^ {1,2}→ (Tell the agent what to do|Waiting for decision|Approve mode switch).*(\n +[^ →].*)*\z",
            APPROVAL,
        ),
        (Footer(12), r"(?m)^ ?│.*Esc to skip|^ {1,2}→ Answer questions \(.*(\n +[^ →].*)*\z", QUESTION),
        (Footer(4), r"or press the key shown.*(\n *│.*)*\n *╰.*\z", SETUP),
        (Footer(1), r"Press any key to log in", SETUP),
        // Any other list has the prompt's arrow too.
        (Footer(8), r"(?m)^ {1,2}→ .*\((y|b)\).*(\n +[^ →].*)*\z", Sighting::Dialog),
        (Footer(16), r"(?m)^ {1,2}→ .*ctrl\+c to stop(\n +[^ →].*)*\z", Sighting::Working),
        (Footer(16), r"(?m)^ [\u{2800}-\u{28ff}]+ \w.*\n( ▄+\n)? {1,2}→ ", Sighting::Working),
        (Footer(16), r"(?m)^ {1,2}→ .*(\n +[^ →].*)+\z", Sighting::Idle),
    ],
    idle_is_certain: false,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        // Half blocks frame the box in some terminals, and blank lines in others.
        frame: r"(?m)^(?: ▄+)?\n {1,2}→ (?:Add a follow-up|Plan, search, build anything)?(?<draft>.*\n(?:(?:    .*)?\n)*?)(?: ▀+)?\n(?:\n|  [^ →].*\n|   +[^ →].*\n|   +→ /.*\n){1,16}\z",
        gutter: Some(r"^ {0,4}(?<text>.*?) *(?:ctrl\+c to stop)?$"),
        placeholder: None,
        covered: &[r"(?m)^.*(?:Type to filter|Enter to select).*\n\z"],
        modes: &[],
    },
    // `!` enters shell mode, and `&` hands the prompt to a cloud agent.
    shields: &[(r"\A[!&]", ZERO_WIDTH_SPACE)],
    forms: &[
        // Skipping a command asks what to do instead, which may be left empty.
        Form {
            foot: r"(?m)^ {1,2}→ (?<body>Tell the agent what to do instead).*\n(?:(?: +[^ →].*)?\n)*\z",
            head: r"→ ",
            deny: Move::Finish("Enter"),
            ends_denial: true,
            ..Form::USUAL
        },
        Form {
            foot: r"(?m)^(?<body> +(?:→ )?Skip.*\(esc or n\)\n)\z",
            head: r"(?m)^─+\n",
            layout: Layout::Marked('→'),
            approve: Some(r"^(Run \(once\)|Proceed) \(y\)"),
            deny: Move::Finish("n"),
            ..Form::USUAL
        },
        Form {
            foot: r"(?m)^ *│ *Use arrow keys to navigate.*\n(?: *[│╰].*\n)+\z",
            head: r"(?m)^ *╭.*\n",
            gutter: Some(r"^ *│(?<text>.*?) *│$"),
            layout: Layout::Marked('▶'),
            ..Form::USUAL
        },
    ],
    keys: Keys { interrupt: &["C-c"], ..Keys::USUAL },
};
