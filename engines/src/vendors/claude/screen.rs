//! Claude's screens. Its state is read from them only where there is no status file.

use crate::screen::Place::Footer;
use crate::screen::{Form, Layout, Opens, OwnAnswer, PromptBox};
use crate::{Keys, Mode, Sighting, Signs, WaitingFor};

pub(super) static SIGNS: Signs = Signs {
    states: &[
        (
            Footer(3),
            r"(?i)(tab to amend ·\s+esc\s+to\s+cancel|esc to cancel · tab to amend).*(\n─.*)?\z",
            APPROVAL,
        ),
        // The hints vary with the tool and with the selected row.
        (Footer(24), r"(?m)^ Do you want to .*\n( .*\n)+.*esc to cancel.*(\n─.*)?\z", APPROVAL),
        (Footer(16), r"(?m)^   (Would you like to proceed|Exit plan mode)\?\n( .*\n)+.*cancel\z", APPROVAL),
        (Footer(40), r"(?m)^  Ask[ ·].*\n( .*\n)+.*cancel(\n─.*)?\z", QUESTION),
        (Footer(2), r"(?i)enter to confirm · esc to \w", SETUP),
        (Footer(2), r"(?m)^ (Press Enter|↑/↓ to navigate · enter) to continue", SETUP),
        (Footer(2), r"(?i)enter to select · .*esc to cancel", QUESTION),
        (Footer(2), r"(?i)esc\s+to\s+(cancel|go\s+back)", Sighting::Dialog),
        // A short pane cuts this notice off above its keys.
        (Footer(24), r"(?m)^─+\n  Auto mode can't check actions.*(\n  .*)+\z", Sighting::Dialog),
        (Footer(2), r"esc to interrupt", Sighting::Working),
        // With a draft in the box, only the spinner shows work.
        (Footer(24), r"(?m)^[·✢✳✶✻✽*] \S+….*\n([ ❯].*\n)*──.*\n[❯! ]", Sighting::Working),
        (Footer(12), r"(?m)^[^\s●⏺] Waiting for \d+ background agent.*\n─{20}", Sighting::Working),
        (Footer(40), r"(?m)^(─{20}.*\n[❯!]|─+ ↑ \d+ more ─).*\n( .*\n)*─+.*(\n.*){0,10}\z", Sighting::Idle),
    ],
    idle_is_certain: false,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        frame: r"(?m)^──.*\n(?<draft>(?:(?<shell>!)|❯| ).*\n(?:(?:  .*)?\n)*)──.*\n(?:(?: .*)?\n){0,12}\z",
        gutter: Some(r"^[❯! ] ?"),
        placeholder: Some(r#"^(Try ".*["…]|Press up to edit queued messages)$"#),
        // The list of agents has a box of its own, which starts a new session.
        covered: &[r"(?m)^──.*\n  enter to \w+ · .*(\n  .*)?\n\z"],
        modes: &[
            (r"⏸ plan mode", Mode::Plan),
            (r"⏸ manual mode", Mode::Ask),
            (r"⏵⏵ accept edits", Mode::Edits),
            (r"⏵⏵ auto mode", Mode::Auto),
            (r"⏵⏵ bypass permissions", Mode::Bypass),
        ],
    },
    // Nothing shields a bare `exit`: Claude trims spaces, and holds back a prompt with invisible characters.
    shields: &[(r"\A!", " ")],
    forms: &[
        Form {
            foot: r"(?m)^  enter to stay in auto mode · shift\+tab.*\n(?:.*\n){0,3}\z",
            layout: Layout::Bare,
            keyed: &[("Stay in auto mode", "Enter"), ("Leave for accept edits mode and stop", "BTab")],
            ..LIST
        },
        Form {
            foot: r"(?m)^─+\n(?<body>  Auto mode can't check actions.*\n(?:(?:  .*)?\n)+)\z",
            layout: Layout::Bare,
            keyed: &[("Stay in auto mode", "Enter")],
            ..LIST
        },
        Form {
            foot: r"(?m)^(?<body>  ❯ \d+\. (?:\[.\] )?(?<field>.*\n(?:     .*\n)*?)(?: +(?:Next|Submit)\n)?)(?:  \+\d+ more.*\n)?\n?  \S.*(?:\n  )?.*ctrl\+g.*\n(?:.*\n){0,2}\z",
            ..ASK
        },
        Form {
            foot: r"(?m)^(?<body>   ❯ \d\. (?<field>.*\n(?: {8}.*\n)*?)) +shift\+tab to approve.*\n(?:.*\n){1,5}\z",
            ..PLAN
        },
        Form { foot: r"(?m)^ +shift\+tab to approve.*\n(?:.*\n){1,5}\z", ..PLAN },
        Form { foot: r"(?m)^  ↑/↓ to navigate.*\n(?:.*\n){0,2}\z", ..ASK },
        Form {
            foot: r"(?m)^ ╌+\n(?:.*\n){1,8} ↑/↓ to navigate · enter to continue.*\n(?:.*\n)?\z",
            ..WELCOME
        },
        Form {
            foot: r"(?m)^ Press Enter to continue.*\n\z",
            layout: Layout::Bare,
            keyed: &[("Continue", "Enter")],
            ..WELCOME
        },
        Form {
            foot: r"(?m)^  enter to continue · esc to cancel\n\z",
            layout: Layout::Bare,
            keyed: &[("Continue", "Enter")],
            ..LIST
        },
        LIST,
    ],
    keys: Keys::USUAL,
};

const APPROVAL: Sighting = Sighting::Waiting(WaitingFor::Approval);
const SETUP: Sighting = Sighting::Waiting(WaitingFor::Setup);
const QUESTION: Sighting = Sighting::Waiting(WaitingFor::Question);

const LIST: Form = Form {
    foot: r"(?mi)^ +(?:\S.* · )?(?:\S+ to \w+ ·\s+)?esc\s+to\s+\w+.*\n(?:.*\n)?\z",
    head: r"(?m)^[─▔]{3}.*\n",
    noise: Some(r"(?m)^ *([╌─]+|\+\d+ more options?)$"),
    overflow: Some(r"(?m)^ +\+(?<more>\d+) more options?$"),
    layout: Layout::Marked('❯'),
    // Of the ways out of plan mode, those that ask before each edit.
    approve: Some(r"^Yes(|, manually approve edits|, and switch to default \(ask each time\).*)$"),
    ..Form::USUAL
};

/// The pages of the first start, under a picture.
const WELCOME: Form = Form { head: r"(?m)^\.{3}.*\n", ..LIST };

const PLAN: Form = Form {
    own_answer: Some(OwnAnswer { label: "Tell Claude what to change", opens: Opens::InPlace }),
    ..LIST
};

const ASK: Form = Form {
    described: true,
    own_answer: Some(OwnAnswer { label: "Type something else", opens: Opens::InPlace }),
    ..LIST
};
