//! Amp's screens. The prompt box stays in sight under a dialog, and its lower edge names the work.

use crate::screen::Place::{Footer, Title};
use crate::screen::{Form, Layout, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Sighting, Signs, WaitingFor};

const INSIDE: Option<&str> = Some(r"^ *│ ?(?<text>.*?)[ █▄▀]*│$");

/// A dialog can stand at any column. At the conversation's own indent it is taken for a quotation, unless a turn is open.
pub(super) static SIGNS: Signs = Signs {
    states: &[
        (
            Footer(16),
            r"(?m)Allow All for .*\n( *│.*\n)*(( ?| {4,})╰─.*Enter select| *╰─.*Enter select(?s:.*)^╰ .*\z)",
            Sighting::Waiting(WaitingFor::Approval),
        ),
        (Footer(1), r"Would you like to log in to Amp\?", Sighting::Waiting(WaitingFor::Setup)),
        (Footer(12), r"(?m)^( ?| {4,})╰─.*(Enter \w+|Esc \w+).*╯$", Sighting::Dialog),
        (Title, r"\A(◆ Input needed|Plugin confirmation needed)", Sighting::Dialog),
        (Footer(1), r"\A╰ \S.*╯\z", Sighting::Working),
        (Footer(2), r"╯\n.*Esc to cancel", Sighting::Working),
        (Footer(2), r"\A│.*\n╰──.*╯\z", Sighting::Idle),
    ],
    idle_is_certain: false,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        frame: r"(?m)^╭.*╮\n(?<draft>(?:│.*│\n)+)╰.*╯\n\z",
        gutter: INSIDE,
        placeholder: None,
        covered: &[r"(?m)^.{4,}╭─+ Command Palette"],
        modes: &[],
    },
    // `/` opens the palette, where Enter runs whatever the rest of the prompt matches, and `$` runs a command.
    shields: &[(r"\A[/$]", ZERO_WIDTH_SPACE)],
    forms: &[Form {
        foot: r"(?m)^ *╰─.*Enter select.*╯\n",
        head: r"(?m)^ *╭.*\n",
        gutter: INSIDE,
        layout: Layout::Marked('‣'),
        approve: Some("^Allow Once$"),
        ..Form::USUAL
    }],
    keys: Keys { interrupt: &["Escape", "Escape"], ..Keys::USUAL },
};
