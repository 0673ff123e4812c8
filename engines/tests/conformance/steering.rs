//! Panes recorded with their styles give the drafts, dialogs and moves that the real CLIs bore out.

use std::collections::BTreeMap;
use std::fs;

use paddock_engines::{Choice, Dialog, Mode, Move, Screen, WaitingFor};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::fixture::Fixture;
use crate::screens::{screen, shown};

/// The engine's file in `expected/panes/`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    /// Prompts, each with what is pasted for it.
    pastes: BTreeMap<String, String>,
    /// By the name of its file in the recording's `panes/`, which is the output of `capture-pane -p -e`.
    panes: BTreeMap<String, Pane>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pane {
    state: String,
    draft: Option<String>,
    mode: Option<Mode>,
    /// As JSON has it.
    dialog: Option<Value>,
    /// The first pane, by name, that shows the same dialog.
    same_as: Option<String>,
    #[serde(default)]
    ends_denial: bool,
    /// From `approve`, `deny`, a number or a text, to the move or a part of the error.
    #[serde(default)]
    moves: BTreeMap<String, String>,
}

fn expected(fixture: &Fixture) -> Expected {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/expected/panes");
    toml::from_str(&fs::read_to_string(format!("{folder}/{}.toml", fixture.name)).unwrap()).unwrap()
}

fn captured(fixture: &Fixture, name: &str) -> String {
    fixture.text(&format!("panes/{name}.ansi"))
}

fn dialog(fixture: &Fixture, captured: &str) -> Option<Dialog> {
    fixture.engine.signs().dialog(&Screen::styled("", captured))
}

fn each_pane(mut check: impl FnMut(&Fixture, &str, Pane, &str)) {
    for fixture in Fixture::all() {
        for (name, pane) in expected(&fixture).panes {
            check(&fixture, &captured(&fixture, &name), pane, &format!("{} {name}", fixture.name));
        }
    }
}

#[test]
fn every_recorded_pane_has_its_expectations() {
    for fixture in Fixture::all() {
        let recorded = fs::read_dir(fixture.folder.join("panes")).unwrap().count();
        assert_eq!(expected(&fixture).panes.len(), recorded, "{}", fixture.name);
    }
}

#[test]
fn every_pane_gives_its_state_draft_mode_and_dialog() {
    each_pane(|fixture, captured, pane, which| {
        let (signs, screen) = (fixture.engine.signs(), Screen::styled("", captured));
        assert_eq!(shown(fixture, &screen), pane.state, "{which}");
        assert_eq!(signs.draft(&screen), pane.draft, "{which}");
        assert_eq!(signs.mode(&screen), pane.mode, "{which}");
        let dialog = signs.dialog(&screen);
        assert_eq!(dialog.as_ref().is_some_and(Dialog::ends_denial), pane.ends_denial, "{which}");
        assert_eq!(dialog.map(|dialog| serde_json::to_value(dialog).unwrap()), pane.dialog, "{which}");
    });
}

#[test]
fn every_choice_gives_its_move() {
    each_pane(|fixture, captured, pane, which| {
        for (choice, wanted) in &pane.moves {
            let choice = match choice.as_str() {
                "approve" => Choice::Approve,
                "deny" => Choice::Deny,
                other => other.parse().map_or(Choice::Text(other), Choice::Row),
            };
            let dialog = dialog(fixture, captured).expect(which);
            let next = match dialog.next_move(choice) {
                Ok(Move::Toward(key)) => format!("toward {key}"),
                Ok(Move::Type) => "type".to_owned(),
                Ok(Move::Finish(key)) => format!("finish {key}"),
                Err(error) => {
                    assert!(dialog.options.iter().all(|label| error.contains(label)), "{which}: {error}");
                    let why = wanted.strip_prefix("error: ").filter(|why| error.contains(why));
                    format!("error: {}", why.unwrap_or(&error))
                }
            };
            assert_eq!(&next, wanted, "{which}, {choice:?}");
        }
    });
}

#[test]
fn a_dialog_is_the_same_only_as_its_other_recordings() {
    for fixture in Fixture::all() {
        let read = |(name, pane): (String, Pane)| {
            Some((dialog(&fixture, &captured(&fixture, &name))?, pane.same_as.unwrap_or(name.clone()), name))
        };
        let dialogs: Vec<_> = expected(&fixture).panes.into_iter().filter_map(read).collect();
        for (one, first, name) in &dialogs {
            for (other, other_first, other_name) in &dialogs {
                assert_eq!(one.is_same(other), first == other_first, "{} {name}, {other_name}", fixture.name);
            }
        }
    }
}

/// The mark is moved to each numbered row in turn. Selection by colour is recorded on each row instead.
#[test]
fn approve_never_finishes_on_a_row_that_widens_permissions_or_refuses() {
    let row = Regex::new(r"(?m)^( *)[❯› ] \d\. ").unwrap();
    let wrong =
        Regex::new(r"(?i)always|again|auto|accept edits|allow (for|read)|^(no|reject|cancel)").unwrap();
    let mut finished = 0;
    each_pane(|fixture, captured, _, which| {
        let text = Screen::styled("", captured).text;
        let mut variants = vec![captured.to_owned()];
        if let Some(mark) = ['❯', '›'].into_iter().find(|&mark| text.contains(mark)) {
            let at = text.rfind(mark).unwrap();
            let unmarked = format!("{} {}", &text[..at], &text[at + mark.len_utf8()..]);
            variants.extend(row.captures_iter(&unmarked).map(|found| {
                let at = found.get(1).unwrap().end();
                let (_, after) = unmarked[at..].split_at(unmarked[at..].chars().next().unwrap().len_utf8());
                format!("{}{mark}{after}", &unmarked[..at])
            }));
        }
        for dialog in variants.iter().filter_map(|variant| dialog(fixture, variant)) {
            let finishes = |choice| matches!(dialog.next_move(choice), Ok(Move::Finish(_)));
            if finishes(Choice::Approve) {
                let selected = (0..dialog.options.len()).find(|at| finishes(Choice::Row(at + 1))).unwrap();
                assert!(!wrong.is_match(&dialog.options[selected]), "{which}: {dialog:?}");
                assert_eq!(dialog.needs, Some(WaitingFor::Approval), "{which}");
                finished += 1;
            }
        }
    });
    assert!(finished > 0);
}

#[test]
fn a_row_that_only_colour_marks_is_not_taken_on_a_screen_without_styles() {
    let fixture = Fixture::of("opencode");
    let dialog = fixture.engine.signs().dialog(&screen(&fixture, "approval")).unwrap();
    assert!(dialog.next_move(Choice::Approve).unwrap_err().contains("which option is selected"));
}

/// The agent's answer ends with each dialog in turn, just above the prompt box.
#[test]
fn a_conversation_that_quotes_a_dialog_has_none_and_takes_a_prompt() {
    each_pane(|fixture, captured, pane, which| {
        if pane.dialog.is_none() {
            return;
        }
        let idle = screen(fixture, "idle").text;
        let answer = idle.rfind("Hello ").unwrap();
        let (above, below) = idle.split_at(answer + idle[answer..].find('\n').unwrap());
        let quoted: String =
            Screen::styled("", captured).text.lines().flat_map(|line| ["\n  ", line]).collect();
        let quoting = Screen::plain("", &format!("{above}{quoted}{below}"));
        assert_eq!(fixture.engine.signs().dialog(&quoting), None, "{which}");
        assert_eq!(fixture.engine.signs().draft(&quoting).as_deref(), Some(""), "{which}");
    });
}

#[test]
fn a_shell_prompt_below_what_an_agent_left_takes_no_prompt() {
    for fixture in Fixture::all().filter(|fixture| fixture.name != "pi") {
        let left = format!("{}\ndev@devbox:~$ \n", screen(&fixture, "exited").text.trim_end());
        assert_eq!(fixture.engine.signs().draft(&Screen::plain("", &left)), None, "{}", fixture.name);
    }
    // Only the lack of a cursor tells the box that Pi leaves from a live one.
    let pi = Fixture::of("pi");
    assert_eq!(pi.engine.signs().draft(&Screen::styled("", &captured(&pi, "shell"))), None);
}

#[test]
fn a_secret_is_masked_and_still_tells_two_dialogs_apart() {
    let fixture = Fixture::of("claude");
    let asking = |letter: &str| {
        let command = format!("login ghp_{}", letter.repeat(36));
        dialog(&fixture, &screen(&fixture, "approval").text.replace("touch approved.txt", &command)).unwrap()
    };
    assert!(asking("a").text.contains("login [masked] && sleep 3"));
    assert!(!asking("a").is_same(&asking("b")));
}

#[test]
fn a_pane_caught_half_drawn_never_finishes_an_approval_that_the_whole_would_not() {
    each_pane(|fixture, captured, pane, which| {
        if pane.dialog.is_none() {
            return;
        }
        let finishes = |captured: &str| {
            let next = dialog(fixture, captured).map(|dialog| dialog.next_move(Choice::Approve));
            matches!(next, Some(Ok(Move::Finish(_))))
        };
        let whole = finishes(captured);
        for (at, _) in captured.match_indices('\n') {
            assert!(
                whole || !finishes(&captured[..at]) && !finishes(&captured[at..]),
                "{which}, cut at {at}"
            );
        }
    });
}

#[test]
fn a_prompt_is_shielded_only_where_the_engine_would_misread_it() {
    for fixture in Fixture::all() {
        for (prompt, pasted) in expected(&fixture).pastes {
            assert_eq!(fixture.engine.signs().as_text(&prompt), pasted, "{}", fixture.name);
        }
    }
}
