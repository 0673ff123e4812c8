//! Codex's screens and pane titles.

use crate::screen::Place::{Footer, Title};
use crate::screen::{Form, IMAGE_PATH, Layout, Opens, OwnAnswer, PromptBox, ZERO_WIDTH_SPACE};
use crate::{Keys, Mode, Move, Sighting, Signs, WaitingFor};

pub(super) static SIGNS: Signs = Signs {
    states: &[
        (
            Footer(3),
            r"(?m)(^  |\| )(enter to submit (answer|all)|tab or esc to clear notes)[^─]*\z",
            QUESTION,
        ),
        (
            Footer(14),
            r"(?s)(\(esc\)|\([yap]\)\n).*Press enter to confirm\s+or\s+esc\s+to\s+cancel[^\n]*\z",
            APPROVAL,
        ),
        (Footer(16), r"(?m)^  Allow the .*\n( .*\n)+  enter to submit \| esc to cancel\z", APPROVAL),
        (Footer(10), r"(?m)^  Implement this plan\?\n([ ›].*\n)+  enter select · esc back\z", APPROVAL),
        (Footer(1), r"^  enter to submit \| ", QUESTION),
        (
            Footer(1),
            r"enter continue · esc|enter confirm · esc skip|r retry +f fork",
            Sighting::Waiting(WaitingFor::Setup),
        ),
        (Title, r"^[\u{2801}-\u{28ff}] ", Sighting::Working),
        (Footer(1), r"^  (.* · )?enter \w+ · .*esc \w+", Sighting::Dialog),
        (
            Footer(16),
            r"(?m)^\S.*\(\d[^()]*esc to interrupt\).*\n(( |• Messages to be).*\n)*[─›!]",
            Sighting::Working,
        ),
        (Footer(40), r"(?m)^─{20}.*\n[›!].*\n( .*\n)*─+(\n.*){0,10}\z", Sighting::Idle),
        (
            Footer(40),
            r"(?m)^[›!].*\n( .*\n)*  .*( · [~/]|for shortcuts|context left).*(\n .*)?\z",
            Sighting::Idle,
        ),
        // Beside the prompt box, this title is a question that does not stop the work.
        (Title, r"^\[ . \] Action Required", Sighting::Dialog),
    ],
    idle_is_certain: false,
    sidebar: None,
    overlay: None,
    prompt: PromptBox {
        // It has rules only if colour is on and the terminal's background is unknown.
        frame: r"(?m)^(?:──+)?\n(?<draft>(?<bold>(?<shell>!)|›).*\n(?:(?:  .*)?\n)*?)(?:──+\n(?:(?: .*)?\n){0,6}|\n(?: .*\n){1,3})?\z",
        gutter: Some(r"^[›! ] ?"),
        placeholder: Some("^Ask Codex to do anything$"),
        covered: &[r"(?m)^  (reverse-i-search:|Browsing\b|.*\besc (back|close|to cancel)\b).*\n\z"],
        modes: &[(r"(?m)(^| {2})Plan mode\b", Mode::Plan)],
    },
    shields: &[(r"\A!", " "), (IMAGE_PATH, ZERO_WIDTH_SPACE)],
    forms: &[
        Form {
            foot: r"(?m)^  ──+\n  ›(?<field>.*\n(?:.*\n)*?)  ──+\n\n?  (?:option \S+ \| )?tab or esc to clear notes.*\n(?:.*\n){0,2}\z",
            ..ASK
        },
        Form { foot: r"(?m)^  (?:option \S+ \| )?tab to add notes.*\n(?:.*\n){0,3}\z", ..ASK },
        // A short pane has no room to show the notes, so nothing is typed into them.
        Form {
            foot: r"(?m)^  (?:option \S+ \| )?tab or esc to clear notes.*\n(?:.*\n){0,2}\z",
            deny: Move::Toward("Escape"),
            own_answer: None,
            ..ASK
        },
        Form {
            foot: r"(?m)^ +r retry +f fork.*\n(?:.*\n)?\z",
            head: r"(?m)^ +🔒 +",
            noise: Some(r"(?m) +r to retry$|^ +"),
            keyed: &[("Retry", "r"), ("Fork", "f")],
            ..Form::USUAL
        },
        Form {
            foot: r"(?m)^  enter to submit \| .*\n(?:.*\n)?\z",
            head: r"(?m)^  Field \d+/\d+.*\n",
            ..LIST
        },
        // The edit is not in its approval, but just above it.
        Form {
            foot: r"(?m)^(?<body>  Would you like to make the\s+following\s+edits\?\n(?:(?:[ ›↑↓].*)?\n)+)  Press enter to confirm.*\n(?:.*\n)?\z",
            head: r"(?m)^• (?<body>Added|Edited|Deleted) ",
            noise: Some(r"(?m)^ +\+ Show details\n|^  "),
            ..LIST
        },
        LIST,
    ],
    keys: Keys::USUAL,
};

const APPROVAL: Sighting = Sighting::Waiting(WaitingFor::Approval);
const QUESTION: Sighting = Sighting::Waiting(WaitingFor::Question);

/// No rule parts a dialog from the conversation: it starts at its title.
const LIST: Form = Form {
    foot: r"(?m)^  (?:Press enter to confirm|(?:.* · )?enter \w+ · ).*\n(?:.*\n)?\z",
    head: r"(?m)(?:\A|^\n)(?<body>  (?<bold>[A-Z][^:\n]*))$",
    noise: Some(r"(?m)^[↑↓]$"),
    overflow: Some(r"(?m)^↓$|^  option \d+/(?<total>\d+) \|"),
    layout: Layout::Marked('›'),
    approve: Some(r"^(Yes, proceed( \(y\))?|Yes, implement this plan|Allow)$"),
    ..Form::USUAL
};

const ASK: Form = Form {
    head: r"(?m)^(?<body>  Question \d+/\d+)",
    own_answer: Some(OwnAnswer { label: "None of the above", opens: Opens::Toggle("Tab") }),
    ..LIST
};
