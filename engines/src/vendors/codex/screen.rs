//! Codex's screens and pane titles.

use crate::screen::Place::{Footer, Title};
use crate::{Sighting, Signs, WaitingFor};

pub(super) static SIGNS: Signs = Signs::new(
    &[
        (Footer(2), r"enter to submit (answer|all)", Sighting::Waiting(WaitingFor::Question)),
        (
            Footer(14),
            r"(?s)\(esc\).*Press enter to confirm\s+or\s+esc\s+to\s+cancel[^\n]*\z",
            Sighting::Waiting(WaitingFor::Approval),
        ),
        (
            Footer(1),
            r"enter continue · esc|enter confirm · esc skip|r retry +f fork",
            Sighting::Waiting(WaitingFor::Setup),
        ),
        (Title, r"^[\u{2801}-\u{28ff}] ", Sighting::Working),
        (Footer(8), r"(?m)^\S.*\([^()]*esc to interrupt\).*\n─{20}", Sighting::Working),
        (Footer(12), r"(?m)^─{20}.*\n›", Sighting::Idle),
        // Beside the prompt box, this title is a question that does not stop the work.
        (Title, r"^\[ . \] Action Required", Sighting::Dialog),
    ],
    false,
);
