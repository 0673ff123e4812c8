//! Recorded screens give the state that they were recorded in.

use std::collections::BTreeMap;
use std::fs;

use paddock_engines::{Screen, Sighting};

use crate::fixture::Fixture;

pub fn screen(fixture: &Fixture, name: &str) -> Screen {
    // Titles were recorded only for the engines whose titles change.
    let titles = fs::read_to_string(fixture.folder.join("screens/titles.json")).unwrap_or("{}".to_owned());
    let title = serde_json::from_str::<BTreeMap<String, String>>(&titles).unwrap().remove(name);
    Screen::plain(&title.unwrap_or_default(), &fixture.text(&format!("screens/{name}.txt")))
}

pub fn shown(fixture: &Fixture, screen: &Screen) -> String {
    match fixture.engine.signs().read(screen) {
        Some(Sighting::Waiting(needs)) => needs.to_string(),
        Some(sighting) => format!("{sighting:?}").to_lowercase(),
        None => "unknown".to_owned(),
    }
}

#[test]
fn every_recorded_screen_shows_its_state_with_or_without_its_title() {
    for fixture in Fixture::all() {
        let files =
            fs::read_dir(fixture.folder.join("screens")).unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<_> =
            files.filter_map(|file| Some(file.to_str()?.strip_suffix(".txt")?.to_owned())).collect();
        names.sort();
        let mut read: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for name in names {
            let screen = screen(&fixture, &name);
            let state = shown(&fixture, &screen);
            assert_eq!(shown(&fixture, &Screen::plain("", &screen.text)), state, "{} {name}", fixture.name);
            read.entry(state).or_default().push(name);
        }
        assert_eq!(read, fixture.expected().screens, "{}", fixture.name);
    }
}

/// The agent's answer ends with each part of each other screen in turn, just above the prompt box.
#[test]
fn a_conversation_that_quotes_a_dialog_or_a_spinner_is_still_idle() {
    let is_box = |line: &str| line.starts_with("──") || line.trim_start().starts_with(['┃', '╭', '▄']);
    for fixture in Fixture::all() {
        let idle = screen(&fixture, "idle");
        let lines: Vec<&str> = idle.text.lines().collect();
        let answer = lines.iter().rposition(|line| line.contains("Hello ")).unwrap();
        let prompt_box = answer + lines[answer..].iter().position(|line| is_box(line)).unwrap();
        for name in fixture.expected().screens.into_values().flatten() {
            let mut conversation = lines[..=answer].join("\n");
            for line in screen(&fixture, &name).text.lines() {
                conversation += &format!("\n  {line}");
                let text = format!("{conversation}\n{}", lines[prompt_box..].join("\n"));
                let quoting = Screen::plain(&idle.title, &text);
                assert_eq!(
                    shown(&fixture, &quoting),
                    "idle",
                    "{} quoting {name} up to {line:?}",
                    fixture.name
                );
            }
        }
    }
}

#[test]
fn a_blank_screen_shows_nothing() {
    for fixture in Fixture::all() {
        assert_eq!(fixture.engine.signs().read(&Screen::default()), None);
    }
}
