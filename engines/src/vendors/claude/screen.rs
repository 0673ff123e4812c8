//! Claude's screens. They matter only before its status file exists, or in versions without one.

use crate::screen::Place::Footer;
use crate::{Sighting, Signs, WaitingFor};

pub(super) static SIGNS: Signs = Signs::new(
    &[
        (Footer(2), r"(?i)enter to confirm · esc to (cancel|exit)", Sighting::Waiting(WaitingFor::Setup)),
        (
            Footer(2),
            r"(?i)tab to amend · esc to cancel|esc to cancel · tab to amend",
            Sighting::Waiting(WaitingFor::Approval),
        ),
        (Footer(2), r"(?i)enter to select · .*esc to cancel", Sighting::Waiting(WaitingFor::Question)),
        (Footer(2), r"(?i)esc to cancel", Sighting::Dialog),
        (Footer(2), r"esc to interrupt", Sighting::Working),
        (Footer(12), r"(?m)^[^\s●⏺] Waiting for \d+ background agent.*\n─{20}", Sighting::Working),
        (Footer(12), r"(?m)^─{20}.*\n❯", Sighting::Idle),
    ],
    false,
);
