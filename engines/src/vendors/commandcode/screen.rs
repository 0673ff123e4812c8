//! Command Code's screens. Only they show an approval, or a turn before its first reply.

use crate::screen::Place::Footer;
use crate::screen::{Form, Layout, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Mode, Sighting, Signs, WaitingFor};

const APPROVAL: Sighting = Sighting::Waiting(WaitingFor::Approval);
const SETUP: Sighting = Sighting::Waiting(WaitingFor::Setup);

/// A dialog takes the place of the prompt box, so no rule follows it.
pub(super) static SIGNS: Signs = Signs {
    states: &[
        (Footer(6), r"(?m)^↑/↓ navigate · enter\s+select[^─]*bypass\s+all\s+permissions[^─]*\z", APPROVAL),
        (Footer(6), r"Approve ctrl\+a[^─]*\z", APPROVAL),
        (Footer(4), r"Enter to select \| Arrow keys[^─]*\z", Sighting::Waiting(WaitingFor::Question)),
        (Footer(16), r"(?m)^(Do you trust the files in this folder\?|Sign in to Command Code$)", SETUP),
        (Footer(2), r"(?i)esc to (cancel|close|go back)[^─]*\z", Sighting::Dialog),
        (
            Footer(40),
            r"(?m)^ ?\S .*esc to interrupt.*\n( .*\n)*──.*\n❯.*\n( .*\n)*──[^❯]*\z",
            Sighting::Working,
        ),
        (Footer(40), r"(?m)^──.*\n❯.*\n( .*\n)*──.*(\n .*)*\z", Sighting::Idle),
    ],
    idle_is_certain: true,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        frame: r"(?m)^──.*\n❯ ?(?:Ask your question\.\.\.)?(?<draft>.*\n(?:(?:  .*)?\n)*)──.*\n(?:(?: .*)?\n){0,14}\z",
        gutter: Some("^ {0,2}"),
        placeholder: None,
        covered: &[r"(?m)^ *(?:Background|Todos) focused · "],
        modes: &[("» permission bypass on", Mode::Bypass), ("» accept edits on", Mode::Edits)],
    },
    shields: &[(r"\A!", ZERO_WIDTH_SPACE)],
    forms: &[Form {
        foot: r"(?m)^↑/↓ (?:to )?navigate · enter[^─]*\z",
        head: r"(?m)^─+\n",
        layout: Layout::Marked('❯'),
        approve: Some("^Yes$"),
        ..Form::USUAL
    }],
    keys: Keys::USUAL,
};
