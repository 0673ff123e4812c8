//! Pi's screens. Its only dialogs are folder trust and those of extensions.

use crate::screen::Place::Footer;
use crate::screen::{Form, Layout, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Sighting, Signs, WaitingFor};

/// A dialog takes the place of the prompt box, so one rule follows it. Two follow a quotation of one.
pub(super) static SIGNS: Signs = Signs {
    states: &[
        (
            Footer(16),
            r"Trust project folder\?(?s:.*)enter select.*\n─+(\n[^─].*)*\z",
            Sighting::Waiting(WaitingFor::Setup),
        ),
        (
            Footer(8),
            r"→ (Yes\n +No|No)\n.*enter select.*\n─+(\n[^─].*)*\z",
            Sighting::Waiting(WaitingFor::Approval),
        ),
        (Footer(8), r"enter (select|submit)  +\S.*\n( .*\n)?─+(\n[^─].*)*\z", Sighting::Dialog),
        (Footer(16), r"(?m)^── [\u{2801}-\u{28ff}] ", Sighting::Working),
        (Footer(12), r"(?m)^─{20}.*\n(.*\n)+(↑\d|.*[%?]/\d)", Sighting::Idle),
    ],
    idle_is_certain: true,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        // The box stays on the screen when Pi quits, but loses its cursor.
        frame: r"(?m)^──.*\n(?<draft>(?<cursor>(?:(?:[^─\n].*)?\n)+))──.*\n(?:(?:[^─\n].*)?\n)+\z",
        gutter: None,
        placeholder: None,
        // Pickers stand between the same two rules.
        covered: &[
            r"(?m)^──+\n\n(?:(?:[^─\n].*)?\n)*[^─\n].*\n(?:(?:[^─\n].*)?\n)*\n──+\n(?:(?:[^─\n].*)?\n)+\z",
            r"(?mi)^  .*·\s+escape/ctrl\+c\s+to\s+cancel\n\n?──+\n(?:(?:[^─\n].*)?\n)+\z",
        ],
        modes: &[],
    },
    // Pi trims a prompt before it looks for `!`.
    shields: &[(r"\A!", ZERO_WIDTH_SPACE)],
    forms: &[
        Form {
            foot: r"(?m)^ ↑↓ navigate.*\n(?:.*\n){1,2}──+\n[^─]*\z",
            layout: Layout::Marked('→'),
            approve: Some("^Yes$"),
            ..PANEL
        },
        Form { foot: r"(?m)^>(?<field>.*)\n\n enter submit.*\n(?:.*\n){1,2}──+\n[^─]*\z", ..PANEL },
        Form {
            foot: r"(?m)^──.*\n(?<field>(?:(?:[^─\n].*)?\n)+)──.*\n\n enter submit.*\n(?:.*\n){1,3}──+\n[^─]*\z",
            ..PANEL
        },
    ],
    keys: Keys::USUAL,
};

const PANEL: Form = Form { head: r"(?m)^──+\n", noise: Some(r"(?m) \(\d+s\)$"), ..Form::USUAL };
